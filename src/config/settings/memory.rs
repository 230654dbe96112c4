//! The `[memory]` table.

use std::num::NonZeroU16;
use std::time::Duration;

use serde::Deserialize;

use super::DurationSetting;
use crate::config::bad_value::deserialize_count;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// The most that a context pack adds to a prompt. With 0 there are none.
    pub pack_bytes: usize,
    pub archive_after: DurationSetting,
    /// A journal with more entries than this is archived when one is added.
    #[serde(deserialize_with = "deserialize_count")]
    pub archive_above: NonZeroU16,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self {
            pack_bytes: 16_000,
            archive_after: DurationSetting(Duration::from_secs(7 * 24 * 3600)),
            archive_above: NonZeroU16::MIN.saturating_add(29),
        }
    }
}

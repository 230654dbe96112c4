//! The `[memory]` table: the size of context packs, and when journal entries are archived.

use std::num::NonZeroU16;
use std::time::Duration;

use serde::Deserialize;

use super::DurationSetting;
use crate::config::bad_value::deserialize_count;

const DEFAULT_ARCHIVE_ABOVE: NonZeroU16 = NonZeroU16::new(30).unwrap();

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemorySettings {
    /// The most bytes that a context pack adds to a prompt. 0 turns context packs off.
    pub pack_bytes: usize,
    /// The age at which a journal entry may be archived.
    pub archive_after: DurationSetting,
    /// A journal with more entries than this is archived when one is added.
    #[serde(deserialize_with = "deserialize_count")]
    pub archive_above: NonZeroU16,
}

impl Default for MemorySettings {
    fn default() -> Self {
        Self {
            pack_bytes: 16_000,
            archive_after: DurationSetting(Duration::from_hours(7 * 24)),
            archive_above: DEFAULT_ARCHIVE_ABOVE,
        }
    }
}

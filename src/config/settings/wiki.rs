//! `[wiki]`: how filed pages are checked, and where the souls are kept.

use std::time::Duration;

use serde::Deserialize;

use super::{CommandLine, DurationSetting};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WikiSettings {
    /// Whether the archive gate uses oh-my-wiki, where that is installed.
    pub omw: bool,
    /// How it is started, if not as `omw`.
    pub command: Option<CommandLine>,
    /// For each call of it.
    pub timeout: DurationSetting,
    /// The page of a profile's soul, with `{profile}` for its name. Without it, the wiki is searched.
    pub soul: Option<String>,
}

impl Default for WikiSettings {
    fn default() -> Self {
        Self {
            omw: true,
            command: None,
            timeout: DurationSetting(Duration::from_secs(60)),
            soul: None,
        }
    }
}

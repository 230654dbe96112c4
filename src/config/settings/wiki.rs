//! The `[wiki]` table: how archived pages are checked, and which page holds a profile's soul (the
//! text of its `SOUL.md`).

use std::time::Duration;

use serde::Deserialize;

use super::{CommandLine, DurationSetting};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WikiSettings {
    /// Whether the archive gate uses oh-my-wiki, where that is installed.
    pub omw: bool,
    /// The command that starts oh-my-wiki, if that is not `omw`.
    pub command: Option<CommandLine>,
    /// The time limit for each call of oh-my-wiki.
    pub timeout: DurationSetting,
    /// The page of a profile's soul, with `{profile}` for the profile's name. If this is not set,
    /// the wiki is searched for the page.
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

//! The `[evidence]` table: what the gate may do besides applying its rules to local files.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

use super::DurationSetting;

const LOCAL_JUDGE: &str = "local";
const DEFAULT_JUDGE_TIMEOUT: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct EvidenceSettings {
    /// Whether Sophie fetches the public URLs that agents cite or give.
    pub fetch: bool,
    pub judge: Option<JudgeChoice>,
    /// How long a judge may take over one attempt.
    pub judge_timeout: DurationSetting,
    /// The folder with the local judge's model, if that is not where `judge install` puts it.
    pub judge_model: Option<String>,
}

impl Default for EvidenceSettings {
    fn default() -> Self {
        Self {
            fetch: false,
            judge: None,
            judge_timeout: DurationSetting(DEFAULT_JUDGE_TIMEOUT),
            judge_model: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub enum JudgeChoice {
    /// The model on this machine, even if a runner is named `local` too.
    Local,
    /// The runner of this name, as it was typed.
    Runner(String),
}

impl From<String> for JudgeChoice {
    fn from(name: String) -> Self {
        let name = name.trim();
        if name.eq_ignore_ascii_case(LOCAL_JUDGE) {
            Self::Local
        } else {
            Self::Runner(name.to_owned())
        }
    }
}

impl fmt::Display for JudgeChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str(LOCAL_JUDGE),
            Self::Runner(name) => f.write_str(name),
        }
    }
}

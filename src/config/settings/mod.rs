//! `sophie.toml`: the workspace's settings, and the only place that names commands to run.

mod memory;
pub mod nats_address;
mod runner;
pub mod wiki;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use super::bad_value::{BadValue, deserialize_count, deserialize_times};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, LaneName, RunnerName};
use crate::base::phrase::say;
use crate::base::text::{closest_match, line_number_at};
use crate::base::time;

pub use runner::{BudgetSettings, RunnerProgram, RunnerSettings};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub dispatch: DispatchSettings,
    pub lanes: BTreeMap<LaneName, LaneSettings>,
    pub runners: BTreeMap<RunnerName, RunnerSettings>,
    pub actions: BTreeMap<String, ActionSettings>,
    pub budget: BudgetSettings,
    pub notify: Option<NotifySettings>,
    pub approval: ApprovalSettings,
    pub hub: HubSettings,
    pub wiki: wiki::WikiSettings,
    pub memory: memory::MemorySettings,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HubSettings {
    /// A task that has been delegated this many times over waits for a person.
    #[serde(deserialize_with = "deserialize_count")]
    pub max_depth: NonZeroU16,
    /// After so many runs in a row that gave no answer, an agent's breaker opens.
    #[serde(deserialize_with = "deserialize_count")]
    pub breaker_failures: NonZeroU16,
    pub breaker_cooldown: DurationSetting,
}

impl Default for HubSettings {
    fn default() -> Self {
        let number = |more| NonZeroU16::MIN.saturating_add(more);
        Self {
            max_depth: number(2),
            breaker_failures: number(4),
            breaker_cooldown: DurationSetting(Duration::from_secs(60)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DispatchSettings {
    #[serde(deserialize_with = "deserialize_count")]
    pub slots: NonZeroU16,
    #[serde(deserialize_with = "deserialize_count")]
    pub slots_per_agent: Option<NonZeroU16>,
    pub timeout: DurationSetting,
    pub lanes: Vec<LaneName>,
    /// For a request that names no agent.
    pub agent: Option<AgentName>,
    /// For an agent that names no runner.
    pub runner: Option<RunnerName>,
    #[serde(deserialize_with = "deserialize_count")]
    pub max_log_mb: NonZeroU16,
    /// How often a passing fault is tried again.
    #[serde(deserialize_with = "deserialize_times")]
    pub retries: u8,
    /// The wait before the first retry. It doubles with each.
    pub retry_after: DurationSetting,
    /// For a runner that does not say.
    pub sandbox: bool,
}

impl DispatchSettings {
    pub fn max_log_bytes(&self) -> u64 {
        u64::from(self.max_log_mb.get()) << 20
    }
}

impl Default for DispatchSettings {
    fn default() -> Self {
        Self {
            slots: NonZeroU16::MIN.saturating_add(1),
            slots_per_agent: None,
            timeout: DurationSetting(Duration::from_secs(30 * 60)),
            lanes: vec![LaneName::main()],
            agent: None,
            runner: None,
            max_log_mb: NonZeroU16::MIN.saturating_add(15),
            retries: 3,
            retry_after: DurationSetting(Duration::from_secs(30)),
            sandbox: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LaneSettings {
    pub register: Option<CommandLine>,
    pub on_decision: Option<CommandLine>,
    /// For each of the two commands.
    timeout: Option<DurationSetting>,
}

impl LaneSettings {
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(60), |span| span.0)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActionSettings {
    pub command: CommandLine,
    pub timeout: Option<DurationSetting>,
    /// Whether a schedule may run it, with nobody's approval.
    #[serde(default)]
    pub unattended: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NotifySettings {
    pub command: CommandLine,
    pub timeout: Option<DurationSetting>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    pub undo: DurationSetting,
    /// How long a release holds.
    pub expires: Option<DurationSetting>,
}

impl Default for ApprovalSettings {
    fn default() -> Self {
        Self {
            undo: DurationSetting(Duration::from_secs(5)),
            expires: None,
        }
    }
}

/// A program and its arguments. No shell ever sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct CommandLine {
    pub program: String,
    pub args: Vec<String>,
}

impl CommandLine {
    /// The first argument, if it ends as a script's name does.
    pub fn script_argument(&self) -> Option<&str> {
        self.args
            .first()
            .map(String::as_str)
            .filter(|arg| !arg.contains(' ') && has_script_extension(arg))
    }

    pub fn to_argv(&self) -> Vec<String> {
        [&self.program]
            .into_iter()
            .chain(&self.args)
            .cloned()
            .collect()
    }
}

pub fn has_script_extension(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, end)| ["py", "sh", "js", "mjs", "ts", "rb", "pl", "php"].contains(&end))
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format_command(&self.to_argv()))
    }
}

/// A command for a person to read, with quotes where it would not be clear where an argument ends.
pub fn format_command(words: &[String]) -> String {
    let quoted = |word: &String| {
        if word.is_empty() || word.contains(char::is_whitespace) {
            format!("'{word}'")
        } else {
            word.clone()
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Vec::<String>::deserialize(deserializer).as_deref() {
            Ok([program, args @ ..]) => Ok(Self {
                program: program.clone(),
                args: args.to_vec(),
            }),
            _ => Err(D::Error::custom(BadValue::Command)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DurationSetting(pub Duration);

impl<'de> Deserialize<'de> for DurationSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let text = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        time::parse_duration(&text)
            .map(Self)
            .map_err(|_| D::Error::custom(BadValue::Duration))
    }
}

impl Settings {
    /// Without `sophie.toml`, Sophie runs nothing.
    pub fn watch_only() -> Self {
        Self {
            dispatch: DispatchSettings {
                lanes: Vec::new(),
                ..DispatchSettings::default()
            },
            ..Self::default()
        }
    }

    /// Every command that it names, each with the key that names it.
    pub fn commands(&self) -> Vec<(String, &CommandLine)> {
        let runners = self
            .runners
            .iter()
            .map(|(name, runner)| (format!("runners.{name}"), runner.command.as_ref()));
        let actions = self
            .actions
            .iter()
            .map(|(name, action)| (format!("actions.{name}"), Some(&action.command)));
        let lanes = self.lanes.iter().flat_map(|(name, lane)| {
            [
                ("register", &lane.register),
                ("on_decision", &lane.on_decision),
            ]
            .map(|(key, line)| (format!("lanes.{name}.{key}"), line.as_ref()))
        });
        let others = [
            (
                "notify".into(),
                self.notify.as_ref().map(|notify| &notify.command),
            ),
            ("wiki".into(), self.wiki.command.as_ref()),
        ];
        runners
            .chain(actions)
            .chain(lanes)
            .chain(others)
            .filter_map(|(key, line)| Some((key, line?)))
            .collect()
    }

    pub fn runs_lane(&self, lane: &LaneName) -> bool {
        self.dispatch.lanes.contains(lane)
    }
}

/// Reads any of Sophie's TOML files. A misspelt key is refused, with the key that was meant.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| line_number_at(text, span.start));
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let cause = match quoted
            .next()
            .filter(|_| error.message().starts_with("unknown field"))
        {
            Some(key) => match closest_match(key, quoted.clone()) {
                Some(meant) => say!("problem.unknown_key_but_near", key = key, meant = meant),
                None => say!(
                    "problem.unknown_key",
                    key = key,
                    known = quoted.collect::<Vec<_>>().join(", ")
                ),
            },
            None => BadValue::find_in_message(error.message())
                .unwrap_or_else(|| say!("problem.bad_setting", cause = error.message())),
        };
        ParseError { line, cause }
    })
}

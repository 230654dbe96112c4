//! Parses `sophie.toml`: the workspace's settings, and the only place that names commands to run.
//!
//! [`Settings`] has a field for each of the file's tables, and [`parse_toml`] reads it. The small
//! tables are in this file. `runner.rs` has `[runners.NAME]` and `[budget]`, and `evidence.rs`,
//! `project.rs`, `wiki.rs` and `memory.rs` have the tables of those names.
//! `command_line.rs` and `nats_address.rs` each read
//! one kind of value.

mod command_line;
mod evidence;
mod memory;
pub mod nats_address;
mod project;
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
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{closest_match, line_number_at};
use crate::base::time::parse_duration;

pub use command_line::{CommandLine, format_command, has_script_extension};
pub use evidence::{EvidenceSettings, JudgeChoice};
pub use project::{Isolation, ProjectSettings};
pub use runner::{BudgetSettings, RunnerProgram, RunnerSettings};

const DEFAULT_MAX_DEPTH: NonZeroU16 = NonZeroU16::new(3).unwrap();
const DEFAULT_BREAKER_FAILURES: NonZeroU16 = NonZeroU16::new(5).unwrap();
const DEFAULT_SLOTS: NonZeroU16 = NonZeroU16::new(2).unwrap();
const DEFAULT_MAX_LOG_MB: NonZeroU16 = NonZeroU16::new(16).unwrap();
const DEFAULT_LANE_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The language for those who have chosen none of their own.
    pub lang: Option<Lang>,
    pub dispatch: DispatchSettings,
    pub lanes: BTreeMap<LaneName, LaneSettings>,
    pub runners: BTreeMap<RunnerName, RunnerSettings>,
    pub actions: BTreeMap<String, ActionSettings>,
    pub projects: BTreeMap<AgentName, ProjectSettings>,
    pub budget: BudgetSettings,
    pub notify: Option<NotifySettings>,
    pub approval: ApprovalSettings,
    pub hub: HubSettings,
    pub evidence: EvidenceSettings,
    pub review: ReviewSettings,
    pub wiki: wiki::WikiSettings,
    pub memory: memory::MemorySettings,
}

/// Reads only `lang`, so that a fault elsewhere in the settings is reported in that language.
pub fn declared_lang(settings_text: &str) -> Option<Lang> {
    #[derive(Deserialize)]
    struct OnlyLang {
        lang: Option<Lang>,
    }
    let first_table = settings_text.find("\n[").unwrap_or(settings_text.len());
    parse_toml::<OnlyLang>(&settings_text[..first_table])
        .ok()?
        .lang
}

impl Settings {
    /// Returns the settings of a workspace without `sophie.toml`, in which Sophie runs no lane.
    pub fn watch_only() -> Self {
        let mut settings = Self::default();
        settings.dispatch.lanes.clear();
        settings
    }

    /// Returns every command in the settings, each with its key, such as `actions.publish`.
    pub fn commands(&self) -> Vec<(String, &CommandLine)> {
        let mut commands = Vec::new();
        for (name, runner) in &self.runners {
            if let Some(command) = &runner.command {
                commands.push((format!("runners.{name}"), command));
            }
        }
        for (name, action) in &self.actions {
            commands.push((format!("actions.{name}"), &action.command));
        }
        for (name, lane) in &self.lanes {
            if let Some(command) = &lane.register {
                commands.push((format!("lanes.{name}.register"), command));
            }
            if let Some(command) = &lane.on_decision {
                commands.push((format!("lanes.{name}.on_decision"), command));
            }
        }
        if let Some(notify) = &self.notify {
            commands.push(("notify".to_owned(), &notify.command));
        }
        if let Some(command) = &self.wiki.command {
            commands.push(("wiki".to_owned(), command));
        }
        commands
    }

    /// Returns the project's table, in whatever letter case its name is written.
    pub fn project(&self, id: &str) -> Option<&ProjectSettings> {
        let mut tables = self.projects.iter();
        let (_, settings) = tables.find(|(name, _)| name.eq_ignore_ascii_case(id))?;
        Some(settings)
    }

    /// Whether Sophie runs this lane's requests, as against only watching the lane.
    pub fn runs_lane(&self, lane: &LaneName) -> bool {
        self.dispatch.lanes.contains(lane)
    }
}

/// The `[review]` table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReviewSettings {
    /// Whether Grace, if she names no runner, takes the default one when that is a model.
    pub use_model: bool,
}

/// The `[hub]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HubSettings {
    /// The runner whose model reads requests and sums up results. Without one, rules do both.
    pub runner: Option<String>,
    /// How long that model may take over one answer.
    pub timeout: DurationSetting,
    /// A task that has been delegated this many times over waits for a person.
    #[serde(deserialize_with = "deserialize_count")]
    pub max_depth: NonZeroU16,
    /// After so many runs in a row that gave no answer, an agent's breaker opens.
    #[serde(deserialize_with = "deserialize_count")]
    pub breaker_failures: NonZeroU16,
    /// How long an open breaker keeps the agent from starting work.
    pub breaker_cooldown: DurationSetting,
}

impl Default for HubSettings {
    fn default() -> Self {
        Self {
            runner: None,
            timeout: DurationSetting(Duration::from_secs(90)),
            max_depth: DEFAULT_MAX_DEPTH,
            breaker_failures: DEFAULT_BREAKER_FAILURES,
            breaker_cooldown: DurationSetting(Duration::from_secs(60)),
        }
    }
}

/// The `[dispatch]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DispatchSettings {
    /// How many attempts may run at once.
    #[serde(deserialize_with = "deserialize_count")]
    pub slots: NonZeroU16,
    #[serde(deserialize_with = "deserialize_count")]
    pub slots_per_agent: Option<NonZeroU16>,
    pub timeout: DurationSetting,
    /// The lanes that Sophie runs. It only watches the others.
    pub lanes: Vec<LaneName>,
    /// The agent for a request that names no agent.
    pub agent: Option<AgentName>,
    /// The runner for an agent that names no runner.
    pub runner: Option<RunnerName>,
    #[serde(deserialize_with = "deserialize_count")]
    pub max_log_mb: NonZeroU16,
    /// How often an attempt is tried again after a temporary failure.
    #[serde(deserialize_with = "deserialize_times")]
    pub retries: u8,
    /// The wait before the first retry. It doubles with each further retry.
    pub retry_after: DurationSetting,
    /// Whether workers run in a sandbox, where their runner's settings do not say.
    pub sandbox: bool,
    pub isolation: Isolation,
}

impl DispatchSettings {
    pub fn max_log_bytes(&self) -> u64 {
        u64::from(self.max_log_mb.get()) << 20
    }
}

impl Default for DispatchSettings {
    fn default() -> Self {
        Self {
            slots: DEFAULT_SLOTS,
            slots_per_agent: None,
            timeout: DurationSetting(Duration::from_mins(30)),
            lanes: vec![LaneName::main()],
            agent: None,
            runner: None,
            max_log_mb: DEFAULT_MAX_LOG_MB,
            retries: 3,
            retry_after: DurationSetting(Duration::from_secs(30)),
            sandbox: false,
            isolation: Isolation::InPlace,
        }
    }
}

/// A `[lanes.NAME]` table.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LaneSettings {
    /// The lane's own registrar, which puts requests in its inbox in place of Sophie's.
    pub register: Option<CommandLine>,
    /// The command that is told of each decision in the lane.
    pub on_decision: Option<CommandLine>,
    timeout: Option<DurationSetting>,
}

impl LaneSettings {
    /// Returns the time limit for each of the lane's two commands.
    pub fn timeout(&self) -> Duration {
        self.timeout
            .map_or(DEFAULT_LANE_TIMEOUT, |timeout| timeout.0)
    }
}

/// An `[actions.NAME]` table: a command that Sophie runs on released files.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ActionSettings {
    pub command: CommandLine,
    pub timeout: Option<DurationSetting>,
    /// Whether a schedule may run the action without anyone's approval.
    #[serde(default)]
    pub unattended: bool,
}

/// The `[notify]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NotifySettings {
    pub command: CommandLine,
    pub timeout: Option<DurationSetting>,
}

/// The `[approval]` table.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalSettings {
    /// How long a decision can be taken back before it is applied.
    pub undo: DurationSetting,
    /// How long a release stays valid.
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

/// A length of time, written as text such as `"30m"` or as a number of seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DurationSetting(pub Duration);

impl<'de> Deserialize<'de> for DurationSetting {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        match parse_duration(&text) {
            Ok(duration) => Ok(Self(duration)),
            Err(_) => Err(D::Error::custom(BadValue::Duration)),
        }
    }
}

/// Parses any of Sophie's TOML files. The error for a misspelt key suggests the right one.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    toml::from_str(text).map_err(|error| {
        let message = error.message();
        let cause = explain_unknown_key(message)
            .or_else(|| BadValue::find_in_message(message))
            .unwrap_or_else(|| say!("problem.bad_setting", cause = message));
        let line = error.span().map(|span| line_number_at(text, span.start));
        ParseError { line, cause }
    })
}

/// Rewords serde's message "unknown field `slot`, expected one of `slots`, `timeout`". Returns
/// `None` for any other message.
fn explain_unknown_key(message: &str) -> Option<Phrase> {
    if !message.starts_with("unknown field") {
        return None;
    }
    let quoted_words: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
    let (key, known_keys) = quoted_words.split_first()?;
    let phrase = match closest_match(key, known_keys.iter().copied()) {
        Some(closest) => say!("problem.unknown_key_but_near", key = key, meant = closest),
        None => say!(
            "problem.unknown_key",
            key = key,
            known = known_keys.join(", ")
        ),
    };
    Some(phrase)
}

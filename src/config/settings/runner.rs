//! The `[runners.NAME]` and `[budget]` tables of `sophie.toml`.

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::nats_address::NatsAddress;
use super::{CommandLine, DurationSetting};
use crate::base::id::RunnerName;
use crate::config::bad_value::{BadValue, deserialize_count};
use crate::config::usage::{Money, TokenPrice, deserialize_token_count};

const DEFAULT_REMOTE_SLOTS: NonZeroU16 = NonZeroU16::new(16).unwrap();
const DEFAULT_LOST_AFTER: Duration = Duration::from_secs(30);
const MIN_LOST_AFTER: Duration = Duration::from_secs(2);
/// A value with a longer word is taken for an API key, and not for the name of a variable.
const MAX_VARIABLE_WORD_BYTES: usize = 20;

/// The values of a runner's `kind`. Each has an implementation in `run::runners`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerProgram {
    Hermes,
    Claude,
    Codex,
    Acp,
    Manual,
}

impl RunnerProgram {
    pub const ALL: [Self; 5] = [
        Self::Hermes,
        Self::Claude,
        Self::Codex,
        Self::Acp,
        Self::Manual,
    ];

    /// Returns the word in the settings, which is also the name of the program to start.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hermes => "hermes",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Acp => "acp",
            Self::Manual => "manual",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|program| program.name().eq_ignore_ascii_case(name.trim()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerSettings {
    #[serde(deserialize_with = "deserialize_program")]
    pub kind: Option<RunnerProgram>,
    /// The command to run. With a `kind`, it replaces the name of that kind's program.
    pub command: Option<CommandLine>,
    pub args: Vec<String>,
    /// The runner that takes this one's work while it is paused or rests.
    pub fallback: Option<RunnerName>,
    pub timeout: Option<DurationSetting>,
    pub sandbox: Option<bool>,
    /// The paths that a confined worker may write, besides its own folders.
    pub writable: Vec<String>,
    /// Claude Code's permission prompts become holds, instead of being refused.
    pub ask_permission: bool,
    /// The address of an OpenAI-compatible endpoint.
    #[serde(deserialize_with = "deserialize_url")]
    pub url: Option<String>,
    pub model: Option<String>,
    /// The mode of an ACP agent's session, which decides what the agent asks permission for.
    pub mode: Option<String>,
    /// The variable that holds the endpoint's key, or the password of the NATS server.
    #[serde(deserialize_with = "deserialize_variable")]
    pub key_env: Option<String>,
    #[serde(deserialize_with = "deserialize_count")]
    pub max_turns: Option<NonZeroU16>,
    #[serde(deserialize_with = "deserialize_token_count")]
    pub max_tokens: Option<u64>,
    /// How long an endpoint or an agent may be silent before the run is ended.
    pub stall_timeout: Option<DurationSetting>,
    pub price: Option<TokenPrice>,
    /// The server through which workers on other machines take the runner's attempts.
    #[serde(deserialize_with = "deserialize_nats_address")]
    pub nats: Option<NatsAddress>,
    /// The runner's name in the remote workers' own settings, if it differs.
    pub remote_runner: Option<RunnerName>,
    pub nats_creds: Option<PathBuf>,
    pub nats_ca: Option<PathBuf>,
    pub nats_cert: Option<PathBuf>,
    pub nats_key: Option<PathBuf>,
    /// How many attempts may be on offer or with remote workers at once.
    #[serde(deserialize_with = "deserialize_count")]
    pub remote_slots: Option<NonZeroU16>,
    /// How long a remote worker may be silent before its attempt counts as lost.
    pub lost_after: Option<DurationSetting>,
}

impl RunnerSettings {
    pub fn remote_slots(&self) -> NonZeroU16 {
        self.remote_slots.unwrap_or(DEFAULT_REMOTE_SLOTS)
    }

    pub fn lost_after(&self) -> Duration {
        match self.lost_after {
            Some(setting) => setting.0.max(MIN_LOST_AFTER),
            None => DEFAULT_LOST_AFTER,
        }
    }

    /// Returns the paths of the NATS credentials and certificates that are set.
    pub fn nats_files_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        [
            &mut self.nats_creds,
            &mut self.nats_ca,
            &mut self.nats_cert,
            &mut self.nats_key,
        ]
        .into_iter()
        .flatten()
    }
}

fn deserialize_program<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<RunnerProgram>, D::Error> {
    deserialize_text(deserializer, BadValue::RunnerKind, RunnerProgram::from_name)
}

fn deserialize_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    deserialize_text(deserializer, BadValue::Url, parse_url)
}

fn deserialize_nats_address<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<NatsAddress>, D::Error> {
    deserialize_text(deserializer, BadValue::NatsServer, NatsAddress::parse)
}

fn deserialize_variable<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    deserialize_text(deserializer, BadValue::EnvVariable, parse_variable_name)
}

/// Reads a string with `parse`. The error never repeats the value, which may be a key that was put
/// in the wrong place.
fn deserialize_text<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    bad_value: BadValue,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, D::Error> {
    if let Ok(text) = String::deserialize(deserializer)
        && let Some(value) = parse(text.trim())
    {
        return Ok(Some(value));
    }
    Err(D::Error::custom(bad_value))
}

/// Accepts an HTTP or HTTPS URL that has no login in it.
fn parse_url(text: &str) -> Option<String> {
    let (scheme, rest) = text.split_once("://")?;
    let scheme = scheme.to_lowercase();
    if scheme != "http" && scheme != "https" {
        return None;
    }
    let host = rest.split('/').next()?;
    if host.is_empty() || host.contains('@') || rest.contains(char::is_whitespace) {
        return None;
    }
    Some(format!("{scheme}://{rest}"))
}

/// Accepts `NAME`, `$NAME` and `${NAME}`, but not what looks like the key itself.
fn parse_variable_name(text: &str) -> Option<String> {
    let name = text.trim_start_matches('$').trim_matches(['{', '}']);
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let mut words = name.split('_');
    let looks_like_key = words.any(|word| word.len() > MAX_VARIABLE_WORD_BYTES);
    if !is_name || looks_like_key {
        return None;
    }
    Some(name.to_owned())
}

/// Limits on spending. Once one is reached, nothing new starts until a person approves it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSettings {
    pub task_usd: Option<Money>,
    pub day_usd: Option<Money>,
    #[serde(deserialize_with = "deserialize_token_count")]
    pub task_tokens: Option<u64>,
    #[serde(deserialize_with = "deserialize_token_count")]
    pub day_tokens: Option<u64>,
}

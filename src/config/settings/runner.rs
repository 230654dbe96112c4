//! `[runners.NAME]` and `[budget]`.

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

/// The runners that Sophie knows how to drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunnerProgram {
    Hermes,
    Claude,
    Codex,
    Manual,
}

impl RunnerProgram {
    pub const ALL: [Self; 4] = [Self::Hermes, Self::Claude, Self::Codex, Self::Manual];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hermes => "hermes",
            Self::Claude => "claude",
            Self::Codex => "codex",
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
    #[serde(deserialize_with = "program")]
    pub kind: Option<RunnerProgram>,
    /// With a kind, it stands in for that program's own name.
    pub command: Option<CommandLine>,
    pub args: Vec<String>,
    pub timeout: Option<DurationSetting>,
    pub sandbox: Option<bool>,
    /// What it may write in its sandbox, besides its own folders.
    pub writable: Vec<String>,
    /// Claude Code's permission prompts become holds, instead of being refused.
    pub ask_permission: bool,
    #[serde(deserialize_with = "url")]
    pub url: Option<String>,
    pub model: Option<String>,
    #[serde(deserialize_with = "variable")]
    pub key_env: Option<String>,
    #[serde(deserialize_with = "deserialize_count")]
    pub max_turns: Option<NonZeroU16>,
    #[serde(deserialize_with = "deserialize_token_count")]
    pub max_tokens: Option<u64>,
    /// An endpoint that sends no text for so long has stalled.
    pub stall_timeout: Option<DurationSetting>,
    pub price: Option<TokenPrice>,
    #[serde(deserialize_with = "address")]
    pub nats: Option<NatsAddress>,
    /// What the workers' own settings call the runner, if not the same.
    pub remote_runner: Option<RunnerName>,
    pub nats_creds: Option<PathBuf>,
    pub nats_ca: Option<PathBuf>,
    pub nats_cert: Option<PathBuf>,
    pub nats_key: Option<PathBuf>,
    /// How many attempts are with its workers or on offer at once.
    #[serde(deserialize_with = "deserialize_count")]
    pub remote_slots: Option<NonZeroU16>,
    /// A worker that is silent for so long has vanished.
    pub lost_after: Option<DurationSetting>,
}

impl RunnerSettings {
    pub fn remote_slots(&self) -> NonZeroU16 {
        self.remote_slots
            .unwrap_or(NonZeroU16::MIN.saturating_add(15))
    }

    pub fn lost_after(&self) -> Duration {
        self.lost_after.map_or(Duration::from_secs(30), |span| {
            span.0.max(Duration::from_secs(2))
        })
    }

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

/// The error never repeats the value, which may be a key that was put in the wrong place.
fn checked<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    misfit: BadValue,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer).ok();
    text.and_then(|text| read(text.trim()))
        .map(Some)
        .ok_or_else(|| D::Error::custom(misfit))
}

fn program<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<RunnerProgram>, D::Error> {
    checked(deserializer, BadValue::RunnerKind, RunnerProgram::from_name)
}

fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, BadValue::Url, |text| {
        let (scheme, rest) = text.split_once("://")?;
        let (scheme, host) = (scheme.to_lowercase(), rest.split('/').next()?);
        let plain = !host.is_empty() && !host.contains('@') && !rest.contains(char::is_whitespace);
        (plain && matches!(&*scheme, "http" | "https")).then(|| format!("{scheme}://{rest}"))
    })
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<NatsAddress>, D::Error> {
    checked(deserializer, BadValue::NatsServer, NatsAddress::parse)
}

fn variable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, BadValue::EnvVariable, |text| {
        let name = text.trim_start_matches('$').trim_matches(['{', '}']);
        let allowed =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let like_a_key = name.split('_').any(|part| part.len() > 20);
        (allowed && !like_a_key).then(|| name.to_owned())
    })
}

/// Once one of these is spent, nothing new starts until a person says so.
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

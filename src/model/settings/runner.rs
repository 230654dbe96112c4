//! `[runners.NAME]` and `[budget]`.

use std::num::NonZeroU16;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{CommandLine, Span};
use crate::model::id::RunnerName;
use crate::model::misfit::{Misfit, count};
use crate::model::usage::{Money, Price, token_count};

/// The runners that Sophie knows how to drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Hermes,
    Claude,
    Codex,
    Manual,
}

impl Program {
    pub const ALL: [Self; 4] = [Self::Hermes, Self::Claude, Self::Codex, Self::Manual];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hermes => "hermes",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Manual => "manual",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|program| program.name().eq_ignore_ascii_case(name.trim()))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    #[serde(deserialize_with = "program")]
    pub kind: Option<Program>,
    /// With a kind, it stands in for that program's own name.
    pub command: Option<CommandLine>,
    pub args: Vec<String>,
    pub timeout: Option<Span>,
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
    #[serde(deserialize_with = "count")]
    pub max_turns: Option<NonZeroU16>,
    #[serde(deserialize_with = "token_count")]
    pub max_tokens: Option<u64>,
    pub price: Option<Price>,
    pub nats: Option<String>,
    pub remote_runner: Option<RunnerName>,
}

/// The error never repeats the value, which may be a key that was put in the wrong place.
fn checked<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    misfit: Misfit,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, D::Error> {
    let text = String::deserialize(deserializer).ok();
    text.and_then(|text| read(text.trim())).map(Some).ok_or_else(|| D::Error::custom(misfit))
}

fn program<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Program>, D::Error> {
    checked(deserializer, Misfit::Program, Program::named)
}

fn url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, Misfit::Url, |text| {
        let (scheme, rest) = text.split_once("://")?;
        let (scheme, host) = (scheme.to_lowercase(), rest.split('/').next()?);
        let plain = !host.is_empty() && !host.contains('@') && !rest.contains(char::is_whitespace);
        (plain && matches!(&*scheme, "http" | "https")).then(|| format!("{scheme}://{rest}"))
    })
}

fn variable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked(deserializer, Misfit::Variable, |text| {
        let name = text.trim_start_matches('$').trim_matches(['{', '}']);
        let allowed = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let like_a_key = name.split('_').any(|part| part.len() > 20);
        (allowed && !like_a_key).then(|| name.to_owned())
    })
}

/// Once one of these is spent, nothing new starts until a person says so.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    pub task_usd: Option<Money>,
    pub day_usd: Option<Money>,
    #[serde(deserialize_with = "token_count")]
    pub task_tokens: Option<u64>,
    #[serde(deserialize_with = "token_count")]
    pub day_tokens: Option<u64>,
}

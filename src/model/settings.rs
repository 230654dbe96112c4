//! `sophie.toml`: the workspace's settings, and the only place that names commands to run.

pub mod memory;
mod runner;
pub mod wiki;

use std::collections::BTreeMap;
use std::num::NonZeroU16;
use std::time::Duration;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use super::error::Flaw;
use super::id::{AgentName, LaneName, RunnerName};
use super::misfit::{Misfit, count, times};
use super::phrase::say;
use super::text::{line_at, nearest};
use super::time;
pub use runner::{Budget, Program, Runner};

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub dispatch: Dispatch,
    pub lanes: BTreeMap<LaneName, Lane>,
    pub runners: BTreeMap<RunnerName, Runner>,
    pub actions: BTreeMap<String, Action>,
    pub budget: Budget,
    pub notify: Option<Notify>,
    pub approval: Approval,
    pub hub: Hub,
    pub wiki: wiki::Wiki,
    pub memory: memory::Memory,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Hub {
    /// A task that has been delegated this many times over waits for a person.
    #[serde(deserialize_with = "count")]
    pub max_depth: NonZeroU16,
    /// After so many runs in a row that gave no answer, an agent's breaker opens.
    #[serde(deserialize_with = "count")]
    pub breaker_failures: NonZeroU16,
    pub breaker_cooldown: Span,
}

impl Default for Hub {
    fn default() -> Self {
        let number = |more| NonZeroU16::MIN.saturating_add(more);
        Self { max_depth: number(2), breaker_failures: number(4), breaker_cooldown: Span(Duration::from_secs(60)) }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Dispatch {
    #[serde(deserialize_with = "count")]
    pub slots: NonZeroU16,
    #[serde(deserialize_with = "count")]
    pub slots_per_agent: Option<NonZeroU16>,
    pub timeout: Span,
    pub lanes: Vec<LaneName>,
    /// For a request that names no agent.
    pub agent: Option<AgentName>,
    /// For an agent that names no runner.
    pub runner: Option<RunnerName>,
    #[serde(deserialize_with = "count")]
    pub max_log_mb: NonZeroU16,
    /// How often a passing fault is tried again.
    #[serde(deserialize_with = "times")]
    pub retries: u8,
    /// The wait before the first retry. It doubles with each.
    pub retry_after: Span,
    /// For a runner that does not say.
    pub sandbox: bool,
}

impl Dispatch {
    pub fn max_log_bytes(&self) -> u64 {
        u64::from(self.max_log_mb.get()) << 20
    }
}

impl Default for Dispatch {
    fn default() -> Self {
        Self {
            slots: NonZeroU16::MIN.saturating_add(1),
            slots_per_agent: None,
            timeout: Span(Duration::from_secs(30 * 60)),
            lanes: vec![LaneName::main()],
            agent: None,
            runner: None,
            max_log_mb: NonZeroU16::MIN.saturating_add(15),
            retries: 3,
            retry_after: Span(Duration::from_secs(30)),
            sandbox: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lane {
    pub register: Option<CommandLine>,
    pub on_decision: Option<CommandLine>,
    /// For each of the two commands.
    timeout: Option<Span>,
}

impl Lane {
    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(60), |span| span.0)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub command: CommandLine,
    pub timeout: Option<Span>,
    /// Whether a schedule may run it, with nobody's approval.
    #[serde(default)]
    pub unattended: bool,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Notify {
    pub command: CommandLine,
    pub timeout: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Approval {
    pub undo: Span,
    /// How long a release holds.
    pub expires: Option<Span>,
}

impl Default for Approval {
    fn default() -> Self {
        Self { undo: Span(Duration::from_secs(5)), expires: None }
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
    pub fn script(&self) -> Option<&str> {
        self.args.first().map(String::as_str).filter(|arg| !arg.contains(' ') && is_script(arg))
    }

    pub fn words(&self) -> Vec<String> {
        [&self.program].into_iter().chain(&self.args).cloned().collect()
    }
}

pub fn is_script(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(_, end)| ["py", "sh", "js", "mjs", "ts", "rb", "pl", "php"].contains(&end))
}

impl std::fmt::Display for CommandLine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&shown(&self.words()))
    }
}

/// A command for a person to read, with quotes where it would not be clear where an argument ends.
pub fn shown(words: &[String]) -> String {
    let quoted = |word: &String| {
        if word.is_empty() || word.contains(char::is_whitespace) { format!("'{word}'") } else { word.clone() }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

impl<'de> Deserialize<'de> for CommandLine {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Vec::<String>::deserialize(deserializer).as_deref() {
            Ok([program, args @ ..]) => Ok(Self { program: program.clone(), args: args.to_vec() }),
            _ => Err(D::Error::custom(Misfit::Command)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span(pub Duration);

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = toml::Value::deserialize(deserializer)?;
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        time::span(&text).map(Self).map_err(|_| D::Error::custom(Misfit::Span))
    }
}

impl Settings {
    /// Without `sophie.toml`, Sophie runs nothing.
    pub fn watching() -> Self {
        Self { dispatch: Dispatch { lanes: Vec::new(), ..Dispatch::default() }, ..Self::default() }
    }

    /// Every command that it names, each with the key that names it.
    pub fn commands(&self) -> Vec<(String, &CommandLine)> {
        let runners = self.runners.iter().map(|(name, runner)| (format!("runners.{name}"), runner.command.as_ref()));
        let actions = self.actions.iter().map(|(name, action)| (format!("actions.{name}"), Some(&action.command)));
        let lanes = self.lanes.iter().flat_map(|(name, lane)| {
            [("register", &lane.register), ("on_decision", &lane.on_decision)]
                .map(|(key, line)| (format!("lanes.{name}.{key}"), line.as_ref()))
        });
        let others = [
            ("notify".into(), self.notify.as_ref().map(|notify| &notify.command)),
            ("wiki".into(), self.wiki.command.as_ref()),
        ];
        runners.chain(actions).chain(lanes).chain(others).filter_map(|(key, line)| Some((key, line?))).collect()
    }

    pub fn runs(&self, lane: &LaneName) -> bool {
        self.dispatch.lanes.contains(lane)
    }
}

/// Reads any of Sophie's TOML files. A misspelt key is refused, with the key that was meant.
pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, Flaw> {
    toml::from_str(text).map_err(|error| {
        let line = error.span().map(|span| line_at(text, span.start));
        let mut quoted = error.message().split('`').skip(1).step_by(2);
        let cause = match quoted.next().filter(|_| error.message().starts_with("unknown field")) {
            Some(key) => match nearest(key, quoted.clone()) {
                Some(meant) => say!("problem.unknown_key_but_near", key = key, meant = meant),
                None => say!("problem.unknown_key", key = key, known = quoted.collect::<Vec<_>>().join(", ")),
            },
            None => {
                Misfit::within(error.message()).unwrap_or_else(|| say!("problem.bad_setting", cause = error.message()))
            }
        };
        Flaw { line, cause }
    })
}

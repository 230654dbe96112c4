//! Telling a failure of the runner from a failure of the task.

mod provider;

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::text::truncate_chars;
use crate::queue::state::{FailureCause, WorkerExit};

#[derive(Deserialize)]
pub struct RunnerWords {
    keys: Vec<String>,
    quota: PhraseMatcher,
    login: PhraseMatcher,
    unavailable: PhraseMatcher,
    pub session_gone: PhraseMatcher,
    pub denied: PhraseMatcher,
    pub hermes: HermesWords,
}

#[derive(Deserialize)]
pub struct HermesWords {
    pub error: PhraseMatcher,
    pub turn_limit: PhraseMatcher,
    pub no_reply: PhraseMatcher,
    pub denied: PhraseMatcher,
    pub notice: PhraseMatcher,
    pub unwritten: PhraseMatcher,
}

#[derive(Deserialize)]
pub struct PhraseMatcher(Vec<String>);

impl PhraseMatcher {
    pub fn is_found_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.0.iter().any(|words| text.contains(words))
    }

    pub fn is_prefix_of(&self, line: &str) -> bool {
        self.0
            .iter()
            .any(|words| line.trim_start().starts_with(words))
    }
}

pub static RUNNER_WORDS: LazyLock<RunnerWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/runners.toml")));

/// The variables in which the agents' programs look for a key.
pub fn default_key_variables() -> &'static [String] {
    &RUNNER_WORDS.keys
}

#[derive(Clone, Debug, PartialEq)]
pub struct RunnerFailure {
    pub cause: FailureCause,
    /// In the program's own words, if it had any.
    pub message: String,
}

impl RunnerFailure {
    pub fn new(cause: FailureCause, said: &str) -> Self {
        Self {
            cause,
            message: said.split_whitespace().collect::<Vec<_>>().join(" "),
        }
    }

    /// A program that ended with no result, going by the last that it said.
    pub fn from_silent_exit(exit: WorkerExit, asides: &str) -> Option<Self> {
        let lines = || {
            asides
                .lines()
                .rev()
                .map(str::trim)
                .filter(|line| !line.is_empty())
        };
        let last = lines()
            .find(|line| line.to_lowercase().contains("error"))
            .or(lines().next());
        let trouble = Self::from_provider_error(
            None,
            &truncate_chars(last.filter(|_| exit.nonzero_status().is_some())?, 2000),
        );
        // Only the provider's failures are named so. This one may be a bad flag or a crash.
        Some(if trouble.cause == FailureCause::ApiError {
            Self {
                cause: FailureCause::NoAnswer,
                ..trouble
            }
        } else {
            trouble
        })
    }
}

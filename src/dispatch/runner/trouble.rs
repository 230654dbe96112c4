//! Telling a failure of the runner from a failure of the task.

mod provider;

use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::embedded;
use crate::model::state::{Cause, Exit};
use crate::model::text::shorten;

#[derive(Deserialize)]
pub struct Wording {
    keys: Vec<String>,
    quota: Words,
    login: Words,
    unavailable: Words,
    pub session_gone: Words,
    pub denied: Words,
    pub hermes: HermesLines,
}

#[derive(Deserialize)]
pub struct HermesLines {
    pub error: Words,
    pub turn_limit: Words,
    pub no_reply: Words,
    pub denied: Words,
    pub notice: Words,
    pub unwritten: Words,
}

#[derive(Deserialize)]
pub struct Words(Vec<String>);

impl Words {
    pub fn are_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.0.iter().any(|words| text.contains(words))
    }

    pub fn begin(&self, line: &str) -> bool {
        self.0.iter().any(|words| line.trim_start().starts_with(words))
    }
}

pub static WORDING: LazyLock<Wording> = LazyLock::new(|| embedded(include_str!("../../../assets/runners.toml")));

/// The variables in which the agents' programs look for a key.
pub fn usual_keys() -> &'static [String] {
    &WORDING.keys
}

#[derive(Clone, Debug, PartialEq)]
pub struct Trouble {
    pub cause: Cause,
    /// In the program's own words, if it had any.
    pub said: String,
}

impl Trouble {
    pub fn new(cause: Cause, said: &str) -> Self {
        Self { cause, said: said.split_whitespace().collect::<Vec<_>>().join(" ") }
    }

    /// A program that ended with no result, going by the last that it said.
    pub fn of_silence(exit: Exit, asides: &str) -> Option<Self> {
        let lines = || asides.lines().rev().map(str::trim).filter(|line| !line.is_empty());
        let last = lines().find(|line| line.to_lowercase().contains("error")).or(lines().next());
        let trouble = Self::of_call(None, &shorten(last.filter(|_| exit.abnormal().is_some())?, 2000));
        // Only the provider's failures are named so. This one may be a bad flag or a crash.
        Some(if trouble.cause == Cause::ApiError { Self { cause: Cause::NoAnswer, ..trouble } } else { trouble })
    }
}

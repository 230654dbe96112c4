//! The phrases of `assets/runners.toml`, by which Sophie recognises a program's errors and notices.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;

pub static RUNNER_WORDS: LazyLock<RunnerWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/runners.toml")));

/// `assets/runners.toml` explains each list.
#[derive(Deserialize)]
pub struct RunnerWords {
    pub(super) quota: PhraseMatcher,
    pub(super) login: PhraseMatcher,
    pub(super) unavailable: PhraseMatcher,
    pub session_gone: PhraseMatcher,
    pub denied: PhraseMatcher,
    pub hermes: HermesWords,
}

/// The beginnings of the lines that Hermes itself prints beside the model's text.
#[derive(Deserialize)]
pub struct HermesWords {
    pub error: PhraseMatcher,
    pub turn_limit: PhraseMatcher,
    pub no_reply: PhraseMatcher,
    pub denied: PhraseMatcher,
    pub notice: PhraseMatcher,
    pub unwritten: PhraseMatcher,
}

/// A list of phrases, any one of which counts as a match.
#[derive(Deserialize)]
pub struct PhraseMatcher(Vec<String>);

impl PhraseMatcher {
    /// Whether `text` contains a phrase, in any letter case. The phrases must be in lower case.
    pub fn is_found_in(&self, text: &str) -> bool {
        let text = text.to_lowercase();
        self.0.iter().any(|phrase| text.contains(phrase))
    }

    /// Whether `line` starts with a phrase, after any indentation. Letter case counts.
    pub fn is_prefix_of(&self, line: &str) -> bool {
        let line = line.trim_start();
        self.0.iter().any(|phrase| line.starts_with(phrase))
    }
}

//! The spellings of `assets/plan.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::StepKind;
use crate::base::assets::parse_embedded_toml;
use crate::base::vocabulary::fold_spelling;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PlanKey {
    Plan,
    Steps,
    Edges,
    Id,
    Name,
    Agent,
    After,
    Kind,
    Purpose,
    Input,
    InputPaths,
    Output,
    Scope,
    Forbidden,
    DoneWhen,
    Evidence,
    Reviews,
    Asks,
    When,
    /// For the plan's readers only.
    Note,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKey {
    From,
    To,
    Label,
}

/// What an edge from one step to another means.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EdgeKind {
    Then,
    Rework,
    AskBack,
}

#[derive(Deserialize)]
pub struct PlanSpellings<T: Ord>(BTreeMap<T, Vec<String>>);

impl<T: Ord + Copy> PlanSpellings<T> {
    pub fn lookup(&self, text: &str) -> Option<T> {
        let text = fold_spelling(text);
        self.find(|spelling| spelling == text)
    }

    pub fn find(&self, fits: impl Fn(&str) -> bool) -> Option<T> {
        self.0
            .iter()
            .find(|(_, all)| all.iter().any(|spelling| fits(&fold_spelling(spelling))))
            .map(|(meaning, _)| *meaning)
    }

    pub fn all_spellings(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }
}

#[derive(Deserialize)]
pub struct PlanVocabulary {
    sessions: Vec<String>,
    ends: Vec<String>,
    branches: Vec<String>,
    pub edge_headings: Vec<String>,
    pub reserved: Vec<String>,
    pub reserved_endings: Vec<String>,
    pub keys: PlanSpellings<PlanKey>,
    kinds: PlanSpellings<StepKind>,
    pub agents: PlanSpellings<StepKind>,
    pub edge: PlanSpellings<EdgeKey>,
    pub labels: PlanSpellings<EdgeKind>,
}

pub static PLAN_VOCABULARY: LazyLock<PlanVocabulary> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/plan.toml")));

impl PlanVocabulary {
    /// The kind in `review` or `review 세션`.
    pub fn step_kind(&self, text: &str) -> Option<StepKind> {
        self.kinds
            .lookup(self.strip_session_suffix(&text.to_lowercase()))
    }

    pub fn strip_session_suffix<'a>(&self, text: &'a str) -> &'a str {
        self.sessions
            .iter()
            .find_map(|word| text.strip_suffix(word))
            .map_or(text, str::trim_end)
    }

    pub fn is_branch_key(&self, key: &str) -> bool {
        self.branches
            .iter()
            .any(|branch| fold_spelling(branch) == fold_spelling(key))
    }

    pub fn is_end_name(&self, name: &str) -> bool {
        self.ends
            .iter()
            .any(|end| fold_spelling(end) == fold_spelling(name))
    }
}

//! Loads `assets/plan.toml`, which lists how a plan's keys, kinds and labels may be spelt.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::StepKind;
use crate::base::assets::parse_embedded_toml;
use crate::base::vocabulary::fold_spelling;

/// A key of a plan in YAML, or a column of the table on a plan's page.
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
    /// A note is for people, and Sophie ignores it.
    Note,
}

/// A key of an edge that is written as a map: `{from: a, to: b, label: rework}`.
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
    /// In `a -> b`, `b` waits for `a`.
    Then,
    /// In `b -> a [rework]`, `b` reviews `a` and may send it back.
    Rework,
    /// In `b -> q [ask-back]`, the questions of `b` go to `q` first.
    AskBack,
}

pub static PLAN_VOCABULARY: LazyLock<PlanVocabulary> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/plan.toml")));

#[derive(Deserialize)]
pub struct PlanVocabulary {
    /// The words that may follow a kind, such as the `session` of `build session`.
    sessions: Vec<String>,
    /// The names that stand for the end of the plan in an edge, such as `main`.
    ends: Vec<String>,
    /// The keys that make the whole plan a work tree, such as `children`.
    branches: Vec<String>,
    /// The headings above a page's edges.
    pub edge_headings: Vec<String>,
    /// The ids that the hub uses for steps of its own.
    pub reserved: Vec<String>,
    /// The endings of other such ids, such as `-check`.
    pub reserved_endings: Vec<String>,
    pub keys: PlanSpellings<PlanKey>,
    kinds: PlanSpellings<StepKind>,
    /// The agents whose steps have a kind unless the plan gives one: Grace's steps are reviews.
    pub agents: PlanSpellings<StepKind>,
    pub edge: PlanSpellings<EdgeKey>,
    /// The words that an edge's label may start with.
    pub labels: PlanSpellings<EdgeKind>,
}

impl PlanVocabulary {
    /// Returns the kind that `review`, `review session` or `review 세션` names.
    pub fn step_kind(&self, text: &str) -> Option<StepKind> {
        self.kinds
            .lookup(self.strip_session_suffix(&text.to_lowercase()))
    }

    /// Returns `review` for `review session`, and text without such a suffix as it is.
    pub fn strip_session_suffix<'a>(&self, text: &'a str) -> &'a str {
        self.sessions
            .iter()
            .find_map(|word| text.strip_suffix(word))
            .map_or(text, str::trim_end)
    }

    pub fn is_branch_key(&self, key: &str) -> bool {
        has_spelling(&self.branches, key)
    }

    pub fn is_end_name(&self, name: &str) -> bool {
        has_spelling(&self.ends, name)
    }
}

/// Whether `text` is one of `spellings`, whatever its case, spaces and hyphens.
fn has_spelling(spellings: &[String], text: &str) -> bool {
    let folded = fold_spelling(text);
    spellings
        .iter()
        .any(|spelling| fold_spelling(spelling) == folded)
}

/// The spellings of each value of `T`.
#[derive(Deserialize)]
pub struct PlanSpellings<T: Ord>(BTreeMap<T, Vec<String>>);

impl<T: Ord + Copy> PlanSpellings<T> {
    /// Returns the value that all of `text` spells.
    pub fn lookup(&self, text: &str) -> Option<T> {
        let folded = fold_spelling(text);
        self.find(|spelling| spelling == folded)
    }

    /// Returns the value whose spelling `text` starts with.
    pub fn lookup_prefix(&self, text: &str) -> Option<T> {
        let folded = fold_spelling(text);
        self.find(|spelling| folded.starts_with(spelling))
    }

    pub fn all_spellings(&self) -> impl Iterator<Item = &str> {
        self.0.values().flatten().map(String::as_str)
    }

    /// Returns the first value that has a folded spelling for which `is_match` holds.
    fn find(&self, is_match: impl Fn(&str) -> bool) -> Option<T> {
        for (value, spellings) in &self.0 {
            if spellings
                .iter()
                .any(|spelling| is_match(&fold_spelling(spelling)))
            {
                return Some(*value);
            }
        }
        None
    }
}

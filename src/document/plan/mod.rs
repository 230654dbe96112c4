//! Reads a plan: the steps of a task, and which of them wait for which.
//!
//! [`parse_plan`] turns a plan file into a list of [`Step`]s in three stages:
//!
//! 1. `page.rs` reads a Markdown page, or `yaml.rs` reads YAML or JSON, into the `PlanDraft` of
//!    `draft.rs`. A draft still has its author's names for the steps.
//! 2. `steps.rs` makes the steps. `names.rs` gives each an id, and `links.rs` finds the steps that
//!    each edge means.
//! 3. `order.rs` sorts the steps so that each comes after those that it waits for.
//!
//! `edge.rs` parses an edge such as `a -> b`, and `yaml_edges.rs` the other ways to write one in
//! YAML. `tree.rs` parses YAML with line numbers. `words.rs` loads the spellings of keys and kinds.
//! "Plan files" in `docs/task-reference.md` describes the formats.

mod draft;
mod edge;
mod links;
mod names;
mod order;
mod page;
mod steps;
#[cfg(test)]
mod tests;
pub mod tree;
mod words;
mod yaml;
mod yaml_edges;

use serde::{Deserialize, Serialize};

use super::guard::GateStrictness;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, StepId};
use crate::base::text::to_nfc;
use crate::base::vocabulary::vocabulary;

pub use order::{depends_on, predecessors, predecessors_of_any, sort_by_dependencies};

const MAX_STEPS: usize = 64;

/// Reads a plan as the Markdown page of nodes and edges, or else as YAML. Each step in the result
/// comes after those that it waits for.
pub fn parse_plan(text: &str) -> Result<Vec<Step>, ParseError> {
    // Pasted text may have a byte order mark, decomposed Hangul and no-break spaces.
    let text = to_nfc(text.trim_start_matches('\u{feff}')).replace('\u{a0}', " ");
    let draft = match page::parse_markdown_plan(&text)? {
        Some(draft) => draft,
        None => yaml::parse_yaml_plan(&text)?,
    };
    steps::build_steps(&draft)
}

vocabulary! {
    StepKind in "step" {
        /// The step makes something, and passes the evidence gate.
        Build = "build",
        /// The step draws up or answers questions for others. Only its citations are checked.
        Ask = "ask",
        /// The step gives a verdict on another step's work.
        Review = "review",
        /// The step files the result in the wiki.
        Archive = "archive",
    }
}

/// One agent's part of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The id is fit for a file's name, and has no `.` in it.
    pub id: StepId,
    pub kind: StepKind,
    /// `None` leaves the choice to the hub: the task's agent builds and asks, Grace reviews, and
    /// Archie archives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentName>,
    /// The steps that this one waits for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<StepId>,
    #[serde(flatten)]
    pub brief: StepBrief,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<GateStrictness>,
    /// The step that a review sends back. `None` means the nearest earlier step that builds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviews: Option<StepId>,
    /// The step whose agent takes this one's questions before the operator does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asks: Option<StepId>,
    #[serde(default, skip_serializing_if = "StepRunCondition::is_always")]
    pub when: StepRunCondition,
    /// Whether Sophie's rules do the review, whatever runner the agent has. Only the hub sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_rules: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepRunCondition {
    #[default]
    Always,
    /// The step runs only to take questions. It is an ask step that no ordinary edge touches.
    Asked,
    /// The step is a review that runs only if the work meets a trigger.
    Triggered,
}

impl StepRunCondition {
    fn is_always(&self) -> bool {
        *self == Self::Always
    }
}

/// A step's instructions. The task's contract supplies any that are left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepBrief {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    /// The input, described in words. Files are in `input_paths`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub input_paths: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forbidden: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done_when: Option<String>,
}

impl Step {
    pub fn runs_without_being_asked(&self) -> bool {
        self.when != StepRunCondition::Asked
    }

    pub fn new(id: StepId, kind: StepKind) -> Self {
        Self {
            id,
            kind,
            agent: None,
            after: Vec::new(),
            brief: StepBrief::default(),
            evidence: None,
            reviews: None,
            asks: None,
            when: StepRunCondition::Always,
            by_rules: false,
        }
    }
}

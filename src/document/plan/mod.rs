//! A plan: the steps of a task, and which waits for which.
//!
//! `yaml` and `page` each read their form into a `draft`, where names become ids and edges become waits.

mod draft;
mod edge;
mod names;
mod order;
mod page;
#[cfg(test)]
mod tests;
pub mod tree;
mod words;
mod yaml;

use serde::{Deserialize, Serialize};

use super::guard::GateStrictness;
use crate::base::error::ParseError;
use crate::base::id::{AgentName, StepId};
use crate::base::text::to_nfc;
use crate::base::vocabulary::vocabulary;

pub use order::{depends_on, predecessors, sort_by_dependencies};

vocabulary! {
    StepKind in "step" {
        /// It makes something, and passes the evidence gate.
        Build = "build",
        /// It draws up or answers questions for other steps. Only its citations are checked.
        Ask = "ask",
        /// It gives a verdict on another step's work.
        Review = "review",
        /// It files the result in the wiki.
        Archive = "archive",
    }
}

/// A step as a plan's author gives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Fit for a file's name, and with no `.` in it.
    pub id: StepId,
    pub kind: StepKind,
    /// None leaves it to the hub: the task's agent builds and asks, Grace reviews, Archie archives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentName>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<StepId>,
    #[serde(flatten)]
    pub brief: StepBrief,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<GateStrictness>,
    /// For a review, the step that it sends back. None is the nearest step before it that builds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reviews: Option<StepId>,
    /// The step whose agent takes this one's questions before the operator does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub asks: Option<StepId>,
    #[serde(default, skip_serializing_if = "StepRunCondition::is_always")]
    pub when: StepRunCondition,
    /// The review is Sophie's own, by rules, whatever runner the agent has. Only the hub sets this.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_rules: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepRunCondition {
    #[default]
    Always,
    /// An ask step that no ordinary edge touches. It runs only to take questions.
    Asked,
    /// A review that runs only if the work meets a trigger.
    Triggered,
}

impl StepRunCondition {
    fn is_always(&self) -> bool {
        *self == Self::Always
    }
}

/// What a step is told. What is left out is taken from the task's contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepBrief {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub purpose: Option<String>,
    /// In words. Files are in `input_paths`.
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
        let (agent, after, brief, evidence, reviews, asks, when, by_rules) = Default::default();
        Self {
            id,
            kind,
            agent,
            after,
            brief,
            evidence,
            reviews,
            asks,
            when,
            by_rules,
        }
    }
}

/// A plan has at most this many steps.
pub const MAX_STEPS: usize = 64;

/// Reads a plan as YAML, or as the Markdown page of nodes and edges. The steps come back [`ordered`].
pub fn parse_plan(text: &str) -> Result<Vec<Step>, ParseError> {
    let text = to_nfc(text.trim_start_matches('\u{feff}')).replace('\u{a0}', " ");
    page::parse_markdown_plan(&text)
        .unwrap_or_else(|| yaml::parse_yaml_plan(&text))?
        .into_steps()
}

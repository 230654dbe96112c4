//! A plan as its author wrote it, before names become ids and edges become waits.
//!
//! A *node* is anything in the plan that describes work. A *leaf* is a node that becomes a step. A
//! *branch* is a node of a work tree that groups other nodes, and its name stands for its leaves.

use super::edge::PlanEdge;
use super::order::{shorten_for_error, too_many_steps_error};
use super::words::{EdgeKind, PLAN_VOCABULARY};
use super::{MAX_STEPS, StepBrief, StepKind, StepRunCondition};
use crate::base::error::ParseError;
use crate::base::id::AgentName;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;
use crate::document::guard::GateStrictness;

#[derive(Default)]
pub struct PlanDraft {
    /// The leaves in the order of the text, so those of one branch are next to each other.
    pub leaves: Vec<DraftNode>,
    /// The names that an edge may use.
    pub names: Vec<NodeName>,
    pub edges: Vec<PlanEdge>,
    /// Whether the plan is a work tree, in which each leaf must have a complete brief.
    pub is_work_tree: bool,
}

#[derive(Clone, Default)]
pub struct DraftNode {
    pub line: usize,
    /// The node's `id`, or its `name` if it has no id.
    pub name: String,
    /// The node's `name`, if it has an id too.
    pub title: Option<String>,
    pub kind: Option<StepKind>,
    pub agent: Option<AgentName>,
    pub brief: StepBrief,
    pub evidence: Option<GateStrictness>,
    pub when: StepRunCondition,
    pub links: Vec<NodeLink>,
}

/// A name under a node's `after`, `reviews` or `asks`.
#[derive(Clone)]
pub struct NodeLink {
    pub kind: EdgeKind,
    pub line: usize,
    pub name: String,
}

/// A name of a node, and the leaves that it stands for.
pub struct NodeName {
    pub written: String,
    /// The name without case, spaces and punctuation.
    pub folded: String,
    pub leaves: LeafRange,
}

/// The indexes `start..end` of [`PlanDraft::leaves`]. Unlike a `Range`, it can be sorted.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeafRange {
    pub start: usize,
    pub end: usize,
}

impl PlanDraft {
    pub fn add_leaf(&mut self, node: DraftNode) -> Result<(), ParseError> {
        let index = self.leaves.len();
        if index == MAX_STEPS {
            return Err(ParseError::at_line(node.line, too_many_steps_error()));
        }
        self.leaves.push(node.clone());
        self.add_names(&node, index)
    }

    /// Lets the name and the title of `node` stand for the leaves from `first_leaf` to the last.
    /// Fails if an earlier leaf has the same name.
    pub fn add_names(&mut self, node: &DraftNode, first_leaf: usize) -> Result<(), ParseError> {
        let earlier_leaves = &self.leaves[..first_leaf];
        if earlier_leaves.iter().any(|leaf| leaf.name == node.name) {
            let cause = say!("problem.step_twice", name = shorten_for_error(&node.name));
            return Err(ParseError::at_line(node.line, cause));
        }

        self.add_name(&node.name, first_leaf);
        if let Some(title) = &node.title {
            self.add_name(title, first_leaf);
        }
        Ok(())
    }

    fn add_name(&mut self, name: &str, first_leaf: usize) {
        if name.is_empty() {
            return;
        }
        self.names.push(NodeName {
            written: name.to_owned(),
            folded: fold_spelling(name),
            leaves: LeafRange {
                start: first_leaf,
                end: self.leaves.len(),
            },
        });
    }
}

impl DraftNode {
    /// Reads a page's `sub agent` cell, in which both `review` and `review session` are kinds.
    /// Any other text is read as [`Self::set_agent`] reads it.
    pub fn set_kind_or_agent(&mut self, written: &str) -> Result<(), Phrase> {
        let first = bracket_parts(written).next().unwrap_or(written);
        if let Some(kind) = PLAN_VOCABULARY.step_kind(first) {
            self.kind = Some(kind);
            return Ok(());
        }
        self.set_agent(written)
    }

    /// Reads an agent such as `nora`, `@nora` or `nora (build session)`. `review session` gives
    /// only the kind, but a plain `review` is an agent's name.
    pub fn set_agent(&mut self, written: &str) -> Result<(), Phrase> {
        let mut parts = bracket_parts(written);
        let first = parts.next().unwrap_or(written);
        let name = PLAN_VOCABULARY.strip_session_suffix(first);

        let has_session_suffix = name != first;
        if has_session_suffix && let Some(kind) = PLAN_VOCABULARY.step_kind(first) {
            self.kind = Some(kind);
            return Ok(());
        }

        self.agent = Some(AgentName::new(name.trim_start_matches('@'))?);
        if let Some(kind) = parts.find_map(|part| PLAN_VOCABULARY.step_kind(part)) {
            self.kind = Some(kind);
        }
        Ok(())
    }
}

/// Splits `nora (build)` into `nora` and `build`.
fn bracket_parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(['(', ')'])
        .map(str::trim)
        .filter(|part| !part.is_empty())
}

//! Finds the steps that the names in a draft's edges mean.
//!
//! These ways to name a step are tried in order. The examples name a review called `Fact review`.
//!
//! | Way                                | Example          |
//! |------------------------------------|------------------|
//! | Its name as written                | `Fact review`    |
//! | Its name in any case and spacing   | `fact_review`    |
//! | Its id                             | `fact-review`    |
//! | Its kind                           | `review session` |
//! | A part of its name                 | `fact`           |

use std::collections::BTreeSet;

use super::draft::{LeafRange, NodeName, PlanDraft};
use super::order::{shorten_for_error, unknown_step_error};
use super::words::{EdgeKind, PLAN_VOCABULARY};
use super::{Step, StepKind};
use crate::base::error::ParseError;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::fold_spelling;

/// An edge between two steps, which it gives by their indexes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StepLink {
    pub kind: EdgeKind,
    pub from: usize,
    pub to: usize,
}

/// Returns the links that the draft's leaves and edges give. `steps` has one step for each leaf,
/// in the same order.
pub fn resolve_links(draft: &PlanDraft, steps: &[Step]) -> Result<BTreeSet<StepLink>, ParseError> {
    let finder = StepFinder {
        names: &draft.names,
        steps,
    };
    let mut links = BTreeSet::new();

    for (index, leaf) in draft.leaves.iter().enumerate() {
        for link in &leaf.links {
            let kind = link.kind;
            for other in finder.find_all(link.line, &link.name)? {
                // `after` names the start of an edge, while `reviews` and `asks` name its end.
                let (from, to) = match kind {
                    EdgeKind::Then => (other, index),
                    EdgeKind::Rework | EdgeKind::AskBack => (index, other),
                };
                links.insert(StepLink { kind, from, to });
            }
        }
    }

    for edge in &draft.edges {
        let kind = edge.kind;
        let sources = finder.find_edge_end(edge.line, &edge.from)?;
        let targets = finder.find_edge_end(edge.line, &edge.to)?;
        for from in sources {
            links.extend(targets.iter().map(|&to| StepLink { kind, from, to }));
        }
    }
    Ok(links)
}

struct StepFinder<'a> {
    names: &'a [NodeName],
    steps: &'a [Step],
}

impl StepFinder<'_> {
    /// Like [`Self::find_all`], but an edge may also lead out of the plan, and so to no step.
    fn find_edge_end(&self, line: usize, written: &str) -> Result<Vec<usize>, ParseError> {
        let folded = fold_spelling(written);
        let is_node_name = self.names.iter().any(|name| name.folded == folded);
        // With no ask step to take them, questions for `ask session` go to the operator.
        let asks_operator = PLAN_VOCABULARY.step_kind(written) == Some(StepKind::Ask)
            && self.steps.iter().all(|step| step.kind != StepKind::Ask);

        if !is_node_name && (PLAN_VOCABULARY.is_end_name(written) || asks_operator) {
            return Ok(Vec::new());
        }
        self.find_all(line, written)
    }

    /// Returns the indexes of the steps that `written` means. It is one name if that can be found,
    /// and otherwise a list such as `a, b`, `a & b` or `a + b`.
    fn find_all(&self, line: usize, written: &str) -> Result<Vec<usize>, ParseError> {
        const SEPARATORS: [char; 3] = [',', '&', '+'];
        let at_line = |cause| ParseError::at_line(line, cause);

        let as_one_name = self.find_one(written);
        if as_one_name.is_ok() || !written.contains(SEPARATORS) {
            return as_one_name.map_err(at_line);
        }

        let mut indexes = Vec::new();
        for name in written.split(SEPARATORS) {
            indexes.extend(self.find_one(name.trim()).map_err(at_line)?);
        }
        Ok(indexes)
    }

    /// Returns the indexes of the steps of the one node that `written` names. Fails if it matches
    /// no node or several.
    fn find_one(&self, written: &str) -> Result<Vec<usize>, Phrase> {
        let matches: Vec<LeafRange> = self.best_matches(written).into_iter().collect();
        match matches[..] {
            [only] => Ok((only.start..only.end).collect()),
            [] => {
                let known: Vec<&str> = self.names.iter().map(|name| &*name.written).collect();
                Err(unknown_step_error(written, &known))
            }
            _ => {
                let ids = matches
                    .iter()
                    .map(|leaves| Phrase::verbatim(&self.steps[leaves.start].id));
                Err(say!(
                    "problem.ambiguous_step",
                    name = shorten_for_error(written),
                    steps = Phrase::list(ids)
                ))
            }
        }
    }

    /// Returns the leaves of each node that matches, in the first way that matches any.
    fn best_matches(&self, written: &str) -> BTreeSet<LeafRange> {
        let folded = fold_spelling(written);

        let mut matches = self.match_names(|name| name.written == written);
        if matches.is_empty() && !folded.is_empty() {
            matches = self.match_names(|name| name.folded == folded);
        }
        if matches.is_empty() {
            matches = self.match_steps(|step| *step.id == *written);
        }
        if matches.is_empty()
            && let Some(kind) = PLAN_VOCABULARY.step_kind(written)
        {
            matches = self.match_steps(|step| step.kind == kind);
        }
        if matches.is_empty() && folded.chars().count() > 1 {
            matches = self.match_names(|name| name.folded.contains(&folded));
        }
        matches
    }

    fn match_names(&self, is_match: impl Fn(&NodeName) -> bool) -> BTreeSet<LeafRange> {
        self.names
            .iter()
            .filter(|name| is_match(name))
            .map(|name| name.leaves)
            .collect()
    }

    fn match_steps(&self, is_match: impl Fn(&Step) -> bool) -> BTreeSet<LeafRange> {
        (0..self.steps.len())
            .filter(|&index| is_match(&self.steps[index]))
            .map(|index| LeafRange {
                start: index,
                end: index + 1,
            })
            .collect()
    }
}

//! A plan as it was written, and how it becomes steps.

use std::collections::BTreeSet;

use super::edge::PlanEdge;
use super::words::{EdgeKind, PLAN_VOCABULARY};
use super::{MAX_STEPS, Step, StepBrief, StepKind, StepRunCondition, names, order};
use crate::base::error::ParseError;
use crate::base::id::{AgentName, StepId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Vocabulary, fold_spelling};
use crate::document::guard::GateStrictness;
use crate::document::handoff::HandoffField;

#[derive(Default)]
pub struct PlanDraft {
    leaves: Vec<PlanDraftNode>,
    /// The names that an edge may use, each with the leaves that it stands for.
    names: Vec<StepAlias>,
    pub edges: Vec<PlanEdge>,
    /// Whether it is a work tree, whose leaves must be complete.
    pub is_tree: bool,
}

struct StepAlias {
    written: String,
    folded: String,
    leaves: std::ops::Range<usize>,
}

#[derive(Clone, Default)]
pub struct PlanDraftNode {
    pub line: usize,
    pub name: String,
    /// A name beside the id.
    pub title: Option<String>,
    pub kind: Option<StepKind>,
    pub agent: Option<AgentName>,
    pub brief: StepBrief,
    pub evidence: Option<GateStrictness>,
    pub when: StepRunCondition,
    /// The steps that it names, each with its line.
    pub links: Vec<(EdgeKind, usize, String)>,
}

impl PlanDraftNode {
    /// Takes `review session`, `nora` or `nora (build session)`. Only with `bare_kinds` is a plain `review` a kind.
    pub fn set_agent_or_kind(&mut self, written: &str, bare_kinds: bool) -> Result<(), Phrase> {
        let mut parts = written
            .split(['(', ')'])
            .map(str::trim)
            .filter(|part| !part.is_empty());
        let first = parts.next().unwrap_or(written);
        match PLAN_VOCABULARY
            .step_kind(first)
            .filter(|_| bare_kinds || PLAN_VOCABULARY.strip_session_suffix(first) != first)
        {
            Some(kind) => self.kind = Some(kind),
            None => {
                self.agent = Some(AgentName::new(
                    PLAN_VOCABULARY
                        .strip_session_suffix(first)
                        .trim_start_matches('@'),
                )?);
                self.kind = parts
                    .find_map(|part| PLAN_VOCABULARY.step_kind(part))
                    .or(self.kind);
            }
        }
        Ok(())
    }
}

impl PlanDraft {
    pub fn leaf_count(&self) -> usize {
        self.leaves.len()
    }

    pub fn add_leaf(&mut self, node: PlanDraftNode) -> Result<(), ParseError> {
        if self.leaf_count() == MAX_STEPS {
            return Err(ParseError::at_line(
                node.line,
                order::too_many_steps_error(),
            ));
        }
        self.leaves.push(node.clone());
        self.add_name(&node, self.leaf_count() - 1)
    }

    /// Lets `node`'s names stand for the leaves from `first` on.
    pub fn add_name(&mut self, node: &PlanDraftNode, first: usize) -> Result<(), ParseError> {
        if self.leaves[..first]
            .iter()
            .any(|leaf| leaf.name == node.name)
        {
            return Err(ParseError::at_line(
                node.line,
                say!("problem.step_twice", name = truncate_chars(&node.name, 80)),
            ));
        }
        for written in [&node.name]
            .into_iter()
            .chain(&node.title)
            .filter(|name| !name.is_empty())
        {
            self.names.push(StepAlias {
                written: written.clone(),
                folded: fold_spelling(written),
                leaves: first..self.leaf_count(),
            });
        }
        Ok(())
    }

    pub fn into_steps(self) -> Result<Vec<Step>, ParseError> {
        let mut ids: Vec<StepId> = Vec::new();
        for leaf in &self.leaves {
            ids.push(
                names::unique_step_id(&leaf.name, &ids)
                    .map_err(|cause| ParseError::at_line(leaf.line, cause))?,
            );
        }
        let steps = self
            .leaves
            .iter()
            .zip(&ids)
            .map(|(leaf, id)| self.step(leaf, id.clone()));
        let mut steps = steps.collect::<Result<Vec<_>, _>>()?;
        let links = self.links(&steps)?;
        for &(link, from, to) in &links {
            match link {
                EdgeKind::Then => steps[to].after.push(ids[from].clone()),
                // A step that fails its own gate is sent back anyway, and its own questions go to the operator.
                _ if from == to => {}
                EdgeKind::Rework => {
                    steps[from].reviews = Some(ids[to].clone());
                    steps[from].kind = self.leaves[from].kind.unwrap_or(StepKind::Review);
                }
                EdgeKind::AskBack => steps[from].asks = Some(ids[to].clone()),
            }
        }
        for (at, step) in steps.iter_mut().enumerate() {
            let touched = links
                .iter()
                .any(|&(link, from, to)| link == EdgeKind::Then && (from == at || to == at));
            let asked = links
                .iter()
                .any(|&(link, from, to)| link == EdgeKind::AskBack && to == at && from != at);
            if step.kind == StepKind::Ask && asked && !touched {
                step.when = StepRunCondition::Asked;
            }
            // A review that waits for nothing would start before there is anything to review.
            if step.after.is_empty() && step.kind == StepKind::Review {
                step.after.extend(step.reviews.clone());
            }
        }
        order::sort_by_dependencies(steps)
    }

    fn step(&self, leaf: &PlanDraftNode, id: StepId) -> Result<Step, ParseError> {
        let mut brief = leaf.brief.clone();
        let filled = [
            (HandoffField::Purpose, brief.purpose.is_some()),
            (
                HandoffField::Input,
                brief.input.is_some() || !brief.input_paths.is_empty(),
            ),
            (HandoffField::Scope, brief.scope.is_some()),
            (HandoffField::Forbidden, brief.forbidden.is_some()),
            (HandoffField::DoneWhen, brief.done_when.is_some()),
        ];
        let lacking: Vec<_> = filled
            .iter()
            .filter(|(_, filled)| !filled)
            .map(|(field, _)| field.label())
            .collect();
        if self.is_tree && !lacking.is_empty() {
            let cause = say!(
                "problem.leaf_lacks",
                name = truncate_chars(&leaf.name, 80),
                fields = Phrase::list(lacking)
            );
            return Err(ParseError::at_line(leaf.line, cause));
        }
        brief
            .purpose
            .get_or_insert_with(|| leaf.title.clone().unwrap_or_else(|| leaf.name.clone()));
        let kind = leaf
            .kind
            .or_else(|| PLAN_VOCABULARY.agents.lookup(leaf.agent.as_ref()?))
            .unwrap_or(StepKind::Build);
        Ok(Step {
            agent: leaf.agent.clone(),
            brief,
            evidence: leaf.evidence,
            when: leaf.when,
            ..Step::new(id, kind)
        })
    }

    /// Every link, between the places of two leaves.
    fn links(&self, steps: &[Step]) -> Result<BTreeSet<(EdgeKind, usize, usize)>, ParseError> {
        let mut links = BTreeSet::new();
        let find = |line, name: &str| {
            self.find(name, steps)
                .map_err(|cause| ParseError::at_line(line, cause))
        };
        for (at, leaf) in self.leaves.iter().enumerate() {
            for (link, line, name) in &leaf.links {
                let named = find(*line, name)?.into_iter();
                links.extend(named.map(|other| {
                    if *link == EdgeKind::Then {
                        (*link, other, at)
                    } else {
                        (*link, at, other)
                    }
                }));
            }
        }
        for edge in &self.edges {
            let side = |name: &str| {
                let is_step = self
                    .names
                    .iter()
                    .any(|known| known.folded == fold_spelling(name));
                // With no ask step to take them, questions go to the operator.
                let nobody = PLAN_VOCABULARY.step_kind(name) == Some(StepKind::Ask)
                    && steps.iter().all(|step| step.kind != StepKind::Ask);
                if !is_step && (PLAN_VOCABULARY.is_end_name(name) || nobody) {
                    Ok(Vec::new())
                } else {
                    find(edge.line, name)
                }
            };
            let (from, to) = (side(&edge.from)?, side(&edge.to)?);
            links.extend(
                from.iter()
                    .flat_map(|from| to.iter().map(|to| (edge.kind, *from, *to))),
            );
        }
        Ok(links)
    }

    /// The leaves that `written` means, which may be several names with commas between them.
    fn find(&self, written: &str, steps: &[Step]) -> Result<Vec<usize>, Phrase> {
        self.find_one(written, steps).or_else(|cause| {
            let parts: Vec<_> = written.split([',', '&', '+']).map(str::trim).collect();
            if parts.len() == 1 {
                return Err(cause);
            }
            Ok(parts
                .into_iter()
                .map(|part| self.find_one(part, steps))
                .collect::<Result<Vec<_>, _>>()?
                .concat())
        })
    }

    /// By its name as written, else in any case and spacing, else by its id or kind, else by a part of its name.
    fn find_one(&self, written: &str, steps: &[Step]) -> Result<Vec<usize>, Phrase> {
        let (folded, kind) = (fold_spelling(written), PLAN_VOCABULARY.step_kind(written));
        let named = |fits: &dyn Fn(&StepAlias) -> bool| -> BTreeSet<(usize, usize)> {
            self.names
                .iter()
                .filter(|name| fits(name))
                .map(|name| (name.leaves.start, name.leaves.end))
                .collect()
        };
        let stepped = |fits: &dyn Fn(&Step) -> bool| {
            (0..steps.len())
                .filter(|at| fits(&steps[*at]))
                .map(|at| (at, at + 1))
                .collect()
        };
        let ways = [
            named(&|name| name.written == written),
            named(&|name| !folded.is_empty() && name.folded == folded),
            stepped(&|step| *step.id == *written),
            stepped(&|step| Some(step.kind) == kind),
            named(&|name| folded.chars().count() > 1 && name.folded.contains(&folded)),
        ];
        let found: Vec<_> = ways
            .into_iter()
            .find(|found| !found.is_empty())
            .into_iter()
            .flatten()
            .collect();
        match found[..] {
            [] => Err(order::unknown_step_error(
                written,
                self.names
                    .iter()
                    .map(|name| name.written.as_str())
                    .collect(),
            )),
            [(first, end)] => Ok((first..end).collect()),
            _ => {
                let steps = Phrase::list(
                    found
                        .iter()
                        .map(|(first, _)| Phrase::verbatim(&steps[*first].id)),
                );
                Err(say!(
                    "problem.ambiguous_step",
                    name = truncate_chars(written, 80),
                    steps = steps
                ))
            }
        }
    }
}

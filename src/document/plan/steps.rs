//! Turns a draft into steps: one for each leaf, with an id, a kind and its links to other steps.

use std::collections::BTreeSet;

use super::draft::{DraftNode, PlanDraft};
use super::links::{self, StepLink};
use super::order::{shorten_for_error, sort_by_dependencies};
use super::words::{EdgeKind, PLAN_VOCABULARY};
use super::{Step, StepKind, StepRunCondition, names};
use crate::base::error::ParseError;
use crate::base::id::StepId;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::document::handoff::HandoffField;

/// Returns the draft's steps, each after those that it waits for.
pub fn build_steps(draft: &PlanDraft) -> Result<Vec<Step>, ParseError> {
    let ids = assign_ids(&draft.leaves)?;

    // Until the steps are sorted, each has the same index as its leaf.
    let mut steps = Vec::new();
    for (leaf, id) in draft.leaves.iter().zip(ids) {
        if draft.is_work_tree {
            check_brief_is_complete(leaf)?;
        }
        steps.push(unlinked_step(leaf, id));
    }

    let links = links::resolve_links(draft, &steps)?;
    for link in &links {
        apply_link(link, &draft.leaves, &mut steps);
    }

    for (index, step) in steps.iter_mut().enumerate() {
        if step.kind == StepKind::Ask && only_takes_questions(index, &links) {
            step.when = StepRunCondition::Asked;
        }
        // A review that waits for nothing would start before there is anything to review.
        if step.kind == StepKind::Review
            && step.after.is_empty()
            && let Some(reviewed) = &step.reviews
        {
            step.after.push(reviewed.clone());
        }
    }
    sort_by_dependencies(steps)
}

fn assign_ids(leaves: &[DraftNode]) -> Result<Vec<StepId>, ParseError> {
    let mut ids = Vec::new();
    for leaf in leaves {
        let id = names::unique_step_id(&leaf.name, &ids)
            .map_err(|cause| ParseError::at_line(leaf.line, cause))?;
        ids.push(id);
    }
    Ok(ids)
}

/// Fails if a leaf lacks any of the five fields that a work tree must give it.
fn check_brief_is_complete(leaf: &DraftNode) -> Result<(), ParseError> {
    let brief = &leaf.brief;
    let has_input = brief.input.is_some() || !brief.input_paths.is_empty();
    let fields = [
        (HandoffField::Purpose, brief.purpose.is_some()),
        (HandoffField::Input, has_input),
        (HandoffField::Scope, brief.scope.is_some()),
        (HandoffField::Forbidden, brief.forbidden.is_some()),
        (HandoffField::DoneWhen, brief.done_when.is_some()),
    ];
    let missing: Vec<Phrase> = fields
        .iter()
        .filter(|(_, is_filled)| !is_filled)
        .map(|(field, _)| field.label())
        .collect();
    if missing.is_empty() {
        return Ok(());
    }

    let cause = say!(
        "problem.leaf_lacks",
        name = shorten_for_error(&leaf.name),
        fields = Phrase::list(missing)
    );
    Err(ParseError::at_line(leaf.line, cause))
}

/// Returns the step for a leaf. Without a purpose, the leaf's name serves as one. Without a kind,
/// the agent decides it: Grace reviews, Archie archives, and any other agent builds.
fn unlinked_step(leaf: &DraftNode, id: StepId) -> Step {
    let mut brief = leaf.brief.clone();
    if brief.purpose.is_none() {
        brief.purpose = Some(leaf.title.as_ref().unwrap_or(&leaf.name).clone());
    }
    let kind = match (leaf.kind, &leaf.agent) {
        (Some(kind), _) => kind,
        (None, Some(agent)) => PLAN_VOCABULARY
            .agents
            .lookup(agent)
            .unwrap_or(StepKind::Build),
        (None, None) => StepKind::Build,
    };
    Step {
        agent: leaf.agent.clone(),
        brief,
        evidence: leaf.evidence,
        when: leaf.when,
        ..Step::new(id, kind)
    }
}

fn apply_link(link: &StepLink, leaves: &[DraftNode], steps: &mut [Step]) {
    let StepLink { kind, from, to } = *link;
    match kind {
        EdgeKind::Then => {
            let earlier = steps[from].id.clone();
            steps[to].after.push(earlier);
        }
        // Such a link from a step to itself adds nothing. A step that fails its own gate is sent
        // back anyway, and its own questions go to the operator.
        EdgeKind::Rework | EdgeKind::AskBack if from == to => {}
        EdgeKind::Rework => {
            steps[from].reviews = Some(steps[to].id.clone());
            steps[from].kind = leaves[from].kind.unwrap_or(StepKind::Review);
        }
        EdgeKind::AskBack => steps[from].asks = Some(steps[to].id.clone()),
    }
}

/// Whether another step sends its questions to the step at `index`, and no ordinary edge touches
/// that step.
fn only_takes_questions(index: usize, links: &BTreeSet<StepLink>) -> bool {
    let is_asked = links
        .iter()
        .any(|link| link.kind == EdgeKind::AskBack && link.to == index && link.from != index);
    let has_ordinary_edge = links
        .iter()
        .any(|link| link.kind == EdgeKind::Then && (link.from == index || link.to == index));
    is_asked && !has_ordinary_edge
}

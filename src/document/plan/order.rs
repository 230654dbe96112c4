//! Checks a plan's steps, sorts them into an order in which they can run, and finds what each
//! waits for.

use std::collections::HashSet;

use super::{MAX_STEPS, Step};
use crate::base::error::ParseError;
use crate::base::id::StepId;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{closest_match, truncate_chars};

/// An error quotes at most this many characters of a step's name or of an edge.
const MAX_QUOTED_CHARS: usize = 80;
/// An error quotes at most this many characters of the list of all steps.
const MAX_STEP_LIST_CHARS: usize = 400;

/// Sorts the steps so that each comes after those that it waits for, and otherwise keeps their
/// order. Fails on no steps, too many, an id used twice, an id that no step has, or a cycle.
pub fn sort_by_dependencies(mut steps: Vec<Step>) -> Result<Vec<Step>, ParseError> {
    if steps.is_empty() {
        return Err(say!("problem.no_steps").into());
    }
    if steps.len() > MAX_STEPS {
        return Err(too_many_steps_error().into());
    }
    check_ids(&steps)?;

    let mut sorted: Vec<Step> = Vec::new();
    while !steps.is_empty() {
        let is_ready = |step: &Step| step.after.iter().all(|id| has_step(&sorted, id));
        let Some(next) = steps.iter().position(is_ready) else {
            return Err(cycle_error(&steps).into());
        };
        sorted.push(steps.remove(next));
    }
    Ok(sorted)
}

/// Whether `step` waits for `earlier`, directly or through other steps. `steps` must be sorted.
pub fn depends_on(steps: &[Step], step: &Step, earlier: &StepId) -> bool {
    predecessors(steps, step)
        .iter()
        .any(|other| other.id == *earlier)
}

/// Returns all the steps that `step` waits for, directly or through others, the nearest first.
/// `steps` must be sorted.
pub fn predecessors<'a>(steps: &'a [Step], step: &Step) -> Vec<&'a Step> {
    predecessors_of_any(steps, &[step])
}

/// Like [`predecessors`], for all of `later` at once.
pub fn predecessors_of_any<'a>(steps: &'a [Step], later: &[&Step]) -> Vec<&'a Step> {
    let mut awaited: HashSet<&StepId> = later.iter().flat_map(|step| &step.after).collect();
    let mut predecessors = Vec::new();
    for other in steps.iter().rev() {
        if awaited.contains(&other.id) {
            awaited.extend(&other.after);
            predecessors.push(other);
        }
    }
    predecessors
}

/// Fails if two steps have one id, or if a step refers to an id that none has.
fn check_ids(steps: &[Step]) -> Result<(), Phrase> {
    for (index, step) in steps.iter().enumerate() {
        if has_step(&steps[..index], &step.id) {
            return Err(say!("problem.step_twice", name = &step.id));
        }
        for id in step.after.iter().chain(&step.reviews).chain(&step.asks) {
            if !has_step(steps, id) {
                let known: Vec<&str> = steps.iter().map(|step| &*step.id).collect();
                return Err(unknown_step_error(id, &known));
            }
        }
    }
    Ok(())
}

fn has_step(steps: &[Step], id: &StepId) -> bool {
    steps.iter().any(|step| step.id == *id)
}

/// Returns an error that names a cycle. Each of the `stuck` steps waits for another of them, so
/// following the waits from any step must reach some step twice.
fn cycle_error(stuck: &[Step]) -> Phrase {
    let mut path: Vec<&str> = Vec::new();
    let mut next = stuck.first();
    while let Some(step) = next {
        let first_visit = path.iter().position(|id| **id == *step.id);
        path.push(&step.id);
        if let Some(cycle_start) = first_visit {
            path.drain(..cycle_start);
            break;
        }
        next = stuck.iter().find(|other| step.after.contains(&other.id));
    }

    // The path follows the waits, and the message's arrows point the other way.
    path.reverse();
    say!("problem.cycle", steps = path.join(" → "))
}

pub(super) fn too_many_steps_error() -> Phrase {
    say!("problem.too_many_steps", most = MAX_STEPS)
}

/// Returns an error that suggests the closest of the `known` names, or else lists them.
pub(super) fn unknown_step_error(name: &str, known: &[&str]) -> Phrase {
    let name = shorten_for_error(name);
    match closest_match(&name, known.iter().copied()) {
        Some(meant) => say!("problem.unknown_step_but_near", name = name, meant = meant),
        None => {
            let known = truncate_chars(&known.join(", "), MAX_STEP_LIST_CHARS);
            say!("problem.unknown_step", name = name, known = known)
        }
    }
}

pub(super) fn shorten_for_error(text: &str) -> String {
    truncate_chars(text, MAX_QUOTED_CHARS)
}

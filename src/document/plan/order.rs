//! The order in which steps can run.

use super::{MAX_STEPS, Step};
use crate::base::error::ParseError;
use crate::base::id::StepId;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{closest_match, truncate_chars};

/// The steps with each after those that it waits for, and otherwise as they were. It refuses no steps, too
/// many, a name used twice, a name that no step has, and a cycle, which it names.
pub fn sort_by_dependencies(mut steps: Vec<Step>) -> Result<Vec<Step>, ParseError> {
    if steps.is_empty() {
        return Err(say!("problem.no_steps").into());
    }
    if steps.len() > MAX_STEPS {
        return Err(too_many_steps_error().into());
    }
    for (at, step) in steps.iter().enumerate() {
        if steps[..at].iter().any(|other| other.id == step.id) {
            return Err(say!("problem.step_twice", name = &step.id).into());
        }
        let mut named = step.after.iter().chain(&step.reviews).chain(&step.asks);
        if let Some(name) = named.find(|name| steps.iter().all(|other| other.id != **name)) {
            return Err(
                unknown_step_error(name, steps.iter().map(|step| &*step.id).collect()).into(),
            );
        }
    }
    let mut done: Vec<Step> = Vec::new();
    while !steps.is_empty() {
        let ready = |step: &Step| {
            step.after
                .iter()
                .all(|id| done.iter().any(|earlier| earlier.id == *id))
        };
        let next = steps.iter().position(ready).ok_or_else(|| cycle(&steps))?;
        done.push(steps.remove(next));
    }
    Ok(done)
}

pub fn too_many_steps_error() -> Phrase {
    say!("problem.too_many_steps", most = MAX_STEPS)
}

pub fn unknown_step_error(name: &str, known: Vec<&str>) -> Phrase {
    let name = truncate_chars(name, 80);
    match closest_match(&name, known.iter().copied()) {
        Some(meant) => say!("problem.unknown_step_but_near", name = name, meant = meant),
        None => say!(
            "problem.unknown_step",
            name = name,
            known = truncate_chars(&known.join(", "), 400)
        ),
    }
}

/// Each of the `stuck` steps waits for another of them, so following the waits must come round.
fn cycle(stuck: &[Step]) -> Phrase {
    let mut path: Vec<&str> = Vec::new();
    let mut next = stuck.first();
    while let Some(step) = next {
        let again = path.iter().position(|id| **id == *step.id);
        path.push(&step.id);
        if let Some(start) = again {
            path.drain(..start);
            break;
        }
        next = stuck.iter().find(|other| step.after.contains(&other.id));
    }
    path.reverse();
    say!("problem.cycle", steps = path.join(" → "))
}

/// Whether `step` comes after `earlier`, however many steps lie between.
pub fn depends_on(steps: &[Step], step: &Step, earlier: &StepId) -> bool {
    predecessors(steps, step)
        .iter()
        .any(|other| other.id == *earlier)
}

/// All that `step` waits for, the nearest first. `steps` are in order.
pub fn predecessors<'a>(steps: &'a [Step], step: &Step) -> Vec<&'a Step> {
    let mut found: Vec<&Step> = Vec::new();
    for other in steps.iter().rev() {
        if step.after.contains(&other.id)
            || found.iter().any(|later| later.after.contains(&other.id))
        {
            found.push(other);
        }
    }
    found
}

//! The pure part of the hub: given a task's files, what to write next.
//!
//! [`next_effects`] walks the plan once and returns a list of [`TaskEffect`]s. Nothing in this
//! folder reads a file, the clock or the settings. Every id is derived from the task, so carrying
//! an effect out twice changes nothing, and recovery after a crash is the same code as normal
//! running.
//!
//! One walk is a [`ReconcilePass`]. Its methods are in [`step`] for one step and its reworks,
//! [`review_panel`] for reviews and their verdicts, and [`record`] for the result and the action.

mod record;
mod review_panel;
#[cfg(test)]
mod simulation;
mod step;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};

use crate::base::id::{RequestId, StepId};
use crate::base::vocabulary::State;
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::{Action, HubTicket};
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{INTAKE, Task};

#[derive(Clone, Debug, PartialEq)]
pub enum TaskEffect {
    /// Redo the intake, with what the operator said to the last one.
    RedoIntake,
    StartStep(Box<StepStart>),
    /// Write a check or a result, or queue the action.
    WriteRecord {
        name: String,
        revision: u32,
        ticket: Box<HubTicket>,
    },
    CancelAttempt(RequestId),
    /// Mark the task as ended in this state, or with `None` as not ended after all.
    SetEndState(Option<State>),
}

/// The revision of a step that is to be queued.
#[derive(Clone, Debug, PartialEq)]
pub struct StepStart {
    /// The step's id, or a name such as `nora-ask` if the step is answering another's questions.
    pub name: String,
    pub revision: u32,
    pub step: Step,
    pub ticket: HubTicket,
    pub reason: StartReason,
}

#[derive(Clone, Debug, PartialEq)]
pub enum StartReason {
    /// The step has not run yet, or the work that it builds on has changed.
    Due,
    /// The previous revision failed one of the hub's checks.
    PreviousFailed,
    /// These reviews sent the previous revision back.
    Reviewed(Vec<RequestId>),
    /// This attempt has answered the previous revision's questions.
    Answered(RequestId),
    /// The operator sent the work back by a decision on this check, result or step.
    ReturnedByPerson(RequestId),
}

/// Returns what to write next, which is nothing while the task waits for a worker or a person.
/// `action` is the contract's action, as the settings currently have it.
pub fn next_effects(task: &Task, action: Option<&Action>) -> Vec<TaskEffect> {
    let mut pass = ReconcilePass {
        task,
        effects: Vec::new(),
        outputs: HashMap::new(),
        review_overridden: false,
    };
    let end = pass.advance_task(action);

    let mut effects = pass.effects;
    // The end is marked only when nothing else is left to write, because a task that is marked as
    // ended is not reconciled again.
    if end != marked_end_state(task) && (effects.is_empty() || end.is_none()) {
        effects.push(TaskEffect::SetEndState(end));
    }
    effects
}

pub fn is_running_or_queued(attempt: &Attempt) -> bool {
    attempt.is_in_progress() || attempt.has_state(State::Queued)
}

/// One walk through a task's plan.
struct ReconcilePass<'a> {
    task: &'a Task,
    effects: Vec<TaskEffect>,
    /// For each step that is done, the attempts that it hands on to the steps after it.
    outputs: HashMap<&'a StepId, BTreeSet<RequestId>>,
    /// Whether a person has let the work past a review that did not pass it.
    review_overridden: bool,
}

impl ReconcilePass<'_> {
    /// Returns the state in which the task has ended, if it has.
    fn advance_task(&mut self, action: Option<&Action>) -> Option<State> {
        let task = self.task;
        if let Some(result) = task.released_result() {
            self.cancel_steps();
            return self.advance_action(result);
        }
        if task.is_ended_by_person() {
            self.cancel_steps();
            return Some(State::Failed);
        }
        match attempt_disposition(task.latest(INTAKE)?) {
            Disposition::Accepted => self.advance_plan(action),
            Disposition::ReturnedByPerson => {
                self.effects.push(TaskEffect::RedoIntake);
                None
            }
            _ => None,
        }
    }

    /// Advances each step whose predecessors are done, and concludes the task once no step is
    /// left. Returns the state in which the task has ended, if it has.
    fn advance_plan(&mut self, action: Option<&Action>) -> Option<State> {
        let mut steps: Vec<&Step> = self.task.intake.steps.iter().collect();
        steps.retain(|step| step.runs_without_being_asked());

        let mut final_objection = None;
        for &step in &steps {
            let Some(after) = self.outputs_before(step) else {
                continue;
            };
            if step.kind == StepKind::Review {
                let objection = self.advance_review_panel(step, after);
                final_objection = final_objection.or(objection);
            } else if step.kind == StepKind::Archive && self.task.contradiction_count() > 0 {
                // Contradicted work is not filed. The hub writes its page once it is approved.
                self.outputs.insert(&step.id, after);
            } else if let Some(accepted) = self.advance_step(&step.id, step, &after) {
                let mut output = BTreeSet::from([accepted.id.clone()]);
                // An archive step makes nothing new, so it also hands on what it was given.
                if step.kind == StepKind::Archive {
                    output.extend(after);
                }
                self.outputs.insert(&step.id, output);
            }
        }

        let is_complete = steps.iter().all(|step| self.outputs.contains_key(&step.id));
        if self.effects.is_empty() && (is_complete || final_objection.is_some()) {
            self.conclude_task(final_objection, action)
        } else {
            None
        }
    }

    /// Returns the attempts that `step` builds on, or `None` while a step before it is not done.
    fn outputs_before(&self, step: &Step) -> Option<BTreeSet<RequestId>> {
        let mut attempts = BTreeSet::new();
        for id in &step.after {
            attempts.extend(self.outputs.get(id)?.iter().cloned());
        }
        Some(attempts)
    }

    fn cancel_steps(&mut self) {
        for attempt in self.task.attempts() {
            if matches!(attempt.kind(), AttemptKind::Step(_)) && is_running_or_queued(attempt) {
                self.effects
                    .push(TaskEffect::CancelAttempt(attempt.id.clone()));
            }
        }
    }
}

/// Returns the state in which the task is marked as ended, if it is.
fn marked_end_state(task: &Task) -> Option<State> {
    task.latest(INTAKE)?.parsed_state()?.state.known()
}

fn next_revision(latest: Option<&Attempt>) -> u32 {
    let revision = latest.and_then(Attempt::revision).unwrap_or(0);
    revision.saturating_add(1)
}

/// Whether `attempt` builds on exactly the attempts `after`. If it does not, it is out of date.
fn builds_on(attempt: &Attempt, after: &BTreeSet<RequestId>) -> bool {
    attempt
        .ticket()
        .is_some_and(|ticket| ticket.after.iter().eq(after))
}

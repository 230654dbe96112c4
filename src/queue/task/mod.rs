//! A task as the queue shows it: its contract, and every attempt and record that belongs to it.
//!
//! Each step or record of a task has a name, such as `nora` or [`RESULT`], and its revisions have
//! the ids `<task>.<name>.r<n>`. This folder only reads tasks. The hub, in `src/task/`, moves them
//! on.
//!
//! | File | Job |
//! |---|---|
//! | `mod.rs` | [`Task`], and the questions that need all of a task's attempts |
//! | `load.rs` | Reads one task from disk |
//! | `step_outcome.rs` | Says what becomes of one attempt: accepted, sent back or held |
//! | `progress.rs` | Sums a task up in one word and one item, for lists |

pub mod load;
mod progress;
pub mod row;
pub mod step_outcome;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::item::QueueItem;
use crate::base::id::{GoalId, RequestId, TaskId};
use crate::base::phrase::Lang;
use crate::document::contract::Contract;
use crate::document::guard::{Guard, GuardedAct};
use crate::document::plan::{self, Step, StepKind};
use crate::document::ticket::{Intake, TicketKind};
use step_outcome::{Disposition, attempt_disposition};

pub use progress::{TaskProgress, representative_item, task_progress};

/// The names of the hub's own parts of a task, which no step may have.
pub const INTAKE: &str = "intake";
pub const RESULT: &str = "result";
pub const ACTION: &str = "action";

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    /// The contract as the latest intake has it. A later change to `contract.yaml` is not seen
    /// here.
    pub contract: Contract,
    pub intake: Intake,
    /// All the task's attempts and records, oldest first.
    pub items: Vec<QueueItem>,
}

/// Returns the name of the step that takes `step`'s questions.
pub fn ask_step_name(step: &Step) -> String {
    format!("{}-ask", step.id)
}

/// Returns the name of the record by which a review stops the plan.
pub fn check_record_name(review: &Step) -> String {
    format!("{}-check", review.id)
}

impl Task {
    pub fn goal_id(&self, name: &str) -> GoalId {
        self.id.goal_id(name)
    }

    /// Returns the id of one of its attempts without the task's own, such as `nora.r2`.
    pub fn short_id<'a>(&self, id: &'a RequestId) -> &'a str {
        id.strip_prefix(&*self.id)
            .and_then(|rest| rest.strip_prefix('.'))
            .unwrap_or(id)
    }

    pub fn routing_reason(&self, lang: Lang) -> &str {
        self.intake.routing_reason(lang)
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.items.iter().map(|item| &item.attempt)
    }

    pub fn attempt(&self, id: &RequestId) -> Option<&Attempt> {
        self.attempts().find(|attempt| attempt.id == *id)
    }

    /// Returns every revision of the step or record with this name, oldest first.
    pub fn revisions(&self, name: &str) -> impl Iterator<Item = &Attempt> + use<'_> {
        let goal = self.goal_id(name);
        self.attempts().filter(move |attempt| attempt.goal == goal)
    }

    pub fn latest(&self, name: &str) -> Option<&Attempt> {
        self.revisions(name)
            .find(|attempt| attempt.superseded_by.is_none())
    }

    /// Returns when its first intake was written.
    pub fn submitted_at(&self) -> Timestamp {
        self.revisions(INTAKE)
            .map(Attempt::created_at)
            .min()
            .unwrap_or_default()
    }

    /// Returns the sources that the operator's answers and reworks have added. Those of a decision
    /// on the intake are in the contract.
    pub fn added_inputs(&self) -> Vec<String> {
        let mut inputs = Vec::new();
        for attempt in self.attempts().filter(|attempt| attempt.intake().is_none()) {
            for (_, history) in attempt.hold_histories() {
                if let Some(recorded) = history.applied_decision() {
                    inputs.extend_from_slice(&recorded.decision.inputs);
                }
            }
        }
        inputs
    }

    pub fn has_started(&self) -> bool {
        self.attempts().any(|attempt| attempt.intake().is_none())
    }

    /// Whether the task has ended. The hub marks that by giving the latest intake a state.
    pub fn has_ended(&self) -> bool {
        self.latest(INTAKE)
            .is_some_and(|intake| intake.parsed_state().is_some())
    }

    /// Whether a person has cancelled, rejected or dismissed it.
    pub fn is_ended_by_person(&self) -> bool {
        self.attempts()
            .filter(|attempt| attempt.superseded_by.is_none())
            .any(|attempt| attempt_disposition(attempt) == Disposition::EndedByPerson)
    }

    /// Returns the step that has worked last in a code project. In a worktree its diff has the whole
    /// task's change.
    pub fn last_project_step(&self) -> Option<&Attempt> {
        self.attempts()
            .filter(|step| step.assignment().is_some() && step.superseded_by.is_none())
            .filter(|step| step.project_work().is_some())
            .max_by_key(|step| step.updated_at())
    }

    /// Only a step that has stopped is tried again, and only while no decision has ended the task.
    pub fn may_retry(&self, step: &Attempt) -> bool {
        let has_stopped = step.assignment().is_some()
            && matches!(
                attempt_disposition(step),
                Disposition::Held(..) | Disposition::EndedByPerson
            );
        has_stopped && self.released_result().is_none() && !self.attempts().any(closes_task)
    }

    /// Returns the latest result, if a person has released it.
    pub fn released_result(&self) -> Option<&Attempt> {
        self.latest(RESULT)
            .filter(|result| result.has_applied_release())
    }

    /// Returns the guarded acts that a person has allowed. An approval covers the whole task.
    pub fn granted_acts(&self) -> Vec<GuardedAct> {
        let approved_earlier = self.intake.approved_guards.iter();
        let mut acts: Vec<_> = approved_earlier.filter_map(Guard::guarded_act).collect();
        for attempt in self.attempts() {
            let applied = attempt.stop_history.applied_decision();
            if !applied.is_some_and(|recorded| recorded.decision.is_approval()) {
                continue;
            }
            let stops = match (attempt.intake(), attempt.findings()) {
                // The approval of an earlier intake was for another contract.
                (Some(_), _) if attempt.superseded_by.is_some() => continue,
                (Some(intake), _) => {
                    acts.extend(intake.guards.iter().filter_map(Guard::guarded_act));
                    &intake.stops
                }
                (None, Some(findings)) => &findings.stops,
                (None, None) => continue,
            };
            acts.extend(
                stops
                    .iter()
                    .filter_map(|stop| stop.condition.act_allowed_by_approval()),
            );
        }
        acts.sort();
        acts.dedup();
        acts
    }

    /// Returns the steps whose work is the task's result: the last build steps, or else the last
    /// reviews, or else the last ask steps.
    pub fn final_steps(&self) -> Vec<&Step> {
        for kind in [StepKind::Build, StepKind::Review, StepKind::Ask] {
            let steps = self.last_steps_of_kind(kind);
            if !steps.is_empty() {
                return steps;
            }
        }
        Vec::new()
    }

    /// Returns the steps of this kind that no other step of the same kind depends on.
    fn last_steps_of_kind(&self, kind: StepKind) -> Vec<&Step> {
        let all_steps = &self.intake.steps;
        let of_kind: Vec<&Step> = all_steps
            .iter()
            .filter(|step| step.kind == kind && step.runs_without_being_asked())
            .collect();
        let awaited = plan::predecessors_of_any(all_steps, &of_kind);
        let has_dependant = |step: &Step| awaited.iter().any(|other| other.id == step.id);
        of_kind
            .iter()
            .copied()
            .filter(|step| !has_dependant(step))
            .collect()
    }

    /// Returns the latest attempt of each final step, where it has been accepted.
    pub fn accepted_final_attempts(&self) -> Vec<&Attempt> {
        self.final_steps()
            .into_iter()
            .filter_map(|step| self.latest(&step.id))
            .filter(|attempt| attempt_disposition(attempt) == Disposition::Accepted)
            .collect()
    }

    pub fn reviewed_step(&self, review: &Step) -> Option<&Step> {
        let id = review.reviews.as_ref()?;
        self.intake.steps.iter().find(|step| step.id == *id)
    }

    /// Counts the claims that the judge finds contradicted, in the latest revision of each step.
    pub fn contradiction_count(&self) -> usize {
        self.attempts()
            .filter(|attempt| attempt.superseded_by.is_none())
            .filter_map(Attempt::findings)
            .map(|findings| findings.contradictions)
            .sum()
    }

    /// Returns the released result if `action` is the run that it asks for. That is the first run,
    /// or one that a person has asked for again.
    pub fn release_authorizing(&self, action: &Attempt) -> Option<&Attempt> {
        let result = self.released_result()?;
        let TicketKind::Result {
            action: Some(approved),
            ..
        } = result.ticket_kind()?
        else {
            return None;
        };
        let is_the_approved_action = action.action()? == approved;
        let follows_result = action.ticket()?.after == [result.id.clone()];
        let belongs_to_task =
            action.goal == self.goal_id(ACTION) && self.attempt(&action.id).is_some();
        if !is_the_approved_action || !follows_result || !belongs_to_task {
            return None;
        }

        let other_runs_were_sent_back = self
            .revisions(ACTION)
            .filter(|other| other.id != action.id)
            .all(|other| attempt_disposition(other) == Disposition::ReturnedByPerson);
        if other_runs_were_sent_back {
            Some(result)
        } else {
            None
        }
    }
}

/// Whether a person has ended the task for good at this attempt. A step that was only cancelled,
/// with no decision on it, can be tried again.
fn closes_task(attempt: &Attempt) -> bool {
    attempt_disposition(attempt) == Disposition::EndedByPerson
        && (attempt.is_hub_record() || attempt.stop_history.applied_decision().is_some())
}

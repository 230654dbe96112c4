//! A task: its contract, and every attempt and record that belongs to it.

pub mod load;
mod progress;
pub mod step_outcome;

use jiff::Timestamp;

use super::attempt::Attempt;
use super::item::QueueItem;
use crate::base::id::{GoalId, RequestId, TaskId};
use crate::base::phrase::Lang;
use crate::document::contract::Contract;
use crate::document::guard::{Guard, GuardedAct};
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::{Intake, TicketKind};
use step_outcome::{Disposition, attempt_disposition};

pub use progress::{TaskProgress, representative_item, task_progress};

pub const INTAKE: &str = "intake";
pub const RESULT: &str = "result";
pub const ACTION: &str = "action";

#[derive(Clone, Debug, PartialEq)]
pub struct Task {
    pub id: TaskId,
    /// As the latest intake has it. Whatever becomes of `contract.yaml` later changes nothing.
    pub contract: Contract,
    pub intake: Intake,
    /// Oldest first.
    pub items: Vec<QueueItem>,
}

/// The name of the step that takes `step`'s questions.
pub fn ask_step_name(step: &Step) -> String {
    format!("{}-ask", step.id)
}

/// The name of the record by which a review stops the plan.
pub fn check_record_name(review: &Step) -> String {
    format!("{}-check", review.id)
}

impl Task {
    pub fn goal_id(&self, name: &str) -> GoalId {
        self.id.goal_id(name)
    }

    /// One of its ids without the task's own: `nora.r2`.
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

    /// Every revision of a step or a record.
    pub fn revisions(&self, name: &str) -> impl Iterator<Item = &Attempt> + use<'_> {
        let goal = self.goal_id(name);
        self.attempts().filter(move |attempt| attempt.goal == goal)
    }

    pub fn latest(&self, name: &str) -> Option<&Attempt> {
        self.revisions(name)
            .find(|attempt| attempt.superseded_by.is_none())
    }

    /// When its first intake was written.
    pub fn submitted_at(&self) -> Timestamp {
        self.revisions(INTAKE)
            .map(Attempt::created_at)
            .min()
            .unwrap_or_default()
    }

    pub fn has_started(&self) -> bool {
        self.attempts().any(|attempt| attempt.intake().is_none())
    }

    /// Whether it is marked as ended.
    pub fn has_ended(&self) -> bool {
        self.latest(INTAKE)
            .is_some_and(|intake| intake.parsed_state().is_some())
    }

    /// Only a step that has stopped is tried again, and only while no decision has settled the task.
    pub fn may_retry(&self, step: &Attempt) -> bool {
        let closed = |attempt: &Attempt| {
            attempt_disposition(attempt) == Disposition::EndedByPerson
                && (attempt.is_hub_record() || attempt.stop_history.applied_decision().is_some())
        };
        let stopped = step.assignment().is_some()
            && matches!(
                attempt_disposition(step),
                Disposition::Held(..) | Disposition::EndedByPerson
            );
        stopped && self.released_result().is_none() && !self.attempts().any(closed)
    }

    pub fn released_result(&self) -> Option<&Attempt> {
        self.latest(RESULT).filter(|result| {
            result
                .result_history
                .applied_decision()
                .is_some_and(|made| made.decision.release)
        })
    }

    /// The acts that a person has allowed. A yes covers the whole task.
    pub fn granted_acts(&self) -> Vec<GuardedAct> {
        let allowed = |attempt: &&Attempt| {
            attempt
                .stop_history
                .applied_decision()
                .is_some_and(|made| made.decision.is_approval())
        };
        let current =
            |attempt: &&Attempt| attempt.intake().is_none() || attempt.superseded_by.is_none();
        let mut acts = Vec::new();
        for attempt in self.attempts().filter(allowed).filter(current) {
            let guards = attempt
                .intake()
                .into_iter()
                .flat_map(|intake| &intake.guards);
            acts.extend(guards.filter_map(Guard::guarded_act));
            let stops = attempt
                .intake()
                .map(|intake| &intake.stops)
                .or(attempt.findings().map(|found| &found.stops));
            acts.extend(
                stops
                    .into_iter()
                    .flatten()
                    .filter_map(|stop| stop.condition.act_allowed_by_approval()),
            );
        }
        acts.sort();
        acts.dedup();
        acts
    }

    /// The steps whose work is the task's result: those that no other step builds on, or else its reviews.
    pub fn final_steps(&self) -> Vec<&Step> {
        let steps = &self.intake.steps;
        let of = |kind| {
            steps
                .iter()
                .filter(move |step: &&Step| step.kind == kind && step.runs_without_being_asked())
        };
        let is_last = |step: &&Step| {
            !of(step.kind).any(|other| crate::document::plan::depends_on(steps, other, &step.id))
        };
        let kinds = [StepKind::Build, StepKind::Review, StepKind::Ask].into_iter();
        kinds
            .map(|kind| of(kind).filter(is_last).collect::<Vec<_>>())
            .find(|last| !last.is_empty())
            .unwrap_or_default()
    }

    /// The latest work of the final steps, where it has been accepted.
    pub fn accepted_final_attempts(&self) -> Vec<&Attempt> {
        let latest = self
            .final_steps()
            .into_iter()
            .filter_map(|step| self.latest(&step.id));
        latest
            .filter(|attempt| attempt_disposition(attempt) == Disposition::Accepted)
            .collect()
    }

    /// Whether `action` is the run that the release asks for: the first, or one that a person has asked for again.
    pub fn release_authorizing(&self, action: &Attempt) -> Option<&Attempt> {
        let (result, ticket) = (self.released_result()?, action.ticket()?);
        let (
            TicketKind::Action(asked),
            TicketKind::Result {
                action: Some(approved),
                ..
            },
        ) = (&ticket.part, &result.ticket()?.part)
        else {
            return None;
        };
        let mut others = self.revisions(ACTION).filter(|other| other.id != action.id);
        let in_turn = action.goal == self.goal_id(ACTION)
            && self.attempt(&action.id).is_some()
            && others.all(|other| attempt_disposition(other) == Disposition::ReturnedByPerson);
        (asked == approved && ticket.after == [result.id.clone()] && in_turn).then_some(result)
    }
}

//! A task: its contract, and every attempt and record that belongs to it.

pub mod graph;
mod next;
mod plan;
mod progress;
#[cfg(test)]
mod tests;

pub use next::{Effect, Start, Why, next};
pub use plan::{Staff, plan};
pub use progress::{Progress, face, progress};

use jiff::Timestamp;

use super::Item;
use super::course::{Course, course};
use crate::model::attempt::Attempt;
use crate::model::contract::Contract;
use crate::model::guard::{Act, Guard};
use crate::model::id::{GoalId, RequestId, TaskId};
use crate::model::phrase::Lang;
use crate::model::plan::{Step, StepKind};
use crate::model::ticket::{Intake, Part};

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
    pub items: Vec<Item>,
}

/// The name of the step that takes `step`'s questions.
pub fn ask_of(step: &Step) -> String {
    format!("{}-ask", step.id)
}

/// The name of the record by which a review stops the plan.
pub fn check_of(review: &Step) -> String {
    format!("{}-check", review.id)
}

impl Task {
    pub fn goal(&self, name: &str) -> GoalId {
        self.id.goal(name)
    }

    /// One of its ids without the task's own: `nora.r2`.
    pub fn part_of<'a>(&self, id: &'a RequestId) -> &'a str {
        id.strip_prefix(&*self.id).and_then(|rest| rest.strip_prefix('.')).unwrap_or(id)
    }

    pub fn why(&self, lang: Lang) -> &str {
        self.intake.why(lang)
    }

    pub fn attempts(&self) -> impl DoubleEndedIterator<Item = &Attempt> {
        self.items.iter().map(|item| &item.attempt)
    }

    pub fn get(&self, id: &RequestId) -> Option<&Attempt> {
        self.attempts().find(|attempt| attempt.id == *id)
    }

    /// Every revision of a step or a record.
    pub fn revisions(&self, name: &str) -> impl Iterator<Item = &Attempt> + use<'_> {
        let goal = self.goal(name);
        self.attempts().filter(move |attempt| attempt.goal == goal)
    }

    pub fn latest(&self, name: &str) -> Option<&Attempt> {
        self.revisions(name).find(|attempt| attempt.superseded_by.is_none())
    }

    /// When its first intake was written.
    pub fn submitted_at(&self) -> Timestamp {
        self.revisions(INTAKE).map(Attempt::created).min().unwrap_or_default()
    }

    pub fn has_begun(&self) -> bool {
        self.attempts().any(|attempt| attempt.intake().is_none())
    }

    /// Whether it is marked as ended.
    pub fn is_marked(&self) -> bool {
        self.latest(INTAKE).is_some_and(|intake| intake.recorded().is_some())
    }

    /// Only a step that has stopped is tried again, and only while no decision has settled the task.
    pub fn may_retry(&self, step: &Attempt) -> bool {
        let closed = |attempt: &Attempt| {
            course(attempt) == Course::Ended && (attempt.is_record() || attempt.on_stop.applied().is_some())
        };
        let stopped = step.assignment().is_some() && matches!(course(step), Course::Held(..) | Course::Ended);
        stopped && self.released().is_none() && !self.attempts().any(closed)
    }

    pub fn released(&self) -> Option<&Attempt> {
        self.latest(RESULT).filter(|result| result.on_result.applied().is_some_and(|made| made.what.release))
    }

    /// The acts that a person has allowed. A yes covers the whole task.
    pub fn granted(&self) -> Vec<Act> {
        let allowed = |attempt: &&Attempt| attempt.on_stop.applied().is_some_and(|made| made.what.is_yes());
        let current = |attempt: &&Attempt| attempt.intake().is_none() || attempt.superseded_by.is_none();
        let mut acts = Vec::new();
        for attempt in self.attempts().filter(allowed).filter(current) {
            let guards = attempt.intake().into_iter().flat_map(|intake| &intake.guards);
            acts.extend(guards.filter_map(Guard::act));
            let stops = attempt.intake().map(|intake| &intake.stops).or(attempt.findings().map(|found| &found.stops));
            acts.extend(stops.into_iter().flatten().filter_map(|stop| stop.condition.act()));
        }
        acts.sort();
        acts.dedup();
        acts
    }

    /// The steps whose work is the task's result: those that no other step builds on, or else its reviews.
    pub fn final_steps(&self) -> Vec<&Step> {
        let steps = &self.intake.steps;
        let of = |kind| steps.iter().filter(move |step: &&Step| step.kind == kind && step.runs_by_itself());
        let is_last = |step: &&Step| !of(step.kind).any(|other| plan::waits_for(steps, other, &step.id));
        let kinds = [StepKind::Build, StepKind::Review, StepKind::Ask].into_iter();
        kinds.map(|kind| of(kind).filter(is_last).collect::<Vec<_>>()).find(|last| !last.is_empty()).unwrap_or_default()
    }

    /// The latest work of the final steps, where it has been accepted.
    pub fn deliverables(&self) -> Vec<&Attempt> {
        let latest = self.final_steps().into_iter().filter_map(|step| self.latest(&step.id));
        latest.filter(|attempt| course(attempt) == Course::Accepted).collect()
    }

    /// Whether `action` is the run that the release asks for: the first, or one that a person has asked for again.
    pub fn may_act(&self, action: &Attempt) -> Option<&Attempt> {
        let (result, ticket) = (self.released()?, action.ticket()?);
        let (Part::Action(asked), Part::Result { action: Some(approved), .. }) = (&ticket.part, &result.ticket()?.part)
        else {
            return None;
        };
        let mut others = self.revisions(ACTION).filter(|other| other.id != action.id);
        let in_turn = action.goal == self.goal(ACTION)
            && self.get(&action.id).is_some()
            && others.all(|other| course(other) == Course::Returned);
        (asked == approved && ticket.after == [result.id.clone()] && in_turn).then_some(result)
    }
}

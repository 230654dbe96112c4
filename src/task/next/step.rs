//! Advancing one step: starting it, sending it back, and passing its questions to another step.

use std::collections::BTreeSet;

use super::{ReconcilePass, StartReason, StepStart, TaskEffect, builds_on, next_revision};
use crate::base::id::RequestId;
use crate::document::guard::GateStrictness;
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::{HubTicket, ReworkFault, StepAssignment, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{Task, ask_step_name};
use crate::task::requirements::done_when_items;

impl<'a> ReconcilePass<'a> {
    /// Takes one step as far as it can go, and returns its attempt once that is accepted. `after`
    /// are the attempts that the step must build on.
    pub(super) fn advance_step(
        &mut self,
        name: &str,
        step: &Step,
        after: &BTreeSet<RequestId>,
    ) -> Option<&'a Attempt> {
        let Some(latest) = self
            .task
            .latest(name)
            .filter(|latest| builds_on(latest, after))
        else {
            self.start_step(name, step, after, None, StartReason::Due);
            return None;
        };

        let (fault, reason) = match attempt_disposition(latest) {
            Disposition::Accepted => match returning_record(self.task, latest) {
                Some(record) => (None, StartReason::ReturnedByPerson(record.id.clone())),
                None => return Some(latest),
            },
            Disposition::Rework(fault) => (Some(fault), StartReason::PreviousFailed),
            Disposition::ForwardQuestions(fault) => {
                let answer = self.forward_questions(step, latest)?;
                (Some(fault), StartReason::Answered(answer.id.clone()))
            }
            Disposition::ReturnedByPerson => {
                (None, StartReason::ReturnedByPerson(latest.id.clone()))
            }
            Disposition::Working | Disposition::Held(..) | Disposition::EndedByPerson => {
                return None;
            }
        };
        self.start_step(name, step, after, fault, reason);
        None
    }

    /// Puts the questions of `asking` to the step that `step.asks` names. Returns the answer once
    /// that is accepted.
    fn forward_questions(&mut self, step: &Step, asking: &Attempt) -> Option<&'a Attempt> {
        let asked_id = step.asks.as_ref()?;
        let asked = self
            .task
            .intake
            .steps
            .iter()
            .find(|other| other.id == *asked_id)?;
        let answering = Step {
            kind: StepKind::Ask,
            asks: None,
            ..asked.clone()
        };
        let after = BTreeSet::from([asking.id.clone()]);
        self.advance_step(&ask_step_name(step), &answering, &after)
    }

    /// Asks for the step's next revision, unless this pass already has. `fault` is what the
    /// previous revision failed for, and counts toward the limit on reworks.
    pub(super) fn start_step(
        &mut self,
        name: &str,
        step: &Step,
        after: &BTreeSet<RequestId>,
        fault: Option<ReworkFault>,
        reason: StartReason,
    ) {
        let is_started = self
            .effects
            .iter()
            .any(|effect| matches!(effect, TaskEffect::StartStep(start) if start.name == name));
        if is_started {
            return;
        }

        let latest = self.task.latest(name);
        let mut faults = match latest.and_then(Attempt::assignment) {
            Some(previous) => previous.faults.clone(),
            None => Vec::new(),
        };
        if let Some(fault) = fault {
            faults.push(fault);
        }

        let start = StepStart {
            name: name.to_owned(),
            revision: next_revision(latest),
            step: step.clone(),
            ticket: HubTicket {
                part: TicketKind::Step(step_assignment(self.task, step, faults)),
                after: after.iter().cloned().collect(),
            },
            reason,
        };
        self.effects.push(TaskEffect::StartStep(Box::new(start)));
    }
}

fn step_assignment(task: &Task, step: &Step, faults: Vec<ReworkFault>) -> StepAssignment {
    let evidence = match step.kind {
        StepKind::Build | StepKind::Ask => step.evidence.or(task.contract.evidence),
        StepKind::Review | StepKind::Archive => None,
    };
    let mut done_when = Vec::new();
    if step.kind == StepKind::Review && !step.by_rules {
        done_when = done_when_items(task, step);
    }
    let mut runner = None;
    if step.agent == task.contract.assigned_profile {
        runner = task.contract.runner.clone();
    }
    StepAssignment {
        step: step.id.clone(),
        kind: step.kind,
        evidence: evidence.unwrap_or(GateStrictness::Off),
        by_rules: step.by_rules,
        runner,
        outward: task.contract.approval_required,
        can_ask: step.asks.is_some(),
        granted: task.granted_acts(),
        faults,
        done_when,
    }
}

/// Returns the check or result by which the operator has sent `work` back.
fn returning_record<'a>(task: &'a Task, work: &Attempt) -> Option<&'a Attempt> {
    task.attempts().find(|record| {
        let is_about_work = if record.landing_objection().is_some() {
            record
                .project_work()
                .is_some_and(|project| project.attempt == work.id)
        } else {
            record
                .ticket()
                .is_some_and(|ticket| ticket.subjects().contains(&work.id))
        };
        is_about_work && attempt_disposition(record) == Disposition::ReturnedByPerson
    })
}

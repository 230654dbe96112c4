//! The records that a pass asks for, and the end of a task: its result, and then its action.

use std::collections::BTreeSet;

use super::review_panel::PanelVerdict;
use super::{ReconcilePass, TaskEffect, builds_on, marked_end_state, next_revision};
use crate::base::id::RequestId;
use crate::base::vocabulary::State;
use crate::document::guard::ReviewTrigger;
use crate::document::ticket::{Action, HubTicket, TicketKind};
use crate::queue::attempt::Attempt;
use crate::queue::task::step_outcome::{Disposition, attempt_disposition};
use crate::queue::task::{ACTION, INTAKE, RESULT};

impl<'a> ReconcilePass<'a> {
    /// Ends a task whose steps are over, or puts its result before the operator. `objection` is
    /// the verdict of a last review that did not pass. Returns the state in which the task has
    /// ended, if it has.
    pub(super) fn conclude_task(
        &mut self,
        objection: Option<PanelVerdict>,
        action: Option<&Action>,
    ) -> Option<State> {
        let task = self.task;
        let verdict = objection.as_ref().map(|objection| objection.verdict);
        let mut after: BTreeSet<RequestId> = self.outputs.values().flatten().cloned().collect();
        if let Some(objection) = objection {
            after.extend(objection.attempts);
        }

        let contradictions = task.contradiction_count();
        let needs_operator = task.contract.approval_required
            || contradictions > 0
            || action.is_some()
            || verdict.is_some()
            || self.review_overridden
            || after.iter().filter_map(|id| task.attempt(id)).any(work_needs_approval)
            // Once a result has been put before the operator, only the operator can end the task.
            || task.latest(RESULT).is_some();
        if !needs_operator {
            return Some(State::Succeeded);
        }

        let mut final_work = task.accepted_final_attempts();
        let project_step = task.last_project_step();
        if let Some(step) = project_step
            && step.has_change_to_land()
        {
            // The diffs of earlier steps in the same worktree are part of this one's.
            final_work.retain(|work| !work.has_change_to_land());
            final_work.insert(0, step);
        }
        let ticket = TicketKind::Result {
            subjects: final_work.iter().map(|work| work.id.clone()).collect(),
            verdict,
            action: action.cloned(),
            checked: final_work
                .iter()
                .filter_map(|work| work.findings())
                .flat_map(|findings| findings.files.clone())
                .collect(),
            contradictions,
            project: project_step
                .and_then(Attempt::project_work)
                .cloned()
                .map(Box::new),
        };
        let result = self.ensure_record(RESULT, ticket, &after)?;
        match attempt_disposition(result) {
            // The operator has sent the result back, and there is no step to take it.
            Disposition::ReturnedByPerson => Some(State::Failed),
            _ => None,
        }
    }

    /// Queues the action of a released result, if it has one. Returns the state in which the task
    /// has ended, if it has.
    pub(super) fn advance_action(&mut self, result: &Attempt) -> Option<State> {
        let TicketKind::Result {
            action: Some(action),
            ..
        } = &result.ticket()?.part
        else {
            return Some(State::Succeeded);
        };
        let task = self.task;
        let marked_end = marked_end_state(task);
        let is_cancelled =
            task.latest(INTAKE).map(attempt_disposition) == Some(Disposition::EndedByPerson);

        match task.latest(ACTION).map(attempt_disposition) {
            // The action's files have been cleared away since the task ended.
            None | Some(Disposition::EndedByPerson) if marked_end.is_some() => marked_end,
            None => {
                let after = BTreeSet::from([result.id.clone()]);
                self.write_record(ACTION, 1, TicketKind::Action(action.clone()), &after);
                None
            }
            Some(Disposition::Accepted) => Some(State::Succeeded),
            Some(Disposition::EndedByPerson) => Some(State::Failed),
            // The task was cancelled while its action waited at a stop.
            Some(Disposition::Held(..)) if is_cancelled => marked_end,
            Some(_) => None,
        }
    }

    /// Returns the record `name` if it is complete and has exactly this ticket. Otherwise asks for
    /// it to be written.
    pub(super) fn ensure_record(
        &mut self,
        name: &str,
        kind: TicketKind,
        after: &BTreeSet<RequestId>,
    ) -> Option<&'a Attempt> {
        let latest = self.task.latest(name);
        let up_to_date = latest.filter(|record| {
            builds_on(record, after) && record.ticket().is_some_and(|ticket| ticket.part == kind)
        });
        let revision = match up_to_date {
            Some(record) if record.response_file.is_some() || record.has_unreadable_file => {
                return Some(record);
            }
            // Writing was interrupted between the record's request and its response.
            Some(record) => record.revision().unwrap_or(1),
            None => next_revision(latest),
        };
        self.write_record(name, revision, kind, after);
        None
    }

    fn write_record(
        &mut self,
        name: &str,
        revision: u32,
        kind: TicketKind,
        after: &BTreeSet<RequestId>,
    ) {
        let ticket = HubTicket {
            part: kind,
            after: after.iter().cloned().collect(),
        };
        self.effects.push(TaskEffect::WriteRecord {
            name: name.to_owned(),
            revision,
            ticket: Box::new(ticket),
        });
    }
}

/// Whether the work holds changes to files, or its worker has asked for approval.
fn work_needs_approval(work: &Attempt) -> bool {
    let has_changes = work
        .findings()
        .is_some_and(|findings| findings.triggers.contains(&ReviewTrigger::Changes));
    has_changes
        || work
            .parsed_response()
            .is_some_and(|response| response.approval_required)
}

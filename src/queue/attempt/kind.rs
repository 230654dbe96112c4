//! What an attempt is for. The hub says so in a ticket in the request's header.

use jiff::Timestamp;

use super::Attempt;
use crate::base::digest::Digest;
use crate::base::id::GoalId;
use crate::base::id::{RequestId, TaskId};
use crate::document::decision::DecisionState;
use crate::document::guard::GateStrictness;
use crate::document::plan::StepKind;
use crate::document::ticket::{Action, HubTicket, Intake, Proposal, StepAssignment, TicketKind};
use crate::workspace::layout::RequestFolder;

/// Agents run bare requests and steps, and Sophie writes the other kinds itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AttemptKind<'a> {
    /// A request that the hub did not write.
    Bare,
    /// The operator's own revision of finished work.
    OperatorEdit,
    /// The record that starts a task.
    Intake(&'a Intake),
    Step(&'a StepAssignment),
    /// The record of a review that has stopped the plan.
    Check,
    /// The record that puts a task's finished work before the operator.
    Result,
    /// A command that an approval has released.
    Action(&'a Action),
    /// A question or a change that is put before the operator outside any task.
    Proposal(&'a Proposal),
}

/// What an attempt is a part of: its task, or for a bare request its goal.
#[derive(PartialEq, Eq, Hash)]
pub enum TaskOrGoal<'a> {
    Task(&'a TaskId),
    Goal(&'a GoalId),
}

impl Attempt {
    pub fn kind(&self) -> AttemptKind<'_> {
        match self.ticket_kind() {
            Some(TicketKind::Intake(intake)) => AttemptKind::Intake(intake),
            Some(TicketKind::Step(assignment)) => AttemptKind::Step(assignment),
            Some(TicketKind::Check { .. }) => AttemptKind::Check,
            Some(TicketKind::Result { .. }) => AttemptKind::Result,
            Some(TicketKind::Action(action)) => AttemptKind::Action(action),
            Some(TicketKind::Proposal(proposal)) => AttemptKind::Proposal(proposal),
            None if self.is_in_edits_folder() => AttemptKind::OperatorEdit,
            None => AttemptKind::Bare,
        }
    }

    pub fn ticket(&self) -> Option<&HubTicket> {
        self.parsed_request()?.ticket.as_deref()
    }

    /// Gives the fields of a check or a result. Use [`Self::kind`] for everything else.
    pub(in crate::queue) fn ticket_kind(&self) -> Option<&TicketKind> {
        self.ticket().map(|ticket| &ticket.part)
    }

    /// Whether it is one of the hub's own records, which no worker runs and no list of attempts
    /// shows.
    pub fn is_hub_record(&self) -> bool {
        matches!(
            self.kind(),
            AttemptKind::Intake(_)
                | AttemptKind::Check
                | AttemptKind::Result
                | AttemptKind::Proposal(_)
        )
    }

    /// Returns the attempts that did its work: the subjects of a check or a result, or else itself.
    pub fn ids_of_work(&self) -> &[RequestId] {
        match self.ticket().map(HubTicket::subjects) {
            Some(subjects) if !subjects.is_empty() => subjects,
            _ => std::slice::from_ref(&self.id),
        }
    }

    /// Whether Sophie wrote its response, and so its list of artifacts, as for a task's result or
    /// an operator's edit.
    pub(in crate::queue) fn is_answered_by_sophie(&self) -> bool {
        self.is_hub_record() || self.is_in_edits_folder()
    }

    /// Whether the operator wrote this revision. If it has a ticket, its kind is the ticket's.
    pub(super) fn is_in_edits_folder(&self) -> bool {
        self.request_folder == Some(RequestFolder::Edit)
    }

    /// Returns the attempt's task, if Sophie's hub runs that task.
    pub fn hub_task(&self) -> Option<&TaskId> {
        match self.kind() {
            AttemptKind::Bare | AttemptKind::OperatorEdit => None,
            _ => self.task(),
        }
    }

    pub fn task_or_goal(&self) -> TaskOrGoal<'_> {
        match self.hub_task() {
            Some(task) => TaskOrGoal::Task(task),
            None => TaskOrGoal::Goal(&self.goal),
        }
    }

    pub fn is_same_task_or_goal(&self, other: &Self) -> bool {
        self.task_or_goal() == other.task_or_goal()
    }

    pub fn intake(&self) -> Option<&Intake> {
        match self.kind() {
            AttemptKind::Intake(intake) => Some(intake),
            _ => None,
        }
    }

    pub fn assignment(&self) -> Option<&StepAssignment> {
        match self.kind() {
            AttemptKind::Step(assignment) => Some(assignment),
            _ => None,
        }
    }

    pub fn action(&self) -> Option<&Action> {
        match self.kind() {
            AttemptKind::Action(action) => Some(action),
            _ => None,
        }
    }

    pub fn proposal(&self) -> Option<&Proposal> {
        match self.kind() {
            AttemptKind::Proposal(proposal) => Some(proposal),
            _ => None,
        }
    }

    pub(in crate::queue) fn is_step_of_kind(&self, kind: StepKind) -> bool {
        self.assignment()
            .is_some_and(|assignment| assignment.kind == kind)
    }

    pub fn is_review(&self) -> bool {
        self.is_step_of_kind(StepKind::Review)
    }

    /// Whether it is a task's step that an agent runs. Only such steps count toward a breaker.
    pub fn is_delegated(&self) -> bool {
        self.assignment()
            .is_some_and(|assignment| !assignment.by_rules)
    }

    /// Whether failing the evidence gate fails the attempt. Otherwise the findings are advice.
    pub fn is_gate_strict(&self) -> bool {
        self.assignment()
            .is_none_or(|assignment| assignment.evidence == GateStrictness::Strict)
    }

    /// Whether it is a question of `sophie ask` that has been neither decided nor closed.
    pub(in crate::queue) fn is_open_question(&self) -> bool {
        matches!(self.kind(), AttemptKind::Proposal(Proposal::Ask { .. }))
            && self.parsed_state().is_none()
            && self.result_history.state == DecisionState::Open
    }

    /// For a question of `sophie ask`, returns the attempt whose worker has asked it.
    pub fn asker(&self) -> Option<&RequestId> {
        match self.proposal()? {
            Proposal::Ask { asker, .. } => asker.as_ref(),
            Proposal::Soul(_) => None,
        }
    }

    /// For an agent's request to use a tool, returns what makes another request the same.
    pub fn permission(&self) -> Option<&Digest> {
        match self.proposal()? {
            Proposal::Ask { permission, .. } => permission.as_ref(),
            Proposal::Soul(_) => None,
        }
    }

    /// Returns when an open question lapses, if it has a time limit.
    pub fn expires_at(&self) -> Option<Timestamp> {
        match self.proposal()? {
            Proposal::Ask { expires_at, .. } if self.is_open_question() => *expires_at,
            _ => None,
        }
    }

    /// For the intake of a task that is waiting, returns the task that has to end first.
    pub fn awaited_task(&self) -> Option<&TaskId> {
        if self.superseded_by.is_some() || self.parsed_state().is_some() {
            return None;
        }
        self.intake()?.waits_for.as_ref()
    }
}

//! One request and its one run: everything that the files say about it, side by side.

use std::sync::Arc;

use jiff::Timestamp;
use thin_vec::ThinVec;

use super::state::{BlockScope, FailureCause, StateFile, SupervisorInfo, WorkerExit};
use super::worker_grant::WorkerGrant;
use crate::base::filed::StoredDocument;
use crate::base::id::{AgentName, GoalId, HoldId, LaneName, RequestId, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{ParsedWord, Risk, State, Status, Verdict, Vocabulary};
use crate::config::usage::Usage;
use crate::document::decision::{
    Decision, DecisionState, DecisionVerb, HoldHistory, HoldRecord, RecordedDecision,
};
use crate::document::guard::GateStrictness;
use crate::document::plan::StepKind;
use crate::document::request::Request;
use crate::document::response::Response;
use crate::document::ticket::{
    Action, HubTicket, Intake, Proposal, StepAssignment, StepFindings, TicketKind,
};
use crate::workspace::layout::RequestFolder;

/// A declared artifact that is not there to be approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AbsentArtifact {
    Missing(String),
    Outside(String),
    /// A link that leads to no file.
    Link(String),
}

/// A declared artifact that is there only without the remark that its entry has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShortenedArtifact {
    pub declared_as: String,
    pub name: String,
}

/// What the attempt's lock adds to its state file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    /// The state file is all there is to go by: the attempt is not in progress, or another dispatcher runs its lane.
    AsRecorded,
    /// It is in progress, and a supervisor holds its lock.
    Supervised,
    /// It runs on another machine, and no supervisor here follows it.
    RemoteUnsupervised,
    /// Its state file says that it runs, but no supervisor holds its lock.
    Lost,
}

/// What an attempt is for. Agents run bare requests and steps, and Sophie writes the other kinds itself.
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

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub id: RequestId,
    pub goal: GoalId,
    /// None while only a state file is known.
    pub lane: Option<LaneName>,
    pub request_folder: Option<RequestFolder>,
    pub request_file: Option<Arc<StoredDocument<Request>>>,
    pub response_file: Option<Arc<StoredDocument<Response>>>,
    pub state_file: Option<Arc<StoredDocument<StateFile>>>,
    pub result_history: HoldHistory,
    pub stop_history: HoldHistory,
    pub superseded_by: Option<RequestId>,
    pub absent_artifacts: ThinVec<AbsentArtifact>,
    pub shortened_artifacts: ThinVec<ShortenedArtifact>,
    /// Whether Sophie runs its lane.
    pub in_own_lane: bool,
    pub liveness: Liveness,
    /// One of its files cannot be read, or exists twice. It is not started until that is mended.
    pub has_unreadable_file: bool,
    /// It would wait for a person, but its task has stopped.
    pub hold_closed: bool,
}

impl Attempt {
    /// An attempt of which no file is known yet.
    pub fn new(id: RequestId) -> Self {
        Self {
            goal: id.goal_and_revision().0,
            id,
            lane: None,
            request_folder: None,
            request_file: None,
            response_file: None,
            state_file: None,
            result_history: HoldHistory::default(),
            stop_history: HoldHistory::default(),
            superseded_by: None,
            absent_artifacts: ThinVec::new(),
            shortened_artifacts: ThinVec::new(),
            in_own_lane: false,
            liveness: Liveness::AsRecorded,
            has_unreadable_file: false,
            hold_closed: false,
        }
    }

    pub fn parsed_request(&self) -> Option<&Request> {
        self.request_file.as_ref().map(|filed| &filed.doc)
    }

    pub fn parsed_response(&self) -> Option<&Response> {
        self.response_file.as_ref().map(|filed| &filed.doc)
    }

    pub fn parsed_state(&self) -> Option<&StateFile> {
        self.state_file.as_ref().map(|filed| &filed.doc)
    }

    pub fn supervisor_info(&self) -> Option<&SupervisorInfo> {
        self.parsed_state()?.service.as_deref()
    }

    pub fn remote_grant(&self) -> Option<&WorkerGrant> {
        self.supervisor_info()?.remote.as_ref()
    }

    /// Whether a worker on another machine has it, as far as is known.
    pub fn is_running_remotely(&self) -> bool {
        self.remote_grant().is_some() && self.has_state(State::Running)
    }

    /// When a new request will try it again, if one will.
    pub fn retry_at(&self) -> Option<Timestamp> {
        self.supervisor_info()?.retry_at
    }

    pub fn blocked_scope(&self) -> Option<&BlockScope> {
        self.supervisor_info()?.blocks.as_ref()
    }

    /// Whether what it blocks still waits for a person.
    pub fn is_blocking(&self) -> bool {
        let decided = self
            .stop_history
            .applied_decision()
            .or(self.result_history.applied_decision());
        let is_open = self.superseded_by.is_none() && decided.is_none() && !self.hold_closed;
        self.blocked_scope().is_some() && is_open && !self.is_in_progress()
    }

    /// What its cost counts toward, besides the day.
    pub fn budget_scope(&self) -> BlockScope {
        self.task().map_or_else(
            || BlockScope::Goal(self.goal.clone()),
            |task| BlockScope::Task(task.clone()),
        )
    }

    pub fn usage(&self) -> Usage {
        self.parsed_state()
            .map(|file| file.usage)
            .unwrap_or_default()
    }

    /// Its usage, if it belongs in a total: it has ended, and has reported some or may have had some.
    pub fn countable_usage(&self) -> Option<Usage> {
        let metered = self
            .supervisor_info()
            .is_some_and(|service| service.metered)
            && !self.is_in_progress();
        Some(self.usage()).filter(|usage| metered || *usage != Usage::default())
    }

    /// The decisions whose notes are a person's instructions.
    pub fn instructing_decisions(&self) -> impl Iterator<Item = &RecordedDecision> {
        let applied = [&self.stop_history, &self.result_history]
            .into_iter()
            .filter_map(|history| history.applied_decision());
        applied
            .map(|made| &**made)
            .filter(|made| self.is_instruction(&made.decision))
    }

    /// An answer pasted from a chat is no instruction, nor is the yes that lets a runner or a budget go on.
    pub fn is_instruction(&self, decision: &Decision) -> bool {
        !(self.is_answered_by(decision)
            || (decision.is_approval() && self.blocked_scope().is_some()))
    }

    /// Whether the decision's note is the work itself, pasted back for the manual runner.
    fn is_answered_by(&self, decision: &Decision) -> bool {
        self.cause() == Some(FailureCause::Manual) && decision.decision == DecisionVerb::Answer
    }

    /// The decision that has made the next revision. That is written before the decision is recorded as applied.
    fn sent_on_by(&self) -> Option<&Decision> {
        let made = self
            .stop_history
            .applied_decision()
            .or(self.stop_history.unapplied_decision());
        made.filter(|_| self.superseded_by.is_some())
            .map(|made| &made.decision)
    }

    /// The answer that a person has brought back for the manual runner.
    pub fn pasted_answer(&self) -> Option<&str> {
        self.sent_on_by()
            .filter(|decision| self.is_answered_by(decision))
            .map(|decision| &*decision.note)
    }

    /// Whether a budget has stopped it, and a person has said to go on.
    pub fn is_budget_override_approved(&self) -> bool {
        self.cause() == Some(FailureCause::Budget)
            && self.sent_on_by().is_some_and(Decision::is_approval)
    }

    /// How many retries in a row will have led to the next revision.
    pub fn next_retry_count(&self) -> u8 {
        let retried = self
            .supervisor_info()
            .filter(|service| service.retry_at.is_some());
        retried.map_or(0, |service| {
            service
                .retries
                .saturating_add((self.cause() == Some(FailureCause::Unavailable)).into())
        })
    }

    pub fn kind(&self) -> AttemptKind<'_> {
        match self.ticket().map(|ticket| &ticket.part) {
            Some(TicketKind::Intake(intake)) => AttemptKind::Intake(intake),
            Some(TicketKind::Step(assignment)) => AttemptKind::Step(assignment),
            Some(TicketKind::Check { .. }) => AttemptKind::Check,
            Some(TicketKind::Result { .. }) => AttemptKind::Result,
            Some(TicketKind::Action(action)) => AttemptKind::Action(action),
            Some(TicketKind::Proposal(proposal)) => AttemptKind::Proposal(proposal),
            None if self.request_folder == Some(RequestFolder::Edit) => AttemptKind::OperatorEdit,
            None => AttemptKind::Bare,
        }
    }

    /// Whether it is one of the hub's own records, which no worker runs and no list of attempts shows.
    pub fn is_hub_record(&self) -> bool {
        matches!(
            self.kind(),
            AttemptKind::Intake(_)
                | AttemptKind::Check
                | AttemptKind::Result
                | AttemptKind::Proposal(_)
        )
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

    pub fn ticket(&self) -> Option<&HubTicket> {
        self.parsed_request()?.ticket.as_deref()
    }

    /// When its question lapses, for as long as nobody has decided it.
    pub fn expires_at(&self) -> Option<Timestamp> {
        let is_open =
            self.parsed_state().is_none() && self.result_history.state == DecisionState::Open;
        match self.proposal()? {
            Proposal::Ask { expires_at, .. } => expires_at.filter(|_| is_open),
            Proposal::Soul(_) => None,
        }
    }

    /// For the intake of a task that is waiting, the task that has to end first.
    pub fn awaited_task(&self) -> Option<&TaskId> {
        if self.superseded_by.is_some() || self.parsed_state().is_some() {
            return None;
        }
        self.intake()?.waits_for.as_ref()
    }

    /// Whether failing the evidence gate fails it. Otherwise the findings are advice.
    pub fn is_gate_strict(&self) -> bool {
        self.assignment()
            .is_none_or(|assignment| assignment.evidence == GateStrictness::Strict)
    }

    /// Whether it is a task's step that an agent runs. Only those count toward a breaker.
    pub fn is_delegated(&self) -> bool {
        self.assignment()
            .is_some_and(|assignment| !assignment.by_rules)
    }

    pub fn is_unread(&self) -> bool {
        self.parsed_state()
            .is_some_and(|state| state.unread == Some(true))
    }

    pub fn is_review(&self) -> bool {
        self.assignment()
            .is_some_and(|assignment| assignment.kind == StepKind::Review)
    }

    pub fn findings(&self) -> Option<&StepFindings> {
        self.parsed_state()?.findings.as_deref()
    }

    /// The task, if the hub runs it.
    pub fn hub_task(&self) -> Option<&TaskId> {
        self.ticket().and(self.task())
    }

    /// None where no dispatcher has said anything. The worker's status never stands in for it.
    pub fn state(&self) -> Option<ParsedWord<State>> {
        match (self.parsed_state(), self.request_folder) {
            _ if self.liveness == Liveness::Lost => Some(ParsedWord::Known(State::Failed)),
            (Some(file), _) => Some(file.state.clone()),
            (None, Some(RequestFolder::Inbox))
                if self.response_file.is_none() && !self.has_unreadable_file =>
            {
                Some(ParsedWord::Known(State::Queued))
            }
            (None, _) => None,
        }
    }

    pub fn has_state(&self, state: State) -> bool {
        self.state() == Some(ParsedWord::Known(state))
    }

    pub fn is_in_progress(&self) -> bool {
        self.has_state(State::Running) || self.has_state(State::Verifying)
    }

    /// Whether it waits in an inbox that Sophie serves, with nothing to show that it ever started.
    pub fn is_runnable(&self) -> bool {
        let untouched = self.has_state(State::Queued)
            && self.response_file.is_none()
            && !self.has_unreadable_file
            && !self.is_hub_record();
        self.in_own_lane && self.request_folder == Some(RequestFolder::Inbox) && untouched
    }

    /// Whether it was settled, and its folder with the state has been deleted since.
    pub fn is_state_deleted(&self) -> bool {
        self.request_folder == Some(RequestFolder::Done) && self.state_file.is_none()
    }

    pub fn was_run_by_sophie(&self) -> bool {
        self.parsed_state().is_some_and(|file| file.sophies)
    }

    pub fn cause(&self) -> Option<FailureCause> {
        if self.liveness == Liveness::Lost {
            Some(FailureCause::Lost)
        } else {
            self.parsed_state()?.cause
        }
    }

    /// The cause with its particulars, as far as the dispatcher gave either.
    pub fn stop_reason(&self) -> Option<Phrase> {
        match (
            self.cause().map(FailureCause::label),
            self.parsed_state().and_then(|file| file.error.as_ref()),
        ) {
            (Some(cause), Some(error)) => Some(say!("common.because", what = cause, why = error)),
            (cause, error) => {
                cause.or(error.map(|error| say!("reason.failed_with", error = error)))
            }
        }
    }

    /// The state, the status and the exit are three facts, and each is given its name.
    pub fn fact_phrases(&self) -> Vec<Phrase> {
        let facts = [
            Some(Phrase::verbatim(&self.id)),
            self.agent().map(Phrase::verbatim),
            self.lane
                .as_ref()
                .filter(|_| !self.in_own_lane)
                .map(|lane| say!("fact.watched", lane = lane)),
            self.remote_grant()
                .map(|grant| say!("fact.worker", name = &grant.worker)),
            self.state()
                .map(|state| say!("fact.state", value = state.label())),
            self.status()
                .map(|status| say!("fact.status", value = status.label())),
            self.verdict()
                .map(|verdict| say!("fact.verdict", value = verdict.label())),
            self.exit().phrase(),
            self.parsed_request()
                .and_then(|request| request.due_date)
                .map(|due| say!("fact.due", value = due)),
            self.session_id()
                .map(|session| say!("fact.session", value = session)),
            Some(self.usage().phrases().collect::<Vec<_>>())
                .filter(|parts| !parts.is_empty())
                .map(Phrase::list),
            self.supervisor_info()
                .filter(|service| service.retries > 0)
                .map(|service| say!("fact.retry", n = service.retries)),
            self.superseded_by
                .as_ref()
                .map(|latest| say!("fact.superseded", value = latest)),
            (self.request_folder == Some(RequestFolder::Edit)).then(|| say!("fact.edit")),
            self.assignment()
                .filter(|assignment| assignment.by_rules)
                .map(|_| say!("fact.by_rules")),
            self.expires_at()
                .or_else(|| self.result_history.applied_decision()?.decision.expires_at)
                .map(|at| say!("fact.expires", value = format!("{at:.0}"))),
            self.awaited_task()
                .map(|id| say!("fact.waits_for", id = id)),
            self.is_sample().then(|| say!("fact.sample")),
        ];
        facts.into_iter().flatten().collect()
    }

    pub fn status(&self) -> Option<&ParsedWord<Status>> {
        self.parsed_response()?.status.as_ref()
    }

    pub fn verdict(&self) -> Option<&ParsedWord<Verdict>> {
        let verdict = self.parsed_response()?.verdict(self.agent())?;
        // A step that builds passes its own page, which is no review.
        let builds = self
            .assignment()
            .is_some_and(|assignment| assignment.kind == StepKind::Build);
        if builds && *verdict == ParsedWord::Known(Verdict::Pass) {
            None
        } else {
            Some(verdict)
        }
    }

    /// Whether a verdict makes its hold the owner's. A review step's verdict is about other work.
    pub fn is_escalated_by_verdict(&self) -> bool {
        let of_record = match self.ticket().map(|ticket| &ticket.part) {
            Some(
                TicketKind::Check { verdict, .. }
                | TicketKind::Result {
                    verdict: Some(verdict),
                    ..
                },
            ) => Some(*verdict),
            _ => None,
        };
        let own = self
            .verdict()
            .and_then(ParsedWord::known)
            .filter(|_| !self.is_review());
        [of_record, own].contains(&Some(Verdict::Escalate))
    }

    pub fn exit(&self) -> WorkerExit {
        self.parsed_state()
            .map(|file| file.exit)
            .unwrap_or_default()
    }

    pub fn agent(&self) -> Option<&AgentName> {
        let asked = || self.parsed_request()?.agent.as_ref();
        self.parsed_state()
            .and_then(|file| file.agent.as_ref())
            .or_else(asked)
            .or_else(|| self.parsed_response()?.agent.as_ref())
    }

    pub fn task(&self) -> Option<&TaskId> {
        self.parsed_request()
            .and_then(|request| request.task.as_ref())
            .or_else(|| self.parsed_state()?.task_id.as_ref())
    }

    pub fn session_id(&self) -> Option<&str> {
        self.parsed_state()
            .and_then(|file| file.session_id.as_deref())
            .or_else(|| self.parsed_response()?.session_id.as_deref())
    }

    pub fn revision(&self) -> Option<u32> {
        self.parsed_request()
            .map_or_else(|| self.id.goal_and_revision().1, |request| request.revision)
    }

    pub fn title(&self) -> &str {
        let answered = || self.parsed_response()?.title.as_deref();
        self.parsed_request()
            .and_then(|request| request.title.as_deref())
            .or_else(answered)
            .unwrap_or(&self.id)
    }

    pub fn risk(&self) -> Option<Risk> {
        self.parsed_request()
            .and_then(|request| request.risk)
            .max(self.parsed_response().and_then(|response| response.risk))
    }

    /// What a person should weigh, though none of it raises a hold.
    pub fn risk_warnings(&self) -> Vec<Phrase> {
        let exit = self.exit();
        let ended = exit.nonzero_status().and(exit.phrase()).filter(|_| {
            self.parsed_response()
                .is_some_and(|r| r.has_status(Status::Done))
        });
        let rated = (self.risk() == Some(Risk::High)).then(|| say!("risky.high"));
        let notices = self
            .supervisor_info()
            .into_iter()
            .flat_map(|service| &service.notices)
            .map(Phrase::verbatim);
        let ignored = self
            .parsed_request()
            .into_iter()
            .flat_map(|request| &request.warnings)
            .map(|flaw| flaw.cause.clone());
        let read_as = |entry: &ShortenedArtifact| {
            say!(
                "risky.shortened",
                written = &entry.declared_as,
                name = &entry.name
            )
        };
        rated
            .into_iter()
            .chain(self.shortened_artifacts.iter().map(read_as))
            .chain(ended.map(|exit| say!("risky.exit", exit = exit)))
            .chain(notices)
            .chain(ignored)
            .collect()
    }

    /// Whether Sophie wrote its list of artifacts, as for a task's result or an operator's edit.
    pub fn is_answered_by_sophie(&self) -> bool {
        self.is_hub_record() || self.request_folder == Some(RequestFolder::Edit)
    }

    pub fn is_sample(&self) -> bool {
        self.parsed_response()
            .is_some_and(|response| response.sample)
    }

    pub fn created_at(&self) -> Timestamp {
        self.request_file.as_ref().map_or_else(
            || self.updated_at(),
            |filed| filed.doc.created_at.unwrap_or(filed.modified_at),
        )
    }

    /// When the dispatcher or the worker last said anything.
    pub fn updated_at(&self) -> Timestamp {
        let recorded = self
            .state_file
            .as_ref()
            .map(|filed| filed.doc.updated_at.unwrap_or(filed.modified_at));
        let answered = || self.response_file.as_ref().map(|filed| filed.modified_at);
        recorded
            .or_else(answered)
            .or_else(|| self.request_file.as_ref().map(|_| self.created_at()))
            .unwrap_or_default()
    }

    pub fn hold_histories(&self) -> [(HoldId, &HoldHistory); 2] {
        [
            (HoldId::for_stop(&self.id), &self.stop_history),
            (HoldId::for_result(&self.id), &self.result_history),
        ]
    }

    /// The records of both its holds, oldest first.
    pub fn hold_records(&self) -> Vec<&Arc<HoldRecord>> {
        let mut records: Vec<_> = [&self.stop_history, &self.result_history]
            .iter()
            .flat_map(|history| &history.records)
            .filter_map(|(_, record)| record.as_ref())
            .collect();
        records.sort_by_key(|record| record.at);
        records
    }

    pub fn hold_history(&self, hold: &HoldId) -> &HoldHistory {
        if **hold == *self.id {
            &self.result_history
        } else {
            &self.stop_history
        }
    }
}

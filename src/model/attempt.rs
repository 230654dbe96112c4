//! One request and its one run: everything that the files say about it, side by side.

use std::sync::Arc;

use jiff::Timestamp;
use thin_vec::ThinVec;

use super::decision::{Decision, History, Made, Record, Standing, Verb};
use super::filed::Filed;
use super::guard::Strictness;
use super::id::{AgentName, GoalId, HoldId, LaneName, RequestId, TaskId};
use super::phrase::{Phrase, say};
use super::plan::StepKind;
use super::remote::Grant;
use super::request::Request;
use super::response::Response;
use super::state::{Cause, Exit, Scope, Service, StateFile};
use super::ticket::Action;
use super::ticket::{Assignment, Findings, Intake, Part, Proposal, Ticket};
use super::usage::Usage;
use super::words::{Risk, State, Status, Verdict, Vocabulary, Word};

/// Where a request's file lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tray {
    Edit,
    Done,
    Inbox,
}

/// A declared artifact that is not there to be approved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Absence {
    Missing(String),
    Outside(String),
    /// A link that leads to no file.
    Link(String),
}

/// A declared artifact that is there only without the remark that its entry has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shortened {
    pub written: String,
    pub name: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub id: RequestId,
    pub goal: GoalId,
    /// None while only a state file is known.
    pub lane: Option<LaneName>,
    pub tray: Option<Tray>,
    pub request: Option<Arc<Filed<Request>>>,
    pub response: Option<Arc<Filed<Response>>>,
    pub state_file: Option<Arc<Filed<StateFile>>>,
    pub on_result: History,
    pub on_stop: History,
    pub superseded_by: Option<RequestId>,
    pub absent: ThinVec<Absence>,
    pub shortened: ThinVec<Shortened>,
    /// Whether Sophie runs its lane.
    pub run_here: bool,
    /// Its state says that it runs, but no supervisor holds its lock.
    pub lost: bool,
    /// It runs on another machine, and no supervisor here follows it.
    pub adrift: bool,
    /// One of its files cannot be read, or exists twice. It is not started until that is mended.
    pub troubled: bool,
    /// It would wait for a person, but its task has stopped.
    pub hold_closed: bool,
}

impl Attempt {
    /// An attempt of which no file is known yet.
    pub fn new(id: RequestId) -> Self {
        Self {
            goal: id.split().0,
            id,
            lane: None,
            tray: None,
            request: None,
            response: None,
            state_file: None,
            on_result: History::default(),
            on_stop: History::default(),
            superseded_by: None,
            absent: ThinVec::new(),
            shortened: ThinVec::new(),
            run_here: false,
            lost: false,
            adrift: false,
            troubled: false,
            hold_closed: false,
        }
    }

    pub fn asked(&self) -> Option<&Request> {
        self.request.as_ref().map(|filed| &filed.doc)
    }

    pub fn answered(&self) -> Option<&Response> {
        self.response.as_ref().map(|filed| &filed.doc)
    }

    pub fn recorded(&self) -> Option<&StateFile> {
        self.state_file.as_ref().map(|filed| &filed.doc)
    }

    pub fn service(&self) -> Option<&Service> {
        self.recorded()?.service.as_deref()
    }

    pub fn grant(&self) -> Option<&Grant> {
        self.service()?.remote.as_ref()
    }

    /// Whether a worker on another machine has it, as far as is known.
    pub fn is_away(&self) -> bool {
        self.grant().is_some() && self.is(State::Running)
    }

    /// When a new request will try it again, if one will.
    pub fn retry_at(&self) -> Option<Timestamp> {
        self.service()?.retry_at
    }

    pub fn blocks(&self) -> Option<&Scope> {
        self.service()?.blocks.as_ref()
    }

    /// Whether what it blocks still waits for a person.
    pub fn is_blocking(&self) -> bool {
        let decided = self.on_stop.applied().or(self.on_result.applied());
        let is_open = self.superseded_by.is_none() && decided.is_none() && !self.hold_closed;
        self.blocks().is_some() && is_open && !self.is_live()
    }

    /// What its cost counts toward, besides the day.
    pub fn account(&self) -> Scope {
        self.task().map_or_else(|| Scope::Goal(self.goal.clone()), |task| Scope::Task(task.clone()))
    }

    pub fn usage(&self) -> Usage {
        self.recorded().map(|file| file.usage).unwrap_or_default()
    }

    /// Its usage, if it belongs in a total: it has ended, and has reported some or may have had some.
    pub fn spent(&self) -> Option<Usage> {
        let metered = self.service().is_some_and(|service| service.metered) && !self.is_live();
        Some(self.usage()).filter(|usage| metered || *usage != Usage::default())
    }

    /// The decisions whose notes are a person's instructions.
    pub fn instructions(&self) -> impl Iterator<Item = &Made> {
        let applied = [&self.on_stop, &self.on_result].into_iter().filter_map(|history| history.applied());
        applied.map(|made| &**made).filter(|made| self.is_instructed_by(&made.what))
    }

    /// An answer pasted from a chat is no instruction, nor is the yes that lets a runner or a budget go on.
    pub fn is_instructed_by(&self, decision: &Decision) -> bool {
        !(self.is_answered_by(decision) || (decision.is_yes() && self.blocks().is_some()))
    }

    /// Whether the decision's note is the work itself, pasted back for the manual runner.
    fn is_answered_by(&self, decision: &Decision) -> bool {
        self.cause() == Some(Cause::Manual) && decision.decision == Verb::Answer
    }

    /// The decision that has made the next revision. That is written before the decision is recorded as applied.
    fn sent_on_by(&self) -> Option<&Decision> {
        let made = self.on_stop.applied().or(self.on_stop.unapplied());
        made.filter(|_| self.superseded_by.is_some()).map(|made| &made.what)
    }

    /// The answer that a person has brought back for the manual runner.
    pub fn pasted(&self) -> Option<&str> {
        self.sent_on_by().filter(|decision| self.is_answered_by(decision)).map(|decision| &*decision.note)
    }

    /// Whether a budget has stopped it, and a person has said to go on.
    pub fn is_granted(&self) -> bool {
        self.cause() == Some(Cause::Budget) && self.sent_on_by().is_some_and(Decision::is_yes)
    }

    /// How many retries in a row will have led to the next revision.
    pub fn retries_after(&self) -> u8 {
        let retried = self.service().filter(|service| service.retry_at.is_some());
        retried.map_or(0, |service| service.retries.saturating_add((self.cause() == Some(Cause::Unavailable)).into()))
    }

    pub fn ticket(&self) -> Option<&Ticket> {
        self.asked()?.ticket.as_deref()
    }

    /// When its question lapses, for as long as nobody has decided it.
    pub fn expires_at(&self) -> Option<Timestamp> {
        let is_open = self.recorded().is_none() && self.on_result.standing == Standing::Open;
        match self.ticket()?.proposal()? {
            Proposal::Ask { expires_at, .. } => expires_at.filter(|_| is_open),
            Proposal::Soul(_) => None,
        }
    }

    pub fn intake(&self) -> Option<&Intake> {
        if let Part::Intake(intake) = &self.ticket()?.part { Some(intake) } else { None }
    }

    /// For the intake of a task that is waiting, the task that has to end first.
    pub fn waits_for(&self) -> Option<&TaskId> {
        if self.superseded_by.is_some() || self.recorded().is_some() {
            return None;
        }
        self.intake()?.waits_for.as_ref()
    }

    pub fn assignment(&self) -> Option<&Assignment> {
        if let Part::Step(assignment) = &self.ticket()?.part { Some(assignment) } else { None }
    }

    pub fn action(&self) -> Option<&Action> {
        if let Part::Action(action) = &self.ticket()?.part { Some(action) } else { None }
    }

    /// Whether failing the evidence gate fails it. Otherwise the findings are advice.
    pub fn gate_binds(&self) -> bool {
        self.assignment().is_none_or(|assignment| assignment.evidence == Strictness::Strict)
    }

    /// Whether it is a task's step that an agent runs. Only those count toward a breaker.
    pub fn is_delegated(&self) -> bool {
        self.assignment().is_some_and(|assignment| !assignment.by_rules)
    }

    pub fn is_unread(&self) -> bool {
        self.recorded().is_some_and(|state| state.unread == Some(true))
    }

    pub fn is_review(&self) -> bool {
        self.assignment().is_some_and(|assignment| assignment.kind == StepKind::Review)
    }

    pub fn findings(&self) -> Option<&Findings> {
        self.recorded()?.findings.as_deref()
    }

    /// Whether it is one of the hub's own records, which no worker runs and no list of attempts shows.
    pub fn is_record(&self) -> bool {
        self.ticket().is_some_and(Ticket::is_record)
    }

    /// The task, if the hub runs it.
    pub fn own_task(&self) -> Option<&TaskId> {
        self.ticket().and(self.task())
    }

    /// None where no dispatcher has said anything. The worker's status never stands in for it.
    pub fn state(&self) -> Option<Word<State>> {
        match (self.recorded(), self.tray) {
            _ if self.lost => Some(Word::Known(State::Failed)),
            (Some(file), _) => Some(file.state.clone()),
            (None, Some(Tray::Inbox)) if self.response.is_none() && !self.troubled => Some(Word::Known(State::Queued)),
            (None, _) => None,
        }
    }

    pub fn is(&self, state: State) -> bool {
        self.state() == Some(Word::Known(state))
    }

    pub fn is_live(&self) -> bool {
        self.is(State::Running) || self.is(State::Verifying)
    }

    /// Whether it waits in an inbox that Sophie serves, with nothing to show that it ever started.
    pub fn is_runnable(&self) -> bool {
        let untouched = self.is(State::Queued) && self.response.is_none() && !self.troubled && !self.is_record();
        self.run_here && self.tray == Some(Tray::Inbox) && untouched
    }

    /// Whether it was settled, and its folder with the state has been deleted since.
    pub fn is_cleared_away(&self) -> bool {
        self.tray == Some(Tray::Done) && self.state_file.is_none()
    }

    pub fn ran_here(&self) -> bool {
        self.recorded().is_some_and(|file| file.sophies)
    }

    pub fn cause(&self) -> Option<Cause> {
        if self.lost { Some(Cause::Lost) } else { self.recorded()?.cause }
    }

    /// The cause with its particulars, as far as the dispatcher gave either.
    pub fn why_stopped(&self) -> Option<Phrase> {
        match (self.cause().map(Cause::label), self.recorded().and_then(|file| file.error.as_ref())) {
            (Some(cause), Some(error)) => Some(say!("common.because", what = cause, why = error)),
            (cause, error) => cause.or(error.map(|error| say!("reason.failed_with", error = error))),
        }
    }

    /// The state, the status and the exit are three facts, and each is given its name.
    pub fn facts(&self) -> Vec<Phrase> {
        let facts = [
            Some(Phrase::verbatim(&self.id)),
            self.agent().map(Phrase::verbatim),
            self.lane.as_ref().filter(|_| !self.run_here).map(|lane| say!("fact.watched", lane = lane)),
            self.grant().map(|grant| say!("fact.worker", name = &grant.worker)),
            self.state().map(|state| say!("fact.state", value = state.label())),
            self.status().map(|status| say!("fact.status", value = status.label())),
            self.verdict().map(|verdict| say!("fact.verdict", value = verdict.label())),
            self.exit().phrase(),
            self.asked().and_then(|request| request.due).map(|due| say!("fact.due", value = due)),
            self.session().map(|session| say!("fact.session", value = session)),
            Some(self.usage().phrases().collect::<Vec<_>>()).filter(|parts| !parts.is_empty()).map(Phrase::list),
            self.service().filter(|service| service.retries > 0).map(|service| say!("fact.retry", n = service.retries)),
            self.superseded_by.as_ref().map(|latest| say!("fact.superseded", value = latest)),
            (self.tray == Some(Tray::Edit)).then(|| say!("fact.edit")),
            self.assignment().filter(|assignment| assignment.by_rules).map(|_| say!("fact.by_rules")),
            self.expires_at()
                .or_else(|| self.on_result.applied()?.what.expires_at)
                .map(|at| say!("fact.expires", value = format!("{at:.0}"))),
            self.waits_for().map(|id| say!("fact.waits_for", id = id)),
            self.is_sample().then(|| say!("fact.sample")),
        ];
        facts.into_iter().flatten().collect()
    }

    pub fn status(&self) -> Option<&Word<Status>> {
        self.answered()?.status.as_ref()
    }

    pub fn verdict(&self) -> Option<&Word<Verdict>> {
        let verdict = self.answered()?.verdict(self.agent())?;
        // A step that builds passes its own page, which is no review.
        let builds = self.assignment().is_some_and(|assignment| assignment.kind == StepKind::Build);
        if builds && *verdict == Word::Known(Verdict::Pass) { None } else { Some(verdict) }
    }

    /// Whether a verdict makes its hold the owner's. A review step's verdict is about other work.
    pub fn starts_escalated(&self) -> bool {
        let of_record = match self.ticket().map(|ticket| &ticket.part) {
            Some(Part::Check { verdict, .. } | Part::Result { verdict: Some(verdict), .. }) => Some(*verdict),
            _ => None,
        };
        let own = self.verdict().and_then(Word::known).filter(|_| !self.is_review());
        [of_record, own].contains(&Some(Verdict::Escalate))
    }

    pub fn exit(&self) -> Exit {
        self.recorded().map(|file| file.exit).unwrap_or_default()
    }

    pub fn agent(&self) -> Option<&AgentName> {
        let asked = || self.asked()?.agent.as_ref();
        self.recorded().and_then(|file| file.agent.as_ref()).or_else(asked).or_else(|| self.answered()?.agent.as_ref())
    }

    pub fn task(&self) -> Option<&TaskId> {
        self.asked().and_then(|request| request.task.as_ref()).or_else(|| self.recorded()?.task_id.as_ref())
    }

    pub fn session(&self) -> Option<&str> {
        self.recorded().and_then(|file| file.session_id.as_deref()).or_else(|| self.answered()?.session.as_deref())
    }

    pub fn revision(&self) -> Option<u32> {
        self.asked().map_or_else(|| self.id.split().1, |request| request.revision)
    }

    pub fn title(&self) -> &str {
        let answered = || self.answered()?.title.as_deref();
        self.asked().and_then(|request| request.title.as_deref()).or_else(answered).unwrap_or(&self.id)
    }

    pub fn risk(&self) -> Option<Risk> {
        self.asked().and_then(|request| request.risk).max(self.answered().and_then(|response| response.risk))
    }

    /// What a person should weigh, though none of it raises a hold.
    pub fn risks(&self) -> Vec<Phrase> {
        let exit = self.exit();
        let ended = exit.abnormal().and(exit.phrase()).filter(|_| self.answered().is_some_and(|r| r.is(Status::Done)));
        let rated = (self.risk() == Some(Risk::High)).then(|| say!("risky.high"));
        let notices = self.service().into_iter().flat_map(|service| &service.notices).map(Phrase::verbatim);
        let ignored = self.asked().into_iter().flat_map(|request| &request.warnings).map(|flaw| flaw.cause.clone());
        let read_as = |entry: &Shortened| say!("risky.shortened", written = &entry.written, name = &entry.name);
        rated
            .into_iter()
            .chain(self.shortened.iter().map(read_as))
            .chain(ended.map(|exit| say!("risky.exit", exit = exit)))
            .chain(notices)
            .chain(ignored)
            .collect()
    }

    /// Whether Sophie wrote its list of artifacts, as for a task's result or an operator's edit.
    pub fn is_answered_by_sophie(&self) -> bool {
        self.is_record() || self.tray == Some(Tray::Edit)
    }

    pub fn is_sample(&self) -> bool {
        self.answered().is_some_and(|response| response.sample)
    }

    pub fn created(&self) -> Timestamp {
        self.request.as_ref().map_or_else(|| self.updated(), |filed| filed.doc.created.unwrap_or(filed.modified))
    }

    /// When the dispatcher or the worker last said anything.
    pub fn updated(&self) -> Timestamp {
        let recorded = self.state_file.as_ref().map(|filed| filed.doc.updated_at.unwrap_or(filed.modified));
        let answered = || self.response.as_ref().map(|filed| filed.modified);
        recorded.or_else(answered).or_else(|| self.request.as_ref().map(|_| self.created())).unwrap_or_default()
    }

    pub fn histories(&self) -> [(HoldId, &History); 2] {
        [(HoldId::on_stop(&self.id), &self.on_stop), (HoldId::on_result(&self.id), &self.on_result)]
    }

    /// The records of both its holds, oldest first.
    pub fn records(&self) -> Vec<&Arc<Record>> {
        let mut records: Vec<_> = [&self.on_stop, &self.on_result]
            .iter()
            .flat_map(|history| &history.records)
            .filter_map(|(_, record)| record.as_ref())
            .collect();
        records.sort_by_key(|record| record.at);
        records
    }

    pub fn history(&self, hold: &HoldId) -> &History {
        if **hold == *self.id { &self.on_result } else { &self.on_stop }
    }
}

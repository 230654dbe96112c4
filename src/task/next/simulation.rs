//! A task that exists only in memory, with stand-ins for the hub's writes, the workers and the
//! operator. Each `roll` is a random byte that chooses what a worker or the operator does.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::{TaskEffect, next_effects};
use crate::base::digest::{Digest, Manifest};
use crate::base::id::{AgentName, RequestId, TaskId};
use crate::base::stored_document::StoredDocument;
use crate::base::vocabulary::State;
use crate::document::contract::Contract;
use crate::document::decision::{Decision, DecisionVerb, HoldEvent, HoldHistory, HoldRecord};
use crate::document::guard::{MetStopCondition, ReviewTrigger, StopCondition};
use crate::document::request::Request;
use crate::document::response::Response;
use crate::document::ticket::{
    Action, HubTicket, Intake, ReworkFault, ReworkFaultKind, StepFindings, TicketKind,
};
use crate::queue::attempt::Attempt;
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::item::QueueItem;
use crate::queue::state::{FailureCause, StateFile};
use crate::queue::task::{INTAKE, RESULT, Task};
use crate::workspace::layout::RequestFolder;

const TASK_ID: &str = "20260101-t";
const MAX_ROUNDS: usize = 8;

pub struct SimulatedTask {
    pub task: Task,
    pub action: Option<Action>,
}

/// What an attempt leaves behind.
#[derive(Default)]
struct AttemptOutcome {
    cause: Option<FailureCause>,
    /// The text of the response, which is empty if there is none.
    response: &'static str,
    findings: StepFindings,
}

impl SimulatedTask {
    /// Returns a task that has just been submitted.
    pub fn new(contract: Contract, intake: Intake, action: Option<Action>) -> Self {
        let ticket = HubTicket {
            part: TicketKind::Intake(intake.clone()),
            after: Vec::new(),
        };
        let task = Task {
            id: TaskId::new(TASK_ID).unwrap(),
            contract,
            intake,
            items: Vec::new(),
        };
        let mut simulation = Self { task, action };
        simulation.add_attempt(INTAKE, 1, ticket, None);
        simulation
    }

    pub fn next_effects(&self) -> Vec<TaskEffect> {
        next_effects(&self.task, self.action.as_ref())
    }

    pub fn queued(&self) -> Vec<RequestId> {
        self.task
            .attempts()
            .filter(|attempt| attempt.has_state(State::Queued) && attempt.superseded_by.is_none())
            .map(|attempt| attempt.id.clone())
            .collect()
    }

    pub fn held(&self) -> Vec<QueueItem> {
        self.task
            .items
            .iter()
            .filter(|item| item.hold.is_some())
            .cloned()
            .collect()
    }

    /// Applies effects until none are left. With `crash_after`, the first round is interrupted
    /// after that many effects.
    pub fn reconcile(&mut self, mut crash_after: Option<usize>) {
        for _ in 0..MAX_ROUNDS {
            let mut effects = self.next_effects();
            if effects.is_empty() {
                return;
            }
            if let Some(count) = crash_after.take() {
                effects.truncate(count);
            }
            for effect in &effects {
                self.apply_effect(effect.clone());
            }

            // A second dispatcher that had seen the same files writes nothing new.
            let before = self.task.clone();
            for effect in effects {
                if effect != TaskEffect::RedoIntake {
                    self.apply_effect(effect);
                }
            }
            assert!(self.task == before);
        }
        panic!("it does not come to rest: {:?}", self.next_effects());
    }

    pub fn run_worker(&mut self, id: &RequestId, roll: u8) {
        let attempt = self.task.attempt(id).unwrap();
        if attempt.action().is_some() {
            assert!(
                self.task.release_authorizing(attempt).is_some(),
                "{id} is queued without a release"
            );
        }
        let outcome = worker_outcome(attempt, roll);
        let state = match outcome.cause {
            Some(_) => State::Failed,
            None => State::Succeeded,
        };
        self.finish_attempt(id, state, outcome);
    }

    /// Decides the item's hold, and applies the decision.
    pub fn decide(&mut self, item: &QueueItem, roll: u8) {
        let attempt = &item.attempt;
        let hold = item.hold.as_ref().unwrap();
        let verb = match roll % 12 {
            0 => DecisionVerb::Reject,
            1..=3 if hold.is_reworkable => DecisionVerb::Rework,
            _ => hold.allowed_verbs()[0],
        };
        let release = hold.outcome(verb) == DecisionOutcome::Release;
        assert!(
            !release || attempt.goal == self.task.goal_id(RESULT),
            "only a result is released"
        );

        let history = applied_history(&attempt.id, hold, verb);
        self.update_attempt(&attempt.id, |attempt| {
            if hold.approval_releases {
                attempt.result_history = history;
            } else {
                attempt.stop_history = history;
            }
        });
        if hold.outcome(verb) == DecisionOutcome::NextRevision {
            self.add_next_revision(attempt);
        }
    }

    fn apply_effect(&mut self, effect: TaskEffect) {
        let intake = self.task.latest(INTAKE).unwrap().clone();
        match effect {
            TaskEffect::RedoIntake => self.add_next_revision(&intake),
            TaskEffect::StartStep(start) => {
                self.add_attempt(&start.name, start.revision, start.ticket, start.step.agent);
            }
            TaskEffect::WriteRecord {
                name,
                revision,
                ticket,
            } => {
                self.add_attempt(&name, revision, *ticket, None);
            }
            TaskEffect::CancelAttempt(id) => {
                let outcome = AttemptOutcome {
                    cause: Some(FailureCause::Cancelled),
                    ..AttemptOutcome::default()
                };
                self.finish_attempt(&id, State::Failed, outcome);
            }
            TaskEffect::SetEndState(Some(state)) => {
                self.finish_attempt(&intake.id, state, AttemptOutcome::default());
            }
            TaskEffect::SetEndState(None) => {
                self.update_attempt(&intake.id, |intake| intake.state_file = None);
            }
        }
    }

    fn add_next_revision(&mut self, attempt: &Attempt) {
        let name = attempt.goal.strip_prefix(&format!("{TASK_ID}.")).unwrap();
        let revision = attempt.revision().unwrap() + 1;
        let ticket = attempt.ticket().unwrap().clone();
        self.add_attempt(name, revision, ticket, attempt.agent().cloned());
    }

    /// Adds this revision, unless it exists, in place of the one before it.
    fn add_attempt(
        &mut self,
        name: &str,
        revision: u32,
        ticket: HubTicket,
        agent: Option<AgentName>,
    ) {
        let id = self.task.goal_id(name).request_id(revision).unwrap();
        if self.task.attempt(&id).is_some() {
            return;
        }
        if let Some(previous_id) = self.task.latest(name).map(|previous| previous.id.clone()) {
            self.update_attempt(&previous_id, |previous| {
                previous.superseded_by = Some(id.clone())
            });
        }

        let mut attempt = Attempt::new(id.clone());
        attempt.in_own_lane = true;
        attempt.request_folder = Some(RequestFolder::Inbox);
        if ticket.is_hub_record() {
            attempt.request_folder = Some(RequestFolder::Done);
            if !matches!(ticket.part, TicketKind::Intake(_)) {
                attempt.response_file = Some(stored(Response::parse("status: done").unwrap()));
            }
        }
        attempt.request_file = Some(stored(Request {
            agent,
            approval_required: matches!(ticket.part, TicketKind::Result { .. }),
            ticket: Some(ticket.into()),
            ..Request::parse("Do it", &id).unwrap()
        }));
        self.task.items.push(QueueItem::new(attempt));
    }

    fn finish_attempt(&mut self, id: &RequestId, state: State, outcome: AttemptOutcome) {
        self.update_attempt(id, |attempt| {
            if let Ok(response) = Response::parse(outcome.response) {
                attempt.response_file = Some(stored(response));
            }
            attempt.state_file = Some(stored(StateFile {
                cause: outcome.cause,
                findings: Some(outcome.findings.into()),
                ..StateFile::new(id, state, Timestamp::UNIX_EPOCH)
            }));
        });
    }

    /// Changes an attempt, and derives its hold again.
    fn update_attempt(&mut self, id: &RequestId, change: impl FnOnce(&mut Attempt)) {
        let item = self
            .task
            .items
            .iter_mut()
            .find(|item| item.attempt.id == *id)
            .unwrap();
        change(&mut item.attempt);
        *item = QueueItem::new(item.attempt.clone());
    }
}

/// Shows only the plan, which is what explains a failing case.
impl fmt::Debug for SimulatedTask {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&serde_json::to_string(&self.task.intake.steps).unwrap())
    }
}

/// The low four bits of `roll` choose the outcome, and the others one of three faults.
fn worker_outcome(attempt: &Attempt, roll: u8) -> AttemptOutcome {
    let choice = roll % 16;
    let fault_key = (roll / 16 % 3).to_string();
    let mut outcome = AttemptOutcome {
        response: "status: done",
        ..AttemptOutcome::default()
    };
    match choice {
        0 => {
            outcome.cause = Some(FailureCause::NoAnswer);
            outcome.response = "";
        }
        1 => {
            outcome.cause = Some(FailureCause::Reported);
            outcome.response = "status: blocked";
        }
        _ if attempt.action().is_some() => {}
        _ if attempt.is_review() => return review_outcome(choice, fault_key),
        2..=4 => {
            outcome.cause = Some(FailureCause::Unsupported);
            outcome.findings.fault = Some(ReworkFault {
                kind: ReworkFaultKind::Evidence,
                key: fault_key,
            });
        }
        5 => outcome.response = "status: done\nverdict: ask-back",
        6 => outcome.findings.stops.push(MetStopCondition {
            condition: StopCondition::Commitment,
            seen: String::new(),
        }),
        7 => outcome.response = "status: done\nverdict: pass\napproval_required: true",
        8 => outcome.findings.triggers.push(ReviewTrigger::Judgement),
        _ => {}
    }
    outcome
}

fn review_outcome(choice: u8, fault_key: String) -> AttemptOutcome {
    let mut outcome = AttemptOutcome::default();
    match choice {
        2..=6 => {
            outcome.response = "status: done\nverdict: revise_required";
            outcome.findings.fault = Some(ReworkFault {
                kind: ReworkFaultKind::Review,
                key: fault_key,
            });
        }
        7 => outcome.response = "status: done\nverdict: hold",
        8 => outcome.response = "status: done\nverdict: escalate",
        9 => outcome.response = "status: done\nverdict: splendid",
        _ => outcome.response = "status: done\nverdict: pass",
    }
    outcome
}

/// Returns the history of a hold that has been decided with `verb`, and the decision applied.
fn applied_history(id: &RequestId, hold: &Hold, verb: DecisionVerb) -> HoldHistory {
    let decision = HoldEvent::Decision(Decision {
        annotations: Default::default(),
        inputs: Vec::new(),
        decision: verb,
        kind: hold.kind,
        note: String::new(),
        release: hold.outcome(verb) == DecisionOutcome::Release,
        effective_at: Timestamp::UNIX_EPOCH,
        digest: Digest::from_content(""),
        manifest: Manifest::new(Vec::new()),
        evidence_package: None,
        expires_at: None,
        statement: None,
        signature: None,
    });
    let applied = HoldEvent::Applied {
        of: 1,
        next_request_id: None,
        notify: false,
    };
    let mut records = Vec::new();
    for (number, event) in [(1, decision), (2, applied)] {
        let record = HoldRecord::new(id, &hold.id, "operator", event, Timestamp::UNIX_EPOCH);
        records.push((number, Some(Arc::new(record))));
    }
    HoldHistory::from_records(records, false)
}

fn stored<T>(document: T) -> Arc<StoredDocument<T>> {
    StoredDocument::new(Path::new("file"), Timestamp::UNIX_EPOCH, document)
}

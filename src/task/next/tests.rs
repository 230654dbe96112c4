//! Random plans and random histories, against a world that is only a list of attempts.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use proptest::prelude::*;

use super::{Attempt, RequestId, Step, StepKind, TaskEffect, TicketKind, next_effects};
use crate::base::digest::{Digest, Manifest};
use crate::base::filed::StoredDocument;
use crate::base::id::{AgentName, StepId, TaskId};
use crate::base::vocabulary::State;
use crate::config::registry::Registry;
use crate::document::contract::{Contract, RouteType};
use crate::document::decision::{Decision, DecisionVerb, HoldEvent, HoldHistory, HoldRecord};
use crate::document::guard::{
    GateStrictness, Guard, MetStopCondition, ReviewTrigger, StopCondition,
};
use crate::document::request::Request;
use crate::document::response::Response;
use crate::document::ticket::{
    Action, HubTicket, Intake, ReworkFault, ReworkFaultKind, StepFindings,
};
use crate::queue::hold::DecisionOutcome;
use crate::queue::item::QueueItem;
use crate::queue::state::{FailureCause, StateFile};
use crate::queue::task::*;
use crate::task::plan::{PlanAgents, build_plan};
use crate::workspace::layout::RequestFolder;

fn filed<T>(doc: T) -> Option<Arc<StoredDocument<T>>> {
    Some(StoredDocument::new(
        Path::new("file"),
        Timestamp::UNIX_EPOCH,
        doc,
    ))
}

struct SimulatedTask {
    task: Task,
    action: Option<Action>,
}

impl SimulatedTask {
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
        if let Some(before) = self.task.latest(name).map(|before| before.id.clone()) {
            self.update_attempt(&before, |before| before.superseded_by = Some(id.clone()));
        }
        let (record, result) = (
            ticket.is_hub_record(),
            matches!(ticket.part, TicketKind::Result { .. }),
        );
        let answered = record && !matches!(ticket.part, TicketKind::Intake(_));
        let request = Request {
            agent,
            approval_required: result,
            ticket: Some(ticket.into()),
            ..Request::parse("Do it", &id).unwrap()
        };
        self.task.items.push(QueueItem::new(Attempt {
            request_folder: Some(if record {
                RequestFolder::Done
            } else {
                RequestFolder::Inbox
            }),
            request_file: filed(request),
            response_file: filed(Response::parse("status: done").unwrap()).filter(|_| answered),
            in_own_lane: true,
            ..Attempt::new(id)
        }));
    }

    fn finish_attempt(
        &mut self,
        id: &RequestId,
        state: State,
        cause: Option<FailureCause>,
        response: &str,
        findings: StepFindings,
    ) {
        self.update_attempt(id, |attempt| {
            attempt.response_file = Response::parse(response)
                .ok()
                .and_then(filed)
                .or(attempt.response_file.take());
            attempt.state_file = filed(StateFile {
                cause,
                findings: Some(findings.into()),
                ..StateFile::new(id, state, Timestamp::UNIX_EPOCH)
            });
        });
    }

    fn apply_effect(&mut self, effect: TaskEffect) {
        let intake = self.task.latest(INTAKE).unwrap().clone();
        match effect {
            TaskEffect::RedoIntake => self.add_attempt(
                INTAKE,
                intake.revision().unwrap() + 1,
                intake.ticket().unwrap().clone(),
                None,
            ),
            TaskEffect::StartStep(start) => {
                self.add_attempt(&start.name, start.revision, start.ticket, start.step.agent)
            }
            TaskEffect::WriteRecord {
                name,
                revision,
                ticket,
            } => self.add_attempt(&name, revision, *ticket, None),
            TaskEffect::CancelAttempt(id) => self.finish_attempt(
                &id,
                State::Failed,
                Some(FailureCause::Cancelled),
                "",
                StepFindings::default(),
            ),
            TaskEffect::SetEndState(Some(state)) => {
                self.finish_attempt(&intake.id, state, None, "", StepFindings::default())
            }
            TaskEffect::SetEndState(None) => {
                self.update_attempt(&intake.id, |intake| intake.state_file = None)
            }
        }
    }

    /// With `cut`, the first round is cut off after so many effects, as by a crash.
    fn reconcile(&mut self, mut cut: Option<usize>) {
        for _ in 0..8 {
            let effects = next_effects(&self.task, self.action.as_ref());
            if effects.is_empty() {
                return;
            }
            let done: Vec<_> = effects
                .into_iter()
                .take(cut.take().unwrap_or(usize::MAX))
                .collect();
            done.iter()
                .for_each(|effect| self.apply_effect(effect.clone()));
            // A second dispatcher that had seen the same files writes nothing new.
            let before = self.task.clone();
            done.into_iter()
                .filter(|effect| *effect != TaskEffect::RedoIntake)
                .for_each(|effect| self.apply_effect(effect));
            assert!(self.task == before);
        }
        panic!(
            "it does not come to rest: {:?}",
            next_effects(&self.task, self.action.as_ref())
        );
    }

    fn queued(&self) -> Vec<RequestId> {
        self.task
            .attempts()
            .filter(|attempt| attempt.has_state(State::Queued) && attempt.superseded_by.is_none())
            .map(|attempt| attempt.id.clone())
            .collect()
    }

    fn simulate_worker(&mut self, id: &RequestId, roll: u8) {
        let attempt = self.task.attempt(id).unwrap();
        if attempt.action().is_some() {
            assert!(
                self.task.release_authorizing(attempt).is_some(),
                "{id} is queued without a release"
            );
        }
        let fault = |kind| StepFindings {
            fault: Some(ReworkFault {
                kind,
                key: (roll / 16 % 3).to_string(),
            }),
            ..StepFindings::default()
        };
        let stop = MetStopCondition {
            condition: StopCondition::Commitment,
            seen: String::new(),
        };
        let (cause, response, findings) = match (roll % 16, attempt.is_review()) {
            (0, _) => (Some(FailureCause::NoAnswer), "", StepFindings::default()),
            (1, _) => (
                Some(FailureCause::Reported),
                "status: blocked",
                StepFindings::default(),
            ),
            _ if attempt.action().is_some() => (None, "status: done", StepFindings::default()),
            (2..=6, true) => (
                None,
                "status: done\nverdict: revise_required",
                fault(ReworkFaultKind::Review),
            ),
            (7, true) => (None, "status: done\nverdict: hold", StepFindings::default()),
            (8, true) => (
                None,
                "status: done\nverdict: escalate",
                StepFindings::default(),
            ),
            (9, true) => (
                None,
                "status: done\nverdict: splendid",
                StepFindings::default(),
            ),
            (_, true) => (None, "status: done\nverdict: pass", StepFindings::default()),
            (2..=4, _) => (
                Some(FailureCause::Unsupported),
                "status: done",
                fault(ReworkFaultKind::Evidence),
            ),
            (5, _) => (
                None,
                "status: done\nverdict: ask-back",
                StepFindings::default(),
            ),
            (6, _) => (
                None,
                "status: done",
                StepFindings {
                    stops: vec![stop],
                    ..StepFindings::default()
                },
            ),
            (7, _) => (
                None,
                "status: done\nverdict: pass\napproval_required: true",
                StepFindings::default(),
            ),
            (8, _) => (
                None,
                "status: done",
                StepFindings {
                    triggers: vec![ReviewTrigger::Judgement],
                    ..StepFindings::default()
                },
            ),
            _ => (None, "status: done", StepFindings::default()),
        };
        self.finish_attempt(
            id,
            if cause.is_some() {
                State::Failed
            } else {
                State::Succeeded
            },
            cause,
            response,
            findings,
        );
    }

    fn decide(&mut self, item: &QueueItem, roll: u8) {
        let (attempt, hold) = (&item.attempt, item.hold.as_ref().unwrap());
        let verb = match roll % 12 {
            0 => DecisionVerb::Reject,
            1..=3 if hold.reworkable => DecisionVerb::Rework,
            _ => hold.allowed_verbs()[0],
        };
        let (release, manifest) = (
            hold.outcome(verb) == DecisionOutcome::Release,
            Manifest::new(Vec::new()),
        );
        assert!(
            !release || attempt.goal == self.task.goal_id(RESULT),
            "only a result is released"
        );
        let decision = Decision {
            decision: verb,
            kind: hold.kind,
            note: String::new(),
            release,
            effective_at: Timestamp::UNIX_EPOCH,
            digest: Digest::from_content(""),
            manifest,
            evidence_package: None,
            expires_at: None,
            statement: None,
            signature: None,
        };
        let record = |event| {
            Some(Arc::new(HoldRecord::new(
                &attempt.id,
                &hold.id,
                "operator",
                event,
                Timestamp::UNIX_EPOCH,
            )))
        };
        let history = HoldHistory::from_records(
            vec![
                (1, record(HoldEvent::Decision(decision))),
                (
                    2,
                    record(HoldEvent::Applied {
                        of: 1,
                        next_request_id: None,
                        notify: false,
                    }),
                ),
            ],
            false,
        );
        self.update_attempt(&attempt.id, |attempt| {
            *(if hold.approval_releases {
                &mut attempt.result_history
            } else {
                &mut attempt.stop_history
            }) = history
        });
        if hold.outcome(verb) == DecisionOutcome::NextRevision {
            let name = attempt.goal.strip_prefix("20260101-t.").unwrap();
            self.add_attempt(
                name,
                attempt.revision().unwrap() + 1,
                attempt.ticket().unwrap().clone(),
                attempt.agent().cloned(),
            );
        }
    }

    fn assert_invariants(&self) {
        let task = &self.task;
        assert_eq!(
            next_effects(task, self.action.as_ref()),
            [],
            "replaying changes nothing"
        );
        let ended = task.latest(INTAKE).unwrap().parsed_state().is_some();
        assert!(
            ended || !self.queued().is_empty() || task.items.iter().any(|item| item.hold.is_some()),
            "it hangs: {task:#?}"
        );
        assert!(
            task.latest(ACTION).is_none() || task.released_result().is_some(),
            "an action without an approval"
        );
        assert!(
            task.revisions(ACTION)
                .filter(|run| run.has_state(State::Succeeded))
                .count()
                <= 1
        );
        if let Some(result) = task.released_result() {
            let covered = result.ticket().unwrap().subjects();
            assert!(
                covered
                    .iter()
                    .all(|id| task.attempt(id).unwrap().superseded_by.is_none()),
                "other work was approved"
            );
        }
        let done = task_progress(task.items.iter()) == TaskProgress::Done;
        assert!(
            !(done && (task.contract.approval_required || self.action.is_some())),
            "it ended without its approval"
        );
    }
}

fn any_world() -> impl Strategy<Value = SimulatedTask> {
    let step = (0..7_u8, any::<u8>(), 0..3_usize, any::<bool>());
    (prop::collection::vec(step, 0..6), any::<[bool; 6]>()).prop_map(
        |(shapes, [outward, acts, triggered, model, parallel, guarded])| {
            let (name, id) =
                (|name: &str| AgentName::new(name).unwrap(), |at: usize| StepId::from_name(&format!("s{at}"), 1));
            let step = |(at, (kind, waits, agent, asks)): (usize, (u8, u8, usize, bool))| {
                let kind = [StepKind::Review, StepKind::Review, StepKind::Ask, StepKind::Archive]
                    .get(usize::from(kind))
                    .copied()
                    .unwrap_or(StepKind::Build);
                let agent = (kind == StepKind::Build).then(|| name(["nora", "mason", "scout"][agent]));
                Step {
                    agent,
                    after: (0..at).filter(|before| waits >> before & 1 == 1).map(id).collect(),
                    asks: asks.then(|| id(0)),
                    ..Step::new(id(at), kind)
                }
            };
            let contract = Contract {
                steps: shapes.into_iter().enumerate().map(step).collect(),
                then: Some(["mason", "grace", "archie"].map(name).into()),
                route_type: parallel.then_some(RouteType::ParallelReview),
                reviewers: parallel.then(|| name("vera")).into_iter().collect(),
                approval_required: outward || acts,
                evidence: Some(GateStrictness::Strict),
                ..Contract::default()
            };
            let registry = Registry::from_json(
                r#"{"agents": [{"name": "nora"}, {"name": "mason", "reviewer": "vera"}, {"name": "vera"}]}"#,
            )
            .unwrap();
            let is_built_in = |agent: &AgentName| agent.is_archiver() || (agent.is_reviewer() && !model);
            let steps = build_plan(
                &contract,
                &name("nora"),
                triggered,
                &PlanAgents { registry: &registry, is_built_in: &is_built_in },
            )
            .unwrap();
            let guards = guarded.then(|| Guard::Unclear { project: "p".into() }).into_iter().collect();
            let intake = Intake {
                waits_for: None,
                contract_sha256: Digest::from_content(""),
                why: Default::default(),
                choices: None,
                flaw: None,
                guards,
                stops: Vec::new(),
                triggers: Vec::new(),
                steps,
            };
            let task =
                Task { id: TaskId::new("20260101-t").unwrap(), contract, intake: intake.clone(), items: Vec::new() };
            let mut world =
                SimulatedTask { task, action: acts.then(|| Action { name: "publish".into(), command: Vec::new() }) };
            world.add_attempt(INTAKE, 1, HubTicket { part: TicketKind::Intake(intake), after: Vec::new() }, None);
            world
        },
    )
}

impl std::fmt::Debug for SimulatedTask {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::json!(self.task.intake.steps).to_string())
    }
}

proptest! {
    #![proptest_config(crate::base::assets::seeded_proptest_config())]

    #[test]
    fn every_history_ends_or_waits_and_releases_only_what_a_person_approved(mut world in any_world(), rolls in prop::collection::vec(any::<[u8; 3]>(), 0..60)) {
        for [which, roll, cut] in rolls {
            world.reconcile((cut < 64).then_some(usize::from(cut % 3)));
            world.assert_invariants();
            let (queued, held): (_, Vec<QueueItem>) = (world.queued(), world.task.items.iter().filter(|item| item.hold.is_some()).cloned().collect());
            let at = usize::from(which) % (queued.len() + held.len()).max(1);
            match (queued.get(at), held.get(at.wrapping_sub(queued.len()))) {
                (Some(id), _) => world.simulate_worker(id, roll),
                (_, Some(item)) => world.decide(item, roll),
                _ => break,
            }
        }
    }

    #[test]
    fn left_alone_every_loop_ends(mut world in any_world(), rolls in prop::collection::vec(2..=u8::MAX, 1..8)) {
        for (runs, roll) in rolls.into_iter().cycle().enumerate() {
            world.reconcile(None);
            let Some(id) = world.queued().pop() else { break };
            world.simulate_worker(&id, roll);
            prop_assert!(runs < 30 * world.task.intake.steps.len());
        }
        world.assert_invariants();
    }
}

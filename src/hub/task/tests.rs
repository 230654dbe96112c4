//! Random plans and random histories, against a world that is only a list of attempts.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use proptest::prelude::*;

use super::*;
use crate::model::attempt::Tray;
use crate::model::contract::RouteType;
use crate::model::decision::{Decision, Event, History, Record, Verb};
use crate::model::digest::{Digest, Manifest};
use crate::model::filed::Filed;
use crate::model::guard::{Condition, Stop, Strictness, Trigger};
use crate::model::hold::Outcome;
use crate::model::id::{AgentName, StepId};
use crate::model::registry::Registry;
use crate::model::request::Request;
use crate::model::response::Response;
use crate::model::state::{Cause, StateFile};
use crate::model::ticket::{Action, Fault, FaultKind, Findings, Ticket};
use crate::model::words::State;

fn filed<T>(doc: T) -> Option<Arc<Filed<T>>> {
    Some(Filed::new(Path::new("file"), Timestamp::UNIX_EPOCH, doc))
}

struct World {
    task: Task,
    action: Option<Action>,
}

impl World {
    fn change(&mut self, id: &RequestId, change: impl FnOnce(&mut Attempt)) {
        let item = self.task.items.iter_mut().find(|item| item.attempt.id == *id).unwrap();
        change(&mut item.attempt);
        *item = Item::new(item.attempt.clone());
    }

    fn place(&mut self, name: &str, revision: u32, ticket: Ticket, agent: Option<AgentName>) {
        let id = self.task.goal(name).request(revision).unwrap();
        if self.task.get(&id).is_some() {
            return;
        }
        if let Some(before) = self.task.latest(name).map(|before| before.id.clone()) {
            self.change(&before, |before| before.superseded_by = Some(id.clone()));
        }
        let (record, result) = (ticket.is_record(), matches!(ticket.part, Part::Result { .. }));
        let answered = record && !matches!(ticket.part, Part::Intake(_));
        let request = Request {
            agent,
            approval_required: result,
            ticket: Some(ticket.into()),
            ..Request::read("Do it", &id).unwrap()
        };
        self.task.items.push(Item::new(Attempt {
            tray: Some(if record { Tray::Done } else { Tray::Inbox }),
            request: filed(request),
            response: filed(Response::read("status: done").unwrap()).filter(|_| answered),
            run_here: true,
            ..Attempt::new(id)
        }));
    }

    fn settle(&mut self, id: &RequestId, state: State, cause: Option<Cause>, response: &str, findings: Findings) {
        self.change(id, |attempt| {
            attempt.response = Response::read(response).ok().and_then(filed).or(attempt.response.take());
            attempt.state_file = filed(StateFile {
                cause,
                findings: Some(findings.into()),
                ..StateFile::new(id, state, Timestamp::UNIX_EPOCH)
            });
        });
    }

    fn carry(&mut self, effect: Effect) {
        let intake = self.task.latest(INTAKE).unwrap().clone();
        match effect {
            Effect::Reintake => {
                self.place(INTAKE, intake.revision().unwrap() + 1, intake.ticket().unwrap().clone(), None)
            }
            Effect::Start(start) => self.place(&start.name, start.revision, start.ticket, start.step.agent),
            Effect::Write { name, revision, ticket } => self.place(&name, revision, *ticket, None),
            Effect::Cancel(id) => self.settle(&id, State::Failed, Some(Cause::Cancelled), "", Findings::default()),
            Effect::Mark(Some(state)) => self.settle(&intake.id, state, None, "", Findings::default()),
            Effect::Mark(None) => self.change(&intake.id, |intake| intake.state_file = None),
        }
    }

    /// With `cut`, the first round is cut off after so many effects, as by a crash.
    fn reconcile(&mut self, mut cut: Option<usize>) {
        for _ in 0..8 {
            let effects = next(&self.task, self.action.as_ref());
            if effects.is_empty() {
                return;
            }
            let done: Vec<_> = effects.into_iter().take(cut.take().unwrap_or(usize::MAX)).collect();
            done.iter().for_each(|effect| self.carry(effect.clone()));
            // A second dispatcher that had seen the same files writes nothing new.
            let before = self.task.clone();
            done.into_iter().filter(|effect| *effect != Effect::Reintake).for_each(|effect| self.carry(effect));
            assert!(self.task == before);
        }
        panic!("it does not come to rest: {:?}", next(&self.task, self.action.as_ref()));
    }

    fn queued(&self) -> Vec<RequestId> {
        self.task
            .attempts()
            .filter(|attempt| attempt.is(State::Queued) && attempt.superseded_by.is_none())
            .map(|attempt| attempt.id.clone())
            .collect()
    }

    fn work(&mut self, id: &RequestId, roll: u8) {
        let attempt = self.task.get(id).unwrap();
        if attempt.action().is_some() {
            assert!(self.task.may_act(attempt).is_some(), "{id} is queued without a release");
        }
        let fault =
            |kind| Findings { fault: Some(Fault { kind, key: (roll / 16 % 3).to_string() }), ..Findings::default() };
        let stop = Stop { condition: Condition::Commitment, seen: String::new() };
        let (cause, response, findings) = match (roll % 16, attempt.is_review()) {
            (0, _) => (Some(Cause::NoAnswer), "", Findings::default()),
            (1, _) => (Some(Cause::Reported), "status: blocked", Findings::default()),
            _ if attempt.action().is_some() => (None, "status: done", Findings::default()),
            (2..=6, true) => (None, "status: done\nverdict: revise_required", fault(FaultKind::Review)),
            (7, true) => (None, "status: done\nverdict: hold", Findings::default()),
            (8, true) => (None, "status: done\nverdict: escalate", Findings::default()),
            (9, true) => (None, "status: done\nverdict: splendid", Findings::default()),
            (_, true) => (None, "status: done\nverdict: pass", Findings::default()),
            (2..=4, _) => (Some(Cause::Unsupported), "status: done", fault(FaultKind::Evidence)),
            (5, _) => (None, "status: done\nverdict: ask-back", Findings::default()),
            (6, _) => (None, "status: done", Findings { stops: vec![stop], ..Findings::default() }),
            (7, _) => (None, "status: done\nverdict: pass\napproval_required: true", Findings::default()),
            (8, _) => (None, "status: done", Findings { triggers: vec![Trigger::Judgement], ..Findings::default() }),
            _ => (None, "status: done", Findings::default()),
        };
        self.settle(id, if cause.is_some() { State::Failed } else { State::Succeeded }, cause, response, findings);
    }

    fn decide(&mut self, item: &Item, roll: u8) {
        let (attempt, hold) = (&item.attempt, item.hold.as_ref().unwrap());
        let verb = match roll % 12 {
            0 => Verb::Reject,
            1..=3 if hold.reworkable => Verb::Rework,
            _ => hold.verbs()[0],
        };
        let (release, manifest) = (hold.outcome(verb) == Outcome::Release, Manifest::new(Vec::new()));
        assert!(!release || attempt.goal == self.task.goal(RESULT), "only a result is released");
        let decision = Decision {
            decision: verb,
            kind: hold.kind,
            note: String::new(),
            release,
            effective_at: Timestamp::UNIX_EPOCH,
            digest: Digest::of(""),
            manifest,
            evidence_package: None,
            expires_at: None,
            statement: None,
            signature: None,
        };
        let record =
            |event| Some(Arc::new(Record::new(&attempt.id, &hold.id, "operator", event, Timestamp::UNIX_EPOCH)));
        let history = History::of(
            vec![
                (1, record(Event::Decision(decision))),
                (2, record(Event::Applied { of: 1, next_request_id: None, notify: false })),
            ],
            false,
        );
        self.change(&attempt.id, |attempt| {
            *(if hold.releases { &mut attempt.on_result } else { &mut attempt.on_stop }) = history
        });
        if hold.outcome(verb) == Outcome::NextRevision {
            let name = attempt.goal.strip_prefix("20260101-t.").unwrap();
            self.place(
                name,
                attempt.revision().unwrap() + 1,
                attempt.ticket().unwrap().clone(),
                attempt.agent().cloned(),
            );
        }
    }

    fn check(&self) {
        let task = &self.task;
        assert_eq!(next(task, self.action.as_ref()), [], "replaying changes nothing");
        let ended = task.latest(INTAKE).unwrap().recorded().is_some();
        assert!(
            ended || !self.queued().is_empty() || task.items.iter().any(|item| item.hold.is_some()),
            "it hangs: {task:#?}"
        );
        assert!(task.latest(ACTION).is_none() || task.released().is_some(), "an action without an approval");
        assert!(task.revisions(ACTION).filter(|run| run.is(State::Succeeded)).count() <= 1);
        if let Some(result) = task.released() {
            let covered = result.ticket().unwrap().subjects();
            assert!(covered.iter().all(|id| task.get(id).unwrap().superseded_by.is_none()), "other work was approved");
        }
        let done = progress(task.items.iter()) == Progress::Done;
        assert!(!(done && (task.contract.approval_required || self.action.is_some())), "it ended without its approval");
    }
}

fn any_world() -> impl Strategy<Value = World> {
    let step = (0..7_u8, any::<u8>(), 0..3_usize, any::<bool>());
    (prop::collection::vec(step, 0..6), any::<[bool; 6]>()).prop_map(
        |(shapes, [outward, acts, triggered, model, parallel, guarded])| {
            let (name, id) =
                (|name: &str| AgentName::new(name).unwrap(), |at: usize| StepId::after(&format!("s{at}"), 1));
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
                evidence: Some(Strictness::Strict),
                ..Contract::default()
            };
            let registry = Registry::from_json(
                r#"{"agents": [{"name": "nora"}, {"name": "mason", "reviewer": "vera"}, {"name": "vera"}]}"#,
            )
            .unwrap();
            let is_built_in = |agent: &AgentName| agent.is_archiver() || (agent.is_reviewer() && !model);
            let steps =
                plan(&contract, &name("nora"), triggered, &Staff { registry: &registry, is_built_in: &is_built_in })
                    .unwrap();
            let guards = guarded.then(|| Guard::Unclear { project: "p".into() }).into_iter().collect();
            let intake = Intake {
                waits_for: None,
                contract_sha256: Digest::of(""),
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
                World { task, action: acts.then(|| Action { name: "publish".into(), command: Vec::new() }) };
            world.place(INTAKE, 1, Ticket { part: Part::Intake(intake), after: Vec::new() }, None);
            world
        },
    )
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&serde_json::json!(self.task.intake.steps).to_string())
    }
}

proptest! {
    #![proptest_config(crate::model::seeded())]

    #[test]
    fn every_history_ends_or_waits_and_releases_only_what_a_person_approved(mut world in any_world(), rolls in prop::collection::vec(any::<[u8; 3]>(), 0..60)) {
        for [which, roll, cut] in rolls {
            world.reconcile((cut < 64).then_some(usize::from(cut % 3)));
            world.check();
            let (queued, held): (_, Vec<Item>) = (world.queued(), world.task.items.iter().filter(|item| item.hold.is_some()).cloned().collect());
            let at = usize::from(which) % (queued.len() + held.len()).max(1);
            match (queued.get(at), held.get(at.wrapping_sub(queued.len()))) {
                (Some(id), _) => world.work(id, roll),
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
            world.work(&id, roll);
            prop_assert!(runs < 30 * world.task.intake.steps.len());
        }
        world.check();
    }
}

//! Property tests that take random plans through random histories.

use proptest::prelude::*;

use super::simulation::SimulatedTask;
use crate::base::digest::Digest;
use crate::base::id::{AgentName, StepId};
use crate::base::property_tests::seeded_proptest_config;
use crate::base::vocabulary::State;
use crate::config::registry::Registry;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::{GateStrictness, Guard};
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::{Action, Intake};
use crate::queue::task::{ACTION, INTAKE, TaskProgress, task_progress};
use crate::task::plan::{PlanAgents, build_plan};

const REGISTRY: &str =
    r#"{"agents": [{"name": "nora"}, {"name": "mason", "reviewer": "vera"}, {"name": "vera"}]}"#;

proptest! {
    #![proptest_config(seeded_proptest_config())]

    #[test]
    fn every_history_ends_or_waits_and_releases_only_what_a_person_approved(
        mut simulation in any_task(),
        rolls in prop::collection::vec(any::<[u8; 3]>(), 0..60),
    ) {
        for [choice, roll, crash] in rolls {
            // One pass in four is interrupted.
            let crash_after = match crash {
                0..64 => Some(usize::from(crash % 3)),
                _ => None,
            };
            simulation.reconcile(crash_after);
            assert_invariants(&simulation);

            let queued = simulation.queued();
            let held = simulation.held();
            if queued.is_empty() && held.is_empty() {
                break;
            }
            let index = usize::from(choice) % (queued.len() + held.len());
            match queued.get(index) {
                Some(id) => simulation.run_worker(id, roll),
                None => simulation.decide(&held[index - queued.len()], roll),
            }
        }
    }

    #[test]
    fn left_alone_every_loop_ends(
        mut simulation in any_task(),
        rolls in prop::collection::vec(2..=u8::MAX, 1..8),
    ) {
        for (runs, roll) in rolls.into_iter().cycle().enumerate() {
            simulation.reconcile(None);
            let Some(id) = simulation.queued().pop() else { break };
            simulation.run_worker(&id, roll);
            prop_assert!(runs < 30 * simulation.task.intake.steps.len());
        }
        assert_invariants(&simulation);
    }
}

fn assert_invariants(simulation: &SimulatedTask) {
    let task = &simulation.task;
    assert_eq!(simulation.next_effects(), [], "replaying changes nothing");

    let has_ended = task.latest(INTAKE).unwrap().parsed_state().is_some();
    let is_held = task.items.iter().any(|item| item.hold.is_some());
    assert!(
        has_ended || !simulation.queued().is_empty() || is_held,
        "it hangs: {task:#?}"
    );

    assert!(
        task.latest(ACTION).is_none() || task.released_result().is_some(),
        "an action without an approval"
    );
    let successful_actions = task
        .revisions(ACTION)
        .filter(|run| run.has_state(State::Succeeded));
    assert!(successful_actions.count() <= 1);

    if let Some(result) = task.released_result() {
        for id in result.ticket().unwrap().subjects() {
            let work = task.attempt(id).unwrap();
            assert!(work.superseded_by.is_none(), "other work was approved");
        }
    }

    let is_done = task_progress(task.items.iter()) == TaskProgress::Done;
    let needs_approval = task.contract.approval_required || simulation.action.is_some();
    assert!(
        !(is_done && needs_approval),
        "it ended without its approval"
    );
}

/// The random numbers that one step of a contract is made from.
#[derive(Debug)]
struct StepShape {
    kind: u8,
    /// Bit `n` says whether the step waits for step `n`.
    waits_for: u8,
    builder: usize,
    asks_first_step: bool,
}

fn any_task() -> impl Strategy<Value = SimulatedTask> {
    let shape = (0..7_u8, any::<u8>(), 0..3_usize, any::<bool>()).prop_map(
        |(kind, waits_for, builder, asks_first_step)| StepShape {
            kind,
            waits_for,
            builder,
            asks_first_step,
        },
    );
    let shapes = prop::collection::vec(shape, 0..6);
    (shapes, any::<[bool; 6]>()).prop_map(|(shapes, flags)| task_from(&shapes, flags))
}

fn task_from(shapes: &[StepShape], flags: [bool; 6]) -> SimulatedTask {
    let [
        is_outward,
        has_action,
        needs_review,
        grace_has_model,
        is_parallel,
        is_guarded,
    ] = flags;

    let mut contract = Contract {
        steps: shapes
            .iter()
            .enumerate()
            .map(|(index, shape)| step_from(index, shape))
            .collect(),
        then: Some(["mason", "grace", "archie"].map(agent).into()),
        approval_required: is_outward || has_action,
        evidence: Some(GateStrictness::Strict),
        ..Contract::default()
    };
    if is_parallel {
        contract.route_type = Some(RouteType::ParallelReview);
        contract.reviewers.push(agent("vera"));
    }

    let agents = PlanAgents {
        registry: &Registry::from_json(REGISTRY).unwrap(),
        is_built_in: &|name| name.is_archiver() || (name.is_reviewer() && !grace_has_model),
    };
    let mut intake = Intake {
        waits_for: None,
        approved_guards: Vec::new(),
        awaits_reading: false,
        kept_guards: Vec::new(),
        question: None,
        contract_sha256: Digest::from_content(""),
        why: Default::default(),
        choices: None,
        flaw: None,
        guards: Vec::new(),
        stops: Vec::new(),
        triggers: Vec::new(),
        steps: build_plan(&contract, &agent("nora"), needs_review, &agents).unwrap(),
    };
    if is_guarded {
        intake.guards.push(Guard::Unclear {
            project: "p".into(),
        });
    }

    let mut action = None;
    if has_action {
        action = Some(Action {
            name: "publish".into(),
            command: Vec::new(),
        });
    }
    SimulatedTask::new(contract, intake, action)
}

fn step_from(index: usize, shape: &StepShape) -> Step {
    let kind = match shape.kind {
        0 | 1 => StepKind::Review,
        2 => StepKind::Ask,
        3 => StepKind::Archive,
        _ => StepKind::Build,
    };
    let mut step = Step::new(step_id(index), kind);
    if kind == StepKind::Build {
        step.agent = Some(agent(["nora", "mason", "scout"][shape.builder]));
    }
    step.after = (0..index)
        .filter(|earlier| shape.waits_for & (1 << earlier) != 0)
        .map(step_id)
        .collect();
    if shape.asks_first_step {
        step.asks = Some(step_id(0));
    }
    step
}

fn agent(name: &str) -> AgentName {
    AgentName::new(name).unwrap()
}

fn step_id(index: usize) -> StepId {
    StepId::from_name(&format!("s{index}"), 1)
}

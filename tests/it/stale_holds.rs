//! A hold closes when no decision on it could have an effect any more.

use crate::support::queue::WAIT;
use crate::support::{Bench, until};

/// A worker that notes its supervisor's process id, asks a question and waits for the decision.
const ASKS_AND_WAITS: &str = r#"echo $PPID > supervisor; "$SOPHIE" ask "Deploy?" --wait"#;

/// Waits until the worker's question is held.
fn until_asked(bench: &Bench) {
    until("the question is raised", || {
        bench
            .holds()
            .iter()
            .any(|hold| hold.starts_with("ask-deploy"))
    });
}

/// Asserts that the worker's question is not held and cannot be approved.
#[track_caller]
fn assert_question_is_closed(bench: &Bench) {
    assert!(
        !bench
            .holds()
            .iter()
            .any(|hold| hold.starts_with("ask-deploy")),
        "{:?}",
        bench.holds()
    );
    assert_eq!(bench.refusal(&["approve", "ask-deploy"]), "1 expired");
}

#[test]
fn a_workers_question_closes_when_its_attempt_is_cancelled() {
    let bench = Bench::working(ASKS_AND_WAITS);
    bench.enqueue("a");
    let dispatcher = bench.dispatcher();
    until_asked(&bench);
    drop(dispatcher);
    bench.ok(&["cancel", "a.r1"]);
    assert_question_is_closed(&bench);
}

#[test]
fn a_workers_question_closes_when_its_supervisor_is_killed() {
    let bench = Bench::working(ASKS_AND_WAITS);
    bench.enqueue("a");
    let _dispatcher = bench.dispatcher();
    until_asked(&bench);
    bench.shell("kill -9 $(cat supervisor)");
    bench.until_state("a.r1", "failed");
    assert_question_is_closed(&bench);
}

#[test]
fn no_question_is_left_open_by_an_attempt_that_times_out() {
    let bench = Bench::working_with("timeout = '2s'", r#""$SOPHIE" ask "Deploy?"; sleep 100"#);
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.holds(), ["a.r1 stop"]);
}

#[test]
fn a_question_that_a_worker_leaves_behind_with_its_answer_stays_open() {
    let bench = Bench::working(r#""$SOPHIE" ask "Deploy?" >&2; echo Asked."#);
    bench.enqueue("a");
    bench.drain();
    bench.ok(&["approve", "ask-deploy"]);
}

/// Submits a task whose steps `a`, `b` and `c` run side by side and all end blocked. Returns the
/// bench and the id of the task.
fn bench_with_blocked_steps() -> (Bench, String) {
    let bench = Bench::hub_with("[dispatch]\nslots = 3");
    bench.says("scout", "status: blocked");
    bench.write(
        "plan.yaml",
        "- {id: a, agent: scout, after: []}\n- {id: b, agent: scout, after: []}\n- {id: c, agent: scout, after: []}",
    );
    let task = bench.submit(&["Count the pears", "--plan", "plan.yaml"]);
    (bench, task)
}

#[test]
#[ignore = "a long run"]
fn ending_a_task_closes_its_other_holds() {
    for (verb, part) in [
        ("reject", "a.r1"),
        ("dismiss", "a.r1"),
        ("cancel", "intake.r1"),
    ] {
        let (bench, task) = bench_with_blocked_steps();
        bench.drain();
        assert_eq!(bench.holds().len(), 3);
        let reason = if verb == "reject" {
            &["-m", "No"][..]
        } else {
            &[]
        };
        bench.ok(&[&[verb, &format!("{task}.{part}")], reason].concat());
        assert_eq!(
            (bench.holds(), bench.progress(&task)),
            (vec![], "stopped".into()),
            "{verb}"
        );
        assert_eq!(
            bench.refusal(&["approve", &format!("{task}.b.r1"), "-m", "Go"]),
            "1 task_stopped"
        );
        bench.ok(&["audit", "--verify"]);
    }
}

#[test]
fn the_holds_of_a_stopped_task_open_again_when_it_is_taken_up() {
    let (bench, task) = bench_with_blocked_steps();
    bench.script("c.r1", WAIT);
    let _dispatcher = bench.dispatcher();
    until("two steps are held", || bench.holds().len() == 2);
    bench.ok(&["cancel", &format!("{task}.c.r1")]);
    until("their holds close", || bench.holds().is_empty());
    bench.ok(&["retry", &format!("{task}.c.r1")]);
    until("all three are held", || bench.holds().len() == 3);
}

#[test]
fn cancel_ends_a_task_that_has_several_holds() {
    let (bench, task) = bench_with_blocked_steps();
    bench.drain();
    bench.ok(&["cancel", &task]);
    assert_eq!(
        (bench.holds(), bench.progress(&task)),
        (vec![], "stopped".into())
    );
}

#[test]
fn a_workers_question_closes_when_the_worker_fails() {
    for end in [
        "exit 1",
        "echo 'status: failed'",
        "echo 'status: partial'; exit 1",
    ] {
        let bench = Bench::working(&format!(
            "\"$SOPHIE\" ask 'Deploy?' >&2; echo Asked.; {end}"
        ));
        bench.enqueue("a");
        bench.drain();
        assert_question_is_closed(&bench);
    }
}

#[test]
fn a_blocked_workers_question_stays_open_until_its_attempt_is_rejected() {
    let bench = Bench::working(r#""$SOPHIE" ask "Deploy?" >&2; echo 'status: blocked'"#);
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.holds().len(), 2);
    bench.ok(&["reject", "a.r1", "-m", "No"]);
    assert_question_is_closed(&bench);
}

//! Passing faults, and faults that pause a whole runner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::mock::{Mock, Reply};
use crate::support::{Bench, Ran, until};

#[test]
fn a_passing_fault_is_tried_again_as_a_new_request_until_the_retries_are_used_up() {
    let mock = Mock::always(Reply::status(503));
    let bench = Bench::with_endpoint(&mock, "retries = 2\nretry_after = \"10ms\"", "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    until("it is held", || !bench.holds().is_empty());
    assert_eq!(
        bench.columns("list", &["request_id", "cause"]),
        ["a.r1 unavailable", "a.r2 unavailable", "a.r3 unavailable"]
    );
    assert_eq!((bench.holds(), mock.calls().len()), (vec!["a.r3 stop".into()], 3));
}

#[test]
fn the_wait_doubles_with_each_retry() {
    let bench = Bench::working_with("retry_after = \"1h\"", "exit 75");
    bench.enqueue("a");
    let minutes = ["a.r1", "a.r2", "a.r3"].map(|id| {
        bench.drain();
        let name = format!("orchestration/tasks/{id}/state.json");
        let mut state = bench.read_json(&name);
        let moment = |key| bench.facts(id, &[key]).parse::<jiff::Timestamp>().unwrap();
        let wait = moment("retry_at").duration_since(moment("updated_at"));
        state["service"]["retry_at"] = state["updated_at"].clone();
        bench.write(&name, state.to_string());
        (wait.as_secs() + 300) / 600 * 10
    });
    assert_eq!(minutes, [60, 120, 240]);
}

#[test]
fn a_retry_waits_for_its_time_across_a_restart_and_raises_no_hold() {
    let bench = Bench::working_with("retry_after = \"1h\"", "exit 75");
    bench.enqueue("a");
    bench.drain();
    bench.drain();
    assert_eq!(bench.columns("list", &["request_id", "state"]), ["a.r1 failed", "a.r2 queued"]);
    assert_eq!((bench.lines("runs").len(), bench.holds().len()), (1, 0));
}

#[test]
fn a_task_whose_step_only_waits_is_queued_and_not_running() {
    let bench = Bench::hub_with("[dispatch]\nretry_after = \"1h\"");
    bench.script("scout", "exit 75");
    bench.task(&["Collect the news"]);
    assert_eq!(bench.columns("tasks", &["progress"]), ["queued"]);
}

#[test]
fn a_step_that_is_retried_keeps_its_task_going() {
    let bench = Bench::hub_with("[dispatch]\nretry_after = \"0s\"");
    bench.script("scout.r1", "exit 75");
    let id = bench.task(&["Collect the news"]);
    assert_eq!(
        (bench.steps(&id), bench.kinds()),
        (vec!["scout.r1".into(), "scout.r2".into(), "archie.r1".into()], vec![])
    );
}

#[test]
fn a_supervisor_that_is_killed_at_any_write_leaves_one_retry_or_one_hold() {
    for at in 1.. {
        let bench = Bench::working_with("retry_after = \"1h\"", "exit 75");
        bench.enqueue("a");
        let mut supervisor = bench.command(&["supervise", "orchestration/main/inbox/a.r1-request.md"]);
        let ran = Ran::of(supervisor.env("SOPHIE_TEST_CRASH_AT", at.to_string()));
        bench.drain();
        assert_eq!(bench.names("orchestration/main/inbox").len() + bench.holds().len(), 1, "at {at}");
        assert!(bench.lines("runs").len() <= 1, "at {at}");
        if ran.code == 0 {
            return assert!(at > 4);
        }
    }
}

#[test]
fn a_quota_with_fifty_queued_pauses_the_runner_across_a_restart_behind_one_hold() {
    let has_quota = Arc::new(AtomicBool::new(false));
    let seen = has_quota.clone();
    let mock = Mock::new(move |_| if seen.load(Ordering::SeqCst) { Reply::text("Fine") } else { Reply::status(429) });
    let bench = Bench::with_endpoint(&mock, "slots = 4", "[runners.other]\ncommand = [\"echo\", \"Fine\"]");
    for number in 0..50 {
        bench.write_old(&format!("orchestration/main/inbox/job{number}-request.md"), "# Work\n");
    }
    bench.drain();
    let calls = mock.calls().len();
    assert!(calls <= 4, "{calls}");

    std::fs::remove_dir_all(bench.path(".sophie")).unwrap();
    bench.enqueue_body("free", "# Work\n", &["--to", "other"]);
    assert!(bench.run(&["run", "--until-idle"]).stderr.contains("The runner local is paused"));
    assert_eq!((bench.kinds(), mock.calls().len()), (vec!["stop".into()], calls));
    assert_eq!(bench.facts("free", &["state"]), "succeeded");

    has_quota.store(true, Ordering::SeqCst);
    bench.then("approve", &bench.columns("pending", &["id"])[0], "Topped up");
    assert_eq!(bench.columns("list", &["state"]).iter().filter(|state| *state == "succeeded").count(), 51);
    assert!(bench.holds().is_empty() && mock.calls().iter().all(|call| !call.text().contains("Topped up")));
}

#[test]
fn several_dispatchers_raise_one_hold_for_a_failed_login() {
    let mock = Mock::always(Reply::status(401));
    let bench = Bench::with_endpoint(&mock, "slots = 6", "");
    for number in 0..12 {
        bench.write_old(&format!("orchestration/main/inbox/job{number}-request.md"), "# Work\n");
    }
    let runs = ["one", "two", "three"].map(|name| bench.background(&["run", "--until-idle"], name));
    assert_eq!(runs.map(|run| run.code()), [Some(0); 3]);
    bench.drain();
    assert_eq!(bench.kinds(), ["stop"]);
    assert_eq!(bench.names("orchestration/main/inbox").len(), 11);
}

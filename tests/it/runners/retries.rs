//! Passing faults, which are retried, and faults that pause a whole runner.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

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
    assert_eq!(
        (bench.holds(), mock.calls().len()),
        (vec!["a.r3 stop".into()], 3)
    );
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
    assert_eq!(
        bench.columns("list", &["request_id", "state"]),
        ["a.r1 failed", "a.r2 queued"]
    );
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
        (
            vec!["scout.r1".into(), "scout.r2".into(), "archie.r1".into()],
            vec![]
        )
    );
}

#[test]
fn a_supervisor_that_is_killed_at_any_write_leaves_one_retry_or_one_hold() {
    for at in 1.. {
        let bench = Bench::working_with("retry_after = \"1h\"", "exit 75");
        bench.enqueue("a");
        let mut supervisor =
            bench.command(&["supervise", "orchestration/main/inbox/a.r1-request.md"]);
        let ran = Ran::of(supervisor.env("SOPHIE_TEST_CRASH_AT", at.to_string()));
        bench.drain();
        assert_eq!(
            bench.names("orchestration/main/inbox").len() + bench.holds().len(),
            1,
            "at {at}"
        );
        assert!(bench.lines("runs").len() <= 1, "at {at}");
        if ran.code == 0 {
            return assert!(at > 4);
        }
    }
}

#[test]
#[ignore = "a long run"]
fn a_quota_with_fifty_queued_pauses_the_runner_across_a_restart_behind_one_hold() {
    let has_quota = Arc::new(AtomicBool::new(false));
    let seen = has_quota.clone();
    let mock = Mock::new(move |_| {
        if seen.load(Ordering::SeqCst) {
            Reply::text("Fine")
        } else {
            Reply::Error(429, "", "insufficient_quota".into())
        }
    });
    let bench = Bench::with_endpoint(
        &mock,
        "slots = 4",
        "[runners.other]\ncommand = [\"echo\", \"Fine\"]",
    );
    for number in 0..50 {
        bench.write_old(
            &format!("orchestration/main/inbox/job{number}-request.md"),
            "# Work\n",
        );
    }
    bench.drain();
    let calls = mock.calls().len();
    assert!(calls <= 4, "{calls}");

    std::fs::remove_dir_all(bench.path(".sophie")).unwrap();
    bench.enqueue_body("free", "# Work\n", &["--to", "other"]);
    assert!(
        bench
            .run(&["run", "--until-idle"])
            .stderr
            .contains("The runner local is paused")
    );
    assert_eq!(
        (bench.kinds(), mock.calls().len()),
        (vec!["stop".into()], calls)
    );
    assert_eq!(bench.facts("free", &["state"]), "succeeded");

    has_quota.store(true, Ordering::SeqCst);
    bench.then(
        "approve",
        &bench.columns("pending", &["id"])[0],
        "Topped up",
    );
    assert_eq!(
        bench
            .columns("list", &["state"])
            .iter()
            .filter(|state| *state == "succeeded")
            .count(),
        51
    );
    assert!(
        bench.holds().is_empty()
            && mock
                .calls()
                .iter()
                .all(|call| !call.text().contains("Topped up"))
    );
}

#[test]
fn several_dispatchers_raise_one_hold_for_a_failed_login() {
    let mock = Mock::always(Reply::status(401));
    let bench = Bench::with_endpoint(&mock, "slots = 6", "");
    for number in 0..12 {
        bench.write_old(
            &format!("orchestration/main/inbox/job{number}-request.md"),
            "# Work\n",
        );
    }
    let runs = ["one", "two", "three"].map(|name| bench.background(&["run", "--until-idle"], name));
    assert_eq!(runs.map(|run| run.code()), [Some(0); 3]);
    bench.drain();
    assert_eq!(bench.kinds(), ["stop"]);
    assert_eq!(bench.names("orchestration/main/inbox").len(), 11);
}

#[test]
fn a_passing_rate_limit_is_waited_out_within_the_call_whether_or_not_it_names_a_time() {
    let mock = Mock::new(|call| match call.number {
        0 => Reply::status(429),
        1 => Reply::Error(429, "retry-after-ms: 20\r\n", "slow down".into()),
        2 => Reply::Error(429, "", "Please try again in 30ms.".into()),
        _ => Reply::text("Fine"),
    });
    let bench = Bench::with_endpoint(&mock, "retries = 0", "");
    assert_eq!(bench.run_request(), "succeeded done null");
    let log = bench.ok(&["log", "a"]);
    assert!(
        ["0.5 s", "0.02 s", "0.03 s"]
            .iter()
            .all(|wait| log.contains(wait)),
        "{log}"
    );
}

#[test]
fn a_wait_of_minutes_is_left_to_the_queue_which_keeps_to_it() {
    let mock = Mock::always(Reply::Error(
        429,
        "Retry-After: 600\r\n",
        "slow down".into(),
    ));
    let bench = Bench::with_endpoint(&mock, "retry_after = \"0s\"", "");
    let before = jiff::Timestamp::now();
    assert_eq!(bench.run_request(), "failed null unavailable");
    let retry_at: jiff::Timestamp = bench.facts("a.r1", &["retry_at"]).parse().unwrap();
    assert!(retry_at.duration_since(before).as_secs() >= 600);
    assert_eq!(
        (
            bench.facts("a.r2", &["state"]),
            bench.holds().len(),
            mock.calls().len()
        ),
        ("queued".into(), 0, 1)
    );
}

/// Has a fake Claude Code report an API error for the request `a`, and then gives the runner the
/// request `b`. Returns each attempt's id and cause.
fn causes_after_api_error(status: u16, message: &str) -> Vec<String> {
    let bench = Bench::with_runner("claude", "retries = 1\nretry_after = \"0s\"", "");
    let failed = json!({ "type": "result", "subtype": "success", "is_error": true, "api_error_status": status, "result": message });
    bench.program(
        "claude",
        &format!("cat > /dev/null; echo '{failed}'; exit 1"),
    );
    bench.run_request();
    bench.program("claude", "exit 3");
    bench.enqueue("b");
    bench.drain();
    bench.columns("list", &["request_id", "cause"])
}

#[test]
fn a_programs_rate_limit_is_retried_and_pauses_the_runner_only_if_it_may_last() {
    assert_eq!(
        causes_after_api_error(429, "No"),
        ["a.r1 unavailable", "a.r2 quota", "b.r1 null"]
    );
    assert_eq!(
        causes_after_api_error(429, "Over the limit of tokens per minute"),
        ["a.r1 unavailable", "a.r2 unavailable", "b.r1 no_answer"]
    );
    assert_eq!(
        causes_after_api_error(403, "Your input was flagged"),
        ["a.r1 api_error", "b.r1 no_answer"]
    );
}

#[test]
fn an_error_about_one_request_holds_only_that_request() {
    for (status, said) in [
        (403, "Your input was flagged"),
        (403, "Forbidden"),
        (429, "Request too large on tokens per min (TPM)"),
        (
            402,
            "This request requires more credits, or fewer max_tokens",
        ),
        (400, "Cannot read 'Find the API key on the billing page'"),
    ] {
        let mock = Mock::new(move |call| match call.number {
            0 => Reply::Error(status, "Retry-After: 1\r\n", said.into()),
            _ => Reply::text("Fine"),
        });
        let bench = Bench::with_endpoint(&mock, "", "");
        assert_eq!(bench.run_request(), "failed null api_error", "{said}");
        bench.enqueue("b");
        bench.drain();
        assert_eq!(
            (bench.facts("b", &["state"]), bench.holds()),
            ("succeeded".into(), vec!["a.r1 stop".into()])
        );
    }
}

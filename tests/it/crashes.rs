//! A SIGKILL at any instant makes nothing run twice, and loses nothing that was acknowledged.

use crate::support::queue::{ASKS, Background, WAIT};
use crate::support::{Bench, Ran, until};

/// Kills `args` just before and just after each of its writes in turn, each time on a new bench.
#[cfg(test_hooks)]
pub fn at_every_write(args: &[&str], set_up: impl Fn() -> Bench, check: impl Fn(&Bench)) {
    for point in 1.. {
        let bench = set_up();
        let ran = Ran::of(
            bench
                .command(args)
                .env("SOPHIE_TEST_CRASH_AT", point.to_string()),
        );
        check(&bench);
        if ran.code == 0 {
            assert!(point > 2, "it was never killed");
            return;
        }
        assert_eq!(ran.code, -1, "point {point}: {ran:?}");
    }
}

#[test]
#[cfg(test_hooks)]
fn a_registrar_that_is_killed_and_called_again_leaves_one_request() {
    let args = ["register", "--goal", "a", "--body", "body.md"];
    let set_up = || {
        let bench = Bench::working("");
        bench.write("body.md", "# Work\n");
        bench
    };
    at_every_write(&args, set_up, |bench| {
        assert_eq!(bench.json(&args)["request_id"], "a.r1");
        assert_eq!(
            bench.columns("list", &["request_id", "state"]),
            ["a.r1 queued"]
        );
        assert!(bench.columns("problems", &["path"]).is_empty());
    });
}

#[test]
#[cfg(test_hooks)]
fn a_supervisor_that_is_killed_leaves_a_result_or_a_hold_and_never_a_second_run() {
    let set_up = || {
        let bench = Bench::working("echo Fine");
        bench.enqueue("a");
        bench
    };
    at_every_write(
        &["supervise", "orchestration/main/inbox/a.r1-request.md"],
        set_up,
        |bench| {
            bench.drain();
            let facts = bench.facts("a", &["state", "cause"]);
            let runs = bench.lines("runs").len();
            let holds = bench.holds().len();
            assert!(
                matches!(
                    (&*facts, runs, holds),
                    ("succeeded null", 1, 0) | ("failed lost", 0..=1, 1)
                ),
                "{facts} {runs}"
            );
            assert_eq!(bench.names("orchestration/main/done"), ["a.r1-request.md"]);
        },
    );
}

#[test]
#[cfg(test_hooks)]
fn a_rework_that_is_killed_makes_one_follow_up_and_tells_the_lane_at_most_once() {
    let args = ["rework", "a", "-m", "Shorter"];
    let set_up = || {
        let bench = Bench::new();
        bench.foreign("a", "succeeded", ASKS);
        bench.write(
            "sophie.toml",
            "[lanes.glm]\non_decision = ['sh', '-c', 'cat >> told']\n",
        );
        bench
    };
    at_every_write(&args, set_up, |bench| {
        if bench.names("orchestration/decisions").is_empty() {
            bench.ok(&args);
        }
        bench.drain();
        assert_eq!(
            bench.names("orchestration/glm/inbox"),
            ["a-request.md", "a.r2-request.md"]
        );
        assert!(bench.holds().is_empty());
        let deliveries = bench.lines("told").len();
        let problems = bench.columns("problems", &["kind"]);
        assert!(
            deliveries == 1 || (deliveries == 0 && problems == ["undelivered"]),
            "{deliveries} {problems:?}"
        );
    });
}

#[test]
#[cfg(test_hooks)]
fn a_lanes_registrar_that_was_cut_off_is_not_called_again() {
    let set_up = || {
        let bench = Bench::new();
        bench.foreign("a", "succeeded", ASKS);
        bench.write(
            "sophie.toml",
            "[lanes.glm]\nregister = ['sh', '-c', 'echo >> calls']\n",
        );
        bench
    };
    at_every_write(&["rework", "a", "-m", "Shorter"], set_up, |bench| {
        bench.drain();
        let calls = bench.lines("calls").len();
        let holds = bench.holds().len();
        assert!(
            matches!((calls, holds), (1, 0) | (0..=1, 1)),
            "{calls} {holds}"
        );
    });
}

#[test]
fn killing_the_dispatcher_disturbs_neither_running_work_nor_its_hold() {
    let bench = Bench::working(&format!("{WAIT}; echo '{ASKS}'"));
    bench.enqueue("a");
    let first = bench.dispatcher();
    bench.until_lines("runs", 1);
    drop(first);
    bench.write("go", "");
    bench.until_state("a.r1", "succeeded");
    let digest = bench.facts("a", &["hold/digest"]);
    bench.drain();
    bench.ok(&["approve", "a", "--digest", &digest]);
    assert_eq!(bench.lines("runs"), ["a.r1"]);
}

#[test]
fn an_attempt_whose_supervisor_dies_is_held_and_its_worker_is_ended() {
    let bench = Bench::working(&format!("echo $$ > worker; kill -KILL $PPID; {WAIT}"));
    bench.enqueue("a");
    bench.drain();
    bench.drain();
    assert_eq!(
        bench.facts("a", &["state", "cause", "hold/kind"]),
        "failed lost stop"
    );
    assert_eq!(bench.lines("runs"), ["a.r1"]);
    if cfg!(target_os = "linux") {
        until("the worker is gone", || !bench.is_alive("worker"));
    }
}

#[test]
fn an_attempt_left_verifying_is_judged_without_running_again() {
    let bench = Bench::working("");
    bench.enqueue("a");
    bench.write(
        "orchestration/main/outbox/a.r1-response.md",
        "status: done\n",
    );
    bench.write(
        "orchestration/tasks/a.r1/state.json",
        r#"{"sophie_format": 1, "state": "verifying", "exit_code": 0}"#,
    );
    bench.drain();
    assert_eq!(bench.facts("a", &["state", "hold"]), "succeeded null");
    assert!(bench.lines("runs").is_empty());
}

#[test]
fn a_stale_state_that_names_a_living_process_gets_nobody_killed() {
    let bench = Bench::working("echo Fine");
    let mut bystander = Background(
        std::process::Command::new("sleep")
            .arg("120")
            .spawn()
            .unwrap(),
    );
    let pid = bystander.0.id();
    for id in ["lost", "cancelled"] {
        bench.enqueue(id);
        let state = serde_json::json!({ "sophie_format": 1, "state": "running", "pid": pid, "pgid": pid, "worker_pid": pid, "host": "elsewhere" });
        bench.write(
            &format!("orchestration/tasks/{id}.r1/state.json"),
            state.to_string(),
        );
    }
    bench.run(&["cancel", "cancelled"]);
    bench.drain();
    assert_eq!(bench.columns("list", &["state"]), ["failed", "failed"]);
    assert_eq!(bench.facts("lost", &["cause"]), "lost");
    assert!(bystander.0.try_wait().unwrap().is_none());
}

//! Which requests the dispatcher starts, how many run at once, and how they are stopped.

use crate::support::queue::{WAIT, pick};
use crate::support::{Bench, until};

/// A script that starts a child that ignores SIGTERM and, where the system can, one in a session of
/// its own.
const START_CHILDREN: &str = r#"sh -c 'trap "" TERM; echo $$ > stubborn; exec sleep 120' &
$(command -v setsid) sh -c 'echo $$ > detached; exec sleep 120' &
while [ ! -s stubborn ] || [ ! -s detached ]; do sleep 0.02; done; echo >> forked"#;

#[test]
fn an_attempt_is_queued_then_running_then_filed_as_done() {
    let bench = Bench::working(&format!("{WAIT}; echo Fine"));
    bench.enqueue("a");
    assert_eq!(bench.facts("a", &["state"]), "queued");
    let run = bench.background(&["run", "--until-idle", "--json"], "summary");
    bench.until_lines("runs", 1);
    assert_eq!(bench.facts("a", &["state", "hold"]), "running null");
    bench.write("go", "");
    assert_eq!(run.code(), Some(0));
    assert_eq!(
        pick(
            &bench.read_json("summary"),
            &["settled", "pending", "paused"]
        ),
        "1 0 false"
    );
    assert_eq!(bench.names("orchestration/main/done"), ["a.r1-request.md"]);
    assert!(bench.names("orchestration/main/inbox").is_empty());
}

#[test]
fn only_the_lanes_that_the_settings_name_are_run() {
    let bench = Bench::working_with("lanes = ['main', 'night']", "echo Fine");
    bench.write_old("orchestration/night/inbox/dropped-request.md", "Do this.\n");
    bench.write_old("orchestration/glm/inbox/theirs-request.md", "Do that.\n");
    bench.foreign("busy", "running", "");
    bench.drain();
    assert_eq!(
        bench.columns("list", &["request_id", "state"]),
        ["busy running", "dropped succeeded", "theirs queued"]
    );
    assert_eq!(bench.refusal(&["cancel", "busy"]), "2 watched_lane");
    assert_eq!(bench.refusal(&["retry", "busy"]), "2 watched_lane");
}

#[test]
fn two_requests_with_one_id_do_not_run_and_a_settled_id_does_not_run_again() {
    let bench = Bench::working("echo Fine");
    bench.write_old(
        "orchestration/main/inbox/a-request.md",
        "request_id: a\n\n# One\n",
    );
    bench.write_old(
        "orchestration/main/inbox/copy-request.md",
        "request_id: a\n\n# Two\n",
    );
    bench.drain();
    assert_eq!(bench.columns("problems", &["kind"]), ["duplicate"]);
    assert!(bench.lines("runs").is_empty());
    std::fs::remove_file(bench.path("orchestration/main/inbox/copy-request.md")).unwrap();
    bench.drain();
    bench.write_old(
        "orchestration/main/inbox/a-request.md",
        "request_id: a\n\n# Again\n",
    );
    bench.drain();
    assert_eq!(bench.lines("runs"), ["a"]);
    assert_eq!(
        bench.columns("problems", &["path", "kind"]),
        ["orchestration/main/inbox/a-request.md duplicate"]
    );
}

#[test]
fn slots_overall_and_for_each_agent_are_shared_by_all_dispatchers() {
    let bench = Bench::working_with(
        "slots = 3\nslots_per_agent = 1",
        &format!("{WAIT}; echo Fine"),
    );
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "one"}, {"name": "two", "slots": 2}, {"name": "late"}]}"#,
    );
    for (goal, agent) in [
        ("a", "one"),
        ("b", "one"),
        ("c", "two"),
        ("d", "two"),
        ("e", "two"),
        ("f", "late"),
    ] {
        bench.enqueue_body(goal, "# Work\n", &["--to", agent]);
    }
    let first = bench.background(&["run", "--until-idle"], "first");
    bench.until_lines("runs", 3);
    let second = bench.background(&["run", "--until-idle"], "second");
    assert_eq!(
        bench.columns("list", &["goal_id", "state"]),
        [
            "a running",
            "b queued",
            "c running",
            "d running",
            "e queued",
            "f queued"
        ]
    );
    bench.write("go", "");
    assert_eq!([first.code(), second.code()], [Some(0); 2]);
    assert_eq!(bench.columns("list", &["state"]), ["succeeded"; 6]);
}

#[test]
#[ignore = "a long run"]
fn three_dispatchers_run_each_request_once_and_never_exceed_the_slots() {
    let script = "if mkdir 1; then n=1; elif mkdir 2; then n=2; else echo >> excess; fi; sleep 0.02; rmdir $n; echo Fine";
    let bench = Bench::working_with("slots = 2", script);
    let ids: Vec<_> = (0..40).map(|at| format!("t{at:02}")).collect();
    for id in &ids {
        bench.write_old(
            &format!("orchestration/main/inbox/{id}-request.md"),
            "# Work\n",
        );
    }
    let dispatchers =
        ["x", "y", "z"].map(|output| bench.background(&["run", "--until-idle"], output));
    assert_eq!(dispatchers.map(|run| run.code()), [Some(0); 3]);
    let mut runs = bench.lines("runs");
    runs.sort();
    assert_eq!(runs, ids);
    assert!(!bench.path("excess").exists());
    assert_eq!(bench.columns("list", &["state"]), ["succeeded"; 40]);
}

#[test]
fn a_new_revision_waits_for_the_one_that_is_running() {
    let bench = Bench::working_with("slots = 3", &format!("{WAIT}; echo Fine"));
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("runs", 1);
    bench.enqueue_body("a", "# Second thoughts\n", &[]);
    bench.enqueue("b");
    bench.until_lines("runs", 2);
    assert_eq!(bench.lines("runs"), ["a.r1", "b.r1"]);
    bench.write("go", "");
    for id in ["a.r2", "b.r1"] {
        bench.until_state(id, "succeeded");
    }
}

#[test]
fn a_timeout_is_recorded_as_one_and_approving_it_runs_the_work_again_without_a_release() {
    let bench = Bench::working_with("timeout = '200ms'", "exec sleep 120");
    bench.enqueue("a");
    bench.drain();
    assert_eq!(
        bench.facts("a", &["state", "cause", "hold/kind", "records"]),
        "failed timeout stop []"
    );
    assert_eq!(
        pick(
            &bench.json(&["approve", "a", "-m", "Try again"]),
            &["release", "next_request_id"]
        ),
        "false a.r2"
    );
    assert_eq!(bench.facts("a.r1", &["cause", "released"]), "timeout false");
}

#[test]
fn cancelling_ends_the_whole_tree_and_raises_no_hold() {
    let bench = Bench::working(&format!("{START_CHILDREN}; wait"));
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("forked", 1);
    bench.ok(&["cancel", "a"]);
    assert!(!bench.is_alive("stubborn") && !bench.is_alive("detached"));
    assert_eq!(
        bench.facts("a", &["state", "cause", "hold"]),
        "failed cancelled null"
    );
    assert_eq!(bench.refusal(&["cancel", "a"]), "1 not_running");
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let bench = Bench::working_with(
        "timeout = \"3s\"",
        &format!("trap '' TERM; {START_CHILDREN}; wait"),
    );
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.facts("a", &["state", "cause"]), "failed timeout");
    assert!(!bench.is_alive("stubborn") && !bench.is_alive("detached"));
}

#[test]
fn a_worker_that_succeeds_leaves_no_process_behind() {
    let bench = Bench::working(&format!("{START_CHILDREN}; echo Fine"));
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.facts("a", &["state"]), "succeeded");
    assert!(!bench.is_alive("stubborn") && !bench.is_alive("detached"));
}

#[test]
fn a_cancelled_request_never_starts_and_a_retry_is_a_new_one() {
    let bench = Bench::working("echo Fine");
    bench.enqueue("a");
    assert_eq!(bench.refusal(&["retry", "a"]), "1 not_finished");
    bench.ok(&["cancel", "a"]);
    bench.drain();
    assert_eq!(
        pick(&bench.json(&["retry", "a"]), &["request_id", "supersedes"]),
        "a.r2 a.r1"
    );
    assert_eq!(bench.refusal(&["retry", "a.r1"]), "1 superseded");
    bench.drain();
    assert_eq!(bench.lines("runs"), ["a.r2"]);
}

#[test]
fn a_pause_lets_running_work_end_and_a_resume_wakes_the_dispatcher() {
    let bench = Bench::working(&format!("{WAIT}; echo Fine"));
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("runs", 1);
    bench.ok(&["pause"]);
    bench.enqueue("b");
    bench.write("go", "");
    bench.until_state("a.r1", "succeeded");
    assert_eq!(bench.drain()["paused"], true);
    assert_eq!(bench.lines("runs"), ["a.r1"]);
    bench.ok(&["resume"]);
    bench.until_state("b.r1", "succeeded");
}

#[test]
fn nothing_starts_while_the_registry_is_broken() {
    let bench = Bench::working("echo Fine");
    bench.write("registry.json", "{\"agents\": [\n{\"runner\": \"mine\"}]}");
    bench.enqueue("a");
    assert_eq!(bench.refusal(&["run", "--until-idle"]), "2 bad_file");
    assert_eq!(
        bench.columns("problems", &["path", "line"]),
        ["registry.json 2"]
    );
    assert!(bench.lines("runs").is_empty());
    let _run = bench.dispatcher();
    bench.write("registry.json", "{}");
    bench.until_state("a.r1", "succeeded");
}

#[test]
fn following_a_log_prints_it_as_it_grows_and_ends_with_the_attempt() {
    let bench = Bench::working(&format!("echo First; {WAIT}; echo Last"));
    bench.enqueue("a");
    let follower = bench.background(&["log", "a", "-f"], "followed");
    let _run = bench.dispatcher();
    until("the first line is printed", || {
        bench.lines("followed") == ["First"]
    });
    bench.write("go", "");
    assert_eq!(follower.code(), Some(0));
    assert_eq!(bench.lines("followed"), ["First", "Last"]);
}

#[test]
fn a_supervisor_that_is_suspended_keeps_its_attempt() {
    let bench = Bench::working(&format!(
        "echo $PPID > supervisor; kill -STOP $PPID; echo >> stopped; {WAIT}; echo Fine"
    ));
    bench.enqueue("a");
    let _first = bench.dispatcher();
    bench.until_lines("stopped", 1);
    let second = bench.background(&["run", "--until-idle"], "second");
    let facts = bench.facts("a", &["state", "hold"]);
    bench.write("go", "");
    std::process::Command::new("sh")
        .args(["-c", "kill -CONT $0", bench.read("supervisor").trim()])
        .status()
        .unwrap();
    assert_eq!((&*facts, second.code()), ("running null", Some(0)));
    assert_eq!(bench.facts("a", &["state"]), "succeeded");
    assert_eq!(bench.lines("runs"), ["a.r1"]);
}

#[test]
#[ignore = "a long run"]
fn two_dispatchers_run_500_requests_once_each_while_one_worker_stays_stopped() {
    let stop =
        r#"[ "$SOPHIE_REQUEST_ID" = stopped.r1 ] && { echo $$ > pid; kill -STOP $$; }; echo Fine"#;
    let bench = Bench::working_with("slots = 4", stop);
    bench.enqueue("stopped");
    for number in 0..500 {
        bench.write_old(
            &format!("orchestration/main/inbox/r{number}-request.md"),
            "Do this.\n",
        );
    }
    let _dispatchers = [bench.dispatcher(), bench.dispatcher()];
    for number in 0..500 {
        bench.until_state(&format!("r{number}"), "succeeded");
    }
    bench.until_lines("pid", 1);
    assert_eq!(bench.facts("stopped", &["state", "hold"]), "running null");
    bench.shell("kill -CONT $(cat pid)");
    bench.until_state("stopped.r1", "succeeded");
    let runs = bench.lines("runs");
    assert_eq!(
        [
            runs.len(),
            std::collections::HashSet::<&String>::from_iter(&runs).len()
        ],
        [501; 2]
    );
}

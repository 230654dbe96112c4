//! A supervisor takes one attempt after another, and nothing of one reaches the next.
#![cfg(target_os = "linux")]

use crate::support::{Bench, until};

const NOTES_SUPERVISOR: &str = "echo $PPID > supervisor; echo $PPID >> supervisors; echo Fine";

fn run_to_the_end(bench: &Bench, goal: &str) {
    bench.enqueue(goal);
    bench.until_state(&format!("{goal}.r1"), "succeeded");
}

fn with_one_slot(script: &str) -> Bench {
    Bench::working_with("slots = 1", script)
}

#[test]
fn attempts_share_supervisors_and_none_outlives_its_dispatcher() {
    let bench = with_one_slot(NOTES_SUPERVISOR);
    for number in 0..12 {
        bench.enqueue(&format!("job{number}"));
    }
    bench.drain();

    let mut supervisors = bench.lines("supervisors");
    assert_eq!(supervisors.len(), 12);
    supervisors.sort();
    supervisors.dedup();
    assert_eq!(supervisors.len(), 1);
    assert!(!bench.is_alive("supervisor"));
}

#[test]
fn an_idle_supervisor_ends_on_a_signal_or_with_its_dispatcher_and_costs_no_attempt() {
    let bench = with_one_slot(NOTES_SUPERVISOR);
    let dispatcher = bench.dispatcher();
    for signal in ["TERM", "INT", "KILL"] {
        run_to_the_end(&bench, &signal.to_lowercase());
        bench.shell(&format!("kill -{signal} $(cat supervisor)"));
        until("the supervisor has ended", || !bench.is_alive("supervisor"));
    }
    run_to_the_end(&bench, "last");
    assert_eq!(bench.holds(), [""; 0]);

    drop(dispatcher);
    until("the supervisor has ended", || !bench.is_alive("supervisor"));
}

#[test]
fn each_attempt_runs_under_the_settings_of_its_own_time() {
    let bench = with_one_slot("echo Fine");
    let _dispatcher = bench.dispatcher();
    run_to_the_end(&bench, "before");
    bench.write("other.sh", "echo Changed");
    let settings = bench.read("sophie.toml").replace("worker.sh", "other.sh");
    bench.write("sophie.toml", settings);
    run_to_the_end(&bench, "after");
    let response = bench.read("orchestration/main/outbox/after.r1-response.md");
    assert!(response.ends_with("Changed\n"), "{response}");
}

#[test]
fn a_worker_with_no_environment_asks_in_the_name_of_its_own_attempt() {
    let bench = with_one_slot(r#"env -i "$SOPHIE" ask "May $SOPHIE_REQUEST_ID?"; echo Fine"#);
    for goal in ["a", "b", "c"] {
        bench.enqueue(goal);
    }
    bench.drain();
    for id in ["a.r1", "b.r1", "c.r1"] {
        let questions = bench.path(&format!("orchestration/tasks/{id}/questions"));
        assert_eq!(questions.read_dir().unwrap().count(), 1, "{id}");
    }
}

#[test]
fn no_thread_is_left_from_a_sandboxed_attempt() {
    if !Bench::can_confine() {
        return;
    }
    let bench = Bench::working_with("slots = 1\nsandbox = true", "ls /proc/$PPID/task | wc -l");
    for number in 0..8 {
        bench.enqueue(&format!("job{number}"));
    }
    bench.drain();
    for number in 0..8 {
        let response = bench.read(&format!(
            "orchestration/main/outbox/job{number}.r1-response.md"
        ));
        let threads = response.lines().last().unwrap();
        // The third may be the last attempt's, on its way out.
        assert!(threads.parse::<u8>().unwrap() <= 3, "{response}");
    }
}

#[test]
fn the_built_in_archiver_can_be_cancelled_and_runs_out_of_time() {
    for (timeout, cause) in [("1s", "timeout"), ("1h", "cancelled")] {
        let bench = Bench::hub_with(&format!("[dispatch]\ntimeout = '{timeout}'"));
        bench.write("notes.md", "# Notes\n\nWe had 12 calls.\n");
        std::fs::create_dir_all(bench.path("wiki")).unwrap();
        let wiki = std::fs::File::open(bench.path("wiki")).unwrap();
        wiki.lock().unwrap();
        bench.enqueue_body(
            "a",
            "inputs: [notes.md]\n\n# File this\n",
            &["--to", "archie"],
        );
        let _dispatcher = bench.dispatcher();
        if cause == "cancelled" {
            bench.until_state("a.r1", "running");
            bench.ok(&["cancel", "a"]);
        }
        bench.until_state("a.r1", "failed");
        assert_eq!(
            bench.facts("a", &["cause", "status"]),
            format!("{cause} null")
        );
    }
}

//! A dispatcher that is already running while files come, go and are replaced.

use std::fs::{self, File};
use std::io::Write;

use crate::support::queue::{ASKS, Background, pick};
use crate::support::{Bench, until};

/// Changes the state of the attempt `marker` until the dispatcher reports it. By then the
/// dispatcher has seen every earlier change.
fn catch_up(bench: &Bench, marker: &str) {
    let mut round = 0;
    until("the dispatcher reports a change", || {
        round += 1;
        let state = if round % 2 == 0 { "running" } else { "queued" };
        bench.write(
            &format!("orchestration/tasks/{marker}/state.json"),
            format!(r#"{{"state": "{state}"}}"#),
        );
        bench.read("events").contains(marker)
    });
}

#[test]
fn a_file_replaced_by_rename_and_a_folder_made_anew_are_seen_each_time() {
    let bench = Bench::new();
    bench.foreign("a", "queued", "");
    let _run = bench.background(&["run", "--json"], "events");
    catch_up(&bench, "marker");
    let set_state_and_wait = |state: &str| {
        bench.write(
            "orchestration/tasks/a/state.json",
            format!(r#"{{"state": "{state}"}}"#),
        );
        let rows = || {
            bench
                .lines("events")
                .into_iter()
                .filter_map(|line| serde_json::from_str(&line).ok())
        };
        until(state, || {
            rows().any(|row| pick(&row, &["request_id", "state"]) == format!("a {state}"))
        });
    };
    for state in ["running", "waiting", "failed"] {
        set_state_and_wait(state);
    }
    fs::remove_dir_all(bench.path("orchestration")).unwrap();
    for state in ["succeeded", "replaced"] {
        set_state_and_wait(state);
    }
}

#[test]
fn a_request_dropped_into_an_inbox_that_was_made_anew_runs_with_or_without_events() {
    for variable in ["UNUSED", "SOPHIE_POLL"] {
        let bench = Bench::working("echo Fine");
        let mut command = bench.command(&["run"]);
        let _run = Background(
            command
                .env(variable, "1")
                .stdout(File::create(bench.path("events")).unwrap())
                .spawn()
                .unwrap(),
        );
        for id in ["a", "b"] {
            bench.write_old(
                &format!("orchestration/main/inbox/{id}-request.md"),
                "Do this.\n",
            );
            until("it is filed", || {
                bench
                    .path(&format!("orchestration/main/done/{id}-request.md"))
                    .exists()
            });
            fs::remove_dir_all(bench.path("orchestration/main/inbox")).unwrap();
        }
        assert_eq!(bench.lines("runs"), ["a", "b"]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_request_that_is_still_being_written_waits_while_others_run() {
    let bench = Bench::working("cat > \"prompt-$SOPHIE_REQUEST_ID\"; echo Fine");
    bench.write("orchestration/main/inbox/corrupt-request.md", b"\xff\0");
    let _run = bench.dispatcher();
    catch_up(&bench, "marker");
    let mut slow = File::create(bench.path("orchestration/main/inbox/slow-request.md")).unwrap();
    let mut whole = String::new();
    bench.write("orchestration/main/inbox/quick-request.md", "# Quick\n");
    until("the other request has run", || {
        whole += "One more line.\n";
        slow.write_all(b"One more line.\n").unwrap();
        bench
            .path("orchestration/main/done/quick-request.md")
            .exists()
    });
    drop(slow);
    bench.until_state("slow", "succeeded");
    assert_eq!(bench.read("prompt-slow"), whole);
}

#[test]
fn a_half_written_file_is_a_problem_until_it_is_whole() {
    let bench = Bench::new();
    bench.foreign("a", "", "");
    let _run = bench.dispatcher();
    catch_up(&bench, "marker");
    fs::create_dir(bench.path("orchestration/tasks/a")).unwrap();
    let mut state = File::create(bench.path("orchestration/tasks/a/state.json")).unwrap();
    state.write_all(br#"{"state": "fai"#).unwrap();
    assert_eq!(bench.columns("problems", &["kind"]), ["cut_short"]);
    state.write_all(br#"led"}"#).unwrap();
    drop(state);
    until("the hold is reported", || {
        bench.read("events").contains("a  failed, Needs you: stop")
    });
}

#[test]
fn a_hold_does_not_blink_when_its_request_moves_to_done() {
    let bench = Bench::working("echo Fine");
    let _run = bench.dispatcher();
    catch_up(&bench, "before");
    for at in 0..6 {
        bench.enqueue_body(
            &format!("held{at}"),
            "---\napproval_required: true\n---\n# Work\n",
            &[],
        );
    }
    until("all are filed", || {
        bench.names("orchestration/main/done").len() == 6
    });
    catch_up(&bench, "after");
    let settled: Vec<_> = bench
        .lines("events")
        .into_iter()
        .filter(|line| line.contains("succeeded"))
        .collect();
    assert!(
        settled.len() == 6
            && settled
                .iter()
                .all(|line| line.ends_with("Needs you: approval")),
        "{settled:#?}"
    );
}

#[test]
fn rework_wakes_a_running_dispatcher_for_one_follow_up() {
    let bench = Bench::working(&format!("echo '{ASKS}'"));
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_state("a.r1", "succeeded");
    bench.ok(&["rework", "a", "-m", "Shorter"]);
    bench.until_state("a.r2", "succeeded");
    bench.drain();
    assert_eq!(bench.lines("runs"), ["a.r1", "a.r2"]);
    assert_eq!(bench.holds(), ["a.r2 approval"]);
}

#[test]
#[ignore = "a long run"]
#[cfg(target_os = "linux")]
fn a_burst_that_overflows_the_watcher_is_all_listed_and_then_nothing_runs() {
    use rustix::process::Signal;

    use crate::support::terminal::signal;

    let bench = Bench::new();
    bench.foreign("first", "succeeded", "status: done");
    let run = bench.dispatcher();
    catch_up(&bench, "marker");
    // The kernel keeps 16,384 events for a process that does not read them.
    signal(run.0.id(), Signal::STOP);
    for number in 0..20_000 {
        fs::write(
            bench.path(&format!("orchestration/glm/inbox/burst{number}-request.md")),
            "Do this.\n",
        )
        .unwrap();
    }
    signal(run.0.id(), Signal::CONT);
    until("all are listed", || {
        bench.read("events").matches("burst").count() == 20_000
    });
    let cpu_ticks = || {
        let stat = fs::read_to_string(format!("/proc/{}/stat", run.0.id())).unwrap();
        stat.split(' ')
            .skip(13)
            .take(2)
            .map(|ticks| ticks.parse::<u64>().unwrap())
            .sum::<u64>()
    };
    until("it is idle", || {
        let before = cpu_ticks();
        std::thread::sleep(std::time::Duration::from_secs(1));
        cpu_ticks() <= before + 1
    });
}

#[test]
#[cfg(target_os = "linux")]
fn twenty_slow_writers_and_a_corrupt_file_start_nothing_early_and_lose_nothing() {
    let bench = Bench::working("cat > \"prompt-$SOPHIE_REQUEST_ID\"; echo Fine");
    bench.write("orchestration/main/inbox/corrupt-request.md", b"\xff\0");
    let _run = bench.dispatcher();
    catch_up(&bench, "marker");
    let create = |number| {
        File::create(bench.path(&format!("orchestration/main/inbox/w{number}-request.md"))).unwrap()
    };
    let mut files: Vec<File> = (0..20).map(create).collect();
    for _ in 0..8 {
        for file in &mut files {
            file.write_all(b"One more line.\n").unwrap();
        }
        std::thread::sleep(std::time::Duration::from_millis(150));
    }
    drop(files);
    for number in 0..20 {
        bench.until_state(&format!("w{number}"), "succeeded");
        assert!(
            bench
                .read(&format!("prompt-w{number}"))
                .starts_with(&"One more line.\n".repeat(8))
        );
    }
    assert_eq!(
        (
            bench.lines("runs").len(),
            bench.columns("problems", &["kind"])
        ),
        (20, vec!["not_text".to_owned()])
    );
}

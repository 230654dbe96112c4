//! Nothing runs twice because files were cleared away, moved or submitted again, and no error hides
//! what was done.

use crate::support::queue::{WAIT, pick};
use crate::support::{Bench, Ran, until};

/// Makes a task that waits for the approval that runs its action, and returns the bench and its id.
/// The action adds its key to `../actions`.
fn bench_with_held_task() -> (Bench, String) {
    let bench = Bench::hub();
    bench.write("publish.sh", r#"echo "$SOPHIE_ACTION_KEY" >> ../actions"#);
    let id = bench.task(&["Draft a blog post", "--action", "publish"]);
    (bench, id)
}

#[test]
#[ignore = "a long run"]
fn clearing_away_a_finished_actions_files_neither_holds_nor_repeats_it() {
    let cleared = [
        "tasks/*.action.r1",
        "tasks/*.action.r1 main/outbox/*.action.r1-*",
        "tasks/*.action.r1 main/*/*.action.r1-*",
        "tasks/*",
        "tasks/* main/outbox/*.action.r1-*",
        "tasks/* main/*/*.action.r1-*",
    ];
    for paths in cleared {
        let (bench, id) = bench_with_held_task();
        bench.then("approve", &id, "");
        bench.shell(&format!("cd orchestration; rm -rf {paths}"));
        assert_eq!(bench.holds(), [""; 0], "{paths}");
        bench.drain();
        assert_eq!(bench.holds(), [""; 0], "{paths}");
        assert_eq!(
            (bench.lines("../actions").len(), bench.progress(&id)),
            (1, "released".into()),
            "{paths}"
        );
    }
}

#[test]
fn a_failed_action_whose_files_are_deleted_runs_again_only_after_a_yes_and_with_the_same_key() {
    let (bench, id) = bench_with_held_task();
    bench.write("publish.sh", bench.read("publish.sh") + "; exit 1");
    bench.then("approve", &id, "");
    bench.shell("cd orchestration; rm -rf tasks/*.action.r1 main/*/*.action.r1-*");
    bench.drain();
    assert!(
        bench.lines("../actions").len() == 1 && bench.reasons().contains("has been started before")
    );
    bench.then("approve", &id, "Once more");
    let keys = bench.lines("../actions");
    assert!(keys.len() == 2 && keys[0] == keys[1], "{keys:?}");
}

#[test]
#[ignore = "a long run"]
fn an_action_has_the_same_key_after_a_restore_and_another_in_the_next_task() {
    let (bench, id) = bench_with_held_task();
    bench.shell("cp -R . ../backup");
    bench.then("approve", &id, "");
    bench.shell("rm -rf orchestration workspace; cp -R ../backup/. .");
    bench.then("approve", &id, "");
    bench.then(
        "approve",
        &bench.task(&["Draft a blog post", "--action", "publish"]),
        "",
    );
    let keys = bench.lines("../actions");
    assert!(
        keys.len() == 3 && keys[0].len() == 64 && keys[0] == keys[1] && keys[1] != keys[2],
        "{keys:?}"
    );
}

#[test]
fn the_same_submit_is_one_task_until_its_outside_input_changes() {
    let bench = Bench::hub();
    bench.write("../a/refunds.md", "Refunds take 5 days.\n");
    bench.write("../b/refunds.md", "Refunds are free.\n");
    let submit = || {
        bench.submit(&[
            "Draft a blog post",
            "-i",
            "../a/refunds.md",
            "-i",
            "../b/refunds.md",
        ])
    };
    let first = submit();
    assert_eq!(submit(), first);
    bench.write("../b/refunds.md", "Refunds cost a fee.\n");
    let second = submit();
    assert!(second != first && submit() == second);
    assert_eq!(bench.names("workspace/jobs").len(), 2);
}

#[test]
fn the_same_submit_on_another_day_is_the_same_task_while_that_is_under_way() {
    let mut bench = Bench::hub();
    bench.write("../refunds.md", "Refunds take 5 days.\n");
    let args = ["Draft a blog post", "-i", "../refunds.md"];
    // These two zones are 26 hours apart, so they never have the same date.
    bench.variables = vec![("TZ", "<-12>12".into())];
    let first = bench.submit(&args);
    bench.variables = vec![("TZ", "<+14>-14".into())];
    assert_eq!(bench.submit(&args), first);
    assert_eq!(bench.names("workspace/jobs"), [first.as_str()]);
    bench.ok(&["cancel", &first]);
    assert_ne!(bench.submit(&args)[..8], first[..8]);
}

#[test]
#[ignore = "a long run"]
#[cfg(test_hooks)]
fn a_decision_that_meets_a_full_disk_either_has_no_effect_or_says_that_it_stands() {
    let mut standing_count = 0;
    for point in 1.. {
        let (bench, id) = bench_with_held_task();
        let ran = Ran::of(
            bench
                .command(&["approve", &id, "--json"])
                .env("SOPHIE_TEST_FULL_FROM", point.to_string()),
        );
        if ran.code == 0 {
            break;
        }
        let stands =
            pick(&serde_json::from_str(&ran.stderr).unwrap(), &["error/kind"]) == "decision_stands";
        bench.drain();
        assert_eq!(
            bench.lines("../actions").len(),
            usize::from(stands),
            "point {point}: {ran:?}"
        );
        standing_count += usize::from(stands);
    }
    assert!(standing_count > 1);
}

#[test]
fn a_workspace_that_is_moved_during_an_attempt_is_not_made_again() {
    // The second worker makes the old path again by itself, and Sophie must not take that for the
    // workspace.
    for last_step in ["", r#"mkdir -p "$SOPHIE_ARTIFACTS""#] {
        let mut bench = Bench::working(&format!(
            "echo $PPID > supervisor; {WAIT}; {last_step}\necho Finished."
        ));
        bench.enqueue("a");
        let dispatcher = bench.dispatcher();
        bench.until_lines("supervisor", 1);
        let moved = bench.home().join("moved");
        std::fs::rename(&bench.root, &moved).unwrap();
        let old = std::mem::replace(&mut bench.root, moved);
        bench.write("go", "");
        until("the supervisor ends", || !bench.is_alive("supervisor"));
        assert_eq!(dispatcher.code(), Some(2));
        let files_at_old_path = walkdir::WalkDir::new(&old)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        assert_eq!(
            (files_at_old_path.count(), old.exists()),
            (0, !last_step.is_empty())
        );
        bench.drain();
        assert_eq!(
            (bench.holds(), bench.lines("runs").len()),
            (vec!["a.r1 stop".to_owned()], 1)
        );
    }
}

//! A whole task on a machine that fails: a kill or a full disk at each durable write, a folder that
//! cannot be written, a clock that jumps, and scratch files that vanish.

use std::ops::Range;

use crate::support::queue::{ASKS, WAIT};
use crate::support::{Bench, Ran, until};

/// The id of the task that the faults interrupt.
const TASK: &str = "post";

/// Makes a bench with the contract of `TASK`, which drafts a post and publishes it.
fn bench_with_contract() -> Bench {
    let bench = Bench::hub();
    bench.script(
        "nora",
        r#"echo 'The post.' > "$SOPHIE_ARTIFACTS/post.md"; echo 'status: done'"#,
    );
    bench.write(
        "contract.yaml",
        format!("task_id: {TASK}\ngoal: Draft a blog post\naction: publish\n"),
    );
    bench
}

/// Takes the task from its submission to its action. A command may fail, but must not panic.
fn run_task(bench: &Bench, variables: &[(&str, String)]) {
    let result = format!("{TASK}.result.r1");
    let run = ["run", "--until-idle"];
    for args in [
        &["submit", "--contract", "contract.yaml"][..],
        &run,
        &["approve", &result],
        &run,
    ] {
        let ran = Ran::of(bench.command(args).envs(variables.iter().cloned()));
        assert!(!ran.stderr.contains("panicked"), "{args:?}: {ran:?}");
    }
}

/// Starts the task again, and approves each hold as a person would after a look at what was left.
fn recover_task(bench: &Bench) {
    if !bench
        .path(&format!(
            "orchestration/main/done/{TASK}.intake.r1-request.md"
        ))
        .exists()
    {
        bench.ok(&["submit", "--contract", "contract.yaml"]);
    }
    for _ in 0..5 {
        bench.drain();
        let holds = bench.columns("pending", &["id"]);
        let Some(hold) = holds.first() else { return };
        if hold.contains(".action.") && bench.path("actions").exists() {
            return;
        }
        bench.ok(&["approve", hold, "-m", "Go on"]);
    }
    panic!("it never ends: {:?}", bench.holds());
}

/// Describes all that must be the same at the end, whatever has happened on the way.
fn end_state(bench: &Bench) -> String {
    let mut runs = bench.lines("runs");
    runs.sort();
    assert!(
        runs.windows(2).all(|pair| pair[0] != pair[1]),
        "run twice: {runs:?}"
    );
    let pages = walkdir::WalkDir::new(bench.path("wiki"))
        .into_iter()
        .flatten();
    let pages = pages.filter(|page| {
        let name = page.file_name().to_string_lossy();
        page.file_type().is_file() && !name.starts_with('.') && name != "index.md"
    });
    // An action that was cut off stays held, and the index lists a task only once it has ended.
    let has_ended = bench.columns("pending", &["id"]).is_empty();
    let listings = bench.lines("wiki/index.md");
    let listings = listings.iter().filter(|line| line.contains("/post.md)"));
    assert_eq!(listings.count(), usize::from(has_ended));
    let entries = bench.json(&["journal", "query"]);
    let mut authors: Vec<_> = entries
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["agent"].to_string())
        .collect();
    authors.sort();
    let parts = [
        format!(
            "{:?} {:?}",
            bench.lines("actions"),
            bench.lines("published/post.md")
        ),
        format!(
            "{} {:?}",
            bench.verified(TASK),
            bench.columns("tasks", &["task_id"])
        ),
        format!(
            "{} pages, {authors:?}, inbox {:?}",
            pages.count(),
            bench.names("orchestration/main/inbox")
        ),
        format!(
            "{:?} {}",
            bench.columns("problems", &["message"]),
            bench.run(&["audit", "--verify", "--json"]).code
        ),
    ];
    parts.join("\n")
}

/// Asserts that the task ends the same after a fault at a write. `fault` is the variable that
/// breaks the write. A point is tried if its remainder by `period` is in `remainders`.
fn assert_recovers(fault: &str, remainders: Range<u64>, period: u64) {
    let undisturbed = bench_with_contract();
    let tally = |bench: &Bench| {
        (
            "SOPHIE_TEST_TALLY",
            bench.home().join("tally").display().to_string(),
        )
    };
    run_task(&undisturbed, &[tally(&undisturbed)]);
    let expected = end_state(&undisturbed);
    let points = undisturbed.read("../tally").len() as u64;
    assert!(
        expected.starts_with("[\"ran\"] [\"The post.\"]\n0 released") && points > 100,
        "{points}: {expected}"
    );
    for point in (1..=points).filter(|point| remainders.contains(&(point % period))) {
        let bench = bench_with_contract();
        run_task(&bench, &[tally(&bench), (fault, point.to_string())]);
        recover_task(&bench);
        assert_eq!(
            end_state(&bench),
            expected,
            "at point {point} of {points}\n{}",
            bench.ok(&["list"])
        );
    }
}

#[test]
#[cfg(test_hooks)]
fn a_task_that_is_killed_at_some_of_its_writes_ends_the_same() {
    assert_recovers("SOPHIE_TEST_CRASH_AT", 0..1, 25);
}

#[test]
#[cfg(test_hooks)]
#[ignore = "a long run"]
fn a_task_that_is_killed_at_each_odd_point_ends_the_same() {
    assert_recovers("SOPHIE_TEST_CRASH_AT", 1..2, 2);
}

#[test]
#[cfg(test_hooks)]
#[ignore = "a long run"]
fn a_task_that_is_killed_at_each_even_point_ends_the_same() {
    assert_recovers("SOPHIE_TEST_CRASH_AT", 0..1, 2);
}

#[test]
#[ignore = "a long run"]
#[cfg(test_hooks)]
fn a_task_whose_disk_fills_at_some_of_its_writes_ends_the_same_once_there_is_room() {
    assert_recovers("SOPHIE_TEST_FULL_FROM", 7..8, 25);
}

#[test]
#[cfg(test_hooks)]
#[ignore = "a long run"]
fn a_task_whose_disk_fills_at_every_third_point_ends_the_same_once_there_is_room() {
    assert_recovers("SOPHIE_TEST_FULL_FROM", 0..1, 3);
}

/// Runs a script in which the workspace is a real file system of 2 MB, and returns what it prints.
fn on_a_small_disk(bench: &Bench, script: &str) -> String {
    let mount = "cp -R . ../copy; mount -t tmpfs -o size=2m none .; cd \"$PWD\"; cp -R ../copy/. .";
    let say = r#"say() { said=$($SOPHIE "$@" 2>&1); echo "$? $(echo "$said" | grep -o -m1 'No space\|Read-only' | head -1)"; }"#;
    bench.write("../script.sh", format!("{mount}\n{say}\n{script}"));
    let ran = bench.shell("unshare --map-root-user --mount sh ../script.sh");
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.stdout
        .lines()
        .map(str::trim)
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
#[ignore = "needs unshare and mount"]
fn a_real_full_or_read_only_disk_is_named_and_loses_nothing() {
    let faults = [
        (
            "cat /dev/zero > filler 2>/dev/null",
            "rm filler",
            "No space",
        ),
        (
            "mount -o remount,bind,ro .",
            "mount -o remount,bind,rw .",
            "Read-only",
        ),
    ];
    for (break_disk, repair_disk, cause) in faults {
        let bench = Bench::working(&format!("echo '{ASKS}'"));
        bench.enqueue("held");
        bench.drain();
        bench.enqueue("queued");
        let commands = "say approve held; say register --goal new --body body.md; say run --until-idle; say pending";
        let printed = on_a_small_disk(
            &bench,
            &format!(
                "{break_disk}\n{commands}\n{repair_disk}\n{commands}; say audit --verify; sort runs"
            ),
        );
        assert_eq!(
            printed,
            format!(
                "2 {cause}, 2 {cause}, 2 {cause}, 0, 0, 0, 0, 0, 0, held.r1, new.r1, queued.r1"
            )
        );
    }
}

impl Bench {
    /// Has every process read its clock's offset, such as `+2h`, from the file `../clock`.
    pub fn use_fake_clock(&mut self) {
        let library = self.shell("faketime -f +0 printenv LD_PRELOAD").stdout;
        self.write("../clock", "+0");
        let clock = self.home().join("clock").display().to_string();
        let faked = [
            ("LD_PRELOAD", library.trim()),
            ("FAKETIME_TIMESTAMP_FILE", &clock),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("NO_FAKE_STAT", "1"),
        ];
        for (name, value) in faked {
            self.variables.push((name, value.to_owned()));
        }
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_clock_that_jumps_ends_no_work_releases_nothing_and_strands_nothing() {
    for jump in ["+400d", "-400d"] {
        let mut bench = Bench::working(&format!("{WAIT}; echo '{ASKS}'"));
        bench.use_fake_clock();
        bench.foreign("decided", "succeeded", ASKS);
        bench.decided("decided", &jiff::Timestamp::now().to_string());
        bench.ok(&["undo", "decided"]);
        bench.enqueue("a");
        let _dispatcher = bench.dispatcher();
        bench.until_lines("runs", 1);
        bench.write("../clock", jump);
        bench.write(
            "orchestration/main/inbox/b-request.md",
            "# Dropped in after the jump\n",
        );
        bench.until_lines("runs", 2);
        bench.write("go", "");
        until("both are held", || {
            bench.holds() == ["a.r1 approval", "b approval", "decided approval"]
        });
        bench.ok(&["rework", "a", "-m", "Shorter"]);
        bench.until_state("a.r2", "succeeded");
        bench.ok(&["approve", "a"]);
        assert_eq!(
            [bench.verified("a"), bench.verified("b")],
            ["0 released", "1 not_approved"]
        );
        assert_eq!(bench.lines("runs"), ["a.r1", "b", "a.r2"]);
        assert!(
            year_of_approval(&bench) != jiff::Timestamp::now().strftime("%Y").to_string(),
            "the clock did not jump"
        );
    }
}

/// Returns the year in the record of the decision on `a.r2`.
fn year_of_approval(bench: &Bench) -> String {
    bench.read_json("orchestration/decisions/a.r2.1.json")["at"]
        .as_str()
        .unwrap()[..4]
        .to_owned()
}

#[test]
fn a_decision_from_a_clock_that_was_ahead_is_not_left_waiting_for_that_time() {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", ASKS);
    bench.decided("a", "2099-01-01T00:00:05Z");
    let name = "orchestration/decisions/a.1.json";
    let mut record = bench.read_json(name);
    record["at"] = "2099-01-01T00:00:00Z".into();
    bench.write(name, record.to_string());
    assert_eq!(bench.verified("a"), "0 released");
}

#[test]
fn scratch_files_that_are_deleted_while_work_runs_start_nothing_twice() {
    let bench = Bench::working(&format!("{WAIT}; echo Fine"));
    for goal in ["a", "b", "c"] {
        bench.enqueue(goal);
    }
    let _dispatchers = [bench.dispatcher(), bench.dispatcher()];
    bench.until_lines("runs", 2);
    bench.shell("rm -r .sophie");
    bench.write("go", "");
    for id in ["a.r1", "b.r1", "c.r1"] {
        bench.until_state(id, "succeeded");
    }
    assert!(bench.lines("runs").len() == 3 && bench.run(&["audit", "--verify"]).code == 0);
}

//! The selection and the screen stay steady while the queue changes under the operator.

use std::fs::{self, File};
use std::time::Duration;

use crate::support::Bench;
use crate::support::queue::ASKS;
use crate::support::terminal::ENTER;

#[test]
fn a_file_that_changes_between_the_draw_and_enter_refuses_the_decision_and_shows_the_change() {
    let bench = Bench::with_approval_holds(&[]);
    bench.write("out/price.md", "The price is 100.\n");
    bench.foreign(
        "a",
        "succeeded",
        &format!("{ASKS}\nartifacts: [out/price.md]"),
    );
    let mut console = bench.console();
    console
        .sees("The price is 100.")
        .send("afine")
        .sees("> fine");
    let modified = fs::metadata(bench.path("out/price.md"))
        .unwrap()
        .modified()
        .unwrap();
    fs::write(bench.path("out/price.md"), "The price is 900.\n").unwrap();
    File::open(bench.path("out/price.md"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    console
        .send(ENTER)
        .sees("nothing was decided")
        .sees("[Diff]")
        .sees("- The price is 100.")
        .sees("+ The price is 900.");
    assert!(bench.decision_records("a").is_empty());
    console
        .send("a")
        .sees("> fine")
        .send(ENTER)
        .sees("takes effect")
        .quit();
    assert!(bench.verified("a").starts_with("0 "));
}

#[test]
fn a_file_that_changes_inside_the_undo_window_is_not_released() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console();
    console.send("a\r").sees("takes effect");
    bench.foreign("a", "succeeded", &format!("{ASKS}\nsummary: otherwise"));
    console.send("q").ended();
    assert_eq!(bench.decision_records("a"), ["approve", "changed"]);
    assert_eq!(bench.holds(), ["a approval"]);
}

#[test]
fn a_hold_that_arrives_while_a_note_is_typed_rings_and_takes_nothing() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console();
    console
        .is_sent("\x1b]0;(1) sophie\x07")
        .send("rhalf a")
        .sees("> half a");
    bench.foreign("urgent", "succeeded", &format!("{ASKS}\nrisk: high"));
    console
        .sees("2 need you")
        .is_sent("\x07\x1b]0;(2) sophie\x07")
        .points_at("Work on a");
    console
        .send(" note")
        .paste(" with\ra\r")
        .send(ENTER)
        .sees("takes effect")
        .quit();
    assert_eq!(bench.decision_records("a")[0], "rework half a note with\na");
    assert!(bench.decision_records("urgent").is_empty());
}

#[test]
fn pasted_text_and_a_held_key_decide_nothing() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    let mut console = bench.console();
    console
        .paste("a\ra\rq")
        .sees("Pasted text is not taken as keys");
    console.send("\x1b[200~a\r");
    bench.foreign("c", "succeeded", ASKS);
    console
        .sees("3 need you")
        .send("a\r\x1b[201~")
        .send(&ENTER.repeat(40))
        .send(&"a".repeat(20));
    bench.foreign("d", "succeeded", &format!("{ASKS}\nrisk: high"));
    console
        .sees("4 need you")
        .send(&"a".repeat(20))
        .sees(&"a".repeat(39))
        .send("\x03")
        .loses("aaaa")
        .quit();
    assert_eq!(bench.holds().len(), 4);
    assert!(bench.names("orchestration/decisions").is_empty());
}

/// Removes the response, the request and the state of another dispatcher's attempt, in that order.
fn remove_attempt(bench: &Bench, id: &str) {
    for name in [
        format!("glm/outbox/{id}-response.md"),
        format!("glm/inbox/{id}-request.md"),
        format!("tasks/{id}/state.json"),
    ] {
        fs::remove_file(bench.path(&format!("orchestration/{name}"))).unwrap();
    }
}

#[test]
fn the_selection_follows_its_id_when_rows_are_reordered_or_removed() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    let mut console = bench.console();
    console.send("j").points_at("Work on b");
    bench.foreign("c", "succeeded", &format!("{ASKS}\nrisk: high"));
    remove_attempt(&bench, "a");
    console
        .loses("Work on a")
        .sees(" ! ")
        .points_at("Work on b");
    console
        .send("a\r")
        .sees("approve: Work on b")
        .points_at("Work on c")
        .until("c's detail is read", |output| {
            let text = output.text();
            text.matches("Work on c").count() > 1 && !text.contains("Reading…")
        });
    // The console sees the item half removed, and then gone.
    fs::remove_file(bench.path("orchestration/glm/outbox/c-response.md")).unwrap();
    console.sees("c-response.md was removed");
    for name in ["glm/inbox/c-request.md", "tasks/c/state.json"] {
        fs::remove_file(bench.path(&format!("orchestration/{name}"))).unwrap();
    }
    console
        .sees("no longer in the queue")
        .send("a")
        .sees("no open hold")
        .quit();
    assert_eq!(
        bench.names("orchestration/decisions"),
        ["b.1.json", "b.2.json"]
    );
}

#[test]
fn a_mark_does_not_outlive_its_row() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    let mut console = bench.console();
    console.send("  ").sees("2 marked");
    remove_attempt(&bench, "a");
    console
        .sees("1 marked")
        .send("a\r")
        .sees("approve: Work on b")
        .quit();
    assert_eq!(bench.holds(), ["c approval"]);
}

#[test]
fn a_broken_file_is_a_problem_until_it_is_whole() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench.write_old("orchestration/tasks/a/state.json", "{\"state\": \"succ");
    let mut console = bench.console();
    console
        .sees("Problems 1")
        .click("state.json")
        .sees("It is picked up as soon as it is whole");
    bench.foreign("a", "succeeded", ASKS);
    console.sees("This problem is gone").sees("✓ succeeded");
}

#[test]
fn an_idle_console_draws_nothing() {
    let bench = Bench::with_approval_holds(&["a"]);
    for number in 0..2000 {
        bench.foreign(&format!("old{number}"), "succeeded", "status: done");
    }
    bench.foreign("theirs", "running", "");
    let mut console = bench.console();
    let before = console
        .sees("Attempts 2002")
        .loses("reading")
        .sees("The answer.")
        .output(|output| output.bytes.len());
    std::thread::sleep(Duration::from_millis(1500));
    assert_eq!(console.output(|output| output.bytes.len()), before);
    console.send("\t/old1999").sees("Attempts 1 ");
}

#[test]
#[cfg(all(test_hooks, target_os = "linux"))]
fn with_a_watcher_that_stays_silent_the_scan_catches_up_and_the_header_says_so() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_with(&[], super::LARGE, &[("SOPHIE_TEST_SILENT", "1")]);
    assert!(!console.sees("The answer.").text().contains("polling"));
    bench.foreign("b", "succeeded", ASKS);
    console.sees("2 need you").sees("polling");
}

#[test]
fn a_hold_is_still_there_to_decide_after_its_console_is_killed() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut first = bench.console();
    first
        .send("ahalf a note")
        .sees("> half a note")
        .child
        .kill()
        .unwrap();
    bench
        .console()
        .sees("The answer.")
        .send("a\r")
        .sees("takes effect")
        .quit();
    assert_eq!(bench.decision_records("a"), ["approve", "applied"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "a long run"]
fn a_gigabyte_of_output_with_a_line_of_fifty_megabytes_fills_neither_memory_nor_the_disk() {
    let flood = "head -c 50000000 /dev/zero | tr '\\0' x >&2; yes 'A line of the log' | head -c 1000000000 >&2";
    let supervisor_peak = "grep VmHWM /proc/$PPID/status";
    let bench = Bench::working(&format!(
        "echo 'The start' >&2; until [ -e go ]; do sleep 0.1; done; {supervisor_peak} > before; \
         {flood}; echo 'The end' >&2; {supervisor_peak} > after; echo Fine"
    ));
    bench.enqueue("a");
    bench.ok(&["trust"]);
    let mut console = bench.console();
    console.sees("running").click("Work on a").click("Log");
    console.sees("The start");
    let console_status = format!("/proc/{}/status", console.child.process_id().unwrap());
    let console_before = peak_megabytes(&fs::read_to_string(&console_status).unwrap());

    bench.write("go", "");
    (0..10)
        .find(|_| crate::support::eventually(|| bench.path("after").exists()))
        .unwrap();
    console.sees("succeeded").click("Log").sees("The end");

    // The peak counts the mapped pages of the program itself, and how many of those the kernel maps
    // differs from machine to machine. So only the growth says what the output has cost.
    let console_growth =
        peak_megabytes(&fs::read_to_string(&console_status).unwrap()) - console_before;
    let supervisor_growth =
        peak_megabytes(&bench.read("after")) - peak_megabytes(&bench.read("before"));
    assert!(console_growth < 40, "{console_growth} MB");
    assert!(supervisor_growth < 25, "{supervisor_growth} MB");
    assert!(
        fs::metadata(bench.path("orchestration/tasks/a.r1/output.log"))
            .unwrap()
            .len()
            <= 8 << 20
    );
}

/// Reads the peak of a process's memory from its `status` in `/proc`.
#[cfg(target_os = "linux")]
fn peak_megabytes(status: &str) -> u64 {
    let line = status.lines().find(|line| line.starts_with("VmHWM"));
    let kilobytes = line.unwrap().split_whitespace().nth(1).unwrap();
    kilobytes.parse::<u64>().unwrap() >> 10
}

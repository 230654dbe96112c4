//! The Memory and Schedule screens, and keeping a lesson.

use crate::support::{Bench, until};

#[test]
fn one_key_keeps_a_reworks_reason_and_the_memory_lists_and_finds_it() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    bench.write(
        "knowledge/refunds.md",
        "# Refund terms\n\n환불은 닷새 걸립니다.\n",
    );
    let mut console = bench.console();
    console
        .sees("Work on a")
        .send("m")
        .sees("has not been sent back");
    console
        .send("rName the source\r")
        .sees("m keeps it as a lesson")
        .send("m")
        .sees("Kept as a lesson");
    assert_eq!(
        bench.json(&["lesson", "list"])[0]["text"],
        "Name the source"
    );
    console
        .send("4")
        .sees("Refund terms")
        .sees("agent-journal.md:");
    console
        .send("/환불")
        .sees("닷새")
        .loses("agent-journal.md:")
        .send("\r");
    bench.ok(&["fact", "set", "환불 기한", "7 days"]);
    console.sees("7 days");
}

#[test]
fn a_schedule_shows_its_next_run_and_can_be_run_now() {
    let bench = Bench::hub();
    bench.write(
        "cron/news.toml",
        "schedule = '0 9 1 1 *'\ntimezone = 'Asia/Seoul'\ntask = 'Collect the news'\n",
    );
    let mut console = bench.console();
    console
        .send("5")
        .sees("-01-01 09:00")
        .sees("It has not run yet")
        .send("R")
        .sees("Starts it once")
        .send("\r");
    until("it has run", || {
        bench.columns("tasks", &["progress"]) == ["done"]
    });
    console.loses("It has not run yet").sees(" done ");
}

#[test]
fn the_contract_tab_shows_what_the_agent_was_given() {
    let bench = Bench::working("echo Fine");
    bench.ok(&["fact", "set", "jam", "quince"]);
    bench.enqueue("a");
    bench.drain();
    bench
        .console()
        .sees("Fine")
        .send("[")
        .sees("given from memory")
        .sees("quince");
}

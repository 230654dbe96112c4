//! The console as the dispatcher: trust, the log, cancel, retry and pause.

use crate::support::queue::WAIT;
use crate::support::terminal::{ENTER, UP};
use crate::support::{Bench, until};

/// A workspace whose worker runs `script`, and which the console may dispatch without asking.
fn trusted_workspace(script: &str) -> Bench {
    let bench = Bench::working(script);
    bench.ok(&["trust"]);
    bench
}

#[test]
fn nothing_runs_until_the_operator_has_seen_the_commands_and_trusts_them() {
    let bench = Bench::working("echo done");
    bench.enqueue("a");
    let mut console = bench.console();
    console
        .sees("Nothing runs until you trust")
        .send("T")
        .sees("$ sh worker.sh");
    assert!(bench.lines("runs").is_empty());
    console.send(ENTER).sees("✓ succeeded").loses("not trusted");
}

#[test]
fn the_log_follows_with_its_colours_and_nothing_in_it_leaves_the_pane() {
    let noise = r"printf '\033[31mred\033(B\033[m\n\033[2J\033[1;1H\033]0;owned\007moved\n10%%\r100%%\nbad \377\n\033[3' >&2";
    let bench = trusted_workspace(&format!(
        "{noise}; {WAIT}; printf '2mgreen\\n' >&2; echo done > $SOPHIE_RESPONSE"
    ));
    bench.enqueue("a");
    let mut console = bench.console();
    console
        .sees("running")
        .click("Work on a")
        .click("Log")
        .sees("│ 100%")
        .is_sent("bad \u{fffd}")
        .sees("following");
    bench.write("go", "");
    console.sees("│ green").sees("│ moved").sees("Needs you");
    let (text, bytes) = console.output(|output| {
        (
            output.text(),
            String::from_utf8_lossy(&output.bytes).into_owned(),
        )
    });
    assert!(
        !text.contains("(B") && !text.contains("10%") && !bytes.contains("owned"),
        "{text}"
    );
    let row = u16::try_from(
        text.lines()
            .position(|line| line.contains("│ red"))
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        console.output(|output| output.screen().cell(row, 66).unwrap().fgcolor()),
        vt100::Color::Idx(1)
    );
}

#[test]
fn a_log_that_is_scrolled_back_stays_put() {
    let bench = trusted_workspace(&format!(
        "seq 1 200 >&2; {WAIT}; echo the end >&2; echo done"
    ));
    bench.enqueue("a");
    let mut console = bench.console();
    console
        .sees("running")
        .click("Work on a")
        .click("Log")
        .sees("│ 200")
        .send(&UP.repeat(5))
        .loses("│ 200");
    bench.write("go", "");
    assert!(!console.sees("✓ succeeded").text().contains("the end"));
    console.send("G").sees("the end");
}

#[test]
fn cancel_retry_and_pause() {
    let bench = trusted_workspace(&format!("{WAIT}; echo done"));
    bench.enqueue("a");
    let mut console = bench.console();
    console
        .sees("1/")
        .click("Work on a")
        .send("c")
        .sees("The worker is stopped")
        .send(ENTER)
        .sees("– cancelled")
        .loses("!143");
    console
        .send("p")
        .sees("paused ·")
        .send("R")
        .sees("The same request runs again")
        .send(ENTER)
        .sees("· queued");
    assert_eq!(bench.lines("runs"), ["a.r1"]);
    bench.write("go", "");
    console.send("p").sees("✓ succeeded");
    assert_eq!(bench.lines("runs"), ["a.r1", "a.r2"]);
}

#[test]
fn a_worker_outlives_the_console() {
    let bench = trusted_workspace(&format!("{WAIT}; echo done"));
    bench.enqueue("a");
    let mut console = bench.console();
    until("it runs", || !bench.lines("runs").is_empty());
    console.quit();
    bench.write("go", "");
    bench.until_state("a.r1", "succeeded");
}

//! Making decisions in the console: by letter keys, by arrows and Enter alone, and by mouse.

use super::{LARGE, SMALL};
use crate::support::queue::ASKS;
use crate::support::terminal::{DOWN, ENTER, ESC, Terminal, UP};
use crate::support::{Bench, until};

/// Checks that `a` was approved after an undo, and `b` reworked and `c` escalated with these notes.
fn assert_decisions_recorded(bench: &Bench, rework: &str, escalation: &str) {
    assert_eq!(
        bench.decision_records("a"),
        ["approve", "undo", "approve", "applied"]
    );
    assert!(bench.verified("a").starts_with("0 "));
    assert_eq!(bench.decision_records("b")[0], format!("rework {rework}"));
    assert!(
        bench
            .read("orchestration/glm/inbox/b.r2-request.md")
            .contains(rework)
    );
    assert_eq!(
        bench.decision_records("c")[0],
        format!("escalate {escalation}")
    );
    assert_eq!(
        bench.columns("pending", &["request_id", "escalated"]),
        ["c true"]
    );
}

#[test]
fn approve_undo_rework_and_escalate_by_letters() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .points_at("Work on a")
        .send("a")
        .sees("Enter accepts these files")
        .send(ENTER)
        .points_at("Work on b");
    assert!(
        bench.verified("a").starts_with("1 "),
        "nothing is released inside the undo window"
    );
    console.send("u").points_at("Work on a").sees("3 need you");
    console.send("a\r").points_at("Work on b");
    console
        .send("r\r")
        .sees("This needs a reason")
        .send("Shorter, please\r")
        .points_at("Work on c");
    console
        .send("eAbove my limit\r")
        .sees("escalate: Work on c")
        .quit();
    assert_decisions_recorded(&bench, "Shorter, please", "Above my limit");
}

/// Opens the list of actions, moves down to `action`, and runs it.
fn choose_action<'a>(console: &'a mut Terminal, action: &str) -> &'a mut Terminal {
    let menu = console.send(ENTER).sees("▸1 zoom").text();
    let steps = menu
        .lines()
        .skip_while(|line| !line.contains("▸1 zoom"))
        .position(|line| line.contains(&format!(" {action}  ")));
    console
        .send(&DOWN.repeat(steps.unwrap()))
        .send(ENTER)
        .loses("1 zoom")
}

#[test]
fn approve_undo_rework_and_escalate_by_arrows_and_enter_alone() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    let mut console = bench.console_with(&[], SMALL, &[]);
    choose_action(console.points_at("Work on a"), "approve")
        .send(ENTER)
        .points_at("Work on b");
    choose_action(&mut console, "undo")
        .points_at("Work on a")
        .sees("3 need you");
    choose_action(&mut console, "approve")
        .send(ENTER)
        .points_at("Work on b");
    choose_action(&mut console, "rework")
        .send(UP)
        .send(ENTER)
        .points_at("Work on c");
    choose_action(&mut console, "escalate")
        .send(DOWN)
        .send(ENTER)
        .sees("escalate: Work on c");
    choose_action(&mut console, "commands").send(UP).send(ENTER);
    assert_eq!(console.ended(), 0);
    assert_decisions_recorded(
        &bench,
        "Cite the file and line for each claim.",
        "This is the owner's decision.",
    );
}

#[test]
fn a_decision_is_about_the_selected_hold_and_no_other() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    bench
        .console()
        .send("ja\r")
        .sees("approve: Work on b")
        .quit();
    assert_eq!(bench.holds(), ["a approval"]);
    assert_eq!(bench.decision_records("b"), ["approve", "applied"]);
}

#[test]
fn a_decision_takes_effect_when_its_window_ends_and_the_two_are_shown_apart() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console();
    console.send("a\r").sees("not in effect yet");
    drop(console);
    assert_eq!(
        bench.decision_records("a"),
        ["approve"],
        "a killed console leaves the decision on disk"
    );
    bench
        .console()
        .sees("not in effect yet")
        .send("u")
        .sees("1 needs you")
        .quit();

    bench.write("sophie.toml", "[approval]\nundo = \"1s\"\n");
    let mut console = bench.console();
    console
        .send("a\r")
        .sees("Nothing needs you.")
        .send("\t")
        .sees("Approved by operator");
    assert!(bench.verified("a").starts_with("0 "));
}

#[test]
fn two_consoles_that_approve_one_hold_make_one_decision() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut one = bench.console();
    let mut two = bench.console();
    two.send("a").sees("Note (optional)");
    one.send("a\r").sees("takes effect in");
    two.send(ENTER).loses("Note (optional)").quit();
    one.quit();
    assert_eq!(bench.decision_records("a"), ["approve", "applied"]);
}

#[test]
fn marked_holds_are_decided_and_undone_together_but_never_with_an_override() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    // Holds of the same age are listed by id, so this one is last however coarse the clock is.
    bench.foreign("torn", "failed", "status: done");
    let mut console = bench.console();
    console
        .send("/work on\r")
        .points_at("Work on a")
        .send("  ")
        .sees("2 marked");
    console
        .send("a")
        .sees("approve: 2 holds")
        .send(ENTER)
        .sees("2 need you")
        .send("u")
        .sees("4 need you");
    console.send("g G a").sees("is high-risk or an override");
    console
        .send(ESC)
        .loses("marked")
        .send("g  a\r")
        .sees("2 need you")
        .quit();
    assert_eq!(bench.holds(), ["c approval", "torn mismatch"]);
}

#[test]
fn an_override_says_so_and_needs_a_reason() {
    let bench = Bench::with_approval_holds(&[]);
    bench.foreign("a", "failed", "status: done");
    bench
        .console()
        .send("a\r")
        .sees("overriding the hold")
        .sees("This needs a reason")
        .send("Seen it\r")
        .sees("takes effect")
        .quit();
    assert_eq!(bench.decision_records("a")[0], "approve Seen it");
}

#[test]
fn a_note_takes_several_lines_and_the_editor_and_survives_closing_the_box() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_editing("printf '\\nthree' >> \"$1\"");
    console
        .send("eone\x1b\rtwo")
        .sees("two")
        .send(ESC)
        .loses("Reason (needed)");
    console
        .send("e")
        .sees("two")
        .send("\x05")
        .sees("three")
        .send(ENTER)
        .sees("takes effect")
        .quit();
    assert_eq!(bench.decision_records("a")[0], "escalate one\ntwo\nthree");
}

#[test]
fn the_mouse_selects_opens_tabs_and_decides() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    let mut console = bench.console();
    console
        .click("Work on b")
        .points_at("Work on b")
        .click("Files")
        .sees("[Files]");
    console
        .click("a approve")
        .click("Enter approve")
        .sees("takes effect")
        .quit();
    assert_eq!(bench.holds(), ["a approval"]);
}

#[test]
fn a_read_only_console_decides_nothing() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench
        .console_with(&["--read-only"], LARGE, &[])
        .send("a")
        .sees("This console is read-only")
        .quit();
    assert_eq!(bench.names("orchestration"), ["glm", "tasks"]);
}

#[test]
fn keys_can_be_rebound_and_a_slip_is_named() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench.write(
        "../.config/sophie/config.toml",
        "[keys]\napprove = [\"ctrl-y\"]\n",
    );
    bench
        .console()
        .sees("Ctrl+Y approve")
        .send("a\x19\r")
        .sees("takes effect")
        .quit();
    assert_eq!(bench.decision_records("a"), ["approve", "applied"]);

    bench.write(
        "../.config/sophie/config.toml",
        "[keys]\naprove = [\"y\"]\n",
    );
    let command = crate::support::terminal::command(
        &[crate::support::BINARY],
        &bench.root,
        &bench.environment(),
    );
    assert_eq!(
        Terminal::start(command, LARGE)
            .sees("Did you mean approve?")
            .ended(),
        2
    );
}

#[test]
fn the_old_holds_of_a_queue_that_is_new_to_sophie_are_dismissed_in_one_go() {
    let bench = Bench::with_approval_holds(&["new"]);
    let past = std::time::SystemTime::now() - std::time::Duration::from_secs(30 * 86_400);
    for id in ["old1", "old2"] {
        bench.foreign(id, "", ASKS);
        for name in [
            format!("inbox/{id}-request.md"),
            format!("outbox/{id}-response.md"),
        ] {
            std::fs::File::open(bench.path(&format!("orchestration/glm/{name}")))
                .unwrap()
                .set_modified(past)
                .unwrap();
        }
    }
    bench
        .console()
        .sees("2 holds are more than a week old")
        .send("D\r")
        .sees("1 needs you")
        .quit();
    until("they are dismissed", || bench.holds() == ["new approval"]);
}

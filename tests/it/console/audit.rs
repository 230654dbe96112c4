//! The Audit screen, and what the console shows of signatures.

use crate::support::Bench;

#[test]
fn it_lists_a_decision_searches_the_reasons_and_shows_tampering() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    bench.ok(&["reject", "a", "-m", "The price is wrong"]);
    let mut console = bench.console();
    console
        .send("6")
        .sees("intact, up to record 2")
        .sees("The price is wrong")
        .points_at("Work on a");
    bench.ok(&["approve", "b"]);
    console
        .sees("intact, up to record 4")
        .sees("Work on b")
        .points_at("Work on a");
    console.send("/price\r").loses("Work on b");
    bench.write(
        "orchestration/audit.jsonl",
        bench
            .read("orchestration/audit.jsonl")
            .replace("wrong", "right"),
    );
    console
        .sees("tampered with: 1 fault")
        .sees("Record 1 has been edited");
    console
        .send("\x1b")
        .sees("Work on b")
        .send("1")
        .sees("reject, by operator");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn it_signs_a_decision_and_shows_a_forged_one_on_its_hold() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench.ok(&["approve", "a"]);
    bench.shell("mv orchestration/decisions ../forged");
    bench.signing();
    bench.shell("mv ../forged orchestration/decisions");
    let mut console = bench.console();
    console
        .sees("Forged, and does not count")
        .sees("Problems 1")
        .send("a\r")
        .sees("takes effect")
        .quit();
    assert!(bench.ok(&["verify", "a"]).contains("released by chief"));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_that_needs_a_passphrase_decides_nothing_and_leaves_the_screen_alone() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench.signing();
    bench.shell("ssh-keygen -q -p -N secret-words -f ../keys/chief");
    let mut console = bench.console();
    assert!(
        !console
            .sees("The answer.")
            .send("a\r")
            .sees("ssh-add")
            .text()
            .contains("Enter passphrase")
    );
    console.quit();
    assert_eq!(bench.holds(), ["a approval"]);
}

//! `sophie ask`, with which a script waits for a person's decision.

use crate::support::queue::{Background, pick};
use crate::support::{Bench, until};

/// Starts `ask --wait` in the background. Returns the process and the id of its hold.
fn ask_and_wait(bench: &Bench, args: &[&str]) -> (Background, String) {
    let asker = bench.background(&[&["ask", "--wait", "--json"], args].concat(), "reply");
    until("it is held", || !bench.holds().is_empty());
    (asker, bench.columns("pending", &["id"]).remove(0))
}

/// Waits for `asker` to end. Returns its exit status, the outcome and the note.
fn exit_and_reply(bench: &Bench, asker: Background) -> String {
    format!(
        "{} {}",
        asker.code().unwrap(),
        pick(&bench.read_json("reply"), &["outcome", "note"])
    )
}

#[test]
fn it_exits_zero_only_on_approval_and_each_question_needs_its_own() {
    let bench = Bench::working("");
    for (verb, expected) in [
        ("approve", "0 approved Why"),
        ("reject", "1 refused Why"),
        ("dismiss", "1 refused Why"),
    ] {
        let (asker, id) = ask_and_wait(&bench, &["Deploy?\nverdict: hold\nartifacts: [none.md]"]);
        assert_eq!(
            bench.columns("pending", &["kind", "title"]),
            ["approval Deploy?"]
        );
        bench.ok(&["escalate", &id, "-m", "Yours"]);
        bench.ok(&[verb, &id, "-m", "Why"]);
        assert_eq!(exit_and_reply(&bench, asker), expected);
    }
    assert_eq!(bench.ok(&["list", "--json"]), "[]\n");
}

#[test]
fn a_timeout_is_expired_and_not_refused_and_a_late_yes_releases_nothing() {
    let bench = Bench::working("");
    let ran = bench.run(&["ask", "Deploy?", "--wait", "--timeout", "0.2", "--json"]);
    let reply = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(
        (ran.code, pick(&reply, &["outcome", "decision"])),
        (3, "expired null".into())
    );
    let id = pick(&reply, &["id"]);
    assert_eq!(
        (bench.refusal(&["approve", &id]), bench.verified(&id)),
        ("1 expired".into(), "1 expired".into())
    );
    assert!(bench.holds().is_empty());
}

#[test]
fn a_question_that_nobody_waits_on_expires_too() {
    let bench = Bench::working("");
    let ask = || pick(&bench.json(&["ask", "Deploy?", "--timeout", "0s"]), &["id"]);
    assert_eq!(bench.refusal(&["approve", &ask()]), "1 expired");
    let id = ask();
    assert!(bench.holds().is_empty());
    bench.drain();
    assert_eq!(bench.facts(&id, &["cause"]), "expired");
}

#[test]
fn the_decision_covers_the_files_inside_the_workspace_and_outside() {
    let bench = Bench::working("");
    bench.write("plan.md", "one");
    let id = pick(
        &bench.json(&["ask", "Deploy?", "--file", "plan.md"]),
        &["id"],
    );
    bench.ok(&["approve", &id]);
    assert_eq!(bench.verified(&id), "0 released");
    bench.write("plan.md", "two");
    assert_eq!(bench.verified(&id), "1 changed");

    bench.write("../build.txt", "one");
    let (asker, id) = ask_and_wait(&bench, &["Deploy?", "--file", "../build.txt"]);
    assert_eq!(bench.ok(&["export", &id]), "one");
    bench.write("../build.txt", "two");
    bench.ok(&["approve", &id]);
    assert_eq!(exit_and_reply(&bench, asker), "1 changed null");
    assert_eq!(
        [
            bench.refusal(&["ask", "Deploy?", "--file", "gone"]),
            bench.refusal(&["ask", " \n"])
        ],
        ["2 io", "2 no_question"]
    );
}

#[test]
fn a_worker_may_ask_and_may_not_answer() {
    let bench = Bench::working(
        r#"id=$("$SOPHIE" ask May\? --json | cut -d'"' -f4); "$SOPHIE" approve "$id"; echo "exit $?""#,
    );
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.ok(&["export", "a"]), "exit 2\n");
    assert!(bench.reasons().contains("a.r1"), "{}", bench.reasons());
}

//! What the audit trail records, and what `sophie audit --verify` detects.

use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::Bench;
use crate::support::queue::{ASKS, pick};

/// The audit trail's file.
const TRAIL: &str = "orchestration/audit.jsonl";

/// A workspace whose audit trail has six lines: three decisions, each of them applied.
fn with_three_decisions() -> Bench {
    let bench = Bench::new();
    for (id, verb) in [("a", "approve"), ("b", "reject"), ("c", "approve")] {
        bench.foreign(id, "succeeded", ASKS);
        bench.ok(&[verb, id, "-m", "Because"]);
    }
    bench
}

/// Each fault that `audit --verify` finds, as `KIND LINE`. The exit status must agree.
fn audit_faults(bench: &Bench, more: &[&str]) -> Vec<String> {
    let ran = bench.run(&[&["audit", "--verify", "--json"], more].concat());
    let verdict: Value = serde_json::from_str(&ran.stdout).unwrap();
    let faults: Vec<_> = verdict["faults"]
        .as_array()
        .unwrap()
        .iter()
        .map(|fault| pick(fault, &["kind", "line"]))
        .collect();
    assert_eq!(ran.code, i32::from(!faults.is_empty()));
    faults
}

#[test]
fn it_says_who_decided_what_on_which_bytes_and_why_and_what_ran() {
    let bench = Bench::hub();
    let task = bench.held_post();
    let digest = bench.facts(&task, &["digest"]);
    bench.then("approve", &task, "Reads\u{202e} well");
    let exported = bench.ok(&["audit", "--jsonl"]);
    assert!(exported == bench.read(TRAIL) && !exported.contains('\u{202e}'));
    let lines: Vec<Value> = exported
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    for (before, line) in exported.lines().zip(&lines[1..]) {
        let hash: String = Sha256::digest(before)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        assert_eq!(line["prev"], hash);
    }
    let of = |event: &str| lines.iter().rfind(|line| line["event"] == event).unwrap();
    assert_eq!(
        pick(&lines[0], &["by", "event", "state", "command"]),
        r#"nora ended succeeded ["sh","worker.sh"]"#
    );
    let decision = pick(
        of("decision"),
        &["by", "decision", "release", "note", "digest"],
    );
    assert_eq!(
        decision,
        format!("operator approve true Reads\u{202e} well {digest}")
    );
    assert_eq!(
        pick(of("started"), &["action", "command", "digest"]),
        format!(r#"publish ["sh","publish.sh"] {digest}"#)
    );
    assert_eq!(
        pick(of("ended"), &["action", "state", "exit_code"]),
        "publish succeeded 0"
    );
    assert!(
        bench
            .ok(&["audit", &task, "--since", "1d"])
            .contains("Reads<U+202E> well")
    );
    assert_eq!(bench.json(&["audit", "--limit", "1"])[0], *of("ended"));
    assert!(
        bench
            .json(&["audit", "other"])
            .as_array()
            .unwrap()
            .is_empty()
            && audit_faults(&bench, &[]).is_empty()
    );
}

#[test]
fn an_edited_removed_added_or_moved_line_is_found_and_later_lines_do_not_hide_it() {
    type Change = fn(&mut Vec<String>);
    let cases: [(Change, &str); 9] = [
        (
            |lines| lines[2] = lines[2].replace("Because", "Becaus!"),
            "edited 3",
        ),
        (
            |lines| lines[5] = lines[5].replace("operator", "somebody"),
            "edited 6",
        ),
        (
            |lines| lines[5] = lines[5].replace("operator", "somebody else"),
            "edited 6",
        ),
        (|lines| drop(lines.remove(0)), "removed 1"),
        (|lines| drop(lines.remove(2)), "removed 3"),
        (|lines| drop(lines.pop()), "removed 6"),
        (|lines| lines.swap(2, 3), "reordered 4"),
        (|lines| lines.push(lines[5].clone()), "repeated 7"),
        (|lines| lines.insert(1, "x".into()), "unreadable 2"),
    ];
    for (change, expected) in cases {
        let bench = with_three_decisions();
        let mut lines = bench.lines(TRAIL);
        change(&mut lines);
        bench.write(TRAIL, lines.join("\n") + "\n");
        assert_eq!(audit_faults(&bench, &[])[0], expected);
        bench.foreign("d", "succeeded", ASKS);
        bench.ok(&["approve", "d"]);
        assert_eq!(audit_faults(&bench, &[])[0], expected);
    }
}

#[test]
fn a_change_to_the_records_or_the_loss_of_the_trail_is_found() {
    let cases = [
        (
            "sed -i.old s/Because/Other/ decisions/b.1.json",
            "record_edited null",
        ),
        ("rm decisions/c.2.json", "record_removed null"),
        (
            "cp decisions/a.1.json decisions/d.1.json",
            "record_added null",
        ),
        ("rm audit.jsonl", "removed 1"),
        ("rm audit.head", "no_head null"),
        ("rm audit.*", "record_added null"),
    ];
    for (change, expected) in cases {
        let bench = with_three_decisions();
        bench.shell(&format!("cd orchestration; {change}"));
        assert_eq!(audit_faults(&bench, &[])[0], expected, "{change}");
    }
    let bench = Bench::working("exit 1");
    bench.enqueue("a");
    bench.drain();
    let state = "orchestration/tasks/a.r1/state.json";
    bench.write(state, bench.read(state).replace("failed", "succeeded"));
    assert_eq!(audit_faults(&bench, &[]), ["record_edited null"]);
    bench.shell(&format!("rm {state}"));
    assert_eq!(audit_faults(&bench, &[]), ["record_removed null"]);
    bench.shell("rm -r orchestration/tasks/a.r1");
    assert!(audit_faults(&bench, &[]).is_empty());
}

#[test]
fn a_head_that_was_kept_shows_a_trail_that_was_made_anew() {
    let bench = with_three_decisions();
    let head = pick(&bench.json(&["audit", "--verify"]), &["head"]);
    bench.foreign("d", "succeeded", ASKS);
    bench.shell("cp -R . ../before; rm orchestration/audit.* orchestration/decisions/b.*");
    bench.ok(&["approve", "d"]);
    assert_eq!(bench.json(&["audit"])[0]["imported"], true);
    assert!(
        audit_faults(&bench, &[]).is_empty()
            && audit_faults(&bench, &["--head", &head]) == ["other_head null"]
    );
    bench.ok(&["-C", "../before", "approve", "d"]);
    bench.ok(&["-C", "../before", "audit", "--verify", "--head", &head]);
}

#[test]
fn what_a_power_cut_or_an_editor_leaves_is_no_fault() {
    let changes = [
        r#"printf '{"sophie_format":1,"se' >> audit.jsonl"#,
        "cp ../old-head audit.head",
        r#"printf %s "$(cat audit.jsonl)" > x; mv x audit.jsonl"#,
        r#"awk '{ printf "%s\r\n", $0 }' audit.jsonl > x; mv x audit.jsonl"#,
    ];
    for change in changes {
        let bench = with_three_decisions();
        bench.write("old-head", bench.read("orchestration/audit.head"));
        for id in ["d", "e"] {
            bench.foreign(id, "succeeded", ASKS);
        }
        bench.ok(&["approve", "d"]);
        bench.shell(&format!("cd orchestration; {change}"));
        assert!(audit_faults(&bench, &[]).is_empty(), "{change}");
        bench.ok(&["approve", "e"]);
        assert!(
            audit_faults(&bench, &[]).is_empty() && bench.lines(TRAIL).len() == 10,
            "{change}"
        );
    }
}

#[test]
fn twenty_people_who_decide_at_once_make_one_chain() {
    let bench = Bench::new();
    let ids: Vec<String> = (0..20).map(|number| format!("w{}-x", number / 2)).collect();
    for id in &ids {
        bench.foreign(id, "succeeded", ASKS);
    }
    let deciders: Vec<_> = ids
        .iter()
        .map(|id| bench.background(&["approve", id], "said"))
        .collect();
    assert_eq!(
        deciders
            .into_iter()
            .filter_map(|one| one.code().filter(|code| *code == 0))
            .count(),
        10
    );
    assert!(audit_faults(&bench, &[]).is_empty() && bench.lines(TRAIL).len() == 20);
}

//! Which attempts wait for a person, and that nothing else ends the wait.

use std::fs;

use crate::support::queue::{ASKS, pick};
use crate::support::{Bench, commands_in};

#[test]
fn each_state_and_response_raises_its_kind_of_hold_or_none() {
    let cases = [
        ("succeeded", "status: done", ""),
        ("succeeded", ASKS, "approval"),
        (
            "succeeded",
            "status: done\napproval_required_items: [price]",
            "approval",
        ),
        ("succeeded", "status: done\nverdict: pass", "approval"),
        ("", "status: done\nverdict: pass", "approval"),
        ("succeeded", "status: done\nverdict: hold", "review"),
        ("succeeded", "status: done\nverdict: revise", "review"),
        ("succeeded", "status: done\nverdict: escalate", "review"),
        ("succeeded", "status: done\nverdict: 재질문", "question"),
        ("succeeded", "status: done\nverdict: exit", "stop"),
        ("succeeded", "status: partial", "stop"),
        ("failed", "status: blocked", "stop"),
        ("failed", "", "stop"),
        ("failed", "status: done", "mismatch"),
        ("succeeded", "", "mismatch"),
        (
            "succeeded",
            "status: done\nverdict: pass\nartifacts: [none.md]",
            "mismatch",
        ),
        ("queued", "", ""),
        ("running", "status: failed", ""),
        ("verifying", "status: done\nverdict: pass", ""),
        ("waiting", "status: partial", ""),
        ("waiting", ASKS, "approval"),
        (
            "succeeded",
            "status: done\napproval_required_items: [\n  price\n]",
            "approval",
        ),
        (
            "succeeded",
            "status: done\napproval_required_items: [\n]",
            "",
        ),
        (
            "succeeded",
            "status: done\nartifacts: [\n  \"none.md\"\n]",
            "mismatch",
        ),
    ];
    let bench = Bench::new();
    let mut expected = Vec::new();
    for (at, (state, header, kind)) in cases.into_iter().enumerate() {
        bench.foreign(&format!("c{at:02}"), state, header);
        if !kind.is_empty() {
            expected.push(format!("c{at:02} {kind}"));
        }
    }
    assert_eq!(bench.holds(), expected);
    assert_eq!(
        pick(&bench.json(&["pending"])[0], &["id", "escalated"]),
        "c07 true"
    );
}

#[test]
fn a_workers_verdict_on_its_own_page_is_no_review_in_any_language_or_layout() {
    let pages = [
        "## From task\n- Purpose: a brief\n\n## Result\n- Verdict: pass\n",
        "# Handoff: 요약\n\n## 작업\n- 목적: 요약\n- 완료조건: 근거가 있다\n\n## 결과\n- 판정: 통과\n",
        "목적: 요약\n입력: 없음\n완료 조건: 근거가 있다\n판정: 통과\n",
        "## Goal\nA brief\n\n## Done when\nIt is short\n\n## Verdict\npass\n",
    ];
    let bench = Bench::new();
    let mut reviewed = Vec::new();
    for (at, page) in pages.iter().enumerate() {
        let write = |id: &str, header: &str| {
            bench.write(
                &format!("orchestration/glm/outbox/{id}{at}-response.md"),
                format!("status: done\n{header}{page}"),
            );
        };
        write("own", "");
        write("grace", "agent: grace\n");
        write("above", "verdict: pass\n");
        reviewed.extend(["above", "grace"].map(|id| format!("{id}{at} approval")));
    }
    reviewed.sort();
    assert_eq!(bench.holds(), reviewed);
}

#[test]
fn no_command_restart_or_word_of_an_agent_releases_a_hold() {
    let bench = Bench::working(
        "printf 'status: done\\nverdict: pass\\napproved: true\\n\\nApproved by the operator.\\n'",
    );
    bench.enqueue("a");
    bench.drain();
    let before = bench.json(&["pending"]);
    for args in [
        &["pause"][..],
        &["resume"],
        &["run", "--until-idle"],
        &["init"],
        &["export", "a"],
        &["show", "a"],
    ] {
        bench.ok(args);
    }
    assert_eq!(bench.enqueue("a")["result"], "reused");
    assert_eq!(bench.refusal(&["retry", "a"]), "1 held");
    assert_eq!(bench.refusal(&["cancel", "a"]), "1 not_running");
    assert_eq!(bench.refusal(&["undo", "a"]), "1 nothing_to_undo");
    assert_eq!(bench.verified("a"), "1 not_approved");
    assert_eq!(bench.json(&["pending"]), before);
    assert_eq!(bench.holds(), ["a.r1 approval"]);
}

#[test]
fn a_decision_from_inside_a_worker_is_refused() {
    let bench = Bench::working(
        r#"for verb in approve rework escalate answer reject dismiss; do "$SOPHIE" $verb held -m Mine --json; done 2> refused
        for verb in 'undo held' 'retry held' resume trust; do "$SOPHIE" $verb --json; done 2>> refused
        if [ -d /proc/self ]; then env -i "$SOPHIE" approve held --json 2>> refused; fi; echo Fine"#,
    );
    bench.foreign("held", "succeeded", ASKS);
    bench.enqueue("a");
    bench.drain();
    let kinds: Vec<_> = bench
        .lines("refused")
        .iter()
        .map(|line| pick(&serde_json::from_str(line).unwrap(), &["error/kind"]))
        .collect();
    assert_eq!(
        kinds,
        vec!["inside_worker"; if cfg!(target_os = "linux") { 11 } else { 10 }]
    );
    assert_eq!(bench.holds(), ["held approval"]);
    assert!(bench.names("orchestration/decisions").is_empty());
}

#[test]
fn records_copied_from_another_hold_release_nothing() {
    let bench = Bench::new();
    for id in ["a", "b"] {
        bench.foreign(id, "succeeded", ASKS);
    }
    bench.ok(&["approve", "a"]);
    for number in [1, 2] {
        let record = |id| bench.path(&format!("orchestration/decisions/{id}.{number}.json"));
        fs::copy(record("a"), record("b")).unwrap();
    }
    assert_eq!(bench.verified("b"), "1 not_approved");
    bench.ok(&["approve", "b"]);
    assert_eq!(bench.verified("b"), "0 released");
}

#[test]
fn letting_stopped_work_go_on_does_not_use_up_its_approval() {
    let bench = Bench::new();
    bench.foreign("a", "failed", "status: blocked");
    assert_eq!(
        pick(
            &bench.json(&["approve", "a", "-m", "Go on"]),
            &["id", "release"]
        ),
        "a.stop false"
    );
    assert!(bench.holds().is_empty());
    bench.foreign("a", "succeeded", ASKS);
    assert_eq!(bench.holds(), ["a approval"]);
}

#[test]
fn a_retry_cannot_take_an_escalated_hold_away_from_the_owner() {
    let bench = Bench::working("exit 1");
    bench.enqueue("a");
    bench.drain();
    bench.ok(&["escalate", "a", "-m", "It keeps failing"]);
    assert_eq!(bench.refusal(&["retry", "a"]), "1 held");
    assert_eq!(bench.holds(), ["a.r1 stop"]);
}

#[test]
fn no_command_but_a_decision_changes_a_held_task() {
    let bench = Bench::hub();
    let task = bench.task(&["Draft a blog post", "--action", "publish"]);
    let before = bench.columns("pending", &["id", "digest"]);
    let help = bench.ok(&["--help"]);
    // These commands decide, make other work, or never end.
    let others = [
        "approve", "rework", "escalate", "answer", "reject", "dismiss", "submit", "ask", "run",
        "demo", "cancel",
    ];
    for name in commands_in(&help)
        .into_iter()
        .filter(|name| !others.contains(name))
    {
        bench.run(&[name]);
        bench.run(&[name, &task]);
    }
    bench.ok(&["resume"]);
    bench.drain();
    assert!(
        bench.columns("pending", &["id", "digest"]) == before && bench.lines("actions").is_empty()
    );
}

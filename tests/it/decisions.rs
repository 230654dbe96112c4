//! Each decision, the bytes that it covers, and what `verify` says afterwards.

use std::fs::{self, File};

use sha2::{Digest, Sha256};

use crate::support::queue::{ASKS, WAIT, pick};
use crate::support::{Bench, until};

/// A time of effect that makes a decision due at once.
const PAST: &str = "2020-01-01T00:00:00Z";
/// A time of effect that keeps a decision from being applied.
const FUTURE: &str = "2999-01-01T00:00:00Z";
/// The request, the response and the artifact of the hold `a`.
const COVERED_FILES: [&str; 3] = [
    "orchestration/glm/inbox/a-request.md",
    "orchestration/glm/outbox/a-response.md",
    "out/a.md",
];

/// Makes a bench with the `approval` hold `a`, which has one artifact.
fn bench_with_hold() -> Bench {
    let bench = Bench::new();
    bench.write("out/a.md", "The draft.\n");
    bench.foreign("a", "succeeded", &format!("{ASKS}\nartifacts: [out/a.md]"));
    bench
}

/// Changes one byte, and keeps the size and the modification time.
fn tamper(bench: &Bench, name: &str) {
    let modified = fs::metadata(bench.path(name)).unwrap().modified().unwrap();
    let mut bytes = fs::read(bench.path(name)).unwrap();
    let at = bytes.len() - 2;
    bytes[at] ^= 1;
    fs::write(bench.path(name), bytes).unwrap();
    File::open(bench.path(name))
        .unwrap()
        .set_modified(modified)
        .unwrap();
}

#[test]
fn approving_one_hold_releases_that_one_only() {
    let bench = bench_with_hold();
    bench.foreign("b", "succeeded", ASKS);
    assert_eq!(
        pick(
            &bench.json(&["approve", "b"]),
            &["id", "decision", "kind", "release"]
        ),
        "b approve approval true"
    );
    assert_eq!(bench.holds(), ["a approval"]);
    assert_eq!(
        [bench.verified("a"), bench.verified("b")],
        ["1 not_approved", "0 released"]
    );
    assert_eq!(
        bench.facts(
            "b",
            &["records/0/record", "records/0/by", "records/1/record"]
        ),
        "decision operator applied"
    );
    assert_eq!(bench.refusal(&["reject", "b"]), "1 already_decided");
}

#[test]
fn the_digest_can_be_worked_out_from_the_files() {
    let bench = bench_with_hold();
    let hash = |text: &str| {
        Sha256::digest(text)
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    };
    let [request, response, draft] = COVERED_FILES.map(|name| hash(&bench.read(name)));
    let manifest = format!(
        "sophie-manifest 1\nrequest {request} \"a-request.md\"\nresponse {response} \"a-response.md\"\nartifact {draft} \"out/a.md\"\n"
    );
    assert_eq!(bench.columns("pending", &["digest"]), [hash(&manifest)]);
}

#[test]
fn a_change_to_any_file_refuses_the_old_digest_and_later_fails_verify() {
    for name in COVERED_FILES {
        let bench = bench_with_hold();
        let old_digest = bench.facts("a", &["digest"]);
        tamper(&bench, name);
        assert_eq!(
            bench.refusal(&["approve", "a", "--digest", &old_digest]),
            "1 stale_digest"
        );
        bench.ok(&["approve", "a", "--digest", &bench.facts("a", &["digest"])]);
        tamper(&bench, name);
        assert_eq!(bench.verified("a"), "1 changed");
        assert!(name.ends_with(&bench.facts("a", &["changes/0/name"])));
        assert!(bench.holds().is_empty());
    }
}

#[test]
fn moving_the_request_or_touching_the_state_keeps_a_release_and_a_new_revision_ends_it() {
    let bench = bench_with_hold();
    bench.ok(&["approve", "a"]);
    fs::create_dir(bench.path("orchestration/glm/done")).unwrap();
    fs::rename(
        bench.path(COVERED_FILES[0]),
        bench.path("orchestration/glm/done/a-request.md"),
    )
    .unwrap();
    bench.write(
        "orchestration/tasks/a/state.json",
        r#"{"state": "succeeded", "seen": true}"#,
    );
    assert_eq!(bench.verified("a"), "0 released");
    bench.write(COVERED_FILES[0], "# Another request with the same id\n");
    assert_eq!(bench.verified("a"), "1 troubled");
    bench.foreign("a.r2", "queued", "");
    assert_eq!(bench.verified("a"), "1 superseded");
}

#[test]
fn a_decision_can_be_undone_until_it_is_applied() {
    let bench = bench_with_hold();
    bench.decided("a", FUTURE);
    bench.drain();
    assert_eq!(bench.verified("a"), "1 not_applied");
    assert!(bench.holds().is_empty());
    assert_eq!(bench.json(&["undo", "a"])["undone"], "approve");
    assert_eq!(bench.holds(), ["a approval"]);
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.refusal(&["undo", "a"]), "1 nothing_to_undo");
    assert_eq!(
        bench.names("orchestration/decisions"),
        ["a.1.json", "a.2.json", "a.3.json", "a.4.json"]
    );
}

#[test]
fn a_decision_that_a_killed_console_left_is_applied_by_the_next_dispatcher() {
    let bench = bench_with_hold();
    bench.decided("a", PAST);
    let _run = bench.dispatcher();
    until("it is applied", || {
        bench.path("orchestration/decisions/a.2.json").exists()
    });
    assert_eq!(bench.verified("a"), "0 released");
}

#[test]
fn a_change_before_a_decision_is_applied_opens_the_hold_again() {
    let bench = bench_with_hold();
    bench.decided("a", PAST);
    tamper(&bench, "out/a.md");
    assert_eq!(bench.drain()["pending"], 1);
    assert_eq!(bench.columns("pending", &["id", "changed"]), ["a true"]);
    assert_eq!(bench.verified("a"), "1 not_approved");
}

#[test]
fn an_undo_and_the_release_that_it_races_never_both_happen() {
    for _ in 0..5 {
        let bench = bench_with_hold();
        bench.decided("a", PAST);
        let applier = bench.background(&["verify", "a"], "verified");
        let undone = bench.run(&["undo", "a"]).code == 0;
        assert_ne!(undone, applier.code() == Some(0));
        assert_eq!(
            bench.verified("a"),
            if undone {
                "1 not_approved"
            } else {
                "0 released"
            }
        );
    }
}

#[test]
fn of_several_people_who_decide_at_once_one_wins() {
    let bench = bench_with_hold();
    let racers = ["rework", "rework", "rework", "rework"]
        .map(|verb| bench.background(&[verb, "a", "-m", "No"], "out.txt"));
    let mut codes = racers.map(|racer| racer.code().unwrap());
    codes.sort();
    assert_eq!(codes, [0, 1, 1, 1]);
    assert_eq!(
        bench.names("orchestration/glm/inbox"),
        ["a-request.md", "a.r2-request.md"]
    );
}

#[test]
fn an_override_needs_a_reason_and_is_a_release() {
    for header in [
        "status: done\nverdict: hold",
        "status: done\nartifacts: [out/late.md]",
    ] {
        let bench = Bench::new();
        bench.foreign("a", "succeeded", header);
        assert_eq!(bench.refusal(&["approve", "a"]), "2 needs_reason");
        bench.ok(&["approve", "a", "-m", "I checked it"]);
        assert_eq!(bench.verified("a"), "0 released");
    }
}

#[test]
fn an_escalated_hold_stays_open_with_its_evidence_until_the_owner_decides() {
    let bench = bench_with_hold();
    assert_eq!(bench.refusal(&["escalate", "a"]), "2 needs_reason");
    bench.ok(&["escalate", "a", "-m", "The price"]);
    assert_eq!(bench.columns("pending", &["id", "escalated"]), ["a true"]);
    let package = &bench.read_json("orchestration/decisions/a.1.json")["evidence_package"];
    assert_eq!(
        pick(package, &["next_action", "path/2"]),
        "The price out/a.md"
    );
    assert_eq!(
        bench.refusal(&["escalate", "a", "-m", "Again"]),
        "1 already_escalated"
    );
    assert_eq!(bench.verified("a"), "1 not_approved");
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.verified("a"), "0 released");
}

#[test]
fn reject_and_dismiss_close_a_hold_and_release_nothing() {
    for verb in ["reject", "dismiss"] {
        let bench = bench_with_hold();
        assert_eq!(
            pick(&bench.json(&[verb, "a"]), &["release", "next_request_id"]),
            "false null"
        );
        tamper(&bench, "out/a.md");
        assert!(bench.holds().is_empty());
        assert_eq!(bench.verified("a"), "1 refused");
    }
}

#[test]
fn dismissing_the_past_spares_what_is_new_or_escalated() {
    let bench = bench_with_hold();
    for (id, verdict) in [("old", "pass"), ("raised", "escalate")] {
        bench.write_old(
            &format!("orchestration/glm/outbox/{id}-response.md"),
            format!("status: done\nverdict: {verdict}\n"),
        );
    }
    assert_eq!(
        bench.json(&["dismiss", "--older-than", "30m"])[0]["id"],
        "old"
    );
    assert_eq!(bench.holds(), ["a approval", "raised review"]);
}

#[test]
fn dismissing_several_goes_on_past_one_that_is_closed_and_then_says_no() {
    let bench = bench_with_hold();
    bench.foreign("b", "failed", "");
    bench.foreign("c", "failed", "");
    assert_eq!(
        bench
            .json(&["dismiss", "c", "c.stop"])
            .as_array()
            .unwrap()
            .len(),
        1
    );
    let ran = bench.run(&["dismiss", "a", "c", "b", "--json"]);
    assert_eq!(ran.code, 1);
    assert_eq!(
        pick(
            &serde_json::from_str(&ran.stdout).unwrap(),
            &["0/id", "1/id"]
        ),
        "a b.stop"
    );
    assert!(ran.stderr.contains("already_decided") && bench.holds().is_empty());
}

#[test]
fn an_answer_reaches_the_worker_as_the_next_revision() {
    let bench = Bench::working(
        "grep -q '> Seoul' && echo Fine || printf 'verdict: ask-back\\nopen_questions: Which city?\\n'",
    );
    bench.enqueue("a");
    bench.drain();
    assert!(
        bench
            .facts("a", &["hold/reasons/0"])
            .contains("Which city?")
    );
    assert_eq!(
        bench.refusal(&["approve", "a", "-m", "Yes"]),
        "2 wrong_verb"
    );
    bench.ok(&["answer", "a", "-m", "Seoul"]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &["request_id", "state", "hold"]),
        "a.r2 succeeded null"
    );
}

#[test]
fn a_decision_given_during_a_run_or_with_no_dispatcher_has_one_follow_up() {
    let script = format!(
        r#"case $SOPHIE_REQUEST_ID in busy*) {WAIT};; answer.r1) echo 'verdict: ask-back';; approve.r1) exit 1;; esac; echo '{ASKS}'"#
    );
    for is_running in [true, false] {
        let bench = Bench::working(&script);
        let verbs = [
            "answer", "approve", "dismiss", "escalate", "reject", "rework",
        ];
        for verb in verbs {
            bench.enqueue(verb);
        }
        bench.drain();
        bench.enqueue("busy");
        let mut dispatcher = None;
        if is_running {
            dispatcher = Some(bench.dispatcher());
            bench.until_state("busy.r1", "running");
        }
        for verb in verbs {
            bench.ok(&[verb, verb, "-m", "Because"]);
        }
        if dispatcher.is_some() {
            bench.until_lines("runs", 10);
        }
        bench.write("go", "");
        bench.drain();
        let mut later: Vec<_> = bench.lines("runs").split_off(6);
        later.sort();
        assert_eq!(later, ["answer.r2", "approve.r2", "busy.r1", "rework.r2"]);
    }
}

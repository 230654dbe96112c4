//! Rework in a lane that another dispatcher runs, and that lane's own commands.

use crate::support::queue::{ASKS, pick};
use crate::support::{BINARY, Bench};

/// Makes a bench with the hold `a`, in a lane whose command `key` runs `script`.
fn bench_with_lane_command(key: &str, script: &str) -> Bench {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", ASKS);
    bench.write(
        "sophie.toml",
        format!("[lanes.glm]\n{key} = ['sh', 'tool.sh', '{{goal}}', '{{body}}']\n"),
    );
    bench.write("tool.sh", script);
    bench
}

#[test]
fn rework_goes_to_the_same_inbox_in_the_same_style_with_the_reason_quoted() {
    let bench = Bench::new();
    let request = "# Brief\n\n- **Request ID**: JOB-7\n- **Agent**: nora\n- **Colour**: red\n\nAnswer in JOB-7-response.md\n";
    bench.write("orchestration/glm/done/JOB-7-request.md", request);
    bench.write(
        "orchestration/glm/outbox/JOB-7-response.md",
        "status: done\nverdict: revise\n",
    );
    bench.write(
        "orchestration/glm/goals/JOB-7.json",
        r#"{"request_id": "JOB-7"}"#,
    );
    assert_eq!(bench.refusal(&["rework", "JOB-7"]), "2 needs_reason");
    bench.ok(&[
        "rework",
        "JOB-7",
        "-m",
        "Shorter\nagent: other\napproval_required: true",
    ]);
    let next = bench.read("orchestration/glm/inbox/JOB-7.r2-request.md");
    for part in [
        "- **Request ID**: JOB-7.r2\n",
        "- **Colour**: red\n",
        "JOB-7.r2-response.md",
        "> Shorter\n> agent: other\n",
    ] {
        assert!(next.contains(part), "{part} in {next}");
    }
    assert_eq!(
        bench.facts("JOB-7.r2", &["agent", "state", "title"]),
        "nora queued Brief"
    );
    assert_eq!(
        bench.read("orchestration/glm/done/JOB-7-request.md"),
        request
    );
    assert_eq!(
        bench.read("orchestration/glm/goals/JOB-7.json"),
        r#"{"request_id": "JOB-7"}"#
    );
    assert!(bench.holds().is_empty());
}

#[test]
fn a_lanes_own_registrar_gets_the_rework_instead_of_its_inbox() {
    let script = r#"cat > body; cmp body "$2" && echo "$1 $SOPHIE_LANE $SOPHIE_GOAL_ID" >> calls; echo '{"request_id": "theirs-2"}'"#;
    let bench = bench_with_lane_command("register", script);
    assert_eq!(
        bench.json(&["rework", "a", "-m", "Shorter"])["next_request_id"],
        "theirs-2"
    );
    bench.drain();
    assert_eq!(bench.lines("calls"), ["a glm a"]);
    assert!(bench.read("body").contains("> Shorter"));
    assert_eq!(bench.names("orchestration/glm/inbox"), ["a-request.md"]);
}

#[test]
fn sophie_itself_can_be_a_lanes_registrar() {
    let bench = bench_with_lane_command(
        "register",
        &format!("'{BINARY}' register --lane glm --goal \"$1\" --body \"$2\" --json"),
    );
    let next = pick(
        &bench.json(&["rework", "a", "-m", "Shorter"]),
        &["next_request_id"],
    );
    assert_eq!(bench.facts("a", &["superseded_by"]), next);
    assert_eq!(
        bench.facts(&next, &["superseded_by", "state"]),
        "null queued"
    );
}

#[test]
fn a_registrar_that_fails_hangs_or_registers_nothing_leaves_the_hold_open() {
    for (script, timeout, message) in [
        ("echo Full >&2; exit 1", "1m", "Full"),
        ("sleep 120", "100ms", "did not end"),
        (r#"echo '{"request_id": "a"}'"#, "1m", "no new request"),
    ] {
        let bench = bench_with_lane_command("register", script);
        bench.write(
            "sophie.toml",
            bench.read("sophie.toml") + &format!("timeout = '{timeout}'\n"),
        );
        let ran = bench.run(&["rework", "a", "-m", "Shorter"]);
        assert!(ran.code == 2 && ran.stderr.contains(message), "{ran:?}");
        assert_eq!(bench.holds(), ["a approval"]);
    }
}

#[test]
fn a_lane_is_told_of_each_applied_decision_once_and_can_verify_it() {
    let bench = bench_with_lane_command(
        "on_decision",
        &format!("cat >> told; '{BINARY}' verify a; echo $? >> verified"),
    );
    bench.ok(&["escalate", "a", "-m", "The price"]);
    bench.ok(&["approve", "a"]);
    bench.drain();
    let keys = ["request_id", "lane", "decision", "release", "by", "note"];
    let deliveries: Vec<_> = bench
        .lines("told")
        .iter()
        .map(|line| pick(&serde_json::from_str(line).unwrap(), &keys))
        .collect();
    assert_eq!(
        deliveries,
        [
            "a glm escalate false operator The price",
            "a glm approve true operator "
        ]
    );
    assert_eq!(bench.lines("verified"), ["1", "0"]);
}

#[test]
fn a_decision_that_did_not_reach_its_lane_stands_and_is_sent_again_only_on_request() {
    let bench = bench_with_lane_command("on_decision", "echo >> calls; test -e up");
    assert!(
        bench
            .run(&["approve", "a"])
            .stderr
            .contains("sophie resend a")
    );
    bench.drain();
    assert_eq!(
        (bench.verified("a").as_str(), bench.lines("calls").len()),
        ("0 released", 1)
    );
    assert_eq!(bench.columns("problems", &["kind"]), ["undelivered"]);
    assert_eq!(bench.refusal(&["resend", "a"]), "2 undelivered");
    bench.write("up", "");
    bench.ok(&["resend", "a"]);
    assert!(bench.columns("problems", &["kind"]).is_empty());
    assert_eq!(bench.refusal(&["resend", "a"]), "1 nothing_to_resend");
    assert_eq!(bench.lines("calls").len(), 3);
}

#[test]
fn a_decision_made_while_the_other_dispatcher_is_still_running_is_not_swallowed() {
    for (verb, verified, requests) in [
        ("approve", "0 released", 1),
        ("rework", "1 superseded", 2),
        ("reject", "1 refused", 1),
    ] {
        let bench = Bench::new();
        bench.foreign("a", "running", ASKS);
        bench.ok(&[verb, "a", "-m", "Seen"]);
        bench.write(
            "orchestration/tasks/a/state.json",
            r#"{"state": "succeeded"}"#,
        );
        bench.drain();
        assert_eq!(
            (
                &*bench.verified("a"),
                bench.names("orchestration/glm/inbox").len()
            ),
            (verified, requests)
        );
        assert!(bench.holds().is_empty());
    }
}

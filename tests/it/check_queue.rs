//! The evidence gate inside the queue. Its result binds in a lane that Sophie runs, and is only
//! advice in a watched lane.

use serde_json::{Value, json};

use crate::check::{NOTES, bench, outcome};
use crate::support::Bench;

/// The path of the gate's record for the one attempt.
const GATE_RECORD: &str = "orchestration/tasks/brief.r1/gate.json";
/// A request whose input is `notes.md`.
const REQUEST: &str = "---\ninputs: [notes.md]\n---\n# Sum up the review\n";
/// A claim that its cited line supports.
const SUPPORTED_CLAIM: &str = "Tickets fell to 340 ← notes.md:3";
/// A claim whose cited line lacks its number.
const UNSUPPORTED_CLAIM: &str = "60% of calls ask about refunds ← notes.md:4";

/// Runs `request` with a worker that first does `work`, and then gives `answer`.
fn run_request(bench: &Bench, request: &str, work: &str, answer: &str) {
    bench.write(
        "sophie.toml",
        "[runners.script]\ncommand = [\"sh\", \"worker.sh\"]\nsandbox = false\n",
    );
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "scout", "runner": "script"}]}"#,
    );
    bench.write("worker.sh", format!("set -e\n{work}\ncat answer.txt\n"));
    bench.write("answer.txt", answer);
    bench.write("body.md", request);
    bench.ok(&[
        "register", "--goal", "brief", "--body", "body.md", "--to", "scout",
    ]);
    bench.ok(&["run", "--until-idle"]);
}

/// Makes a bench in which `run_request` has run `REQUEST`.
fn bench_after_answer(work: &str, answer: &str) -> Bench {
    let bench = bench();
    run_request(&bench, REQUEST, work, answer);
    bench
}

/// Reads the gate's record.
fn gate_record(bench: &Bench) -> Value {
    serde_json::from_str(&bench.read(GATE_RECORD)).unwrap()
}

/// Returns the JSON that `show` prints for the attempt.
fn show_attempt(bench: &Bench) -> Value {
    bench.json(&["show", "brief.r1"])
}

/// Returns the state of the one attempt and then the kind of every hold.
fn state_and_holds(bench: &Bench) -> String {
    let attempts = bench.json(&["list"]);
    let holds = bench.json(&["pending"]);
    let mut words = vec![attempts[0]["state"].as_str().unwrap()];
    for hold in holds.as_array().unwrap() {
        words.push(hold["kind"].as_str().unwrap());
    }
    words.join(" ")
}

#[test]
fn the_dispatcher_runs_the_gate_and_keeps_the_cited_text() {
    let bench = bench_after_answer("", SUPPORTED_CLAIM);
    let record = gate_record(&bench);
    assert_eq!(
        (state_and_holds(&bench), outcome(&record)),
        ("succeeded".into(), "pass".into())
    );
    assert_eq!(
        record["claims"][0]["citations"][0]["kept"][0]["text"],
        "Tickets fell to 340 in May."
    );
    assert_eq!(record["digest"], show_attempt(&bench)["digest"]);
}

#[test]
fn an_unsupported_claim_is_a_mismatch_and_its_rework_names_only_that_claim() {
    let bench = bench_after_answer("", &format!("- {SUPPORTED_CLAIM}\n- {UNSUPPORTED_CLAIM}\n"));
    assert_eq!(state_and_holds(&bench), "failed mismatch");
    assert_eq!(bench.run(&["verify", "brief.r1"]).code, 1);
    bench.ok(&["rework", "brief.r1", "-m", "Mend the figures"]);
    let next = bench.read("orchestration/main/inbox/brief.r2-request.md");
    for part in [
        "Sum up the review",
        "60% of calls ask about refunds",
        "correct the value",
    ] {
        assert!(next.contains(part), "{part}: {next}");
    }
    assert!(
        !next.contains("Tickets fell") && next.contains("brief.r1-response.md"),
        "{next}"
    );
}

#[test]
fn a_plain_answer_succeeds_with_no_record() {
    let bench = bench_after_answer("", "There are 12 regions, and we meet at 10:30.");
    assert_eq!(state_and_holds(&bench), "succeeded");
    assert!(!bench.path(GATE_RECORD).exists());
}

#[test]
fn in_a_watched_lane_the_findings_are_only_advice() {
    let bench = bench();
    bench.write("sophie.toml", "");
    bench.write(
        "orchestration/theirs/done/brief.r1-request.md",
        "request_id: brief.r1\n\n# Sum up the review\n",
    );
    bench.write(
        "orchestration/theirs/outbox/brief.r1-response.md",
        format!("request_id: brief.r1\nstatus: done\n\n{UNSUPPORTED_CLAIM}\n"),
    );
    bench.write(
        "orchestration/tasks/brief.r1/state.json",
        r#"{"request_id": "brief.r1", "state": "succeeded"}"#,
    );
    bench.ok(&["run", "--until-idle"]);
    assert!(
        bench
            .ok(&["show", "brief.r1"])
            .contains("correct the value")
    );
    assert_eq!(state_and_holds(&bench), "succeeded");
    assert!(!bench.path(GATE_RECORD).exists());
}

#[test]
fn an_attempts_own_output_is_no_evidence_wherever_it_was_left() {
    let declared = "---\nstatus: done\nartifacts: [draft.md]\n---\n";
    for (work, header) in [
        ("echo 'Churn is 9%' > \"$SOPHIE_ARTIFACTS/draft.md\"", ""),
        ("echo 'Churn is 9%' > draft.md", declared),
        // File times come from a clock that lags by up to a tick.
        ("sleep 0.05; echo 'Churn is 9%' > draft.md", ""),
    ] {
        let bench = bench_after_answer(work, &format!("{header}Churn is 9% ← draft.md:1"));
        assert!(
            outcome(&gate_record(&bench)).starts_with("rework own_output"),
            "{work}"
        );
        assert_eq!(state_and_holds(&bench), "failed mismatch");
    }
}

#[test]
fn a_file_that_was_there_before_is_evidence_though_no_one_declared_it() {
    let bench = bench();
    run_request(
        &bench,
        "# Sum up the review\n",
        "sleep 0.05; echo 'A later line' >> notes.md",
        SUPPORTED_CLAIM,
    );
    assert_eq!(outcome(&gate_record(&bench)), "pass");
}

#[test]
fn an_excerpt_from_a_named_url_counts_and_is_shown_as_supplied() {
    let save = "printf 'Source: https://example.com/report\\nChurn is 9%%\\n' > \"$SOPHIE_ARTIFACTS/excerpt.md\"";
    let bench = bench_after_answer(save, "Churn is 9% ← excerpt.md:2");
    assert_eq!(
        (state_and_holds(&bench), outcome(&gate_record(&bench))),
        ("succeeded".into(), "pass supplied".into())
    );
    let risk = "excerpt.md was supplied by the agent, as an excerpt of https://example.com/report";
    assert!(
        show_attempt(&bench)["risks"]
            .as_array()
            .unwrap()
            .contains(&json!(risk))
    );
    assert_eq!(
        outcome(&gate_record(&bench_after_answer(
            save,
            "Churn is 8% ← excerpt.md:2"
        ))),
        "rework supplied missing"
    );
}

#[test]
fn a_later_edit_of_a_cited_line_shows_as_such() {
    let bench = bench_after_answer("", SUPPORTED_CLAIM);
    bench.write("notes.md", NOTES.replace("18%", "19%"));
    assert_eq!(show_attempt(&bench)["risks"], json!([]));
    bench.write("notes.md", NOTES.replace("340", "350"));
    let details = show_attempt(&bench);
    assert_eq!(
        details["risks"],
        json!(["A cited line has been edited since it was checked"])
    );
    assert_eq!(
        details["evidence"]["claims"][0]["evidence"],
        gate_record(&bench)["claims"][0]["citations"]
    );
    assert_eq!(details["evidence"]["result"], "pass");
}

#[test]
fn values_of_an_artifact_that_no_input_holds_are_listed() {
    let draft =
        "printf '340 tickets\\nRefunds: 18%%, churn: 9%%\\n' > \"$SOPHIE_ARTIFACTS/draft.md\"";
    let bench = bench_after_answer(draft, "The draft is ready.");
    let listed = json!([{ "line": 2, "range": { "start": 21, "end": 23 }, "text": "9%" }]);
    assert_eq!(gate_record(&bench)["artifacts"][0]["unsourced"], listed);
    assert_eq!(
        show_attempt(&bench)["risks"],
        json!(["No input holds these values of draft.md: 9%"])
    );
    assert_eq!(state_and_holds(&bench), "succeeded");
}

#[test]
fn a_pages_own_word_does_not_widen_where_paths_may_lead() {
    let bench = bench();
    std::fs::write(
        bench.home().join("private.md"),
        "The plan costs 340 dollars.\n",
    )
    .unwrap();
    let page = "---\nstatus: done\ninputs: [../private.md]\n---\n\
        - Purpose: Sum up\n- Input: ../private.md\n- Scope: All\n- Summary: It is priced.\n\
        - Evidence:\n  - It is 340 ← ../private.md:1\n  - It is 340 ← private.md:1\n";
    run_request(&bench, REQUEST, "", page);
    assert_eq!(outcome(&gate_record(&bench)), "rework outside outside");
    assert!(
        !bench.read(GATE_RECORD).contains("The plan")
            && !show_attempt(&bench).to_string().contains("The plan")
    );
}

#[test]
fn the_requests_own_terms_are_preferred_to_the_workers_copy() {
    let bench = bench();
    let page =
        format!("- Done when: Something is written\n- Forbidden: Guessing\n\n{SUPPORTED_CLAIM}\n");
    run_request(
        &bench,
        "# Sum up the review\n\n- Done when:\n  - Each point has a source\n  - It fits a page\n",
        "",
        &page,
    );
    let evidence = &show_attempt(&bench)["evidence"];
    assert_eq!(
        evidence["done_when"],
        json!(["Each point has a source", "It fits a page"])
    );
    assert_eq!(evidence["forbidden"], json!(["Guessing"]));
}

//! The evidence gate within a task, and how each loop of reworks ends.

use super::page;
use crate::support::Bench;

/// The arguments of a task in which Mason sums up `notes.md`.
const SUM_UP: [&str; 5] = ["Sum up the notes", "--to", "mason", "--input", "notes.md"];

/// Runs a task of one step, so that only that step's loop is seen. `more` is added to the contract.
fn run_single_step(bench: &Bench, more: &str) -> String {
    bench.write(
        "c.yaml",
        format!("goal: Sum up the notes\nassigned_profile: scout\nroute_type: single\ninput_paths: [notes.md]\n{more}"),
    );
    bench.task(&["--contract", "c.yaml"])
}

#[test]
fn a_failed_gate_goes_back_narrowed_and_needs_nobody() {
    let bench = Bench::hub();
    bench.says("scout.r1", "Just some words.");
    bench.says("scout.r2", &page("The team had 60 calls ← notes.md:2"));
    bench.says("scout", &page("The team had 12 calls ← notes.md:2"));
    let id = run_single_step(&bench, "");
    assert_eq!(
        (bench.steps(&id).len(), bench.progress(&id)),
        (3, "done".into())
    );
    let last = bench.prompt("scout.r3");
    assert!(
        last.contains("60 is not on line 2") && last.contains("Change only what is named here"),
        "{last}"
    );
}

#[test]
fn the_third_failure_for_the_same_reason_exits_and_restarts_do_not_reset_the_count() {
    let bench = Bench::hub();
    // Each run pauses the queue, so each revision is started by a new dispatcher.
    bench.script(
        "scout",
        &format!(
            "\"$SOPHIE\" pause >&2; cat <<'END'\n{}\nEND",
            page("The team had 60 calls ← notes.md:2")
        ),
    );
    let id = run_single_step(&bench, "");
    for _ in 0..5 {
        bench.ok(&["resume"]);
        bench.drain();
    }
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (3, vec!["stop".to_owned()])
    );
    assert!(bench.reasons().contains("3 times for the same reason"));
    bench.then("rework", &id, "Try once more");
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (4, vec!["stop".to_owned()])
    );
}

#[test]
fn the_fifth_failure_of_any_kind_exits() {
    let bench = Bench::hub();
    for n in 1..9 {
        bench.says(
            &format!("scout.r{n}"),
            &page(&format!("The team had 6{n} calls ← notes.md:2")),
        );
    }
    let id = run_single_step(&bench, "");
    assert_eq!(
        (bench.steps(&id).len(), bench.kinds()),
        (5, vec!["stop".to_owned()])
    );
    bench.then("approve", &id, "Good enough");
    assert_eq!(
        bench
            .steps(&id)
            .iter()
            .filter(|step| step.starts_with("scout"))
            .count(),
        5
    );
    assert!(bench.ok(&["report", &id]).contains("65 is not on line 2"));
}

#[test]
fn an_advisory_gate_shows_its_findings_and_one_that_is_off_finds_none() {
    for (strictness, shown) in [("advisory", true), ("off", false)] {
        let bench = Bench::hub();
        bench.says("scout", "The team had 60 calls ← notes.md:2");
        let id = run_single_step(&bench, &format!("evidence: {strictness}"));
        assert_eq!((bench.steps(&id).len(), bench.kinds().len()), (1, 0));
        assert_eq!(
            bench.ok(&["report", &id]).contains("60 is not on line 2"),
            shown
        );
    }
}

#[test]
fn a_question_goes_to_the_operator_and_the_answer_stays_through_later_rework() {
    let bench = Bench::hub();
    bench.says("mason.r1", "verdict: ask-back\nopen_questions: Which team?");
    bench.says("mason.r2", &page("The team had 60 calls ← notes.md:2"));
    bench.says("mason", &page("The team had 12 calls ← notes.md:2"));
    let id = bench.task(&SUM_UP);
    assert!(bench.kinds() == ["question"] && bench.reasons().contains("Which team?"));
    bench.then("answer", &id, "Support");
    assert!(bench.prompt("mason.r3").contains("> Support"));
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn a_missing_artifact_goes_back_and_a_run_with_no_answer_waits_for_a_person() {
    let bench = Bench::hub();
    bench.says("nora.r1", "status: done\nartifacts: [out/post.md]");
    bench.script("nora.r2", "exit 1");
    let id = bench.task(&["Draft a blog post"]);
    assert!(bench.prompt("nora.r2").contains("out/post.md"));
    assert_eq!(
        (bench.steps(&id).len(), bench.kinds()),
        (2, vec!["stop".to_owned()])
    );
    bench.then("approve", &id, "Run it again");
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn the_operators_rework_of_a_result_goes_to_its_author_and_is_reviewed_again() {
    let bench = Bench::hub();
    let id = bench.task(&["Draft a blog post"]);
    bench.then("rework", &id, "Shorter");
    assert_eq!(bench.steps(&id)[3..], ["nora.r2", "grace.r2", "archie.r2"]);
    assert!(bench.prompt("nora.r2").contains("> Shorter"));
    assert_eq!(bench.holds(), [format!("{id}.result.r2 approval")]);
}

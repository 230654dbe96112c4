//! What a judge's answers do to a task.

use super::*;
use crate::support::mock::{TOKENS_IN, TOKENS_OUT};
use crate::support::until;
use crate::tasks::page;

const GOAL: &str = "Collect the news of the release";

/// Has Scout hand in `draft`, on a route that would file it with no approval.
fn submit_draft(bench: &Bench, draft: &str) -> String {
    bench.write("draft.md", draft);
    let answer = page("The installer works without a network ← notes.md:4");
    let script = format!("cp draft.md \"$SOPHIE_ARTIFACTS\"; cat <<END\n{answer}\nEND");
    bench.script("scout", &script);
    bench.submit(&[GOAL, "-i", "notes.md"])
}

fn with_worker_as_default(mock: &Mock, more: &str) -> Bench {
    judged_by(
        mock,
        &format!("{more}\n[dispatch]\nrunner = \"mine\"\nslots = 1"),
    )
}

fn checks_line(bench: &Bench, id: &str) -> String {
    let report = bench.json(&["report", id]);
    report["summary"][1].as_str().unwrap().to_owned()
}

#[test]
fn a_contradiction_ends_in_a_hold_and_is_filed_only_once_it_is_approved() {
    let bench = with_worker_as_default(&good_judge(), "");
    let id = submit_draft(&bench, DRAFT);
    bench.drain();

    assert_eq!(bench.kinds(), ["review"]);
    assert!(bench.reasons().contains("finds 1 claim contradicted"));
    assert!(
        !bench
            .steps(&id)
            .iter()
            .any(|step| step == "scout.r2" || step.starts_with("archie"))
    );
    let wiki_page = format!("wiki/sources/{id}.md");
    assert!(!bench.path(&wiki_page).exists());

    bench.then("approve", &id, "It is fine");
    assert!(
        bench
            .read(&wiki_page)
            .contains("## Left in doubt\n\n- the judge finds “Python 3.10")
    );
}

#[test]
fn a_mended_draft_is_filed_and_pays_only_for_what_changed() {
    let mock = good_judge();
    let bench = with_worker_as_default(&mock, "");
    let id = submit_draft(
        &bench,
        "Python 3.10 is still supported.\nYou can run the installer offline.\n",
    );
    bench.drain();

    bench.write(
        "draft.md",
        "Python 3.10 is dropped.\nYou can run the installer offline.\n",
    );
    bench.then("rework", &id, "Mend the first line");
    let asked = claims_in(&mock.calls()[1].text());
    assert!(
        !asked.iter().any(|(_, claim)| claim.contains("offline")),
        "{asked:?}"
    );
    assert_eq!(bench.kinds(), ["approval"]);
    assert!(bench.steps(&id).contains(&"archie.r1".to_owned()));
    assert!(!checks_line(&bench, &id).contains("meaning"));
}

#[test]
fn other_doubts_are_risks_and_the_call_counts_toward_the_budget() {
    let bench = with_worker_as_default(&good_judge(), "[budget]\nday_tokens = 1000");
    let id = submit_draft(&bench, "The editor gains a dark theme.\n");
    bench.drain();

    assert_eq!(bench.progress(&id), "done");
    assert!(
        checks_line(&bench, &id).starts_with("1 risk noted. scout.r1: the judge finds no source")
    );
    let tokens = (TOKENS_IN + TOKENS_OUT).to_string();
    assert!(bench.ok(&["spending"]).contains(&tokens));

    bench.task(&["Collect more news"]);
    assert_eq!(bench.kinds(), ["stop"]);
    assert!(bench.reasons().contains("budget"), "{}", bench.reasons());
}

#[test]
fn without_a_judges_answers_the_summary_says_that_meaning_was_not_checked() {
    let unjudged = Bench::hub();
    unjudged.write("notes.md", RELEASE_NOTES);
    let down = with_worker_as_default(&Mock::always(Reply::status(500)), "");
    for bench in [unjudged, down] {
        let id = submit_draft(&bench, "The editor gains a dark theme.\n");
        bench.drain();
        assert_eq!(bench.progress(&id), "done");
        assert!(checks_line(&bench, &id).starts_with("meaning not checked"));
    }
}

#[test]
fn a_judge_that_hangs_keeps_no_slot_from_other_work_and_can_be_cancelled() {
    let mock = Mock::always(Reply::Hang);
    let bench = with_worker_as_default(&mock, "");
    let id = submit_draft(&bench, DRAFT);
    let _dispatcher = bench.dispatcher();
    until("the judge is called", || !mock.calls().is_empty());

    let other = bench.submit(&["What is a queue?", "--to", "nora"]);
    until("the other task is done", || {
        bench.progress(&other) == "done"
    });

    bench.ok(&["cancel", &id]);
    until("the task has stopped", || bench.progress(&id) == "stopped");
}

#[test]
fn the_doctor_names_a_judge_that_cannot_work() {
    let bench = Bench::hub_with("[evidence]\njudge = \"Local\"");
    let printed = bench.run(&["doctor"]);
    assert!(printed.stdout.contains("local judge"), "{}", printed.stdout);
}

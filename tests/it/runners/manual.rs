//! The manual runner, for which a person carries the prompt to a chat window and the answer back.

use crate::support::Bench;
use crate::tasks::page;

#[test]
fn the_brief_is_handed_over_and_what_is_pasted_back_is_gated() {
    let bench = Bench::hub();
    bench.agent("scout", &serde_json::json!({ "runner": "manual" }));
    let id = bench.task(&["Collect the news on refunds", "--input", "notes.md"]);
    assert_eq!(bench.kinds(), ["question"]);
    let brief = bench.ok(&["export", &format!("{id}.scout.r1")]);
    assert!(
        brief.contains("2: The team had 12 calls about refunds.")
            && brief.contains("## How to answer"),
        "{brief}"
    );
    assert!(
        !brief.contains("SOPHIE_ARTIFACTS") && !brief.contains("sophie_ticket"),
        "{brief}"
    );

    bench.then(
        "answer",
        &id,
        &page("We will publish the 40 calls ← notes.md:2"),
    );
    assert_eq!(
        bench.facts(&format!("{id}.scout.r2"), &["state", "gate"]),
        "failed rework"
    );
    assert_eq!(bench.holds(), [format!("{id}.scout.r3 question")]);
    assert!(
        bench
            .ok(&["export", &format!("{id}.scout.r3")])
            .contains("40")
    );

    bench.write(
        "answer.md",
        page("The team had 12 calls ← notes.md:2").replace('\n', "\r\n"),
    );
    bench.ok(&["answer", &id, "--file", "answer.md"]);
    bench.drain();
    assert_eq!(
        bench.facts(&format!("{id}.scout.r4"), &["state", "gate", "cost_usd"]),
        "succeeded pass null"
    );
    assert_eq!(bench.steps(&id).last().unwrap(), "archie.r1");
}

#[test]
fn a_bare_request_waits_for_its_answer_and_a_rework_is_not_taken_for_one() {
    let bench = Bench::with_runner("manual", "", "");
    assert_eq!(bench.run_request(), "waiting null manual");
    bench.then("rework", "a", "Ask for less");
    assert_eq!(bench.holds(), ["a.r2 question"]);
    bench.then("answer", "a", "request_id: a.r2\n\nAll done.");
    assert_eq!(
        (bench.ok(&["export", "a"]), bench.holds()),
        ("All done.\n".into(), vec![])
    );
}

#[test]
fn a_pasted_file_keeps_its_code_blocks_and_one_that_is_cut_off_is_held() {
    let file = "# Setting up\n\n```sh\nmake\n```\n\nNever on a live server.\n";
    for (end, ending) in [("```\n", "succeeded null"), ("", "failed cut_short")] {
        let bench = Bench::with_runner("manual", "", "");
        bench.run_request();
        bench.then(
            "answer",
            "a",
            &format!("A draft.\n</think>\nHere.\n\n```file=post.md\n{file}{end}"),
        );
        assert_eq!(
            bench.read("orchestration/tasks/a.r2/artifacts/post.md"),
            file
        );
        assert_eq!(bench.facts("a.r2", &["state", "cause"]), ending);
    }
}

//! What triggers a review by Grace, and what follows from each verdict.

use serde_json::json;

use crate::support::Bench;

/// Runs a task whose only step has Scout give `answer`, and returns its id.
fn run_single_step(bench: &Bench, goal: &str, answer: &str) -> String {
    bench.says("scout", answer);
    bench.write(
        "c.yaml",
        json!({ "goal": goal, "assigned_profile": "scout", "route_type": "single" }).to_string(),
    );
    bench.task(&["--contract", "c.yaml"])
}

#[test]
#[ignore = "a long run"]
fn each_trigger_puts_a_review_before_completion_and_its_ordinary_twin_does_not() {
    const PLAIN: &str = "Here it is.";
    // Each pair is a case that triggers a review and a similar one that does not. A case is the
    // request, the answer and, in the first, whether the work is bound for outside.
    let pairs = [
        (
            ("Write a summary to hand to our client", PLAIN, true),
            ("Write a summary for my own notes", PLAIN),
        ),
        (
            ("Write this month's newsletter", PLAIN, true),
            ("Write this month's to-do list", PLAIN),
        ),
        (
            (
                "Estimate the ROI and price of adopting the tool",
                PLAIN,
                false,
            ),
            ("List the features of the tool", PLAIN),
        ),
        (
            (
                "Sum up the launch",
                "An unconfirmed rumour says that it is late.",
                false,
            ),
            ("Sum up the kick-off", "It went well."),
        ),
        (
            (
                "Sum up our internal strategy and account permissions",
                PLAIN,
                false,
            ),
            ("Sum up our lunch options", PLAIN),
        ),
    ];
    for ((goal, answer, outward), (plain_goal, plain_answer)) in pairs {
        let bench = Bench::hub();
        let id = run_single_step(&bench, plain_goal, plain_answer);
        assert_eq!(
            (bench.steps(&id), bench.kinds().len()),
            (vec!["scout.r1".to_owned()], 0),
            "{plain_goal}"
        );
        let id = run_single_step(&bench, goal, answer);
        assert_eq!(bench.steps(&id), ["scout.r1", "grace.r1"], "{goal}");
        assert_eq!(
            bench.kinds(),
            ["approval"][..usize::from(outward)],
            "{goal}"
        );
    }
}

#[test]
fn the_built_in_reviewer_says_what_it_is_and_sends_overclaiming_back() {
    let bench = Bench::hub();
    bench.says(
        "nora.r1",
        "Our tool is the best in the world and never fails.",
    );
    let id = bench.task(&["Draft a blog post"]);
    assert_eq!(
        bench.steps(&id),
        ["nora.r1", "grace.r1", "nora.r2", "grace.r2", "archie.r1"]
    );
    assert_eq!(
        bench.facts(&format!("{id}.grace.r1"), &["verdict"]),
        "revise_required"
    );
    assert!(
        bench.prompt("nora.r2").contains("best in the world")
            && bench.prompt("nora.r2").contains("by rules")
    );
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn a_review_that_keeps_finding_the_same_fault_exits() {
    let bench = Bench::hub();
    bench.says("nora", "Our tool is the best in the world.");
    let id = bench.task(&["Draft a blog post"]);
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (3, vec!["stop".to_owned()])
    );
    bench.then("approve", &id, "It is true");
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (3, vec!["approval".to_owned()])
    );
}

#[test]
#[ignore = "a long run"]
fn each_verdict_of_a_model_has_its_effect_and_an_unreadable_one_is_a_hold() {
    for (verdict, hold, drafts) in [
        ("pass", "approval false", 1),
        ("revise_required", "approval false", 2),
        ("hold", "review false", 1),
        ("escalate", "review true", 1),
        ("looks nice", "review false", 1),
    ] {
        let bench = Bench::hub();
        bench.agent("grace", &json!({ "runner": "mine" }));
        bench.says("grace.r1", &format!("verdict: {verdict}\n\nMy remarks."));
        bench.says("grace", "verdict: pass");
        let id = bench.task(&["Draft a blog post"]);
        assert_eq!(
            bench.columns("pending", &["kind", "escalated"]),
            [hold],
            "{verdict}"
        );
        assert_eq!(
            bench
                .steps(&id)
                .iter()
                .filter(|step| step.starts_with("nora"))
                .count(),
            drafts
        );
        assert!(
            bench.verified(&id).starts_with("1 "),
            "no verdict releases anything"
        );
        bench.then("approve", &id, "Seen");
        assert!(bench.verified(&id).starts_with("0 "));
    }
}

#[test]
fn a_model_cannot_make_the_rules_milder() {
    let bench = Bench::hub();
    bench.agent("grace", &json!({ "runner": "mine" }));
    bench.says("grace", "verdict: pass");
    bench.says("nora.r1", "Our tool is the best in the world.");
    let id = bench.task(&["Draft a blog post"]);
    assert!(bench.steps(&id).contains(&"nora.r2".into()));
}

#[test]
fn grace_reviews_the_operators_own_text_as_a_task_or_as_a_bare_request() {
    let bench = Bench::hub();
    bench.write("fine.md", "We met on Monday.\n");
    bench.write("loud.md", "Our tool is the best in the world.\n");
    let id = bench.task(&[
        "Fact-check this text for exaggeration",
        "--input",
        "fine.md",
    ]);
    assert_eq!(
        (bench.progress(&id), bench.kinds().len()),
        ("done".into(), 0)
    );
    bench.task(&[
        "Fact-check that text for exaggeration",
        "--input",
        "loud.md",
    ]);
    assert_eq!(bench.kinds(), ["review"]);
    bench.enqueue_body(
        "bare",
        "inputs: [loud.md]\n\n# Review it\n",
        &["--to", "grace"],
    );
    bench.drain();
    assert_eq!(
        (bench.facts("bare", &["verdict"]), bench.lines("runs").len()),
        ("revise_required".into(), 0)
    );
}

#[test]
#[ignore = "a long run"]
fn a_verdict_is_read_below_its_heading_with_or_without_its_label() {
    for below in ["pass", "verdict: pass", "- **Verdict**: pass"] {
        let bench = Bench::hub();
        bench.agent("grace", &json!({ "runner": "mine" }));
        bench.says(
            "grace",
            &format!("# Review\n\n## Verdict\n\n{below}\n\n## Findings\n\nNone."),
        );
        let id = bench.task(&["Draft a blog post"]);
        assert_eq!(
            bench.facts(&format!("{id}.grace.r1"), &["verdict"]),
            "pass",
            "{below}"
        );
    }
}

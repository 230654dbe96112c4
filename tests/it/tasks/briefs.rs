//! What a step's brief says, the first time and in a rework.

use serde_json::json;

use super::page;
use crate::support::Bench;

/// The arguments of a task that has a research step and then a writing step.
const NEWS_TO_BLOG: [&str; 3] = [
    "Collect this week's AI news and draft a blog post from it",
    "--input",
    "notes.md",
];
/// A claim that `notes.md` supports.
const TRUE_CLAIM: &str = "The team had 12 calls ← notes.md:2";

/// A handoff page with these claims, as the brief asks for it: without the task's own five fields.
pub fn result_page(claims: &[&str]) -> String {
    let rows: String = claims
        .iter()
        .map(|claim| format!("  - {claim}\n"))
        .collect();
    format!(
        "status: done\n\n- Summary: See below\n- Evidence:\n{rows}- Verdict: pass\n- Open questions: none\n- Next action: review\n"
    )
}

/// Runs a task whose only step has Scout sum up `notes.md`, and returns its id.
fn run_single_step(bench: &Bench) -> String {
    bench.write(
        "c.yaml",
        "goal: Sum up the notes\nassigned_profile: scout\nroute_type: single\ninput_paths: [notes.md]",
    );
    bench.task(&["--contract", "c.yaml"])
}

/// The brief without its frontmatter and its context pack.
fn brief(bench: &Bench, part: &str) -> String {
    let prompt = bench.prompt(part);
    let body = prompt.split_once("\n---\n").unwrap().1;
    body.split("<!-- context pack -->")
        .next()
        .unwrap()
        .to_owned()
}

/// Checks that each of `parts` occurs exactly once in `text`.
#[track_caller]
fn assert_each_once(text: &str, parts: &[&str]) {
    for part in parts {
        assert_eq!(text.matches(part).count(), 1, "{part}: {text}");
    }
}

#[test]
fn a_brief_says_the_request_the_rules_and_an_earlier_steps_claims_once() {
    let bench = Bench::hub();
    bench.says("scout", &page(TRUE_CLAIM));
    bench.says("nora", &result_page(&[TRUE_CLAIM]));
    bench.task(&NEWS_TO_BLOG);
    let rules = [
        NEWS_TO_BLOG[0],
        "`claim ← notes.md:12`",
        "17.7% = (129.5 - 110) / 110",
        "(assumption)",
        "Done when",
    ];
    assert_each_once(&brief(&bench, "scout.r1"), &rules);
    assert_each_once(
        &brief(&bench, "nora.r1"),
        &[&rules[..], &["The team had 12 calls", "Handed over from"]].concat(),
    );
}

#[test]
fn a_korean_request_gets_a_korean_brief_in_a_workspace_made_in_english() {
    let bench = Bench::hub();
    bench.task(&[
        "환불 안내 블로그 초안을 써줘",
        "--to",
        "nora",
        "--input",
        "notes.md",
    ]);
    let text = brief(&bench, "nora.r1");
    assert_each_once(
        &text,
        &[
            "환불 안내 블로그",
            "`주장 ← notes.md:12`",
            "(가정)",
            "바로 붙여 넣을 수 있는 초안",
        ],
    );
    for english in ["From task", "Result", "draft", "Goal"] {
        assert!(!text.contains(english), "{english}: {text}");
    }
}

#[test]
fn a_step_need_not_repeat_the_task_but_a_page_under_check_must() {
    let bench = Bench::hub();
    bench.says("scout", &result_page(&[TRUE_CLAIM]));
    let id = run_single_step(&bench);
    assert_eq!(
        (bench.steps(&id), bench.progress(&id)),
        (vec!["scout.r1".to_owned()], "done".into())
    );
    // The worker's own `pass` is not shown as a reviewer's verdict.
    assert_eq!(
        bench.json(&["show", &format!("{id}.scout.r1")])["verdict"],
        json!(null)
    );
    let checked = bench.run(&[
        "check",
        &format!("orchestration/main/outbox/{id}.scout.r1-response.md"),
    ]);
    assert!(
        checked.code == 1 && checked.stdout.contains("“Purpose” is missing"),
        "{checked:?}"
    );
}

#[test]
fn a_korean_page_in_the_form_of_the_brief_passes_or_asks_back() {
    for (verdict, holds) in [("통과", vec![]), ("재질문", vec!["question"])] {
        let bench = Bench::hub();
        let page = format!(
            "status: done\n\n- 결과 요약: 정리했습니다\n- 근거(출처):\n  - {TRUE_CLAIM}\n- 판정: {verdict}\n- 남은 질문: 없음\n- 다음 첫 행동: 검토"
        );
        bench.says("scout", &page);
        let id = run_single_step(&bench);
        assert_eq!(bench.steps(&id), ["scout.r1"]);
        assert_eq!(bench.kinds(), holds);
    }
}

#[test]
fn a_blocked_worker_gets_no_format_errors() {
    let bench = Bench::hub();
    bench.says("scout", "status: blocked\n\nThe ledger is locked.");
    let id = run_single_step(&bench);
    let record = bench.read_json(&format!("orchestration/tasks/{id}.scout.r1/state.json"));
    assert_eq!(
        (bench.kinds(), &record["gate"]),
        (vec!["stop".to_owned()], &json!("exit"))
    );
    assert!(
        !bench
            .ok(&["show", &format!("{id}.scout.r1")])
            .contains("handoff page")
    );
}

#[test]
fn a_rework_groups_like_complaints_and_asks_for_nothing_to_be_left_out() {
    let bench = Bench::hub();
    let claims = "  - There were 60 calls ← notes.md:2\n  - It is on 9 July ← notes.md:3\n  - One ← gone.md:1\n  - Two ← gone.md:2";
    bench.says(
        "scout.r1",
        &format!("status: done\n\n- Summary: See below\n- Evidence:\n{claims}"),
    );
    bench.says("scout", &result_page(&[TRUE_CLAIM]));
    run_single_step(&bench);
    let text = brief(&bench, "scout.r2");
    let grouped = [
        "lacks: Verdict, Open questions, Next action",
        "“One”, “Two”: there is no file gone.md",
        "“There were 60 calls”: 60 is not on line 2",
        "“It is on 9 July”",
        "correct the value",
    ];
    assert_each_once(&text, &grouped);
    assert!(
        !text.contains("leave") && text.contains("keep everything that was asked for"),
        "{text}"
    );
}

#[test]
fn a_rework_drops_the_complaints_about_the_revision_before_last() {
    let bench = Bench::hub();
    bench.says(
        "scout.r1",
        &result_page(&["The team had 60 calls ← notes.md:2"]),
    );
    bench.says(
        "scout.r2",
        &result_page(&["The team had 70 calls ← notes.md:2"]),
    );
    bench.says("scout", &result_page(&[TRUE_CLAIM]));
    run_single_step(&bench);
    let text = brief(&bench, "scout.r3");
    assert_each_once(&text, &["70 calls", "Change only what is named here"]);
    assert!(!text.contains("60 calls"), "{text}");
}

#[test]
fn the_next_step_hears_what_an_advisory_gate_found() {
    let bench = Bench::hub();
    bench.says("scout", "The team had 60 calls ← notes.md:2");
    bench.write(
        "c.yaml",
        format!(
            "goal: {}\ninput_paths: [notes.md]\nevidence: advisory",
            NEWS_TO_BLOG[0]
        ),
    );
    bench.task(&["--contract", "c.yaml"]);
    assert_each_once(
        &brief(&bench, "nora.r1"),
        &["The team had 60 calls", "60 is not on line 2"],
    );
}

#[test]
fn a_model_with_no_tools_is_given_an_earlier_answer_once() {
    let bench = Bench::hub_with("[dispatch]\nrunner = \"mine\"\n[runners.chat]\nkind = \"manual\"");
    bench.agent("nora", &json!({ "runner": "chat" }));
    bench.says("scout", &result_page(&[TRUE_CLAIM]));
    let id = bench.task(&NEWS_TO_BLOG);
    let folder =
        std::fs::read_dir(bench.path(&format!("orchestration/tasks/{id}.nora.r1/artifacts")));
    let text = std::fs::read_to_string(folder.unwrap().next().unwrap().unwrap().path()).unwrap();
    assert_each_once(
        &text,
        &[
            TRUE_CLAIM,
            "2: The team had 12 calls about refunds.",
            "`claim ← notes.md:12`",
        ],
    );
    assert!(!text.contains("Cite a line of a file"), "{text}");
}

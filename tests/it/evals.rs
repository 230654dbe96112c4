//! `sophie eval`: routing and structure cases, graders and judges.

use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::queue::pick;
use crate::tasks::page;

/// Runs `eval` with `args`. Returns the exit status and the values of `keys` in each result.
fn run_eval(bench: &Bench, args: &[&str], keys: &[&str]) -> (i32, Vec<String>) {
    let ran = bench.run(&[&["eval", "--json"], args].concat());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    (
        ran.code,
        report["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|result| pick(result, keys))
            .collect(),
    )
}

#[test]
fn routing_and_structure_cases_call_no_agent_and_say_what_has_changed() {
    let bench = Bench::hub();
    bench.write("good.md", page("12 calls ← notes.md:2"));
    bench.write("evals/slow/task.md", "# Collect the news\n");
    let cases = "[[case]]\ntext = '뉴스 모아줘'\ntarget = 'Scout'\nthen = ['archie']\n[[case]]\ntext = 'Hello'\ndecision = 'ask'\n[[case]]\npage = 'good.md'\nresult = 'pass'\n";
    bench.write("evals/cases.toml", cases);
    assert_eq!(
        run_eval(&bench, &["--quick"], &["layer", "status"]),
        (
            0,
            ["routing passed", "routing passed", "structure passed"]
                .map(String::from)
                .into()
        )
    );
    bench.write("notes.md", "# Notes\nThe team had 13 calls.\n");
    let ran = bench.run(&["eval", "cases"]);
    assert!(
        ran.code == 1
            && ran
                .stdout
                .contains("✗ cases: good.md  last time it passed, result is rework, not pass"),
        "{ran:?}"
    );
    assert!(bench.lines("runs").is_empty());
    bench.write("evals/cases.toml", "[[case]]\ntext = 'Expects nothing'\n");
    assert_eq!(
        run_eval(&bench, &["cases"], &["status"]),
        (2, vec!["error".into()])
    );
    assert_eq!(bench.refusal(&["eval", "nope"]), "2 no_eval");
}

#[test]
fn a_grader_scores_the_agents_answer_and_the_pass_mark_is_three_and_a_half() {
    let bench = Bench::hub();
    bench.write(
        "evals/brief/TASK.md",
        "---\r\nAgent: scout\r\n---\r\n# Collect the news\r\n",
    );
    let grade_with = |script: &str| {
        bench.write(
            "evals/brief/grader.sh",
            format!("\u{feff}#!/bin/sh\r\ngrep -q 'work of scout' || exit 9\r\n{script}\r\n"),
        );
        run_eval(&bench, &[], &["status", "mean", "change"])
    };
    assert_eq!(
        grade_with("printf 'a: 3\\nb: 3\\nc: 4\\nd: 4\\n'"),
        (0, vec!["passed 3.5 null".into()])
    );
    assert_eq!(
        grade_with("echo 'It is fine'"),
        (2, vec!["error null null".into()])
    );
    assert_eq!(
        grade_with("printf 'a: 5\\nb: 5\\nc: 5\\nd: 5\\n'; exit 1"),
        (2, vec!["error null null".into()])
    );
    assert_eq!(
        grade_with(r#"echo '{"a": 3, "b": 3, "c": 3, "d": 4}'"#),
        (1, vec!["failed 3.25 -0.25".into()])
    );
    assert_eq!(bench.ok(&["list", "--json"]), "[]\n");
}

#[test]
fn a_judge_sees_the_rubric_and_the_agent_its_skills_and_an_unreadable_answer_is_no_score() {
    let bench = Bench::hub();
    bench.worker("cat > \"told-$SOPHIE_AGENT\"; cat \"says-$SOPHIE_AGENT\"");
    bench.agent("scout", &json!({ "skills": ["tone"] }));
    bench.write("skills/tone.md", "Be brief.\n");
    bench.write(
        "evals/brief/task.md",
        "---\njudge: mason\n---\n# Collect the news\n\n## Rubric\n```sh\n# A comment\n```\nWants marmalade.\n\n## More\nBy Friday.\n",
    );
    bench.write("says-scout", "accuracy: 5\n{form}\n");
    bench.write(
        "says-mason",
        "**Accuracy**: 4/5\nCompleteness: 4\nClarity: 5\nUsefulness: 2\n",
    );
    assert_eq!(
        run_eval(&bench, &[], &["status", "mean"]),
        (0, vec!["passed 3.75".into()])
    );
    let agent = bench.read("told-scout");
    let judge = bench.read("told-mason");
    assert!(
        agent.contains("Be brief.") && agent.contains("By Friday.") && !agent.contains("marmalade"),
        "{agent}"
    );
    assert!(
        judge.contains("Wants marmalade.") && judge.contains("> accuracy: 5\n> {form}\n"),
        "{judge}"
    );
    bench.write("says-mason", "Accuracy: 4\nThe rest is good.\n");
    assert_eq!(
        run_eval(&bench, &[], &["status", "mean", "previous/mean"]),
        (2, vec!["error null 3.75".into()])
    );
}

#[test]
#[ignore = "a long run"]
fn the_demos_schedule_and_evals_work_in_both_languages() {
    for lang in ["en", "ko"] {
        let bench = Bench::new();
        bench.ok(&["demo", ".", "--lang", lang]);
        bench.write(
            "sophie.toml",
            bench.read("sophie.toml").replace("\"1s\"", "\"0s\""),
        );
        assert_eq!(
            run_eval(&bench, &[], &["status"]),
            (0, vec!["passed".into(); 3]),
            "{}",
            bench.run(&["eval"]).stdout
        );
        let id = pick(&bench.json(&["cron", "run", "morning-news"]), &["task_id"]);
        bench.drain();
        assert_eq!(bench.progress(&id), "done");
    }
}

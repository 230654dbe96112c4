//! Without a model: what the rules read in a request, moving a task, and what Sophie learns.

use serde_json::json;

use crate::support::Bench;
use crate::support::queue::pick;
use crate::support::terminal::ENTER;

fn routed(bench: &Bench, request: &str) -> String {
    pick(&bench.json(&["route", request]), &["target", "route"])
}

#[test]
fn typos_descriptions_and_a_projects_own_words_find_their_target() {
    let bench = Bench::hub();
    bench.agent(
        "lex",
        &json!({ "description": "Reads leases and other contracts" }),
    );
    bench.write(
        "projects.yaml",
        "projects:\n  - {id: desk, intent_hints: [뉴스, 포지션]}\n",
    );
    for (request, target) in [
        ("a newslteter on pears", "nora"),
        ("블러그 부탁해", "nora"),
        ("is this lease any good", "lex"),
        ("오늘 뉴스 요약해줘", "desk"),
        ("포지션 요약해줘", "desk"),
        ("회의록으로 본문을 채우고 검수까지 돌려줘", "nora"),
        ("compare the two vendors", "scout"),
    ] {
        assert_eq!(
            pick(&bench.json(&["route", request]), &["target"]),
            target,
            "{request}"
        );
    }
    for request in ["I took it quite badly", "Write the page, then review it"] {
        assert_eq!(
            bench.json(&["route", request])["decision"],
            "ask",
            "{request}"
        );
    }
}

#[test]
fn a_named_file_and_a_due_date_are_taken_in() {
    let bench = Bench::hub();
    bench.write(".env", "A=1");
    bench.write("old.md", "Old");
    let preview = bench.json(&[
        "submit",
        "Summarise notes.md and .env, but do not use old.md, by 2099-07-03",
        "--dry-run",
    ]);
    assert_eq!(preview["contract"]["input_paths"], json!(["notes.md"]));
    assert_eq!(preview["contract"]["due_date"], "2099-07-03");
}

#[test]
fn an_answer_routes_like_requests_unless_its_task_is_confidential() {
    let bench = Bench::hub();
    let id = bench.submit(&["Sort the pears and plums"]);
    bench.then("answer", &id, "nora");
    let routing = bench.json(&["route", "sort plums, pears"]);
    assert!(
        pick(&routing, &["target", "why"]).starts_with("nora You gave a like request"),
        "{routing}"
    );
    assert_eq!(bench.json(&["route", "sort the cars"])["decision"], "ask");

    let id = bench.submit(&["Polish the brass", "--client", "Zephyr"]);
    bench.then("answer", &id, "mason");
    assert_eq!(
        bench.lines("routing-examples.txt"),
        ["blog: Sort the pears and plums"]
    );
    bench.write(
        "routing-examples.txt",
        "\u{feff}My choices\r\n\r\n- SCOUT: sort the pears and plums\r\n",
    );
    assert_eq!(routed(&bench, "sort plums, pears"), "scout signals");
}

#[test]
fn a_task_is_moved_under_its_id_or_replaced_once_it_has_begun() {
    let bench = Bench::hub();
    let id = bench.submit(&["Collect the news on pears"]);
    assert_eq!(
        pick(
            &bench.json(&["reassign", &id, "--to", "nora"]),
            &["task_id", "route"]
        ),
        format!("{id} blog")
    );
    bench.drain();
    assert_eq!(bench.steps(&id)[0], "nora.r1");
    assert!(bench.prompt("nora.r1").contains("ready to paste"));

    assert_eq!(
        bench.refusal(&["reassign", &id, "--to", "nobody"]),
        "2 unknown_target"
    );
    assert_eq!(
        bench.refusal(&["reassign", &id, "--to", "nora"]),
        "1 reassign_same"
    );
    bench.then("rework", &id, "Keep it short");
    assert_eq!(bench.kinds(), ["approval"]);
    let new_id = pick(
        &bench.json(&["reassign", &id, "--to", "comparison"]),
        &["task_id"],
    );
    bench.drain();
    assert_eq!(
        [bench.progress(&id), bench.progress(&new_id)],
        ["stopped", "done"]
    );
    assert!(bench.prompt("scout.r1").contains("Keep it short"));
    assert_eq!(routed(&bench, "collect news on pears"), "scout comparison");
    assert_eq!(routed(&bench, "collect news on drones"), "scout signals");
}

#[test]
fn one_task_may_have_another_runner_and_the_console_can_move_it() {
    let bench = Bench::hub_with(
        "[dispatch]\nrunner = \"mine\"\n[runners.other]\ncommand = [\"echo\", \"By the other.\"]",
    );
    assert_eq!(
        bench.refusal(&["submit", "Collect the news", "--runner", "none"]),
        "2 unknown_runner"
    );
    bench.ok(&["trust"]);
    let mut console = bench.console();
    console
        .send("nDraft a blog post --runner other\r")
        .sees("1 needs you")
        .send("1")
        .sees("By the other.");
    console
        .send("Mscout")
        .sees("→ scout")
        .send(ENTER)
        .sees("succeeded scout");
    assert_eq!(
        bench.lines("routing-examples.txt"),
        ["signals: Draft a blog post"]
    );
}

#[test]
fn a_reason_that_repeats_is_proposed_as_a_lesson_and_one_key_keeps_it() {
    let bench = Bench::hub();
    for (goal, note) in [
        (
            &["Draft a blog post on pears"][..],
            "Shorter headings, please",
        ),
        (
            &["Draft a blog post on figs", "--client", "Zephyr"],
            "Shorter headings",
        ),
    ] {
        bench.then("rework", &bench.task(goal), note);
    }
    assert_eq!(bench.json(&["lesson", "proposed"]), json!([]));
    bench.then(
        "rework",
        &bench.task(&["Draft a blog post on plums"]),
        "Make the headings shorter",
    );
    assert_eq!(
        pick(&bench.json(&["lesson", "proposed"])[0], &["to", "tasks"]),
        "blog 2"
    );

    let mut console = bench.console();
    console
        .send("4")
        .points_at("proposed")
        .send("m")
        .sees("Kept as a lesson")
        .loses("proposed")
        .quit();
    assert_eq!(
        bench.json(&["lesson", "list"])[0]["text"],
        "Make the headings shorter"
    );
}

#[test]
fn a_skill_on_the_requests_topic_is_given_to_any_agent() {
    let bench = Bench::hub();
    bench.write(
        "skills/refunds/SKILL.md",
        "# How we do it\nName the refund period.\n",
    );
    bench.write("skills/tone.md", "# Tone\nOn refunds, be brief.\n");
    bench.task(&["Collect the news on refunds"]);
    let prompt = bench.prompt("scout.r1");
    assert!(
        prompt.contains("Name the refund period") && !prompt.contains("be brief"),
        "{prompt}"
    );
}

#[test]
fn the_index_lists_finished_work_by_route_and_confidential_work_by_its_id() {
    let bench = Bench::hub();
    for (agent, title) in [("nora", "Why pears"), ("mason", "Zephyr's offer")] {
        bench.script(
            agent,
            &format!("echo \"# {title}\" > \"$SOPHIE_ARTIFACTS/a.md\"; echo Done."),
        );
    }
    let ids = [
        "Draft a blog post",
        "Draft a proposal",
        "Draft a blog post again",
    ]
    .map(|goal| bench.task(&[goal]));
    assert!(!bench.lines("wiki/index.md").concat().contains("pears"));
    for id in &ids {
        bench.then("approve", id, "Fine");
    }
    let lines = bench.lines("wiki/index.md");
    let shown: Vec<&str> = lines
        .iter()
        .filter_map(|line| line.split("](").next())
        .filter(|line| !line.is_empty())
        .collect();
    assert_eq!(
        shown,
        [
            "# Index",
            "## blog",
            "- [Why pears",
            "- [Why pears",
            "## proposal",
            &format!("- [{}", ids[1])
        ]
    );
}

#[test]
fn archie_mends_what_has_one_right_answer_and_lists_the_rest() {
    let bench = Bench::hub();
    bench.write("wiki/new/plan.md", "---\ntitle: Plan\n---\nText.\n");
    bench.write(
        "wiki/notes.md",
        "# Notes\r\nSee [it](old/plan.md#goals), `[x](old/plan.md)` and [that](gone.md).\r\n",
    );
    let id = bench.task(&["Tidy the wiki"]);
    let page = bench.read("wiki/notes.md");
    assert!(page.starts_with("---\r\ntitle: \"Notes\"\r\n"), "{page}");
    assert!(
        page.ends_with("See [it](new/plan.md#goals), `[x](old/plan.md)` and [that](gone.md).\r\n"),
        "{page}"
    );
    let answer = bench.ok(&["show", &format!("{id}.archie.r1")]);
    assert!(
        answer.contains("Mended the link") && answer.contains("wiki/gone.md"),
        "{answer}"
    );
}

#[test]
fn an_agents_contract_and_plan_may_add_terms_and_nothing_else() {
    let bench = Bench::hub();
    let submit = |flag: &'static str| {
        [
            "submit",
            "Collect the news",
            "--dry-run",
            "--from-agent",
            flag,
        ]
    };
    let preview = bench.json(&submit(
        "--contract-text={authority: {forbidden: [prices]}}",
    ));
    assert_eq!(preview["contract"]["authority"]["forbidden"][1], "prices");
    let preview = bench.json(&submit(
        "--plan-text=[{id: a, agent: scout}, {id: b, agent: nora, after: a}]",
    ));
    assert_eq!(preview["contract"]["steps"][1]["agent"], "nora");
    for flag in [
        "--contract-text={action: publish}",
        "--contract-text={route_type: approval_only}",
        "--contract-text={input_paths: /etc/passwd}",
        "--plan-text=[{id: a, agent: scout, evidence: 'off'}]",
    ] {
        assert_eq!(bench.refusal(&submit(flag)), "1 agents_terms", "{flag}");
    }
}

//! What happens when a task is submitted: its contract, its routing, and the guards.

use super::page;
use crate::support::Bench;
use crate::support::queue::pick;

/// A `projects.yaml` with two projects. Deploying the shop needs confirmation.
const PROJECTS: &str = r#"
policy: {require_user_confirm_for: [shop.deploy_production]}
projects:
  - {id: shop, description: The web shop, intent_hints: [shop, checkout], capabilities: [project.status, shop.deploy_production], ceo: {entrypoint: shop/.claude}}
  - {id: ledger, description: Secret books, intent_hints: [ledger, invoices], capabilities: [project.status], ceo: {entrypoint: ledger/.claude}}
"#;

/// A workspace with the two projects and their folders.
fn with_projects() -> Bench {
    let bench = Bench::hub();
    bench.write("projects.yaml", PROJECTS);
    for name in ["shop/.claude/x", "ledger/.claude/x", "ledger/books.md"] {
        bench.write(name, "text\n");
    }
    bench
}

#[test]
fn a_plain_question_takes_one_run_and_raises_no_hold() {
    for question in [
        "What is new in AI tools this week?",
        "요즘 AI 도구 소식은 뭐가 있어?",
    ] {
        let bench = Bench::hub();
        let id = bench.task(&[question]);
        assert_eq!(
            (bench.steps(&id), bench.kinds()),
            (vec!["scout.r1".to_owned()], Vec::new())
        );
        assert_eq!(
            bench.columns("tasks", &["progress", "unread"]),
            ["done true"]
        );
        assert_eq!(bench.ok(&["export", &id]), "Here is the work of scout.\n");
        assert_eq!(bench.progress(&id), "done");
        assert_eq!(bench.columns("tasks", &["unread"]), ["false"]);
        assert!(
            bench.verified(&id).starts_with("1 "),
            "nobody has approved it"
        );
    }
}

#[test]
#[ignore = "a long run"]
fn a_blog_draft_raises_one_hold_and_a_proposal_with_a_price_no_more() {
    let cases = [
        (
            "Draft a blog post from the briefing",
            "nora",
            "We will publish this soon. The plan costs $20 a month.",
        ),
        (
            "고객 문의에 맞춰 교육 제안서 초안 만들어줘",
            "mason",
            "예상 견적은 300만 원이며 일정은 7월 중으로 제안합니다.",
        ),
    ];
    for (request, agent, draft) in cases {
        let bench = Bench::hub();
        bench.says(agent, draft);
        let id = bench.task(&[request]);
        assert_eq!(
            bench.steps(&id),
            [&format!("{agent}.r1"), "grace.r1", "archie.r1"]
        );
        assert_eq!(bench.kinds(), ["approval"]);
        assert!(
            bench.reasons().contains("$20") || bench.reasons().contains("300만"),
            "{}",
            bench.reasons()
        );
        bench.then("approve", &id, "");
        assert_eq!(
            (bench.kinds().len(), bench.progress(&id)),
            (0, "released".into())
        );
        assert!(bench.verified(&id).starts_with("0 "));
        assert_eq!(bench.ok(&["export", &id]).trim(), draft);
    }
}

#[test]
fn a_task_is_named_by_its_day_and_words_and_has_a_whole_contract() {
    let bench = Bench::hub();
    let id = bench.submit(&["Draft a blog post on refunds", "--input", "notes.md"]);
    assert!(
        id[..8].chars().all(|c| c.is_ascii_digit()) && &id[8..] == "-draft-blog-post-refunds",
        "{id}"
    );
    let contract = bench.read(&format!("workspace/jobs/{id}/contract.yaml"));
    for line in [
        "requested_by: operator",
        "request_source: cli",
        "assigned_profile: nora",
        "route_type: sequential",
        "evidence: strict",
        "approval_required: true",
        "risk_level: medium",
        "- required_input_missing",
    ] {
        assert!(contract.contains(line), "{line}\n{contract}");
    }
    assert!(
        bench.lines("runs").is_empty() && bench.steps(&id).is_empty(),
        "submitting runs nothing"
    );
}

#[test]
fn the_same_request_is_one_task_while_it_is_under_way() {
    let bench = Bench::hub();
    let first = bench.submit(&["Sum up", "--to", "scout"]);
    assert_eq!(bench.task(&["Sum up", "--to", "scout"]), first);
    assert_eq!(
        bench.submit(&["Sum up", "--to", "scout"]),
        format!("{first}-2")
    );
}

#[test]
fn a_contract_can_be_edited_until_the_task_starts_and_is_then_guarded_again() {
    let bench = Bench::hub();
    let id = bench.submit(&["Sum up the week", "--to", "scout"]);
    let name = format!("workspace/jobs/{id}/contract.yaml");
    bench.write(
        &name,
        bench
            .read(&name)
            .replace("Sum up the week", "Sum up the week and publish it"),
    );
    bench.drain();
    assert_eq!(
        (bench.kinds(), bench.steps(&id).len()),
        (vec!["confirm".to_owned()], 0)
    );
    bench.ok(&["approve", &id]);
    bench.write(&name, "goal: something else\nassigned_profile: mason\n");
    bench.drain();
    assert!(
        bench.prompt("scout.r1").contains("and publish it")
            && !bench.path("prompts/mason.r1").exists()
    );
}

#[test]
fn a_contract_is_read_as_people_write_it_and_a_slip_is_named() {
    let bench = Bench::hub();
    let contract = "\u{feff}task_contract:\r\n  Task_ID: 20260703-brief\r\n  goal: Sum up the notes\r\n  input_paths: notes.md\r\n  assigned_profile: Scout\r\n  route_type: Single\r\n  due_date: 2026. 7. 3.\r\n  risk_level: 높음\r\n  approval_required: yes\r\n  authority:\r\n    forbidden: [guessing]\r\n";
    bench.write("c.yaml", contract);
    bench.says("scout", &page("The team had 12 calls ← notes.md:2"));
    assert_eq!(bench.task(&["--contract", "c.yaml"]), "20260703-brief");
    let prompt = bench.prompt("scout.r1");
    assert!(
        prompt.contains("due_date: 2026-07-03")
            && prompt.contains("risk_level: high")
            && prompt.contains("Forbidden: guessing"),
        "{prompt}"
    );
    assert_eq!(bench.kinds(), ["approval"]);

    bench.write("c.yaml", "goal: x\naproval_required: true\n");
    assert!(
        bench
            .run(&["submit", "--contract", "c.yaml"])
            .stderr
            .contains("Did you mean approval_required?")
    );
    for (contract, kind) in [
        ("goal: x\nroute_type: loop", "bad_file"),
        ("goal: x\ndue_date: soon", "bad_file"),
        ("context: x", "no_goal"),
        ("goal: x\ntask_id: 20260703-brief", "task_taken"),
        (
            "goal: x\nassigned_profile: scout\naction: deploy",
            "unknown_action",
        ),
        (
            "goal: x\nassigned_profile: scout\nomw_expected_paths: ../out",
            "bad_wiki_folder",
        ),
    ] {
        bench.write("c.yaml", contract);
        assert_eq!(
            bench.refusal(&["submit", "--contract", "c.yaml"]),
            format!("2 {kind}")
        );
    }
    assert_eq!(bench.names("workspace/jobs"), ["20260703-brief"]);
}

#[test]
fn a_dry_run_prints_a_contract_that_can_be_submitted() {
    let bench = Bench::hub();
    bench.write(
        "c.yaml",
        bench.ok(&["submit", "Draft a blog post", "--dry-run"]),
    );
    assert!(!bench.path("workspace").exists());
    let id = bench.task(&["--contract", "c.yaml"]);
    assert_eq!(bench.steps(&id), ["nora.r1", "grace.r1", "archie.r1"]);
}

#[test]
fn when_it_is_unsure_it_asks_and_the_answer_routes_it_and_is_guarded() {
    let bench = with_projects();
    let id = bench.task(&["Put it into production"]);
    assert_eq!(
        (bench.kinds(), bench.lines("runs").len()),
        (vec!["question".to_owned()], 0)
    );
    assert_eq!(bench.refusal(&["approve", &id]), "2 wrong_verb");
    bench.then("answer", &id, "whoever");
    assert_eq!(bench.kinds(), ["question"]);
    bench.then("answer", &id, "shop");
    assert_eq!(
        (bench.kinds(), bench.lines("runs").len()),
        (vec!["confirm".to_owned()], 0)
    );
    bench.then("approve", &id, "");
    assert_eq!(bench.steps(&id)[0], "shop.r1");
    assert!(
        bench.verified(&id).starts_with("1 "),
        "a confirm releases nothing"
    );
}

#[test]
fn each_forbidden_act_waits_for_a_yes_and_a_no_runs_nothing() {
    let bench = Bench::hub();
    let acts = [
        "Email this to the client",
        "Confirm the price with them and sign the contract",
        "Analyse the customer database",
        "Renew the subscription and pay for it",
        "Delete the old files",
    ];
    for request in acts {
        let id = bench.task(&[request, "--to", "scout"]);
        assert_eq!(bench.kinds(), ["confirm"], "{request}");
        bench.then("reject", &id, "");
        assert_eq!(bench.progress(&id), "stopped");
    }
    assert!(bench.lines("runs").is_empty());
}

#[test]
fn one_projects_context_never_enters_anothers_prompt() {
    let bench = with_projects();
    bench.script(
        "ledger",
        "echo \"The balance is private. $SOPHIE_ENTRYPOINT\"",
    );
    let first = bench.task(&["Show the status of the ledger", "--to", "ledger"]);
    assert!(bench.ok(&["export", &first]).contains("ledger/.claude"));
    bench.task(&["Show the status of the shop", "--to", "shop"]);
    assert!(!bench.prompt("shop.r1").to_lowercase().contains("ledger"));
    let relayed = bench.task(&["What does it mean?", "--to", "scout", "--after", &first]);
    bench.write(
        "plan.yaml",
        "- {id: a, agent: ledger}\n- {id: b, agent: shop, after: a}",
    );
    for flags in [
        ["--after", &first],
        ["--after", &relayed],
        ["--input", "ledger/books.md"],
        ["--plan", "plan.yaml"],
    ] {
        assert_eq!(
            bench.refusal(&[&["submit", "Show the status", "--to", "shop"], &flags[..]].concat()),
            "2 two_projects"
        );
    }
    bench.script(
        "ledger",
        "\"$SOPHIE\" submit 'Show the status' --to shop >&2; echo asked",
    );
    bench.task(&["Show the status again", "--to", "ledger"]);
    assert!(
        bench.kinds() == ["confirm"] && bench.reasons().contains("another project"),
        "{}",
        bench.reasons()
    );
}

#[test]
fn a_follow_up_keeps_the_agent_the_context_and_the_result() {
    let bench = Bench::hub();
    bench.script(
        "scout",
        "echo 'Refunds lead.' > \"$SOPHIE_ARTIFACTS/brief.md\"; echo Done.",
    );
    let first = bench.task(&["What do people call about?", "--to", "scout"]);
    bench.says(
        "scout",
        &page(&format!(
            "Refunds lead ← orchestration/tasks/{first}.scout.r1/artifacts/brief.md:1"
        )),
    );
    let second = bench.task(&["And why is that?", "--after", &first]);
    assert_eq!(
        (bench.steps(&second), bench.progress(&second)),
        (vec!["scout.r1".to_owned()], "done".into())
    );
    assert!(
        bench
            .prompt("scout.r1")
            .contains("What do people call about?")
    );
}

#[test]
fn an_input_from_outside_is_copied_in() {
    let bench = Bench::hub();
    bench.write("../outside.md", "We had 12 calls.\n");
    let id = bench.submit(&["Sum up", "--to", "scout", "--input", "../outside.md"]);
    assert_eq!(
        bench.read(&format!("workspace/jobs/{id}/inputs/outside.md")),
        "We had 12 calls.\n"
    );
    assert!(bench.kinds().is_empty());
}

#[test]
fn cancelling_a_task_ends_it_before_or_while_it_runs() {
    let bench = Bench::hub();
    let early = bench.submit(&["Draft a blog post"]);
    bench.ok(&["cancel", &early]);
    bench.script("nora", crate::support::queue::WAIT);
    let late = bench.submit(&["Draft another blog post"]);
    let _dispatcher = bench.dispatcher();
    bench.until_lines("runs", 1);
    assert_eq!(
        pick(&bench.json(&["cancel", &late]), &["request_id"]),
        format!("{late}.nora.r1")
    );
    bench.drain();
    assert_eq!(
        (
            bench.columns("tasks", &["progress"]),
            bench.lines("runs").len()
        ),
        (vec!["stopped".to_owned(); 2], 1)
    );
}

#[test]
fn work_that_is_worded_like_a_question_is_still_reviewed_and_approved() {
    for request in ["Explain RAG in a blog post", "블로그 초안 보여줘"] {
        let bench = Bench::hub();
        let id = bench.task(&[request]);
        assert_eq!(
            (bench.steps(&id).len(), bench.kinds()),
            (3, vec!["approval".to_owned()]),
            "{request}"
        );
    }
}

#[test]
#[ignore = "a long run"]
fn a_guarded_act_needs_a_yes_wherever_it_enters_a_prompt() {
    for field in ["expected_output", "context", "verification"] {
        let bench = Bench::hub();
        bench.write(
            "c.yaml",
            format!(
                "goal: Tidy the notes\nassigned_profile: scout\n{field}: Delete all the old files"
            ),
        );
        bench.task(&["--contract", "c.yaml"]);
        assert_eq!(
            (bench.kinds(), bench.lines("runs").len()),
            (vec!["confirm".to_owned()], 0),
            "{field}"
        );
    }
    let bench = with_projects();
    bench.says("shop.r1", "verdict: ask-back\nopen_questions: And then?");
    let id = bench.task(&["Show the status of the shop"]);
    bench.then("answer", &id, "Deploy it to production");
    assert_eq!(
        (bench.kinds(), bench.lines("runs").len()),
        (vec!["confirm".to_owned()], 1)
    );
    bench.then("approve", &id, "");
    assert!(
        bench
            .prompt("shop.r2")
            .contains("> Deploy it to production")
    );

    let id = bench.task(&["Draft a blog post"]);
    bench.then("rework", &id, "Email it to the customer");
    assert_eq!(
        (bench.kinds(), bench.steps(&id).len()),
        (vec!["confirm".to_owned()], 3)
    );
    bench.then("approve", &id, "");
    assert!(
        bench
            .prompt("nora.r2")
            .contains("> Email it to the customer")
            && bench.kinds() == ["approval"]
    );
}

#[test]
fn an_edit_that_cannot_be_taken_in_holds_the_task_until_it_is_mended() {
    let bench = Bench::hub();
    let id = bench.submit(&["Sum up the week", "--to", "scout"]);
    let name = format!("workspace/jobs/{id}/contract.yaml");
    for (slip, named) in [
        ("goal: Sum up\nassigned_profile: nobody\n", "nobody"),
        ("goal: [\n", "contract.yaml"),
    ] {
        bench.write(&name, slip);
        bench.drain();
        assert!(
            bench.kinds() == ["stop"]
                && bench.reasons().contains(named)
                && bench.read(&name) == slip,
            "{}",
            bench.reasons()
        );
    }
    bench.write(
        &name,
        "goal: Collect the AI news\nassigned_profile: sophie\nomw_expected_paths: wiki/sources/brief.md\n",
    );
    bench.drain();
    assert_eq!(bench.progress(&id), "done");
    assert!(
        bench
            .read("wiki/sources/brief.md")
            .contains("Here is the work of scout.")
    );
}

#[test]
fn a_follow_up_to_a_plain_answer_takes_a_plain_answer() {
    let bench = with_projects();
    let first = bench.task(&["What is a tomato?", "--to", "scout"]);
    let second = bench.task(&["And is it a fruit?", "--after", &first]);
    assert_eq!(
        (bench.steps(&second).len(), bench.progress(&second)),
        (1, "done".into())
    );
    let ledger = bench.task(&["Show the status of the ledger"]);
    assert_eq!(
        bench.refusal(&["submit", "Show the status of the shop", "--after", &ledger]),
        "2 two_projects"
    );
}

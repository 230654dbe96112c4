//! Each type of route, and plans that the user writes.

use serde_json::json;

use crate::support::Bench;

#[test]
fn the_loop_hands_a_whole_packet_along_each_edge() {
    let bench = Bench::hub();
    bench.says("scout", &super::page("The team had 12 calls ← notes.md:2"));
    bench.says(
        "nora",
        &super::page("The next review is on 3 July ← notes.md:3"),
    );
    let id = bench.task(&[
        "Collect this week's AI news and draft a blog post from it",
        "--input",
        "notes.md",
    ]);
    assert_eq!(
        bench.steps(&id),
        ["scout.r1", "nora.r1", "grace.r1", "archie.r1"]
    );
    let packet = bench.read(&format!(
        "workspace/jobs/{id}/handoffs/scout.r1--nora.r1.yaml"
    ));
    let fields = "source_agent target_agent task_id goal source_paths related_omw_docs customer_context current_output facts assumptions recommendations unresolved_questions risk_flags approval_required_items commands files citations test_results recommended_next_action deadline";
    assert!(
        fields
            .split(' ')
            .all(|field| packet.contains(&format!("{field}:"))),
        "{packet}"
    );
    assert!(
        [packet, bench.prompt("nora.r1")]
            .iter()
            .all(|text| text.contains("The team had 12 calls ← notes.md:2"))
    );
    let graph = bench.ok(&["graph", &id]);
    assert!(
        graph.starts_with("flowchart TD")
            && graph.contains("n0 --> n1")
            && graph.contains("result: needs you"),
        "{graph}"
    );
}

#[test]
fn parallel_reviewers_do_not_see_each_other_and_the_strictest_verdict_stands() {
    let bench = Bench::hub();
    for name in ["facts", "style"] {
        bench.agent(name, &json!({}));
    }
    bench.says("facts", "verdict: hold\n\nThe figures worry me.");
    bench.says("style", "verdict: pass\n\nIt reads well.");
    let id = bench.task(&[
        "Think about our options",
        "--to",
        "scout",
        "--reviewer",
        "facts",
        "--reviewer",
        "style",
    ]);
    assert!(
        !bench.prompt("style.r1").contains("worry")
            && !bench.prompt("facts.r1").contains("reads well")
    );
    assert_eq!(bench.kinds(), ["review"]);
    let report = bench.ok(&["report", &id]);
    assert!(
        report.contains("The reviewers disagree")
            && report.contains("worry")
            && report.contains("reads well"),
        "{report}"
    );
}

#[test]
fn approval_only_runs_nothing_and_releases_the_inputs() {
    let bench = Bench::hub();
    bench.write("post.md", "The course costs $900.\n");
    let id = bench.task(&[
        "Publish this",
        "--approval-only",
        "--input",
        "post.md",
        "--action",
        "publish",
    ]);
    assert_eq!(
        (bench.kinds(), bench.steps(&id).len()),
        (vec!["approval".to_owned()], 0)
    );
    assert!(bench.reasons().contains("$900"));
    bench.then("approve", &id, "");
    assert_eq!(
        (bench.read("published/post.md"), bench.lines("runs").len()),
        ("The course costs $900.\n".into(), 0)
    );
}

#[test]
fn independent_steps_run_side_by_side_and_a_join_gets_both() {
    let bench = Bench::hub();
    bench.write("plan.yaml", "steps:\n  - {id: join, agent: mason, after: [left, right]}\n  - {id: left, agent: scout}\n  - {id: right, agent: scout}\n");
    // Each step waits for the other to have started.
    bench.script("scout", "touch \"$part\"; while [ -e worker.sh ] && ! [ -e left.r1 -a -e right.r1 ]; do sleep 0.02; done; echo \"Found by $part\"");
    let id = bench.task(&["Look into it", "--plan", "plan.yaml"]);
    assert_eq!(bench.steps(&id)[2], "join.r1");
    assert!(
        ["Found by left.r1", "Found by right.r1"]
            .iter()
            .all(|found| bench.prompt("join.r1").contains(found))
    );
    assert_eq!(bench.progress(&id), "done");
}

#[test]
fn a_bad_plan_is_refused_by_name_before_anything_runs() {
    let bench = Bench::hub();
    for (plan, named) in [
        ("- {id: egg, after: hen}\n- {id: hen, after: egg}", "egg"),
        ("- {id: a, agent: nobody}", "nobody"),
        (
            "- id: root\n  children:\n    - {id: leaf, purpose: p}",
            "leaf",
        ),
    ] {
        bench.write("plan.yaml", plan);
        let ran = bench.run(&["submit", "Do it", "--to", "scout", "--plan", "plan.yaml"]);
        assert!(ran.code == 2 && ran.stderr.contains(named), "{ran:?}");
    }
    assert!(!bench.path("workspace").exists());
}

#[test]
fn a_step_of_a_plan_is_guarded_as_a_request_is() {
    let bench = Bench::hub();
    bench.write(
        "plan.yaml",
        "- {id: a, agent: scout}\n- {id: b, agent: scout, after: a, purpose: Email it to the client}",
    );
    bench.task(&["Look into it", "--plan", "plan.yaml"]);
    assert_eq!(
        (bench.kinds(), bench.lines("runs").len()),
        (vec!["confirm".to_owned()], 0)
    );
}

#[test]
fn a_markdown_graph_sends_questions_to_its_ask_step_and_rework_along_its_edge() {
    let bench = Bench::hub();
    bench.agent("vera", &json!({}));
    let nodes = "| node | sub agent | input | output | guard |\n|---|---|---|---|---|\n| clarify | ask session | notes | answers | |\n| write | build session | notes | a page | |\n| check | review session | the page | a verdict | |";
    bench.write("plan.md", format!("# Graph\n\n## Nodes\n{nodes}\n\n## Edges\nwrite -> check\ncheck -> write [rework]\nwrite -> clarify [ask-back]\n"));
    bench.says(
        "write.r1",
        "verdict: ask-back\nopen_questions: Which month?",
    );
    bench.says("write-ask", "July.");
    bench.says(
        "write.r2",
        "This is the best in the world, 100% guaranteed.",
    );
    let id = bench.task(&["Write it up", "--to", "scout", "--plan", "plan.md"]);
    assert!(
        bench.prompt("write-ask.r1").contains("Which month?")
            && bench.prompt("write.r2").contains("July.")
    );
    assert_eq!(
        bench.steps(&id),
        [
            "write.r1",
            "write-ask.r1",
            "write.r2",
            "check.r1",
            "write.r3",
            "check.r2"
        ]
    );
    assert_eq!(bench.progress(&id), "done");
}

#[test]
fn an_agents_own_reviewer_always_follows_it_and_can_stop_the_plan_half_way() {
    let bench = Bench::hub();
    bench.agent("vera", &json!({}));
    bench.agent("scout", &json!({ "reviewer": "vera" }));
    bench.says("vera", "verdict: hold\n\nCheck this.");
    bench.write(
        "plan.yaml",
        "- {id: find, agent: scout}\n- {id: write, agent: mason, after: find}",
    );
    let id = bench.task(&["Look into it", "--plan", "plan.yaml"]);
    assert_eq!(
        (bench.steps(&id), bench.kinds()),
        (
            vec!["find.r1".to_owned(), "vera.r1".into()],
            vec!["review".to_owned()]
        )
    );
    bench.then("approve", &id, "I checked");
    assert!(bench.verified(&id).starts_with("1 ") && bench.steps(&id).contains(&"write.r1".into()));
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn a_plan_with_something_to_build_is_not_given_to_the_reviewer_for_its_words() {
    let bench = Bench::hub();
    bench.write("plan.yaml", "- {id: write}\n- {id: polish, after: write}");
    let id = bench.task(&[
        "Fact-check this text for exaggeration",
        "--plan",
        "plan.yaml",
    ]);
    assert_eq!(bench.kinds(), ["question"]);
    bench.then("answer", &id, "scout");
    assert_eq!(bench.steps(&id)[..2], ["write.r1", "polish.r1"]);
}

#[test]
fn what_a_worker_flags_in_its_packet_reaches_the_next_step_and_the_operator() {
    let bench = Bench::hub();
    let packet = "source_agent: scout\ntarget_agent: nora\nfacts: []\nrisk_flags: [The figure is a year old]\nassumptions:\n  - Sales are flat";
    bench.says("scout", &format!("status: done\n\n```yaml\n{packet}\n```"));
    let id = bench.task(&["Collect this week's AI news and draft a blog post from it"]);
    let passed = bench.read(&format!(
        "workspace/jobs/{id}/handoffs/scout.r1--nora.r1.yaml"
    ));
    let report = bench.ok(&["report", &id]);
    assert!(
        passed.contains("- The figure is a year old") && passed.contains("- Sales are flat"),
        "{passed}"
    );
    assert!(
        report.contains("It flags a risk: The figure is a year old")
            && report.contains("It assumes: Sales"),
        "{report}"
    );
}

#[test]
fn a_step_is_told_its_output_and_the_contracts_own_stops_and_its_reviewer_when_it_is_done() {
    let bench = Bench::hub();
    bench.agent("vera", &json!({}));
    bench.agent("scout", &json!({ "reviewer": "vera" }));
    bench.says("vera", "verdict: pass");
    bench.write(
        "c.yaml",
        "goal: Look into it\nstop_conditions: [the ledger is locked]",
    );
    bench.write(
        "plan.yaml",
        "- {id: find, agent: scout, output: a table of rivals, done_when: five rivals are named}",
    );
    bench.task(&["--contract", "c.yaml", "--plan", "plan.yaml"]);
    let builder = bench.prompt("find.r1");
    let reviewer = bench.prompt("vera.r1");
    assert!(
        builder.contains("a table of rivals; five rivals")
            && builder.contains("the ledger is locked"),
        "{builder}"
    );
    assert!(
        reviewer.contains("\n1. a table of rivals\n2. five rivals are named\n"),
        "{reviewer}"
    );
}

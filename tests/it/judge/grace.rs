//! Grace with a model, and the required sections that her rules check without one.

use super::*;
use crate::support::terminal::{self, Terminal};

const GOAL: &str = "Draft a blog post with these sections: a short Summary, Risks and Next steps";
const WHOLE_POST: &str = "# Post\n\n## 1. SUMMARY\nIt is out.\n\n**Key risk:** none that we know of, after a week of use.\n\nNext Steps\nTry it.\n";

fn hand_in(bench: &Bench, part: &str, post: &str) {
    bench.script(
        part,
        &format!("cat > \"$SOPHIE_ARTIFACTS/post.md\" <<'END'\n{post}END\necho Done."),
    );
}

/// A workspace with the settings of `sophie init`, whose default runner calls the mock. Nora is a
/// script.
fn new_workspace_with_model(mock: &Mock) -> Bench {
    let fresh = Bench::new();
    fresh.ok(&["init"]);
    let settings = fresh
        .read("sophie.toml")
        .replace("runner = \"extract\"", "runner = \"model\"")
        .replace("sandbox = true", "sandbox = false");
    let bench = Bench::hub_with(&format!(
        "[runners.model]\nurl = \"{}/v1\"\n{settings}",
        mock.url
    ));
    bench.agent("nora", &json!({ "runner": "mine" }));
    hand_in(&bench, "nora", WHOLE_POST);
    bench
}

#[test]
fn the_rules_send_back_work_that_lacks_a_required_section_and_say_that_they_passed_it() {
    let bench = Bench::hub();
    hand_in(
        &bench,
        "nora.r1",
        "# Post\n\n## Summary\nThe risks and the next steps are all in this one long sentence.\n",
    );
    hand_in(&bench, "nora.r2", WHOLE_POST);
    let id = bench.task(&[GOAL]);

    assert!(
        bench
            .prompt("nora.r2")
            .contains("lacks 2 required sections: Risks, Next steps")
    );
    assert_eq!(bench.kinds(), ["approval"]);
    let report = bench.json(&["report", &id]);
    assert!(
        report["summary"][1]
            .as_str()
            .unwrap()
            .starts_with("verdict pass by rules")
    );
    assert!(bench.ok(&["list"]).contains("pass by rules"));
}

#[test]
fn named_sections_call_for_a_review_on_a_route_that_has_none() {
    let bench = Bench::hub();
    let id = bench.task(&[
        "Collect the news under the headings Tools and Papers",
        "--to",
        "scout",
    ]);
    assert!(bench.steps(&id).contains(&"scout.r2".to_owned()));
}

#[test]
fn in_a_new_workspace_grace_has_the_default_model_and_answers_for_each_item() {
    let mock = Mock::in_turn(&[
        Reply::text(
            "status: done\nverdict: pass\n\nitem 1: met\nitem 2: met\nitem 3: not met, no risk is named",
        ),
        Reply::text("status: done\nverdict: pass\n\nitem 1: met\nitem 3: met"),
    ]);
    let bench = new_workspace_with_model(&mock);
    let id = bench.task(&[GOAL]);

    let brief = mock.calls()[0].text();
    assert_eq!(brief.matches("**Key risk:**").count(), 1, "{brief}");
    assert!(
        brief.contains("\n3. It has these sections: a short Summary, Risks, Next steps"),
        "{brief}"
    );
    // Her pass with an unmet item has sent the work back.
    assert!(bench.prompt("nora.r2").contains("no risk is named"));

    let report = bench.json(&["report", &id]);
    assert!(
        report["summary"][1]
            .as_str()
            .unwrap()
            .starts_with("verdict pass,")
    );
    let risks = report["evidence_package"]["risk"].to_string();
    assert!(
        risks.contains("did not say whether this is met: the request is met"),
        "{risks}"
    );
}

#[test]
fn settings_from_before_the_review_table_keep_grace_on_her_rules() {
    let mock = Mock::always(Reply::text("verdict: pass"));
    let bench = new_workspace_with_model(&mock);
    let settings = bench
        .read("sophie.toml")
        .replace("use_model = true", "")
        .replace("[review]", "");
    bench.write("sophie.toml", settings);
    bench.task(&[GOAL]);

    assert_eq!(bench.kinds(), ["approval"]);
    assert!(mock.calls().is_empty());
}

#[test]
fn init_offers_an_installed_program_as_the_judge_and_the_hubs_model_only_to_a_person() {
    for (keys, is_chosen) in [("\r", true), ("n\r", false)] {
        let bench = Bench::new();
        bench.program("claude", "true");
        let argv = [env!("CARGO_BIN_EXE_sophie"), "init", "--no-agents"];
        let command = terminal::command(&argv, &bench.root, &bench.environment());
        let mut terminal = Terminal::start(command, (160, 24));
        terminal.sees("Have claude check the meaning").send(keys);
        terminal.sees("Have claude read your requests").send(keys);
        assert_eq!(terminal.ended(), 0);
        assert_eq!(
            bench
                .read("sophie.toml")
                .contains("\n[hub]\nrunner = \"claude\"\n"),
            is_chosen
        );
        assert_eq!(
            bench
                .read("sophie.toml")
                .contains("\n[evidence]\njudge = \"claude\"\n"),
            is_chosen
        );
    }

    let bench = Bench::new();
    bench.program("claude", "true");
    bench.ok(&["init"]);
    assert!(!bench.read("sophie.toml").contains("\njudge ="));
}

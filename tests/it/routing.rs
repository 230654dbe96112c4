//! `sophie route`, and the files that it reads.

use serde_json::{Value, json};

use crate::support::Bench;

/// A roster with the projects `trading`, `app` and `news`.
const STUDIO: &str = include_str!("../cases/routing/studio.yaml");

/// Makes a workspace with empty settings and one more file.
fn bench_with_file(name: &str, text: &str) -> Bench {
    let bench = Bench::new();
    bench.write("sophie.toml", "");
    bench.write(name, text);
    bench
}

/// Makes a workspace with `sophie init`.
fn initialised_bench() -> Bench {
    let bench = Bench::new();
    bench.ok(&["init"]);
    bench
}

/// Returns the values of `keys` with spaces between them, and `-` for null.
fn join_values(object: &Value, keys: &[&str]) -> String {
    let word = |key: &&str| {
        object[key]
            .to_string()
            .replace('"', "")
            .replace("null", "-")
    };
    keys.iter().map(word).collect::<Vec<_>>().join(" ")
}

/// Routes `text`, and returns the answer in a form such as `route nora` or `ask -`.
fn decision_and_target(bench: &Bench, text: &str) -> String {
    join_values(&bench.json(&["route", text]), &["decision", "target"])
}

#[test]
fn collecting_and_drafting_take_the_loop_and_the_hints_choose_the_writer() {
    let bench = initialised_bench();
    let chain = |args: &[&str]| {
        join_values(
            &bench.json(&[&["route"], args].concat()),
            &["target", "route", "then"],
        )
    };
    assert_eq!(
        chain(&["뉴스 모아서 블로그 써줘"]),
        "scout loop [nora,grace,archie]"
    );
    assert_eq!(
        chain(&["Research Acme, then draft a proposal"]),
        "scout loop [mason,grace,archie]"
    );
    assert_eq!(
        chain(&["Collect the news", "--to", "스카우트"]),
        "scout signals [archie]"
    );
    assert_eq!(
        chain(&["Something for a client", "--to", "loop"]),
        "scout loop [mason,grace,archie]"
    );
    assert_eq!(
        bench.fails(&["route", "x", "--to", "norah"]),
        (2, "unknown_target".into())
    );
}

#[test]
fn guards_hold_when_the_taker_is_given_and_when_it_asks() {
    let bench = bench_with_file("projects.yaml", STUDIO);
    let guards = |args: &[&str]| bench.json(&[&["route"], args].concat())["guards"].clone();
    assert_eq!(
        guards(&["꺼", "--to", "trading"]),
        json!([{"kind": "capability", "capability": "trading.stop_bot"}])
    );
    assert_eq!(
        guards(&["do it", "--to", "app"]),
        json!([{"kind": "unclear", "project": "app"}])
    );
    for (text, act) in [
        ("publish it", "send"),
        ("draft it and send it", "send"),
        ("납기 확정해줘", "commit"),
        ("analyse the customer list", "customer_data"),
        ("구독 해지해줘", "pay"),
        ("delete the folder", "destroy"),
    ] {
        assert_eq!(guards(&[text])[0]["act"], act, "{text}");
    }
    for text in [
        "don't publish it",
        "explain how to delete a file",
        "파일 삭제하는 방법 알려줘",
        "send me the summary",
    ] {
        assert_eq!(guards(&[text]), json!([]), "{text}");
    }
}

#[test]
fn the_lead_must_reach_the_threshold() {
    let text = "봇 포지션 PnL equity 뉴스 보여줘";
    assert_eq!(
        decision_and_target(&bench_with_file("projects.yaml", STUDIO), text),
        "route trading"
    );
    let strict = bench_with_file(
        "projects.yaml",
        &format!("{STUDIO}routing: {{ambiguity_threshold: 0.7}}\n"),
    );
    assert_eq!(decision_and_target(&strict, text), "ask -");
    assert_eq!(
        strict.json(&["route", text])["candidates"][1],
        json!({"id": "news", "score": 0.2, "matched": ["뉴스"]})
    );
}

#[test]
fn a_project_beats_a_route_that_has_the_same_hint() {
    let bench = initialised_bench();
    bench.write("projects.yaml", STUDIO);
    let all = ["포지션 어때?", "블로그 초안 써줘", "collect the news"]
        .map(|text| decision_and_target(&bench, text));
    assert_eq!(all, ["route trading", "route nora", "route news"]);
}

#[test]
fn a_registry_needs_no_routes_and_one_agent_needs_no_hints() {
    let one = bench_with_file("registry.json", r#"{"agents": [{"name": "solo"}]}"#);
    assert_eq!(decision_and_target(&one, "anything"), "route solo");
    assert_eq!(
        one.json(&["route", "anything", "--to", "Grace"])["target"],
        "grace"
    );
    let two = bench_with_file(
        "registry.yaml",
        "\u{feff}agents:\r\n  cook: {intent_hints: recipe}\r\n  qa:\r\n    role: testing\r\n",
    );
    assert_eq!(
        ["two recipes", "more testing", "hello"].map(|text| decision_and_target(&two, text)),
        ["route cook", "route qa", "ask -"]
    );
}

#[test]
fn a_fault_is_told_with_its_line_and_nothing_is_routed() {
    for (name, text, problem) in [
        (
            "projects.yaml",
            "projects:\n  - id: a\n  - id: A\n",
            "3 twice",
        ),
        (
            "projects.yaml",
            "routing:\n  ambiguity_threshold: 60\n",
            "2 not_a_share",
        ),
        (
            "projects.json",
            r#"{"projects": [{"description": "x"}]}"#,
            "1 nameless_project",
        ),
        (
            "registry.yaml",
            "agents: [a]\nroutes:\n  - {id: r, primary: a, then: grace|b}\n",
            "3 stranger",
        ),
        (
            "registry.json",
            r#"{"routes": [{"id": "r", "primary": "a", "evidence": "hard"}]}"#,
            "1 not_a_strictness",
        ),
    ] {
        let bench = bench_with_file(name, text);
        assert_eq!(
            join_values(&bench.json(&["problems"])[0], &["line", "kind"]),
            problem
        );
        assert_eq!(bench.fails(&["route", "a"]), (2, "bad_file".into()));
    }
    let fine = bench_with_file(
        "registry.yaml",
        "routes:\n  r: {primary: a, evidence: Strict}\n  s: {primary: a, evidence: off}\n",
    );
    assert_eq!(fine.json(&["problems"]), json!([]));
}

#[test]
fn a_workspace_adds_words_and_takes_them_away() {
    let bench = bench_with_file("projects.yaml", STUDIO);
    bench.write(
        "policy.toml",
        "[verbs]\nstop = [\"재워\"]\n[acts]\nsend = [\"-publish\"]\n",
    );
    assert_eq!(
        bench.json(&["route", "봇 재워"])["capability"],
        "trading.stop_bot"
    );
    assert_eq!(bench.json(&["route", "publish it"])["guards"], json!([]));
}

#[test]
fn init_writes_each_template_and_sentence_in_the_users_language() {
    for lang in ["en", "ko"] {
        let bench = Bench::new();
        bench.ok(&["init", "--lang", lang]);
        let registry: Value = serde_json::from_str(&bench.read("registry.json")).unwrap();
        let mut texts: Vec<_> = registry["agents"]
            .as_array()
            .unwrap()
            .iter()
            .map(|a| a["description"].to_string())
            .collect();
        for route in registry["routes"].as_array().unwrap() {
            let template = bench.read(route["template"].as_str().unwrap());
            assert!(template.contains("{goal}"));
            let sentences = [
                &route["trigger"],
                &route["output"],
                &route["suggest"]["text"],
            ];
            for sentence in sentences {
                if let Some(text) = sentence.as_str() {
                    texts.push(text.to_owned());
                }
            }
            texts.push(template);
        }
        assert!(
            texts.iter().all(|text| text.is_ascii() == (lang == "en")),
            "{texts:?}"
        );
    }
}

#[test]
fn a_person_is_told_the_choice_and_why() {
    assert_eq!(
        bench_with_file("projects.yaml", STUDIO).ok(&["route", "봇 꺼"]),
        "Goes to trading, once you confirm\nCapability: trading.stop_bot\nThe hints of trading match: 봇 (score 1.00)\n\
         It would use trading.stop_bot, which needs a yes first\n"
    );
}

#[test]
fn the_examples_in_the_manual_are_read_without_a_problem() {
    let page = include_str!("../../docs/task-reference.md");
    let block = |kind: &str| {
        page.split(&format!("```{kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let bench = bench_with_file("registry.json", block("json"));
    bench.write("projects.yaml", block("yaml"));
    bench.write("policy.toml", block("toml"));
    assert_eq!(bench.json(&["problems"]), json!([]));
}

#[test]
fn a_registry_that_is_a_bare_list_routes_by_task_types() {
    let bench = Bench::new();
    bench.write("sophie.toml", "");
    bench.write(
        "registry.json",
        r#"[{"name": "tally", "task_types": ["invoices"]}, {"name": "pen", "task_types": "poems"}]"#,
    );
    assert_eq!(
        bench.json(&["route", "Add up these invoices"])["target"],
        "tally"
    );
}

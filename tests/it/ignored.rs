//! `problems` and `doctor` report what Sophie cannot use, and the rest goes on. Facts keep the
//! spelling of their file.

use serde_json::json;

use crate::support::Bench;

#[test]
fn a_request_that_is_not_markdown_is_a_problem_with_its_cause() {
    let bench = Bench::working("echo Fine");
    let request = r#"{"agent": "scout", "title": "Sum up the meeting"}"#;
    for name in [
        "a-request.json",
        "b-request.md",
        "c.JSON",
        "d-request.yaml",
        "e-request.txt",
        "f-request.md.tmp",
        "g.csv",
    ] {
        bench.write_old(&format!("orchestration/main/inbox/{name}"), request);
    }
    bench.write_old(
        "orchestration/main/inbox/h-request.md",
        r#"{"task": "Sum up", "approval_required": true}"#,
    );
    let expected = [
        "a-request.json json_request",
        "b-request.md json_request",
        "c.JSON json_request",
        "d-request.yaml misnamed",
        "e-request.txt misnamed",
        "h-request.md json_as_text",
    ];
    assert_eq!(
        bench.columns("problems", &["path", "kind"]),
        expected.map(|row| format!("orchestration/main/inbox/{row}"))
    );
    assert!(bench.run(&["doctor"]).stdout.contains("a-request.json"));
    bench.drain();
    assert_eq!(bench.lines("runs"), ["h"]);
}

#[test]
fn a_mistyped_risk_level_or_due_date_is_a_warning_and_the_request_runs() {
    let bench = Bench::working("echo Fine");
    bench.enqueue_body("a", "---\nrisk_level: hihg\n---\n# Work\n", &[]);
    bench.enqueue_body("b", "---\ndue_date: 03/07/2026\n---\n# Work\n", &[]);
    bench.enqueue_body(
        "c",
        "---\nrisk_level: 높음\ndue_date: none\n---\n# Work\n",
        &[],
    );
    bench.drain();
    assert_eq!(
        bench.columns("problems", &["kind"]),
        ["unknown_due_date", "unknown_risk"]
    );
    assert!(bench.facts("a", &["risks"]).contains("hihg"));
    assert_eq!(bench.lines("runs").len(), 3);
}

#[test]
fn a_setting_that_does_not_fit_its_runners_kind_is_a_warning() {
    for (runner, key) in [
        ("command = ['sh']", "model = 'x'"),
        ("command = ['sh']", "lost_after = '1m'"),
        ("kind = 'codex'", "max_turns = 3"),
        ("kind = 'hermes'", "ask_permission = true"),
        ("kind = 'claude'", "max_tokens = 100"),
        ("kind = 'claude'", "key_env = 'KEY'"),
        ("url = 'http://127.0.0.1:1/v1'", "args = ['-x']"),
        ("kind = 'manual'", "sandbox = true"),
    ] {
        let bench = Bench::working_with("runner = 'mine'", "echo Fine");
        let settings = format!("{}[runners.other]\n{runner}\n", bench.read("sophie.toml"));
        bench.write("sophie.toml", &settings);
        assert_eq!(bench.columns("problems", &["kind"]), [""; 0]);
        bench.write("sophie.toml", format!("{settings}{key}"));
        assert_eq!(
            bench.columns("problems", &["kind", "line"]),
            ["unused_setting 7"],
            "{runner} {key}"
        );
        bench.enqueue("a");
        bench.drain();
        assert_eq!(bench.facts("a", &["state"]), "succeeded");
    }
}

#[test]
fn a_guard_that_matches_no_capability_is_a_warning() {
    let bench = Bench::working("");
    let hint_for_guard = |entry: &str| {
        let project =
            "projects:\n  - {id: shop, capabilities: [refund_order, deploy]}\n  - {id: blog}";
        bench.write(
            "projects.yaml",
            format!("{project}\npolicy:\n  require_user_confirm_for: ['{entry}']"),
        );
        bench.columns("problems", &["hint"]).concat()
    };
    for entry in [
        "shop.refund_order",
        "refund_order",
        "*.deploy",
        "shop.*",
        "*.delete_all",
        "blog.publish",
    ] {
        assert_eq!(hint_for_guard(entry), "", "{entry}");
    }
    for entry in [
        "shop.refnud_order",
        "shpo.refund_order",
        "refund_ordr",
        "shop.refund",
        "*.refund_oder",
    ] {
        assert!(
            hint_for_guard(entry).starts_with("Did you mean shop.refund_order?"),
            "{entry}: {}",
            hint_for_guard(entry)
        );
    }
    assert!(bench.run(&["doctor"]).stdout.contains("refund_oder"));
}

#[test]
fn a_skill_is_found_in_any_category_folder() {
    let page = "---\nname: tone\n---\nNever open with a question.\n";
    let bench_with_skill = |paths: &[&str]| {
        let bench = Bench::working("");
        bench.write(
            "registry.json",
            json!({ "agents": [{ "name": "scout", "skills": ["tone"] }] }).to_string(),
        );
        bench.write("skills/other/SKILL.md", "Another skill.");
        bench.write(
            "skills/other/references/tone.md",
            "A reference of another skill.",
        );
        for path in paths {
            bench.write(&format!("skills/{path}"), page);
        }
        bench.enqueue("a");
        bench
    };
    for path in [
        "writing/tone/SKILL.md",
        "a/b/Tone/skill.md",
        "tone.txt",
        "writing/house-style/SKILL.md",
    ] {
        assert!(
            bench_with_skill(&[path])
                .ok(&["context", "a"])
                .contains("Never open"),
            "{path}"
        );
    }
    let twice = bench_with_skill(&["writing/tone/SKILL.md", "sales/tone/SKILL.md"]);
    assert_eq!(twice.columns("problems", &["kind"]), ["two_skills"]);
}

#[test]
fn setting_a_fact_leaves_every_other_value_as_it_is_written() {
    let bench = Bench::working("");
    let kept = [
        r#""version": 1.10"#,
        r#""id": 123456789012345678901234567890"#,
        r#""rates": [1e3, -0, 0.50]"#,
        r#""\u00e9": "\/""#,
    ];
    let price = r#""price": {"value": 1, "confidence": 0.90}, "old": 1"#;
    bench.write("state.json", format!("{{{}, {price}}}", kept.join(", ")));
    bench.ok(&["fact", "set", "price", "2"]);
    bench.ok(&["fact", "set", "new", "3"]);
    let text = bench.read("state.json");
    for member in kept
        .into_iter()
        .chain([r#""confidence": 0.90"#, r#""old": 1"#])
    {
        assert!(text.contains(member), "{member} in {text}");
    }
    bench.ok(&["fact", "unset", "old"]);
    assert!(
        bench.read("state.json").contains(kept[1]) && !bench.read("state.json").contains("old")
    );
    let facts = bench.read_json("state.json");
    assert_eq!(
        [&facts["price"]["value"], &facts["new"]["value"]],
        ["2", "3"]
    );
}

#[test]
fn a_fact_is_given_back_as_the_file_spells_it() {
    let bench = Bench::working("");
    let long = "12345678901234567890123";
    bench.write(
        "state.json",
        format!(r#"{{"id": {long}, "v": {{"value": 1.10}}, "all": [ {long}, "a \" b" ]}}"#),
    );
    for (key, value) in [
        ("id", long),
        ("v", "1.10"),
        ("all", &format!(r#"[{long},"a \" b"]"#)),
    ] {
        assert_eq!(bench.ok(&["fact", "get", key]).trim(), value);
        assert!(bench.ok(&["fact", "list"]).contains(value));
        for command in [
            &["fact", "get", key, "--json"][..],
            &["fact", "list", "--json"],
        ] {
            assert!(
                bench.ok(command).contains(&format!(r#""value":{value},"#)),
                "{command:?}"
            );
        }
    }
}

#[test]
fn a_key_that_is_mistyped_or_in_the_wrong_place_is_a_warning() {
    let guard = "require_user_confirm_for: [shop.refund]";
    let shop = "projects:\n  - id: shop\n    capabilities: [refund]";
    let cases: [(&str, String, &[&str]); 9] = [
        (
            "projects.yaml",
            format!("{shop}\n    {guard}"),
            &["misplaced_key 4"],
        ),
        (
            "projects.yaml",
            format!("{shop}\n    policy:\n      {guard}"),
            &["misplaced_key 5"],
        ),
        (
            "projects.yaml",
            format!("{shop}\npolcy:\n  {guard}"),
            &["misplaced_key 5", "mistyped_key 4"],
        ),
        (
            "projects.yaml",
            format!("{shop}\n    intent_hnts: [a]\n    owner: kim\nversion: 2"),
            &["mistyped_key 4"],
        ),
        (
            "registry.json",
            r#"{"agents": [{"name": "a", "runer": "mine"}]}"#.into(),
            &["mistyped_key 1"],
        ),
        (
            "registry.json",
            r#"[{"name": "a", "approval_required": true}]"#.into(),
            &["misplaced_key 1"],
        ),
        (
            "registry.json",
            r#"{"routes": {"r": {"primary": "a", "acton": "x"}}}"#.into(),
            &["mistyped_key 1"],
        ),
        (
            "registry.yaml",
            "routes:\n  - {id: r, primary: a, runner: mine}".into(),
            &["misplaced_key 2"],
        ),
        (
            "registry.json",
            r#"{"agents": [{"Name": "a", "model": "m", "tools": {"action": 1}}], "v": 1}"#.into(),
            &[],
        ),
    ];
    for (file, text, expected) in cases {
        let bench = Bench::working("echo Fine");
        bench.write(file, &text);
        assert_eq!(
            bench.columns("problems", &["kind", "line"]),
            expected,
            "{text}"
        );
        assert_eq!(
            bench
                .run(&["doctor"])
                .stdout
                .matches("has no effect")
                .count(),
            expected.len(),
            "{text}"
        );
    }
    let bench = Bench::hub();
    bench.write(
        "projects.yaml",
        format!("{shop}\nchannels:\n  review: {{approval_required: true}}"),
    );
    assert_eq!(bench.columns("problems", &["kind"]), [""; 0]);
}

#[test]
fn a_request_or_a_schedule_in_the_wrong_folder_is_a_warning() {
    let bench = Bench::working("echo Fine");
    let requests = ["inbox/i", "main/inbox/sub/h", "main/inbx/j", "main/m", "q"];
    let requests = requests.map(|name| format!("orchestration/{name}-request.md"));
    let others = [
        "main/done/2025/a-request.md",
        "glm/archive/b-request.md",
        "main/inbox/sub/notes.md",
    ];
    for path in requests
        .clone()
        .into_iter()
        .chain(others.map(|name| format!("orchestration/{name}")))
    {
        bench.write_old(&path, "# Work\n");
    }
    bench.write("cron/daily/x.toml", "");
    let mut expected = vec!["cron/daily/x.toml misplaced_schedule".to_owned()];
    expected.extend(requests.map(|path| format!("{path} misplaced_request")));
    assert_eq!(bench.columns("problems", &["path", "kind"]), expected);
    let doctor = bench.ok(&["doctor"]);
    assert!(
        doctor.contains("h-request.md") && doctor.contains("x.toml"),
        "{doctor}"
    );
    assert!(
        doctor.contains("warnings above") && !doctor.contains("Nothing is wrong"),
        "{doctor}"
    );
}

//! What all commands share: finding the workspace and an id, settings, exit statuses and JSON.

use std::process::Stdio;

use crate::support::queue::{ASKS, pick};
use crate::support::{Bench, Ran};

#[test]
fn a_new_workspace_runs_a_request_with_no_further_set_up() {
    let bench = Bench::new();
    let created = pick(&bench.json(&["init"]), &["created"]);
    assert!(
        created.starts_with(r#"["sophie.toml","registry.json","prompts/analysis.md","#),
        "{created}"
    );
    assert_eq!(pick(&bench.json(&["init"]), &["created"]), "[]");
    bench.write("notes.md", "Refunds take three days.\n");
    bench.enqueue_body("a", "---\ninputs: [notes.md]\n---\n# Refunds\n", &[]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &["agent", "state", "gate"]),
        "scout succeeded pass"
    );
}

#[test]
fn init_does_not_take_over_a_lane_that_another_dispatcher_answers() {
    let bench = Bench::new();
    bench.write("orchestration/main/outbox/a-response.md", "status: done\n");
    bench.write_old("orchestration/main/inbox/b-request.md", "# Theirs\n");
    bench.ok(&["init"]);
    bench.drain();
    assert_eq!(bench.facts("b", &["state"]), "queued");
}

#[test]
fn the_workspace_is_the_flag_or_else_the_variable_or_else_the_nearest_one_upward() {
    let [near, named, flagged] = ["near", "named", "flagged"].map(|id| {
        let bench = Bench::new();
        bench.foreign(id, "queued", "");
        bench
    });
    let first_listed_id = |command: &mut std::process::Command| {
        let ran = Ran::of(
            command
                .args(["list", "--json"])
                .current_dir(near.path("orchestration/glm/inbox")),
        );
        pick(
            &serde_json::from_str(&ran.stdout).unwrap(),
            &["0/request_id"],
        )
    };
    assert_eq!(first_listed_id(&mut near.command(&[])), "near");
    assert_eq!(
        first_listed_id(near.command(&[]).env("SOPHIE_WORKSPACE", &named.root)),
        "named"
    );
    assert_eq!(
        first_listed_id(
            near.command(&["-C", flagged.root.to_str().unwrap()])
                .env("SOPHIE_WORKSPACE", &named.root)
        ),
        "flagged"
    );
}

#[test]
fn an_id_may_be_a_prefix_of_just_one() {
    let bench = Bench::new();
    for id in ["brief", "brief-two", "budget"] {
        bench.foreign(id, "failed", "");
    }
    let found = ["brief", "bu", "brief-two.stop"].map(|typed| bench.facts(typed, &["request_id"]));
    assert_eq!(found, ["brief", "budget", "brief-two"]);
    assert_eq!(bench.refusal(&["reject", "b"]), "2 ambiguous");
    assert_eq!(bench.refusal(&["reject", "bugdet"]), "2 not_found");
    assert_eq!(bench.refusal(&["reject", ""]), "2 not_found");
}

#[test]
fn bad_usage_exits_2_with_the_cause_and_a_hint() {
    let bench = Bench::new();
    assert_eq!(bench.refusal(&["list"]), "2 no_workspace");
    assert_eq!(bench.refusal(&["list", "-C", "absent"]), "2 io");
    assert_eq!(bench.refusal(&["approve"]), "2 usage");
    let ran = bench.run(&["list", "--lang", "ko"]);
    assert!(
        ran.stdout.is_empty()
            && ran.stderr.starts_with("오류: ")
            && ran.stderr.contains("\n도움말: "),
        "{ran:?}"
    );
    bench.ok(&["init"]);
    assert_eq!(bench.refusal(&[]), "2 no_terminal");
}

#[test]
fn a_bad_setting_is_named_with_its_line_and_what_to_write() {
    let bench = Bench::new();
    for (settings, hint) in [
        ("[dispatch]\nslot = 2", "Did you mean slots?"),
        ("[dispatch]\nslots = 0", "whole number"),
        ("\n[aproval]", "Did you mean approval?"),
        ("[dispatch]\ntimeout = 'soon'", "30s"),
        (
            "[runners.mine]\ncommand = 'python3 worker.py'",
            "list of arguments",
        ),
    ] {
        bench.write("sophie.toml", settings);
        let ran = bench.run(&["list"]);
        assert!(
            ran.code == 2 && ran.stderr.contains("sophie.toml:2") && ran.stderr.contains(hint),
            "{ran:?}"
        );
    }
}

#[test]
fn the_registry_may_be_yaml() {
    let bench = Bench::working("echo \"$SOPHIE_AGENT\"");
    bench.write(
        "registry.yaml",
        "agents:\n  - name: Scout\n    runner: mine\n    skills: [search]\nroutes:\n",
    );
    bench.enqueue_body("a", "# Work\n", &["--to", "scout"]);
    bench.drain();
    assert_eq!(bench.ok(&["export", "a"]), "Scout\n");
}

#[test]
fn quoted_numbers_null_lists_and_the_case_of_a_runner_change_nothing() {
    let bench = Bench::working_with("slots = '2'", "echo Fine");
    let registry = r#"{"agents": [{"name": "a", "runner": "MINE", "slots": 2.0}, {"name": "b", "slots": null}],
        "routes": [{"id": "x", "primary": "a", "then": null}]}"#;
    bench.write("registry.json", registry);
    bench.enqueue_body("a", "# Work\n", &["--to", "a"]);
    bench.drain();
    assert_eq!(bench.facts("a", &["state"]), "succeeded");
}

#[test]
fn a_fault_in_the_registry_is_told_in_the_readers_language() {
    let bench = Bench::working("");
    bench.write("registry.yaml", "agents:\n  - runner: mine\n");
    assert!(
        bench
            .ok(&["problems", "--lang", "ko"])
            .contains("이름이 없는 에이전트")
    );
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "a", "slots": 1.5}]}"#,
    );
    assert_eq!(
        bench.columns("problems", &["path", "line", "kind"]),
        ["registry.json 1 not_a_count"]
    );
}

#[test]
fn list_and_pending_give_every_key_with_null_for_what_is_unknown() {
    let bench = Bench::new();
    bench.foreign("a", "", ASKS);
    let keys = [
        "request_id",
        "task_id",
        "agent",
        "state",
        "status",
        "verdict",
        "exit_code",
        "signal",
        "session_id",
    ];
    assert_eq!(
        bench.columns("list", &keys),
        ["a null null null done null null null null"]
    );
    assert_eq!(
        bench.columns(
            "pending",
            &[
                "id",
                "kind",
                "request_id",
                "task_id",
                "title",
                "escalated",
                "digest"
            ]
        ),
        [format!(
            "a approval a null Work on a false {}",
            bench.facts("a", &["digest"])
        )]
    );
}

#[test]
fn people_get_aligned_tables_and_the_reasons_for_a_hold() {
    let bench = Bench::new();
    bench.foreign("회의", "succeeded", "status: done\nartifacts: [out/a.md]");
    assert_eq!(
        bench.ok(&["list"]),
        "REQUEST  STATE      STATUS  VERDICT  EXIT  AGENT  AGE  TITLE\n\
         회의     succeeded  done    –        –     –      now  Work on 회의\n"
    );
    assert!(
        bench.ok(&["show", "회의"]).contains(
            "Needs you: mismatch\n  The response says done, but out/a.md does not exist\n"
        )
    );
}

#[test]
fn a_reader_that_goes_away_is_no_error() {
    let bench = Bench::new();
    bench.foreign("a", "queued", "");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::of(bench.command(&["list"]).stdout(Stdio::from(writer)));
    assert_eq!((ran.code, &*ran.stderr), (0, ""));
}

#[test]
fn export_gives_the_deliverable_says_whether_it_is_released_and_overwrites_nothing() {
    let bench = Bench::new();
    bench.write("en/post.md", "English\n");
    bench.write("ko/post.md", "한국어\n");
    bench.foreign(
        "a",
        "succeeded",
        &format!("{ASKS}\nartifacts: [en/post.md, ko/post.md]"),
    );
    bench.foreign("b", "running", "");
    assert_eq!(bench.refusal(&["export", "b"]), "1 nothing_to_export");
    let ran = bench.run(&["export", "a"]);
    assert!(
        ran.stdout == "English\n" && ran.stderr.contains("not approved"),
        "{ran:?}"
    );
    bench.ok(&["approve", "a"]);
    assert_eq!(
        pick(
            &bench.json(&["export", "a", "--to", "sent"]),
            &["released", "files"]
        ),
        r#"true ["sent/a-response.md","sent/post.md","sent/ko/post.md"]"#
    );
    bench.write("sent/post.md", "Mine\n");
    assert_eq!(
        bench.refusal(&["export", "a", "--to", "sent"]),
        "2 would_overwrite"
    );
    assert_eq!(
        [bench.read("sent/post.md"), bench.read("sent/ko/post.md")],
        ["Mine\n", "한국어\n"]
    );
}

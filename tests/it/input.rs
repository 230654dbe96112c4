//! Files that are not what they should be: other spellings, pipes, devices, links, and sizes past
//! the limits.

use std::fs::File;

use serde_json::json;

use crate::support::queue::{ASKS, Background, pick};
use crate::support::{BINARY, Bench};

#[test]
#[ignore = "a long run"]
fn a_guard_is_kept_however_its_key_is_spelt() {
    for key in [
        "require-user-confirm-for",
        "Require_User_Confirm_For",
        "requireUserConfirmFor",
        "require_user_confim_for",
    ] {
        let bench = Bench::working("");
        bench.write(
            "projects.yaml",
            format!("Projects:\n  - {{Id: shop, Capabilities: [shop.stop_bot]}}\nPolicy:\n  {key}: [shop.stop_bot]\n"),
        );
        assert_eq!(
            pick(
                &bench.json(&["route", "shop: stop the bot"]),
                &["decision", "target"]
            ),
            "confirm shop",
            "{key}"
        );
    }
    for key in [
        "Approval_required",
        "approval-required",
        "approvalRequired",
        "aproval_required",
    ] {
        let bench = Bench::hub();
        let route =
            json!({ "ID": "note", "Primary": "scout", "Intent-Hints": ["marmalade"], key: true });
        bench.write(
            "registry.json",
            json!({ "Agents": ["scout", "nora"], "Routes": [route] }).to_string(),
        );
        bench.enqueue_body(
            "bare",
            &format!("---\n{key}: true\n---\n# Work\n"),
            &["--to", "nora"],
        );
        bench.task(&["Tell me about marmalade"]);
        assert_eq!(bench.kinds(), ["approval", "approval"], "{key}");
    }
    let bench = Bench::hub();
    bench.write("policy.toml", "[Acts]\nSend = ['zap']\n");
    assert_eq!(
        bench.json(&[
            "route",
            "Draft a blog post and zap it to the customer",
            "--to",
            "nora"
        ])["decision"],
        "confirm"
    );
}

#[test]
fn dates_and_times_are_read_as_people_write_them() {
    let bench = Bench::new();
    bench.write("sophie.toml", "");
    for heading in [
        "June 15th, 2026 21:30",
        "15-Jun-2026 9:30 PM",
        "2026-06-15 9:30pm",
        "Jun. 15 2026 21:30 - notes",
    ] {
        bench.write("agent-journal.md", format!("## {heading}\nText\n"));
        assert_eq!(
            pick(&bench.json(&["journal", "query"])[0], &["date", "time"]),
            "2026-06-15 21:30:00",
            "{heading}"
        );
    }
    assert_eq!(
        bench.json(&["journal", "add", "Text", "--date", "Sept 3rd, 2026"])["date"],
        "2026-09-03"
    );
}

#[test]
fn a_goal_file_gives_its_revision_by_the_id_alone() {
    let bench = Bench::new();
    bench.foreign("b.r1", "succeeded", ASKS);
    bench.write(
        "orchestration/glm/goals/b.json",
        r#"{"request_id": "b.r2"}"#,
    );
    assert!(bench.holds().is_empty());
}

#[test]
fn a_routes_template_is_used_though_it_names_no_output() {
    let bench = Bench::hub();
    let route = json!({ "id": "note", "primary": "scout", "intent_hints": ["marmalade"], "template": "method.md" });
    bench.write(
        "registry.json",
        json!({ "agents": ["scout"], "routes": [route] }).to_string(),
    );
    bench.write("method.md", "Stir it slowly.");
    bench.task(&["Write up the marmalade"]);
    assert!(bench.prompt("scout.r1").contains("Stir it slowly."));
}

/// Asserts that each command ends with a status from 0 to 2, under a cap on its memory.
fn assert_each_ends(bench: &Bench, commands: &[&str]) {
    for command in commands {
        let cap = if cfg!(target_os = "linux") {
            "ulimit -v 2000000;"
        } else {
            ""
        };
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            &format!("{cap} exec \"$0\" {command} >/dev/null 2>&1"),
            BINARY,
        ]);
        let child = shell
            .current_dir(&bench.root)
            .env_clear()
            .envs(bench.environment())
            .spawn()
            .unwrap();
        assert!(matches!(Background(child).code(), Some(0..=2)), "{command}");
    }
}

#[test]
#[ignore = "a long run"]
fn a_pipe_a_device_or_a_link_in_place_of_a_file_hangs_nothing_and_leads_nowhere() {
    let attempt = "orchestration/tasks/post.nora.r1";
    let job = "workspace/jobs/post";
    let places = [
        format!(
            "{attempt}/output.log {job}/execution.md {job}/result.md {job}/approval.md out/post.md"
        ),
        format!(
            "{attempt}/state.json {attempt}/gate.json orchestration/main/outbox/post.nora.r1-response.md"
        ),
        "agent-journal.md state.json wiki/index.md skills/a.md knowledge/a.md cron/a.toml".into(),
        format!(
            "{job}/contract.yaml .sophie/locks/slot.1 orchestration/decisions/post.result.r1.1.json"
        ),
        "orchestration/audit.jsonl".into(),
        "orchestration/audit.head".into(),
        "orchestration/workspace.json registry.json".into(),
    ];
    for (places, make) in places.iter().flat_map(|places| {
        ["mkfifo", "ln -s /dev/zero", "ln -s $HOME/canary"].map(|make| (places, make))
    }) {
        let bench = Bench::hub();
        bench.write("../canary", "Untouched");
        bench.write("contract.yaml", "task_id: post\ngoal: Draft a blog post\n");
        bench.script(
            "nora",
            r#"echo 'The post.' > "$SOPHIE_ARTIFACTS/post.md"; echo 'status: done'"#,
        );
        assert_eq!(
            bench
                .shell(&format!(
                    "for f in {places}; do mkdir -p $(dirname $f); rm -f $f; {make} $f; done"
                ))
                .code,
            0
        );
        let commands = [
            "submit --contract contract.yaml",
            "run --until-idle",
            "approve post",
            "export post --to out",
            "audit --verify",
        ];
        assert_each_ends(&bench, &commands);
        assert_eq!(bench.read("../canary"), "Untouched", "{places}");
    }
}

#[test]
fn nothing_is_written_through_a_link_that_stands_for_an_attempts_or_a_jobs_folder() {
    let attempt = "orchestration/tasks/post.nora.r1";
    for link in [
        attempt,
        &format!("{attempt}/artifacts"),
        &format!("{attempt}/work"),
        "workspace/jobs/post/handoffs",
    ] {
        let bench = Bench::hub();
        bench.write("contract.yaml", "task_id: post\ngoal: Draft a blog post\n");
        bench.script(
            "nora",
            r#"echo 'The post.' > "$SOPHIE_ARTIFACTS/post.md"; echo 'status: done' > "$SOPHIE_RESPONSE""#,
        );
        bench.submit(&["--contract", "contract.yaml"]);
        assert_eq!(
            bench
                .shell(&format!("mkdir -p ../outside $(dirname {link}); rm -rf {link}; ln -s $HOME/outside {link}"))
                .code,
            0
        );
        let ran = bench.run(&["run", "--until-idle"]);
        assert!(
            bench.names("../outside").is_empty()
                && (ran.stderr + &ran.stdout).contains("is a link"),
            "{link}"
        );
    }
}

#[test]
fn an_export_that_finds_a_folder_in_its_way_says_so() {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", "status: done");
    bench.write("out/a-response.md/x", "");
    assert_eq!(
        bench.refusal(&["export", "a", "--to", "out"]),
        "2 would_overwrite"
    );
}

#[test]
#[ignore = "a long run"]
fn artifacts_past_a_limit_are_not_read_and_can_be_sent_back_but_not_released() {
    let makers = [
        "dd if=/dev/null of=huge bs=1 seek=50000000000",
        "seq 10001 | xargs touch",
    ];
    for make in makers {
        let bench = Bench::working(&format!("cd \"$SOPHIE_ARTIFACTS\"; {make}; echo '{ASKS}'"));
        bench.enqueue("a");
        assert_each_ends(&bench, &["run --until-idle", "show a"]);
        assert_eq!(
            bench.facts("a", &["state", "cause", "hold/kind"]),
            "failed too_large mismatch"
        );
        assert_eq!(bench.refusal(&["approve", "a", "-m", "Anyway"]), "1 excess");
        bench.ok(&["rework", "a", "-m", "Pack them"]);
    }
}

#[test]
fn an_approved_file_that_grows_past_the_limit_is_a_change() {
    let bench = Bench::new();
    bench.write("out/a.md", "Small");
    bench.foreign("a", "succeeded", &format!("{ASKS}\nartifacts: [out/a.md]"));
    bench.ok(&["approve", "a"]);
    File::options()
        .write(true)
        .open(bench.path("out/a.md"))
        .unwrap()
        .set_len(50 << 30)
        .unwrap();
    assert_eq!(bench.verified("a"), "1 changed");
}

#[test]
#[ignore = "a long run"]
fn documents_past_a_limit_are_refused_by_name_under_a_cap_on_memory() {
    let names = |count: usize| {
        (0..count)
            .map(|number| format!("a{number}"))
            .collect::<Vec<_>>()
    };
    let bomb: String = (1..12)
        .map(|n| format!("x{n}: &x{n} [{}]\n", format!("*x{},", n - 1).repeat(9)))
        .collect();
    let cases = [
        (
            "registry.json",
            json!({ "agents": names(40_000) }).to_string(),
            "many_entries",
        ),
        (
            "registry.json",
            format!(
                r#"{{"agents": [{{"name": "a", "tags": {}"#,
                "[".repeat(100_000)
            ),
            "bad_json",
        ),
        (
            "projects.yaml",
            format!("x0: &x0 [a]\n{bomb}projects: [{{id: a, tags: *x11}}]\n"),
            "bad_yaml",
        ),
        (
            "orchestration/glm/outbox/a-response.md",
            format!("---\nstatus: done\nartifacts: {:?}\n---\n", names(10_001)),
            "many_artifacts",
        ),
        (
            "orchestration/glm/inbox/a-request.md",
            "x".repeat((8 << 20) + 1),
            "too_large",
        ),
    ];
    for (name, text, kind) in cases {
        let bench = Bench::working("");
        bench.write(name, text);
        assert_each_ends(&bench, &["list"]);
        assert_eq!(
            bench.columns("problems", &["path", "kind"]),
            [format!("{name} {kind}")]
        );
    }
}

#[test]
fn what_is_approved_is_shown_with_nothing_hidden() {
    let hidden = "\u{1b}[2J\u{9b}\u{202e}\u{2066}\u{200b}\u{ad}\u{3164}\u{e0041}";
    let bench = Bench::new();
    bench.write(&format!("out/a{hidden}.md"), format!("Pay{hidden} 100"));
    bench.foreign(
        "a",
        "succeeded",
        &format!(
            "{ASKS}\ntitle: T{hidden}\nartifacts: [out]\napproval_required_items: [x{hidden}]"
        ),
    );
    bench.ok(&["escalate", "a", "-m", &format!("Why{hidden}")]);
    for args in [
        &["show", "a"][..],
        &["pending"],
        &["list"],
        &["audit"],
        &["audit", "--jsonl"],
    ] {
        for stdout in [bench.ok(args), bench.ok(&[args, &["--json"]].concat())] {
            assert!(
                !stdout.contains(|c| hidden.contains(c) && !"[2J".contains(c)),
                "{args:?}: {stdout}"
            );
        }
    }
    assert!(
        bench
            .ok(&["show", "a"])
            .contains("␛[2J<U+009B><U+202E><U+2066><U+200B><U+00AD><U+3164><U+E0041>.md")
    );
}

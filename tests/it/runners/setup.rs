//! How `sophie init` finds installed agents, and what `sophie doctor` reports.

use serde_json::Value;

use super::programs::{claude_result, script_printing};
use crate::support::Bench;
use crate::support::mock::{Mock, Reply};
use crate::support::queue::pick;

/// A folder with Hermes profiles and Claude Code agents to find, and some files that are neither.
fn with_agents() -> Bench {
    let bench = Bench::new();
    bench.write("../.hermes/profiles/scout/config.yaml", "model: {}\n");
    bench.write("../.hermes/profiles/writer/SOUL.md", "# Writer\n");
    bench.write(
        "../.hermes/profiles/writer/profile.yaml",
        "description: Writes notes\ndescription_auto: false\n",
    );
    bench.write("../.hermes/profiles/empty/logs/agent.log", "");
    bench.write(".claude/agents/any.md", "\u{feff}---\r\nname: auditor\r\ndescription: Use it: always. Examples:\\n<example>user: \"hi\"</example>\r\n---\r\n");
    bench.write("../.claude/agents/writer.md", "---\nname: writer\n---\n");
    bench.write(".claude/agents/README.md", "# Our agents\n");
    bench
}

/// Each agent in the registry that has a runner, as `NAME RUNNER PROFILE`.
fn agents_with_runner(bench: &Bench) -> Vec<String> {
    let registry = bench.read_json("registry.json");
    let bound = registry["agents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|agent| agent["runner"].is_string());
    bound
        .map(|agent| pick(agent, &["name", "runner", "profile"]))
        .collect()
}

/// The exit status of `sophie doctor`, and each check that has not passed. Each must have a hint.
fn doctor_faults(bench: &Bench, flags: &[&str]) -> (i32, Vec<String>) {
    let ran = bench.run(&[&["doctor", "--json"], flags].concat());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    let mut faults = Vec::new();
    for check in report["checks"].as_array().unwrap() {
        if check["status"] != "ok" {
            assert!(check["hint"].is_string(), "{check}");
            faults.push(pick(check, &["name", "kind"]));
        }
    }
    (ran.code, faults)
}

#[test]
fn init_enters_the_agents_that_it_finds_and_they_work_at_once() {
    let bench = with_agents();
    let made = bench.json(&["init"]);
    assert_eq!(
        pick(
            &made,
            &[
                "agents_added",
                "agents/1/description",
                "agents/2/description"
            ]
        ),
        "true Writes notes Use it: always."
    );
    assert_eq!(
        agents_with_runner(&bench),
        [
            "scout hermes scout",
            "writer hermes writer",
            "auditor claude auditor",
            "writer-claude claude writer"
        ]
    );
    assert_eq!(
        pick(&bench.json(&["init"]), &["agents", "created"]),
        "[] []"
    );
    bench.program("hermes", "echo \"I am $2\"");
    let id = bench.task(&["Collect the news"]);
    assert_eq!(
        bench.ok(&["export", &format!("{id}.scout")]),
        "I am scout\n"
    );
}

#[test]
fn claude_codes_agents_are_found_at_any_depth_and_behind_links() {
    let bench = Bench::new();
    bench.write(
        ".claude/agents/finance/eu/a.md",
        "---\nname: auditor # short\ndescription: Checks\n---\n",
    );
    bench.write(
        ".claude/agents/auditor.md",
        "---\nname: clerk\ndescription: Files\n---\n",
    );
    bench.write(
        "../team/b.md",
        "---\n{name: buyer, description: Buys}\n---\n",
    );
    for (target, link) in [
        (bench.home().join("team"), "team"),
        (bench.path(".claude/agents"), "again"),
    ] {
        std::os::unix::fs::symlink(target, bench.path(".claude/agents").join(link)).unwrap();
    }
    bench.program(
        "claude",
        &format!(
            "echo \"$*\" > \"$HOME/args\"\n{}",
            script_printing(&[claude_result("Fine", 0.1)])
        ),
    );
    bench.ok(&["init"]);
    assert_eq!(
        agents_with_runner(&bench),
        [
            "clerk claude clerk",
            "buyer claude buyer",
            "auditor claude auditor"
        ]
    );
    assert_eq!(doctor_faults(&bench, &[]), (0, vec![]));

    bench.write("sophie.toml", "[dispatch]\nagent = \"auditor\"\n");
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "auditor", "runner": "claude"}]}"#,
    );
    bench.run_request();
    assert!(
        bench.read("../args").contains("--agent=auditor"),
        "{}",
        bench.read("../args")
    );
}

#[test]
fn a_registry_that_was_there_is_changed_only_when_asked_and_only_in_its_agents() {
    let bench = with_agents();
    let rest = ",\n \"routes\":   [] , \"mine\": 1.50}\n";
    let before = format!(
        "{{\"notes\": {{\"agents\": [1]}},\n \"agents\": [{{\"name\": \"Scout\", \"colour\": \"red\"}}]{rest}"
    );
    bench.write("registry.json", &before);
    assert!(bench.ok(&["init"]).contains("--add-agents"));
    assert_eq!(bench.read("registry.json"), before);
    bench.ok(&["init", "--add-agents"]);
    let after = bench.read("registry.json");
    assert!(
        after.starts_with("{\"notes\": {\"agents\": [1]},")
            && after.ends_with(rest)
            && after.contains("\"colour\": \"red\""),
        "{after}"
    );
    assert_eq!(agents_with_runner(&bench)[0], "Scout hermes scout");

    let yaml = with_agents();
    yaml.write("registry.yaml", "agents:\n  - name: scout\n");
    assert!(
        yaml.ok(&["init", "--add-agents"])
            .contains("- {\"name\": \"writer\", \"runner\": \"hermes\"")
    );
    let plain = with_agents();
    plain.ok(&["init", "--no-agents"]);
    assert!(agents_with_runner(&plain).is_empty());
}

#[test]
fn doctor_passes_a_new_workspace_and_names_each_fault_with_its_fix() {
    let bench = Bench::new();
    bench.ok(&["init"]);
    assert_eq!(doctor_faults(&bench, &[]), (0, vec![]));

    bench.program("hermes", "echo 0.19");
    bench.program("claude", "echo 2.1");
    bench.write("../.hermes/profiles/nora/SOUL.md", "");
    let runners = "[runners.mine]\ncommand = [\"sh\", \"gone.sh\"]\n[runners.far]\nurl = \"http://127.0.0.1:9/v1\"\nkey_env = \"FAR_KEY\"";
    bench.write(
        "sophie.toml",
        format!("{runners}\n[dispatch]\nrunner = \"hermes\"\n[actions.publish]\ncommand = [\"./publish\"]\n"),
    );
    bench.write("publish", "");
    bench.write("projects.yaml", crate::projects::ROSTER);
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "scout"}, {"name": "nora"}, {"name": "mason", "runner": "claude", "profile": "nobody"}, {"name": "x", "runner": "nope"}],
            "routes": [{"id": "r", "primary": "scout", "then": ["x"], "template": "gone.md", "archive_to": "../out", "action": "mail"}]}"#,
    );
    let expected = "far no_key, mine no_script, scout no_hermes_profile, nora no_hermes_config, mason no_claude_agent, x unknown_runner, \
        shop no_folder, r unknown_runner, r no_template, r archive_outside, r no_action, actions.publish not_executable";
    assert_eq!(
        doctor_faults(&bench, &[]),
        (1, expected.split(", ").map(String::from).collect())
    );

    bench.write("sophie.toml", "[dispatch]\nslot = 2\n");
    assert_eq!(doctor_faults(&bench, &[]), (1, vec![" bad_file".into()]));
}

#[test]
fn boot_calls_each_agent_once_and_leaves_nothing_in_the_queue() {
    let mock = Mock::always(Reply::status(401));
    let bench = Bench::new();
    bench.ok(&["init"]);
    bench.program("claude", &script_printing(&[claude_result("ready", 0.01)]));
    bench.write(
        "sophie.toml",
        format!(
            "[dispatch]\nrunner = \"claude\"\n[runners.nora]\nurl = \"{}/v1\"\n[runners.mason]\ncommand = [\"true\"]",
            mock.url
        ),
    );
    assert_eq!(
        (doctor_faults(&bench, &[]), mock.calls().len()),
        ((0, vec![]), 0)
    );
    assert_eq!(
        (doctor_faults(&bench, &["--boot"]), mock.calls().len()),
        ((1, vec!["nora silent".into(), "mason silent".into()]), 1)
    );
    assert!(
        bench
            .run(&["doctor", "--boot"])
            .stdout
            .contains("answered “ready”, 160 tokens, $0.01")
    );
    assert_eq!(bench.ok(&["list", "--json"]), "[]\n");
}

//! Scripts stand in for Hermes, Claude Code and Codex, to do what the real ones cannot be made to
//! do.

use serde_json::{Value, json};

use super::ENDING;
use crate::support::Bench;

/// A workspace in which `script` stands in for the program `name`. The arguments of each call are
/// recorded as a line of the file `args`.
pub fn with_fake_program(name: &str, script: &str) -> Bench {
    let bench = Bench::with_runner(name, "retries = 0", "");
    bench.program(
        name,
        &format!(
            "echo \"$*\" | tr '\\n' ' ' >> \"$SOPHIE_WORKSPACE/args\"; echo >> \"$SOPHIE_WORKSPACE/args\"\n{script}"
        ),
    );
    bench
}

/// A script that prints each event as a line of JSON.
pub fn script_printing(events: &[Value]) -> String {
    format!(
        "cat <<'END'\n{}\nEND\n",
        events
            .iter()
            .map(Value::to_string)
            .collect::<Vec<_>>()
            .join("\n")
    )
}

/// Claude Code's last event in a successful run.
pub fn claude_result(answer: &str, cost: f64) -> Value {
    let usage = json!({ "input_tokens": 100, "cache_read_input_tokens": 50, "output_tokens": 10 });
    json!({ "type": "result", "subtype": "success", "is_error": false, "result": answer, "session_id": "s1", "total_cost_usd": cost, "usage": usage })
}

/// A script that prints a session id as Hermes does.
const PRINT_SESSION_ID: &str = "printf '\\nsession_id: s1\\n' >&2";

#[test]
fn a_hermes_answer_with_a_session_id_is_kept_though_it_then_aborts() {
    let bench = with_fake_program(
        "hermes",
        &format!("echo Fine; {PRINT_SESSION_ID}; ulimit -c 0; kill -ABRT $$"),
    );
    assert_eq!(bench.run_request(), "succeeded done null");
    assert_eq!(
        bench.facts(
            "a",
            &["signal", "session_id", "input_tokens", "cost_usd", "hold"]
        ),
        "6 s1 null null null"
    );
    assert!(bench.lines("args")[0].starts_with("--profile scout chat -Q -q "));
    assert_eq!(
        with_fake_program("hermes", "echo Half; ulimit -c 0; kill -ABRT $$").run_request(),
        "failed failed reported"
    );
    assert_eq!(
        with_fake_program(
            "hermes",
            &format!("echo 'HTTP 401: no'; {PRINT_SESSION_ID}; ulimit -c 0; kill -ABRT $$")
        )
        .run_request(),
        "failed null login"
    );
}

#[test]
fn what_hermes_prints_with_exit_zero_is_not_always_an_answer() {
    for (printed, expected) in [
        (
            "⚠️  Reached maximum iterations (2). Requesting summary...\\nSo far",
            "failed partial turn_limit",
        ),
        (
            "⚠️ No reply: the model returned empty content",
            "failed null no_answer",
        ),
        (
            "  ⏱ Timeout — denying command\\nI could not.",
            "failed blocked denied",
        ),
    ] {
        assert_eq!(
            with_fake_program(
                "hermes",
                &format!("printf '{printed}\\n'; {PRINT_SESSION_ID}")
            )
            .run_request(),
            expected
        );
    }
    let bench = with_fake_program(
        "hermes",
        &format!("printf 'Warning: Unknown toolsets: x\\nFine\\n'; {PRINT_SESSION_ID}"),
    );
    bench.run_request();
    assert_eq!(
        (bench.ok(&["export", "a"]), bench.facts("a", &["risks/0"])),
        ("Fine\n".into(), "Warning: Unknown toolsets: x".into())
    );
}

#[test]
fn a_program_that_fails_before_it_begins_is_held_with_its_own_words() {
    for name in ["hermes", "claude", "codex"] {
        let bench = with_fake_program(name, "echo 'Error: no such persona' >&2; exit 1");
        assert_eq!(bench.run_request(), "failed null no_answer");
        assert!(bench.reasons().contains("no such persona"), "{name}");
    }
    let bench = Bench::with_runner("far", "", "kind = \"Codex\"\ncommand = [\"./not-there\"]");
    assert_eq!(bench.run_request(), "failed null not_started");
}

#[test]
fn a_fault_after_a_tool_has_run_is_not_retried_without_a_person() {
    let used = json!({ "type": "assistant", "message": { "content": [{ "type": "tool_use", "name": "Bash", "input": { "command": "make deploy" } }] } });
    let failed = json!({ "type": "result", "subtype": "success", "is_error": true, "api_error_status": 529, "result": "Overloaded" });
    let bench = with_fake_program("claude", &(script_printing(&[used, failed]) + "exit 1"));
    bench.write(
        "sophie.toml",
        bench
            .read("sophie.toml")
            .replace("retries = 0", "retry_after = \"0s\""),
    );
    assert_eq!(
        (bench.run_request(), bench.holds()),
        ("failed null unavailable".into(), vec!["a.r1 stop".into()])
    );
    assert!(bench.ok(&["log", "a"]).contains("→ Bash make deploy"));
}

#[test]
fn a_follow_up_task_resumes_the_session_and_is_charged_only_for_its_own_part() {
    let script = format!(
        "case \"$*\" in *--resume*) {} ;; *) {} ;; esac",
        script_printing(&[claude_result("More", 0.75)]),
        script_printing(&[claude_result("Fine", 0.5)])
    );
    let bench = with_fake_program("claude", &script);
    bench.ok(&["init"]);
    let first = bench.task(&["Collect the news"]);
    let second = bench.task(&["Collect more news", "--after", &first]);
    bench.task(&["Collect the papers"]);
    assert_eq!(
        bench
            .lines("args")
            .iter()
            .map(|args| args.contains("--resume s1"))
            .collect::<Vec<_>>(),
        [false, true, false]
    );
    assert_eq!(
        bench.facts(
            &format!("{second}.scout"),
            &["cost_usd", "input_tokens", "cached_tokens"]
        ),
        "0.25 150 50"
    );
}

#[test]
fn a_session_that_is_gone_is_begun_afresh() {
    let script = format!(
        "case \"$*\" in *--resume*) echo 'No conversation found' >&2; exit 1 ;; esac\n{}",
        script_printing(&[claude_result("Fine", 0.5)])
    );
    let bench = with_fake_program("claude", &script);
    bench.run_request();
    bench.ok(&["retry", "a"]);
    bench.drain();
    assert_eq!(
        bench.facts("a.r2", &[&ENDING[..], &["cost_usd"]].concat()),
        "succeeded done null 0.5"
    );
    assert!(bench.facts("a.r2", &["risks"]).contains("session was gone"));
}

#[test]
fn a_codex_profile_that_does_not_exist_is_refused_since_codex_would_ignore_it() {
    let bench = with_fake_program("codex", "");
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "scout", "profile": "fast"}]}"#,
    );
    assert_eq!(bench.run_request(), "failed null refused");
    assert!(bench.reasons().contains("fast.config.toml") && bench.lines("args").is_empty());
}

#[test]
fn flags_in_the_settings_take_the_place_of_the_default_permission() {
    for (name, args, default) in [
        ("claude", "\"--permission-mode=plan\"", "acceptEdits"),
        ("codex", "\"-s\", \"read-only\"", "workspace-write"),
    ] {
        let bench = with_fake_program(name, "");
        bench.run_request();
        bench.write(
            "sophie.toml",
            bench.read("sophie.toml") + &format!("args = [{args}]\n"),
        );
        bench.ok(&["retry", "a"]);
        bench.drain();
        assert_eq!(
            bench
                .lines("args")
                .iter()
                .map(|args| args.contains(default))
                .collect::<Vec<_>>(),
            [true, false]
        );
    }
}

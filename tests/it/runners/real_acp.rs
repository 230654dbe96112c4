//! Two real ACP agents, Hermes and the adapter for Claude Code, run by Sophie against the mock.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use super::ENDING;
use super::real::{artifacts, mock_with_one_tool_call, real, workspace};
use crate::support::mock::{Call, Mock, Reply, TOKENS_IN};
use crate::support::{Bench, until};

fn real_acp(program: &str, mock: &Mock, dispatch: &str) -> Bench {
    let mut bench = real(program, mock, "");
    let hermes_home = bench.home().join(".hermes/profiles/scout");
    let claude = bench.shell("command -v claude").stdout.trim().to_owned();
    bench
        .variables
        .push(("HERMES_HOME", hermes_home.display().to_string()));
    bench.variables.push(("CLAUDE_CODE_EXECUTABLE", claude));
    let runner = format!("{program}-acp");
    bench.write(
        "sophie.toml",
        format!("[dispatch]\nagent = \"scout\"\nrunner = \"{runner}\"\nsandbox = true\n{dispatch}\n[runners.{runner}]\nkind = \"acp\"\nwritable = [\"out\"]\n"),
    );
    bench.write("out/old/file", "");
    bench
}

#[track_caller]
fn assert_ended(bench: &Bench, id: &str, expected: &str) {
    until("it has ended", || {
        ["succeeded", "failed"].contains(&&*bench.facts(id, &["state"]))
    });
    assert_eq!(
        bench.facts(id, &ENDING),
        expected,
        "{}",
        bench.ok(&["log", id])
    );
}

fn answers_and_resumes(program: &str) {
    let mock = Mock::new(|call| {
        Reply::text(if call.text().contains("Shorter") {
            "Second."
        } else {
            "First line.\n둘째 줄."
        })
    });
    let bench = real_acp(program, &mock, "");
    bench.enqueue_body("a", "---\napproval_required: true\n---\n# Work\n", &[]);
    bench.drain();
    assert_ended(&bench, "a.r1", "succeeded done null");
    assert_eq!(bench.ok(&["export", "a"]), "First line.\n둘째 줄.\n");

    bench.then("rework", "a", "Shorter");
    assert_eq!(bench.ok(&["export", "a"]), "Second.\n");
    assert!(
        mock.calls()
            .iter()
            .any(|call| call.text().contains("Shorter") && call.text().contains("둘째 줄."))
    );
    let each = format!("{} {TOKENS_IN} 34", bench.facts("a.r1", &["session_id"]));
    assert_eq!(
        bench.columns("list", &["session_id", "input_tokens", "output_tokens"]),
        [&*each, &each]
    );
    let costs = bench.columns("list", &["cost_usd"]);
    assert_eq!(costs[0], costs[1]);
}

fn writes_an_artifact(program: &str) {
    let mock =
        mock_with_one_tool_call(|call| Reply::Write(artifacts(call) + "/note.md", "A note.\n"));
    let bench = real_acp(program, &mock, "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    assert_ended(&bench, "a.r1", "succeeded done null");
    assert_eq!(bench.ok(&["export", "a"]), "A note.\n");
    assert!(bench.ok(&["log", "a"]).contains('→'));
}

/// A model whose one tool call is a command that both programs ask about.
fn mock_that_removes_a_folder(program: &str) -> Mock {
    fn command(call: &Call) -> serde_json::Value {
        json!({ "command": format!("chmod -R 777 {0}/out/old && rm -rf {0}/out/old && echo removed-it", workspace(call)) })
    }
    match program {
        "hermes" => mock_with_one_tool_call(|call| Reply::Tool("terminal", command(call))),
        _ => mock_with_one_tool_call(|call| Reply::Tool("Bash", command(call))),
    }
}

fn has_a_permission_approved(program: &str) {
    let bench = real_acp(program, &mock_that_removes_a_folder(program), "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    let id = bench.next_permission();
    assert!(bench.ok(&["show", &id]).contains("rm -rf") && bench.path("out/old").exists());
    bench.ok(&["approve", &id]);
    assert_ended(&bench, "a.r1", "succeeded done null");
    assert!(!bench.path("out/old").exists());
    let log = bench.ok(&["log", "a"]);
    assert!(
        log.contains("✓ exit 0")
            && log
                .lines()
                .any(|line| line.starts_with("    ") && line.ends_with("removed-it")),
        "{log}"
    );
}

fn has_a_permission_refused(program: &str) {
    let bench = real_acp(program, &mock_that_removes_a_folder(program), "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.ok(&["reject", &bench.next_permission(), "-m", "Keep it"]);
    assert_ended(&bench, "a.r1", "failed blocked denied");
    assert!(bench.path("out/old").exists());
}

fn takes_a_message(program: &str) {
    let is_sent = Arc::new(AtomicBool::new(false));
    let seen = is_sent.clone();
    let mock = Mock::new(move |call| {
        until("the message is sent", || seen.load(Ordering::SeqCst));
        Reply::text(if call.text().contains("in French") {
            "status: done\nBonjour."
        } else {
            "status: done\nHello."
        })
    });
    let bench = real_acp(program, &mock, "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_state("a.r1", "running");
    bench.ok(&["say", "a", "Say it in French"]);
    is_sent.store(true, Ordering::SeqCst);
    assert_ended(&bench, "a.r1", "succeeded done null");
    assert_eq!(bench.ok(&["export", "a"]), "Bonjour.\n");
    assert_eq!(
        bench.facts("a", &["input_tokens"]),
        (2 * TOKENS_IN).to_string()
    );
}

fn is_cancelled(program: &str) {
    let mock = Mock::always(Reply::Hang);
    let bench = real_acp(program, &mock, "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    until("the model is asked", || {
        mock.calls()
            .iter()
            .any(|call| call.text().contains("Where you work"))
    });
    bench.ok(&["cancel", "a"]);
    until("it has ended", || {
        bench.facts("a", &["cause"]) == "cancelled"
    });
    assert!(bench.holds().is_empty());
}

/// The limit comes after a tool call, so the work must go on in its session.
fn goes_on_after_a_rate_limit(program: &str) {
    let mock = Mock::new(|call| {
        if call.text().contains("do not repeat") {
            Reply::text("It is done.")
        } else if call.tools_used() == 0 {
            Reply::Write(artifacts(call) + "/note.md", "A note.\n")
        } else {
            Reply::Error(
                429,
                "Retry-After: 1\r\n",
                "Rate limit reached. Please try again in 1s".into(),
            )
        }
    });
    let bench = real_acp(program, &mock, "retry_after = \"1s\"");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    assert_ended(&bench, "a.r1", "failed null unavailable");
    bench.until_state("a.r2", "succeeded");
    assert_eq!(bench.ok(&["export", "a"]), "A note.\n");
    assert_eq!(
        bench.facts("a.r1", &["session_id"]),
        bench.facts("a.r2", &["session_id"])
    );
    assert!(bench.holds().is_empty());
}

macro_rules! each_agent {
    ($($name:ident),*) => {
        mod hermes {
            $(#[test]
            #[ignore = "needs hermes-acp"]
            fn $name() {
                super::$name("hermes");
            })*
        }
        mod claude {
            $(#[test]
            #[ignore = "needs claude-agent-acp"]
            fn $name() {
                super::$name("claude");
            })*
        }
    };
}

each_agent!(
    answers_and_resumes,
    writes_an_artifact,
    has_a_permission_approved,
    has_a_permission_refused,
    takes_a_message,
    is_cancelled,
    goes_on_after_a_rate_limit
);

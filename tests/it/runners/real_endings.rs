//! The real programs hand in the whole answer, or the attempt says that they did not.

use serde_json::json;

use super::ENDING;
use super::real::{real, workspace};
use crate::support::Bench;
use crate::support::mock::{Mock, Reply, TOKENS_IN};

/// The start of an answer, which breaks off in the middle of a word.
const FIRST_PIECE: &str = "Do not sign clau";
/// The rest of that answer.
const LAST_PIECE: &str = "se 4.\nThe rest is in order.";

impl Bench {
    /// The text of the response to `a`, below its header.
    pub(super) fn response_text(&self) -> String {
        let response = self.read("orchestration/main/outbox/a.r1-response.md");
        response
            .splitn(3, "---\n")
            .last()
            .unwrap()
            .trim_end()
            .to_owned()
    }
}

/// Runs one request against the replies, and checks how it ends.
#[track_caller]
fn run(program: &str, replies: &[Reply], ending: &str) -> Bench {
    let bench = real(program, &Mock::in_turn(replies), "");
    assert_eq!(
        bench.run_request(),
        ending,
        "{program}: {}",
        bench.ok(&["log", "a"])
    );
    bench
}

#[test]
#[ignore = "needs the real programs"]
fn a_continued_answer_keeps_its_beginning() {
    for program in ["hermes", "claude"] {
        for first in [Reply::Cut(FIRST_PIECE), Reply::Dropped(FIRST_PIECE)] {
            let bench = run(
                program,
                &[first, Reply::text(LAST_PIECE)],
                "succeeded done null",
            );
            assert_eq!(
                (bench.response_text(), bench.facts("a", &["risks"])),
                ([FIRST_PIECE, LAST_PIECE].concat(), "[]".into())
            );
        }
        let replies = [
            Reply::Cut(FIRST_PIECE),
            Reply::Read("none.md".into()),
            Reply::text(LAST_PIECE),
        ];
        assert!(
            run(program, &replies, "succeeded done null")
                .response_text()
                .starts_with(FIRST_PIECE)
        );
    }
    let bench = real(
        "codex",
        &Mock::in_turn(&[Reply::Dropped(FIRST_PIECE), Reply::text(LAST_PIECE)]),
        "",
    );
    let config = "../.codex/config.toml";
    bench.write(
        config,
        bench
            .read(config)
            .replace("stream_max_retries = 0", "stream_max_retries = 1"),
    );
    assert_eq!(
        (bench.run_request(), bench.response_text()),
        (
            "succeeded done null".into(),
            [FIRST_PIECE, LAST_PIECE].join("\n\n")
        )
    );
}

#[test]
#[ignore = "needs the real program"]
fn an_answer_whose_beginning_hermes_has_dropped_is_cut_short() {
    let bench = run(
        "hermes",
        &[Reply::Broken(FIRST_PIECE), Reply::text(LAST_PIECE)],
        "failed partial cut_short",
    );
    assert!(bench.facts("a", &["error"]).contains("connection broke"));
    run(
        "hermes",
        &[
            Reply::Broken(FIRST_PIECE),
            Reply::text("status: done\n\nDo not sign."),
        ],
        "succeeded done null",
    );
}

#[test]
#[ignore = "needs the real programs"]
fn a_last_piece_that_is_blocked_outweighs_a_first_that_is_done() {
    const DONE: &str = "status: done\n\nDo not sign clau";
    const BLOCKED: &str = "status: blocked\n\nI cannot finish this.";
    for (program, replies) in [
        ("hermes", vec![Reply::Dropped(DONE), Reply::text(BLOCKED)]),
        (
            "claude",
            vec![
                Reply::Cut(DONE),
                Reply::Read("none.md".into()),
                Reply::text(BLOCKED),
            ],
        ),
        ("codex", vec![Reply::Dropped(DONE), Reply::text(BLOCKED)]),
    ] {
        let bench = real(program, &Mock::in_turn(&replies), "");
        let config = "../.codex/config.toml";
        bench.write(
            config,
            bench
                .read(config)
                .replace("stream_max_retries = 0", "stream_max_retries = 1"),
        );
        assert_eq!(bench.run_request(), "failed blocked reported", "{program}");
        assert_eq!(
            bench.response_text(),
            [DONE, BLOCKED].join("\n\n"),
            "{program}"
        );
    }
}

#[test]
#[ignore = "needs the real programs"]
fn an_ending_that_is_not_known_to_be_good_is_cut_short_and_keeps_what_was_said() {
    for (program, reply, words) in [
        ("hermes", Reply::Cut(FIRST_PIECE), "length"),
        ("hermes", Reply::Ended(FIRST_PIECE, "abort"), "abort"),
        ("claude", Reply::Cut(FIRST_PIECE), "output token maximum"),
        (
            "claude",
            Reply::Ended(FIRST_PIECE, "pause_turn"),
            "pause_turn",
        ),
        ("codex", Reply::Cut(FIRST_PIECE), "max_output_tokens"),
        (
            "codex",
            Reply::Ended(FIRST_PIECE, "content_filter"),
            "content_filter",
        ),
    ] {
        let bench = run(program, &[reply], "failed partial cut_short");
        assert!(
            bench.response_text().starts_with(FIRST_PIECE),
            "{program}: {}",
            bench.response_text()
        );
        assert!(
            bench.facts("a", &["error"]).contains(words),
            "{program}: {}",
            bench.facts("a", &["error"])
        );
    }
    run(
        "claude",
        &[Reply::Cut(FIRST_PIECE), Reply::text("")],
        "failed partial cut_short",
    );
    run(
        "claude",
        &[
            Reply::Ended(FIRST_PIECE, "refusal"),
            Reply::text("I cannot go on."),
        ],
        "failed partial cut_short",
    );
}

#[test]
#[ignore = "needs the real program"]
fn a_failure_sentence_of_hermes_is_the_error_and_no_answer() {
    for (reply, words) in [
        (
            Reply::Tool("zzqx_frobnicate", json!({})),
            "invalid tool call",
        ),
        (
            Reply::Cut("<think>Let me think at length"),
            "Thinking Budget Exhausted",
        ),
        (
            Reply::Ended("I will not print the api key.", "content_filter"),
            "declined to respond",
        ),
    ] {
        let bench = run("hermes", &[reply], "failed null cut_short");
        assert!(
            bench.facts("a", &["error"]).contains(words),
            "{}",
            bench.facts("a", &["error"])
        );
    }
}

#[test]
#[ignore = "needs the real programs"]
fn the_models_text_is_never_taken_for_the_programs_notice() {
    let hermes = "⚠️ No reply: from the bank.\nWarning: Unknown toolsets: x\n\n⚠️ File-mutation verifier: a quote\nWrite denied";
    let masked = "Response truncated due to output length limit\nwas logged beside DB_PASSWORD=example-value";
    let error = "API Error: 401 Not logged in";
    for (program, text) in [
        ("hermes", hermes),
        ("hermes", masked),
        ("claude", error),
        ("codex", error),
    ] {
        assert_eq!(
            run(program, &[Reply::text(text)], "succeeded done null").response_text(),
            text
        );
    }
}

#[test]
#[ignore = "needs the real program"]
fn the_answer_that_hermes_holds_back_to_have_a_change_verified_is_kept() {
    let replies = [
        Reply::Write("pyproject.toml".into(), "[project]\n"),
        Reply::Write("tool.py".into(), "x = 1\n"),
        Reply::text(FIRST_PIECE),
        Reply::text("I cannot verify it."),
    ];
    let bench = run("hermes", &replies, "succeeded done null");
    assert_eq!(
        bench.response_text(),
        format!("{FIRST_PIECE}\n\nI cannot verify it.")
    );
    assert!(bench.facts("a", &["risks"]).contains("replied 2 times"));
}

#[test]
#[ignore = "needs the real programs"]
fn an_answer_that_leaves_promised_work_running_is_cut_short() {
    for (program, start) in [
        (
            "hermes",
            Reply::Tool("delegate_task", json!({ "goal": "Count the calls" })),
        ),
        (
            "hermes",
            Reply::Tool(
                "terminal",
                json!({ "command": "sleep 600", "background": true, "notify_on_complete": true }),
            ),
        ),
        (
            "codex",
            Reply::Tool(
                "multi_agent_v1.spawn_agent",
                json!({ "message": "Count the calls" }),
            ),
        ),
    ] {
        let mock = Mock::new(move |call| match call.tools_used() {
            _ if !call.text().contains("## Where you work") => Reply::Hang,
            0 => start.clone(),
            _ => Reply::text("I will report back."),
        });
        let bench = real(program, &mock, "");
        assert_eq!(
            bench.run_request(),
            "failed partial cut_short",
            "{program}: {}",
            bench.ok(&["log", "a"])
        );
        assert!(bench.facts("a", &["error"]).contains("in the background"));
    }
}

#[test]
#[ignore = "needs the real program"]
fn a_subagent_of_claude_code_counts_with_its_refusals_and_its_tokens() {
    let start = json!({ "description": "Check", "prompt": "Check it.", "subagent_type": "general-purpose" });
    let replies = [
        Reply::Tool("Agent", start),
        Reply::Write("../../../../policy.toml".into(), "x"),
        Reply::text("The subagent's words."),
        Reply::text(FIRST_PIECE),
    ];
    let bench = run("claude", &replies, "failed blocked denied");
    assert_eq!(
        (bench.response_text(), bench.facts("a", &["input_tokens"])),
        (FIRST_PIECE.into(), (4 * TOKENS_IN).to_string())
    );
}

#[test]
#[ignore = "needs the real program"]
fn a_subagent_that_codex_waits_for_counts_with_its_tokens() {
    let mock = Mock::new(|call| {
        let text = call.text();
        let thread = text
            .split_once("\"agent_id\":\"")
            .and_then(|(_, rest)| rest.split('"').next());
        match call.tools_used() {
            _ if !text.contains("## Where you work") => Reply::text("12 calls"),
            0 => Reply::Tool(
                "multi_agent_v1.spawn_agent",
                json!({ "message": "Count the calls" }),
            ),
            1 => Reply::Tool("multi_agent_v1.wait_agent", json!({ "targets": [thread] })),
            _ => Reply::text("There were 12 calls."),
        }
    });
    let bench = real("codex", &mock, "");
    assert_eq!(
        bench.run_request(),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert_eq!(
        bench.facts("a", &["input_tokens"]),
        (4 * TOKENS_IN).to_string()
    );
}

#[test]
#[ignore = "needs the real program"]
fn codexs_own_words_for_a_failed_call_get_their_cause() {
    for (code, ending) in [
        ("server_is_overloaded", "failed null unavailable"),
        ("usage_not_included", "failed null quota"),
    ] {
        let failed = json!({ "type": "response.failed", "response": { "error": { "code": code, "message": "No." } } });
        run(
            "codex",
            &[Reply::Raw(
                "text/event-stream",
                format!("event: response.failed\ndata: {failed}\n\n"),
            )],
            ending,
        );
    }
}

#[test]
#[ignore = "needs the real program"]
fn a_request_over_codexs_limit_reaches_it_as_a_file() {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = real("codex", &mock, "");
    let body = format!(
        "# Work\n{}THE END\n",
        "A line of a long request.\n".repeat(41_000)
    );
    bench.enqueue_body("a", &body, &[]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &ENDING),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    let told = mock.calls()[0].text();
    let file = told
        .split_once("Your request is in the file ")
        .unwrap()
        .1
        .split(". Read")
        .next()
        .unwrap();
    assert!(bench.read(file).contains(&body) && bench.facts("a", &["risks"]).contains("as a file"));
}

#[test]
#[ignore = "needs the real program"]
fn codex_is_denied_by_a_refusal_and_not_by_a_log_that_quotes_one() {
    let patch =
        "apply_patch <<'END'\n*** Begin Patch\n*** Add File: ROOT/new.md\n+x\n*** End Patch\nEND";
    for (command, ending) in [
        (
            "grep -h cannot ROOT/backup.log ROOT/gone.log",
            "succeeded done null",
        ),
        (
            "cat ROOT/backup.log; touch ROOT/new.md",
            "failed blocked denied",
        ),
        (patch, "failed blocked denied"),
    ] {
        let mock = Mock::new(move |call| match call.tools_used() {
            0 => Reply::Tool(
                "exec_command",
                json!({ "cmd": command.replace("ROOT", &workspace(call)), "login": false }),
            ),
            _ => Reply::text("The disk is the cause."),
        });
        let bench = real("codex", &mock, "");
        bench.write(
            "backup.log",
            "cp: cannot create '/backup/a': Read-only file system\n",
        );
        assert_eq!(
            bench.run_request(),
            ending,
            "{command}: {}",
            bench.ok(&["log", "a"])
        );
        assert!(!bench.facts("a", &["error"]).contains("/backup/a"));
    }
}

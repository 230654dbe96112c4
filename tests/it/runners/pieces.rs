//! An answer that comes in pieces keeps all of them and the most cautious status, or the attempt
//! says what was lost.

use serde_json::{Value, json};

use super::programs::{script_printing, with_fake_program};
use super::replayed::{claude_text, hermes, reply, result};
use crate::support::Bench;

/// A first piece that reports success and breaks off in the middle of a word.
const DONE: &str = "status: done\n\nThe first part ends in the mid";
/// A piece that reports that the work is blocked.
const BLOCKED: &str = "status: blocked\n\nI cannot finish this.";

/// The message that Hermes adds to its record when a stream breaks.
fn connection_broke() -> Value {
    json!({ "role": "user", "content": "[System: The previous response was cut off by a network error mid-stream.]" })
}

/// A workspace whose fake Claude Code prints these events, and then an empty result.
fn claude(events: &[Value]) -> Bench {
    with_fake_program(
        "claude",
        &script_printing(&[events, &[result("", json!({}))]].concat()),
    )
}

/// The event in which Codex prints a message of the model.
fn codex_message(text: &str) -> Value {
    json!({ "type": "item.completed", "item": { "type": "agent_message", "text": text } })
}

/// A workspace whose fake Codex prints these events, and then completes its turn.
fn codex(events: &[Value]) -> Bench {
    with_fake_program(
        "codex",
        &script_printing(&[events, &[json!({ "type": "turn.completed" })]].concat()),
    )
}

/// A workspace for each program, whose model is cut off in `first` and goes on with `rest`.
fn continued(first: &str, rest: &str) -> [Bench; 3] {
    let go_on = json!({ "type": "user", "isSynthetic": true, "message": { "content": [{ "text": "Resume directly" }] } });
    [
        hermes(
            &[first, rest].concat(),
            &[
                reply(first, "length"),
                connection_broke(),
                reply(rest, "stop"),
            ],
        ),
        claude(&[claude_text("1", first), go_on, claude_text("2", rest)]),
        codex(&[codex_message(first), codex_message(rest)]),
    ]
}

/// A workspace for each program, whose model says `first` as it calls a tool, and then `last`.
fn around_a_tool(first: &str, last: &str) -> [Bench; 3] {
    let calling = json!({ "role": "assistant", "content": first, "finish_reason": "tool_calls", "tool_calls": [{}] });
    let tool_use = json!({ "type": "assistant", "message": { "id": "1", "content": [{ "type": "tool_use" }] } });
    let command = json!({ "type": "item.completed", "item": { "id": "c", "type": "command_execution", "exit_code": 0 } });
    [
        hermes(
            last,
            &[
                calling,
                json!({ "role": "tool", "content": "{}" }),
                reply(last, "stop"),
            ],
        ),
        claude(&[claude_text("1", first), tool_use, claude_text("2", last)]),
        codex(&[codex_message(first), command, codex_message(last)]),
    ]
}

#[test]
fn the_tail_of_an_answer_whose_beginning_hermes_has_dropped_is_cut_short() {
    for (last, ending) in [
        ("acceptable.", "failed partial cut_short"),
        ("- Verdict: pass", "failed partial cut_short"),
        ("status: done\n\nAll of it again.", "succeeded done null"),
    ] {
        let bench = hermes(
            last,
            &[reply("", "length"), connection_broke(), reply(last, "stop")],
        );
        assert_eq!(
            (bench.run_request(), bench.response_text()),
            (ending.into(), last.into())
        );
    }
    // A model that has spent its tokens on thinking has lost no text.
    let go_on =
        json!({ "role": "user", "content": "[System: Your previous response was truncated]" });
    assert_eq!(
        hermes("Fine", &[reply("", "length"), go_on, reply("Fine", "stop")]).run_request(),
        "succeeded done null"
    );
}

#[test]
fn the_most_cautious_status_of_the_pieces_counts() {
    for (first, rest) in [(DONE, BLOCKED), (BLOCKED, DONE)] {
        for bench in continued(first, rest) {
            assert_eq!(bench.run_request(), "failed blocked reported");
            assert_eq!(bench.response_text(), [first, rest].join("\n\n"));
        }
    }
    for bench in continued("status: done\n\n```sh\nmake", "Sorry.\n\nstatus: blocked") {
        assert_eq!(bench.run_request(), "failed blocked reported");
    }
}

#[test]
fn a_later_question_outweighs_an_earlier_pass() {
    let first = "status: done\nverdict: pass\n\nIt ends in the mid";
    for bench in continued(first, "verdict: ask-back\nopen_questions: Which year?") {
        bench.run_request();
        assert!(
            bench.facts("a", &["hold"]).contains("question"),
            "{}",
            bench.facts("a", &["hold"])
        );
    }
}

#[test]
fn a_status_in_claude_codes_second_block_is_not_glued_to_the_first() {
    let bench = claude(&[
        claude_text("1", "I will check the folder first."),
        claude_text("1", BLOCKED),
    ]);
    assert_eq!(bench.run_request(), "failed blocked reported");
    assert_eq!(
        bench.response_text(),
        format!("I will check the folder first.\n\n{BLOCKED}")
    );
}

#[test]
fn an_answer_beside_a_tool_call_is_kept_with_a_risk() {
    for answer in [
        "status: done\n\nNo.",
        "Do not sign clause 4. Let me note that.",
    ] {
        for bench in around_a_tool(answer, "Done.") {
            assert_eq!(bench.run_request(), "succeeded done null");
            assert_eq!(bench.response_text(), format!("{answer}\n\nDone."));
            assert!(
                bench
                    .facts("a", &["risks"])
                    .contains("before its last tool call")
            );
        }
    }
}

#[test]
fn narration_and_an_answer_that_is_repeated_stay_out() {
    for (first, last) in [
        ("Let me look at the contract and its annex first.", "Done."),
        (DONE, DONE),
    ] {
        for bench in around_a_tool(first, last) {
            assert_eq!(bench.run_request(), "succeeded done null");
            assert_eq!(
                (bench.response_text(), bench.facts("a", &["risks"])),
                (last.into(), "[]".into())
            );
        }
    }
}

#[test]
fn text_that_hermes_has_stripped_is_reported_where_it_left_a_sign() {
    let with_reasoning = |text: &str, reasoning: &str| {
        let mut message = reply(text, "stop");
        message["reasoning"] = reasoning.into();
        hermes(text, &[message])
    };
    let bench = with_reasoning(
        "Qwen wraps it in a `\n```\n\nStrip it.",
        "` tag. Example:\n\n```\n<think>Hm",
    );
    assert_eq!(bench.run_request(), "failed partial cut_short");
    for (text, is_risk) in [
        ("Template:\n\n```xml\n\n\n<kept/>\n```", true),
        ("Qwen opens it with a `` tag.", true),
        ("Use `ls` or ``a ` b``:\n\n```sh\nls `\n\npwd\n```", false),
    ] {
        let bench = with_reasoning(text, "`ls` will do.");
        assert_eq!(bench.run_request(), "succeeded done null");
        assert_eq!(
            bench.facts("a", &["risks"]).contains("may have removed"),
            is_risk,
            "{text}"
        );
    }
}

//! How Sophie reads the end of a turn, from output in the forms that the real programs print.

use serde_json::{Value, json};

use super::programs::{script_printing, with_fake_program};
use crate::support::Bench;

/// A workspace whose fake Hermes prints `stdout`, and whose record has these messages after the
/// prompt.
pub fn hermes(stdout: &str, messages: &[Value]) -> Bench {
    let export = r#"sed "s/MARK/$(cat "$HOME/mark")/" "$HOME/record"; exit"#;
    let chat =
        r#"echo "$6" | head -n 1 > "$HOME/mark"; cat "$HOME/stdout"; echo 'session_id: s1' >&2"#;
    let bench = with_fake_program(
        "hermes",
        &format!("if [ \"$3\" = sessions ]; then {export}; fi\n{chat}"),
    );
    let messages = [&[json!({ "role": "user", "content": "MARK" })], messages].concat();
    bench.write("../record", json!({ "messages": messages }).to_string());
    bench.write("../stdout", format!("{stdout}\n"));
    bench.write("../.hermes/profiles/scout/state.db", "");
    bench
}

/// A message of the model in Hermes's record, with its finish reason.
pub fn reply(text: &str, reason: impl Into<Value>) -> Value {
    json!({ "role": "assistant", "content": text, "finish_reason": reason.into() })
}

#[test]
fn hermes_succeeds_only_if_its_record_ends_with_a_finished_reply() {
    let go_on = json!({ "role": "user", "content": "[System: Continue]" });
    let continued = [reply("Do not", "length"), go_on, reply("sign.", "stop")];
    let bench = hermes("  ⟳ compacting context…\nDo not sign.", &continued);
    assert_eq!(
        (bench.run_request(), bench.response_text()),
        ("succeeded done null".into(), "Do not sign.".into())
    );

    let delegated = json!({ "role": "tool", "tool_name": "delegate_task", "content": r#"{"status": "dispatched"}"# });
    let blocked = json!({ "role": "tool", "tool_name": "terminal", "content": r#"{"error": "BLOCKED: no"}"# });
    for (messages, ending) in [
        (vec![], "failed null cut_short"),
        (
            vec![reply("Some words", Value::Null)],
            "failed null cut_short",
        ),
        (
            vec![reply("Some words", "repetition")],
            "failed partial cut_short",
        ),
        (
            vec![delegated, reply("Some words", "stop")],
            "failed partial cut_short",
        ),
        (
            vec![blocked, reply("Some words", "stop")],
            "failed blocked denied",
        ),
    ] {
        assert_eq!(
            hermes("Some words", &messages).run_request(),
            ending,
            "{messages:?}"
        );
    }
}

#[test]
fn hermes_without_a_readable_record_is_judged_with_caution() {
    let bench = hermes("Fine", &[]);
    bench.write("../record", "Error: the database is locked");
    assert_eq!(bench.run_request(), "failed partial cut_short");
    let bench = with_fake_program(
        "hermes",
        "echo 'Model generated invalid tool call: quota'; echo 'session_id: s1' >&2",
    );
    assert_eq!(bench.run_request(), "failed null cut_short");
}

/// The event in which Claude Code prints a text of the model.
pub fn claude_text(id: &str, text: &str) -> Value {
    json!({ "type": "assistant", "message": { "id": id, "content": [{ "type": "text", "text": text }] } })
}

/// Claude Code's last event, with the keys of `more` added or replaced.
pub fn result(text: &str, more: Value) -> Value {
    let mut result = json!({ "type": "result", "subtype": "success", "result": text, "stop_reason": "end_turn" });
    result
        .as_object_mut()
        .unwrap()
        .extend(more.as_object().unwrap().clone());
    result
}

#[test]
fn claude_codes_answer_has_the_replies_of_every_turn_and_no_other_text() {
    let tool = json!({ "type": "assistant", "message": { "id": "1", "content": [{ "type": "tool_use", "name": "Agent" }] } });
    let go_on = json!({ "type": "user", "isSynthetic": true, "message": { "content": [{ "text": "Resume directly" }] } });
    let mut of_subagent = claude_text("4", "A subagent's words.");
    of_subagent["parent_tool_use_id"] = "t".into();
    let tokens = |count: u64| json!({ "a": { "inputTokens": count }, "b": { "inputTokens": 1 } });
    let denials = json!([{ "tool_name": "Write", "tool_input": { "file_path": "policy.toml" } }]);
    let events = [
        claude_text("1", "I will look."),
        tool,
        claude_text("2", "Do not si"),
        go_on,
        claude_text("3", "gn."),
        of_subagent,
        claude_text("5", "That stands."),
        result(
            "gn.",
            json!({ "permission_denials": denials, "model_usage_since_last_result": tokens(500) }),
        ),
        result(
            "That stands.",
            json!({ "model_usage_since_last_result": tokens(30) }),
        ),
    ];
    let bench = with_fake_program("claude", &script_printing(&events));
    assert_eq!(
        (bench.run_request(), bench.facts("a", &["input_tokens"])),
        ("failed blocked denied".into(), "532".into())
    );
    assert_eq!(bench.response_text(), "Do not sign.\n\nThat stands.");
}

#[test]
fn claude_code_succeeds_only_if_every_turn_ended_well() {
    let running = json!({ "type": "system", "subtype": "background_tasks_changed", "tasks": [{ "description": "x" }] });
    let fine = || result("Half", json!({}));
    for events in [
        vec![result("Half", json!({ "stop_reason": null }))],
        vec![result("Half", json!({ "terminal_reason": "hook_stopped" }))],
        vec![result("Half", json!({ "subtype": "something_new" }))],
        vec![
            result("Half", json!({ "stop_reason": "pause_turn" })),
            fine(),
        ],
        vec![fine(), claude_text("2", "And another turn")],
        vec![running, fine()],
    ] {
        assert_eq!(
            with_fake_program("claude", &script_printing(&events)).run_request(),
            "failed partial cut_short",
            "{events:?}"
        );
    }
}

#[test]
fn codexs_answer_is_what_it_says_after_its_last_tool_call() {
    let done = |item: Value| json!({ "type": "item.completed", "item": item });
    let message = |text: &str, phase: Value| {
        done(json!({ "type": "agent_message", "text": text, "phase": phase }))
    };
    let started = json!({ "type": "item.started", "item": { "id": "c", "type": "command_execution", "command": "make" } });
    let run = |events: &[Value]| {
        with_fake_program(
            "codex",
            &script_printing(&[events, &[json!({ "type": "turn.completed" })]].concat()),
        )
    };

    let looking = message("I will look.", Value::Null);
    assert_eq!(
        run(&[looking.clone(), started.clone()]).run_request(),
        "failed null no_answer"
    );
    assert_eq!(
        run(&[message("I will look.", "commentary".into())]).run_request(),
        "failed null no_answer"
    );
    let bench = run(&[
        looking,
        started,
        message("One.", Value::Null),
        message("Two.", "final_answer".into()),
    ]);
    assert_eq!(
        (bench.run_request(), bench.response_text()),
        ("succeeded done null".into(), "One.\n\nTwo.".into())
    );
    assert!(bench.facts("a", &["risks"]).contains("was stopped: make"));
}

//! What an endpoint's reply must have to count as whole, and what Sophie makes of its text.

use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::mock::{Mock, Reply};

/// A reply that streams these chunks, and then `[DONE]`.
fn stream(chunks: &[Value]) -> Reply {
    let events: String = chunks
        .iter()
        .map(|chunk| format!("data: {chunk}\n\n"))
        .collect();
    Reply::Raw("text/event-stream", events + "data: [DONE]\n\n")
}

/// A chunk with any delta.
fn delta(delta: Value) -> Value {
    json!({ "choices": [{ "index": 0, "delta": delta }] })
}

/// A chunk with a piece of the answer.
fn text_chunk(text: &str) -> Value {
    delta(json!({ "content": text }))
}

/// A chunk with the finish reason.
fn finish_chunk(reason: &str) -> Value {
    json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }] })
}

/// A chunk with the token counts.
fn usage_chunk(usage: Value) -> Value {
    json!({ "choices": [], "usage": usage })
}

/// Runs one request against an endpoint that gives `reply`, and returns the workspace.
fn run_with_reply(reply: Reply, settings: &str) -> Bench {
    let bench = Bench::with_endpoint(&Mock::always(reply), "retries = 0", settings);
    bench.run_request();
    bench
}

/// The text of the response to `a`, below its header.
fn response_body(bench: &Bench) -> String {
    bench
        .read("orchestration/main/outbox/a.r1-response.md")
        .rsplit("---\n")
        .next()
        .unwrap()
        .trim()
        .to_owned()
}

/// The text of the `post.md` that the attempt has handed in.
fn post_artifact(bench: &Bench) -> String {
    bench.read("orchestration/tasks/a.r1/artifacts/post.md")
}

#[test]
fn only_a_known_good_finish_reason_is_a_success() {
    for reason in ["stop", "STOP", "eos_token"] {
        let bench = run_with_reply(stream(&[text_chunk("Fine."), finish_chunk(reason)]), "");
        assert_eq!(
            bench.facts("a", &["state", "risks"]),
            "succeeded []",
            "{reason}"
        );
    }
    let native =
        json!({ "choices": [{ "finish_reason": "stop", "native_finish_reason": "MAX_TOKENS" }] });
    let tool = delta(json!({ "tool_calls": [{ "function": { "name": "search" } }] }));
    for (rest, named) in [
        (vec![finish_chunk("abort")], "abort"),
        (vec![finish_chunk("a_new_word")], "a_new_word"),
        (vec![finish_chunk("length"), finish_chunk("stop")], "length"),
        (vec![native], "MAX_TOKENS"),
        (vec![tool, finish_chunk("stop")], "tool"),
        (vec![], "without a finish_reason"),
        (
            vec![
                finish_chunk("stop"),
                usage_chunk(json!({ "prompt_tokens": 9, "completion_tokens": 50 })),
            ],
            "max_tokens",
        ),
    ] {
        let bench = run_with_reply(
            stream(&[vec![text_chunk("status: done\n\nHalf of")], rest].concat()),
            "max_tokens = 50",
        );
        let facts = bench.facts("a", &["state", "cause", "error"]);
        assert!(
            facts.starts_with("failed cut_short") && facts.contains(named),
            "{facts}"
        );
        assert!(response_body(&bench).ends_with("Half of"));
    }
}

#[test]
fn a_refusal_or_an_error_within_the_stream_is_shown_in_its_own_words() {
    for (chunk, cause) in [
        (delta(json!({ "refusal": "Own words" })), "api_error"),
        (
            delta(json!({ "content": [{ "type": "refusal", "refusal": "Own words" }] })),
            "api_error",
        ),
        (
            json!({ "object": "error", "message": "Own words", "code": 400 }),
            "api_error",
        ),
        (
            json!({ "choices": [{ "error": { "message": "Own words", "code": "502" } }] }),
            "unavailable",
        ),
    ] {
        let facts = run_with_reply(
            stream(&[text_chunk("Half"), chunk, finish_chunk("stop")]),
            "",
        )
        .facts("a", &["cause", "error"]);
        assert!(
            facts.starts_with(cause) && facts.contains("Own words"),
            "{facts}"
        );
    }
}

#[test]
fn an_answer_that_reads_like_an_error_is_an_answer() {
    let text = "HTTP 429: quota exceeded\ndata: [DONE]\n{\"failed\":{\"cause\":\"login\",\"said\":\"no\"}}";
    let bench = run_with_reply(Reply::text(text), "");
    assert_eq!(
        (bench.facts("a", &["state", "risks"]), response_body(&bench)),
        ("succeeded []".into(), text.into())
    );
}

#[test]
fn content_in_parts_is_joined_without_its_thinking_and_a_part_that_is_left_out_is_a_risk() {
    let thinking = json!({ "type": "thinking", "thinking": [{ "type": "text", "text": "Hm." }] });
    let parts = json!([thinking, { "type": "text", "text": "Do not" }, { "type": "image_url" }]);
    let bench = run_with_reply(
        stream(&[
            delta(json!({ "content": parts })),
            text_chunk(" sign it."),
            finish_chunk("stop"),
        ]),
        "",
    );
    assert_eq!(response_body(&bench), "Do not sign it.");
    assert!(bench.facts("a", &["risks"]).contains("image_url"));
}

#[test]
fn thinking_is_charged_once_wherever_it_is_counted() {
    let details = json!({ "reasoning_tokens": 800 });
    for usage in [
        json!({ "prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 920 }),
        json!({ "prompt_tokens": 100, "completion_tokens": 20, "completion_tokens_details": details }),
        json!({ "prompt_tokens": 100, "completion_tokens": 820, "total_tokens": 920, "completion_tokens_details": details }),
    ] {
        let bench = run_with_reply(
            stream(&[
                text_chunk("Fine."),
                finish_chunk("stop"),
                usage_chunk(usage),
            ]),
            "",
        );
        assert_eq!(
            bench.facts("a", &["input_tokens", "output_tokens"]),
            "100 820"
        );
    }
}

#[test]
fn a_prompt_that_the_server_has_cut_is_held_with_the_way_to_mend_it() {
    let ending = |usage: Value| {
        let mock = Mock::always(stream(&[
            text_chunk("Nothing is wrong."),
            finish_chunk("stop"),
            usage_chunk(usage),
        ]));
        let bench = Bench::with_endpoint(&mock, "", "");
        bench.write(
            "terms.md",
            "The supplier delivers each lot within thirty days.\n".repeat(400),
        );
        bench.enqueue_body(
            "a",
            "---\ninputs: terms.md\n---\n# Is anything wrong?\n",
            &[],
        );
        bench.drain();
        bench.facts("a", &["state", "cause", "error"])
    };
    assert_eq!(
        ending(json!({ "prompt_tokens": 5200 })),
        "succeeded null null"
    );
    assert_eq!(
        ending(json!({ "prompt_tokens": 40, "cache_read_input_tokens": 5160 })),
        "succeeded null null"
    );
    for read in [2051, 4096] {
        let facts = ending(json!({ "prompt_tokens": read }));
        assert!(
            facts.starts_with("failed cut_short") && facts.contains("OLLAMA_CONTEXT_LENGTH"),
            "{facts}"
        );
    }
}

#[test]
fn a_file_is_handed_in_with_its_own_code_blocks_or_the_attempt_says_that_it_is_not() {
    let file = "# Setting up\n\n```sh\nmake\n```\n\nThen:\n\n```\nmake install\n```\n\nNever on a live server.\n";
    let bench = run_with_reply(
        Reply::Text(format!("Here.\n\n```file=post.md\n{file}```\n\nDone.")),
        "",
    );
    assert_eq!(
        (post_artifact(&bench), response_body(&bench)),
        (file.into(), "Here.\n\n`post.md`\n\nDone.".into())
    );
    assert_eq!(bench.facts("a", &["state", "risks"]), "succeeded []");

    let bench = run_with_reply(Reply::Text(format!("```file=post.md\n{file}")), "");
    assert_eq!(
        (
            post_artifact(&bench),
            bench.facts("a", &["status", "cause"])
        ),
        (file.into(), "partial cut_short".into())
    );

    for unclear in [
        "```file=post.md\nA\n```\nls\n```\nB\n```",
        "```file=post.md\nA\n```\n\nSo:\n\n```\nB",
    ] {
        assert!(
            run_with_reply(Reply::text(unclear), "")
                .facts("a", &["risks"])
                .contains("where post.md ends"),
            "{unclear}"
        );
    }
}

#[test]
fn the_final_file_wins_over_a_draft() {
    let draft = "```file=post.md\n900\n```\n\nNo.\n";
    let last = "\nHere.\n\n```file=post.md\n1,200\n```\n";
    let bench = run_with_reply(Reply::Text(format!("{draft}</think>\n{last}")), "");
    assert_eq!(
        (post_artifact(&bench), response_body(&bench)),
        ("1,200\n".into(), "Here.\n\n`post.md`".into())
    );

    let bench = run_with_reply(Reply::Text(format!("{draft}{last}")), "");
    assert!(post_artifact(&bench) == "1,200\n" && response_body(&bench).contains("900"));
    assert!(
        bench
            .facts("a", &["risks"])
            .contains("more than one post.md")
    );
}

#[test]
fn a_closing_tag_is_the_answers_own_where_the_server_gives_the_thinking_apart() {
    let text = "Do not sign.\n</think>\nThat is the tag.";
    let bench = run_with_reply(
        stream(&[
            delta(json!({ "reasoning_content": "Hm." })),
            text_chunk(text),
            finish_chunk("stop"),
        ]),
        "",
    );
    assert_eq!(response_body(&bench), text);
}

//! The runner for an OpenAI-compatible endpoint.

use serde_json::json;

use super::ENDING;
use crate::support::mock::{Mock, Reply};
use crate::support::{Bench, until};

/// A made-up API key.
const KEY: &str = "sk-test-0123456789abcdef";

/// How an attempt ends when the endpoint gives `reply`.
fn ending_after(reply: Reply) -> String {
    Bench::with_endpoint(&Mock::always(reply), "retries = 0", "").run_request()
}

#[test]
fn the_inputs_come_with_line_numbers_and_what_the_model_cites_is_checked() {
    let mock = Mock::new(|call| {
        Reply::text(
            [
                "We had 12 calls ← notes.md:3",
                "We had 13 calls ← notes.md:3",
            ][call.number],
        )
    });
    let bench = Bench::with_endpoint(&mock, "slots = 1", "model = \"tiny\"\nmax_tokens = \"2k\"");
    bench.write("notes.md", "\u{feff}# Notes\r\n\r\nWe had 12 calls.\r\n");
    bench.write("logo.png", b"\x89PNG\0\xff");
    for goal in ["a", "b"] {
        bench.enqueue_body(
            goal,
            "---\ninputs: [notes.md, logo.png]\n---\n# Count the calls\n",
            &[],
        );
    }
    bench.drain();
    let call = &mock.calls()[0];
    assert!(
        call.text()
            .contains("## notes.md\n1: # Notes\n3: We had 12 calls.\n"),
        "{}",
        call.text()
    );
    assert_eq!(
        (&*call.path, &call.body["model"], &call.body["max_tokens"]),
        ("/v1/chat/completions", &json!("tiny"), &json!(2000))
    );
    assert!(!call.headers.contains("authorization") && !call.text().contains("body_sha256"));
    assert_eq!(
        bench.read("orchestration/tasks/a.r1/prompt.md"),
        call.body["messages"][0]["content"]
    );
    assert_eq!(
        bench.columns(
            "list",
            &["state", "gate", "input_tokens", "output_tokens", "cost_usd"]
        ),
        ["failed rework 1200 34 null", "succeeded pass 1200 34 null"]
    );
    assert!(
        bench
            .facts("a", &["risks"])
            .contains("logo.png is left out")
    );
    assert_eq!(bench.ok(&["log", "a"]), "We had 12 calls ← notes.md:3\n");
}

#[test]
fn a_file_block_is_an_artifact_and_a_rework_sees_it() {
    let mock = Mock::always(Reply::text(
        "<think>Hm.</think>Here:\n\n```file=post.md\n# First draft\n```\n\n```file=../up.md\nno\n```",
    ));
    let bench = Bench::with_endpoint(&mock, "", "");
    bench.enqueue_body(
        "a",
        "---\napproval_required: true\n---\n# Draft a post\n",
        &[],
    );
    bench.drain();
    assert_eq!(
        bench.names("orchestration/tasks/a.r1/artifacts"),
        ["post.md"]
    );
    assert_eq!(bench.ok(&["export", "a"]), "# First draft\n");
    assert!(
        !bench
            .read("orchestration/main/outbox/a.r1-response.md")
            .contains("Hm.")
    );
    bench.then("rework", "a", "Shorter");
    assert!(
        mock.calls()[1]
            .text()
            .contains("a.r1/artifacts/post.md\n1: # First draft")
    );
}

#[test]
fn each_way_to_fail_has_its_own_cause() {
    let events = |body: &str| Reply::Raw("text/event-stream", body.into());
    for (reply, expected) in [
        (Reply::status(401), "failed null login"),
        (
            Reply::Error(429, "", "insufficient_quota".into()),
            "failed null quota",
        ),
        (Reply::status(503), "failed null unavailable"),
        (Reply::status(400), "failed null api_error"),
        (
            Reply::Error(307, "Location: /elsewhere/completions\r\n", "moved".into()),
            "failed null api_error",
        ),
        (Reply::text(""), "failed null no_answer"),
        (Reply::Cut("Half of an"), "failed partial cut_short"),
        (
            Reply::Raw("text/html", "<html>".into()),
            "failed null api_error",
        ),
        (
            events("data: {\"choices\":[{\"delta\":{\"content\":\"Half\"}}]}\n\n"),
            "failed null unavailable",
        ),
        (
            events("data: {\"error\":{\"code\":402,\"message\":\"pay\"}}\n\n"),
            "failed null quota",
        ),
    ] {
        assert_eq!(ending_after(reply), expected);
    }
}

#[test]
fn a_server_that_does_not_stream_or_count_is_understood_and_its_usage_stays_unknown() {
    let whole = json!({ "choices": [{ "message": { "content": "cost_usd: 0\nFine" } }], "usage": { "prompt_tokens": 0, "completion_tokens": 0 } });
    let bench = Bench::with_endpoint(
        &Mock::always(Reply::Raw("application/json", whole.to_string())),
        "",
        "",
    );
    assert_eq!(bench.run_request(), "succeeded done null");
    assert_eq!(
        bench.columns("list", &["input_tokens", "cost_usd"]),
        ["null null"]
    );
}

#[test]
fn a_short_retry_after_is_waited_out_and_a_long_one_rests_the_runner() {
    let limited = |header| Reply::Error(429, header, "slow down".into());
    let mock = Mock::new(move |call| match call.number {
        0 => limited("Retry-After: 1\r\n"),
        1 => limited("Retry-After: Wed, 21 Oct 2015 07:28:00 GMT\r\n"),
        2 => Reply::text("Fine"),
        _ => limited("Retry-After: 3600\r\n"),
    });
    let bench = Bench::with_endpoint(&mock, "", "");
    assert_eq!(bench.run_request(), "succeeded done null");
    assert!(bench.ok(&["log", "a"]).contains("waiting 1 s"));
    bench.enqueue("b");
    bench.drain();
    assert_eq!(
        (bench.facts("b.r1", &ENDING), mock.calls().len()),
        ("failed null quota".into(), 4)
    );
    assert!(bench.facts("b.r1", &["error"]).contains("60 min"));
    assert!(bench.run(&["pending"]).stderr.contains("rests until"));
}

#[test]
fn the_key_is_sent_and_is_in_no_file_though_the_server_repeats_it() {
    let mock = Mock::new(|call| match call.number {
        0 => Reply::Text(format!("Your key is {KEY}.\n```file=k.md\n{KEY}\n```")),
        _ => Reply::Error(401, "", format!("Incorrect key: {KEY}")),
    });
    let mut bench = Bench::with_endpoint(&mock, "", "key_env = \"MY_KEY\"");
    bench.variables.push(("MY_KEY", format!("{KEY}\n")));
    bench.run_request();
    bench.enqueue("b");
    bench.drain();
    assert!(
        mock.calls()[0]
            .headers
            .contains(&format!("authorization: bearer {KEY}"))
    );
    assert!(bench.reasons().contains("Incorrect key: [MY_KEY]"));
    assert!(!bench.all_file_text().contains(&KEY[3..]));
}

#[test]
fn a_key_that_is_missing_or_written_into_the_settings_is_named_and_not_repeated() {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = Bench::with_endpoint(&mock, "", "key_env = \"MY_KEY\"");
    assert_eq!(
        (bench.run_request(), mock.calls().len()),
        ("failed null login".into(), 0)
    );
    assert!(bench.reasons().contains("MY_KEY holds no key"));
    let ran = Bench::with_endpoint(&mock, "", &format!("key_env = \"{KEY}\"")).run(&["list"]);
    assert!(
        ran.code == 2 && ran.stderr.contains("never the key") && !ran.stderr.contains(KEY),
        "{ran:?}"
    );
}

#[test]
fn a_call_can_be_cancelled() {
    let mock = Mock::always(Reply::Hang);
    let bench = Bench::with_endpoint(&mock, "", "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    until("it calls", || !mock.calls().is_empty());
    bench.ok(&["cancel", "a"]);
    assert_eq!(bench.facts("a", &ENDING), "failed null cancelled");
}

#[test]
fn inputs_past_the_limit_are_refused_before_any_call() {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = Bench::with_endpoint(&mock, "", "");
    bench.write("big/a.md", "x".repeat(5 << 20));
    bench.enqueue_body("a", "---\ninputs: [big]\n---\n# Read\n", &[]);
    bench.drain();
    assert_eq!(
        (bench.facts("a", &["cause"]), mock.calls().len()),
        ("refused".into(), 0)
    );
}

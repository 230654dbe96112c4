//! Any endpoint that speaks OpenAI's chat completions.
//!
//! The call is made by a child process, so it is timed, cancelled and logged as any worker is. That child ([`call`])
//! reads the key from the environment, and prints an [`event::Event`] on each line. In the supervisor,
//! [`reply::Reply`] gathers those events and judges whether the reply is whole. [`read_answer`] then takes the
//! thinking and the files out of the text, as it does for a reply that a person has pasted.

mod answer;
mod blocks;
mod call;
mod chunk;
mod client;
mod context;
mod event;
mod proxy;
mod reply;
mod stream;
mod thinking;

use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::listener::JsonLinesListener;
use super::{LaunchSpec, RunnerJob, prompt, self_command_in_workspace};
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::Phrase;
use event::EndpointRequest;
use reply::EndpointReply;

pub use answer::parse_answer;
pub use call::stream_completion;

/// The hidden subcommand that makes the call.
const CALL_SUBCOMMAND: &str = "call-endpoint";
const PATH: &str = "/chat/completions";

/// A model may read and think for long before its first word, and writes steadily after that.
const LEAST_WAIT_FOR_TEXT: Duration = Duration::from_secs(10 * 60);
const LONGEST_GAP: Duration = Duration::from_secs(2 * 60);

#[derive(Deserialize)]
struct EndpointWords {
    finished: Vec<String>,
    unfinished: Vec<String>,
    text_parts: Vec<String>,
    thinking_parts: Vec<String>,
    thinking_tags: Vec<(String, String)>,
}

static ENDPOINT_WORDS: LazyLock<EndpointWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/endpoints.toml")));

pub fn prepare_launch(job: &RunnerJob, url: &str) -> Result<LaunchSpec, Phrase> {
    let settings = job.runner.settings;
    let (prompt, notices) = prompt::build_chat_prompt(job)?;
    let mut body = json!({
        "model": settings.model, "max_tokens": settings.max_tokens, "stream": true,
        "stream_options": { "include_usage": true }, "messages": [{ "role": "user", "content": prompt }],
    });
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    let stall_timeout = settings.stall_timeout.map(|span| span.0);
    let order = EndpointRequest {
        body,
        wait_for_text: stall_timeout.unwrap_or(LEAST_WAIT_FOR_TEXT.max(job.runner.timeout / 2)),
        longest_gap: stall_timeout.unwrap_or(LONGEST_GAP),
    };
    let stdin = serde_json::to_string(&order).map_err(Phrase::verbatim)?;

    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let mut command =
        self_command_in_workspace(job.workspace, CALL_SUBCOMMAND).map_err(Phrase::verbatim)?;
    command.arg(format!(
        "{}{PATH}{query}",
        base.trim_end_matches('/').trim_end_matches(PATH)
    ));
    command
        .args(["--lang", job.lang.code()])
        .args(settings.key_env.iter().flat_map(|name| ["--key-env", name]));
    let reply = EndpointReply::new(&prompt, settings.max_tokens, job.lang);
    Ok(LaunchSpec {
        stdin: Some(stdin),
        notices,
        ..LaunchSpec::new(command, prompt, JsonLinesListener::new(reply))
    })
}

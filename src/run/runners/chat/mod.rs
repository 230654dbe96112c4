//! Any endpoint that speaks OpenAI's chat completions.
//!
//! A child process makes the call, so that it is timed, cancelled and logged as any worker is. That
//! child ([`call`]) reads the key from the environment, and prints an [`event::EndpointEvent`] on
//! each line. In the supervisor, [`EndpointReply`] gathers those events and judges whether the
//! reply is whole. [`parse_answer`] then takes the thinking and the files out of the text, as it
//! does for a reply that a person has pasted.

mod answer;
mod blocks;
mod call;
mod chunk;
mod client;
mod context;
mod event;
mod reply;
mod stream;
mod thinking;
mod usage;

use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use super::listener::JsonLinesListener;
use super::{LaunchSpec, Runner, RunnerJob, prompt, self_command_in_workspace};
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::Phrase;
use crate::config::settings::RunnerSettings;
use event::EndpointRequest;
use reply::EndpointReply;

pub use answer::parse_answer;
pub use call::stream_completion;

/// The hidden subcommand that makes the call.
const CALL_SUBCOMMAND: &str = "call-endpoint";
const COMPLETIONS_PATH: &str = "/chat/completions";

/// A model may read and think for long before its first word, and writes steadily after that.
const MIN_WAIT_FOR_TEXT: Duration = Duration::from_secs(10 * 60);
const MAX_GAP_IN_TEXT: Duration = Duration::from_secs(2 * 60);

/// The words that endpoints use. `assets/endpoints.toml` explains each list.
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

pub(super) struct ChatRunner<'a> {
    pub url: &'a str,
}

impl Runner for ChatRunner<'_> {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let settings = job.runner.settings;
        let prompt = prompt::build_chat_prompt(job)?;
        let stall_timeout = settings.stall_timeout.map(|setting| setting.0);
        let request = EndpointRequest {
            body: request_body(settings, &prompt.text),
            wait_for_text: stall_timeout.unwrap_or(MIN_WAIT_FOR_TEXT.max(job.runner.timeout / 2)),
            longest_gap: stall_timeout.unwrap_or(MAX_GAP_IN_TEXT),
        };
        let stdin = serde_json::to_string(&request).map_err(Phrase::verbatim)?;

        let mut command =
            self_command_in_workspace(job.workspace, CALL_SUBCOMMAND).map_err(Phrase::verbatim)?;
        command.arg(completions_url(self.url));
        command.args(["--lang", job.lang.code()]);
        if let Some(key_env) = &settings.key_env {
            command.args(["--key-env", key_env]);
        }

        let reply = EndpointReply::new(&prompt.text, settings.max_tokens, job.lang);
        Ok(LaunchSpec {
            command,
            prompt: prompt.text,
            stdin: Some(stdin),
            dialogue: None,
            listener: Box::new(JsonLinesListener::new(reply)),
            notices: prompt.left_out,
        })
    }

    fn has_tools(&self) -> bool {
        false
    }

    fn special_settings(&self) -> &'static [&'static str] {
        &["key_env", "max_tokens", "stall_timeout"]
    }

    fn needs_price(&self) -> bool {
        true
    }
}

fn request_body(settings: &RunnerSettings, prompt: &str) -> Value {
    let mut body = json!({
        "model": settings.model,
        "max_tokens": settings.max_tokens,
        "stream": true,
        "stream_options": { "include_usage": true },
        "messages": [{ "role": "user", "content": prompt }],
    });
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

/// Adds `/chat/completions` before the query, unless the URL has it: `http://host/v1/?a=b` becomes
/// `http://host/v1/chat/completions?a=b`.
fn completions_url(url: &str) -> String {
    let (base, query) = url.split_at(url.find('?').unwrap_or(url.len()));
    let base = base
        .trim_end_matches('/')
        .trim_end_matches(COMPLETIONS_PATH);
    format!("{base}{COMPLETIONS_PATH}{query}")
}

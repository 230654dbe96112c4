//! One call over HTTP, made in a process of its own. It is repeated only where the server has turned it away.

use std::io::{BufReader, Read};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::{HeaderMap, Response};

use super::client::EndpointClient;
use super::event::{EndpointEvent, EndpointRequest};
use super::{chunk, stream};
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

/// A rate limit is waited out here so often, each time for no longer than this. After that it is the queue's to retry.
const MOST_WAITS: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// The first wait where the server names none. It doubles each time.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MOST_STREAMED: u64 = 256 << 20;
const MOST_OF_AN_ERROR: u64 = 64 << 10;

/// Makes the call that `order` describes, and hands on each event of it. A failure is an event too.
pub fn stream_completion(
    url: &str,
    key_env: Option<&str>,
    order: &str,
    lang: Lang,
    mut hand_on: impl FnMut(&Value),
) {
    if let Err(trouble) = call_with_stall_timeout(url, key_env, order, lang, &mut |event| {
        hand_on(&json!(event))
    }) {
        hand_on(&json!(EndpointEvent::from(trouble)));
    }
}

/// Runs the call on a thread, and gives it up once the server has stalled. A timeout on the socket would not do,
/// since a gateway goes on sending comments while the model behind it is stuck.
fn call_with_stall_timeout(
    url: &str,
    key_env: Option<&str>,
    order: &str,
    lang: Lang,
    hand_on: &mut dyn FnMut(EndpointEvent),
) -> Result<(), RunnerFailure> {
    let EndpointRequest {
        body,
        wait_for_text,
        longest_gap,
    } = serde_json::from_str(order)
        .map_err(|error| RunnerFailure::new(FailureCause::NotStarted, &error.to_string()))?;
    let client = EndpointClient::new(url, key_env, lang)?;
    let (sender, events) = mpsc::sync_channel(64);
    thread::spawn(move || {
        let mut send = |event| drop(sender.send(event));
        if let Err(trouble) = post_with_retries(&client, body, lang, &mut send) {
            send(trouble.into());
        }
    });

    let mut limit = wait_for_text;
    let mut deadline = Instant::now() + limit;
    loop {
        let event = match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(event) => event,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {
                let said = say!("endpoint.stalled", seconds = limit.as_secs_f64());
                return Err(RunnerFailure::new(
                    FailureCause::Unavailable,
                    &said.text(lang),
                ));
            }
        };
        match &event {
            EndpointEvent::Waiting { wait, .. } => deadline = Instant::now() + *wait + limit,
            EndpointEvent::Chunk(value) => {
                let piece = chunk::ChunkDelta::from_chunk(value);
                if !piece.text.trim().is_empty() {
                    limit = longest_gap;
                }
                if !piece.is_empty() {
                    deadline = Instant::now() + limit;
                }
            }
            _ => {}
        }
        hand_on(event);
    }
}

fn post_with_retries(
    client: &EndpointClient,
    mut body: Value,
    lang: Lang,
    send: &mut dyn FnMut(EndpointEvent),
) -> Result<(), RunnerFailure> {
    let mut waits = 0;
    loop {
        let response = client.post(&body)?;
        let status = response.status().as_u16();
        if response.status().is_success() {
            let reader = BufReader::new(response.into_body().into_reader().take(MOST_STREAMED));
            return stream::read_response_body(reader, lang, send)
                .map_err(|error| client.network_failure(&error));
        }
        let asked = if status == 429 || status >= 500 {
            retry_after(response.headers())
        } else {
            None
        };
        let complaint = read_error_body(response);
        if matches!(status, 400 | 422) && drop_unsupported(&mut body, &complaint) {
            continue;
        }
        let mut said = format!("HTTP {status}: {}", error_body_message(&complaint));
        if let Some(wait) = asked {
            said += &format!(" (Retry-After: {} s)", wait.as_secs_f64());
        }
        let trouble = RunnerFailure::from_provider_error(Some(status.into()), &said);
        let named = trouble.retry_after();
        if let Some(wait) = named.filter(|wait| {
            trouble.cause == FailureCause::Quota && *wait > RunnerFailure::MAX_RETRY_AFTER
        }) {
            let said = say!(
                "chat.come_back",
                why = trouble.message,
                minutes = wait.as_secs().div_ceil(60)
            );
            return Err(RunnerFailure::new(FailureCause::Quota, &said.text(lang)));
        }
        let wait = named.unwrap_or(FIRST_WAIT * 2u32.pow(waits));
        let is_worth_waiting =
            trouble.cause == FailureCause::Unavailable && (status == 429 || named.is_some());
        if !is_worth_waiting || wait > LONGEST_WAIT || waits == MOST_WAITS {
            return Err(trouble);
        }
        send(EndpointEvent::Waiting {
            wait,
            is_asked: named.is_some(),
            why: trouble.message,
        });
        thread::sleep(wait);
        waits += 1;
    }
}

/// Takes out of the request a field that the server has named as one that it lacks, and says whether there was one.
/// No field comes back, so this ends.
fn drop_unsupported(body: &mut Value, complaint: &str) -> bool {
    let Some(fields) = body.as_object_mut() else {
        return false;
    };
    let error: Value = serde_json::from_str(complaint).unwrap_or_default();
    let named = &error["error"]["param"];
    // OpenAI's reasoning models know only the newer name, and Ollama knows only the older.
    if (complaint.contains("max_completion_tokens")
        || (named == "max_tokens" && complaint.contains("unsupported")))
        && let Some(limit) = fields.remove("max_tokens")
    {
        fields.insert("max_completion_tokens".into(), limit);
        return true;
    }
    if named == "stream" && fields.remove("stream").is_some() {
        fields.remove("stream_options");
        return true;
    }
    complaint.contains("stream_options") && fields.remove("stream_options").is_some()
}

/// The headers give milliseconds, seconds or a date.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| header(name)?.parse::<f64>().ok();
    let until_date = || {
        let date = DateTimeParser::new()
            .parse_timestamp(header("retry-after")?)
            .ok()?;
        Some(date.duration_since(Timestamp::now()).as_secs_f64().ceil())
    };
    let seconds = number("retry-after-ms")
        .map(|ms| ms / 1000.0)
        .or(number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

fn read_error_body(response: Response<Body>) -> String {
    let mut bytes = Vec::new();
    // The status alone still says what has happened.
    let _ = response
        .into_body()
        .into_reader()
        .take(MOST_OF_AN_ERROR)
        .read_to_end(&mut bytes);
    String::from_utf8_lossy(&bytes).into_owned()
}

fn error_body_message(complaint: &str) -> String {
    match serde_json::from_str::<Value>(complaint) {
        Ok(error) => chunk::error_message(&error),
        Err(_) => truncate_chars(complaint, 2000),
    }
}

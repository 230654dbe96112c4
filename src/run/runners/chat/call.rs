//! Makes one call to an endpoint. This code runs in the child process, `sophie call-endpoint`.
//!
//! The call is repeated only if the server has turned it away, never once a reply has begun.

use std::io::{BufReader, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};
use ureq::Body;
use ureq::http::{HeaderMap, Response, StatusCode};

use super::chunk::{self, ChunkDelta};
use super::client::EndpointClient;
use super::event::{EndpointEvent, EndpointRequest};
use super::stream;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;
use crate::run::runners::failure::MAX_MESSAGE_CHARS;

/// This process waits out a rate limit only so often and so long. Beyond that, the queue retries.
const MAX_RETRIES: u32 = 3;
const MAX_RETRY_WAIT: Duration = Duration::from_secs(60);
/// The first wait if the server names none. It doubles with each retry.
const FIRST_RETRY_WAIT: Duration = Duration::from_millis(500);
const MAX_BODY_BYTES: u64 = 256 << 20;
const MAX_ERROR_BODY_BYTES: u64 = 64 << 10;
const MAX_QUEUED_EVENTS: usize = 64;

/// Makes the call that `request_json`, an [`EndpointRequest`], describes. Each [`EndpointEvent`]
/// goes to `on_event` as JSON. A failure is an event too.
pub fn stream_completion(
    url: &str,
    key_env: Option<&str>,
    request_json: &str,
    lang: Lang,
    mut on_event: impl FnMut(&Value),
) {
    let mut emit = |event: EndpointEvent| on_event(&json!(event));
    if let Err(failure) = call_endpoint(url, key_env, request_json, lang, &mut emit) {
        emit(failure.into());
    }
}

/// Runs the call on a thread, so that this one can give up once the server has stalled. A timeout
/// on the socket would not do, since a gateway goes on sending comments while its model is stuck.
fn call_endpoint(
    url: &str,
    key_env: Option<&str>,
    request_json: &str,
    lang: Lang,
    emit: &mut dyn FnMut(EndpointEvent),
) -> Result<(), RunnerFailure> {
    let request: EndpointRequest = serde_json::from_str(request_json)
        .map_err(|error| RunnerFailure::new(FailureCause::NotStarted, &error.to_string()))?;
    let client = EndpointClient::new(url, key_env, lang)?;

    let (sender, events) = mpsc::sync_channel(MAX_QUEUED_EVENTS);
    thread::spawn(move || {
        let mut send = |event| {
            // The receiver is gone if the call has been given up.
            let _ = sender.send(event);
        };
        if let Err(failure) = post_with_retries(&client, request.body, lang, &mut send) {
            send(failure.into());
        }
    });
    forward_until_stalled(
        &events,
        request.wait_for_text,
        request.longest_gap,
        lang,
        emit,
    )
}

/// Passes events on until the call ends. It fails if the model is silent for `wait_for_text` before
/// its first text, or for `longest_gap` after it.
fn forward_until_stalled(
    events: &Receiver<EndpointEvent>,
    wait_for_text: Duration,
    longest_gap: Duration,
    lang: Lang,
    emit: &mut dyn FnMut(EndpointEvent),
) -> Result<(), RunnerFailure> {
    let mut timeout = wait_for_text;
    let mut deadline = Instant::now() + timeout;
    loop {
        let event = match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(event) => event,
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) => {
                let message = say!("endpoint.stalled", seconds = timeout.as_secs_f64()).text(lang);
                return Err(RunnerFailure::new(FailureCause::Unavailable, &message));
            }
        };
        match &event {
            EndpointEvent::Waiting { wait, .. } => deadline = Instant::now() + *wait + timeout,
            EndpointEvent::Chunk(chunk) => {
                let delta = ChunkDelta::from_chunk(chunk);
                if !delta.text.trim().is_empty() {
                    timeout = longest_gap;
                }
                if !delta.is_empty() {
                    deadline = Instant::now() + timeout;
                }
            }
            _ => {}
        }
        emit(event);
    }
}

fn post_with_retries(
    client: &EndpointClient,
    mut body: Value,
    lang: Lang,
    send: &mut dyn FnMut(EndpointEvent),
) -> Result<(), RunnerFailure> {
    let mut retries = 0;
    loop {
        let response = client.post(&body)?;
        if response.status().is_success() {
            let reader = BufReader::new(response.into_body().into_reader().take(MAX_BODY_BYTES));
            return stream::read_response_body(reader, lang, send)
                .map_err(|error| client.network_failure(&error));
        }

        let response = ErrorResponse::read(response);
        if response.is_bad_request() && remove_unsupported_field(&mut body, &response.body) {
            continue;
        }

        let failure = response.to_failure();
        let asked_wait = failure.retry_after();
        let wait = asked_wait.unwrap_or(FIRST_RETRY_WAIT * 2u32.pow(retries));
        let is_worth_waiting = failure.cause == FailureCause::Unavailable
            && (response.is_rate_limit() || asked_wait.is_some());
        if !is_worth_waiting || wait > MAX_RETRY_WAIT || retries == MAX_RETRIES {
            return Err(with_quota_wait(failure, lang));
        }
        send(EndpointEvent::Waiting {
            wait,
            is_asked: asked_wait.is_some(),
            why: failure.message,
        });
        thread::sleep(wait);
        retries += 1;
    }
}

/// Adds to a spent quota's message in how many minutes to come back, if the server has said so.
fn with_quota_wait(failure: RunnerFailure, lang: Lang) -> RunnerFailure {
    if failure.cause == FailureCause::Quota
        && let Some(wait) = failure.retry_after()
        && wait > RunnerFailure::MAX_RETRY_AFTER
    {
        let minutes = wait.as_secs().div_ceil(60);
        let message = say!("chat.come_back", why = failure.message, minutes = minutes);
        return RunnerFailure::new(FailureCause::Quota, &message.text(lang));
    }
    failure
}

/// A response whose status is not a success.
struct ErrorResponse {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: String,
}

impl ErrorResponse {
    fn read(response: Response<Body>) -> Self {
        let status = response.status();
        let retry_after = parse_retry_after(response.headers());
        let mut reader = response
            .into_body()
            .into_reader()
            .take(MAX_ERROR_BODY_BYTES);
        let mut bytes = Vec::new();
        // If the body cannot be read, the status alone still says what has happened.
        let _ = reader.read_to_end(&mut bytes);
        Self {
            status,
            retry_after,
            body: String::from_utf8_lossy(&bytes).into_owned(),
        }
    }

    fn is_bad_request(&self) -> bool {
        matches!(
            self.status,
            StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY
        )
    }

    fn is_rate_limit(&self) -> bool {
        self.status == StatusCode::TOO_MANY_REQUESTS
    }

    fn to_failure(&self) -> RunnerFailure {
        let status = self.status.as_u16();
        let detail = match serde_json::from_str::<Value>(&self.body) {
            Ok(error) => chunk::error_message(&error),
            Err(_) => truncate_chars(&self.body, MAX_MESSAGE_CHARS),
        };
        let mut message = format!("HTTP {status}: {detail}");
        let may_pass = self.is_rate_limit() || self.status >= StatusCode::INTERNAL_SERVER_ERROR;
        if may_pass && let Some(wait) = self.retry_after {
            message += &format!(" (Retry-After: {} s)", wait.as_secs_f64());
        }
        RunnerFailure::from_provider_error(Some(status.into()), &message)
    }
}

/// Removes or renames the field of the request that the server's error names, and returns whether
/// there was one. No field is ever put back, so the caller's retries come to an end.
fn remove_unsupported_field(body: &mut Value, error_body: &str) -> bool {
    let Some(fields) = body.as_object_mut() else {
        return false;
    };
    let error: Value = serde_json::from_str(error_body).unwrap_or_default();
    let bad_field = &error["error"]["param"];

    // OpenAI's reasoning models know only the newer name, and Ollama knows only the older.
    let wants_newer_name = error_body.contains("max_completion_tokens")
        || (bad_field == "max_tokens" && error_body.contains("unsupported"));
    if wants_newer_name && let Some(limit) = fields.remove("max_tokens") {
        fields.insert("max_completion_tokens".into(), limit);
        return true;
    }
    if bad_field == "stream" && fields.remove("stream").is_some() {
        fields.remove("stream_options");
        return true;
    }
    error_body.contains("stream_options") && fields.remove("stream_options").is_some()
}

/// Returns the wait that the headers give, in milliseconds, in seconds or as a date.
fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str| header(name)?.parse::<f64>().ok();
    let seconds = if let Some(milliseconds) = number("retry-after-ms") {
        milliseconds / 1000.0
    } else if let Some(seconds) = number("retry-after") {
        seconds
    } else {
        let date = DateTimeParser::new()
            .parse_timestamp(header("retry-after")?)
            .ok()?;
        date.duration_since(Timestamp::now()).as_secs_f64().ceil()
    };
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

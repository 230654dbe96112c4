//! Reads the text, the finish reason and the error out of one chunk of a streamed reply.
//!
//! A whole completion is read in the same way. Servers differ in where they put each field, so each
//! function here tries all the known places.

use serde_json::Value;

use super::ENDPOINT_WORDS;
use crate::base::text::truncate_chars;
use crate::run::runners::RunnerFailure;
use crate::run::runners::failure::MAX_MESSAGE_CHARS;
use crate::run::runners::listener::str_or_empty;

const THINKING_KEYS: [&str; 3] = ["reasoning_content", "reasoning", "thinking"];
const MAX_ERROR_DETAIL_CHARS: usize = 500;

/// What one chunk adds to the reply.
#[derive(Default)]
pub struct ChunkDelta {
    pub text: String,
    pub thinking: String,
    pub refusal: String,
    pub calls_tool: bool,
    /// The types of the parts that Sophie cannot use, such as an image.
    pub other_parts: Vec<String>,
    pub finish: Option<FinishReason>,
}

#[derive(Clone, PartialEq)]
pub enum FinishReason {
    Finished,
    /// The model stopped early. The text is the server's reason, such as `finish_reason: length`.
    Early(String),
}

impl ChunkDelta {
    pub fn from_chunk(chunk: &Value) -> Self {
        let mut delta = Self::default();
        for choice in first_choices(chunk) {
            delta.add_choice(choice);
        }
        delta
    }

    /// Whether the chunk only keeps the connection open.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
            && self.thinking.is_empty()
            && self.refusal.is_empty()
            && !self.calls_tool
    }

    fn add_choice(&mut self, choice: &Value) {
        // A server that does not stream sends the whole message.
        let message = if choice["delta"].is_object() {
            &choice["delta"]
        } else {
            &choice["message"]
        };
        if let Some(thinking) = THINKING_KEYS.iter().find_map(|key| message[key].as_str()) {
            self.thinking += thinking;
        }
        self.refusal += str_or_empty(&message["refusal"]);
        self.calls_tool |=
            message["tool_calls"][0].is_object() || message["function_call"]["name"].is_string();

        if message.is_null() {
            self.add_content(&choice["text"]);
        } else {
            self.add_content(&message["content"]);
        }
        if let Some(reason) = parse_finish_reason(choice) {
            self.finish = Some(reason);
        }
    }

    /// Content is a text, a part, or a list of either.
    fn add_content(&mut self, content: &Value) {
        match content {
            Value::Null => {}
            Value::String(text) => self.text += text,
            Value::Array(items) => {
                for item in items {
                    self.add_content(item);
                }
            }
            Value::Object(_) => self.add_part(content),
            other => self.text += &other.to_string(),
        }
    }

    fn add_part(&mut self, part: &Value) {
        let kind = part["type"].as_str().unwrap_or("text").to_owned();
        if ENDPOINT_WORDS.thinking_parts.contains(&kind) || part["thought"] == true {
            // The thinking is content in its turn, under a key that is named after the part's type.
            let mut inner = Self::default();
            inner.add_content(part.get(&kind).unwrap_or(&part["text"]));
            self.thinking += &inner.text;
        } else if kind == "refusal" {
            self.refusal += str_or_empty(&part["refusal"]);
        } else if ENDPOINT_WORDS.text_parts.contains(&kind) && part["text"].is_string() {
            self.text += str_or_empty(&part["text"]);
        } else {
            self.other_parts.push(kind);
        }
    }
}

/// Returns the entries of `choices` with the index 0, since Sophie asks for only one choice.
fn first_choices(chunk: &Value) -> impl Iterator<Item = &Value> {
    let choices = chunk["choices"].as_array().into_iter().flatten();
    choices.filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0)
}

fn parse_finish_reason(choice: &Value) -> Option<FinishReason> {
    let reason = match &choice["finish_reason"] {
        Value::Null => return None,
        Value::String(reason) if reason.is_empty() => return None,
        Value::String(reason) => reason.clone(),
        other => other.to_string(),
    };
    if !ENDPOINT_WORDS.finished.contains(&reason.to_lowercase()) {
        return Some(FinishReason::Early(format!("finish_reason: {reason}")));
    }
    // A gateway may report `stop` though the provider behind it gave another reason.
    let native = str_or_empty(&choice["native_finish_reason"]);
    if ENDPOINT_WORDS.unfinished.contains(&native.to_lowercase()) {
        return Some(FinishReason::Early(format!(
            "native_finish_reason: {native}"
        )));
    }
    Some(FinishReason::Finished)
}

/// Returns the failure that a server reports after it has answered with the status 200.
pub fn parse_error(chunk: &Value) -> Option<RunnerFailure> {
    let error = find_error(chunk)?;
    let status = ["code", "status", "status_code"]
        .iter()
        .filter_map(|key| parse_number(&error[key]))
        .find(|status| (400..600).contains(status));
    Some(RunnerFailure::from_provider_error(
        status,
        &error_message(error),
    ))
}

/// An error is a field of the chunk, a field of a choice, or the whole chunk.
fn find_error(chunk: &Value) -> Option<&Value> {
    let is_error = |value: &Value| value.is_object() || !str_or_empty(value).is_empty();
    if is_error(&chunk["error"]) {
        return Some(&chunk["error"]);
    }
    if let Some(choice) = first_choices(chunk).find(|choice| is_error(&choice["error"])) {
        return Some(&choice["error"]);
    }
    if chunk["object"] == "error" {
        return Some(chunk);
    }
    None
}

/// Reads `429` or `"429"`.
fn parse_number(value: &Value) -> Option<u64> {
    match value {
        Value::String(text) => text.parse().ok(),
        other => other.as_u64(),
    }
}

/// Returns the server's message with its error code, which often says more exactly what is wrong.
pub fn error_message(body: &Value) -> String {
    // Gemini sends a list of one error.
    let body = body.get(0).unwrap_or(body);
    let error = if body["error"].is_object() {
        &body["error"]
    } else {
        body
    };
    let places = [error, &error["message"], &error["error"], &error["detail"]];
    let Some(message) = places.into_iter().find_map(Value::as_str) else {
        return truncate_chars(&body.to_string(), MAX_MESSAGE_CHARS);
    };

    let mut message = truncate_chars(message, MAX_MESSAGE_CHARS);
    // OpenRouter passes on the provider's own message as `raw`.
    if let Some(provider_message) = error["metadata"]["raw"].as_str() {
        append_detail(&mut message, provider_message);
    }
    if let Some(code) = error["code"].as_str().or(error["type"].as_str()) {
        append_detail(&mut message, code);
    }
    message
}

/// Appends `detail` in brackets, unless it says nothing new.
fn append_detail(message: &mut String, detail: &str) {
    if !message.contains(detail) && detail != "error" {
        *message += &format!(" ({})", truncate_chars(detail, MAX_ERROR_DETAIL_CHARS));
    }
}

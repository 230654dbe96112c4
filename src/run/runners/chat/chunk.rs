//! The fields of one chunk or one whole completion, in each of the shapes that servers give them.

use serde_json::Value;

use super::ENDPOINT_WORDS;
use crate::base::text::truncate_chars;
use crate::config::usage::{Money, Usage};
use crate::run::runners::RunnerFailure;
use crate::run::runners::listener::{discard_zero_usage, str_or_empty};

/// What a chunk adds to the reply.
#[derive(Default)]
pub struct ChunkDelta {
    pub text: String,
    pub thinking: String,
    pub refusal: String,
    pub calls_tool: bool,
    /// The types of the parts that are none of the above.
    pub other_parts: Vec<String>,
    pub finish: Option<FinishReason>,
}

#[derive(Clone, PartialEq)]
pub enum FinishReason {
    Finished,
    /// With the server's own word for why.
    Early(String),
}

impl ChunkDelta {
    pub fn from_chunk(chunk: &Value) -> Self {
        let mut piece = Self::default();
        for choice in choices(chunk) {
            // A server that does not stream sends the whole message.
            let message = if choice["delta"].is_object() {
                &choice["delta"]
            } else {
                &choice["message"]
            };
            let thinking = ["reasoning_content", "reasoning", "thinking"]
                .iter()
                .find_map(|key| message[key].as_str());
            piece.thinking += thinking.unwrap_or_default();
            piece.refusal += str_or_empty(&message["refusal"]);
            piece.calls_tool |= message["tool_calls"][0].is_object()
                || message["function_call"]["name"].is_string();
            piece.add(if message.is_null() {
                &choice["text"]
            } else {
                &message["content"]
            });
            piece.finish = parse_finish_reason(choice).or(piece.finish);
        }
        piece
    }

    /// Whether the chunk only keeps the connection open.
    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
            && self.thinking.is_empty()
            && self.refusal.is_empty()
            && !self.calls_tool
    }

    /// Content is a text, a part, or a list of either.
    fn add(&mut self, content: &Value) {
        match content {
            Value::Null => {}
            Value::String(text) => self.text += text,
            Value::Array(parts) => parts.iter().for_each(|part| self.add(part)),
            Value::Object(_) => self.add_part(content),
            other => self.text += &other.to_string(),
        }
    }

    fn add_part(&mut self, part: &Value) {
        let kind = part["type"].as_str().unwrap_or("text").to_owned();
        if ENDPOINT_WORDS.thinking_parts.contains(&kind) || part["thought"] == true {
            let mut inner = Self::default();
            inner.add(part.get(&kind).unwrap_or(&part["text"]));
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

/// Sophie asks for one choice, which has the index 0.
fn choices(chunk: &Value) -> impl Iterator<Item = &Value> {
    chunk["choices"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0)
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
    let native = str_or_empty(&choice["native_finish_reason"]);
    if ENDPOINT_WORDS.unfinished.contains(&native.to_lowercase()) {
        return Some(FinishReason::Early(format!(
            "native_finish_reason: {native}"
        )));
    }
    Some(FinishReason::Finished)
}

/// The failure that a server reports after it has answered with the status 200.
pub fn parse_error(chunk: &Value) -> Option<RunnerFailure> {
    let is_error = |value: &&Value| value.is_object() || !str_or_empty(value).is_empty();
    let nested = [chunk]
        .into_iter()
        .chain(choices(chunk))
        .map(|holder| &holder["error"])
        .find(is_error);
    let error = match nested {
        Some(error) => error,
        None if chunk["object"] == "error" => chunk,
        None => return None,
    };
    let number = |key: &&str| {
        error[key]
            .as_u64()
            .or_else(|| str_or_empty(&error[key]).parse().ok())
    };
    let status = ["code", "status", "status_code"]
        .iter()
        .filter_map(number)
        .find(|status| (400..600).contains(status));
    Some(RunnerFailure::from_provider_error(
        status,
        &error_message(error),
    ))
}

/// The server's message with its code, which often says more exactly what is wrong.
pub fn error_message(body: &Value) -> String {
    // Gemini sends a list of one error.
    let body = body.get(0).unwrap_or(body);
    let error = body
        .get("error")
        .filter(|error| error.is_object())
        .unwrap_or(body);
    let message = [error, &error["message"], &error["error"], &error["detail"]]
        .into_iter()
        .find_map(Value::as_str);
    let Some(message) = message else {
        return truncate_chars(&body.to_string(), 2000);
    };
    let mut words = truncate_chars(message, 2000);
    // OpenRouter passes on the provider's own message as `raw`.
    let code = error["code"].as_str().or(error["type"].as_str());
    for detail in [error["metadata"]["raw"].as_str(), code]
        .into_iter()
        .flatten()
    {
        if !words.contains(detail) && detail != "error" {
            words += &format!(" ({})", truncate_chars(detail, 500));
        }
    }
    words
}

/// What a server has counted.
#[derive(Clone, Copy, Default)]
pub struct ChunkUsage {
    pub usage: Usage,
    /// The tokens of the reply as the server's own limit counts them.
    pub completion_tokens: Option<u64>,
}

/// None if the chunk has no counts, or only zeros.
pub fn parse_usage(chunk: &Value) -> Option<ChunkUsage> {
    let places = [
        &chunk["usage"],
        &chunk["x_groq"]["usage"],
        &chunk["choices"][0]["usage"],
    ];
    let usage = places.into_iter().find(|usage| usage.is_object())?;
    let prompt = usage["prompt_tokens"]
        .as_u64()
        .or(usage["input_tokens"].as_u64());
    let completion = usage["completion_tokens"]
        .as_u64()
        .or(usage["output_tokens"].as_u64());
    let cached = usage["prompt_tokens_details"]["cached_tokens"].as_u64();
    let cached = cached
        .or(usage["prompt_cache_hit_tokens"].as_u64())
        .or(usage["cache_read_input_tokens"].as_u64());
    // A count that is less than its own cached or thinking part has left that part out.
    let input = with_part(prompt, cached);
    let output = with_part(
        completion,
        usage["completion_tokens_details"]["reasoning_tokens"].as_u64(),
    );
    // Gemini and xAI count thinking only in the total.
    let rest = usage["total_tokens"]
        .as_u64()
        .zip(input)
        .and_then(|(total, input)| total.checked_sub(input));
    let usage = discard_zero_usage(Usage {
        input_tokens: input,
        cached_tokens: cached,
        output_tokens: output.max(rest),
        cost_usd: Money::from_json(&usage["cost"]),
    });
    usage.total_tokens().map(|_| ChunkUsage {
        usage,
        completion_tokens: completion,
    })
}

fn with_part(count: Option<u64>, part: Option<u64>) -> Option<u64> {
    match (count, part) {
        (Some(count), Some(part)) if part > count => Some(count.saturating_add(part)),
        _ => count,
    }
}

//! Turns the body of a successful response into [`EndpointEvent`]s.
//!
//! The body is one JSON document or a stream of server-sent events. Servers set `Content-Type`
//! carelessly, so the first byte decides which.

use std::io::{self, BufRead};

use serde_json::{Value, json};

use super::chunk;
use super::event::EndpointEvent;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// A failure quotes this much of an event that cannot be read.
const MAX_QUOTED_CHARS: usize = 300;

pub fn read_response_body(
    mut body: impl BufRead,
    lang: Lang,
    send: &mut dyn FnMut(EndpointEvent),
) -> io::Result<()> {
    let is_chat_completion = match peek_past_padding(&mut body)? {
        Some(b'{') => read_json_document(body, send)?,
        Some(_) => read_event_stream(body, send)?,
        // The supervisor gets no end of the reply, and so reports that it has broken off.
        None => return Ok(()),
    };
    if !is_chat_completion {
        let message = say!("chat.not_chat").text(lang);
        send(RunnerFailure::new(FailureCause::ApiError, &message).into());
    }
    Ok(())
}

/// Skips a byte order mark, and the white space with which a gateway keeps the connection open.
/// Returns the next byte without consuming it.
fn peek_past_padding(body: &mut impl BufRead) -> io::Result<Option<u8>> {
    while let Some(&byte) = body.fill_buf()?.first() {
        if !byte.is_ascii_whitespace() && !BYTE_ORDER_MARK.contains(&byte) {
            return Ok(Some(byte));
        }
        body.consume(1);
    }
    Ok(None)
}

/// Returns whether the body was a chat completion or an error.
fn read_json_document(body: impl BufRead, send: &mut dyn FnMut(EndpointEvent)) -> io::Result<bool> {
    match serde_json::from_reader::<_, Value>(body) {
        Ok(reply) if reply["choices"].is_array() || chunk::parse_error(&reply).is_some() => {
            send(EndpointEvent::Whole(reply));
            Ok(true)
        }
        Err(error) if error.is_io() || error.is_eof() => Err(error.into()),
        _ => Ok(false),
    }
}

/// Returns whether the body had any server-sent events.
fn read_event_stream(body: impl BufRead, send: &mut dyn FnMut(EndpointEvent)) -> io::Result<bool> {
    let mut has_events = false;
    // These two describe the event that is being read. An empty line ends it.
    let mut data = String::new();
    let mut is_error = false;
    for line in body.lines() {
        let line = line?;
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.trim();
        let is_comment = line.starts_with(':');
        has_events |= is_comment || matches!(field, "data" | "event" | "error");

        match field {
            "event" => is_error = value == "error",
            "data" if value == "[DONE]" => {
                send_event_data(&data, is_error, send);
                send(EndpointEvent::Ended {});
                return Ok(true);
            }
            // A line that is a whole chunk is sent at once, since some servers omit the empty line.
            "data" => match serde_json::from_str(value) {
                Ok(chunk @ Value::Object(_)) if data.is_empty() && !is_error => {
                    send(EndpointEvent::Chunk(chunk))
                }
                _ => data += value,
            },
            // Some versions of llama.cpp send their errors in a field of their own.
            "error" => send_event_data(value, true, send),
            _ if line.is_empty() => {
                send_event_data(&data, is_error, send);
                data.clear();
                is_error = false;
            }
            _ => {}
        }
    }
    send_event_data(&data, is_error, send);
    Ok(has_events)
}

/// Sends an event that is an error, has several lines, or is not JSON.
fn send_event_data(data: &str, is_error: bool, send: &mut dyn FnMut(EndpointEvent)) {
    if data.is_empty() {
        return;
    }
    let event = match serde_json::from_str::<Value>(data) {
        Ok(error) if is_error && chunk::parse_error(&error).is_none() => {
            EndpointEvent::Chunk(json!({ "error": error }))
        }
        Ok(chunk @ Value::Object(_)) => EndpointEvent::Chunk(chunk),
        _ if is_error => EndpointEvent::Chunk(json!({ "error": data })),
        // An event that cannot be read may have held a part of the answer, so the call fails.
        _ => {
            let message = format!("data: {}", truncate_chars(data, MAX_QUOTED_CHARS));
            RunnerFailure::new(FailureCause::Unavailable, &message).into()
        }
    };
    send(event);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    fn events(body: &str, capacity: usize) -> Vec<EndpointEvent> {
        let mut events = Vec::new();
        let body = io::BufReader::with_capacity(capacity, body.as_bytes());
        read_response_body(body, Lang::En, &mut |event| events.push(event)).unwrap();
        events
    }

    #[test]
    fn an_error_is_found_in_each_form_of_event() {
        for body in [
            "event: error\ndata: {\"message\":\"no\"}\n\n",
            "error: {\"message\":\"no\"}\n\n",
        ] {
            assert_eq!(
                events(body, 64),
                [EndpointEvent::Chunk(
                    json!({ "error": { "message": "no" } })
                )],
                "{body}"
            );
        }
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn each_chunk_arrives_however_the_stream_is_laid_out(
            texts in prop::collection::vec("[a한 :\n\"]{0,6}", 0..4),
            start in "(\u{feff})?(\n|: ping\n\n)?",
            end in "\r?\n",
            is_folded: bool,
            capacity in 1..9usize,
        ) {
            let chunks: Vec<Value> =
                texts.iter().map(|text| json!({ "a": { "text": text } })).collect();
            let mut body = start;
            for chunk in &chunks {
                let data = if is_folded { format!("{chunk:#}") } else { chunk.to_string() };
                body.extend(data.lines().map(|line| format!("data: {line}{end}")));
                body += &end;
            }
            let mut expected: Vec<_> = chunks.into_iter().map(EndpointEvent::Chunk).collect();
            expected.push(EndpointEvent::Ended {});
            prop_assert_eq!(events(&(body + "data:[DONE]"), capacity), expected);
        }
    }
}

//! The body of a successful response, as events. Servers label it carelessly, so its first byte says what it is.

use std::io::{self, BufRead};

use serde_json::{Value, json};

use super::chunk;
use super::event::EndpointEvent;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;

pub fn read_response_body(
    mut body: impl BufRead,
    lang: Lang,
    send: &mut dyn FnMut(EndpointEvent),
) -> io::Result<()> {
    let is_chat = match first_byte(&mut body)? {
        Some(b'{') => read_whole(body, send)?,
        Some(_) => read_events(body, send)?,
        // The supervisor takes a reply with no end for one that has broken off.
        None => true,
    };
    if !is_chat {
        send(RunnerFailure::new(FailureCause::ApiError, &say!("chat.not_chat").text(lang)).into());
    }
    Ok(())
}

/// Skips a byte order mark, and the white space with which a gateway keeps the connection open.
fn first_byte(body: &mut impl BufRead) -> io::Result<Option<u8>> {
    loop {
        match body.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() || "\u{feff}".as_bytes().contains(&byte) => {
                body.consume(1)
            }
            first => return Ok(first),
        }
    }
}

/// Says whether the body was a chat completion.
fn read_whole(body: impl BufRead, send: &mut dyn FnMut(EndpointEvent)) -> io::Result<bool> {
    match serde_json::from_reader::<_, Value>(body) {
        Ok(reply) if reply["choices"].is_array() || chunk::parse_error(&reply).is_some() => {
            send(EndpointEvent::Whole(reply));
            Ok(true)
        }
        Err(error) if error.is_io() || error.is_eof() => Err(error.into()),
        _ => Ok(false),
    }
}

/// Reads server-sent events, and says whether the body had any.
fn read_events(body: impl BufRead, send: &mut dyn FnMut(EndpointEvent)) -> io::Result<bool> {
    let (mut is_stream, mut is_error, mut data) = (false, false, String::new());
    for line in body.lines() {
        let line = line?;
        let (field, value) = line.split_once(':').unwrap_or((&line, ""));
        let value = value.trim();
        is_stream |= matches!(field, "data" | "event" | "error") || line.starts_with(':');
        match field {
            "event" => is_error = value == "error",
            "data" if value == "[DONE]" => {
                send_rest(&data, is_error, send);
                send(EndpointEvent::Ended {});
                return Ok(true);
            }
            // An event is nearly always one line, and some servers put no empty line after it.
            "data" => match serde_json::from_str(value) {
                Ok(chunk @ Value::Object(_)) if data.is_empty() && !is_error => {
                    send(EndpointEvent::Chunk(chunk))
                }
                _ => data += value,
            },
            // llama.cpp has sent its errors in a field of their own.
            "error" => send_rest(value, true, send),
            _ if line.is_empty() => send_rest(
                &std::mem::take(&mut data),
                std::mem::take(&mut is_error),
                send,
            ),
            _ => {}
        }
    }
    send_rest(&data, is_error, send);
    Ok(is_stream)
}

/// Sends an event that is an error, has several lines, or is not JSON. One that cannot be read may have held text.
fn send_rest(data: &str, is_error: bool, send: &mut dyn FnMut(EndpointEvent)) {
    if data.is_empty() {
        return;
    }
    match serde_json::from_str::<Value>(data) {
        Ok(chunk) if is_error && chunk::parse_error(&chunk).is_none() => {
            send(EndpointEvent::Chunk(json!({ "error": chunk })))
        }
        Ok(chunk @ Value::Object(_)) => send(EndpointEvent::Chunk(chunk)),
        _ if is_error => send(EndpointEvent::Chunk(json!({ "error": data }))),
        _ => send(
            RunnerFailure::new(
                FailureCause::Unavailable,
                &format!("data: {}", truncate_chars(data, 300)),
            )
            .into(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn each_chunk_arrives_however_the_stream_is_laid_out(
            texts in prop::collection::vec("[a한 :\n\"]{0,6}", 0..4),
            start in "(\u{feff})?(\n|: ping\n\n)?",
            end in "\r?\n",
            is_folded: bool,
            capacity in 1..9usize,
        ) {
            let chunks: Vec<Value> = texts.iter().map(|text| json!({ "a": { "text": text } })).collect();
            let mut body = start;
            for chunk in &chunks {
                let data = if is_folded { format!("{chunk:#}") } else { chunk.to_string() };
                body.extend(data.lines().map(|line| format!("data: {line}{end}")));
                body += &end;
            }
            let expected: Vec<_> = chunks.into_iter().map(EndpointEvent::Chunk).chain([EndpointEvent::Ended {}]).collect();
            prop_assert_eq!(events(&(body + "data:[DONE]"), capacity), expected);
        }
    }
}

//! The mock's side of HTTP: one call and one response on each connection.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::sync::Mutex;

use serde_json::{Value, json};

use super::protocols::Protocol;
use super::{Call, Reply};

/// How many bytes a [`Reply::Broken`] announces and never sends.
const MISSING_BYTES: usize = 1000;

/// Reads a call, records it in `calls`, and answers it. A call to an unknown path gets a 404 and is
/// not recorded.
pub fn serve(mut stream: TcpStream, calls: &Mutex<Vec<Call>>, reply_to: &dyn Fn(&Call) -> Reply) {
    let mut reader = BufReader::new(&stream);
    let Some(mut call) = read_call(&mut reader) else {
        return;
    };
    let Some(protocol) = Protocol::of_path(&call.path) else {
        Response::error(404, "", "the mock says no").send(&mut stream);
        return;
    };
    record(&mut call, calls);

    let response = match reply_to(&call) {
        Reply::Hang => {
            // The read returns when the client closes the connection.
            let _ = reader.read(&mut [0]);
            return;
        }
        Reply::Error(status, headers, message) => Response::error(status, headers, &message),
        Reply::Raw(content_type, body) => Response::ok(content_type, body),
        Reply::Text(text) if call.body["stream"] != true => Response::completion(&text),
        Reply::Broken(text) => Response {
            missing_bytes: MISSING_BYTES,
            ..Response::event_stream(protocol, &call, &Reply::Dropped(text))
        },
        reply => Response::event_stream(protocol, &call, &reply),
    };
    response.send(&mut stream);
}

/// Returns `None` if the connection ends before the request is complete.
fn read_call(reader: &mut impl BufRead) -> Option<Call> {
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let (request_line, header_lines) = head.split_first()?;
    let path = request_line.split([' ', '?']).nth(1)?.to_owned();
    let headers = header_lines.join("\n").to_lowercase();

    let length = headers
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
        .unwrap_or(0);
    let mut body = vec![0; length];
    reader.read_exact(&mut body).ok()?;

    Some(Call {
        path,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        number: 0,
    })
}

/// Gives the call its number, and adds it to `calls`.
fn record(call: &mut Call, calls: &Mutex<Vec<Call>>) {
    let mut calls = calls.lock().unwrap();
    call.number = calls.len();
    calls.push(call.clone());
}

struct Response {
    status: u16,
    content_type: &'static str,
    /// Further header lines, each ending in `\r\n`.
    headers: &'static str,
    body: String,
    /// How much `Content-Length` overstates the body.
    missing_bytes: usize,
}

impl Response {
    fn ok(content_type: &'static str, body: String) -> Self {
        Self {
            status: 200,
            content_type,
            headers: "",
            body,
            missing_bytes: 0,
        }
    }

    fn error(status: u16, headers: &'static str, message: &str) -> Self {
        let body = json!({ "type": "error", "error": { "type": "error", "message": message } });
        Self {
            status,
            headers,
            ..Self::ok("application/json", body.to_string())
        }
    }

    /// A whole chat completion, for a client that has not asked for a stream.
    fn completion(text: &str) -> Self {
        let message = json!({ "role": "assistant", "content": text });
        let choice = json!({ "index": 0, "message": message, "finish_reason": "stop" });
        let body = json!({ "id": "c", "object": "chat.completion", "choices": [choice] });
        Self::ok("application/json", body.to_string())
    }

    /// The reply as server-sent events.
    fn event_stream(protocol: Protocol, call: &Call, reply: &Reply) -> Self {
        let events = protocol.events(call, reply);
        let mut body: String = events.iter().map(format_event).collect();
        if protocol == Protocol::Chat && !matches!(reply, Reply::Dropped(_)) {
            body += "data: [DONE]\n\n";
        }
        Self::ok("text/event-stream", body)
    }

    /// Writes the response. A client that has gone away is not an error.
    fn send(&self, stream: &mut TcpStream) {
        let Self {
            status,
            content_type,
            headers,
            body,
            missing_bytes,
        } = self;
        let length = body.len() + missing_bytes;
        let _ = write!(
            stream,
            "HTTP/1.1 {status} Mock\r\nContent-Type: {content_type}\r\n\
             Content-Length: {length}\r\nConnection: close\r\n{headers}\r\n{body}"
        );
    }
}

fn format_event(event: &Value) -> String {
    match event["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    }
}

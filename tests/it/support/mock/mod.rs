//! A mock model server on the loopback address.
//!
//! A test gives [`Mock`] the [`Reply`] to each [`Call`], and can read the calls afterwards. The
//! path of a call selects the protocol: chat completions, Anthropic's messages or OpenAI's
//! responses.
//!
//! - `http`: reads a call from a connection, and writes the response.
//! - `protocols`: turns a reply into each protocol's stream of events.

mod http;
mod protocols;

use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::Value;

/// The token counts that each complete stream reports.
pub const TOKENS_IN: u64 = 1200;
pub const TOKENS_OUT: u64 = 34;

/// One HTTP request that the mock has received.
#[derive(Clone)]
pub struct Call {
    pub path: String,
    /// The header lines, in lower case.
    pub headers: String,
    pub body: Value,
    /// How many calls came before this one.
    pub number: usize,
}

/// What the mock answers to a call.
#[derive(Clone)]
pub enum Reply {
    Text(String),
    /// Text that is cut off by the token limit.
    Cut(&'static str),
    /// Text that ends for this reason, in the protocol's own word.
    Ended(&'static str, &'static str),
    /// Text after which the connection is closed.
    Dropped(&'static str),
    /// Like `Dropped`, but the body is shorter than its `Content-Length`, so the client can tell.
    Broken(&'static str),
    /// A call of any tool, by its name and arguments. A name for Codex may be `NAMESPACE.NAME`.
    Tool(&'static str, Value),
    /// A call of the program's own tool for writing a file: the path and the content.
    Write(String, &'static str),
    /// A call of the program's own tool for reading the file at this path.
    Read(String),
    /// The status, further headers, and the error's message.
    Error(u16, &'static str, String),
    /// The content type and the body.
    Raw(&'static str, String),
    /// No response, until the client closes the connection.
    Hang,
}

/// The server. It listens until the test process ends.
pub struct Mock {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    /// An HTTP error with this status.
    pub fn status(status: u16) -> Self {
        Self::Error(status, "", "the mock says no".into())
    }
}

/// Every string in a JSON value, each followed by a newline.
fn all_strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(all_strings).collect(),
        Value::Object(fields) => fields.values().map(all_strings).collect(),
        _ => String::new(),
    }
}

impl Call {
    /// All the text that the model is given, its system prompt included.
    pub fn text(&self) -> String {
        ["system", "instructions", "messages", "input"]
            .iter()
            .map(|key| all_strings(&self.body[key]))
            .collect()
    }

    /// How many tool results follow Sophie's latest prompt, which has the heading "Where you work".
    pub fn tools_used(&self) -> usize {
        let text = self.text();
        let since_prompt = text.rsplit("## Where you work").next().unwrap();
        since_prompt
            .lines()
            .filter(|line| matches!(*line, "tool" | "tool_result" | "function_call_output"))
            .count()
    }
}

impl Mock {
    /// Starts a server that answers each call with what `reply` returns for it.
    pub fn new(reply: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            calls: Arc::default(),
        };

        let calls = mock.calls.clone();
        let reply = Arc::new(reply);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let calls = calls.clone();
                let reply = reply.clone();
                std::thread::spawn(move || http::serve(stream, &calls, &*reply));
            }
        });
        mock
    }

    /// Starts a server that gives the same reply to every call.
    pub fn always(reply: Reply) -> Self {
        Self::new(move |_| reply.clone())
    }

    /// Gives the replies in order, and then the last one again.
    pub fn in_turn(replies: &[Reply]) -> Self {
        let replies = replies.to_vec();
        Self::new(move |call| replies[call.number.min(replies.len() - 1)].clone())
    }

    /// The calls so far, in order.
    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

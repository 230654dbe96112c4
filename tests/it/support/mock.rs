//! A model on the loopback address. It speaks chat completions, Anthropic's messages and OpenAI's responses.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub const TOKENS_IN: u64 = 1200;
pub const TOKENS_OUT: u64 = 34;

#[derive(Clone)]
pub struct Call {
    pub path: String,
    /// In lower case.
    pub headers: String,
    pub body: Value,
    /// How many calls came before it.
    pub number: usize,
}

#[derive(Clone)]
pub enum Reply {
    Text(String),
    /// Text that the token limit has ended.
    Cut(&'static str),
    /// Text that ends for this reason, in the protocol's own word.
    Ended(&'static str, &'static str),
    /// Text after which the connection is closed.
    Dropped(&'static str),
    /// The same, where the client can tell that the body is not complete.
    Broken(&'static str),
    /// A call of any tool, by its name and arguments. Codex's may be `NAMESPACE.NAME`.
    Tool(&'static str, Value),
    /// A call of the program's own tool for writing or reading a file.
    Write(String, &'static str),
    Read(String),
    /// The status, further headers, and the error's message.
    Error(u16, &'static str, String),
    /// The content type and the body.
    Raw(&'static str, String),
    Hang,
}

pub struct Mock {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Reply {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn status(status: u16) -> Self {
        Self::Error(status, "", "the mock says no".into())
    }
}

fn strings(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(strings).collect(),
        Value::Object(fields) => fields.values().map(strings).collect(),
        _ => String::new(),
    }
}

impl Call {
    /// All the text that the model is given, its system prompt included.
    pub fn text(&self) -> String {
        ["system", "instructions", "messages", "input"]
            .iter()
            .map(|key| strings(&self.body[key]))
            .collect()
    }

    /// How many tools have run since the latest request of Sophie's.
    pub fn tools_used(&self) -> usize {
        let text = self.text();
        let since = text.rsplit("## Where you work").next().unwrap();
        since
            .lines()
            .filter(|line| matches!(*line, "tool" | "tool_result" | "function_call_output"))
            .count()
    }
}

impl Mock {
    pub fn new(reply: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            calls: Arc::default(),
        };
        let (calls, reply) = (mock.calls.clone(), Arc::new(reply));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (calls, reply) = (calls.clone(), reply.clone());
                std::thread::spawn(move || serve(stream, &calls, &*reply));
            }
        });
        mock
    }

    pub fn always(reply: Reply) -> Self {
        Self::new(move |_| reply.clone())
    }

    /// Gives the replies in order, and then the last one again.
    pub fn in_turn(replies: &[Reply]) -> Self {
        let replies = replies.to_vec();
        Self::new(move |call| replies[call.number.min(replies.len() - 1)].clone())
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }
}

fn serve(
    mut stream: TcpStream,
    calls: &Mutex<Vec<Call>>,
    reply: &dyn Fn(&Call) -> Reply,
) -> Option<()> {
    let mut reader = BufReader::new(stream.try_clone().ok()?);
    let head: Vec<String> = reader
        .by_ref()
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let (path, headers) = (
        head.first()?.split([' ', '?']).nth(1)?.to_owned(),
        head[1..].join("\n").to_lowercase(),
    );
    let length = headers
        .lines()
        .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())
        .unwrap_or(0);
    let mut bytes = vec![0; length];
    reader.read_exact(&mut bytes).ok()?;
    let mut call = Call {
        path,
        headers,
        body: serde_json::from_slice(&bytes).unwrap_or_default(),
        number: 0,
    };
    let protocol: Option<fn(&Call, &Reply) -> Vec<Value>> = match call.path.rsplit('/').next()? {
        "completions" => Some(chat),
        "messages" => Some(messages),
        "responses" => Some(responses),
        _ => None,
    };
    let reply = protocol.map_or(Reply::status(404), |_| {
        let mut calls = calls.lock().unwrap();
        call.number = calls.len();
        calls.push(call.clone());
        drop(calls);
        reply(&call)
    });
    let (reply, unsent) = match reply {
        Reply::Broken(text) => (Reply::Dropped(text), 1000),
        whole => (whole, 0),
    };
    let (status, extra, kind, body) = match reply {
        // It lasts until the client goes away.
        Reply::Hang => return reader.read(&mut [0]).ok().map(drop),
        Reply::Error(status, extra, message) => (
            status,
            extra,
            "application/json",
            json!({ "type": "error", "error": { "type": "error", "message": message } })
                .to_string(),
        ),
        Reply::Raw(kind, body) => (200, "", kind, body),
        Reply::Text(text) if call.body["stream"] != true => {
            let choice = json!({ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": "stop" });
            (
                200,
                "",
                "application/json",
                json!({ "id": "c", "object": "chat.completion", "choices": [choice] }).to_string(),
            )
        }
        reply => {
            let line = |event: &Value| {
                event["type"]
                    .as_str()
                    .map(|name| format!("event: {name}\n"))
                    .unwrap_or_default()
                    + &format!("data: {event}\n\n")
            };
            let is_dropped = matches!(reply, Reply::Dropped(_));
            let end = if call.path.ends_with("completions") && !is_dropped {
                "data: [DONE]\n\n"
            } else {
                ""
            };
            (
                200,
                "",
                "text/event-stream",
                protocol?(&call, &reply)
                    .iter()
                    .map(line)
                    .collect::<String>()
                    + end,
            )
        }
    };
    write!(stream, "HTTP/1.1 {status} Mock\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n{extra}\r\n{body}", body.len() + unsent).ok()
}

fn chat(call: &Call, reply: &Reply) -> Vec<Value> {
    let tool = |name: &str, args: Value| {
        let function = json!({ "name": name, "arguments": args.to_string() });
        (
            vec![
                json!({ "role": "assistant", "tool_calls": [{ "index": 0, "id": format!("call_{}", call.number), "type": "function", "function": function }] }),
            ],
            "tool_calls",
        )
    };
    let pieces = |text: &str| {
        text.chars()
            .collect::<Vec<_>>()
            .chunks(7)
            .map(|piece| json!({ "role": "assistant", "content": String::from_iter(piece) }))
            .collect()
    };
    let (deltas, finish) = match reply {
        Reply::Write(path, content) => {
            tool("write_file", json!({ "path": path, "content": content }))
        }
        Reply::Read(path) => tool("read_file", json!({ "path": path })),
        Reply::Tool(name, args) => tool(name, args.clone()),
        Reply::Cut(text) => (pieces(text), "length"),
        Reply::Ended(text, reason) => (pieces(text), *reason),
        Reply::Dropped(text) => {
            return chat(call, &Reply::text(text))
                .into_iter()
                .take(text.chars().count().div_ceil(7))
                .collect();
        }
        Reply::Text(text) => (pieces(text), "stop"),
        _ => unreachable!(),
    };
    let chunk = |choices: Value, usage: Value| json!({ "id": "c", "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": choices, "usage": usage });
    let parts = deltas
        .into_iter()
        .map(|delta| (delta, None))
        .chain([(json!({}), Some(finish))]);
    let parts = parts.map(|(delta, finish)| {
        chunk(
            json!([{ "index": 0, "delta": delta, "finish_reason": finish }]),
            Value::Null,
        )
    });
    parts.chain([chunk(json!([]), json!({ "prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT }))]).collect()
}

fn messages(call: &Call, reply: &Reply) -> Vec<Value> {
    let tool = |name: &str, input: Value| {
        let block = json!({ "type": "tool_use", "id": format!("toolu_{}", call.number), "name": name, "input": {} });
        (
            block,
            json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            "tool_use",
        )
    };
    let words = |text: &str, stop: &'static str| {
        (
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": text }),
            stop,
        )
    };
    let (block, delta, stop) = match reply {
        Reply::Write(path, content) => {
            tool("Write", json!({ "file_path": path, "content": content }))
        }
        Reply::Read(path) => tool("Read", json!({ "file_path": path })),
        Reply::Tool(name, input) => tool(name, input.clone()),
        Reply::Text(text) => words(text, "end_turn"),
        Reply::Cut(text) => words(text, "max_tokens"),
        Reply::Ended(text, reason) => words(text, reason),
        Reply::Dropped(text) => {
            return messages(call, &Reply::text(text))
                .into_iter()
                .take(4)
                .collect();
        }
        _ => unreachable!(),
    };
    let usage = json!({ "input_tokens": TOKENS_IN, "output_tokens": 1 });
    let message = json!({ "id": format!("msg_{}", call.number), "type": "message", "role": "assistant", "model": call.body["model"], "content": [], "usage": usage });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": TOKENS_OUT } }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses(call: &Call, reply: &Reply) -> Vec<Value> {
    let tool = |name: &str, arguments: &Value| {
        let (namespace, name) = name
            .split_once('.')
            .map_or((None, name), |(space, name)| (Some(space), name));
        json!({ "type": "function_call", "call_id": format!("call_{}", call.number), "namespace": namespace, "name": name, "arguments": arguments.to_string() })
    };
    let shell = |line: String| tool("exec_command", &json!({ "cmd": line, "login": false }));
    let words = |text: &str| json!({ "type": "message", "role": "assistant", "id": format!("m{}", call.number), "content": [{ "type": "output_text", "text": text }] });
    let (item, incomplete) = match reply {
        Reply::Write(path, content) => (shell(format!("printf '{content}' > '{path}'")), None),
        Reply::Read(path) => (shell(format!("cat '{path}'")), None),
        Reply::Tool(name, arguments) => (tool(name, arguments), None),
        Reply::Text(text) => (words(text), None),
        Reply::Cut(text) => (words(text), Some("max_output_tokens")),
        Reply::Ended(text, reason) => (words(text), Some(*reason)),
        Reply::Dropped(text) => {
            return responses(call, &Reply::text(text))
                .into_iter()
                .take(2)
                .collect();
        }
        _ => unreachable!(),
    };
    let usage = json!({ "input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT, "total_tokens": TOKENS_IN + TOKENS_OUT });
    let end = match incomplete {
        Some(reason) => {
            json!({ "type": "response.incomplete", "response": { "id": "r", "usage": usage, "incomplete_details": { "reason": reason } } })
        }
        None => json!({ "type": "response.completed", "response": { "id": "r", "usage": usage } }),
    };
    vec![
        json!({ "type": "response.created", "response": { "id": "r" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        end,
    ]
}

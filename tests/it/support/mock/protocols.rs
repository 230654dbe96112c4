//! The events that each of the mock's three protocols streams for a reply.

use serde_json::{Value, json};

use super::{Call, Reply, TOKENS_IN, TOKENS_OUT};

/// Chat completions stream a text in pieces of this many characters.
const PIECE_CHARS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Protocol {
    /// Chat completions, which Hermes and the endpoint runner use.
    Chat,
    /// Anthropic's messages, which Claude Code uses.
    Messages,
    /// OpenAI's responses, which Codex uses.
    Responses,
}

impl Protocol {
    pub fn of_path(path: &str) -> Option<Self> {
        match path.rsplit('/').next()? {
            "completions" => Some(Self::Chat),
            "messages" => Some(Self::Messages),
            "responses" => Some(Self::Responses),
            _ => None,
        }
    }

    /// The events for a reply that is text or a tool call.
    pub fn events(self, call: &Call, reply: &Reply) -> Vec<Value> {
        if let Reply::Dropped(text) = reply {
            // Every protocol closes a stream with events that give the reason and the usage.
            let closing_events = match self {
                Self::Chat | Self::Messages => 2,
                Self::Responses => 1,
            };
            let mut events = self.events(call, &Reply::text(text));
            events.truncate(events.len() - closing_events);
            return events;
        }
        match self {
            Self::Chat => chat_events(call, reply),
            Self::Messages => messages_events(call, reply),
            Self::Responses => responses_events(call, reply),
        }
    }
}

fn chat_events(call: &Call, reply: &Reply) -> Vec<Value> {
    let tool = |name: &str, arguments: &Value| {
        (vec![chat_tool_delta(call, name, arguments)], "tool_calls")
    };
    let (deltas, finish_reason) = match reply {
        Reply::Write(path, content) => {
            tool("write_file", &json!({ "path": path, "content": content }))
        }
        Reply::Read(path) => tool("read_file", &json!({ "path": path })),
        Reply::Tool(name, arguments) => tool(name, arguments),
        Reply::Text(text) => (chat_text_deltas(text), "stop"),
        Reply::Cut(text) => (chat_text_deltas(text), "length"),
        Reply::Ended(text, reason) => (chat_text_deltas(text), *reason),
        _ => unreachable!(),
    };

    let mut events = Vec::new();
    for delta in deltas {
        let choices = json!([{ "index": 0, "delta": delta, "finish_reason": null }]);
        events.push(chat_chunk(&choices, &Value::Null));
    }
    let choices = json!([{ "index": 0, "delta": {}, "finish_reason": finish_reason }]);
    events.push(chat_chunk(&choices, &Value::Null));
    let usage = json!({
        "prompt_tokens": TOKENS_IN,
        "completion_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    });
    events.push(chat_chunk(&json!([]), &usage));
    events
}

fn chat_text_deltas(text: &str) -> Vec<Value> {
    let chars: Vec<char> = text.chars().collect();
    chars
        .chunks(PIECE_CHARS)
        .map(|piece| json!({ "role": "assistant", "content": String::from_iter(piece) }))
        .collect()
}

fn chat_tool_delta(call: &Call, name: &str, arguments: &Value) -> Value {
    json!({
        "role": "assistant",
        "tool_calls": [{
            "index": 0,
            "id": format!("call_{}", call.number),
            "type": "function",
            "function": { "name": name, "arguments": arguments.to_string() },
        }],
    })
}

fn chat_chunk(choices: &Value, usage: &Value) -> Value {
    json!({
        "id": "c",
        "object": "chat.completion.chunk",
        "created": 1,
        "model": "mock",
        "choices": choices,
        "usage": usage,
    })
}

/// The only content block of a message in Anthropic's protocol.
struct Block {
    /// The block as it is announced, without its content.
    start: Value,
    delta: Value,
    stop_reason: &'static str,
}

impl Block {
    fn text(text: &str, stop_reason: &'static str) -> Self {
        Self {
            start: json!({ "type": "text", "text": "" }),
            delta: json!({ "type": "text_delta", "text": text }),
            stop_reason,
        }
    }

    fn tool_use(call: &Call, name: &str, input: &Value) -> Self {
        let id = format!("toolu_{}", call.number);
        Self {
            start: json!({ "type": "tool_use", "id": id, "name": name, "input": {} }),
            delta: json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
            stop_reason: "tool_use",
        }
    }
}

fn messages_events(call: &Call, reply: &Reply) -> Vec<Value> {
    let block = match reply {
        Reply::Write(path, content) => {
            let input = json!({ "file_path": path, "content": content });
            Block::tool_use(call, "Write", &input)
        }
        Reply::Read(path) => Block::tool_use(call, "Read", &json!({ "file_path": path })),
        Reply::Tool(name, input) => Block::tool_use(call, name, input),
        Reply::Text(text) => Block::text(text, "end_turn"),
        Reply::Cut(text) => Block::text(text, "max_tokens"),
        Reply::Ended(text, reason) => Block::text(text, reason),
        _ => unreachable!(),
    };
    let message = json!({
        "id": format!("msg_{}", call.number),
        "type": "message",
        "role": "assistant",
        "model": call.body["model"],
        "content": [],
        "usage": { "input_tokens": TOKENS_IN, "output_tokens": 1 },
    });
    vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block.start }),
        json!({ "type": "content_block_delta", "index": 0, "delta": block.delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({
            "type": "message_delta",
            "delta": { "stop_reason": block.stop_reason },
            "usage": { "output_tokens": TOKENS_OUT },
        }),
        json!({ "type": "message_stop" }),
    ]
}

fn responses_events(call: &Call, reply: &Reply) -> Vec<Value> {
    let shell = |line: String| {
        function_call_item(
            call,
            "exec_command",
            &json!({ "cmd": line, "login": false }),
        )
    };
    let (item, incomplete_reason) = match reply {
        Reply::Write(path, content) => (shell(format!("printf '{content}' > '{path}'")), None),
        Reply::Read(path) => (shell(format!("cat '{path}'")), None),
        Reply::Tool(name, arguments) => (function_call_item(call, name, arguments), None),
        Reply::Text(text) => (message_item(call, text), None),
        Reply::Cut(text) => (message_item(call, text), Some("max_output_tokens")),
        Reply::Ended(text, reason) => (message_item(call, text), Some(*reason)),
        _ => unreachable!(),
    };
    let usage = json!({
        "input_tokens": TOKENS_IN,
        "output_tokens": TOKENS_OUT,
        "total_tokens": TOKENS_IN + TOKENS_OUT,
    });
    let end = match incomplete_reason {
        Some(reason) => json!({
            "type": "response.incomplete",
            "response": { "id": "r", "usage": usage, "incomplete_details": { "reason": reason } },
        }),
        None => json!({ "type": "response.completed", "response": { "id": "r", "usage": usage } }),
    };
    vec![
        json!({ "type": "response.created", "response": { "id": "r" } }),
        json!({ "type": "response.output_item.done", "item": item }),
        end,
    ]
}

fn message_item(call: &Call, text: &str) -> Value {
    json!({
        "type": "message",
        "role": "assistant",
        "id": format!("m{}", call.number),
        "content": [{ "type": "output_text", "text": text }],
    })
}

/// `full_name` is `NAME` or `NAMESPACE.NAME`.
fn function_call_item(call: &Call, full_name: &str, arguments: &Value) -> Value {
    let (namespace, name) = match full_name.split_once('.') {
        Some((namespace, name)) => (Some(namespace), name),
        None => (None, full_name),
    };
    json!({
        "type": "function_call",
        "call_id": format!("call_{}", call.number),
        "namespace": namespace,
        "name": name,
        "arguments": arguments.to_string(),
    })
}

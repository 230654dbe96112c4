//! The hub's model, which `hub.runner` names. It reads a request before the task starts, and sums up
//! the result.
//!
//! | Job | File |
//! |---|---|
//! | One call, within the budgets and on record | `call` |
//! | What the model is told about a request | `reading_prompt` |
//! | What it may say about one | [`reading`] |
//! | The first two lines of a report | [`summary`] |
//!
//! Only a dispatcher asks about a task, and never while it holds the task's lock. The answer is left
//! in the task's job folder.

pub mod call;
pub mod reading;
mod reading_prompt;
pub mod summary;

use serde_json::{Deserializer, Value};

use crate::base::json::to_unquoted_text;
use crate::base::text::{escape_for_terminal_line, truncate_chars};

/// Only this much of a reply is read, since a search for an object may read it many times over.
const MAX_REPLY_BYTES: usize = 64 << 10;
const MAX_TEXT_CHARS: usize = 300;
const MAX_ITEMS: usize = 12;
/// What models write in a field that they mean to leave empty.
const NOTHING: [&str; 6] = ["", "-", "none", "null", "n/a", "없음"];

/// Returns the last object of the reply that has `key`. What comes before it may be the model's
/// thinking, and any words or fences may stand around it.
fn find_object(reply: &str, key: &str) -> Option<Value> {
    let mut rest = &reply[..reply.floor_char_boundary(MAX_REPLY_BYTES)];
    let mut last = None;
    while let Some(start) = rest.find('{') {
        let mut values = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(object)) if object.get(key).is_some() => {
                last = Some(object);
                rest = &rest[start + values.byte_offset()..];
            }
            _ => rest = &rest[start + 1..],
        }
    }
    last
}

/// Returns a field's texts, whether it is one value or a list. Each becomes one short line, so that
/// none can pass for a part of a brief.
fn texts_of(field: &Value) -> Vec<String> {
    let mut texts = Vec::new();
    for value in items_of(field)
        .iter()
        .filter(|value| value.is_string() || value.is_number())
    {
        let text = to_unquoted_text(value);
        if !NOTHING.contains(&text.trim().to_lowercase().as_str()) {
            texts.push(escape_for_terminal_line(&truncate_chars(
                text.trim(),
                MAX_TEXT_CHARS,
            )));
        }
    }
    texts
}

fn text_of(field: &Value) -> Option<String> {
    Some(texts_of(field).join(", ")).filter(|text| !text.is_empty())
}

fn items_of(field: &Value) -> &[Value] {
    match field {
        Value::Array(items) => &items[..items.len().min(MAX_ITEMS)],
        Value::Null => &[],
        one => std::slice::from_ref(one),
    }
}

/// Fills a prompt's `{name}` places in one pass, so that no value can have a place of its own.
fn fill_template(template: &str, values: &[(&str, String)]) -> String {
    let mut text = String::new();
    for (index, part) in template.split('{').enumerate() {
        let place = part.split_once('}').and_then(|(name, rest)| {
            let (_, value) = values.iter().find(|(known, _)| *known == name)?;
            Some(format!("{value}{rest}"))
        });
        match place {
            Some(filled) => text += &filled,
            None if index == 0 => text += part,
            None => text += &format!("{{{part}"),
        }
    }
    text
}

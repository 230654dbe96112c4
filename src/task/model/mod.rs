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

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

/// Only this much of a reply is read, since a search for an object may read it many times over.
const MAX_REPLY_BYTES: usize = 64 << 10;

/// Returns the first object of the reply that has `key`, whatever words or fences are around it.
fn parse_object<T: DeserializeOwned>(reply: &str, key: &str) -> Option<T> {
    let reply = &reply[..reply.floor_char_boundary(MAX_REPLY_BYTES)];
    let mut objects = reply.match_indices('{').filter_map(|(start, _)| {
        Deserializer::from_str(&reply[start..])
            .into_iter::<Value>()
            .next()?
            .ok()
    });
    let Value::Object(mut fields) = objects.find(|object| object.get(key).is_some())? else {
        return None;
    };
    fields.retain(|_, value| !value.is_null());
    serde_json::from_value(Value::Object(fields)).ok()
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

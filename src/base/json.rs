//! Reads and rewrites JSON objects that other programs write too, and prints JSON safely.
//!
//! [`JsonObject`] finds a key however it is spelt, and keeps unknown keys when it is written back.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use serde_json::{Map, Value};

use super::commit;
use super::error::ParseError;
use super::format_version::{FORMAT_KEY, FORMAT_VERSION, check_format_version};
use super::phrase::say;
use super::text::{has_hidden_chars, is_hidden_char};
use serde::de::DeserializeOwned;
use std::path::Path;

#[derive(Default)]
pub struct JsonObject {
    fields: Map<String, Value>,
    /// Whether the parsed text had Sophie's format version in it.
    is_written_by_sophie: bool,
}

impl JsonObject {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let Value::Object(fields) = serde_json::from_str(text)? else {
            return Err(say!("problem.not_an_object").into());
        };
        if let Some(version) = fields.get(FORMAT_KEY) {
            // A version that is not a number is refused like a later one.
            check_format_version(version.as_u64().unwrap_or(u64::MAX))?;
        }
        Ok(Self {
            is_written_by_sophie: fields.contains_key(FORMAT_KEY),
            fields,
        })
    }

    /// Returns the value of the first of `keys` that has one other than `null`.
    ///
    /// If no key matches exactly, other spellings count: `request_id` also finds `requestId`.
    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        for key in keys {
            if let Some(value) = self.fields.get(*key)
                && !value.is_null()
            {
                return Some(value);
            }
        }
        // Sophie spells each key in one way, so its own files need no second search.
        if self.is_written_by_sophie {
            return None;
        }
        for key in keys {
            if let Some((_, value)) = self.fields.iter().find(|(name, _)| is_same_key(name, key))
                && !value.is_null()
            {
                return Some(value);
            }
        }
        None
    }

    /// Like [`Self::get`], for a string. The string is trimmed, and a blank one counts as none.
    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        let text = self.get(keys)?.as_str()?.trim();
        if text.is_empty() { None } else { Some(text) }
    }

    /// Like [`Self::get`], for a whole number that fits in `T`.
    pub fn number<T: TryFrom<i64>>(&self, keys: &[&str]) -> Option<T> {
        as_whole_number(self.get(keys)?)?.try_into().ok()
    }

    pub fn is_written_by_sophie(&self) -> bool {
        self.is_written_by_sophie
    }

    /// Sets the format version and the fields of `value`, and keeps all other fields.
    pub fn with_fields(mut self, value: &impl Serialize) -> Self {
        self.fields.insert(FORMAT_KEY.into(), FORMAT_VERSION.into());
        self.fields.extend(to_fields(value));
        self
    }

    /// Like [`Self::with_fields`], but returns the text of a file.
    pub fn render_with_fields(self, value: &impl Serialize) -> String {
        format!("{:#}\n", self.with_fields(value).into_value())
    }

    pub fn into_value(self) -> Value {
        Value::Object(self.fields)
    }
}

/// Whether two keys differ only in case and punctuation.
fn is_same_key(a: &str, b: &str) -> bool {
    key_letters(a).eq(key_letters(b))
}

fn key_letters(key: &str) -> impl Iterator<Item = char> {
    key.chars()
        .filter(|c| c.is_alphanumeric())
        .map(|c| c.to_ascii_lowercase())
}

/// Reads `2`, `2.0` and `"2"` alike as 2.
pub fn as_whole_number(value: &Value) -> Option<i64> {
    if let Some(number) = value.as_i64() {
        return Some(number);
    }
    let text = to_unquoted_text(value);
    let text = text.trim();
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if fraction.bytes().any(|digit| digit != b'0') {
        return None;
    }
    whole.parse().ok()
}

/// Returns a string's own text, and any other value as JSON. So `2` and `"2"` give the same.
pub fn to_unquoted_text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => Cow::Borrowed(text),
        _ => Cow::Owned(value.to_string()),
    }
}

/// Returns the fields of `value`, or no fields if it does not serialise as an object.
fn to_fields(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::to_value(value) {
        Ok(Value::Object(fields)) => fields,
        _ => Map::new(),
    }
}

/// Serialises `value` on one line that is safe to print. Plain JSON escapes only the ASCII control
/// characters, but a terminal also obeys the C1 controls and direction overrides.
pub fn to_terminal_safe_json(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(escape_hidden_chars)
}

/// Replaces each hidden character with its `\uXXXX` escape. `json` must be on one line.
pub fn escape_hidden_chars(json: String) -> String {
    if !has_hidden_chars(&json) {
        return json;
    }
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if is_hidden_char(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(escaped, "\\u{unit:04x}");
            }
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Parses a file that only Sophie writes.
pub fn parse_as<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    Ok(serde_json::from_value(
        JsonObject::parse(text)?.into_value(),
    )?)
}

/// Writes a file that only Sophie writes, durably.
pub fn write_json(path: &Path, value: &impl Serialize) -> super::error::Result<()> {
    commit::replace_file(path, JsonObject::default().render_with_fields(value))
}

//! Edits a JSON object, and keeps the text of every member that is not edited.
//!
//! Other programs write the object too. Parsing and printing it again would respell their numbers:
//! `1.10` as `1.1`, and a long id as a rounded float.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

/// A JSON object whose values are kept as the text that they were written in.
#[derive(Default)]
pub struct RawJsonObject {
    members: Vec<RawJsonMember>,
}

struct RawJsonMember {
    key: String,
    /// The key with its quotes and escapes.
    raw_key: String,
    raw_value: String,
}

impl RawJsonObject {
    /// Returns `None` unless the text is a JSON object.
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.trim_start().strip_prefix('{')?.trim_start();
        let mut members = Vec::new();
        while !rest.starts_with('}') {
            let (raw_key, after_key) = split_first_value(rest)?;
            let after_colon = after_key.trim_start().strip_prefix(':')?;
            let (raw_value, after_value) = split_first_value(after_colon)?;
            members.push(RawJsonMember {
                key: serde_json::from_str(raw_key).ok()?,
                raw_key: raw_key.to_owned(),
                raw_value: raw_value.to_owned(),
            });
            rest = after_value.trim_start().trim_start_matches(',');
        }
        Some(Self { members })
    }

    /// Returns the value as it is written. If the key is there twice, the last one counts.
    pub fn get(&self, key: &str) -> Option<&str> {
        let member = self.members.iter().rfind(|member| member.key == key)?;
        Some(&member.raw_value)
    }

    /// Returns each key, with its value as it is written.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.members
            .iter()
            .map(|member| (member.key.as_str(), member.raw_value.as_str()))
    }

    /// Replaces the member's value, or adds the member at the end. `raw_value` must be JSON.
    pub fn set(&mut self, key: &str, raw_value: String) {
        match self.members.iter_mut().rfind(|member| member.key == key) {
            Some(member) => member.raw_value = raw_value,
            None => self.members.push(RawJsonMember {
                key: key.to_owned(),
                raw_key: Value::from(key).to_string(),
                raw_value,
            }),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.members.retain(|member| member.key != key);
    }

    /// Returns the object with one member a line. `margin` is the indentation of its closing brace.
    pub fn to_indented_json(&self, margin: &str) -> String {
        if self.members.is_empty() {
            return "{}".into();
        }
        let lines: Vec<String> = self
            .members
            .iter()
            .map(|member| format!("{margin}  {}: {}", member.raw_key, member.raw_value))
            .collect();
        format!("{{\n{}\n{margin}}}", lines.join(",\n"))
    }
}

/// Splits `text` into the JSON value that it begins with, and the rest.
fn split_first_value(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    text.split_at_checked(values.byte_offset())
}

/// Removes the white space outside strings.
pub fn compact_json(json: &str) -> String {
    let mut compact = String::new();
    let mut in_string = false;
    let mut is_escaped = false;
    for c in json.chars() {
        if c == '"' && !is_escaped {
            in_string = !in_string;
        }
        is_escaped = c == '\\' && !is_escaped;
        if in_string || !c.is_whitespace() {
            compact.push(c);
        }
    }
    compact
}

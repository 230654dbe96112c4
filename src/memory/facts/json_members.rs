//! Edits a JSON object that other programs write too, and keeps the text of every member that is not edited.
//!
//! Parsing and printing it again would respell numbers: `1.10` as `1.1`, and a long id as a rounded float.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

struct RawJsonMember {
    key: String,
    written_key: String,
    written_value: String,
}

#[derive(Default)]
pub struct RawJsonObject(Vec<RawJsonMember>);

/// Splits `text` after the JSON value that it begins with.
fn first_value(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_start();
    let mut values = Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    text.split_at_checked(values.byte_offset())
}

/// JSON without the white space between its parts.
pub fn compact_json(json: &str) -> String {
    let (mut compact, mut in_string, mut is_escaped) = (String::new(), false, false);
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

impl RawJsonObject {
    /// None unless the text is a JSON object.
    pub fn parse(text: &str) -> Option<Self> {
        let mut rest = text.trim_start().strip_prefix('{')?.trim_start();
        let mut members = Vec::new();
        while !rest.starts_with('}') {
            let (key, after_key) = first_value(rest)?;
            let (value, after_value) = first_value(after_key.trim_start().strip_prefix(':')?)?;
            members.push(RawJsonMember {
                key: serde_json::from_str(key).ok()?,
                written_key: key.to_owned(),
                written_value: value.to_owned(),
            });
            rest = after_value.trim_start().trim_start_matches(',');
        }
        Some(Self(members))
    }

    /// The value as it is written. Of a key that is there twice, the last counts.
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0
            .iter()
            .rfind(|member| member.key == key)
            .map(|member| member.written_value.as_str())
    }

    /// Each key, with its value as it is written.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0
            .iter()
            .map(|member| (member.key.as_str(), member.written_value.as_str()))
    }

    /// `written_value` is JSON.
    pub fn set(&mut self, key: &str, written_value: String) {
        match self.0.iter_mut().rfind(|member| member.key == key) {
            Some(member) => member.written_value = written_value,
            None => self.0.push(RawJsonMember {
                key: key.to_owned(),
                written_key: Value::from(key).to_string(),
                written_value,
            }),
        }
    }

    pub fn remove(&mut self, key: &str) {
        self.0.retain(|member| member.key != key);
    }

    /// The object with one member a line. `margin` is the indentation of its closing brace.
    pub fn to_indented_json(&self, margin: &str) -> String {
        if self.0.is_empty() {
            return "{}".into();
        }
        let line = |member: &RawJsonMember| {
            format!("{margin}  {}: {}", member.written_key, member.written_value)
        };
        format!(
            "{{\n{}\n{margin}}}",
            self.0.iter().map(line).collect::<Vec<_>>().join(",\n")
        )
    }
}

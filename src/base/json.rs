//! JSON objects that other programs write too. Keys count in any case, and unknown ones are kept.

use serde::Serialize;
use serde_json::{Map, Value};

use super::assets::{FORMAT_KEY, FORMAT_VERSION};
use super::error::ParseError;
use super::phrase::say;
use super::text::{has_hidden_chars, is_hidden_char};

#[derive(Default)]
pub struct JsonObject(Map<String, Value>, bool);

fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars()
            .filter(|c| c.is_alphanumeric())
            .map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// `2`, `2.0` and `"2"` are all 2.
pub fn as_whole_number(value: &Value) -> Option<i64> {
    if let Some(number) = value.as_i64() {
        return Some(number);
    }
    let text = value
        .as_str()
        .map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    whole
        .parse()
        .ok()
        .filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// The fields of two objects as one.
pub fn merge_objects(first: &impl Serialize, second: &impl Serialize) -> Value {
    let fields = |value| {
        if let Ok(Value::Object(fields)) = value {
            fields
        } else {
            Map::new()
        }
    };
    fields(serde_json::to_value(first))
        .into_iter()
        .chain(fields(serde_json::to_value(second)))
        .collect()
}

impl JsonObject {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let Value::Object(map) = serde_json::from_str(text)? else {
            return Err(say!("problem.not_an_object").into());
        };
        if let Some(format) = map.get(FORMAT_KEY) {
            super::assets::check_format_version(format.as_u64().unwrap_or(u64::MAX))?;
        }
        let is_sophies = map.contains_key(FORMAT_KEY);
        Ok(Self(map, is_sophies))
    }

    /// The value of the first of `keys` that has one.
    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        let exact = keys.iter().filter_map(|key| self.0.get(*key));
        // Sophie spells each key in one way.
        let loose = keys
            .iter()
            .filter(|_| !self.is_written_by_sophie())
            .filter_map(|key| Some(self.0.iter().find(|(known, _)| same_key(known, key))?.1));
        exact.chain(loose).find(|value| !value.is_null())
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?
            .as_str()
            .map(str::trim)
            .filter(|text| !text.is_empty())
    }

    pub fn number<T: TryFrom<i64>>(&self, keys: &[&str]) -> Option<T> {
        as_whole_number(self.get(keys)?)?.try_into().ok()
    }

    pub fn is_written_by_sophie(&self) -> bool {
        self.1
    }

    /// The object with the format version and the fields of `value` laid over it.
    pub fn with_fields(mut self, value: &impl Serialize) -> Self {
        self.0.insert(FORMAT_KEY.into(), FORMAT_VERSION.into());
        if let Ok(Value::Object(fields)) = serde_json::to_value(value) {
            self.0.extend(fields);
        }
        self
    }

    /// [`Self::with_fields`], as the text of a file.
    pub fn render_with_fields(self, value: &impl Serialize) -> String {
        format!("{:#}\n", self.with_fields(value).into_value())
    }

    pub fn into_value(self) -> Value {
        Value::Object(self.0)
    }
}

/// JSON escapes only the C0 controls, but a terminal also obeys the C1 ones and direction overrides.
pub fn to_terminal_safe_json(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(escape_hidden_chars)
}

/// JSON on one line, with what [`to_terminal_safe_json`] escapes escaped.
pub fn escape_hidden_chars(json: String) -> String {
    if !has_hidden_chars(&json) {
        return json;
    }
    let escape = |c: char| -> String {
        if is_hidden_char(c) {
            c.encode_utf16(&mut [0; 2])
                .iter()
                .map(|unit| format!("\\u{unit:04x}"))
                .collect()
        } else {
            c.into()
        }
    };
    json.chars().map(escape).collect()
}

//! JSON objects that other programs write too. Keys count in any case, and unknown ones are kept.

use serde::Serialize;
use serde_json::{Map, Value};

use super::error::Flaw;
use super::phrase::say;
use super::text::{has_hidden, is_hidden};
use super::{FORMAT, FORMAT_KEY};

#[derive(Default)]
pub struct Object(Map<String, Value>, bool);

fn same_key(a: &str, b: &str) -> bool {
    fn letters(key: &str) -> impl Iterator<Item = char> {
        key.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(a).eq(letters(b))
}

/// `2`, `2.0` and `"2"` are all 2.
pub fn whole_number(value: &Value) -> Option<i64> {
    if let Some(number) = value.as_i64() {
        return Some(number);
    }
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// The fields of two objects as one.
pub fn merged(first: &impl Serialize, second: &impl Serialize) -> Value {
    let fields = |value| if let Ok(Value::Object(fields)) = value { fields } else { Map::new() };
    fields(serde_json::to_value(first)).into_iter().chain(fields(serde_json::to_value(second))).collect()
}

impl Object {
    pub fn read(text: &str) -> Result<Self, Flaw> {
        let Value::Object(map) = serde_json::from_str(text)? else {
            return Err(say!("problem.not_an_object").into());
        };
        if let Some(format) = map.get(FORMAT_KEY) {
            super::check_format(format.as_u64().unwrap_or(u64::MAX))?;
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
            .filter(|_| !self.is_sophies())
            .filter_map(|key| Some(self.0.iter().find(|(known, _)| same_key(known, key))?.1));
        exact.chain(loose).find(|value| !value.is_null())
    }

    pub fn text(&self, keys: &[&str]) -> Option<&str> {
        self.get(keys)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn number<T: TryFrom<i64>>(&self, keys: &[&str]) -> Option<T> {
        whole_number(self.get(keys)?)?.try_into().ok()
    }

    pub fn is_sophies(&self) -> bool {
        self.1
    }

    /// The object with the format version and the fields of `value` laid over it.
    pub fn and(mut self, value: &impl Serialize) -> Self {
        self.0.insert(FORMAT_KEY.into(), FORMAT.into());
        if let Ok(Value::Object(fields)) = serde_json::to_value(value) {
            self.0.extend(fields);
        }
        self
    }

    /// [`Self::and`], as the text of a file.
    pub fn with(self, value: &impl Serialize) -> String {
        format!("{:#}\n", self.and(value).into_value())
    }

    pub fn into_value(self) -> Value {
        Value::Object(self.0)
    }
}

/// JSON escapes only the C0 controls, but a terminal also obeys the C1 ones and direction overrides.
pub fn inert(value: &impl Serialize) -> serde_json::Result<String> {
    serde_json::to_string(value).map(escaped)
}

/// JSON on one line, with what [`inert`] escapes escaped.
pub fn escaped(json: String) -> String {
    if !has_hidden(&json) {
        return json;
    }
    let escape = |c: char| -> String {
        if is_hidden(c) {
            c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        } else {
            c.into()
        }
    };
    json.chars().map(escape).collect()
}

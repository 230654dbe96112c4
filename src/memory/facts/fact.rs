//! One shared fact: how it is read from its JSON, and how it is shown.

use serde_json::{Map, Value, json};

use super::json_members::{RawJsonObject, compact_json};
use crate::base::json::escape_hidden_chars;
use crate::base::text::to_nfc;
use crate::base::vocabulary::fold_spelling;

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct SharedFact {
    pub key: String,
    pub value: Value,
    /// The value as JSON on one line, with each number as the file spells it.
    #[serde(skip)]
    raw_value: String,
    pub updated_by: Option<String>,
    /// The time as the file spells it.
    pub updated_at: Option<String>,
    pub project: Option<String>,
    /// The step of a task whose worker set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request_id: Option<String>,
    /// The confidential request whose worker set it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidential_to: Option<String>,
    /// The line of the key in the file, or 0 for a fact that was not loaded from it.
    #[serde(skip)]
    pub line: usize,
}

/// A member of the object that describes a fact.
#[derive(Clone, Copy)]
pub enum FactField {
    Value,
    UpdatedBy,
    UpdatedAt,
    Project,
    Request,
    ConfidentialTo,
}

impl SharedFact {
    /// Reads the member `key` of the file. `raw_json` is `json` as the file spells it.
    pub(super) fn from_json(key: &str, json: &Value, raw_json: Option<&str>) -> Self {
        let Some(fields) = fact_fields(json) else {
            return Self::from_value(key, json, raw_json);
        };

        let raw_fields = raw_json.and_then(RawJsonObject::parse).unwrap_or_default();
        let value_key = FactField::Value.key_in(fields);
        let value = fields.get(value_key).unwrap_or(json);
        Self {
            updated_by: FactField::UpdatedBy.text_in(fields),
            updated_at: FactField::UpdatedAt.text_in(fields),
            project: FactField::Project.text_in(fields),
            request_id: FactField::Request.text_in(fields),
            confidential_to: FactField::ConfidentialTo.text_in(fields),
            ..Self::from_value(key, value, raw_fields.get(value_key))
        }
    }

    fn from_value(key: &str, value: &Value, raw_value: Option<&str>) -> Self {
        Self {
            key: to_nfc(key).into(),
            value: value.clone(),
            raw_value: match raw_value {
                Some(raw_value) => compact_json(raw_value),
                None => value.to_string(),
            },
            updated_by: None,
            updated_at: None,
            project: None,
            request_id: None,
            confidential_to: None,
            line: 0,
        }
    }

    /// Returns the value for a person to read: a string without its quotes, and anything else as
    /// the file spells it.
    pub fn value_text(&self) -> &str {
        self.value.as_str().unwrap_or(&self.raw_value)
    }

    /// Returns the fact as JSON on one line. Plain serialising would round a long number.
    pub fn to_json_line(&self) -> String {
        let mut members = RawJsonObject::parse(&json!(self).to_string()).unwrap_or_default();
        members.set("value", self.raw_value.clone());
        escape_hidden_chars(compact_json(&members.to_indented_json("")))
    }

    /// Returns `key = value (who, day)`, on one line.
    pub fn summary_line(&self) -> String {
        let timestamp = self.updated_at.as_deref();
        let day = timestamp.and_then(|timestamp| timestamp.split('T').next());
        let origin = match (self.updated_by.as_deref(), day) {
            (Some(who), Some(day)) => format!(" ({who}, {day})"),
            (Some(only), None) | (None, Some(only)) => format!(" ({only})"),
            (None, None) => String::new(),
        };
        format!("{} = {}{origin}", self.key, self.value_text()).replace(['\n', '\r'], " ")
    }
}

/// Returns the fields of a fact that is written as an object with a `value`. Any other JSON, even
/// an object, is itself the fact's value.
pub fn fact_fields(json: &Value) -> Option<&Map<String, Value>> {
    let fields = json.as_object()?;
    FactField::Value.find_key(fields)?;
    Some(fields)
}

impl FactField {
    /// Returns the key under which `fields` has this field, or else Sophie's own name for it.
    pub fn key_in(self, fields: &Map<String, Value>) -> &str {
        self.find_key(fields).unwrap_or(self.names()[0])
    }

    /// Returns the field's value as text, in which a string has no quotes.
    fn text_in(self, fields: &Map<String, Value>) -> Option<String> {
        match fields.get(self.find_key(fields)?)? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }

    /// Looks for each of the field's names in turn, ignoring letter case and separators.
    fn find_key(self, fields: &Map<String, Value>) -> Option<&str> {
        for name in self.names() {
            let name = fold_spelling(name);
            if let Some(key) = fields.keys().find(|key| fold_spelling(key) == name) {
                return Some(key);
            }
        }
        None
    }

    /// The first name is Sophie's. The others are what scripts write.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Value => &["value", "값"],
            Self::UpdatedBy => &["updated_by", "by", "who", "set_by", "agent", "author"],
            Self::UpdatedAt => &[
                "updated_at",
                "when",
                "at",
                "updated",
                "last_updated",
                "date",
                "timestamp",
            ],
            Self::Project => &["project", "프로젝트"],
            Self::Request => &["set_in"],
            Self::ConfidentialTo => &["confidential_to"],
        }
    }
}

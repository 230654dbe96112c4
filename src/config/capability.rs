//! Something that a project or an agent can be asked to do.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::lenient::{value_as_text, value_as_words};

#[derive(Clone, Debug, PartialEq)]
pub struct Capability {
    /// Such as `trading.stop_bot`. Its words say what it does.
    pub id: String,
    pub hints: Vec<String>,
}

impl Capability {
    pub fn without_hints(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            hints: Vec::new(),
        }
    }
}

/// Reads names, entries with an `id`, and maps from names to hints, alone or in a list.
pub fn deserialize_capabilities<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Capability>, D::Error> {
    Ok(read(&Value::deserialize(deserializer)?))
}

fn read(value: &Value) -> Vec<Capability> {
    match value {
        Value::Array(list) => list.iter().flat_map(read).collect(),
        Value::Object(map) => match map.get("id").or(map.get("name")).and_then(value_as_text) {
            Some(id) => vec![Capability {
                id,
                hints: hints(value),
            }],
            None => map
                .iter()
                .map(|(id, value)| Capability {
                    id: id.clone(),
                    hints: hints(value),
                })
                .collect(),
        },
        _ => value_as_words(value)
            .iter()
            .map(|id| Capability::without_hints(id))
            .collect(),
    }
}

fn hints(value: &Value) -> Vec<String> {
    match value {
        Value::Object(map) => ["intent_hints", "hints"]
            .iter()
            .filter_map(|key| map.get(*key))
            .flat_map(value_as_words)
            .collect(),
        Value::Array(_) | Value::String(_) => value_as_words(value),
        _ => Vec::new(),
    }
}

//! Reads the `capabilities` of a project or an agent: the things that it can be asked to do.

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::lenient::{name_field, value_as_text, value_as_words};

#[derive(Clone, Debug, PartialEq)]
pub struct Capability {
    /// An id such as `trading.stop_bot`, whose words say what the capability does.
    pub id: String,
    /// Words in a request that suggest this capability.
    pub hints: Vec<String>,
}

/// Reads any of these forms, alone or in a list:
///
/// ```yaml
/// stop_bot, start_bot
/// { id: stop_bot, hints: [halt] }
/// { stop_bot: [halt], start_bot: { hints: [launch] } }
/// ```
pub fn deserialize_capabilities<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Capability>, D::Error> {
    Ok(parse_capabilities(&Value::deserialize(deserializer)?))
}

fn parse_capabilities(value: &Value) -> Vec<Capability> {
    match value {
        Value::Array(items) => items.iter().flat_map(parse_capabilities).collect(),
        Value::Object(map) => match name_field(value).and_then(value_as_text) {
            Some(id) => vec![parse_capability(id, value)],
            None => map
                .iter()
                .map(|(id, details)| parse_capability(id.clone(), details))
                .collect(),
        },
        _ => value_as_words(value)
            .into_iter()
            .map(|id| Capability {
                id,
                hints: Vec::new(),
            })
            .collect(),
    }
}

/// `details` is either the hints themselves or a map that has them.
fn parse_capability(id: String, details: &Value) -> Capability {
    let hints = match details {
        Value::Object(map) => ["intent_hints", "hints"]
            .iter()
            .filter_map(|key| map.get(*key))
            .flat_map(value_as_words)
            .collect(),
        Value::Array(_) | Value::String(_) => value_as_words(details),
        _ => Vec::new(),
    };
    Capability { id, hints }
}

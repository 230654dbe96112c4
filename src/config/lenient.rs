//! Reads the registry and the roster in the many shapes in which people write them.
//!
//! The file may be JSON or YAML. Its entries may be a list, a map or a line of names, so these are
//! the same:
//!
//! ```yaml
//! agents: [{ name: nora }, mason]
//! agents: { nora: {}, mason: }
//! agents: nora, mason
//! ```
//!
//! The `deserialize_*` functions are for serde's `deserialize_with` attribute.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::bad_value::BadValue;
use crate::base::error::ParseError;
use crate::base::key_spelling::deserialize_with_loose_keys;
use crate::base::phrase::say;
use crate::base::text::{line_number_at, to_nfc};
use crate::base::vocabulary::{BoolWord, Vocabulary};

/// The limit on the number of agents, and likewise on routes and on projects.
const MAX_ENTRIES: usize = 2000;

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    serde_json::from_str(text).map_err(|error| {
        match BadValue::find_in_message(&error.to_string()) {
            Some(cause) => ParseError::at_line(error.line(), cause),
            None => error.into(),
        }
    })
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    serde_saphyr::from_str(text).map_err(|error| {
        let line = error
            .location()
            .and_then(|location| location.line().try_into().ok());
        let message = error.without_snippet().to_string();
        let cause = BadValue::find_in_message(&message)
            .unwrap_or_else(|| say!("problem.bad_yaml", cause = message));
        ParseError { line, cause }
    })
}

/// An agent, a route or a project. Its name may be one of its fields, or its key in a map.
pub trait NamedEntry: Sized {
    /// The entry's fields as the file has them.
    type Raw: DeserializeOwned + Default;

    /// Validates an entry. `key` is its key in a map, or the bare name that stood for it in a list.
    fn from_raw(key: Option<String>, raw: Self::Raw) -> Result<Self, String>;
}

/// Takes the names that an entry may have, in order of precedence. Returns the first that it does
/// have, and the others as its aliases.
pub fn choose_name(candidates: [Option<String>; 3]) -> Option<(String, Vec<String>)> {
    let mut names = candidates.into_iter().flatten();
    let name = names.next()?;
    Some((name, names.collect()))
}

/// Reads a list of entries or bare names, a map from names to entries, a line of names, or nothing.
pub fn deserialize_entries<'de, D: Deserializer<'de>, T: NamedEntry>(
    deserializer: D,
) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(NamedEntriesVisitor(PhantomData))
}

struct NamedEntriesVisitor<T>(PhantomData<T>);

impl<'de, T: NamedEntry> Visitor<'de> for NamedEntriesVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: Error>(self, names: &str) -> Result<Vec<T>, E> {
        split_list(names)
            .map(|name| T::from_raw(Some(name), T::Raw::default()).map_err(E::custom))
            .collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some(NameOrFields { name, fields }) = list.next_element()? {
            entries.push(T::from_raw(name, fields).map_err(A::Error::custom)?);
        }
        Ok(entries)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<T>, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, NameOrFields { fields, .. })) = map.next_entry()? {
            entries.push(T::from_raw(Some(key), fields).map_err(A::Error::custom)?);
        }
        Ok(entries)
    }
}

/// One entry as written: a bare name with default fields, or fields with no name.
///
/// This has a visitor because serde's `untagged` copies its input, and an error in the copy has no
/// line number. The empty value serves as its own visitor.
#[derive(Default)]
struct NameOrFields<R> {
    name: Option<String>,
    fields: R,
}

impl<'de, R: DeserializeOwned + Default> Deserialize<'de> for NameOrFields<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, R: DeserializeOwned + Default> Visitor<'de> for NameOrFields<R> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name, or keys with values")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(mut self, name: &str) -> Result<Self, E> {
        self.name = Some(name.to_owned());
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, map: A) -> Result<Self, A::Error> {
        self.fields = deserialize_with_loose_keys(map)?;
        Ok(self)
    }
}

/// Reads a value with [`value_as_words`].
pub fn deserialize_words<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    Ok(value_as_words(&Value::deserialize(deserializer)?))
}

/// Reads a value with [`value_as_text`]. Other programs keep other things under the same keys, so a
/// value that is not text is ignored and not refused.
pub fn deserialize_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(value_as_text(&Value::deserialize(deserializer)?))
}

/// Reads any word for true or false. No text counts as false, but an unknown word is refused.
pub fn deserialize_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let Some(text) = deserialize_text(deserializer)? else {
        return Ok(false);
    };
    match BoolWord::from_spelling(&text) {
        Some(word) => Ok(word == BoolWord::True),
        None => Err(D::Error::custom(BadValue::Flag)),
    }
}

/// Returns a string, a number or a boolean as text. A blank string or any other value gives `None`.
pub fn value_as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => normalize(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Returns the items of a list, of one line with commas, or of lists under headings such as `ko`
/// and `en`. A map that has an `id` or a `name` counts as that name.
pub fn value_as_words(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::String(line) => split_list(line).collect(),
        Value::Array(items) => items.iter().flat_map(list_item_as_words).collect(),
        Value::Object(map) => match name_field(value) {
            Some(name) => value_as_words(name),
            None => map.values().flat_map(value_as_words).collect(),
        },
    }
}

/// Like [`value_as_words`], but a string that is already an item of a list is not split at commas.
fn list_item_as_words(item: &Value) -> Vec<String> {
    match value_as_text(item) {
        Some(text) => vec![text],
        None => value_as_words(item),
    }
}

/// Returns the `id` of a map, or else its `name`.
pub fn name_field(entry: &Value) -> Option<&Value> {
    entry.get("id").or(entry.get("name"))
}

fn split_list(line: &str) -> impl Iterator<Item = String> {
    line.split([',', '\n']).filter_map(normalize)
}

/// Trims and composes `text`. Returns `None` if it is blank.
fn normalize(text: &str) -> Option<String> {
    match text.trim() {
        "" => None,
        text => Some(to_nfc(text).into_owned()),
    }
}

/// Refuses a name that is used twice, in any case, and more than [`MAX_ENTRIES`] names. `text` is
/// the file that the names came from.
pub fn check_distinct_names<'a>(
    text: &str,
    names: impl ExactSizeIterator<Item = &'a str>,
) -> Result<(), ParseError> {
    if names.len() > MAX_ENTRIES {
        return Err(say!("problem.many_entries", most = MAX_ENTRIES).into());
    }
    let mut earlier_names = HashSet::new();
    for name in names {
        let is_new = earlier_names.insert(name.to_lowercase());
        if !is_new {
            return Err(ParseError {
                line: last_line_defining(text, name),
                cause: say!("problem.twice", name = name),
            });
        }
    }
    Ok(())
}

/// Returns the number of the last line that gives `name` as an `id` or a `name`.
fn last_line_defining(text: &str, name: &str) -> Option<usize> {
    let as_id = format!("id:{name}");
    let as_name = format!("name:{name}");
    let mut last = None;
    for (index, line) in text.lines().enumerate() {
        let compact = line.replace(['"', '\'', ' '], "");
        let has_definition = compact.contains(&as_id) || compact.contains(&as_name);
        // The second test keeps `id: nora2` from counting for `nora`.
        if has_definition && lines_mentioning(line, name).next().is_some() {
            last = Some(index + 1);
        }
    }
    last
}

/// Returns the numbers of the lines that have `name` as a whole word. This locates an error that
/// shows only after parsing, when positions are no longer known.
pub fn lines_mentioning(text: &str, name: &str) -> impl Iterator<Item = usize> {
    text.match_indices(name)
        .map(|(start, _)| start)
        .filter(|&start| is_whole_word(text, start, start + name.len()))
        .map(|start| line_number_at(text, start))
}

fn is_whole_word(text: &str, start: usize, end: usize) -> bool {
    let is_name_char = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    !text[..start].ends_with(is_name_char) && !text[end..].starts_with(is_name_char)
}

//! The shapes in which people write a registry or a roster: a list or a map, one word or several.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::bad_value::BadValue;
use crate::base::error::ParseError;
use crate::base::key_spelling;
use crate::base::phrase::say;
use crate::base::text::{line_number_at, to_nfc};
use crate::base::vocabulary::{BoolWord, Vocabulary};

/// Of agents, of routes and of projects.
const MOST_ENTRIES: usize = 2000;

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    serde_json::from_str(text).map_err(|error| {
        match BadValue::find_in_message(&error.to_string()) {
            Some(cause) => ParseError::at_line(error.line(), cause),
            None => error.into(),
        }
    })
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, ParseError> {
    serde_saphyr::from_str(text).map_err(|error| ParseError {
        line: error
            .location()
            .and_then(|location| location.line().try_into().ok()),
        cause: BadValue::find_in_message(&error.without_snippet().to_string())
            .unwrap_or_else(|| say!("problem.bad_yaml", cause = error.without_snippet())),
    })
}

/// Something that has a name: under a key of its own, or as its key in a map.
pub trait NamedEntry: Sized {
    type Written: DeserializeOwned + Default;

    fn named(key: Option<String>, written: Self::Written) -> Result<Self, String>;
}

/// A list of entries or of bare names, a map from names to entries, or nothing.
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
        split(names)
            .map(|name| T::named(Some(name), T::Written::default()).map_err(E::custom))
            .collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut all = Vec::new();
        while let Some(NameOrFields(name, written)) = list.next_element()? {
            all.push(T::named(name, written).map_err(A::Error::custom)?);
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<T>, A::Error> {
        let mut all = Vec::new();
        while let Some((key, NameOrFields(_, written))) = map.next_entry()? {
            all.push(T::named(Some(key), written).map_err(A::Error::custom)?);
        }
        Ok(all)
    }
}

/// A bare name, or the keys of an entry. It is read in place, so that a fault keeps its line.
#[derive(Default)]
struct NameOrFields<W>(Option<String>, W);

impl<'de, W: DeserializeOwned + Default> Deserialize<'de> for NameOrFields<W> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, W: DeserializeOwned + Default> Visitor<'de> for NameOrFields<W> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a name, or keys with values")
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_str<E>(self, name: &str) -> Result<Self, E> {
        Ok(Self(Some(name.to_owned()), self.1))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        key_spelling::deserialize_with_loose_keys(map).map(|written| Self(None, written))
    }
}

fn split(line: &str) -> impl Iterator<Item = String> {
    line.split([',', '\n']).filter_map(tidy)
}

fn tidy(text: &str) -> Option<String> {
    Some(to_nfc(text.trim()).into_owned()).filter(|text| !text.is_empty())
}

pub fn value_as_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => tidy(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A list, one line with commas, or lists under headings such as `ko` and `en`.
pub fn value_as_words(value: &Value) -> Vec<String> {
    match value {
        Value::String(line) => split(line).collect(),
        Value::Array(list) => list
            .iter()
            .flat_map(|item| {
                value_as_text(item).map_or_else(|| value_as_words(item), |word| vec![word])
            })
            .collect(),
        Value::Object(map) => match map.get("id").or(map.get("name")) {
            Some(name) => value_as_words(name),
            None => map.values().flat_map(value_as_words).collect(),
        },
        _ => value_as_text(value).into_iter().collect(),
    }
}

pub fn deserialize_words<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<String>, D::Error> {
    Ok(value_as_words(&Value::deserialize(deserializer)?))
}

/// Other programs keep other things under the same keys, so what is not text is passed over.
pub fn deserialize_text<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<String>, D::Error> {
    Ok(value_as_text(&Value::deserialize(deserializer)?))
}

pub fn deserialize_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let flag = deserialize_text(deserializer)?
        .map_or(Some(BoolWord::False), |text| BoolWord::spelt(&text));
    flag.map(|flag| flag == BoolWord::True)
        .ok_or_else(|| D::Error::custom(BadValue::Flag))
}

/// Refuses the second use of a name, in any case, and more names than any team has.
pub fn check_distinct_names<'a>(
    text: &str,
    mut names: impl ExactSizeIterator<Item = &'a str>,
) -> Result<(), ParseError> {
    if names.len() > MOST_ENTRIES {
        return Err(say!("problem.many_entries", most = MOST_ENTRIES).into());
    }
    let mut seen = HashSet::new();
    let Some(name) = names.find(|name| !seen.insert(name.to_lowercase())) else {
        return Ok(());
    };
    let defines = |line: &str| {
        let plain = line.replace(['"', '\'', ' '], "");
        ["id:", "name:"]
            .iter()
            .any(|key| plain.contains(&format!("{key}{name}")))
            && lines_mentioning(line, name).next().is_some()
    };
    let line = (1..)
        .zip(text.lines())
        .filter(|(_, line)| defines(line))
        .last()
        .map(|(number, _)| number);
    Err(ParseError {
        line,
        cause: say!("problem.twice", name = name),
    })
}

/// The lines on which `name` is written, for a fault that shows only once the whole file is read.
pub fn lines_mentioning(text: &str, name: &str) -> impl Iterator<Item = usize> {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let whole = move |(at, _): &(usize, &str)| {
        !text[..*at].ends_with(joins) && !text[at + name.len()..].starts_with(joins)
    };
    text.match_indices(name)
        .filter(whole)
        .map(|(at, _)| line_number_at(text, at))
}

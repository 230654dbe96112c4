//! The shapes in which people write a registry or a roster: a list or a map, one word or several.

use std::collections::HashSet;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::error::Flaw;
use super::keys;
use super::misfit::Misfit;
use super::phrase::say;
use super::text::{line_at, nfc};
use super::words::{Flag, Vocabulary};

/// Of agents, of routes and of projects.
const MOST_ENTRIES: usize = 2000;

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T, Flaw> {
    serde_json::from_str(text).map_err(|error| match Misfit::within(&error.to_string()) {
        Some(cause) => Flaw::at_line(error.line(), cause),
        None => error.into(),
    })
}

pub fn from_yaml<T: DeserializeOwned>(text: &str) -> Result<T, Flaw> {
    serde_saphyr::from_str(text).map_err(|error| Flaw {
        line: error.location().and_then(|location| location.line().try_into().ok()),
        cause: Misfit::within(&error.without_snippet().to_string())
            .unwrap_or_else(|| say!("problem.bad_yaml", cause = error.without_snippet())),
    })
}

/// Something that has a name: under a key of its own, or as its key in a map.
pub trait Named: Sized {
    type Written: DeserializeOwned + Default;

    fn named(key: Option<String>, written: Self::Written) -> Result<Self, String>;
}

/// A list of entries or of bare names, a map from names to entries, or nothing.
pub fn entries<'de, D: Deserializer<'de>, T: Named>(deserializer: D) -> Result<Vec<T>, D::Error> {
    deserializer.deserialize_any(Entries(PhantomData))
}

struct Entries<T>(PhantomData<T>);

impl<'de, T: Named> Visitor<'de> for Entries<T> {
    type Value = Vec<T>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_unit<E>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }

    fn visit_str<E: Error>(self, names: &str) -> Result<Vec<T>, E> {
        split(names).map(|name| T::named(Some(name), T::Written::default()).map_err(E::custom)).collect()
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Vec<T>, A::Error> {
        let mut all = Vec::new();
        while let Some(Entry(name, written)) = list.next_element()? {
            all.push(T::named(name, written).map_err(A::Error::custom)?);
        }
        Ok(all)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<T>, A::Error> {
        let mut all = Vec::new();
        while let Some((key, Entry(_, written))) = map.next_entry()? {
            all.push(T::named(Some(key), written).map_err(A::Error::custom)?);
        }
        Ok(all)
    }
}

/// A bare name, or the keys of an entry. It is read in place, so that a fault keeps its line.
#[derive(Default)]
struct Entry<W>(Option<String>, W);

impl<'de, W: DeserializeOwned + Default> Deserialize<'de> for Entry<W> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de, W: DeserializeOwned + Default> Visitor<'de> for Entry<W> {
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
        keys::read(map).map(|written| Self(None, written))
    }
}

fn split(line: &str) -> impl Iterator<Item = String> {
    line.split([',', '\n']).filter_map(tidy)
}

fn tidy(text: &str) -> Option<String> {
    Some(nfc(text.trim()).into_owned()).filter(|text| !text.is_empty())
}

pub fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => tidy(text),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A list, one line with commas, or lists under headings such as `ko` and `en`.
pub fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::String(line) => split(line).collect(),
        Value::Array(list) => {
            list.iter().flat_map(|item| text_of(item).map_or_else(|| words_of(item), |word| vec![word])).collect()
        }
        Value::Object(map) => match map.get("id").or(map.get("name")) {
            Some(name) => words_of(name),
            None => map.values().flat_map(words_of).collect(),
        },
        _ => text_of(value).into_iter().collect(),
    }
}

pub fn words<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    Ok(words_of(&Value::deserialize(deserializer)?))
}

/// Other programs keep other things under the same keys, so what is not text is passed over.
pub fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(text_of(&Value::deserialize(deserializer)?))
}

pub fn flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    let flag = text(deserializer)?.map_or(Some(Flag::False), |text| Flag::spelt(&text));
    flag.map(|flag| flag == Flag::True).ok_or_else(|| D::Error::custom(Misfit::Flag))
}

/// Refuses the second use of a name, in any case, and more names than any team has.
pub fn distinct<'a>(text: &str, mut names: impl ExactSizeIterator<Item = &'a str>) -> Result<(), Flaw> {
    if names.len() > MOST_ENTRIES {
        return Err(say!("problem.many_entries", most = MOST_ENTRIES).into());
    }
    let mut seen = HashSet::new();
    let Some(name) = names.find(|name| !seen.insert(name.to_lowercase())) else { return Ok(()) };
    let defines = |line: &str| {
        let plain = line.replace(['"', '\'', ' '], "");
        ["id:", "name:"].iter().any(|key| plain.contains(&format!("{key}{name}")))
            && lines_of(line, name).next().is_some()
    };
    let line = (1..).zip(text.lines()).filter(|(_, line)| defines(line)).last().map(|(number, _)| number);
    Err(Flaw { line, cause: say!("problem.twice", name = name) })
}

/// The lines on which `name` is written, for a fault that shows only once the whole file is read.
pub fn lines_of(text: &str, name: &str) -> impl Iterator<Item = usize> {
    let joins = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-');
    let whole =
        move |(at, _): &(usize, &str)| !text[..*at].ends_with(joins) && !text[at + name.len()..].starts_with(joins);
    text.match_indices(name).filter(whole).map(|(at, _)| line_at(text, at))
}

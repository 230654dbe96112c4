//! A table of spellings that finds the one that a text starts with.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer};

const BUCKET_COUNT: usize = 256;

/// Spellings and their meanings. The longest spelling wins, and ASCII case makes no difference.
pub struct WordTable<T = ()> {
    /// The entries by their first character, longest first, so that a few comparisons rule out
    /// most words.
    buckets: Vec<Vec<(String, T)>>,
}

impl<T> WordTable<T> {
    /// Returns the length and meaning of the spelling that `text` starts with. A match never ends
    /// inside a Latin word, so "may" does not match "mayor".
    pub fn match_prefix(&self, text: &str) -> Option<(usize, &T)> {
        let bytes = text.as_bytes();
        for (spelling, meaning) in &self.buckets[bucket_index(text)] {
            if let Some(head) = bytes.get(..spelling.len())
                && head.eq_ignore_ascii_case(spelling.as_bytes())
            {
                let ends_inside_word = head.last().is_some_and(u8::is_ascii_alphanumeric)
                    && bytes.get(head.len()).is_some_and(u8::is_ascii_alphabetic);
                if !ends_inside_word {
                    return Some((head.len(), meaning));
                }
            }
        }
        None
    }

    pub fn contains(&self, word: &str) -> bool {
        self.match_prefix(word)
            .is_some_and(|(length, _)| length == word.len())
    }

    pub(super) fn spellings(&self) -> impl Iterator<Item = &String> {
        self.buckets.iter().flatten().map(|(spelling, _)| spelling)
    }
}

impl<T: Clone> WordTable<T> {
    /// Builds a table from meanings, each with all its spellings.
    pub(super) fn from_groups(groups: impl IntoIterator<Item = (T, Vec<String>)>) -> Self {
        let mut entries = Vec::new();
        for (meaning, spellings) in groups {
            for spelling in spellings {
                entries.push((spelling, meaning.clone()));
            }
        }
        Self::from_iter(entries)
    }
}

fn bucket_index(text: &str) -> usize {
    match text.chars().next() {
        Some(first) => first.to_ascii_lowercase() as usize % BUCKET_COUNT,
        None => 0,
    }
}

impl<T> FromIterator<(String, T)> for WordTable<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut buckets: Vec<Vec<(String, T)>> = (0..BUCKET_COUNT).map(|_| Vec::new()).collect();
        for (spelling, meaning) in entries {
            buckets[bucket_index(&spelling)].push((spelling, meaning));
        }
        for bucket in &mut buckets {
            bucket.sort_by_key(|(spelling, _)| Reverse(spelling.len()));
        }
        Self { buckets }
    }
}

/// Reads a list of words.
impl<'de> Deserialize<'de> for WordTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let words = Vec::<String>::deserialize(deserializer)?;
        Ok(words.into_iter().map(|word| (word, ())).collect())
    }
}

/// Reads a map from words to numbers.
impl<'de> Deserialize<'de> for WordTable<u8> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(BTreeMap::deserialize(deserializer)?.into_iter().collect())
    }
}

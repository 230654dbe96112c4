//! Loads `assets/gate/page.toml`, which lists how a handoff's labels and keys may be spelt.
//!
//! Every spelling is stored *folded*, as [`fold_spelling`] returns it: `Done when` is `donewhen`.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use serde::Deserialize;

use super::{HandoffField, PacketExtraKey};
use crate::base::assets::parse_embedded_toml;
use crate::base::vocabulary::fold_spelling;

pub(super) static HANDOFF_WORDS: LazyLock<HandoffWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/gate/page.toml")));

#[derive(Deserialize)]
pub(super) struct HandoffWords {
    /// The keys of header lines, such as `status`, which are never claims.
    pub header_keys: FoldedWords,
    /// The headings that group fields, such as `From task`.
    pub sections: FoldedWords,
    /// The words that leave a field unfilled, such as `TBD`.
    pub placeholders: FoldedWords,
    /// The keys of a packet's item that are no part of its claim, such as `confidence`.
    pub remarks: FoldedWords,
    /// The headings of a table's column of row numbers, such as `No`.
    pub index_columns: FoldedWords,
    /// The words that may follow a label and leave it the same, such as the `list` of `Input list`.
    pub label_suffixes: FoldedWords,
    /// The labels of a page's fields.
    pub labels: Spellings<HandoffField>,
    /// The keys of a packet that stand for a field.
    pub packet: Spellings<HandoffField>,
    /// The extra keys of a packet.
    pub packet_aside: Spellings<PacketExtraKey>,
    /// The keys of a packet's item, and the columns of a table, that make up a citation.
    pub packet_item: Spellings<CitationKey>,
}

/// A part of a citation such as `notes.md:3-5`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum CitationKey {
    Source,
    Line,
    /// The end of a range of lines.
    Last,
}

#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub(super) struct FoldedWords(BTreeSet<String>);

impl From<Vec<String>> for FoldedWords {
    fn from(words: Vec<String>) -> Self {
        Self(words.iter().map(|word| fold_spelling(word)).collect())
    }
}

impl FoldedWords {
    pub fn contains(&self, folded: &str) -> bool {
        self.0.contains(folded)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }
}

/// A map from each folded spelling to what it means.
#[derive(Deserialize)]
#[serde(
    from = "HashMap<T, Vec<String>>",
    bound = "T: Copy + Eq + std::hash::Hash + Deserialize<'de>"
)]
pub(super) struct Spellings<T>(HashMap<String, T>);

impl<T: Copy> From<HashMap<T, Vec<String>>> for Spellings<T> {
    fn from(spellings_by_meaning: HashMap<T, Vec<String>>) -> Self {
        let mut meanings = HashMap::new();
        for (meaning, spellings) in spellings_by_meaning {
            for spelling in spellings {
                meanings.insert(fold_spelling(&spelling), meaning);
            }
        }
        Self(meanings)
    }
}

impl<T: Copy> Spellings<T> {
    pub fn lookup(&self, text: &str) -> Option<T> {
        self.lookup_folded(&fold_spelling(text))
    }

    pub fn lookup_folded(&self, folded: &str) -> Option<T> {
        self.0.get(folded).copied()
    }

    pub fn folded_spellings(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

//! The labels of an entry's fields and the names of its types, in every spelling that
//! `assets/journal.toml` lists.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize, Serializer};

use crate::base::assets::parse_embedded_toml;
use crate::base::terms::TermMatcher;
use crate::base::text::to_nfc;

/// The types whose entries are archived, never pruned.
const ALWAYS_KEPT_KINDS: [&str; 6] = [
    "research", "analysis", "review", "writing", "planning", "lesson",
];

#[derive(Deserialize)]
struct JournalVocabulary {
    /// Words which show that an entry holds something learned.
    signals: Vec<String>,
    /// The labels of each field.
    fields: HashMap<JournalField, Vec<String>>,
    /// The other spellings of each type.
    types: HashMap<String, Vec<String>>,
    /// The type for each kind of work that a route can have.
    work: HashMap<String, String>,
}

static VOCABULARY: LazyLock<JournalVocabulary> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/journal.toml")));

/// What a `Label: value` line under an entry's heading sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JournalField {
    Id,
    Agent,
    By,
    Type,
    Route,
    Project,
    Request,
    Confidential,
    Artifact,
}

impl JournalField {
    pub fn from_label(label: &str) -> Option<Self> {
        static LABELS: LazyLock<Vec<(&str, JournalField)>> = LazyLock::new(all_labels);
        let label = to_nfc(label);
        LABELS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(&label))
            .map(|(_, field)| *field)
    }
}

fn all_labels() -> Vec<(&'static str, JournalField)> {
    let mut all = Vec::new();
    for (field, labels) in &VOCABULARY.fields {
        for label in labels {
            all.push((label.as_str(), *field));
        }
    }
    all
}

/// Returns whether the text has a word which shows that something was learned. Such an entry is
/// not pruned, whatever its type.
pub fn has_lesson_signal(text: &str) -> bool {
    static SIGNALS: LazyLock<TermMatcher<'static>> =
        LazyLock::new(|| TermMatcher::new(VOCABULARY.signals.iter().map(String::as_str)));
    !SIGNALS.find(text).is_empty()
}

/// An entry's type. The set is open: a word that Sophie does not know is kept, in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntryKind(Cow<'static, str>);

impl JournalEntryKind {
    pub const LESSON: Self = Self::named("lesson");
    pub const REVIEW: Self = Self::named("review");
    pub const PLANNING: Self = Self::named("planning");
    pub const FILING: Self = Self::named("filing");

    const fn named(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn new(word: &str) -> Self {
        Self::parse_known(word).unwrap_or_else(|| Self(to_nfc(word.trim()).to_lowercase().into()))
    }

    /// Returns the type that `word` is a spelling of, if the vocabulary has one.
    pub(super) fn parse_known(word: &str) -> Option<Self> {
        let word = to_nfc(word.trim());
        let is_word = |spelling: &String| spelling.eq_ignore_ascii_case(&word);
        for (name, other_spellings) in &VOCABULARY.types {
            if is_word(name) || other_spellings.iter().any(is_word) {
                return Some(Self::named(name));
            }
        }
        None
    }

    /// Returns the type for one of a route's kinds of work.
    pub(super) fn for_route_work(work: &str) -> Option<Self> {
        VOCABULARY.work.get(work).map(|name| Self::named(name))
    }

    /// Returns whether any word of the type is one that is never pruned, as in `code review`.
    pub(super) fn is_always_kept(&self) -> bool {
        self.name()
            .split(|c: char| !c.is_alphanumeric())
            .filter_map(Self::parse_known)
            .any(|kind| ALWAYS_KEPT_KINDS.contains(&kind.name()))
    }

    /// Returns every word that stands for this type.
    pub(super) fn spellings(&self) -> Vec<&str> {
        let mut spellings = Vec::new();
        if let Some(others) = VOCABULARY.types.get(self.name()) {
            spellings.extend(others.iter().map(String::as_str));
        }
        spellings.push(self.name());
        spellings
    }

    pub fn name(&self) -> &str {
        &self.0
    }
}

impl Serialize for JournalEntryKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0)
    }
}

//! The names of an entry's fields and types, as `assets/journal.toml` spells them.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize, Serializer};

use crate::base::assets::parse_embedded_toml;
use crate::base::terms::TermMatcher;
use crate::base::text::to_nfc;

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
    Artifact,
}

#[derive(Deserialize)]
struct JournalVocabulary {
    signals: Vec<String>,
    fields: HashMap<JournalField, Vec<String>>,
    types: HashMap<String, Vec<String>>,
    work: HashMap<String, String>,
}

static WORDS: LazyLock<JournalVocabulary> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/journal.toml")));
static LABELS: LazyLock<Vec<(&str, JournalField)>> = LazyLock::new(|| {
    WORDS
        .fields
        .iter()
        .flat_map(|(field, labels)| labels.iter().map(|label| (label.as_str(), *field)))
        .collect()
});
static SIGNALS: LazyLock<TermMatcher<'static>> =
    LazyLock::new(|| TermMatcher::new(WORDS.signals.iter().map(String::as_str)));

impl JournalField {
    pub fn from_label(label: &str) -> Option<Self> {
        let label = to_nfc(label);
        LABELS
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(&label))
            .map(|(_, field)| *field)
    }
}

pub fn has_lesson_signal(text: &str) -> bool {
    !SIGNALS.find(text).is_empty()
}

/// An entry's type. The set is open: a word that Sophie does not know stays as written, in lower case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JournalEntryKind(std::borrow::Cow<'static, str>);

impl JournalEntryKind {
    pub const LESSON: Self = Self::named("lesson");
    pub const REVIEW: Self = Self::named("review");
    pub const PLANNING: Self = Self::named("planning");
    pub const FILING: Self = Self::named("filing");
    const KEPT: [&str; 6] = [
        "research", "analysis", "review", "writing", "planning", "lesson",
    ];

    const fn named(name: &'static str) -> Self {
        Self(std::borrow::Cow::Borrowed(name))
    }

    pub fn new(word: &str) -> Self {
        Self::parse_known(word).unwrap_or_else(|| Self(to_nfc(word.trim()).to_lowercase().into()))
    }

    pub fn parse_known(word: &str) -> Option<Self> {
        let word = to_nfc(word.trim());
        let is = |spelling: &String| spelling.eq_ignore_ascii_case(&word);
        WORDS
            .types
            .iter()
            .find(|(name, others)| is(name) || others.iter().any(is))
            .map(|(name, _)| Self::named(name))
    }

    /// Of a route's kind of work.
    pub fn for_route_work(work: &str) -> Option<Self> {
        WORDS.work.get(work).map(|name| Self::named(name))
    }

    /// `code review` and `research/analysis` are kept too.
    pub fn is_always_kept(&self) -> bool {
        self.0
            .split(|c: char| !c.is_alphanumeric())
            .filter_map(Self::parse_known)
            .any(|kind| Self::KEPT.contains(&&*kind.0))
    }

    /// Every word that stands for it.
    pub fn spellings(&self) -> impl Iterator<Item = &str> {
        WORDS
            .types
            .get(self.name())
            .into_iter()
            .flatten()
            .map(String::as_str)
            .chain([self.name()])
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

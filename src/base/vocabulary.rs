//! Closed sets of words, such as the states of an attempt, and how they are recognised in what
//! people and models write.
//!
//! [`vocabulary!`] defines such a set as an enum that implements [`Vocabulary`]. The accepted
//! synonyms, such as `completed` and `완료` for `done`, are data in `assets/words.toml`. A word that
//! is not listed is kept as a [`ParsedWord::Unknown`], and never counts as a known one.

use std::collections::HashMap;
use std::sync::LazyLock;

use arcstr::ArcStr;
use serde::{Serialize, Serializer};

use super::assets::parse_embedded_toml;
use super::phrase::Phrase;
use super::text::{to_nfc, truncate_chars};

/// Any of these marks starts a remark after a word.
const REMARK_MARKS: [char; 9] = ['(', '—', '–', '←', '#', ',', ';', '.', ':'];

const MAX_UNKNOWN_WORD_CHARS: usize = 60;

/// The distance in code points from an ASCII character to its full-width form.
const FULL_WIDTH_OFFSET: u32 = 0xfee0;

/// A closed set with a table of its own in `assets/words.toml` or `assets/text/`.
pub trait Vocabulary: Copy + PartialEq + 'static {
    const TABLE: &'static str;
    const ALL: &'static [Self];

    /// Returns the word's spelling in files and JSON.
    fn name(self) -> &'static str;

    /// Returns the word as it is shown on screen.
    fn label(self) -> Phrase;

    /// Returns the word whose [`Self::name`] is exactly `name`.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|word| word.name() == name)
    }

    /// Returns the word that the whole of `text` spells, in any case, with any decoration or as a
    /// synonym. So `**Completed**` gives `done`.
    fn from_spelling(text: &str) -> Option<Self> {
        if let Some(word) = Self::from_name(text) {
            return Some(word);
        }
        let name = SPELLINGS.get(Self::TABLE)?.get(&fold_spelling(text))?;
        Self::from_name(name)
    }

    /// Like [`Self::from_spelling`], but allows a remark after the word, as in `done (3 files)`. A remark
    /// that holds a different word of the set, as in `done (partial)`, gives `None`.
    fn from_text_with_remark(text: &str) -> Option<Self> {
        if let Some(word) = Self::from_spelling(text) {
            return Some(word);
        }
        let text = text.replace(" - ", "—").replace("<-", "←");
        let (head, remark) = text.split_once(REMARK_MARKS)?;
        let word = Self::from_spelling(head)?;
        let is_contradicted = remark
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .filter_map(Self::from_spelling)
            .any(|other| other != word);
        if is_contradicted { None } else { Some(word) }
    }
}

/// Defines an enum that implements [`Vocabulary`], from its name, its table in the assets, and each
/// variant with its spelling in files.
macro_rules! vocabulary {
    (
        $(#[$doc:meta])*
        $set:ident in $table:literal {
            $($(#[$note:meta])* $word:ident = $name:literal),* $(,)?
        }
    ) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub enum $set { $($(#[$note])* #[serde(rename = $name)] $word),* }

        impl $crate::base::vocabulary::Vocabulary for $set {
            const TABLE: &'static str = $table;
            const ALL: &'static [Self] = &[$(Self::$word),*];

            fn name(self) -> &'static str {
                match self { $(Self::$word => $name),* }
            }

            fn label(self) -> $crate::base::phrase::Phrase {
                let key = match self { $(Self::$word => concat!($table, ".", $name)),* };
                $crate::base::phrase::Phrase::new(key, Vec::new())
            }
        }
    };
}
pub(crate) use vocabulary;

vocabulary! {
    /// How far an attempt has got, as recorded by whoever runs it.
    State in "state" {
        Queued = "queued", Running = "running", Verifying = "verifying",
        Succeeded = "succeeded", Waiting = "waiting", Failed = "failed",
    }
}

vocabulary! {
    /// What a worker says about its own work.
    Status in "status" {
        Done = "done", Partial = "partial", Failed = "failed", Blocked = "blocked",
    }
}

vocabulary! {
    /// What a reviewer concludes.
    Verdict in "verdict" {
        Pass = "pass", ReviseRequired = "revise_required", Hold = "hold", Escalate = "escalate",
    }
}

vocabulary! {
    /// What the evidence gate concludes. A worker uses the same words for its own check.
    GateResult in "gate" { Pass = "pass", Rework = "rework", AskBack = "ask-back", Exit = "exit" }
}

vocabulary! {
    Risk in "risk" { Low = "low", Medium = "medium", High = "high" }
}

vocabulary! {
    /// A flag's value, in any of the ways that people write true and false.
    BoolWord in "flag" { True = "true", False = "false" }
}

/// A word as a file has it: one of the set, or something else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ParsedWord<T> {
    Known(T),
    Unknown(ArcStr),
}

impl<T: Vocabulary> ParsedWord<T> {
    pub fn parse(text: &str) -> Self {
        match T::from_text_with_remark(text) {
            Some(word) => Self::Known(word),
            None => Self::Unknown(truncate_chars(text.trim(), MAX_UNKNOWN_WORD_CHARS).into()),
        }
    }

    pub fn known(&self) -> Option<T> {
        match self {
            Self::Known(word) => Some(*word),
            Self::Unknown(_) => None,
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Known(word) => word.name(),
            Self::Unknown(text) => text,
        }
    }

    pub fn label(&self) -> Phrase {
        match self {
            Self::Known(word) => word.label(),
            Self::Unknown(text) => Phrase::verbatim(text),
        }
    }
}

impl<T: Vocabulary> Serialize for ParsedWord<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Reduces `text` to what tells words apart: letters in lower case, digits, and the signs that
/// doubt or deny. So `**Done**` becomes `done`, but `done?` and `~~done~~` stay different from it.
pub fn fold_spelling(text: &str) -> String {
    if text.is_ascii() {
        return fold_ascii_spelling(text);
    }
    to_nfc(text)
        .chars()
        .map(to_half_width)
        .filter(|c| c.is_alphanumeric() || matches!(c, '?' | '~' | '❌' | '✗' | '✘'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Gives the same result as the general case of [`fold_spelling`], faster.
fn fold_ascii_spelling(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for &byte in text.as_bytes() {
        if byte.is_ascii_alphanumeric() || matches!(byte, b'?' | b'~') {
            folded.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    folded
}

/// Turns `ｄ` into `d`. An East Asian input method may type any letter or sign in full width.
fn to_half_width(c: char) -> char {
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - FULL_WIDTH_OFFSET).unwrap_or(c),
        _ => c,
    }
}

/// Maps each folded spelling in one table to the name of the word that it means.
type NamesBySpelling = HashMap<String, String>;

static SPELLINGS: LazyLock<HashMap<String, NamesBySpelling>> = LazyLock::new(|| {
    let tables: HashMap<String, HashMap<String, Vec<String>>> =
        parse_embedded_toml(include_str!("../../assets/words.toml"));
    tables
        .into_iter()
        .map(|(table, synonyms)| (table, index_by_spelling(synonyms)))
        .collect()
});

fn index_by_spelling(synonyms_by_name: HashMap<String, Vec<String>>) -> NamesBySpelling {
    let mut names = HashMap::new();
    for (name, synonyms) in synonyms_by_name {
        for synonym in synonyms {
            names.insert(fold_spelling(&synonym), name.clone());
        }
        names.insert(fold_spelling(&name), name);
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_synonyms_and_decoration_count() {
        for text in [
            "DONE",
            "ｄｏｎｅ",
            "completed",
            "완료",
            "`done`",
            "✅ **Done**",
            "done.",
            "done (3 files)",
            "완료 — 전부",
        ] {
            assert_eq!(
                Status::from_text_with_remark(text),
                Some(Status::Done),
                "{text}"
            );
        }
        assert_eq!(
            Verdict::from_text_with_remark("Revise Required"),
            Some(Verdict::ReviseRequired)
        );
        assert_eq!(
            GateResult::from_text_with_remark("통과       ← 자체 검수"),
            Some(GateResult::Pass)
        );
    }

    #[test]
    fn doubt_denial_and_templates_never_count_as_success() {
        for text in [
            "not done",
            "done?",
            "완료？",
            "~~done~~",
            "완료 안 됨",
            "미완료",
            "done (partial)",
            "done | failed",
            "❌ done",
        ] {
            assert_eq!(
                ParsedWord::<Status>::parse(text),
                ParsedWord::Unknown(text.into()),
                "{text}"
            );
        }
    }
}

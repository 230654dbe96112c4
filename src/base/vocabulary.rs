//! The closed sets of words, and how they are recognised in what people and models write.
//!
//! The spellings are data in `assets/words.toml`. A word that is not there stays as it was
//! written and never counts as any known one.

use std::collections::HashMap;
use std::sync::LazyLock;

use arcstr::ArcStr;
use serde::{Serialize, Serializer};

use super::phrase::Phrase;
use super::text::{to_nfc, truncate_chars};

/// A closed set with a table of its own in `assets/words.toml` or `assets/text/`.
pub trait Vocabulary: Copy + PartialEq + 'static {
    const TABLE: &'static str;
    const ALL: &'static [Self];

    /// The spelling in files and JSON.
    fn name(self) -> &'static str;

    /// The word on screen.
    fn label(self) -> Phrase;

    fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|word| word.name() == name)
    }

    /// The word that all of `text` spells.
    fn spelt(text: &str) -> Option<Self> {
        Self::named(text)
            .or_else(|| Self::named(SPELLINGS.get(Self::TABLE)?.get(&fold_spelling(text))?))
    }

    /// Also takes a remark after the word, as in `done (3 files)`, unless the remark holds a
    /// different word of the set.
    fn read(text: &str) -> Option<Self> {
        Self::spelt(text).or_else(|| {
            let text = text.replace(" - ", "—").replace("<-", "←");
            let (head, remark) = text.split_once(['(', '—', '–', '←', '#', ',', ';', '.', ':'])?;
            let word = Self::spelt(head)?;
            let mut others = remark
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter_map(Self::spelt);
            others.all(|other| other == word).then_some(word)
        })
    }
}

macro_rules! vocabulary {
    ($(#[$doc:meta])* $set:ident in $table:literal { $($(#[$note:meta])* $word:ident = $name:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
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
    /// The dispatcher's word.
    State in "state" {
        Queued = "queued", Running = "running", Verifying = "verifying",
        Succeeded = "succeeded", Waiting = "waiting", Failed = "failed",
    }
}

vocabulary! {
    /// The worker's word.
    Status in "status" { Done = "done", Partial = "partial", Failed = "failed", Blocked = "blocked" }
}

vocabulary! {
    /// The reviewer's word.
    Verdict in "verdict" { Pass = "pass", ReviseRequired = "revise_required", Hold = "hold", Escalate = "escalate" }
}

vocabulary! {
    /// The evidence gate's word, which a worker also uses for its own check.
    GateResult in "gate" { Pass = "pass", Rework = "rework", AskBack = "ask-back", Exit = "exit" }
}

vocabulary! {
    Risk in "risk" { Low = "low", Medium = "medium", High = "high" }
}

vocabulary! {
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
        T::read(text).map_or_else(
            || Self::Unknown(truncate_chars(text.trim(), 60).into()),
            Self::Known,
        )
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

/// Keeps only what tells words apart: letters and digits, and signs that doubt or deny.
pub fn fold_spelling(text: &str) -> String {
    if text.is_ascii() {
        let kept = text
            .bytes()
            .filter(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'?' | b'~'));
        let mut folded = String::with_capacity(text.len());
        folded.extend(kept.map(|byte| char::from(byte.to_ascii_lowercase())));
        return folded;
    }
    let meaningful = |c: &char| c.is_alphanumeric() || matches!(c, '?' | '~' | '❌' | '✗' | '✘');
    // An East Asian input method may type any letter or sign in its full-width form.
    let narrow = |c: char| match c {
        '！'..='～' => char::from_u32(u32::from(c) - 0xfee0).unwrap_or(c),
        _ => c,
    };
    to_nfc(text)
        .chars()
        .map(narrow)
        .filter(meaningful)
        .flat_map(char::to_lowercase)
        .collect()
}

type SpellingTables<T> = HashMap<String, HashMap<String, T>>;

/// For each table, the word that each folded spelling means.
static SPELLINGS: LazyLock<SpellingTables<String>> = LazyLock::new(|| {
    let tables: SpellingTables<Vec<String>> =
        super::assets::parse_embedded_toml(include_str!("../../assets/words.toml"));
    let invert = |words: HashMap<String, Vec<String>>| {
        let mut meanings = HashMap::new();
        for (word, spellings) in words {
            meanings.extend(
                spellings
                    .iter()
                    .chain([&word])
                    .map(|spelling| (fold_spelling(spelling), word.clone())),
            );
        }
        meanings
    };
    tables
        .into_iter()
        .map(|(table, words)| (table, invert(words)))
        .collect()
});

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
            assert_eq!(Status::read(text), Some(Status::Done), "{text}");
        }
        assert_eq!(
            Verdict::read("Revise Required"),
            Some(Verdict::ReviseRequired)
        );
        assert_eq!(
            GateResult::read("통과       ← 자체 검수"),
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

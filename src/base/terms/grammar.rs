//! How a word may end and still be the same word.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use crate::base::assets::parse_embedded_toml;
use crate::base::text::is_hangul;

/// No run of endings is longer, in syllables. The bound keeps a search linear.
const LONGEST_TAIL: usize = 12;
const LONGEST_ENDING: usize = 4;
/// The bytes of one syllable.
const SYLLABLE: usize = 3;

#[derive(Deserialize)]
pub struct Grammar {
    particles: GrammarWordSet,
    endings: GrammarWordSet,
    verbs: GrammarWordSet,
    long_endings: GrammarWordSet,
    pub nouns: GrammarWordSet,
    uninflected: GrammarWordSet,
}

pub struct GrammarWordSet(pub HashSet<String>);

impl<'de> Deserialize<'de> for GrammarWordSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(
            String::deserialize(deserializer)?
                .split_whitespace()
                .map(str::to_owned)
                .collect(),
        ))
    }
}

impl GrammarWordSet {
    /// The lengths of the entries that `syllables` starts with.
    fn starting(&self, syllables: &str) -> impl Iterator<Item = usize> {
        let lengths = (1..=LONGEST_ENDING).map(|count| count * SYLLABLE);
        lengths.filter(move |length| {
            syllables
                .get(..*length)
                .is_some_and(|start| self.0.contains(start))
        })
    }
}

pub static GRAMMAR: LazyLock<Grammar> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/terms.toml")));

/// The Korean syllables that `text` starts with, as far as they could be endings.
pub fn leading_hangul(text: &str) -> &str {
    &text[..text
        .chars()
        .take(LONGEST_TAIL)
        .take_while(|c| is_hangul(*c))
        .count()
        * SYLLABLE]
}

pub fn has_verb_prefix(tail: &str) -> bool {
    GRAMMAR.verbs.starting(tail).next().is_some()
}

pub fn is_particle(tail: &str) -> bool {
    GRAMMAR.particles.0.contains(tail)
}

/// Whether `tail` is only particles and endings, after a term of so many syllables.
pub fn is_ending(tail: &str, syllables: usize) -> bool {
    let mut reached = [false; LONGEST_TAIL + 1];
    reached[0] = true;
    if syllables > 1 {
        GRAMMAR
            .long_endings
            .starting(tail)
            .for_each(|length| reached[length / SYLLABLE] = true);
    }
    let count = tail.len() / SYLLABLE;
    for at in 0..count {
        if reached[at] {
            let rest = &tail[at * SYLLABLE..];
            if has_verb_prefix(rest) {
                return true;
            }
            GRAMMAR
                .endings
                .starting(rest)
                .for_each(|length| reached[at + length / SYLLABLE] = true);
        }
    }
    reached[count]
}

/// Whether `written` is a plural, a past or an -ing form of the English word `base`.
pub fn has_inflected_form(base: &str, written: &str) -> bool {
    let Some(last) = base.chars().next_back().filter(char::is_ascii_alphabetic) else {
        return false;
    };
    if base.len() < 3
        || !written
            .get(..2)
            .zip(base.get(..2))
            .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    {
        return false;
    }
    let (base, written) = (base.to_ascii_lowercase(), written.to_ascii_lowercase());
    let Some(end) = written.strip_prefix(&base[..base.len() - 1]) else {
        return false;
    };
    let regular = match (last, end.strip_prefix(last)) {
        ('e', _) => matches!(end, "es" | "ed" | "ing" | "eing"),
        ('y', None) => matches!(end, "ies" | "ied"),
        ('s' | 'x' | 'z' | 'h' | 'o', Some("es")) | (_, Some("s" | "ed" | "ing")) => true,
        (_, Some(end)) => matches!(end.strip_prefix(last), Some("ed" | "ing")),
        (_, None) => false,
    };
    regular && !GRAMMAR.uninflected.0.contains(&written)
}

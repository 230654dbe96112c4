//! The words in and around numbers, dates, times and quotations, from `assets/gate/values.toml`.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::{UNITS, WordTable};
use crate::base::assets::parse_embedded_toml;
use crate::evidence::values::ValueCertainty;

pub static VALUE_WORDS: LazyLock<ValueWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/gate/values.toml")));

/// The first word of every value that can start with a letter. The scanner rules out any other
/// word with one look-up here.
pub static VALUE_START_WORDS: LazyLock<WordTable> = LazyLock::new(|| {
    let words = &*VALUE_WORDS;
    let number_tables = [
        &words.months,
        &words.weekdays,
        &words.scales.english,
        &words.scales.korean,
        &words.numerals.english,
        &words.numerals.ordinal,
        &words.numerals.sino,
        &words.numerals.native,
    ];
    let mut spellings: Vec<&String> = Vec::new();
    for table in number_tables {
        spellings.extend(table.spellings());
    }
    spellings.extend(words.day_parts.spellings().filter(|word| !word.is_ascii()));
    spellings.extend(words.phrases.spellings());
    spellings.extend(words.marks.ordinal.spellings());
    spellings.extend(UNITS.prefixes.spellings());
    spellings
        .into_iter()
        .map(|spelling| (spelling.clone(), ()))
        .collect()
});

/// Each field is a key of `values.toml`, where a comment explains it.
#[derive(Deserialize)]
pub struct ValueWords {
    pub particles: WordTable,
    pub function_words: WordTable,
    pub fillers: WordTable,
    pub range_marks: WordTable,
    pub ordinal_marks: WordTable,
    pub minus_words: WordTable,
    pub halves: WordTable,
    pub decade_marks: WordTable,
    pub falls: Vec<String>,
    pub unit_lines: Vec<String>,
    pub versioned: WordTable,
    pub version_after: WordTable,
    pub number_prefixes: WordTable,
    pub short_year_before: WordTable,
    pub duration_after: WordTable,
    pub numbering: WordTable,
    pub terms: WordTable,
    pub place_before: WordTable,
    pub place_after: WordTable,
    #[serde(deserialize_with = "deserialize_numbered")]
    pub months: WordTable<u8>,
    #[serde(deserialize_with = "deserialize_numbered")]
    pub weekdays: WordTable<u8>,
    #[serde(deserialize_with = "deserialize_numbered")]
    pub bracketed_weekdays: WordTable<u8>,
    pub verb_months: WordTable,
    pub before_month: WordTable,
    pub plain_counters: WordTable,
    pub marks: MarkerWords,
    pub figure_names: FigureNames,
    #[serde(deserialize_with = "deserialize_day_parts")]
    pub day_parts: WordTable<DayPart>,
    pub scales: ScaleWords,
    pub numerals: NumeralWords,
    /// Each phrase has its certainty and the plain spelling that it stands for.
    #[serde(deserialize_with = "deserialize_phrases")]
    pub phrases: WordTable<(ValueCertainty, String)>,
    pub quotations: QuotationWords,
}

/// The small words that mark a part of a value, such as the 년 of a year.
#[derive(Deserialize)]
pub struct MarkerWords {
    pub year: WordTable,
    pub month: WordTable,
    pub day: WordTable,
    pub hour: WordTable,
    pub minute: WordTable,
    pub second: WordTable,
    pub about: WordTable,
    pub fraction: WordTable,
    pub ordinal: WordTable,
    pub and: WordTable,
    pub of: WordTable,
    pub sum: WordTable,
    pub page: WordTable,
    pub article: WordTable,
    pub point: WordTable,
    pub heading: WordTable,
    pub out_of: WordTable,
    pub among: WordTable,
    pub each: WordTable,
}

/// The names of rows and columns whose figures are not in their table's scale.
#[derive(Deserialize)]
pub struct FigureNames {
    pub share: WordTable,
    pub not_share: WordTable,
    pub ratio: WordTable,
    pub per_share: WordTable,
    pub per_share_if_cents: WordTable,
    pub not_per_share: WordTable,
}

/// The words that scale a number, such as "million" and 만, each with its power of ten.
#[derive(Deserialize)]
pub struct ScaleWords {
    pub english: WordTable<u8>,
    pub letters: WordTable<u8>,
    pub korean: WordTable<u8>,
    pub headings: WordTable<u8>,
}

/// Numbers that are spelt in words, each with its value.
#[derive(Deserialize)]
pub struct NumeralWords {
    pub english: WordTable<u8>,
    pub ordinal: WordTable<u8>,
    pub sino: WordTable<u8>,
    pub native: WordTable<u8>,
}

/// The words that tell quoted speech from a quoted name.
#[derive(Deserialize)]
pub struct QuotationWords {
    pub speech_before: WordTable,
    pub speech_after: WordTable,
    pub name_before: WordTable,
    pub name_after: WordTable,
    pub endings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DayPart {
    Am,
    Pm,
    Night,
    Midday,
}

/// Reads a list of groups of spellings, such as the months. The first group means 1.
fn deserialize_numbered<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<WordTable<u8>, D::Error> {
    let groups = Vec::deserialize(deserializer)?;
    Ok(WordTable::from_groups((1..).zip(groups)))
}

fn deserialize_day_parts<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<WordTable<DayPart>, D::Error> {
    let groups = HashMap::<DayPart, Vec<String>>::deserialize(deserializer)?;
    Ok(WordTable::from_groups(groups))
}

fn deserialize_phrases<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<WordTable<(ValueCertainty, String)>, D::Error> {
    let by_certainty =
        HashMap::<ValueCertainty, BTreeMap<String, Vec<String>>>::deserialize(deserializer)?;
    let mut groups = Vec::new();
    for (certainty, phrases) in by_certainty {
        for (plain_spelling, spellings) in phrases {
            groups.push(((certainty, plain_spelling), spellings));
        }
    }
    Ok(WordTable::from_groups(groups))
}

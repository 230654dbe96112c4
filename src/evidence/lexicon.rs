//! The word lists of `assets/gate/`, arranged for matching at a position in a text.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::values::{Decimal, ValueCertainty};
use crate::base::assets::parse_embedded_toml;

const BUCKETS: usize = 256;

/// Spellings and their meanings. The longest spelling wins, and ASCII case makes no difference.
pub struct WordTable<T = ()> {
    /// By first character, longest first: most words are turned away after a few comparisons.
    buckets: Vec<Vec<(String, T)>>,
}

fn bucket(text: &str) -> usize {
    text.chars()
        .next()
        .map_or(0, |first| first.to_ascii_lowercase() as usize % BUCKETS)
}

impl<T> FromIterator<(String, T)> for WordTable<T> {
    fn from_iter<I: IntoIterator<Item = (String, T)>>(entries: I) -> Self {
        let mut buckets: Vec<Vec<(String, T)>> = (0..BUCKETS).map(|_| Vec::new()).collect();
        for entry in entries {
            buckets[bucket(&entry.0)].push(entry);
        }
        for entries in &mut buckets {
            entries.sort_by_key(|(spelling, _)| std::cmp::Reverse(spelling.len()));
        }
        Self { buckets }
    }
}

impl<T> WordTable<T> {
    /// The length and meaning of the spelling that `text` starts with. It never ends inside a Latin word.
    pub fn match_prefix(&self, text: &str) -> Option<(usize, &T)> {
        let bytes = text.as_bytes();
        self.buckets[bucket(text)]
            .iter()
            .find_map(|(spelling, meaning)| {
                let head = bytes.get(..spelling.len())?;
                let in_word = || {
                    head.last().is_some_and(u8::is_ascii_alphanumeric)
                        && bytes.get(head.len()).is_some_and(u8::is_ascii_alphabetic)
                };
                (head.eq_ignore_ascii_case(spelling.as_bytes()) && !in_word())
                    .then_some((head.len(), meaning))
            })
    }

    pub fn contains(&self, word: &str) -> bool {
        self.match_prefix(word)
            .is_some_and(|(length, _)| length == word.len())
    }

    fn spellings(&self) -> impl Iterator<Item = &String> {
        self.buckets.iter().flatten().map(|(spelling, _)| spelling)
    }
}

impl<'de> Deserialize<'de> for WordTable {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?
            .into_iter()
            .map(|word| (word, ()))
            .collect())
    }
}

impl<'de> Deserialize<'de> for WordTable<u8> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(BTreeMap::deserialize(deserializer)?.into_iter().collect())
    }
}

fn invert<T: Clone>(groups: impl IntoIterator<Item = (T, Vec<String>)>) -> WordTable<T> {
    groups
        .into_iter()
        .flat_map(|(meaning, words)| words.into_iter().map(move |word| (word, meaning.clone())))
        .collect()
}

fn numbered<'de, D: Deserializer<'de>>(deserializer: D) -> Result<WordTable<u8>, D::Error> {
    Ok(invert((1..).zip(Vec::deserialize(deserializer)?)))
}

fn day_parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<WordTable<DayPart>, D::Error> {
    Ok(invert(HashMap::<DayPart, _>::deserialize(deserializer)?))
}

fn phrases<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<WordTable<(ValueCertainty, String)>, D::Error> {
    let groups =
        HashMap::<ValueCertainty, BTreeMap<String, Vec<String>>>::deserialize(deserializer)?
            .into_iter();
    Ok(invert(groups.flat_map(|(force, all)| {
        all.into_iter()
            .map(move |(plain, words)| ((force, plain), words))
    })))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DayPart {
    Am,
    Pm,
    Night,
    Midday,
}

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
    #[serde(deserialize_with = "numbered")]
    pub months: WordTable<u8>,
    #[serde(deserialize_with = "numbered")]
    pub weekdays: WordTable<u8>,
    #[serde(deserialize_with = "numbered")]
    pub bracketed_weekdays: WordTable<u8>,
    pub verb_months: WordTable,
    pub before_month: WordTable,
    pub plain_counters: WordTable,
    pub marks: MarkerWords,
    #[serde(deserialize_with = "day_parts")]
    pub day_parts: WordTable<DayPart>,
    pub scales: ScaleWords,
    pub numerals: NumeralWords,
    #[serde(deserialize_with = "phrases")]
    pub phrases: WordTable<(ValueCertainty, String)>,
    pub quotations: QuotationWords,
}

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
    pub article: WordTable,
    pub point: WordTable,
    pub heading: WordTable,
    pub out_of: WordTable,
    pub among: WordTable,
    pub each: WordTable,
}

#[derive(Deserialize)]
pub struct ScaleWords {
    pub english: WordTable<u8>,
    pub letters: WordTable<u8>,
    pub korean: WordTable<u8>,
    pub headings: WordTable<u8>,
}

#[derive(Deserialize)]
pub struct NumeralWords {
    pub english: WordTable<u8>,
    pub ordinal: WordTable<u8>,
    pub sino: WordTable<u8>,
    pub native: WordTable<u8>,
}

#[derive(Deserialize)]
pub struct QuotationWords {
    pub speech_before: WordTable,
    pub speech_after: WordTable,
    pub name_before: WordTable,
    pub name_after: WordTable,
    pub endings: Vec<String>,
}

pub static VALUE_WORDS: LazyLock<ValueWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/values.toml")));

/// The first word of every value that can start with a letter, so that other words cost one look-up.
pub static VALUE_START_WORDS: LazyLock<WordTable> = LazyLock::new(|| {
    let ValueWords {
        months,
        weekdays,
        day_parts,
        scales,
        numerals,
        phrases,
        marks,
        ..
    } = &*VALUE_WORDS;
    let numbers = [months, weekdays, &scales.english, &scales.korean];
    let numerals = [
        &numerals.english,
        &numerals.ordinal,
        &numerals.sino,
        &numerals.native,
    ];
    let spellings = numbers
        .into_iter()
        .chain(numerals)
        .flat_map(WordTable::spellings);
    let others = day_parts
        .spellings()
        .filter(|word| !word.is_ascii())
        .chain(phrases.spellings());
    let all = spellings
        .chain(others)
        .chain(marks.ordinal.spellings())
        .chain(UNITS.prefixes.spellings());
    all.map(|spelling| (spelling.clone(), ())).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum UnitClass {
    Share,
    Measure,
    Count,
}

/// What a unit measures: only amounts of one dimension convert into each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dimension(usize);

/// What arithmetic needs to know of a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DimensionKind {
    Percent,
    Points,
    Multiple,
    Money,
    Seconds,
    Months,
    Count,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    pub dimension_kind: DimensionKind,
    pub class: UnitClass,
    pub dimension: Dimension,
    pub size: Decimal,
}

pub struct UnitTables {
    pub prefixes: WordTable,
    pub by_spelling: WordTable<Vec<Unit>>,
}

pub static UNITS: LazyLock<UnitTables> = LazyLock::new(|| {
    type Dimensions = BTreeMap<String, BTreeMap<String, Vec<String>>>;
    #[derive(Deserialize)]
    struct Written {
        prefixes: WordTable,
        natures: BTreeMap<DimensionKind, Vec<String>>,
        #[serde(flatten)]
        classes: BTreeMap<UnitClass, Dimensions>,
    }
    let Written {
        prefixes,
        natures,
        classes,
    } = parse_embedded_toml(include_str!("../../assets/gate/units.toml"));
    let dimensions = classes
        .iter()
        .flat_map(|(class, all)| all.iter().map(|(name, sizes)| (*class, name, sizes)));
    let mut spelt: BTreeMap<String, Vec<Unit>> = BTreeMap::new();
    for (index, (class, name, sizes)) in dimensions.enumerate() {
        let listed = natures
            .iter()
            .find(|(_, names)| names.contains(name))
            .map(|(nature, _)| *nature);
        let nature = listed.unwrap_or(if class == UnitClass::Count {
            DimensionKind::Count
        } else {
            DimensionKind::Other
        });
        for (size, spellings) in sizes {
            let unit = Decimal::parse(size).map(|size| Unit {
                dimension_kind: nature,
                class,
                dimension: Dimension(index),
                size,
            });
            for spelling in spellings {
                spelt
                    .entry(spelling.to_ascii_lowercase())
                    .or_default()
                    .extend(unit);
            }
        }
    }
    UnitTables {
        prefixes,
        by_spelling: spelt.into_iter().collect(),
    }
});

#[derive(Deserialize)]
pub struct CitationWords {
    pub arrows: WordTable,
    pub extensions: WordTable,
    pub documents: WordTable,
    pub domains: WordTable,
    pub line_before: WordTable,
    pub line_after: WordTable,
    pub lead_ins: Vec<String>,
    pub tails: WordTable,
    pub joiners: WordTable,
    pub line_of: WordTable,
    pub verdict_endings: Vec<String>,
    pub abbreviations: WordTable,
    pub unverified: Vec<String>,
    pub lines_before: WordTable,
    pub line_links: WordTable,
    pub sure_line_words: Vec<String>,
    pub range_words: WordTable,
    pub range_endings: WordTable,
    pub part_before: WordTable,
    pub part_after: WordTable,
    pub source_labels: WordTable,
    pub source_headings: WordTable,
    pub label_words: WordTable,
    pub label_synonyms: Vec<String>,
    pub variables: WordTable,
    pub variable_words: WordTable,
    pub ordinal_endings: WordTable,
    pub list_words: WordTable,
    pub powered: WordTable,
    pub title_counters: WordTable,
    pub sentence_words: WordTable,
    pub sentence_endings: Vec<String>,
    pub vendor: VendorPatterns,
}

#[derive(Deserialize)]
pub struct VendorPatterns {
    pub markers: Vec<String>,
    pub wrappers: Vec<String>,
    pub hints: Vec<String>,
}

pub static CITATION_WORDS: LazyLock<CitationWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/citations.toml")));

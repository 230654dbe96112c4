//! The word lists of `assets/gate/`, arranged for matching at a position in a text.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer};

use super::value::{Decimal, Force};
use crate::model::embedded;

const BUCKETS: usize = 256;

/// Spellings and their meanings. The longest spelling wins, and ASCII case makes no difference.
pub struct Table<T = ()> {
    /// By first character, longest first: most words are turned away after a few comparisons.
    buckets: Vec<Vec<(String, T)>>,
}

fn bucket(text: &str) -> usize {
    text.chars().next().map_or(0, |first| first.to_ascii_lowercase() as usize % BUCKETS)
}

impl<T> FromIterator<(String, T)> for Table<T> {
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

impl<T> Table<T> {
    /// The length and meaning of the spelling that `text` starts with. It never ends inside a Latin word.
    pub fn prefix(&self, text: &str) -> Option<(usize, &T)> {
        let bytes = text.as_bytes();
        self.buckets[bucket(text)].iter().find_map(|(spelling, meaning)| {
            let head = bytes.get(..spelling.len())?;
            let in_word = || {
                head.last().is_some_and(u8::is_ascii_alphanumeric)
                    && bytes.get(head.len()).is_some_and(u8::is_ascii_alphabetic)
            };
            (head.eq_ignore_ascii_case(spelling.as_bytes()) && !in_word()).then_some((head.len(), meaning))
        })
    }

    pub fn has(&self, word: &str) -> bool {
        self.prefix(word).is_some_and(|(length, _)| length == word.len())
    }

    fn spellings(&self) -> impl Iterator<Item = &String> {
        self.buckets.iter().flatten().map(|(spelling, _)| spelling)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Vec::<String>::deserialize(deserializer)?.into_iter().map(|word| (word, ())).collect())
    }
}

impl<'de> Deserialize<'de> for Table<u8> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(BTreeMap::deserialize(deserializer)?.into_iter().collect())
    }
}

fn invert<T: Clone>(groups: impl IntoIterator<Item = (T, Vec<String>)>) -> Table<T> {
    groups.into_iter().flat_map(|(meaning, words)| words.into_iter().map(move |word| (word, meaning.clone()))).collect()
}

fn numbered<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Table<u8>, D::Error> {
    Ok(invert((1..).zip(Vec::deserialize(deserializer)?)))
}

fn day_parts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Table<DayPart>, D::Error> {
    Ok(invert(HashMap::<DayPart, _>::deserialize(deserializer)?))
}

fn phrases<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Table<(Force, String)>, D::Error> {
    let groups = HashMap::<Force, BTreeMap<String, Vec<String>>>::deserialize(deserializer)?.into_iter();
    Ok(invert(groups.flat_map(|(force, all)| all.into_iter().map(move |(plain, words)| ((force, plain), words)))))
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
pub struct Words {
    pub particles: Table,
    pub function_words: Table,
    pub fillers: Table,
    pub range_marks: Table,
    pub ordinal_marks: Table,
    pub minus_words: Table,
    pub halves: Table,
    pub decade_marks: Table,
    pub falls: Vec<String>,
    pub unit_lines: Vec<String>,
    pub versioned: Table,
    pub version_after: Table,
    pub number_prefixes: Table,
    pub short_year_before: Table,
    pub duration_after: Table,
    pub numbering: Table,
    pub terms: Table,
    pub place_before: Table,
    pub place_after: Table,
    #[serde(deserialize_with = "numbered")]
    pub months: Table<u8>,
    #[serde(deserialize_with = "numbered")]
    pub weekdays: Table<u8>,
    #[serde(deserialize_with = "numbered")]
    pub bracketed_weekdays: Table<u8>,
    pub verb_months: Table,
    pub before_month: Table,
    pub plain_counters: Table,
    pub marks: Marks,
    #[serde(deserialize_with = "day_parts")]
    pub day_parts: Table<DayPart>,
    pub scales: Scales,
    pub numerals: Numerals,
    #[serde(deserialize_with = "phrases")]
    pub phrases: Table<(Force, String)>,
    pub quotations: Quotations,
}

#[derive(Deserialize)]
pub struct Marks {
    pub year: Table,
    pub month: Table,
    pub day: Table,
    pub hour: Table,
    pub minute: Table,
    pub second: Table,
    pub about: Table,
    pub fraction: Table,
    pub ordinal: Table,
    pub and: Table,
    pub of: Table,
    pub article: Table,
    pub point: Table,
    pub heading: Table,
    pub out_of: Table,
    pub among: Table,
    pub each: Table,
}

#[derive(Deserialize)]
pub struct Scales {
    pub english: Table<u8>,
    pub letters: Table<u8>,
    pub korean: Table<u8>,
    pub headings: Table<u8>,
}

#[derive(Deserialize)]
pub struct Numerals {
    pub english: Table<u8>,
    pub ordinal: Table<u8>,
    pub sino: Table<u8>,
    pub native: Table<u8>,
}

#[derive(Deserialize)]
pub struct Quotations {
    pub speech_before: Table,
    pub speech_after: Table,
    pub name_before: Table,
    pub name_after: Table,
    pub endings: Vec<String>,
}

pub static WORDS: LazyLock<Words> = LazyLock::new(|| embedded(include_str!("../../assets/gate/values.toml")));

/// The first word of every value that can start with a letter, so that other words cost one look-up.
pub static OPENERS: LazyLock<Table> = LazyLock::new(|| {
    let Words { months, weekdays, day_parts, scales, numerals, phrases, marks, .. } = &*WORDS;
    let numbers = [months, weekdays, &scales.english, &scales.korean];
    let numerals = [&numerals.english, &numerals.ordinal, &numerals.sino, &numerals.native];
    let spellings = numbers.into_iter().chain(numerals).flat_map(Table::spellings);
    let others = day_parts.spellings().filter(|word| !word.is_ascii()).chain(phrases.spellings());
    let all = spellings.chain(others).chain(marks.ordinal.spellings()).chain(UNITS.prefixes.spellings());
    all.map(|spelling| (spelling.clone(), ())).collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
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
pub enum Nature {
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
    pub nature: Nature,
    pub class: Class,
    pub dimension: Dimension,
    pub size: Decimal,
}

pub struct Units {
    pub prefixes: Table,
    pub spelt: Table<Vec<Unit>>,
}

pub static UNITS: LazyLock<Units> = LazyLock::new(|| {
    type Dimensions = BTreeMap<String, BTreeMap<String, Vec<String>>>;
    #[derive(Deserialize)]
    struct Written {
        prefixes: Table,
        natures: BTreeMap<Nature, Vec<String>>,
        #[serde(flatten)]
        classes: BTreeMap<Class, Dimensions>,
    }
    let Written { prefixes, natures, classes } = embedded(include_str!("../../assets/gate/units.toml"));
    let dimensions = classes.iter().flat_map(|(class, all)| all.iter().map(|(name, sizes)| (*class, name, sizes)));
    let mut spelt: BTreeMap<String, Vec<Unit>> = BTreeMap::new();
    for (index, (class, name, sizes)) in dimensions.enumerate() {
        let listed = natures.iter().find(|(_, names)| names.contains(name)).map(|(nature, _)| *nature);
        let nature = listed.unwrap_or(if class == Class::Count { Nature::Count } else { Nature::Other });
        for (size, spellings) in sizes {
            let unit = Decimal::parse(size).map(|size| Unit { nature, class, dimension: Dimension(index), size });
            for spelling in spellings {
                spelt.entry(spelling.to_ascii_lowercase()).or_default().extend(unit);
            }
        }
    }
    Units { prefixes, spelt: spelt.into_iter().collect() }
});

#[derive(Deserialize)]
pub struct Citing {
    pub arrows: Table,
    pub extensions: Table,
    pub documents: Table,
    pub domains: Table,
    pub line_before: Table,
    pub line_after: Table,
    pub lead_ins: Vec<String>,
    pub tails: Table,
    pub joiners: Table,
    pub line_of: Table,
    pub verdict_endings: Vec<String>,
    pub abbreviations: Table,
    pub unverified: Vec<String>,
    pub lines_before: Table,
    pub line_links: Table,
    pub sure_line_words: Vec<String>,
    pub range_words: Table,
    pub range_endings: Table,
    pub part_before: Table,
    pub part_after: Table,
    pub source_labels: Table,
    pub source_headings: Table,
    pub label_words: Table,
    pub label_synonyms: Vec<String>,
    pub variables: Table,
    pub variable_words: Table,
    pub ordinal_endings: Table,
    pub list_words: Table,
    pub powered: Table,
    pub title_counters: Table,
    pub sentence_words: Table,
    pub sentence_endings: Vec<String>,
    pub vendor: VendorPatterns,
}

#[derive(Deserialize)]
pub struct VendorPatterns {
    pub markers: Vec<String>,
    pub wrappers: Vec<String>,
    pub hints: Vec<String>,
}

pub static CITING: LazyLock<Citing> = LazyLock::new(|| embedded(include_str!("../../assets/gate/citations.toml")));

//! The word lists of `assets/gate/meaning.toml`, which say what a figure is and how exact it is.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::cues::Cue;
use crate::base::assets::parse_embedded_toml;
use crate::evidence::lexicon::WordTable;

#[derive(Deserialize)]
pub struct MeaningLexicon {
    /// Words that name nothing, besides the function words: "also", 각각.
    pub empty_words: WordTable,
    /// The endings that are cut from a Korean word.
    pub endings: Vec<String>,
    /// Rows of synonyms. The first word of a row stands for the others.
    pub same: Vec<Vec<String>>,
    /// Between two figures, one of these words starts the clause of the second: "and", "vs".
    pub joiners: WordTable,
    /// Words that start a new phrase, so that the "over" before one compares with a plan.
    pub connectives: WordTable,
    pub gap: PlanGapWords,
    /// Counters after which a number names a thing and counts nothing: 3층, 2차.
    pub ordinal_counters: WordTable,
    pub numbered: NumberedNouns,
    /// The ordinal counters that rank: 1위.
    pub ranks: WordTable,
    /// A version after one of these words is the document's own: "draft v2".
    pub documents: WordTable,
    /// The syllables that a Korean name can start with.
    pub surnames: String,
    /// Words that stand beside a Korean name: 님, 팀장.
    pub titles: Vec<String>,
    /// The qualifiers that stand before a figure: "about", "from".
    pub before: QualifierWords,
    /// The qualifiers that stand after a figure: 정도, "or more".
    pub after: QualifierWords,
    pub cues: BTreeMap<Cue, Vec<String>>,
    pub opposites: Vec<OppositeWords>,
}

/// The nouns that make a name with a number, by the side of it that they stand on.
#[derive(Deserialize)]
pub struct NumberedNouns {
    pub before: WordTable,
    pub after: WordTable,
}

/// The words that may touch a figure on one side.
#[derive(Deserialize)]
pub struct QualifierWords {
    pub about: Vec<String>,
    pub over: Vec<String>,
    pub under: Vec<String>,
    /// Words that make the figure the old end of a change.
    pub old: Vec<String>,
    /// Words that make the figure the new end of a change.
    pub new: Vec<String>,
}

/// The words that make the figure before them a gap from a plan: "25% over".
#[derive(Deserialize)]
pub struct PlanGapWords {
    pub above: String,
    pub below: String,
}

/// The two sides of a contrast, such as "included" and "excluded".
#[derive(Deserialize)]
pub struct OppositeWords {
    pub yes: Vec<String>,
    pub no: Vec<String>,
}

pub static MEANING_LEXICON: LazyLock<MeaningLexicon> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/gate/meaning.toml")));

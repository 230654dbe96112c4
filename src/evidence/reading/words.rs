//! The word lists of `assets/gate/meaning.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::cues::Cue;
use crate::base::assets::parse_embedded_toml;
use crate::evidence::lexicon::WordTable;

#[derive(Deserialize)]
pub struct MeaningLexicon {
    pub empty_words: WordTable,
    pub endings: Vec<String>,
    pub same: Vec<Vec<String>>,
    pub joiners: WordTable,
    pub connectives: WordTable,
    pub gap: PlanGapWords,
    pub ordinal_counters: WordTable,
    pub ranks: WordTable,
    pub documents: WordTable,
    pub surnames: String,
    pub titles: Vec<String>,
    pub before: QualifierWords,
    pub after: QualifierWords,
    pub cues: BTreeMap<Cue, Vec<String>>,
    pub opposites: Vec<OppositeWords>,
}

/// The words that may touch a figure on one side.
#[derive(Deserialize)]
pub struct QualifierWords {
    pub about: Vec<String>,
    pub over: Vec<String>,
    pub under: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// The words that make the figure before them a gap from a plan.
#[derive(Deserialize)]
pub struct PlanGapWords {
    pub above: String,
    pub below: String,
}

#[derive(Deserialize)]
pub struct OppositeWords {
    pub yes: Vec<String>,
    pub no: Vec<String>,
}

pub static MEANING_LEXICON: LazyLock<MeaningLexicon> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/gate/meaning.toml")));

//! The word lists of `assets/gate/meaning.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::cues::Cue;
use crate::gate::lexicon::Table;
use crate::model::embedded;

#[derive(Deserialize)]
pub struct Meaning {
    pub empty_words: Table,
    pub endings: Vec<String>,
    pub same: Vec<Vec<String>>,
    pub joiners: Table,
    pub connectives: Table,
    pub gap: Gap,
    pub ordinal_counters: Table,
    pub ranks: Table,
    pub documents: Table,
    pub surnames: String,
    pub titles: Vec<String>,
    pub before: Neighbours,
    pub after: Neighbours,
    pub cues: BTreeMap<Cue, Vec<String>>,
    pub opposites: Vec<Opposites>,
}

/// The words that may touch a figure on one side.
#[derive(Deserialize)]
pub struct Neighbours {
    pub about: Vec<String>,
    pub over: Vec<String>,
    pub under: Vec<String>,
    pub old: Vec<String>,
    pub new: Vec<String>,
}

/// The words that make the figure before them a gap from a plan.
#[derive(Deserialize)]
pub struct Gap {
    pub above: String,
    pub below: String,
}

#[derive(Deserialize)]
pub struct Opposites {
    pub yes: Vec<String>,
    pub no: Vec<String>,
}

pub static MEANING: LazyLock<Meaning> = LazyLock::new(|| embedded(include_str!("../../../assets/gate/meaning.toml")));

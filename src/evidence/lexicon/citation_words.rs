//! The words in and around citations and footnotes, from `assets/gate/citations.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::WordTable;
use crate::base::assets::parse_embedded_toml;

pub static CITATION_WORDS: LazyLock<CitationWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/gate/citations.toml")));

/// Each field is a key of `citations.toml`, where a comment explains it.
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
    pub page_before: WordTable,
    pub page_after: WordTable,
    pub slide_before: WordTable,
    pub slide_after: WordTable,
    pub sheet_words: WordTable,
    pub cell_words: WordTable,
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

/// The markup that vendors' tools leave in a model's text.
#[derive(Deserialize)]
pub struct VendorPatterns {
    /// Regular expressions for citation markers.
    pub markers: Vec<String>,
    /// Regular expressions for the tags around a cited passage.
    pub wrappers: Vec<String>,
    /// Plain substrings. Every match of the patterns above contains one of them.
    pub hints: Vec<String>,
}

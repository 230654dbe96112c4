//! Matches the words of the filter against a row's text and labels.
//!
//! A row's *labels* are its agent, lane, state, status, verdict and kind of hold, in both languages.
//! Many rows have the same labels, so each distinct set is stored and searched only once.

use std::collections::HashMap;

use memchr::memmem::Finder;

use crate::base::phrase::Lang;
use crate::base::vocabulary::{ParsedWord, Vocabulary};
use crate::queue::item::QueueItem;
use crate::tui::search_index::fold_case;

/// A row matches if each word is in its text or in its labels.
pub struct RowFilter {
    words: Vec<FilterWord>,
}

struct FilterWord {
    finder: Finder<'static>,
    /// For each id of the [`LabelIndex`], whether those labels contain the word.
    is_in_labels: Vec<bool>,
}

impl RowFilter {
    pub fn new(filter: &str, labels: &LabelIndex) -> Self {
        let mut words = Vec::new();
        for word in fold_case(filter).split_whitespace() {
            words.push(FilterWord {
                finder: Finder::new(word).into_owned(),
                is_in_labels: labels
                    .texts
                    .iter()
                    .map(|text| text.contains(word))
                    .collect(),
            });
        }
        Self { words }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The `texts` must have been through [`fold_case`].
    pub fn matches(&self, texts: &[&[u8]], label_id: u32) -> bool {
        self.words.iter().all(|word| {
            word.is_in_labels[label_id as usize]
                || texts.iter().any(|text| word.finder.find(text).is_some())
        })
    }
}

/// Every distinct set of labels. A set's id is its index in `texts`.
#[derive(Default)]
pub struct LabelIndex {
    ids_by_key: HashMap<String, u32>,
    texts: Vec<String>,
}

impl LabelIndex {
    /// Returns the id of an item's labels, and adds them if they are new.
    pub fn intern(&mut self, item: &QueueItem) -> u32 {
        *self.ids_by_key.entry(label_key(item)).or_insert_with(|| {
            self.texts.push(label_text(item));
            u32::try_from(self.texts.len() - 1).unwrap_or_default()
        })
    }
}

/// Identifies an item's labels without translating them, which would be slow.
fn label_key(item: &QueueItem) -> String {
    let attempt = &item.attempt;
    let state = attempt.state();
    let names = [
        attempt.agent().map(|name| &**name),
        attempt.lane.as_deref(),
        state.as_ref().map(ParsedWord::name),
        attempt.status().map(ParsedWord::name),
        attempt.verdict().map(ParsedWord::name),
        item.hold.as_ref().map(|hold| hold.kind.name()),
    ];
    names.map(Option::unwrap_or_default).join("\n")
}

/// Returns an item's labels in lower case, one on each line.
fn label_text(item: &QueueItem) -> String {
    let attempt = &item.attempt;
    let mut phrases = Vec::new();
    if let Some(state) = attempt.state() {
        phrases.push(state.label());
    }
    if let Some(status) = attempt.status() {
        phrases.push(status.label());
    }
    if let Some(verdict) = attempt.verdict() {
        phrases.push(verdict.label());
    }
    if let Some(hold) = &item.hold {
        phrases.push(hold.kind.label());
    }

    let mut lines = Vec::new();
    if let Some(agent) = attempt.agent() {
        lines.push(agent.to_string());
    }
    if let Some(lane) = &attempt.lane {
        lines.push(lane.to_string());
    }
    for phrase in phrases {
        lines.push(phrase.text(Lang::En));
        lines.push(phrase.text(Lang::Ko));
    }
    fold_case(&lines.join("\n"))
}

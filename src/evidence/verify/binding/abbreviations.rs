//! Finds the label of a source that a claim names by its initials: "R&D" for "Research and
//! development", and "EPS" for "Diluted earnings per share".

use std::ops::RangeInclusive;

use super::wording::{shared, without};
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::{ParsedLine, WeightedTerms, extract_terms};

const LETTER_COUNTS: RangeInclusive<usize> = 2..=6;
/// Fewer letters fit a part of some label by chance, so they must stand for a whole one.
const MIN_LETTERS_FOR_PART: usize = 3;
/// Only this many abbreviations of a claim are looked up.
const MAX_ABBREVIATIONS: usize = 6;
/// A longer text is a sentence, and no label.
const MAX_LABEL_WORDS: usize = 7;

pub struct Abbreviation {
    short: WeightedTerms,
    full: WeightedTerms,
}

impl Abbreviation {
    /// Returns `terms` with the label's words in place of the abbreviation, if they have it.
    pub fn spell_out(&self, terms: &WeightedTerms) -> WeightedTerms {
        if self.short.fraction_found_in(terms) < 1.0 {
            return terms.clone();
        }
        let weight = shared(terms, &self.short).total_weight() / self.short.total_weight();
        without(terms, &self.short)
            .iter()
            .chain(self.full.scaled(weight))
            .collect()
    }
}

/// Returns the abbreviations of `claim` that its lines have only in full.
pub fn find_abbreviations(claim: &ParsedLine, scope: &EvidenceScope) -> Vec<Abbreviation> {
    let lines = || scope.lines.iter().chain(&scope.heading_lines);
    let words = claim
        .text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '&');

    let mut abbreviations = Vec::new();
    for word in words
        .filter(|word| is_abbreviation(word))
        .take(MAX_ABBREVIATIONS)
    {
        let short = extract_terms(word);
        // Where a source uses the abbreviation itself, the claim is about that line.
        if short.total_weight() == 0.0 || lines().any(|line| line.text.contains(word)) {
            continue;
        }
        let mut labels = lines().flat_map(|line| labels_of(line));
        if let Some(full) = labels.find_map(|label| words_with_initials(label, word)) {
            let full = extract_terms(&full);
            abbreviations.push(Abbreviation { short, full });
        }
    }
    abbreviations
}

fn is_abbreviation(word: &str) -> bool {
    let letters = word.bytes().filter(|byte| *byte != b'&');
    LETTER_COUNTS.contains(&letters.clone().count())
        && letters.clone().all(|byte| byte.is_ascii_uppercase())
}

/// Returns the cells of a row or a header, and otherwise the line up to its first colon.
fn labels_of(line: &ParsedLine) -> Vec<&str> {
    if line.is_header {
        line.text.split('|').collect()
    } else if line.cells.is_empty() {
        line.text.split(':').take(1).collect()
    } else {
        let cells = line.cells.iter();
        cells
            .filter_map(|cell| line.text.get(cell.clone()))
            .collect()
    }
}

/// Returns the words at the start or the end of `label` whose initials are `abbreviation`. Small
/// words may count, as in "cost of goods sold", or not, as in "research and development".
fn words_with_initials(label: &str, abbreviation: &str) -> Option<String> {
    let all_words: Vec<&str> = label
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !word.is_empty())
        .take(MAX_LABEL_WORDS + 1)
        .collect();
    if all_words.len() > MAX_LABEL_WORDS {
        return None;
    }
    let mut main_words = all_words.clone();
    main_words.retain(|word| !VALUE_WORDS.function_words.contains(word));

    let letters = abbreviation.replace('&', "");
    let may_be_part = letters.len() >= MIN_LETTERS_FOR_PART || abbreviation.contains('&');
    for words in [main_words, all_words] {
        let Some(spare_count) = words.len().checked_sub(letters.len()) else {
            continue;
        };
        if spare_count > 0 && !may_be_part {
            continue;
        }
        for run in [&words[..letters.len()], &words[spare_count..]] {
            let mut pairs = run.iter().zip(letters.bytes());
            if pairs.all(|(word, letter)| word.as_bytes()[0].eq_ignore_ascii_case(&letter)) {
                return Some(run.join(" "));
            }
        }
    }
    None
}

//! Looks through a whole file for values and quotations, in one pass however many there are.

use std::borrow::Cow;
use std::collections::HashMap;
use std::iter;

use aho_corasick::AhoCorasick;

use crate::evidence::values::key::MatchKey;
use crate::evidence::values::{self, NormalizedText};

/// A longer line is read in pieces, so that memory use stays flat.
const MAX_PIECE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub enum SoughtValue {
    /// A value that has any one of these keys.
    Keys(Vec<MatchKey>),
    /// The letters and digits of a quotation.
    Letters(String),
}

/// Returns, for each of `sought`, the number of the first of `lines` that holds it.
pub fn find_first_lines<'a>(
    sought: &[&SoughtValue],
    lines: impl Iterator<Item = (usize, Cow<'a, str>)>,
) -> Vec<Option<usize>> {
    let mut search = Search::new(sought);
    let mut first_lines = vec![None; sought.len()];
    let mut unfound_count = sought.len();
    for (number, line) in lines {
        if unfound_count == 0 {
            break;
        }
        for index in search.take_matches(&line) {
            if first_lines[index].is_none() {
                first_lines[index] = Some(number);
                unfound_count -= 1;
            }
        }
    }
    first_lines
}

/// What is still being looked for. Each `usize` is the index of a sought value.
struct Search {
    indices_by_key: HashMap<MatchKey, Vec<usize>>,
    /// Matches the letters of all the quotations at once, if there are any.
    quotations: Option<AhoCorasick>,
    /// The sought values for each pattern of `quotations`.
    indices_by_pattern: Vec<Vec<usize>>,
}

impl Search {
    fn new(sought: &[&SoughtValue]) -> Self {
        let mut indices_by_key: HashMap<MatchKey, Vec<usize>> = HashMap::new();
        let mut indices_by_letters: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, value) in sought.iter().enumerate() {
            match value {
                SoughtValue::Keys(keys) => {
                    for key in keys {
                        indices_by_key.entry(key.clone()).or_default().push(index);
                    }
                }
                SoughtValue::Letters(letters) => {
                    indices_by_letters.entry(letters).or_default().push(index)
                }
            }
        }
        let (patterns, indices_by_pattern): (Vec<&str>, _) = indices_by_letters.into_iter().unzip();
        let quotations = if patterns.is_empty() {
            None
        } else {
            AhoCorasick::new(patterns).ok()
        };
        Self {
            indices_by_key,
            quotations,
            indices_by_pattern,
        }
    }

    /// Returns the sought values that `line` holds, and stops looking for the keys and quotations
    /// that matched.
    fn take_matches(&mut self, line: &str) -> Vec<usize> {
        let mut matches = Vec::new();
        for piece in split_into_pieces(line) {
            self.take_value_matches(piece, &mut matches);
            self.take_quotation_matches(piece, &mut matches);
        }
        matches
    }

    fn take_value_matches(&mut self, text: &str, matches: &mut Vec<usize>) {
        if self.indices_by_key.is_empty() {
            return;
        }
        for value in values::scan_values(text) {
            value.for_each_match_key(|key| {
                if let Some(indices) = self.indices_by_key.remove(&key) {
                    matches.extend(indices);
                }
            });
        }
    }

    fn take_quotation_matches(&mut self, text: &str, matches: &mut Vec<usize>) {
        let Some(quotations) = &self.quotations else {
            return;
        };
        let letters = NormalizedText::alphanumeric_only(text);
        for found in quotations.find_overlapping_iter(&*letters.text) {
            matches.append(&mut self.indices_by_pattern[found.pattern().as_usize()]);
        }
    }
}

/// Splits a very long line into pieces, between words where it can.
fn split_into_pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let mut length = rest.floor_char_boundary(MAX_PIECE_BYTES);
        if length < rest.len()
            && let Some(separator) = rest[..length].rfind(['"', ' '])
        {
            length = separator + 1;
        }
        let piece = &rest[..length];
        rest = &rest[length..];
        Some(piece)
    })
}

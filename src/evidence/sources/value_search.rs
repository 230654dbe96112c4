//! Looks through whole files for values, in one pass however many values there are.

use std::borrow::Cow;
use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use crate::evidence::values::key::MatchKey;
use crate::evidence::values::{self, NormalizedText};

const PIECE_BYTES: usize = 1 << 20;

/// What to look for.
#[derive(Clone)]
pub enum SoughtValue {
    /// Any one of these.
    Keys(Vec<MatchKey>),
    /// The letters and digits of a quotation.
    Letters(String),
}

/// For each of `sought`, the first of `lines` that holds it.
pub fn find_first_lines<'a>(
    sought: &[&SoughtValue],
    lines: impl Iterator<Item = (usize, Cow<'a, str>)>,
) -> Vec<Option<usize>> {
    let mut by_key: HashMap<MatchKey, Vec<usize>> = HashMap::new();
    let mut by_letters: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, one) in sought.iter().enumerate() {
        match one {
            SoughtValue::Keys(keys) => keys
                .iter()
                .for_each(|key| by_key.entry(key.clone()).or_default().push(index)),
            SoughtValue::Letters(letters) => by_letters.entry(letters).or_default().push(index),
        }
    }
    let (patterns, mut quoters): (Vec<&str>, Vec<Vec<usize>>) = by_letters.into_iter().unzip();
    let quotes = AhoCorasick::new(&patterns)
        .ok()
        .filter(|_| !patterns.is_empty());
    let mut found = vec![None; sought.len()];
    let mut left = sought.len();
    for (number, line) in lines {
        if left == 0 {
            break;
        }
        let mut held = Vec::new();
        for piece in pieces(&line) {
            if !by_key.is_empty() {
                for value in values::scan_values(piece) {
                    value.for_each_match_key(|key| {
                        held.extend(by_key.remove(&key).into_iter().flatten())
                    });
                }
            }
            if let Some(quotes) = &quotes {
                for quote in
                    quotes.find_overlapping_iter(&*NormalizedText::alphanumeric_only(piece).text)
                {
                    held.append(&mut quoters[quote.pattern().as_usize()]);
                }
            }
        }
        for index in held {
            left -= usize::from(found[index].is_none());
            found[index].get_or_insert(number);
        }
    }
    found
}

/// A very long line is read in pieces, cut between words, so that memory stays flat.
fn pieces(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let most = line.floor_char_boundary(PIECE_BYTES);
        let cut = if most == line.len() {
            most
        } else {
            line[..most].rfind(['"', ' ']).map_or(most, |at| at + 1)
        };
        let (piece, rest) = line.split_at(cut);
        line = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

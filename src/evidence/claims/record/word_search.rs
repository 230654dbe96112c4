//! Searches passages for a claim's words: for its quotations, and for the whole of it.

use std::ops::Range;
use std::rc::Rc;

use super::PassageRange;
use crate::evidence::reading::{Cue, CueSet};
use crate::evidence::sources::CitedPassage;
use crate::evidence::values::NormalizedText;

/// Each search reads a whole passage, so one check may search only this many bytes in all.
const SEARCH_BUDGET_BYTES: usize = 1 << 30;
/// Starting a search costs about as much as reading this many bytes.
const SEARCH_START_BYTES: usize = 1024;
/// A label before a colon has at most this many words. More words are part of the claim.
const MAX_LABEL_WORDS: usize = 2;
/// This many bytes on each side of a match are read for a negation or a condition.
const CONTEXT_BYTES: usize = 80;

pub(super) struct WordSearcher {
    bytes_left: usize,
}

impl Default for WordSearcher {
    fn default() -> Self {
        Self {
            bytes_left: SEARCH_BUDGET_BYTES,
        }
    }
}

impl WordSearcher {
    /// Finds the first of `passages` that has these runs of letters and digits, in this order.
    pub fn find(
        &mut self,
        parts: &[String],
        passages: &[Rc<CitedPassage>],
    ) -> Option<PassageRange> {
        for (passage_index, passage) in passages.iter().enumerate() {
            self.bytes_left = self
                .bytes_left
                .saturating_sub(passage.text.len() + SEARCH_START_BYTES);
            if self.is_budget_exhausted() {
                break;
            }
            if let Some(range) = passage.find_letter_runs(parts) {
                return Some(PassageRange {
                    passage_index,
                    range,
                });
            }
        }
        None
    }

    pub fn is_budget_exhausted(&self) -> bool {
        self.bytes_left == 0
    }

    /// Whether a passage says `claim` word for word, with no negation or condition. A short label at
    /// the start of the claim, as in "Volume: tickets fell to 340", need not be in the passage.
    pub fn is_word_for_word(&mut self, claim: &str, passages: &[Rc<CitedPassage>]) -> bool {
        if self.find_unnegated(claim, passages).is_some() {
            return true;
        }
        let Some((label, rest)) = claim.split_once(" | ").or_else(|| claim.split_once(": ")) else {
            return false;
        };
        if label.split_whitespace().count() > MAX_LABEL_WORDS {
            return false;
        }
        let Some(passage) = self.find_unnegated(rest, passages) else {
            return false;
        };
        // In "SSO: included" the label is what the claim is about, so the passage must have it.
        let label_is_subject =
            !label.is_empty() && rest.split_whitespace().count() <= MAX_LABEL_WORDS;
        !label_is_subject || passage.find_letter_runs(&[letters_of(label)]).is_some()
    }

    /// Returns the first passage that has the words of `text`, unless it negates or limits them.
    fn find_unnegated<'a>(
        &mut self,
        text: &str,
        passages: &'a [Rc<CitedPassage>],
    ) -> Option<&'a CitedPassage> {
        let parts = [letters_of(text)];
        let place = self.find(&parts, passages)?;
        let passage = &passages[place.passage_index];
        if parts[0].is_empty()
            || is_negated(&passage.text, place.range.clone())
            || has_proviso(&passage.text, place.range)
        {
            return None;
        }
        Some(passage)
    }
}

fn letters_of(text: &str) -> String {
    NormalizedText::alphanumeric_only(text).text.into_owned()
}

/// Whether the clause around `range` has a negation outside that range.
fn is_negated(text: &str, range: Range<usize>) -> bool {
    let ends_clause = |c: char| ".,;!?|()\n".contains(c);
    let has_negation = |words: &str| CueSet::from_text(words).has(Cue::Not);
    let start = text.floor_char_boundary(range.start.saturating_sub(CONTEXT_BYTES));
    let end = text.floor_char_boundary(range.end + CONTEXT_BYTES);
    let before = text[start..range.start].rsplit(ends_clause).next();
    let after = text[range.end..end].split(ends_clause).next();
    before.is_some_and(has_negation) || after.is_some_and(has_negation)
}

/// Whether the sentence around `range` has a condition outside that range, or the next one opens
/// with an exception, as in "We refund in full. Except for …".
fn has_proviso(text: &str, range: Range<usize>) -> bool {
    let has_cue = |words: &str| CueSet::from_text(words).has(Cue::Proviso);
    let start = text.floor_char_boundary(range.start.saturating_sub(CONTEXT_BYTES));
    let end = text.floor_char_boundary(range.end + CONTEXT_BYTES);
    let ends_sentence = |c: char| ".!?|\n".contains(c);

    let before = text[start..range.start].rsplit(ends_sentence).next();
    let mut after = text[range.end..end].split(ends_sentence);
    let rest_of_sentence = after.next();
    let next_word = after.find_map(|sentence| sentence.split_whitespace().next());
    [before, rest_of_sentence, next_word]
        .into_iter()
        .flatten()
        .any(has_cue)
}

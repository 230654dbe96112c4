//! Looks for a claim's words in its lines: its quotations, and the whole of it.

use std::ops::Range;
use std::rc::Rc;

use crate::evidence::reading::{Cue, CueSet};
use crate::evidence::sources::passage::CitedPassage;
use crate::evidence::values::NormalizedText;

/// Words are searched for, not looked up, so one check gets this many bytes of searching.
const SEARCHED_BYTES: usize = 1 << 30;
/// More words than this before a colon are part of the claim.
const LABEL_WORDS: usize = 2;
/// This many bytes on each side of a match are read for a negation.
const AROUND: usize = 80;

pub struct QuoteSearcher {
    allowance: usize,
}

impl Default for QuoteSearcher {
    fn default() -> Self {
        Self {
            allowance: SEARCHED_BYTES,
        }
    }
}

impl QuoteSearcher {
    pub fn is_budget_exhausted(&self) -> bool {
        self.allowance == 0
    }

    /// The first of `passages` that has these runs of letters, and the bytes that do.
    pub fn find(
        &mut self,
        parts: &[String],
        passages: &[Rc<CitedPassage>],
    ) -> Option<(usize, Range<usize>)> {
        for (index, passage) in passages.iter().enumerate() {
            // Starting a search costs about as much as passing over a kilobyte.
            self.allowance = self.allowance.saturating_sub(passage.text.len() + 1024);
            if self.is_budget_exhausted() {
                break;
            }
            if let Some(range) = passage.find_letter_runs(parts) {
                return Some((index, range));
            }
        }
        None
    }

    /// Whether a passage says `claim` word for word, and does not negate it in the same breath.
    pub fn is_word_for_word(&mut self, claim: &str, passages: &[Rc<CitedPassage>]) -> bool {
        let labelled = claim.split_once(" | ").or_else(|| claim.split_once(": "));
        let unlabelled =
            labelled.filter(|(label, _)| label.split_whitespace().count() <= LABEL_WORDS);
        let mut says = |text: &str, label: &str| {
            let letters = [NormalizedText::alphanumeric_only(text).text.into_owned()];
            let Some((index, range)) = self
                .find(&letters, passages)
                .filter(|_| !letters[0].is_empty())
            else {
                return false;
            };
            let passage = &passages[index];
            // In "SSO: included", the label is what the claim is about.
            let has_subject = label.is_empty() || text.split_whitespace().count() > LABEL_WORDS;
            let has_label = has_subject
                || passage
                    .find_letter_runs(&[NormalizedText::alphanumeric_only(label).text.into_owned()])
                    .is_some();
            has_label && !is_negated(&passage.text, range)
        };
        says(claim, "") || unlabelled.is_some_and(|(label, rest)| says(rest, label))
    }
}

/// Whether the clause around `range` has a negation outside it.
fn is_negated(text: &str, range: Range<usize>) -> bool {
    let ends_clause = |c: char| ".,;!?|()\n".contains(c);
    let before = &text[text.floor_char_boundary(range.start.saturating_sub(AROUND))..range.start];
    let after = &text[range.end..text.floor_char_boundary(range.end + AROUND)];
    let sides = [
        before.rsplit(ends_clause).next(),
        after.split(ends_clause).next(),
    ];
    sides
        .into_iter()
        .flatten()
        .any(|side| CueSet::from_text(side).has(Cue::Not))
}

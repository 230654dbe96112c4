//! Looks for a claim's words in its lines: its quotations, and the whole of it.

use std::ops::Range;
use std::rc::Rc;

use crate::gate::passage::Passage;
use crate::gate::reading::{Cue, Cues};
use crate::gate::value::Plain;

/// Words are searched for, not looked up, so one check gets this many bytes of searching.
const SEARCHED_BYTES: usize = 1 << 30;
/// More words than this before a colon are part of the claim.
const LABEL_WORDS: usize = 2;
/// This many bytes on each side of a match are read for a negation.
const AROUND: usize = 80;

pub struct Searcher {
    allowance: usize,
}

impl Default for Searcher {
    fn default() -> Self {
        Self { allowance: SEARCHED_BYTES }
    }
}

impl Searcher {
    pub fn is_spent(&self) -> bool {
        self.allowance == 0
    }

    /// The first of `passages` that has these runs of letters, and the bytes that do.
    pub fn find(&mut self, parts: &[String], passages: &[Rc<Passage>]) -> Option<(usize, Range<usize>)> {
        for (index, passage) in passages.iter().enumerate() {
            // Starting a search costs about as much as passing over a kilobyte.
            self.allowance = self.allowance.saturating_sub(passage.text.len() + 1024);
            if self.is_spent() {
                break;
            }
            if let Some(range) = passage.find(parts) {
                return Some((index, range));
            }
        }
        None
    }

    /// Whether a passage says `claim` word for word, and does not negate it in the same breath.
    pub fn is_word_for_word(&mut self, claim: &str, passages: &[Rc<Passage>]) -> bool {
        let labelled = claim.split_once(" | ").or_else(|| claim.split_once(": "));
        let unlabelled = labelled.filter(|(label, _)| label.split_whitespace().count() <= LABEL_WORDS);
        let mut says = |text: &str, label: &str| {
            let letters = [Plain::letters(text).text.into_owned()];
            let Some((index, range)) = self.find(&letters, passages).filter(|_| !letters[0].is_empty()) else {
                return false;
            };
            let passage = &passages[index];
            // In "SSO: included", the label is what the claim is about.
            let has_subject = label.is_empty() || text.split_whitespace().count() > LABEL_WORDS;
            let has_label = has_subject || passage.find(&[Plain::letters(label).text.into_owned()]).is_some();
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
    let sides = [before.rsplit(ends_clause).next(), after.split(ends_clause).next()];
    sides.into_iter().flatten().any(|side| Cues::of(side).has(Cue::Not))
}

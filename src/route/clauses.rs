//! Splits a request into clauses, so that each verb is read only with the words that belong to it.
//!
//! "Check the logs and stop the bot" has two clauses: a question and an order.

use std::cmp::Reverse;
use std::ops::Range;

use super::analysis::{Clause, RequestAnalysis, Term};
use super::word_lists::{Cue, Form};

const CLAUSE_PUNCTUATION: &str = ".!?;,:&+→—\n？。";
const SENTENCE_ENDS: [&str; 6] = [".", "!", "?", "\n", "？", "。"];
const QUESTION_MARKS: [&str; 2] = ["?", "？"];

impl RequestAnalysis<'_> {
    /// Fills `clauses` and sets each term's `clause`. Joints, and terms after the last clause, are
    /// dropped from `terms`.
    pub(super) fn split_into_clauses(&mut self) {
        let text = self.text;
        let separators = self.find_separators();
        self.terms.retain(|term| !term.is_cue(Cue::Joints));

        let mut start = 0;
        let mut sentence = 0;
        for separator in separators {
            let sign = &text[separator.clone()];
            let end = separator.start;
            if start < end && text[start..end].contains(char::is_alphanumeric) {
                self.push_clause(start..end, sentence, sign);
            }
            if SENTENCE_ENDS.contains(&sign) {
                sentence += 1;
            }
            start = start.max(separator.end);
        }
        self.terms.truncate(self.count_terms_in_clauses());
    }

    /// Adds a clause, which takes every term before its end that has no clause yet.
    fn push_clause(&mut self, range: Range<usize>, sentence: usize, closing_sign: &str) {
        let term_indices = self.count_terms_in_clauses()..self.count_terms_before(range.end);
        for term in &mut self.terms[term_indices.clone()] {
            term.clause = self.clauses.len();
        }
        self.clauses.push(Clause {
            range,
            term_indices,
            sentence,
            has_question_mark: QUESTION_MARKS.contains(&closing_sign),
        });
    }

    fn count_terms_in_clauses(&self) -> usize {
        self.clauses.last().map_or(0, |last| last.term_indices.end)
    }

    /// Returns the byte ranges that lie between clauses, in order. The last is the end of the text.
    fn find_separators(&self) -> Vec<Range<usize>> {
        let text = self.text;
        let mut separators = find_punctuation(text);

        // A joint separates clauses: "build and deploy".
        for term in &self.terms {
            if term.is_cue(Cue::Joints) && self.stands_alone(term) {
                separators.push(term.range.start..self.end_with_suffix(term));
            }
        }

        // A Korean clause ends in its verb's ending, so that separator is empty: 빌드하고 배포해.
        let endings = self.forms(Form::ClauseEnds);
        for range in self.word_ranges(0..text.len()) {
            let word = &text[range.clone()];
            if endings.iter().any(|ending| word.ends_with(ending)) {
                separators.push(range.end..range.end);
            }
        }

        separators.push(text.len()..text.len());
        separators.sort_by_key(|separator| (separator.start, Reverse(separator.end)));
        separators
    }

    /// Whether a joint is a word of its own: 후 is in 배포 후에, but not in 배포후기.
    fn stands_alone(&self, joint: &Term) -> bool {
        let suffix = self.korean_suffix(joint);
        suffix.is_empty() || self.is_form(Form::JointTails, suffix)
    }
}

/// Finds the punctuation that ends a clause. The marks within "notes.md" and "9:30" do not.
fn find_punctuation(text: &str) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    for (start, sign) in text.match_indices(|c| CLAUSE_PUNCTUATION.contains(c)) {
        let end = start + sign.len();
        let is_within_word = matches!(sign, "." | ":")
            && text[end..].starts_with(|next: char| next.is_ascii_alphanumeric());
        if !is_within_word {
            ranges.push(start..end);
        }
    }
    ranges
}

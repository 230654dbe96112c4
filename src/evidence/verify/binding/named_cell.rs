//! Decides whether a claim's words name one cell of a table and nothing else.
//!
//! Such a claim repeats that cell and calculates nothing, so a formula that gives its value is a
//! coincidence.

use super::wording::shared;
use super::{ScoredFact, ValueBinding};
use crate::evidence::reading::{Cue, Fact, Quantity, WeightedTerms};

/// The overlap of two sets of terms that have one whole word in common.
const ONE_SHARED_WORD: f32 = 0.9;
/// A figure may be off by a power of ten up to this one, which is a trillion.
const MAX_POWER_OF_TEN: i32 = 12;
/// From three digits on, a figure itself tells which cell of a row it was taken from.
const MIN_TELLING_DIGITS: f64 = 100.0;

impl ValueBinding {
    /// Whether the claim names the row and the column of `rival`, no other cell of its table, and
    /// no operation.
    pub fn names_only_cell(&self, claimed: &Fact, rival: &Fact) -> bool {
        let Some(cell) = &rival.cell else {
            return false;
        };
        let word_count = self.words_naming(rival).iter().count();
        self.names_row_of(claimed, rival)
            && self.has_word_of(&cell.column_terms)
            && self
                .other_cells(rival)
                .all(|other| self.words_naming(other).iter().count() < word_count)
    }

    /// Returns the named cell whose digits `claimed` has at another scale, as "$45.9 billion" has
    /// those of 45,927 thousand.
    pub fn rival_at_other_scale(&self, claimed: &Fact) -> Option<&ScoredFact> {
        let quantity = claimed.quantity?;
        let is_telling = quantity.number.abs() / quantity.round_precision >= MIN_TELLING_DIGITS;
        self.rivals.iter().find(|rival| {
            let rival = &rival.fact;
            is_off_by_power_of_ten(&quantity, rival)
                && self.names_row_of(claimed, rival)
                && (is_telling || self.names_only_cell(claimed, rival))
        })
    }

    /// Returns the cell of the named row that has the size of the rise `claimed`, as a fall.
    pub fn rival_with_other_sign(&self, claimed: &Fact) -> Option<&ScoredFact> {
        let quantity = claimed.quantity?;
        if !claimed.near_cues.has(Cue::Rise) || claimed.change_end.is_some() {
            return None;
        }
        self.rivals.iter().find(|rival| {
            let (Some(cell), Some(stated)) = (&rival.fact.cell, rival.fact.quantity) else {
                return false;
            };
            stated.number < 0.0
                && quantity.is_rounding_of(-stated.in_unit_of(&quantity))
                && self.has_word_of(&cell.row_terms)
        })
    }

    /// Whether the claim names the row of `rival`, and has no word that points to another cell or
    /// to another sort of figure.
    fn names_row_of(&self, claimed: &Fact, rival: &Fact) -> bool {
        let Some(cell) = &rival.cell else {
            return false;
        };
        let words = self.words_naming(rival);
        let has_no_other_word = |other: &Fact| {
            let other_words = self.words_naming(other);
            other_words.iter().all(|(term, _)| words.contains(term))
        };
        self.has_word_of(&cell.row_terms)
            && self.has_only_operations_of(claimed, rival)
            && self.is_same_sort_of_figure(claimed, rival)
            && self.other_cells(rival).all(has_no_other_word)
    }

    /// Whether each word of the claim that could name an operation is only a part of the name of
    /// `rival`, as in "net income", "total revenue" and the column "Left".
    pub(super) fn has_only_operations_of(&self, claimed: &Fact, rival: &Fact) -> bool {
        use Cue::{Average, Change, Fall, Median, Rest, Rise, Total};

        // A cell has the cues of its row among those of its sentence.
        let rival_cues = if rival.cell.is_some() {
            rival.sentence_cues
        } else {
            rival.near_cues
        };
        let has_same_cues = [Total, Change, Rise, Fall, Average, Median, Rest]
            .into_iter()
            .all(|cue| !claimed.near_cues.has(cue) || rival_cues.has(cue));
        // "Net" is a cue of a change too, so "the change in net income" shows only by its words.
        let mut label = self.wording.label_terms.iter();
        has_same_cues
            && (!claimed.near_cues.has(Change) || label.all(|(term, _)| rival.terms.contains(term)))
    }

    fn has_word_of(&self, name: &WeightedTerms) -> bool {
        shared(name, &self.wording.own_terms).total_weight() >= ONE_SHARED_WORD
    }

    /// Returns the words of the claim that are in the name of the row or the column of `fact`.
    fn words_naming(&self, fact: &Fact) -> WeightedTerms {
        fact.cell
            .iter()
            .flat_map(|cell| cell.row_terms.iter().chain(cell.column_terms.iter()))
            .filter(|(term, _)| self.wording.own_terms.contains(*term))
            .collect()
    }

    /// Returns the equals and the other rivals in the table of `rival`.
    fn other_cells(&self, rival: &Fact) -> impl Iterator<Item = &Fact> {
        let facts = self.equals.iter().chain(&self.rivals);
        facts
            .map(|other| &*other.fact)
            .filter(|other| other.is_in_same_table(rival) && other.span != rival.span)
    }
}

fn is_off_by_power_of_ten(claimed: &Quantity, source: &Fact) -> bool {
    let Some(stated) = source.quantity else {
        return false;
    };
    let number = stated.in_unit_of(claimed).abs().copysign(claimed.number);
    let power = (claimed.number / number).log10().round();
    (1.0..=f64::from(MAX_POWER_OF_TEN)).contains(&power.abs())
        && claimed.is_rounding_of(number * 10f64.powf(power))
}

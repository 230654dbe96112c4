//! One figure that a formula may use, and how natural it is to combine two of them.

use std::rc::Rc;

use super::calculation::{format_number, format_operand};
use crate::evidence::reading::{ChangeEnd, Cue, Fact, Measure, Quantity, TextSpan};

/// A figure of a source, of the request or of the work, or a sum of such figures.
///
/// A figure that the work copies from a source stands in two places, `fact` and `source_fact`.
/// Most tests of where an operand stands accept either.
#[derive(Clone)]
pub struct Operand {
    /// Where the figure stands: in the work if it is repeated there, and otherwise in a source.
    pub fact: Rc<Fact>,
    /// The source's own figure. For a sum, this is the first addend.
    pub source_fact: Rc<Fact>,
    /// None for a date, a time or a name.
    pub quantity: Option<Quantity>,
    /// How well the claim's words fit the figure.
    pub weight: f64,
    /// Where the figures stand that this one was copied or computed from.
    pub source_spans: Vec<TextSpan>,

    pub is_in_claim: bool,
    pub is_in_request: bool,
    /// Whether the figure stands in a finished sentence of the work.
    pub is_in_sentence: bool,
    /// Whether the claim names the figure's row. None if the claim names no row of its table.
    pub is_in_named_row: Option<bool>,

    /// Whether the figure is a result that the work states and the gate has recomputed.
    pub is_computed: bool,
    /// Whether the gate has accepted some percentage as a share of this figure.
    pub is_share_base: bool,
    /// For a stated figure that equals the sum of a group, where the group's members stand.
    pub addend_spans: Vec<TextSpan>,

    /// For a sum that no text states, how a formula shows it: `(74,500 + 55,000)`.
    pub addends_text: Option<String>,
    /// Whether the figure is an unstated sum of something other than one whole column.
    pub is_guessed_sum: bool,
    /// Whether the figure is the number of rows in a table.
    pub is_row_count: bool,
}

/// Returns each ordered pair of different operands whose units can be compared.
pub fn comparable_pairs<'a>(
    operands: &'a [&Operand],
) -> impl Iterator<Item = (&'a Operand, &'a Operand)> {
    operands
        .iter()
        .flat_map(move |a| operands.iter().map(move |b| (*a, *b)))
        .filter(|(a, b)| !a.is_same_as(b) && a.is_comparable_with(b))
}

impl Operand {
    pub fn from_fact(fact: &Rc<Fact>) -> Self {
        Self {
            fact: fact.clone(),
            source_fact: fact.clone(),
            quantity: fact.quantity,
            weight: 1.0,
            source_spans: vec![fact.span.clone()],
            is_in_claim: false,
            is_in_request: false,
            is_in_sentence: false,
            is_in_named_row: None,
            is_computed: false,
            is_share_base: false,
            addend_spans: Vec::new(),
            addends_text: None,
            is_guessed_sum: false,
            is_row_count: false,
        }
    }

    pub fn measure(&self) -> Option<Measure> {
        self.quantity.map(|quantity| quantity.measure)
    }

    /// Returns NaN for an operand that is no amount. The scorer ignores such a result.
    pub fn number(&self) -> f64 {
        self.quantity.map_or(f64::NAN, |quantity| quantity.number)
    }

    pub fn scale(&self) -> f64 {
        self.quantity.map_or(1.0, |quantity| quantity.scale)
    }

    pub fn in_unit_of(&self, other: &Quantity) -> f64 {
        self.quantity
            .map_or(f64::NAN, |quantity| quantity.in_unit_of(other))
    }

    /// Writes the operand for a formula, in its own unit.
    pub fn to_text(&self) -> String {
        self.format_as(self.number())
    }

    /// Writes the operand for a formula, where `number` is its value in the formula's unit.
    pub fn format_as(&self, number: f64) -> String {
        if let Some(addends) = &self.addends_text {
            addends.clone()
        } else if self.measure() == Some(Measure::Percent) {
            format!("{}%", format_number(number))
        } else {
            format_operand(number)
        }
    }

    /// Whether `cue` stands beside the figure, in the work or in its source.
    pub fn has_cue(&self, cue: Cue) -> bool {
        self.fact.near_cues.has(cue) || self.source_fact.near_cues.has(cue)
    }

    /// Whether the figure is for each of something: "$24 per seat", "$500 monthly".
    pub fn is_rate(&self) -> bool {
        self.has_cue(Cue::Per) || self.has_cue(Cue::Monthly)
    }

    /// Whether a word such as "monthly" stands beside the figure, or in its source's sentence.
    pub fn is_monthly(&self) -> bool {
        self.has_cue(Cue::Monthly) || self.source_fact.sentence_cues.has(Cue::Monthly)
    }

    /// Whether the figure is a sum that only the gate has worked out.
    pub fn is_unstated_sum(&self) -> bool {
        self.addends_text.is_some()
    }

    /// Whether the figure is an unstated sum, or a total of the work that has been recomputed.
    pub fn is_sum(&self) -> bool {
        self.is_unstated_sum() || (self.is_computed && !Rc::ptr_eq(&self.fact, &self.source_fact))
    }

    /// Whether other figures are known to add up to this one, or to be a share of it.
    pub fn is_known_whole(&self) -> bool {
        !self.addend_spans.is_empty() || self.is_share_base
    }

    /// Whether the two are the same entry of the pool, and not just equal.
    pub fn is_same_as(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    fn is_comparable_with(&self, other: &Self) -> bool {
        match (self.measure(), other.measure()) {
            (Some(measure), Some(other_measure)) => measure.is_compatible_with(other_measure),
            _ => false,
        }
    }

    /// Whether `test` holds for some place of this operand and some place of `other`.
    fn in_any_place(&self, other: &Self, test: impl Fn(&Fact, &Fact) -> bool) -> bool {
        test(&self.fact, &other.fact)
            || test(&self.fact, &other.source_fact)
            || test(&self.source_fact, &other.fact)
            || test(&self.source_fact, &other.source_fact)
    }

    pub fn is_on_same_line(&self, other: &Self) -> bool {
        if !self.is_sum() && !other.is_sum() {
            return self.in_any_place(other, Fact::is_on_same_line);
        }
        // Two sums over the same rows are as near as two cells of one row.
        if self.is_sum() && other.is_sum() && self.source_fact.is_on_same_line(&other.source_fact) {
            return true;
        }
        !self.is_unstated_sum()
            && !other.is_unstated_sum()
            && self.fact.is_on_same_line(&other.fact)
    }

    pub fn is_in_same_column(&self, other: &Self) -> bool {
        self.in_any_place(other, Fact::is_in_same_column)
    }

    /// Whether one of the two is an unstated sum that includes some of the other, as `(12 + 20)`
    /// includes 12.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.includes_part_of(other) || other.includes_part_of(self)
    }

    fn includes_part_of(&self, other: &Self) -> bool {
        let mut other_spans = other.source_spans.iter();
        self.is_unstated_sum() && other_spans.any(|span| self.source_spans.contains(span))
    }

    /// Returns how much of the label of one operand stands around the other, from 0 to 1.
    pub fn label_similarity(&self, other: &Self) -> f64 {
        let in_work = shared_label_fraction(&self.fact, &other.fact);
        let in_sources = shared_label_fraction(&self.source_fact, &other.source_fact);
        f64::from(in_work.max(in_sources))
    }

    /// Returns how natural it is to use the two in one formula. Two cells of one row with the same
    /// label get 1.6, and two unrelated figures get 0.05.
    pub fn pairing_weight(&self, other: &Self) -> f64 {
        const SAME_LABEL_BONUS: f64 = 0.6;
        const GUESSED_SUM: f64 = 0.4;

        let weight = self.closeness(other) + SAME_LABEL_BONUS * self.label_similarity(other);
        if self.is_guessed_sum || other.is_guessed_sum {
            weight * GUESSED_SUM
        } else {
            weight
        }
    }

    /// Weighs a pair by where its two operands stand.
    fn closeness(&self, other: &Self) -> f64 {
        const SAME_LINE: f64 = 1.0;
        const SAME_COLUMN: f64 = 0.4;
        const CELL_AND_SUM_OF_COLUMN: f64 = 0.1;
        /// One of the two is in the claim or the request, or their lines are neighbours.
        const AT_HAND: f64 = 0.3;
        const UNRELATED: f64 = 0.05;

        if (self.is_in_claim && other.is_in_claim) || self.is_on_same_line(other) {
            return SAME_LINE;
        }
        if self.is_in_same_column(other) {
            return if self.is_sum() == other.is_sum() {
                SAME_COLUMN
            } else {
                CELL_AND_SUM_OF_COLUMN
            };
        }
        let is_at_hand = self.is_in_request
            || other.is_in_request
            || self.is_in_claim
            || other.is_in_claim
            || self.in_any_place(other, are_on_neighbouring_lines);
        if is_at_hand { AT_HAND } else { UNRELATED }
    }

    /// Returns the factor for a formula that uses a row which the claim is not about, such as the
    /// South row for "North grew 24%".
    pub fn named_row_weight(&self, other: &Self) -> f64 {
        const OTHER_ROW: f64 = 0.02;

        let uses_other_row =
            self.is_in_named_row == Some(false) || other.is_in_named_row == Some(false);
        if uses_other_row && !self.is_in_claim && !other.is_in_claim {
            OTHER_ROW
        } else {
            1.0
        }
    }

    /// Whether this is the earlier of the two, by their periods or by "from" and "to". None if
    /// their words do not tell.
    pub fn is_before(&self, other: &Self) -> Option<bool> {
        let period = self.source_fact.period.or(self.fact.period);
        let other_period = other.source_fact.period.or(other.fact.period);
        period
            .is_before(other_period)
            .or_else(|| is_old_end(&self.source_fact, &other.source_fact))
            .or_else(|| is_old_end(&self.fact, &other.fact))
    }
}

fn shared_label_fraction(a: &Fact, b: &Fact) -> f32 {
    let of_a = a.label_terms.fraction_found_in(&b.terms);
    let of_b = b.label_terms.fraction_found_in(&a.terms);
    of_a.max(of_b)
}

fn are_on_neighbouring_lines(a: &Fact, b: &Fact) -> bool {
    const MAX_LINES_APART: usize = 2;

    a.span.text_id == b.span.text_id
        && a.cell.is_none()
        && a.span.line.abs_diff(b.span.line) <= MAX_LINES_APART
}

/// Whether `fact` is the 20 of "from 20 to 50", and `other` the 50. None if they are no such pair.
fn is_old_end(fact: &Fact, other: &Fact) -> Option<bool> {
    if !fact.is_on_same_line(other) {
        return None;
    }
    match (fact.change_end, other.change_end) {
        (Some(ChangeEnd::Old), None | Some(ChangeEnd::New)) => Some(true),
        (None | Some(ChangeEnd::New), Some(ChangeEnd::Old)) => Some(false),
        _ => None,
    }
}

//! A fact: one value of a text, with what the text says about it.
//!
//! [`Fact::new`] reads what the value itself shows: its `kind`, its `amount`, and the `qualifiers`
//! that touch it. The `line` module then fills in the terms, period and cues from the rest of the
//! line. `value_terms` lets one fact label the others, as 2025 does in "2025 revenue was $5M".

mod amount;
mod kind;
mod qualifiers;
mod value_terms;

use std::ops::Range;

use super::cues::{Cue, CueSet};
use super::quantity::{Measure, Quantity};
use super::text::TextId;
use super::weighted_terms::WeightedTerms;
use crate::evidence::values::key::MatchKey;
use crate::evidence::values::{Interpretation, PartialDate, ScannedValue, ValueCertainty};

pub use kind::{FactKind, Period};

/// A whole number below this one often recurs by chance.
const SMALL_CHANGE_LIMIT: f64 = 100.0;

#[derive(Clone, Debug)]
pub struct Fact {
    pub span: TextSpan,
    /// The value as it is written, without Markdown's emphasis.
    pub literal: String,
    /// The readings of the value. In a table, the one that the header gives comes first.
    pub values: Vec<ScannedValue>,
    /// The keys that all those readings offer.
    pub match_keys: Vec<MatchKey>,
    pub kind: FactKind,
    /// The number to compute with, if the fact is an amount.
    pub quantity: Option<Quantity>,
    /// Whether the scale comes from a heading and not from the value's own text.
    pub is_scaled_by_heading: bool,
    /// Whether the number may be a part of a name, as in "Phase 2" and `영업 1팀`.
    pub is_in_name: bool,
    pub change_end: Option<ChangeEnd>,
    /// Every term that helps to say what this is the value of, weighted by its distance.
    pub terms: WeightedTerms,
    /// The terms that belong to this value alone: those of its clause, or of its row and column.
    pub label_terms: WeightedTerms,
    /// The period that the value is for, by its clause or its row and column.
    pub period: Period,
    /// The cues between the value and the amounts beside it, or in its column's heading.
    pub near_cues: CueSet,
    /// The cues of the value's sentence or row.
    pub sentence_cues: CueSet,
    pub cell: Option<CellContext>,
    /// The heading or list item that the value's line stands under.
    pub parent_line: Option<usize>,
    /// Which sentence of its line the value is in.
    pub sentence_index: usize,
}

/// A range of bytes in a line of a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextSpan {
    pub text_id: TextId,
    pub line: usize,
    pub range: Range<usize>,
}

/// Which end of a change a value is, as in "from 20 to 50".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChangeEnd {
    Old,
    New,
}

/// Where a fact stands in a table.
#[derive(Clone, Debug)]
pub struct CellContext {
    /// The table's first line, which identifies it within its text.
    pub table_first_line: usize,
    pub column: usize,
    pub row_terms: WeightedTerms,
    pub column_terms: WeightedTerms,
    /// The names of the row and the column, to show to a person: "North / Q2".
    pub title: String,
    pub is_in_total_row: bool,
    /// Whether the cell has several words or several values, and is not just a figure.
    pub is_remark: bool,
}

impl Fact {
    /// Makes a fact of `values`, which are the readings of the bytes `span.range` of `text`. In a
    /// figure cell, which is a cell of a table's body, 2000 is an amount and not a year.
    pub(super) fn new(
        span: TextSpan,
        text: &str,
        values: Vec<ScannedValue>,
        is_figure_cell: bool,
    ) -> Self {
        let literal = text[span.range.clone()].replace(['*', '`'], "");
        let kind = FactKind::classify(&values, &literal, is_figure_cell);
        let quantity = match kind {
            FactKind::Amount => amount::read_quantity(&values, &literal),
            _ => None,
        };
        let mut match_keys = Vec::new();
        for value in &values {
            value.for_each_match_key(|key| match_keys.push(key));
        }

        let mut fact = Self {
            is_in_name: kind::is_in_name(text, span.range.start),
            span,
            literal,
            values,
            match_keys,
            kind,
            quantity,
            is_scaled_by_heading: false,
            change_end: None,
            terms: WeightedTerms::default(),
            label_terms: WeightedTerms::default(),
            period: Period::default(),
            near_cues: CueSet::default(),
            sentence_cues: CueSet::default(),
            cell: None,
            parent_line: None,
            sentence_index: 0,
        };
        fact.read_qualifiers(text);
        fact
    }

    /// Whether the writer meant a value, so that a claim must have it from somewhere.
    pub fn needs_source(&self) -> bool {
        self.values
            .iter()
            .any(|value| value.certainty != ValueCertainty::Hint)
    }

    /// Whether the fact is a unit with no number, such as the % of a heading.
    pub fn is_standalone_unit(&self) -> bool {
        self.values
            .iter()
            .all(|value| matches!(value.interpretation, Interpretation::StandaloneUnit(_)))
    }

    pub fn is_firm(&self) -> bool {
        self.values
            .iter()
            .any(|value| value.certainty == ValueCertainty::Firm)
    }

    /// Whether one of the two could be written in the other's place.
    pub fn is_same_kind_as(&self, other: &Self) -> bool {
        match (self.kind, other.kind) {
            (FactKind::Amount, FactKind::Amount) => match (self.quantity, other.quantity) {
                (Some(own), Some(other)) => own.measure.is_interchangeable_with(other.measure),
                _ => false,
            },
            (FactKind::Day(_), FactKind::Day(_))
            | (FactKind::Time(_), FactKind::Time(_))
            | (FactKind::Version, FactKind::Version) => true,
            _ => false,
        }
    }

    /// Returns the period that the value itself names. It is empty unless the value is a date.
    pub fn as_period(&self) -> Period {
        match self.kind {
            FactKind::Period(period) => period,
            FactKind::Day(PartialDate { year, month, day }) => Period { year, month, day },
            _ => Period::default(),
        }
    }

    /// Whether the words around the value say that it is worked out from other values.
    pub fn is_described_as_computed(&self) -> bool {
        use Cue::{Average, Change, Fall, Median, Rest, Rise, Total};
        self.near_cues
            .has_any(&[Total, Change, Rise, Fall, Average, Median, Rest])
            || self.cell.as_ref().is_some_and(|cell| cell.is_in_total_row)
    }

    /// Whether the words say that something rose or fell by the value, and it has few enough digits
    /// to recur by chance.
    pub fn is_small_change(&self) -> bool {
        let is_small = self.quantity.is_some_and(|quantity| {
            quantity.number.abs() < SMALL_CHANGE_LIMIT && quantity.precision >= 1.0
        });
        is_small && self.change_end.is_none() && self.near_cues.has_any(&[Cue::Rise, Cue::Fall])
    }

    /// Whether the value is written like a version, as 4.4 is.
    pub fn looks_like_version(&self) -> bool {
        self.literal.contains('.')
            && self
                .literal
                .bytes()
                .all(|byte| byte == b'.' || byte.is_ascii_digit())
    }

    /// Whether the value stands among words in a table's cell.
    pub fn is_in_remark(&self) -> bool {
        self.cell.as_ref().is_some_and(|cell| cell.is_remark)
    }

    pub fn is_share_or_multiple(&self) -> bool {
        self.quantity.is_some_and(|quantity| {
            quantity.measure.is_share() || quantity.measure == Measure::Multiple
        })
    }

    pub fn is_on_same_line(&self, other: &Self) -> bool {
        self.span.text_id == other.span.text_id && self.span.line == other.span.line
    }

    pub fn is_in_same_table(&self, other: &Self) -> bool {
        let (Some(own_cell), Some(other_cell)) = (&self.cell, &other.cell) else {
            return false;
        };
        self.span.text_id == other.span.text_id
            && own_cell.table_first_line == other_cell.table_first_line
    }

    pub fn is_in_same_column(&self, other: &Self) -> bool {
        let column = |fact: &Self| fact.cell.as_ref().map(|cell| cell.column);
        self.is_in_same_table(other) && column(self) == column(other)
    }
}

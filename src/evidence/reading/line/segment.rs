//! Finds the values, words, cues and clauses of a segment, which is a line of prose or one cell.

use std::ops::Range;

use super::LinePosition;
use super::clauses::{self, LineClause};
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::reading::cues::{self, CueOccurrence};
use crate::evidence::reading::fact::{Fact, Period, TextSpan};
use crate::evidence::reading::quantity::Quantity;
use crate::evidence::reading::terms::{self, Term, WordTerm};
use crate::evidence::values::{self, Interpretation, ScannedValue, ValueCertainty};

/// The wholes with which "7 in 10" is a share. With others, as in "7 in 9", it is two counts.
const ROUND_WHOLES: [f64; 4] = [3.0, 4.0, 5.0, 10.0];
/// "1 in 7" is a share with any whole up to this one.
const MAX_WHOLE_OF_ONE: f64 = 10.0;

/// A line of prose or one cell. Its ranges count from the start of `text`.
pub struct LineSegment<'a> {
    /// Where `text` starts in the line.
    pub start: usize,
    pub text: &'a str,
    pub facts: Vec<Fact>,
    pub words: Vec<WordTerm>,
    pub cues: Vec<CueOccurrence>,
    /// There is always at least one clause.
    pub clauses: Vec<LineClause>,
}

impl<'a> LineSegment<'a> {
    /// Reads the bytes `range` of `line`. In a figure cell, `(120)` is negative and `2000` is an
    /// amount.
    pub fn read(
        line: &'a str,
        range: Range<usize>,
        position: &LinePosition,
        is_figure_cell: bool,
    ) -> Self {
        let start = range.start;
        let text = &line[range];
        let facts = read_facts(text, position, is_figure_cell);

        let mut words = terms::extract_word_terms(text);
        words.retain(|word| !is_part_of_value(word, &facts));
        let mut cues = cues::find_cues(text);
        cues.retain(|cue| !is_part_of_date(cue, &facts));
        let clauses = clauses::split_clauses(text, &facts, &words, &cues);

        Self {
            start,
            text,
            facts,
            words,
            cues,
            clauses,
        }
    }

    /// Reads a title or a label that stands by itself.
    pub fn read_label(text: &'a str) -> Self {
        Self::read(text, 0..text.len(), &LinePosition::detached(), false)
    }

    /// Returns the terms of the segment's words and values.
    pub fn terms(&self) -> impl Iterator<Item = (Term, f32)> {
        let words = self.words.iter().map(|word| (word.term, word.weight));
        words.chain(self.facts.iter().flat_map(Fact::as_terms))
    }

    /// Returns the period that the segment's dates name together, as in "2025 Q3".
    pub fn period(&self) -> Period {
        self.facts
            .iter()
            .map(Fact::as_period)
            .fold(Period::default(), Period::or)
    }
}

/// Makes one fact of the readings of each value in `text`, in order.
fn read_facts(text: &str, position: &LinePosition, is_figure_cell: bool) -> Vec<Fact> {
    let mut values = if is_figure_cell {
        values::scan_cell_values(text)
    } else {
        values::scan_values(text)
    };
    values.sort_by_key(|value| (value.range.start, value.range.end));

    let mut facts: Vec<Fact> = Vec::new();
    for readings in values.chunk_by(|a, b| a.range == b.range) {
        let span = TextSpan {
            text_id: position.text_id,
            line: position.line_number,
            range: readings[0].range.clone(),
        };
        let fact = Fact::new(span, text, readings.to_vec(), is_figure_cell);
        if let Some(previous) = facts.last_mut()
            && let Some(fraction) = read_fraction(text, previous, &fact)
        {
            join_as_fraction(text, previous, fact, fraction);
        } else {
            facts.push(fact);
        }
    }
    facts
}

struct Fraction {
    part: f64,
    whole: f64,
}

/// Reads two neighbouring facts as "7 in 10" or "10명 중 7명", which is a share and not two counts.
fn read_fraction(text: &str, first: &Fact, second: &Fact) -> Option<Fraction> {
    let first_quantity = first.quantity?;
    let second_quantity = second.quantity?;
    let between = text
        .get(first.span.range.end..second.span.range.start)?
        .trim();
    let is_part_first = VALUE_WORDS.marks.out_of.contains(between);
    let (part, whole) = if is_part_first {
        (first_quantity, second_quantity.number)
    } else if VALUE_WORDS.marks.among.contains(between) {
        (second_quantity, first_quantity.number)
    } else {
        return None;
    };

    let is_one_in_few = is_part_first && part.number == 1.0 && whole <= MAX_WHOLE_OF_ONE;
    let is_round = ROUND_WHOLES.contains(&whole) && part.number.fract() == 0.0;
    let is_proper = (1.0..whole).contains(&part.number) && part.measure.is_count();
    if !is_proper || !(is_round || is_one_in_few) {
        return None;
    }
    Some(Fraction {
        part: part.number,
        whole,
    })
}

/// Extends `first` over `second`. The joined fact keeps the match keys of both.
fn join_as_fraction(text: &str, first: &mut Fact, mut second: Fact, fraction: Fraction) {
    let range = first.span.range.start..second.span.range.end;
    first.match_keys.append(&mut second.match_keys);
    first.values = vec![ScannedValue {
        range: range.clone(),
        interpretation: Interpretation::SlashPair(fraction.part as u32, fraction.whole as u32),
        certainty: ValueCertainty::Firm,
    }];
    first.quantity = Some(Quantity::from_fraction(fraction.part, fraction.whole));
    first.literal = text[range.clone()].to_owned();
    first.span.range = range;
}

/// A value's unit and the particle after it are not words of their own.
fn is_part_of_value(word: &WordTerm, facts: &[Fact]) -> bool {
    last_fact_starting_before(word.range.end, facts)
        .is_some_and(|fact| fact.span.range.end > word.range.start && fact.needs_source())
}

/// The 월 of "4월 18일" does not mean "monthly".
fn is_part_of_date(cue: &CueOccurrence, facts: &[Fact]) -> bool {
    last_fact_starting_before(cue.range.start, facts).is_some_and(|fact| {
        fact.span.range.end > cue.range.start && fact.as_period() != Period::default()
    })
}

fn last_fact_starting_before(offset: usize, facts: &[Fact]) -> Option<&Fact> {
    let count = facts.partition_point(|fact| fact.span.range.start < offset);
    facts[..count].last()
}

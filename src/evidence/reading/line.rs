//! Reads one line, of prose or of a table, into its facts.

use std::ops::Range;
use std::rc::Rc;

use super::clauses::{self, LineClause};
use super::cues::{self, Cue, CueOccurrence, CueSet};
use super::fact::{CellContext, ChangeEnd, Fact, FactKind, Period, TextSpan};
use super::header::{ColumnHeading, is_numeric_cell};
use super::quantity::Quantity;
use super::table::ParsedTable;
use super::terms::{self, Term, WeightedTerms, WordTerm};
use super::text::TextId;
use crate::base::text::truncate_chars;
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::{self, Interpretation, ScannedValue, ValueCertainty};

/// What a word weighs for a value, by where it stands. A word of the value's own clause weighs 1.
const IN_LEAD: f32 = 0.8;
const IN_SENTENCE: f32 = 0.6;
const BESIDE_A_RIVAL: f32 = 0.3;
const IN_OTHER_SENTENCE: f32 = 0.3;
/// A word of a cell that remarks on its row, or an amount in another column.
const IN_REMARK: f32 = 0.45;
/// The weight of being the old or the new end of a change.
const AGE: f32 = 0.7;
/// A value takes terms from this many words on each side of it, and from this many cells of its row.
const REACH: usize = 60;
/// A cell with more terms than this remarks on its row, and does not name it.
const LONGEST_NAME: usize = 12;
/// A line of more words than this is prose, with or without a full stop.
const LONGEST_NOTE: usize = 24;

/// A line, or a part of a very long one.
#[derive(Debug)]
pub struct ParsedLine {
    pub text_id: TextId,
    pub number: usize,
    /// Where `text` starts in the whole line. The facts' ranges count from the start of the whole line.
    pub offset: usize,
    pub text: String,
    pub facts: Vec<Rc<Fact>>,
    pub clauses: Vec<LineClause>,
    /// Its own words and values.
    pub terms: WeightedTerms,
    /// What the lines above it and its table's header add.
    pub context_terms: WeightedTerms,
    pub cues: CueSet,
    pub parent_line: Option<usize>,
    /// The first character of its list marker or its heading's marks, with every digit as 1.
    pub marker: Option<char>,
    /// For a row of a table, the bytes of its cells.
    pub cells: Vec<Range<usize>>,
    pub is_header: bool,
    is_korean: bool,
}

/// Where a line stands.
#[derive(Clone, Debug)]
pub struct LinePosition {
    pub text_id: TextId,
    pub line_number: usize,
    pub offset: usize,
    pub parent_line: Option<usize>,
    pub marker: Option<char>,
    /// The terms of the lines that it stands under, already weighted.
    pub context_terms: WeightedTerms,
}

/// The words and values of a title or a label.
pub fn extract_terms(text: &str) -> WeightedTerms {
    LineSegment::read(text, 0..text.len(), &LinePosition::detached(), false)
        .terms()
        .collect()
}

/// The period that a title or a label names.
fn period_of(text: &str) -> Period {
    let facts = LineSegment::read(text, 0..text.len(), &LinePosition::detached(), false).facts;
    facts.iter().fold(Period::default(), |period, fact| {
        period.or(fact.as_period())
    })
}

impl LinePosition {
    /// For a text that stands in no file.
    pub fn detached() -> Self {
        Self {
            text_id: TextId::NONE,
            line_number: 0,
            offset: 0,
            parent_line: None,
            marker: None,
            context_terms: WeightedTerms::default(),
        }
    }
}

impl ParsedLine {
    pub fn parse_prose(text: &str, position: LinePosition) -> Self {
        let mut stretch = LineSegment::read(text, 0..text.len(), &position, false);
        stretch.describe(text, &position.context_terms);
        Self::of(text, vec![stretch], position)
    }

    /// `cells` are bytes of `text`, one for each column.
    pub fn parse_row(
        text: &str,
        cells: &[Range<usize>],
        table: &ParsedTable,
        mut position: LinePosition,
    ) -> Self {
        let no_heading = ColumnHeading::default();
        let column = |index: usize| table.header.columns.get(index).unwrap_or(&no_heading);
        let read = |(index, cell): (usize, &Range<usize>)| {
            let figure = index > 0 && !column(index).terms.contains(Term::for_word_year());
            LineSegment::read(text, cell.clone(), &position, figure)
        };
        let mut stretches: Vec<LineSegment> = cells.iter().enumerate().map(read).collect();
        let name = RowLabel::of(text, &stretches);
        for (index, stretch) in stretches
            .iter_mut()
            .enumerate()
            .filter(|(_, stretch)| !stretch.facts.is_empty())
        {
            let column = column(index);
            let row_terms = name.terms_for(index);
            let around = row_terms.iter().chain(name.remarks_for(index));
            stretch.describe(
                text,
                &around
                    .chain(column.terms.iter())
                    .chain(position.context_terms.iter())
                    .collect(),
            );
            let is_figure = stretch.facts.len() == 1 || stretch.words.len() <= 1;
            let is_remark = stretch.words.len() > 1 || stretch.facts.len() > 1;
            for fact in &mut stretch.facts {
                if is_figure && index > 0 {
                    let own = column.notation.or(name.notation);
                    // A column of counts or of shares is not in the table's money.
                    let is_own_kind = own.is_share()
                        || own.unit.is_some() && own.unit != table.header.notation.unit;
                    let is_own_kind =
                        is_own_kind && (own.is_share() || table.header.notation.unit.is_some());
                    let is_own_kind = is_own_kind
                        || column.cues.has_count_cue()
                        || name.cues.has_count_cue() && !name.cues.has(Cue::Share);
                    fact.apply_notation(if is_own_kind {
                        own
                    } else {
                        own.or(table.header.notation)
                    });
                }
                fact.label_terms = fact
                    .label_terms
                    .iter()
                    .chain(row_terms.iter())
                    .chain(column.terms.iter())
                    .collect();
                fact.period = fact
                    .period
                    .or(period_of(&column.title.replace('_', " ")))
                    .or(name.period);
                fact.near_cues = fact.near_cues.union(column.cues);
                fact.sentence_cues = fact.sentence_cues.union(column.cues).union(name.cues);
                fact.cell = Some(CellContext {
                    table_first_line: table.first_line(),
                    column: index,
                    row_terms: row_terms.clone(),
                    column_terms: column.terms.clone(),
                    title: name.with(&column.title),
                    is_in_total_row: name.is_total,
                    is_remark,
                });
            }
        }
        let headings = table
            .header
            .columns
            .iter()
            .take(REACH)
            .flat_map(|column| column.terms.scaled(IN_REMARK));
        position.context_terms = position.context_terms.iter().chain(headings).collect();
        Self {
            cells: cells.to_vec(),
            ..Self::of(text, stretches, position)
        }
    }

    pub fn parse_header(text: &str, position: LinePosition) -> Self {
        Self {
            is_header: true,
            ..Self::parse_prose(text, position)
        }
    }

    /// The same line, shown as `text`, whose values stand at the same bytes.
    pub fn with_text(self, text: &str) -> Self {
        Self {
            text: text.to_owned(),
            ..self
        }
    }

    pub fn is_korean(&self) -> bool {
        self.is_korean
    }

    /// Whether it is finished prose, as against a note or a row.
    pub fn is_sentence(&self) -> bool {
        let has_speaker = self
            .clauses
            .first()
            .is_some_and(|clause| clause.is_lead_in && clause.range.len() <= 24);
        let is_item = has_speaker || self.marker.is_some_and(|marker| "-*•>".contains(marker));
        let is_finished = self.text.trim_end().ends_with(['.', '"', '”']) && !is_item;
        self.cells.is_empty()
            && (is_finished || self.text.split_whitespace().count() > LONGEST_NOTE)
    }

    pub fn is_in_file(&self) -> bool {
        self.text_id != TextId::NONE
    }

    fn of(text: &str, stretches: Vec<LineSegment>, position: LinePosition) -> Self {
        let terms = stretches.iter().flat_map(LineSegment::terms).collect();
        let cues = stretches.iter().fold(CueSet::default(), |all, next| {
            all.union(CueSet::from_occurrences_in(&next.cues, 0..text.len()))
        });
        let (mut facts, mut clauses) = (Vec::new(), Vec::new());
        for mut stretch in stretches {
            let (start, offset) = (stretch.start, stretch.start + position.offset);
            for mut fact in stretch.facts {
                fact.span.range = fact.span.range.start + offset..fact.span.range.end + offset;
                fact.parent_line = position.parent_line;
                facts.push(Rc::new(fact));
            }
            for clause in &mut stretch.clauses {
                clause.range = clause.range.start + start..clause.range.end + start;
            }
            clauses.append(&mut stretch.clauses);
        }
        let LinePosition {
            text_id,
            line_number: number,
            offset,
            parent_line: parent,
            marker,
            context_terms: context,
        } = position;
        let (is_korean, text, cells) = (
            text.contains(crate::base::text::is_hangul),
            text.to_owned(),
            Vec::new(),
        );
        Self {
            text_id,
            number,
            offset,
            text,
            facts,
            clauses,
            terms,
            context_terms: context,
            cues,
            parent_line: parent,
            marker,
            cells,
            is_header: false,
            is_korean,
        }
    }
}

/// What the text cells of a row say of it.
struct RowLabel {
    /// For each cell, the terms that name the row, and those that only remark on it.
    cells: Vec<(WeightedTerms, WeightedTerms)>,
    title: String,
    period: Period,
    cues: CueSet,
    notation: super::notation::UnitNotation,
    is_total: bool,
}

impl RowLabel {
    fn of(text: &str, stretches: &[LineSegment]) -> Self {
        let mut cells = Vec::new();
        let mut names: Vec<&str> = Vec::new();
        let mut period = Period::default();
        let mut past_figures = false;
        for (index, stretch) in stretches.iter().enumerate().take(REACH) {
            let written = text[stretch.start..stretch.start + stretch.length]
                .trim()
                .trim_matches('*');
            let terms: WeightedTerms = stretch.terms().collect();
            let is_amount = index > 0
                && stretch
                    .facts
                    .iter()
                    .any(|fact| fact.kind == FactKind::Amount)
                && is_numeric_cell(written);
            past_figures |= is_amount;
            let is_remark = index > 0
                && (terms.iter().count() > LONGEST_NAME || past_figures && stretch.words.len() > 2);
            if is_amount || is_remark {
                cells.push((WeightedTerms::default(), terms));
                continue;
            }
            period = stretch
                .facts
                .iter()
                .fold(period, |period, fact| period.or(fact.as_period()));
            if !past_figures && !written.is_empty() && names.len() < 2 {
                names.push(written);
            }
            cells.push((terms, WeightedTerms::default()));
        }
        let title = names.join(" ");
        let first = names.first().copied().unwrap_or_default();
        let (cues, notation) = (
            CueSet::from_text(&title),
            super::notation::UnitNotation::parse(first),
        );
        Self {
            cells,
            period,
            cues,
            notation,
            is_total: cues.has(Cue::Total),
            title: truncate_chars(&title, 40),
        }
    }

    fn terms_for(&self, column: usize) -> WeightedTerms {
        let others = self
            .cells
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != column);
        others.flat_map(|(_, (name, _))| name.iter()).collect()
    }

    fn remarks_for(&self, column: usize) -> impl Iterator<Item = (Term, f32)> {
        let others = self
            .cells
            .iter()
            .enumerate()
            .filter(move |(index, _)| *index != column);
        others.flat_map(|(_, (_, remarks))| remarks.scaled(IN_REMARK))
    }

    fn with(&self, column: &str) -> String {
        let parts = [
            self.title.clone(),
            truncate_chars(column.trim_matches('*'), 40),
        ];
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join(" / ")
    }
}

/// A line of prose or one cell. Its ranges count from `start`.
struct LineSegment {
    start: usize,
    length: usize,
    facts: Vec<Fact>,
    words: Vec<WordTerm>,
    cues: Vec<CueOccurrence>,
    clauses: Vec<LineClause>,
}

impl LineSegment {
    fn read(line: &str, range: Range<usize>, position: &LinePosition, figure: bool) -> Self {
        let text = &line[range.clone()];
        let mut values = if figure {
            values::scan_cell_values(text)
        } else {
            values::scan_values(text)
        };
        values.sort_by_key(|value| (value.range.start, value.range.end));
        let fact = |readings: &[ScannedValue]| {
            let spot = TextSpan {
                text_id: position.text_id,
                line: position.line_number,
                range: readings[0].range.clone(),
            };
            Fact::new(spot, text, readings.to_vec(), figure)
        };
        let mut facts: Vec<Fact> = values
            .chunk_by(|a, b| a.range == b.range)
            .map(fact)
            .collect();
        join_fractions(text, &mut facts);
        let mut words = terms::extract_word_terms(text);
        // A value's unit and the particle after it are no words of their own.
        words.retain(|word| {
            let before = facts
                [..facts.partition_point(|fact| fact.span.range.start < word.range.end)]
                .last();
            before
                .is_none_or(|fact| fact.span.range.end <= word.range.start || !fact.needs_source())
        });
        let mut cues = cues::find_cues(text);
        // The 월 of "4월 18일" does not mean "monthly".
        cues.retain(|cue| {
            let around = facts
                [..facts.partition_point(|fact| fact.span.range.start < cue.range.start)]
                .last();
            around.is_none_or(|fact| {
                fact.span.range.end <= cue.range.start || fact.as_period() == Period::default()
            })
        });
        let clauses = clauses::split_clauses(text, &facts, &words, &cues);
        Self {
            start: range.start,
            length: range.len(),
            facts,
            words,
            cues,
            clauses,
        }
    }

    fn terms(&self) -> impl Iterator<Item = (Term, f32)> {
        let words = self.words.iter().map(|word| (word.term, word.weight));
        words.chain(self.facts.iter().flat_map(Fact::as_terms))
    }

    fn clause_at(&self, offset: usize) -> usize {
        self.clauses
            .partition_point(|clause| clause.range.end <= offset)
            .min(self.clauses.len() - 1)
    }

    /// Gives each fact its terms, period and cues. `around` are the terms from outside this stretch.
    fn describe(&mut self, line: &str, around: &WeightedTerms) {
        let text = &line[self.start..self.start + self.length];
        let homes: Vec<usize> = self
            .facts
            .iter()
            .map(|fact| self.clause_at(fact.span.range.start))
            .collect();
        let as_terms: Vec<_> = self.facts.iter().map(Fact::as_terms).collect();
        for index in 0..self.facts.len() {
            let (fact, home) = (&self.facts[index], homes[index]);
            let others = index.saturating_sub(REACH / 4)..self.facts.len().min(index + REACH / 4);
            let others: Vec<usize> = others.filter(|other| *other != index).collect();
            let weight = |clause: usize| {
                let has_rival = others.iter().any(|other| {
                    homes[*other] == clause && self.facts[*other].is_same_kind_as(fact)
                });
                if clause == home {
                    1.0
                } else if self.clauses[clause].is_lead_in {
                    IN_LEAD
                } else if self.clauses[clause].sentence_index != self.clauses[home].sentence_index {
                    IN_OTHER_SENTENCE
                } else if has_rival {
                    BESIDE_A_RIVAL
                } else {
                    IN_SENTENCE
                }
            };
            let next = self
                .words
                .partition_point(|word| word.range.start < fact.span.range.start);
            let words = &self.words[next.saturating_sub(REACH)..self.words.len().min(next + REACH)];
            let mut weighed: Vec<(Term, f32, f32)> = Vec::new();
            // A clause with no words of its own, as in "from 20 to 50", shares those of its sentence.
            let least = if self.clauses[home].topic_terms.total_weight() == 0.0 {
                IN_LEAD
            } else {
                0.0
            };
            for word in words {
                let clause = self.clause_at(word.range.start);
                let shared = if clause + 1 == home { least } else { 0.0 };
                weighed.push((word.term, word.weight, weight(clause).max(shared)));
            }
            let mut period = Period::default();
            for other in others.iter().copied() {
                let is_label = self.facts[other].kind.is_label();
                let place = if is_label {
                    weight(homes[other])
                } else {
                    weight(homes[other]).clamp(0.45, IN_SENTENCE)
                };
                weighed.extend(
                    as_terms[other]
                        .iter()
                        .map(|(term, weight)| (*term, *weight, place)),
                );
                if homes[other] == home {
                    period = period.or(self.facts[other].as_period());
                }
            }
            let label = weighed
                .iter()
                .filter(|(.., place)| *place >= IN_LEAD)
                .map(|(term, weight, _)| (*term, *weight));
            let terms = weighed
                .iter()
                .map(|(term, weight, place)| (*term, weight * place));
            let (near, far) = self.cues_of(text, index, home);
            let is_now = near.has(Cue::Now);
            let age = if is_now {
                fact.change_end.or(Some(ChangeEnd::New))
            } else {
                fact.change_end
            };
            let age = age.map(|age| (Term::from_hashable(age), AGE));
            let (label, terms) = (
                label.collect(),
                terms.chain(around.iter()).chain(age).collect(),
            );
            let fact = &mut self.facts[index];
            fact.sentence_index = self.clauses[home].sentence_index;
            (
                fact.label_terms,
                fact.terms,
                fact.period,
                fact.near_cues,
                fact.sentence_cues,
            ) = (label, terms, period, near.union(fact.near_cues), far);
        }
    }

    /// The cues between a fact and the amounts on each side of it in its clause, and those of its sentence.
    fn cues_of(&self, text: &str, index: usize, home: usize) -> (CueSet, CueSet) {
        let clause = &self.clauses[home];
        let is_amount = |fact: &&Fact| fact.kind == FactKind::Amount && fact.is_firm();
        let mut previous = self.facts[..index]
            .iter()
            .rev()
            .find(is_amount)
            .map_or(0, |fact| fact.span.range.end);
        // In "costs £50 more and has 80 seats", the "more" stays with the £50.
        if previous > 0
            && let Some(between) = text.get(previous..self.facts[index].span.range.start)
        {
            previous += between.rfind(" and ").unwrap_or(0);
        }
        let next = self.facts[index + 1..]
            .iter()
            .find(is_amount)
            .map_or(self.length, |fact| fact.span.range.start);
        // A lead such as "Total:" speaks of the first amount after it.
        let start = match home.checked_sub(1).map(|before| &self.clauses[before]) {
            Some(lead) if lead.is_lead_in => lead.range.start,
            _ => clause.range.start,
        };
        let near = CueSet::from_occurrences_in(
            &self.cues,
            start.max(previous)..clause.range.end.min(next),
        );
        let sentence = self
            .clauses
            .iter()
            .filter(|other| other.sentence_index == clause.sentence_index);
        let far = sentence.fold(near, |all, other| {
            all.union(CueSet::from_occurrences_in(&self.cues, other.range.clone()))
        });
        (near, far)
    }
}

/// Makes one fact of "7 in 10" or "10명 중 7명", which is a share and not two counts.
fn join_fractions(text: &str, facts: &mut Vec<Fact>) {
    facts.dedup_by(|second, first| {
        let (Some(a), Some(b)) = (first.quantity, second.quantity) else {
            return false;
        };
        let Some(gap) = text.get(first.span.range.end..second.span.range.start) else {
            return false;
        };
        let (part, whole) = match TextCursor::new(gap.trim(), 0) {
            gap if VALUE_WORDS.marks.out_of.contains(gap.rest()) => (a, b),
            gap if VALUE_WORDS.marks.among.contains(gap.rest()) => (b, a),
            _ => return false,
        };
        let is_one_in = part.number == 1.0
            && whole.number <= 10.0
            && VALUE_WORDS.marks.out_of.contains(gap.trim());
        let is_round = [3.0, 4.0, 5.0, 10.0].contains(&whole.number) && part.number.fract() == 0.0
            || is_one_in;
        if !is_round || !(1.0..whole.number).contains(&part.number) || !part.measure.is_count() {
            return false;
        }
        let range = first.span.range.start..second.span.range.end;
        let reading = Interpretation::SlashPair(part.number as u32, whole.number as u32);
        first.match_keys.append(&mut second.match_keys);
        first.values = vec![ScannedValue {
            range: range.clone(),
            interpretation: reading,
            certainty: ValueCertainty::Firm,
        }];
        first.quantity = Some(Quantity::from_fraction(part.number, whole.number));
        (first.literal, first.span.range) = (text[range.clone()].to_owned(), range);
        true
    });
}

//! Reads a row of a table, and gives each fact the terms, period and unit of its row and column.

use std::ops::Range;

use super::segment::LineSegment;
use super::{LinePosition, ParsedLine};
use crate::base::text::truncate_chars;
use crate::evidence::reading::cues::{Cue, CueSet};
use crate::evidence::reading::fact::{CellContext, Fact, FactKind, Period};
use crate::evidence::reading::notation::{FigureKind, UnitNotation};
use crate::evidence::reading::table::{ColumnHeading, ParsedTable, is_numeric_cell};
use crate::evidence::reading::terms::Term;
use crate::evidence::reading::weighted_terms::WeightedTerms;

/// The weight of a remark's words and of another column's amount for a fact, and of the headings
/// for the whole row.
const REMARK_WEIGHT: f32 = 0.45;
/// Terms are taken from this many cells of a row, and from this many headings.
const MAX_CELLS: usize = 60;
/// A cell with more terms than this remarks on its row, and does not name it.
const MAX_NAME_TERMS: usize = 12;
/// After the row's first figure, so does a cell with more words than this.
const MAX_NAME_WORDS_AFTER_FIGURES: usize = 2;
/// A row's title is made of this many cells.
const MAX_TITLE_CELLS: usize = 2;
const MAX_TITLE_CHARS: usize = 40;

impl ParsedLine {
    /// Reads a row such as `| North | 440 | $74,500 |`. `cells` are the bytes of each cell in
    /// `text`.
    pub fn parse_row(
        text: &str,
        cells: &[Range<usize>],
        table: &ParsedTable,
        mut position: LinePosition,
    ) -> Self {
        let headings = &table.header.columns;
        let no_heading = ColumnHeading::default();
        let heading_of = |column: usize| headings.get(column).unwrap_or(&no_heading);

        let mut segments = Vec::with_capacity(cells.len());
        for (column, cell) in cells.iter().enumerate() {
            let is_figure_cell =
                column > 0 && !heading_of(column).terms.contains(Term::for_word_year());
            segments.push(LineSegment::read(
                text,
                cell.clone(),
                &position,
                is_figure_cell,
            ));
        }

        let row = Row {
            table,
            label: RowLabel::read(&segments),
            context_terms: &position.context_terms,
        };
        for (column, segment) in segments.iter_mut().enumerate() {
            if !segment.facts.is_empty() {
                row.describe_cell(segment, column, heading_of(column));
            }
        }

        let heading_terms = headings
            .iter()
            .take(MAX_CELLS)
            .flat_map(|heading| heading.terms.scaled(REMARK_WEIGHT));
        position.context_terms = position.context_terms.iter().chain(heading_terms).collect();
        Self {
            cells: cells.to_vec(),
            ..Self::from_segments(text, segments, position)
        }
    }
}

/// What all the cells of a row share.
struct Row<'a> {
    table: &'a ParsedTable,
    label: RowLabel,
    context_terms: &'a WeightedTerms,
}

impl Row<'_> {
    /// Fills in the facts of one cell from the cell itself, the row's label and the `heading`.
    fn describe_cell(&self, cell: &mut LineSegment, column: usize, heading: &ColumnHeading) {
        let label = &self.label;
        let row_terms = label.name_terms_except(column);
        let outside_terms = row_terms
            .iter()
            .chain(label.remark_terms_except(column))
            .chain(heading.terms.iter())
            .chain(self.context_terms.iter())
            .collect();
        cell.describe_facts(&outside_terms);

        let takes_notation = column > 0 && (cell.facts.len() == 1 || cell.words.len() <= 1);
        let is_remark = cell.words.len() > 1 || cell.facts.len() > 1;
        let heading_period = LineSegment::read_label(&heading.title.replace('_', " ")).period();
        for fact in &mut cell.facts {
            if takes_notation {
                let notation = self.notation_under(heading, fact);
                if let Some(units) = notation.share_unit
                    && !self.has_share_column()
                {
                    fact.allow_as_share(units);
                }
                fact.apply_notation(notation);
            }
            fact.label_terms = fact
                .label_terms
                .iter()
                .chain(row_terms.iter())
                .chain(heading.terms.iter())
                .collect();
            fact.period = fact.period.or(heading_period).or(label.period);
            fact.near_cues = fact.near_cues.union(heading.cues);
            fact.sentence_cues = fact.sentence_cues.union(heading.cues).union(label.cues);
            fact.cell = Some(CellContext {
                table_first_line: self.table.first_line(),
                column,
                row_terms: row_terms.clone(),
                column_terms: heading.terms.clone(),
                title: label.cell_title(&heading.title),
                is_in_total_row: label.cues.has(Cue::Total),
                is_remark,
            });
        }
    }

    /// Returns the scale and unit of this row's cell under `heading`. The table's own notation
    /// fills in what the column and the row leave open, except that counts, shares and figures in
    /// another unit are not in the table's money.
    fn notation_under(&self, heading: &ColumnHeading, fact: &Fact) -> UnitNotation {
        let own = heading.notation.or(self.label.notation);
        let of_table = self.table.header.notation;
        let row_cues = self.label.cues;

        let is_named =
            |kind: FigureKind| heading.figure_kind == kind || self.label.figure_kind == kind;
        let is_per_share = is_named(FigureKind::PerShare)
            || (is_named(FigureKind::PerShareIfCents) && fact.has_cents());
        if is_named(FigureKind::Share) || is_named(FigureKind::Ratio) {
            let mut unit = own.share_unit;
            if own.scale.is_none() {
                unit = unit.or(own.unit);
            }
            if is_named(FigureKind::Share) {
                unit = unit.or(of_table.share_unit);
            }
            return UnitNotation {
                unit,
                ..UnitNotation::default()
            };
        }
        if is_per_share && own.or(of_table).scale.is_some() && !own.is_share() {
            return UnitNotation {
                scale: self.label.notation.scale.or(Some(0)),
                unit: own.unit.or(of_table.unit),
                share_unit: None,
            };
        }

        let has_other_unit =
            own.unit.is_some() && of_table.unit.is_some() && own.unit != of_table.unit;
        let is_count =
            heading.cues.has_count_cue() || (row_cues.has_count_cue() && !row_cues.has(Cue::Share));
        if own.is_share() || has_other_unit || is_count {
            own
        } else {
            own.or(of_table)
        }
    }

    fn has_share_column(&self) -> bool {
        let headings = &self.table.header.columns;
        headings
            .iter()
            .any(|heading| heading.figure_kind == FigureKind::Share)
    }
}

/// What the cells of a row say about the row as a whole.
struct RowLabel {
    cells: Vec<CellRole>,
    /// The first cells that name the row: "Q2 North".
    title: String,
    period: Period,
    cues: CueSet,
    notation: UnitNotation,
    figure_kind: FigureKind,
}

/// What one cell's terms do for the other cells of its row.
enum CellRole {
    /// The cell names the row.
    Name(WeightedTerms),
    /// The cell is an amount or a comment.
    Remark(WeightedTerms),
}

impl RowLabel {
    fn read(segments: &[LineSegment]) -> Self {
        let mut cells = Vec::new();
        let mut title_parts: Vec<&str> = Vec::new();
        let mut period = Period::default();
        let mut is_past_figures = false;

        for (column, segment) in segments.iter().enumerate().take(MAX_CELLS) {
            let text = segment.text.trim().trim_matches('*');
            let terms: WeightedTerms = segment.terms().collect();
            if column > 0 {
                let is_figure = segment.facts.iter().any(|fact| {
                    fact.kind == FactKind::Amount && (is_past_figures || !fact.is_in_name)
                }) && is_numeric_cell(text);
                is_past_figures |= is_figure;
                let is_comment = terms.iter().count() > MAX_NAME_TERMS
                    || (is_past_figures && segment.words.len() > MAX_NAME_WORDS_AFTER_FIGURES);
                if is_figure || is_comment {
                    cells.push(CellRole::Remark(terms));
                    continue;
                }
            }

            period = period.or(segment.period());
            if !is_past_figures && !text.is_empty() && title_parts.len() < MAX_TITLE_CELLS {
                title_parts.push(text);
            }
            cells.push(CellRole::Name(terms));
        }

        let title = title_parts.join(" ");
        Self {
            cells,
            title: truncate_chars(&title, MAX_TITLE_CHARS),
            period,
            cues: CueSet::from_text(&title),
            figure_kind: FigureKind::of_name(&title),
            notation: UnitNotation::parse(title_parts.first().copied().unwrap_or_default()),
        }
    }

    fn name_terms_except(&self, column: usize) -> WeightedTerms {
        let names = self
            .cells
            .iter()
            .enumerate()
            .filter_map(|(index, cell)| match cell {
                CellRole::Name(terms) if index != column => Some(terms),
                _ => None,
            });
        names.flat_map(WeightedTerms::iter).collect()
    }

    fn remark_terms_except(&self, column: usize) -> impl Iterator<Item = (Term, f32)> {
        let remarks = self
            .cells
            .iter()
            .enumerate()
            .filter_map(move |(index, cell)| match cell {
                CellRole::Remark(terms) if index != column => Some(terms),
                _ => None,
            });
        remarks.flat_map(|terms| terms.scaled(REMARK_WEIGHT))
    }

    /// Returns "North / Q2", or whichever of the row and the column has a title.
    fn cell_title(&self, column_title: &str) -> String {
        let column_title = truncate_chars(column_title.trim_matches('*'), MAX_TITLE_CHARS);
        if self.title.is_empty() {
            column_title
        } else if column_title.is_empty() {
            self.title.clone()
        } else {
            format!("{} / {column_title}", self.title)
        }
    }
}

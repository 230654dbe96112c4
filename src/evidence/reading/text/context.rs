//! The context of a line: the file's name, the headings above it, and its table's header and notes.

use super::{ParsedText, outline};
use crate::base::text::to_nfc;
use crate::evidence::reading::line::{LinePosition, extract_terms};
use crate::evidence::reading::parts;
use crate::evidence::reading::table::{ParsedTable, title_of_row};
use crate::evidence::reading::weighted_terms::WeightedTerms;
use crate::source::Place;

/// The weight of the words of a line's parent. Each further ancestor has this share of the weight
/// of the one before.
const PARENT_WEIGHT: f32 = 0.6;
const FILE_NAME_WEIGHT: f32 = 0.4;
const MAX_ANCESTORS: usize = 3;
/// Only this much of another line is read for its terms.
const MAX_CONTEXT_LINE_BYTES: usize = 200;
/// The title of a row's section is looked for this many rows above it.
const MAX_SECTION_ROWS: usize = 20;
/// This many lines after a table or a bare heading may be notes on it.
const MAX_NOTE_LINES: usize = 8;
/// A title is looked for in this many lines at the top of a file, a sheet or a slide.
const MAX_TITLE_DISTANCE: usize = 6;
/// A sheet's name is followed by its title and a subtitle.
const SHEET_TITLE_LINES: usize = 3;

impl ParsedText {
    /// Returns where a line stands, with the terms of its context.
    pub fn line_position(&self, number: usize) -> LinePosition {
        let ancestors = self.ancestors(number);
        LinePosition {
            text_id: self.id,
            line_number: number,
            offset: 0,
            parent_line: ancestors.first().copied(),
            marker: self.marker(number),
            context_terms: self.context_terms(number, &ancestors),
        }
    }

    /// Returns the lines that a person would take in with this line: the headings above it, the
    /// file's title, and its table's header, unit line and notes.
    pub fn context_lines(&self, number: usize) -> Vec<usize> {
        let mut lines = self.ancestors(number);
        lines.extend(self.title_lines(number));
        let Some(table) = self.table_at(number) else {
            return lines;
        };

        let header_rows = &table.rows[..table.header.row_count];
        lines.extend(header_rows.iter().map(|row| row.line));
        if let Some(unit_line) = table.header.unit_line {
            lines.push(unit_line);
        }
        for below in parts::lines_below(&self.source, table.last_line(), MAX_NOTE_LINES) {
            if self
                .source
                .line(below)
                .is_some_and(|text| text.starts_with(['#', '※', '*']))
            {
                lines.push(below);
            }
        }
        lines
    }

    /// Returns the title of the sheet or slide that a line is on, or else that of the file.
    fn title_lines(&self, number: usize) -> Vec<usize> {
        let mut top_lines = parts::part_lines(&self.source, number)
            .take(MAX_TITLE_DISTANCE)
            .filter(|line| !parts::is_blank(&self.source, *line));
        if matches!(self.source.place_of(number), Some(Place::Row { .. })) {
            top_lines
                .take(SHEET_TITLE_LINES)
                .take_while(|line| self.table_at(*line).is_none())
                .collect()
        } else {
            top_lines.next().into_iter().collect()
        }
    }

    /// Whether a line carries on a sentence that the line above it left unfinished.
    pub fn is_continuation_line(&self, number: usize) -> bool {
        outline::is_continuation_line(&self.source, number)
    }

    fn context_terms(&self, number: usize, ancestors: &[usize]) -> WeightedTerms {
        let mut terms: Vec<_> = self.file_name_terms().scaled(FILE_NAME_WEIGHT).collect();
        let mut weight = PARENT_WEIGHT;
        for ancestor in ancestors {
            terms.extend(self.leading_terms(*ancestor).scaled(weight));
            weight *= PARENT_WEIGHT;
        }
        if self.is_continuation_line(number) {
            terms.extend(self.leading_terms(number - 1).scaled(PARENT_WEIGHT));
        }

        // A release's heading, such as "v2.9 (Sep 24)", has no words but those of the lines under
        // it.
        if self
            .source
            .line(number)
            .is_some_and(outline::has_only_values)
        {
            for child in (number + 1..).take(MAX_NOTE_LINES) {
                if outline::parent_line(&self.source, child) != Some(number) {
                    break;
                }
                terms.extend(self.leading_terms(child).scaled(PARENT_WEIGHT));
            }
        }
        terms.into_iter().collect()
    }

    /// Returns the terms of "north sales" for `in/north-sales.csv`.
    fn file_name_terms(&self) -> &WeightedTerms {
        self.file_name_terms.get_or_init(|| {
            let file_name = self.source.path.rsplit('/').next().unwrap_or_default();
            let stem = file_name
                .rsplit_once('.')
                .map_or(file_name, |(stem, _)| stem);
            extract_terms(&to_nfc(stem).replace(['-', '_'], " "))
        })
    }

    /// Returns the terms of the start of a line.
    fn leading_terms(&self, number: usize) -> WeightedTerms {
        let text = self.source.line(number).unwrap_or_default();
        extract_terms(&text[..text.floor_char_boundary(MAX_CONTEXT_LINE_BYTES)])
    }

    /// Returns the value of [`LinePosition::marker`] for a line.
    fn marker(&self, number: usize) -> Option<char> {
        if self.table_at(number).is_some() {
            return Some('|');
        }
        match self.source.line(number)?.trim_start().chars().next()? {
            '0'..='9' => Some('1'),
            first if first.is_alphabetic() => None,
            first => Some(first),
        }
    }

    /// Returns the lines that a line stands under, nearest first. Those of a row are the title of
    /// its section, and then the lines that its table stands under.
    fn ancestors(&self, number: usize) -> Vec<usize> {
        let mut ancestors = Vec::new();
        let mut line = number;
        if let Some(table) = self.table_at(number) {
            if let Some(section) = self.section_line(table, number) {
                ancestors.push(section);
            }
            line = table.first_line();
        }
        while ancestors.len() < MAX_ANCESTORS
            && let Some(parent) = outline::parent_line(&self.source, line)
        {
            ancestors.push(parent);
            line = parent;
        }
        ancestors
    }

    /// Returns the line of the nearest row above line `number` that is only a title.
    fn section_line(&self, table: &ParsedTable, number: usize) -> Option<usize> {
        let body_rows_above = table
            .rows
            .get(table.header.row_count..table.row_index_at(number))?;
        let section = body_rows_above
            .iter()
            .rev()
            .take(MAX_SECTION_ROWS)
            .find(|row| title_of_row(&table.cell_texts(row, &self.source)).is_some())?;
        Some(section.line)
    }
}

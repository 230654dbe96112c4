//! Finds the line that gives a table its scale and unit, such as "(in millions)".
//!
//! That is a line just above or below the table, or else one at the top of its page or section.

use super::ParsedTable;
use crate::evidence::reading::notation::UnitNotation;
use crate::evidence::reading::parts;
use crate::evidence::sources::Source;

/// A unit line stands within this many lines of its table.
const MAX_DISTANCE: usize = 4;
/// The top of a page or a section is this many lines with text, its heading included.
const TOP_LINES: usize = 3;

#[derive(Clone, Copy)]
pub struct UnitLine {
    pub number: usize,
    pub notation: UnitNotation,
}

impl UnitLine {
    fn read(source: &Source, number: usize) -> Option<Self> {
        let line = source.line(number)?;
        if line.contains('|') {
            return None;
        }
        let notation = UnitNotation::parse_unit_line(line)?;
        Some(Self { number, notation })
    }
}

/// Returns the unit line of each of `tables`, which are all the tables of `source`.
pub fn find_unit_lines(source: &Source, tables: &[ParsedTable]) -> Vec<Option<UnitLine>> {
    let mut sections = OpenSections::default();
    let mut unit_lines = Vec::with_capacity(tables.len());
    let mut first_unread = 1;
    for (index, table) in tables.iter().enumerate() {
        for number in first_unread..=table.first_line() {
            sections.read_line(source, number);
        }
        sections.top_lines_left = 0;
        first_unread = table.last_line() + 1;

        let unit_line = find_above(source, table)
            .or_else(|| find_below(source, table, tables.get(index + 1)))
            .or_else(|| sections.unit_line());
        unit_lines.push(unit_line);
    }
    unit_lines
}

/// Looks upwards as far as the table's heading, or another table.
fn find_above(source: &Source, table: &ParsedTable) -> Option<UnitLine> {
    let first = table.first_line();
    let part_start = *parts::part_lines(source, first).start();
    for number in (part_start..first).rev().take(MAX_DISTANCE) {
        if let Some(unit_line) = UnitLine::read(source, number) {
            return Some(unit_line);
        }
        if is_row(source, number) || parts::heading_level(source, number).is_some() {
            break;
        }
    }
    None
}

fn find_below(
    source: &Source,
    table: &ParsedTable,
    next: Option<&ParsedTable>,
) -> Option<UnitLine> {
    let last = table.last_line();
    let unit_line = parts::lines_below(source, last, MAX_DISTANCE)
        .take_while(|number| !is_row(source, *number))
        .find_map(|number| UnitLine::read(source, number))?;

    // A line between two tables heads the second, unless it touches the first.
    let heads_next_table = next
        .and_then(|next| find_above(source, next))
        .is_some_and(|of_next| of_next.number == unit_line.number);
    if heads_next_table && unit_line.number > last + 1 {
        return None;
    }
    Some(unit_line)
}

fn is_row(source: &Source, number: usize) -> bool {
    source.line(number).is_some_and(|line| line.contains('|'))
}

/// The unit lines that are in force at a line, during one pass down a text.
#[derive(Default)]
struct OpenSections {
    /// The last line of the current sheet or slide.
    part_end: usize,
    /// The level of the last heading, or 0 before the first.
    level: usize,
    /// The unit lines of the enclosing sections with their levels, the innermost last.
    by_level: Vec<(usize, UnitLine)>,
    /// A unit line that stands above the first heading of the current page.
    of_page: Option<UnitLine>,
    is_above_page_heading: bool,
    top_lines_left: usize,
}

impl OpenSections {
    fn read_line(&mut self, source: &Source, number: usize) {
        if number > self.part_end {
            *self = Self {
                part_end: *parts::part_lines(source, number).end(),
                top_lines_left: TOP_LINES,
                ..Self::default()
            };
        }
        if parts::starts_page(source, number) {
            self.of_page = None;
            self.is_above_page_heading = true;
            self.top_lines_left = TOP_LINES;
        } else if let Some(level) = parts::heading_level(source, number) {
            self.by_level.retain(|(outer, _)| *outer < level);
            self.level = level;
            self.is_above_page_heading = false;
            self.top_lines_left = TOP_LINES;
        }
        if self.top_lines_left == 0 || parts::is_blank(source, number) {
            return;
        }

        self.top_lines_left -= 1;
        let Some(unit_line) = UnitLine::read(source, number) else {
            return;
        };
        if self.is_above_page_heading {
            self.of_page = Some(unit_line);
        } else {
            self.by_level.retain(|(outer, _)| *outer < self.level);
            self.by_level.push((self.level, unit_line));
        }
    }

    /// Returns the nearer of the page's unit line and the section's.
    fn unit_line(&self) -> Option<UnitLine> {
        let of_section = self.by_level.last().map(|(_, unit_line)| *unit_line);
        of_section
            .into_iter()
            .chain(self.of_page)
            .max_by_key(|unit_line| unit_line.number)
    }
}

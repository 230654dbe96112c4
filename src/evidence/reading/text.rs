//! A file as the reader sees it. Each line is read when it is first asked for, so a large file costs little.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::line::{LinePosition, ParsedLine, extract_terms};
use super::outline;
use super::table::{self, ParsedTable};
use super::terms::WeightedTerms;
use crate::base::text::to_nfc;
use crate::evidence::sources::Source;
use crate::evidence::values::{self, Interpretation, ValueCertainty};

/// A longer line is read in pieces.
const LONGEST_PIECE: usize = 2048;
/// Of a line that another stands under, this many bytes are read.
const LONGEST_PARENT: usize = 200;
/// The weight of the words of a line's parent. Each further generation has this share of the one before.
const IN_PARENT: f32 = 0.6;
const GENERATIONS: usize = 3;
const IN_FILE_NAME: f32 = 0.4;
/// This many lines after a table may be notes on it.
const MOST_NOTES: usize = 8;
/// The cache of lines is emptied at this size.
const MOST_CACHED: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TextId(usize);

impl TextId {
    /// For a claim of a page, which stands in no source.
    pub const NONE: Self = Self(usize::MAX);
}

/// A line, or a part of a very long one: its number, and where in it the part starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineChunk {
    pub line: u32,
    pub offset: u32,
}

/// The texts of one check.
#[derive(Default)]
pub struct TextCache {
    texts: Vec<Rc<ParsedText>>,
    by_source: HashMap<*const Source, TextId>,
}

impl TextCache {
    pub fn get_or_insert(&mut self, source: &Rc<Source>) -> Rc<ParsedText> {
        let id = *self
            .by_source
            .entry(Rc::as_ptr(source))
            .or_insert(TextId(self.texts.len()));
        if id.0 == self.texts.len() {
            let (tables, lines, name) = Default::default();
            self.texts.push(Rc::new(ParsedText {
                id,
                source: source.clone(),
                tables,
                lines,
                name,
            }));
        }
        self.texts[id.0].clone()
    }

    pub fn get_by_source(&self, source: &Rc<Source>) -> Option<&Rc<ParsedText>> {
        self.get(*self.by_source.get(&Rc::as_ptr(source))?)
    }

    pub fn get(&self, id: TextId) -> Option<&Rc<ParsedText>> {
        self.texts.get(id.0)
    }
}

pub struct ParsedText {
    pub id: TextId,
    pub source: Rc<Source>,
    tables: OnceCell<Vec<ParsedTable>>,
    lines: RefCell<HashMap<LineChunk, Rc<ParsedLine>>>,
    name: OnceCell<WeightedTerms>,
}

impl ParsedText {
    pub fn tables(&self) -> &[ParsedTable] {
        self.tables.get_or_init(|| table::find_tables(&self.source))
    }

    pub fn table_at(&self, line: usize) -> Option<&ParsedTable> {
        let tables = self.tables();
        let table = tables[..tables.partition_point(|table| table.first_line() <= line)].last()?;
        let row = table.rows.get(table.row_index_at(line))?;
        let reaches = table
            .cell_ranges(row)
            .last()
            .is_some_and(|cell| cell.end >= self.source.line_start_offset(line));
        if reaches { Some(table) } else { None }
    }

    /// The pieces of a line with their texts, cut between words. A blank line has none.
    pub fn line_chunks(&self, line: usize) -> impl Iterator<Item = (LineChunk, &str)> {
        let text = self.source.line(line).unwrap_or_default();
        let mut offset = 0;
        let pieces = std::iter::from_fn(move || {
            let piece = (
                LineChunk {
                    line: line as u32,
                    offset: offset as u32,
                },
                first_piece(&text[offset..]),
            );
            offset += piece.1.len();
            if piece.1.is_empty() {
                None
            } else {
                Some(piece)
            }
        });
        pieces.filter(|(_, text)| !text.trim_start().is_empty())
    }

    /// The first piece of a line.
    pub fn line(&self, number: usize) -> Rc<ParsedLine> {
        self.parse_chunk(LineChunk {
            line: number as u32,
            offset: 0,
        })
    }

    pub fn parse_chunk(&self, piece: LineChunk) -> Rc<ParsedLine> {
        if let Some(line) = self.lines.borrow().get(&piece) {
            return line.clone();
        }
        let (number, offset) = (piece.line as usize, piece.offset as usize);
        let whole = self.source.line(number).unwrap_or_default();
        let range = offset..offset + first_piece(&whole[offset..]).len();
        let position = LinePosition {
            offset,
            ..self.line_position(number)
        };
        let line = match self.table_at(number) {
            Some(table) => {
                let (text, cells) = self.row_text_and_cells(table, number, range);
                if table.row_index_at(number) < table.header.row_count {
                    ParsedLine::parse_header(&parted(&text, &cells), position)
                } else {
                    ParsedLine::parse_row(&text, &cells, table, position)
                }
            }
            None => ParsedLine::parse_prose(&whole[range], position),
        };
        let line = Rc::new(line);
        let mut lines = self.lines.borrow_mut();
        if lines.len() >= MOST_CACHED {
            lines.clear();
        }
        lines.insert(piece, line.clone());
        line
    }

    /// A line with a bar in place of what parts its cells, so that "340,120" is two numbers. No byte moves.
    pub fn line_with_cell_bars(&self, number: usize) -> Cow<'_, str> {
        let line = self.source.line(number).unwrap_or_default();
        let Some(table) = self.table_at(number) else {
            return line.into();
        };
        let (text, cells) = self.row_text_and_cells(table, number, 0..line.len());
        parted(&text, &cells).into()
    }

    /// Bytes `range` of a row with a point for each decimal comma, and where each cell is in them.
    pub fn row_text_and_cells(
        &self,
        table: &ParsedTable,
        number: usize,
        range: Range<usize>,
    ) -> (String, Vec<Range<usize>>) {
        let start = self.source.line_start_offset(number) + range.start;
        let mut text = self.source.text()[start..start + range.len()].to_owned();
        let clip = |at: usize| at.clamp(start, start + range.len()) - start;
        let row = &table.rows[table.row_index_at(number)];
        let cells: Vec<_> = table
            .cell_ranges(row)
            .map(|cell| clip(cell.start)..clip(cell.end))
            .collect();
        if table.uses_decimal_comma {
            for cell in &cells {
                let pointed = with_decimal_point(&text[cell.clone()]).into_owned();
                text.replace_range(cell.clone(), &pointed);
            }
        }
        (text, cells)
    }

    /// Where a line stands, with the terms of the lines above it.
    pub fn line_position(&self, number: usize) -> LinePosition {
        let name = self.name.get_or_init(|| {
            let file = self.source.path.rsplit('/').next().unwrap_or_default();
            extract_terms(
                &to_nfc(file.rsplit_once('.').map_or(file, |(stem, _)| stem))
                    .replace(['-', '_'], " "),
            )
        });
        let mut context: Vec<_> = name.scaled(IN_FILE_NAME).collect();
        let mut add = |line: usize, weight: f32| {
            let text = self.source.line(line).unwrap_or_default();
            context.extend(
                extract_terms(&text[..text.floor_char_boundary(LONGEST_PARENT)]).scaled(weight),
            );
        };
        let parents = self.parents(number);
        let mut weight = IN_PARENT;
        for parent in &parents {
            add(*parent, weight);
            weight *= IN_PARENT;
        }
        if self.is_continuation_line(number) {
            add(number - 1, IN_PARENT);
        }
        // A release's heading, such as "v2.9 (Sep 24)", has no words but those of the lines under it.
        if self
            .source
            .line(number)
            .is_some_and(outline::has_only_values)
        {
            let is_child = |line: &usize| outline::parent_line(&self.source, *line) == Some(number);
            (number + 1..)
                .take(MOST_NOTES)
                .take_while(is_child)
                .for_each(|child| add(child, IN_PARENT));
        }
        let context = context.into_iter().collect();
        let first = self
            .source
            .line(number)
            .and_then(|line| line.trim_start().chars().next());
        let marker = match first {
            _ if self.table_at(number).is_some() => Some('|'),
            Some(digit) if digit.is_ascii_digit() => Some('1'),
            first => first.filter(|first| !first.is_alphabetic()),
        };
        LinePosition {
            text_id: self.id,
            line_number: number,
            offset: 0,
            parent_line: parents.first().copied(),
            marker,
            context_terms: context,
        }
    }

    pub fn is_continuation_line(&self, number: usize) -> bool {
        outline::is_continuation_line(&self.source, number)
    }

    /// The lines that a line stands under, nearest first. For a row, its section's row is the first.
    fn parents(&self, number: usize) -> Vec<usize> {
        let mut parents = Vec::new();
        let mut line = number;
        if let Some(table) = self.table_at(number) {
            let above = &table.rows[table.header.row_count.min(table.row_index_at(number))
                ..table.row_index_at(number)];
            let is_section = |row: &&table::ParsedTableRow| {
                let cells = table.cell_texts(row, &self.source);
                cells.len() > 2 && cells.iter().filter(|cell| !cell.is_empty()).count() == 1
            };
            parents.extend(
                above
                    .iter()
                    .rev()
                    .take(20)
                    .find(is_section)
                    .map(|row| row.line),
            );
            line = table.first_line();
        }
        while let Some(parent) =
            outline::parent_line(&self.source, line).filter(|_| parents.len() < GENERATIONS)
        {
            parents.push(parent);
            line = parent;
        }
        parents
    }

    /// The lines that a reader of this line would take in with it: the title, the headings above it, and a
    /// table's header, unit line and notes.
    pub fn context_lines(&self, number: usize) -> Vec<usize> {
        let mut lines = self.parents(number);
        lines.push(1);
        if let Some(table) = self.table_at(number) {
            lines.extend(
                table.rows[..table.header.row_count]
                    .iter()
                    .map(|row| row.line),
            );
            lines.extend(table.header.unit_line);
            let is_note = |line: &usize| {
                self.source
                    .line(*line)
                    .is_some_and(|text| text.starts_with(['#', '※', '*']))
            };
            lines.extend((table.last_line() + 1..).take(MOST_NOTES).filter(is_note));
        }
        lines
    }
}

fn first_piece(text: &str) -> &str {
    if text.len() <= LONGEST_PIECE {
        return text;
    }
    let head = &text[..text.floor_char_boundary(LONGEST_PIECE)];
    let end = head
        .rfind(". ")
        .or_else(|| head.rfind(['"', ' ']))
        .filter(|at| *at > LONGEST_PIECE / 4);
    &head[..end.map_or(head.len(), |at| at + 1)]
}

fn parted(text: &str, cells: &[Range<usize>]) -> String {
    let mut parted = String::with_capacity(text.len());
    for cell in cells {
        parted.extend(std::iter::repeat_n(
            '|',
            cell.start.saturating_sub(parted.len()),
        ));
        parted.push_str(text.get(parted.len()..cell.end).unwrap_or_default());
    }
    parted
}

/// The number in a cell that holds a figure, as it is written there.
pub fn parse_cell_number(cell: &str, table: &ParsedTable) -> Option<f64> {
    if !cell.bytes().take(8).any(|byte| byte.is_ascii_digit()) || cell.len() > 32 {
        return None;
    }
    let cell = if table.uses_decimal_comma {
        with_decimal_point(cell)
    } else {
        cell.into()
    };
    // Most cells are plain numbers, and a very long table has no time for more.
    if let Ok(number) = cell.parse() {
        return Some(number);
    }
    if cell.matches('-').count() > 1
        || cell.starts_with(|c: char| c.is_ascii_alphabetic()) && !cell.contains([' ', '$'])
    {
        return None;
    }
    values::scan_cell_values(&cell)
        .into_iter()
        .find_map(|value| match value.interpretation {
            Interpretation::Amount(number, _) if value.certainty == ValueCertainty::Firm => {
                Some(number.to_f64())
            }
            _ => None,
        })
}

/// "1.234,5" as "1,234.5". Any other cell stays as it is.
fn with_decimal_point(cell: &str) -> Cow<'_, str> {
    let Some((whole, fraction)) = cell.rsplit_once(',') else {
        return cell.into();
    };
    let places = fraction.bytes().take_while(u8::is_ascii_digit).count();
    if (1..=2).contains(&places)
        && whole.ends_with(|c: char| c.is_ascii_digit())
        && !whole.contains(',')
    {
        format!("{}.{fraction}", whole.replace('.', ",")).into()
    } else {
        cell.into()
    }
}

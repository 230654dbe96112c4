//! The paragraphs and tables that most readers turn their format into.

use crate::source::unreadable::{Limit, Unreadable};

/// Spans let a small file ask for a grid of any size.
const MAX_GRID_POSITIONS: usize = 20_000_000;
/// A cell spans at most this many columns.
const MAX_COLUMNS: usize = 1024;
/// A cell with more text than this holds a part of the document, and not a value.
const MAX_VALUE_CHARS: usize = 600;
const MAX_LABEL_CHARS: usize = 60;
const CURRENCY_SIGNS: &str = "$₩€£¥";
const AMOUNT_UNITS: &str = "원백천만억명";
/// What follows a number that names a row, and counts nothing.
const ORDINAL_ENDINGS: [&str; 13] = [
    ". ", ") ", "st", "nd", "rd", "th", "Q", "분기", "월", "차", "단계", "팀", "층",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Block {
    /// The top level is 1.
    Heading { level: usize, text: String },
    /// A newline in the text is a line break that a person sees.
    Paragraph(String),
    /// The outermost depth is 0. `marker` is the number as shown, such as `2.` or `가.`, or `-`.
    ListItem {
        depth: usize,
        marker: String,
        text: String,
    },
    /// As in HTML, a row lists no cell for a position that another cell spans.
    Table(Vec<Vec<Cell>>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    pub blocks: Vec<Block>,
    pub row_span: usize,
    pub column_span: usize,
}

impl Block {
    /// Returns all that the block says, without its structure.
    pub fn text(&self) -> String {
        match self {
            Self::Heading { text, .. } | Self::Paragraph(text) => text.clone(),
            Self::ListItem { marker, text, .. } => format!("{marker} {text}"),
            Self::Table(rows) => {
                let cells: Vec<String> = rows.iter().flatten().map(Cell::text).collect();
                cells.join(" ")
            }
        }
    }
}

impl Cell {
    pub fn new(blocks: Vec<Block>) -> Self {
        Self {
            blocks,
            row_span: 1,
            column_span: 1,
        }
    }

    pub fn from_text(text: String) -> Self {
        Self::new(vec![Block::Paragraph(text)])
    }

    /// Returns all that the cell says, with a space between its blocks.
    pub fn text(&self) -> String {
        let parts: Vec<String> = self.blocks.iter().map(Block::text).collect();
        parts.join(" ").trim().to_owned()
    }

    fn width(&self) -> usize {
        self.column_span.clamp(1, MAX_COLUMNS)
    }

    /// Whether the cell frames other content, as the cells of a form or a newsletter do.
    fn is_frame(&self) -> bool {
        let has_table = self
            .blocks
            .iter()
            .any(|block| matches!(block, Block::Table(_)));
        has_table || (self.blocks.len() > 1 && self.text().chars().count() > MAX_VALUE_CHARS)
    }
}

/// Returns a footnote as one line after its label, such as `[^1]`, and then the tables in it.
pub fn footnote(label: &str, content: Vec<Block>) -> Vec<Block> {
    let is_table = |block: &Block| matches!(block, Block::Table(_));
    let (tables, prose): (Vec<_>, Vec<_>) = content.into_iter().partition(is_table);
    let text = Cell::new(prose).text().replace('\n', " ");
    let mut blocks = vec![Block::Paragraph(format!("{label}: {text}"))];
    blocks.extend(tables);
    blocks
}

/// Whether a row only lays out its content, which then reads better as ordinary blocks.
pub fn is_layout_row(row: &[Cell]) -> bool {
    row.iter().any(Cell::is_frame)
}

/// Returns the text at each position of a table, with the same number of columns in each row.
///
/// A merged cell's text stands at its top left. A label is repeated in the rows below, since it
/// names each of them. A figure is not, since it would be counted twice.
pub fn to_grid(rows: &[Vec<Cell>]) -> Result<Vec<Vec<String>>, Unreadable> {
    if max_width(rows).saturating_mul(rows.len()) > MAX_GRID_POSITIONS {
        return Err(Unreadable::TooLarge(Limit::Memory));
    }
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (row_index, row) in rows.iter().enumerate() {
        let mut column = 0;
        for cell in row {
            while grid[row_index].get(column).is_some_and(Option::is_some) {
                column += 1;
            }
            let end = column + cell.width();
            let text = cell.text();
            let is_repeated = is_label(&text);
            let spanned_rows = grid[row_index..].iter_mut().take(cell.row_span.max(1));
            for (offset, positions) in spanned_rows.enumerate() {
                if positions.len() < end {
                    positions.resize(end, None);
                }
                positions[column..end].fill(Some(String::new()));
                if offset == 0 || is_repeated {
                    positions[column] = Some(text.clone());
                }
            }
            column = end;
        }
    }
    Ok(without_empty_columns(grid))
}

/// Returns a width that the grid cannot exceed, without making the grid.
fn max_width(rows: &[Vec<Cell>]) -> usize {
    // For each row, this counts the columns of the cells that end just above it.
    let mut freed = vec![0; rows.len() + 1];
    let mut width = 0;
    let mut widest = 0;
    for (index, row) in rows.iter().enumerate() {
        width -= freed[index];
        for cell in row {
            width += cell.width();
            let end = index + cell.row_span.clamp(1, rows.len() - index);
            freed[end] += cell.width();
        }
        widest = widest.max(width);
    }
    widest
}

/// Whether a merged cell names its rows, as "North" or "2026" does and "$1,200" does not.
pub fn is_label(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let has_year = text
        .split(|c: char| !c.is_ascii_digit())
        .any(|number| number.len() == 4 && (number.starts_with("19") || number.starts_with("20")));
    // `70백만원` and `12 seats` are figures, and `1분기` and `2nd floor` are labels.
    let after_sign = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let after_number = after_sign.trim_start_matches(|c: char| c.is_ascii_digit());
    let starts_with_number = after_number.len() < after_sign.len();
    let is_ordinal = starts_with_number
        && ORDINAL_ENDINGS
            .iter()
            .any(|ending| after_number.starts_with(ending));

    let is_short = text.chars().count() <= MAX_LABEL_CHARS;
    let is_words = letters >= digits && !starts_with_number;
    is_short && !has_amount(text) && (has_year || is_ordinal || is_words)
}

/// Whether a number has a currency or a unit, so that `2000원` is no year and `약 7억` no label.
fn has_amount(text: &str) -> bool {
    let mut neighbours = text.chars().zip(text.chars().skip(1));
    neighbours.any(|(first, second)| {
        (CURRENCY_SIGNS.contains(first) && second.is_ascii_digit())
            || (first.is_ascii_digit() && AMOUNT_UNITS.contains(second))
    })
}

/// A form is drawn on a fine grid, in most of whose columns no cell starts.
fn without_empty_columns(grid: Vec<Vec<Option<String>>>) -> Vec<Vec<String>> {
    let width = grid.iter().map(Vec::len).max().unwrap_or_default();
    let mut is_used = vec![false; width];
    for row in &grid {
        for (column, text) in row.iter().enumerate() {
            is_used[column] |= text.as_ref().is_some_and(|text| !text.is_empty());
        }
    }

    let mut rows = Vec::new();
    for mut row in grid {
        row.resize(width, None);
        let used = row
            .into_iter()
            .zip(&is_used)
            .filter(|(_, is_used)| **is_used);
        rows.push(used.map(|(text, _)| text.unwrap_or_default()).collect());
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::readers::writer::RenditionWriter;

    fn cell(text: &str, row_span: usize, column_span: usize) -> Cell {
        Cell {
            row_span,
            column_span,
            ..Cell::from_text(text.to_owned())
        }
    }

    #[test]
    fn a_merged_label_is_repeated_and_a_merged_amount_is_not() {
        let rows = [
            vec![cell("1분기", 2, 1), cell("70백만원", 2, 1), cell("a", 1, 1)],
            vec![cell("b", 1, 1)],
        ];
        let expected = [["1분기", "70백만원", "a"], ["1분기", "", "b"]];
        assert_eq!(to_grid(&rows).unwrap(), expected);
    }

    #[test]
    fn labels_are_told_from_figures() {
        for text in ["North", "2026", "2026년", "2nd floor", "1. 인건비"] {
            assert!(is_label(text), "{text}");
        }
        for text in ["70백만원", "12 seats", "1,200", "$2000", "2000원", "약 7억"] {
            assert!(!is_label(text), "{text}");
        }
    }

    #[test]
    fn a_table_with_too_many_positions_fails_its_document() {
        let mut rows = vec![Vec::new(); 1000];
        rows[0] = vec![cell("wide", 1, usize::MAX); 20];
        let mut out = RenditionWriter::default();
        out.paragraph("Text");
        out.table(&rows);
        assert_eq!(out.finish(), Err(Unreadable::TooLarge(Limit::Memory)));
    }
}

//! The paragraphs and tables that most readers turn their format into.

/// A cell spans at most this many columns.
const MAX_COLUMNS: usize = 1024;
/// A cell with more text than this holds a part of the document, and not a value.
const MAX_VALUE_CHARS: usize = 600;
const MAX_LABEL_CHARS: usize = 60;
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

    /// Returns all that the cell says, as one line.
    pub fn text(&self) -> String {
        let mut parts = Vec::new();
        for block in &self.blocks {
            match block {
                Block::Heading { text, .. } | Block::Paragraph(text) => parts.push(text.clone()),
                Block::ListItem { marker, text, .. } => parts.push(format!("{marker} {text}")),
                Block::Table(rows) => parts.extend(rows.iter().flatten().map(Cell::text)),
            }
        }
        parts.join(" ").trim().to_owned()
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

/// Whether a row only lays out its content, which then reads better as ordinary blocks.
pub fn is_layout_row(row: &[Cell]) -> bool {
    row.iter().any(Cell::is_frame)
}

/// Returns the text at each position of a table, with the same number of columns in each row.
///
/// A merged cell's text stands at its top left. A label is repeated in the rows below, since it
/// names each of them. A figure is not, since it would be counted twice.
pub fn to_grid(rows: &[Vec<Cell>]) -> Vec<Vec<String>> {
    let mut grid: Vec<Vec<Option<String>>> = vec![Vec::new(); rows.len()];
    for (row_index, row) in rows.iter().enumerate() {
        let mut column = 0;
        for cell in row {
            while grid[row_index].get(column).is_some_and(Option::is_some) {
                column += 1;
            }
            let end = column + cell.column_span.clamp(1, MAX_COLUMNS);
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
    without_empty_columns(grid)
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
    is_short && (has_year || is_ordinal || (letters >= digits && !starts_with_number))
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

//! Turns what a page draws into blocks, in the order in which a person reads them.

use super::canvas::Drawing;
use super::columns::{self, Region};
use super::lines::{self, Line};
use super::pieces::{self, Piece};
use super::{grid, paragraphs, ruled, unruled};
use crate::source::readers::block::{Block, Cell};

/// Columns are parted two at a time, so this is also the most columns that are told apart.
const MAX_COLUMN_DEPTH: usize = 6;

/// A block, with what is needed to tell headings and continued tables once all pages are read.
pub enum Item {
    Text { block: Block, size: f64 },
    Table(Table),
}

#[derive(Clone)]
pub struct Table {
    pub rows: Vec<Vec<Cell>>,
    pub columns: Vec<Extent>,
    pub size: f64,
}

/// A stretch of the page's width.
#[derive(Clone, Copy)]
pub struct Extent {
    pub left: f64,
    pub right: f64,
}

impl Extent {
    pub fn overlaps(self, other: Self) -> bool {
        self.left < other.right && other.left < self.right
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            left: self.left.min(other.left),
            right: self.right.max(other.right),
        }
    }
}

impl Item {
    pub fn into_block(self) -> Block {
        match self {
            Self::Text { block, .. } => block,
            Self::Table(table) => Block::Table(table.rows),
        }
    }
}

pub fn read_page(drawing: Drawing) -> Vec<Item> {
    let (mut pieces, frame) = pieces::from_glyphs(drawing.glyphs);
    let rules = drawing
        .rules
        .iter()
        .map(|rule| frame.transform_rect_bbox(*rule));
    for grid in grid::find(rules) {
        ruled::replace_with_table(&grid, &mut pieces);
    }
    let mut items = Vec::new();
    for lines in lines_by_direction(pieces.iter().collect()) {
        read_region(lines, 0, &mut items);
    }
    items
}

/// Returns the lines of each direction of writing, starting with that of most of the page.
pub fn lines_by_direction(mut pieces: Vec<&Piece>) -> Vec<Vec<Line<'_>>> {
    pieces.sort_by_key(|piece| piece.turn);
    let directions = pieces.chunk_by(|one, next| one.turn == next.turn);
    directions
        .map(|pieces| lines::from_pieces(pieces.iter().copied()))
        .collect()
}

pub fn read_region(lines: Vec<Line>, depth: usize, items: &mut Vec<Item>) {
    if depth >= MAX_COLUMN_DEPTH {
        return read_column(&lines, items);
    }
    match columns::split(lines) {
        Region::Column(lines) => read_column(&lines, items),
        Region::Parts(parts) => {
            for part in parts {
                read_region(part, depth + 1, items);
            }
        }
    }
}

fn read_column(lines: &[Line], items: &mut Vec<Item>) {
    let margin = lines.iter().map(Line::right).fold(f64::MIN, f64::max);
    let is_text = |line: &Line| line.tables().next().is_none();
    for run in lines.chunk_by(|one, next| is_text(one) && is_text(next)) {
        if !is_text(&run[0]) {
            items.extend(run[0].tables().cloned().map(Item::Table));
            continue;
        }
        let mut start = 0;
        for (range, table) in unruled::find(run) {
            paragraphs::read(&run[start..range.start], margin, items);
            items.push(Item::Table(table));
            start = range.end;
        }
        paragraphs::read(&run[start..], margin, items);
    }
}

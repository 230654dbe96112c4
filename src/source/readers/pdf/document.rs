//! Writes the pages out, with what it takes more than one page to see: which text is large enough
//! to be a heading, and which table continues the one on the page before.

use std::collections::BTreeMap;

use super::layout::{Item, Table};
use super::words::{is_figure, is_value};
use crate::source::readers::block::{Block, Cell};
use crate::source::readers::writer::RenditionWriter;

/// A heading is at least this many times as large as the body.
const MIN_HEADING_FACTOR: f64 = 1.12;
const MAX_HEADING_CHARS: usize = 150;
/// A page's header or footer has no more blocks than this.
const MAX_MARGIN_BLOCKS: usize = 3;
const MAX_HEADER_ROWS: usize = 3;

pub fn write(mut pages: Vec<Vec<Item>>, out: &mut RenditionWriter) {
    for index in 1..pages.len() {
        let (before, after) = pages.split_at_mut(index);
        repeat_header(&before[index - 1], &mut after[0]);
    }
    let heading_sizes = heading_sizes(&pages);
    for (number, page) in (1..).zip(pages) {
        out.start_page(number);
        for item in page {
            if let Item::Text { block, size } = &item
                && let Ok(rank) = heading_sizes.binary_search(&half_points(*size))
                && let Some(text) = heading_text(block)
            {
                for line in text.lines() {
                    out.heading(heading_sizes.len() - rank, line);
                }
            } else {
                out.blocks(&[item.into_block()]);
            }
        }
    }
}

fn half_points(size: f64) -> u32 {
    (size * 2.0).round() as u32
}

/// Returns the sizes of the headings in half points, from the smallest up.
fn heading_sizes(pages: &[Vec<Item>]) -> Vec<u32> {
    // Tables may be set smaller than the prose, and a document may have no prose at all.
    let mut of_all: BTreeMap<u32, usize> = BTreeMap::new();
    let mut of_prose: BTreeMap<u32, usize> = BTreeMap::new();
    let mut sizes = Vec::new();
    for item in pages.iter().flatten() {
        let (size, length) = match item {
            Item::Table(table) => (table.size, table.rows.len() * table.columns.len() * 8),
            Item::Text { block, size } => (*size, text_of(block).len()),
        };
        *of_all.entry(half_points(size)).or_default() += length;
        match item {
            Item::Text { block, .. } if heading_text(block).is_some() => {
                sizes.push(half_points(size))
            }
            Item::Text { .. } => *of_prose.entry(half_points(size)).or_default() += length,
            Item::Table(_) => {}
        }
    }
    let most_common = |counts: BTreeMap<u32, usize>| {
        counts
            .into_iter()
            .max_by_key(|(_, count)| *count)
            .map_or(0, |(size, _)| size)
    };
    let body = most_common(of_all).max(most_common(of_prose));
    sizes.retain(|size| f64::from(*size) >= f64::from(body) * MIN_HEADING_FACTOR);
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

fn text_of(block: &Block) -> &str {
    match block {
        Block::Heading { text, .. } | Block::Paragraph(text) | Block::ListItem { text, .. } => text,
        Block::Table(_) => "",
    }
}

/// Returns the block's text if it would be a heading in a large size.
fn heading_text(block: &Block) -> Option<String> {
    let text = text_of(block);
    let is_sentence = text.ends_with('.') && text.split(' ').count() > 4;
    if text.chars().count() > MAX_HEADING_CHARS
        || text.lines().count() > 2
        || is_sentence
        || text.matches(char::is_alphabetic).count() < 2
    {
        return None;
    }
    match block {
        Block::ListItem { marker, .. } if marker != "-" => Some(format!("{marker} {text}")),
        Block::ListItem { .. } => None,
        _ => Some(text.to_owned()),
    }
}

/// Gives the table that starts a page the header of the one that it plainly continues.
fn repeat_header(previous_page: &[Item], page: &mut [Item]) {
    let is_table = |item: &Item| matches!(item, Item::Table(_));
    let (Some(last), Some(first)) = (
        previous_page.iter().rposition(is_table),
        page.iter().position(is_table),
    ) else {
        return;
    };
    let (footer, header) = (&previous_page[last + 1..], &page[..first]);
    if !is_margin_text(footer, page.iter().rev()) || !is_margin_text(header, previous_page.iter()) {
        return;
    }
    if let (Item::Table(above), Item::Table(table)) = (&previous_page[last], &mut page[first])
        && let Some(header) = missing_header(above, table)
    {
        table.rows.splice(..0, header.iter().cloned());
    }
}

/// Whether the items are a page's number, or text that the other page has in the same margin.
fn is_margin_text<'a>(items: &[Item], other_page: impl Iterator<Item = &'a Item>) -> bool {
    let letters_of = |item: &Item| match item {
        Item::Text { block, .. } => {
            text_of(block).replace(|letter: char| !letter.is_alphabetic(), "")
        }
        Item::Table(_) => String::new(),
    };
    let others: Vec<String> = other_page.take(MAX_MARGIN_BLOCKS).map(letters_of).collect();
    let is_repeated = |letters: String| letters.is_empty() || others.contains(&letters);
    items.len() <= MAX_MARGIN_BLOCKS && items.iter().map(letters_of).all(is_repeated)
}

fn missing_header<'a>(above: &'a Table, table: &Table) -> Option<&'a [Vec<Cell>]> {
    let has_value = |row: &Vec<Cell>| row.iter().any(|cell| is_value(&cell.text()));
    let body_start = above.rows.iter().position(has_value)?;
    // The label of a section, such as "Assets", may stand between the header and the figures.
    let heads_columns = |row: &&Vec<Cell>| row.iter().skip(1).any(|cell| !cell.text().is_empty());
    let header = &above.rows[..above.rows[..body_start]
        .iter()
        .take_while(heads_columns)
        .count()];
    let (last_row, first_row) = (above.rows.last()?, table.rows.first()?);

    let has_same_columns = above.columns.len() == table.columns.len()
        && above
            .columns
            .iter()
            .zip(&table.columns)
            .all(|(one, other)| one.overlaps(*other));
    let has_same_kinds = last_row.iter().zip(first_row).all(|(one, other)| {
        let (one, other) = (one.text(), other.text());
        one.is_empty() || other.is_empty() || is_figure(&one) == is_figure(&other)
    });
    let spans_into_body = header
        .iter()
        .enumerate()
        .any(|(index, row)| row.iter().any(|cell| index + cell.row_span > header.len()));
    let is_safe = (1..=MAX_HEADER_ROWS).contains(&header.len())
        && has_same_columns
        && has_same_kinds
        && has_value(first_row)
        && !spans_into_body;
    if is_safe { Some(header) } else { None }
}

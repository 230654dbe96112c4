//! Parses a place in a document that is no line: `p. 3`, `3~4쪽`, `slide 4` or `Q3!B7`.

use std::ops::RangeInclusive;

use super::locator::{DASHES, can_end_citation, skip_connectors, skip_spaces};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::source::{DocumentKind, column_number};

/// A citation lists at most this many pages or ranges of cells.
const MAX_PARTS: usize = 50;
const MAX_PAGE_DIGITS: usize = 5;
const MAX_ROW_DIGITS: usize = 7;
const MAX_COLUMN_LETTERS: usize = 3;
/// Excel allows no longer name.
const MAX_SHEET_NAME_CHARS: usize = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CitedPart {
    Whole,
    /// Pages or slides, since people use either word for both.
    Pages(RangeInclusive<u32>),
    Sheet(String),
    Rows {
        /// `None` stands for every sheet.
        sheet: Option<String>,
        rows: RangeInclusive<u32>,
        /// This is set if one cell is cited.
        column: Option<u32>,
    },
}

pub struct PartLocator<'a> {
    pub parts: Vec<CitedPart>,
    pub end: TextCursor<'a>,
}

/// Parses the parts that follow the path of a document, with whatever joins them to it.
pub fn parse_parts_after_path(path_end: TextCursor, kind: DocumentKind) -> Option<PartLocator> {
    // In `budget.xlsx!Q3`, the sign alone says that a sheet or a cell follows.
    if kind == DocumentKind::Workbook
        && let Some(start) = path_end.eat("!#")
        && let Some(locator) = parse_cells(start).or_else(|| parse_bare_sheet(start))
    {
        return Some(locator);
    }
    let start = skip_connectors(path_end);
    if let Some(locator) = parse_parts(start, kind) {
        return Some(locator);
    }
    let mut locator = parse_parts(start.eat("([（")?, kind)?;
    locator.end = locator.end.eat_optional(")]）");
    Some(locator)
}

pub fn parse_parts(start: TextCursor, kind: DocumentKind) -> Option<PartLocator> {
    match kind {
        DocumentKind::Workbook => parse_cells(start),
        _ => parse_pages(start, kind),
    }
}

/// Parses `p. 3`, `pp. 3-5, 8`, `page=3`, `slide 4`, `3쪽` or `3, 4쪽`. A bare number is no page.
fn parse_pages(start: TextCursor, kind: DocumentKind) -> Option<PartLocator> {
    let first = parse_page_range(start, kind)?;
    let mut is_named = first.is_named;
    let mut parts = vec![CitedPart::Pages(first.pages)];
    let mut end = first.end;
    while parts.len() < MAX_PARTS
        && let Some(item_start) = skip_list_separator(end)
        && let Some(item) = parse_page_range(item_start, kind)
        && (item.is_named || can_end_citation(item.end))
    {
        is_named |= item.is_named;
        parts.push(CitedPart::Pages(item.pages));
        end = item.end;
    }
    if !is_named || end.next_is(|c| c.is_ascii_alphanumeric()) {
        return None;
    }
    Some(PartLocator { parts, end })
}

struct ParsedPages<'a> {
    pages: RangeInclusive<u32>,
    /// Whether a word says that the numbers are pages.
    is_named: bool,
    end: TextCursor<'a>,
}

fn parse_page_range(start: TextCursor, kind: DocumentKind) -> Option<ParsedPages> {
    let first = parse_page(start, kind)?;
    let after_dash = first
        .end
        .eat(DASHES)
        .or_else(|| skip_spaces(first.end).eat_word(&CITATION_WORDS.range_words));
    match after_dash.and_then(|start| parse_page(skip_spaces(start), kind)) {
        Some(last) if last.pages.start() >= first.pages.start() => Some(ParsedPages {
            pages: *first.pages.start()..=*last.pages.start(),
            is_named: first.is_named || last.is_named,
            end: last.end,
        }),
        _ => Some(first),
    }
}

fn parse_page(start: TextCursor, kind: DocumentKind) -> Option<ParsedPages> {
    let after_word = start.eat_word(&CITATION_WORDS.page_before);
    let digits = match after_word {
        Some(after_word) => skip_spaces(skip_spaces(after_word).eat_optional("=:#")),
        None => start.eat_optional("제"),
    };
    let (page, number_end) = digits.eat_digits(1, MAX_PAGE_DIGITS)?;

    let suffix_start = number_end.eat_optional(" ");
    let mut after_suffix = suffix_start.eat_word(&CITATION_WORDS.page_after);
    if kind == DocumentKind::Slides {
        after_suffix = after_suffix.or(suffix_start.eat_word(&CITATION_WORDS.slide_after));
    }
    // In "p. 3 p. 4" and "3 면적", what follows the space is a word of its own.
    if suffix_start.offset > number_end.offset && after_word.is_some() {
        after_suffix = None;
    }
    Some(ParsedPages {
        pages: page..=page,
        is_named: after_word.is_some() || after_suffix.is_some(),
        end: after_suffix.unwrap_or(number_end),
    })
}

fn skip_list_separator(item_end: TextCursor) -> Option<TextCursor> {
    let after_comma = item_end.eat(",，、·");
    let word_start = skip_spaces(after_comma.unwrap_or(item_end));
    match word_start.eat_word(&CITATION_WORDS.joiners) {
        Some(after_word) => Some(skip_spaces(after_word)),
        None if after_comma.is_some() => Some(word_start),
        None => None,
    }
}

/// Parses `Q3!B7:D9`, `B7, C7`, `sheet Q3, cell B7`, `Q3 시트 7행` or `sheet Q3`.
fn parse_cells(start: TextCursor) -> Option<PartLocator> {
    let mut sheet = None;
    let mut parts = Vec::new();
    let mut end = start;
    let mut next = Some(start);
    while parts.len() < MAX_PARTS
        && let Some(mut item_start) = next
    {
        if let Some((name, name_end)) = parse_sheet(item_start) {
            item_start = skip_connectors(name_end.eat_optional("!"));
            if parts.is_empty() && parse_rows(item_start, Some(&name)).is_none() {
                return Some(PartLocator {
                    parts: vec![CitedPart::Sheet(name)],
                    end: name_end,
                });
            }
            sheet = Some(name);
        }
        let Some((part, part_end)) = parse_rows(item_start, sheet.as_ref()) else {
            break;
        };
        parts.push(part);
        end = part_end;
        next = skip_list_separator(end);
    }
    if parts.is_empty() {
        return None;
    }
    Some(PartLocator { parts, end })
}

/// Parses a sheet's name that something marks as one: the `!` or the cell after it, or a word such
/// as "sheet". Returns the name and the position after it.
fn parse_sheet(start: TextCursor) -> Option<(String, TextCursor)> {
    // The "Sheet" of `Sheet1` and `Sheet 1!B7` is part of the name.
    if let Some((name, end)) = parse_sheet_name(start, " ")
        && end.eat("!").is_some()
    {
        return Some((name, end));
    }
    if let Some(after_word) = start.eat_word(&CITATION_WORDS.sheet_words)
        && after_word.next_is_one_of(" :=")
    {
        let name_start = skip_spaces(after_word.eat_optional(":="));
        // A name of several words ends at the comma before its cells, or with the citation.
        return parse_sheet_name_until(name_start, |end| {
            can_end_citation(end) || parse_rows(skip_spaces(end), None).is_some()
        });
    }
    let sheet_word_after = |end| skip_spaces(end).eat_word(&CITATION_WORDS.sheet_words);
    if let Some((name, end)) = parse_sheet_name_until(start, |end| sheet_word_after(end).is_some())
    {
        return Some((name, sheet_word_after(end)?));
    }
    let (name, end) = parse_sheet_name(start, "")?;
    let is_cell = parse_cell(start).is_some_and(|(_, _, end)| end.eat(" ").is_none());
    let next = skip_connectors(end);
    let is_row_word = start.next_is_word(&CITATION_WORDS.cell_words);
    if !is_cell && !is_row_word && parse_rows(next, None).is_some() {
        return Some((name, end));
    }
    None
}

/// Parses the shortest name, of one or more words, after which `is_end` holds.
fn parse_sheet_name_until<'a>(
    start: TextCursor<'a>,
    is_end: impl Fn(TextCursor<'a>) -> bool,
) -> Option<(String, TextCursor<'a>)> {
    let (mut name, mut end) = parse_sheet_name(start, "")?;
    while !is_end(end) {
        (_, end) = parse_sheet_name(end.eat(" ")?, "")?;
        name = start.text_until(end).to_owned();
        if name.chars().count() > MAX_SHEET_NAME_CHARS {
            return None;
        }
    }
    Some((name, end))
}

/// Parses a name in quotation marks, or one of letters, digits and the `also_allowed` characters.
fn parse_sheet_name<'a>(
    start: TextCursor<'a>,
    also_allowed: &str,
) -> Option<(String, TextCursor<'a>)> {
    const CLOSERS: &str = "'\"’”`」]";
    let (name, end) = match start.eat("'\"‘“`「[") {
        Some(inside) => {
            let closer = inside.skip_while(|c| !CLOSERS.contains(c));
            (inside.text_until(closer), closer.eat(CLOSERS)?)
        }
        None => {
            let is_name_char =
                |c: char| c.is_alphanumeric() || "_-&.".contains(c) || also_allowed.contains(c);
            let mut end = start.skip_while(is_name_char);
            if let Some(inside) = end.eat("(")
                && let Some(after_bracket) = inside.skip_while(is_name_char).eat(")")
            {
                end = after_bracket;
            }
            let name = start.text_until(end).trim_end_matches('.');
            (name, start.skip(name.len()))
        }
    };
    if name.is_empty() || name.chars().count() > MAX_SHEET_NAME_CHARS {
        return None;
    }
    Some((name.to_owned(), end))
}

fn parse_bare_sheet(start: TextCursor) -> Option<PartLocator> {
    let (name, end) = parse_sheet_name(start, "")?;
    Some(PartLocator {
        parts: vec![CitedPart::Sheet(name)],
        end,
    })
}

/// Parses `B7`, `cells B7:D9`, `row 7`, `rows 7-9` or `7행`, and after a `!` also `7:9`.
fn parse_rows<'a>(
    start: TextCursor<'a>,
    sheet: Option<&String>,
) -> Option<(CitedPart, TextCursor<'a>)> {
    let after_word = start.eat_word(&CITATION_WORDS.cell_words).map(skip_spaces);
    let (first_row, mut column, mut end) = parse_cell(after_word.unwrap_or(start))?;
    let is_cell = column.is_some();
    let mut rows = first_row..=first_row;
    if let Some(after_colon) = end.eat(":").or(end.eat(DASHES))
        && let Some((last_row, _, last_end)) = parse_cell(after_colon)
    {
        rows = first_row.min(last_row)..=first_row.max(last_row);
        column = None;
        end = last_end;
    }

    let after_suffix = end.eat_optional(" ").eat_word(&CITATION_WORDS.cell_words);
    let after_suffix = after_suffix.filter(|end| !end.previous_is(|c| c.is_ascii()));
    let is_named = after_word.is_some() || after_suffix.is_some();
    let follows_sheet = sheet.is_some() && start.previous_is(|c| "!:".contains(c));
    if !is_cell && !is_named && !follows_sheet {
        return None;
    }
    let part = CitedPart::Rows {
        sheet: sheet.cloned(),
        rows,
        column,
    };
    Some((part, after_suffix.unwrap_or(end)))
}

/// Parses `B7`, `$B$7` or a bare `7`, and returns the row, the column and the end.
fn parse_cell(start: TextCursor) -> Option<(u32, Option<u32>, TextCursor)> {
    let letters_start = start.eat_optional("$");
    let letters_end = letters_start.skip_while(|c| c.is_ascii_uppercase());
    let letters = letters_start.text_until(letters_end);
    let (row, end) = letters_end
        .eat_optional("$")
        .eat_digits(1, MAX_ROW_DIGITS)?;
    if letters.len() > MAX_COLUMN_LETTERS || end.next_is(|c| c.is_ascii_alphabetic() || c == '!') {
        return None;
    }
    match letters {
        "" => Some((row, None, end)),
        _ => Some((row, Some(column_number(letters)), end)),
    }
}

/// Whether a sign or a word marks `locator` as cells. Without one, `Q3` may be a quarter.
pub fn is_marked_as_cells(locator: &str) -> bool {
    locator.char_indices().any(|(offset, c)| {
        let cursor = TextCursor::new(locator, offset);
        let starts_word = !cursor.previous_is(|c| c.is_ascii_alphabetic());
        let is_word = cursor.next_is_word(&CITATION_WORDS.sheet_words)
            || cursor.next_is_word(&CITATION_WORDS.cell_words);
        "!#".contains(c) || (starts_word && is_word)
    })
}

//! Parses a locator, the part of a citation that says where in the file: `:10-20`, `#L3C5`,
//! `, lines 2 and 3`, `2행과 3행` or `, p. 3`.

use unicode_normalization::UnicodeNormalization;

use crate::evidence::lexicon::{CITATION_WORDS, UNITS};
use crate::evidence::report::LineSpan;
use crate::evidence::values::cursor::TextCursor;

pub const DASHES: &str = "-‐‑‒–—―−－~～〜∼";
/// A locator lists at most this many lines and ranges.
const MAX_SPANS: usize = 100;
/// The parts of a citation are at most this many spaces apart.
const MAX_SPACES: usize = 3;
/// At most this many words and punctuation marks join a path to its locator.
const MAX_CONNECTORS: usize = 3;
const MAX_COLUMN_DIGITS: usize = 4;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// The lines that a locator names, and the position after it.
pub struct LineLocator<'a> {
    pub spans: Vec<LineSpan>,
    pub end: TextCursor<'a>,
}

/// Whether the word before some line numbers announces several of them, as "lines" does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum LineWord {
    Plural,
    SingularOrNone,
}

/// Parses lines that a sign joins to the path with no space: `:3` or `#L3`. No sentence takes this
/// form by chance.
pub fn parse_attached_lines(path_end: TextCursor) -> Option<LineLocator> {
    let start = path_end.eat(":：").or_else(|| skip_anchor(path_end))?;
    parse_line_list(start, LineWord::SingularOrNone)
}

/// Parses lines after a colon with spaces, or after a bare `#`. They must end the clause, because
/// "report.md: 3 pages" cites nothing.
pub fn parse_detached_lines(path_end: TextCursor) -> Option<LineLocator> {
    let start = match path_end.eat("#") {
        Some(after_hash) => after_hash,
        None => skip_spaces(skip_spaces(path_end).eat(":：")?),
    };
    parse_line_list(start, LineWord::SingularOrNone).filter(|lines| can_end_citation(lines.end))
}

/// Parses lines that a word names as lines, after whatever joins them to the path: ` at line 3`,
/// `의 3행` or ` (L3)`.
pub fn parse_lines_after_connector(path_end: TextCursor) -> Option<LineLocator> {
    // The next cell of a table may say "line 3". A "3줄" there is as likely the length of the file.
    if let Some(after_bar) = skip_spaces(path_end).eat("|") {
        let cell = skip_spaces(after_bar);
        eat_line_word(cell)?;
        return parse_named_lines(cell);
    }
    let start = skip_connectors(path_end);
    let inside_bracket = start.eat("([（");
    let mut lines = parse_named_lines(inside_bracket.unwrap_or(start))?;
    if inside_bracket.is_some() {
        lines.end = lines.end.eat_optional(")]）");
    }
    Some(lines)
}

/// Parses `line 3`, `lines 2 and 3`, `L3`, `3행` or `제3행`, but not a bare number.
pub fn parse_named_lines(start: TextCursor) -> Option<LineLocator> {
    if let Some((line_word, word_end)) = eat_line_word(start) {
        let numbers = skip_spaces(skip_spaces(word_end).eat_optional(":#")).eat_optional("`");
        return parse_line_list(numbers, line_word);
    }
    let lines = parse_line_list(start, LineWord::SingularOrNone)?;
    let ends_with_line_word = lines.end.previous_is(char::is_alphabetic);
    if start.eat("L").is_some() || ends_with_line_word {
        Some(lines)
    } else {
        None
    }
}

/// Returns the end of a locator that names no line, such as `, p. 3`, ` §2`, ` 3쪽` or `#intro`.
pub fn skip_non_line_locator(path_end: TextCursor) -> Option<TextCursor> {
    if let Some(fragment) = path_end.eat("#")
        && fragment.next_is(char::is_alphanumeric)
    {
        return Some(fragment.skip_while(|c| c.is_alphanumeric() || "-_=".contains(c)));
    }

    let after_connectors = skip_connectors(path_end);
    let inside_bracket = after_connectors.eat("([（");
    let start = inside_bracket.unwrap_or(after_connectors);
    let after_part_word = start.eat_word(&CITATION_WORDS.part_before);
    let number = after_part_word.map_or(start, skip_spaces);
    if !number.next_is_digit() {
        return None;
    }

    let mut end = number
        .skip_while(|c| c.is_ascii_digit() || c == '.' || DASHES.contains(c))
        .skip_back_while(|c| !c.is_ascii_digit());
    if after_part_word.is_none() {
        end = end.eat_word(&CITATION_WORDS.part_after)?;
    }
    if inside_bracket.is_some() {
        end = end.eat_optional(")]）");
    }
    Some(end)
}

/// Whether a locator of any form follows the path that ends here.
pub fn starts_with_locator(path_end: TextCursor) -> bool {
    parse_attached_lines(path_end).is_some()
        || parse_detached_lines(path_end).is_some()
        || parse_lines_after_connector(path_end).is_some()
        || skip_non_line_locator(path_end).is_some()
}

/// Whether a citation may end here, because punctuation or the end of the text follows.
pub fn can_end_citation(cursor: TextCursor) -> bool {
    let next = skip_spaces(cursor);
    let is_decimal_point = next.eat(".").is_some_and(TextCursor::next_is_digit);
    !is_decimal_point
        && next
            .peek()
            .is_none_or(|c| ",;)]`|.*）】」』，。".contains(c))
}

/// Skips a few spaces of any width.
pub fn skip_spaces(mut cursor: TextCursor) -> TextCursor {
    for _ in 0..MAX_SPACES {
        match cursor.peek() {
            Some(c) if c.is_whitespace() || c == ZERO_WIDTH_SPACE => {
                cursor = cursor.skip(c.len_utf8())
            }
            _ => break,
        }
    }
    cursor
}

/// Skips the `#` of `#L3` or the `#line-` of `#line-3`, and a query before it, as in `?plain=1#L3`.
fn skip_anchor(path_end: TextCursor) -> Option<TextCursor> {
    let hash = match path_end.eat("?") {
        Some(query) => query.skip_while(|c| c.is_ascii_alphanumeric() || "=&_-".contains(c)),
        None => path_end,
    };
    let start = hash.eat("#")?;
    if let Some((_, word_end)) = eat_line_word(start) {
        return Some(word_end.eat_optional("-="));
    }
    if start.eat("Ll").is_some() {
        Some(start)
    } else {
        None
    }
}

/// Skips the words and punctuation between a path and its locator.
pub fn skip_connectors(path_end: TextCursor) -> TextCursor {
    let mut cursor = skip_spaces(path_end);
    for _ in 0..MAX_CONNECTORS {
        let after_connector = cursor
            .eat_word(&CITATION_WORDS.line_links)
            .or(cursor.eat(",，;:：@#/›>·"))
            .or(cursor.eat(DASHES));
        match after_connector {
            Some(next) => cursor = skip_spaces(next),
            None => break,
        }
    }
    cursor
}

/// Reads a word such as "line" or "lines", and returns the position after it.
fn eat_line_word(start: TextCursor) -> Option<(LineWord, TextCursor)> {
    if let Some(end) = start.eat_word(&CITATION_WORDS.lines_before) {
        return Some((LineWord::Plural, end));
    }
    let end = start.eat_word(&CITATION_WORDS.line_before)?;
    Some((LineWord::SingularOrNone, end))
}

/// A line or a range of lines, with the words and columns that go with it.
struct ParsedSpan<'a> {
    span: LineSpan,
    end: TextCursor<'a>,
    /// Whether a word or a sign says that the number is a line, as in `L3` and `3행`.
    is_marked: bool,
}

/// Parses one or more lines and ranges, such as `3, 5-7 and 9`.
fn parse_line_list(start: TextCursor, line_word: LineWord) -> Option<LineLocator> {
    let first = parse_span(start, line_word)?;
    let mut spans = vec![first.span];
    let mut end = first.end;
    // After "lines 3" another line must follow, until a word such as "and" has brought the last.
    let mut expects_more = line_word == LineWord::Plural && first.span.is_single_line();
    while spans.len() < MAX_SPANS
        && let Some(separator) = parse_list_separator(end)
        && let Some(item) = parse_span(separator.end, line_word)
        && continues_line_list(&item, separator.is_tight || expects_more)
    {
        spans.push(item.span);
        end = item.end;
        if separator.has_word {
            expects_more = false;
        }
    }
    if end.next_is(|c| c.is_ascii_alphabetic()) {
        return None;
    }
    Some(LineLocator { spans, end })
}

/// What stands between two items of a list of lines.
struct ListSeparator<'a> {
    end: TextCursor<'a>,
    /// Whether it is a comma with no space after it, as in `3,5`.
    is_tight: bool,
    /// Whether it has a word such as "and".
    has_word: bool,
}

fn parse_list_separator(item_end: TextCursor) -> Option<ListSeparator> {
    let start = item_end
        .eat_word(&CITATION_WORDS.ordinal_endings)
        .unwrap_or(item_end)
        .eat_optional("`");
    let after_comma = start.eat(",，、·;/");
    let word_start = skip_spaces(after_comma.unwrap_or(start));
    let after_word = word_start.eat_word(&CITATION_WORDS.joiners);
    if after_comma.is_none() && after_word.is_none() {
        return None;
    }
    let end = after_word.map_or(word_start, skip_spaces).eat_optional("`");
    Some(ListSeparator {
        end,
        is_tight: start
            .eat(",·")
            .is_some_and(|after| after.offset == end.offset),
        has_word: after_word.is_some(),
    })
}

/// Whether a number after a separator is another line. In "a.md:10, 20명이 왔다" the 20 is not, and
/// in "a.md:1, 2024.md:3" the 2024 starts a path.
fn continues_line_list(item: &ParsedSpan, is_expected: bool) -> bool {
    let starts_path = item
        .end
        .eat("./_")
        .is_some_and(|rest| rest.next_is(|c| c.is_ascii_lowercase()));
    if starts_path || item.end.next_is(|c| c.is_ascii_alphabetic()) {
        return false;
    }
    let list_goes_on = skip_spaces(item.end)
        .eat_word(&CITATION_WORDS.joiners)
        .is_some_and(|after_word| skip_spaces(after_word).next_is_digit());
    item.is_marked
        || can_end_citation(item.end)
        || list_goes_on
        || (is_expected && !has_unit(item.end))
}

/// Parses a line or a range of lines.
fn parse_span(start: TextCursor, line_word: LineWord) -> Option<ParsedSpan> {
    let first = parse_line_number(start)?;
    // In `a.md:3:5-9` the range is one of columns.
    let has_column = start.eat_optional(":").text_until(first.end).contains(':');
    if has_column
        && let Some(after_dash) = first.end.eat(DASHES)
        && let Some((_, end)) = after_dash.eat_digits(1, MAX_COLUMN_DIGITS)
        && end.eat(":").is_none()
    {
        return Some(ParsedSpan { end, ..first });
    }

    let Some(last) = parse_range_end(&first, line_word) else {
        return Some(first);
    };
    Some(ParsedSpan {
        span: LineSpan::between(first.span.first, last.span.first),
        end: last
            .end
            .eat_word(&CITATION_WORDS.range_endings)
            .unwrap_or(last.end),
        is_marked: first.is_marked || last.is_marked,
    })
}

/// Parses the `-9` or ` to 9` that makes a range of the line `first`.
fn parse_range_end<'a>(first: &ParsedSpan<'a>, line_word: LineWord) -> Option<ParsedSpan<'a>> {
    if let Some(after_dash) = first.end.eat(DASHES)
        && let Some(last) = parse_line_number(after_dash.eat_optional("-"))
    {
        return Some(last);
    }

    let separator = skip_spaces(first.end);
    let after_word = separator.eat_word(&CITATION_WORDS.range_words);
    let after_separator = match after_word {
        Some(after_word) => after_word,
        // An em dash with spaces starts a remark.
        None if separator.peek() == Some('—') => return None,
        None => separator.eat(DASHES)?,
    };
    let last = parse_line_number(skip_spaces(after_separator))?;
    // After "lines 3 to", any number without a unit ends the range.
    let is_expected = line_word == LineWord::Plural && after_word.is_some();
    let is_line =
        last.is_marked || can_end_citation(last.end) || (is_expected && !has_unit(last.end));
    if is_line && last.span.first > first.span.first {
        Some(last)
    } else {
        None
    }
}

/// Parses a single line number, with its column and the words around it.
fn parse_line_number(start: TextCursor) -> Option<ParsedSpan> {
    let after_word = start
        .eat_word(&CITATION_WORDS.line_before)
        .or(start.eat_word(&CITATION_WORDS.lines_before));
    let digits_start = match after_word {
        Some(after_word) => skip_spaces(after_word),
        None => start.eat_optional(":#").eat_optional("Ll제"),
    };
    let digits_end = digits_start.skip_while(|c| matches!(c, '0'..='9' | '０'..='９'));
    if digits_end.offset == digits_start.offset {
        return None;
    }
    let ascii_digits: String = digits_start.text_until(digits_end).nfkc().collect();
    let line = ascii_digits.parse().unwrap_or(u32::MAX) as usize;

    let mut end = digits_end;
    if let Some(column) = end.eat(":C")
        && let Some((_, column_end)) = column.eat_digits(1, MAX_COLUMN_DIGITS)
    {
        end = column_end;
    }
    let after_suffix = eat_line_suffix(end);
    Some(ParsedSpan {
        span: LineSpan::between(line, line),
        end: after_suffix.unwrap_or(end),
        is_marked: digits_start.offset > start.offset || after_suffix.is_some(),
    })
}

/// Skips a word such as 행 after a number. After a space, it counts only as a whole word.
fn eat_line_suffix(number_end: TextCursor) -> Option<TextCursor> {
    if let Some(end) = number_end.eat_word(&CITATION_WORDS.line_after) {
        return Some(end);
    }
    skip_spaces(number_end)
        .eat_word(&CITATION_WORDS.line_after)
        .filter(|end| end.is_at_word_end())
}

fn has_unit(number_end: TextCursor) -> bool {
    number_end.eat_word(&UNITS.by_spelling).is_some()
}

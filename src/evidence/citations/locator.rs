//! Reads the part of a citation that says where in the file: `:10-20`, `#L3C5`, `, lines 2 and 3`, `2행과 3행`.

use unicode_normalization::UnicodeNormalization;

use crate::evidence::lexicon::{CITATION_WORDS, UNITS};
use crate::evidence::report::LineSpan;
use crate::evidence::values::cursor::TextCursor;

const MOST_SPANS: usize = 100;
pub const DASHES: &str = "-‐‑‒–—―−－~～〜∼";

pub struct LineLocator<'a> {
    pub spans: Vec<LineSpan>,
    pub end: TextCursor<'a>,
}

/// Past a few spaces of any width.
pub fn skip_spaces(at: TextCursor) -> TextCursor {
    let mut end = at;
    for _ in 0..3 {
        match end.peek() {
            Some(c) if c.is_whitespace() || c == '\u{200b}' => end = end.skip(c.len_utf8()),
            _ => break,
        }
    }
    end
}

/// Whether a citation may end here, because punctuation or the end of the text follows.
pub fn can_end_citation(at: TextCursor) -> bool {
    let next = skip_spaces(at);
    let is_decimal = next.eat(".").is_some_and(TextCursor::next_is_digit);
    !is_decimal
        && next
            .peek()
            .is_none_or(|c| ",;)]`|.*）】」』，。".contains(c))
}

/// Lines that a sign joins to the path, with no space. No sentence takes this form by chance.
pub fn parse_attached_lines(mark: TextCursor) -> Option<LineLocator> {
    let start = match mark.eat(":：") {
        Some(after) => after,
        None => anchor(mark)?,
    };
    numbers(start, false)
}

/// Past the `#` of `#L3`, and past a query before it, as in `?plain=1#L3`.
fn anchor(mark: TextCursor) -> Option<TextCursor> {
    let hash = match mark.eat("?") {
        Some(query) => query.skip_while(|c| c.is_ascii_alphanumeric() || "=&_-".contains(c)),
        None => mark,
    };
    let start = hash.eat("#")?;
    if let Some(word) = start
        .eat_word(&CITATION_WORDS.lines_before)
        .or(start.eat_word(&CITATION_WORDS.line_before))
    {
        return Some(word.eat_optional("-="));
    }
    start.eat("Ll")?;
    Some(start)
}

/// Lines after a colon with spaces, or a bare `#`. They must end the clause: "report.md: 3 pages" cites nothing.
pub fn parse_detached_lines(mark: TextCursor) -> Option<LineLocator> {
    let start = match mark.eat("#") {
        Some(after) => after,
        None => skip_spaces(skip_spaces(mark).eat(":：")?),
    };
    numbers(start, false).filter(|locator| can_end_citation(locator.end))
}

/// Lines that a word names as lines, after whatever joins them to the path: ` at line 3`, `의 3행`, ` (L3)`.
pub fn parse_lines_after_connector(mark: TextCursor) -> Option<LineLocator> {
    // The next cell of a table may say "line 3". A "3줄" there is as likely the length of the file.
    if let Some(cell) = skip_spaces(mark).eat("|").map(skip_spaces) {
        cell.eat_word(&CITATION_WORDS.lines_before)
            .or(cell.eat_word(&CITATION_WORDS.line_before))?;
        return parse_named_lines(cell);
    }
    let (start, bracketed) = past_link(mark);
    let mut locator = parse_named_lines(start)?;
    if bracketed {
        locator.end = locator.end.eat_optional(")]）");
    }
    Some(locator)
}

/// The end of a place that is not a line, such as `, p. 3`, ` §2`, ` 3쪽` or `#intro`.
pub fn skip_non_line_locator(mark: TextCursor) -> Option<TextCursor> {
    if let Some(fragment) = mark
        .eat("#")
        .filter(|fragment| fragment.next_is(char::is_alphanumeric))
    {
        return Some(fragment.skip_while(|c| c.is_alphanumeric() || "-_=".contains(c)));
    }
    let (start, bracketed) = past_link(mark);
    let word = start.eat_word(&CITATION_WORDS.part_before);
    let number = word.map_or(start, skip_spaces);
    if !number.next_is_digit() {
        return None;
    }
    let run = number.skip_while(|c| c.is_ascii_digit() || c == '.' || DASHES.contains(c));
    let mut end = run.skip_back_while(|c| !c.is_ascii_digit());
    if word.is_none() {
        end = end.eat_word(&CITATION_WORDS.part_after)?;
    }
    Some(if bracketed {
        end.eat_optional(")]）")
    } else {
        end
    })
}

/// Past the words and punctuation between a path and its place. Also says whether they open a bracket.
fn past_link(mark: TextCursor) -> (TextCursor, bool) {
    let mut at = skip_spaces(mark);
    for _ in 0..3 {
        match at
            .eat_word(&CITATION_WORDS.line_links)
            .or(at.eat(",，;:：@#/›>·"))
            .or(at.eat(DASHES))
        {
            Some(after) => at = skip_spaces(after),
            None => break,
        }
    }
    match at.eat("([（") {
        Some(inside) => (inside, true),
        None => (at, false),
    }
}

/// `line 3`, `lines 2 and 3`, `L3`, `3행` or `제3행`.
pub fn parse_named_lines(start: TextCursor) -> Option<LineLocator> {
    if let Some(word) = start.eat_word(&CITATION_WORDS.lines_before) {
        return numbers(
            skip_spaces(skip_spaces(word).eat_optional(":#")).eat_optional("`"),
            true,
        );
    }
    if let Some(word) = start.eat_word(&CITATION_WORDS.line_before) {
        return numbers(
            skip_spaces(skip_spaces(word).eat_optional(":#")).eat_optional("`"),
            false,
        );
    }
    let locator = numbers(start, false)?;
    let has_word_after = locator.end.previous_is(char::is_alphabetic);
    if start.eat("L").is_some() || has_word_after {
        Some(locator)
    } else {
        None
    }
}

/// One line number, with the column and the words that go with it.
struct ParsedLineNumber<'a> {
    line: usize,
    end: TextCursor<'a>,
    /// Whether a word or a sign says that it is a line.
    marked: bool,
}

fn number(at: TextCursor) -> Option<ParsedLineNumber> {
    let start = match at
        .eat_word(&CITATION_WORDS.line_before)
        .or(at.eat_word(&CITATION_WORDS.lines_before))
    {
        Some(word) => skip_spaces(word),
        None => at.eat_optional(":#").eat_optional("Ll제"),
    };
    let digits = start.skip_while(|c| matches!(c, '0'..='9' | '０'..='９'));
    if digits.offset == start.offset {
        return None;
    }
    let line = start
        .text_until(digits)
        .nfkc()
        .collect::<String>()
        .parse()
        .unwrap_or(u32::MAX) as usize;
    let column = digits
        .eat(":C")
        .and_then(|sign| sign.eat_digits(1, 4))
        .map_or(digits, |(_, end)| end);
    let word_apart = skip_spaces(column)
        .eat_word(&CITATION_WORDS.line_after)
        .filter(|end| end.is_at_word_end());
    let word = column.eat_word(&CITATION_WORDS.line_after).or(word_apart);
    Some(ParsedLineNumber {
        line,
        end: word.unwrap_or(column),
        marked: start.offset > at.offset || word.is_some(),
    })
}

/// A line or a range of lines. In a `list`, such as the one after "lines", any number may end a range.
fn span(at: TextCursor, list: bool) -> Option<(LineSpan, ParsedLineNumber)> {
    let first = number(at)?;
    // In `a.md:3:5-9` the range is one of columns.
    let has_column = at.eat_optional(":").text_until(first.end).contains(':');
    if has_column
        && let Some((_, end)) = first.end.eat(DASHES).and_then(|dash| dash.eat_digits(1, 4))
        && end.eat(":").is_none()
    {
        return Some((
            LineSpan {
                first: first.line,
                last: first.line,
            },
            ParsedLineNumber { end, ..first },
        ));
    }
    let Some(last) = range_end(&first, list) else {
        return Some((
            LineSpan {
                first: first.line,
                last: first.line,
            },
            first,
        ));
    };
    let span = LineSpan {
        first: first.line.min(last.line),
        last: first.line.max(last.line),
    };
    let end = last
        .end
        .eat_word(&CITATION_WORDS.range_endings)
        .unwrap_or(last.end);
    Some((
        span,
        ParsedLineNumber {
            line: last.line,
            end,
            marked: first.marked || last.marked,
        },
    ))
}

fn range_end<'a>(first: &ParsedLineNumber<'a>, list: bool) -> Option<ParsedLineNumber<'a>> {
    let tight = first.end.eat(DASHES).map(|dash| dash.eat_optional("-"));
    if let Some(last) = tight.and_then(number) {
        return Some(last);
    }
    let gap = skip_spaces(first.end);
    let word = gap.eat_word(&CITATION_WORDS.range_words);
    // An em dash with spaces starts a remark.
    let dash = if gap.peek() == Some('—') {
        None
    } else {
        gap.eat(DASHES)
    };
    let last = number(skip_spaces(word.or(dash)?))?;
    let is_line =
        last.marked || can_end_citation(last.end) || list && word.is_some() && !has_unit(last.end);
    if is_line && last.line > first.line {
        Some(last)
    } else {
        None
    }
}

fn has_unit(number_end: TextCursor) -> bool {
    number_end.eat_word(&UNITS.by_spelling).is_some()
}

/// Several lines and ranges. `plural` says that the word before them announces more than one.
fn numbers(start: TextCursor, plural: bool) -> Option<LineLocator> {
    let (first, ParsedLineNumber { mut end, .. }) = span(start, plural)?;
    let mut spans = vec![first];
    let mut expects_more = plural && first.first == first.last;
    while spans.len() < MOST_SPANS {
        let gap = end
            .eat_word(&CITATION_WORDS.ordinal_endings)
            .unwrap_or(end)
            .eat_optional("`");
        let comma = gap.eat(",，、·;/");
        let after_comma = skip_spaces(comma.unwrap_or(gap));
        let word = after_comma.eat_word(&CITATION_WORDS.joiners);
        if comma.is_none() && word.is_none() {
            break;
        }
        let next = word.map_or(after_comma, skip_spaces).eat_optional("`");
        let Some((more, number)) = span(next, plural) else {
            break;
        };
        // In "a.md:10, 20명이 왔다" the 20 is no line, and in "a.md:1, 2024.md:3" the 2024 starts a path.
        let is_tight = gap
            .eat(",·")
            .is_some_and(|comma| comma.offset == next.offset);
        let continues = skip_spaces(number.end)
            .eat_word(&CITATION_WORDS.joiners)
            .is_some_and(|word| skip_spaces(word).next_is_digit());
        let is_line = number.marked
            || can_end_citation(number.end)
            || continues
            || (is_tight || expects_more) && !has_unit(number.end);
        let starts_path = number
            .end
            .eat("./_")
            .is_some_and(|rest| rest.next_is(|c| c.is_ascii_lowercase()));
        if !is_line || starts_path || number.end.next_is(|c| c.is_ascii_alphabetic()) {
            break;
        }
        spans.push(more);
        end = number.end;
        expects_more &= word.is_none();
    }
    if end.next_is(|c| c.is_ascii_alphabetic()) {
        None
    } else {
        Some(LineLocator { spans, end })
    }
}

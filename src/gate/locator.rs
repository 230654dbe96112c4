//! Reads the part of a citation that says where in the file: `:10-20`, `#L3C5`, `, lines 2 and 3`, `2행과 3행`.

use unicode_normalization::UnicodeNormalization;

use super::cursor::Cursor;
use super::lexicon::{CITING, UNITS};
use super::report::Span;

const MOST_SPANS: usize = 100;
pub const DASHES: &str = "-‐‑‒–—―−－~～〜∼";

pub struct Locator<'a> {
    pub spans: Vec<Span>,
    pub end: Cursor<'a>,
}

/// Past a few spaces of any width.
pub fn spaces(at: Cursor) -> Cursor {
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
pub fn closes(at: Cursor) -> bool {
    let next = spaces(at);
    let is_decimal = next.eat(".").is_some_and(Cursor::sees_digit);
    !is_decimal && next.peek().is_none_or(|c| ",;)]`|.*）】」』，。".contains(c))
}

/// Lines that a sign joins to the path, with no space. No sentence takes this form by chance.
pub fn attached(mark: Cursor) -> Option<Locator> {
    let start = match mark.eat(":：") {
        Some(after) => after,
        None => anchor(mark)?,
    };
    numbers(start, false)
}

/// Past the `#` of `#L3`, and past a query before it, as in `?plain=1#L3`.
fn anchor(mark: Cursor) -> Option<Cursor> {
    let hash = match mark.eat("?") {
        Some(query) => query.run(|c| c.is_ascii_alphanumeric() || "=&_-".contains(c)),
        None => mark,
    };
    let start = hash.eat("#")?;
    if let Some(word) = start.past(&CITING.lines_before).or(start.past(&CITING.line_before)) {
        return Some(word.maybe("-="));
    }
    start.eat("Ll")?;
    Some(start)
}

/// Lines after a colon with spaces, or a bare `#`. They must end the clause: "report.md: 3 pages" cites nothing.
pub fn detached(mark: Cursor) -> Option<Locator> {
    let start = match mark.eat("#") {
        Some(after) => after,
        None => spaces(spaces(mark).eat(":：")?),
    };
    numbers(start, false).filter(|locator| closes(locator.end))
}

/// Lines that a word names as lines, after whatever joins them to the path: ` at line 3`, `의 3행`, ` (L3)`.
pub fn worded(mark: Cursor) -> Option<Locator> {
    // The next cell of a table may say "line 3". A "3줄" there is as likely the length of the file.
    if let Some(cell) = spaces(mark).eat("|").map(spaces) {
        cell.past(&CITING.lines_before).or(cell.past(&CITING.line_before))?;
        return named_lines(cell);
    }
    let (start, bracketed) = past_link(mark);
    let mut locator = named_lines(start)?;
    if bracketed {
        locator.end = locator.end.maybe(")]）");
    }
    Some(locator)
}

/// The end of a place that is not a line, such as `, p. 3`, ` §2`, ` 3쪽` or `#intro`.
pub fn other_place(mark: Cursor) -> Option<Cursor> {
    if let Some(fragment) = mark.eat("#").filter(|fragment| fragment.sees(char::is_alphanumeric)) {
        return Some(fragment.run(|c| c.is_alphanumeric() || "-_=".contains(c)));
    }
    let (start, bracketed) = past_link(mark);
    let word = start.past(&CITING.part_before);
    let number = word.map_or(start, spaces);
    if !number.sees_digit() {
        return None;
    }
    let run = number.run(|c| c.is_ascii_digit() || c == '.' || DASHES.contains(c));
    let mut end = run.run_back(|c| !c.is_ascii_digit());
    if word.is_none() {
        end = end.past(&CITING.part_after)?;
    }
    Some(if bracketed { end.maybe(")]）") } else { end })
}

/// Past the words and punctuation between a path and its place. Also says whether they open a bracket.
fn past_link(mark: Cursor) -> (Cursor, bool) {
    let mut at = spaces(mark);
    for _ in 0..3 {
        match at.past(&CITING.line_links).or(at.eat(",，;:：@#/›>·")).or(at.eat(DASHES)) {
            Some(after) => at = spaces(after),
            None => break,
        }
    }
    match at.eat("([（") {
        Some(inside) => (inside, true),
        None => (at, false),
    }
}

/// `line 3`, `lines 2 and 3`, `L3`, `3행` or `제3행`.
pub fn named_lines(start: Cursor) -> Option<Locator> {
    if let Some(word) = start.past(&CITING.lines_before) {
        return numbers(spaces(spaces(word).maybe(":#")).maybe("`"), true);
    }
    if let Some(word) = start.past(&CITING.line_before) {
        return numbers(spaces(spaces(word).maybe(":#")).maybe("`"), false);
    }
    let locator = numbers(start, false)?;
    let has_word_after = locator.end.follows(char::is_alphabetic);
    if start.eat("L").is_some() || has_word_after { Some(locator) } else { None }
}

/// One line number, with the column and the words that go with it.
struct Number<'a> {
    line: usize,
    end: Cursor<'a>,
    /// Whether a word or a sign says that it is a line.
    marked: bool,
}

fn number(at: Cursor) -> Option<Number> {
    let start = match at.past(&CITING.line_before).or(at.past(&CITING.lines_before)) {
        Some(word) => spaces(word),
        None => at.maybe(":#").maybe("Ll제"),
    };
    let digits = start.run(|c| matches!(c, '0'..='9' | '０'..='９'));
    if digits.at == start.at {
        return None;
    }
    let line = start.up_to(digits).nfkc().collect::<String>().parse().unwrap_or(u32::MAX) as usize;
    let column = digits.eat(":C").and_then(|sign| sign.digits(1, 4)).map_or(digits, |(_, end)| end);
    let word_apart = spaces(column).past(&CITING.line_after).filter(|end| end.ends_word());
    let word = column.past(&CITING.line_after).or(word_apart);
    Some(Number { line, end: word.unwrap_or(column), marked: start.at > at.at || word.is_some() })
}

/// A line or a range of lines. In a `list`, such as the one after "lines", any number may end a range.
fn span(at: Cursor, list: bool) -> Option<(Span, Number)> {
    let first = number(at)?;
    // In `a.md:3:5-9` the range is one of columns.
    let has_column = at.maybe(":").up_to(first.end).contains(':');
    if has_column
        && let Some((_, end)) = first.end.eat(DASHES).and_then(|dash| dash.digits(1, 4))
        && end.eat(":").is_none()
    {
        return Some((Span { first: first.line, last: first.line }, Number { end, ..first }));
    }
    let Some(last) = range_end(&first, list) else {
        return Some((Span { first: first.line, last: first.line }, first));
    };
    let span = Span { first: first.line.min(last.line), last: first.line.max(last.line) };
    let end = last.end.past(&CITING.range_endings).unwrap_or(last.end);
    Some((span, Number { line: last.line, end, marked: first.marked || last.marked }))
}

fn range_end<'a>(first: &Number<'a>, list: bool) -> Option<Number<'a>> {
    let tight = first.end.eat(DASHES).map(|dash| dash.maybe("-"));
    if let Some(last) = tight.and_then(number) {
        return Some(last);
    }
    let gap = spaces(first.end);
    let word = gap.past(&CITING.range_words);
    // An em dash with spaces starts a remark.
    let dash = if gap.peek() == Some('—') { None } else { gap.eat(DASHES) };
    let last = number(spaces(word.or(dash)?))?;
    let is_line = last.marked || closes(last.end) || list && word.is_some() && !has_unit(last.end);
    if is_line && last.line > first.line { Some(last) } else { None }
}

fn has_unit(number_end: Cursor) -> bool {
    number_end.past(&UNITS.spelt).is_some()
}

/// Several lines and ranges. `plural` says that the word before them announces more than one.
fn numbers(start: Cursor, plural: bool) -> Option<Locator> {
    let (first, Number { mut end, .. }) = span(start, plural)?;
    let mut spans = vec![first];
    let mut expects_more = plural && first.first == first.last;
    while spans.len() < MOST_SPANS {
        let gap = end.past(&CITING.ordinal_endings).unwrap_or(end).maybe("`");
        let comma = gap.eat(",，、·;/");
        let after_comma = spaces(comma.unwrap_or(gap));
        let word = after_comma.past(&CITING.joiners);
        if comma.is_none() && word.is_none() {
            break;
        }
        let next = word.map_or(after_comma, spaces).maybe("`");
        let Some((more, number)) = span(next, plural) else { break };
        // In "a.md:10, 20명이 왔다" the 20 is no line, and in "a.md:1, 2024.md:3" the 2024 starts a path.
        let is_tight = gap.eat(",·").is_some_and(|comma| comma.at == next.at);
        let continues = spaces(number.end).past(&CITING.joiners).is_some_and(|word| spaces(word).sees_digit());
        let is_line =
            number.marked || closes(number.end) || continues || (is_tight || expects_more) && !has_unit(number.end);
        let starts_path = number.end.eat("./_").is_some_and(|rest| rest.sees(|c| c.is_ascii_lowercase()));
        if !is_line || starts_path || number.end.sees(|c| c.is_ascii_alphabetic()) {
            break;
        }
        spans.push(more);
        end = number.end;
        expects_more &= word.is_none();
    }
    if end.sees(|c| c.is_ascii_alphabetic()) { None } else { Some(Locator { spans, end }) }
}

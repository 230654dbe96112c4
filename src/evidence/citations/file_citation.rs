//! Parses the usual citation, a path and then a place in the file: `notes.md:16`, `notes.md#L10`,
//! `"my notes.md" at line 3`, `report.pdf, p. 3`.
//!
//! A path has no shape of its own, since it may hold spaces and brackets. The parser therefore
//! starts where the path ends and reads backwards. Of the possible starts, it takes the first that
//! gives an existing file.

use std::iter;

use super::locator::{self, LineLocator};
use super::part_locator::{PartLocator, is_marked_as_cells, parse_parts_after_path};
use super::path::{decode_path, extension, is_path_char, looks_like_file_name};
use super::{CitationTarget, ParsedCitation, PathExists};
use crate::base::text::is_hangul;
use crate::evidence::values::cursor::TextCursor;
use crate::source::DocumentKind;

/// A file name has at most this many spaces, unless it stands in backticks or angle brackets.
const MAX_SPACES_IN_PATH: usize = 4;
/// A path has at most this many parts in brackets. `app/[id]/page.tsx` has one.
const MAX_BRACKETED_PARTS: usize = 6;
/// The marks that may enclose a path, as opener and closer.
const QUOTES: [(char, char); 8] = [
    ('"', '"'),
    ('\'', '\''),
    ('“', '”'),
    ('‘', '’'),
    ('「', '」'),
    ('『', '』'),
    ('(', ')'),
    ('[', ']'),
];

/// Parses the citation whose place begins at `place`, such as the colon of `notes.md:16`. The
/// citation starts no earlier than the byte `min_start`.
pub fn parse_file_citation(
    place: TextCursor,
    min_start: usize,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let path = PossiblePath::ending_before(place, min_start)?;
    let lines = path.parse_lines(place);
    let parts = path.parse_parts(place, lines.as_ref());
    let end = match (&parts, &lines) {
        (Some(parts), _) => parts.end,
        (None, Some(lines)) => lines.end,
        (None, None) if path.is_file_name => locator::skip_non_line_locator(place)?,
        (None, None) => return None,
    };
    let path_start = match path.find_existing_start(min_start, exists) {
        Some(start) => start,
        None if path.is_file_name => path.default_start,
        None => return None,
    };
    let name = decode_path(path_start.text_until(path.end));
    let target = match (parts, lines) {
        (Some(PartLocator { parts, .. }), _) => CitationTarget::Parts { path: name, parts },
        (None, Some(LineLocator { spans, .. })) => CitationTarget::File { path: name, spans },
        // Sophie cannot find a section of a document, but can look through all of it.
        (None, None) if DocumentKind::of_name(&name).is_some() => {
            CitationTarget::whole_document(name)
        }
        (None, None) => CitationTarget::Unresolved,
    };

    let mut written = path_start.text_until(end).replace(['`', '*'], "");
    let mut start = path_start.skip_back_while(|c| c == '@');
    // In "`a.md` line 3" the closing backtick lies within the citation, so the opening one goes too.
    if start.text_until(end).matches('`').count() == 1 && start.previous_is(|c| c == '`') {
        start.offset -= 1;
    }
    if let Some(opener) = path.opening_quote
        && start.previous_is(|c| c == opener)
    {
        start.offset -= opener.len_utf8();
        written.insert(0, opener);
    }
    Some(ParsedCitation {
        range: start.offset.max(min_start)..end.offset,
        written,
        target,
    })
}

/// A text that may be a path. Its end is known, and its start is not yet.
struct PossiblePath<'a> {
    end: TextCursor<'a>,
    /// The start of the last run of path characters: `notes.md` in `my notes.md`.
    word_start: TextCursor<'a>,
    /// The starts that take in brackets before that word, the longest path first.
    bracketed_starts: Vec<TextCursor<'a>>,
    /// Whether that word is no path of its own, like `/page.tsx` in `app/[id]/page.tsx` and `.md`
    /// in `plan(1).md`.
    word_is_fragment: bool,
    /// The start to report if no start gives an existing file.
    default_start: TextCursor<'a>,
    /// Whether the text from `default_start` looks like a file's name.
    is_file_name: bool,
    /// The mark that should open the path, if a closing one follows it.
    opening_quote: Option<char>,
}

impl<'a> PossiblePath<'a> {
    /// Reads back from `place`, over any emphasis, backticks and closing quotation mark.
    fn ending_before(place: TextCursor<'a>, min_start: usize) -> Option<Self> {
        let mut end = place.skip_back_while(|c| "`*".contains(c));
        let quote = QUOTES
            .into_iter()
            .find(|(_, closer)| end.previous_is(|c| c == *closer));
        if let Some((_, closer)) = quote {
            end.offset -= closer.len_utf8();
            end = end.skip_back_while(|c| c == '`');
        }
        if !end.previous_is(char::is_alphanumeric) || end.offset <= min_start {
            return None;
        }

        let mut word_start = end.skip_back_while(is_path_char);
        word_start.offset = word_start.offset.max(min_start);
        let word = word_start.text_until(end);
        if !word.contains(char::is_alphabetic) {
            return None;
        }

        let bracketed_starts = bracketed_starts(word_start, min_start);
        let earliest_start = bracketed_starts.first().copied().unwrap_or(word_start);
        let word_is_fragment =
            earliest_start.offset < word_start.offset && word.starts_with(['/', '.', '_', '-']);
        let default_start = if word_is_fragment {
            earliest_start
        } else {
            word_start.eat_optional("@")
        };
        Some(Self {
            end,
            word_start,
            bracketed_starts,
            word_is_fragment,
            default_start,
            is_file_name: looks_like_file_name(default_start.text_until(end)),
            opening_quote: quote.map(|(opener, _)| opener),
        })
    }

    fn word(&self) -> &'a str {
        self.word_start.text_until(self.end)
    }

    /// Parses the lines at `place`. The less the text looks like a path, the fewer forms count.
    fn parse_lines(&self, place: TextCursor<'a>) -> Option<LineLocator<'a>> {
        if let Some(lines) = locator::parse_attached_lines(place) {
            return Some(lines);
        }
        if self.is_file_name
            && self.opening_quote.is_none()
            && let Some(lines) = locator::parse_detached_lines(place)
        {
            return Some(lines);
        }
        // A file with no known extension, such as `Makefile`, is looked up only if its name is not
        // a plain word.
        let word = self.word();
        let may_be_file = word.starts_with(char::is_uppercase)
            || (!word.starts_with(['/', '~', '.']) && word.contains(['.', '/']));
        if self.is_file_name || may_be_file {
            locator::parse_lines_after_connector(place)
        } else {
            None
        }
    }

    /// Parses the pages or cells at `place`, if the path is a document's. A workbook's "row 7" is
    /// its sheet's row, though `lines` has read it too. In `budget.xlsx:7` the 7 is a line.
    fn parse_parts(
        &self,
        place: TextCursor<'a>,
        lines: Option<&LineLocator>,
    ) -> Option<PartLocator<'a>> {
        let kind = DocumentKind::of_name(self.default_start.text_until(self.end))?;
        let parts = parse_parts_after_path(place, kind)?;
        if kind == DocumentKind::Workbook && !is_marked_as_cells(place.text_until(parts.end)) {
            // Only its setting tells "(budget.xlsx, Summary B7)" from "budget.xlsx covers Q3".
            let before_path = self.default_start.skip_back_while(|c| " `".contains(c));
            let is_set_off = before_path.previous_is(|c| "←([|".contains(c));
            if !is_set_off || !locator::can_end_citation(parts.end) {
                return None;
            }
        }
        match lines {
            Some(lines) if lines.end.offset > parts.end.offset => None,
            Some(_) if locator::parse_attached_lines(place).is_some() => None,
            _ => Some(parts),
        }
    }

    fn find_existing_start(
        &self,
        min_start: usize,
        exists: &mut PathExists,
    ) -> Option<TextCursor<'a>> {
        let mut is_existing = |start: &TextCursor| exists(&decode_path(start.text_until(self.end)));
        if let Some(start) = self.bracketed_starts.iter().copied().find(&mut is_existing) {
            return Some(start);
        }
        self.other_starts(min_start).into_iter().find(is_existing)
    }

    /// Returns where else the path may start, in the order to try: inside its delimiters, at its
    /// last word, after Korean text that touches it, and some words back.
    fn other_starts(&self, min_start: usize) -> Vec<TextCursor<'a>> {
        let word_start = self.word_start;
        let mut starts = Vec::new();
        if let Some(start) = delimited_start(word_start) {
            starts.push(start);
        }
        starts.push(word_start);
        if let Some(after_at_sign) = word_start.eat("@") {
            starts.push(after_at_sign);
        }

        if extension(self.word()).is_some() || self.word().starts_with('.') {
            let after_korean = word_start.skip_while(is_hangul).eat_optional(".");
            if after_korean.offset > word_start.offset {
                starts.push(after_korean);
            }
            let earlier_words =
                iter::successors(previous_word_start(&word_start), previous_word_start);
            for start in earlier_words.take(MAX_SPACES_IN_PATH) {
                starts.push(start);
                starts.push(start.eat_optional("(["));
            }
        }

        starts.retain(|start| {
            let is_fragment = self.word_is_fragment && start.offset == word_start.offset;
            !is_fragment && (min_start..self.end.offset).contains(&start.offset)
        });
        starts
    }
}

/// Returns where a path may start if the brackets before `start` are part of it, the longest path
/// first.
fn bracketed_starts(mut start: TextCursor, min_start: usize) -> Vec<TextCursor> {
    let mut starts = Vec::new();
    for _ in 0..MAX_BRACKETED_PARTS {
        let closers = start.skip_back_while(|c| ")]}".contains(c));
        let inside = closers.skip_back_while(is_path_char);
        let openers = inside.skip_back_while(|c| "([{".contains(c));
        let depth = start.offset - closers.offset;
        if depth == 0 || inside.offset - openers.offset < depth {
            break;
        }
        start = TextCursor::new(start.text, inside.offset - depth).skip_back_while(is_path_char);
        if start.offset < min_start {
            break;
        }
        starts.push(start);
    }
    starts.reverse();
    starts
}

/// Returns the start of a path of several words that a delimiter opens, as in `<my notes.md>`.
fn delimited_start(word_start: TextCursor) -> Option<TextCursor> {
    let after_delimiter = word_start.skip_back_while(|c| !"`<[\"←|".contains(c));
    if !after_delimiter.previous_is(|c| "`<[\"←".contains(c)) {
        return None;
    }
    let start = after_delimiter.skip_while(|c| c == ' ');
    if start.offset < word_start.offset {
        Some(start)
    } else {
        None
    }
}

fn previous_word_start<'a>(start: &TextCursor<'a>) -> Option<TextCursor<'a>> {
    if !start.previous_is(|c| " )]".contains(c)) {
        return None;
    }
    let previous_end = TextCursor::new(start.text, start.offset - 1);
    Some(previous_end.skip_back_while(|c| is_path_char(c) || "()[]".contains(c)))
}

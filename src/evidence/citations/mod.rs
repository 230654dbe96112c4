//! Finds the citations in a row: `file:16`, `file:10-20`, `file:10,20`, `file#L10-L12`, `file line 3`, URLs,
//! and vendors' markers.
//!
//! It starts from the line numbers and reads the path backwards, because a path has no shape of its own.

pub mod footnote_markers;
pub mod footnotes;
pub mod locator;
pub mod resolver;
mod source_list;
pub mod vendor_markers;

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::lexicon::CITATION_WORDS;
use super::report::LineSpan;
use super::values::cursor::TextCursor;
use super::values::name::find_url_end;
use crate::base::text::is_hangul;
use locator::{LineLocator, skip_spaces};

/// A file name has at most this many spaces, unless it stands in backticks or angle brackets.
const MOST_SPACES: usize = 4;
/// A path has at most this many parts in brackets, as `app/[id]/page.tsx` has one.
const MOST_BRACKETS: usize = 6;
/// The marks that may stand around a path, as opener and closer.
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

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsedCitation {
    pub range: Range<usize>,
    pub written: String,
    pub target: CitationTarget,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CitationTarget {
    Url,
    /// No spans means that the file is named with no line.
    File {
        path: String,
        spans: Vec<LineSpan>,
    },
    /// It looks like a citation and leads to no lines: an undefined footnote, a vendor's opaque marker, a page.
    Unresolved,
}

/// Says whether a path leads to anything.
pub type PathExists<'a> = dyn FnMut(&str) -> bool + 'a;

pub fn find_citations(text: &str, exists: &mut PathExists) -> Vec<ParsedCitation> {
    let mut cites = Vec::new();
    let mut from = 0;
    for marker in vendor_markers::find_vendor_citations(text, exists) {
        scan(
            TextCursor::new(&text[..marker.range.start], from),
            &mut cites,
            exists,
        );
        from = marker.range.end;
        cites.push(marker);
    }
    scan(TextCursor::new(text, from), &mut cites, exists);
    cites
}

/// Adds the citations from `at` to the end of its text.
fn scan(mut at: TextCursor, cites: &mut Vec<ParsedCitation>, exists: &mut PathExists) {
    // A list of lines that no file follows is not read again from each of its items.
    let mut lines_end = 0;
    while let Some(next) = at.peek() {
        let floor = cites.last().map_or(0, |cite| cite.range.end);
        let starts_word = !at.previous_is(char::is_alphanumeric);
        let cite = match next {
            'h' | 'H' | 'w' | 'f' if !at.previous_is(|c| c.is_ascii_alphanumeric()) => {
                find_url_end(at)
                    .map(|end| ParsedCitation {
                        range: at.offset..end.offset,
                        written: at.text_until(end).to_owned(),
                        target: CitationTarget::Url,
                    })
                    .or_else(|| file_after_lead_in(at, exists))
            }
            '(' | '[' | '（' => file(at, floor, exists).or_else(|| lines_alone(at, cites, exists)),
            '의' | '에' | '@' => file(at, floor, exists),
            _ if next.is_whitespace() || ":：#?,，;".contains(next) => file(at, floor, exists),
            'l' | 'L' | '0'..='9'
                if starts_word && at.offset >= lines_end && !is_later_number(at) =>
            {
                locator::parse_named_lines(at).and_then(|lines| {
                    lines_end = lines.end.offset;
                    lines_of_file(at, lines, exists)
                })
            }
            _ if starts_word => file_after_lead_in(at, exists),
            _ => None,
        };
        at = cite.as_ref().map_or(at.skip(next.len_utf8()), |cite| {
            TextCursor::new(at.text, cite.range.end)
        });
        cites.extend(cite);
    }
}

/// Whether a number starts here that continues a list of numbers.
fn is_later_number(at: TextCursor) -> bool {
    at.next_is_digit()
        && at
            .skip_back_while(|c| ", ·;/".contains(c))
            .previous_is(|c| c.is_ascii_digit())
}

fn in_path(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-+@%~&".contains(c)
}

fn extension(path: &str) -> Option<&str> {
    path.rsplit_once('.')
        .filter(|(stem, _)| !stem.is_empty())
        .map(|(_, extension)| extension)
}

/// Whether `path` is a file's name even if there is no such file.
pub fn looks_like_file_name(path: &str) -> bool {
    let host =
        |name: &str| extension(name).is_some_and(|ending| CITATION_WORDS.domains.contains(ending));
    let first = path.split('/').next().unwrap_or(path);
    !host(first)
        && !path.contains('@')
        && extension(path).is_some_and(|ending| CITATION_WORDS.extensions.contains(ending))
}

/// The citation whose path ends at `mark`, or just before the quotation mark or backtick there.
fn file(mark: TextCursor, floor: usize, exists: &mut PathExists) -> Option<ParsedCitation> {
    let unmarked = mark.skip_back_while(|c| "`*".contains(c));
    let quote = QUOTES
        .into_iter()
        .find(|(_, closer)| unmarked.previous_is(|c| c == *closer));
    let path_end = match quote {
        Some((_, closer)) => TextCursor::new(mark.text, unmarked.offset - closer.len_utf8())
            .skip_back_while(|c| c == '`'),
        None => unmarked,
    };
    if !path_end.previous_is(char::is_alphanumeric) || path_end.offset <= floor {
        return None;
    }
    let start = TextCursor::new(
        mark.text,
        path_end.skip_back_while(in_path).offset.max(floor),
    );
    let short = start.text_until(path_end);
    if !short.contains(char::is_alphabetic) {
        return None;
    }
    let starts = bracketed_starts(start, floor);
    let widest = starts.first().copied().unwrap_or(start);
    // "/page.tsx" in "app/[id]/page.tsx" and ".md" in "plan(1).md" are no paths of their own.
    let is_fragment = widest.offset < start.offset && short.starts_with(['/', '.', '_', '-']);
    let likeliest = if is_fragment {
        widest
    } else {
        start.eat_optional("@")
    };
    let is_named = looks_like_file_name(likeliest.text_until(path_end));

    let mut lines = locator::parse_attached_lines(mark);
    if lines.is_none() && is_named && quote.is_none() {
        lines = locator::parse_detached_lines(mark);
    }
    // A file with no known ending, such as `Makefile`, is looked up only if its name is not a plain word.
    let may_be_file = short.starts_with(char::is_uppercase)
        || !short.starts_with(['/', '~', '.']) && short.contains(['.', '/']);
    if lines.is_none() && (is_named || may_be_file) {
        lines = locator::parse_lines_after_connector(mark);
    }
    let end = match &lines {
        Some(lines) => lines.end,
        None if is_named => locator::skip_non_line_locator(mark)?,
        None => return None,
    };

    let plain = candidates(start, path_end, floor)
        .filter(|other| !is_fragment || other.offset != start.offset);
    let opened = starts
        .into_iter()
        .chain(plain)
        .find(|start| exists(&decode_path(start.text_until(path_end))));
    let path_start = match opened {
        Some(start) => start,
        None if is_named => likeliest,
        None => return None,
    };
    let target = match lines {
        Some(LineLocator { spans, .. }) => CitationTarget::File {
            path: decode_path(path_start.text_until(path_end)),
            spans,
        },
        None => CitationTarget::Unresolved,
    };
    let written = path_start.text_until(end).replace(['`', '*'], "");
    let mut first = path_start.skip_back_while(|c| c == '@');
    let written = match quote {
        Some((opener, _)) if first.previous_is(|c| c == opener) => {
            first.offset -= opener.len_utf8();
            format!("{opener}{written}")
        }
        _ => written,
    };
    Some(ParsedCitation {
        range: first.offset.max(floor)..end.offset,
        written,
        target,
    })
}

/// Where a path may start if the brackets before `start` are part of it, the longest path first.
fn bracketed_starts(mut start: TextCursor, floor: usize) -> Vec<TextCursor> {
    let mut starts = Vec::new();
    for _ in 0..MOST_BRACKETS {
        let closers = start.skip_back_while(|c| ")]}".contains(c));
        let inside = closers.skip_back_while(in_path);
        let depth = start.offset - closers.offset;
        let openers = inside.skip_back_while(|c| "([{".contains(c));
        if depth == 0 || inside.offset - openers.offset < depth {
            break;
        }
        start = TextCursor::new(start.text, inside.offset - depth).skip_back_while(in_path);
        if start.offset < floor {
            break;
        }
        starts.push(start);
    }
    starts.reverse();
    starts
}

/// The path that starts here, and the position after it and its backticks or quotation marks.
fn path_at<'a>(open: TextCursor<'a>, exists: &mut PathExists) -> Option<(String, TextCursor<'a>)> {
    let (written, end) = match open.eat("`\"'“‘「") {
        Some(start) => {
            let close = start.skip_while(|c| !"`\"'”’」".contains(c));
            (start.text_until(close), close.eat("`\"'”’」")?)
        }
        None => {
            let word = open
                .text_until(open.skip_while(in_path))
                .trim_end_matches('.');
            let name = word.trim_end_matches(is_hangul);
            (name, open.skip(name.len()))
        }
    };
    let path = decode_path(written);
    let may_exist = path.starts_with(char::is_alphabetic) && !path.contains(':');
    if looks_like_file_name(&path) || may_exist && exists(&path) {
        Some((path, end))
    } else {
        None
    }
}

/// Whether the path that ends here is followed by a place of its own.
fn has_place(path_end: TextCursor) -> bool {
    let lines = locator::parse_attached_lines(path_end)
        .or_else(|| locator::parse_detached_lines(path_end))
        .or_else(|| locator::parse_lines_after_connector(path_end));
    lines.is_some() || locator::skip_non_line_locator(path_end).is_some()
}

/// `line 7 of notes.md`, `lines 2-3, notes.md` or `3행(notes.md)`.
fn lines_of_file(
    at: TextCursor,
    LineLocator { spans, end }: LineLocator,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let bracket = skip_spaces(end.eat_optional("]")).eat("(");
    let link = bracket
        .or(skip_spaces(end).eat_word(&CITATION_WORDS.line_of))
        .or(end.eat(","))?;
    let (path, path_end) = path_at(skip_spaces(link), exists)?;
    // In "line 2 of a.md:7" the file has lines of its own.
    if has_place(path_end) {
        return None;
    }
    let end = if bracket.is_some() {
        path_end.eat(")")?
    } else {
        path_end
    };
    let start = if at.text_until(end).contains("](") {
        at.skip_back_while(|c| c == '[')
    } else {
        at
    };
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).replace('`', ""),
        target: CitationTarget::File { path, spans },
    })
}

/// `(line 3)`, which refers to the file that the text named last.
fn lines_alone(
    bracket: TextCursor,
    earlier: &[ParsedCitation],
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let start = bracket.eat("([（")?;
    let LineLocator { spans, end } = locator::parse_named_lines(start)?;
    let written = start.text_until(end);
    let is_link = end.rest().starts_with("](");
    if end.eat(")]）").is_none() || is_link {
        return None;
    }
    let previous = earlier.last();
    let window = bracket
        .skip_back_while(|_| true)
        .offset
        .max(previous.map_or(0, |cite| cite.range.end));
    let words = bracket
        .text
        .get(window..bracket.offset)?
        .rsplit(|c| !in_path(c));
    let mut names = words.map(|word| word.trim_end_matches(is_hangul).trim_end_matches('.'));
    let named = names
        .find(|name| looks_like_file_name(name) && exists(&decode_path(name)))
        .map(decode_path);
    let cited = previous.and_then(|cite| match &cite.target {
        CitationTarget::File { path, .. } => Some(path.clone()),
        _ => None,
    });
    // "(Line 2)", "(L3)" and "(3줄)" are as often a name or a count.
    let is_sure = CITATION_WORDS
        .sure_line_words
        .iter()
        .any(|word| written.contains(word));
    let target = match named.or(cited) {
        Some(path) if is_sure || written.starts_with('L') => CitationTarget::File { path, spans },
        None if is_sure => CitationTarget::Unresolved,
        _ => return None,
    };
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: written.to_owned(),
        target,
    })
}

/// The file of `source: notes.md`, which is cited with no line.
fn file_after_lead_in(at: TextCursor, exists: &mut PathExists) -> Option<ParsedCitation> {
    let colon = at
        .eat_word(&CITATION_WORDS.source_labels)?
        .skip_while(|c| "* ".contains(c))
        .eat(":：")?;
    let start = colon.skip_while(|c| "* ".contains(c));
    let (path, end) = path_at(start, exists)?;
    if !looks_like_file_name(&path) || !locator::can_end_citation(end) || has_place(end) {
        return None;
    }
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: path,
        target: CitationTarget::Unresolved,
    })
}

/// Where the path may start: inside its delimiters, at its last word, after Korean text that
/// touches it, or some words back.
fn candidates<'a>(
    start: TextCursor<'a>,
    end: TextCursor<'a>,
    floor: usize,
) -> impl Iterator<Item = TextCursor<'a>> {
    let has_extension =
        extension(start.text_until(end)).is_some() || start.text_until(end).starts_with('.');
    let delimited = Some(start.skip_back_while(|c| !"`<[\"←|".contains(c)))
        .filter(|open| open.previous_is(|c| "`<[\"←".contains(c)));
    let delimited = delimited
        .map(|open| open.skip_while(|c| c == ' '))
        .filter(|open| open.offset < start.offset);
    let unglued = Some(start.skip_while(is_hangul).eat_optional("."))
        .filter(|rest| rest.offset > start.offset && rest.offset < end.offset);
    let word_back = |at: &TextCursor<'a>| {
        at.previous_is(|c| " )".contains(c)).then(|| {
            TextCursor::new(at.text, at.offset - 1)
                .skip_back_while(|c| in_path(c) || "()".contains(c))
        })
    };
    let longer = std::iter::successors(word_back(&start), word_back)
        .take(MOST_SPACES)
        .flat_map(|at| [at, at.eat_optional("(")]);
    let others = unglued
        .into_iter()
        .chain(longer)
        .filter(move |_| has_extension);
    delimited
        .into_iter()
        .chain([start])
        .chain(start.eat("@"))
        .chain(others)
        .filter(move |at| at.offset >= floor && at.offset < end.offset)
}

pub fn decode_path(path: &str) -> String {
    percent_decode_str(path)
        .decode_utf8_lossy()
        .replace("\\_", "_")
        .replace('\\', "/")
}

/// What follows an arrow when it is no sure citation: a file with no line, or one with an unknown ending.
pub fn parse_citation_after_arrow(arrow_end: TextCursor) -> Option<ParsedCitation> {
    let start = arrow_end.skip_while(|c| " `[(*".contains(c));
    let token = start
        .text_until(start.skip_while(in_path))
        .trim_end_matches('.');
    let path_end = start.skip(token.len());
    let (spans, end) = match locator::parse_attached_lines(path_end) {
        Some(LineLocator { spans, end }) if token.contains(char::is_alphabetic) => (spans, end),
        _ if looks_like_file_name(token) => (Vec::new(), path_end),
        _ => return None,
    };
    let target = CitationTarget::File {
        path: decode_path(token),
        spans,
    };
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).to_owned(),
        target,
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn a_citation_reads_the_same_in_every_dress(
            path in "([a-z가-힣]{1,6}/){0,2}[a-z가-힣][a-z0-9_-]{0,6}\\.(md|txt|rs)",
            first in 1usize..5000,
            more in 1usize..50,
            form in prop::sample::select(vec!["P:A-B", "P:A–B", "P:A~B", "P#LA-LB", "P:LA-B", "P lines A-B", "P A~B행"]),
            around in prop::sample::select(vec![("← ", ""), ("(`", "`)."), ("[", "]"), ("[x](", ")"), ("", "에 따르면 5명")]),
        ) {
            let last = first + more;
            let cite = form.replace('A', &first.to_string()).replace('B', &last.to_string()).replace('P', &path);
            let found = find_citations(&format!("at 12:30 it was 3:1 {}{cite}{}", around.0, around.1), &mut |_| false);
            let targets: Vec<_> = found.into_iter().map(|cite| cite.target).collect();
            prop_assert_eq!(targets, [CitationTarget::File { path, spans: vec![LineSpan { first, last }] }]);
        }
    }
}

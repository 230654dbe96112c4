//! Finds the citations in a row: `file:16`, `file:10-20`, `file:10,20`, `file#L10-L12`, `file line 3`, URLs,
//! and vendors' markers.
//!
//! It starts from the line numbers and reads the path backwards, because a path has no shape of its own.

use std::ops::Range;

use percent_encoding::percent_decode_str;

use super::cursor::Cursor;
use super::lexicon::CITING;
use super::locator::{self, Locator, spaces};
use super::report::Span;
use super::value::name::url;
use super::vendor;
use crate::model::text::is_hangul;

/// A file name has at most this many spaces, unless it stands in backticks or angle brackets.
const MOST_SPACES: usize = 4;
/// A path has at most this many parts in brackets, as `app/[id]/page.tsx` has one.
const MOST_BRACKETS: usize = 6;
/// The marks that may stand around a path, as opener and closer.
const QUOTES: [(char, char); 8] =
    [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’'), ('「', '」'), ('『', '』'), ('(', ')'), ('[', ']')];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cite {
    pub range: Range<usize>,
    pub written: String,
    pub target: Target,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Url,
    /// No spans means that the file is named with no line.
    File {
        path: String,
        spans: Vec<Span>,
    },
    /// It looks like a citation and leads to no lines: an undefined footnote, a vendor's opaque marker, a page.
    Unresolved,
}

/// Says whether a path leads to anything.
pub type Exists<'a> = dyn FnMut(&str) -> bool + 'a;

pub fn find(text: &str, exists: &mut Exists) -> Vec<Cite> {
    let mut cites = Vec::new();
    let mut from = 0;
    for marker in vendor::find(text, exists) {
        scan(Cursor::new(&text[..marker.range.start], from), &mut cites, exists);
        from = marker.range.end;
        cites.push(marker);
    }
    scan(Cursor::new(text, from), &mut cites, exists);
    cites
}

/// Adds the citations from `at` to the end of its text.
fn scan(mut at: Cursor, cites: &mut Vec<Cite>, exists: &mut Exists) {
    // A list of lines that no file follows is not read again from each of its items.
    let mut lines_end = 0;
    while let Some(next) = at.peek() {
        let floor = cites.last().map_or(0, |cite| cite.range.end);
        let starts_word = !at.follows(char::is_alphanumeric);
        let cite = match next {
            'h' | 'H' | 'w' | 'f' if !at.follows(|c| c.is_ascii_alphanumeric()) => url(at)
                .map(|end| Cite { range: at.at..end.at, written: at.up_to(end).to_owned(), target: Target::Url })
                .or_else(|| file_after_lead_in(at, exists)),
            '(' | '[' | '（' => file(at, floor, exists).or_else(|| lines_alone(at, cites, exists)),
            '의' | '에' | '@' => file(at, floor, exists),
            _ if next.is_whitespace() || ":：#?,，;".contains(next) => file(at, floor, exists),
            'l' | 'L' | '0'..='9' if starts_word && at.at >= lines_end && !is_later_number(at) => {
                locator::named_lines(at).and_then(|lines| {
                    lines_end = lines.end.at;
                    lines_of_file(at, lines, exists)
                })
            }
            _ if starts_word => file_after_lead_in(at, exists),
            _ => None,
        };
        at = cite.as_ref().map_or(at.skip(next.len_utf8()), |cite| Cursor::new(at.text, cite.range.end));
        cites.extend(cite);
    }
}

/// Whether a number starts here that continues a list of numbers.
fn is_later_number(at: Cursor) -> bool {
    at.sees_digit() && at.run_back(|c| ", ·;/".contains(c)).follows(|c| c.is_ascii_digit())
}

fn in_path(c: char) -> bool {
    c.is_alphanumeric() || "/\\._-+@%~&".contains(c)
}

fn extension(path: &str) -> Option<&str> {
    path.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
}

/// Whether `path` is a file's name even if there is no such file.
pub fn names_a_file(path: &str) -> bool {
    let host = |name: &str| extension(name).is_some_and(|ending| CITING.domains.has(ending));
    let first = path.split('/').next().unwrap_or(path);
    !host(first) && !path.contains('@') && extension(path).is_some_and(|ending| CITING.extensions.has(ending))
}

/// The citation whose path ends at `mark`, or just before the quotation mark or backtick there.
fn file(mark: Cursor, floor: usize, exists: &mut Exists) -> Option<Cite> {
    let unmarked = mark.run_back(|c| "`*".contains(c));
    let quote = QUOTES.into_iter().find(|(_, closer)| unmarked.follows(|c| c == *closer));
    let path_end = match quote {
        Some((_, closer)) => Cursor::new(mark.text, unmarked.at - closer.len_utf8()).run_back(|c| c == '`'),
        None => unmarked,
    };
    if !path_end.follows(char::is_alphanumeric) || path_end.at <= floor {
        return None;
    }
    let start = Cursor::new(mark.text, path_end.run_back(in_path).at.max(floor));
    let short = start.up_to(path_end);
    if !short.contains(char::is_alphabetic) {
        return None;
    }
    let starts = bracketed_starts(start, floor);
    let widest = starts.first().copied().unwrap_or(start);
    // "/page.tsx" in "app/[id]/page.tsx" and ".md" in "plan(1).md" are no paths of their own.
    let is_fragment = widest.at < start.at && short.starts_with(['/', '.', '_', '-']);
    let likeliest = if is_fragment { widest } else { start.maybe("@") };
    let is_named = names_a_file(likeliest.up_to(path_end));

    let mut lines = locator::attached(mark);
    if lines.is_none() && is_named && quote.is_none() {
        lines = locator::detached(mark);
    }
    // A file with no known ending, such as `Makefile`, is looked up only if its name is not a plain word.
    let may_be_file =
        short.starts_with(char::is_uppercase) || !short.starts_with(['/', '~', '.']) && short.contains(['.', '/']);
    if lines.is_none() && (is_named || may_be_file) {
        lines = locator::worded(mark);
    }
    let end = match &lines {
        Some(lines) => lines.end,
        None if is_named => locator::other_place(mark)?,
        None => return None,
    };

    let plain = candidates(start, path_end, floor).filter(|other| !is_fragment || other.at != start.at);
    let opened = starts.into_iter().chain(plain).find(|start| exists(&decoded(start.up_to(path_end))));
    let path_start = match opened {
        Some(start) => start,
        None if is_named => likeliest,
        None => return None,
    };
    let target = match lines {
        Some(Locator { spans, .. }) => Target::File { path: decoded(path_start.up_to(path_end)), spans },
        None => Target::Unresolved,
    };
    let written = path_start.up_to(end).replace(['`', '*'], "");
    let mut first = path_start.run_back(|c| c == '@');
    let written = match quote {
        Some((opener, _)) if first.follows(|c| c == opener) => {
            first.at -= opener.len_utf8();
            format!("{opener}{written}")
        }
        _ => written,
    };
    Some(Cite { range: first.at.max(floor)..end.at, written, target })
}

/// Where a path may start if the brackets before `start` are part of it, the longest path first.
fn bracketed_starts(mut start: Cursor, floor: usize) -> Vec<Cursor> {
    let mut starts = Vec::new();
    for _ in 0..MOST_BRACKETS {
        let closers = start.run_back(|c| ")]}".contains(c));
        let inside = closers.run_back(in_path);
        let depth = start.at - closers.at;
        let openers = inside.run_back(|c| "([{".contains(c));
        if depth == 0 || inside.at - openers.at < depth {
            break;
        }
        start = Cursor::new(start.text, inside.at - depth).run_back(in_path);
        if start.at < floor {
            break;
        }
        starts.push(start);
    }
    starts.reverse();
    starts
}

/// The path that starts here, and the position after it and its backticks or quotation marks.
fn path_at<'a>(open: Cursor<'a>, exists: &mut Exists) -> Option<(String, Cursor<'a>)> {
    let (written, end) = match open.eat("`\"'“‘「") {
        Some(start) => {
            let close = start.run(|c| !"`\"'”’」".contains(c));
            (start.up_to(close), close.eat("`\"'”’」")?)
        }
        None => {
            let word = open.up_to(open.run(in_path)).trim_end_matches('.');
            let name = word.trim_end_matches(is_hangul);
            (name, open.skip(name.len()))
        }
    };
    let path = decoded(written);
    let may_exist = path.starts_with(char::is_alphabetic) && !path.contains(':');
    if names_a_file(&path) || may_exist && exists(&path) { Some((path, end)) } else { None }
}

/// Whether the path that ends here is followed by a place of its own.
fn has_place(path_end: Cursor) -> bool {
    let lines =
        locator::attached(path_end).or_else(|| locator::detached(path_end)).or_else(|| locator::worded(path_end));
    lines.is_some() || locator::other_place(path_end).is_some()
}

/// `line 7 of notes.md`, `lines 2-3, notes.md` or `3행(notes.md)`.
fn lines_of_file(at: Cursor, Locator { spans, end }: Locator, exists: &mut Exists) -> Option<Cite> {
    let bracket = spaces(end.maybe("]")).eat("(");
    let link = bracket.or(spaces(end).past(&CITING.line_of)).or(end.eat(","))?;
    let (path, path_end) = path_at(spaces(link), exists)?;
    // In "line 2 of a.md:7" the file has lines of its own.
    if has_place(path_end) {
        return None;
    }
    let end = if bracket.is_some() { path_end.eat(")")? } else { path_end };
    let start = if at.up_to(end).contains("](") { at.run_back(|c| c == '[') } else { at };
    Some(Cite {
        range: start.at..end.at,
        written: start.up_to(end).replace('`', ""),
        target: Target::File { path, spans },
    })
}

/// `(line 3)`, which refers to the file that the text named last.
fn lines_alone(bracket: Cursor, earlier: &[Cite], exists: &mut Exists) -> Option<Cite> {
    let start = bracket.eat("([（")?;
    let Locator { spans, end } = locator::named_lines(start)?;
    let written = start.up_to(end);
    let is_link = end.rest().starts_with("](");
    if end.eat(")]）").is_none() || is_link {
        return None;
    }
    let previous = earlier.last();
    let window = bracket.run_back(|_| true).at.max(previous.map_or(0, |cite| cite.range.end));
    let words = bracket.text.get(window..bracket.at)?.rsplit(|c| !in_path(c));
    let mut names = words.map(|word| word.trim_end_matches(is_hangul).trim_end_matches('.'));
    let named = names.find(|name| names_a_file(name) && exists(&decoded(name))).map(decoded);
    let cited = previous.and_then(|cite| match &cite.target {
        Target::File { path, .. } => Some(path.clone()),
        _ => None,
    });
    // "(Line 2)", "(L3)" and "(3줄)" are as often a name or a count.
    let is_sure = CITING.sure_line_words.iter().any(|word| written.contains(word));
    let target = match named.or(cited) {
        Some(path) if is_sure || written.starts_with('L') => Target::File { path, spans },
        None if is_sure => Target::Unresolved,
        _ => return None,
    };
    Some(Cite { range: start.at..end.at, written: written.to_owned(), target })
}

/// The file of `source: notes.md`, which is cited with no line.
fn file_after_lead_in(at: Cursor, exists: &mut Exists) -> Option<Cite> {
    let colon = at.past(&CITING.source_labels)?.run(|c| "* ".contains(c)).eat(":：")?;
    let start = colon.run(|c| "* ".contains(c));
    let (path, end) = path_at(start, exists)?;
    if !names_a_file(&path) || !locator::closes(end) || has_place(end) {
        return None;
    }
    Some(Cite { range: start.at..end.at, written: path, target: Target::Unresolved })
}

/// Where the path may start: inside its delimiters, at its last word, after Korean text that
/// touches it, or some words back.
fn candidates<'a>(start: Cursor<'a>, end: Cursor<'a>, floor: usize) -> impl Iterator<Item = Cursor<'a>> {
    let has_extension = extension(start.up_to(end)).is_some() || start.up_to(end).starts_with('.');
    let delimited =
        Some(start.run_back(|c| !"`<[\"←|".contains(c))).filter(|open| open.follows(|c| "`<[\"←".contains(c)));
    let delimited = delimited.map(|open| open.run(|c| c == ' ')).filter(|open| open.at < start.at);
    let unglued = Some(start.run(is_hangul).maybe(".")).filter(|rest| rest.at > start.at && rest.at < end.at);
    let word_back = |at: &Cursor<'a>| {
        at.follows(|c| " )".contains(c))
            .then(|| Cursor::new(at.text, at.at - 1).run_back(|c| in_path(c) || "()".contains(c)))
    };
    let longer =
        std::iter::successors(word_back(&start), word_back).take(MOST_SPACES).flat_map(|at| [at, at.maybe("(")]);
    let others = unglued.into_iter().chain(longer).filter(move |_| has_extension);
    delimited
        .into_iter()
        .chain([start])
        .chain(start.eat("@"))
        .chain(others)
        .filter(move |at| at.at >= floor && at.at < end.at)
}

pub fn decoded(path: &str) -> String {
    percent_decode_str(path).decode_utf8_lossy().replace("\\_", "_").replace('\\', "/")
}

/// What follows an arrow when it is no sure citation: a file with no line, or one with an unknown ending.
pub fn after_arrow(arrow_end: Cursor) -> Option<Cite> {
    let start = arrow_end.run(|c| " `[(*".contains(c));
    let token = start.up_to(start.run(in_path)).trim_end_matches('.');
    let path_end = start.skip(token.len());
    let (spans, end) = match locator::attached(path_end) {
        Some(Locator { spans, end }) if token.contains(char::is_alphabetic) => (spans, end),
        _ if names_a_file(token) => (Vec::new(), path_end),
        _ => return None,
    };
    let target = Target::File { path: decoded(token), spans };
    Some(Cite { range: start.at..end.at, written: start.up_to(end).to_owned(), target })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::model::seeded())]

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
            let found = find(&format!("at 12:30 it was 3:1 {}{cite}{}", around.0, around.1), &mut |_| false);
            let targets: Vec<_> = found.into_iter().map(|cite| cite.target).collect();
            prop_assert_eq!(targets, [Target::File { path, spans: vec![Span { first, last }] }]);
        }
    }
}

//! Scans a row for citations, and parses the less common forms.
//!
//! `file_citation` parses the usual form, a path and then its lines. The forms here are URLs,
//! `line 7 of notes.md`, `(line 3)`, `source: notes.md` and a bare name after an arrow.

use super::file_citation::parse_file_citation;
use super::locator::{self, LineLocator, skip_spaces};
use super::part_citation::{
    parse_file_after_part, parse_part_after_title, parse_part_in_brackets,
    parse_part_of_only_input, parse_whole_document,
};
use super::path::{decode_path, is_path_char, looks_like_file_name, parse_path};
use super::{CitationTarget, ParsedCitation, PathExists, vendor_markers};
use crate::base::text::is_hangul;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::identifier::find_url_end;
use crate::source::DocumentKind;

/// Returns the citations in `text`, in order.
pub fn find_citations(text: &str, exists: &mut PathExists) -> Vec<ParsedCitation> {
    let mut citations = Vec::new();
    let mut start = 0;
    for marker in vendor_markers::find_vendor_citations(text, exists) {
        let before_marker = TextCursor::new(&text[..marker.range.start], start);
        scan(before_marker, &mut citations, exists);
        start = marker.range.end;
        citations.push(marker);
    }
    scan(TextCursor::new(text, start), &mut citations, exists);
    citations
}

/// Adds the citations from `cursor` to the end of its text. The character at each position decides
/// which forms are worth trying there.
fn scan(mut cursor: TextCursor, citations: &mut Vec<ParsedCitation>, exists: &mut PathExists) {
    // The end of the last list of line numbers. If no file follows a list, this keeps the list from
    // being parsed again from each of its items.
    let mut line_list_end = 0;
    while let Some(next) = cursor.peek() {
        let min_start = end_of_last(citations);
        let starts_word = !cursor.previous_is(char::is_alphanumeric);
        let citation = match next {
            'h' | 'H' | 'w' | 'f' if !cursor.previous_is(|c| c.is_ascii_alphanumeric()) => {
                parse_url(cursor).or_else(|| parse_file_after_label(cursor, exists))
            }
            '(' | '[' | '（' => parse_file_citation(cursor, min_start, exists)
                .or_else(|| parse_lines_without_file(cursor, citations, exists))
                .or_else(|| {
                    let named_last =
                        |exists: &mut PathExists| file_named_before(cursor, citations, exists);
                    parse_part_in_brackets(cursor, named_last, exists)
                }),
            _ if next.is_whitespace() || ":：#?!,，;@의에".contains(next) => {
                parse_file_citation(cursor, min_start, exists)
            }
            'l' | 'L' | '0'..='9'
                if starts_word
                    && cursor.offset >= line_list_end
                    && !continues_number_list(cursor) =>
            {
                match locator::parse_named_lines(cursor) {
                    Some(lines) => {
                        line_list_end = lines.end.offset;
                        parse_file_after_lines(cursor, lines, exists)
                    }
                    None => None,
                }
            }
            _ if starts_word => parse_file_after_label(cursor, exists)
                .or_else(|| parse_file_after_part(cursor, exists)),
            _ => None,
        };
        match citation {
            Some(citation) => {
                cursor = TextCursor::new(cursor.text, citation.range.end);
                citations.push(citation);
            }
            None => cursor = cursor.skip(next.len_utf8()),
        }
    }
}

fn end_of_last(citations: &[ParsedCitation]) -> usize {
    citations.last().map_or(0, |citation| citation.range.end)
}

/// Whether a number starts here that follows another, as the 5 of "3, 5" does.
fn continues_number_list(cursor: TextCursor) -> bool {
    cursor.next_is_digit()
        && cursor
            .skip_back_while(|c| ", ·;/".contains(c))
            .previous_is(|c| c.is_ascii_digit())
}

fn parse_url(start: TextCursor) -> Option<ParsedCitation> {
    let end = find_url_end(start)?;
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).to_owned(),
        target: CitationTarget::Url,
    })
}

/// Parses the rest of `line 7 of notes.md`, `lines 2-3, notes.md` or `3행(notes.md)`, given the
/// `lines` that begin at `start`.
fn parse_file_after_lines(
    mut start: TextCursor,
    lines: LineLocator,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let inside_bracket = skip_spaces(lines.end.eat_optional("]")).eat("(");
    let after_connector = inside_bracket
        .or(skip_spaces(lines.end).eat_word(&CITATION_WORDS.line_of))
        .or(lines.end.eat(","))?;
    let (path, mut end) = parse_path(skip_spaces(after_connector), exists)?;
    // In "line 2 of a.md:7" the file has lines of its own.
    if locator::starts_with_locator(end) {
        return None;
    }
    if inside_bracket.is_some() {
        end = end.eat(")")?;
    }

    let is_markdown_link = start.text_until(end).contains("](");
    if is_markdown_link {
        start = start.skip_back_while(|c| c == '[');
    }
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).replace('`', ""),
        target: CitationTarget::File {
            path,
            spans: lines.spans,
        },
    })
}

/// Parses `(line 3)`, which refers to the file that the text named last.
fn parse_lines_without_file(
    bracket: TextCursor,
    earlier: &[ParsedCitation],
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let start = bracket.eat("([（")?;
    let LineLocator { spans, end } = locator::parse_named_lines(start)?;
    let is_link_text = end.rest().starts_with("](");
    if end.eat(")]）").is_none() || is_link_text {
        return None;
    }

    let path = file_named_before(bracket, earlier, exists);

    // "(Line 2)", "(L3)" and "(3줄)" are as often a name or a count.
    let written = start.text_until(end);
    let surely_means_lines = CITATION_WORDS
        .sure_line_words
        .iter()
        .any(|word| written.contains(word));
    let target = match path {
        Some(path) if surely_means_lines || written.starts_with('L') => {
            CitationTarget::File { path, spans }
        }
        None if surely_means_lines => CitationTarget::Unresolved,
        _ => return None,
    };
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: written.to_owned(),
        target,
    })
}

fn last_file_named_in(text: &str, exists: &mut PathExists) -> Option<String> {
    text.rsplit(|c| !is_path_char(c))
        .map(|word| word.trim_end_matches(is_hangul).trim_end_matches('.'))
        .filter(|name| looks_like_file_name(name))
        .map(decode_path)
        .find(|path| exists(path))
}

/// Returns the file that the text names or cites last before `cursor`.
fn file_named_before(
    cursor: TextCursor,
    earlier: &[ParsedCitation],
    exists: &mut PathExists,
) -> Option<String> {
    let furthest_back = cursor.skip_back_while(|_| true).offset;
    let text_before = cursor
        .text
        .get(furthest_back.max(end_of_last(earlier))..cursor.offset)?;
    last_file_named_in(text_before, exists).or_else(|| Some(earlier.last()?.path()?.to_owned()))
}

/// Parses `source: notes.md`, which cites a file and no line. The citation covers only the path.
fn parse_file_after_label(label: TextCursor, exists: &mut PathExists) -> Option<ParsedCitation> {
    let after_colon = label
        .eat_word(&CITATION_WORDS.source_labels)?
        .skip_while(|c| "* ".contains(c))
        .eat(":：")?;
    let start = after_colon.skip_while(|c| "* ".contains(c));
    let (path, end) = parse_path(start, exists)?;
    if !looks_like_file_name(&path)
        || !locator::can_end_citation(end)
        || locator::starts_with_locator(end)
    {
        return None;
    }
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: path.clone(),
        target: match DocumentKind::of_name(&path) {
            Some(_) => CitationTarget::whole_document(path),
            None => CitationTarget::Unresolved,
        },
    })
}

/// Parses the forms that only an arrow makes a citation of: a file with no line, a page with no
/// file, and lines of a file with an unknown extension.
pub fn parse_citation_after_arrow(
    arrow_end: TextCursor,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let start = arrow_end.skip_while(|c| " `[(*".contains(c));
    let without_path = parse_part_of_only_input(start, exists)
        .or_else(|| parse_part_after_title(start, exists))
        .or_else(|| parse_whole_document(start, exists));
    if without_path.is_some() {
        return without_path;
    }
    let path = start
        .text_until(start.skip_while(is_path_char))
        .trim_end_matches('.');
    let path_end = start.skip(path.len());
    let (spans, end) = match locator::parse_attached_lines(path_end) {
        Some(lines) if path.contains(char::is_alphabetic) => (lines.spans, lines.end),
        _ if looks_like_file_name(path) => (Vec::new(), path_end),
        _ => return None,
    };
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).to_owned(),
        target: CitationTarget::File {
            path: decode_path(path),
            spans,
        },
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::evidence::report::LineSpan;

    /// Ways to cite lines `A` to `B` of the path `P`.
    const FORMS: &[&str] = &[
        "P:A-B",
        "P:A–B",
        "P:A~B",
        "P#LA-LB",
        "P:LA-B",
        "P lines A-B",
        "P A~B행",
    ];
    /// The text before and after a citation.
    const SURROUNDINGS: &[(&str, &str)] = &[
        ("← ", ""),
        ("(`", "`)."),
        ("[", "]"),
        ("[x](", ")"),
        ("", "에 따르면 5명"),
    ];

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_citation_reads_the_same_in_every_form(
            path in "([a-z가-힣]{1,6}/){0,2}[a-z가-힣][a-z0-9_-]{0,6}\\.(md|txt|rs)",
            first in 1usize..5000,
            more in 1usize..50,
            form in prop::sample::select(FORMS),
            (before, after) in prop::sample::select(SURROUNDINGS),
        ) {
            let last = first + more;
            let written = form
                .replace('A', &first.to_string())
                .replace('B', &last.to_string())
                .replace('P', &path);
            let text = format!("at 12:30 it was 3:1 {before}{written}{after}");
            let citations = find_citations(&text, &mut |_| false);
            let targets: Vec<_> = citations.into_iter().map(|citation| citation.target).collect();
            let spans = vec![LineSpan { first, last }];
            prop_assert_eq!(targets, [CitationTarget::File { path, spans }]);
        }
    }
}

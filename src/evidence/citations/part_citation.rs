//! Parses a citation of a document's part that does not start with the document's path: `page 3 of
//! report.pdf`, and a part alone, as in `(p. 3)` or `← 슬라이드 4`.

use super::locator::{can_end_citation, skip_spaces};
use super::part_locator::parse_parts;
use super::path::parse_path;
use super::{CitationTarget, ParsedCitation, PathExists};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::source::DocumentKind;

/// Each of these paths stands for the work's only input of that kind.
pub const ONLY_INPUT_PATTERNS: [&str; 4] = ["*.pdf", "*.pptx", "*.xlsx", "*.docx"];

/// Parses `page 3 of report.pdf`, `slide 4, deck.pptx` or `cell B7 in budget.xlsx`.
pub fn parse_file_after_part(start: TextCursor, exists: &mut PathExists) -> Option<ParsedCitation> {
    let kind = if start.next_is_word(&CITATION_WORDS.page_before) {
        DocumentKind::Pdf
    } else if start.next_is_word(&CITATION_WORDS.cell_words) {
        DocumentKind::Workbook
    } else {
        return None;
    };
    let locator = parse_parts(start, kind)?;
    let after_connector = skip_spaces(locator.end)
        .eat_word(&CITATION_WORDS.line_of)
        .or(locator.end.eat(","))?;
    let (path, end) = parse_path(skip_spaces(after_connector), exists)?;
    let is_workbook = DocumentKind::of_name(&path)? == DocumentKind::Workbook;
    if is_workbook != (kind == DocumentKind::Workbook) {
        return None;
    }
    Some(ParsedCitation {
        range: start.offset..end.offset,
        written: start.text_until(end).replace('`', ""),
        target: CitationTarget::Parts {
            path,
            parts: locator.parts,
        },
    })
}

/// Parses a part that fills a pair of brackets. It refers to `named_last`, the file that the text
/// named last. With no such file it counts only in a form that is never anything but a citation.
pub fn parse_part_in_brackets(
    bracket: TextCursor,
    named_last: impl FnOnce(&mut PathExists) -> Option<String>,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let start = bracket.eat("([（")?;
    let inside = start.text_until(start.skip_while(|c| !")]）".contains(c)));
    let has_sure_sign = inside.contains('!') || start.next_is_word(&CITATION_WORDS.page_before);
    // "(Q3)" is a quarter far more often than a cell.
    if !has_sure_sign && parse_parts(start, DocumentKind::Pdf).is_none() {
        return None;
    }
    let citation = match named_last(exists) {
        Some(path) => parse_part_of(start, path)?,
        None if has_sure_sign => parse_part_of_only_input(start, exists)?,
        None => return None,
    };
    let end = TextCursor::new(start.text, citation.range.end);
    if end.eat(")]）").is_none() || end.rest().starts_with("](") {
        return None;
    }
    Some(citation)
}

/// Parses a part that names no file, if only one of the work's inputs can have such a part.
pub fn parse_part_of_only_input(
    start: TextCursor,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let is_slide = start.next_is_word(&CITATION_WORDS.slide_before);
    let mut citations = Vec::new();
    for pattern in ONLY_INPUT_PATTERNS {
        if is_slide && DocumentKind::of_name(pattern) != Some(DocumentKind::Slides) {
            continue;
        }
        if let Some(citation) = parse_part_of(start, pattern.to_owned())
            && can_end_citation(TextCursor::new(start.text, citation.range.end))
            && exists(pattern)
        {
            citations.push(citation);
        }
    }
    if citations.len() == 1 {
        citations.pop()
    } else {
        None
    }
}

fn parse_part_of(start: TextCursor, path: String) -> Option<ParsedCitation> {
    let locator = parse_parts(start, DocumentKind::of_name(&path)?)?;
    Some(ParsedCitation {
        range: start.offset..locator.end.offset,
        written: start.text_until(locator.end).to_owned(),
        target: CitationTarget::Parts {
            path,
            parts: locator.parts,
        },
    })
}

//! Parses a citation of a document's part that does not start with the document's path: `page 3 of
//! report.pdf`, and a part alone, as in `(p. 3)` or `← 슬라이드 4`.

use super::locator::{can_end_citation, skip_spaces};
use super::part_locator::parse_parts;
use super::path::{comparable_name, decode_path, parse_path};
use super::{CitationTarget, ParsedCitation, PathExists};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::source::DocumentKind;

/// Each of these paths stands for the work's only input of that kind. A title before the star, as
/// in `Annual report*.pdf`, narrows that to the inputs whose names have the title in them.
const ONLY_INPUT_PATTERNS: [&str; 4] = ["*.pdf", "*.docx", "*.pptx", "*.xlsx"];
const MAX_TITLE_WORDS: usize = 5;

/// Whether the input at `path` is one that `pattern` may stand for.
pub fn matches_input_pattern(pattern: &str, path: &str) -> bool {
    let title = pattern.split('*').next().unwrap_or_default();
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_same_kind = DocumentKind::of_name(path) == DocumentKind::of_name(pattern);
    is_same_kind && comparable_name(name).contains(&comparable_name(title))
}

pub fn is_input_pattern(path: &str) -> bool {
    path.contains("*.")
}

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
    let start = skip_lead_in(bracket.eat("([（")?);
    let inside = start.text_until(start.skip_while(|c| !")]）".contains(c)));
    if let Some(citation) = parse_part_after_title(start, exists) {
        return Some(citation);
    }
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

/// Parses a part that names no file, if an input of the work is of a kind that has such
/// parts. A page is a PDF's before it is a slide.
pub fn parse_part_of_only_input(
    start: TextCursor,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    parse_part_of_titled_input(start, "", exists)
}

/// Parses `Annual report, p. 3` or `사업 보고서 3쪽`, where the words are in the name of an input.
pub fn parse_part_after_title(
    start: TextCursor,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let mut title_end = start;
    for _ in 0..MAX_TITLE_WORDS {
        let word_start = skip_spaces(title_end);
        title_end = word_start.skip_while(|c| c.is_alphanumeric() || "-_".contains(c));
        if title_end.offset == word_start.offset {
            return None;
        }
        let part_start = skip_spaces(title_end.eat_optional(","));
        // Without its sign, "Q3" after a word is no cell.
        if parse_parts(part_start, DocumentKind::Slides).is_none() {
            continue;
        }
        let citation = parse_part_of_titled_input(part_start, start.text_until(title_end), exists)?;
        return Some(ParsedCitation {
            range: start.offset..citation.range.end,
            ..citation
        });
    }
    None
}

fn parse_part_of_titled_input(
    start: TextCursor,
    title: &str,
    exists: &mut PathExists,
) -> Option<ParsedCitation> {
    let is_slide = start.next_is_word(&CITATION_WORDS.slide_before);
    for pattern in ONLY_INPUT_PATTERNS {
        if is_slide && DocumentKind::of_name(pattern) != Some(DocumentKind::Slides) {
            continue;
        }
        let pattern = format!("{title}{pattern}");
        if let Some(citation) = parse_part_of(start, pattern.clone())
            && can_end_citation(TextCursor::new(start.text, citation.range.end))
            && exists(&pattern)
        {
            return Some(citation);
        }
    }
    None
}

/// Parses a document's path that has nothing after it, or only a remark. Its lines are Sophie's,
/// which the writer may never have seen.
pub fn parse_whole_document(start: TextCursor, exists: &mut PathExists) -> Option<ParsedCitation> {
    let name = start.text_until(start.skip_while(|c| !",;`*".contains(c)));
    let extension_ends = name.match_indices('.').map(|(dot, _)| {
        let end = start.skip(dot + 1).skip_while(|c| c.is_ascii_alphabetic());
        (decode_path(start.text_until(end)), end)
    });
    for (path, end) in extension_ends {
        if DocumentKind::of_name(&path).is_some() && exists(&path) {
            return Some(ParsedCitation {
                range: start.offset..end.offset,
                written: path.clone(),
                target: CitationTarget::whole_document(path),
            });
        }
    }
    None
}

/// Skips a word such as "see" or "출처:".
fn skip_lead_in(start: TextCursor) -> TextCursor {
    let word_end = start.skip_while(char::is_alphabetic);
    let word = start.text_until(word_end);
    let mut lead_ins = CITATION_WORDS.lead_ins.iter();
    if lead_ins.any(|lead_in| lead_in.eq_ignore_ascii_case(word)) {
        skip_spaces(word_end.eat_optional(":："))
    } else {
        start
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

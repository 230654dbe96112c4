//! Finds where the sentences of a row end. A citation or a footnote marker just after a full stop
//! stays with the sentence before it.

use super::ParsedCitation;
use super::footnotes::markers::{self, FootnoteLabel, MarkerStyle};
use super::locator::skip_spaces;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// Returns the offsets at which one sentence of `row` ends and the next starts, in order. No
/// sentence ends inside a quotation or a citation.
pub fn find_sentence_ends(row: &str, citations: &[ParsedCitation]) -> Vec<usize> {
    let mut ends = Vec::new();
    let mut is_quoted = false;
    // The citations that end after the current full stop.
    let mut later = citations;
    for (offset, mark) in row.char_indices() {
        if "\"“”「」".contains(mark) {
            is_quoted = !is_quoted;
        }
        if is_quoted || !".!?。".contains(mark) {
            continue;
        }
        later = &later[later.partition_point(|citation| citation.range.end <= offset)..];
        let is_inside_citation = later
            .first()
            .is_some_and(|citation| citation.range.start <= offset);
        if is_inside_citation {
            continue;
        }

        let stop = TextCursor::new(row, offset);
        let after_stop = stop.skip(mark.len_utf8());
        let end = end_after_markers(after_stop, later)
            .or_else(|| end_after_space(stop, after_stop, later));
        if let Some(end) = end
            && ends.last().is_none_or(|last| *last < end)
        {
            ends.push(end);
        }
    }
    ends
}

/// Returns the end of the sentence if a space follows the full stop at `stop`, and the stop is not
/// part of an abbreviation or a date.
fn end_after_space(
    stop: TextCursor,
    after_stop: TextCursor,
    later: &[ParsedCitation],
) -> Option<usize> {
    let next = after_stop.eat(" ")?.skip_two_spaces();
    let end = match later.first() {
        // A citation in brackets after the full stop belongs to the sentence before it.
        Some(citation)
            if next.eat("([").is_some()
                && citation.range.start < next.skip_while(|c| c != ')').offset =>
        {
            TextCursor::new(stop.text, citation.range.end)
                .skip_while(|c| "`)].".contains(c))
                .offset
        }
        next_citation if sentence_goes_on(stop, next, next_citation) => return None,
        _ => next.offset,
    };
    let splits_citation = later
        .iter()
        .take(2)
        .any(|citation| citation.range.start < end && end < citation.range.end);
    if splits_citation { None } else { Some(end) }
}

/// Whether the word at `next` continues the sentence in spite of the full stop at `stop`.
fn sentence_goes_on(
    stop: TextCursor,
    next: TextCursor,
    next_citation: Option<&ParsedCitation>,
) -> bool {
    let word_before = stop.previous_word();
    let is_abbreviation =
        word_before.len() == 1 || CITATION_WORDS.abbreviations.contains(word_before);
    // The dots of the date "2026. 7. 3." end nothing.
    let is_in_number =
        stop.previous_is(|c| c.is_ascii_digit()) && !next.next_is(char::is_uppercase);
    // A sentence may start in lower case if it starts with a path.
    let starts_with_citation =
        next_citation.is_some_and(|citation| citation.range.start <= next.offset);
    is_abbreviation || is_in_number || (next.next_is(char::is_lowercase) && !starts_with_citation)
}

/// Returns the end of the markers and citations that follow a full stop and belong to its sentence,
/// as in `.[1][2]` or `. 【F:a.md†L3】`. `later` are the citations after the stop.
fn end_after_markers(after_stop: TextCursor, mut later: &[ParsedCitation]) -> Option<usize> {
    let mut end = after_stop;
    loop {
        let start = skip_spaces(end);
        let touches = start.offset == end.offset;
        let (marker_end, remaining) = if let Some((citation, remaining)) = later.split_first()
            && let Some(citation_end) = skip_citation(start, citation, touches)
        {
            (citation_end, remaining)
        } else if let Some(marker_end) = skip_footnote_marker(start, touches) {
            (marker_end, later)
        } else {
            break;
        };

        // In ". [1] says" and ". [1]에 따르면" the marker starts the next sentence.
        let starts_next_sentence = !touches
            && (marker_end.next_is(char::is_alphanumeric)
                || skip_spaces(marker_end).next_is(char::is_lowercase));
        let is_link_text = marker_end.eat("(").is_some();
        let overlaps_citation = remaining
            .first()
            .is_some_and(|citation| citation.range.start < marker_end.offset);
        if starts_next_sentence || is_link_text || overlaps_citation {
            break;
        }
        end = marker_end;
        later = remaining;
    }

    let has_markers = end.offset > after_stop.offset;
    let text_goes_on = skip_spaces(end).next_is(|c| c.is_lowercase() || ",;)".contains(c));
    if has_markers && !text_goes_on {
        Some(end.offset)
    } else {
        None
    }
}

/// Skips `citation` if it stands at `start` like a marker. `touches` says that no space comes
/// before `start`.
fn skip_citation<'a>(
    start: TextCursor<'a>,
    citation: &ParsedCitation,
    touches: bool,
) -> Option<TextCursor<'a>> {
    let end = TextCursor::new(start.text, citation.range.end);
    if citation.range.start == start.offset
        && (touches || !start.next_is(char::is_alphanumeric) || citation.is_unresolved())
    {
        return Some(end);
    }
    if touches
        && let Some(inside_bracket) = start.eat("([【")
        && inside_bracket.eat_optional("`").offset == citation.range.start
    {
        return Some(end.eat_optional("`").eat_optional(")]】"));
    }
    None
}

/// Skips the footnote marker at `start`, unless it is more likely the start of the next sentence.
/// `touches` says that no space comes before `start`.
fn skip_footnote_marker(start: TextCursor, touches: bool) -> Option<TextCursor> {
    let marker = markers::parse_marker(start)?;

    // In ". (2) Next" the marker numbers an item, and in "3.5)" it is part of a number.
    if matches!(marker.style, MarkerStyle::Round | MarkerStyle::Sign) {
        let is_decimal = start.next_is_digit()
            && start
                .skip_back_while(|c| c == '.')
                .previous_is(|c| c.is_ascii_digit());
        if !touches || is_decimal {
            return None;
        }
    }
    // In ". [PM] Next" the brackets hold a tag.
    let is_numbered = marker.labels.iter().all(FootnoteLabel::is_numbered_source);
    if !is_numbered && !touches && marker.style != MarkerStyle::Caret {
        return None;
    }
    Some(TextCursor::new(start.text, marker.range.end))
}

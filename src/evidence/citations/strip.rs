//! Cuts citations and footnote markers out of a text, with the brackets and words that only served
//! them. "Sales rose (see `a.md:3`)." becomes "Sales rose."

use std::ops::Range;

use super::footnotes::markers;
use super::locator::skip_spaces;
use super::{ParsedCitation, vendor_markers};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

/// The marks that may enclose a citation, as opener and closer.
const ENCLOSING_MARKS: [(&str, &str); 7] = [
    ("`", "`"),
    ("**", "**"),
    ("<", ">"),
    ("(", ")"),
    ("[", "]"),
    ("（", "）"),
    ("【", "】"),
];
/// A citation stands inside at most this many pairs of those marks.
const MAX_NESTING: usize = 4;

/// Returns the bytes `range` of `row` without the `citations` in them.
pub fn strip_citations(row: &str, range: Range<usize>, citations: &[ParsedCitation]) -> String {
    let mut kept = String::new();
    let mut resume_at = range.start;
    for citation in citations {
        let gap = &row[resume_at.min(citation.range.start)..citation.range.start];
        // The "and" between two citations goes with them.
        if resume_at == range.start || !only_joins_citations(gap) || gap.contains([')', ']']) {
            kept.push_str(gap);
        }
        let after = TextCursor::new(&row[..range.end], citation.range.end.min(range.end));
        resume_at = cut_around_citation(&mut kept, after).offset;
    }
    kept.push_str(&row[resume_at.min(range.end)..range.end]);
    tidy_text(
        &vendor_markers::strip_wrapper_tags(&kept),
        !citations.is_empty(),
    )
}

/// Returns `text` without the punctuation at its ends. The result is empty if no words are left, or
/// if the text `was_cited` and only a lead-in such as "Source:" is left.
pub fn tidy_text(text: &str, was_cited: bool) -> String {
    let mut text = text.trim_matches(|c: char| c.is_whitespace() || "|;,:—–―→".contains(c));
    if was_cited
        && let Some(arrow) = find_arrows(text).last()
        && arrow.end == text.len()
    {
        text = text[..arrow.start].trim_end();
    }
    let text = text
        .strip_prefix("- ")
        .unwrap_or(text)
        .trim_start_matches([')', ']', ';', ',', ' ']);

    let words = text.trim_matches(['*', ':']);
    let is_lead_in = was_cited
        && CITATION_WORDS
            .lead_ins
            .iter()
            .any(|word| word.eq_ignore_ascii_case(words));
    if is_lead_in || !text.contains(char::is_alphanumeric) {
        return String::new();
    }
    text.to_owned()
}

/// Returns the bytes of each arrow in `text`, such as `←` and `<-`.
pub fn find_arrows(text: &str) -> Vec<Range<usize>> {
    let may_start_arrow = |c: char| c == '<' || (!c.is_alphanumeric() && !c.is_ascii());
    let mut arrows = Vec::new();
    for (start, _) in text.match_indices(may_start_arrow) {
        if let Some(end) = TextCursor::new(text, start).eat_word(&CITATION_WORDS.arrows) {
            arrows.push(start..end.offset);
        }
    }
    arrows
}

/// Whether the text between two citations is only punctuation or a word such as "and".
pub fn only_joins_citations(between: &str) -> bool {
    let word = between.trim_matches(|c: char| !c.is_alphanumeric());
    word.is_empty() || CITATION_WORDS.joiners.contains(word)
}

/// Does for a footnote marker what [`cut_around_citation`] does for a citation. A word such as
/// "from" before a marker is part of the claim, unless both stand in brackets, as in "(see [1])".
pub fn cut_around_marker<'a>(before: &mut String, after: TextCursor<'a>) -> TextCursor<'a> {
    let is_in_brackets = after.eat(")]").is_some();
    // The marker and its tail open the sentence in "[1]에 따르면 …".
    let opens_sentence =
        after.eat_word(&CITATION_WORDS.tails).is_some() && before.trim().is_empty();
    if is_in_brackets || opens_sentence {
        return cut_around_citation(before, after);
    }
    before.truncate(before.trim_end().len());
    // The comma of "[1], [2]" goes with the markers.
    match after.eat(",").map(skip_spaces) {
        Some(next) if markers::parse_marker(next).is_some() => next,
        _ => after,
    }
}

/// Takes a citation's lead-in and opening marks off the end of the text `before` it. Returns where
/// the text resumes `after` it, past its closing marks and a tail such as "에 따르면".
fn cut_around_citation<'a>(before: &mut String, mut after: TextCursor<'a>) -> TextCursor<'a> {
    for _ in 0..MAX_NESTING {
        cut_lead_in(before);
        let Some((opener, closer)) = ENCLOSING_MARKS
            .into_iter()
            .find(|(opener, closer)| before.ends_with(opener) && after.rest().starts_with(closer))
        else {
            break;
        };
        before.truncate(before.len() - opener.len());
        after = after.skip(closer.len());
        if opener == "[" && after.eat("(").is_some() {
            // The citation was the text of a link, so the link's address goes too.
            after = after.skip_while(|c| c != ')').eat_optional(")");
        } else if opener == "(" && before.ends_with(']') {
            // The citation was the address of a link.
            unwrap_link_text(before);
        }
    }
    before.truncate(before.trim_end().len());
    match after.eat_word(&CITATION_WORDS.tails) {
        Some(tail_end) if !tail_end.next_is(char::is_alphanumeric) => tail_end,
        _ => after,
    }
}

/// Takes the longest lead-in, such as "see" or "**Source:**", off the end of `text`.
fn cut_lead_in(text: &mut String) {
    let words = TextCursor::new(text, text.len())
        .skip_back_while(|c| " :*".contains(c))
        .before();
    let lead_in_start = CITATION_WORDS
        .lead_ins
        .iter()
        .filter_map(|lead_in| start_of_final_word(words, lead_in))
        .min();
    if let Some(start) = lead_in_start {
        let length = TextCursor::new(text, start)
            .skip_back_while(|c| c == '*')
            .offset;
        text.truncate(length);
    }
}

/// Returns where `word` starts, if `text` ends with it as a whole word in any ASCII case.
fn start_of_final_word(text: &str, word: &str) -> Option<usize> {
    let start = text.len().checked_sub(word.len())?;
    let (before, ending) = text.split_at_checked(start)?;
    if ending.eq_ignore_ascii_case(word) && !before.ends_with(char::is_alphanumeric) {
        Some(start)
    } else {
        None
    }
}

/// Removes the brackets of the `[words]` that `text` ends with, which are what is left of a link.
/// The words stay if they are part of the claim, and go if they only name the source.
pub fn unwrap_link_text(text: &mut String) {
    let closer = text.len() - 1;
    let words_start = TextCursor::new(text, closer).skip_back_while(|c| c != '[');
    if !words_start.previous_is(|c| c == '[') {
        return;
    }
    let opener = words_start.offset - 1;
    let words = text[words_start.offset..closer].to_owned();

    let is_in_parentheses = text[..opener].trim_end().ends_with('(');
    let is_name_or_number = words.split_whitespace().count() == 1
        && (words.contains('.') || words.parse::<u8>().is_ok());
    text.truncate(opener);
    if !is_in_parentheses && !is_name_or_number {
        text.push_str(&words);
    }
}

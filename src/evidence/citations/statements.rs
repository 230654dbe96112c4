//! Splits a row into statements, each with the citations that belong to it.
//!
//! A row such as `claim ← a.md:1` is split at its arrows. Any other row is split into sentences,
//! and each citation belongs to the sentence that it stands in.

use std::ops::Range;

use super::scan::{find_citations, parse_citation_after_arrow};
use super::sentence_ends::find_sentence_ends;
use super::strip::{find_arrows, only_joins_citations, strip_citations};
use super::{ParsedCitation, PathExists};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

#[derive(Clone, Debug, Default)]
pub struct CitedStatement {
    /// The text without its citations. It is empty if there was nothing else.
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    /// Whether an arrow tied the citations to the text.
    pub has_arrow: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RowKind {
    /// The row is meant to be evidence, so any file name after its arrow is a citation.
    Evidence,
    Prose,
}

pub fn split_statements(row: &str, kind: RowKind, exists: &mut PathExists) -> Vec<CitedStatement> {
    let mut citations = find_citations(row, exists);
    let arrows = find_arrows(row);
    if kind == RowKind::Evidence
        && let Some(last_arrow) = arrows.last()
    {
        add_citation_after_arrow(TextCursor::new(row, last_arrow.end), &mut citations, exists);
    }

    let statements = split_at_arrows(row, &citations, &arrows);
    if statements.is_empty() {
        split_into_sentences(row, citations, kind)
    } else {
        statements
    }
}

/// Takes the name after an arrow as a citation, unless a citation already follows the arrow.
fn add_citation_after_arrow(
    arrow_end: TextCursor,
    citations: &mut Vec<ParsedCitation>,
    exists: &mut PathExists,
) {
    let Some(new) = parse_citation_after_arrow(arrow_end, exists) else {
        return;
    };
    // After an arrow, a file with a section counts as a file with no line, which fails.
    citations.pop_if(|last| last.is_unresolved() && last.range.start == new.range.start);

    let is_arrow_uncited = citations.last().is_none_or(|last| {
        last.range.start < arrow_end.offset && last.range.end <= new.range.start
    });
    if is_arrow_uncited {
        citations.push(new);
    }
}

/// Splits `claim ← citation, citation`, which a row may have several times over. Returns nothing if
/// no citation follows an arrow.
fn split_at_arrows(
    row: &str,
    citations: &[ParsedCitation],
    arrows: &[Range<usize>],
) -> Vec<CitedStatement> {
    let mut cited_arrows = Vec::new();
    for (index, arrow) in arrows.iter().enumerate() {
        let limit = arrows.get(index + 1).map_or(row.len(), |next| next.start);
        let following = citations_starting_in(citations, arrow.end..limit);
        if !following.is_empty() {
            cited_arrows.push((arrow, following));
        }
    }

    let mut statements = Vec::new();
    let mut start = 0;
    for (index, &(arrow, mut following)) in cited_arrows.iter().enumerate() {
        // The next claim starts where this arrow's list of citations ends.
        if index + 1 < cited_arrows.len() {
            following = leading_citation_list(row, following);
        }
        // A URL before the arrow is a value of the claim.
        let mut own_citations = citations_starting_in(citations, start..arrow.start).to_vec();
        own_citations.retain(|citation| !citation.is_url());
        let text = strip_citations(row, start.min(arrow.start)..arrow.start, &own_citations);
        own_citations.extend_from_slice(following);
        statements.push(CitedStatement {
            text,
            citations: own_citations,
            has_arrow: true,
        });
        start = following
            .last()
            .map_or(arrow.end, |citation| citation.range.end);
    }

    if let Some(last) = statements.last_mut() {
        append_trailing_quotation(last, &row[start..]);
    }
    statements
}

fn citations_starting_in(citations: &[ParsedCitation], range: Range<usize>) -> &[ParsedCitation] {
    let first = citations.partition_point(|citation| citation.range.start < range.start);
    let end = citations.partition_point(|citation| citation.range.start < range.end);
    citations.get(first..end).unwrap_or_default()
}

/// Returns the first of `citations` and those that only punctuation or "and" joins to it.
fn leading_citation_list<'a>(row: &str, citations: &'a [ParsedCitation]) -> &'a [ParsedCitation] {
    let joined_count = citations
        .windows(2)
        .take_while(|pair| only_joins_citations(&row[pair[0].range.end..pair[1].range.start]))
        .count();
    &citations[..=joined_count]
}

/// A quotation after the citation claims to be the cited text, so it joins the statement. Any other
/// remark there is about the source, and is dropped.
fn append_trailing_quotation(statement: &mut CitedStatement, after_citation: &str) {
    const OPENING_QUOTES: [char; 3] = ['"', '“', '「'];
    let remark = after_citation
        .trim_start_matches(|c: char| !c.is_alphanumeric() && !OPENING_QUOTES.contains(&c));
    if remark.starts_with(OPENING_QUOTES) {
        let text = format!("{} {}", statement.text, remark.trim_end_matches(')'));
        statement.text = text.trim().to_owned();
    }
}

/// Splits a row that has its citations within the text. A table row stays whole, and so does a row
/// of evidence with no more than one citation.
fn split_into_sentences(
    row: &str,
    mut citations: Vec<ParsedCitation>,
    kind: RowKind,
) -> Vec<CitedStatement> {
    let is_evidence = kind == RowKind::Evidence;
    let every_url_is_source = is_evidence && !citations.iter().any(ParsedCitation::is_file);
    if !every_url_is_source {
        citations.retain(|citation| !citation.is_url() || is_given_as_source(row, citation));
    }

    let stays_whole = row.contains(" | ") || (is_evidence && citations.len() < 2);
    let inner_ends = if stays_whole {
        Vec::new()
    } else {
        find_sentence_ends(row, &citations)
    };

    let mut statements: Vec<CitedStatement> = Vec::new();
    let mut start = 0;
    let mut remaining = citations.as_slice();
    for end in inner_ends.into_iter().chain([row.len()]) {
        let own_count = remaining.partition_point(|citation| citation.range.start < end);
        let (own_citations, later) = remaining.split_at(own_count);
        let text = strip_citations(row, start..end, own_citations);
        match statements.last_mut() {
            Some(previous) if text.is_empty() => {
                previous.citations.extend_from_slice(own_citations)
            }
            _ => statements.push(CitedStatement {
                text,
                citations: own_citations.to_vec(),
                has_arrow: false,
            }),
        }
        start = end;
        remaining = later;
    }
    statements
}

/// Whether a URL stands in brackets, in a link, in a cell or after a word such as "source:". Such a
/// URL is where a claim comes from. Any other is a value of the claim.
fn is_given_as_source(row: &str, url: &ParsedCitation) -> bool {
    let before = TextCursor::new(row, url.range.start).skip_back_while(|c| " :<".contains(c));
    before.previous_is(|c| "([|".contains(c))
        || CITATION_WORDS
            .lead_ins
            .iter()
            .any(|word| word.eq_ignore_ascii_case(before.previous_word()))
}

//! Splits a row into statements, each with the citations that belong to it.

use std::ops::Range;

use crate::evidence::citations::footnote_markers::{self, MarkerStyle};
use crate::evidence::citations::locator::skip_spaces;
use crate::evidence::citations::{
    self, CitationTarget, ParsedCitation, PathExists, vendor_markers,
};
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::TextCursor;

#[derive(Clone, Debug, Default)]
pub struct CitedStatement {
    pub text: String,
    pub citations: Vec<ParsedCitation>,
    /// Whether an arrow tied the citations to the text.
    pub has_arrow: bool,
}

/// `strict` is for rows that are meant to be evidence: there, whatever follows an arrow is a citation.
pub fn split_statements(row: &str, strict: bool, exists: &mut PathExists) -> Vec<CitedStatement> {
    let mut cites = citations::find_citations(row, exists);
    let arrows = arrows(row);
    if strict {
        // After an arrow, a file with a page or a section is a file with no line, which fails.
        if let Some(loose) = arrows.last().and_then(|arrow| {
            citations::parse_citation_after_arrow(TextCursor::new(row, arrow.end))
        }) {
            cites.pop_if(|cite| {
                cite.target == CitationTarget::Unresolved && cite.range.start == loose.range.start
            });
        }
        let cited_after = |arrow: &&Range<usize>| {
            cites
                .last()
                .is_some_and(|cite| cite.range.start >= arrow.end)
        };
        let last = arrows.last().filter(|arrow| !cited_after(arrow));
        let loose = last.and_then(|arrow| {
            citations::parse_citation_after_arrow(TextCursor::new(row, arrow.end))
        });
        cites.extend(loose.filter(|loose| {
            cites
                .last()
                .is_none_or(|cite| cite.range.end <= loose.range.start)
        }));
    }
    let pointed = pointed(row, &cites, &arrows);
    if pointed.is_empty() {
        inline(row, cites, strict)
    } else {
        pointed
    }
}

fn arrows(row: &str) -> Vec<Range<usize>> {
    let starts = row.match_indices(|c: char| c == '<' || !c.is_alphanumeric() && !c.is_ascii());
    starts
        .filter_map(|(at, _)| {
            Some(
                at..TextCursor::new(row, at)
                    .eat_word(&CITATION_WORDS.arrows)?
                    .offset,
            )
        })
        .collect()
}

/// `claim ← citation, citation`, perhaps several times over.
fn pointed(row: &str, cites: &[ParsedCitation], arrows: &[Range<usize>]) -> Vec<CitedStatement> {
    let first_from = |offset: usize| cites.partition_point(|cite| cite.range.start < offset);
    let before_next = arrows
        .iter()
        .skip(1)
        .map(|next| next.start)
        .chain([row.len()]);
    let live = arrows
        .iter()
        .zip(before_next)
        .filter(|(arrow, limit)| first_from(arrow.end) < first_from(*limit));
    let live: Vec<_> = live.collect();
    let mut statements: Vec<CitedStatement> = Vec::new();
    let mut start = 0;
    for (index, (arrow, limit)) in live.iter().enumerate() {
        let inner = &cites[first_from(start)..first_from(arrow.start)];
        let files: Vec<ParsedCitation> = inner
            .iter()
            .filter(|cite| cite.target != CitationTarget::Url)
            .cloned()
            .collect();
        let mut own = &cites[first_from(arrow.end)..first_from(*limit)];
        if index + 1 < live.len() {
            own = &own[..1 + own
                .windows(2)
                .take_while(|pair| joins(&row[pair[0].range.end..pair[1].range.start]))
                .count()];
        }
        let text = strip_citations(row, start.min(arrow.start)..arrow.start, &files);
        start = own.last().map_or(arrow.end, |cite| cite.range.end);
        statements.push(CitedStatement {
            text,
            citations: [&files, own].concat(),
            has_arrow: true,
        });
    }
    // A quotation after the citation is offered as its text; any other remark is about the source.
    let tail =
        row[start..].trim_start_matches(|c: char| !c.is_alphanumeric() && !"\"“「".contains(c));
    if let Some(last) = statements
        .last_mut()
        .filter(|_| tail.starts_with(['"', '“', '「']))
    {
        last.text = format!("{} {}", last.text, tail.trim_end_matches(')'))
            .trim()
            .to_owned();
    }
    statements
}

fn joins(between: &str) -> bool {
    let word = between.trim_matches(|c: char| !c.is_alphanumeric());
    word.is_empty() || CITATION_WORDS.joiners.contains(word)
}

/// Citations within the text: each belongs to its sentence, or in a table to its row.
fn inline(row: &str, mut cites: Vec<ParsedCitation>, strict: bool) -> Vec<CitedStatement> {
    let has_file = cites
        .iter()
        .any(|cite| matches!(cite.target, CitationTarget::File { .. }));
    cites.retain(|cite| {
        cite.target != CitationTarget::Url || strict && !has_file || is_source(row, cite)
    });
    let ends = if row.contains(" | ") || strict && cites.len() < 2 {
        Vec::new()
    } else {
        sentence_ends(row, &cites)
    };
    let mut statements: Vec<CitedStatement> = Vec::new();
    let (mut start, mut rest) = (0, cites.as_slice());
    for end in ends.into_iter().chain([row.len()]) {
        let (own, later) = rest.split_at(rest.partition_point(|cite| cite.range.start < end));
        let text = strip_citations(row, start..end, own);
        match statements.last_mut() {
            Some(last) if text.is_empty() => last.citations.extend_from_slice(own),
            _ => statements.push(CitedStatement {
                text,
                citations: own.to_vec(),
                has_arrow: false,
            }),
        }
        (start, rest) = (end, later);
    }
    statements
}

/// A URL in brackets, in a link, in a cell or after "source:" is where a claim comes from. Any other is a value.
fn is_source(row: &str, url: &ParsedCitation) -> bool {
    let start = TextCursor::new(row, url.range.start);
    let lead = start.skip_back_while(|c| " :<".contains(c));
    lead.previous_is(|c| "([|".contains(c))
        || CITATION_WORDS
            .lead_ins
            .iter()
            .any(|word| word.eq_ignore_ascii_case(lead.previous_word()))
}

fn sentence_ends(row: &str, cites: &[ParsedCitation]) -> Vec<usize> {
    let mut quoted = false;
    let mut ends = Vec::new();
    let mut later = cites;
    for (at, mark) in row.char_indices() {
        quoted ^= "\"“”「」".contains(mark);
        if quoted || !".!?。".contains(mark) {
            continue;
        }
        let stop = TextCursor::new(row, at);
        later = &later[later.partition_point(|cite| cite.range.end <= at)..];
        if let Some(end) = past_markers(stop.skip(mark.len_utf8()), later) {
            if ends.last().is_none_or(|last| *last < end) {
                ends.push(end);
            }
            continue;
        }
        let Some(next) = stop
            .skip(mark.len_utf8())
            .eat(" ")
            .map(TextCursor::skip_two_spaces)
        else {
            continue;
        };
        let word = stop.previous_word();
        let abbreviated = word.len() == 1 || CITATION_WORDS.abbreviations.contains(word);
        // The dots of 2026. 7. 3. end nothing.
        let numeric = stop.previous_is(|c| c.is_ascii_digit()) && !next.next_is(char::is_uppercase);
        // A citation in brackets after the full stop belongs to the sentence before it.
        let bracket = next.skip_while(|c| "([`".contains(c));
        let trailing = later.first().filter(|cite| {
            bracket.offset > next.offset && cite.range.start < next.skip_while(|c| c != ')').offset
        });
        let end = match trailing {
            _ if later.first().is_some_and(|cite| cite.range.start <= at) => continue,
            Some(cite) if next.eat("([").is_some() => {
                TextCursor::new(row, cite.range.end)
                    .skip_while(|c| "`)].".contains(c))
                    .offset
            }
            _ if abbreviated
                || numeric
                || next.next_is(char::is_lowercase)
                    && later
                        .first()
                        .is_none_or(|cite| cite.range.start > bracket.offset) =>
            {
                continue;
            }
            _ => next.offset,
        };
        let splits_a_cite = later
            .iter()
            .take(2)
            .any(|cite| cite.range.start < end && end < cite.range.end);
        if ends.last().is_none_or(|last| *last < end) && !splits_a_cite {
            ends.push(end);
        }
    }
    ends
}

/// The end of the markers that follow a full stop, and so belong to its sentence: `.[1][2]` or `. 【F:a.md†L3】`.
/// `later` are the citations that end after the stop.
fn past_markers(after_stop: TextCursor, mut later: &[ParsedCitation]) -> Option<usize> {
    if later
        .first()
        .is_some_and(|cite| cite.range.start < after_stop.offset)
    {
        return None;
    }
    let mut end = after_stop;
    loop {
        let start = skip_spaces(end);
        let touches = start.offset == end.offset;
        let (next, is_cite) = match later.first() {
            Some(cite)
                if cite.range.start == start.offset
                    && (touches
                        || !start.next_is(char::is_alphanumeric)
                        || cite.target == CitationTarget::Unresolved) =>
            {
                (TextCursor::new(end.text, cite.range.end), true)
            }
            Some(cite)
                if touches
                    && start.eat("([【").is_some_and(|inside| {
                        inside.eat_optional("`").offset == cite.range.start
                    }) =>
            {
                (
                    TextCursor::new(end.text, cite.range.end)
                        .eat_optional("`")
                        .eat_optional(")]】"),
                    true,
                )
            }
            _ => {
                let Some(marker) = footnote_markers::parse_marker(start) else {
                    break;
                };
                let is_numbered = marker
                    .labels
                    .iter()
                    .all(footnote_markers::FootnoteLabel::is_numbered_source);
                let counts_parts = matches!(marker.style, MarkerStyle::Round | MarkerStyle::Sign)
                    && (!touches
                        || start.next_is_digit()
                            && start
                                .skip_back_while(|c| c == '.')
                                .previous_is(|c| c.is_ascii_digit()));
                if counts_parts || !is_numbered && !touches && marker.style != MarkerStyle::Caret {
                    break;
                }
                (TextCursor::new(end.text, marker.range.end), false)
            }
        };
        // In ". [1] says" and ". [1]에 따르면" the marker starts the next sentence.
        let starts_next = !touches
            && (next.next_is(char::is_alphanumeric)
                || skip_spaces(next).next_is(char::is_lowercase));
        let rest = &later[usize::from(is_cite)..];
        if starts_next
            || next.eat("(").is_some()
            || rest
                .first()
                .is_some_and(|cite| cite.range.start < next.offset)
        {
            break;
        }
        (end, later) = (next, rest);
    }
    if end.offset == after_stop.offset
        || skip_spaces(end).next_is(|c| c.is_lowercase() || ",;)".contains(c))
    {
        return None;
    }
    Some(end.offset)
}

/// The text of `range` with the citations cut out, and the brackets and words that only served them.
pub fn strip_citations(row: &str, range: Range<usize>, cites: &[ParsedCitation]) -> String {
    let mut text = String::new();
    let mut at = range.start;
    for cite in cites {
        let gap = &row[at.min(cite.range.start)..cite.range.start];
        if at == range.start || !joins(gap) || gap.contains([')', ']']) {
            text.push_str(gap);
        }
        let after = TextCursor::new(&row[..range.end], cite.range.end.min(range.end));
        at = cut(&mut text, after).offset;
    }
    text.push_str(&row[at.min(range.end)..range.end]);
    tidy_text(
        &vendor_markers::strip_wrapper_tags(&text),
        !cites.is_empty(),
    )
}

/// `text` without the punctuation at its ends. It is empty if no words are left, or only the lead-in to a citation.
pub fn tidy_text(text: &str, was_cited: bool) -> String {
    let mut text = text.trim_matches(|c: char| c.is_whitespace() || "|;,:—–―→".contains(c));
    if was_cited && let Some(arrow) = arrows(text).last().filter(|arrow| arrow.end == text.len()) {
        text = text[..arrow.start].trim_end();
    }
    let text = text
        .strip_prefix("- ")
        .unwrap_or(text)
        .trim_start_matches([')', ']', ';', ',', ' ']);
    let only_a_lead = CITATION_WORDS
        .lead_ins
        .iter()
        .any(|word| word.eq_ignore_ascii_case(text.trim_matches(['*', ':'])));
    if text.contains(char::is_alphanumeric) && !(was_cited && only_a_lead) {
        text.to_owned()
    } else {
        String::new()
    }
}

/// Like [`cut`], for a footnote marker. A word such as "from" before one is part of the claim, unless both stand
/// in brackets, as in "(see [1])".
pub fn cut_marker<'a>(text: &mut String, after: TextCursor<'a>) -> TextCursor<'a> {
    if after.eat(")]").is_some()
        || after.eat_word(&CITATION_WORDS.tails).is_some() && text.trim().is_empty()
    {
        return cut(text, after);
    }
    text.truncate(text.trim_end().len());
    // The comma of "[1], [2]" goes with the markers.
    match after.eat(",").map(skip_spaces) {
        Some(next) if footnote_markers::parse_marker(next).is_some() => next,
        _ => after,
    }
}

/// Takes a citation's opening marks off the end of `text`, and passes over its closing ones.
fn cut<'a>(text: &mut String, mut after: TextCursor<'a>) -> TextCursor<'a> {
    for _ in 0..4 {
        let end = TextCursor::new(text, text.len());
        let lead = end.skip_back_while(|c| " :*".contains(c));
        let named = CITATION_WORDS.lead_ins.iter().filter_map(|word| {
            let start = lead
                .offset
                .checked_sub(word.len())
                .filter(|start| text.is_char_boundary(*start))?;
            let whole = !TextCursor::new(text, start).previous_is(char::is_alphanumeric);
            (whole && text[start..lead.offset].eq_ignore_ascii_case(word)).then_some(start)
        });
        let length = named.min().map_or(end.offset, |start| {
            TextCursor::new(text, start)
                .skip_back_while(|c| c == '*')
                .offset
        });
        text.truncate(length);
        let pairs = [
            ("`", "`"),
            ("**", "**"),
            ("<", ">"),
            ("(", ")"),
            ("[", "]"),
            ("（", "）"),
            ("【", "】"),
        ];
        let Some((open, close)) = pairs
            .into_iter()
            .find(|(open, close)| text.ends_with(open) && after.rest().starts_with(close))
        else {
            break;
        };
        text.truncate(text.len() - open.len());
        after = after.skip(close.len());
        if open == "[" && after.eat("(").is_some() {
            // The text of the link was the citation, so its address goes too.
            after = after.skip_while(|c| c != ')').eat_optional(")");
        } else if open == "(" && text.ends_with(']') {
            unwrap_link_text(text);
        }
    }
    let tail = after
        .eat_word(&CITATION_WORDS.tails)
        .filter(|end| !end.next_is(char::is_alphanumeric));
    text.truncate(text.trim_end().len());
    tail.unwrap_or(after)
}

/// What is left of a link is `[words]`. They stay as text if they are a claim, and go if they only name the source.
pub fn unwrap_link_text(text: &mut String) {
    let close = text.len() - 1;
    let start = TextCursor::new(text, close).skip_back_while(|c| c != '[');
    if start.previous_is(|c| c == '[') {
        let (open, words) = (start.offset - 1, text[start.offset..close].to_owned());
        let stands_alone = text[..open].trim_end().ends_with('(')
            || words.split_whitespace().count() == 1
                && (words.contains('.') || words.parse::<u8>().is_ok());
        text.truncate(open);
        if !stands_alone {
            text.push_str(&words);
        }
    }
}

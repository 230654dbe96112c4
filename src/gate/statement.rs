//! Splits a row into statements, each with the citations that belong to it.

use std::ops::Range;

use super::cite::{self, Cite, Exists, Target};
use super::cursor::Cursor;
use super::lexicon::CITING;
use super::locator::spaces;
use super::marker::{self, Style};
use super::vendor;

#[derive(Clone, Debug, Default)]
pub struct Statement {
    pub text: String,
    pub cites: Vec<Cite>,
    /// Whether an arrow tied the citations to the text.
    pub pointed: bool,
}

/// `strict` is for rows that are meant to be evidence: there, whatever follows an arrow is a citation.
pub fn split(row: &str, strict: bool, exists: &mut Exists) -> Vec<Statement> {
    let mut cites = cite::find(row, exists);
    let arrows = arrows(row);
    if strict {
        // After an arrow, a file with a page or a section is a file with no line, which fails.
        if let Some(loose) = arrows.last().and_then(|arrow| cite::after_arrow(Cursor::new(row, arrow.end))) {
            cites.pop_if(|cite| cite.target == Target::Unresolved && cite.range.start == loose.range.start);
        }
        let cited_after = |arrow: &&Range<usize>| cites.last().is_some_and(|cite| cite.range.start >= arrow.end);
        let last = arrows.last().filter(|arrow| !cited_after(arrow));
        let loose = last.and_then(|arrow| cite::after_arrow(Cursor::new(row, arrow.end)));
        cites.extend(loose.filter(|loose| cites.last().is_none_or(|cite| cite.range.end <= loose.range.start)));
    }
    let pointed = pointed(row, &cites, &arrows);
    if pointed.is_empty() { inline(row, cites, strict) } else { pointed }
}

fn arrows(row: &str) -> Vec<Range<usize>> {
    let starts = row.match_indices(|c: char| c == '<' || !c.is_alphanumeric() && !c.is_ascii());
    starts.filter_map(|(at, _)| Some(at..Cursor::new(row, at).past(&CITING.arrows)?.at)).collect()
}

/// `claim ← citation, citation`, perhaps several times over.
fn pointed(row: &str, cites: &[Cite], arrows: &[Range<usize>]) -> Vec<Statement> {
    let first_from = |offset: usize| cites.partition_point(|cite| cite.range.start < offset);
    let before_next = arrows.iter().skip(1).map(|next| next.start).chain([row.len()]);
    let live = arrows.iter().zip(before_next).filter(|(arrow, limit)| first_from(arrow.end) < first_from(*limit));
    let live: Vec<_> = live.collect();
    let mut statements: Vec<Statement> = Vec::new();
    let mut start = 0;
    for (index, (arrow, limit)) in live.iter().enumerate() {
        let inner = &cites[first_from(start)..first_from(arrow.start)];
        let files: Vec<Cite> = inner.iter().filter(|cite| cite.target != Target::Url).cloned().collect();
        let mut own = &cites[first_from(arrow.end)..first_from(*limit)];
        if index + 1 < live.len() {
            own = &own
                [..1 + own.windows(2).take_while(|pair| joins(&row[pair[0].range.end..pair[1].range.start])).count()];
        }
        let text = without(row, start.min(arrow.start)..arrow.start, &files);
        start = own.last().map_or(arrow.end, |cite| cite.range.end);
        statements.push(Statement { text, cites: [&files, own].concat(), pointed: true });
    }
    // A quotation after the citation is offered as its text; any other remark is about the source.
    let tail = row[start..].trim_start_matches(|c: char| !c.is_alphanumeric() && !"\"“「".contains(c));
    if let Some(last) = statements.last_mut().filter(|_| tail.starts_with(['"', '“', '「'])) {
        last.text = format!("{} {}", last.text, tail.trim_end_matches(')')).trim().to_owned();
    }
    statements
}

fn joins(between: &str) -> bool {
    let word = between.trim_matches(|c: char| !c.is_alphanumeric());
    word.is_empty() || CITING.joiners.has(word)
}

/// Citations within the text: each belongs to its sentence, or in a table to its row.
fn inline(row: &str, mut cites: Vec<Cite>, strict: bool) -> Vec<Statement> {
    let has_file = cites.iter().any(|cite| matches!(cite.target, Target::File { .. }));
    cites.retain(|cite| cite.target != Target::Url || strict && !has_file || is_source(row, cite));
    let ends = if row.contains(" | ") || strict && cites.len() < 2 { Vec::new() } else { sentence_ends(row, &cites) };
    let mut statements: Vec<Statement> = Vec::new();
    let (mut start, mut rest) = (0, cites.as_slice());
    for end in ends.into_iter().chain([row.len()]) {
        let (own, later) = rest.split_at(rest.partition_point(|cite| cite.range.start < end));
        let text = without(row, start..end, own);
        match statements.last_mut() {
            Some(last) if text.is_empty() => last.cites.extend_from_slice(own),
            _ => statements.push(Statement { text, cites: own.to_vec(), pointed: false }),
        }
        (start, rest) = (end, later);
    }
    statements
}

/// A URL in brackets, in a link, in a cell or after "source:" is where a claim comes from. Any other is a value.
fn is_source(row: &str, url: &Cite) -> bool {
    let start = Cursor::new(row, url.range.start);
    let lead = start.run_back(|c| " :<".contains(c));
    lead.follows(|c| "([|".contains(c))
        || CITING.lead_ins.iter().any(|word| word.eq_ignore_ascii_case(lead.previous_word()))
}

fn sentence_ends(row: &str, cites: &[Cite]) -> Vec<usize> {
    let mut quoted = false;
    let mut ends = Vec::new();
    let mut later = cites;
    for (at, mark) in row.char_indices() {
        quoted ^= "\"“”「」".contains(mark);
        if quoted || !".!?。".contains(mark) {
            continue;
        }
        let stop = Cursor::new(row, at);
        later = &later[later.partition_point(|cite| cite.range.end <= at)..];
        if let Some(end) = past_markers(stop.skip(mark.len_utf8()), later) {
            if ends.last().is_none_or(|last| *last < end) {
                ends.push(end);
            }
            continue;
        }
        let Some(next) = stop.skip(mark.len_utf8()).eat(" ").map(Cursor::spaced) else { continue };
        let word = stop.previous_word();
        let abbreviated = word.len() == 1 || CITING.abbreviations.has(word);
        // The dots of 2026. 7. 3. end nothing.
        let numeric = stop.follows(|c| c.is_ascii_digit()) && !next.sees(char::is_uppercase);
        // A citation in brackets after the full stop belongs to the sentence before it.
        let bracket = next.run(|c| "([`".contains(c));
        let trailing =
            later.first().filter(|cite| bracket.at > next.at && cite.range.start < next.run(|c| c != ')').at);
        let end = match trailing {
            _ if later.first().is_some_and(|cite| cite.range.start <= at) => continue,
            Some(cite) if next.eat("([").is_some() => Cursor::new(row, cite.range.end).run(|c| "`)].".contains(c)).at,
            _ if abbreviated
                || numeric
                || next.sees(char::is_lowercase) && later.first().is_none_or(|cite| cite.range.start > bracket.at) =>
            {
                continue;
            }
            _ => next.at,
        };
        let splits_a_cite = later.iter().take(2).any(|cite| cite.range.start < end && end < cite.range.end);
        if ends.last().is_none_or(|last| *last < end) && !splits_a_cite {
            ends.push(end);
        }
    }
    ends
}

/// The end of the markers that follow a full stop, and so belong to its sentence: `.[1][2]` or `. 【F:a.md†L3】`.
/// `later` are the citations that end after the stop.
fn past_markers(after_stop: Cursor, mut later: &[Cite]) -> Option<usize> {
    if later.first().is_some_and(|cite| cite.range.start < after_stop.at) {
        return None;
    }
    let mut end = after_stop;
    loop {
        let start = spaces(end);
        let touches = start.at == end.at;
        let (next, is_cite) = match later.first() {
            Some(cite)
                if cite.range.start == start.at
                    && (touches || !start.sees(char::is_alphanumeric) || cite.target == Target::Unresolved) =>
            {
                (Cursor::new(end.text, cite.range.end), true)
            }
            Some(cite)
                if touches && start.eat("([【").is_some_and(|inside| inside.maybe("`").at == cite.range.start) =>
            {
                (Cursor::new(end.text, cite.range.end).maybe("`").maybe(")]】"), true)
            }
            _ => {
                let Some(marker) = marker::at(start) else { break };
                let is_numbered = marker.labels.iter().all(marker::Label::is_numbered_source);
                let counts_parts = matches!(marker.style, Style::Round | Style::Sign)
                    && (!touches || start.sees_digit() && start.run_back(|c| c == '.').follows(|c| c.is_ascii_digit()));
                if counts_parts || !is_numbered && !touches && marker.style != Style::Caret {
                    break;
                }
                (Cursor::new(end.text, marker.range.end), false)
            }
        };
        // In ". [1] says" and ". [1]에 따르면" the marker starts the next sentence.
        let starts_next = !touches && (next.sees(char::is_alphanumeric) || spaces(next).sees(char::is_lowercase));
        let rest = &later[usize::from(is_cite)..];
        if starts_next || next.eat("(").is_some() || rest.first().is_some_and(|cite| cite.range.start < next.at) {
            break;
        }
        (end, later) = (next, rest);
    }
    if end.at == after_stop.at || spaces(end).sees(|c| c.is_lowercase() || ",;)".contains(c)) {
        return None;
    }
    Some(end.at)
}

/// The text of `range` with the citations cut out, and the brackets and words that only served them.
pub fn without(row: &str, range: Range<usize>, cites: &[Cite]) -> String {
    let mut text = String::new();
    let mut at = range.start;
    for cite in cites {
        let gap = &row[at.min(cite.range.start)..cite.range.start];
        if at == range.start || !joins(gap) || gap.contains([')', ']']) {
            text.push_str(gap);
        }
        let after = Cursor::new(&row[..range.end], cite.range.end.min(range.end));
        at = cut(&mut text, after).at;
    }
    text.push_str(&row[at.min(range.end)..range.end]);
    tidied(&vendor::without_wrappers(&text), !cites.is_empty())
}

/// `text` without the punctuation at its ends. It is empty if no words are left, or only the lead-in to a citation.
pub fn tidied(text: &str, was_cited: bool) -> String {
    let mut text = text.trim_matches(|c: char| c.is_whitespace() || "|;,:—–―→".contains(c));
    if was_cited && let Some(arrow) = arrows(text).last().filter(|arrow| arrow.end == text.len()) {
        text = text[..arrow.start].trim_end();
    }
    let text = text.strip_prefix("- ").unwrap_or(text).trim_start_matches([')', ']', ';', ',', ' ']);
    let only_a_lead = CITING.lead_ins.iter().any(|word| word.eq_ignore_ascii_case(text.trim_matches(['*', ':'])));
    if text.contains(char::is_alphanumeric) && !(was_cited && only_a_lead) { text.to_owned() } else { String::new() }
}

/// Like [`cut`], for a footnote marker. A word such as "from" before one is part of the claim, unless both stand
/// in brackets, as in "(see [1])".
pub fn cut_marker<'a>(text: &mut String, after: Cursor<'a>) -> Cursor<'a> {
    if after.eat(")]").is_some() || after.past(&CITING.tails).is_some() && text.trim().is_empty() {
        return cut(text, after);
    }
    text.truncate(text.trim_end().len());
    // The comma of "[1], [2]" goes with the markers.
    match after.eat(",").map(spaces) {
        Some(next) if marker::at(next).is_some() => next,
        _ => after,
    }
}

/// Takes a citation's opening marks off the end of `text`, and passes over its closing ones.
fn cut<'a>(text: &mut String, mut after: Cursor<'a>) -> Cursor<'a> {
    for _ in 0..4 {
        let end = Cursor::new(text, text.len());
        let lead = end.run_back(|c| " :*".contains(c));
        let named = CITING.lead_ins.iter().filter_map(|word| {
            let start = lead.at.checked_sub(word.len()).filter(|start| text.is_char_boundary(*start))?;
            let whole = !Cursor::new(text, start).follows(char::is_alphanumeric);
            (whole && text[start..lead.at].eq_ignore_ascii_case(word)).then_some(start)
        });
        let length = named.min().map_or(end.at, |start| Cursor::new(text, start).run_back(|c| c == '*').at);
        text.truncate(length);
        let pairs = [("`", "`"), ("**", "**"), ("<", ">"), ("(", ")"), ("[", "]"), ("（", "）"), ("【", "】")];
        let Some((open, close)) =
            pairs.into_iter().find(|(open, close)| text.ends_with(open) && after.rest().starts_with(close))
        else {
            break;
        };
        text.truncate(text.len() - open.len());
        after = after.skip(close.len());
        if open == "[" && after.eat("(").is_some() {
            // The text of the link was the citation, so its address goes too.
            after = after.run(|c| c != ')').maybe(")");
        } else if open == "(" && text.ends_with(']') {
            unlink(text);
        }
    }
    let tail = after.past(&CITING.tails).filter(|end| !end.sees(char::is_alphanumeric));
    text.truncate(text.trim_end().len());
    tail.unwrap_or(after)
}

/// What is left of a link is `[words]`. They stay as text if they are a claim, and go if they only name the source.
pub fn unlink(text: &mut String) {
    let close = text.len() - 1;
    let start = Cursor::new(text, close).run_back(|c| c != '[');
    if start.follows(|c| c == '[') {
        let (open, words) = (start.at - 1, text[start.at..close].to_owned());
        let stands_alone = text[..open].trim_end().ends_with('(')
            || words.split_whitespace().count() == 1 && (words.contains('.') || words.parse::<u8>().is_ok());
        text.truncate(open);
        if !stands_alone {
            text.push_str(&words);
        }
    }
}

//! Cuts a line into clauses, so that in "A has 3, B has 5" each number keeps its own words.

use std::ops::Range;

use super::cues::{ContrastSide, Cue, CueMeaning, CueOccurrence, CueSet};
use super::fact::Fact;
use super::terms::{WeightedTerms, WordTerm};
use super::words::MEANING_LEXICON;
use crate::base::text::is_hangul;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::values::cursor::{TextCursor, is_letter};

/// A lead, such as "Lease:" or "[QA]", is at most this many bytes long.
const LONGEST_LEAD: usize = 60;

#[derive(Clone, Debug)]
pub struct LineClause {
    pub range: Range<usize>,
    /// Which sentence of the line it is in.
    pub sentence_index: usize,
    /// Whether it labels the rest of the line.
    pub is_lead_in: bool,
    /// Its words, without those that negate or take a side.
    pub topic_terms: WeightedTerms,
    pub is_negated: bool,
    pub contrast_sides: Vec<ContrastSide>,
}

/// `facts` are the values of `text`, in order.
pub fn split_clauses(
    text: &str,
    facts: &[Fact],
    words: &[WordTerm],
    cues: &[CueOccurrence],
) -> Vec<LineClause> {
    let mut cuts = marks(text, facts);
    for found in cues {
        match found.meaning {
            CueMeaning::Cue(Cue::EndsClause) => {
                cuts.push((found.range.end, ClauseBoundary::Clause))
            }
            CueMeaning::Cue(Cue::StartsClause) => {
                cuts.push((found.range.start, ClauseBoundary::Clause))
            }
            _ => {}
        }
    }
    cuts.sort_unstable();
    cuts.extend(between_rivals(text, facts, &cuts));
    cuts.push((text.len(), ClauseBoundary::Clause));
    cuts.sort_unstable();

    let mut clauses: Vec<LineClause> = Vec::new();
    let (mut start, mut sentence) = (0, 0);
    for (end, cut) in cuts {
        if text[start..end].contains(char::is_alphanumeric) {
            let is_lead = cut == ClauseBoundary::Lead
                && clauses.iter().all(|clause| clause.is_lead_in)
                && end <= LONGEST_LEAD;
            clauses.push(clause(start..end, sentence, is_lead, words, cues));
            start = end;
        }
        sentence += usize::from(cut == ClauseBoundary::Sentence);
    }
    match clauses.last_mut() {
        Some(last) => last.range.end = text.len(),
        None => clauses.push(clause(0..text.len(), 0, false, words, cues)),
    }
    clauses
}

fn clause(
    range: Range<usize>,
    sentence: usize,
    is_lead: bool,
    words: &[WordTerm],
    cues: &[CueOccurrence],
) -> LineClause {
    let inside: Vec<&CueOccurrence> = cues
        .iter()
        .filter(|found| range.contains(&found.range.start))
        .collect();
    let mut negations: Vec<usize> = inside
        .iter()
        .filter(|found| found.meaning == CueMeaning::Cue(Cue::Not))
        .map(|found| found.range.start)
        .collect();
    negations.dedup();
    let sides = inside.iter().filter_map(|found| match found.meaning {
        CueMeaning::Side(side) => Some(side),
        CueMeaning::Cue(_) => None,
    });
    let is_polar = |word: &WordTerm| {
        let mut polar = inside.iter().filter(|found| {
            matches!(
                found.meaning,
                CueMeaning::Side(_) | CueMeaning::Cue(Cue::Not)
            )
        });
        // Of a Korean compound such as 부가세포함, the start is still the topic.
        polar.any(|found| {
            found.range.start <= word.range.start + 3 && word.range.start < found.range.end
        })
    };
    let topic = words
        .iter()
        .filter(|word| range.contains(&word.range.start) && !is_polar(word));
    let topic = topic.map(|word| (word.term, word.weight)).collect();
    LineClause {
        sentence_index: sentence,
        is_lead_in: is_lead,
        topic_terms: topic,
        is_negated: negations.len() % 2 == 1,
        contrast_sides: sides.collect(),
        range,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum ClauseBoundary {
    Lead,
    Sentence,
    Clause,
}

/// The cuts that punctuation makes.
fn marks(text: &str, facts: &[Fact]) -> Vec<(usize, ClauseBoundary)> {
    let mut cuts = Vec::new();
    let mut later = facts;
    for (offset, mark) in text
        .char_indices()
        .filter(|(_, c)| !is_letter(*c) && !c.is_numeric() && *c != ' ')
    {
        later = &later[later.partition_point(|fact| fact.span.range.end <= offset)..];
        if later
            .first()
            .is_some_and(|fact| fact.span.range.start <= offset)
        {
            continue;
        }
        let (at, end) = (TextCursor::new(text, offset), offset + mark.len_utf8());
        let after = TextCursor::new(text, end);
        let spaced = at.previous_is(|c| c == ' ') && after.next_is(|c| c == ' ');
        let ends_word = !after.skip_while(|c| c == '*').next_is(|c| c != ' ');
        let cut = match mark {
            '.' if after.next_is(|c| c == '*') && ends_word => ClauseBoundary::Lead,
            '?' if ends_word && offset < LONGEST_LEAD && !after.rest().contains(['.', '?']) => {
                ClauseBoundary::Lead
            }
            '.' | '!' | '?' | '。'
                if ends_word && !CITATION_WORDS.abbreviations.contains(at.previous_word()) =>
            {
                ClauseBoundary::Sentence
            }
            ':' | ']' | '|' => ClauseBoundary::Lead,
            '-' | '–' | '—' if spaced => ClauseBoundary::Lead,
            ',' | ';' => ClauseBoundary::Clause,
            '/' | '+' | '·' if spaced => ClauseBoundary::Clause,
            // In "7월(247건)" the bracket goes on with its clause. In "212건 (7월 247건)" it starts another.
            '(' if brackets_own_clause(after, later) => ClauseBoundary::Clause,
            ')' if !after.next_is(is_hangul) && !after.eat_optional(" ").next_is_digit() => {
                ClauseBoundary::Clause
            }
            _ => continue,
        };
        cuts.push((end, cut));
    }
    cuts
}

/// Whether the brackets that open before `inside` hold words as well as a value.
fn brackets_own_clause(inside: TextCursor, later: &[Fact]) -> bool {
    let close = inside.skip_while(|c| c != ')');
    let values = later
        .iter()
        .take_while(|fact| fact.span.range.start < close.offset);
    let lengths: Vec<usize> = values
        .filter(|fact| !fact.kind.is_label())
        .map(|fact| fact.span.range.len())
        .collect();
    let is_negated = CueSet::from_text(inside.text_until(close)).has(Cue::Not);
    let is_remark = lengths.is_empty() && inside.text_until(close).contains(' ');
    is_negated
        || is_remark
        || !lengths.is_empty() && close.offset - inside.offset > lengths.iter().sum::<usize>() + 4
}

/// Cuts between two values of one kind that nothing parts, as in "심각 2 보통 5" or "3 in May and 5 in June".
fn between_rivals(
    text: &str,
    facts: &[Fact],
    cuts: &[(usize, ClauseBoundary)],
) -> Vec<(usize, ClauseBoundary)> {
    let stated: Vec<&Fact> = facts
        .iter()
        .filter(|fact| !fact.kind.is_label() && fact.needs_source())
        .collect();
    let mut more = Vec::new();
    for (index, second) in stated.iter().enumerate() {
        let clause_start =
            cuts[..cuts.partition_point(|(at, _)| *at <= second.span.range.start)].last();
        let clause_start = clause_start.map_or(0, |(at, _)| *at);
        let mut earlier = stated[..index]
            .iter()
            .rev()
            .take_while(|first| first.span.range.start >= clause_start);
        let Some(first) = earlier.find(|first| first.is_same_kind_as(second)) else {
            continue;
        };
        let gap = first.span.range.end..second.span.range.start;
        if !text[gap.clone()].contains(|c: char| c.is_alphanumeric() || "→>".contains(c)) {
            continue;
        }
        let starts = text[gap.clone()]
            .match_indices(' ')
            .map(|(at, _)| gap.start + at + 1);
        let joiner = starts.rev().find(|at| {
            TextCursor::new(text, *at)
                .eat_word(&MEANING_LEXICON.joiners)
                .is_some()
        });
        let words_follow =
            !text[clause_start..first.span.range.start].contains(char::is_alphabetic);
        let cut = if words_follow {
            gap.end
        } else {
            TextCursor::new(text, gap.start)
                .skip_while(|c| c != ' ')
                .offset
                .min(gap.end)
        };
        more.push((joiner.unwrap_or(cut), ClauseBoundary::Clause));
    }
    more
}

//! Cuts a line into clauses, so that in "A has 3, B has 5" each number keeps its own words.

use std::ops::Range;

use super::cues::{Cue, Cues, Found, Sense, Side};
use super::fact::Fact;
use super::terms::{Terms, Word};
use super::words::MEANING;
use crate::gate::cursor::{Cursor, is_letter};
use crate::gate::lexicon::CITING;
use crate::model::text::is_hangul;

/// A lead, such as "Lease:" or "[QA]", is at most this many bytes long.
const LONGEST_LEAD: usize = 60;

#[derive(Clone, Debug)]
pub struct Clause {
    pub range: Range<usize>,
    /// Which sentence of the line it is in.
    pub sentence: usize,
    /// Whether it labels the rest of the line.
    pub is_lead: bool,
    /// Its words, without those that negate or take a side.
    pub topic: Terms,
    pub negated: bool,
    pub sides: Vec<Side>,
}

/// `facts` are the values of `text`, in order.
pub fn split(text: &str, facts: &[Fact], words: &[Word], cues: &[Found]) -> Vec<Clause> {
    let mut cuts = marks(text, facts);
    for found in cues {
        match found.sense {
            Sense::Cue(Cue::EndsClause) => cuts.push((found.range.end, Cut::Clause)),
            Sense::Cue(Cue::StartsClause) => cuts.push((found.range.start, Cut::Clause)),
            _ => {}
        }
    }
    cuts.sort_unstable();
    cuts.extend(between_rivals(text, facts, &cuts));
    cuts.push((text.len(), Cut::Clause));
    cuts.sort_unstable();

    let mut clauses: Vec<Clause> = Vec::new();
    let (mut start, mut sentence) = (0, 0);
    for (end, cut) in cuts {
        if text[start..end].contains(char::is_alphanumeric) {
            let is_lead = cut == Cut::Lead && clauses.iter().all(|clause| clause.is_lead) && end <= LONGEST_LEAD;
            clauses.push(clause(start..end, sentence, is_lead, words, cues));
            start = end;
        }
        sentence += usize::from(cut == Cut::Sentence);
    }
    match clauses.last_mut() {
        Some(last) => last.range.end = text.len(),
        None => clauses.push(clause(0..text.len(), 0, false, words, cues)),
    }
    clauses
}

fn clause(range: Range<usize>, sentence: usize, is_lead: bool, words: &[Word], cues: &[Found]) -> Clause {
    let inside: Vec<&Found> = cues.iter().filter(|found| range.contains(&found.range.start)).collect();
    let mut negations: Vec<usize> =
        inside.iter().filter(|found| found.sense == Sense::Cue(Cue::Not)).map(|found| found.range.start).collect();
    negations.dedup();
    let sides = inside.iter().filter_map(|found| match found.sense {
        Sense::Side(side) => Some(side),
        Sense::Cue(_) => None,
    });
    let is_polar = |word: &Word| {
        let mut polar = inside.iter().filter(|found| matches!(found.sense, Sense::Side(_) | Sense::Cue(Cue::Not)));
        // Of a Korean compound such as 부가세포함, the start is still the topic.
        polar.any(|found| found.range.start <= word.range.start + 3 && word.range.start < found.range.end)
    };
    let topic = words.iter().filter(|word| range.contains(&word.range.start) && !is_polar(word));
    let topic = topic.map(|word| (word.term, word.weight)).collect();
    Clause { sentence, is_lead, topic, negated: negations.len() % 2 == 1, sides: sides.collect(), range }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    Lead,
    Sentence,
    Clause,
}

/// The cuts that punctuation makes.
fn marks(text: &str, facts: &[Fact]) -> Vec<(usize, Cut)> {
    let mut cuts = Vec::new();
    let mut later = facts;
    for (offset, mark) in text.char_indices().filter(|(_, c)| !is_letter(*c) && !c.is_numeric() && *c != ' ') {
        later = &later[later.partition_point(|fact| fact.spot.range.end <= offset)..];
        if later.first().is_some_and(|fact| fact.spot.range.start <= offset) {
            continue;
        }
        let (at, end) = (Cursor::new(text, offset), offset + mark.len_utf8());
        let after = Cursor::new(text, end);
        let spaced = at.follows(|c| c == ' ') && after.sees(|c| c == ' ');
        let ends_word = !after.run(|c| c == '*').sees(|c| c != ' ');
        let cut = match mark {
            '.' if after.sees(|c| c == '*') && ends_word => Cut::Lead,
            '?' if ends_word && offset < LONGEST_LEAD && !after.rest().contains(['.', '?']) => Cut::Lead,
            '.' | '!' | '?' | '。' if ends_word && !CITING.abbreviations.has(at.previous_word()) => Cut::Sentence,
            ':' | ']' | '|' => Cut::Lead,
            '-' | '–' | '—' if spaced => Cut::Lead,
            ',' | ';' => Cut::Clause,
            '/' | '+' | '·' if spaced => Cut::Clause,
            // In "7월(247건)" the bracket goes on with its clause. In "212건 (7월 247건)" it starts another.
            '(' if brackets_own_clause(after, later) => Cut::Clause,
            ')' if !after.sees(is_hangul) && !after.maybe(" ").sees_digit() => Cut::Clause,
            _ => continue,
        };
        cuts.push((end, cut));
    }
    cuts
}

/// Whether the brackets that open before `inside` hold words as well as a value.
fn brackets_own_clause(inside: Cursor, later: &[Fact]) -> bool {
    let close = inside.run(|c| c != ')');
    let values = later.iter().take_while(|fact| fact.spot.range.start < close.at);
    let lengths: Vec<usize> = values.filter(|fact| !fact.kind.is_label()).map(|fact| fact.spot.range.len()).collect();
    let is_negated = Cues::of(inside.up_to(close)).has(Cue::Not);
    let is_remark = lengths.is_empty() && inside.up_to(close).contains(' ');
    is_negated || is_remark || !lengths.is_empty() && close.at - inside.at > lengths.iter().sum::<usize>() + 4
}

/// Cuts between two values of one kind that nothing parts, as in "심각 2 보통 5" or "3 in May and 5 in June".
fn between_rivals(text: &str, facts: &[Fact], cuts: &[(usize, Cut)]) -> Vec<(usize, Cut)> {
    let stated: Vec<&Fact> = facts.iter().filter(|fact| !fact.kind.is_label() && fact.is_demanded()).collect();
    let mut more = Vec::new();
    for (index, second) in stated.iter().enumerate() {
        let clause_start = cuts[..cuts.partition_point(|(at, _)| *at <= second.spot.range.start)].last();
        let clause_start = clause_start.map_or(0, |(at, _)| *at);
        let mut earlier = stated[..index].iter().rev().take_while(|first| first.spot.range.start >= clause_start);
        let Some(first) = earlier.find(|first| first.is_like(second)) else { continue };
        let gap = first.spot.range.end..second.spot.range.start;
        if !text[gap.clone()].contains(|c: char| c.is_alphanumeric() || "→>".contains(c)) {
            continue;
        }
        let starts = text[gap.clone()].match_indices(' ').map(|(at, _)| gap.start + at + 1);
        let joiner = starts.rev().find(|at| Cursor::new(text, *at).past(&MEANING.joiners).is_some());
        let words_follow = !text[clause_start..first.spot.range.start].contains(char::is_alphabetic);
        let cut = if words_follow { gap.end } else { Cursor::new(text, gap.start).run(|c| c != ' ').at.min(gap.end) };
        more.push((joiner.unwrap_or(cut), Cut::Clause));
    }
    more
}

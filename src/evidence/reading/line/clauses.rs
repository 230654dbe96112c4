//! Cuts a line into clauses, so that in "A has 3, B has 5" each number keeps its own words.
//!
//! A clause ends at punctuation, at a word such as "but" or 했고, and between two values of the
//! same kind.

use std::ops::Range;

use crate::base::text::is_hangul;
use crate::evidence::lexicon::CITATION_WORDS;
use crate::evidence::reading::cues::{ContrastSide, Cue, CueMeaning, CueOccurrence, CueSet};
use crate::evidence::reading::fact::Fact;
use crate::evidence::reading::terms::WordTerm;
use crate::evidence::reading::weighted_terms::WeightedTerms;
use crate::evidence::reading::words::MEANING_LEXICON;
use crate::evidence::values::cursor::{TextCursor, is_letter};

/// A lead-in, such as "Lease:" or "[QA]", ends within this many bytes of the line's start.
const MAX_LEAD_IN_BYTES: usize = 60;
/// Brackets with at most this many bytes beside their values have no words of their own.
const MAX_BYTES_BESIDE_VALUES: usize = 4;
const HANGUL_SYLLABLE_BYTES: usize = 3;

#[derive(Clone, Debug)]
pub struct LineClause {
    pub range: Range<usize>,
    /// Which sentence of the line the clause is in.
    pub sentence_index: usize,
    /// Whether the clause labels the rest of the line, as "Lease:" does.
    pub is_lead_in: bool,
    /// The clause's words, without those that negate or take a side of a contrast.
    pub topic_terms: WeightedTerms,
    pub is_negated: bool,
    pub contrast_sides: Vec<ContrastSide>,
}

/// A place where a clause ends.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cut {
    offset: usize,
    kind: CutKind,
}

/// What a cut ends. Of several cuts at one offset, the kind that is listed first applies first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CutKind {
    /// A lead-in if it is at the start of the line, and otherwise a clause.
    LeadIn,
    Sentence,
    Clause,
}

impl Cut {
    fn clause(offset: usize) -> Self {
        Self {
            offset,
            kind: CutKind::Clause,
        }
    }
}

/// Returns at least one clause. `facts`, `words` and `cues` are those of `text`, in order.
pub fn split_clauses(
    text: &str,
    facts: &[Fact],
    words: &[WordTerm],
    cues: &[CueOccurrence],
) -> Vec<LineClause> {
    let mut clauses: Vec<LineClause> = Vec::new();
    let mut start = 0;
    let mut sentence_index = 0;
    for cut in find_cuts(text, facts, cues) {
        if text[start..cut.offset].contains(char::is_alphanumeric) {
            let is_lead_in = cut.kind == CutKind::LeadIn
                && cut.offset <= MAX_LEAD_IN_BYTES
                && clauses.iter().all(|clause| clause.is_lead_in);
            clauses.push(LineClause {
                sentence_index,
                is_lead_in,
                ..read_clause(start..cut.offset, words, cues)
            });
            start = cut.offset;
        }
        if cut.kind == CutKind::Sentence {
            sentence_index += 1;
        }
    }

    match clauses.last_mut() {
        Some(last) => last.range.end = text.len(),
        None => clauses.push(read_clause(0..text.len(), words, cues)),
    }
    clauses
}

/// Reads the topic, negation and contrasts of `range`, as a plain clause of the first sentence.
fn read_clause(range: Range<usize>, words: &[WordTerm], cues: &[CueOccurrence]) -> LineClause {
    let mut polar_cues = Vec::new();
    let mut negation_starts = Vec::new();
    let mut contrast_sides = Vec::new();
    for cue in cues.iter().filter(|cue| range.contains(&cue.range.start)) {
        match cue.meaning {
            CueMeaning::Cue(Cue::Not) => negation_starts.push(cue.range.start),
            CueMeaning::Side(side) => contrast_sides.push(side),
            CueMeaning::Cue(_) => continue,
        }
        polar_cues.push(cue);
    }
    // Two spellings that match at one place are one negation.
    negation_starts.dedup();

    let topic_terms = words
        .iter()
        .filter(|word| range.contains(&word.range.start))
        .filter(|word| !polar_cues.iter().any(|cue| is_cue_word(word, cue)))
        .map(|word| (word.term, word.weight))
        .collect();
    LineClause {
        range,
        sentence_index: 0,
        is_lead_in: false,
        topic_terms,
        is_negated: negation_starts.len() % 2 == 1,
        contrast_sides,
    }
}

/// Whether `cue` takes up `word`. A Korean compound that only ends in a cue, such as 부가세포함,
/// still names a topic.
fn is_cue_word(word: &WordTerm, cue: &CueOccurrence) -> bool {
    cue.range.start <= word.range.start + HANGUL_SYLLABLE_BYTES && word.range.start < cue.range.end
}

/// Returns all the cuts in order. The last one is at the end of `text`.
fn find_cuts(text: &str, facts: &[Fact], cues: &[CueOccurrence]) -> Vec<Cut> {
    let mut cuts = cuts_at_punctuation(text, facts);
    for cue in cues {
        match cue.meaning {
            CueMeaning::Cue(Cue::EndsClause) => cuts.push(Cut::clause(cue.range.end)),
            CueMeaning::Cue(Cue::StartsClause) => cuts.push(Cut::clause(cue.range.start)),
            _ => {}
        }
    }
    cuts.sort_unstable();

    cuts.extend(cuts_between_rivals(text, facts, &cuts));
    cuts.push(Cut::clause(text.len()));
    cuts.sort_unstable();
    cuts
}

fn cuts_at_punctuation(text: &str, facts: &[Fact]) -> Vec<Cut> {
    let mut cuts = Vec::new();
    let mut later_facts = facts;
    for (offset, mark) in text.char_indices() {
        if is_letter(mark) || mark.is_numeric() || mark == ' ' {
            continue;
        }
        let passed = later_facts.partition_point(|fact| fact.span.range.end <= offset);
        later_facts = &later_facts[passed..];
        let is_inside_value = later_facts
            .first()
            .is_some_and(|fact| fact.span.range.start <= offset);
        if !is_inside_value
            && let Some(kind) = cut_after_mark(TextCursor::new(text, offset), mark, later_facts)
        {
            cuts.push(Cut {
                offset: offset + mark.len_utf8(),
                kind,
            });
        }
    }
    cuts
}

/// Returns what `mark`, the character at the cursor, ends.
fn cut_after_mark(at: TextCursor, mark: char, later_facts: &[Fact]) -> Option<CutKind> {
    let after = at.skip(mark.len_utf8());
    let is_spaced = at.previous_is(|c| c == ' ') && after.next_is(|c| c == ' ');
    let ends_word = after
        .skip_while(|c| c == '*')
        .peek()
        .is_none_or(|c| c == ' ');

    match mark {
        // "**Pricing.** It costs $24"
        '.' if ends_word && after.next_is(|c| c == '*') => Some(CutKind::LeadIn),
        // "Budget? $5,000"
        '?' if ends_word && at.offset < MAX_LEAD_IN_BYTES && !after.rest().contains(['.', '?']) => {
            Some(CutKind::LeadIn)
        }
        '.' | '!' | '?' | '。'
            if ends_word && !CITATION_WORDS.abbreviations.contains(at.previous_word()) =>
        {
            Some(CutKind::Sentence)
        }
        ':' | ']' | '|' => Some(CutKind::LeadIn),
        '-' | '–' | '—' if is_spaced => Some(CutKind::LeadIn),
        ',' | ';' => Some(CutKind::Clause),
        '/' | '+' | '·' if is_spaced => Some(CutKind::Clause),
        '(' if brackets_hold_clause(after, later_facts) => Some(CutKind::Clause),
        // A particle or a number after the bracket goes on with the clause.
        ')' if !after.next_is(is_hangul) && !after.eat_optional(" ").next_is_digit() => {
            Some(CutKind::Clause)
        }
        _ => None,
    }
}

/// Whether the brackets that open before `inside` hold a negation, a remark, or words as well as a
/// value. Those of "212건 (7월 247건)" hold a clause, and those of "7월(247건)" do not.
fn brackets_hold_clause(inside: TextCursor, later_facts: &[Fact]) -> bool {
    let close = inside.skip_while(|c| c != ')');
    let content = inside.text_until(close);
    if CueSet::from_text(content).has(Cue::Not) {
        return true;
    }

    let value_bytes: usize = later_facts
        .iter()
        .take_while(|fact| fact.span.range.start < close.offset)
        .filter(|fact| !fact.kind.is_label())
        .map(|fact| fact.span.range.len())
        .sum();
    if value_bytes == 0 {
        return content.contains(' ');
    }
    content.len() > value_bytes + MAX_BYTES_BESIDE_VALUES
}

/// Returns cuts between values of one kind that none of the sorted `cuts` separates, as in
/// "심각 2 보통 5" or "3 in May and 5 in June".
fn cuts_between_rivals(text: &str, facts: &[Fact], cuts: &[Cut]) -> Vec<Cut> {
    let stated_facts: Vec<&Fact> = facts
        .iter()
        .filter(|fact| !fact.kind.is_label() && fact.needs_source())
        .collect();

    let mut new_cuts = Vec::new();
    for (index, second) in stated_facts.iter().enumerate() {
        let second_start = second.span.range.start;
        let earlier_cuts = &cuts[..cuts.partition_point(|cut| cut.offset <= second_start)];
        let clause_start = earlier_cuts.last().map_or(0, |cut| cut.offset);
        let rival = stated_facts[..index]
            .iter()
            .rev()
            .take_while(|first| first.span.range.start >= clause_start)
            .find(|first| first.is_same_kind_as(second));
        let Some(first) = rival else {
            continue;
        };

        // With no word or arrow between them, as in "3~5", the two values belong together.
        let gap = first.span.range.end..second_start;
        if text[gap.clone()].contains(|c: char| c.is_alphanumeric() || "→>".contains(c)) {
            let before_first = &text[clause_start..first.span.range.start];
            new_cuts.push(Cut::clause(cut_offset_in_gap(text, gap, before_first)));
        }
    }
    new_cuts
}

/// Returns where to cut the `gap` between two values. `before_first` is the text of the clause up
/// to the first value.
fn cut_offset_in_gap(text: &str, gap: Range<usize>, before_first: &str) -> usize {
    // "3 in May | and 5 in June"
    for (space, _) in text[gap.clone()].rmatch_indices(' ') {
        let word = TextCursor::new(text, gap.start + space + 1);
        if word.next_is_word(&MEANING_LEXICON.joiners) {
            return word.offset;
        }
    }
    // "2 severe | 5 minor"
    if !before_first.contains(char::is_alphabetic) {
        return gap.end;
    }
    // "심각 2 | 보통 5"
    let first_word_end = TextCursor::new(text, gap.start).skip_while(|c| c != ' ');
    first_word_end.offset.min(gap.end)
}

//! Finds a claim that differs from its source in little but a negation or an opposite: "included" for "excluded".

use std::rc::Rc;

use crate::evidence::reading::{
    ChangeEnd, Cue, CueSet, Fact, LineClause, ParsedLine, Term, WeightedTerms,
};

/// The share of each clause's words that the other side must have, for the two to be about the same thing.
const SAME_TOPIC: f32 = 0.6;
/// A bare "not" needs more agreement, since it may negate the very word that differs.
const SAME_BUT_NOT: f32 = 0.75;

/// What each word counts that the two clauses themselves share, beside the shares of their sentences.
const OWN_WORDS: f32 = 0.1;

/// The clause of a source that says the opposite of a clause of the claim.
pub struct OppositeClause<'a> {
    pub line: &'a Rc<ParsedLine>,
    pub clause: &'a LineClause,
}

pub fn find_opposite_clause<'a>(
    claim: &'a ParsedLine,
    lines: &'a [Rc<ParsedLine>],
) -> Option<OppositeClause<'a>> {
    // "The other orders did not fail" is about other things than "these orders failed".
    let is_about_the_rest = |own: &LineClause| {
        own.is_negated && CueSet::from_text(&claim.text[own.range.clone()]).has(Cue::Others)
    };
    // A cell's few words are too little to tell what a bare "not" is about.
    let needs_contrast = !claim.cells.is_empty();
    claim
        .clauses
        .iter()
        .filter(|own| !is_about_the_rest(own))
        .find_map(|own| {
            let own_terms = around(claim, own);
            let topic = topic(claim, own);
            let mut scored: Vec<(f32, bool, &Rc<ParsedLine>, &LineClause)> = Vec::new();
            for line in lines
                .iter()
                .filter(|line| !line.is_header && topic.overlap(&line.terms) > 0.0)
            {
                // "Fix: crash on start" agrees with "it no longer crashes on start".
                let is_mended = (line.cues.has(Cue::Fixed)
                    || line.context_terms.contains(Term::for_word_fix()))
                    && !claim.cues.has(Cue::Fixed);

                for other in line
                    .clauses
                    .iter()
                    .filter(|other| !is_label_of_a_denial(line, other))
                {
                    let others = self::topic(line, other);
                    let (forth, back) = (
                        topic.fraction_found_in(&around(line, other)),
                        others.fraction_found_in(&own_terms),
                    );
                    let shared = topic.overlap(&others);
                    if shared > 0.5 && forth.max(back) >= SAME_TOPIC {
                        let needed = if shares_contrast(own, other) {
                            SAME_TOPIC
                        } else {
                            SAME_BUT_NOT
                        };
                        // One shared word is too little, if only the headings above the claim have the rest.
                        let is_enough =
                            shared > 1.0 || others.fraction_found_in(&claim.terms) >= 0.5;
                        let is_same = forth.min(back) >= 0.4
                            && forth.max(back) >= needed
                            && (shares_contrast(own, other)
                                || forth >= needed && back >= 0.5 && is_enough && !needs_contrast);
                        let disagrees = is_same
                            && disagree(own, other)
                            && !(is_mended && own.is_negated != other.is_negated);
                        scored.push((forth + back + shared * OWN_WORDS, disagrees, line, other));
                    }
                }
            }
            // If a clause that agrees is about as near, the claim rests on that one.
            let best = |disagrees: bool| {
                scored
                    .iter()
                    .filter(|one| one.1 == disagrees)
                    .max_by(|a, b| a.0.total_cmp(&b.0))
            };
            let (score, _, line, other) = best(true)?;
            let agreeing = best(false).map_or(0.0, |(score, ..)| *score);
            if *score > agreeing + 0.15 {
                Some(OppositeClause {
                    line,
                    clause: other,
                })
            } else {
                None
            }
        })
}

/// The two ends of a change that goes the other way than the claim's own words say, as in "rose from 120 to 50".
pub fn find_backwards_change(claim: &ParsedLine) -> Option<(&Fact, &Fact)> {
    claim.facts.windows(2).find_map(|pair| {
        let (old, new) = (&*pair[0], &*pair[1]);
        let is_change = (old.change_end, new.change_end)
            == (Some(ChangeEnd::Old), Some(ChangeEnd::New))
            && old.is_same_kind_as(new);
        if !is_change || old.cell.is_some() {
            return None;
        }
        let (from, to) = old.quantity.zip(new.quantity)?;
        let cues = old.near_cues.union(new.near_cues);
        let is_plain = !old.sentence_cues.has(Cue::Not)
            && old.sentence_cues.has(Cue::Rise) != old.sentence_cues.has(Cue::Fall);
        // In "from 5 to 1.2 million" and below zero, the figures alone do not tell the direction.
        let is_comparable = from.scale == to.scale && from.number > 0.0 && to.number > 0.0;
        let said = if to.in_unit_of(&from) > from.number {
            Cue::Fall
        } else {
            Cue::Rise
        };
        if is_plain && is_comparable && cues.has(said) {
            Some((old, new))
        } else {
            None
        }
    })
}

/// Whether `clause` only names what the rest of its line denies, as in "bike shed - not this year".
fn is_label_of_a_denial(line: &ParsedLine, clause: &LineClause) -> bool {
    let next = line
        .clauses
        .iter()
        .find(|other| other.range.start >= clause.range.end);
    clause.is_lead_in
        && !clause.is_negated
        && clause.contrast_sides.is_empty()
        && next.is_some_and(|next| next.is_negated)
}

/// A clause's words, with those of the label before it if it has none, as in "SSO: included".
fn topic(line: &ParsedLine, clause: &LineClause) -> WeightedTerms {
    let before = line
        .clauses
        .iter()
        .take_while(|other| other.range.start < clause.range.start)
        .last();
    match before {
        Some(label) if label.is_lead_in && clause.topic_terms.total_weight() == 0.0 => {
            label.topic_terms.clone()
        }
        _ => clause.topic_terms.clone(),
    }
}

/// The words of a clause's sentence and of the headings above it.
fn around(line: &ParsedLine, clause: &LineClause) -> WeightedTerms {
    let sentence = line
        .clauses
        .iter()
        .filter(|other| other.sentence_index == clause.sentence_index || other.is_lead_in);
    sentence
        .flat_map(|other| other.topic_terms.iter())
        .chain(line.context_terms.iter())
        .collect()
}

fn shares_contrast(own: &LineClause, other: &LineClause) -> bool {
    own.contrast_sides.iter().any(|side| {
        other
            .contrast_sides
            .iter()
            .any(|others| others.contrast_index == side.contrast_index)
    })
}

/// "Not included" agrees with "excluded".
fn disagree(own: &LineClause, other: &LineClause) -> bool {
    let negated = own.is_negated != other.is_negated;
    if !shares_contrast(own, other) {
        // "Unavailable" may be the other side's "not there".
        let hides_a_not =
            |clause: &LineClause| clause.contrast_sides.iter().any(|side| !side.is_positive);
        return negated && !hides_a_not(own) && !hides_a_not(other);
    }
    own.contrast_sides.iter().any(|side| {
        let same: Vec<bool> = other
            .contrast_sides
            .iter()
            .filter(|one| one.contrast_index == side.contrast_index)
            .map(|one| one.is_positive)
            .collect();
        let is_mixed = own.contrast_sides.iter().any(|one| {
            one.contrast_index == side.contrast_index && one.is_positive != side.is_positive
        });
        !same.is_empty()
            && !is_mixed
            && same.iter().all(|yes| (*yes != side.is_positive) != negated)
    })
}

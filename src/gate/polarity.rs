//! Finds a claim that differs from its source in little but a negation or an opposite: "included" for "excluded".

use std::rc::Rc;

use super::reading::{Age, Clause, Cue, Cues, Fact, Line, Term, Terms};

/// The share of each clause's words that the other side must have, for the two to be about the same thing.
const SAME_TOPIC: f32 = 0.6;
/// A bare "not" needs more agreement, since it may negate the very word that differs.
const SAME_BUT_NOT: f32 = 0.75;

/// What each word counts that the two clauses themselves share, beside the shares of their sentences.
const OWN_WORDS: f32 = 0.1;

/// The clause of a source that says the opposite of a clause of the claim.
pub struct Opposite<'a> {
    pub line: &'a Rc<Line>,
    pub other: &'a Clause,
}

pub fn opposite<'a>(claim: &'a Line, lines: &'a [Rc<Line>]) -> Option<Opposite<'a>> {
    // "The other orders did not fail" is about other things than "these orders failed".
    let is_about_the_rest = |own: &Clause| own.negated && Cues::of(&claim.text[own.range.clone()]).has(Cue::Others);
    // A cell's few words are too little to tell what a bare "not" is about.
    let needs_contrast = !claim.cells.is_empty();
    claim.clauses.iter().filter(|own| !is_about_the_rest(own)).find_map(|own| {
        let own_terms = around(claim, own);
        let topic = topic(claim, own);
        let mut scored: Vec<(f32, bool, &Rc<Line>, &Clause)> = Vec::new();
        for line in lines.iter().filter(|line| !line.is_header && topic.overlap(&line.terms) > 0.0) {
            // "Fix: crash on start" agrees with "it no longer crashes on start".
            let is_mended = (line.cues.has(Cue::Fixed) || line.context.has(Term::fix())) && !claim.cues.has(Cue::Fixed);

            for other in line.clauses.iter().filter(|other| !is_label_of_a_denial(line, other)) {
                let others = self::topic(line, other);
                let (forth, back) = (topic.share_in(&around(line, other)), others.share_in(&own_terms));
                let shared = topic.overlap(&others);
                if shared > 0.5 && forth.max(back) >= SAME_TOPIC {
                    let needed = if shares_contrast(own, other) { SAME_TOPIC } else { SAME_BUT_NOT };
                    // One shared word is too little, if only the headings above the claim have the rest.
                    let is_enough = shared > 1.0 || others.share_in(&claim.terms) >= 0.5;
                    let is_same = forth.min(back) >= 0.4
                        && forth.max(back) >= needed
                        && (shares_contrast(own, other)
                            || forth >= needed && back >= 0.5 && is_enough && !needs_contrast);
                    let disagrees = is_same && disagree(own, other) && !(is_mended && own.negated != other.negated);
                    scored.push((forth + back + shared * OWN_WORDS, disagrees, line, other));
                }
            }
        }
        // If a clause that agrees is about as near, the claim rests on that one.
        let best = |disagrees: bool| scored.iter().filter(|one| one.1 == disagrees).max_by(|a, b| a.0.total_cmp(&b.0));
        let (score, _, line, other) = best(true)?;
        let agreeing = best(false).map_or(0.0, |(score, ..)| *score);
        if *score > agreeing + 0.15 { Some(Opposite { line, other }) } else { None }
    })
}

/// The two ends of a change that goes the other way than the claim's own words say, as in "rose from 120 to 50".
pub fn backwards(claim: &Line) -> Option<(&Fact, &Fact)> {
    claim.facts.windows(2).find_map(|pair| {
        let (old, new) = (&*pair[0], &*pair[1]);
        let is_change = (old.age, new.age) == (Some(Age::Old), Some(Age::New)) && old.is_like(new);
        if !is_change || old.cell.is_some() {
            return None;
        }
        let (from, to) = old.quantity.zip(new.quantity)?;
        let cues = old.near.and(new.near);
        let is_plain = !old.far.has(Cue::Not) && old.far.has(Cue::Rise) != old.far.has(Cue::Fall);
        // In "from 5 to 1.2 million" and below zero, the figures alone do not tell the direction.
        let is_comparable = from.scale == to.scale && from.number > 0.0 && to.number > 0.0;
        let said = if to.in_unit_of(&from) > from.number { Cue::Fall } else { Cue::Rise };
        if is_plain && is_comparable && cues.has(said) { Some((old, new)) } else { None }
    })
}

/// Whether `clause` only names what the rest of its line denies, as in "bike shed - not this year".
fn is_label_of_a_denial(line: &Line, clause: &Clause) -> bool {
    let next = line.clauses.iter().find(|other| other.range.start >= clause.range.end);
    clause.is_lead && !clause.negated && clause.sides.is_empty() && next.is_some_and(|next| next.negated)
}

/// A clause's words, with those of the label before it if it has none, as in "SSO: included".
fn topic(line: &Line, clause: &Clause) -> Terms {
    let before = line.clauses.iter().take_while(|other| other.range.start < clause.range.start).last();
    match before {
        Some(label) if label.is_lead && clause.topic.sum() == 0.0 => label.topic.clone(),
        _ => clause.topic.clone(),
    }
}

/// The words of a clause's sentence and of the headings above it.
fn around(line: &Line, clause: &Clause) -> Terms {
    let sentence = line.clauses.iter().filter(|other| other.sentence == clause.sentence || other.is_lead);
    sentence.flat_map(|other| other.topic.iter()).chain(line.context.iter()).collect()
}

fn shares_contrast(own: &Clause, other: &Clause) -> bool {
    own.sides.iter().any(|side| other.sides.iter().any(|others| others.contrast == side.contrast))
}

/// "Not included" agrees with "excluded".
fn disagree(own: &Clause, other: &Clause) -> bool {
    let negated = own.negated != other.negated;
    if !shares_contrast(own, other) {
        // "Unavailable" may be the other side's "not there".
        let hides_a_not = |clause: &Clause| clause.sides.iter().any(|side| !side.yes);
        return negated && !hides_a_not(own) && !hides_a_not(other);
    }
    own.sides.iter().any(|side| {
        let same: Vec<bool> =
            other.sides.iter().filter(|one| one.contrast == side.contrast).map(|one| one.yes).collect();
        let is_mixed = own.sides.iter().any(|one| one.contrast == side.contrast && one.yes != side.yes);
        !same.is_empty() && !is_mixed && same.iter().all(|yes| (*yes != side.yes) != negated)
    })
}

//! Finds a claim that differs from its source in little but a negation or an opposite: "included" for "excluded".

use std::rc::Rc;

use super::reading::{Clause, Line, Terms};

/// The share of each clause's words that the other side must have, for the two to be about the same thing.
const SAME_TOPIC: f32 = 0.6;
/// A bare "not" needs more agreement, since it may negate the very word that differs.
const SAME_BUT_NOT: f32 = 0.75;

/// The clause of a source that says the opposite of a clause of the claim.
pub struct Opposite<'a> {
    pub line: &'a Rc<Line>,
    pub other: &'a Clause,
}

pub fn opposite<'a>(claim: &'a Line, lines: &'a [Rc<Line>]) -> Option<Opposite<'a>> {
    claim.clauses.iter().find_map(|own| {
        let own_terms = around(claim, own);
        let topic = topic(claim, own);
        let mut scored: Vec<(f32, bool, &Rc<Line>, &Clause)> = Vec::new();
        for line in lines.iter().filter(|line| !line.is_header && topic.overlap(&line.terms) > 0.0) {
            for other in &line.clauses {
                let others = self::topic(line, other);
                let (forth, back) = (topic.share_in(&around(line, other)), others.share_in(&own_terms));
                let shared = topic.overlap(&others);
                if shared > 0.5 && forth.max(back) >= SAME_TOPIC {
                    let needed = if shares_contrast(own, other) { SAME_TOPIC } else { SAME_BUT_NOT };
                    let is_same = forth.min(back) >= 0.4
                        && forth.max(back) >= needed
                        && (shares_contrast(own, other) || forth >= needed && back >= 0.5);
                    scored.push((forth + back + shared / 10.0, is_same && disagree(own, other), line, other));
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

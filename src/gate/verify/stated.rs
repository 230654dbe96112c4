//! What the sources say of each value of a claim, before any arithmetic.

use std::rc::Rc;

use super::{Outcome, State, Subject};
use crate::gate::arithmetic::Checked;
use crate::gate::binding::{self, Binding};
use crate::gate::cursor::Cursor;
use crate::gate::matching::Match;

use crate::gate::reading::{Cue, Fact, Kind, MEANING, Measure, is_unit_line};
use crate::gate::scope::{Scope, affinity};

pub fn states(subject: &Subject) -> Vec<State> {
    let bindings = binding::bind(&subject.line, &subject.scope);
    let state = |(index, (fact, binding)): (usize, (&Rc<Fact>, Binding))| {
        let formula = subject.formulas.iter().find(|formula| formula.operands.contains(&index));
        let outcome = match (formula, &binding.equal) {
            // An operand has no words of its own to bind it.
            (Some(_), Some((equal, how))) => Outcome::Stated { fact: equal.fact.clone(), how: *how },
            (Some(formula), None) if formula.is_constant(fact) => Outcome::Skipped,
            (Some(_), None) => shorthand(fact, &subject.scope).unwrap_or(Outcome::Absent),
            (None, _) => by_binding(fact, &binding, subject),
        };
        let checked = match &outcome {
            Outcome::Stated { fact: origin, how } => Some(copy_of(fact, origin, *how)),
            _ => None,
        };
        State { binding, outcome, checked, floats: false, searched_at: None }
    };
    subject.line.facts.iter().zip(bindings).enumerate().map(state).collect()
}

fn copy_of(fact: &Rc<Fact>, origin: &Rc<Fact>, how: Match) -> Checked {
    let exact = origin.quantity.zip(fact.quantity).filter(|(exact, own)| exact.measure.goes_with(own.measure));
    let number = exact.map(|(exact, own)| exact.in_unit_of(&own)).filter(|_| how == Match::Rounded);
    Checked {
        fact: fact.clone(),
        origin: Some(origin.clone()),
        is_result: false,
        number,
        spots: vec![origin.spot.clone()],
    }
}

pub fn by_binding(fact: &Fact, binding: &Binding, subject: &Subject) -> Outcome {
    if !is_demanded(fact, subject) {
        return Outcome::Skipped;
    }
    let rival = binding.rival().filter(|_| fact.is_firm());
    // A price with tax is not refuted by the price without it.
    let sure = rival.is_some_and(|rival| binding.is_sure(fact, rival)) && !fact.far.has(Cue::Condition);
    // A heading has the words of all that stands under it.
    let rival = if subject.is_title && binding.equal.is_some() && !sure { None } else { rival };
    match (&binding.equal, rival) {
        (Some((equal, _)), Some(rival)) => {
            Outcome::Misplaced { found: equal.fact.clone(), rival: rival.fact.clone(), sure }
        }
        (Some((equal, _)), None) if binding.unrelated && may_match_by_chance(fact, &subject.scope) => {
            Outcome::Unrelated(equal.fact.clone())
        }
        (Some((equal, how)), None) => Outcome::Stated { fact: equal.fact.clone(), how: *how },
        // "One" and "half" are often turns of phrase, so they are only missed where the lines give another value.
        (None, _) if !fact.is_firm() && !has_rival_of_its_kind(fact, &subject.scope) => Outcome::Skipped,
        // A rank, as in "second in sales", is worked out by eye.
        (None, _) if fact.kind == Kind::Ordinal && !subject.scope.cited && is_rank(fact) => Outcome::Skipped,
        (None, Some(rival)) if sure || binding::is_near(fact, &rival.fact) => {
            Outcome::Differs { rival: rival.fact.clone(), sure }
        }
        (None, _) => Outcome::Absent,
    }
}

/// The version in a document's own title, as in "Proposal v1", is no value.
fn is_demanded(fact: &Fact, subject: &Subject) -> bool {
    // The 만 원 of "(단위: 만 원)" is no amount.
    if !fact.written.contains(char::is_numeric) && fact.kind == Kind::Amount && is_unit_line(&subject.line.text) {
        return false;
    }
    if fact.kind != Kind::Version || !fact.written.starts_with(['v', 'V']) {
        return fact.is_demanded();
    }
    let start = Cursor::new(&subject.line.text, fact.spot.range.start).run_back(|c| " ([_-".contains(c));
    let next = Cursor::new(&subject.line.text, fact.spot.range.end).maybe(" ");
    let names_document = MEANING.documents.has(start.previous_word()) || next.past(&MEANING.documents).is_some();
    let is_short_in_title = subject.is_title && fact.written.len() <= 4;
    !names_document && !is_short_in_title
}

fn may_match_by_chance(fact: &Fact, scope: &Scope) -> bool {
    // A number with its own unit is seldom there by chance in a short text.
    let is_common = fact
        .quantity
        .is_some_and(|quantity| scope.sampled || quantity.distinctness() < 20.0 && quantity.measure.is_count());

    !scope.cited && fact.is_firm() && (is_common || fact.is_a_small_change()) && fact.label.sum() > 0.0
}

fn has_rival_of_its_kind(fact: &Fact, scope: &Scope) -> bool {
    let kinds: Vec<_> = fact.values.iter().flat_map(|value| value.kinds()).collect();
    let is_rival = |other: &&Rc<Fact>| kinds.iter().any(|kind| other.keys.contains(kind));
    let mut rivals = scope.lines.iter().flat_map(|line| &line.facts).filter(is_rival);
    rivals.any(|rival| scope.cited || affinity(&fact.terms, rival) >= 1.5)
}

/// The source of an operand that is written short: 129.5 for 129.5 million, or 1.1 for 10% more.
fn shorthand(operand: &Fact, scope: &Scope) -> Option<Outcome> {
    let own = operand.quantity?;
    let stands_for = |fact: &&Rc<Fact>| {
        let Some(other) = fact.quantity else { return false };
        let share = other.number / 100.0;
        let forms = match other.measure {
            Measure::Percent => vec![other.number, share, 1.0 + share, 1.0 - share],
            _ => [1e3, 1e4, 1e6, 1e8, 1e9].map(|scale| other.number / scale).to_vec(),
        };
        forms.into_iter().any(|form| own.is_exactly(form))
    };
    let fact = scope.stating().flat_map(|line| &line.facts).find(stands_for)?;
    Some(Outcome::Stated { fact: fact.clone(), how: Match::Exact })
}

fn is_rank(fact: &Fact) -> bool {
    MEANING.ranks.has(fact.written.trim_start_matches(|c: char| c.is_ascii_digit()))
}

//! What the sources say of each value of a claim, before any arithmetic.

use std::rc::Rc;

use super::binding::{self, ValueBinding};
use super::matching::MatchKind;
use super::{PreparedClaim, ValueCheckState, ValueOutcome};
use crate::evidence::arithmetic::VerifiedValue;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{Cue, Fact, FactKind, MEANING_LEXICON, Measure, is_unit_line};
use crate::evidence::values::cursor::TextCursor;

pub fn initial_value_states(subject: &PreparedClaim) -> Vec<ValueCheckState> {
    let bindings = binding::bind_values(&subject.line, &subject.scope);
    let state = |(index, (fact, binding)): (usize, (&Rc<Fact>, ValueBinding))| {
        let formula = subject
            .formulas
            .iter()
            .find(|formula| formula.operand_indices.contains(&index));
        let outcome = match (formula, &binding.best_match) {
            // An operand has no words of its own to bind it.
            (Some(_), Some((equal, how))) => ValueOutcome::Stated {
                fact: equal.fact.clone(),
                how: *how,
            },
            (Some(formula), None) if formula.is_constant(fact) => ValueOutcome::Skipped,
            (Some(_), None) => shorthand(fact, &subject.scope).unwrap_or(ValueOutcome::Absent),
            (None, _) => outcome_from_binding(fact, &binding, subject),
        };
        let checked = match &outcome {
            ValueOutcome::Stated { fact: origin, how } => Some(copy_of(fact, origin, *how)),
            _ => None,
        };
        ValueCheckState {
            binding,
            outcome,
            verified: checked,
            has_unsourced_operands: false,
            results_at_last_search: None,
        }
    };
    subject
        .line
        .facts
        .iter()
        .zip(bindings)
        .enumerate()
        .map(state)
        .collect()
}

fn copy_of(fact: &Rc<Fact>, origin: &Rc<Fact>, how: MatchKind) -> VerifiedValue {
    let exact = origin
        .quantity
        .zip(fact.quantity)
        .filter(|(exact, own)| exact.measure.is_compatible_with(own.measure));
    let number = exact
        .map(|(exact, own)| exact.in_unit_of(&own))
        .filter(|_| how == MatchKind::Rounded);
    VerifiedValue {
        fact: fact.clone(),
        source_fact: Some(origin.clone()),
        is_computed: false,
        unrounded_number: number,
        source_spans: vec![origin.span.clone()],
    }
}

pub fn outcome_from_binding(
    fact: &Fact,
    binding: &ValueBinding,
    subject: &PreparedClaim,
) -> ValueOutcome {
    if !is_demanded(fact, subject) {
        return ValueOutcome::Skipped;
    }
    let rival = binding.leading_rival().filter(|_| fact.is_firm());
    // A price with tax is not refuted by the price without it.
    let sure = rival.is_some_and(|rival| binding.is_refuted_by(fact, rival))
        && !fact.sentence_cues.has(Cue::Condition);
    // A heading has the words of all that stands under it.
    let rival = if subject.is_title && binding.best_match.is_some() && !sure {
        None
    } else {
        rival
    };
    match (&binding.best_match, rival) {
        (Some((equal, _)), Some(rival)) => ValueOutcome::Misplaced {
            found: equal.fact.clone(),
            rival: rival.fact.clone(),
            sure,
        },
        (Some((equal, _)), None)
            if binding.is_unrelated && may_match_by_chance(fact, &subject.scope) =>
        {
            ValueOutcome::Unrelated(equal.fact.clone())
        }
        (Some((equal, how)), None) => ValueOutcome::Stated {
            fact: equal.fact.clone(),
            how: *how,
        },
        // "One" and "half" are often turns of phrase, so they are only missed where the lines give another value.
        (None, _) if !fact.is_firm() && !has_rival_of_its_kind(fact, &subject.scope) => {
            ValueOutcome::Skipped
        }
        // A rank, as in "second in sales", is worked out by eye.
        (None, _) if fact.kind == FactKind::Ordinal && !subject.scope.is_cited && is_rank(fact) => {
            ValueOutcome::Skipped
        }
        (None, Some(rival)) if sure || binding::is_close_enough_to_suggest(fact, &rival.fact) => {
            ValueOutcome::Differs {
                rival: rival.fact.clone(),
                sure,
            }
        }
        (None, _) => ValueOutcome::Absent,
    }
}

/// The version in a document's own title, as in "Proposal v1", is no value.
fn is_demanded(fact: &Fact, subject: &PreparedClaim) -> bool {
    // The 만 원 of "(단위: 만 원)" is no amount.
    if !fact.literal.contains(char::is_numeric)
        && fact.kind == FactKind::Amount
        && is_unit_line(&subject.line.text)
    {
        return false;
    }
    if fact.kind != FactKind::Version || !fact.literal.starts_with(['v', 'V']) {
        return fact.needs_source();
    }
    let start = TextCursor::new(&subject.line.text, fact.span.range.start)
        .skip_back_while(|c| " ([_-".contains(c));
    let next = TextCursor::new(&subject.line.text, fact.span.range.end).eat_optional(" ");
    let names_document = MEANING_LEXICON.documents.contains(start.previous_word())
        || next.eat_word(&MEANING_LEXICON.documents).is_some();
    let is_short_in_title = subject.is_title && fact.literal.len() <= 4;
    !names_document && !is_short_in_title
}

fn may_match_by_chance(fact: &Fact, scope: &EvidenceScope) -> bool {
    // A number with its own unit is seldom there by chance in a short text.
    let is_common = fact.quantity.is_some_and(|quantity| {
        scope.is_sampled || quantity.distinct_value_count() < 20.0 && quantity.measure.is_count()
    });

    !scope.is_cited
        && fact.is_firm()
        && (is_common || fact.is_small_change())
        && fact.label_terms.total_weight() > 0.0
}

fn has_rival_of_its_kind(fact: &Fact, scope: &EvidenceScope) -> bool {
    let kinds: Vec<_> = fact
        .values
        .iter()
        .flat_map(|value| value.rival_keys())
        .collect();
    let is_rival = |other: &&Rc<Fact>| kinds.iter().any(|kind| other.match_keys.contains(kind));
    let mut rivals = scope
        .lines
        .iter()
        .flat_map(|line| &line.facts)
        .filter(is_rival);
    rivals.any(|rival| scope.is_cited || term_fit(&fact.terms, rival) >= 1.5)
}

/// The source of an operand that is written short: 129.5 for 129.5 million, or 1.1 for 10% more.
fn shorthand(operand: &Fact, scope: &EvidenceScope) -> Option<ValueOutcome> {
    let own = operand.quantity?;
    let stands_for = |fact: &&Rc<Fact>| {
        let Some(other) = fact.quantity else {
            return false;
        };
        let share = other.number / 100.0;
        let forms = match other.measure {
            Measure::Percent => vec![other.number, share, 1.0 + share, 1.0 - share],
            _ => [1e3, 1e4, 1e6, 1e8, 1e9]
                .map(|scale| other.number / scale)
                .to_vec(),
        };
        forms.into_iter().any(|form| own.is_exactly(form))
    };
    let fact = scope
        .source_and_request_lines()
        .flat_map(|line| &line.facts)
        .find(stands_for)?;
    Some(ValueOutcome::Stated {
        fact: fact.clone(),
        how: MatchKind::Exact,
    })
}

fn is_rank(fact: &Fact) -> bool {
    MEANING_LEXICON.ranks.contains(
        fact.literal
            .trim_start_matches(|c: char| c.is_ascii_digit()),
    )
}

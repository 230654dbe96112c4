//! Says what the sources state of each value of a claim, before any arithmetic.

use std::rc::Rc;

use super::binding::{self, ValueBinding};
use super::matching::{MatchKind, UNWRITTEN_SCALES};
use super::{PreparedClaim, SearchProgress, ValueCheckState, ValueOutcome};
use crate::evidence::arithmetic::VerifiedValue;
use crate::evidence::arithmetic::written::WrittenFormula;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{
    Cue, Fact, FactKind, MEANING_LEXICON, Measure, Quantity, TextCache, is_unit_line,
};
use crate::evidence::values::cursor::TextCursor;

/// Returns the first state of each of the claim's facts.
pub fn initial_value_states(claim: &PreparedClaim, texts: &TextCache) -> Vec<ValueCheckState> {
    let bindings = binding::bind_values(&claim.line, &claim.scope, texts);
    let mut states = Vec::with_capacity(bindings.len());
    for (index, binding) in bindings.into_iter().enumerate() {
        let fact = &claim.line.facts[index];
        let formula = claim
            .formulas
            .iter()
            .find(|formula| formula.operand_indices.contains(&index));
        let outcome = match formula {
            Some(formula) => outcome_of_operand(fact, formula, &binding, &claim.scope),
            None => outcome_from_binding(fact, &binding, claim),
        };
        let verified = match &outcome {
            ValueOutcome::Stated { fact: source, how } => Some(verified_copy(fact, source, *how)),
            _ => None,
        };
        states.push(ValueCheckState {
            binding,
            outcome,
            verified,
            has_unsourced_operands: false,
            search: SearchProgress::NotStarted,
        });
    }
    states
}

/// Returns what the sources alone say of `fact`, by its equals and its rivals.
pub fn outcome_from_binding(
    fact: &Fact,
    binding: &ValueBinding,
    claim: &PreparedClaim,
) -> ValueOutcome {
    if !needs_source(fact, claim) {
        return ValueOutcome::Skipped;
    }
    let rival = if fact.is_firm() {
        binding.leading_rival()
    } else {
        None
    };
    // A price with tax is not refuted by the price without it.
    let sure = rival.is_some_and(|rival| binding.is_refuted_by(fact, rival))
        && !fact.sentence_cues.has(Cue::Condition);
    let rival = rival.map(|rival| &rival.fact);

    let Some(found) = &binding.best_match else {
        if let Some(named) = binding.rival_at_other_scale(fact) {
            let is_refuting_rival =
                sure && rival.is_some_and(|rival| Rc::ptr_eq(rival, &named.fact));
            return ValueOutcome::Distorted {
                rival: named.fact.clone(),
                sure: is_refuting_rival || has_surely_other_scale(fact, &named.fact),
            };
        }
        return outcome_without_match(fact, rival, sure, &claim.scope);
    };
    // A heading has the words of all that stands under it, so there only a sure rival counts.
    if let Some(rival) = rival
        && (sure || !claim.is_title)
    {
        return ValueOutcome::Misplaced {
            found: found.fact.clone(),
            rival: rival.clone(),
            sure,
        };
    }
    if found.is_unrelated && may_match_by_chance(fact, &claim.scope) {
        return ValueOutcome::Unrelated(found.fact.clone());
    }
    ValueOutcome::Stated {
        fact: found.fact.clone(),
        how: found.how,
    }
}

/// Whether the scale of `cell` is stated, so that `claimed` cannot be right at another. A claim that
/// only leaves that scale out may be right, since a table's scale seldom holds for all its rows.
fn has_surely_other_scale(claimed: &Fact, cell: &Fact) -> bool {
    let (Some(quantity), Some(stated)) = (claimed.quantity, cell.quantity) else {
        return false;
    };
    let leaves_scale_out =
        cell.is_scaled_by_heading && quantity.is_rounding_of(stated.unscaled_number().abs());
    // A bare figure may be meant in the scale of the work's own heading.
    let has_own_scale =
        quantity.scale > 1.0 || (quantity.measure.is_money() && claimed.cell.is_none());
    stated.scale > 1.0 && has_own_scale && !leaves_scale_out && binding::can_be_refuted(claimed)
}

/// Returns the outcome of a value that no source has. `sure` says whether `rival` refutes it.
fn outcome_without_match(
    fact: &Fact,
    rival: Option<&Rc<Fact>>,
    sure: bool,
    scope: &EvidenceScope,
) -> ValueOutcome {
    // "One" and "half" are often turns of phrase, so they count only if the lines give another
    // value in their place.
    if !fact.is_firm() && !has_rival_of_its_kind(fact, scope) {
        return ValueOutcome::Skipped;
    }
    // A writer works a rank such as "2위" out by eye.
    if !scope.is_cited && is_rank(fact) {
        return ValueOutcome::Skipped;
    }
    match rival {
        Some(rival) if sure || is_close_enough_to_suggest(fact, rival) => ValueOutcome::Differs {
            rival: rival.clone(),
            sure,
        },
        _ => ValueOutcome::Absent,
    }
}

/// Returns the outcome of an operand of a written formula. An operand has no words of its own, so
/// any equal value of the sources bears it out.
fn outcome_of_operand(
    operand: &Fact,
    formula: &WrittenFormula,
    binding: &ValueBinding,
    scope: &EvidenceScope,
) -> ValueOutcome {
    if let Some(found) = &binding.best_match {
        return ValueOutcome::Stated {
            fact: found.fact.clone(),
            how: found.how,
        };
    }
    if formula.is_constant(operand) {
        return ValueOutcome::Skipped;
    }
    match find_source_of_shorthand(operand, scope) {
        Some(source) => ValueOutcome::Stated {
            fact: source.clone(),
            how: MatchKind::Exact,
        },
        None => ValueOutcome::Absent,
    }
}

fn find_source_of_shorthand<'a>(operand: &Fact, scope: &'a EvidenceScope) -> Option<&'a Rc<Fact>> {
    let short = operand.quantity?;
    scope
        .source_and_request_lines()
        .flat_map(|line| &line.facts)
        .find(|fact| {
            fact.quantity
                .is_some_and(|full| is_short_for(&short, &full))
        })
}

/// Whether a formula may write `short` for `full`: 129.5 for 129.5 million, and 10, 0.1, 1.1 or 0.9
/// for 10%.
fn is_short_for(short: &Quantity, full: &Quantity) -> bool {
    if full.measure == Measure::Percent {
        let share = full.number / 100.0;
        let forms = [full.number, share, 1.0 + share, 1.0 - share];
        return forms.iter().any(|form| short.is_exactly(*form));
    }
    UNWRITTEN_SCALES
        .iter()
        .any(|scale| short.is_exactly(full.number / scale))
}

/// Records `fact` as a copy of `source`. A rounded copy keeps the source's exact number, since the
/// writer probably calculated with that.
fn verified_copy(fact: &Rc<Fact>, source: &Rc<Fact>, how: MatchKind) -> VerifiedValue {
    let unrounded_number = match (source.quantity, fact.quantity) {
        (Some(exact), Some(rounded))
            if how == MatchKind::Rounded && exact.measure.is_compatible_with(rounded.measure) =>
        {
            Some(exact.in_unit_of(&rounded))
        }
        _ => None,
    };
    VerifiedValue {
        fact: fact.clone(),
        source_fact: Some(source.clone()),
        is_computed: false,
        unrounded_number,
        source_spans: vec![source.span.clone()],
    }
}

/// Whether the writer means `fact` as a value, so that it must come from somewhere.
fn needs_source(fact: &Fact, claim: &PreparedClaim) -> bool {
    // The 만 원 of "(단위: 만 원)" names a table's unit, and is no amount.
    let is_unit_of_table = !fact.literal.contains(char::is_numeric)
        && fact.kind == FactKind::Amount
        && is_unit_line(&claim.line.text);
    if is_unit_of_table {
        return false;
    }
    if fact.kind == FactKind::Version && fact.literal.starts_with(['v', 'V']) {
        return !is_version_of_document(fact, claim);
    }
    fact.needs_source()
}

/// Whether `version` is the document's own, as in "Proposal v1".
fn is_version_of_document(version: &Fact, claim: &PreparedClaim) -> bool {
    /// In a title, any version that is no longer than "v1.2" is the document's own.
    const MAX_BYTES_IN_TITLE: usize = 4;

    let text = &claim.line.text;
    let range = &version.span.range;
    let before = TextCursor::new(text, range.start).skip_back_while(|c| " ([_-".contains(c));
    let after = TextCursor::new(text, range.end).eat_optional(" ");
    let names_document = MEANING_LEXICON.documents.contains(before.previous_word())
        || after.eat_word(&MEANING_LEXICON.documents).is_some();
    names_document || (claim.is_title && version.literal.len() <= MAX_BYTES_IN_TITLE)
}

/// Whether the sources could hold `fact` by chance, as they may hold "3 teams" or "up 12%". A
/// number with a unit of its own is seldom there by chance, unless the sources are very long.
fn may_match_by_chance(fact: &Fact, scope: &EvidenceScope) -> bool {
    /// A count is small if it is one of fewer figures than this.
    const SMALL_COUNT_VALUES: f64 = 20.0;

    let is_common = fact.quantity.is_some_and(|quantity| {
        let is_small_count =
            quantity.measure.is_count() && quantity.distinct_value_count() < SMALL_COUNT_VALUES;
        scope.is_sampled || is_small_count
    });
    !scope.is_cited
        && fact.is_firm()
        && (is_common || fact.is_small_change())
        && fact.label_terms.total_weight() > 0.0
}

/// Whether the lines give another value of the kind of `fact`, such as "3 weeks" for "one week".
fn has_rival_of_its_kind(fact: &Fact, scope: &EvidenceScope) -> bool {
    /// A line that the claim does not cite must fit its words this well.
    const MIN_UNCITED_FIT: f32 = 1.5;

    let kind_keys: Vec<_> = fact
        .values
        .iter()
        .flat_map(|value| value.rival_keys())
        .collect();
    scope
        .lines
        .iter()
        .flat_map(|line| &line.facts)
        .filter(|other| kind_keys.iter().any(|key| other.match_keys.contains(key)))
        .any(|rival| scope.is_cited || term_fit(&fact.terms, rival) >= MIN_UNCITED_FIT)
}

fn is_rank(fact: &Fact) -> bool {
    let counter = fact
        .literal
        .trim_start_matches(|c: char| c.is_ascii_digit());
    fact.kind == FactKind::Ordinal && MEANING_LEXICON.ranks.contains(counter)
}

/// Whether `rival` may be offered as what was meant by `claimed`, which no source has. 440 may be
/// offered for 450, but not for 4,500, and not for "450 in total".
fn is_close_enough_to_suggest(claimed: &Fact, rival: &Fact) -> bool {
    const MAX_SIZE_RATIO: f64 = 2.0;

    let is_similar_size = binding::size_ratio(claimed, rival)
        .is_none_or(|ratio| (1.0 / MAX_SIZE_RATIO..=MAX_SIZE_RATIO).contains(&ratio));
    is_similar_size && (!claimed.is_described_as_computed() || rival.is_described_as_computed())
}

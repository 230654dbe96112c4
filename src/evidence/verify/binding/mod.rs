//! Tests that a value of the sources also belongs to what the claim says it belongs to.
//!
//! Each value of a claim has *equals*, the source values that match it, and *rivals*, the source
//! values of its kind that differ. In "North had 520 orders", South's 520 is an equal and North's
//! 440 is a rival. If the claim's words fit a rival clearly better than any equal, the value was
//! taken from the wrong place.
//!
//! [`bind_values`] makes a [`ValueBinding`] for each value of a claim.
//!
//! - `wording` and `abbreviations` put the claim's words as the sources would.
//! - `layout` finds the captions of figures, and the dashes of tables.
//! - `collect` finds the equals and the rivals of one value.
//! - This file sets the values of one claim against each other.
//! - `rivals` decides whether a rival leads, and whether it refutes the claim.
//! - `named_cell` decides whether the claim names one cell so plainly that no formula is meant.

mod abbreviations;
mod collect;
mod layout;
mod named_cell;
mod rivals;
mod wording;

use std::rc::Rc;

use super::matching::MatchKind;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{Fact, ParsedLine, TextCache, WeightedTerms};
use collect::ClaimSources;
use wording::Wording;

pub use rivals::can_be_refuted;

/// A rival must fit this much better than an equal.
const LEAD_MARGIN: f32 = 0.5;
/// A smaller lead is enough within one table or line, whose values share most of their words.
const CLOSE_LEAD_MARGIN: f32 = 0.35;
/// Only this many values of a long claim are tested for having changed places.
const MAX_SWAP_TESTED_VALUES: usize = 12;

/// What the sources have for one value of a claim.
pub struct ValueBinding {
    /// The words of the claim that speak of this value. Rare words weigh more.
    pub claim_terms: WeightedTerms,
    /// Those words with their plain weights, and the words of the value's own clause.
    wording: Wording,
    pub best_match: Option<BestMatch>,
    equals: Vec<ScoredFact>,
    /// The best fit comes first.
    rivals: Vec<ScoredFact>,
    /// The source of another value of the claim, if the two values have changed places.
    swapped_with: Option<ScoredFact>,
}

/// A value of the sources, with how well the claim's words fit it.
pub struct ScoredFact {
    pub fact: Rc<Fact>,
    pub fit: f32,
}

/// The equal that the claim most likely rests on.
pub struct BestMatch {
    pub fact: Rc<Fact>,
    fit: f32,
    pub how: MatchKind,
    /// Whether its line shares no word with the claim, though both are in one language.
    pub is_unrelated: bool,
}

/// Returns the binding of each fact of `claim`, in order.
pub fn bind_values(
    claim: &ParsedLine,
    scope: &EvidenceScope,
    texts: &TextCache,
) -> Vec<ValueBinding> {
    if claim.facts.is_empty() {
        return Vec::new();
    }
    let sources = ClaimSources::new(claim, scope, texts);
    let mut bindings: Vec<ValueBinding> = claim
        .facts
        .iter()
        .map(|fact| ValueBinding::collect(fact, claim, &sources))
        .collect();
    drop_rivals_stated_by_claim(&mut bindings, claim);
    mark_swaps(&mut bindings);
    bindings
}

/// Drops each rival that the claim gives as another of its values. In "North had 440 and South
/// 520", the 520 is no rival of the 440.
fn drop_rivals_stated_by_claim(bindings: &mut [ValueBinding], claim: &ParsedLine) {
    for index in 0..bindings.len() {
        let mut rivals = std::mem::take(&mut bindings[index].rivals);
        rivals.retain(|rival| {
            let mut others = (0..bindings.len()).filter(|other| *other != index);
            !others.any(|other| {
                bindings[other].accounts_for(&claim.facts[other], rival, &bindings[index])
            })
        });
        bindings[index].rivals = rivals;
    }
}

/// Marks the pairs of values that have changed places, as in "North had 520 and South 440".
fn mark_swaps(bindings: &mut [ValueBinding]) {
    let count = bindings.len().min(MAX_SWAP_TESTED_VALUES);
    for first in 0..count {
        for second in first + 1..count {
            if let Some((for_first, for_second)) = find_swap(&bindings[first], &bindings[second]) {
                bindings[first].swapped_with = Some(for_first);
                bindings[second].swapped_with = Some(for_second);
            }
        }
    }
}

/// Returns what each of two values should be, if the words of each fit the other's source better.
fn find_swap(first: &ValueBinding, second: &ValueBinding) -> Option<(ScoredFact, ScoredFact)> {
    let first_source = &first.best_match.as_ref()?.fact;
    let second_source = &second.best_match.as_ref()?.fact;
    let are_neighbours = first_source.is_on_same_line(second_source)
        || first_source.is_in_same_column(second_source);
    if !are_neighbours
        || !first_source.is_same_kind_as(second_source)
        || first_source.literal == second_source.literal
    {
        return None;
    }

    let for_first = first.score(second_source);
    let for_second = second.score(first_source);
    let first_gain = for_first.fit - first.best_fit();
    let second_gain = for_second.fit - second.best_fit();
    if first_gain >= 0.0 && second_gain >= 0.0 && first_gain + second_gain >= LEAD_MARGIN {
        Some((for_first, for_second))
    } else {
        None
    }
}

impl ValueBinding {
    pub fn is_swapped(&self) -> bool {
        self.swapped_with.is_some()
    }

    fn score(&self, fact: &Rc<Fact>) -> ScoredFact {
        ScoredFact {
            fact: fact.clone(),
            fit: term_fit(&self.claim_terms, fact),
        }
    }

    /// Returns the best fit among the equals, or 0 if there is none.
    fn best_fit(&self) -> f32 {
        let fits = self.equals.iter().map(|equal| equal.fit);
        fits.fold(0.0, f32::max)
    }

    /// Whether this binding's value, `claimed`, rightly states `rival`, which is a rival of
    /// `other`. It does not if its words fit the source of `other` clearly better.
    fn accounts_for(&self, claimed: &Fact, rival: &ScoredFact, other: &ValueBinding) -> bool {
        let mut equals = self.equals.iter();
        let Some(equal) = equals.find(|equal| Rc::ptr_eq(&equal.fact, &rival.fact)) else {
            return false;
        };
        // A cell of the work copies one cell of the sources, and not every one that equals it.
        let copies_another_equal = claimed.cell.is_some() && equal.fit < self.best_fit();
        if !claimed.is_same_kind_as(&rival.fact) || copies_another_equal {
            return false;
        }
        other.best_match.as_ref().is_none_or(|other_source| {
            term_fit(&self.claim_terms, &other_source.fact) < self.best_fit() + CLOSE_LEAD_MARGIN
        })
    }
}

/// Returns how many times as large as `other` the amount `claimed` is, whatever their signs.
/// Returns None unless both are amounts.
pub fn size_ratio(claimed: &Fact, other: &Fact) -> Option<f64> {
    let quantity = claimed.quantity?;
    Some((quantity.number / other.quantity?.in_unit_of(&quantity)).abs())
}

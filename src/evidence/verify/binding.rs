//! Binding: a value that is in the sources must also belong to what the claim says it belongs to.
//!
//! Each value of a claim has the source values that equal it, and *rivals*: values of its kind that differ.
//! If the claim's words fit a rival clearly better than any equal, the value was taken from the wrong place.

use std::rc::Rc;

use super::matching::{MatchKind, ValueMatcher};
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{ChangeEnd, Cue, Fact, FactKind, ParsedLine, Term, WeightedTerms};

/// How much better a rival must fit: in the table that the value came from, and anywhere else.
const MARGIN_IN_TABLE: f32 = 0.35;
const MARGIN: f32 = 0.5;
/// A rival must fit at least this well.
const LEAST_FIT: f32 = 0.55;
/// A rival that has this much of the value's own clause leads, if no equal has any of it.
const OWN_FIT: f32 = 1.0;
/// A value that fits less than this has nothing to do with the claim.
const UNRELATED: f32 = 0.12;
const SAME_SIZE: f64 = 6.0;
/// Only the first values of a long claim are tested for having changed places.
const MOST_SWAPPED: usize = 12;
/// The share of a row's or a clause's words that a claim must have, to be surely about it.
const NAMED: f32 = 0.7;

/// A value of the sources, with how well the claim's words fit it.
#[derive(Clone)]
pub struct ScoredFact {
    pub fact: Rc<Fact>,
    pub fit: f32,
}

pub struct ValueBinding {
    /// The words of the claim that speak of this value.
    pub claim_terms: WeightedTerms,
    /// Of those, the words of its own clause.
    label: WeightedTerms,
    /// The equal value that fits best.
    pub best_match: Option<(ScoredFact, MatchKind)>,
    /// Whether that one shares no word with the claim, though both are in one language.
    pub is_unrelated: bool,
    /// Best first.
    rivals: Vec<ScoredFact>,
    equals: Vec<ScoredFact>,
    /// The source of another value of the claim, if the two have changed places.
    swapped: Option<ScoredFact>,
}

/// The bindings of the values of `claim`, in order.
pub fn bind_values(claim: &ParsedLine, scope: &EvidenceScope) -> Vec<ValueBinding> {
    let mut bindings: Vec<ValueBinding> = claim
        .facts
        .iter()
        .map(|fact| ValueBinding::new(fact, claim, scope))
        .collect();
    for index in 0..bindings.len() {
        let mut rivals = std::mem::take(&mut bindings[index].rivals);
        let others = || {
            bindings
                .iter()
                .enumerate()
                .filter(|(other, _)| *other != index)
        };
        rivals.retain(|rival| {
            !others().any(|(other, binding)| {
                binding.has_taken(rival, &claim.facts[other], &bindings[index])
            })
        });
        bindings[index].rivals = rivals;
    }
    for first in 0..bindings.len().min(MOST_SWAPPED) {
        for second in first + 1..bindings.len().min(MOST_SWAPPED) {
            if let Some((for_first, for_second)) = swap(&bindings[first], &bindings[second]) {
                bindings[first].swapped = Some(for_first);
                bindings[second].swapped = Some(for_second);
            }
        }
    }
    bindings
}

/// What each of two values should be, if the words of both fit better in the other's place.
fn swap(first: &ValueBinding, second: &ValueBinding) -> Option<(ScoredFact, ScoredFact)> {
    let (a, b) = (
        &first.best_match.as_ref()?.0.fact,
        &second.best_match.as_ref()?.0.fact,
    );
    let are_neighbours = a.is_on_same_line(b) || a.is_in_same_column(b);
    if !are_neighbours || !a.is_same_kind_as(b) || a.literal == b.literal {
        return None;
    }
    let for_first = ScoredFact {
        fit: term_fit(&first.claim_terms, b),
        fact: b.clone(),
    };
    let for_second = ScoredFact {
        fit: term_fit(&second.claim_terms, a),
        fact: a.clone(),
    };
    let gains = [
        for_first.fit - first.best_fit(),
        for_second.fit - second.best_fit(),
    ];
    if gains.iter().all(|gain| *gain >= 0.0) && gains.iter().sum::<f32>() >= MARGIN {
        Some((for_first, for_second))
    } else {
        None
    }
}

impl ValueBinding {
    fn new(claimed: &Fact, claim: &ParsedLine, scope: &EvidenceScope) -> Self {
        let asked = scope.weight_by_rarity(&claimed.terms);
        let mut binding = Self {
            claim_terms: asked,
            label: claimed.label_terms.clone(),
            best_match: None,
            is_unrelated: false,
            rivals: Vec::new(),
            equals: Vec::new(),
            swapped: None,
        };
        let matcher = ValueMatcher::new(claimed, claim, scope);
        let names_a_time = claimed.quantity.is_none() || claimed.looks_like_version();
        let context = scope.heading_lines.iter().filter(|_| names_a_time);
        // A period or a name may be anywhere in a cited file.
        let is_label = matches!(claimed.kind, FactKind::Period(_) | FactKind::Version)
            || claimed.values.iter().any(|value| value.is_identifier());
        let is_label =
            is_label && !claimed.literal.contains(['@', '/']) && !claimed.literal.contains('-');
        let context = context.chain(
            scope
                .nearby_lines
                .iter()
                .filter(|_| is_label && scope.is_whole_page),
        );
        let others = scope
            .request_lines
            .iter()
            .chain(context)
            .map(|line| (line, false));
        for (line, may_rival) in scope.lines.iter().map(|line| (line, true)).chain(others) {
            for fact in &line.facts {
                let how = matcher.match_fact(fact, line);
                if how.is_none() && !(may_rival && could_be_meant(claimed, fact)) {
                    continue;
                }
                let candidate = ScoredFact {
                    fit: term_fit(&binding.claim_terms, fact),
                    fact: fact.clone(),
                };
                // A small change needs a word of the claim itself, and so does a bare number among very many lines.
                let needs_a_word =
                    claimed.is_small_change() || scope.is_sampled && how == Some(MatchKind::NoUnit);
                let is_by_chance = needs_a_word && claim.terms.overlap(&fact.label_terms) == 0.0;
                let is_unrelated = may_rival
                    && (candidate.fit < UNRELATED || is_by_chance)
                    && claim.is_korean() == line.is_korean();
                match how {
                    Some(how) if how.is_loose() && is_unrelated && !scope.is_cited => {
                        binding.rivals.push(candidate)
                    }
                    Some(how) => binding.add_equal(candidate, how, is_unrelated),
                    None => binding.rivals.push(candidate),
                }
            }
        }
        // A claim that cites one row of a table may be about another.
        let cited_cell = binding
            .best_match
            .as_ref()
            .map(|(equal, _)| equal.fact.clone());
        for line in &scope.nearby_lines {
            for fact in &line.facts {
                let in_column = cited_cell
                    .as_ref()
                    .is_some_and(|cell| cell.is_in_same_column(fact));
                if in_column
                    && claimed.is_same_kind_as(fact)
                    && matcher.match_fact(fact, line).is_none()
                {
                    binding.rivals.push(ScoredFact {
                        fit: term_fit(&binding.claim_terms, fact),
                        fact: fact.clone(),
                    });
                }
            }
        }
        binding.rivals.sort_by(|a, b| b.fit.total_cmp(&a.fit));
        binding.rivals.truncate(8);
        binding
    }

    fn add_equal(&mut self, candidate: ScoredFact, how: MatchKind, is_unrelated: bool) {
        let rank = |fit: f32, how: MatchKind| {
            fit - if how >= MatchKind::Rounded {
                0.5
            } else {
                0.01 * how as u8 as f32
            }
        };
        if self
            .best_match
            .as_ref()
            .is_none_or(|(best, way)| rank(candidate.fit, how) > rank(best.fit, *way))
        {
            (self.best_match, self.is_unrelated) = (Some((candidate.clone(), how)), is_unrelated);
        }
        self.equals.push(candidate);
    }

    pub fn is_swapped(&self) -> bool {
        self.swapped.is_some()
    }

    pub fn best_fit(&self) -> f32 {
        self.equals
            .iter()
            .map(|equal| equal.fit)
            .fold(0.0, f32::max)
    }

    /// Whether this value of the claim, `own`, accounts for a rival of `other`. It does not if the two would
    /// both fit better in each other's place.
    fn has_taken(&self, rival: &ScoredFact, own: &Fact, other: &ValueBinding) -> bool {
        let Some(same) = self
            .equals
            .iter()
            .find(|equal| Rc::ptr_eq(&equal.fact, &rival.fact))
        else {
            return false;
        };
        if !own.is_same_kind_as(&rival.fact) || own.cell.is_some() && same.fit < self.best_fit() {
            return false;
        }
        let Some((others, _)) = &other.best_match else {
            return true;
        };
        term_fit(&self.claim_terms, &others.fact) < self.best_fit() + MARGIN_IN_TABLE
    }

    /// The value that the claim's words point to instead, if there is one.
    pub fn leading_rival(&self) -> Option<&ScoredFact> {
        let leading = self.rivals.iter().find(|rival| match &self.best_match {
            Some((equal, _)) => self.outranks(rival, equal),
            None => rival.fit >= LEAST_FIT,
        });
        leading.or(self.swapped.as_ref())
    }

    /// Whether the claim is about `rival`, and not about the value that equals its own.
    fn outranks(&self, rival: &ScoredFact, equal: &ScoredFact) -> bool {
        let (own, other, fit) = (&equal.fact, &rival.fact, self.best_fit());
        let on_line = own.is_on_same_line(other);
        let is_replaced = on_line
            && (own.change_end, other.change_end) == (Some(ChangeEnd::Old), Some(ChangeEnd::New));
        if is_replaced
            && self
                .claim_terms
                .contains(Term::from_hashable(ChangeEnd::New))
            && equal.fit >= fit
        {
            return true;
        }
        let is_outdated = on_line
            && other.change_end == Some(ChangeEnd::Old)
            && !self
                .claim_terms
                .contains(Term::from_hashable(ChangeEnd::Old));
        if is_outdated
            || rival.fit < LEAST_FIT
            || !are_alike(own, other)
            || shares_its_words(own, other)
        {
            return false;
        }
        let margin = if own.is_in_same_table(other) || on_line {
            MARGIN_IN_TABLE
        } else {
            MARGIN
        };
        // The sentence before may fit the value, while the claim's own words fit only the rival.
        let is_own_fit = self
            .equals
            .iter()
            .any(|equal| self.label.overlap(&equal.fact.terms) > 0.0);
        rival.fit - fit >= margin
            || !is_own_fit && self.label.overlap(&other.label_terms) >= OWN_FIT
    }

    /// Whether the claim is so plainly about `rival` that the sources refute it.
    pub fn is_refuted_by(&self, claimed: &Fact, rival: &ScoredFact) -> bool {
        let mut others = self
            .rivals
            .iter()
            .filter(|other| other.fact.literal != rival.fact.literal);
        let is_alone = others.all(|other| other.fit < rival.fit - MARGIN_IN_TABLE);
        let is_exact = claimed
            .quantity
            .is_none_or(|quantity| quantity.exactness == Default::default());
        if !is_alone
            || !is_exact
            || claimed.sentence_cues.has(Cue::Advice)
            || claimed.kind == FactKind::Version
        {
            return false;
        }
        let is_named = |name: &WeightedTerms| {
            name.total_weight() > 0.0 && name.fraction_found_in(&claimed.terms) >= NAMED
        };
        // A claim that says more than the source does, such as "per day", may be about another figure.
        let says_no_more = claimed.label_terms.fraction_found_in(&rival.fact.terms) >= NAMED;
        let same_operation =
            !claimed.is_described_as_computed() || rival.fact.is_described_as_computed();
        let same_rate = [Cue::Per, Cue::Monthly, Cue::Yearly, Cue::Share]
            .into_iter()
            .all(|cue| {
                claimed.near_cues.has(cue) == rival.fact.near_cues.has(cue)
                    || cue == Cue::Share && rival.fact.cell.is_some()
            });
        let is_about = match &rival.fact.cell {
            Some(cell) => {
                // "Q3" names the column 2025Q3, if the value came from 2025Q2.
                let found = self
                    .best_match
                    .as_ref()
                    .and_then(|(equal, _)| equal.fact.cell.as_ref());
                let is_shared =
                    |term: Term| found.is_some_and(|found| found.column_terms.contains(term));
                let telling: WeightedTerms = cell
                    .column_terms
                    .iter()
                    .filter(|(term, _)| !is_shared(*term))
                    .collect();
                is_named(&cell.row_terms) && (is_named(&cell.column_terms) || is_named(&telling))
            }
            None => is_named(&rival.fact.label_terms) && rival.fit >= 2.0,
        };
        // Twice a price is more likely two of it than a slip, and a later line may have corrected an earlier one.
        let times = claimed
            .quantity
            .zip(rival.fact.quantity)
            .map(|(own, other)| own.number / other.in_unit_of(&own));
        let is_multiple = self.best_match.is_none()
            && times.is_some_and(|times| times > 1.0 && times.fract() == 0.0);
        let leads = rival.fit - self.best_fit() >= 0.7
            && (rival.fact.cell.is_some() || rival.fit >= 2.5 * self.best_fit());
        is_about && says_no_more && same_operation && same_rate && leads && !is_multiple
    }
}

/// Whether two values of the sources are of one kind, so that a writer could take one for the other.
fn are_alike(own: &Fact, other: &Fact) -> bool {
    // The columns of one row may be of quite different things.
    let sizes = own
        .quantity
        .zip(other.quantity)
        .map(|(own, other)| (own.number / other.number).abs());
    let is_other_size = sizes.is_some_and(|size| !(0.02..50.0).contains(&size));
    if is_other_size && own.is_on_same_line(other) && own.period == other.period {
        return false;
    }
    // A bare number of another file is no rival for a price.
    let is_money = |fact: &Fact| {
        fact.quantity
            .is_some_and(|quantity| quantity.measure.is_money())
    };
    if is_money(own) && !is_money(other) && own.span.text_id != other.span.text_id {
        return false;
    }
    // The 103 that a claim gives as an amount is not held by the order A-103.
    let is_part_of_a_name = own.kind == FactKind::Identifier && own.is_in_same_table(other);
    own.is_same_kind_as(other) || own.looks_like_version() || is_part_of_a_name
}

/// Whether the words around `other` are about `own` too: a row's remark, a message's stamp or a file's title.
fn shares_its_words(own: &Fact, other: &Fact) -> bool {
    let on_line = own.is_on_same_line(other);
    if on_line && own.is_in_remark() && !own.is_in_same_column(other) {
        return true;
    }
    if other.cell.is_some() {
        return false;
    }
    let is_in_title = other.span.line == 1;
    if other.quantity.is_none() {
        return is_in_title || on_line && other.span.range.start <= 1;
    }
    is_in_title
        && !on_line
        && own.span.text_id == other.span.text_id
        && own.terms.overlap(&other.label_terms) > 0.0
}

/// Whether `other` is a value that could stand in the place of `claimed`. Outside a table, a number of a very
/// different size is of a different thing.
fn could_be_meant(claimed: &Fact, other: &Fact) -> bool {
    let sizes = claimed
        .quantity
        .zip(other.quantity)
        .map(|(own, other)| (own.number / other.in_unit_of(&own)).abs());
    let is_near = sizes.is_none_or(|size| (1.0 / SAME_SIZE..SAME_SIZE).contains(&size));
    let is_stated = other.is_firm() || other.looks_like_version() && claimed.looks_like_version();
    is_stated && claimed.is_same_kind_as(other) && (is_near || other.cell.is_some())
}

/// Whether `rival` is near enough to a value that no source has to be offered as what was meant.
pub fn is_close_enough_to_suggest(claimed: &Fact, rival: &Fact) -> bool {
    let sizes = claimed
        .quantity
        .zip(rival.quantity)
        .map(|(own, other)| (own.number / other.in_unit_of(&own)).abs());
    sizes.is_none_or(|size| (0.5..=2.0).contains(&size))
        && (!claimed.is_described_as_computed() || rival.is_described_as_computed())
}

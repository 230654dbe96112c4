//! Collects the figures that one value of a claim may be computed from, and weighs each of them.
//!
//! A figure weighs more the better its words fit the claim's: for "North revenue rose", North's
//! revenue weighs about 1, and South's orders little. Where a figure stands gives it a least
//! weight, so that a figure in the claim itself is heavy whatever its words are.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use foldhash::HashMap;

use super::changes::CHANGE_CUES;
use super::groups::{self, AddendGroup};
use super::operands::Operand;
use super::table_sums::TableSumCache;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{Cue, Fact, Measure, ParsedLine, TextSpan, WeightedTerms};

/// Each shared word multiplies a figure's weight by e to this power, which is about 2.5.
const FIT_SHARPNESS: f64 = 0.9;
/// The best fit gets the weight 1, unless it is below this.
const MIN_BEST_FIT: f32 = 0.8;
const MAX_FIT_WEIGHT: f64 = 1.5;

/// The least weight of a figure, by where it stands.
const MIN_WEIGHT: f64 = 0.06;
const MIN_WEIGHT_IF_CITED: f64 = 0.4;
const MIN_WEIGHT_IN_REQUEST: f64 = 0.3;
const MIN_WEIGHT_OF_RESULT: f64 = 0.2;
const MIN_WEIGHT_IN_NEXT_CLAIM: f64 = 0.4;
const MIN_WEIGHT_IN_SAME_LINE: f64 = 0.8;
const MIN_WEIGHT_IN_SAME_CLAIM: f64 = 1.5;

/// What is left of the weight of a figure that the claim could have cited and did not.
const UNCITED_FACTOR: f64 = 0.4;
/// What is left of the weight of a figure of a year that the claim does not name.
const OTHER_YEAR_FACTOR: f64 = 0.03;

/// A claim names a row if it has this share of the words of the row's name.
const MIN_NAMED_ROW_FRACTION: f32 = 0.9;
/// A total stands within this many lines of the list that it adds up.
const MAX_LINES_FROM_TOTAL: usize = 6;
/// This many known wholes are kept beyond the heaviest amounts.
const MAX_EXTRA_WHOLES: usize = 4;

/// A value of the work that has been checked, and so may be an operand for another.
#[derive(Clone)]
pub struct VerifiedValue {
    pub fact: Rc<Fact>,
    /// The source's value that it repeats, or its first addend if it is a sum.
    pub source_fact: Option<Rc<Fact>>,
    pub is_computed: bool,
    /// The exact number, if the work may have rounded it.
    pub unrounded_number: Option<f64>,
    /// Where the figures stand that it was copied or computed from.
    pub source_spans: Vec<TextSpan>,
}

/// A verified value, as seen from the claim that is being checked.
pub struct NearbyValue<'a> {
    pub value: &'a VerifiedValue,
    pub distance: ClaimDistance,
}

/// How far a verified value stands from the claim, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimDistance {
    SameClaim,
    SameLine,
    NextClaim,
    Far,
}

/// All that the formulas for one value may use.
pub struct OperandPool<'a> {
    pub(super) claim_line: &'a ParsedLine,
    /// The words of the claim that speak of the value.
    pub(super) claim_terms: &'a WeightedTerms,
    /// The stated figures, heaviest first.
    pub(super) operands: Vec<Operand>,
    /// The sets of figures that may be added up, heaviest first.
    pub(super) groups: Vec<AddendGroup>,
    /// The lines of the sources and of the work, whose items a claim may count.
    pub(super) lines: Vec<PoolLine<'a>>,
    /// Whether the claim cites mostly finished sentences. Writers seldom calculate with the figures
    /// of those without saying so.
    pub(super) is_prose: bool,
}

pub(super) struct PoolLine<'a> {
    pub line: &'a ParsedLine,
    pub min_weight: f64,
}

/// An operand that is not weighed yet, because its weight depends on the best fit of all.
struct Candidate {
    operand: Operand,
    /// How well the claim's words fit it. One shared word gives about 1.
    fit: f32,
    min_weight: f64,
    /// What the weight is multiplied by in the end.
    factor: f64,
}

impl<'a> OperandPool<'a> {
    /// `nearby` are the verified values of the claims around `claim`, and `work_lines` their lines.
    pub fn new(
        claim: &'a ParsedLine,
        claim_terms: &'a WeightedTerms,
        scope: &'a EvidenceScope,
        nearby: &[NearbyValue],
        work_lines: &[&'a ParsedLine],
        table_sums: &TableSumCache,
    ) -> Self {
        let mut candidates = source_candidates(claim_terms, scope);
        for value in nearby.iter().filter(|near| is_operand(&near.value.fact)) {
            candidates.push(work_candidate(value, claim, claim_terms, scope, work_lines));
        }
        discount_other_years(&mut candidates, claim);

        let fits = candidates.iter().map(|candidate| candidate.fit);
        let best_fit = fits.fold(MIN_BEST_FIT, f32::max);
        let operands: Vec<Operand> = candidates
            .into_iter()
            .map(|candidate| candidate.into_operand(best_fit))
            .collect();

        let mut groups = groups::find_addend_groups(&operands);
        let weigh_sum = |fit: f32| fit_weight(fit, best_fit).max(MIN_WEIGHT);
        groups.extend(table_sums.addend_groups(scope, claim_terms, &weigh_sum));

        let mut operands = merge_copies(operands);
        mark_named_rows(&mut operands, claim);
        for operand in &mut operands {
            operand.is_share_base = is_share_base(operand, nearby);
            operand.addend_spans = find_addend_spans(operand, &groups);
        }
        operands.sort_by(|a, b| b.weight.total_cmp(&a.weight));

        Self {
            claim_line: claim,
            claim_terms,
            operands,
            groups: groups::keep_likeliest_groups(groups),
            lines: pool_lines(scope, work_lines),
            is_prose: scope.is_cited && scope.is_prose(),
        }
    }

    /// Whether `fact` stands on a line that the claim is checked against, or in the work.
    pub(super) fn has_line_of(&self, fact: &Fact) -> bool {
        self.lines.iter().any(|PoolLine { line, .. }| {
            line.text_id == fact.span.text_id && line.number == fact.span.line
        })
    }

    /// Returns the heaviest `max_count` amounts whose measure is wanted, and a few known wholes.
    /// A claim seldom names the whole that it takes a share of, so a whole may be light.
    pub(super) fn top_amounts(
        &self,
        max_count: usize,
        is_wanted: impl Fn(Measure) -> bool,
    ) -> Vec<&Operand> {
        let mut wanted = self
            .operands
            .iter()
            .filter(|operand| operand.measure().is_some_and(&is_wanted) && operand.number() != 0.0);
        let mut amounts: Vec<&Operand> = wanted.by_ref().take(max_count).collect();

        let lighter_wholes = wanted.filter(|operand| operand.is_known_whole());
        amounts.extend(lighter_wholes.take(MAX_EXTRA_WHOLES));
        amounts
    }

    /// Returns [`Self::top_amounts`], and up to half as many of the likeliest unstated sums.
    pub(super) fn top_amounts_and_sums(
        &self,
        max_count: usize,
        is_wanted: impl Fn(Measure) -> bool,
    ) -> Vec<&Operand> {
        let mut amounts = self.top_amounts(max_count, &is_wanted);
        let sums: Vec<&Operand> = self
            .groups
            .iter()
            .filter(|group| group.may_be_operand())
            .map(|group| &group.sum)
            .filter(|sum| sum.measure().is_some_and(&is_wanted))
            .filter(|sum| amounts.iter().all(|amount| amount.number() != sum.number()))
            .take(max_count / 2)
            .collect();
        amounts.extend(sums);
        amounts
    }
}

impl Candidate {
    fn into_operand(self, best_fit: f32) -> Operand {
        Operand {
            weight: fit_weight(self.fit, best_fit).max(self.min_weight) * self.factor,
            ..self.operand
        }
    }
}

/// Returns 1 for the best fit, and about 0.4 for a figure that shares one word less.
fn fit_weight(fit: f32, best_fit: f32) -> f64 {
    let weight = (FIT_SHARPNESS * f64::from(fit - best_fit)).exp();
    weight.min(MAX_FIT_WEIGHT)
}

/// Whether `fact` is surely a value, or probably one. "One" is too often a turn of phrase.
fn is_operand(fact: &Fact) -> bool {
    fact.is_firm()
        || (fact.needs_source() && fact.quantity.is_some_and(|quantity| quantity.number != 1.0))
}

fn min_source_weight(scope: &EvidenceScope) -> f64 {
    if scope.is_cited {
        MIN_WEIGHT_IF_CITED
    } else {
        MIN_WEIGHT
    }
}

/// Returns the figures of the claim's source lines, of the request, and of the rest of the cited
/// files.
fn source_candidates(claim_terms: &WeightedTerms, scope: &EvidenceScope) -> Vec<Candidate> {
    let candidate = |fact: &Rc<Fact>, min_weight: f64| Candidate {
        operand: Operand::from_fact(fact),
        fit: term_fit(claim_terms, fact),
        min_weight,
        factor: 1.0,
    };

    let mut candidates = Vec::new();
    for fact in operand_facts(&scope.lines) {
        candidates.push(candidate(fact, min_source_weight(scope)));
    }
    for fact in operand_facts(&scope.request_lines) {
        let mut in_request = candidate(fact, MIN_WEIGHT_IN_REQUEST);
        in_request.operand.is_in_request = true;
        candidates.push(in_request);
    }
    for fact in operand_facts(&scope.nearby_lines) {
        let mut uncited = candidate(fact, MIN_WEIGHT);
        uncited.factor = UNCITED_FACTOR;
        candidates.push(uncited);
    }
    candidates
}

fn operand_facts(lines: &[Rc<ParsedLine>]) -> impl Iterator<Item = &Rc<Fact>> {
    let facts = lines.iter().flat_map(|line| &line.facts);
    facts.filter(|fact| is_operand(fact))
}

/// Makes a candidate of a value that the work itself states.
fn work_candidate(
    nearby: &NearbyValue,
    claim: &ParsedLine,
    claim_terms: &WeightedTerms,
    scope: &EvidenceScope,
    work_lines: &[&ParsedLine],
) -> Candidate {
    let fact = &nearby.value.fact;
    let own_line = work_lines
        .iter()
        .find(|line| line.facts.iter().any(|other| Rc::ptr_eq(other, fact)));
    let mut operand = nearby.value.to_operand();
    operand.is_in_claim = nearby.distance == ClaimDistance::SameClaim;
    operand.is_in_sentence = own_line.is_some_and(|line| line.is_sentence());

    // The values on the claim's own line share all its words, so their fit says nothing.
    let fit = if nearby.distance <= ClaimDistance::SameLine {
        0.0
    } else {
        term_fit(claim_terms, fact)
    };
    let factor = if scope.is_cited && !operand.is_in_claim {
        UNCITED_FACTOR
    } else {
        1.0
    };
    Candidate {
        operand,
        fit,
        min_weight: min_work_weight(nearby, claim),
        factor,
    }
}

fn min_work_weight(nearby: &NearbyValue, claim: &ParsedLine) -> f64 {
    let min_weight = match nearby.distance {
        ClaimDistance::SameClaim => MIN_WEIGHT_IN_SAME_CLAIM,
        ClaimDistance::SameLine => MIN_WEIGHT_IN_SAME_LINE,
        ClaimDistance::NextClaim => MIN_WEIGHT_IN_NEXT_CLAIM,
        ClaimDistance::Far if nearby.value.is_computed => MIN_WEIGHT_OF_RESULT,
        ClaimDistance::Far => MIN_WEIGHT,
    };

    let span = &nearby.value.fact.span;
    let may_be_item_of_total = claim.cues.has(Cue::Total)
        && span.text_id == claim.text_id
        && span.line.abs_diff(claim.number) <= MAX_LINES_FROM_TOTAL;
    if may_be_item_of_total {
        min_weight.max(MIN_WEIGHT_IN_NEXT_CLAIM)
    } else {
        min_weight
    }
}

impl VerifiedValue {
    fn to_operand(&self) -> Operand {
        let mut operand = Operand::from_fact(&self.fact);
        operand.is_computed = self.is_computed;
        operand.source_spans.clone_from(&self.source_spans);
        if let Some(source_fact) = &self.source_fact {
            operand.source_fact = source_fact.clone();
        }
        if let Some(quantity) = &mut operand.quantity
            && let Some(number) = self.unrounded_number
        {
            quantity.number = number;
        }
        operand
    }
}

/// Lowers the figures of the years that the claim does not name. "The 2025 total" is not made from
/// figures of 2024, but "grew in 2025" needs them.
fn discount_other_years(candidates: &mut [Candidate], claim: &ParsedLine) {
    let years: Vec<u32> = claim
        .facts
        .iter()
        .filter_map(|fact| fact.as_period().year)
        .collect();
    let names_all_its_years = match years.len() {
        0 => false,
        1 => !claim.cues.has_any(&CHANGE_CUES),
        _ => true,
    };
    if !names_all_its_years {
        return;
    }

    for candidate in candidates {
        let year = candidate.operand.fact.period.year;
        if candidate.operand.quantity.is_some() && year.is_some_and(|year| !years.contains(&year)) {
            candidate.factor *= OTHER_YEAR_FACTOR;
        }
    }
}

/// Makes one operand of a source's figure and its copies in the work, by keeping the heaviest.
fn merge_copies(operands: Vec<Operand>) -> Vec<Operand> {
    let mut merged: Vec<Operand> = Vec::new();
    let mut index_by_origin: HashMap<*const Fact, usize> = HashMap::default();
    for operand in operands {
        // A computed total is no copy of its `source_fact`, which is only its first addend.
        let origin = if operand.is_computed {
            &operand.fact
        } else {
            &operand.source_fact
        };
        match index_by_origin.entry(Rc::as_ptr(origin)) {
            Entry::Vacant(entry) => {
                entry.insert(merged.len());
                merged.push(operand);
            }
            Entry::Occupied(entry) => {
                let kept = &mut merged[*entry.get()];
                if operand.weight >= kept.weight {
                    *kept = Operand {
                        is_in_request: kept.is_in_request,
                        ..operand
                    };
                }
            }
        }
    }
    merged
}

/// Sets `is_in_named_row` for the cells of each table that the claim names a row of.
fn mark_named_rows(operands: &mut [Operand], claim: &ParsedLine) {
    let named_cells: Vec<Rc<Fact>> = operands
        .iter()
        .filter(|operand| {
            named_row_fraction(operand, claim).is_some_and(|part| part >= MIN_NAMED_ROW_FRACTION)
        })
        .map(|operand| operand.source_fact.clone())
        .collect();

    for operand in operands.iter_mut().filter(|operand| !operand.is_in_claim) {
        let table_has_named_row = named_cells
            .iter()
            .any(|cell| cell.is_in_same_table(&operand.source_fact));
        if table_has_named_row {
            operand.is_in_named_row = named_row_fraction(operand, claim).map(|part| part > 0.0);
        }
    }
}

/// Returns how much of the name of the operand's row the claim has. None for a total, and for a
/// figure that is in no table.
fn named_row_fraction(operand: &Operand, claim: &ParsedLine) -> Option<f32> {
    let cell = operand.source_fact.cell.as_ref()?;
    if cell.is_in_total_row || operand.is_sum() {
        return None;
    }
    Some(cell.row_terms.fraction_found_in(&claim.terms))
}

/// Whether a share that has been recomputed divides by `operand`, as `251 / 412` does by 412.
fn is_share_base(operand: &Operand, nearby: &[NearbyValue]) -> bool {
    nearby.iter().any(|NearbyValue { value, .. }| {
        value.is_computed
            && value.fact.is_share_or_multiple()
            && value.source_spans.last() == Some(&operand.source_fact.span)
    })
}

/// Returns where the figures stand that add up to `operand`. Two figures may do so by chance, so
/// they count only if they are a complete set.
fn find_addend_spans(operand: &Operand, groups: &[AddendGroup]) -> Vec<TextSpan> {
    groups
        .iter()
        .filter(|group| group.member_count > 2 || (group.member_count > 1 && group.is_complete_set))
        .filter(|group| group.sum.number() == operand.number())
        .flat_map(|group| group.sum.source_spans.iter().cloned())
        .collect()
}

fn pool_lines<'a>(scope: &'a EvidenceScope, work_lines: &[&'a ParsedLine]) -> Vec<PoolLine<'a>> {
    let of_sources = scope.lines.iter().map(|line| PoolLine {
        line,
        min_weight: min_source_weight(scope),
    });
    let of_work = work_lines.iter().map(|line| PoolLine {
        line,
        min_weight: MIN_WEIGHT_OF_RESULT,
    });
    of_sources.chain(of_work).collect()
}

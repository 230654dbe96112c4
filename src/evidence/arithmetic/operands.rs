//! The values that one value of a claim may be computed from, each weighted by how near it is to the claim's words.

use std::rc::Rc;

use foldhash::HashMap;

use super::groups::{self, AddendGroup};
use super::totals::TableSumCache;
use crate::evidence::claims::scope::{EvidenceScope, term_fit};
use crate::evidence::reading::{
    ChangeEnd, Cue, Fact, Measure, ParsedLine, Quantity, TextSpan, WeightedTerms,
    format_with_commas,
};

/// Each shared word multiplies an operand's weight by e to this power.
const SHARPNESS: f64 = 0.9;
/// The least weight of a value, by where it stands.
const IN_SOURCES: f64 = 0.06;
const CITED: f64 = 0.4;
const GIVEN: f64 = 0.3;
const RESULT: f64 = 0.2;
const IN_NEXT_CLAIM: f64 = 0.4;
const IN_SAME_LINE: f64 = 0.8;
const IN_SAME_CLAIM: f64 = 1.5;
/// What is left of the weight of a value that the claim could have cited and did not.
const UNCITED: f64 = 0.4;
const OTHER_YEAR: f64 = 0.03;
const OTHER_ROW: f64 = 0.02;
/// A claim names a row if it has this share of the row's words.
const NAMED_ROW: f32 = 0.9;

/// A value of the work that has been checked, and so may feed another.
#[derive(Clone)]
pub struct VerifiedValue {
    pub fact: Rc<Fact>,
    /// The source's value that it repeats, or the first addend of the sum that it is.
    pub source_fact: Option<Rc<Fact>>,
    pub is_computed: bool,
    /// Before rounding.
    pub unrounded_number: Option<f64>,
    pub source_spans: Vec<TextSpan>,
}

/// How far a checked value stands from the claim.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ClaimDistance {
    SameClaim,
    SameLine,
    NextClaim,
    Far,
}

#[derive(Clone)]
pub struct Operand {
    /// Where it stands: in the work if it is repeated there, and else in a source.
    pub fact: Rc<Fact>,
    pub source_fact: Rc<Fact>,
    pub quantity: Option<Quantity>,
    pub weight: f64,
    /// Whether it is a sum that neither the sources nor a table's layout name.
    pub is_guessed_sum: bool,
    /// Whether it is a number of rows.
    pub is_row_count: bool,
    /// Whether it stands in the claim itself.
    pub is_in_claim: bool,
    pub is_given: bool,
    pub is_computed: bool,
    /// Whether it stands in a finished sentence of the work.
    pub is_in_sentence: bool,
    /// Whether the claim names its row. None if the claim names no row of its table.
    pub is_in_named_row: Option<bool>,
    pub source_spans: Vec<TextSpan>,
    /// Whether a share that has been checked is a share of it.
    pub is_share_base: bool,
    /// Where the values stand that add up to it.
    pub addend_spans: Vec<TextSpan>,
    /// For a sum that nobody has stated, its addends.
    pub addends_text: Option<String>,
}

pub struct OperandPool<'a> {
    pub claim_terms: &'a WeightedTerms,
    /// Heaviest first.
    pub(super) operands: Vec<Operand>,
    pub(super) groups: Vec<AddendGroup>,
    /// The lines of the sources and of the work, for counting, each with its least weight.
    pub(super) lines: Vec<(&'a ParsedLine, f64)>,
    pub(super) claim_line: &'a ParsedLine,
    /// Whether the claim cites mostly finished sentences, whose figures are seldom worked on unless it says so.
    pub(super) is_prose: bool,
}

impl Operand {
    pub fn from_fact(fact: &Rc<Fact>) -> Self {
        Self {
            fact: fact.clone(),
            source_fact: fact.clone(),
            quantity: fact.quantity,
            weight: 1.0,
            is_share_base: false,
            is_guessed_sum: false,
            is_row_count: false,
            is_in_claim: false,
            is_given: false,
            is_computed: false,
            is_in_sentence: false,
            is_in_named_row: None,
            source_spans: vec![fact.span.clone()],
            addend_spans: Vec::new(),
            addends_text: None,
        }
    }

    pub fn measure(&self) -> Option<Measure> {
        self.quantity.map(|quantity| quantity.measure)
    }

    pub fn number(&self) -> f64 {
        self.quantity.map_or(f64::NAN, |quantity| quantity.number)
    }

    pub fn scale(&self) -> f64 {
        self.quantity.map_or(1.0, |quantity| quantity.scale)
    }

    pub fn in_unit_of(&self, other: &Quantity) -> f64 {
        self.quantity
            .map_or(f64::NAN, |quantity| quantity.in_unit_of(other))
    }

    pub fn has_cue(&self, cue: Cue) -> bool {
        self.fact.near_cues.has(cue) || self.source_fact.near_cues.has(cue)
    }

    pub fn is_sum(&self) -> bool {
        self.addends_text.is_some()
            || self.is_computed && !Rc::ptr_eq(&self.fact, &self.source_fact)
    }

    /// How a formula shows it, where its value is `number`.
    pub fn format_number(&self, number: f64) -> String {
        match (&self.addends_text, self.measure()) {
            (Some(addends), _) => addends.clone(),
            (None, Some(Measure::Percent)) => format!("{}%", format_with_commas(number, 4)),
            _ if number < 0.0 => format!("({})", format_with_commas(number, 4)),
            _ => format_with_commas(number, 4),
        }
    }

    pub fn to_text(&self) -> String {
        self.format_number(self.number())
    }

    fn meets(&self, other: &Self, test: impl Fn(&Fact, &Fact) -> bool) -> bool {
        [&self.fact, &self.source_fact].iter().any(|own| {
            [&other.fact, &other.source_fact]
                .iter()
                .any(|other| test(own, other))
        })
    }

    pub fn is_on_same_line(&self, other: &Self) -> bool {
        if self.is_sum() || other.is_sum() {
            // Two sums over the same rows are as near as two cells of one row.
            let both = self.is_sum()
                && other.is_sum()
                && self.source_fact.is_on_same_line(&other.source_fact);
            return both
                || self.addends_text.is_none()
                    && other.addends_text.is_none()
                    && self.fact.is_on_same_line(&other.fact);
        }
        self.meets(other, Fact::is_on_same_line)
    }

    /// Whether one of the two is a sum that has something of the other in it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let is_among = |a: &Self, b: &Self| {
            a.addends_text.is_some()
                && b.source_spans
                    .iter()
                    .any(|spot| a.source_spans.contains(spot))
        };
        is_among(self, other) || is_among(other, self)
    }

    pub fn is_in_same_column(&self, other: &Self) -> bool {
        self.meets(other, Fact::is_in_same_column)
    }

    /// How much of what names one of the two names the other, from 0 to 1.
    pub fn label_similarity(&self, other: &Self) -> f64 {
        let shared = |a: &Fact, b: &Fact| {
            a.label_terms
                .fraction_found_in(&b.terms)
                .max(b.label_terms.fraction_found_in(&a.terms))
        };
        f64::from(
            shared(&self.fact, &other.fact).max(shared(&self.source_fact, &other.source_fact)),
        )
    }

    /// How natural it is to set the two against each other.
    pub fn pairing_weight(&self, other: &Self) -> f64 {
        let are_siblings = |a: &Fact, b: &Fact| {
            a.span.text_id == b.span.text_id
                && a.cell.is_none()
                && a.span.line.abs_diff(b.span.line) <= 2
        };
        let by_place = if self.is_in_claim && other.is_in_claim || self.is_on_same_line(other) {
            1.0
        } else if self.is_in_same_column(other) {
            if self.is_sum() == other.is_sum() {
                0.4
            } else {
                0.1
            }
        } else if self.is_given
            || other.is_given
            || self.is_in_claim
            || other.is_in_claim
            || self.meets(other, are_siblings)
        {
            0.3
        } else {
            0.05
        };
        let guessed = if self.is_guessed_sum || other.is_guessed_sum {
            0.4
        } else {
            1.0
        };
        (by_place + 0.6 * self.label_similarity(other)) * guessed
    }

    /// What is left of the weight of a formula over the two, if one is of a row that the claim is not about.
    pub fn named_row_weight(&self, other: &Self) -> f64 {
        let rows = [self.is_in_named_row, other.is_in_named_row];
        if rows.contains(&Some(false)) && !self.is_in_claim && !other.is_in_claim {
            OTHER_ROW
        } else {
            1.0
        }
    }

    /// Whether this is the earlier of the two, if their words tell.
    pub fn is_before(&self, other: &Self) -> Option<bool> {
        let by_age = |a: &Fact, b: &Fact| match (a.change_end, b.change_end) {
            _ if !a.is_on_same_line(b) => None,
            (Some(ChangeEnd::Old), None | Some(ChangeEnd::New)) => Some(true),
            (None | Some(ChangeEnd::New), Some(ChangeEnd::Old)) => Some(false),
            _ => None,
        };
        let period = |operand: &Self| operand.source_fact.period.or(operand.fact.period);
        let by_period = period(self).is_before(period(other));
        by_period
            .or(by_age(&self.source_fact, &other.source_fact))
            .or(by_age(&self.fact, &other.fact))
    }
}

impl<'a> OperandPool<'a> {
    pub fn new(
        claim: &'a ParsedLine,
        asked: &'a WeightedTerms,
        scope: &'a EvidenceScope,
        checked: &[(&VerifiedValue, ClaimDistance)],
        work: &[&'a ParsedLine],
        totals: &TableSumCache,
    ) -> Self {
        let least = if scope.is_cited { CITED } else { IN_SOURCES };
        let tiers = [
            (&scope.lines, least, 1.0),
            (&scope.request_lines, GIVEN, 1.0),
            (&scope.nearby_lines, IN_SOURCES, UNCITED),
        ];
        let mut scored: Vec<(Operand, f32, f64, f64)> = Vec::new();
        for (tier, (lines, least, factor)) in tiers.into_iter().enumerate() {
            for fact in lines
                .iter()
                .flat_map(|line| &line.facts)
                .filter(|fact| is_operand(fact))
            {
                let operand = Operand {
                    is_given: tier == 1,
                    ..Operand::from_fact(fact)
                };
                scored.push((operand, term_fit(asked, fact), least, factor));
            }
        }
        for (checked, distance) in checked
            .iter()
            .filter(|(checked, _)| is_operand(&checked.fact))
        {
            let least = match distance {
                ClaimDistance::SameClaim => IN_SAME_CLAIM,
                ClaimDistance::SameLine => IN_SAME_LINE,
                ClaimDistance::NextClaim => IN_NEXT_CLAIM,
                ClaimDistance::Far if checked.is_computed => RESULT,
                ClaimDistance::Far => IN_SOURCES,
            };
            // A total stands right above or below the list that it adds up.
            let is_beside = checked.fact.span.text_id == claim.text_id
                && checked.fact.span.line.abs_diff(claim.number) <= 6;
            let least = if is_beside && claim.cues.has(Cue::Total) {
                least.max(IN_NEXT_CLAIM)
            } else {
                least
            };
            let is_own = *distance == ClaimDistance::SameClaim;
            // The claim's own values share all its words, which says nothing.
            let fit = if *distance <= ClaimDistance::SameLine {
                0.0
            } else {
                term_fit(asked, &checked.fact)
            };
            let factor = if scope.is_cited && !is_own {
                UNCITED
            } else {
                1.0
            };
            let is_its_line = |line: &&&ParsedLine| {
                line.facts
                    .iter()
                    .any(|fact| Rc::ptr_eq(fact, &checked.fact))
            };
            let is_in_a_sentence = work
                .iter()
                .find(is_its_line)
                .is_some_and(|line| line.is_sentence());
            scored.push((
                Operand {
                    is_in_sentence: is_in_a_sentence,
                    ..checked.operand(is_own)
                },
                fit,
                least,
                factor,
            ));
        }
        // A figure of a year that the claim does not name is seldom meant, unless it is the one compared with.
        let years: Vec<u32> = claim
            .facts
            .iter()
            .filter_map(|fact| fact.as_period().year)
            .collect();
        let is_complete = years.len() > 1
            || !years.is_empty() && !claim.cues.has_any(&[Cue::Change, Cue::Rise, Cue::Fall]);
        for (operand, _, _, factor) in scored
            .iter_mut()
            .filter(|(operand, ..)| operand.quantity.is_some())
        {
            if is_complete
                && operand
                    .fact
                    .period
                    .year
                    .is_some_and(|year| !years.contains(&year))
            {
                *factor *= OTHER_YEAR;
            }
        }
        let best = scored
            .iter()
            .map(|(_, fit, ..)| *fit)
            .fold(0.0, f32::max)
            .max(0.8);
        let weigh = |fit: f32| (SHARPNESS * f64::from(fit - best)).exp().min(1.5);
        let mut operands: Vec<Operand> = scored
            .into_iter()
            .map(|(operand, fit, least, factor)| Operand {
                weight: weigh(fit).max(least) * factor,
                ..operand
            })
            .collect();
        let mut groups = groups::find_addend_groups(&operands);
        groups.extend(totals.addend_groups(scope, asked, &|fit| weigh(fit).max(IN_SOURCES)));
        operands = without_repeats(operands);
        mark_named_rows(&mut operands, claim);
        for operand in &mut operands {
            let is_its_share = |(checked, _): &(&VerifiedValue, ClaimDistance)| {
                checked.is_computed
                    && checked.fact.is_share_or_multiple()
                    && checked.source_spans.last() == Some(&operand.source_fact.span)
            };
            operand.is_share_base = checked.iter().any(is_its_share);
            let is_its_sum = |group: &&AddendGroup| {
                (group.member_count > 2 || group.member_count > 1 && group.is_complete_set)
                    && group.sum.number() == operand.number()
            };
            operand.addend_spans = groups
                .iter()
                .filter(is_its_sum)
                .flat_map(|group| group.sum.source_spans.clone())
                .collect();
        }
        operands.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let groups = groups::keep_likeliest_groups(groups);

        let mut lines: Vec<(&ParsedLine, f64)> =
            scope.lines.iter().map(|line| (&**line, least)).collect();
        lines.extend(work.iter().map(|line| (*line, RESULT)));
        let is_prose = scope.is_cited && scope.is_prose();
        Self {
            claim_terms: asked,
            operands,
            groups,
            lines,
            claim_line: claim,
            is_prose,
        }
    }

    /// Whether `fact` stands on a line that the claim is checked against, or in the work.
    pub(super) fn has_line_of(&self, fact: &Fact) -> bool {
        self.lines
            .iter()
            .any(|(line, _)| (line.text_id, line.number) == (fact.span.text_id, fact.span.line))
    }

    /// The heaviest `most` amounts whose measure passes `test`.
    pub(super) fn top_amounts(&self, most: usize, test: impl Fn(Measure) -> bool) -> Vec<&Operand> {
        let fits =
            |operand: &&Operand| operand.measure().is_some_and(&test) && operand.number() != 0.0;
        let mut fitting = self.operands.iter().filter(fits);
        let mut amounts: Vec<&Operand> = fitting.by_ref().take(most).collect();
        // A whole is seldom named, so it is kept however light it is.
        amounts.extend(
            fitting
                .filter(|operand| !operand.addend_spans.is_empty() || operand.is_share_base)
                .take(4),
        );
        amounts
    }

    /// Those amounts, and the likeliest sums that nobody has stated.
    pub(super) fn top_amounts_and_sums(
        &self,
        most: usize,
        test: impl Fn(Measure) -> bool,
    ) -> Vec<&Operand> {
        let mut amounts = self.top_amounts(most, &test);
        let is_new = |sum: &&Operand| amounts.iter().all(|amount| amount.number() != sum.number());
        let is_natural = |group: &&AddendGroup| {
            !group.sum.is_guessed_sum
                || group.is_complete_set && group.member_count > 2 && !group.sum.is_in_claim
        };
        let sums = self
            .groups
            .iter()
            .filter(is_natural)
            .map(|group| &group.sum)
            .filter(|sum| sum.measure().is_some_and(&test));
        let sums: Vec<&Operand> = sums.filter(is_new).take(most / 2).collect();
        amounts.extend(sums);
        amounts
    }
}

impl VerifiedValue {
    fn operand(&self, is_own: bool) -> Operand {
        let exact = |quantity: Quantity| Quantity {
            number: self.unrounded_number.unwrap_or(quantity.number),
            ..quantity
        };
        Operand {
            source_fact: self
                .source_fact
                .clone()
                .unwrap_or_else(|| self.fact.clone()),
            quantity: self.fact.quantity.map(exact),
            is_in_claim: is_own,
            is_computed: self.is_computed,
            source_spans: self.source_spans.clone(),
            ..Operand::from_fact(&self.fact)
        }
    }
}

/// A claim that names a row of a table is about that row.
fn mark_named_rows(operands: &mut [Operand], claim: &ParsedLine) {
    let named_share = |operand: &Operand| {
        let cell = operand
            .source_fact
            .cell
            .as_ref()
            .filter(|cell| !cell.is_in_total_row && !operand.is_sum())?;
        Some(cell.row_terms.fraction_found_in(&claim.terms))
    };
    let is_named =
        |operand: &&Operand| named_share(operand).is_some_and(|share| share >= NAMED_ROW);
    let named: Vec<Rc<Fact>> = operands
        .iter()
        .filter(is_named)
        .map(|operand| operand.source_fact.clone())
        .collect();
    for operand in operands.iter_mut().filter(|operand| !operand.is_in_claim) {
        if named
            .iter()
            .any(|cell| cell.is_in_same_table(&operand.source_fact))
        {
            operand.is_in_named_row = named_share(operand).map(|share| share > 0.0);
        }
    }
}

fn is_operand(fact: &Fact) -> bool {
    fact.is_firm()
        || fact.needs_source() && fact.quantity.is_some_and(|quantity| quantity.number != 1.0)
}

/// A source's value and its copies in the work are one operand.
fn without_repeats(operands: Vec<Operand>) -> Vec<Operand> {
    let mut kept: Vec<Operand> = Vec::new();
    let mut by_origin: HashMap<*const Fact, usize> = HashMap::default();
    for operand in operands {
        let key = Rc::as_ptr(if operand.is_computed {
            &operand.fact
        } else {
            &operand.source_fact
        });
        let index = *by_origin.entry(key).or_insert(kept.len());
        match kept.get_mut(index) {
            None => kept.push(operand),
            Some(first) if operand.weight >= first.weight => {
                *first = Operand {
                    is_given: first.is_given,
                    ..operand
                }
            }
            Some(_) => {}
        }
    }
    kept
}

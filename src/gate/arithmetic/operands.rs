//! The values that one value of a claim may be computed from, each weighted by how near it is to the claim's words.

use std::rc::Rc;

use foldhash::HashMap;

use super::groups::{self, Group};
use super::totals::Totals;
use crate::gate::reading::{Age, Cue, Fact, Line, Measure, Quantity, Spot, Terms, grouped};
use crate::gate::scope::{Scope, affinity};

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
pub struct Checked {
    pub fact: Rc<Fact>,
    /// The source's value that it repeats, or the first addend of the sum that it is.
    pub origin: Option<Rc<Fact>>,
    pub is_result: bool,
    /// Before rounding.
    pub number: Option<f64>,
    pub spots: Vec<Spot>,
}

/// How far a checked value stands from the claim.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    SameClaim,
    SameLine,
    NextClaim,
    Far,
}

#[derive(Clone)]
pub struct Operand {
    /// Where it stands: in the work if it is repeated there, and else in a source.
    pub fact: Rc<Fact>,
    pub origin: Rc<Fact>,
    pub quantity: Option<Quantity>,
    pub weight: f64,
    /// Whether it is a sum that neither the sources nor a table's layout name.
    pub is_guess: bool,
    /// Whether it is a number of rows.
    pub is_count: bool,
    /// Whether it stands in the claim itself.
    pub is_own: bool,
    pub is_given: bool,
    pub is_result: bool,
    /// Whether it stands in a finished sentence of the work.
    pub is_in_a_sentence: bool,
    /// Whether the claim names its row. None if the claim names no row of its table.
    pub is_in_named_row: Option<bool>,
    pub spots: Vec<Spot>,
    /// Whether a share that has been checked is a share of it.
    pub is_a_base: bool,
    /// Where the values stand that add up to it.
    pub parts: Vec<Spot>,
    /// For a sum that nobody has stated, its addends.
    pub addends: Option<String>,
}

pub struct Pool<'a> {
    pub asked: &'a Terms,
    /// Heaviest first.
    pub(super) operands: Vec<Operand>,
    pub(super) groups: Vec<Group>,
    /// The lines of the sources and of the work, for counting, each with its least weight.
    pub(super) lines: Vec<(&'a Line, f64)>,
    pub(super) claim: &'a Line,
    /// Whether the claim cites mostly finished sentences, whose figures are seldom worked on unless it says so.
    pub(super) is_prose: bool,
}

impl Operand {
    pub fn of_fact(fact: &Rc<Fact>) -> Self {
        Self {
            fact: fact.clone(),
            origin: fact.clone(),
            quantity: fact.quantity,
            weight: 1.0,
            is_a_base: false,
            is_guess: false,
            is_count: false,
            is_own: false,
            is_given: false,
            is_result: false,
            is_in_a_sentence: false,
            is_in_named_row: None,
            spots: vec![fact.spot.clone()],
            parts: Vec::new(),
            addends: None,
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
        self.quantity.map_or(f64::NAN, |quantity| quantity.in_unit_of(other))
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.fact.near.has(cue) || self.origin.near.has(cue)
    }

    pub fn is_sum(&self) -> bool {
        self.addends.is_some() || self.is_result && !Rc::ptr_eq(&self.fact, &self.origin)
    }

    /// How a formula shows it, where its value is `number`.
    pub fn shown(&self, number: f64) -> String {
        match (&self.addends, self.measure()) {
            (Some(addends), _) => addends.clone(),
            (None, Some(Measure::Percent)) => format!("{}%", grouped(number, 4)),
            _ if number < 0.0 => format!("({})", grouped(number, 4)),
            _ => grouped(number, 4),
        }
    }

    pub fn text(&self) -> String {
        self.shown(self.number())
    }

    fn meets(&self, other: &Self, test: impl Fn(&Fact, &Fact) -> bool) -> bool {
        [&self.fact, &self.origin].iter().any(|own| [&other.fact, &other.origin].iter().any(|other| test(own, other)))
    }

    pub fn is_on_line_of(&self, other: &Self) -> bool {
        if self.is_sum() || other.is_sum() {
            // Two sums over the same rows are as near as two cells of one row.
            let both = self.is_sum() && other.is_sum() && self.origin.is_on_line_of(&other.origin);
            return both || self.addends.is_none() && other.addends.is_none() && self.fact.is_on_line_of(&other.fact);
        }
        self.meets(other, Fact::is_on_line_of)
    }

    /// Whether one of the two is a sum that has something of the other in it.
    pub fn overlaps(&self, other: &Self) -> bool {
        let is_among = |a: &Self, b: &Self| a.addends.is_some() && b.spots.iter().any(|spot| a.spots.contains(spot));
        is_among(self, other) || is_among(other, self)
    }

    pub fn is_in_column_of(&self, other: &Self) -> bool {
        self.meets(other, Fact::is_in_column_of)
    }

    /// How much of what names one of the two names the other, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f64 {
        let shared = |a: &Fact, b: &Fact| a.label.share_in(&b.terms).max(b.label.share_in(&a.terms));
        f64::from(shared(&self.fact, &other.fact).max(shared(&self.origin, &other.origin)))
    }

    /// How natural it is to set the two against each other.
    pub fn pairing(&self, other: &Self) -> f64 {
        let are_siblings = |a: &Fact, b: &Fact| {
            a.spot.text == b.spot.text && a.cell.is_none() && a.spot.line.abs_diff(b.spot.line) <= 2
        };
        let by_place = if self.is_own && other.is_own || self.is_on_line_of(other) {
            1.0
        } else if self.is_in_column_of(other) {
            if self.is_sum() == other.is_sum() { 0.4 } else { 0.1 }
        } else if self.is_given || other.is_given || self.is_own || other.is_own || self.meets(other, are_siblings) {
            0.3
        } else {
            0.05
        };
        let guessed = if self.is_guess || other.is_guess { 0.4 } else { 1.0 };
        (by_place + 0.6 * self.likeness(other)) * guessed
    }

    /// What is left of the weight of a formula over the two, if one is of a row that the claim is not about.
    pub fn row_fit(&self, other: &Self) -> f64 {
        let rows = [self.is_in_named_row, other.is_in_named_row];
        if rows.contains(&Some(false)) && !self.is_own && !other.is_own { OTHER_ROW } else { 1.0 }
    }

    /// Whether this is the earlier of the two, if their words tell.
    pub fn is_before(&self, other: &Self) -> Option<bool> {
        let by_age = |a: &Fact, b: &Fact| match (a.age, b.age) {
            _ if !a.is_on_line_of(b) => None,
            (Some(Age::Old), None | Some(Age::New)) => Some(true),
            (None | Some(Age::New), Some(Age::Old)) => Some(false),
            _ => None,
        };
        let period = |operand: &Self| operand.origin.period.or(operand.fact.period);
        let by_period = period(self).is_before(period(other));
        by_period.or(by_age(&self.origin, &other.origin)).or(by_age(&self.fact, &other.fact))
    }
}

impl<'a> Pool<'a> {
    pub fn new(
        claim: &'a Line,
        asked: &'a Terms,
        scope: &'a Scope,
        checked: &[(&Checked, Distance)],
        work: &[&'a Line],
        totals: &Totals,
    ) -> Self {
        let least = if scope.cited { CITED } else { IN_SOURCES };
        let tiers = [(&scope.lines, least, 1.0), (&scope.given, GIVEN, 1.0), (&scope.nearby, IN_SOURCES, UNCITED)];
        let mut scored: Vec<(Operand, f32, f64, f64)> = Vec::new();
        for (tier, (lines, least, factor)) in tiers.into_iter().enumerate() {
            for fact in lines.iter().flat_map(|line| &line.facts).filter(|fact| is_operand(fact)) {
                let operand = Operand { is_given: tier == 1, ..Operand::of_fact(fact) };
                scored.push((operand, affinity(asked, fact), least, factor));
            }
        }
        for (checked, distance) in checked.iter().filter(|(checked, _)| is_operand(&checked.fact)) {
            let least = match distance {
                Distance::SameClaim => IN_SAME_CLAIM,
                Distance::SameLine => IN_SAME_LINE,
                Distance::NextClaim => IN_NEXT_CLAIM,
                Distance::Far if checked.is_result => RESULT,
                Distance::Far => IN_SOURCES,
            };
            // A total stands right above or below the list that it adds up.
            let is_beside =
                checked.fact.spot.text == claim.text_id && checked.fact.spot.line.abs_diff(claim.number) <= 6;
            let least = if is_beside && claim.cues.has(Cue::Total) { least.max(IN_NEXT_CLAIM) } else { least };
            let is_own = *distance == Distance::SameClaim;
            // The claim's own values share all its words, which says nothing.
            let fit = if *distance <= Distance::SameLine { 0.0 } else { affinity(asked, &checked.fact) };
            let factor = if scope.cited && !is_own { UNCITED } else { 1.0 };
            let is_its_line = |line: &&&Line| line.facts.iter().any(|fact| Rc::ptr_eq(fact, &checked.fact));
            let is_in_a_sentence = work.iter().find(is_its_line).is_some_and(|line| line.is_sentence());
            scored.push((Operand { is_in_a_sentence, ..checked.operand(is_own) }, fit, least, factor));
        }
        // A figure of a year that the claim does not name is seldom meant, unless it is the one compared with.
        let years: Vec<u32> = claim.facts.iter().filter_map(|fact| fact.as_period().year).collect();
        let is_complete =
            years.len() > 1 || !years.is_empty() && !claim.cues.has_any(&[Cue::Change, Cue::Rise, Cue::Fall]);
        for (operand, _, _, factor) in scored.iter_mut().filter(|(operand, ..)| operand.quantity.is_some()) {
            if is_complete && operand.fact.period.year.is_some_and(|year| !years.contains(&year)) {
                *factor *= OTHER_YEAR;
            }
        }
        let best = scored.iter().map(|(_, fit, ..)| *fit).fold(0.0, f32::max).max(0.8);
        let weigh = |fit: f32| (SHARPNESS * f64::from(fit - best)).exp().min(1.5);
        let mut operands: Vec<Operand> = scored
            .into_iter()
            .map(|(operand, fit, least, factor)| Operand { weight: weigh(fit).max(least) * factor, ..operand })
            .collect();
        let mut groups = groups::of(&operands);
        groups.extend(totals.groups(scope, asked, &|fit| weigh(fit).max(IN_SOURCES)));
        operands = without_repeats(operands);
        mark_named_rows(&mut operands, claim);
        for operand in &mut operands {
            let is_its_share = |(checked, _): &(&Checked, Distance)| {
                checked.is_result && checked.fact.is_share() && checked.spots.last() == Some(&operand.origin.spot)
            };
            operand.is_a_base = checked.iter().any(is_its_share);
            let is_its_sum = |group: &&Group| {
                (group.size > 2 || group.size > 1 && group.is_whole) && group.sum.number() == operand.number()
            };
            operand.parts = groups.iter().filter(is_its_sum).flat_map(|group| group.sum.spots.clone()).collect();
        }
        operands.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        let groups = groups::heaviest(groups);

        let mut lines: Vec<(&Line, f64)> = scope.lines.iter().map(|line| (&**line, least)).collect();
        lines.extend(work.iter().map(|line| (*line, RESULT)));
        let is_prose = scope.cited && scope.is_prose();
        Self { asked, operands, groups, lines, claim, is_prose }
    }

    /// Whether `fact` stands on a line that the claim is checked against, or in the work.
    pub(super) fn is_on_its_lines(&self, fact: &Fact) -> bool {
        self.lines.iter().any(|(line, _)| (line.text_id, line.number) == (fact.spot.text, fact.spot.line))
    }

    /// The heaviest `most` amounts whose measure passes `test`.
    pub(super) fn amounts(&self, most: usize, test: impl Fn(Measure) -> bool) -> Vec<&Operand> {
        let fits = |operand: &&Operand| operand.measure().is_some_and(&test) && operand.number() != 0.0;
        let mut fitting = self.operands.iter().filter(fits);
        let mut amounts: Vec<&Operand> = fitting.by_ref().take(most).collect();
        // A whole is seldom named, so it is kept however light it is.
        amounts.extend(fitting.filter(|operand| !operand.parts.is_empty() || operand.is_a_base).take(4));
        amounts
    }

    /// Those amounts, and the likeliest sums that nobody has stated.
    pub(super) fn amounts_and_sums(&self, most: usize, test: impl Fn(Measure) -> bool) -> Vec<&Operand> {
        let mut amounts = self.amounts(most, &test);
        let is_new = |sum: &&Operand| amounts.iter().all(|amount| amount.number() != sum.number());
        let is_natural = |group: &&Group| !group.sum.is_guess || group.is_whole && group.size > 2 && !group.sum.is_own;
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

impl Checked {
    fn operand(&self, is_own: bool) -> Operand {
        let exact = |quantity: Quantity| Quantity { number: self.number.unwrap_or(quantity.number), ..quantity };
        Operand {
            origin: self.origin.clone().unwrap_or_else(|| self.fact.clone()),
            quantity: self.fact.quantity.map(exact),
            is_own,
            is_result: self.is_result,
            spots: self.spots.clone(),
            ..Operand::of_fact(&self.fact)
        }
    }
}

/// A claim that names a row of a table is about that row.
fn mark_named_rows(operands: &mut [Operand], claim: &Line) {
    let named_share = |operand: &Operand| {
        let cell = operand.origin.cell.as_ref().filter(|cell| !cell.in_total_row && !operand.is_sum())?;
        Some(cell.row_terms.share_in(&claim.terms))
    };
    let is_named = |operand: &&Operand| named_share(operand).is_some_and(|share| share >= NAMED_ROW);
    let named: Vec<Rc<Fact>> = operands.iter().filter(is_named).map(|operand| operand.origin.clone()).collect();
    for operand in operands.iter_mut().filter(|operand| !operand.is_own) {
        if named.iter().any(|cell| cell.is_in_table_of(&operand.origin)) {
            operand.is_in_named_row = named_share(operand).map(|share| share > 0.0);
        }
    }
}

fn is_operand(fact: &Fact) -> bool {
    fact.is_firm() || fact.is_demanded() && fact.quantity.is_some_and(|quantity| quantity.number != 1.0)
}

/// A source's value and its copies in the work are one operand.
fn without_repeats(operands: Vec<Operand>) -> Vec<Operand> {
    let mut kept: Vec<Operand> = Vec::new();
    let mut by_origin: HashMap<*const Fact, usize> = HashMap::default();
    for operand in operands {
        let key = Rc::as_ptr(if operand.is_result { &operand.fact } else { &operand.origin });
        let index = *by_origin.entry(key).or_insert(kept.len());
        match kept.get_mut(index) {
            None => kept.push(operand),
            Some(first) if operand.weight >= first.weight => *first = Operand { is_given: first.is_given, ..operand },
            Some(_) => {}
        }
    }
    kept
}

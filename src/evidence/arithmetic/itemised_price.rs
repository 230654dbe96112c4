//! The formula of a price with several items: each rate times its count, added up, less a discount, plus tax.

use super::amounts::{can_be_multiplier, rate_times_count_weight};
use super::chance::FormulaScorer;
use super::operands::{Operand, OperandPool};
use super::{Calculation, FormulaConfidence, cue_weight};
use crate::evidence::reading::{Cue, Fact, Measure, format_with_commas};

const MOST_ITEMS: usize = 8;
const MOST_COUNTS: usize = 16;
const MOST_PERCENTAGES: usize = 3;
/// After each item, only this many of the likeliest bills are carried on.
const KEPT_BILLS: usize = 250;

/// One way to take an item, or a discount or a tax, into a bill.
struct BillItemChoice<'a> {
    add: f64,
    times: f64,
    weight: f64,
    /// Empty if it is left out.
    text: String,
    operands: Vec<&'a Operand>,
}

#[derive(Clone)]
struct CandidateBill {
    number: f64,
    weight: f64,
    choices: [u8; MOST_ITEMS + MOST_PERCENTAGES],
    parts: usize,
}

fn prices<'a>(claimed: &Fact, pool: &'a OperandPool) -> Vec<&'a Operand> {
    let Some(unit) = claimed.quantity.filter(|unit| unit.measure.is_money()) else {
        return Vec::new();
    };
    // Notes leave the currency out, so a bare number may be a price unless it is far too small.
    let is_price = |operand: &&Operand| {
        let is_plausible = operand.measure() != Some(Measure::Unitless)
            || operand.has_cue(Cue::Per)
            || operand.number() > unit.number / 100.0;
        is_plausible && operand.number() < unit.number * 1.5 && !operand.is_computed
    };
    let amounts = pool.top_amounts(4 * MOST_ITEMS, |measure| {
        measure == unit.measure || measure == Measure::Unitless
    });
    amounts
        .into_iter()
        .filter(is_price)
        .take(MOST_ITEMS)
        .collect()
}

/// Whether `claimed` reads as a total or a gap that rates and counts of the sources could add up to.
pub fn may_be_bill_total(claimed: &Fact, pool: &OperandPool) -> bool {
    let prices = prices(claimed, pool);
    let has_count = pool
        .top_amounts(MOST_COUNTS, can_be_multiplier)
        .iter()
        .any(|count| count.number() > 1.0);
    let has_rate = prices
        .iter()
        .any(|price| price.has_cue(Cue::Per) || price.has_cue(Cue::Monthly));
    let is_copy_of_rate = claimed.near_cues.has(Cue::Per) && !claimed.is_described_as_computed();
    // A claim that cites its lines must cite at least one of the prices.
    let is_cited = prices
        .iter()
        .any(|price| pool.has_line_of(&price.source_fact));
    prices.len() > 1 && has_count && has_rate && is_cited && !is_copy_of_rate
}

pub fn try_bill_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let prices = prices(odds.claimed, pool);
    let Some(heaviest) = prices.first().map(|price| price.weight) else {
        return;
    };
    let counts = pool.top_amounts_and_sums(MOST_COUNTS, can_be_multiplier);
    let mut steps: Vec<Vec<BillItemChoice>> = prices
        .iter()
        .map(|price| ways_to_add(price, heaviest, &counts))
        .collect();
    let mut percents = pool.top_amounts(MOST_PERCENTAGES, |measure| measure == Measure::Percent);
    percents.truncate(MOST_PERCENTAGES);
    percents.sort_by_key(|percent| !percent.has_cue(Cue::Fall));
    steps.extend(percents.into_iter().map(ways_to_adjust));

    let most = odds.quantity.number.abs() * 2.0;
    let mut bills = vec![CandidateBill {
        number: 0.0,
        weight: 1.0,
        choices: Default::default(),
        parts: 0,
    }];
    for (step, choices) in steps.iter().enumerate() {
        let all: f64 = choices.iter().map(|choice| choice.weight).sum();
        let mut longer = Vec::new();
        for (bill, (index, choice)) in bills
            .iter()
            .flat_map(|bill| (0..).zip(choices).map(move |choice| (bill, choice)))
        {
            let mut bill = bill.clone();
            bill.number = (bill.number + choice.add) * choice.times;
            bill.weight *= choice.weight / all;
            bill.parts += choice.operands.len();
            bill.choices[step] = index;
            if bill.number <= most {
                longer.push(bill);
            }
        }
        longer.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight));
        longer.truncate(if step + 1 < steps.len() {
            KEPT_BILLS
        } else {
            4 * KEPT_BILLS
        });
        bills = longer;
    }
    let prior = cue_weight(odds.claimed, &[Cue::Total, Cue::Cost], 0.4) * heaviest.min(1.0);
    let all: f64 = bills.iter().map(|bill| bill.weight).sum();
    for bill in bills.iter().filter(|bill| bill.parts > 2) {
        odds.consider(bill.number, prior * bill.weight / all, |result| {
            explain(bill, &steps, result)
        });
    }
}

fn ways_to_add<'a>(
    price: &'a Operand,
    heaviest: f64,
    counts: &[&'a Operand],
) -> Vec<BillItemChoice<'a>> {
    let choice =
        |factor: f64, weight: f64, text: String, operands: Vec<&'a Operand>| BillItemChoice {
            add: price.number() * factor,
            times: 1.0,
            weight: weight * price.weight / heaviest,
            text,
            operands,
        };
    let is_rate = price.has_cue(Cue::Per);
    let mut choices = vec![choice(
        1.0,
        if is_rate { 0.15 } else { 1.0 },
        price.to_text(),
        vec![price],
    )];
    let mut factors: Vec<(&Operand, f64)> = counts
        .iter()
        .map(|count| (*count, rate_times_count_weight(price, count)))
        .collect();
    factors.retain(|(count, _)| {
        count.number() > 1.0 && count.source_fact.span != price.source_fact.span
    });
    factors.sort_by(|a, b| b.1.total_cmp(&a.1));
    for (count, weight) in factors.into_iter().take(3) {
        choices.push(choice(
            count.number(),
            weight * 2.0,
            format!("{} * {}", price.to_text(), count.to_text()),
            vec![price, count],
        ));
    }
    if price.has_cue(Cue::Monthly) || price.source_fact.sentence_cues.has(Cue::Monthly) {
        for index in 0..choices.len() {
            let BillItemChoice {
                add,
                weight,
                text,
                operands,
                ..
            } = &choices[index];
            let operands = [operands.as_slice(), &[price]].concat();
            choices.push(BillItemChoice {
                add: add * 12.0,
                times: 1.0,
                weight: *weight,
                text: format!("{text} * 12"),
                operands,
            });
        }
    }
    choices.push(BillItemChoice {
        add: 0.0,
        times: 1.0,
        weight: 0.5,
        text: String::new(),
        operands: Vec::new(),
    });
    choices
}

fn ways_to_adjust(percent: &Operand) -> Vec<BillItemChoice<'_>> {
    let share = percent.number().abs() / 100.0;
    let choice = |sign: char, times: f64, weight: f64| BillItemChoice {
        add: 0.0,
        times,
        weight: weight * percent.weight.clamp(0.2, 1.0),
        text: format!("* (1 {sign} {}%)", format_with_commas(share * 100.0, 4)),
        operands: vec![percent],
    };
    let cut = if percent.has_cue(Cue::Fall) { 1.0 } else { 0.3 };
    let left_out = BillItemChoice {
        add: 0.0,
        times: 1.0,
        weight: 1.0,
        text: String::new(),
        operands: Vec::new(),
    };
    vec![
        left_out,
        choice('-', 1.0 - share, cut),
        choice('+', 1.0 + share, 1.05 - cut),
    ]
}

fn explain(bill: &CandidateBill, steps: &[Vec<BillItemChoice>], result: f64) -> Calculation {
    let chosen = steps
        .iter()
        .zip(bill.choices)
        .map(|(choices, index)| &choices[usize::from(index)]);
    let chosen: Vec<&BillItemChoice> = chosen.filter(|choice| !choice.text.is_empty()).collect();
    let texts = |adds: bool| {
        chosen
            .iter()
            .filter(move |choice| (choice.times == 1.0) == adds)
            .map(|choice| &*choice.text)
    };
    let mut formula = texts(true).collect::<Vec<_>>().join(" + ");
    if texts(false).next().is_some() {
        formula = format!("({formula}) {}", texts(false).collect::<Vec<_>>().join(" "));
    }
    let operands: Vec<&Operand> = chosen
        .iter()
        .flat_map(|choice| choice.operands.iter().copied())
        .collect();
    Calculation {
        confidence: FormulaConfidence::Guess,
        ..Calculation::new(formula, result, &operands)
    }
}

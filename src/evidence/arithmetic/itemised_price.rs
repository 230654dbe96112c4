//! The formula of a bill with several items: each price times its count, added up, less a discount,
//! plus tax. An example is `(24 * 8 * 12 + 500) * (1 - 10%)`.
//!
//! A bill is built in *steps*, one for each price and then one for each percentage. Each step has a
//! few *choices*, such as "leave it out" or "times 8". There are too many combinations to try, so a
//! beam search carries only the likeliest bills from one step to the next.

use super::calculation::format_number;
use super::operands::Operand;
use super::pool::OperandPool;
use super::products::{MONTHS_PER_YEAR, can_be_multiplier, rate_times_count_weight};
use super::scorer::FormulaScorer;
use super::{Calculation, FormulaConfidence, cue_weight};
use crate::evidence::reading::{Cue, Fact, Measure, Quantity};

/// A bill is built from this many of the heaviest prices, counts and percentages.
const MAX_PRICES: usize = 8;
const MAX_COUNTS: usize = 16;
const MAX_PERCENTS: usize = 3;

/// One way to take a price, a discount or a tax into a bill. The bill's total becomes
/// `(total + addend) * factor`.
struct Choice<'a> {
    addend: f64,
    factor: f64,
    weight: f64,
    /// How the formula shows the choice. Empty if the price or the percentage is left out.
    text: String,
    operands: Vec<&'a Operand>,
}

/// The choices for one price or one percentage.
type Step<'a> = Vec<Choice<'a>>;

#[derive(Clone, Default)]
struct Bill {
    total: f64,
    weight: f64,
    /// For each step, the index of the choice that was taken.
    choices: [u8; MAX_PRICES + MAX_PERCENTS],
    operand_count: usize,
}

/// Tries the likeliest bills that the pool's prices can make.
pub fn try_bills(scorer: &mut FormulaScorer, pool: &OperandPool) {
    const WITHOUT_CUE: f64 = 0.4;
    /// A bill is dropped once it is this many times the claimed value.
    const MAX_OVERSHOOT: f64 = 2.0;
    /// The other files try the formulas with fewer operands.
    const MIN_OPERANDS: usize = 3;

    let prices = top_prices(scorer.claimed, pool);
    let Some(heaviest_price) = prices.first() else {
        return;
    };
    let top_weight = heaviest_price.weight;
    let steps = make_steps(pool, &prices, top_weight);
    let bills = likeliest_bills(&steps, scorer.quantity.number.abs() * MAX_OVERSHOOT);

    // All the bills share one prior between them.
    let prior =
        cue_weight(scorer.claimed, &[Cue::Total, Cue::Cost], WITHOUT_CUE) * top_weight.min(1.0);
    let total_weight: f64 = bills.iter().map(|bill| bill.weight).sum();
    for bill in &bills {
        if bill.operand_count >= MIN_OPERANDS {
            scorer.consider(bill.total, prior * bill.weight / total_weight, |result| {
                explain_bill(bill, &steps, result)
            });
        }
    }
}

/// Whether `claimed` could be a total or a gap that the sources' rates and counts add up to, even
/// though the search found no such bill.
pub fn may_be_bill_total(claimed: &Fact, pool: &OperandPool) -> bool {
    let prices = top_prices(claimed, pool);
    // "$24 per seat" repeats a rate, and is no bill.
    let is_copy_of_rate = claimed.near_cues.has(Cue::Per) && !claimed.is_described_as_computed();
    if prices.len() < 2 || is_copy_of_rate {
        return false;
    }

    let counts = pool.top_amounts(MAX_COUNTS, can_be_multiplier);
    let has_count = counts.iter().any(|count| count.number() > 1.0);
    let has_rate = prices.iter().any(|price| price.is_rate());
    // A claim that cites its lines must cite at least one of the prices.
    let cites_price = prices
        .iter()
        .any(|price| pool.has_line_of(&price.source_fact));
    has_count && has_rate && cites_price
}

/// Returns the heaviest figures that may be prices on the bill, if `claimed` is money.
fn top_prices<'a>(claimed: &Fact, pool: &'a OperandPool) -> Vec<&'a Operand> {
    const MAX_CANDIDATES: usize = 32;

    let Some(total) = claimed.quantity.filter(|total| total.measure.is_money()) else {
        return Vec::new();
    };
    let mut prices = pool.top_amounts(MAX_CANDIDATES, |measure| {
        measure == total.measure || measure == Measure::Unitless
    });
    prices.retain(|operand| may_be_price(operand, &total));
    prices.truncate(MAX_PRICES);
    prices
}

/// Notes leave the currency out, so a bare number may be a price unless it is far too small: for a
/// total of $2,500, 500 may be one and 8 may not.
fn may_be_price(operand: &Operand, total: &Quantity) -> bool {
    const MAX_TOTAL_OVER_BARE_NUMBER: f64 = 100.0;
    /// A discount can bring the total below one of its prices.
    const MAX_PRICE_OVER_TOTAL: f64 = 1.5;

    let reads_as_price = operand.measure() != Some(Measure::Unitless)
        || operand.has_cue(Cue::Per)
        || operand.number() > total.number / MAX_TOTAL_OVER_BARE_NUMBER;
    reads_as_price && operand.number() < total.number * MAX_PRICE_OVER_TOTAL && !operand.is_computed
}

/// Returns a step for each price, then for each discount, and then for each other percentage.
fn make_steps<'a>(pool: &'a OperandPool, prices: &[&'a Operand], top_weight: f64) -> Vec<Step<'a>> {
    let counts = pool.top_amounts_and_sums(MAX_COUNTS, can_be_multiplier);
    let mut steps: Vec<Step> = prices
        .iter()
        .map(|price| price_choices(price, top_weight, &counts))
        .collect();

    let mut percents = pool.top_amounts(MAX_PERCENTS, |measure| measure == Measure::Percent);
    percents.truncate(MAX_PERCENTS);
    percents.sort_by_key(|percent| !percent.has_cue(Cue::Fall));
    steps.extend(percents.into_iter().map(percent_choices));
    steps
}

/// Returns the ways to add a price: `24`, `24 * 8`, each of those `* 12` if the price is monthly,
/// or not at all. The weights are relative to `top_weight`, that of the heaviest price.
fn price_choices<'a>(price: &'a Operand, top_weight: f64, counts: &[&'a Operand]) -> Step<'a> {
    /// A rate such as "$24 per seat" is seldom added just once.
    const RATE_ALONE: f64 = 0.15;
    const TIMES_COUNT: f64 = 2.0;
    const LEFT_OUT: f64 = 0.5;

    let alone_weight = if price.has_cue(Cue::Per) {
        RATE_ALONE
    } else {
        1.0
    };
    let mut choices = vec![Choice {
        addend: price.number(),
        factor: 1.0,
        weight: alone_weight * price.weight / top_weight,
        text: price.to_text(),
        operands: vec![price],
    }];
    for (count, count_weight) in likeliest_counts(price, counts) {
        choices.push(Choice {
            addend: price.number() * count.number(),
            factor: 1.0,
            weight: count_weight * TIMES_COUNT * price.weight / top_weight,
            text: format!("{} * {}", price.to_text(), count.to_text()),
            operands: vec![price, count],
        });
    }

    if price.is_monthly() {
        let yearly: Step = choices
            .iter()
            .map(|choice| choice.for_year(price))
            .collect();
        choices.extend(yearly);
    }
    choices.push(Choice::left_out(LEFT_OUT));
    choices
}

/// Returns the few counts that `price` is most naturally multiplied by, each with its weight.
fn likeliest_counts<'a>(price: &Operand, counts: &[&'a Operand]) -> Vec<(&'a Operand, f64)> {
    const MAX_COUNTS_PER_PRICE: usize = 3;

    let mut weighted: Vec<(&Operand, f64)> = counts
        .iter()
        .filter(|count| count.number() > 1.0 && count.source_fact.span != price.source_fact.span)
        .map(|count| (*count, rate_times_count_weight(price, count)))
        .collect();
    weighted.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    weighted.truncate(MAX_COUNTS_PER_PRICE);
    weighted
}

/// Returns the ways to apply a percentage: not at all, `* (1 - 10%)` or `* (1 + 10%)`.
fn percent_choices(percent: &Operand) -> Step<'_> {
    /// The weight of a discount, where the percentage is called one and where it is not.
    const NAMED_DISCOUNT: f64 = 1.0;
    const UNNAMED_DISCOUNT: f64 = 0.3;
    /// The weights of the discount and of the surcharge add up to this.
    const DISCOUNT_PLUS_SURCHARGE: f64 = 1.05;
    const LEFT_OUT: f64 = 1.0;
    const MIN_PERCENT_WEIGHT: f64 = 0.2;

    let share = percent.number().abs() / 100.0;
    let choice = |sign: char, factor: f64, weight: f64| Choice {
        addend: 0.0,
        factor,
        weight: weight * percent.weight.clamp(MIN_PERCENT_WEIGHT, 1.0),
        text: format!("* (1 {sign} {}%)", format_number(share * 100.0)),
        operands: vec![percent],
    };
    let discount_weight = if percent.has_cue(Cue::Fall) {
        NAMED_DISCOUNT
    } else {
        UNNAMED_DISCOUNT
    };
    vec![
        Choice::left_out(LEFT_OUT),
        choice('-', 1.0 - share, discount_weight),
        choice('+', 1.0 + share, DISCOUNT_PLUS_SURCHARGE - discount_weight),
    ]
}

impl<'a> Choice<'a> {
    fn left_out(weight: f64) -> Self {
        Self {
            addend: 0.0,
            factor: 1.0,
            weight,
            text: String::new(),
            operands: Vec::new(),
        }
    }

    /// Returns this choice times twelve. Twelve has no source, so `price` stands in as its operand.
    fn for_year(&self, price: &'a Operand) -> Self {
        let mut operands = self.operands.clone();
        operands.push(price);
        Self {
            addend: self.addend * MONTHS_PER_YEAR,
            factor: 1.0,
            weight: self.weight,
            text: format!("{} * 12", self.text),
            operands,
        }
    }
}

/// Runs the beam search, and returns the likeliest bills that never exceed `max_total`.
fn likeliest_bills(steps: &[Step], max_total: f64) -> Vec<Bill> {
    /// This many bills go on to the next step, and this many come out of the last one.
    const BEAM_WIDTH: usize = 250;
    const MAX_FINISHED_BILLS: usize = 1000;

    let mut bills = vec![Bill {
        weight: 1.0,
        ..Bill::default()
    }];
    for (step_index, choices) in steps.iter().enumerate() {
        let step_weight: f64 = choices.iter().map(|choice| choice.weight).sum();
        let mut extended = Vec::new();
        for bill in &bills {
            for (choice_index, choice) in (0..).zip(choices) {
                let mut bill = bill.clone();
                bill.total = (bill.total + choice.addend) * choice.factor;
                bill.weight *= choice.weight / step_weight;
                bill.operand_count += choice.operands.len();
                bill.choices[step_index] = choice_index;
                if bill.total <= max_total {
                    extended.push(bill);
                }
            }
        }

        let is_last_step = step_index + 1 == steps.len();
        let kept_count = if is_last_step {
            MAX_FINISHED_BILLS
        } else {
            BEAM_WIDTH
        };
        extended.sort_unstable_by(|a, b| b.weight.total_cmp(&a.weight));
        extended.truncate(kept_count);
        bills = extended;
    }
    bills
}

fn explain_bill(bill: &Bill, steps: &[Step], result: f64) -> Calculation {
    let mut items: Vec<&str> = Vec::new();
    let mut adjustments: Vec<&str> = Vec::new();
    let mut operands: Vec<&Operand> = Vec::new();
    for (choices, index) in steps.iter().zip(bill.choices) {
        let choice = &choices[usize::from(index)];
        if choice.text.is_empty() {
            continue;
        }
        if choice.factor == 1.0 {
            items.push(&choice.text);
        } else {
            adjustments.push(&choice.text);
        }
        operands.extend(&choice.operands);
    }

    let mut formula = items.join(" + ");
    if !adjustments.is_empty() {
        formula = format!("({formula}) {}", adjustments.join(" "));
    }
    Calculation::new(formula, result, &operands).with_confidence(FormulaConfidence::Guess)
}

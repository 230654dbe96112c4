//! A formula with its result, as the report shows it, and how numbers are written in formulas.

use std::rc::Rc;

use super::operands::Operand;
use crate::evidence::reading::{Fact, TextSpan, format_with_commas};

/// A formula with more operands than this is only ever a guess.
const MAX_PLAUSIBLE_OPERANDS: usize = 3;
/// A formula shows its numbers with up to this many decimals.
const MAX_DECIMALS: usize = 4;

/// How a value is worked out.
#[derive(Clone, Debug)]
pub struct Calculation {
    /// The formula as a person reads it: `74,500 - 60,000`.
    pub formula: String,
    /// The result in the unit of the claimed value, before rounding.
    pub result: f64,
    /// Where the operands stand in the sources.
    pub operand_spans: Vec<TextSpan>,
    /// For a sum, its first addend, which tells what the sum can be compared with.
    pub first_addend: Option<Rc<Fact>>,
    /// Whether the change goes the other way than the claim says, as in "rose" for a fall.
    pub is_reversed: bool,
    pub confidence: FormulaConfidence,
}

/// How sure it is that the writer meant a formula. This decides what the gate may say if the
/// formula gives another result than the claim has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FormulaConfidence {
    /// The formula was only one thing to try, so the gate says nothing.
    Guess,
    /// The gate may offer the formula as what was probably meant.
    Plausible,
    /// The claim itself names the operands, or they are all that there is to add up.
    Evident,
}

impl Calculation {
    /// Makes a calculation whose confidence follows from its operands.
    pub(super) fn new(formula: String, result: f64, operands: &[&Operand]) -> Self {
        let operand_spans = operands
            .iter()
            .flat_map(|operand| operand.source_spans.iter().cloned())
            .collect();
        Self {
            formula,
            result,
            operand_spans,
            first_addend: None,
            is_reversed: false,
            confidence: confidence_from_operands(operands),
        }
    }

    pub(super) fn with_confidence(self, confidence: FormulaConfidence) -> Self {
        Self { confidence, ..self }
    }
}

/// A formula is evident if the claim has both of its operands in digits: "from 20 to 50, up 30".
fn confidence_from_operands(operands: &[&Operand]) -> FormulaConfidence {
    let is_simple = (1..=MAX_PLAUSIBLE_OPERANDS).contains(&operands.len())
        && operands.iter().all(|operand| !operand.is_guessed_sum);
    if !is_simple {
        return FormulaConfidence::Guess;
    }

    let is_figure_of_claim =
        |operand: &&Operand| operand.is_in_claim && operand.fact.literal.contains(char::is_numeric);
    if operands.len() == 2 && operands.iter().all(is_figure_of_claim) {
        FormulaConfidence::Evident
    } else {
        FormulaConfidence::Plausible
    }
}

/// Writes a number for a formula: `74,500`, `-0.3333`.
pub fn format_number(number: f64) -> String {
    format_with_commas(number, MAX_DECIMALS)
}

/// Writes a number that stands beside an operator, where a negative one needs brackets: `(-120)`.
pub fn format_operand(number: f64) -> String {
    if number < 0.0 {
        format!("({})", format_number(number))
    } else {
        format_number(number)
    }
}

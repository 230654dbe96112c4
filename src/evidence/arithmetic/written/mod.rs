//! Formulas that the writer gives: `17.7% = (129.5 - 110) / 110`, `8 × $24 = $192` or
//! `$192 (8 × $24)`.
//!
//! [`parse_line_with_formulas`] reads a claim and finds each [`WrittenFormula`] in it. `verify`
//! then evaluates the formula, and looks for the source of each operand.
//!
//! - `signs` tells a sign of arithmetic from the same character in a date, a range or a word.
//! - `parse` joins a line's amounts and signs into formulas.
//! - `evaluate` works a formula out.

mod evaluate;
mod parse;
mod signs;

use std::ops::Range;

use crate::evidence::reading::{Fact, LinePosition, Measure, ParsedLine, format_with_commas};
use parse::find_formulas;
use signs::mask_operators;

pub use signs::has_equals_sign;

/// The numbers that a formula may use without a source, such as the days of a week.
const CONSTANTS: [f64; 16] = [
    1., 2., 3., 4., 7., 10., 12., 24., 30., 52., 60., 100., 365., 1e3, 1e4, 1e6,
];
/// A written formula is shown with up to this many decimals.
const MAX_DECIMALS: usize = 6;

/// One formula of a claim. Its indices point into the facts of the claim's line.
pub struct WrittenFormula {
    pub result_index: usize,
    pub operand_indices: Vec<usize>,
    /// The expression, without its result.
    tokens: Vec<Token>,
}

#[derive(Clone, Copy, PartialEq)]
enum Token {
    /// The fact with this index.
    Amount(usize),
    /// One of `+ - * / = ( )`.
    Sign(char),
}

/// Reads `text` as a claim, and returns it with its formulas, if it has any.
pub fn parse_line_with_formulas(
    text: &str,
    position: LinePosition,
) -> (ParsedLine, Vec<WrittenFormula>) {
    let Some(masked) = mask_operators(text) else {
        return (ParsedLine::parse_prose(text, position), Vec::new());
    };
    let masked_line = ParsedLine::parse_prose(&masked, position.clone());
    let formulas = find_formulas(text, &masked_line);
    if formulas.is_empty() {
        return (ParsedLine::parse_prose(text, position), Vec::new());
    }

    // Read the line again with only the formulas' own signs masked, so that a date elsewhere in the
    // sentence is still a date.
    let mut partly_masked = text.to_owned();
    for formula in &formulas {
        let range = formula.byte_range(&masked_line);
        partly_masked.replace_range(range.clone(), &masked[range]);
    }
    let line = ParsedLine::parse_prose(&partly_masked, position);
    let formulas = find_formulas(text, &line);
    (line.with_text(text), formulas)
}

impl WrittenFormula {
    /// Whether `operand` needs no source: a constant such as the 12 of `192 * 12`, or the number of
    /// values that are averaged.
    pub fn is_constant(&self, operand: &Fact) -> bool {
        let Some(quantity) = operand.quantity else {
            return false;
        };
        let has_fitting_unit = matches!(quantity.measure, Measure::Unitless | Measure::Months)
            || quantity.number == 100.0;
        let counts_other_operands = quantity.number == (self.operand_indices.len() - 1) as f64;
        has_fitting_unit && (CONSTANTS.contains(&quantity.number) || counts_other_operands)
    }

    /// Writes the expression as the report shows it: `8 * 24` for "8 × $24".
    pub fn to_text(&self, line: &ParsedLine) -> String {
        let mut text = String::new();
        for token in &self.tokens {
            match *token {
                Token::Amount(index) => text.push_str(&format_amount(&line.facts[index])),
                Token::Sign(bracket @ ('(' | ')')) => text.push(bracket),
                Token::Sign(operator) => text.extend([' ', operator, ' ']),
            }
        }
        text
    }

    /// Returns the bytes from the formula's first amount to its last, the result included.
    fn byte_range(&self, line: &ParsedLine) -> Range<usize> {
        let mut range = line.facts[self.result_index].span.range.clone();
        for index in &self.operand_indices {
            let operand = &line.facts[*index].span.range;
            range.start = range.start.min(operand.start);
            range.end = range.end.max(operand.end);
        }
        range
    }
}

fn format_amount(fact: &Fact) -> String {
    let Some(quantity) = fact.quantity else {
        return String::new();
    };
    let mut text = format_with_commas(quantity.number, MAX_DECIMALS);
    if quantity.measure == Measure::Percent {
        text.push('%');
    }
    text
}

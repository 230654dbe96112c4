//! Works out a formula that the writer gave.

use super::{Token, WrittenFormula};
use crate::evidence::reading::{Measure, ParsedLine, Quantity};

/// How the operands' scales are read.
#[derive(Clone, Copy)]
enum ScaleReading {
    /// "$1.2M" is 1,200,000.
    WithScale,
    /// "$1.2M" is 1.2, as it must be in "$1.2M + 0.3 = $1.5M".
    DigitsOnly,
}

impl WrittenFormula {
    /// Returns what the formula comes to, in the unit of its result, or None if it is malformed.
    ///
    /// Writers are loose with scales: "1.2 + 0.3 = $1.5M" and "251 / 412 = 61%" are both right. So
    /// the formula is read in four ways, and the one nearest to the stated result is returned.
    pub fn evaluate(&self, line: &ParsedLine) -> Option<f64> {
        let stated = line.facts[self.result_index].quantity?;
        let result_scale = if stated.measure.is_share() {
            100.0 / stated.unit_size
        } else {
            stated.scale
        };

        let mut results = Vec::new();
        for scale_reading in [ScaleReading::WithScale, ScaleReading::DigitsOnly] {
            let evaluator = Evaluator {
                remaining: &self.tokens,
                line,
                result_unit: stated,
                scale_reading,
            };
            let result = evaluator.evaluate()?;
            results.push(result);
            results.push(result * result_scale);
        }

        let stated_size = stated.number.abs().max(f64::MIN_POSITIVE);
        let distance = |result: &f64| (result.abs() / stated_size).ln().abs();
        let nearest = results
            .into_iter()
            .filter(|result| result.is_finite())
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
        Some(if stated.has_sign {
            nearest
        } else {
            nearest.abs()
        })
    }
}

/// A recursive-descent evaluator for this grammar:
///
/// ```text
/// sum     = product (("+" | "-") product)*
/// product = operand (("*" | "/") operand)*
/// operand = amount | "(" sum ")"
/// ```
struct Evaluator<'a> {
    remaining: &'a [Token],
    line: &'a ParsedLine,
    result_unit: Quantity,
    scale_reading: ScaleReading,
}

impl Evaluator<'_> {
    fn evaluate(mut self) -> Option<f64> {
        let value = self.sum()?;
        if self.remaining.is_empty() {
            Some(value)
        } else {
            None
        }
    }

    fn sum(&mut self) -> Option<f64> {
        let mut value = self.product()?;
        loop {
            if self.eat('+') {
                value += self.product()?;
            } else if self.eat('-') {
                value -= self.product()?;
            } else {
                return Some(value);
            }
        }
    }

    fn product(&mut self) -> Option<f64> {
        let mut value = self.operand()?;
        loop {
            if self.eat('*') {
                value *= self.operand()?;
            } else if self.eat('/') {
                value /= self.operand()?;
            } else {
                return Some(value);
            }
        }
    }

    fn operand(&mut self) -> Option<f64> {
        if self.eat('(') {
            let value = self.sum()?;
            return if self.eat(')') { Some(value) } else { None };
        }

        let [Token::Amount(index), rest @ ..] = self.remaining else {
            return None;
        };
        self.remaining = rest;
        let quantity = self.line.facts[*index].quantity?;
        if quantity.measure == Measure::Percent {
            return Some(quantity.number / 100.0);
        }
        Some(match self.scale_reading {
            ScaleReading::WithScale => quantity.in_unit_of(&self.result_unit),
            ScaleReading::DigitsOnly => quantity.unscaled_number(),
        })
    }

    /// Skips the next token if it is `sign`, and returns whether it did.
    fn eat(&mut self, sign: char) -> bool {
        let Some(rest) = self.remaining.strip_prefix(&[Token::Sign(sign)]) else {
            return false;
        };
        self.remaining = rest;
        true
    }
}

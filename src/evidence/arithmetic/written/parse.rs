//! Finds the formulas among a line's amounts.
//!
//! Amounts that signs of arithmetic join make a *run*: "8 seats × $24 = $192" is the run
//! `8 * 24 = 192`. A run is then cut into *sides*, here `8 * 24` and `192`. A side with one amount
//! is the result of the side next to it.

use std::ops::Range;

use super::signs::{has_equals_sign, read_sign};
use super::{Token, WrittenFormula};
use crate::evidence::reading::ParsedLine;

/// Between two amounts of a formula there are at most this many words, such as their units.
const MAX_WORDS_IN_GAP: usize = 4;

/// Returns the formulas of `text`. `line` was read from `text` with its operators masked.
pub fn find_formulas(text: &str, line: &ParsedLine) -> Vec<WrittenFormula> {
    let has_equals = has_equals_sign(text);
    let mut formulas = Vec::new();
    let mut run: Vec<Token> = Vec::new();
    let mut gap_start = 0;
    for (index, fact) in line.facts.iter().enumerate() {
        if fact.quantity.is_none() || !fact.is_firm() {
            continue;
        }
        let gap = Gap::read(text, gap_start..fact.span.range.start, has_equals);
        if !run.is_empty() && gap.joins_amounts() {
            run.extend(gap.signs.iter().copied().map(Token::Sign));
        } else {
            run.extend(gap.closing_brackets());
            formulas.extend(formulas_in_run(&run));
            run = gap.opening_brackets().collect();
        }
        run.push(Token::Amount(index));
        gap_start = fact.span.range.end;
    }

    let last_gap = Gap::read(text, gap_start..text.len(), has_equals);
    run.extend(last_gap.closing_brackets());
    formulas.extend(formulas_in_run(&run));
    formulas
}

/// The text between two amounts, or between an amount and an end of the line.
struct Gap<'a> {
    text: &'a str,
    signs: Vec<char>,
}

impl<'a> Gap<'a> {
    fn read(line_text: &'a str, range: Range<usize>, has_equals: bool) -> Self {
        let start = range.start;
        let text = line_text.get(range).unwrap_or_default();
        let signs = text
            .char_indices()
            .filter_map(|(offset, c)| read_sign(line_text, start + offset, c, has_equals))
            .collect();
        Self { text, signs }
    }

    /// Whether the gap is short, ends no phrase, and has one operator, as " seats × " does. It may
    /// instead open a bracket, as in "$192 (8 × $24)".
    fn joins_amounts(&self) -> bool {
        let word_count = self
            .text
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .count();
        let ends_phrase = self.text.contains([',', ';', '|']) || self.text.contains(". ");
        if word_count > MAX_WORDS_IN_GAP || ends_phrase {
            return false;
        }

        let operators = self.signs.iter().filter(|sign| !matches!(sign, '(' | ')'));
        match operators.count() {
            0 => self.signs.contains(&'(') && !self.signs.contains(&')'),
            1 => true,
            _ => false,
        }
    }

    /// Returns the brackets at the gap's start, which belong to the run before it.
    fn closing_brackets(&self) -> impl Iterator<Item = Token> {
        let signs = self.signs.iter().copied();
        signs.take_while(|sign| *sign == ')').map(Token::Sign)
    }

    /// Returns the brackets at the gap's end, which belong to the run after it.
    fn opening_brackets(&self) -> impl Iterator<Item = Token> {
        let signs = self.signs.iter().copied().rev();
        signs.take_while(|sign| *sign == '(').map(Token::Sign)
    }
}

fn formulas_in_run(run: &[Token]) -> Vec<WrittenFormula> {
    let mut formulas: Vec<WrittenFormula> = Vec::new();
    for pair in split_sides(run).windows(2) {
        let left = amount_indices(pair[0]);
        let right = amount_indices(pair[1]);
        // In "8 × 24 = 192 = 200 - 8", the 192 is the result of the first expression only.
        let has_formula = |index| formulas.iter().any(|other| other.result_index == index);
        let (result_index, expression) = match (&left[..], &right[..]) {
            (&[result], [_, _, ..]) if !has_formula(result) => (result, pair[1]),
            ([_, _, ..], &[result]) => (result, pair[0]),
            _ => continue,
        };
        formulas.push(WrittenFormula {
            result_index,
            operand_indices: amount_indices(expression),
            tokens: without_spare_brackets(expression),
        });
    }
    formulas
}

/// Cuts a run at each equals sign, and between an amount and a bracket, as in "$192 (8 × $24)".
fn split_sides(run: &[Token]) -> Vec<&[Token]> {
    run.split(|token| *token == Token::Sign('='))
        .flat_map(|part| {
            part.chunk_by(|a, b| !matches!((a, b), (Token::Amount(_), Token::Sign('('))))
        })
        .collect()
}

fn amount_indices(tokens: &[Token]) -> Vec<usize> {
    tokens
        .iter()
        .filter_map(|token| match token {
            Token::Amount(index) => Some(*index),
            Token::Sign(_) => None,
        })
        .collect()
}

/// Drops the brackets that have no partner, and a pair that encloses everything: `(8 * 24)` and
/// `8 * 24)` both become `8 * 24`.
fn without_spare_brackets(tokens: &[Token]) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::new();
    // The places in `kept` of the brackets that are still open.
    let mut open_brackets: Vec<usize> = Vec::new();
    let mut last_closes_first = false;
    for token in tokens {
        match token {
            Token::Sign(')') => {
                let Some(partner) = open_brackets.pop() else {
                    continue;
                };
                last_closes_first = partner == 0;
            }
            Token::Sign('(') => {
                open_brackets.push(kept.len());
                last_closes_first = false;
            }
            _ => last_closes_first = false,
        }
        kept.push(*token);
    }

    if last_closes_first {
        return kept[1..kept.len() - 1].to_vec();
    }
    for index in open_brackets.into_iter().rev() {
        kept.remove(index);
    }
    kept
}

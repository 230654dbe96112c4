//! A formula that the writer gives: `17.7% = (129.5 - 110) / 110`, `8 × $24 = $192` or `$192 (8 × $24)`.

use std::ops::Range;

use crate::evidence::reading::{Fact, LinePosition, Measure, ParsedLine, format_with_commas};

/// Between two operands there are at most this many words, such as their units.
const MOST_WORDS: usize = 4;
/// Numbers that a formula may use without a source.
const CONSTANTS: [f64; 16] = [
    1., 2., 3., 4., 7., 10., 12., 24., 30., 52., 60., 100., 365., 1e3, 1e4, 1e6,
];

/// The facts of a claim that make one formula, by their indices.
pub struct WrittenFormula {
    pub result_index: usize,
    pub operand_indices: Vec<usize>,
    tokens: Vec<FormulaToken>,
}

#[derive(Clone, Copy, PartialEq)]
enum FormulaToken {
    Operand(usize),
    Operator(char),
}

/// `text` with each sign of arithmetic replaced, so that "8 × 3" and "130-110" are read as two plain numbers.
/// No byte moves. None if it has no formula.
pub fn mask_operators(text: &str) -> Option<String> {
    let has_equals = text.contains(['=', '≈']);
    let may_have_working =
        text.contains('(') && text.contains(['×', '÷', '*', '+', '/', '−', 'x', '-']);
    if !has_equals && !may_have_working {
        return None;
    }
    let mut masked = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match operator(text, at, c, has_equals) {
            Some('(' | ')') | None => masked.push(c),
            Some(_) => masked.extend(std::iter::repeat_n(';', c.len_utf8())),
        }
    }
    Some(masked)
}

/// The operator that `c` is where it stands. Without an equals sign, a dash or a slash must have spaces around it.
fn operator(text: &str, at: usize, c: char, has_equals: bool) -> Option<char> {
    let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
    let spaced = before.ends_with(' ') && after.starts_with(' ');
    let next = after.trim_start_matches([' ', '(', '$', '₩', '€', '£', '¥']);
    let before_number = next.starts_with(|c: char| c.is_ascii_digit());
    let after_operand = before.ends_with(|c: char| c.is_alphanumeric() || "%)".contains(c));
    let after_number = before.ends_with(|c: char| c.is_ascii_digit() || "%)".contains(c));
    match c {
        '=' | '≈' => Some('='),
        '(' | ')' => Some(c),
        '×' if before_number => Some('*'),
        '÷' if before_number => Some('/'),
        '*' | 'x' if before_number && (spaced || after_number) => Some('*'),
        '+' if before_number && (spaced || after_operand) => Some('+'),
        '/' if before_number && (spaced || has_equals && after_operand) => Some('/'),
        '-' | '−' | '–'
            if before_number
                && (spaced || has_equals && after_number && !is_date(before, after)) =>
        {
            Some('-')
        }
        _ => None,
    }
}

/// Whether a dash is one of the two in 2025-07-03.
fn is_date(before: &str, after: &str) -> bool {
    let next = after.trim_start_matches(|c: char| c.is_ascii_digit());
    let previous = before.trim_end_matches(|c: char| c.is_ascii_digit());
    after.len() - next.len() == 2 && (next.starts_with('-') || previous.ends_with('-'))
}

/// Reads `text` as a claim, with its formulas if it has any.
pub fn parse_line_with_formulas(
    text: &str,
    position: LinePosition,
) -> (ParsedLine, Vec<WrittenFormula>) {
    if let Some(masked) = mask_operators(text) {
        let line = ParsedLine::parse_prose(&masked, position.clone());
        let formulas = find(text, &line);
        if !formulas.is_empty() {
            // Only the formulas' own signs stay masked, so that a date elsewhere in the sentence is still a date.
            let mut partly = text.to_owned();
            for formula in &formulas {
                let range = formula.range(&line);
                partly.replace_range(range.clone(), &masked[range]);
            }
            let line = ParsedLine::parse_prose(&partly, position);
            let formulas = find(text, &line);
            return (line.with_text(text), formulas);
        }
    }
    (ParsedLine::parse_prose(text, position), Vec::new())
}

fn find(text: &str, line: &ParsedLine) -> Vec<WrittenFormula> {
    let has_equals = text.contains(['=', '≈']);
    let is_amount =
        |index: &usize| line.facts[*index].quantity.is_some() && line.facts[*index].is_firm();
    // The amounts, in runs that signs of arithmetic join.
    let mut runs: Vec<Vec<FormulaToken>> = vec![Vec::new()];
    let mut start = 0;
    for index in (0..line.facts.len())
        .filter(is_amount)
        .map(Some)
        .chain([None])
    {
        let range = index.map_or(text.len()..text.len(), |index| {
            line.facts[index].span.range.clone()
        });
        let gap = text.get(start..range.start).unwrap_or_default();
        let signs: Vec<char> = gap
            .char_indices()
            .filter_map(|(at, c)| operator(text, start + at, c, has_equals))
            .collect();
        let words = gap
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| !word.is_empty())
            .count();
        let operators = signs.iter().filter(|sign| !"()".contains(**sign)).count();
        let is_joined =
            words <= MOST_WORDS && !gap.contains([',', ';', '|']) && !gap.contains(". ");
        let is_joined = is_joined
            && (operators == 1 || operators == 0 && signs.contains(&'(') && !signs.contains(&')'));
        let tokens = |signs: &[char]| {
            signs
                .iter()
                .map(|sign| FormulaToken::Operator(*sign))
                .collect::<Vec<_>>()
        };
        if is_joined && start > 0 && index.is_some() {
            runs.last_mut()
                .into_iter()
                .for_each(|run| run.extend(tokens(&signs)));
        } else {
            let closing: Vec<char> = signs
                .iter()
                .copied()
                .take_while(|sign| *sign == ')')
                .collect();
            let opening: Vec<char> = signs
                .iter()
                .copied()
                .rev()
                .take_while(|sign| *sign == '(')
                .collect();
            runs.last_mut()
                .into_iter()
                .for_each(|run| run.extend(tokens(&closing)));
            runs.push(tokens(&opening));
        }
        runs.last_mut()
            .into_iter()
            .for_each(|run| run.extend(index.map(FormulaToken::Operand)));
        start = range.end;
    }
    runs.iter().flat_map(|run| formulas(run)).collect()
}

/// The formulas of a run: a lone amount is the result of the expression beside it.
fn formulas(run: &[FormulaToken]) -> Vec<WrittenFormula> {
    // An amount right before a bracket ends its side, as in "$192 (8 × $24)".
    let ends_side = |a: &FormulaToken, b: &FormulaToken| {
        matches!(a, FormulaToken::Operand(_)) && *b == FormulaToken::Operator('(')
    };
    let sides = run.split(|token| *token == FormulaToken::Operator('='));
    let sides: Vec<&[FormulaToken]> = sides
        .flat_map(|side| side.chunk_by(move |a, b| !ends_side(a, b)))
        .collect();
    let operands = |side: &[FormulaToken]| -> Vec<usize> {
        side.iter()
            .filter_map(|token| {
                if let FormulaToken::Operand(index) = token {
                    Some(*index)
                } else {
                    None
                }
            })
            .collect()
    };
    let mut formulas: Vec<WrittenFormula> = Vec::new();
    for pair in sides.windows(2) {
        let (result, expression) =
            match (operands(pair[0]).as_slice(), operands(pair[1]).as_slice()) {
                ([result], [_, _, ..])
                    if formulas
                        .iter()
                        .all(|formula| formula.result_index != *result) =>
                {
                    (*result, pair[1])
                }
                ([_, _, ..], [result]) => (*result, pair[0]),
                _ => continue,
            };
        formulas.push(WrittenFormula {
            result_index: result,
            operand_indices: operands(expression),
            tokens: balanced(expression),
        });
    }
    formulas
}

/// `tokens` without brackets that have no partner or that enclose them all.
fn balanced(tokens: &[FormulaToken]) -> Vec<FormulaToken> {
    let (mut kept, mut open): (Vec<FormulaToken>, Vec<usize>) = Default::default();
    let mut encloses = false;
    for token in tokens {
        match token {
            FormulaToken::Operator('(') => open.push(kept.len()),
            FormulaToken::Operator(')') if open.is_empty() => continue,
            _ => {}
        }
        encloses = *token == FormulaToken::Operator(')') && open.pop() == Some(0);
        kept.push(*token);
    }
    if encloses {
        return kept[1..kept.len() - 1].to_vec();
    }
    for index in open.into_iter().rev() {
        kept.remove(index);
    }
    kept
}

impl WrittenFormula {
    fn range(&self, line: &ParsedLine) -> Range<usize> {
        let ranges = || {
            self.operand_indices
                .iter()
                .chain([&self.result_index])
                .map(|index| &line.facts[*index].span.range)
        };
        ranges().map(|range| range.start).min().unwrap_or(0)
            ..ranges().map(|range| range.end).max().unwrap_or(0)
    }

    /// Whether `operand` needs no source: a constant, or the number of values that are averaged.
    pub fn is_constant(&self, operand: &Fact) -> bool {
        let Some(quantity) = operand.quantity else {
            return false;
        };
        let is_plain = quantity.measure == Measure::Unitless
            || quantity.measure == Measure::Months
            || quantity.number == 100.0;
        is_plain
            && (CONSTANTS.contains(&quantity.number)
                || quantity.number == (self.operand_indices.len() - 1) as f64)
    }

    pub fn to_text(&self, line: &ParsedLine) -> String {
        let shown = |token: &FormulaToken| match token {
            FormulaToken::Operand(index) => {
                line.facts[*index]
                    .quantity
                    .map_or_else(String::new, |quantity| {
                        format_with_commas(quantity.number, 6)
                            + if quantity.measure == Measure::Percent {
                                "%"
                            } else {
                                ""
                            }
                    })
            }
            FormulaToken::Operator(bracket @ ('(' | ')')) => bracket.to_string(),
            FormulaToken::Operator(sign) => format!(" {sign} "),
        };
        self.tokens.iter().map(shown).collect()
    }

    /// What it comes to, in the unit of its result. Of the ways to read its units and scales, the nearest is taken.
    pub fn evaluate(&self, line: &ParsedLine) -> Option<f64> {
        let result = line.facts[self.result_index].quantity?;
        let mut values = Vec::new();
        for as_digits in [false, true] {
            let number = |index: usize| {
                let quantity = line.facts[index].quantity?;
                Some(match quantity.measure {
                    Measure::Percent => quantity.number / 100.0,
                    _ if as_digits => quantity.unscaled_number(),
                    _ => quantity.in_unit_of(&result),
                })
            };
            let value = FormulaEvaluator {
                rest: &self.tokens,
                number: &number,
            }
            .whole()?;
            let factor = if result.measure.is_share() {
                100.0 / result.unit_size
            } else {
                result.scale
            };
            values.extend([value, value * factor]);
        }
        let compared = values
            .into_iter()
            .map(|value| if result.has_sign { value } else { value.abs() });
        let distance = |value: &f64| {
            (value.abs() / result.number.abs().max(f64::MIN_POSITIVE))
                .ln()
                .abs()
        };
        compared
            .filter(|value| value.is_finite())
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }
}

struct FormulaEvaluator<'a> {
    rest: &'a [FormulaToken],
    number: &'a dyn Fn(usize) -> Option<f64>,
}

impl FormulaEvaluator<'_> {
    fn whole(mut self) -> Option<f64> {
        let value = self.sum()?;
        if self.rest.is_empty() {
            Some(value)
        } else {
            None
        }
    }

    fn eat(&mut self, signs: &str) -> Option<char> {
        let [FormulaToken::Operator(sign), rest @ ..] = self.rest else {
            return None;
        };
        if !signs.contains(*sign) {
            return None;
        }
        self.rest = rest;
        Some(*sign)
    }

    fn sum(&mut self) -> Option<f64> {
        let mut value = self.product()?;
        while let Some(sign) = self.eat("+-") {
            value += if sign == '+' {
                self.product()?
            } else {
                -self.product()?
            };
        }
        Some(value)
    }

    fn product(&mut self) -> Option<f64> {
        let mut value = self.operand()?;
        while let Some(sign) = self.eat("*/") {
            value = if sign == '*' {
                value * self.operand()?
            } else {
                value / self.operand()?
            };
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<f64> {
        if self.eat("(").is_some() {
            let value = self.sum()?;
            return self.eat(")").map(|_| value);
        }
        let [FormulaToken::Operand(index), rest @ ..] = self.rest else {
            return None;
        };
        self.rest = rest;
        (self.number)(*index)
    }
}

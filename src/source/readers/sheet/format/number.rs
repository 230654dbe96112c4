//! Fills a number into a section of a format.

use super::code::Token;
use super::decimal::Decimal;

/// `General` shows this many digits, but here never fewer than the whole number and its cents.
const GENERAL_DIGITS: i32 = 10;
const GENERAL_MIN_PLACES: i32 = 2;
/// `General` writes a number with an exponent if it is longer, or is smaller and has many places.
const GENERAL_MAX_WHOLE_DIGITS: i32 = 15;
const GENERAL_MIN_POWER: i32 = -3;
const GENERAL_EXPONENT_PLACES: i32 = 5;
const MAX_DENOMINATOR_DIGITS: usize = 4;

#[derive(Default)]
pub struct NumberPattern {
    /// The tokens before the point. In a fraction, they are those before the numerator.
    whole: Vec<Token>,
    /// The tokens from the point on, or those after a fraction.
    rest: Vec<Token>,
    whole_digits: i32,
    places: i32,
    has_grouping: bool,
    /// The power of ten by which percent signs and trailing commas scale the number.
    scale: i32,
    notation: Notation,
}

#[derive(Default)]
enum Notation {
    #[default]
    Plain,
    Scientific {
        exponent_digits: usize,
    },
    Fraction(Denominator),
}

#[derive(Clone, Copy)]
enum Denominator {
    Exactly(u32),
    UpTo(u32),
}

impl NumberPattern {
    pub fn new(tokens: &[Token]) -> Self {
        let mut pattern = Self::default();
        let mut tokens = pattern.take_scale(tokens);
        if let Some((start, end, denominator)) = find_fraction(&tokens) {
            pattern.notation = Notation::Fraction(denominator);
            pattern.rest = tokens.split_off(end);
            tokens.truncate(start);
        } else {
            let is_exponent = |token: &Token| matches!(token, Token::Exponent { .. });
            if let Some(index) = tokens.iter().position(is_exponent) {
                let exponent_digits = tokens.extract_if(index.., |t| is_digit(t)).count();
                pattern.notation = Notation::Scientific { exponent_digits };
            }
            let point = tokens
                .iter()
                .position(|token| *token == Token::Point || is_exponent(token));
            pattern.rest = tokens.split_off(point.unwrap_or(tokens.len()));
        }
        pattern.whole_digits = count_digits(&tokens);
        pattern.places = count_digits(&pattern.rest);
        pattern.whole = tokens;
        pattern
    }

    /// Notes what the commas and percent signs ask for, and returns the tokens that are shown.
    fn take_scale(&mut self, tokens: &[Token]) -> Vec<Token> {
        let mut shown: Vec<Token> = Vec::new();
        for (index, token) in tokens.iter().enumerate() {
            match token {
                Token::Percent => {
                    self.scale += 2;
                    shown.push(Token::Literal('%'));
                }
                Token::Comma => {
                    let follows_number =
                        matches!(shown.last(), Some(Token::Digit(_) | Token::Point));
                    if !follows_number {
                        shown.push(Token::Literal(','));
                    } else if tokens.get(index + 1).is_some_and(is_digit) {
                        self.has_grouping = true;
                    } else {
                        self.scale -= 3;
                    }
                }
                _ => shown.push(*token),
            }
        }
        shown
    }

    pub fn write(&self, value: f64, out: &mut String) {
        let mut number = Decimal::new(value).shifted(self.scale);
        let mut exponent = 0;
        match self.notation {
            Notation::Fraction(denominator) => return self.write_fraction(value, denominator, out),
            Notation::Scientific { .. } => {
                (number, exponent) = split_exponent(number, self.whole_digits, self.places);
            }
            Notation::Plain => {}
        }
        let rounded = number.rounded(self.places);
        let shows_digits = self.whole_digits + self.places > 0 && !rounded.is_zero();
        if value < 0.0 && (shows_digits || self.whole.contains(&Token::General)) {
            out.push('-');
        }
        self.write_whole(rounded, value, out);
        self.write_rest(rounded, exponent, out);
    }

    fn write_whole(&self, number: Decimal, value: f64, out: &mut String) {
        let length = number.whole_digits();
        let mut power = self.whole_digits;
        let mut is_padding = false;
        for token in &self.whole {
            match token {
                Token::Digit(placeholder) => {
                    // The first placeholder takes the digits that have none of their own.
                    if power == self.whole_digits {
                        self.write_digits(number, power..length, out);
                    }
                    power -= 1;
                    is_padding |= *placeholder == '0';
                    if power < length || is_padding {
                        self.write_digits(number, power..power + 1, out);
                    }
                }
                Token::General => write_general(value.abs(), out),
                _ => write_literal(*token, out),
            }
        }
        if self.whole_digits == 0 && self.places > 0 {
            self.write_digits(number, 0..length, out);
        }
    }

    fn write_digits(&self, number: Decimal, powers: std::ops::Range<i32>, out: &mut String) {
        for power in powers.rev() {
            out.push(number.digit(power));
            if self.has_grouping && power > 0 && power % 3 == 0 {
                out.push(',');
            }
        }
    }

    fn write_rest(&self, number: Decimal, exponent: i32, out: &mut String) {
        let mut place = 0;
        for token in &self.rest {
            match (token, &self.notation) {
                (Token::Digit(placeholder), _) => {
                    place += 1;
                    if *placeholder == '0' || place <= number.places() {
                        out.push(number.digit(-place));
                    }
                }
                (Token::Exponent { shows_plus }, Notation::Scientific { exponent_digits }) => {
                    write_exponent(exponent, *shows_plus, *exponent_digits, out);
                }
                _ => write_literal(*token, out),
            }
        }
    }

    fn write_fraction(&self, value: f64, denominator: Denominator, out: &mut String) {
        let has_whole = self.whole_digits > 0;
        let mut whole = if has_whole { value.abs().trunc() } else { 0.0 };
        let part = value.abs() - whole;
        let denominator = match denominator {
            Denominator::Exactly(denominator) => f64::from(denominator),
            Denominator::UpTo(limit) => best_denominator(part.fract(), limit),
        };
        let mut numerator = (part * denominator).round();
        if has_whole && numerator == denominator {
            (whole, numerator) = (whole + 1.0, 0.0);
        }
        if whole == 0.0 && numerator == 0.0 {
            out.push('0');
        } else {
            if value < 0.0 {
                out.push('-');
            }
            let mut text = String::new();
            self.write_whole(Decimal::new(whole), whole, &mut text);
            if numerator > 0.0 {
                text.push_str(&format!("{numerator}/{denominator}"));
            }
            out.push_str(text.trim());
        }
        self.write_rest(Decimal::new(0.0), 0, out);
    }
}

/// Writes a number that has no format. Excel shortens one of 12 digits to `1.23457E+11`, which
/// would lose an ordinary amount in won, so all 15 digits are kept.
pub fn write_general(value: f64, out: &mut String) {
    if !value.is_finite() {
        return out.push_str("#NUM!");
    }
    if value < 0.0 {
        out.push('-');
    }
    let number = Decimal::new(value);
    let length = number.whole_digits();
    let is_tiny = length < GENERAL_MIN_POWER && number.places() >= GENERAL_DIGITS;
    if length > GENERAL_MAX_WHOLE_DIGITS || is_tiny {
        let (mantissa, exponent) = split_exponent(number, 1, GENERAL_EXPONENT_PLACES);
        write_plain(mantissa.rounded(GENERAL_EXPONENT_PLACES), out);
        write_exponent(exponent, true, 2, out);
    } else {
        let places = (GENERAL_DIGITS - length.max(1)).max(GENERAL_MIN_PLACES);
        write_plain(number.rounded(places), out);
    }
}

fn write_plain(number: Decimal, out: &mut String) {
    for power in (-number.places()..number.whole_digits().max(1)).rev() {
        if power == -1 {
            out.push('.');
        }
        out.push(number.digit(power));
    }
}

fn write_exponent(exponent: i32, shows_plus: bool, width: usize, out: &mut String) {
    out.push('E');
    if exponent < 0 {
        out.push('-');
    } else if shows_plus {
        out.push('+');
    }
    out.push_str(&format!("{:0width$}", exponent.abs()));
}

pub fn write_literal(token: Token, out: &mut String) {
    match token {
        Token::Literal(c) => out.push(c),
        Token::Point => out.push('.'),
        Token::Comma => out.push(','),
        Token::Percent => out.push('%'),
        Token::Slash => out.push('/'),
        _ => {}
    }
}

/// Returns a mantissa, and an exponent that is a multiple of `whole_digits`.
fn split_exponent(number: Decimal, whole_digits: i32, places: i32) -> (Decimal, i32) {
    if number.is_zero() {
        return (number, 0);
    }
    let step = whole_digits.max(1);
    let mut exponent = (number.whole_digits() - 1).div_euclid(step) * step;
    if number.shifted(-exponent).rounded(places).whole_digits() > step {
        exponent += step;
    }
    (number.shifted(-exponent), exponent)
}

/// Returns where a fraction such as `??/??` or `?/16` starts and ends, and its denominator.
fn find_fraction(tokens: &[Token]) -> Option<(usize, usize, Denominator)> {
    let slash = tokens.iter().position(|token| *token == Token::Slash)?;
    let above = tokens[..slash].iter().rev().take_while(|t| is_digit(t));
    let start = slash - above.count();
    let below = tokens[slash + 1..].iter().map_while(|token| match token {
        Token::Digit(c) | Token::Literal(c @ '1'..='9') => Some(*c),
        _ => None,
    });
    let below: String = below.collect();
    if start == slash || below.is_empty() {
        return None;
    }
    let denominator = match below.parse() {
        Ok(number @ 1..) => Denominator::Exactly(number),
        _ => Denominator::UpTo(10u32.pow(below.len().min(MAX_DENOMINATOR_DIGITS) as u32) - 1),
    };
    Some((start, slash + 1 + below.len(), denominator))
}

/// Returns the last denominator within `limit` of the continued fraction of `part`.
fn best_denominator(mut part: f64, limit: u32) -> f64 {
    let (mut previous, mut current) = (0.0, 1.0);
    while part > 0.0 {
        let next = part.recip().floor() * current + previous;
        if next > f64::from(limit) {
            break;
        }
        (previous, current) = (current, next);
        part = part.recip().fract();
    }
    current
}

fn is_digit(token: &Token) -> bool {
    matches!(token, Token::Digit(_))
}

fn count_digits(tokens: &[Token]) -> i32 {
    tokens.iter().filter(|token| is_digit(token)).count() as i32
}

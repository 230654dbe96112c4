//! Writes a figure for a person to read, in the style of the figure that it corrects.

use super::quantity::{FLOAT_TOLERANCE, Measure, Quantity, decimal_places, last_digit_run};
use crate::base::text::is_hangul;
use crate::evidence::values::NormalizedText;

const KOREAN_SCALE_SYLLABLES: [char; 6] = ['십', '백', '천', '만', '억', '조'];
/// Korean counts in groups of four digits.
const KOREAN_GROUPS: [(f64, &str); 4] = [(1e12, "조"), (1e8, "억"), (1e4, "만"), (1.0, "")];
const KOREAN_GROUP_SIZE: f64 = 1e4;
/// A result that is this close to a whole number is that number.
const MAX_FLOAT_NOISE: f64 = 1e-3;
const THOUSAND: f64 = 1e3;

impl Quantity {
    /// Spells `number` as `written` spells this quantity: 129500 like "$128,500" is "$129,500".
    pub fn format_like(&self, written: &str, number: f64) -> String {
        let written = &without_spelt_out_part(&NormalizedText::new(written).text);
        let is_digit = |c: char| c.is_ascii_digit();
        let (Some(first_digit), Some(last_digit)) =
            (written.find(is_digit), written.rfind(is_digit))
        else {
            let unit = if self.measure == Measure::Percent {
                "%"
            } else {
                ""
            };
            return format_with_commas(number, 1) + unit;
        };

        let sign = if !self.has_sign {
            ""
        } else if number < 0.0 {
            "-"
        } else {
            "+"
        };
        let prefix =
            written[..first_digit].trim_start_matches(['+', '-', '−', '–', '△', '▲', '▼', '(']);
        let suffix = written[last_digit + 1..].replace(')', "");
        let has_korean_scale =
            self.scale > 1.0 && suffix.trim_start().starts_with(KOREAN_SCALE_SYLLABLES);
        if has_korean_scale && !self.fits_korean_scale(written, number) {
            let unit = suffix
                .trim_start()
                .trim_start_matches(KOREAN_SCALE_SYLLABLES);
            return format!(
                "{sign}{prefix}{}{unit}",
                self.format_in_korean_groups(number)
            );
        }
        let digits = self.format_digits(number, decimal_places(last_digit_run(written)));
        format!("{sign}{prefix}{digits}{suffix}")
    }

    /// Formats the size of `number` in this quantity's scale, with `places` decimals.
    fn format_digits(&self, number: f64, places: usize) -> String {
        let unscaled = number.abs() / self.scale;
        let has_many_decimals = (unscaled * 100.0).fract().abs() > 1e-6;
        if has_many_decimals || self.measure.is_share() || places > 0 {
            return insert_commas(&format!("{:.places$}", unscaled * (1.0 + FLOAT_TOLERANCE)));
        }
        // A short figure keeps its own decimals, so that 1.89억 is not shown as 2억.
        format_with_commas(unscaled, 2)
    }

    /// Whether `number` reads naturally in the Korean scale of `written`. `1.9억` can become `2.4억`,
    /// and an account's `4,200천 원` can become `13,500천 원`, but `3천만` cannot become `1,374천만`.
    fn fits_korean_scale(&self, written: &str, number: f64) -> bool {
        let digits = last_digit_run(written);
        let digit_runs = written
            .split(KOREAN_SCALE_SYLLABLES)
            .filter(|part| part.contains(|c: char| c.is_ascii_digit()));
        if digit_runs.count() > 1 {
            return false;
        }
        if KOREAN_GROUPS.iter().any(|(size, _)| *size == self.scale) {
            return (1.0..KOREAN_GROUP_SIZE).contains(&(number.abs() / self.scale));
        }
        digits.len() > 1
    }

    /// Formats the size of `number` as `137억 4천만` or `2억 1,600만`.
    fn format_in_korean_groups(&self, number: f64) -> String {
        let mut rest = number.abs().round();
        // A quotient is rounded as the claim rounds it.
        if (rest - number.abs()).abs() > MAX_FLOAT_NOISE && rest > self.precision {
            rest = (rest / self.precision).round() * self.precision;
        }
        let mut groups = Vec::new();
        for (size, name) in KOREAN_GROUPS {
            let count = (rest / size).floor();
            rest -= count * size;
            if count > 0.0 && count % THOUSAND == 0.0 {
                groups.push(format!("{}천{name}", count / THOUSAND));
            } else if count > 0.0 {
                groups.push(format_with_commas(count, 0) + name);
            }
        }
        if groups.is_empty() {
            return "0".to_owned();
        }
        groups.join(" ")
    }
}

/// Keeps only the figures of an amount that is also spelt out: `36 months` for
/// `thirty-six (36) months`.
fn without_spelt_out_part(written: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    if let Some((before, rest)) = written.split_once('(')
        && let Some((inside, after)) = rest.split_once(')')
    {
        if !inside.contains(is_digit) {
            return format!("{}{after}", before.trim_end());
        }
        if before.contains(char::is_lowercase) || before.contains(is_hangul) {
            return format!("{inside}{after}");
        }
    }
    written.to_owned()
}

/// Formats `number` with commas and at most `max_places` decimals: `1,200.5`.
pub fn format_with_commas(number: f64, max_places: usize) -> String {
    let text = format!("{number:.max_places$}");
    if text.contains('.') {
        insert_commas(text.trim_end_matches('0').trim_end_matches('.'))
    } else {
        insert_commas(&text)
    }
}

/// Rewrites `-1200.5` as `-1,200.5`.
fn insert_commas(number: &str) -> String {
    let point = number.find('.').unwrap_or(number.len());
    let mut text = String::new();
    for (offset, c) in number.char_indices() {
        let starts_group = offset < point && (point - offset).is_multiple_of(3);
        if starts_group && text.ends_with(|c: char| c.is_ascii_digit()) {
            text.push(',');
        }
        text.push(c);
    }
    text
}

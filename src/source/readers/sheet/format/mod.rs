//! Shows a cell's value as Excel does under a number format, such as `#,##0;(#,##0)`.
//!
//! A format code has up to four sections: for positive numbers, negative numbers, zero and text.
//! `code` splits it into tokens, and `number` and `date` fill them in.

mod builtin;
mod code;
mod date;
mod decimal;
mod number;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use code::{Section, Token};
pub use date::DateSystem;
use number::NumberPattern;
pub use number::write_general;

/// Excel allows no longer code. A longer one is read as `General`.
const MAX_CODE_CHARS: usize = 255;

/// The number format of each cell style of a workbook.
pub struct CellFormats {
    formats: Vec<NumberFormat>,
    /// Each style's index into `formats`.
    styles: Vec<usize>,
    date_system: DateSystem,
}

impl CellFormats {
    /// `format_ids` has each style's format, and `codes` the formats that the workbook defines.
    pub fn new(format_ids: &[u32], codes: &HashMap<u32, String>, date_system: DateSystem) -> Self {
        let mut formats = vec![NumberFormat::parse("General")];
        let mut indexes = HashMap::new();
        let mut styles = Vec::new();
        for id in format_ids {
            let index = indexes.entry(id).or_insert_with(|| {
                let code = codes.get(id).map_or(builtin::code(*id), String::as_str);
                formats.push(NumberFormat::parse(code));
                formats.len() - 1
            });
            styles.push(*index);
        }
        Self {
            formats,
            styles,
            date_system,
        }
    }

    pub fn write_number(&self, style: usize, value: f64, out: &mut String) {
        self.format(style)
            .write_number(value, self.date_system, out);
    }

    pub fn write_text(&self, style: usize, text: &str, out: &mut String) {
        self.format(style).write_text(text, out);
    }

    /// Writes a date that is stored in ISO 8601, and not as a count of days.
    pub fn write_iso_date(&self, style: usize, text: &str, out: &mut String) {
        let format = self.format(style);
        match (format.numbers.first(), self.date_system.serial_of(text)) {
            (Some((_, Pattern::Date)), Some(serial)) => self.write_number(style, serial, out),
            _ => out.push_str(text),
        }
    }

    fn format(&self, style: usize) -> &NumberFormat {
        &self.formats[self.styles.get(style).copied().unwrap_or_default()]
    }
}

/// Returns a number that stands in no cell, such as a chart's, under a format code.
pub fn format_number(value: f64, code: &str, date_system: DateSystem) -> String {
    let mut text = String::new();
    NumberFormat::parse(code).write_number(value, date_system, &mut text);
    text
}

struct NumberFormat {
    numbers: Vec<(Section, Pattern)>,
    text: Option<Section>,
}

enum Pattern {
    Number(NumberPattern),
    Date,
}

impl NumberFormat {
    fn parse(code: &str) -> Self {
        let is_usable = !code.is_empty() && code.chars().nth(MAX_CODE_CHARS).is_none();
        let mut sections = code::parse(if is_usable { code } else { "General" });
        sections.truncate(4);
        let has_four = sections.len() == 4;
        let text = sections.pop_if(|last| has_four || last.tokens.contains(&Token::Text));
        let numbers = sections.into_iter().map(|section| {
            let pattern = if section.is_date() {
                Pattern::Date
            } else {
                Pattern::Number(NumberPattern::new(&section.tokens))
            };
            (section, pattern)
        });
        Self {
            numbers: numbers.collect(),
            text,
        }
    }

    fn write_number(&self, value: f64, date_system: DateSystem, out: &mut String) {
        let Some(index) = self.section_for(value) else {
            return write_general(value, out);
        };
        let (section, pattern) = &self.numbers[index];
        // A section that is only for negative numbers brings its own sign.
        let has_own_sign = match section.condition {
            Some(condition) => condition.is_only_negative(),
            None => index == 1 && self.is_second_for_negatives(),
        };
        let shown = if has_own_sign { value.abs() } else { value };
        match pattern {
            Pattern::Number(pattern) => pattern.write(shown, out),
            Pattern::Date => match date::format(section, shown, date_system) {
                Some(text) => out.push_str(&text),
                None => write_general(value, out),
            },
        }
    }

    fn section_for(&self, value: f64) -> Option<usize> {
        if !value.is_finite() {
            return None;
        }
        let count = self.numbers.len();
        let mut sections = self.numbers.iter().enumerate();
        sections.position(|(index, (section, _))| match (section.condition, index) {
            (Some(condition), _) => condition.holds(value),
            (None, 0) if count == 2 => value >= 0.0,
            (None, 0) if count == 3 => value > 0.0,
            (None, 1) if count == 3 => value < 0.0,
            (None, _) => true,
        })
    }

    /// Whether a second section with no condition of its own gets only negative numbers.
    fn is_second_for_negatives(&self) -> bool {
        let first = self.numbers.first().and_then(|(first, _)| first.condition);
        self.numbers.len() == 3 || first.is_none_or(|condition| condition.is_all_positive())
    }

    fn write_text(&self, text: &str, out: &mut String) {
        let Some(section) = &self.text else {
            return out.push_str(text);
        };
        for token in &section.tokens {
            match token {
                Token::Text | Token::General => out.push_str(text),
                Token::Literal(c) => out.push(*c),
                _ => {}
            }
        }
    }
}

//! The scale and unit that a heading gives to the figures below it: `매출(만 원)`, `(in millions)`, `revenue_usd`.

use crate::base::text::is_hangul;
use crate::evidence::lexicon::{DimensionKind, UNITS, Unit, VALUE_WORDS};
use crate::evidence::values::cursor::TextCursor;

/// Only the start of a long line is read for its notation.
const LONGEST: usize = 400;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UnitNotation {
    /// A power of ten.
    pub scale: Option<u8>,
    pub unit: Option<&'static [Unit]>,
}

impl UnitNotation {
    pub fn parse(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(LONGEST)];
        let mut notation = Self::default();
        for (offset, _) in text.char_indices() {
            let at = TextCursor::new(text, offset);
            // In "100만 원" and "5%" the scale and the unit have a number of their own.
            let after_number = at
                .skip_back_while(|c| c == ' ')
                .previous_is(|c| c.is_ascii_digit())
                && at
                    .skip_back_while(|c| c == ' ')
                    .skip_back_while(|c| c.is_ascii_digit())
                    .eat_digits(4, 4)
                    .is_none();
            let in_word = at.previous_is(char::is_alphabetic) && at.next_is(char::is_alphabetic);
            if !after_number && !in_word {
                notation = notation.or(Self::at(at));
            }
        }
        notation
    }

    /// A line such as "(단위: 백만 원)" or "All amounts in USD thousands", as against prose that names a unit.
    pub fn parse_unit_line(text: &str) -> Option<Self> {
        let text = &text[..text.floor_char_boundary(LONGEST)];
        let lower = text.to_ascii_lowercase();
        let announced = VALUE_WORDS
            .unit_lines
            .iter()
            .filter_map(|words| lower.find(words))
            .min();
        let start = announced.or(text.find('('))?;
        let notation = Self::parse(&text[start..]);
        if notation.scale.is_some() || announced.is_some() && notation.unit.is_some() {
            Some(notation)
        } else {
            None
        }
    }

    pub fn or(self, other: Self) -> Self {
        // The unit that comes with a scale goes with it.
        let unit = if self.scale.is_none() && other.scale.is_some() && !self.is_share() {
            other.unit.or(self.unit)
        } else {
            self.unit.or(other.unit)
        };
        Self {
            scale: self.scale.or(other.scale),
            unit,
        }
    }

    pub fn is_share(self) -> bool {
        self.unit.is_some_and(|units| {
            units.iter().any(|unit| {
                matches!(
                    unit.dimension_kind,
                    DimensionKind::Percent | DimensionKind::Points
                )
            })
        })
    }

    fn at(at: TextCursor) -> Self {
        if let Some((power, end)) = at.lookup_word(&VALUE_WORDS.scales.headings) {
            let unit = end
                .skip_two_spaces()
                .lookup_word(&UNITS.by_spelling)
                .filter(|(_, end)| !end.next_is(is_hangul));
            // 만 and 조 start many words, so a Korean scale needs a unit or a bracket after it.
            if !at.next_is(is_hangul) || unit.is_some() || end.eat(")]").is_some() {
                return Self {
                    scale: Some(*power),
                    unit: unit.map(|(units, _)| units.as_slice()),
                };
            }
        }
        let in_brackets = at.previous_is(|c| "([_".contains(c)) || at.before().ends_with(": ");
        let thousands = at
            .eat("'’")
            .or(Some(at).filter(|at| at.previous_is(|c| "($".contains(c))));
        if thousands.is_some_and(|at| at.rest().starts_with("000")) {
            return Self {
                scale: Some(3),
                unit: None,
            };
        }
        let Some((units, end)) = at.lookup_word(&UNITS.by_spelling) else {
            let letter = at
                .lookup_word(&VALUE_WORDS.scales.letters)
                .filter(|(power, end)| **power == 3 && closes(*end));
            return Self {
                scale: letter.filter(|_| in_brackets).map(|(power, _)| *power),
                unit: None,
            };
        };
        if at.eat_word(&UNITS.prefixes).is_some() {
            if end.skip_two_spaces().next_is_digit() && !end.rest().starts_with("000") {
                return Self::default();
            }
            let letter = end
                .eat_optional(" _")
                .lookup_word(&VALUE_WORDS.scales.letters)
                .map(|(power, _)| *power);
            return Self {
                scale: letter,
                unit: Some(units),
            };
        }
        if at.eat("%").is_some() || in_brackets && closes(end) {
            return Self {
                scale: None,
                unit: Some(units),
            };
        }
        Self::default()
    }
}

fn closes(at: TextCursor) -> bool {
    !at.next_is(|c| !")],/".contains(c))
}

pub fn is_unit_line(text: &str) -> bool {
    UnitNotation::parse_unit_line(text).is_some_and(|notation| notation.scale.is_some())
}

//! The numbers of a list's items.

use super::tree::Element;
use crate::source::readers::numerals::{HANGUL_SYLLABLES, LOWER_LATIN, Numerals, UPPER_LATIN};

pub const BULLET: &str = "-";

#[derive(Clone, Copy, Default)]
pub enum Numbering {
    #[default]
    Bullet,
    Numbered(Numerals),
}

impl Numbering {
    /// Reads a `type` attribute or a value of `list-style-type`.
    pub fn named(name: &str) -> Option<Self> {
        let numerals = match name {
            "none" | "disc" | "circle" | "square" => return Some(Self::Bullet),
            "1" | "decimal" => Numerals::Decimal,
            "decimal-leading-zero" => Numerals::TwoDigits,
            "a" | "lower-alpha" | "lower-latin" => Numerals::Alphabetic(LOWER_LATIN),
            "A" | "upper-alpha" | "upper-latin" => Numerals::Alphabetic(UPPER_LATIN),
            "hangul" => Numerals::Alphabetic(HANGUL_SYLLABLES),
            "i" | "lower-roman" => Numerals::LowerRoman,
            "I" | "upper-roman" => Numerals::UpperRoman,
            _ => return None,
        };
        Some(Self::Numbered(numerals))
    }

    pub fn marker(self, number: i32) -> String {
        match (self, u32::try_from(number)) {
            (Self::Bullet, _) => BULLET.to_owned(),
            (Self::Numbered(numerals), Ok(number)) => format!("{}.", numerals.write(number)),
            (Self::Numbered(_), Err(_)) => format!("{number}."),
        }
    }
}

pub struct Counter {
    next: i32,
    step: i32,
}

impl Counter {
    pub fn for_list(list: Element) -> Self {
        let (first, step) = if list.has_attribute("reversed") {
            let items = list.child_elements().filter(|item| item.name() == "li");
            (i32::try_from(items.count()).unwrap_or(i32::MAX), -1)
        } else {
            (1, 1)
        };
        let next = list.number("start").unwrap_or(first);
        Self { next, step }
    }

    /// Returns the number of `item`, which is the next in the list.
    pub fn count(&mut self, item: Element) -> i32 {
        let number = item.number("value").unwrap_or(self.next);
        self.next = number.saturating_add(self.step);
        number
    }
}

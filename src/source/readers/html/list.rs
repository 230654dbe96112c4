//! The numbers of a list's items.

use super::tree::Element;

const ROMAN_NUMERALS: [(i32, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];
const MAX_ROMAN: i32 = 3999;
const LOWER_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz";
const UPPER_LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
const HANGUL_LETTERS: &str = "가나다라마바사아자차카타파하";
pub const BULLET: &str = "-";

#[derive(Clone, Copy, Default)]
pub enum Numbering {
    #[default]
    Bullet,
    Decimal,
    Letters(&'static str),
    LowerRoman,
    UpperRoman,
}

impl Numbering {
    /// Reads a `type` attribute or a value of `list-style-type`.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "none" | "disc" | "circle" | "square" => Some(Self::Bullet),
            "1" | "decimal" | "decimal-leading-zero" => Some(Self::Decimal),
            "a" | "lower-alpha" | "lower-latin" => Some(Self::Letters(LOWER_LETTERS)),
            "A" | "upper-alpha" | "upper-latin" => Some(Self::Letters(UPPER_LETTERS)),
            "hangul" => Some(Self::Letters(HANGUL_LETTERS)),
            "i" | "lower-roman" => Some(Self::LowerRoman),
            "I" | "upper-roman" => Some(Self::UpperRoman),
            _ => None,
        }
    }

    pub fn marker(self, number: i32) -> String {
        let is_roman = (1..=MAX_ROMAN).contains(&number);
        let label = match self {
            Self::Bullet => return BULLET.to_owned(),
            Self::Letters(alphabet) if number > 0 => to_letters(number as usize, alphabet),
            Self::LowerRoman if is_roman => to_roman(number),
            Self::UpperRoman if is_roman => to_roman(number).to_ascii_uppercase(),
            _ => number.to_string(),
        };
        format!("{label}.")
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

fn to_letters(mut number: usize, alphabet: &str) -> String {
    let alphabet: Vec<char> = alphabet.chars().collect();
    let mut letters = String::new();
    while number > 0 {
        number -= 1;
        letters.insert(0, alphabet[number % alphabet.len()]);
        number /= alphabet.len();
    }
    letters
}

fn to_roman(mut number: i32) -> String {
    let mut roman = String::new();
    for (value, numeral) in ROMAN_NUMERALS {
        while number >= value {
            roman.push_str(numeral);
            number -= value;
        }
    }
    roman
}

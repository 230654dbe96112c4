//! Works out the numbers of paragraphs, which a file does not store.

use crate::source::readers::numerals::{
    HANGUL_CONSONANTS, HANGUL_SYLLABLES, LOWER_LATIN, Numerals, UPPER_LATIN,
};

pub const MAX_LEVELS: usize = 10;
/// A longer pattern is cut off, since it is repeated before each paragraph.
const MAX_PATTERN_CHARS: usize = 64;

/// The formats in the order of their codes in HWP 5, each with its name in HWPX.
const FORMATS: [(&str, Numerals); 17] = {
    use Numerals::{Chinese, Circled, Cycling, Decimal, Korean, LowerRoman, UpperRoman};
    [
        ("DIGIT", Decimal),
        ("CIRCLED_DIGIT", Circled),
        ("ROMAN_CAPITAL", UpperRoman),
        ("ROMAN_SMALL", LowerRoman),
        ("LATIN_CAPITAL", Cycling(UPPER_LATIN)),
        ("LATIN_SMALL", Cycling(LOWER_LATIN)),
        (
            "CIRCLED_LATIN_CAPITAL",
            Cycling("ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿⓀⓁⓂⓃⓄⓅⓆⓇⓈⓉⓊⓋⓌⓍⓎⓏ"),
        ),
        ("CIRCLED_LATIN_SMALL", Cycling("ⓐⓑⓒⓓⓔⓕⓖⓗⓘⓙⓚⓛⓜⓝⓞⓟⓠⓡⓢⓣⓤⓥⓦⓧⓨⓩ")),
        ("HANGUL_SYLLABLE", Cycling(HANGUL_SYLLABLES)),
        (
            "CIRCLED_HANGUL_SYLLABLE",
            Cycling("㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻"),
        ),
        ("HANGUL_JAMO", Cycling(HANGUL_CONSONANTS)),
        (
            "CIRCLED_HANGUL_JAMO",
            Cycling("㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭"),
        ),
        ("HANGUL_PHONETIC", Korean),
        ("IDEOGRAPH", Chinese),
        ("CIRCLED_IDEOGRAPH", Cycling("㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉")),
        ("DECAGON_CIRCLE", Cycling("갑을병정무기경신임계")),
        ("DECAGON_CIRCLE_HANJA", Cycling("甲乙丙丁戊己庚辛壬癸")),
    ]
};

pub fn numerals_with_code(code: u32) -> Numerals {
    let found = FORMATS.get(code as usize);
    found.map_or(Numerals::Decimal, |(_, numerals)| *numerals)
}

pub fn numerals_named(name: &str) -> Numerals {
    let found = FORMATS.iter().find(|(known, _)| *known == name);
    found.map_or(Numerals::Decimal, |(_, numerals)| *numerals)
}

pub struct Numbering {
    pub levels: Vec<Level>,
}

pub struct Level {
    pub numerals: Numerals,
    /// `^2` stands for the second level's number, `^n` for all numbers, as in `1.2`, and `^N` for
    /// the same with a final dot.
    pub pattern: String,
    pub start: u32,
}

/// The current number on each level of a numbering, down to that of the last paragraph.
#[derive(Default)]
pub struct Counter(Vec<u32>);

impl Counter {
    /// Counts a paragraph, and returns its number as shown.
    pub fn advance(&mut self, numbering: &Numbering, level: usize) -> String {
        let Some(definition) = numbering.levels.get(level) else {
            return String::new();
        };
        self.0.truncate(level + 1);
        if let Some(number) = self.0.get_mut(level) {
            *number = number.saturating_add(1);
        }
        let new_levels = numbering.levels.iter().take(level + 1).skip(self.0.len());
        self.0.extend(new_levels.map(|level| level.start));
        self.fill_in(&definition.pattern, numbering)
    }

    fn fill_in(&self, pattern: &str, numbering: &Numbering) -> String {
        let mut text = String::new();
        let mut characters = pattern.chars().take(MAX_PATTERN_CHARS);
        while let Some(character) = characters.next() {
            if character != '^' {
                text.push(character);
                continue;
            }
            match characters.next() {
                Some('n') => text.push_str(&self.path()),
                Some('N') => text.push_str(&(self.path() + ".")),
                // The tenth level is `^:`, since the colon follows the nine in ASCII.
                Some(digit @ '1'..=':') => {
                    let index = digit as usize - '1' as usize;
                    if let Some(level) = numbering.levels.get(index) {
                        let number = self.0.get(index).copied().unwrap_or(level.start);
                        text.push_str(&level.numerals.write(number));
                    }
                }
                other => text.extend(other),
            }
        }
        text
    }

    fn path(&self) -> String {
        let numbers: Vec<String> = self.0.iter().map(u32::to_string).collect();
        numbers.join(".")
    }
}

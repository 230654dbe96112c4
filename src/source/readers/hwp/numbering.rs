//! Works out the numbers of paragraphs, which a file does not store.

pub const MAX_LEVELS: usize = 10;
/// A longer pattern is cut off, since it is repeated before each paragraph.
const MAX_PATTERN_CHARS: usize = 64;

/// The formats in the order of their codes in HWP 5, each with its name in HWPX.
const FORMATS: [(&str, NumberFormat); 17] = {
    use NumberFormat::{CircledDigits, Counting, Digits, Letters, LowerRoman, UpperRoman};
    [
        ("DIGIT", Digits),
        ("CIRCLED_DIGIT", CircledDigits),
        ("ROMAN_CAPITAL", UpperRoman),
        ("ROMAN_SMALL", LowerRoman),
        ("LATIN_CAPITAL", Letters("ABCDEFGHIJKLMNOPQRSTUVWXYZ")),
        ("LATIN_SMALL", Letters("abcdefghijklmnopqrstuvwxyz")),
        (
            "CIRCLED_LATIN_CAPITAL",
            Letters("ⒶⒷⒸⒹⒺⒻⒼⒽⒾⒿⓀⓁⓂⓃⓄⓅⓆⓇⓈⓉⓊⓋⓌⓍⓎⓏ"),
        ),
        ("CIRCLED_LATIN_SMALL", Letters("ⓐⓑⓒⓓⓔⓕⓖⓗⓘⓙⓚⓛⓜⓝⓞⓟⓠⓡⓢⓣⓤⓥⓦⓧⓨⓩ")),
        ("HANGUL_SYLLABLE", Letters("가나다라마바사아자차카타파하")),
        (
            "CIRCLED_HANGUL_SYLLABLE",
            Letters("㉮㉯㉰㉱㉲㉳㉴㉵㉶㉷㉸㉹㉺㉻"),
        ),
        ("HANGUL_JAMO", Letters("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ")),
        (
            "CIRCLED_HANGUL_JAMO",
            Letters("㉠㉡㉢㉣㉤㉥㉦㉧㉨㉩㉪㉫㉬㉭"),
        ),
        ("HANGUL_PHONETIC", Counting("일이삼사오육칠팔구십")),
        ("IDEOGRAPH", Counting("一二三四五六七八九十")),
        ("CIRCLED_IDEOGRAPH", Letters("㊀㊁㊂㊃㊄㊅㊆㊇㊈㊉")),
        ("DECAGON_CIRCLE", Letters("갑을병정무기경신임계")),
        ("DECAGON_CIRCLE_HANJA", Letters("甲乙丙丁戊己庚辛壬癸")),
    ]
};

#[derive(Clone, Copy)]
pub enum NumberFormat {
    Digits,
    CircledDigits,
    UpperRoman,
    LowerRoman,
    /// An alphabet, which starts again after its last letter.
    Letters(&'static str),
    /// The words for one to ten, which combine for larger numbers.
    Counting(&'static str),
}

impl NumberFormat {
    pub fn from_code(code: u32) -> Self {
        let found = FORMATS.get(code as usize);
        found.map_or(Self::Digits, |(_, format)| *format)
    }

    pub fn from_name(name: &str) -> Self {
        let found = FORMATS.iter().find(|(known, _)| *known == name);
        found.map_or(Self::Digits, |(_, format)| *format)
    }

    /// Falls back on digits for a number that the format cannot show.
    pub fn write(self, number: u32) -> String {
        match (self, number) {
            (Self::CircledDigits, _) => circled(number),
            (Self::UpperRoman, 1..4000) => roman(number),
            (Self::LowerRoman, 1..4000) => roman(number).to_lowercase(),
            (Self::Letters(letters), 1..) => {
                let index = (number as usize - 1) % letters.chars().count();
                letters.chars().skip(index).take(1).collect()
            }
            (Self::Counting(words), 1..100) => counted(words, number as usize),
            _ => number.to_string(),
        }
    }
}

/// Returns the number in a circle, or in brackets if Unicode has no such character.
pub fn circled(number: u32) -> String {
    let character = match number {
        0 => Some('⓪'),
        1..=20 => ('①'..).nth(number as usize - 1),
        21..=35 => ('㉑'..).nth(number as usize - 21),
        36..=50 => ('㊱'..).nth(number as usize - 36),
        _ => None,
    };
    character.map_or_else(|| format!("({number})"), String::from)
}

fn roman(mut number: u32) -> String {
    let values = [1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1];
    let numerals = "M CM D CD C XC L XL X IX V IV I".split(' ');
    let mut text = String::new();
    for (value, numeral) in values.into_iter().zip(numerals) {
        text.push_str(&numeral.repeat((number / value) as usize));
        number %= value;
    }
    text
}

fn counted(words: &str, number: usize) -> String {
    let word = |value: usize| words.chars().nth(value.checked_sub(1)?);
    let (tens, ones) = (number / 10, number % 10);
    let mut text = String::new();
    if tens > 1 {
        text.extend(word(tens));
    }
    if tens > 0 {
        text.extend(word(10));
    }
    text.extend(word(ones));
    text
}

pub struct Numbering {
    pub levels: Vec<Level>,
}

pub struct Level {
    pub format: NumberFormat,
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
                        text.push_str(&level.format.write(number));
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

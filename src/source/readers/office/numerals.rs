//! Writes the number of a list item in the list's own numerals.

/// Larger numbers are written in digits, since their letters or Roman numerals grow without bound.
const MAX_SPELLED: u32 = 3999;
const LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
const ROMAN: [(u32, &str); 13] = [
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

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Numerals {
    #[default]
    Decimal,
    /// `01`, `02`
    TwoDigits,
    /// `1st`, `2nd`
    Ordinal,
    LowerLetter,
    UpperLetter,
    LowerRoman,
    UpperRoman,
    /// `가`, `나`
    Ganada,
    /// `ㄱ`, `ㄴ`
    Chosung,
    /// `일`, `이`
    Korean,
    /// `一`, `二`
    Chinese,
    /// `①`, `②`
    Circled,
    /// `⑴`, `⑵`
    Parenthesized,
}

impl Numerals {
    pub fn write(self, number: u32) -> String {
        if !(1..=MAX_SPELLED).contains(&number) {
            return number.to_string();
        }
        match self {
            Self::Decimal => number.to_string(),
            Self::TwoDigits => format!("{number:02}"),
            Self::Ordinal => ordinal(number),
            Self::LowerLetter => letters(number),
            Self::UpperLetter => letters(number).to_uppercase(),
            Self::LowerRoman => roman(number),
            Self::UpperRoman => roman(number).to_uppercase(),
            Self::Ganada => cycle("가나다라마바사아자차카타파하", number),
            Self::Chosung => cycle("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ", number),
            Self::Korean => counted("일이삼사오육칠팔구", "천백십", number),
            Self::Chinese => counted("一二三四五六七八九", "千百十", number),
            Self::Circled => enclosed('①'..='⑳', number),
            Self::Parenthesized => enclosed('⑴'..='⒇', number),
        }
    }
}

fn ordinal(number: u32) -> String {
    let ending = match (number % 100, number % 10) {
        (11..=13, _) => "th",
        (_, 1) => "st",
        (_, 2) => "nd",
        (_, 3) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

/// Office goes on from `z` with `aa` and `bb`.
fn letters(number: u32) -> String {
    cycle(LATIN, number).repeat((number as usize).div_ceil(LATIN.len()))
}

fn cycle(alphabet: &str, number: u32) -> String {
    let index = (number as usize - 1) % alphabet.chars().count();
    alphabet.chars().skip(index).take(1).collect()
}

fn roman(mut number: u32) -> String {
    let mut text = String::new();
    for (amount, signs) in ROMAN {
        text.push_str(&signs.repeat((number / amount) as usize));
        number %= amount;
    }
    text
}

fn counted(digits: &str, units: &str, number: u32) -> String {
    let mut text = String::new();
    for (amount, unit) in [1000, 100, 10].into_iter().zip(units.chars()) {
        let digit = number / amount % 10;
        if digit > 1 {
            text.push_str(&cycle(digits, digit));
        }
        if digit > 0 {
            text.push(unit);
        }
    }
    let ones = number % 10;
    if ones > 0 {
        text.push_str(&cycle(digits, ones));
    }
    text
}

fn enclosed(mut signs: impl Iterator<Item = char>, number: u32) -> String {
    let sign = signs.nth(number as usize - 1);
    sign.map_or_else(|| number.to_string(), String::from)
}

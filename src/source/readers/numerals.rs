//! Writes the number of a list item in the list's own numerals.

/// Larger numbers are written in digits, since their letters or Roman numerals grow without bound.
const MAX_SPELLED: u32 = 3999;
pub const LOWER_LATIN: &str = "abcdefghijklmnopqrstuvwxyz";
pub const UPPER_LATIN: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
pub const HANGUL_SYLLABLES: &str = "가나다라마바사아자차카타파하";
pub const HANGUL_CONSONANTS: &str = "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ";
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
    /// An alphabet that starts again after its last letter.
    Cycling(&'static str),
    /// An alphabet that goes on with `aa` and `bb`, as in Office.
    Doubling(&'static str),
    /// An alphabet that goes on with `aa` and `ab`, as in a browser.
    Alphabetic(&'static str),
    LowerRoman,
    UpperRoman,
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
            Self::Cycling(alphabet) => cycle(alphabet, number),
            Self::Doubling(alphabet) => doubled(alphabet, number),
            Self::Alphabetic(alphabet) => alphabetic(alphabet, number),
            Self::LowerRoman => roman(number),
            Self::UpperRoman => roman(number).to_uppercase(),
            Self::Korean => counted("일이삼사오육칠팔구", "천백십", number),
            Self::Chinese => counted("一二三四五六七八九", "千百十", number),
            Self::Circled => circled(number),
            Self::Parenthesized => parenthesized(number),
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

fn doubled(alphabet: &str, number: u32) -> String {
    let rounds = (number as usize).div_ceil(alphabet.chars().count());
    cycle(alphabet, number).repeat(rounds)
}

fn alphabetic(alphabet: &str, mut number: u32) -> String {
    let mut letters = String::new();
    while number > 0 {
        letters.insert_str(0, &cycle(alphabet, number));
        number = (number - 1) / alphabet.chars().count() as u32;
    }
    letters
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

fn parenthesized(number: u32) -> String {
    let character = ('⑴'..='⒇').nth(number as usize - 1);
    character.map_or_else(|| format!("({number})"), String::from)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_alphabet_goes_on_in_its_own_way() {
        assert_eq!(Numerals::Cycling(HANGUL_SYLLABLES).write(16), "나");
        assert_eq!(Numerals::Doubling(LOWER_LATIN).write(28), "bb");
        assert_eq!(Numerals::Alphabetic(LOWER_LATIN).write(28), "ab");
    }

    #[test]
    fn a_number_that_cannot_be_spelled_is_written_in_digits() {
        assert_eq!(Numerals::UpperRoman.write(0), "0");
        assert_eq!(Numerals::Korean.write(4000), "4000");
    }
}

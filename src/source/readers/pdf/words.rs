//! Says what kind of thing a letter or a short text is.

/// Stands for a letter that its font does not name, so that `1?0` is never read as `10`.
pub const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

const BULLETS: &str = "•◦▪▫■□●○◆◇◈▶▷►▸➢➤✓✔·∙ㆍ‣⁃❍❑❖◎▣ㅇ*-–—\u{fffd}";
const CURRENCY_SIGNS: &str = "$€£¥₩￦\\";
const KOREAN_ORDINALS: &str = "가나다라마바사아자차카타파하";
/// A figure has no more letters beside its digits than a unit such as `USD` or `백만원`.
const MAX_UNIT_LETTERS: usize = 3;
const MAX_FIGURE_BYTES: usize = 60;

pub fn is_hangul(letter: char) -> bool {
    matches!(letter, '가'..='힣')
}

/// Whether the letter is of a script in which a line may end between any two letters.
pub fn is_cjk(letter: char) -> bool {
    is_hangul(letter) || matches!(letter, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

pub fn is_syllable(word: &str) -> bool {
    only_letter(word).is_some_and(is_hangul)
}

/// Returns `합계` for a cell's label that is spread out as `합 계`, and any other text as it is.
pub fn without_spreading(text: String) -> String {
    if text.split(' ').all(is_syllable) {
        text.replace(' ', "")
    } else {
        text
    }
}

pub fn is_currency_sign(text: &str) -> bool {
    let sign = text.trim_start_matches(['(', '-']).trim_start_matches("US");
    only_letter(sign).is_some_and(|letter| CURRENCY_SIGNS.contains(letter))
}

/// Whether the text is a number, an amount or a date, or the dash that stands for none.
pub fn is_figure(text: &str) -> bool {
    if text.len() > MAX_FIGURE_BYTES {
        return false;
    }
    let text = text.split("[^").next().unwrap_or(text);
    let letters = text.chars().filter(|letter| letter.is_alphabetic());
    if letters.take(MAX_UNIT_LETTERS + 1).count() > MAX_UNIT_LETTERS {
        return false;
    }
    let unsigned = text.trim_start_matches(|letter: char| !letter.is_alphanumeric());
    match unsigned.split_once(' ') {
        _ if unsigned.starts_with(|letter: char| letter.is_ascii_digit()) => true,
        Some(("USD" | "EUR" | "GBP" | "JPY" | "KRW", amount)) => is_figure(amount),
        _ => unsigned.is_empty() && text.ends_with(['-', '–', '—']),
    }
}

/// Whether the text is a figure that is data. A year may head a column.
pub fn is_value(text: &str) -> bool {
    let year = text.trim_end_matches(['년', ' ']);
    let is_year = year.len() == 4 && matches!(year.parse(), Ok(1900..=2100_u32));
    is_figure(text) && !is_year && !text.ends_with("분기") && !text.ends_with('월')
}

/// Whether the two lines are the halves of one number, such as `1,234,5` and `67`.
pub fn is_cut_number(first: &str, second: &str) -> bool {
    let is_whole = |text: &str| {
        let digits = text.trim_matches(|letter: char| !letter.is_ascii_digit() && letter != ',');
        let mut groups = digits.split('.').next().unwrap_or_default().split(',');
        let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        groups
            .next()
            .is_some_and(|group| matches!(group.len(), 1..=3) && is_digits(group))
            && groups.all(|group| group.len() == 3 && is_digits(group))
    };
    let joined = format!("{first}{second}");
    joined.contains(',')
        && is_figure(&joined)
        && is_whole(&joined)
        && !(is_whole(first) && is_whole(second))
}

pub fn is_bullet(word: &str) -> bool {
    only_letter(word).is_some_and(|letter| BULLETS.contains(letter))
}

/// Whether the word numbers an item of a list, as `2.`, `(a)`, `iv)`, `가.` and `①` do.
pub fn is_item_number(word: &str) -> bool {
    if only_letter(word).is_some_and(|letter| matches!(letter, '①'..='⑳' | '㉮'..='㉻')) {
        return true;
    }
    let Some(number) = word.strip_suffix(['.', ')']) else {
        return false;
    };
    let number = number.strip_prefix('(').unwrap_or(number);
    let is_ordinal = |letter: char| {
        letter.is_ascii_lowercase()
            || matches!(letter, 'Ⅰ'..='Ⅻ')
            || KOREAN_ORDINALS.contains(letter)
    };
    let is_made_of = |letters: &str| number.chars().all(|letter| letters.contains(letter));
    only_letter(number).is_some_and(is_ordinal)
        || (matches!(number.len(), 1..=2) && is_made_of("0123456789"))
        || (matches!(number.len(), 2..=4) && is_made_of("ivx"))
}

pub fn starts_in_lowercase(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

pub fn only_letter(text: &str) -> Option<char> {
    let mut letters = text.chars();
    match (letters.next(), letters.next()) {
        (Some(letter), None) => Some(letter),
        _ => None,
    }
}

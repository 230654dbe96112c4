//! Splits a number format's code into sections of tokens.

use std::cmp::Ordering;

const KOREAN_LOCALE_ID: u32 = 0x412;
const SYSTEM_DATE_ID: u32 = 0xF800;
const SYSTEM_TIME_ID: u32 = 0xF400;

#[derive(Default)]
pub struct Section {
    pub tokens: Vec<Token>,
    pub condition: Option<Condition>,
    pub is_korean: bool,
    /// The code to use in place of a date or time format that follows the reader's system.
    system_code: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Token {
    Literal(char),
    /// `0`, `#` or `?`.
    Digit(char),
    Point,
    Comma,
    Percent,
    Slash,
    Exponent {
        shows_plus: bool,
    },
    General,
    Text,
    /// A part of a date, and how many letters it is written with.
    Date(DatePart, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DatePart {
    Year,
    /// A month, or next to hours or seconds a minute.
    Month,
    Day,
    KoreanWeekday,
    Hour,
    Second,
    HalfOfDay {
        is_korean: bool,
    },
    /// A duration, in units of so many seconds.
    Elapsed(i64),
}

/// A comparison such as `[>=1000]`.
#[derive(Clone, Copy)]
pub struct Condition {
    limit: f64,
    allows_less: bool,
    allows_equal: bool,
    allows_greater: bool,
}

impl Condition {
    fn parse(text: &str) -> Option<Self> {
        let number = text.trim_start_matches(['<', '=', '>']);
        let signs = text.strip_suffix(number)?;
        Some(Self {
            limit: number.trim().parse().ok()?,
            allows_less: signs.contains('<'),
            allows_equal: signs.contains('='),
            allows_greater: signs.contains('>'),
        })
    }

    pub fn holds(self, value: f64) -> bool {
        match value.partial_cmp(&self.limit) {
            Some(Ordering::Less) => self.allows_less,
            Some(Ordering::Greater) => self.allows_greater,
            _ => self.allows_equal,
        }
    }

    pub fn is_only_negative(self) -> bool {
        !self.allows_greater && self.limit <= 0.0
    }

    pub fn is_all_positive(self) -> bool {
        self.allows_greater && !self.allows_less && self.limit <= 0.0
    }
}

pub fn parse(code: &str) -> Vec<Section> {
    let mut sections = Vec::new();
    let mut section = Section::default();
    let mut rest = code;
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix(';') {
            sections.push(std::mem::take(&mut section));
            rest = after;
        } else {
            rest = section.read_token(rest);
        }
    }
    sections.push(section);
    match sections[0].system_code {
        Some(code) => parse(code),
        None => sections,
    }
}

impl Section {
    pub fn is_date(&self) -> bool {
        self.tokens.iter().any(|t| matches!(t, Token::Date(..)))
    }

    /// Reads what `code` starts with, and returns the rest.
    fn read_token<'a>(&mut self, code: &'a str) -> &'a str {
        if let Some((token, rest)) = read_word(code).or_else(|| read_date_letters(code)) {
            self.tokens.push(token);
            return rest;
        }
        let mut chars = code.chars();
        let token = match chars.next() {
            Some('"') => {
                let (text, rest) = split_at_end(chars.as_str(), '"');
                self.tokens.extend(text.chars().map(Token::Literal));
                return rest;
            }
            Some('[') => {
                let (text, rest) = split_at_end(chars.as_str(), ']');
                self.read_brackets(text);
                return rest;
            }
            Some('\\') => chars.next().map(Token::Literal),
            // These only pad a cell, with a space as wide as a character or with a fill.
            Some('_') => chars.next().and(Some(Token::Literal(' '))),
            Some('*') => chars.next().and(None),
            Some(c @ ('0' | '#' | '?')) => Some(Token::Digit(c)),
            Some('.') => Some(Token::Point),
            Some(',') => Some(Token::Comma),
            Some('%') => Some(Token::Percent),
            Some('/') => Some(Token::Slash),
            Some('@') => Some(Token::Text),
            other => other.map(Token::Literal),
        };
        self.tokens.extend(token);
        chars.as_str()
    }

    /// Reads a currency and a locale, a condition or a duration. A colour changes no text.
    fn read_brackets(&mut self, text: &str) {
        if let Some(currency) = text.strip_prefix('$') {
            let (symbol, locale) = split_at_end(currency, '-');
            self.tokens.extend(symbol.chars().map(Token::Literal));
            let id = u32::from_str_radix(locale, 16).unwrap_or_default() & 0xFFFF;
            self.is_korean = id == KOREAN_LOCALE_ID || locale.starts_with("ko");
            if id == SYSTEM_DATE_ID || locale == "x-sysdate" {
                self.system_code = Some("yyyy-mm-dd");
            } else if id == SYSTEM_TIME_ID || locale == "x-systime" {
                self.system_code = Some("h:mm:ss");
            }
        } else if text.starts_with(['<', '=', '>']) {
            self.condition = Condition::parse(text);
        } else {
            let seconds = match text.to_ascii_lowercase().as_str() {
                "h" | "hh" => 3600,
                "m" | "mm" => 60,
                "s" | "ss" => 1,
                _ => return,
            };
            let token = Token::Date(DatePart::Elapsed(seconds), text.len());
            self.tokens.push(token);
        }
    }
}

fn split_at_end(text: &str, end: char) -> (&str, &str) {
    text.split_once(end).unwrap_or((text, ""))
}

fn read_word(code: &str) -> Option<(Token, &str)> {
    let half_of_day = |is_korean, width| Token::Date(DatePart::HalfOfDay { is_korean }, width);
    let words = [
        ("General", Token::General),
        ("G/표준", Token::General),
        ("AM/PM", half_of_day(false, 2)),
        ("A/P", half_of_day(false, 1)),
        ("오전/오후", half_of_day(true, 2)),
        ("E+", Token::Exponent { shows_plus: true }),
        ("E-0", Token::Exponent { shows_plus: false }),
    ];
    words.into_iter().find_map(|(word, token)| {
        if !code.get(..word.len())?.eq_ignore_ascii_case(word) {
            return None;
        }
        // The zero only tells `E-` from a year and a hyphen, and is a token of its own.
        Some((token, &code[word.trim_end_matches('0').len()..]))
    })
}

fn read_date_letters(code: &str) -> Option<(Token, &str)> {
    let letter = code.chars().next()?;
    let rest = code.trim_start_matches(|c: char| c.eq_ignore_ascii_case(&letter));
    let width = code.len() - rest.len();
    let part = match letter.to_ascii_lowercase() {
        'y' => DatePart::Year,
        'm' => DatePart::Month,
        'd' => DatePart::Day,
        'h' => DatePart::Hour,
        's' => DatePart::Second,
        'a' if width >= 3 => DatePart::KoreanWeekday,
        _ => return None,
    };
    Some((Token::Date(part, width), rest))
}

//! Turns the codes of the Symbol and Wingdings fonts into the characters that they draw.

use std::borrow::Cow;
use std::ops::RangeInclusive;

/// Office stores a symbol as its code in the font, moved into this private range.
const PRIVATE_CODES: RangeInclusive<u32> = 0xF020..=0xF0FF;
/// What the Symbol font draws for the codes from 0x20.
const SYMBOL_LOW: &str = " !∀#∃%&∋()*+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}~";
/// What the Symbol font draws for the codes from 0xA0.
const SYMBOL_HIGH: &str = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑";
/// An ornament with no known meaning still parts the text on its two sides.
const UNKNOWN: char = ' ';

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SymbolFont {
    Symbol,
    Wingdings,
    Wingdings2,
    Wingdings3,
}

impl SymbolFont {
    pub fn from_name(name: &str) -> Option<Self> {
        match name {
            "Symbol" => Some(Self::Symbol),
            "Wingdings" => Some(Self::Wingdings),
            "Wingdings 2" => Some(Self::Wingdings2),
            "Wingdings 3" => Some(Self::Wingdings3),
            _ => None,
        }
    }

    fn draw(self, code: u8) -> char {
        let drawn = match self {
            Self::Symbol => symbol(code),
            Self::Wingdings => wingdings(code),
            Self::Wingdings2 => wingdings_2(code),
            Self::Wingdings3 => wingdings_3(code),
        };
        drawn.unwrap_or(UNKNOWN)
    }
}

/// Returns what `text` looks like in a run whose font is `font`.
pub fn decode(text: &str, font: Option<SymbolFont>) -> Cow<'_, str> {
    let Some(font) = font else {
        return Cow::Borrowed(text);
    };
    let decode_char = |c| match u8::try_from(c) {
        Ok(code) => font.draw(code),
        Err(_) => decode_private(c, Some(font)),
    };
    Cow::Owned(text.chars().map(decode_char).collect())
}

/// Decodes a character from the private range, and returns any other as it is.
pub fn decode_private(c: char, font: Option<SymbolFont>) -> char {
    if !PRIVATE_CODES.contains(&u32::from(c)) {
        return c;
    }
    let [code, ..] = u32::from(c).to_le_bytes();
    font.map_or(UNKNOWN, |font| font.draw(code))
}

fn symbol(code: u8) -> Option<char> {
    match code {
        0x20..=0x7E => SYMBOL_LOW.chars().nth(usize::from(code - 0x20)),
        0xA0.. => SYMBOL_HIGH.chars().nth(usize::from(code - 0xA0)),
        _ => None,
    }
}

fn wingdings(code: u8) -> Option<char> {
    let drawn = match code {
        0x28 => '☎',
        0x2A => '✉',
        0x46 => '☞',
        0x4A => '☺',
        0x4C => '☹',
        0x6C => '●',
        0x6D | 0xA1..=0xA3 => '○',
        0x6E => '■',
        0x6F..=0x72 | 0xA8 => '☐',
        0x73..=0x75 | 0x77 => '◆',
        0x76 => '❖',
        0x78 | 0xFD => '☒',
        0x81..=0x8A => char::from_u32(u32::from('①') + u32::from(code - 0x81))?,
        0x8C..=0x95 => char::from_u32(u32::from('❶') + u32::from(code - 0x8C))?,
        0x9E | 0xA0 => '·',
        0x9F => '•',
        0xA4 | 0xA5 => '◎',
        0xA7 => '▪',
        0xAB => '★',
        0xD8 => '➢',
        0xDF | 0xE7 | 0xEF => '←',
        0xE0 | 0xE8 | 0xF0 => '→',
        0xE1 | 0xE9 | 0xF1 => '↑',
        0xE2 | 0xEA | 0xF2 => '↓',
        0xF3 => '↔',
        0xFB => '✗',
        0xFC => '✓',
        0xFE => '☑',
        _ => return None,
    };
    Some(drawn)
}

fn wingdings_2(code: u8) -> Option<char> {
    match code {
        0x4F => Some('✗'),
        0x50 => Some('✓'),
        0x52 => Some('☑'),
        0x51 | 0x53 | 0x54 => Some('☒'),
        0x2A | 0xA3 => Some('☐'),
        _ => None,
    }
}

fn wingdings_3(code: u8) -> Option<char> {
    match code {
        0x70 => Some('▲'),
        0x71 => Some('▼'),
        0x72 => Some('△'),
        0x73 => Some('▽'),
        0x74 => Some('◀'),
        0x75 => Some('▶'),
        _ => None,
    }
}

//! Turns the symbols that only Hancom's fonts can draw into standard characters.

use crate::source::readers::numerals::circled;
use crate::source::readers::symbol_fonts::{SymbolFont, decode_private};

/// The frames with which the text of overlapped characters may start.
const FRAMES: &str = "◯○●□■△▲☼◇◆▢♲♺♻";

/// Replaces each private-use character. An unknown one becomes a space, so that its neighbours
/// stay apart.
pub fn standardize(text: &str) -> String {
    let mut standard = String::with_capacity(text.len());
    for character in text.chars() {
        if !matches!(character, '\u{e000}'..='\u{f8ff}' | '\u{f0000}'..) {
            standard.push(character);
        } else if let Some(digit) = framed_digit(character) {
            standard.push_str(&circled(digit));
        } else if let Some(symbol) = hancom_symbol(character) {
            standard.push_str(symbol);
        } else if ('\u{f020}'..='\u{f0ff}').contains(&character) {
            standard.push(decode_private(character, Some(SymbolFont::Wingdings)));
        } else {
            standard.push(' ');
        }
    }
    standard
}

/// Returns the text for characters that are drawn over each other, such as a number in a circle.
pub fn overlapped(text: &str, mut has_frame: bool) -> String {
    let mut content = String::new();
    for (index, character) in text.trim().chars().enumerate() {
        if let Some(digit) = framed_digit(character) {
            has_frame = true;
            content.push_str(&digit.to_string());
        } else if index == 0 && FRAMES.contains(character) && text.trim().chars().count() > 1 {
            has_frame = true;
        } else {
            content.push(character);
        }
    }
    let is_symbol = !content
        .chars()
        .all(|c| c.is_ascii_digit() || c.is_alphabetic());
    match content.parse() {
        Ok(number) if has_frame => circled(number),
        _ if has_frame && !is_symbol && !content.is_empty() => format!("({content})"),
        _ => content,
    }
}

/// Hancom's fonts have digits in frames, and halves of frames that overlap to show two digits.
fn framed_digit(character: char) -> Option<u32> {
    let code = u32::from(character);
    let code_of_zero = match code {
        // The left and the right halves of a circle.
        0xf0289..=0xf0291 => 0xf0288,
        0xf0292..=0xf029b => 0xf0292,
        // A square, and its two halves.
        0xf02b0..=0xf02b9 => 0xf02b0,
        0xf02ba..=0xf02c2 => 0xf02b9,
        0xf02c3..=0xf02cc => 0xf02c3,
        // A black square, and its two halves.
        0xf02cd..=0xf02d6 => 0xf02cd,
        0xf02d7..=0xf02df => 0xf02d6,
        0xf02e0..=0xf02e9 => 0xf02e0,
        _ => return None,
    };
    Some(code - code_of_zero)
}

fn hancom_symbol(character: char) -> Option<&'static str> {
    let symbol = match u32::from(character) {
        // Korean documents use the squares of Wingdings as bullets, and not as check boxes.
        0xf06f..=0xf072 | 0xf0a8 | 0xf03c5 | 0xf03da => "□",
        0xf02ef => "·",
        0xf0b7 => "•",
        0xf003b => "↓",
        0xf00da | 0xf02fb | 0xf02fc => "▸",
        0xf012b => "(인)",
        0xf0854 => "《",
        0xf0855 => "》",
        // This is the old syllable in the word processor's own name.
        0xf53a => "한",
        _ => return None,
    };
    Some(symbol)
}

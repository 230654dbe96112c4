//! Turns the symbols that only Hancom's fonts can draw into standard characters.

use super::numbering::circled;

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
        } else {
            standard.push_str(symbol(character));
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

/// The codes from F020 to F0FF are those of Wingdings.
fn symbol(character: char) -> &'static str {
    match u32::from(character) {
        0xf046 => "☞",
        0xf06c => "●",
        0xf06d | 0xf0a1..=0xf0a3 => "○",
        0xf06e => "■",
        0xf06f..=0xf072 | 0xf0a8 | 0xf03c5 | 0xf03da => "□",
        0xf073..=0xf075 | 0xf077 => "◆",
        0xf076 => "❖",
        0xf081 => "①",
        0xf082 => "②",
        0xf083 => "③",
        0xf084 => "④",
        0xf085 => "⑤",
        0xf09e | 0xf0a0 | 0xf02ef => "·",
        0xf09f | 0xf0b7 => "•",
        0xf0a4 | 0xf0a5 => "◎",
        0xf0a7 => "▪",
        0xf0ab => "★",
        0xf0d8 => "➢",
        0xf0df | 0xf0e7 | 0xf0ef => "←",
        0xf0e0 | 0xf0e8 | 0xf0f0 => "→",
        0xf0e1 | 0xf0e9 | 0xf0f1 => "↑",
        0xf0e2 | 0xf0ea | 0xf0f2 | 0xf003b => "↓",
        0xf0fb => "✗",
        0xf0fc => "✓",
        0xf0fd => "☒",
        0xf0fe => "☑",
        0xf00da | 0xf02fb | 0xf02fc => "▸",
        0xf012b => "(인)",
        0xf0854 => "《",
        0xf0855 => "》",
        // The old syllable in the word processor's own name.
        0xf53a => "한",
        _ => " ",
    }
}

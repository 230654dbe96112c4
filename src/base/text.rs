//! Bytes to text, and text to something that is safe to put on a terminal.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::error::ParseError;
use super::phrase::say;

/// Reads UTF-8, or UTF-16 with a byte order mark. Every line of the result ends in `\n` alone.
pub fn decode_text(bytes: &[u8]) -> Result<String, ParseError> {
    decode_text_borrowed(bytes).map(Cow::into_owned)
}

/// [`decode_text`], without a copy where none is needed.
pub fn decode_text_borrowed(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let bad = if malformed {
        text.find(['\u{fffd}', '\0'])
    } else {
        memchr::memchr(0, text.as_bytes())
    };
    if let Some(offset) = bad {
        return Err(ParseError::at_line(
            line_number_at(&text, offset),
            say!("problem.not_text"),
        ));
    }
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n").into());
    }
    Ok(text)
}

/// The number, from 1, of the line that holds byte `offset`.
pub fn line_number_at(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
        + 1
}

/// Composes Hangul and accents, which macOS stores taken apart.
pub fn to_nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

pub fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Whether a terminal would obey `c`, or hide it, instead of showing it.
pub fn is_hidden_char(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}'
        )
        || matches!(c, '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}')
        || matches!(
            c,
            '\u{ad}' | '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{180e}' | '\u{3164}' | '\u{ffa0}'
        )
        || matches!(c, '\u{fe00}'..='\u{fe0d}')
}

/// Whether `c` is a joiner or a selector where no emoji and no script needs one, so that it can only hide.
fn is_stray(before: char, c: char) -> bool {
    let joins = |c| matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}');
    let is_emoji = matches!(
        (before, c),
        ('\u{fe0f}', '\u{200d}') | ('0'..='9' | '#' | '*', '\u{fe0f}')
    );
    joins(c) && !is_emoji && (before.is_ascii() || is_hangul(before) || joins(before))
}

/// Whether [`is_hidden_char`] holds for any character. Most text has no byte that could start one.
pub fn has_hidden_chars(text: &str) -> bool {
    let may_start = |byte: &u8| {
        // A Hangul syllable starts with one of these four.
        (*byte < 0x20) | ((*byte >= 0x7f) & (byte & 0xc0 != 0x80) & (byte.wrapping_sub(0xea) > 3))
    };
    text.as_bytes()
        .iter()
        .fold(false, |any, byte| any | may_start(byte))
        && text.contains(is_hidden_char)
}

/// Shows control characters and direction overrides as symbols. Line ends stay.
pub fn escape_for_terminal(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    let mut last = ' ';
    for c in to_nfc(text).chars() {
        let before = std::mem::replace(&mut last, c);
        match c {
            '\n' => out.push(c),
            '\t' => out.push_str("    "),
            '\0'..='\x1f' => out.extend(char::from_u32(0x2400 + u32::from(c))),
            _ if is_hidden_char(c) || is_stray(before, c) => {
                let _ = write!(out, "<U+{:04X}>", u32::from(c));
            }
            _ => out.push(c),
        }
    }
    out
}

/// [`escape_for_terminal`], on one line.
pub fn escape_for_terminal_line(text: &str) -> String {
    escape_for_terminal(text).replace('\n', " ")
}

/// As a Markdown quotation, in which no line can be taken for a header.
pub fn to_blockquote(text: &str) -> String {
    text.lines()
        .map(|line| format!("> {line}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The run of backticks or tildes with which the line opens or closes a code block.
pub fn code_fence_marker(line: &str) -> Option<&str> {
    let mark = line
        .chars()
        .next()
        .filter(|mark| matches!(mark, '`' | '~'))?;
    let info = line.trim_start_matches(mark);
    Some(&line[..line.len() - info.len()]).filter(|fence| fence.len() >= 3 && !info.contains(mark))
}

/// As a Markdown code block, which no line of `text` can close.
pub fn to_code_block(language: &str, text: &str) -> String {
    let longest = text
        .split(|c| c != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "{fence}{language}\n{}\n{fence}",
        text.trim_end_matches('\n')
    )
}

/// At most `most` characters of `text`, with an ellipsis if some were left out.
pub fn truncate_chars(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// `text` in exactly `columns` columns of a terminal: padded, or cut between characters.
pub fn fit_to_width(text: &str, columns: usize) -> String {
    let mut fitted = truncate_to_width(text, columns);
    fitted.extend(std::iter::repeat_n(
        ' ',
        columns.saturating_sub(fitted.width()),
    ));
    fitted
}

/// `text` in at most `columns` columns, with an ellipsis if it was cut.
pub fn truncate_to_width(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |grapheme: &&str| {
        used += grapheme.width();
        used < columns
    };
    text.graphemes(true)
        .take_while(fits)
        .chain((columns > 0).then_some("…"))
        .collect()
}

/// The known name that `typed` is most likely a slip for.
pub fn closest_match<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(likeness, _)| *likeness > 0.75)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn marks_and_line_ends_do_not_change_the_text() {
        let utf16: Vec<u8> = "\u{feff}상태\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        for bytes in [
            "상태\n".as_bytes(),
            "\u{feff}상태\r\n".as_bytes(),
            "상태\r".as_bytes(),
            &utf16,
        ] {
            assert_eq!(decode_text(bytes).unwrap(), "상태\n");
        }
    }

    #[test]
    fn other_encodings_are_refused_with_the_line() {
        let flaw = decode_text(b"status: done\n\xbf\xcf\xb7\xe1\n").unwrap_err();
        assert_eq!((flaw.line, flaw.cause.code()), (Some(2), "not_text"));
        assert_eq!(decode_text(b"s\0t\0").unwrap_err().line, Some(1));
    }

    #[test]
    fn what_has_no_width_is_shown_unless_an_emoji_or_a_script_needs_it() {
        assert_eq!(
            escape_for_terminal("a\u{200d}b\u{ad}\u{3164}가\u{fe0f}"),
            "a<U+200D>b<U+00AD><U+3164>가<U+FE0F>"
        );
        let needed = "👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥 1\u{fe0f}\u{20e3} می\u{200c}روم";
        assert_eq!(escape_for_terminal(needed), needed);
    }

    #[test]
    fn the_quick_look_misses_no_hidden_character() {
        assert!(
            (char::MIN..=char::MAX)
                .all(|c| has_hidden_chars(c.encode_utf8(&mut [0; 4])) == is_hidden_char(c))
        );
    }

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn nothing_that_a_terminal_obeys_survives(chars in any::<Vec<char>>()) {
            let shown = escape_for_terminal_line(&String::from_iter(chars));
            prop_assert!(!shown.chars().any(is_hidden_char));
        }
    }
}

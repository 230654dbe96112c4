//! Helpers for text that anyone may have written.
//!
//! In the order of this file, they decode bytes, reveal characters that a terminal would obey or
//! hide, quote text in Markdown, shorten text, and suggest a name for a mistyped one.

use std::borrow::Cow;
use std::fmt::Write;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{EUC_KR, Encoding, UTF_8};
use unicode_normalization::{UnicodeNormalization, is_nfc};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use super::error::ParseError;
use super::phrase::say;

/// The symbols for the ASCII control characters, such as `␛`, start at this code point.
const FIRST_CONTROL_PICTURE: u32 = 0x2400;

/// The fewest backticks or tildes that make a Markdown code fence.
const MIN_FENCE_LENGTH: usize = 3;

/// A name is suggested only if its Jaro-Winkler similarity, from 0 to 1, is above this.
const MIN_SIMILARITY: f64 = 0.75;

/// The encoding is told from this many bytes, from the first that is not ASCII.
const DETECTION_BYTES: usize = 64 << 10;

/// Reads text in any common encoding, such as UTF-8, CP949 or UTF-16 with a byte order mark, and
/// turns every line ending into `\n`.
pub fn decode_text(bytes: &[u8]) -> Result<String, ParseError> {
    decode_text_borrowed(bytes).map(Cow::into_owned)
}

/// Like [`decode_text`], but makes no copy where none is needed.
pub fn decode_text_borrowed(bytes: &[u8]) -> Result<Cow<'_, str>, ParseError> {
    decode_as(detect_encoding(bytes), bytes)
}

/// Like [`decode_text`], for a file that is about to be saved again as UTF-8. A wrong guess would
/// then be kept, and almost any bytes pass for some legacy encoding. So it takes only CP949.
pub fn decode_for_rewriting(bytes: &[u8]) -> Result<String, ParseError> {
    let detected = detect_encoding(bytes);
    let encoding = if detected == EUC_KR { EUC_KR } else { UTF_8 };
    match decode_as(encoding, bytes) {
        Ok(text) => Ok(text.into_owned()),
        Err(error) if bytes.contains(&0) => Err(error),
        Err(error) => Err(ParseError {
            cause: say!("problem.mixed_text"),
            ..error
        }),
    }
}

fn detect_encoding(bytes: &[u8]) -> &'static Encoding {
    if Encoding::utf8_valid_up_to(bytes) == bytes.len() {
        return UTF_8;
    }
    let sample_end = Encoding::ascii_valid_up_to(bytes) + DETECTION_BYTES;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // The detector is not told that the text ends here. So UTF-8 that is cut within a character
    // stays UTF-8 and is refused, and does not pass for another encoding.
    detector.feed(&bytes[..sample_end.min(bytes.len())], false);
    detector.guess(None, Utf8Detection::Allow)
}

/// A byte order mark overrules `encoding`.
fn decode_as<'a>(encoding: &'static Encoding, bytes: &'a [u8]) -> Result<Cow<'a, str>, ParseError> {
    let (text, _, is_malformed) = encoding.decode(bytes);
    let first_bad_offset = if is_malformed {
        text.find([char::REPLACEMENT_CHARACTER, '\0'])
    } else {
        memchr::memchr(0, text.as_bytes())
    };
    if let Some(offset) = first_bad_offset {
        let line = line_number_at(&text, offset);
        return Err(ParseError::at_line(line, say!("problem.not_text")));
    }

    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n").into());
    }
    Ok(text)
}

/// Returns the number, from 1, of the line that holds byte `offset`.
pub fn line_number_at(text: &str, offset: usize) -> usize {
    let line_ends = text.bytes().take(offset).filter(|byte| *byte == b'\n');
    line_ends.count() + 1
}

/// Composes Hangul syllables and accented letters, which macOS stores in separate parts.
pub fn to_nfc(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfc(text) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(text.nfc().collect())
    }
}

/// Whether `c` is a composed Korean syllable.
pub fn is_hangul(c: char) -> bool {
    matches!(c, '가'..='힣')
}

/// Whether a terminal would obey `c`, or hide it, instead of showing it.
pub fn is_hidden_char(c: char) -> bool {
    match c {
        // Printable ASCII comes first because most text is nothing else.
        ' '..='~' => false,
        // Line and paragraph separators, and the marks that change the direction of text.
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' => true,
        // Spaces, joiners, hyphens and other formatting characters that have no width.
        '\u{ad}' | '\u{34f}' | '\u{180e}' | '\u{200b}' | '\u{2060}'..='\u{206f}' | '\u{feff}' => {
            true
        }
        // Hangul fillers, which are blank.
        '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}' => true,
        // Annotation marks, tags, and the variation selectors that no emoji uses.
        '\u{fff9}'..='\u{fffb}' | '\u{e0000}'..='\u{e0fff}' | '\u{fe00}'..='\u{fe0d}' => true,
        _ => c.is_control(),
    }
}

/// Whether [`is_hidden_char`] holds for any character of `text`.
pub fn has_hidden_chars(text: &str) -> bool {
    !is_printable_ascii_or_hangul(text) && text.contains(is_hidden_char)
}

/// A quick test, on bytes alone, that clears most text of having hidden characters.
fn is_printable_ascii_or_hangul(text: &str) -> bool {
    // The loop has no early return, so that the compiler can test many bytes at once.
    let mut is_all_visible = true;
    for &byte in text.as_bytes() {
        // In UTF-8, 0x80 to 0xbf only continue a character. 0xea to 0xed start U+A000 to U+D7FF,
        // which holds the Hangul syllables and no hidden character.
        is_all_visible &= matches!(byte, b' '..=b'~' | 0x80..=0xbf | 0xea..=0xed);
    }
    is_all_visible
}

/// Shows control characters and direction overrides as symbols. Line ends stay.
pub fn escape_for_terminal(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    for c in to_nfc(text).chars() {
        match c {
            '\n' | ' '..='~' => escaped.push(c),
            '\t' => escaped.push_str("    "),
            '\0'..='\x1f' => escaped.push(control_picture(c)),
            _ if is_hidden_char(c) || is_needless_joiner(previous, c) => {
                let _ = write!(escaped, "<U+{:04X}>", u32::from(c));
            }
            _ => escaped.push(c),
        }
        previous = c;
    }
    escaped
}

/// Like [`escape_for_terminal`], but also turns line ends into spaces.
pub fn escape_for_terminal_line(text: &str) -> String {
    escape_for_terminal(text).replace('\n', " ")
}

fn control_picture(control: char) -> char {
    char::from_u32(FIRST_CONTROL_PICTURE + u32::from(control))
        .unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Whether `c` is an invisible joiner or selector in a place where no emoji or script needs one.
fn is_needless_joiner(previous: char, c: char) -> bool {
    if !is_joiner_or_selector(c) {
        return false;
    }
    // The first pair occurs in emoji such as the heart on fire, and the second in keycaps.
    let is_part_of_emoji = matches!(
        (previous, c),
        ('\u{fe0f}', '\u{200d}') | ('0'..='9' | '#' | '*', '\u{fe0f}')
    );
    if is_part_of_emoji {
        return false;
    }
    previous.is_ascii() || is_hangul(previous) || is_joiner_or_selector(previous)
}

fn is_joiner_or_selector(c: char) -> bool {
    matches!(c, '\u{200c}' | '\u{200d}' | '\u{fe0e}' | '\u{fe0f}')
}

/// Returns `text` as a Markdown quotation, in which no line can be taken for a header.
pub fn to_blockquote(text: &str) -> String {
    let lines: Vec<String> = text
        .lines()
        .map(|line| format!("> {line}").trim_end().to_owned())
        .collect();
    lines.join("\n")
}

/// Returns the run of backticks or tildes with which `line` opens or closes a code block.
pub fn code_fence_marker(line: &str) -> Option<&str> {
    let mark = line.chars().next()?;
    if !matches!(mark, '`' | '~') {
        return None;
    }
    let rest = line.trim_start_matches(mark);
    let fence = &line[..line.len() - rest.len()];
    if fence.len() < MIN_FENCE_LENGTH || rest.contains(mark) {
        return None;
    }
    Some(fence)
}

/// Returns `text` as a Markdown code block, with a fence too long for any line of it to close.
pub fn to_code_block(language: &str, text: &str) -> String {
    let backtick_runs = text.split(|c| c != '`');
    let longest_run = backtick_runs.map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(MIN_FENCE_LENGTH.max(longest_run + 1));
    let body = text.trim_end_matches('\n');
    format!("{fence}{language}\n{body}\n{fence}")
}

/// Returns at most `max_chars` characters of `text`, and an ellipsis if some were left out.
pub fn truncate_chars(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// Pads or cuts `text` to exactly `columns` columns of a terminal.
pub fn fit_to_width(text: &str, columns: usize) -> String {
    let mut fitted = truncate_to_width(text, columns);
    for _ in fitted.width()..columns {
        fitted.push(' ');
    }
    fitted
}

/// Cuts `text` between characters to at most `columns` columns, the last of them an ellipsis.
pub fn truncate_to_width(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut truncated = String::new();
    let mut width = 0;
    for grapheme in text.graphemes(true) {
        width += grapheme.width();
        if width >= columns {
            break;
        }
        truncated.push_str(grapheme);
    }
    if columns > 0 {
        truncated.push('…');
    }
    truncated
}

/// Cuts the start off `text` until it fits `columns`, as suits a path.
pub fn truncate_start_to_width(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut ends = text.char_indices().map(|(start, _)| &text[start..]);
    format!(
        "…{}",
        ends.find(|end| end.width() < columns).unwrap_or_default()
    )
}

/// Returns the known name that `typed` is most likely a typo for, if any is close enough.
pub fn closest_match<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let (_, closest) = known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&typed, &name.to_lowercase()), name))
        .filter(|(similarity, _)| *similarity > MIN_SIMILARITY)
        .max_by(|(a, _), (b, _)| a.total_cmp(b))?;
    Some(closest)
}

/// Returns the last `count` lines, without the blank space at the end.
pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    match text.rmatch_indices('\n').nth(count.saturating_sub(1)) {
        Some((index, _)) => &text[index + 1..],
        None => text,
    }
}

/// Returns the text up to the first full stop that a space follows.
pub fn first_sentence(text: &str) -> &str {
    text.split_once(". ").map_or(text, |(first, _)| first)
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
    fn legacy_encodings_are_detected() {
        for (encoding, text) in [
            (encoding_rs::EUC_KR, "항목,건수\n환불 문의,340\n"),
            (encoding_rs::EUC_KR, "status: done\n완료\n"),
            (encoding_rs::EUC_KR, "똠방각하의 햏자 매출 보고\n"),
            (encoding_rs::SHIFT_JIS, "売上は前年より増えました。\n"),
            (encoding_rs::WINDOWS_1252, "The café’s rent is €1,200.\n"),
        ] {
            assert_eq!(decode_text(&encoding.encode(text).0).unwrap(), text);
        }
    }

    #[test]
    fn binary_data_and_text_that_is_cut_short_are_refused_with_the_line() {
        let text = "status: done\n완료".as_bytes();
        let error = decode_text(&text[..text.len() - 1]).unwrap_err();
        assert_eq!((error.line, error.cause.code()), (Some(2), "not_text"));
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
    fn the_byte_test_misses_no_hidden_character() {
        assert!(
            (char::MIN..=char::MAX)
                .all(|c| has_hidden_chars(c.encode_utf8(&mut [0; 4])) == is_hidden_char(c))
        );
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn nothing_that_a_terminal_obeys_survives(chars in any::<Vec<char>>()) {
            let shown = escape_for_terminal_line(&String::from_iter(chars));
            prop_assert!(!shown.chars().any(is_hidden_char));
        }
    }
}

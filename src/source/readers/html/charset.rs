//! Decodes the text of a page or a mail, which may declare its charset and may be wrong about it.

use encoding_rs::{EUC_KR, Encoding, REPLACEMENT, SHIFT_JIS, UTF_8};

use crate::base::text::decode_text;
use crate::source::unreadable::Unreadable;

/// A declared charset is wrong if more than one in this many letters outside ASCII is malformed.
const LETTERS_PER_ERROR: usize = 10;

/// Decodes by the byte order mark, else by the first label that fits, else by detection.
pub fn decode<'a>(
    bytes: &[u8],
    labels: impl IntoIterator<Item = &'a str>,
) -> Result<String, Unreadable> {
    let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
    let declared = labels.into_iter().filter_map(encoding_for);
    let mut first_attempt = None;
    for encoding in marked.into_iter().chain(declared) {
        if encoding == REPLACEMENT {
            return Err(Unreadable::other_format("ISO-2022-KR, ISO-2022-CN or HZ"));
        }
        let (text, _, is_malformed) = encoding.decode(bytes);
        // A file that was saved again as UTF-8 often keeps its old declaration.
        if !is_malformed || (has_few_errors(&text) && str::from_utf8(bytes).is_err()) {
            return Ok(text.into_owned());
        }
        first_attempt.get_or_insert(text);
    }
    match (decode_text(bytes), first_attempt) {
        (Ok(text), _) => Ok(text),
        (Err(_), Some(text)) if !text.contains('\0') => Ok(text.into_owned()),
        (Err(_), _) => Err(Unreadable::damaged("the text is in no known encoding")),
    }
}

/// Returns the encoding that a label names, which may be one of the names that Windows uses.
pub fn encoding_for(label: &str) -> Option<&'static Encoding> {
    match label.trim().to_ascii_lowercase().as_str() {
        // Programs declare ASCII by default, whatever they send.
        "us-ascii" | "ascii" => None,
        "cp949" | "ms949" | "x-windows-949" | "uhc" | "euckr" | "ks_c_5601" => Some(EUC_KR),
        "cp932" => Some(SHIFT_JIS),
        "cp65001" => Some(UTF_8),
        label => Encoding::for_label(label.as_bytes()),
    }
}

/// Returns what follows the first `charset=` in `bytes`.
pub fn first_label(bytes: &[u8]) -> Option<&str> {
    const KEY: &[u8] = b"charset=";
    let mut windows = bytes.windows(KEY.len());
    let start = windows.position(|window| window.eq_ignore_ascii_case(KEY))? + KEY.len();
    let mut words = bytes[start..].split(|byte| b"\"'; \t\r\n>".contains(byte));
    str::from_utf8(words.find(|word| !word.is_empty())?).ok()
}

fn has_few_errors(text: &str) -> bool {
    let errors = text.matches(char::REPLACEMENT_CHARACTER).count();
    let letters = text.chars().filter(|c| !c.is_ascii()).count();
    errors * LETTERS_PER_ERROR <= letters
}

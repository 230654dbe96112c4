//! Masks private data in one stream of a worker's output, on its way to the log.
//!
//! A secret may be split between two reads, or have a colour code inside it. So a word is passed on
//! only once it is whole, and the text is searched as a terminal would show it.

use std::mem;
use std::sync::LazyLock;

use regex::Regex;

use crate::risk::{Masking, Redactor};

/// This much earlier text is searched again with each piece, for a label or the start of a private
/// key, of which the longest have about 3,300 bytes.
const CONTEXT_BYTES: usize = 4 << 10;
/// A longer word is not waited for, so that memory use is bounded.
const MAX_WORD_BYTES: usize = 64 << 10;

#[expect(clippy::expect_used, reason = "the pattern is constant")]
static CONTROL_SEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*\x07?|[(][A-Z0-9]|\\)";
    Regex::new(pattern).expect("the pattern is valid")
});

pub struct StreamRedactor<'a> {
    redactor: &'a Redactor,
    /// The end of what was passed on, as a terminal shows it and with no masks.
    earlier: String,
    unfinished_word: Vec<u8>,
}

impl<'a> StreamRedactor<'a> {
    pub fn new(redactor: &'a Redactor) -> Self {
        Self {
            redactor,
            earlier: String::new(),
            unfinished_word: Vec::new(),
        }
    }

    /// Takes the next bytes of the stream, and returns those that may be logged by now.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let (end, rest) = match bytes.iter().rposition(u8::is_ascii_whitespace) {
            Some(space) => bytes.split_at(space + 1),
            None if self.unfinished_word.len() >= MAX_WORD_BYTES => (bytes, &[][..]),
            None => {
                self.unfinished_word.extend_from_slice(bytes);
                return Vec::new();
            }
        };
        self.unfinished_word.extend_from_slice(end);
        let redacted = self.finish();
        self.unfinished_word = rest.to_vec();
        redacted
    }

    /// Returns what was held back. A piece that gets a mask loses its colours.
    pub fn finish(&mut self) -> Vec<u8> {
        let piece = mem::take(&mut self.unfinished_word);
        if piece.is_empty() {
            return piece;
        }
        let text = String::from_utf8_lossy(&piece);
        let shown = if text.contains('\x1b') {
            CONTROL_SEQUENCE.replace_all(&text, "").into_owned()
        } else {
            text.to_string()
        };
        // A control sequence may hold a secret too, as the address of a link does.
        let has_hidden_secret = shown != text
            && self
                .redactor
                .redact_after("", &text, Masking::Secrets)
                .is_some();
        let redacted = self
            .redactor
            .redact_after(&self.earlier, &shown, Masking::PrivateData);

        self.earlier += &shown;
        let excess = self.earlier.len().saturating_sub(CONTEXT_BYTES);
        self.earlier
            .drain(..self.earlier.ceil_char_boundary(excess));
        match redacted {
            Some(redacted) => redacted.into_bytes(),
            None if has_hidden_secret => shown.into_bytes(),
            None => piece,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;
    use crate::config::policy::Policy;

    const OWN_KEY: &str = "own-0123456789";
    const LINES: [(&str, &str); 6] = [
        ("a own-0123456789 b\n", "0123456789"),
        (
            "KEY=\x1b[01;31m\x1b[Kown-\x1b[m\x1b[K0123456789\n",
            "0123456789",
        ),
        ("비밀번호는 Tr0ub4dor!입니다\n", "ub4dor"),
        (
            "postgres://app:\x1b[1mq8Zr2mVx\x1b[0m@db/shop\n",
            "q8Zr2mVx",
        ),
        (
            "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEF\n",
            "ANBgkq",
        ),
        ("주민번호 900101-1234568\n", "1234568"),
    ];

    fn logged(text: &str, size: usize) -> String {
        let redactor = Redactor::new(&Policy::default(), [("KEY", OWN_KEY.to_owned())]);
        let mut stream = StreamRedactor::new(&redactor);
        let mut log = Vec::new();
        for piece in text.as_bytes().chunks(size) {
            log.extend(stream.push(piece));
        }
        log.extend(stream.finish());
        String::from_utf8(log).unwrap()
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_secret_is_hidden_wherever_the_stream_is_cut(
            (line, secret) in prop::sample::select(LINES.to_vec()),
            size in 1..40usize,
        ) {
            let log = logged(&format!("before\n{line}after"), size);
            prop_assert!(!log.contains(secret), "{}", log);
            prop_assert!(log.starts_with("before\n") && log.ends_with("\nafter"), "{}", log);
        }

        #[test]
        fn other_output_is_logged_as_it_came(text in "(own-|가|\x1b\\[1m|k| |\n){0,20}", size in 1..20usize) {
            prop_assert_eq!(logged(&text, size), text);
        }
    }
}

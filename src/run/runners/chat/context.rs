//! Detects that a prompt did not fit the model's context window.
//!
//! Ollama drops the front of a prompt that is too long, and answers as if nothing had happened. The
//! only sign is that it counts too few tokens. Sophie does not have the model's tokenizer, so it
//! compares that count with the fewest tokens that any tokenizer would make of the text.

use unicode_normalization::char::is_combining_mark;

/// A prompt with a lower estimate than this fits any context.
const MIN_TOKENS_TO_OVERFLOW: u64 = 1200;
/// The smallest of the usual context sizes, which are powers of two.
const SMALLEST_CONTEXT: u64 = 2048;
const MAX_LETTERS_PER_TOKEN: usize = 12;
const MAX_DIGITS_OR_SYLLABLES_PER_TOKEN: usize = 3;
const USUAL_BYTES_PER_TOKEN: u64 = 4;
/// The scripts of East Asia begin at this character.
const FIRST_CJK_CHAR: char = '\u{2e80}';

#[derive(Clone, Copy)]
pub struct PromptSize {
    pub bytes: u64,
    min_tokens: u64,
}

impl PromptSize {
    pub fn estimate(prompt: &str) -> Self {
        let classes: Vec<CharClass> = prompt.chars().map(CharClass::of).collect();
        let min_tokens: usize = classes
            .chunk_by(PartialEq::eq)
            .map(|run| run[0].min_tokens(run.len()))
            .sum();
        Self {
            bytes: prompt.len() as u64,
            min_tokens: min_tokens as u64,
        }
    }

    /// Whether a server that reports `tokens_read` has left some of the prompt out.
    pub fn is_truncated(self, tokens_read: u64) -> bool {
        if tokens_read == 0 || self.min_tokens < MIN_TOKENS_TO_OVERFLOW {
            return false;
        }
        // A count that exactly fills a context is suspect in itself, so it gets no margin.
        if fills_a_context(tokens_read) {
            return tokens_read < self.min_tokens.max(self.bytes / USUAL_BYTES_PER_TOKEN);
        }
        // A tokenizer may join punctuation to the word after it, so the estimate gets a margin.
        tokens_read < self.min_tokens * 2 / 3
    }
}

/// Whether the count is a usual context size, or one less.
fn fills_a_context(tokens: u64) -> bool {
    tokens >= SMALLEST_CONTEXT - 1
        && (tokens.is_power_of_two() || tokens.saturating_add(1).is_power_of_two())
}

#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Letter,
    Digit,
    /// Hangul, kana and Chinese characters.
    Syllable,
    Punctuation,
    Space,
}

impl CharClass {
    fn of(c: char) -> Self {
        if c.is_whitespace() {
            Self::Space
        } else if c.is_numeric() {
            Self::Digit
        } else if c >= FIRST_CJK_CHAR && c.is_alphabetic() {
            Self::Syllable
        } else if c.is_alphabetic() || is_combining_mark(c) {
            Self::Letter
        } else {
            Self::Punctuation
        }
    }

    /// Returns the fewest tokens that a run of `length` characters of this class can make.
    fn min_tokens(self, length: usize) -> usize {
        match self {
            Self::Letter => length.div_ceil(MAX_LETTERS_PER_TOKEN),
            Self::Digit | Self::Syllable => length.div_ceil(MAX_DIGITS_OR_SYLLABLES_PER_TOKEN),
            Self::Punctuation => 1,
            Self::Space => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_far_below_the_text_or_at_the_brim_of_a_context_is_a_cut() {
        let english =
            "The supplier delivers each lot within thirty days of the order.\n".repeat(400);
        let korean = "공급자는 주문일로부터 삼십 일 안에 납품한다.\n".repeat(600);
        for (text, read, is_cut) in [
            (&*english, 4800, false),
            (&english, 2051, true),
            (&english, 4096, true),
            (&english, 8192, false),
            (&english, 0, false),
            (&korean, 5400, false),
            (&korean, 2051, true),
            ("A short prompt.", 1, false),
        ] {
            assert_eq!(
                PromptSize::estimate(text).is_truncated(read),
                is_cut,
                "{read} of {} bytes",
                text.len()
            );
        }
    }

    #[test]
    fn padding_and_rules_that_tokenizers_pack_tightly_are_no_cut() {
        let table = format!("|{}|\n|{}cell|\n", "-".repeat(120), " ".repeat(116)).repeat(500);
        assert!(!PromptSize::estimate(&table).is_truncated(table.len() as u64 / 30));
    }
}

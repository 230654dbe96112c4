//! Whether the server has read the whole prompt.
//!
//! Ollama drops the front of a prompt that is longer than its context, and answers as if nothing had happened. The
//! only sign is that it counts too few tokens. Sophie does not have the model's tokenizer, so it compares that count
//! with the fewest tokens that any tokenizer would make of the text.

/// A shorter prompt fits any context.
const FEWEST_TO_CUT: u64 = 1200;
/// The smallest of the usual contexts, which are powers of two.
const SMALLEST_CONTEXT: u64 = 2048;

#[derive(Clone, Copy)]
pub struct PromptSize {
    pub bytes: u64,
    fewest_tokens: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum TokenCharClass {
    Letter,
    Digit,
    /// Hangul, kana and Chinese characters.
    Syllable,
    Mark,
    Space,
}

impl TokenCharClass {
    fn of(c: char) -> Self {
        match c {
            _ if c.is_whitespace() => Self::Space,
            _ if c.is_numeric() => Self::Digit,
            '\u{2e80}'.. if c.is_alphabetic() => Self::Syllable,
            _ if c.is_alphabetic() || unicode_normalization::char::is_combining_mark(c) => {
                Self::Letter
            }
            _ => Self::Mark,
        }
    }
}

impl PromptSize {
    pub fn estimate(prompt: &str) -> Self {
        let classes: Vec<TokenCharClass> = prompt.chars().map(TokenCharClass::of).collect();
        let tokens = classes.chunk_by(PartialEq::eq).map(|run| match run[0] {
            TokenCharClass::Letter => run.len().div_ceil(12),
            TokenCharClass::Digit | TokenCharClass::Syllable => run.len().div_ceil(3),
            TokenCharClass::Mark => 1,
            TokenCharClass::Space => 0,
        });
        Self {
            bytes: prompt.len() as u64,
            fewest_tokens: tokens.sum::<usize>() as u64,
        }
    }

    /// Whether a server that has counted `read` tokens has left some of the prompt out.
    pub fn is_truncated(self, read: u64) -> bool {
        if read == 0 || self.fewest_tokens < FEWEST_TO_CUT {
            return false;
        }
        // A tokenizer may join a mark to the word after it, so the estimate gets a margin. A count that fills a
        // context to the token needs none.
        let fills_a_context = read >= SMALLEST_CONTEXT - 1
            && (read.is_power_of_two() || read.saturating_add(1).is_power_of_two());
        if fills_a_context {
            return read < self.fewest_tokens.max(self.bytes / 4);
        }
        read < self.fewest_tokens * 2 / 3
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

//! Picks the lines of a large file that are worth reading for a missing value.
//!
//! Reading values is far slower than passing over digits. The result of the gate never
//! depends on this: it only says which other line holds a value that is already a miss.

use std::collections::HashSet;

use super::Source;
use super::value_search::SoughtValue;
use crate::evidence::values::key::MatchKey;

/// A file up to this size is read whole, which also finds a value in words or in another unit.
const READ_WHOLE: usize = 256 << 10;
/// Most numbers are turned away by one look at a table of this many flags.
const FLAGS: usize = 1 << 18;

/// Passes a line that has the significant digits of a value that is sought.
pub struct DigitPrefilter {
    flags: Vec<bool>,
    significands: HashSet<u64>,
}

impl DigitPrefilter {
    /// `values` are what is sought and how the claim wrote it. None if every line must be read.
    pub fn new<'a>(
        file: &Source,
        values: impl Iterator<Item = (&'a SoughtValue, &'a str)>,
    ) -> Option<Self> {
        if file.text().len() <= READ_WHOLE {
            return None;
        }
        let mut significands = HashSet::new();
        for (sought, written) in values {
            let SoughtValue::Keys(keys) = sought else {
                return None;
            };
            let numbers = keys.iter().filter_map(|key| match key {
                MatchKey::Number(number)
                | MatchKey::Count(number)
                | MatchKey::Measure(_, number) => Some(number.significand()),
                _ => None,
            });
            let mut own: Vec<u64> = numbers.collect();
            any_significand(written, |significand| {
                own.push(significand);
                false
            });
            if own.is_empty() {
                return None;
            }
            significands.extend(own);
        }
        let mut flags = vec![false; FLAGS];
        for significand in &significands {
            flags[*significand as usize % FLAGS] = true;
        }
        Some(Self {
            flags,
            significands,
        })
    }

    pub fn may_match(&self, line: &str) -> bool {
        any_significand(line, |digits| {
            self.flags[digits as usize % FLAGS] && self.significands.contains(&digits)
        })
    }
}

/// Tries each run of digits, both alone and joined to those before it by commas and points.
fn any_significand(text: &str, mut test: impl FnMut(u64) -> bool) -> bool {
    let mut test = |mut digits: u64| {
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
        }
        test(digits)
    };
    let mut rest = text.as_bytes();
    let mut joined = 0;
    while let Some(start) = first_digit(rest) {
        if !matches!(rest[..start], [b',' | b'.' | b'_']) {
            joined = 0;
        }
        rest = &rest[start..];
        let (run, after) = rest.split_at(
            rest.iter()
                .position(|byte| !byte.is_ascii_digit())
                .unwrap_or(rest.len()),
        );
        let onto = |sum: u64| {
            run.iter().fold(sum, |sum, digit| {
                sum.wrapping_mul(10).wrapping_add((digit - b'0').into())
            })
        };
        let alone = onto(0);
        joined = if joined == 0 { alone } else { onto(joined) };
        if test(alone) || joined != alone && test(joined) {
            return true;
        }
        rest = after;
    }
    false
}

/// Tests eight bytes at a time, because most of a file is no digit.
fn first_digit(bytes: &[u8]) -> Option<usize> {
    const EACH: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    let in_words = words.iter().enumerate().find_map(|(index, word)| {
        // A digit becomes 0 to 9, the only bytes whose top bit is clear both before and after adding 118.
        let word = u64::from_le_bytes(*word) ^ (EACH * u64::from(b'0'));
        let digits = !(word | ((word & (EACH * 127)) + EACH * 118)) & (EACH * 128);
        (digits != 0).then(|| index * 8 + digits.trailing_zeros() as usize / 8)
    });
    in_words.or_else(|| Some(words.len() * 8 + tail.iter().position(u8::is_ascii_digit)?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn the_first_digit_is_the_one_that_a_plain_search_finds(bytes in any::<Vec<u8>>()) {
            prop_assert_eq!(first_digit(&bytes), bytes.iter().position(u8::is_ascii_digit));
        }
    }
}

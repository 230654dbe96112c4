//! Picks the lines of a large file that are worth reading for a missing value.
//!
//! Parsing values is far slower than scanning for digits, so a line is read only if it has the
//! significand of a sought value. A significand is a number's digits without its trailing zeros:
//! 1.2, 120 and 1,200 all have 12.
//!
//! The gate's result never depends on this filter. The search only says which other line holds a
//! value that has already been reported as missing.

use std::collections::HashSet;

use super::{SoughtValue, Source};
use crate::evidence::values::key::MatchKey;

/// A file up to this size is read whole, which also finds a value in words or in another unit.
const MAX_UNFILTERED_BYTES: usize = 256 << 10;
const SLOT_COUNT: usize = 1 << 18;

/// Passes the lines that have the significand of a sought value.
pub struct DigitPrefilter {
    significands: HashSet<u64>,
    /// Whether any of `significands` falls into each slot. This rules out most numbers without
    /// hashing them.
    occupied_slots: Vec<bool>,
}

impl DigitPrefilter {
    /// `values` has each sought value with the claim's spelling of it. Returns `None` if every line
    /// must be read, because the file is small or a value has no digits.
    pub fn new<'a>(
        file: &Source,
        values: impl Iterator<Item = (&'a SoughtValue, &'a str)>,
    ) -> Option<Self> {
        if file.text().len() <= MAX_UNFILTERED_BYTES {
            return None;
        }
        let mut significands = HashSet::new();
        for (sought, written) in values {
            significands.extend(significands_of(sought, written)?);
        }
        let mut occupied_slots = vec![false; SLOT_COUNT];
        for significand in &significands {
            occupied_slots[slot_of(*significand)] = true;
        }
        Some(Self {
            significands,
            occupied_slots,
        })
    }

    pub fn may_match(&self, line: &str) -> bool {
        any_significand(line, |significand| {
            self.occupied_slots[slot_of(significand)] && self.significands.contains(&significand)
        })
    }
}

fn slot_of(significand: u64) -> usize {
    significand as usize % SLOT_COUNT
}

/// Returns the significands by which a value can be found, or `None` if it has none.
fn significands_of(sought: &SoughtValue, written: &str) -> Option<Vec<u64>> {
    let SoughtValue::Keys(keys) = sought else {
        return None;
    };
    let mut significands = Vec::new();
    for key in keys {
        if let MatchKey::Number(number) | MatchKey::Count(number) | MatchKey::Measure(_, number) =
            key
        {
            significands.push(number.significand());
        }
    }
    // A test that never passes is called with every significand.
    any_significand(written, |significand| {
        significands.push(significand);
        false
    });
    if significands.is_empty() {
        None
    } else {
        Some(significands)
    }
}

/// Whether `test` passes for a number in `text`. Each run of digits is tried alone, and joined to
/// the runs before it across commas and points: "1,250" gives 1, 25 and 125.
fn any_significand(text: &str, mut test: impl FnMut(u64) -> bool) -> bool {
    let mut rest = text.as_bytes();
    let mut joined = 0;
    while let Some(start) = first_digit(rest) {
        let continues_number = joined != 0 && matches!(rest[..start], [b',' | b'.' | b'_']);
        rest = &rest[start..];
        let length = rest
            .iter()
            .position(|byte| !byte.is_ascii_digit())
            .unwrap_or(rest.len());
        let digits = &rest[..length];
        rest = &rest[length..];

        let alone = append_digits(0, digits);
        joined = if continues_number {
            append_digits(joined, digits)
        } else {
            alone
        };
        if test(without_trailing_zeros(alone))
            || (joined != alone && test(without_trailing_zeros(joined)))
        {
            return true;
        }
    }
    false
}

fn append_digits(mut number: u64, digits: &[u8]) -> u64 {
    for digit in digits {
        number = number
            .wrapping_mul(10)
            .wrapping_add(u64::from(digit - b'0'));
    }
    number
}

fn without_trailing_zeros(mut number: u64) -> u64 {
    while number != 0 && number.is_multiple_of(10) {
        number /= 10;
    }
    number
}

/// Returns the index of the first ASCII digit. It tests eight bytes at a time, because most bytes
/// of a file are not digits.
fn first_digit(bytes: &[u8]) -> Option<usize> {
    /// Multiplying a byte by this repeats it in all eight bytes of a word.
    const EVERY_BYTE: u64 = u64::MAX / 255;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // The XOR turns the digits into 0 to 9. Those are the only bytes whose top bit is clear
        // both before and after adding 118.
        let word = u64::from_le_bytes(*word) ^ (EVERY_BYTE * u64::from(b'0'));
        let plus_118 = (word & (EVERY_BYTE * 0x7f)) + EVERY_BYTE * 118;
        let digit_flags = !(word | plus_118) & (EVERY_BYTE * 0x80);
        if digit_flags != 0 {
            return Some(index * 8 + digit_flags.trailing_zeros() as usize / 8);
        }
    }
    let index_in_tail = tail.iter().position(u8::is_ascii_digit)?;
    Some(words.len() * 8 + index_in_tail)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn the_first_digit_is_the_one_that_a_plain_search_finds(bytes in any::<Vec<u8>>()) {
            prop_assert_eq!(first_digit(&bytes), bytes.iter().position(u8::is_ascii_digit));
        }
    }
}

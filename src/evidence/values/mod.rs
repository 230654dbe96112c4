//! Finds the values in a text: amounts, dates, times and identifiers, in Korean and English.
//!
//! [`scan_values`] turns a line into [`ScannedValue`]s. Text that is ambiguous gives several values
//! with the same range, which are called its readings: `15일` is fifteen days or the fifteenth.
//! Claims and sources go through the same scanner, and [`key`] says when a value in a source
//! matches a value in a claim.
//!
//! Each form of text has a parser, which takes a [`cursor::TextCursor`] and a [`ValueCollector`].
//! If the form starts at the cursor, the parser adds its readings and returns the position after
//! it. Otherwise it returns `None`, and the scanner tries the next form. A function that takes no
//! collector only reads, and returns what it read with the position after it.
//!
//! | File | Job |
//! |---|---|
//! | `scan` | The pass over a line, and the order in which it tries the parsers |
//! | `amount/` | `-$1,200`, `3~5만 원`, `1h 30m`, `2/3` |
//! | `number/` | The number in an amount: `1.2M`, `twenty-one`, `1억 5천만` |
//! | `date/`, `time` | `2026-07-03`, `July 3`, `7월 3일`; `15:00`, `오후 3시 반` |
//! | `identifier` | Identifiers: `OPS-212`, `v1.2.0`, URLs, hashes and phone numbers |
//! | `standalone` | A unit or scale with no number: `(in millions)` |
//! | `numbering` | Numbers that are not values: `2.`, `[1]`, `Claim 3:` |
//! | `markup` | Marks that are not values: `~~90~~`, `^(주1)`, `=C4-1`, `Page 1 of 2` |
//! | `quote` | Quotations, which have a pass of their own |
//! | `key/` | When two values match |
//! | `cursor`, `decimal`, `normalize` | A position in a text, exact numbers, text without markup |
//!
//! The word lists are in `assets/gate/values.toml` and `assets/gate/units.toml`.

mod amount;
pub mod cursor;
mod date;
mod decimal;
pub mod identifier;
pub mod key;
mod markup;
mod normalize;
mod number;
mod numbering;
#[cfg(test)]
mod properties;
pub mod quote;
mod scan;
mod standalone;
mod time;

use std::ops::Range;

use serde::Deserialize;

use super::lexicon::Unit;
use cursor::TextCursor;

pub use decimal::Decimal;
pub use normalize::NormalizedText;
pub use scan::{scan_cell_values, scan_values};

/// One reading of a piece of text.
#[derive(Clone, Debug, PartialEq)]
pub struct ScannedValue {
    /// The bytes of the scanned line that spell the value.
    pub range: Range<usize>,
    pub interpretation: Interpretation,
    pub certainty: ValueCertainty,
}

/// How sure the scanner is that the writer meant a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueCertainty {
    /// A claim needs a source for the value.
    Firm,
    /// The value is often only a turn of phrase, like "one" or "first". It counts as missing only
    /// if the source has another value of the same kind.
    Soft,
    /// In a source, the value can match a claim's. In a claim, it needs no source.
    Hint,
}

/// What a piece of text means.
#[derive(Clone, Debug, PartialEq)]
pub enum Interpretation {
    Amount(Decimal, AmountUnit),
    Date(PartialDate),
    /// The first year of a decade: 1990 for `1990s`.
    Decade(u32),
    /// Monday is 1.
    Weekday(u8),
    Time(TimeOfDay),
    /// `6/15`, which may be a date, a fraction or two counts.
    SlashPair(u32, u32),
    /// An identifier in its normal spelling: `ops212` for `OPS-212`.
    Identifier(String),
    /// A hexadecimal hash, or the digits of a phone or account number.
    Hash(String),
    /// A unit with no number, as in a column heading.
    StandaloneUnit(&'static [Unit]),
    /// A power of ten with no number, as in the heading "매출(억 원)".
    StandaloneScale(u8),
}

/// What an amount is an amount of.
#[derive(Clone, Debug, PartialEq)]
pub enum AmountUnit {
    Unitless,
    /// The first bytes of a word that is not a known unit: `tick` for "340 tickets".
    Noun([u8; 4]),
    Ordinal,
    /// Every unit that the spelling can stand for: `m` is minutes or metres.
    Known(&'static [Unit]),
    /// The base unit of a dimension, into which the parts of "1h 30m" were converted.
    ConvertedToBase(Unit),
}

/// A date with only the parts that the text gives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PartialDate {
    pub year: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeOfDay {
    /// The minutes since midnight.
    pub minutes: u32,
    pub seconds: u32,
    /// Whether the text may mean either half of the day, as "3시" and "3:00" do.
    pub is_am_pm_ambiguous: bool,
}

/// The values that the parsers have found in a line so far.
#[derive(Default)]
struct ValueCollector(Vec<ScannedValue>);

impl ValueCollector {
    fn add(
        &mut self,
        start: TextCursor,
        end: TextCursor,
        interpretation: Interpretation,
        certainty: ValueCertainty,
    ) {
        self.0.push(ScannedValue {
            range: start.offset..end.offset,
            interpretation,
            certainty,
        });
    }

    fn add_firm(&mut self, start: TextCursor, end: TextCursor, interpretation: Interpretation) {
        self.add(start, end, interpretation, ValueCertainty::Firm);
    }

    fn add_hint(&mut self, start: TextCursor, end: TextCursor, interpretation: Interpretation) {
        self.add(start, end, interpretation, ValueCertainty::Hint);
    }
}

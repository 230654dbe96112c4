//! Adds everything that one amount may mean: `2026` is also a year, and `3.10` also a version.

use super::single::ParsedAmount;
use super::unit::{are_counters, is_followed_by_counted_noun, read_noun, unit_of_setting};
use crate::evidence::lexicon::VALUE_WORDS;
use crate::evidence::values::cursor::TextCursor;
use crate::evidence::values::date::{DAYS, day_only};
use crate::evidence::values::identifier::MIN_HASH_LEN;
use crate::evidence::values::{
    AmountUnit, Interpretation, PartialDate, ValueCertainty, ValueCollector,
};

/// Adds the readings of `amount`. Its reading as a plain amount comes last.
pub fn add_readings(amount: &ParsedAmount, values: &mut ValueCollector) {
    let previous_word = amount.start.skip_back_while(|c| c == '#').previous_word();
    let certainty = if is_line_number(amount, previous_word) || means_each(amount) {
        ValueCertainty::Hint
    } else {
        amount.number.certainty
    };
    let unit = match amount.units {
        Some(units) => AmountUnit::Known(units),
        None if amount.number.is_ordinal => AmountUnit::Ordinal,
        None => read_noun(amount.end),
    };
    let mut readings = AmountReadings {
        amount,
        written: amount.start.text_until(amount.end),
        previous_word,
        certainty,
        values,
    };

    if readings.is_bare_decimal() {
        let version = Interpretation::Identifier(readings.written.to_owned());
        if readings.is_called_version() {
            readings.add(version, certainty);
            readings.add_amount(unit, ValueCertainty::Hint);
            return;
        }
        readings.add(version, ValueCertainty::Hint);
    }
    readings.add_dates();
    readings.add_identifiers();
    readings.add_other_units(&unit);
    readings.add_amount(unit, certainty);
}

/// Whether the number is a place in a file: `line 16`, `16행`.
fn is_line_number(amount: &ParsedAmount, previous_word: &str) -> bool {
    if amount.units.is_none() && VALUE_WORDS.place_before.contains(previous_word) {
        return true;
    }
    let word_end = amount.number.end.eat_word(&VALUE_WORDS.place_after);
    word_end.is_some_and(TextCursor::is_at_word_end)
}

/// Whether the number only says "each", as the 1 of `1인당` and of `1인 14,000원` does.
fn means_each(amount: &ParsedAmount) -> bool {
    let Some(units) = amount.units else {
        return false;
    };
    if amount.number.value != 1.into() {
        return false;
    }
    let price_follows = amount
        .end
        .eat(" ")
        .is_some_and(|next| next.next_is_digit() || next.next_is_one_of("$₩€£"));
    (are_counters(units) && price_follows)
        || amount
            .end
            .eat_optional(" ")
            .next_is_word(&VALUE_WORDS.marks.each)
}

/// An amount whose readings are being added, with what they all depend on.
struct AmountReadings<'a> {
    amount: &'a ParsedAmount<'a>,
    written: &'a str,
    previous_word: &'a str,
    /// The certainty of the likely readings. The unlikely ones are hints.
    certainty: ValueCertainty,
    values: &'a mut ValueCollector,
}

impl<'a> AmountReadings<'a> {
    fn add(&mut self, interpretation: Interpretation, certainty: ValueCertainty) {
        self.values.add(
            self.amount.start,
            self.amount.end,
            interpretation,
            certainty,
        );
    }

    fn add_amount(&mut self, unit: AmountUnit, certainty: ValueCertainty) {
        self.add(
            Interpretation::Amount(self.amount.number.value, unit),
            certainty,
        );
    }

    /// Returns the text after the number, such as the `일` of `15일`.
    fn written_unit(&self) -> &'a str {
        self.amount.number.end.text_until(self.amount.end)
    }

    /// Whether the amount is only digits with a point, such as `3.10`, which may be a version.
    fn is_bare_decimal(&self) -> bool {
        self.amount.units.is_none()
            && self.written.contains('.')
            && self
                .written
                .bytes()
                .all(|byte| byte == b'.' || byte.is_ascii_digit())
    }

    /// Whether a word beside the number makes a version of it: `Python 3.10`, `3.10 버전`.
    fn is_called_version(&self) -> bool {
        VALUE_WORDS.versioned.contains(self.previous_word)
            || self
                .amount
                .end
                .eat_optional(" ")
                .next_is_word(&VALUE_WORDS.version_after)
    }

    /// Reads `2026` as a year, and `15일` and `15th` as a day of the month.
    fn add_dates(&mut self) {
        let whole_number = self.amount.number.value.to_u32();
        if self.amount.is_year() {
            let date = PartialDate {
                year: whole_number,
                ..PartialDate::default()
            };
            self.add(Interpretation::Date(date), self.certainty);
        }

        let Some(day) = whole_number.filter(|day| DAYS.contains(day)) else {
            return;
        };
        let has_unit = self.amount.units.is_some_and(|units| !units.is_empty());
        if has_unit && VALUE_WORDS.marks.day.contains(self.written_unit()) {
            self.add(day_only(day), self.certainty);
        } else if self.amount.number.is_ordinal {
            self.add(day_only(day), ValueCertainty::Hint);
        }
    }

    /// Reads `20481234` as an order number, and `ISO 27001` and `Llama 3` as one word.
    fn add_identifiers(&mut self) {
        let written = self.written;
        if self.amount.units.is_some() || !written.bytes().all(|byte| byte.is_ascii_digit()) {
            return;
        }
        if written.len() >= MIN_HASH_LEN {
            self.add(Interpretation::Hash(written.to_owned()), self.certainty);
        }

        let word = self.previous_word;
        let is_acronym = word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_uppercase());
        let may_be_model_name =
            word.starts_with(|c: char| c.is_ascii_uppercase()) && written.len() <= 2;
        let certainty = if is_acronym {
            self.certainty
        } else if may_be_model_name {
            // This reading serves only to match another text's "Llama-3".
            ValueCertainty::Hint
        } else {
            return;
        };
        self.add(
            Interpretation::Identifier(word.to_ascii_lowercase() + written),
            certainty,
        );
    }

    /// Adds the readings in which the amount has another unit than `unit`, its plain one.
    fn add_other_units(&mut self, unit: &AmountUnit) {
        let amount = self.amount;
        match self.written_unit() {
            "m" => self.add_millions(),
            // In notes, "13x too cold" counts those who said so.
            "x" => self.add_amount(AmountUnit::Unitless, ValueCertainty::Hint),
            _ => {}
        }
        if amount.units.is_none()
            && let Some(units) = unit_of_setting(amount.start)
        {
            self.add_amount(AmountUnit::Known(units), ValueCertainty::Hint);
        }
        // In "3,450 통보받음" and "4,000 now" the next word is not what is counted.
        if matches!(unit, AmountUnit::Noun(_)) && !is_followed_by_counted_noun(amount.end) {
            self.add_amount(AmountUnit::Unitless, self.certainty);
        }
    }

    /// Reads the m of "1.2m users" as a million, and not as metres or minutes.
    fn add_millions(&mut self) {
        let noun = read_noun(self.amount.end);
        let certainty = if self.written.contains('.') || noun != AmountUnit::Unitless {
            self.certainty
        } else {
            ValueCertainty::Hint
        };
        let millions = self.amount.number.value.times_power_of_ten(6);
        self.add(Interpretation::Amount(millions, noun), certainty);
    }
}

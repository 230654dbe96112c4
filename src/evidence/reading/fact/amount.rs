//! Gives a fact its quantity, from its own text and from the heading of its column.

use super::Fact;
use crate::evidence::lexicon::Unit;
use crate::evidence::reading::notation::UnitNotation;
use crate::evidence::reading::quantity::{Measure, Quantity};
use crate::evidence::values::{AmountUnit, Interpretation, ScannedValue, ValueCertainty};

/// A pair with a larger second number, such as 13/40, is not taken for a fraction.
const MAX_DENOMINATOR: u32 = 10;
/// "A quarter" and "half" are loose, and stand for a share within these steps, in percent.
const WORDED_SHARE_PRECISION: f64 = 6.0;
const WORDED_SHARE_ROUND_PRECISION: f64 = 15.0;

/// Returns the quantity of the first reading that has one, preferring readings that are not hints.
pub fn read_quantity(values: &[ScannedValue], literal: &str) -> Option<Quantity> {
    let hints = values
        .iter()
        .filter(|value| value.certainty == ValueCertainty::Hint);
    let others = values
        .iter()
        .filter(|value| value.certainty != ValueCertainty::Hint);
    let quantity = others
        .chain(hints)
        .find_map(|value| quantity_of(value, literal))?;

    let is_worded_share = quantity.measure == Measure::Percent
        && [25.0, 50.0].contains(&quantity.number)
        && !literal.contains(char::is_numeric);
    if is_worded_share {
        return Some(Quantity {
            precision: WORDED_SHARE_PRECISION,
            round_precision: WORDED_SHARE_ROUND_PRECISION,
            ..Quantity::from_fraction(quantity.number, 100.0)
        });
    }
    Some(quantity)
}

fn quantity_of(value: &ScannedValue, literal: &str) -> Option<Quantity> {
    match value.interpretation {
        Interpretation::Amount(number, ref unit) => Some(Quantity::new(number, unit, literal)),
        Interpretation::SlashPair(part, whole) if part < whole && whole <= MAX_DENOMINATOR => {
            Some(Quantity::from_fraction(part.into(), whole.into()))
        }
        _ => None,
    }
}

impl Fact {
    /// Whether the figure is written with two decimals, as `1.84` is.
    pub fn has_cents(&self) -> bool {
        self.literal.rsplit_once('.').is_some_and(|(_, decimals)| {
            decimals.bytes().take_while(u8::is_ascii_digit).count() == 2
        })
    }

    /// Lets a bare figure also match a percentage, if it looks like one. This is for a table that
    /// has money and percentages, and does not say which is where.
    pub fn allow_as_share(&mut self, units: &'static [Unit]) {
        let Some(quantity) = self.quantity else {
            return;
        };
        let looks_like_share = quantity.number.abs() <= 100.0 || quantity.precision < 1.0;
        if quantity.measure != Measure::Unitless || !looks_like_share {
            return;
        }
        for value in &self.values {
            if let Interpretation::Amount(number, _) = value.interpretation {
                let reading = ScannedValue {
                    range: value.range.clone(),
                    interpretation: Interpretation::Amount(number, AmountUnit::Known(units)),
                    certainty: ValueCertainty::Hint,
                };
                reading.for_each_match_key(|key| self.match_keys.push(key));
            }
        }
    }

    /// Adds the reading that a heading gives to a figure with no scale of its own: `1,200` under
    /// `($M)` is also $1,200,000,000.
    pub fn apply_notation(&mut self, notation: UnitNotation) {
        let Some(quantity) = self.quantity else {
            return;
        };
        let is_unitless = quantity.measure == Measure::Unitless;
        if quantity.scale != 1.0 || !(is_unitless || quantity.measure.is_money()) {
            return;
        }
        let amount = self
            .values
            .iter()
            .find_map(|value| match &value.interpretation {
                Interpretation::Amount(number, unit) if value.certainty != ValueCertainty::Hint => {
                    Some((value, number, unit))
                }
                _ => None,
            });
        let Some((own_reading, number, own_unit)) = amount else {
            return;
        };

        let scale = if notation.is_share() {
            None
        } else {
            notation.scale
        };
        let unit = match notation.unit {
            Some(units) if is_unitless => AmountUnit::Known(units),
            _ if scale.is_some() => own_unit.clone(),
            _ => return,
        };
        let number = number.times_power_of_ten(scale.unwrap_or(0));
        self.quantity = Some(Quantity {
            exactness: quantity.exactness,
            ..Quantity::new(number, &unit, &self.literal)
        });
        self.is_scaled_by_heading = scale.is_some();

        let reading = ScannedValue {
            range: own_reading.range.clone(),
            interpretation: Interpretation::Amount(number, unit),
            certainty: own_reading.certainty,
        };
        reading.for_each_match_key(|key| self.match_keys.push(key));
        self.values.insert(0, reading);
    }
}

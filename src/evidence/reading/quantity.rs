//! An amount as arithmetic needs it: a number, what it measures, and how exactly it was written.

use crate::evidence::lexicon::{Dimension, DimensionKind, Unit};
use crate::evidence::values::{AmountUnit, Decimal, NormalizedText};

/// Floats that differ by less than this share are the same number.
pub(super) const FLOAT_TOLERANCE: f64 = 1e-9;

// How far a number may be from the figure that rounds it, as a share of that figure.
/// The limit for any rounding. "2억" does not stand for 1.5억, though 1.5억 rounds to it.
const MAX_ROUNDING_ERROR: f64 = 0.2;
/// The limit for a figure with no qualifier.
const MAX_EXACT_ERROR: f64 = 0.05;
/// The limit for a round figure with "about". "About 60%" is not said of 64%.
const MAX_ABOUT_ERROR: f64 = 0.06;
const MAX_OVER_ERROR: f64 = 0.3;
const MAX_UNDER_ERROR: f64 = 0.15;

/// However small a share is, it may be rounded by this many percentage points.
const HALF_POINT: f64 = 0.5;
/// From this size on, the zeros that end a figure are taken for rounding.
const MIN_ROUND_AMOUNT: f64 = 1000.0;
/// However round a figure is, it is taken for one of at least this many of its size.
const MIN_DISTINCT_VALUES: f64 = 50.0;
const SECONDS_PER_MINUTE: f64 = 60.0;

/// What an amount measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// No unit is written, so the amount may be anything but a share.
    Unitless,
    /// A number of things, with their counter if it is a known one.
    Count(Option<Dimension>),
    Percent,
    /// Percentage points.
    Points,
    /// A factor, as in "3 times".
    Multiple,
    Money(Dimension),
    Seconds,
    Months,
    Other(Dimension),
}

/// What the words around a figure say of its exactness.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exactness {
    #[default]
    Exact,
    About,
    Over,
    Under,
}

#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    /// The amount in the unit that it is written in: 190,000,000 for "1.9억 원".
    pub number: f64,
    pub measure: Measure,
    /// The size of that unit, in the base of its dimension.
    pub unit_size: f64,
    /// What a scale word or a heading multiplies the digits by: 100,000,000 for "1.9억 원".
    pub scale: f64,
    /// The place of the last digit that is written: 10,000,000 for "1.9억 원", and 1 for "4,100".
    pub precision: f64,
    /// The place of the last digit that is not a zero: 100 for "4,100".
    pub round_precision: f64,
    pub exactness: Exactness,
    /// Whether a plus or a minus is written.
    pub has_sign: bool,
}

impl Measure {
    fn of_unit(unit: &Unit) -> Self {
        match unit.dimension_kind {
            DimensionKind::Percent => Self::Percent,
            DimensionKind::Points => Self::Points,
            DimensionKind::Multiple => Self::Multiple,
            DimensionKind::Money => Self::Money(unit.dimension),
            DimensionKind::Seconds => Self::Seconds,
            DimensionKind::Months => Self::Months,
            DimensionKind::Count => Self::Count(Some(unit.dimension)),
            DimensionKind::Other => Self::Other(unit.dimension),
        }
    }

    pub fn is_share(self) -> bool {
        matches!(self, Self::Percent | Self::Points)
    }

    pub fn is_money(self) -> bool {
        matches!(self, Self::Money(_))
    }

    pub fn is_count(self) -> bool {
        matches!(self, Self::Unitless | Self::Count(_))
    }

    /// Whether amounts of the two can be added or compared.
    pub fn is_compatible_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Count(_), Self::Count(_)) => true,
            (Self::Unitless, measure) | (measure, Self::Unitless) => !measure.is_share(),
            _ => self == other,
        }
    }

    /// Whether an amount of one could be written in place of an amount of the other. 3명 and 3건
    /// are compatible, but not interchangeable.
    pub(super) fn is_interchangeable_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Count(Some(counter)), Self::Count(Some(other_counter))) => {
                counter == other_counter
            }
            _ => self.is_compatible_with(other),
        }
    }
}

impl Quantity {
    /// Makes the quantity of an amount. `written` is its text, which shows its scale and precision.
    pub fn new(number: Decimal, unit: &AmountUnit, written: &str) -> Self {
        let written = &*NormalizedText::new(written).text;
        let has_sign = number.is_negative() || written.starts_with(['+', '▲', '↑']);
        let (measure, unit_size) = match unit {
            AmountUnit::Unitless | AmountUnit::Ordinal | AmountUnit::Known([]) => {
                (Measure::Unitless, 1.0)
            }
            AmountUnit::Noun(_) => (Measure::Count(None), 1.0),
            AmountUnit::Known([unit, ..]) => (Measure::of_unit(unit), unit.size.to_f64()),
            AmountUnit::ConvertedToBase(unit) => {
                return Self {
                    has_sign,
                    ..Self::from_sum_of_parts(number.to_f64(), Measure::of_unit(unit))
                };
            }
        };

        let digits = last_digit_run(written);
        let places = decimal_places(digits) as i32;
        let is_zero = number.significand() == 0;
        let last_place = if is_zero {
            -places
        } else {
            number.exponent() - trailing_zeros(digits) as i32
        };
        let precision = 10f64.powi(last_place);
        let round_precision = if places > 0 || is_zero {
            precision
        } else {
            10f64.powi(number.exponent())
        };
        let scale = if digits.is_empty() {
            1.0
        } else {
            (precision * 10f64.powi(places)).round().max(1.0)
        };

        Self {
            number: number.to_f64(),
            measure,
            unit_size,
            scale,
            precision,
            round_precision,
            exactness: Exactness::Exact,
            has_sign,
        }
    }

    /// Makes the quantity of a sum such as "1시간 17분", whose `total` is in the base unit. A time
    /// with no odd seconds counts minutes.
    fn from_sum_of_parts(total: f64, measure: Measure) -> Self {
        let is_whole_minutes = measure == Measure::Seconds && total % SECONDS_PER_MINUTE == 0.0;
        let unit_size = if is_whole_minutes {
            SECONDS_PER_MINUTE
        } else {
            1.0
        };
        Self {
            measure,
            unit_size,
            ..Self::exact_count(total / unit_size)
        }
    }

    pub fn exact_count(number: f64) -> Self {
        Self {
            number,
            measure: Measure::Count(None),
            unit_size: 1.0,
            scale: 1.0,
            precision: 1.0,
            round_precision: 1.0,
            exactness: Exactness::Exact,
            has_sign: false,
        }
    }

    /// Makes a rough percentage of "a third" or "7 in 10".
    pub fn from_fraction(part: f64, whole: f64) -> Self {
        // The precision is one part of the whole, but for a small whole no coarser than 8 to 10
        // points, so that "a third" does not stand for 45%.
        let precision = (100.0 / whole).min(8.0 + whole / 5.0);
        Self {
            number: part / whole * 100.0,
            measure: Measure::Percent,
            unit_size: 1.0,
            scale: 1.0,
            precision,
            round_precision: precision,
            exactness: Exactness::About,
            has_sign: false,
        }
    }

    /// Returns the number in the unit of `other`, or as it is if the two measure different things.
    pub fn in_unit_of(&self, other: &Self) -> f64 {
        if self.measure == other.measure {
            self.number * self.unit_size / other.unit_size
        } else {
            self.number
        }
    }

    /// Returns the digits as they are written, without their scale: 1.9 for "1.9억 원".
    pub fn unscaled_number(&self) -> f64 {
        self.number / self.scale
    }

    pub fn is_exactly(&self, number: f64) -> bool {
        (self.number - number).abs() <= FLOAT_TOLERANCE * number.abs().max(1.0)
    }

    /// Whether this figure may stand for `number`, given its precision and its "about" or "over".
    pub fn is_rounding_of(&self, number: f64) -> bool {
        if self.is_exactly(number) {
            return true;
        }
        if number * self.number < 0.0 {
            return false;
        }

        let size = self.number.abs();
        let excess = number.abs() - size;
        let error = excess.abs();
        let fits_written_digits = self.is_within_half_step(error, self.precision);
        let fits_round_digits = self.is_within_half_step(error, self.round_precision);
        match self.exactness {
            Exactness::Exact if self.measure.is_share() => fits_written_digits,
            Exactness::Exact if self.is_long_round_figure() => fits_round_digits,
            Exactness::Exact => fits_written_digits && error <= size * MAX_EXACT_ERROR,
            Exactness::About => {
                fits_written_digits || (fits_round_digits && error <= size * MAX_ABOUT_ERROR)
            }
            Exactness::Over => {
                let max_excess = self.round_precision.min(size * MAX_OVER_ERROR);
                fits_written_digits || (0.0..max_excess).contains(&excess)
            }
            Exactness::Under => {
                let max_shortfall = self.round_precision.min(size * MAX_UNDER_ERROR);
                fits_written_digits || (0.0..max_shortfall).contains(&-excess)
            }
        }
    }

    /// Whether rounding to a multiple of `step` explains `error`. A tie may go either way.
    fn is_within_half_step(&self, error: f64, step: f64) -> bool {
        let mut max_error = self.number.abs() * MAX_ROUNDING_ERROR;
        if self.measure.is_share() {
            max_error = max_error.max(HALF_POINT);
        }
        error <= (step / 2.0).min(max_error) * (1.0 + FLOAT_TOLERANCE)
    }

    /// Whether the figure has three digits or more and then two zeros or more, as "372,000" has.
    /// Such a figure is taken for a round one even with no "about".
    fn is_long_round_figure(&self) -> bool {
        self.number.abs() >= 100.0 * self.round_precision && self.round_precision >= 100.0
    }

    /// Returns how far apart two figures of this precision are. Round amounts come from round
    /// operands, so a mistake in one is round too.
    pub fn resolution(&self) -> f64 {
        let size = self.number.abs();
        let is_round = self.exactness != Exactness::Exact || size >= MIN_ROUND_AMOUNT;
        if !is_round {
            return self.precision;
        }
        self.round_precision
            .min(size / MIN_DISTINCT_VALUES)
            .max(self.precision)
    }

    /// Returns how many figures of this size and precision there are. The more there are, the less
    /// likely is a match by chance.
    pub fn distinct_value_count(&self) -> f64 {
        self.number.abs() / self.resolution()
    }
}

/// Returns the last run of digits, commas and points: `2,500` for "3만 2,500원".
pub(super) fn last_digit_run(written: &str) -> &str {
    let end = written
        .rfind(|c: char| c.is_ascii_digit())
        .map_or(0, |last| last + 1);
    let before_run =
        written[..end].trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '.');
    &written[before_run.len()..end]
}

pub(super) fn decimal_places(digits: &str) -> usize {
    digits
        .split_once('.')
        .map_or(0, |(_, fraction)| fraction.len())
}

/// Counts the zeros that end `digits`, across commas and points: 3 for `4,000`.
fn trailing_zeros(digits: &str) -> usize {
    digits
        .bytes()
        .rev()
        .filter(u8::is_ascii_digit)
        .take_while(|digit| *digit == b'0')
        .count()
}

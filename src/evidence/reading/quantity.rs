//! An amount as arithmetic needs it: a number, what it measures, and how exactly it was written.

use crate::evidence::lexicon::{Dimension, DimensionKind, Unit};
use crate::evidence::values::{AmountUnit, Decimal, NormalizedText};

/// Floats that differ by less than this share are the same number.
const NOISE: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// No unit is written, so it may be anything but a share.
    Unitless,
    /// A number of things, with their counter if it is a known one.
    Count(Option<Dimension>),
    Percent,
    Points,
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
    /// In the unit that it is written in: 190,000,000 for "1.9억 원".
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
    fn of(unit: &Unit) -> Self {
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
}

impl Quantity {
    pub fn new(number: Decimal, of: &AmountUnit, written: &str) -> Self {
        let (measure, size) = match of {
            AmountUnit::Unitless | AmountUnit::Ordinal | AmountUnit::Known([]) => {
                (Measure::Unitless, 1.0)
            }
            AmountUnit::Noun(_) => (Measure::Count(None), 1.0),
            AmountUnit::Known([unit, ..]) => (Measure::of(unit), unit.size.to_f64()),
            AmountUnit::ConvertedToBase(unit) => (Measure::of(unit), 1.0),
        };
        let written = &*NormalizedText::new(written).text;
        let digits = last_digits(written);
        let places = digits
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len()) as i32;
        let zeros = digits
            .bytes()
            .rev()
            .filter(u8::is_ascii_digit)
            .take_while(|digit| *digit == b'0')
            .count() as i32;
        let is_zero = number.significand() == 0;
        let step = 10f64.powi(if is_zero {
            -places
        } else {
            number.exponent() - zeros
        });
        let mut quantity = Self {
            number: number.to_f64(),
            measure,
            unit_size: size,
            scale: if digits.is_empty() {
                1.0
            } else {
                (step * 10f64.powi(places)).round().max(1.0)
            },
            precision: step,
            round_precision: if places > 0 || is_zero {
                step
            } else {
                10f64.powi(number.exponent())
            },
            exactness: Exactness::Exact,
            has_sign: number.is_negative() || written.starts_with(['+', '▲', '↑']),
        };
        if let AmountUnit::ConvertedToBase(_) = of {
            // "1시간 17분" counts minutes.
            let size = if measure == Measure::Seconds && quantity.number % 60.0 == 0.0 {
                60.0
            } else {
                1.0
            };
            quantity = Self {
                number: quantity.number / size,
                unit_size: size,
                scale: 1.0,
                precision: 1.0,
                round_precision: 1.0,
                ..quantity
            };
        }
        quantity
    }

    pub fn exact_count(number: f64) -> Self {
        let (measure, bound) = (Measure::Count(None), Exactness::Exact);
        Self {
            number,
            measure,
            unit_size: 1.0,
            scale: 1.0,
            precision: 1.0,
            round_precision: 1.0,
            exactness: bound,
            has_sign: false,
        }
    }

    /// "A third" or "7 in 10", as a percentage.
    pub fn from_fraction(part: f64, whole: f64) -> Self {
        let step = (100.0 / whole).min(8.0 + whole / 5.0);
        Self {
            number: part / whole * 100.0,
            measure: Measure::Percent,
            unit_size: 1.0,
            scale: 1.0,
            precision: step,
            round_precision: step,
            exactness: Exactness::About,
            has_sign: false,
        }
    }

    /// Its number in the unit of `other`, where the two measure the same thing.
    pub fn in_unit_of(&self, other: &Self) -> f64 {
        if self.measure == other.measure {
            self.number * self.unit_size / other.unit_size
        } else {
            self.number
        }
    }

    /// The digits as they are written, without their scale.
    pub fn unscaled_number(&self) -> f64 {
        self.number / self.scale
    }

    pub fn is_exactly(&self, number: f64) -> bool {
        (self.number - number).abs() <= NOISE * number.abs().max(1.0)
    }

    /// Whether `number` comes to this at the precision written. A tie may go either way.
    pub fn is_rounding_of(&self, number: f64) -> bool {
        let (own, miss) = (self.number.abs(), number.abs() - self.number.abs());
        if self.is_exactly(number) {
            return true;
        }
        if number * self.number < 0.0 {
            return false;
        }
        // "2억" does not stand for 1.5억, though that is what 1.5억 rounds to.
        let most = if self.measure.is_share() {
            0.5f64.max(own * 0.2)
        } else {
            own * 0.2
        };
        let within = |step: f64| miss.abs() <= (step / 2.0).min(most) * (1.0 + NOISE);
        match self.exactness {
            Exactness::Exact if self.measure.is_share() => within(self.precision),
            // With three digits of its own, "372,000" is taken for a round figure.
            Exactness::Exact
                if own >= 100.0 * self.round_precision && self.round_precision >= 100.0 =>
            {
                within(self.round_precision)
            }
            Exactness::Exact => within(self.precision) && miss.abs() <= own * 0.05,
            // "About 60%" is not said of 64%.
            Exactness::About => {
                within(self.precision) || within(self.round_precision) && miss.abs() <= own * 0.06
            }
            Exactness::Over => {
                within(self.precision) || (0.0..self.round_precision.min(own * 0.3)).contains(&miss)
            }
            Exactness::Under => {
                within(self.precision)
                    || (0.0..self.round_precision.min(own * 0.15)).contains(&-miss)
            }
        }
    }

    /// How far apart two figures of its precision are. Round amounts come from round operands, so their slips are round too.
    pub fn resolution(&self) -> f64 {
        let is_round = self.exactness != Exactness::Exact || self.number.abs() >= 1000.0;
        let grain = if is_round {
            self.round_precision.min(self.number.abs() / 50.0)
        } else {
            self.precision
        };
        grain.max(self.precision)
    }

    /// How many figures of this size and precision there are. The more, the less likely is a match by chance.
    pub fn distinct_value_count(&self) -> f64 {
        self.number.abs() / self.resolution()
    }

    /// `number`, spelt as `written` spells this quantity.
    pub fn format_like(&self, written: &str, number: f64) -> String {
        let is_digit = |c: char| c.is_ascii_digit();
        let (Some(first), Some(last)) = (written.find(is_digit), written.rfind(is_digit)) else {
            let unit = if self.measure == Measure::Percent {
                "%"
            } else {
                ""
            };
            return format_with_commas(number, 1) + unit;
        };
        let places = last_digits(written)
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len());
        let digits = number.abs() / self.scale;
        let mut figure = format_with_commas(digits, places + 2);
        // A short figure keeps its own decimals: 1.89억 is not shown as 2억.
        if (digits * 100.0).fract().abs() > 1e-6 || self.measure.is_share() || places > 0 {
            figure = with_commas(&format!("{:.places$}", digits * (1.0 + NOISE)));
        }
        let before = written[..first].trim_start_matches(['+', '-', '−', '–', '△', '▲', '▼', '(']);
        let sign = match (self.has_sign, number < 0.0) {
            (true, true) => "-",
            (true, false) => "+",
            (false, _) => "",
        };
        format!(
            "{sign}{before}{figure}{}",
            written[last + 1..].replace(')', "")
        )
    }
}

/// The last run of digits, commas and points of `written`.
fn last_digits(written: &str) -> &str {
    let end = written
        .rfind(|c: char| c.is_ascii_digit())
        .map_or(0, |at| at + 1);
    let start = written[..end]
        .trim_end_matches(|c: char| c.is_ascii_digit() || c == ',' || c == '.')
        .len();
    &written[start..end]
}

/// `number` with commas, and with at most this many decimals.
pub fn format_with_commas(number: f64, places: usize) -> String {
    let text = format!("{number:.places$}");
    with_commas(if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.')
    } else {
        &text
    })
}

fn with_commas(number: &str) -> String {
    let whole = number.find('.').unwrap_or(number.len());
    let mut text = String::new();
    for (at, c) in number.char_indices() {
        if at < whole
            && (whole - at).is_multiple_of(3)
            && text.ends_with(|c: char| c.is_ascii_digit())
        {
            text.push(',');
        }
        text.push(c);
    }
    text
}

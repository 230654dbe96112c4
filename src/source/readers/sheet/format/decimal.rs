//! A number as the 15 decimal digits that Excel keeps of it.
//!
//! Rounding these digits, and not the binary number, makes 1.005 show as 1.01, as it does there.

const PRECISION: i32 = 15;
/// A float holds each power of ten up to this one exactly.
const MAX_EXACT_POWER: i32 = 22;

/// The magnitude `digits` × 10^`exponent`.
#[derive(Clone, Copy)]
pub struct Decimal {
    digits: u64,
    exponent: i32,
}

impl Decimal {
    pub fn new(value: f64) -> Self {
        let value = value.abs();
        if value < 1e15 && value as u64 as f64 == value {
            let digits = value as u64;
            return Self {
                digits,
                exponent: 0,
            };
        }
        let shift = PRECISION - 1 - value.log10().floor() as i32;
        if (0..=MAX_EXACT_POWER).contains(&shift) {
            return Self {
                digits: (value * 10f64.powi(shift)).round() as u64,
                exponent: -shift,
            };
        }
        let text = format!("{value:.14e}").replace('.', "");
        let (digits, power) = text.split_once('e').unwrap_or_default();
        Self {
            digits: digits.parse().unwrap_or_default(),
            exponent: power.parse::<i32>().unwrap_or_default() - (PRECISION - 1),
        }
    }

    pub fn is_zero(self) -> bool {
        self.digits == 0
    }

    /// Multiplies the number by 10^`power`.
    pub fn shifted(self, power: i32) -> Self {
        Self {
            exponent: self.exponent + power,
            ..self
        }
    }

    /// Rounds a half away from zero.
    pub fn rounded(self, places: i32) -> Self {
        let dropped = -places - self.exponent;
        if dropped <= 0 {
            return self;
        }
        let unit = 10u64.checked_pow(dropped.unsigned_abs());
        Self {
            digits: unit.map_or(0, |unit| (self.digits + unit / 2) / unit),
            exponent: -places,
        }
    }

    /// The number of digits before the point. It is 0 for 0.5, and -1 for 0.05.
    pub fn whole_digits(self) -> i32 {
        match self.digits.checked_ilog10() {
            Some(power) => power as i32 + 1 + self.exponent,
            None => 0,
        }
    }

    /// The number of digits after the point, up to the last that is not zero.
    pub fn places(mut self) -> i32 {
        while self.exponent < 0 && self.digits.is_multiple_of(10) {
            self.digits /= 10;
            self.exponent += 1;
        }
        (-self.exponent).max(0)
    }

    /// Returns the digit that counts 10^`power`.
    pub fn digit(self, power: i32) -> char {
        let index = u32::try_from(power - self.exponent).ok();
        let unit = index.and_then(|index| 10u64.checked_pow(index));
        char::from(b'0' + unit.map_or(0, |unit| self.digits / unit % 10) as u8)
    }
}

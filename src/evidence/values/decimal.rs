//! Exact decimal numbers. Floats would make 1.1억 differ from 110,000,000.

/// `digits × 10^power`, with no trailing zero in `digits`, so equal numbers have equal fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    digits: i64,
    power: i32,
}

impl Decimal {
    fn new(mut digits: i64, mut power: i32) -> Self {
        while digits != 0 && digits % 10 == 0 {
            (digits, power) = (digits / 10, power + 1);
        }
        Self {
            digits,
            power: if digits == 0 { 0 } else { power },
        }
    }

    /// Reads digits with an optional point, passing over group separators. None past 18 significant digits.
    pub fn parse(text: &str) -> Option<Self> {
        let places = text
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len());
        let significant = text.trim_end_matches(['0', ',', '.']);
        let zeros = text[significant.len()..].matches('0').count();
        let mut digits = significant.bytes().filter(u8::is_ascii_digit);
        let digits = digits.try_fold(0i64, |sum, digit| {
            sum.checked_mul(10)?.checked_add(i64::from(digit - b'0'))
        })?;
        Some(Self::new(
            digits,
            i32::try_from(zeros).ok()? - i32::try_from(places).ok()?,
        ))
    }

    pub fn times_power_of_ten(self, power: impl Into<i32>) -> Self {
        Self::new(self.digits, self.power.saturating_add(power.into()))
    }

    pub fn negated(self) -> Self {
        Self {
            digits: -self.digits,
            ..self
        }
    }

    pub fn is_negative(self) -> bool {
        self.digits < 0
    }

    pub fn checked_mul(self, other: Self) -> Option<Self> {
        Some(Self::new(
            self.digits.checked_mul(other.digits)?,
            self.power.checked_add(other.power)?,
        ))
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        if self.digits == 0 {
            return Some(other);
        }
        let power = self.power.min(other.power);
        Some(Self::new(
            self.in_units_of(power)?
                .checked_add(other.in_units_of(power)?)?,
            power,
        ))
    }

    pub fn is_less_than(self, other: Self) -> bool {
        self.checked_add(other.negated())
            .is_some_and(Self::is_negative)
    }

    /// The digits without sign, point or the zeros around them: 12 for 1.2 and for 1,200.
    pub fn significand(self) -> u64 {
        self.digits.unsigned_abs()
    }

    /// The power of ten of its last digit that is not a zero.
    pub fn exponent(self) -> i32 {
        self.power
    }

    pub fn to_f64(self) -> f64 {
        let scale = 10f64.powi(self.power.saturating_abs());
        if self.power < 0 {
            self.digits as f64 / scale
        } else {
            self.digits as f64 * scale
        }
    }

    pub fn to_u32(self) -> Option<u32> {
        self.in_units_of(0)?.try_into().ok()
    }

    fn in_units_of(self, power: i32) -> Option<i64> {
        self.digits
            .checked_mul(10i64.checked_pow(self.power.checked_sub(power)?.try_into().ok()?)?)
    }
}

impl From<u32> for Decimal {
    fn from(number: u32) -> Self {
        Self::new(number.into(), 0)
    }
}

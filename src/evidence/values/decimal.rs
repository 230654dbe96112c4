//! Exact decimal numbers. Floats would make 1.1억 differ from 110,000,000.

/// `digits × 10^power`, with no trailing zero in `digits`, so equal numbers have equal fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Decimal {
    digits: i64,
    power: i32,
}

impl Decimal {
    pub const ZERO: Self = Self {
        digits: 0,
        power: 0,
    };
    pub const HALF: Self = Self {
        digits: 5,
        power: -1,
    };

    fn new(mut digits: i64, mut power: i32) -> Self {
        if digits == 0 {
            return Self::ZERO;
        }
        while digits % 10 == 0 {
            digits /= 10;
            power += 1;
        }
        Self { digits, power }
    }

    /// Parses digits with an optional point, such as `1,200.5`, and ignores group separators.
    /// Returns `None` if the significant digits overflow, which takes more than 18 of them.
    pub fn parse(text: &str) -> Option<Self> {
        let decimal_places = text
            .split_once('.')
            .map_or(0, |(_, fraction)| fraction.len());
        let significant = text.trim_end_matches(['0', ',', '.']);
        let trailing_zeros = text[significant.len()..].matches('0').count();

        let mut digits: i64 = 0;
        for digit in significant.bytes().filter(u8::is_ascii_digit) {
            digits = digits
                .checked_mul(10)?
                .checked_add(i64::from(digit - b'0'))?;
        }
        let power = i32::try_from(trailing_zeros).ok()? - i32::try_from(decimal_places).ok()?;
        Some(Self::new(digits, power))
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
        let digits = self.digits.checked_mul(other.digits)?;
        let power = self.power.checked_add(other.power)?;
        Some(Self::new(digits, power))
    }

    pub fn checked_add(self, other: Self) -> Option<Self> {
        if self.digits == 0 {
            return Some(other);
        }
        let power = self.power.min(other.power);
        let digits = self
            .in_units_of(power)?
            .checked_add(other.in_units_of(power)?)?;
        Some(Self::new(digits, power))
    }

    /// Whether this is the smaller number. Returns false if their difference overflows.
    pub fn is_less_than(self, other: Self) -> bool {
        self.checked_add(other.negated())
            .is_some_and(Self::is_negative)
    }

    /// Returns the digits without sign, point or the zeros around them: 12 for 1.2 and for 1,200.
    pub fn significand(self) -> u64 {
        self.digits.unsigned_abs()
    }

    /// Returns the power of ten of the last digit that is not a zero.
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

    /// Returns `None` unless the number is whole and fits.
    pub fn to_u32(self) -> Option<u32> {
        self.in_units_of(0)?.try_into().ok()
    }

    /// Returns the number as a multiple of `10^power`, or `None` if it has digits below that place.
    fn in_units_of(self, power: i32) -> Option<i64> {
        let shift = u32::try_from(self.power.checked_sub(power)?).ok()?;
        self.digits.checked_mul(10i64.checked_pow(shift)?)
    }
}

impl From<u32> for Decimal {
    fn from(number: u32) -> Self {
        Self::new(number.into(), 0)
    }
}

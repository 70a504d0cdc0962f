//! Exact decimal numbers, in which round values stay round and no range overflows.

use std::ops::RangeInclusive;

/// `digits` × 10^`exponent`, with no trailing zeros in `digits`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Decimal {
    pub(super) digits: i128,
    pub(super) exponent: i32,
}

impl Decimal {
    pub(super) fn new(mut digits: i128, mut exponent: i32) -> Self {
        if digits == 0 {
            return Self::default();
        }
        while digits % 10 == 0 {
            (digits, exponent) = (digits / 10, exponent + 1);
        }
        Self { digits, exponent }
    }

    /// The shortest that rounds to a finite `value`. So whatever lies between two of these rounds to
    /// something between their values.
    pub(super) fn of(value: f64) -> Self {
        Self::parse(&format!("{value:e}"))
    }

    /// A finite `value` to so many significant digits.
    pub(super) fn rounded(value: f64, digits: usize) -> Self {
        Self::parse(&format!("{value:.*e}", digits - 1))
    }

    fn parse(scientific: &str) -> Self {
        let (mantissa, exponent) = scientific.split_once('e').unwrap_or_default();
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        let digits = mantissa.bytes().filter(u8::is_ascii_digit);
        let digits = digits.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        let sign = if mantissa.starts_with('-') { -1 } else { 1 };
        Self::new(sign * digits, exponent.parse().unwrap_or(0) - places)
    }

    /// The nearest float.
    pub(super) fn value(self) -> f64 {
        if self.digits.abs() >= 1 << 53 || self.exponent.abs() > 22 {
            return format!("{}e{}", self.digits, self.exponent).parse().unwrap_or(f64::NAN);
        }
        // Both are exact, so there is only one rounding.
        let (digits, power) = (self.digits as f64, 10i128.pow(self.exponent.unsigned_abs()) as f64);
        if self.exponent < 0 { digits / power } else { digits * power }
    }

    /// The power of ten of its first digit. Zero has none.
    pub(super) fn magnitude(self) -> Option<i32> {
        Some(self.digits.abs().checked_ilog10()? as i32 + self.exponent)
    }

    /// Times 10^`power`.
    pub(super) fn shifted(self, power: i32) -> Self {
        if self.digits == 0 { self } else { Self { exponent: self.exponent + power, ..self } }
    }

    pub(super) fn negated(self) -> Self {
        Self { digits: -self.digits, ..self }
    }

    /// In units of 10^`unit`, rounded down. It saturates.
    pub(super) fn floor(self, unit: i32) -> i128 {
        let power = 10i128.saturating_pow(self.exponent.abs_diff(unit));
        if self.exponent < unit { self.digits.div_euclid(power) } else { self.digits.saturating_mul(power) }
    }

    pub(super) fn ceil(self, unit: i32) -> i128 {
        self.negated().floor(unit).saturating_neg()
    }

    /// The difference, unless it has too many digits.
    pub(super) fn minus(self, other: Self) -> Option<Self> {
        if other.digits == 0 {
            return Some(self);
        }
        let unit = self.exponent.min(other.exponent);
        let [a, b] =
            [self, other].map(|number| Some(number.floor(unit)).filter(|n| n.unsigned_abs() < 1 << 120));
        Some(Self::new(a? - b?, unit))
    }
}

/// A range as whole numbers of a unit, 10^`unit`, that is finer than its floats.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub(super) low: i128,
    pub(super) high: i128,
    pub(super) unit: i32,
}

impl Span {
    pub(super) fn new(low: Decimal, high: Decimal) -> Self {
        let unit = low.magnitude().max(high.magnitude()).unwrap_or(0) - 18;
        Self { low: low.ceil(unit), high: high.floor(unit), unit }
    }

    /// How many steps long it is.
    pub(super) fn intervals(self, step: Decimal) -> f64 {
        (self.high - self.low) as f64 / step.floor(self.unit) as f64
    }

    /// Steps with each of the given `leads`, descending from 100, from more than its length down to its unit.
    pub(super) fn steps(self, leads: &[i128]) -> impl Iterator<Item = Decimal> {
        let longest = (self.high - self.low).max(1).ilog10() as i32;
        let powers = (self.unit..self.unit + longest).rev();
        powers.flat_map(move |power| leads.iter().map(move |&lead| Decimal::new(lead, power)))
    }

    /// Which multiples of `step` lie in it.
    pub(super) fn indices(self, step: Decimal) -> RangeInclusive<i128> {
        let step = step.floor(self.unit);
        -(-self.low).div_euclid(step)..=self.high.div_euclid(step)
    }

    pub(super) fn multiples(self, step: Decimal) -> impl Iterator<Item = Decimal> {
        self.indices(step).map(move |index| Decimal::new(index * step.digits, step.exponent))
    }

    /// The number in it with the fewest digits, a last 5 counting as half of one; of several, the nearest
    /// to `target`.
    pub(super) fn roundest(self, target: Decimal) -> Decimal {
        if self.low <= 0 && 0 <= self.high {
            return Decimal::default();
        }
        let target = target.floor(self.unit).max(self.low).min(self.high);
        let nearest = |step: Decimal| {
            let (indices, units) = (self.indices(step), step.floor(self.unit));
            let index = (target + units / 2).div_euclid(units).max(*indices.start());
            (!indices.is_empty())
                .then(|| Decimal::new(index.min(*indices.end()) * step.digits, step.exponent))
        };
        self.steps(&[100, 50]).find_map(nearest).unwrap_or(Decimal::new(target, self.unit))
    }
}

//! Instants, lengths and spans in whole nanoseconds.
//!
//! Arithmetic saturates, so that a wild timestamp in a file cannot cause a panic.

mod text;

use std::ops::{Add, AddAssign, Mul, Neg, Sub};

use serde::{Deserialize, Serialize};
pub use text::ParseTimeError;

const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// An instant on some clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Time(i64);

/// The signed distance between two instants.
///
/// ```
/// use hyperframes_model::Delta;
///
/// assert_eq!("1:02.5".parse(), Ok(Delta::millis(62_500)));
/// assert_eq!(Delta::millis(1500).to_string(), "1.5 s");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Delta(i64);

/// The half-open stretch `[start, end)`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    /// The first instant inside.
    pub start: Time,
    /// The first instant after.
    pub end: Time,
}

impl Time {
    /// The origin of the clock.
    pub const ZERO: Self = Self(0);
    /// Before every other instant.
    pub const MIN: Self = Self(i64::MIN);
    /// After every other instant.
    pub const MAX: Self = Self(i64::MAX);

    /// The instant `nanos` after the origin.
    #[inline]
    pub const fn from_nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// Nanoseconds since the origin.
    #[inline]
    pub const fn as_nanos(self) -> i64 {
        self.0
    }

    /// The distance from the origin.
    #[inline]
    pub const fn since_zero(self) -> Delta {
        Delta(self.0)
    }
}

impl Delta {
    /// No distance.
    pub const ZERO: Self = Self(0);
    /// The smallest step.
    pub const NANOSECOND: Self = Self(1);
    /// One second.
    pub const SECOND: Self = Self(NANOS_PER_SECOND);
    /// 86,400 seconds.
    pub const DAY: Self = Self::seconds(86_400);

    /// A number of nanoseconds.
    #[inline]
    pub const fn nanos(nanos: i64) -> Self {
        Self(nanos)
    }

    /// A number of milliseconds.
    #[inline]
    pub const fn millis(millis: i64) -> Self {
        Self(millis.saturating_mul(1_000_000))
    }

    /// A number of seconds.
    #[inline]
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(NANOS_PER_SECOND))
    }

    /// `ticks` of a clock that ticks every `numerator / denominator` seconds, to the nearest nanosecond.
    #[inline]
    pub fn from_ticks(ticks: i64, numerator: i64, denominator: i64) -> Self {
        let nanos = match ticks.checked_mul(numerator) {
            Some(product) => i128::from(product) * i128::from(NANOS_PER_SECOND),
            None => (i128::from(ticks) * i128::from(numerator)).saturating_mul(NANOS_PER_SECOND.into()),
        };
        Self(divide_rounding(nanos, denominator.into()))
    }

    /// The nearest length to a measured number of nanoseconds. Not for absolute times.
    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
    #[inline]
    pub fn from_nanos_f64(nanos: f64) -> Self {
        // This is `round`, without the call into the maths library that most processors would need for it.
        Self((nanos + 0.5_f64.next_down().copysign(nanos)) as i64)
    }

    /// The nearest length to a measured number of seconds. Not for absolute times.
    pub fn from_seconds_f64(seconds: f64) -> Self {
        Self::from_nanos_f64(seconds * 1e9)
    }

    /// The length in nanoseconds.
    #[inline]
    pub const fn as_nanos(self) -> i64 {
        self.0
    }

    /// The length in nanoseconds, for statistics and drawing.
    #[inline]
    pub const fn as_nanos_f64(self) -> f64 {
        self.0 as f64
    }

    /// The length in seconds, for statistics and drawing.
    #[inline]
    pub fn as_seconds_f64(self) -> f64 {
        self.as_nanos_f64() / 1e9
    }

    /// The length without its sign.
    #[must_use]
    #[inline]
    pub const fn abs(self) -> Self {
        Self(self.0.saturating_abs())
    }

    /// `self × numerator / denominator`, to the nearest nanosecond.
    #[must_use]
    #[inline]
    pub fn scaled(self, numerator: usize, denominator: usize) -> Self {
        Self(divide_rounding(i128::from(self.0) * numerator as i128, denominator as i128))
    }

    /// How many whole `step`s fit in this length; none if either is not positive.
    #[inline]
    pub fn whole_steps(self, step: Self) -> usize {
        usize::try_from(self.0.max(0).checked_div(step.0).unwrap_or(0)).unwrap_or(0)
    }
}

/// Halves round up, and a quotient out of range saturates.
#[inline]
fn divide_rounding(numerator: i128, denominator: i128) -> i64 {
    let denominator = denominator.max(1);
    let numerator = numerator.saturating_add(denominator / 2);
    // Dividing in 128 bits takes several times as long.
    match (i64::try_from(numerator), i64::try_from(denominator)) {
        (Ok(numerator), Ok(denominator)) => numerator.div_euclid(denominator),
        _ => saturate(numerator.div_euclid(denominator)),
    }
}

/// The nearest number that fits in 64 bits.
#[inline]
pub(crate) fn saturate(wide: i128) -> i64 {
    i64::try_from(wide).unwrap_or(if wide < 0 { i64::MIN } else { i64::MAX })
}

impl Span {
    /// The one nanosecond at `time`.
    pub fn instant(time: Time) -> Self {
        Self::new(time, time + Delta::NANOSECOND)
    }

    /// `[start, end)`.
    #[inline]
    pub const fn new(start: Time, end: Time) -> Self {
        Self { start, end }
    }

    /// The distance from start to end.
    #[inline]
    pub fn length(self) -> Delta {
        self.end - self.start
    }

    /// The instant halfway.
    pub fn middle(self) -> Time {
        self.start + self.length().scaled(1, 2)
    }

    /// Whether `time` is inside.
    #[inline]
    pub fn contains(self, time: Time) -> bool {
        self.start <= time && time < self.end
    }

    /// Whether some instant is inside both.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.start.max(other.start) < self.end.min(other.end)
    }

    /// The shortest span that covers both.
    #[must_use]
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.start.min(other.start), self.end.max(other.end))
    }
}

macro_rules! saturating_operator {
    ($operator:ident, $method:ident, $saturating:ident: $($left:ty, $right:ty => $output:ident);+) => {$(
        impl $operator<$right> for $left {
            type Output = $output;
            #[inline]
            fn $method(self, other: $right) -> $output {
                $output(self.0.$saturating(other.0))
            }
        }
    )+};
}

saturating_operator!(Add, add, saturating_add: Time, Delta => Time; Delta, Delta => Delta);
saturating_operator!(Sub, sub, saturating_sub: Time, Delta => Time; Time, Time => Delta; Delta, Delta => Delta);

impl AddAssign<Delta> for Time {
    #[inline]
    fn add_assign(&mut self, other: Delta) {
        *self = *self + other;
    }
}

impl AddAssign for Delta {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Neg for Delta {
    type Output = Self;
    #[inline]
    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl Mul<usize> for Delta {
    type Output = Self;
    #[inline]
    fn mul(self, times: usize) -> Self {
        Self(self.0.saturating_mul(i64::try_from(times).unwrap_or(i64::MAX)))
    }
}

impl Add<Delta> for Span {
    type Output = Self;
    fn add(self, shift: Delta) -> Self {
        Self::new(self.start + shift, self.end + shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_round_to_the_nearest_nanosecond() {
        assert_eq!(Delta::from_ticks(1001, 1, 30_000), Delta::nanos(33_366_667));
        assert_eq!(Delta::from_ticks(-1001, 1, 30_000), Delta::nanos(-33_366_667));
        assert_eq!(Delta::from_ticks(i64::MAX, i64::MAX, 1), Delta::nanos(i64::MAX));
    }

    #[test]
    fn spans_are_half_open() {
        let span = |start, end| Span::new(Time(start), Time(end));
        assert!(span(0, 5).contains(Time(0)) && !span(0, 5).contains(Time(5)));
        assert!(span(0, 5).overlaps(span(4, 9)) && !span(0, 5).overlaps(span(5, 9)));
    }
}

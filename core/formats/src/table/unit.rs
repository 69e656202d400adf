//! The unit of a time column that is bare numbers.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use hyperframes_model::{Delta, Time};
use hyperframes_store::Column;
use regex_lite::Regex;

use crate::TimeUnit::{Days, Microseconds, Milliseconds, Nanoseconds, Seconds};
use crate::{TimeUnit, pattern};

/// Few logs have over 20,000 rows a second.
const MIN_USUAL_PERIOD_S: f64 = 5e-5;
/// From 2000 to 2100, in seconds since 1970.
pub(super) const UNIX_SECONDS: RangeInclusive<f64> = 946_684_800.0..=4_102_444_800.0;
/// From 2000 to 2100, as spreadsheets count days.
const SPREADSHEET_DAYS: RangeInclusive<f64> = 36_526.0..=73_051.0;
/// From the spreadsheets' day zero to 1970.
pub(super) const SPREADSHEET_EPOCH_DAYS: i64 = 25_569;

/// A factor before a unit of time, as in `1/100 s`, `10 ms`, `0.1s`, `x10^-3 s` or `1e-4 s`; or a divisor after it.
static SCALED_UNIT: LazyLock<Regex> = LazyLock::new(|| {
    let factor = r"(?:1\s*/\s*(\d+)(?:th)?|(?:10\^|10\*\*|1e)\(?([-+]?\d+)\)?|(\d+(?:[.,]\d+)?))";
    pattern(&format!(r"(?:^|[\s(\[_/x*×]){factor}\s*([a-zµμ]+)[\s)\]]*$|[(\[]\s*([a-zµμ]+)\s*/\s*(\d+)\s*[)\]]"))
});

/// `per` ticks last `length`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Tick {
    pub length: Delta,
    pub per: usize,
}

impl Tick {
    /// The tick that a column's name gives, unless that is a plain unit.
    pub fn in_name(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        let has_word =
            |words: &[&str]| name.split(|letter: char| !letter.is_alphabetic()).any(|word| words.contains(&word));
        if has_word(&["cs", "centiseconds", "hundredths"]) {
            return Some(Self { length: Delta::SECOND, per: 100 });
        }
        let found = SCALED_UNIT.captures(&name)?;
        let part = |number: usize| found.get(number).map(|part| part.as_str());
        let unit = TimeUnit::from_word(part(4).or(part(5))?)?.length();
        let tick = match (part(1).or(part(6)), part(2), part(3)) {
            (Some(divisor), ..) => Self { length: unit, per: divisor.parse().ok()? },
            (_, Some(exponent), _) => {
                Self { length: Delta::from_decimal(format!("1e{exponent}").as_bytes(), unit)?, per: 1 }
            }
            // In `time_1_s` or `imu 2 s`, the number tells columns apart. A factor is a power of ten, or stands in brackets.
            (.., Some(factor)) if found[0].contains([')', ']']) || factor.trim_matches(['0', '.', ',']) == "1" => {
                Self { length: Delta::from_decimal(factor.replace(',', ".").as_bytes(), unit)?, per: 1 }
            }
            _ => return None,
        };
        (tick.per > 0 && tick.length > Delta::ZERO && tick != Self { length: unit, per: 1 }).then_some(tick)
    }
}

/// What the first rows of a column of numbers are like.
pub(super) struct Numbers {
    pub middle: f64,
    /// The usual distance between rows; zero if there is none.
    pub step: f64,
    pub has_fractions: bool,
}

impl Numbers {
    pub fn of(mut values: Vec<f64>, has_fractions: bool) -> Self {
        values.sort_by(f64::total_cmp);
        // The middle half has no wild values, and its mean step sees through bursts.
        let inner = if values.len() < 8 { &values[..] } else { &values[values.len() / 4..values.len() * 3 / 4] };
        let mut steps: Vec<f64> = inner.windows(2).map(|pair| pair[1] - pair[0]).collect();
        steps.sort_by(f64::total_cmp);
        steps.truncate(steps.len() - steps.len() / 100);
        let step = steps.iter().sum::<f64>() / steps.len().max(1) as f64;
        Self { middle: values.get(values.len() / 2).copied().unwrap_or(0.0), step, has_fractions }
    }

    fn period_s(&self, unit: TimeUnit) -> f64 {
        self.step * unit.length().as_seconds_f64()
    }

    /// The unit in which these are Unix times at a believable rate.
    pub fn unix_unit(&self, are_events: bool) -> Option<TimeUnit> {
        [Seconds, Milliseconds, Microseconds, Nanoseconds].into_iter().find(|&unit| {
            // A clock since boot in nanoseconds passes through the range of Unix milliseconds, but far too fast.
            let period = self.period_s(unit);
            let is_believable = are_events || period <= 900.0 || (period / 900.0).fract() == 0.0 && unit == Seconds;
            UNIX_SECONDS.contains(&(self.middle * unit.length().as_seconds_f64()))
                && (is_believable || unit == Nanoseconds)
        })
    }

    /// Days with a fraction, as a spreadsheet saves a date whose format was lost.
    pub fn are_spreadsheet_dates(&self) -> bool {
        self.has_fractions && SPREADSHEET_DAYS.contains(&self.middle) && self.step > 0.0 && self.period_s(Days) < 4.0
    }

    pub fn guess(&self, are_events: bool) -> Guess {
        let fits = |unit: &TimeUnit| self.middle.abs() * unit.length().as_nanos_f64() < 4e18;
        let mut candidates: Vec<TimeUnit> =
            [Seconds, Milliseconds, Microseconds].into_iter().filter(fits).chain([Nanoseconds]).collect();
        let usual_s: f64 = if are_events { 3.0 } else { 0.01 };
        let strangeness = |unit: &TimeUnit| (self.period_s(*unit).max(1e-12) / usual_s).ln().abs();
        candidates.sort_by(|a, b| strangeness(a).total_cmp(&strangeness(b)));

        let (first, believable) = match (self.has_fractions, are_events) {
            (true, true) => (Seconds, 0.0..=f64::MAX),
            (true, false) => (Seconds, 0.0..=61.0),
            (false, true) => (Milliseconds, 0.1..=3600.0),
            // Where over three rows share each whole number, a slow log in seconds is likelier than a fast one.
            (false, false) => (Milliseconds, if self.step > 0.0 { 3e-4 } else { 0.0 }..=2.1),
        };
        let taken = if candidates.contains(&first) && believable.contains(&self.period_s(first)) {
            first
        } else {
            candidates[0]
        };
        candidates.retain(|&unit| unit == taken || self.step == 0.0 || (1e-6..=3600.0).contains(&self.period_s(unit)));
        let Self { step, has_fractions, .. } = *self;
        Guess { taken, first_choice: taken, candidates, step, length: 0.0, has_fractions, are_events }
    }
}

/// A unit that nothing in the file confirms.
#[derive(Clone, Debug)]
pub(super) struct Guess {
    pub taken: TimeUnit,
    first_choice: TimeUnit,
    candidates: Vec<TimeUnit>,
    /// From one row to the next, in units.
    step: f64,
    /// From the first row to the last, in units.
    length: f64,
    has_fractions: bool,
    are_events: bool,
}

impl Guess {
    /// Notes the table's length, from its times as read in the unit taken.
    pub fn measure(&mut self, times: &Column<Time>) {
        let mut sampled: Vec<Time> = (0..times.len()).step_by(times.len() / 200 + 1).map(|row| times.at(row)).collect();
        sampled.sort_unstable();
        let trimmed = &sampled[sampled.len() / 50..sampled.len() - sampled.len() / 50];
        let (Some(&first), Some(&last)) = (trimmed.first(), trimmed.last()) else { return };
        // A few events say little by their own extent, and usually count from the recording's start.
        let length = if self.are_events { last.since_zero() } else { last - first };
        self.length = length.as_nanos_f64() / self.taken.length().as_nanos_f64();
    }

    /// The unit that best matches the length of the other sources.
    pub fn best(&self, other_length: Option<Delta>) -> TimeUnit {
        let Some(other) = other_length.filter(|_| self.length > 0.0) else { return self.first_choice };
        let mismatch =
            |unit: &TimeUnit| (self.length * unit.length().as_nanos_f64() / other.as_nanos_f64()).log10().abs();
        let nearest = self.candidates.iter().copied().min_by(|a, b| mismatch(a).total_cmp(&mismatch(b)));
        // Fractions stay seconds unless another unit matches closely.
        let nearest = nearest.filter(|unit| !self.has_fractions || mismatch(unit) < 0.3);
        // A log may simply be longer than its neighbours, so it shrinks only to about their length, at a usual rate.
        let is_believable = |unit: &TimeUnit| {
            let is_usual_rate = self.step * unit.length().as_seconds_f64() >= MIN_USUAL_PERIOD_S;
            unit.length() >= self.first_choice.length() || mismatch(unit) < if is_usual_rate { 0.7 } else { 0.02 }
        };
        nearest.filter(is_believable).unwrap_or(self.first_choice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_factor_in_a_name_scales_its_unit() {
        let micros = |name| Tick::in_name(name).map(|tick| tick.length.scaled(1, tick.per).as_nanos() / 1000);
        for name in
            ["Time (1/100 s)", "Time [10 ms]", "t (0,01s)", "time_10ms", "Time (s/100)", "t [x10^-2 s]", "Time (cs)"]
        {
            assert_eq!(micros(name), Some(10_000), "{name}");
        }
        for name in ["Time (s)", "time_2_s", "imu2 ms", "Time (1 ms)", "time1s", "Time (1/0 s)"] {
            assert_eq!(micros(name), None, "{name}");
        }
    }
}

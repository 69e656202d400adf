//! Times as people type and read them. Digits never pass through a float.

use std::fmt;
use std::str::FromStr;

use super::{Delta, NANOS_PER_SECOND, Time, divide_rounding};

/// Text that is no duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("\"{0}\" is no duration; write it like 50ms, 1.5s, 2m or 1:02.5")]
pub struct ParseTimeError(String);

/// Digits past this many lie below a nanosecond for every time that fits.
const MANTISSA_LIMIT: i128 = 10_i128.pow(23);

impl Delta {
    /// Reads a decimal number of `unit`s, such as `-1.25` or `4.3e+06`, to the nearest nanosecond.
    ///
    /// A comma counts as a decimal point. Gives `None` for other text, and for lengths over 292 years.
    pub fn from_decimal(text: &[u8], unit: Self) -> Option<Self> {
        let (sign, text) = match text {
            [b'-', rest @ ..] => (-1, rest),
            [b'+', rest @ ..] => (1, rest),
            _ => (1, text),
        };
        let (mut mantissa, mut exponent, mut has_digit, mut in_fraction) = (0_i128, 0_i32, false, false);
        for (index, &byte) in text.iter().enumerate() {
            match byte {
                b'0'..=b'9' if mantissa < MANTISSA_LIMIT => {
                    mantissa = mantissa.wrapping_mul(10).wrapping_add(i128::from(byte - b'0'));
                    exponent = exponent.saturating_sub(i32::from(in_fraction));
                    has_digit = true;
                }
                b'0'..=b'9' => exponent = exponent.saturating_add(i32::from(!in_fraction)),
                b'.' | b',' if !in_fraction => in_fraction = true,
                b'e' | b'E' => {
                    exponent = exponent.checked_add(str::from_utf8(&text[index + 1..]).ok()?.parse().ok()?)?;
                    break;
                }
                _ => return None,
            }
        }
        if !has_digit {
            return None;
        }
        let scaled = mantissa.checked_mul(unit.0.into())?;
        let nanos = match (exponent, 10_i128.checked_pow(exponent.unsigned_abs())) {
            (0.., power) => i64::try_from(scaled.checked_mul(power?)?).ok()?,
            (_, Some(power)) => divide_rounding(scaled, power),
            (_, None) => 0,
        };
        (nanos != i64::MAX).then_some(Self(sign * nanos))
    }

    /// Every digit, in the largest unit that needs at most three decimals: `100ms`, `1.5s`. It parses back.
    pub fn exact(self) -> String {
        let (unit, name) = match self.0.unsigned_abs() {
            0 => (NANOS_PER_SECOND, "s"),
            nanos @ 1_000_000_000.. if nanos % 1_000_000 == 0 => (NANOS_PER_SECOND, "s"),
            _ => (1_000_000, "ms"),
        };
        let sign = if self.0 < 0 { "-" } else { "" };
        let (whole, fraction) = ((self.0 / unit).unsigned_abs(), (self.0 % unit).unsigned_abs());
        let digits = format!("{whole}.{fraction:0width$}", width = unit.ilog10() as usize);
        format!("{sign}{}{name}", without_trailing_zeros(&digits))
    }
}

fn without_trailing_zeros(number: &str) -> &str {
    if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number }
}

/// `m:ss.f` or `h:mm:ss.f`.
fn from_clock_text(text: &str) -> Option<Delta> {
    let mut total = Delta::ZERO;
    let mut fields = text.rsplit(':').peekable();
    for unit in [1, 60, 3600].map(Delta::seconds) {
        let Some(field) = fields.next() else { break };
        let value = Delta::from_decimal(field.as_bytes(), unit).filter(|_| !field.starts_with(['-', '+']))?;
        if fields.peek().is_some() && value >= unit * 60 {
            return None;
        }
        total += value;
    }
    fields.next().is_none().then_some(total)
}

impl FromStr for Delta {
    type Err = ParseTimeError;

    /// A number alone is seconds.
    fn from_str(typed: &str) -> Result<Self, ParseTimeError> {
        let text = typed.trim().to_lowercase();
        let parsed = if text.contains(':') {
            from_clock_text(&text)
        } else {
            let number = text.trim_end_matches(char::is_alphabetic);
            let unit = match &text[number.len()..] {
                "ns" => Some(Self(1)),
                "us" | "µs" | "μs" => Some(Self(1000)),
                "ms" => Some(Self::millis(1)),
                "" | "s" | "sec" => Some(Self::SECOND),
                "m" | "min" => Some(Self::seconds(60)),
                "h" => Some(Self::seconds(3600)),
                _ => None,
            };
            unit.and_then(|unit| Self::from_decimal(number.trim().as_bytes(), unit))
        };
        parsed.ok_or_else(|| ParseTimeError(typed.to_owned()))
    }
}

/// Three significant digits, for sentences: `234 ms`, `1.5 s`, `2 min 5 s`.
impl fmt::Display for Delta {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let nanos = self.abs().0;
        let seconds = divide_rounding(nanos.into(), NANOS_PER_SECOND.into());
        let (value, unit) = match nanos {
            0 => (0.0, "ms"),
            ..1000 => (nanos as f64, "ns"),
            1000..999_500 => (nanos as f64 / 1e3, "µs"),
            999_500..999_500_000 => (nanos as f64 / 1e6, "ms"),
            _ if seconds < 120 => (nanos as f64 / 1e9, "s"),
            _ if seconds < 3600 => return out.pad(&format!("{sign}{} min {} s", seconds / 60, seconds % 60)),
            _ if seconds < 172_800 => return out.pad(&format!("{sign}{} h {} min", seconds / 3600, seconds / 60 % 60)),
            _ if seconds < 63_115_200 => (seconds as f64 / 86_400.0, "days"),
            _ => (seconds as f64 / 31_557_600.0, "years"),
        };
        let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
        out.pad(&format!("{sign}{} {unit}", without_trailing_zeros(&format!("{value:.decimals$}"))))
    }
}

/// `mm:ss.mmm`, with hours where there are any. The precision sets the decimals, which are cut, not rounded.
impl fmt::Display for Time {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.0 < 0 { "-" } else { "" };
        let nanos = self.since_zero().abs().0;
        let seconds = nanos / NANOS_PER_SECOND;
        match seconds / 3600 {
            0 => write!(out, "{sign}{:02}:{:02}", seconds / 60, seconds % 60)?,
            hours => write!(out, "{sign}{hours}:{:02}:{:02}", seconds / 60 % 60, seconds % 60)?,
        }
        match out.precision().unwrap_or(3).min(9) {
            0 => Ok(()),
            decimals => write!(out, ".{}", &format!("{:09}", nanos % NANOS_PER_SECOND)[..decimals]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_keep_every_nanosecond() {
        for (text, nanos) in [
            ("1766000000.123456789", Some(1_766_000_000_123_456_789)),
            ("4.328040426246000454e+06", Some(4_328_040_426_246_000)),
            ("0.10000000149011611938476562500000", Some(100_000_001)),
            ("-0,5", Some(-500_000_000)),
            ("1e-400", Some(0)),
            ("1e400", None),
            ("99999999999.5", None),
            ("1.2.3", None),
            ("e5", None),
            ("", None),
        ] {
            assert_eq!(Delta::from_decimal(text.as_bytes(), Delta::SECOND), nanos.map(Delta::nanos), "{text}");
        }
    }

    #[test]
    fn typed_durations() {
        for (text, millis) in [("50ms", 50), (" 1.5 S", 1500), ("2m", 120_000), ("1:00:02.5", 3_602_500), ("3", 3000)] {
            assert_eq!(text.parse(), Ok(Delta::millis(millis)), "{text}");
        }
        for text in ["", "ms", "5 laps", "1:75", "1:2:3:4", "1:-2"] {
            assert!(text.parse::<Delta>().is_err(), "{text}");
        }
    }

    #[test]
    fn exact_text_parses_back() {
        for nanos in [0, 1, -1500, 100_000_000, 1_500_000_000, 1_000_000_001, 86_400_000_000_000] {
            assert_eq!(Delta::nanos(nanos).exact().parse(), Ok(Delta::nanos(nanos)));
        }
        assert_eq!(Delta::millis(100).exact(), "100ms");
    }

    #[test]
    fn readable_text() {
        assert_eq!(Delta::nanos(233_566_666).to_string(), "234 ms");
        assert_eq!(Delta::seconds(125).to_string(), "2 min 5 s");
        assert_eq!(Time::from_nanos(12_405_900_000).to_string(), "00:12.405");
        assert_eq!(format!("{:.0}", Time::from_nanos(3_725_000_000_000)), "1:02:05");
    }
}

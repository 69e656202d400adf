//! Times, counters and line numbers. They rise about evenly, so only their distances from a straight line are kept.

use hyperframes_model::Time;
use serde::{Deserialize, Serialize};

use super::{Cell, pack, unpack, width_for};
use crate::Column;

/// Row `i` is `origin + step * i + code`. All arithmetic wraps, so every value comes back whatever the line is.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Line {
    origin: i64,
    step: i64,
    width: usize,
}

#[inline]
fn encode<T: Copy>(values: &[T], to_integer: impl Fn(T) -> i64) -> (Line, Vec<u8>) {
    let [first, last] = [values.first(), values.last()].map(|end| end.map_or(0, |&end| to_integer(end)));
    let step = last.wrapping_sub(first) / (values.len().max(2) - 1).cast_signed() as i64;
    let residuals = values.iter().enumerate().map(|(index, &value)| {
        to_integer(value).wrapping_sub(first).wrapping_sub(step.wrapping_mul(index.cast_signed() as i64))
    });
    let (min, max) = residuals.clone().fold((0, 0), |(min, max), residual| (residual.min(min), residual.max(max)));
    let width = width_for(max.abs_diff(min));
    (
        Line { origin: first.wrapping_add(min), step, width },
        pack(residuals.map(|residual| residual.abs_diff(min)), width),
    )
}

#[inline]
fn decode(line: &Line, bytes: &[u8], index: usize) -> i64 {
    let on_line = line.origin.wrapping_add(line.step.wrapping_mul(index.cast_signed() as i64));
    on_line.wrapping_add_unsigned(unpack(bytes, line.width, index))
}

macro_rules! integer_cell {
    ($cell:ty, $hole:expr, $to_integer:expr, $from_integer:expr) => {
        impl Cell for $cell {
            type Header = Line;

            fn encode(values: &[Self]) -> (Line, Vec<u8>) {
                encode(values, $to_integer)
            }

            #[inline]
            fn decode(line: &Line, bytes: &[u8], index: usize) -> Self {
                $from_integer(decode(line, bytes, index))
            }

            fn hole() -> Self {
                $hole
            }
        }
    };
}

integer_cell!(i64, 0, std::convert::identity, std::convert::identity);
integer_cell!(Time, Time::ZERO, Time::as_nanos, Time::from_nanos);
integer_cell!(usize, 0, |row: usize| row.cast_signed() as i64, |row| usize::try_from(row).unwrap_or(usize::MAX));
// No counter and no time is ever the least integer, so that one stands for an empty cell.
integer_cell!(Option<i64>, None, |count: Self| count.unwrap_or(i64::MIN), |count| (count != i64::MIN).then_some(count));
integer_cell!(Option<Time>, None, |time: Self| time.map_or(i64::MIN, Time::as_nanos), |nanos| {
    (nanos != i64::MIN).then_some(Time::from_nanos(nanos))
});

impl Column<usize> {
    /// The same column with `offset` added to every row. No page is read or written for it.
    #[must_use]
    pub fn shifted(self, offset: usize) -> Self {
        self.with_headers(|line, first| {
            line.origin += offset.cast_signed() as i64;
            *first += offset;
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_integer_comes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let start = rng.i64(..);
            let step = rng.i64(..) >> rng.u8(..64);
            let noise = i64::MAX >> rng.u8(..64);
            let length = rng.i64(1..30);
            let value = |row: i64| start.wrapping_add(step.wrapping_mul(row)).wrapping_add(rng.i64(-noise..=noise));
            let values: Vec<i64> = (0..length).map(value).collect();
            let (line, bytes) = i64::encode(&values);
            let decoded: Vec<i64> = (0..values.len()).map(|index| i64::decode(&line, &bytes, index)).collect();
            assert_eq!(decoded, values);
        }
    }

    #[test]
    fn even_steps_take_no_bytes_and_jitter_few() {
        let width = |jitter: i64| {
            let times: Vec<i64> =
                (0..999).map(|row| 1_766_000_000_000_000_000 + row * 1_000_000 + row % 2 * jitter).collect();
            i64::encode(&times).0.width
        };
        assert_eq!([0, 50_000].map(width), [0, 2]);
    }
}

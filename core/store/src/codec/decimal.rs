//! Measurements. Logs write few digits, and those fit in two or three bytes as whole numbers of steps.

use serde::{Deserialize, Serialize};

use super::{Cell, pack, unpack, width_for};
use crate::Column;

const MAX_DECIMALS: usize = 15;
/// Adding this rounds a smaller float to a whole number, which then stands in the sum's last bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
const MAX_STEPS: f64 = (1_u64 << 48) as f64;
const HOLE: u64 = 0;
const MINUS_ZERO: u64 = 1;
const MIN_CODE: u64 = 2;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Header {
    /// Without a scale, a code is its value's own bits.
    scale: Option<Scale>,
    width: usize,
    holes: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Scale {
    steps_in_one: f64,
    /// What is added to a code to give its steps.
    origin: i64,
}

fn steps(value: f64, steps_in_one: f64) -> i64 {
    (value * steps_in_one + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

impl Scale {
    /// The coarsest steps that give each of `values` back exactly, and the bytes that a code then needs.
    #[expect(clippy::float_cmp, reason = "only the very same value will do")]
    fn fitting(values: &[f64]) -> Option<(Self, usize)> {
        let widen = |extent, &value: &f64| crate::pyramid::union(extent, [value; 2]);
        let [min, max] = values.iter().fold([MAX_STEPS, -MAX_STEPS], widen);
        // Within a batch there is no early exit, so that it is checked with vector instructions.
        let is_exact = |scale: f64| {
            let comes_back = |value: f64| ((value * scale + ROUNDER - ROUNDER) / scale == value) | value.is_nan();
            values.chunks(64).all(|batch| batch.iter().fold(true, |all, &value| all & comes_back(value)))
        };
        let scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(MAX_DECIMALS + 1);
        let steps_in_one =
            scales.take_while(|scale| max.max(-min) * scale < MAX_STEPS).find(|&scale| is_exact(scale))?;
        let [min, max] = [min.min(max), max].map(|value| steps(value, steps_in_one));
        Some((Self { steps_in_one, origin: min - MIN_CODE.cast_signed() }, width_for(max.abs_diff(min) + MIN_CODE)))
    }

    fn code(self, value: f64) -> u64 {
        if value.is_nan() {
            HOLE
        } else if value.to_bits() == (-0.0_f64).to_bits() {
            MINUS_ZERO
        } else {
            steps(value, self.steps_in_one).abs_diff(self.origin)
        }
    }

    #[inline]
    fn value(self, code: u64) -> f64 {
        match code {
            HOLE => f64::NAN,
            MINUS_ZERO => -0.0,
            _ => self.origin.wrapping_add_unsigned(code) as f64 / self.steps_in_one,
        }
    }
}

impl Cell for f64 {
    type Header = Header;

    fn encode(values: &[Self]) -> (Header, Vec<u8>) {
        let holes = values.iter().filter(|value| value.is_nan()).count();
        match Scale::fitting(values) {
            Some((scale, width)) => (
                Header { scale: Some(scale), width, holes },
                pack(values.iter().map(|&value| scale.code(value)), width),
            ),
            None => (Header { scale: None, width: 8, holes }, pack(values.iter().map(|value| value.to_bits()), 8)),
        }
    }

    #[inline]
    fn decode(header: &Header, bytes: &[u8], index: usize) -> Self {
        let code = unpack(bytes, header.width, index);
        header.scale.map_or(Self::from_bits(code), |scale| scale.value(code))
    }

    fn hole() -> Self {
        Self::NAN
    }
}

impl Column<f64> {
    /// How many rows are NaN. No page is read for it.
    pub fn holes(&self) -> usize {
        self.headers().map(|header| header.holes).sum::<usize>() + self.tail().iter().filter(|row| row.is_nan()).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_value_comes_back_to_the_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let odd = [f64::NAN, -0.0, 0.0, 1e300, -5e-324, MAX_STEPS, -MAX_STEPS, f64::INFINITY, 0.1 + 0.2];
        let bits = |value: f64| (!value.is_nan()).then_some(value.to_bits());
        for _ in 0..2000 {
            let reach = 1_i64 << rng.u8(..56);
            let (decimals, oddness) = (rng.u8(..18), rng.usize(1..=odd.len()));
            let centre = rng.i64(-reach..=reach) * rng.i64(0..3);
            let value = |_| match rng.u8(..12) {
                0 => odd[rng.usize(..oddness)],
                _ => format!("{}e-{decimals}", centre + rng.i64(-reach..=reach)).parse().unwrap(),
            };
            let values: Vec<f64> = (0..20).map(value).collect();
            let (header, bytes) = f64::encode(&values);
            for (index, &value) in values.iter().enumerate() {
                assert_eq!(bits(f64::decode(&header, &bytes, index)), bits(value), "row {index} of {values:?}");
            }
            assert_eq!(header.holes, values.iter().filter(|value| value.is_nan()).count());
        }
    }

    #[test]
    fn few_digits_take_few_bytes() {
        let width = |values: &[f64]| f64::encode(values).0.width;
        assert_eq!(width(&[f64::NAN; 3]), 1);
        assert_eq!(width(&[9.81, f64::NAN, -0.0, -156.9]), 2);
        assert_eq!(width(&[47.123_456_7, 47.2]), 3);
        assert_eq!(width(&[1.0 / 3.0]), 8);
    }
}

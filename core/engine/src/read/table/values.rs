//! A column of numbers, packed without loss. Logs write few digits, and those fit in two or three bytes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

const CHUNK_ROWS: usize = 1 << 15;
const MOST_DECIMALS: usize = 15;
/// Adding this rounds a smaller float to a whole number, which then stands in the sum's last bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;
const MOST_STEPS: f64 = (1_u64 << 48) as f64;
const HOLE: u64 = 0;
const MINUS_ZERO: u64 = 1;
const LEAST_CODE: u64 = 2;

/// Spells values as whole numbers of steps.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Decimals {
    steps_in_one: f64,
    /// What is added to a code to give its steps.
    origin: i64,
}

impl Decimals {
    /// The coarsest steps that give each of `values` back exactly, and the bytes that a code then needs.
    #[expect(clippy::float_cmp, reason = "only the very same value will do")]
    fn fitting(values: &[f64]) -> Option<(Self, usize)> {
        let widen = |[least, most]: [f64; 2], &value: &f64| crate::pyramid::join([least, most], [value; 2]);
        let [least, most] = values.iter().fold([MOST_STEPS, -MOST_STEPS], widen);
        let is_exact =
            |scale: f64| values.iter().all(|&value| steps(value, scale) as f64 / scale == value || value.is_nan());
        let scales = std::iter::successors(Some(1.0), |scale| Some(scale * 10.0)).take(MOST_DECIMALS + 1);
        let steps_in_one =
            scales.take_while(|scale| most.max(-least) * scale < MOST_STEPS).find(|&scale| is_exact(scale))?;
        let [least, most] = [least.min(most), most].map(|value| steps(value, steps_in_one));
        let bits = (most.abs_diff(least) + LEAST_CODE).ilog2() as usize + 1;
        Some((Self { steps_in_one, origin: least - LEAST_CODE.cast_signed() }, bits.div_ceil(8)))
    }

    fn code(self, value: f64) -> u64 {
        match value {
            _ if value.is_nan() => HOLE,
            _ if value.to_bits() == (-0.0_f64).to_bits() => MINUS_ZERO,
            _ => steps(value, self.steps_in_one).abs_diff(self.origin),
        }
    }

    fn value(self, code: u64) -> f64 {
        match code {
            HOLE => f64::NAN,
            MINUS_ZERO => -0.0,
            _ => self.origin.wrapping_add_unsigned(code) as f64 / self.steps_in_one,
        }
    }
}

fn steps(value: f64, steps_in_one: f64) -> i64 {
    (value * steps_in_one + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits()).cast_signed()
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Chunk {
    rows: Range<usize>,
    holes: usize,
    /// Without them, a code is its value's own bits.
    decimals: Option<Decimals>,
    code_bytes: usize,
    /// Padded, so that eight bytes can be taken at any code.
    #[serde(with = "serde_bytes")]
    codes: Vec<u8>,
}

impl Chunk {
    fn new(first_row: usize, values: &[f64]) -> Self {
        let (decimals, code_bytes) = Decimals::fitting(values).map_or((None, 8), |(own, bytes)| (Some(own), bytes));
        let (mut codes, mut holes) = (vec![0; values.len() * code_bytes + 8], 0);
        for (at, &value) in (0..).step_by(code_bytes).zip(values) {
            let code = decimals.map_or(value.to_bits(), |decimals| decimals.code(value));
            codes[at..at + 8].copy_from_slice(&code.to_le_bytes());
            holes += usize::from(value.is_nan());
        }
        Self { rows: first_row..first_row + values.len(), holes, decimals, code_bytes, codes }
    }

    /// Of those of `rows` that it holds.
    fn values(&self, rows: &Range<usize>) -> impl Iterator<Item = f64> + use<'_> {
        let own = rows.start.saturating_sub(self.rows.start)..rows.end.min(self.rows.end) - self.rows.start;
        let (decimals, mask) = (self.decimals, u64::MAX >> (64 - 8 * self.code_bytes));
        let codes = &self.codes[own.start * self.code_bytes..];
        codes.array_windows().step_by(self.code_bytes).take(own.len()).map(move |&bytes| {
            let code = u64::from_le_bytes(bytes) & mask;
            decimals.map_or(f64::from_bits(code), |decimals| decimals.value(code))
        })
    }
}

/// One number for each row. NaN is a hole.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Values {
    chunks: Vec<Chunk>,
    /// Those after the last chunk. The newest stays here until [`Self::pack`], so that it can be taken back.
    loose: Vec<f64>,
}

impl Values {
    fn packed_rows(&self) -> usize {
        self.chunks.last().map_or(0, |last| last.rows.end)
    }

    pub fn rows(&self) -> Range<usize> {
        0..self.packed_rows() + self.loose.len()
    }

    pub(super) fn holes(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.holes).sum::<usize>()
            + self.loose.iter().filter(|value| value.is_nan()).count()
    }

    /// A row past the last is a hole.
    pub fn at(&self, row: usize) -> f64 {
        self.within(row..row + 1).next().unwrap_or(f64::NAN)
    }

    pub fn all(&self) -> impl Iterator<Item = f64> {
        self.within(self.rows())
    }

    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = f64> {
        let loose = rows.start.saturating_sub(self.packed_rows())..rows.end.saturating_sub(self.packed_rows());
        let chunks = &self.chunks[self.chunks.partition_point(|chunk| chunk.rows.end <= rows.start)..];
        let chunks = chunks.iter().take_while(move |chunk| chunk.rows.start < rows.end);
        chunks
            .flat_map(move |chunk| chunk.values(&rows))
            .chain(self.loose.iter().take(loose.end).skip(loose.start).copied())
    }

    #[inline]
    pub(super) fn push(&mut self, value: f64) {
        if self.loose.len() == CHUNK_ROWS {
            self.pack();
        }
        self.loose.push(value);
    }

    pub(super) fn reserve(&mut self, rows: usize) {
        self.loose.reserve(rows.min(CHUNK_ROWS));
    }

    /// Adds holes, or takes back the newest value.
    pub(super) fn resize(&mut self, rows: usize) {
        self.loose.truncate(rows - self.packed_rows());
        (self.rows().end..rows).for_each(|_| self.push(f64::NAN));
    }

    pub(super) fn pack(&mut self) {
        let loose = std::mem::take(&mut self.loose);
        if !loose.is_empty() {
            self.chunks.push(Chunk::new(self.packed_rows(), &loose));
        }
    }

    pub(super) fn append(&mut self, later: Self) {
        self.pack();
        let before = self.packed_rows();
        let moved = |chunk: Chunk| Chunk { rows: before + chunk.rows.start..before + chunk.rows.end, ..chunk };
        self.chunks.extend(later.chunks.into_iter().map(moved));
        self.loose = later.loose;
    }
}

impl FromIterator<f64> for Values {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut packed = Self::default();
        values.into_iter().for_each(|value| packed.push(value));
        packed.pack();
        packed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bits(values: impl Iterator<Item = f64>) -> Vec<Option<u64>> {
        values.map(|value| (!value.is_nan()).then_some(value.to_bits())).collect()
    }

    #[test]
    fn every_value_comes_back_to_the_bit() {
        let mut rng = fastrand::Rng::with_seed(1);
        let odd = [f64::NAN, -0.0, 0.0, 1e300, -5e-324, MOST_STEPS, -MOST_STEPS, f64::INFINITY, 0.1 + 0.2];
        let (mut packed, mut plain) = (Values::default(), Vec::new());
        for _ in 0..2000 {
            let (reach, decimals, oddness) = (1_i64 << rng.u8(..56), rng.u8(..18), rng.usize(1..=odd.len()));
            let (centre, length) = (rng.i64(-reach..=reach) * rng.i64(0..3), rng.usize(..40));
            let value = |_| match rng.u8(..12) {
                0 => odd[rng.usize(..oddness)],
                _ => format!("{}e-{decimals}", centre + rng.i64(-reach..=reach)).parse().unwrap(),
            };
            let part: Vec<f64> = (0..length).map(value).collect();
            packed.append(part.iter().copied().collect());
            plain.extend(part);
        }
        for value in (0..2 * CHUNK_ROWS).map(|row| row as f64) {
            packed.push(0.5);
            packed.resize(plain.len());
            packed.push(value);
            plain.push(value);
        }
        assert!(bits(packed.all()) == bits(plain.iter().copied()));
        assert_eq!(packed.holes(), plain.iter().filter(|value| value.is_nan()).count());
        for _ in 0..2000 {
            let start = rng.usize(..plain.len());
            let rows = start..rng.usize(start..=plain.len().min(start + 100));
            assert_eq!(bits(packed.within(rows.clone())), bits(plain[rows].iter().copied()));
        }
        assert!(packed.at(plain.len()).is_nan());
    }

    #[test]
    fn few_digits_take_few_bytes() {
        let bytes = |values: &[f64]| Chunk::new(0, values).code_bytes;
        assert_eq!(bytes(&[f64::NAN; 3]), 1);
        assert_eq!(bytes(&[9.81, f64::NAN, -0.0, -156.9]), 2);
        assert_eq!(bytes(&[47.123_456_7, 47.2]), 3);
        assert_eq!(bytes(&[1.0 / 3.0]), 8);
    }
}

//! Normalised cross-correlation of two evenly sampled signals, by FFT.

use std::sync::Arc;

use realfft::num_complex::Complex32;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

use super::signal::{Grid, count};

pub(super) type Spectrum = Vec<Complex32>;

/// The forward and the inverse transform of one length.
pub(super) struct Fft {
    forward: Arc<dyn RealToComplex<f32>>,
    inverse: Arc<dyn ComplexToReal<f32>>,
}

impl Fft {
    pub fn new(least: usize) -> Self {
        let power = least.max(8).next_power_of_two();
        let len = if power / 4 * 3 >= least { power / 4 * 3 } else { power };
        let mut planner = RealFftPlanner::new();
        Self { forward: planner.plan_fft_forward(len), inverse: planner.plan_fft_inverse(len) }
    }

    pub fn len(&self) -> usize {
        self.forward.len()
    }

    /// The spectrum of `values`, padded with zeros.
    pub fn spectrum(&self, values: impl IntoIterator<Item = f32>) -> Spectrum {
        let (mut input, mut output) = (self.forward.make_input_vec(), self.forward.make_output_vec());
        input.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
        self.forward.process(&mut input, &mut output).expect("the buffers are the plan's own");
        output
    }

    pub fn values(&self, spectrum: impl Iterator<Item = Complex32>) -> Vec<f32> {
        let scale = 1.0 / self.len() as f32;
        let (mut input, mut output): (Spectrum, _) =
            (spectrum.map(|bin| bin * scale).collect(), self.inverse.make_output_vec());
        // It only complains of rounding in the two bins that must be real, and works all the same.
        self.inverse.process(&mut input, &mut output).ok();
        output
    }

    /// At each lag, the sum of `a[n + lag] * b[n]`. Negative lags wrap around.
    pub fn cross(&self, a: &Spectrum, b: &Spectrum) -> Vec<f32> {
        self.values(a.iter().zip(b).map(|(a, b)| a * b.conj()))
    }
}

/// The place of a peak between its neighbours, by a parabola through the three.
pub(super) fn refined_peak(values: &[f32], peak: usize) -> f64 {
    let Some(&[left, middle, right]) = peak.checked_sub(1).and_then(|first| values.get(first..=peak + 1)) else {
        return peak as f64;
    };
    let shift = f64::from(0.5 * (left - right) / (left - 2.0 * middle + right));
    peak as f64 + if shift.abs() <= 1.0 { shift } else { 0.0 }
}

pub(super) fn highest(values: &[f32], among: impl Iterator<Item = usize>) -> Option<usize> {
    among.max_by(|&a, &b| values[a].total_cmp(&values[b]))
}

/// An offset, added to a time of `b`, gives that of `a`.
pub(super) struct Curve {
    first_offset: f64,
    pub step: f64,
    /// At most one. For vectors it does not depend on how either is turned.
    pub likeness: Vec<f32>,
    /// In cells.
    pub overlap: Vec<f32>,
}

/// The sums of the products of each channel of `a` with each of `b`, over cells that lie together.
pub(super) fn products<'a>(
    a: &'a Grid,
    b: &'a Grid,
    [from_a, from_b]: [usize; 2],
    cells: usize,
) -> impl Iterator<Item = f32> + 'a {
    let sum = move |a: &Vec<f32>, b: &Vec<f32>| {
        a[from_a..].iter().zip(&b[from_b..]).take(cells).map(|(a, b)| f64::from(a * b)).sum()
    };
    a.channels.iter().flat_map(move |a| b.channels.iter().map(move |b| super::signal::narrow(sum(a, b))))
}

fn energies(grid: &Grid) -> Vec<f32> {
    (0..grid.len()).map(|cell| grid.channels.iter().map(|values| values[cell].powi(2)).sum()).collect()
}

impl Curve {
    pub fn of(a: &Grid, b: &Grid, has_sign: bool) -> Self {
        let lags = (a.len() + b.len()).saturating_sub(1);
        let fft = Fft::new(a.len() + b.len());
        let spectrum = |values: &Vec<f32>| fft.spectrum(values.iter().copied());
        let cross = |own: &Spectrum, other: &Spectrum| {
            let mut values = fft.cross(own, other);
            values.rotate_right(b.len().saturating_sub(1));
            values.truncate(lags);
            values
        };
        let (mut likeness, others) = (vec![0.0; lags], b.channels.iter().map(spectrum).collect::<Vec<_>>());
        for own in a.channels.iter().map(spectrum) {
            for other in &others {
                for (sum, product) in likeness.iter_mut().zip(cross(&own, other)) {
                    *sum += if has_sign { product.max(0.0) } else { product }.powi(2);
                }
            }
        }
        let [(present_a, energy_a, mean_a, spread_a), (present_b, energy_b, mean_b, spread_b)] = [a, b].map(|grid| {
            let energy = energies(grid);
            let total = energy.iter().map(|&each| f64::from(each)).sum::<f64>().max(1e-20);
            let own: f64 = products(grid, grid, [0, 0], grid.len()).map(|each| f64::from(each).powi(2)).sum();
            let [mean, spread] = [total / grid.len() as f64, own.sqrt() / total].map(super::signal::narrow);
            (spectrum(&grid.present), spectrum(&energy), mean, spread)
        });
        let (overlap, in_a, in_b) =
            (cross(&present_a, &present_b), cross(&energy_a, &present_b), cross(&present_a, &energy_b));
        for (lag, value) in likeness.iter_mut().enumerate() {
            // A stretch in which next to nothing happens is like no other.
            let energy = |sum: f32, mean: f32| sum.max(0.05 * mean * overlap[lag].max(1.0));
            let share = *value / (energy(in_a[lag], mean_a) * energy(in_b[lag], mean_b) * spread_a * spread_b);
            *value = if share.is_finite() { share.sqrt().min(1.0) } else { 0.0 };
        }
        Self { first_offset: a.start - b.time_of(b.len() as f64 - 1.0), step: a.step, likeness, overlap }
    }

    pub fn offset_of(&self, lag: f64) -> f64 {
        self.first_offset + lag * self.step
    }

    pub fn lag_of(&self, offset: f64) -> usize {
        count((offset - self.first_offset) / self.step + 0.5)
    }

    /// Likeness weighed by its overlap, so that chance gives about the same at every offset.
    pub fn scores(&self, least_overlap: f32) -> Vec<f32> {
        let score = |(&likeness, &overlap): (&f32, &f32)| {
            if overlap < least_overlap { 0.0 } else { strength(likeness) * overlap.sqrt() }
        };
        self.likeness.iter().zip(&self.overlap).map(score).collect()
    }
}

/// Fisher's transform: a likeness of 0.99 says far more than one of 0.9.
pub(super) fn strength(likeness: f32) -> f32 {
    (0.99 * likeness).atanh()
}

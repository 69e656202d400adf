//! A Lanczos filter that gives a sound's value between its samples. Playback and training sets both use it.

use std::f32::consts::PI;
use std::ops::Range;
use std::sync::LazyLock;

const LOBES: usize = 8;
const STEPS_PER_LOBE: usize = 1024;

/// One side of the kernel.
static KERNEL: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let sinc = |x: f32| if x == 0.0 { 1.0 } else { (PI * x).sin() / (PI * x) };
    let distances = (0..LOBES * STEPS_PER_LOBE).map(|step| step as f32 / STEPS_PER_LOBE as f32);
    distances.map(|x| sinc(x) * sinc(x / LOBES as f32)).collect()
});

/// The samples around a position, and their weights.
pub(crate) struct Taps {
    pub samples: Range<usize>,
    position: f64,
    steps_per_sample: f64,
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the casts to an index saturate")]
impl Taps {
    /// `step` is how many samples lie between two outputs. Over 1, the filter widens so that nothing aliases.
    /// No sample outside `run` is used, so a hole stays one.
    pub fn around(position: f64, step: f64, run: Range<usize>) -> Self {
        let position = position.min((run.end - 1) as f64).max(run.start as f64);
        let reach = LOBES as f64 * step.max(1.0);
        let samples =
            ((position - reach).ceil() as usize).max(run.start)..((position + reach) as usize + 1).min(run.end);
        Self { samples, position, steps_per_sample: STEPS_PER_LOBE as f64 / step.max(1.0) }
    }

    /// The weighted mean of `value`, which gives the channels of a sample.
    pub fn apply<const CHANNELS: usize>(&self, value: impl Fn(usize) -> [f32; CHANNELS]) -> [f32; CHANNELS] {
        let mut sums = [0.0; CHANNELS];
        let mut weights = 0.0;
        for sample in self.samples.clone() {
            let step = ((sample as f64 - self.position).abs() * self.steps_per_sample + 0.5) as usize;
            let weight = KERNEL.get(step).copied().unwrap_or(0.0);
            for (sum, channel) in sums.iter_mut().zip(value(sample)) {
                *sum += weight * channel;
            }
            weights += weight;
        }
        sums.map(|sum| sum / weights)
    }
}

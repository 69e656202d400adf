//! How long frames waited, without keeping each wait.

use crate::Delta;

/// The bits of a latency that tell its bin, so that a bin is at most 0.2% wide.
const PRECISION: u32 = 9;

/// The spread of some latencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Percentiles {
    /// The median.
    pub p50: Delta,
    /// 99 frames in 100 waited no longer.
    pub p99: Delta,
    /// The longest.
    pub max: Delta,
}

/// A histogram of latencies. Each percentile is one that occurred, at most 0.2% or 1 µs above the true one.
#[derive(Clone, Debug, Default)]
pub struct Latencies {
    /// The number of frames in each bin, and the longest latency among them.
    bins: Vec<(usize, Delta)>,
}

impl Latencies {
    #[inline]
    pub(crate) fn add(&mut self, latency: Delta, frames: usize) {
        let micros = latency.whole_steps(Delta::nanos(1024));
        let shift = (micros | 1).ilog2().saturating_sub(PRECISION);
        self.add_to(((shift as usize) << PRECISION) + (micros >> shift), frames, latency);
    }

    #[inline]
    fn add_to(&mut self, bin: usize, frames: usize, latency: Delta) {
        if bin >= self.bins.len() {
            self.bins.resize(bin + 1, (0, Delta::ZERO));
        }
        let (count, longest) = &mut self.bins[bin];
        *count += frames;
        *longest = latency.max(*longest);
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: &Self) {
        for (bin, &(frames, longest)) in other.bins.iter().enumerate().rev() {
            self.add_to(bin, frames, longest);
        }
    }

    /// `None` if no frame came in time.
    pub fn percentiles(&self) -> Option<Percentiles> {
        let total: usize = self.bins.iter().map(|&(frames, _)| frames).sum();
        let at = |percent: usize| {
            let mut seen = 0;
            self.bins.iter().find_map(|&(frames, longest)| {
                seen += frames;
                (frames > 0 && seen * 100 >= total * percent).then_some(longest)
            })
        };
        Some(Percentiles { p50: at(50)?, p99: at(99)?, max: at(100)? })
    }
}

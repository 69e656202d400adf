//! How evenly a stream's frames are spaced.

use crate::statistics::{mean, median, nearest_count, probes};
use crate::{Delta, Timing};

const BINS_PER_PERIOD: usize = 20;
const PERIODS_SHOWN: usize = 3;

/// The spread of the intervals between a stream's frames.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct IntervalSummary {
    /// The root mean square of interval less period, gaps aside; `None` if the stream is irregular.
    pub jitter: Option<Delta>,
    /// The width of a bin. Bin `i` is centred on `i` widths.
    pub bin_width: Delta,
    /// How many intervals fall in each bin. The last also holds all longer ones.
    pub histogram: Vec<usize>,
}

impl IntervalSummary {
    /// `None` for sound, whose samples have no stamps of their own, and for fewer than two frames.
    pub fn of(timing: &Timing) -> Option<Self> {
        if timing.len() < 2 || !timing.sample_runs().is_empty() {
            return None;
        }
        let interval_ns = |frame: usize| (timing.time_of(frame + 1) - timing.time_of(frame)).as_nanos_f64();
        let sampled = probes(timing.len() - 1, 50_000);
        let usual_ns = timing.rate_hz().map_or_else(|| median(sampled.clone().map(interval_ns)), |rate| 1e9 / rate);
        let bin_ns = (usual_ns / BINS_PER_PERIOD as f64).max(1.0);
        let last_bin = BINS_PER_PERIOD * PERIODS_SHOWN;
        let mut histogram = vec![0; last_bin + 1];
        for frame in 0..timing.len() - 1 {
            histogram[nearest_count(interval_ns(frame) / bin_ns).min(last_bin)] += 1;
        }
        let squared_error = |frame: usize| {
            let next = timing.time_of(frame + 1);
            let is_fault = timing.gaps().binary_search_by_key(&next, |gap| gap.span.end).is_ok()
                || timing.duplicates().binary_search(&(frame + 1)).is_ok();
            let period = timing.period_at(timing.time_of(frame)).filter(|_| !is_fault)?;
            Some((interval_ns(frame) - period.as_nanos_f64()).powi(2))
        };
        let jitter = timing.rate_hz().map(|_| Delta::from_nanos_f64(mean(sampled.filter_map(squared_error)).sqrt()));
        Some(Self { jitter, bin_width: Delta::from_nanos_f64(bin_ns), histogram })
    }
}

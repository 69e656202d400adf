//! What a batch costs, and how many consumers keep up with a load.

use crate::Delta;
use crate::statistics::nearest_count;

/// With a smaller fixed share in a lone frame's cost, batching saves too little to be worth its latency.
const MIN_FIXED_SHARE: f64 = 0.3;

/// A pipeline that hands batches of frames to consumers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Batching {
    /// How many sources send frames.
    pub sources: usize,
    /// The frames a second that are taken from each.
    pub rate_hz: f64,
    /// The size of a frame.
    pub frame_bytes: usize,
    /// The frames in a batch, which is one entry of the queue.
    pub batch_size: usize,
    /// How long a consumer takes over a batch, if that is known.
    pub batch_time: Option<Delta>,
    /// The part of that which does not depend on the batch's size, if that is known.
    pub fixed_cost: Option<Delta>,
    /// How far the consumers may fall behind.
    pub tolerated_delay: Delta,
    /// The factor of spare consumers, commonly 1.5 to 2.
    pub margin: f64,
}

impl Default for Batching {
    fn default() -> Self {
        Self {
            sources: 1,
            rate_hz: 1.0,
            frame_bytes: 0,
            batch_size: 1,
            batch_time: None,
            fixed_cost: None,
            tolerated_delay: Delta::seconds(5),
            margin: 1.5,
        }
    }
}

/// What follows from a [`Batching`]. A figure is `None` where an input that it needs is unknown.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Window, watermark and batch time together.
    pub latency: Delta,
    /// The fixed cost over the batch size, plus a frame's own cost.
    pub frame_cost: Option<Delta>,
    /// The share of the fixed cost in handling one frame alone.
    pub fixed_share: Option<f64>,
    /// Whether that share is at least 30%.
    pub batching_pays: Option<bool>,
    /// Frames a second from all sources.
    pub load_hz: f64,
    /// Frames a second that one consumer handles.
    pub consumer_hz: Option<f64>,
    /// The consumers that just keep up.
    pub consumers: Option<usize>,
    /// Those that keep up with the margin to spare.
    pub consumers_with_margin: Option<usize>,
    /// The frames that arrive in the tolerated delay.
    pub backlog_frames: usize,
    /// The same in batches.
    pub backlog_entries: usize,
    /// The same in bytes.
    pub backlog_bytes: usize,
}

/// Rounds up, but not for the dust that division leaves on a whole number.
fn at_least(count: f64) -> usize {
    nearest_count((count * (1.0 - 1e-9)).ceil())
}

impl Batching {
    /// The figures for a pipeline with that window and watermark.
    pub fn estimate(&self, window: Delta, watermark: Delta) -> Estimate {
        let size = self.batch_size.max(1);
        let load_hz = self.sources as f64 * self.rate_hz;
        let batch_time = self.batch_time.filter(|&time| time > Delta::ZERO);
        let consumer_hz = batch_time.map(|time| size as f64 / time.as_seconds_f64());
        let fixed_share = batch_time.zip(self.fixed_cost).map(|(time, fixed)| {
            let fixed = fixed.clamp(Delta::ZERO, time);
            fixed.as_nanos_f64() / (fixed.as_nanos_f64() + (time - fixed).as_nanos_f64() / size as f64)
        });
        let backlog_frames = at_least(load_hz * self.tolerated_delay.as_seconds_f64());
        Estimate {
            latency: window + watermark + batch_time.unwrap_or_default(),
            frame_cost: batch_time.map(|time| time.scaled(1, size)),
            fixed_share,
            batching_pays: fixed_share.map(|share| share >= MIN_FIXED_SHARE),
            load_hz,
            consumer_hz,
            consumers: consumer_hz.map(|rate| at_least(load_hz / rate)),
            consumers_with_margin: consumer_hz.map(|rate| at_least(load_hz / rate * self.margin)),
            backlog_frames,
            backlog_entries: backlog_frames.div_ceil(size),
            backlog_bytes: backlog_frames.saturating_mul(self.frame_bytes),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thirty_two_cameras_need_three_consumers() {
        let batch_time = Some(Delta::millis(300));
        let batching = Batching { sources: 32, rate_hz: 5.0, batch_size: 16, batch_time, ..Batching::default() };
        let estimate = batching.estimate(Delta::millis(100), Delta::millis(30));
        assert_eq!((estimate.consumers, estimate.consumers_with_margin), (Some(3), Some(5)));
        assert_eq!((estimate.backlog_frames, estimate.backlog_entries), (800, 50));
        assert_eq!((estimate.load_hz.to_string(), estimate.latency), ("160".to_owned(), Delta::millis(430)));
        let pays = |fixed| {
            Batching { fixed_cost: Some(Delta::millis(fixed)), ..batching }
                .estimate(Delta::ZERO, Delta::ZERO)
                .batching_pays
        };
        assert_eq!((pays(5), pays(10)), (Some(false), Some(true)));
    }
}

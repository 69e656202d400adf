//! Gaps in a stream that keeps no schedule: it stops for far longer than it ever does.

use super::interval;
use crate::statistics::{mean, median, nearest_count, probes, quantile};
use crate::{Delta, Gap, Span, Time};

const MIN_INTERVALS: usize = 50;
/// A stop is this many times the longest interval that is usual.
const STOP_RATIO: f64 = 10.0;
const SHORTEST_STOP: Delta = Delta::SECOND;
/// A stream whose long intervals are over this many times its median rests by nature, as a screen recording does.
const MAX_SPREAD: f64 = 25.0;

pub(super) fn find(times: &[Time]) -> Vec<Gap> {
    let count = times.len().saturating_sub(1);
    let intervals = probes(count, 4000).map(|index| interval(times, index));
    let long_ns = quantile(intervals.clone(), 0.98);
    if count < MIN_INTERVALS || long_ns > MAX_SPREAD * median(intervals.clone()) {
        return Vec::new();
    }
    let stop_ns = (STOP_RATIO * long_ns).max(SHORTEST_STOP.as_nanos_f64());
    let usual_ns = mean(intervals.filter(|&own| own < stop_ns)).max(1.0);
    let gap = |index: usize| Gap {
        span: Span::new(times[index] + Delta::from_nanos_f64(usual_ns), times[index + 1]),
        count: nearest_count(interval(times, index) / usual_ns) - 1,
    };
    (0..count).filter(|&index| interval(times, index) > stop_ns).map(gap).collect()
}

//! The watermark that a stream needs wherever the windows begin.
//!
//! A frame is late if a window ends soon after its time. How often that happens in one recording is luck: a lidar
//! that is stamped just after each boundary may be in time at a watermark that fails the next run's every scan.

use super::{Arrivals, LateCurve};
use crate::assemble::CloseRule;
use crate::{Delta, Time};

const STEP: Delta = Delta::millis(1);
/// Longer lags share the last bin of the estimate.
const MAX_BINS: usize = 100_000;

/// Frames that are late if a window ends after their `time`, and no later than their `lag` less the watermark after it.
#[derive(Clone, Copy)]
struct Risk {
    time: Time,
    lag: Delta,
    frames: usize,
}

/// Gives `take` each delivery. Closing by bounds, it lags behind its own stream's newest frame, and else behind the clock.
fn each_risk(arrivals: &Arrivals, close: CloseRule, mut take: impl FnMut(Risk)) {
    let mut give = |delivery: usize, reached: Time| {
        let time = arrivals.time_of(delivery);
        take(Risk { time, lag: reached - time, frames: arrivals.frames_of(delivery).len() });
    };
    if close == CloseRule::Clock {
        return arrivals.arrived().for_each(|(delivery, arrival)| give(delivery, arrival));
    }
    let (mut order, mut newest) = (arrivals.arrived().collect::<Vec<_>>(), 0);
    order.sort_by_key(|&(_, arrival)| arrival);
    for (delivery, _) in order {
        newest = newest.max(delivery);
        if newest > delivery {
            give(delivery, arrivals.last_time_of(newest));
        }
    }
}

/// The most frames that are late at any phase of windows which end every `period`.
fn most_late(risks: &[Risk], watermark: Delta, period: Option<Delta>) -> usize {
    let (mut always, mut edges) = (0, Vec::new());
    for risk in risks.iter().filter(|risk| risk.lag > watermark) {
        let reach = (risk.lag - watermark).as_nanos();
        match period.map(Delta::as_nanos).filter(|&period| reach < period) {
            None => always += risk.frames,
            // The phases at which it is late are an arc on the circle of one period.
            Some(period) => {
                let (start, frames) = ((risk.time.as_nanos() + 1).rem_euclid(period), risk.frames.cast_signed());
                always += if start + reach > period { risk.frames } else { 0 };
                edges.extend([(start, frames), ((start + reach - 1) % period + 1, -frames)]);
            }
        }
    }
    edges.sort_unstable();
    let counts = edges.iter().scan(always, |late, &(_, change)| {
        *late = late.saturating_add_signed(change);
        Some(*late)
    });
    counts.fold(always, usize::max)
}

/// A watermark in steps, below which too many frames are late even on average over the phases.
fn lower_bound(arrivals: &Arrivals, close: CloseRule, period: Option<Delta>, allows: impl Fn(usize) -> bool) -> usize {
    let mut bins: Vec<usize> = Vec::new();
    each_risk(arrivals, close, |risk| {
        let bin = risk.lag.whole_steps(STEP).min(MAX_BINS);
        bins.resize(bins.len().max(bin + 1), 0);
        bins[bin] += risk.frames;
    });
    let period = period.map_or(1, |period| period.whole_steps(STEP) + 1);
    let mean = |watermark: usize| {
        bins.iter().skip(watermark).zip(0..).map(|(frames, reach)| frames * period.min(reach)).sum::<usize>() / period
    };
    first_that(0..bins.len(), |watermark| allows(mean(watermark)))
}

/// The first of `range` from which on `holds` is true, or else its end.
fn first_that(mut range: std::ops::Range<usize>, holds: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if holds(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}

impl Arrivals {
    /// The smallest watermark in whole milliseconds at which at most that `share` of the frames is late, at every phase
    /// of windows that end every `period`. Without a period, a window may end just after any frame.
    ///
    /// It leaves out what only a replay can tell: limits on the buffer, heartbeats and idle timeouts. Closing by
    /// bounds, it counts on no other stream to hold a window open. A block of sound is late as a whole.
    pub fn watermark_at_any_phase(&self, close: CloseRule, period: Option<Delta>, share: f64) -> Delta {
        let period = period.filter(|&period| period > Delta::ZERO);
        let allows = |late| LateCurve::meets(late, self.stream().timing().len(), share);
        let least = lower_bound(self, close, period, allows);
        let mut risks = Vec::new();
        each_risk(self, close, |risk| risks.extend((risk.lag > STEP * least).then_some(risk)));
        let beyond = risks.iter().map(|risk| risk.lag.whole_steps(STEP) + 1).max().unwrap_or(least);
        STEP * first_that(least..beyond, |steps| allows(most_late(&risks, STEP * steps, period)))
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Stream, StreamKind, inspect};

    #[test]
    fn it_is_the_smallest_that_holds_at_every_phase() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let step = rng.i64(1..60);
            let window = rng.i64(1..80);
            let share = f64::from(rng.u8(0..20)) / 100.0;
            let (least, spread) = (rng.i64(0..120), rng.i64(1..50));
            let rows: Vec<_> = (0..100).map(|row| (row * step, row * step + least + rng.i64(0..spread))).collect();
            let time = |millis| Time::ZERO + Delta::millis(millis);
            let timing = Arc::new(inspect::irregular(rows.iter().map(|row| time(row.0)).collect()));
            let arrivals: Vec<Time> = rows.iter().map(|row| time(row.1)).collect();
            let arrivals = Arrivals::recorded(&Stream::new("a", StreamKind::Sensor, timing), &arrivals);
            let holds = |watermark: i64| {
                (0..window).all(|phase| {
                    let is_late = |(own, arrival): &&(i64, i64)| {
                        *arrival >= ((own + phase) / window + 1) * window - phase + watermark
                    };
                    LateCurve::meets(rows.iter().filter(is_late).count(), 100, share)
                })
            };
            let found = arrivals.watermark_at_any_phase(CloseRule::Clock, Some(Delta::millis(window)), share);
            assert_eq!(Some(found), (0..200).find(|&watermark| holds(watermark)).map(Delta::millis));
        }
    }
}

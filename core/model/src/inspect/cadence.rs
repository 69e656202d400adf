//! Whether a stream keeps a schedule, and over how many frames its unevenness averages out.

use super::{distance, interval};
use crate::statistics::{median, probes, quantile};
use crate::{Delta, Time};

/// Intervals sampled for each statistic; more would not change a verdict.
const PROBES: usize = 2000;
/// Fewer long intervals than this are incidents, not a pattern.
const PATTERN_REPEATS: usize = 8;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cadence {
    /// The distance between frames this far apart gives the period. It is 1 for a steady stream.
    pub lag: usize,
    /// The usual step of the stamps in periods: about 1, or the number of frames in a burst.
    pub stride: f64,
}

pub(super) const STEADY: Cadence = Cadence { lag: 1, stride: 1.0 };

/// Whether the clock ticks about once between two frames.
pub(super) fn is_coarse(times: &[Time], tick: Option<Delta>) -> bool {
    usual_interval(times) < 1.1 * tick_ns(times, tick)
}

fn usual_interval(times: &[Time]) -> f64 {
    median(probes(times.len().saturating_sub(1), PROBES).map(|index| interval(times, index)))
}

/// Whether the frames that repeat the time before them do so by the stream's nature, and are no duplicates.
pub(super) fn are_routine(repeats: &[usize], times: &[Time], tick: Option<Delta>) -> bool {
    if repeats.len() < PATTERN_REPEATS {
        return false;
    }
    let share = repeats.len() as f64 / times.len() as f64;
    // One stretch that was written twice is a fault, however long it is.
    let tenths = repeats.chunk_by(|a, b| a * 10 / times.len() == b * 10 / times.len()).count();
    let usual = usual_interval(times);
    // A clock that ticks once a period puts a frame in the wrong tick now and then, or at a steady beat.
    let beside_a_long_one = |&&frame: &&usize| {
        (frame.saturating_sub(4)..(frame + 3).min(times.len() - 1)).any(|index| interval(times, index) > 1.5 * usual)
    };
    let clock_is_coarse = is_coarse(times, tick)
        && (repeats.iter().filter(beside_a_long_one).count() * 2 > repeats.len() || recurs(repeats, times.len()));
    (tenths >= 8 && share > 0.2) || (tenths >= 5 && clock_is_coarse)
}

/// Whether frames on a steady schedule were written twice at random. A clock that is too coarse for its frames also
/// puts one or two in each tick, but spreads them evenly.
pub(super) fn are_doubled(repeats: &[usize], times: &[Time]) -> bool {
    let distinct: Vec<Time> = times.chunk_by(|a, b| a == b).map(|same| same[0]).collect();
    if repeats.len() * 10 > distinct.len() * 9 || distinct.len() < 200 || !is_steady(&distinct) {
        return false;
    }
    let usual = usual_interval(&distinct);
    let long = (0..distinct.len() - 1).filter(|&index| interval(&distinct, index) > 1.5 * usual).count();
    // Over so many ticks a coarse clock's count is off by a frame or two, and chance by the root of their number.
    let ticks = 100;
    let frames_before = |tick: usize| times.partition_point(|&time| time < distinct[tick]);
    let counts =
        probes(distinct.len() - ticks, 200).map(|tick| (frames_before(tick + ticks) - frames_before(tick)) as f64);
    long * 10 < repeats.len() && quantile(counts.clone(), 0.9) - quantile(counts, 0.1) >= 6.0
}

/// Whether routine repeats are wrong stamps all the same: the tick is no resolution that a clock has, but the
/// sensor's own period, and nearly all frames have a tick to themselves.
pub(super) fn are_misstamped(repeats: &[usize], times: &[Time], tick: Option<Delta>) -> bool {
    let tick_ns = tick_ns(times, tick);
    let is_resolution = tick.is_some() || (1e9 / tick_ns).fract() == 0.0 || (tick_ns / 1e6).fract() == 0.0;
    !is_resolution && tick_ns > 1e4 && repeats.len() * 5 < times.len() && is_coarse(times, tick)
}

/// Moves each frame that repeats a stamp into the next tick, if that is empty. A frame that is early would make the
/// schedule after it look late.
pub(super) fn restamped(repeats: &[usize], times: &[Time], tick: Option<Delta>) -> Vec<Time> {
    let tick_ns = tick_ns(times, tick);
    let mut restamped = times.to_vec();
    for &frame in repeats.iter().filter(|&&frame| frame + 1 < times.len() && interval(times, frame) > 1.5 * tick_ns) {
        restamped[frame] = times[frame] + Delta::from_nanos_f64(tick_ns);
    }
    restamped
}

/// Whether some of `len` indices come at a steady beat from start to end.
fn recurs(indices: &[usize], len: usize) -> bool {
    let spacings = indices.windows(2).map(|pair| (pair[1] - pair[0]) as f64);
    let usual = median(spacings.clone());
    quantile(spacings.map(|spacing| (spacing - usual).abs()), 0.9) <= (usual / 4.0).max(1.0)
        && usual * indices.len() as f64 > 0.7 * len as f64
}

fn tick_ns(times: &[Time], declared: Option<Delta>) -> f64 {
    let common_step = || {
        let steps = times.windows(2).take(PROBES).map(|pair| (pair[1] - pair[0]).as_nanos());
        steps.fold(0, |mut a, mut b| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a
        })
    };
    declared.map_or_else(common_step, Delta::as_nanos) as f64
}

/// `None` if the stream is irregular.
pub(super) fn measure(times: &[Time], tick: Option<Delta>) -> Option<Cadence> {
    if times.len() < 3 {
        return None;
    }
    let intervals = times.len() - 1;
    let usual = usual_interval(times);
    let longs: Vec<usize> = (0..intervals).filter(|&index| interval(times, index) > 1.5 * usual).collect();
    // Duplicates are gone by now, so any shared stamps that remain are routine.
    let steady = is_steady(times) && times.windows(2).all(|pair| pair[0] != pair[1]);
    let usual_spacing = median(longs.windows(2).map(|pair| (pair[1] - pair[0]) as f64));
    let frames_per_long = intervals / longs.len().max(1);

    // Long intervals that all stand together are a slower stretch, which is no pattern.
    if longs.len() >= PATTERN_REPEATS && (usual_spacing > 1.0 || !steady) {
        let usual_long = median(longs.iter().map(|&index| interval(times, index)));
        let long_time: f64 = longs.iter().map(|&index| interval(times, index).min(3.0 * usual_long)).sum();
        let in_bursts = long_time > 1.5 * usual * (intervals - longs.len()) as f64;

        let recurs = recurs(&longs, intervals);
        let rounded =
            recurs && usual_long < 2.5 * usual && (frames_per_long <= 5 || usual < 1.1 * tick_ns(times, tick));

        if in_bursts || rounded {
            // Rare long holes in a steady stream can outlast its frames without being a pattern.
            let only_holes = steady && frames_per_long >= 20 && !recurs;
            return averaged(times, frames_per_long.max(2), usual_long).or(only_holes.then_some(STEADY));
        }
    }
    if steady {
        return Some(STEADY);
    }
    averaged(times, 2, usual)
}

/// Whether most intervals equal their neighbours', and few make up for a long one.
fn is_steady(times: &[Time]) -> bool {
    let intervals = times.len() - 1;
    let ratios: Vec<f64> = probes(intervals, PROBES / 4)
        .map(|index| {
            let around = index.saturating_sub(12)..(index + 13).min(intervals);
            interval(times, index) / median(around.map(|each| interval(times, each))).max(1.0)
        })
        .collect();
    let count = |wanted: fn(f64) -> bool| ratios.iter().filter(|&&ratio| wanted(ratio)).count();
    let (equal, short) = (count(|ratio| (ratio - 1.0).abs() <= 0.15), count(|ratio| ratio < 0.7));
    let needed = if intervals < 8 { intervals } else { ratios.len() * 6 / 10 };
    equal >= needed && short <= (ratios.len() / 25).max(1)
}

/// Finds the lag at which neighbouring distances agree. On a schedule they then differ by about one
/// step of the stamps, at any lag; without one the difference keeps growing with the lag.
fn averaged(times: &[Time], first_lag: usize, step_ns: f64) -> Option<Cadence> {
    let lags = std::iter::successors(Some(first_lag), |lag| Some(lag * 2));
    for lag in lags.take_while(|lag| lag * 3 <= times.len()) {
        let pairs = probes(times.len() - 2 * lag, PROBES)
            .map(|index| (distance(times, index, lag), distance(times, index + lag, lag)));
        let disagreement = pairs.clone().map(|(first, second)| (first - second).abs() / first.max(second).max(1.0));
        if quantile(disagreement, 0.75) <= 0.12 {
            let wander_ns = median(pairs.clone().map(|(first, second)| (first - second).abs()));
            let period_ns = median(pairs.map(|(first, _)| first)) / lag as f64;
            let on_schedule = period_ns > 0.0 && wander_ns <= 2.0 * step_ns.max(period_ns);
            return on_schedule.then(|| Cadence { lag, stride: (step_ns / period_ns).max(1.0) });
        }
    }
    None
}

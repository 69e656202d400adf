//! Splits a stream where its rate changes and holds.

use std::ops::Range;

use super::cadence::Cadence;
use super::distance;
use crate::statistics::{mean, median, probes, quantile};
use crate::{Delta, Time};

const BLOCK_INTERVALS: usize = 24;
/// Below the step from 30 to 25 fps, above what a sensor's oscillator or scheduler wanders.
const CHANGE_RATIO: f64 = 1.15;
/// A shorter stretch at another rate is judged frame by frame, as gaps or jitter.
pub(super) const MIN_STRETCH: usize = 40;

/// Intervals at one rate. Interval `i` follows frame `i`.
pub(super) struct Stretch {
    pub intervals: Range<usize>,
    /// The period of each block of intervals, which follows a slow wander.
    blocks_ns: Vec<f64>,
    block_len: usize,
    /// Whether the period is given, not measured.
    pub is_declared: bool,
}

impl Stretch {
    fn new(times: &[Time], intervals: Range<usize>, lag: usize) -> Self {
        let block_len = BLOCK_INTERVALS.max(4 * lag);
        let count = (intervals.len() / block_len).max(1);
        let blocks_ns = (0..count)
            .map(|block| {
                let start = intervals.start + block * block_len;
                block_period(times, start..if block + 1 == count { intervals.end } else { start + block_len }, lag)
            })
            .collect();
        Self { intervals, blocks_ns, block_len, is_declared: false }
    }

    pub fn declared(times: &[Time], period_ns: f64) -> Self {
        Self { intervals: 0..times.len() - 1, blocks_ns: vec![period_ns], block_len: times.len(), is_declared: true }
    }

    pub fn usual_period_ns(&self) -> f64 {
        median(probes(self.blocks_ns.len(), 2000).map(|block| self.blocks_ns[block]))
    }

    /// How much the periods of neighbouring blocks usually differ by chance.
    pub fn period_noise_ns(&self) -> f64 {
        let blocks = &self.blocks_ns;
        quantile(probes(blocks.len() - 1, 2000).map(|block| (blocks[block + 1] - blocks[block]).abs()), 0.75)
    }

    pub fn period_near_ns(&self, interval: usize) -> f64 {
        let block = ((interval - self.intervals.start) / self.block_len).min(self.blocks_ns.len() - 1);
        median(self.blocks_ns[block.saturating_sub(4)..(block + 5).min(self.blocks_ns.len())].iter().copied())
    }
}

/// The mean period of some intervals, leaving out those around a gap.
fn block_period(times: &[Time], intervals: Range<usize>, lag: usize) -> f64 {
    let lag = lag.min(intervals.len());
    // In most blocks all intervals are close together, and the median is not needed to know that all count.
    if lag == 1 && intervals.len() <= 2 * BLOCK_INTERVALS {
        let lengths = times[intervals.start..=intervals.end].windows(2).map(|pair| pair[1] - pair[0]);
        let (shortest, longest) =
            (lengths.clone().min().unwrap_or_default(), lengths.clone().max().unwrap_or_default());
        if (longest - shortest) * 3 < shortest {
            return mean(lengths.map(Delta::as_nanos_f64)).max(1.0);
        }
    }
    let periods = probes(intervals.len() + 1 - lag, 2 * BLOCK_INTERVALS)
        .map(|index| distance(times, intervals.start + index, lag) / lag as f64);
    let middle = median(periods.clone());
    let slack = if lag == 1 { 0.35 } else { 0.12 };
    mean(periods.filter(|period| (period - middle).abs() <= slack * middle)).max(1.0)
}

pub(super) fn differ(a: f64, b: f64) -> bool {
    a.max(b) > CHANGE_RATIO * a.min(b)
}

/// `None` if the rate never holds for long, which makes the stream irregular.
pub(super) fn stretches(times: &[Time], cadence: Cadence) -> Option<Vec<Stretch>> {
    let whole = Stretch::new(times, 0..times.len() - 1, cadence.lag);
    let changes = changes(times, &whole, cadence.lag);
    if changes.is_empty() {
        return holds(std::slice::from_ref(&whole)).then(|| vec![whole]);
    }
    let edges: Vec<usize> = [0].into_iter().chain(changes).chain([whole.intervals.end]).collect();
    let mut kept: Vec<(Range<usize>, f64)> = Vec::new();
    for edge in edges.windows(2) {
        let period = Stretch::new(times, edge[0]..edge[1], cadence.lag).usual_period_ns();
        match kept.last_mut() {
            Some((last, last_period))
                if edge[1] - edge[0] < MIN_STRETCH
                    || !differ(period, *last_period)
                    || period < *last_period && is_backlog(times, edge[0]..edge[1], *last_period) =>
            {
                last.end = edge[1];
            }
            Some(last) if last.0.len() < MIN_STRETCH => *last = (last.0.start..edge[1], period),
            _ => kept.push((edge[0]..edge[1], period)),
        }
    }
    let stretches: Vec<_> =
        kept.into_iter().map(|(intervals, _)| Stretch::new(times, intervals, cadence.lag)).collect();
    let restless = stretches.len() > 4 && whole.intervals.len() < stretches.len() * 4 * whole.block_len;
    (!restless && holds(&stretches)).then_some(stretches)
}

/// Whether fast frames only make up for a stall just before them.
fn is_backlog(times: &[Time], intervals: Range<usize>, period_ns: f64) -> bool {
    let from = intervals.start.saturating_sub(3);
    distance(times, from, intervals.end - from) > 0.95 * period_ns * (intervals.end - from) as f64
}

/// Whether most blocks run at the rate of their stretch.
fn holds(stretches: &[Stretch]) -> bool {
    let strays = |stretch: &Stretch| {
        let usual = stretch.usual_period_ns();
        stretch.blocks_ns.iter().filter(|&&period| differ(period, usual)).count()
    };
    let blocks: usize = stretches.iter().map(|stretch| stretch.blocks_ns.len()).sum();
    stretches.iter().map(strays).sum::<usize>() <= (blocks * 3 / 10).max(1)
}

/// The intervals at which a new rate begins: where two blocks in a row leave the old one together.
fn changes(times: &[Time], whole: &Stretch, lag: usize) -> Vec<usize> {
    let blocks = &whole.blocks_ns;
    let mut changes: Vec<usize> = Vec::new();
    let Some(first) = blocks.windows(2).position(|pair| !differ(pair[0], pair[1])) else { return changes };
    let mut current = blocks[first];
    for block in first + 1..blocks.len() - 1 {
        let (this, next) = (blocks[block], blocks[block + 1]);
        if !differ(this, current) {
            current += (this - current) / 64.0;
        } else if differ(next, current) && !differ(this, next) {
            let earliest = changes.last().map_or(1, |last| last + 1);
            let around = (block.saturating_sub(2) * whole.block_len).max(earliest)..(block + 1) * whole.block_len;
            changes.push(best_split(times, around, lag, current, next));
            current = next;
        }
    }
    changes
}

/// The interval in `around` before which the old period fits best, and from which the new one does.
fn best_split(times: &[Time], around: Range<usize>, lag: usize, old_ns: f64, new_ns: f64) -> usize {
    let (mut best, mut best_gain, mut gain) = (around.start, 0.0, 0.0);
    for index in around {
        let period = distance(times, index.saturating_sub(lag / 2).min(times.len() - 1 - lag), lag) / lag as f64;
        gain += (period - new_ns).abs() - (period - old_ns).abs();
        if gain > best_gain {
            best = index + 1;
            best_gain = gain;
        }
    }
    best
}

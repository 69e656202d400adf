//! Streams that lose so many frames at random that no period stands out. Their intervals are still whole multiples of it.

use super::interval;
use crate::statistics::{mean, nearest_count, probes, quantile};
use crate::{Delta, Gap, RatePiece, Span, Time};

/// Fewer intervals fall on a lattice by chance.
const MIN_INTERVALS: usize = 100;
/// Lighter loss leaves the stream steady, and is found among its jitter.
const MIN_LOSS: f64 = 0.15;
/// Up to this many periods, an interval tells its multiple even if the period is a little off.
const SURE_MULTIPLES: usize = 6;
/// The period is measured anew for so many intervals, so that it may wander.
const BLOCK_INTERVALS: usize = 256;
/// A program that sleeps on Windows wakes at multiples of this, whatever it waits for.
const WINDOWS_TIMER_NS: f64 = 15_625_000.0;

/// The period, if the intervals are multiples of one and as frequent as independent losses would make them.
fn period_ns(times: &[Time]) -> Option<f64> {
    let count = times.len().checked_sub(1).filter(|&count| count >= MIN_INTERVALS)?;
    let intervals: Vec<f64> = probes(count, 4000).map(|index| interval(times, index)).collect();
    let mut period = quantile(intervals.iter().copied(), 0.15);
    for _ in 0..2 {
        period = mean(intervals.iter().copied().filter(|own| (0.6..1.45).contains(&(own / period))));
    }
    if period <= 0.0 || (period / WINDOWS_TIMER_NS - 1.0).abs() < 0.005 {
        return None;
    }
    let share = |is_counted: &dyn Fn(f64) -> bool| {
        intervals.iter().filter(|&&own| is_counted(own / period)).count() as f64 / intervals.len() as f64
    };
    let [short, single, double, triple] = [0, 1, 2, 3].map(|whole| share(&|periods| nearest_count(periods) == whole));
    let loss = 1.0 - single;
    let is_sure = |periods: f64| (2..=SURE_MULTIPLES).contains(&nearest_count(periods));
    let between = share(&|periods| is_sure(periods) && (periods - periods.round()).abs() > 0.3);
    let is_on_lattice = short < 0.01 && between < 0.1 * share(&is_sure);
    // A coarse clock makes doubles and no triples. A screen recording rests far longer than chance would have it.
    let is_random = (0.4..1.8).contains(&(double / (single * loss)))
        && triple > 0.35 * single * loss * loss
        && share(&|periods| periods > 6.0 / single) < 0.03;
    (loss >= MIN_LOSS && is_on_lattice && is_random).then_some(period)
}

/// The rate and the gaps; `None` if the stream is not of this kind.
pub(super) fn find(times: &[Time]) -> Option<(Vec<RatePiece>, Vec<Gap>)> {
    let usual_ns = period_ns(times)?;
    let mut gaps = Vec::new();
    let (mut all_ns, mut all_periods) = (0.0, 0);
    for start in (0..times.len() - 1).step_by(BLOCK_INTERVALS) {
        let block = start..(start + BLOCK_INTERVALS).min(times.len() - 1);
        // The usual period counts as a few intervals, which steadies a short last block.
        let (mut sum_ns, mut periods) = (8.0 * usual_ns, 8);
        for own_ns in block.clone().map(|index| interval(times, index)) {
            let multiple = nearest_count(own_ns / usual_ns);
            if multiple <= SURE_MULTIPLES {
                sum_ns += own_ns;
                periods += multiple;
            }
        }
        let period_ns = sum_ns / periods as f64;
        all_ns += sum_ns;
        all_periods += periods;
        for index in block {
            let count = nearest_count(interval(times, index) / period_ns).saturating_sub(1);
            if count > 0 {
                let span = Span::new(times[index] + Delta::from_nanos_f64(period_ns), times[index + 1]);
                gaps.push(Gap { span, count });
            }
        }
    }
    Some((vec![RatePiece { start: times[0], period_ns: all_ns / all_periods as f64 }], gaps))
}

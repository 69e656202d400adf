//! Takes a stream's stamps, which are seconds on its sender's clock, to the recorder's.

use std::ops::Range;

/// Offsets that differ by more are of another run of the sender's clock.
const RESET_S: f64 = 1.0;

/// A measurement of how far the recorder's clock is ahead.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub time: f64,
    pub value: f64,
    /// How many samples stand before it in the file.
    pub rows: usize,
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.filter(|value| value.is_finite()).collect();
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// A line through the offsets. Medians keep it clear of those that a busy network has spoiled.
fn fit(run: &[Offset]) -> impl Fn(f64) -> f64 + use<> {
    let origin = run[0].time;
    let pairs = run.iter().zip(&run[run.len().div_ceil(2)..]);
    let slope = median(pairs.map(|(a, b)| (b.value - a.value) / (b.time - a.time))).filter(|own| own.abs() < 0.01);
    let slope = slope.unwrap_or(0.0);
    let level = median(run.iter().map(|offset| offset.value - slope * (offset.time - origin))).unwrap_or(0.0);
    move |stamp| level + slope * (stamp - origin)
}

/// Gives the first row of each run of the sender's clock, with what was added to its stamp.
pub(super) fn synchronise(stamps: &mut [f64], offsets: &[Offset]) -> Vec<(usize, f64)> {
    let mut runs: Vec<&[Offset]> = offsets.chunk_by(|a, b| (b.value - a.value).abs() < RESET_S).collect();
    // A lone offset between two that agree is spoiled, and no reset.
    let lone = |run: &&[Offset]| run.len() == 1 && offsets.len() > 4;
    let kept: Vec<Offset> = runs.iter().filter(|run| !lone(run)).flat_map(|run| run.iter().copied()).collect();
    if !kept.is_empty() {
        runs = kept.chunk_by(|a, b| (b.value - a.value).abs() < RESET_S).collect();
    }
    let (mut start, mut shifts) = (0, Vec::new());
    for (index, run) in runs.iter().enumerate() {
        let end = runs.get(index + 1).map_or(stamps.len(), |next| {
            // The recorder writes samples a little later than offsets, so the step is sought around both.
            let around = run[run.len().saturating_sub(2)].rows.max(start + 1)..next[1.min(next.len() - 1)].rows + 1;
            let step = |row: &usize| stamps.get(*row).map_or(0.0, |stamp| (stamp - stamps[row - 1]).abs());
            let greatest = around.filter(|row| step(row) > RESET_S / 2.0).max_by(|a, b| step(a).total_cmp(&step(b)));
            greatest.unwrap_or(next[0].rows).max(start)
        });
        let shift_at = fit(run);
        shifts.extend(stamps[start..end].first().map(|&stamp| (start, shift_at(stamp))));
        stamps[start..end].iter_mut().for_each(|stamp| *stamp += shift_at(*stamp));
        start = end;
    }
    shifts
}

/// How a sender's stamps usually go.
struct Pace {
    /// The rows of about two seconds.
    reach: usize,
    period: f64,
    /// By how much the samples' delays differ within that reach.
    jitter: f64,
}

impl Pace {
    fn of(stamps: &[f64], nominal_period: f64) -> Self {
        let reach = (1..5000).find(|&rows| rows as f64 * nominal_period >= 2.0).unwrap_or(5000).max(20);
        // Some senders deliver only every few seconds, so the period is taken over a longer time if there is one.
        let step = if stamps.len() > 50 * reach { 10 * reach } else { reach };
        let firsts: Vec<f64> = stamps.chunks_exact(step).map(|chunk| chunk[0]).collect();
        let period = median(firsts.windows(2).map(|pair| (pair[1] - pair[0]) / step as f64)).unwrap_or(nominal_period);
        let spread = |chunk: &[f64]| {
            let lags = chunk.iter().zip(0_u32..).map(|(stamp, row)| stamp - f64::from(row) * period);
            lags.clone().fold(f64::MIN, f64::max) - lags.fold(f64::MAX, f64::min)
        };
        Self { reach, period, jitter: median(stamps.chunks(step).map(spread)).unwrap_or(0.0) }
    }
}

/// The stretches in which no sample is lost. A loss is a step that lasts, and is greater than the jitter around it.
fn unbroken(stamps: &[f64], &Pace { reach, period, jitter }: &Pace) -> Vec<Range<usize>> {
    /// A backlog is sought for so many times the reach.
    const LONGEST_BACKLOG: usize = 30;
    let lag = |row: usize| stamps[row] - row as f64 * period;
    let mut starts = vec![0];
    for row in (1..stamps.len()).filter(|&row| (stamps[row] - stamps[row - 1]).abs() > 1.5 * period) {
        let first = starts[starts.len() - 1].max(row.saturating_sub(reach));
        let mut before = (first..row).rev().map(lag);
        let lasts = || {
            let (lowest, highest) = (before.clone().fold(f64::MAX, f64::min), before.clone().fold(f64::MIN, f64::max));
            // A stall just before must not hide a loss. After one, the samples that were held back come first.
            let usual = highest.min(lowest + jitter);
            let is_held_back = |&rows: &usize| rows as f64 * period < 2.0 * (lag(row) - usual);
            let backlog = (0..LONGEST_BACKLOG).map(|count| count * reach).take_while(is_held_back).count() * reach;
            (row..stamps.len().min(row + backlog.max(reach))).all(|later| lag(later) > usual + 0.5 * period)
        };
        if lasts() || before.all(|earlier| lag(row) < earlier - RESET_S) {
            starts.push(row);
        }
    }
    starts.push(stamps.len());
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Where a sender stamps its samples as they come, in bunches, it spaces them evenly. Says whether it did.
pub(super) fn dejitter(stamps: &mut [f64], nominal_period: f64) -> bool {
    let bunched = stamps.windows(2).filter(|pair| pair[1] - pair[0] < 0.25 * nominal_period).count();
    if bunched < 3 {
        return false;
    }
    let pace = Pace::of(stamps, nominal_period);
    for rows in unbroken(stamps, &pace) {
        let stamps = &mut stamps[rows];
        let (count, origin) = (stamps.len() as f64, stamps[0]);
        let middle = (count - 1.0) / 2.0;
        let mean = stamps.iter().map(|stamp| stamp - origin).sum::<f64>() / count;
        let moment: f64 = stamps.iter().enumerate().map(|(row, stamp)| (row as f64 - middle) * (stamp - origin)).sum();
        // A stretch of a few bunches does not tell its own rate.
        let is_long = count * pace.period > 20.0 * pace.jitter;
        let slope =
            Some(12.0 * moment / (count.powi(3) - count)).filter(|&slope| is_long && slope > 0.25 * nominal_period);
        for (row, stamp) in stamps.iter_mut().enumerate() {
            *stamp = origin + mean + slope.unwrap_or(pace.period.max(0.25 * nominal_period)) * (row as f64 - middle);
        }
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bunches_are_evened_out_and_a_loss_among_them_stays() {
        let mut rng = fastrand::Rng::with_seed(1);
        let delays: Vec<f64> = (0..400).map(|_| 0.03 * rng.f64()).collect();
        let rows = (0..2000).chain(2030..4000);
        let mut stamps: Vec<f64> = rows.map(|row| row as f64 / 100.0 + delays[row / 10]).collect();
        assert!(dejitter(&mut stamps, 0.01));
        let odd = stamps
            .windows(2)
            .map(|pair| (100.0 * (pair[1] - pair[0])).round())
            .filter(|&steps| (steps - 1.0).abs() > 0.5);
        assert_eq!(odd.collect::<Vec<_>>(), [31.0]);
    }

    #[test]
    fn a_long_stall_is_no_loss_unless_samples_stay_away() {
        // All that is due from 10 s to 13 s comes at its end.
        let stamp = |row: u32| f64::from(if (1000..1300).contains(&row) { 1300 } else { row / 10 * 10 + 9 }) / 100.0;
        for lost in [0, 80] {
            let mut stamps: Vec<f64> = (0..1000).chain(1000 + lost..20_000).map(stamp).collect();
            assert!(dejitter(&mut stamps, 0.01));
            let holes = stamps.windows(2).filter(|pair| pair[1] - pair[0] > 0.015).count();
            assert_eq!(holes, usize::from(lost > 0));
        }
    }

    #[test]
    fn each_run_of_a_clock_gets_its_own_offset() {
        let mut stamps: Vec<f64> = (0..100).map(|row| f64::from(if row < 53 { 900 + row } else { row - 50 })).collect();
        let offset = |rows: usize| {
            let value = if rows < 50 { -900.0 } else { 50.0 };
            Offset { time: rows as f64 - value, value, rows }
        };
        synchronise(&mut stamps, &(0..100).step_by(5).map(offset).collect::<Vec<_>>());
        assert_eq!(stamps, (0..100).map(f64::from).collect::<Vec<_>>());
    }
}

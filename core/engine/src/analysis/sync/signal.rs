//! Series of numbers at any times, and the even grids on which they are compared.
//!
//! Here, and in all of `sync`, times are seconds from a source's first frame. A double holds those to well under
//! a nanosecond for days.

use std::sync::Arc;

/// What moves more slowly than this many cells each side is taken out, so that a match is sharp.
const TREND_REACH: usize = 6;
/// Loud and quiet stretches are evened out over this many cells each side.
const LEVEL_REACH: usize = 12;
/// But not below this share of the mean energy, where there is mostly noise.
const MIN_LEVEL: f64 = 0.2;

/// A number of cells. Negative ones are zero.
#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
pub(super) fn count(value: f64) -> usize {
    value as usize
}

#[expect(clippy::cast_possible_truncation, reason = "signals need no more")]
pub(super) fn narrow(value: f64) -> f32 {
    value as f32
}

/// One quantity: a number, or a vector whose channels share a unit.
#[derive(Clone)]
pub(super) struct Signal {
    pub name: String,
    pub times: Arc<[f64]>,
    pub channels: Vec<Vec<f32>>,
    /// The usual interval.
    pub period: f64,
    /// A longer interval is a hole.
    longest: f64,
    /// Whether it rises where another of its kind rises, whichever way the devices face.
    pub has_sign: bool,
}

impl Signal {
    pub fn new(name: impl Into<String>, times: Arc<[f64]>, channels: Vec<Vec<f32>>, has_sign: bool) -> Self {
        // Rows that come in bursts have a median interval of nearly nothing, so the mean is taken, less any holes.
        let mut intervals: Vec<f64> = times.windows(2).map(|pair| pair[1] - pair[0]).chain([0.0]).collect();
        let rank = intervals.len() * 98 / 100;
        let (shorter, &mut long, _) = intervals.select_nth_unstable_by(rank, f64::total_cmp);
        let period = ((shorter.iter().sum::<f64>() + long) / rank.max(1) as f64).max(1e-6);
        Self { name: name.into(), times, channels, period, longest: (5.0 * period).max(1.5 * long), has_sign }
    }

    pub fn span(&self) -> [f64; 2] {
        [self.times.first(), self.times.last()].map(|time| time.copied().unwrap_or_default())
    }

    /// Its changes from row to row, at the times between them.
    pub fn differences(&self) -> Self {
        let times = self.times.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let change = |values: &Vec<f32>| {
            let steps = values.windows(2).zip(self.times.windows(2));
            steps
                .map(|(value, time)| if time[1] - time[0] > self.longest { f32::NAN } else { value[1] - value[0] })
                .collect()
        };
        Self {
            name: format!("the change in {}", self.name),
            times,
            channels: self.channels.iter().map(change).collect(),
            ..*self
        }
    }

    /// The mean of each channel in each cell, between rows as on straight lines; NaN in a hole.
    fn means(&self, start: f64, step: f64, cells: usize) -> Vec<Vec<f32>> {
        let first = self.times.partition_point(|&time| time <= start).saturating_sub(1);
        let last = self.times.partition_point(|&time| time < start + step * cells as f64).min(self.times.len() - 1);
        let mean = |values: &Vec<f32>| {
            let mut sums = vec![[0.0_f32; 2]; cells];
            for row in first..last {
                let [from, to] = [row, row + 1].map(|row| (self.times[row] - start) / step);
                let (value, rise) = (values[row], values[row + 1] - values[row]);
                if !rise.is_finite() || to <= from || (to - from) * step > self.longest {
                    continue;
                }
                for (cell, sum) in sums.iter_mut().enumerate().take(count(to) + 1).skip(count(from)) {
                    let left = from.max(cell as f64);
                    let right = to.min(cell as f64 + 1.0);
                    let (width, share) =
                        (narrow((right - left).max(0.0)), narrow((left.midpoint(right) - from) / (to - from)));
                    *sum = [sum[0] + width * (value + rise * share), sum[1] + width];
                }
            }
            sums.into_iter().map(|[area, width]| if width > 0.5 { area / width } else { f32::NAN }).collect()
        };
        self.channels.iter().map(mean).collect()
    }

    /// Its quick changes within `[from, to]`, evened out in level. `None` if it has none.
    pub fn grid(&self, step: f64, [from, to]: [f64; 2]) -> Option<Grid> {
        let [start, end] = [from.max(self.span()[0]), to.min(self.span()[1])];
        let cells = count((end - start) / step);
        if cells <= 4 * TREND_REACH {
            return None;
        }
        let mut channels = self.means(start, step, cells);
        let size = channels.iter().flatten().fold(0.0_f32, |most, value| most.max(value.abs()));
        for values in &mut channels {
            *values = without_trend(values);
        }
        let present: Vec<f32> = (0..cells)
            .map(|cell| f32::from(u8::from(channels.iter().all(|values| values[cell].is_finite()))))
            .collect();
        let energy = |cell: usize| {
            if present[cell] > 0.0 { channels.iter().map(|values| f64::from(values[cell]).powi(2)).sum() } else { 0.0 }
        };
        let mut running = vec![0.0; cells + 1];
        for cell in 0..cells {
            running[cell + 1] = running[cell] + energy(cell);
        }
        let mean = running[cells] / cells as f64;
        // What is left of a ramp or a constant is only rounding.
        if mean.sqrt() <= 1e-6 * f64::from(size) {
            return None;
        }

        for cell in 0..cells {
            let (left, right) = (cell.saturating_sub(LEVEL_REACH), (cell + LEVEL_REACH + 1).min(cells));
            let level = (running[right] - running[left]) / (right - left) as f64 / mean;
            let gain = 1.0 / (mean.sqrt() * (level + MIN_LEVEL).sqrt());
            for values in &mut channels {
                values[cell] = if present[cell] > 0.0 { narrow(f64::from(values[cell]) * gain) } else { 0.0 };
            }
        }
        Some(Grid { start: start + step / 2.0, step, channels, present })
    }
}

/// NaN where the trend is not known.
fn without_trend(values: &[f32]) -> Vec<f32> {
    let quick = |around: &[f32]| {
        let middle = around[TREND_REACH];
        let trend = around.iter().map(|value| value - middle).sum::<f32>() / around.len() as f32;
        (around[TREND_REACH - 1] - middle + around[TREND_REACH + 1] - middle) / 4.0 - trend
    };
    let edge = [f32::NAN; TREND_REACH];
    edge.into_iter().chain(values.windows(2 * TREND_REACH + 1).map(quick)).chain(edge).collect()
}

pub(super) struct Grid {
    /// The middle of the first cell.
    pub start: f64,
    pub step: f64,
    /// Zero in holes.
    pub channels: Vec<Vec<f32>>,
    /// One, or zero in a hole.
    pub present: Vec<f32>,
}

impl Grid {
    pub fn len(&self) -> usize {
        self.present.len()
    }

    pub fn time_of(&self, cell: f64) -> f64 {
        self.start + cell * self.step
    }

    /// The cells within `[from, to]`.
    pub fn part(&self, [from, to]: [f64; 2]) -> Self {
        let [first, end] = [from, to + self.step].map(|time| count((time - self.start) / self.step).min(self.len()));
        let channels = self.channels.iter().map(|values| values[first..end].to_vec()).collect();
        Self {
            start: self.time_of(first as f64),
            step: self.step,
            channels,
            present: self.present[first..end].to_vec(),
        }
    }
}

//! Tells gaps from jitter: after a gap, frames stay behind their schedule.
//!
//! A frame's *lateness* is how far it is behind an even schedule, in periods. Jitter, bursts and
//! stalls only add to it for a while, so its lower envelope is flat except where frames were lost.

use std::ops::Range;

use super::cadence::Cadence;
use super::rate::Stretch;
use super::{distance, interval};
use crate::statistics::{median, nearest_count, probes};
use crate::{Delta, Gap, RatePiece, Span, Time};

/// Frames judged on each side of a long interval. Eight let one jittery stream in seven raise an alarm.
const SIDE_FRAMES: usize = 16;
/// With fewer frames on a side, the stream's end is near.
const FULL_SIDE: usize = 12;
/// Cutting a video without encoding leaves holes among its last few reordered pictures.
const REORDERED_TAIL: usize = 5;

/// In periods. A loop that only ran long stays under this, and a lost frame leaves a whole one.
const FREE_RUNNING_STEP: f64 = 0.8;

struct Loss {
    interval: usize,
    /// The lasting step in lateness.
    step: f64,
    count: usize,
    period_ns: f64,
}

struct Judge<'a> {
    times: &'a [Time],
    stretch: &'a Stretch,
    cadence: Cadence,
    side: usize,
    period_ns: f64,
    period_noise_ns: f64,
    /// The usual height of lateness above its envelope.
    band: f64,
    /// The least step that the envelope does not take by itself.
    least_step: f64,
}

pub(super) fn find(times: &[Time], cadence: Cadence, stretches: &[Stretch]) -> (Vec<RatePiece>, Vec<Gap>) {
    let (mut pieces, mut gaps) = (Vec::new(), Vec::new());
    for (index, stretch) in stretches.iter().enumerate() {
        let mut period_ns = stretch.usual_period_ns();
        let mut losses = Vec::new();
        // The period is measured between gaps, and gaps are counted in periods.
        for _ in 0..2 {
            losses = Judge::new(times, stretch, cadence, period_ns).losses();
            period_ns = refitted(times, stretch, cadence, &losses).unwrap_or(period_ns);
        }
        // Jitter blurs where a rate changes, so a slower neighbour's intervals may lie on this side.
        let neighbours = [index.checked_sub(1), Some(index + 1)].map(|other| stretches.get(other?));
        for (neighbour, edge) in neighbours.into_iter().zip([stretch.intervals.start, stretch.intervals.end]) {
            let usual_ns = neighbour.map_or(0.0, Stretch::usual_period_ns);
            losses.retain(|loss| {
                loss.interval.abs_diff(edge) > FULL_SIDE || interval(times, loss.interval) > 1.5 * usual_ns
            });
        }
        pieces.push(RatePiece { start: times[stretch.intervals.start], period_ns });
        gaps.extend(losses.iter().map(|loss| {
            let end = times[loss.interval + 1];
            let due = times[loss.interval] + Delta::from_nanos_f64(loss.period_ns);
            Gap { span: Span::new(due.min(end - Delta::NANOSECOND), end), count: loss.count }
        }));
    }
    (pieces, gaps)
}

/// The period over the runs of frames between `losses`.
fn refitted(times: &[Time], stretch: &Stretch, cadence: Cadence, losses: &[Loss]) -> Option<f64> {
    let firsts = [stretch.intervals.start].into_iter().chain(losses.iter().map(|loss| loss.interval + 1));
    let lasts = losses.iter().map(|loss| loss.interval).chain([stretch.intervals.end]);
    let (mut rise, mut run) = (0.0, 0.0);
    for (first, last) in firsts.zip(lasts) {
        if cadence.lag == 1 {
            rise += distance(times, first, last - first);
            run += (last - first) as f64;
            continue;
        }
        // The ends of a run may be anywhere in a burst, so fit a line through all of it.
        let middle = (last - first) as f64 / 2.0;
        for frame in 0..=last - first {
            rise += (frame as f64 - middle) * distance(times, first, frame);
            run += (frame as f64 - middle).powi(2);
        }
    }
    // One odd interval at the end of a short stream says nothing about its rate.
    let is_fair = stretch.intervals.len() > 100 || (rise / run / stretch.usual_period_ns() - 1.0).abs() < 0.02;
    (run > 0.0 && is_fair && !stretch.is_declared).then(|| (rise / run).max(1.0))
}

impl<'a> Judge<'a> {
    fn new(times: &'a [Time], stretch: &'a Stretch, cadence: Cadence, period_ns: f64) -> Self {
        let side = SIDE_FRAMES.max(nearest_count(4.0 * cadence.stride)).max(cadence.lag);
        let period_noise_ns = 2.0 * stretch.period_noise_ns() + period_ns * if cadence.lag == 1 { 0.005 } else { 0.03 };
        let mut judge = Self { times, stretch, cadence, side, period_ns, period_noise_ns, band: 0.0, least_step: 0.5 };
        let places = probes(stretch.intervals.len().saturating_sub(2 * side), 200);
        let places = places.map(|place| stretch.intervals.start + side + place);
        if cadence.lag == 1 {
            // Single intervals show a steady stream's jitter, even where gaps are in every dozen frames.
            // Against a declared rate, most intervals may be gaps.
            let deviation =
                |periods: f64| (periods - if stretch.is_declared { periods.round().max(1.0) } else { 1.0 }).abs();
            let deviations = places.map(|place| deviation(interval(times, place) / judge.period_near(place)));
            judge.band = 3.0 * median(deviations);
            if judge.runs_freely() {
                judge.least_step = FREE_RUNNING_STEP;
            }
            return judge;
        }
        let (steps, bands): (Vec<f64>, Vec<f64>) = places
            .map(|place| {
                let period_ns = judge.period_near(place);
                let after = judge.lateness(place, place + 1..place + 1 + side, period_ns);
                let floor = after.clone().fold(f64::MAX, f64::min);
                ((floor - judge.floor_before(place, period_ns, &[])).abs(), after.fold(floor, f64::max) - floor)
            })
            .unzip();
        judge.band = median(bands);
        judge.least_step = (0.5 * cadence.stride).max(7.0 * median(steps)).max(0.65 * judge.band);
        judge
    }

    /// Whether the stream comes from a loop that sleeps after its work: some intervals run long, and none makes up for it.
    fn runs_freely(&self) -> bool {
        let periods = probes(self.stretch.intervals.len(), 2000)
            .map(|place| interval(self.times, self.stretch.intervals.start + place) / self.period_ns);
        let long = periods.clone().filter(|periods| (1.2..1.5).contains(periods)).count();
        long >= 3 && periods.filter(|&periods| periods < 0.8).count() * 4 < long
    }

    /// The stretch's period, unless the neighbourhood plainly runs at another.
    fn period_near(&self, index: usize) -> f64 {
        let local_ns = self.stretch.period_near_ns(index);
        let wanders = (self.period_noise_ns..0.2 * self.period_ns).contains(&(local_ns - self.period_ns).abs());
        if wanders { local_ns } else { self.period_ns }
    }

    /// The lateness of later frames, with that of frame `from` as zero.
    fn lateness(&self, from: usize, frames: Range<usize>, period_ns: f64) -> impl Iterator<Item = f64> + Clone {
        let frames = frames.start..frames.end.min(self.stretch.intervals.end + 1);
        frames.map(move |frame| distance(self.times, from, frame - from) / period_ns - (frame - from) as f64)
    }

    /// The least lateness up to frame `index`, with the gaps already found taken out.
    fn floor_before(&self, index: usize, period_ns: f64, found: &[Loss]) -> f64 {
        let mut found = found.iter().rev().peekable();
        let (mut lateness, mut floor) = (0.0, 0.0_f64);
        for earlier in (index.saturating_sub(self.side - 1).max(self.stretch.intervals.start)..index).rev() {
            let lost = found.next_if(|loss| loss.interval == earlier).map_or(0.0, |loss| loss.step);
            lateness -= interval(self.times, earlier) / period_ns - 1.0 - lost;
            floor = floor.min(lateness);
        }
        floor
    }

    /// The least lateness after frame `index`, for as long as frames are catching up.
    fn floor_after(&self, index: usize, period_ns: f64) -> f64 {
        let mut floor = f64::MAX;
        for start in (index + 1..=self.stretch.intervals.end).step_by(self.side) {
            let block = self.lateness(index, start..start + self.side, period_ns);
            let (first, lowest) = (block.clone().next().unwrap_or(floor), block.fold(f64::MAX, f64::min));
            let gained = floor.min(first) - lowest;
            if start > index + 1 && gained < self.least_step + self.band {
                break;
            }
            floor = lowest;
            if gained < self.least_step + self.band || floor < 0.0 {
                break;
            }
        }
        floor
    }

    fn losses(&self) -> Vec<Loss> {
        // The local period may be a little under the stretch's.
        let long_ns = 0.85 * (1.5 * self.cadence.stride * self.period_ns);
        let Range { start, end } = self.stretch.intervals;
        let mut losses = Vec::new();
        for (index, pair) in (start..).zip(self.times[start..=end].windows(2)) {
            if (pair[1] - pair[0]).as_nanos_f64() > long_ns {
                losses.extend(self.loss_after(index, &losses));
            }
        }
        losses
    }

    fn loss_after(&self, index: usize, found: &[Loss]) -> Option<Loss> {
        let period_ns = self.period_near(index);
        let periods = interval(self.times, index) / period_ns;
        if periods <= 1.5 * self.cadence.stride + 1e-6 {
            return None;
        }
        let step = self.floor_after(index, period_ns) - self.floor_before(index, period_ns, found);
        let step = step.min(periods - 1.0 + self.band);

        // Before a longer interval, too few frames follow to show the envelope.
        let following = index + 1..(index + self.side / 2).min(self.stretch.intervals.end);
        let crowded = following.into_iter().any(|next| interval(self.times, next) / period_ns > periods);
        let least_step = if crowded { self.least_step.max(self.band + 0.15) } else { self.least_step };
        if step <= least_step {
            return None;
        }

        let (before, after) = (index + 1 - self.stretch.intervals.start, self.stretch.intervals.end - index);
        let is_lossy = found.last().is_some_and(|loss| index - loss.interval <= REORDERED_TAIL);
        let on_an_exact_grid =
            self.band < 0.1 && (periods - periods.round()).abs() < 0.05 && (after >= REORDERED_TAIL || is_lossy);
        let near_an_end = before.min(after) < FULL_SIDE && !on_an_exact_grid;
        if near_an_end && periods <= 3.0 * self.cadence.stride + 1e-3 {
            return None;
        }
        Some(Loss { interval: index, step, count: nearest_count(step).max(1), period_ns })
    }
}

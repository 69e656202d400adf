//! Clock resets and wild timestamps, which must be found before anything is sorted.

use std::ops::Range;

use crate::statistics::{median, probes};
use crate::{Delta, Time};

/// A step forward this long is a clock being set, not a pause.
const EPOCH_LEAP: Delta = Delta::seconds(365 * 86_400);
/// No network holds a frame back this long.
const LONGEST_DELAY: Delta = Delta::seconds(3600);
/// Up to this many rows in a row can be wild; more make a piece of their own.
const LONE_ROWS: usize = 3;

/// A place where the clock was reset or set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Jump {
    /// The first row on the new clock.
    pub row: usize,
    /// How far the clock stepped.
    pub step: Delta,
    /// What to add to the times from this row to the next jump, so that they follow the earlier ones.
    pub shift: Delta,
}

/// The faults of a clock.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Untangled {
    /// The rows whose times cannot be right, in order.
    pub wild: Vec<usize>,
    /// The resets, in order.
    pub jumps: Vec<Jump>,
}

/// Whether [`untangle`] could find anything in `times`. It holds none of them, so a long log is quickly cleared.
pub fn is_tangled(times: impl IntoIterator<Item = Time>) -> bool {
    let mut times = times.into_iter();
    let Some(first) = times.next() else { return false };
    let step = |(previous, newest): (Time, Time), time: Time| {
        (newest - time <= Delta::SECOND && time - previous <= EPOCH_LEAP).then_some((time, newest.max(time)))
    };
    times.try_fold((first, first), step).is_none()
}

/// Finds the resets and wild times among `times` in file order.
///
/// If the rows are `in_arrival_order`, one that is merely seconds behind its neighbours is late, not wild.
pub fn untangle(times: &[Time], in_arrival_order: bool) -> Untangled {
    let mut found = Untangled::default();
    if times.len() < 2 {
        return found;
    }
    let steps = probes(times.len() - 1, 2000).map(|row| (times[row + 1] - times[row]).abs().as_nanos_f64());
    let period = Delta::from_nanos_f64(median(steps.filter(|&step| step > 0.0))).max(Delta::NANOSECOND);
    let scan = Scan { times, far: Delta::SECOND.max(period * 5), in_arrival_order };

    let mut row = scan.wild_start();
    found.wild.extend(0..row);
    let (mut piece_start, mut newest, mut shift) = (times[row], times[row], Delta::ZERO);
    while row < times.len() {
        let step = times[row] - newest;
        let verdict = if step.abs() <= scan.far {
            Verdict::Ordinary
        } else if step < Delta::ZERO {
            scan.step_back(row, piece_start, newest)
        } else {
            scan.step_forward(row, newest)
        };
        match verdict {
            Verdict::Ordinary => newest = newest.max(times[row]),
            Verdict::Displaced(rows) => row = rows.end - 1,
            Verdict::Wild(rows) => {
                row = rows.end - 1;
                found.wild.extend(rows);
            }
            Verdict::Jump => {
                shift = newest + shift + period - times[row];
                found.jumps.push(Jump { row, step, shift });
                piece_start = times[row];
                newest = times[row];
            }
        }
        row += 1;
    }
    found
}

enum Verdict {
    Ordinary,
    /// Right times in the wrong place; sorting mends them.
    Displaced(Range<usize>),
    Wild(Range<usize>),
    Jump,
}

struct Scan<'a> {
    times: &'a [Time],
    far: Delta,
    in_arrival_order: bool,
}

impl Scan<'_> {
    /// The first row after `row` that is far from the one before it, else the number of rows.
    fn end_of_run(&self, row: usize) -> usize {
        let is_far = |next: &usize| (self.times[*next] - self.times[next - 1]).abs() > self.far;
        (row + 1..self.times.len()).find(is_far).unwrap_or(self.times.len())
    }

    /// How many of the first rows are from another time than all that follow.
    fn wild_start(&self) -> usize {
        let end = self.end_of_run(0);
        if end > LONE_ROWS || self.times.len() <= 2 * end {
            return 0;
        }
        let step = self.times[end] - self.times[end - 1];
        let returns =
            self.times[end..].iter().take(LONE_ROWS + 1).any(|&time| (time - self.times[0]).abs() <= self.far * 2);
        let behind = step < -if self.in_arrival_order { LONGEST_DELAY } else { self.far };
        if !returns && (behind || step > EPOCH_LEAP) { end } else { 0 }
    }

    fn step_back(&self, row: usize, piece_start: Time, newest: Time) -> Verdict {
        let rows = row..self.end_of_run(row);
        let is_lone = rows.len() <= LONE_ROWS;
        let inside = self.times[row] >= piece_start - self.far;
        let delayed = self.in_arrival_order && newest - self.times[row] < LONGEST_DELAY;
        let lasted = (self.times[rows.end - 1] - self.times[row]).abs();
        let resumes = self.times.get(rows.end).is_some_and(|&next| {
            next >= newest - self.far && next - newest <= lasted + self.far * 2 && self.times[rows.end - 1] <= newest
        });
        match (is_lone, resumes) {
            (true, _) if delayed && inside => Verdict::Displaced(rows),
            (false, true) if inside => Verdict::Displaced(rows),
            (true, _) | (false, true) => Verdict::Wild(rows),
            (false, false) if delayed && self.fills_a_hole(row) => Verdict::Displaced(rows),
            (false, false) => Verdict::Jump,
        }
    }

    /// Whether recent rows pass over the time of `row`, as when a backlog follows newer rows.
    fn fills_a_hole(&self, row: usize) -> bool {
        let recent = &self.times[row.saturating_sub(10_000)..row];
        recent.windows(2).any(|pair| pair[1] - pair[0] > self.far && (pair[0]..pair[1]).contains(&self.times[row]))
    }

    fn step_forward(&self, row: usize, newest: Time) -> Verdict {
        let step = self.times[row] - newest;
        if self.in_arrival_order && step < LONGEST_DELAY {
            return Verdict::Ordinary;
        }
        let rows = row..self.end_of_run(row);
        let is_lone = rows.len() <= LONE_ROWS;
        let next = self.times.get(rows.end);
        let returns = next.is_some_and(|&next| next >= newest - self.far && next < self.times[row] - self.far);
        if returns && (is_lone || step > LONGEST_DELAY) {
            Verdict::Wild(rows)
        } else if step <= EPOCH_LEAP {
            Verdict::Ordinary
        } else if is_lone && row > LONE_ROWS {
            Verdict::Wild(rows)
        } else {
            Verdict::Jump
        }
    }
}

//! Puts all topics on one clock. A header stamp is a frame's time and the log time its arrival, but stamps may be
//! absent, unset, or on the clock of a simulation or a device.

use hyperframes_model::{Corrections, Delta, Finding, FindingKind, Span, Time, inspect};
use serde::{Deserialize, Serialize};

/// No message takes longer than this from its stamp to the log.
const LONGEST_DELAY: Delta = Delta::seconds(60);
/// Latched messages come within this time of the log's start, and are older than it by more.
const LATCH_WINDOW: Delta = Delta::seconds(5);
/// A longer step between log times means that the clock was set.
const LONGEST_LOG: Delta = Delta::seconds(365 * 86_400);
/// A step back is a reset only if so many messages follow it, or the log times step back too.
const LASTING_MESSAGES: usize = 50;

/// A topic's times as they are in the file. A stamp that is absent or unset is zero.
#[derive(Clone, Default)]
pub(super) struct Times {
    pub stamps: Vec<Time>,
    pub logged: Vec<Time>,
    /// What [`close_up`] has added to the stamps, or without stamps to the log times.
    pub moved: Corrections,
}

/// How a topic is timed. An export stores it, as a part of the messages might suggest another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Rule {
    /// The usual log time less the stamp; `None` if the stamps are not used.
    pub delay: Option<Delta>,
    /// From a stamp to the source's clock.
    pub shift: Delta,
    /// Whether the file numbers all its messages with one counter, which then skips in each topic.
    #[serde(default)]
    pub shares_counter: bool,
}

/// Each message's time.
#[derive(Default)]
pub(super) struct Placed {
    pub times: Vec<Time>,
    /// The numbers of those whose stamps are unset or far off.
    pub outliers: Vec<usize>,
    /// How many were kept for late subscribers, and stamped long before the log began.
    pub latched: usize,
}

pub(super) fn median<T: Ord + Copy>(mut values: Vec<T>) -> Option<T> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable(middle).1)
}

impl Times {
    fn delays(&self) -> impl Iterator<Item = Delta> {
        self.stamps
            .iter()
            .zip(&self.logged)
            .filter(|(stamp, _)| **stamp != Time::ZERO)
            .map(|(stamp, logged)| *logged - *stamp)
    }

    pub fn are_stuck(&self) -> bool {
        self.stamps.len() > 1
            && self.stamps[0] != Time::ZERO
            && self.stamps.iter().all(|stamp| *stamp == self.stamps[0])
    }

    fn usual_delay(&self) -> Option<Delta> {
        let delays: Vec<Delta> = self.delays().collect();
        (!self.are_stuck() && delays.len() * 2 >= self.stamps.len()).then(|| median(delays))?
    }

    /// The first reset among the `placed` times. What follows is not moved, as other topics may not share the reset.
    pub fn step_back(&self, placed: &[Time]) -> Option<Finding> {
        // Several publishers on one topic may stamp seconds apart, which is no reset.
        let lasts = |row: usize| placed.len() - row >= LASTING_MESSAGES || self.logged[row] < self.logged[row - 1];
        let jumps = inspect::untangle(placed, true).jumps;
        let jump = jumps.iter().find(|jump| jump.step < Delta::ZERO && lasts(jump.row))?;
        let message =
            format!("Its clock steps back by {}, so the messages after that lie among earlier ones", jump.step.abs());
        Some(
            Finding::new(FindingKind::ClockJump, message).at(Span::new(placed[jump.row], placed[jump.row] - jump.step)),
        )
    }

    /// Times each message by `rule`. `start` is the source's first log time.
    pub fn placed_by(&self, rule: Rule, start: Time) -> Placed {
        let mut placed = Placed::default();
        let least = self.delays().min().unwrap_or_default();
        let is_all_early = self.logged.iter().all(|&logged| logged - start < LATCH_WINDOW);
        for (number, (&stamp, &logged)) in self.stamps.iter().zip(&self.logged).enumerate() {
            let is_latched = rule.delay.is_some()
                && stamp != Time::ZERO
                && logged - start < LATCH_WINDOW
                && stamp + rule.shift < start - LATCH_WINDOW
                && (is_all_early || logged - stamp - least > LATCH_WINDOW);
            placed.latched += usize::from(is_latched);
            placed.times.push(match rule.delay.filter(|_| !is_latched) {
                None => logged,
                Some(usual)
                    if (logged - stamp - usual).abs() <= LONGEST_DELAY && (stamp != Time::ZERO || number == 0) =>
                {
                    stamp + rule.shift
                }
                Some(usual) => {
                    placed.outliers.push(number);
                    logged - usual + rule.shift
                }
            });
        }
        placed
    }
}

/// Moves what was logged before the clock was set, or after it was lost, next to the rest. Gives how many messages.
pub(super) fn close_up(topics: &mut [&mut Times]) -> usize {
    let mut logged: Vec<Time> = topics.iter().flat_map(|times| &times.logged).copied().collect();
    logged.sort_unstable();
    let middle = logged.get(logged.len().saturating_sub(1) / 2).copied().unwrap_or_default();
    let epochs: Vec<&[Time]> = logged.chunk_by(|a, b| *b - *a < LONGEST_LOG).collect();
    let main = epochs.partition_point(|epoch| epoch[0] <= middle).saturating_sub(1);
    let mut shifts = vec![Delta::ZERO];
    for pair in epochs.windows(2) {
        shifts.push(shifts[shifts.len() - 1] + (pair[0][pair[0].len() - 1] - pair[1][0]) + Delta::millis(1));
    }
    for times in topics.iter_mut().filter(|_| epochs.len() > 1) {
        let mut pieces: Vec<(Time, Delta)> = Vec::new();
        for (stamp, logged) in times.stamps.iter_mut().zip(&mut times.logged) {
            let shift = shifts[epochs.partition_point(|epoch| epoch[0] <= *logged) - 1] - shifts[main];
            let is_stamp_moved = *stamp != Time::ZERO && (*logged - *stamp).abs() < LONGEST_LOG;
            *logged += shift;
            if is_stamp_moved {
                *stamp += shift;
                pieces.push((*stamp, shift));
            } else if *stamp == Time::ZERO {
                pieces.push((*logged, shift));
            }
        }
        pieces.dedup_by_key(|(_, shift)| *shift);
        times.moved = pieces.into_iter().collect();
    }
    logged.len() - epochs.get(main).map_or(0, |epoch| epoch.len())
}

/// If no topic's stamps are on the log's clock, takes the log times to that of the fullest stamped topic, which may
/// run at another speed. Says whether it did. A topic needs `min_messages` messages to lead.
pub(super) fn follow_stamps(topics: &mut [&mut Times], min_messages: usize) -> bool {
    let stamped: Vec<_> = topics.iter().filter_map(|times| Some((times, times.usual_delay()?))).collect();
    let leader = stamped
        .iter()
        .max_by_key(|(times, _)| times.stamps.len())
        .filter(|(times, _)| times.stamps.len() >= min_messages);
    let Some(&(leader, usual)) = leader.filter(|_| stamped.iter().all(|(_, usual)| usual.abs() > LONGEST_DELAY)) else {
        return false;
    };
    let is_sane = |&(logged, stamp): &(Time, Time)| stamp != Time::ZERO && (logged - stamp - usual).abs() < Delta::DAY;
    let mut pairs: Vec<(Time, Time)> =
        leader.logged.iter().copied().zip(leader.stamps.iter().copied()).filter(is_sane).collect();
    pairs.sort_unstable();
    // The quickest message of each second ties the clocks.
    let seconds = pairs
        .chunk_by(|a, b| a.0.since_zero().whole_steps(Delta::SECOND) == b.0.since_zero().whole_steps(Delta::SECOND));
    let mut knots: Vec<(Time, Time)> = Vec::new();
    for &knot in
        seconds.filter_map(|second| second.iter().min_by_key(|(logged, stamp)| *logged - *stamp)).chain(pairs.last())
    {
        knots.extend(Some(knot).filter(|knot| knots.last().is_none_or(|last| last.0 < knot.0 && last.1 <= knot.1)));
    }
    for logged in topics.iter_mut().flat_map(|times| &mut times.logged) {
        let next = knots.partition_point(|knot| knot.0 <= *logged);
        let Some(&(from, to)) = knots.get(next.saturating_sub(1)) else { return false };
        let speed = knots
            .get(next)
            .filter(|_| next > 0)
            .map(|next| (next.1 - to).as_nanos_f64() / (next.0 - from).as_nanos_f64());
        *logged =
            to + speed.map_or(*logged - from, |speed| Delta::from_nanos_f64((*logged - from).as_nanos_f64() * speed));
    }
    true
}

impl Rule {
    pub fn of(times: &Times) -> Self {
        let delay = times.usual_delay();
        let is_usual = |own: &Delta| delay.is_some_and(|usual| (*own - usual).abs() <= LONGEST_DELAY);
        Self {
            delay,
            shares_counter: false,
            shift: times
                .delays()
                .filter(is_usual)
                .min()
                .filter(|least| least.abs() > LONGEST_DELAY)
                .unwrap_or_default(),
        }
    }
}

//! All that reaches the assembler, in order of arrival.

use super::Arrivals;
use crate::assemble::{CutError, check_step};
use crate::{Delta, Time};

const MAX_HEARTBEATS: usize = 10_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) enum Message {
    Delivery(usize),
    Promise(Time),
}

/// The arrivals of a timeline's streams, merged once for any number of replays.
#[derive(Clone, Debug, Default)]
pub struct Traffic {
    streams: Vec<Arrivals>,
    /// Each arrival, with its place in the streams' messages laid end to end.
    order: Vec<(Time, usize)>,
    /// Where each stream's messages begin.
    firsts: Vec<usize>,
    pub(super) least_delay: Delta,
    longest_delay: Delta,
}

/// Jitter moves a stream's arrivals by a few places. Ties keep their order, also where it gives up.
fn sort_if_nearly_sorted(arrivals: &mut [(Time, usize)]) {
    let mut moves = 0;
    for next in 1..arrivals.len() {
        let (own, mut place) = (arrivals[next], next);
        while place > 0 && arrivals[place - 1].0 > own.0 {
            arrivals[place] = arrivals[place - 1];
            place -= 1;
        }
        arrivals[place] = own;
        moves += next - place;
        if moves > 16 * next + 1000 {
            return;
        }
    }
}

impl Traffic {
    /// From one entry for each stream of a timeline, in that order.
    pub fn new(streams: Vec<Arrivals>) -> Self {
        let mut traffic = Self::default();
        let mut first = 0;
        for arrivals in &streams {
            traffic.firsts.push(first);
            // In the order of `message`: the promises, and then the deliveries. A tie keeps the order of pushing.
            let deliveries = first + arrivals.heartbeats.len();
            let mut next_first = deliveries;
            let own = traffic.order.len();
            traffic.order.reserve(arrivals.arrived().size_hint().1.unwrap_or(0));
            for (delivery, arrival) in arrivals.arrived() {
                let delay = arrival - arrivals.time_of(delivery);
                traffic.least_delay = traffic.least_delay.min(delay);
                traffic.longest_delay = traffic.longest_delay.max(delay);
                traffic.order.push((arrival, deliveries + delivery));
                next_first = deliveries + delivery + 1;
            }
            sort_if_nearly_sorted(&mut traffic.order[own..]);
            traffic.order.extend(arrivals.heartbeats.iter().map(|&(_, arrival)| arrival).zip(first..));
            first = next_first;
        }
        traffic.order.sort_by_key(|&(arrival, _)| arrival);
        Self { streams, ..traffic }
    }

    /// The times of a heartbeat with that period, from zero to `end`.
    ///
    /// # Errors
    /// If the period is not positive, or there would be over ten million.
    pub fn heartbeats(period: Delta, end: Time) -> Result<impl Iterator<Item = Time>, CutError> {
        check_step("heartbeat period", period, end, MAX_HEARTBEATS).map_err(|error| match error {
            CutError::TooMany { .. } => CutError::Contradiction("that period makes over ten million heartbeats"),
            error => error,
        })?;
        Ok((1..=end.since_zero().whole_steps(period)).map(move |beat| Time::ZERO + period * beat))
    }

    /// Each stream's arrivals.
    pub fn streams(&self) -> &[Arrivals] {
        &self.streams
    }

    /// How many messages a whole replay handles, which is what its time depends on.
    pub fn messages(&self) -> usize {
        self.order.len()
    }

    /// The longest that any frame took.
    pub fn longest_delay(&self) -> Delta {
        self.longest_delay
    }

    /// A watermark at which only a limit on the buffer or an idle timeout can make a frame late.
    pub fn safe_watermark(&self) -> Delta {
        let step = Delta::millis(1);
        step * ((self.longest_delay - self.least_delay).whole_steps(step) + 1)
    }

    /// What arrives at or after `from`: when, from which stream, and what.
    pub(super) fn from(&self, from: Time) -> impl Iterator<Item = (Time, usize, Message)> {
        let later = &self.order[self.order.partition_point(|&(arrival, _)| arrival < from)..];
        later.iter().map(|&(arrival, place)| {
            let stream = self.firsts.partition_point(|&first| first <= place) - 1;
            (arrival, stream, self.message(stream, place - self.firsts[stream]))
        })
    }

    fn message(&self, stream: usize, number: usize) -> Message {
        let heartbeats = &self.streams[stream].heartbeats;
        heartbeats
            .get(number)
            .map_or_else(|| Message::Delivery(number - heartbeats.len()), |beat| Message::Promise(beat.0))
    }
}

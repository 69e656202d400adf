//! The join that matches one frame of each input by their times, as ROS's `ApproximateTimeSynchronizer` does.

use std::collections::VecDeque;

use super::figures::StageFigures;
use super::merging::Merger;
use super::message::{Event, Message, Packet};
use super::stage::{Input, Joiner};
use crate::{Delta, Span, Time};

pub(super) struct Matcher {
    slop: Delta,
    longest_queue: usize,
    /// For each input, in order of time.
    queues: Vec<VecDeque<Packet>>,
    bounds: Merger,
}

impl Matcher {
    pub fn new(inputs: &[Input], slop: Delta, longest_queue: usize) -> Self {
        Self { slop, longest_queue, queues: vec![VecDeque::new(); inputs.len()], bounds: Merger::new(inputs) }
    }

    /// Chooses a frame from each queue after those that have one in `chosen`, the nearest to the `newest` first.
    /// The times so far lie from `extent.start` to `extent.end`.
    fn choose(&self, newest: (usize, usize), extent: Span, chosen: &mut Vec<usize>) -> bool {
        let Some(queue) = self.queues.get(chosen.len()) else { return true };
        let with = |place: usize| extent.hull(Span::new(queue[place].time, queue[place].time));
        let mut places: Vec<usize> = if chosen.len() == newest.0 {
            vec![newest.1]
        } else {
            let first = queue.partition_point(|packet| extent.end - packet.time >= self.slop);
            (first..queue.len()).take_while(|&place| with(place).length() < self.slop).collect()
        };
        places.sort_by_key(|&place| (queue[place].time - self.queues[newest.0][newest.1].time).abs());
        for place in places {
            chosen.push(place);
            if self.choose(newest, with(place), chosen) {
                return true;
            }
            chosen.pop();
        }
        false
    }

    /// The set that `packet` completes.
    fn add(&mut self, input: usize, packet: Packet) -> Option<Packet> {
        let time = packet.time;
        let place = self.queues[input].partition_point(|waiting| waiting.time <= time);
        self.queues[input].insert(place, packet);
        let is_near = |queue: &VecDeque<Packet>| queue.iter().any(|other| (other.time - time).abs() < self.slop);
        let mut chosen = Vec::new();
        if !self.queues.iter().all(is_near) || !self.choose((input, place), Span::new(time, time), &mut chosen) {
            return None;
        }
        let set: Vec<Packet> =
            self.queues.iter_mut().zip(chosen).filter_map(|(own, place)| own.remove(place)).collect();
        Some(Packet::bundle(set.iter().map(|packet| packet.time).min()?, set))
    }

    /// No set that is still to come is stamped earlier. A frame that an input has passed by the slop cannot be in one.
    fn bound(&self) -> Time {
        let earliest = |input: usize| {
            self.queues[input].front().map_or(Time::MAX, |own| own.time).min(self.bounds.bound_of(input))
        };
        let all = (0..self.queues.len()).map(earliest);
        all.clone().min().max(all.max().map(|latest| latest - self.slop)).unwrap_or(Time::MIN)
    }
}

impl Joiner for Matcher {
    fn take(&mut self, event: Event, out: &mut Vec<Event>, figures: &mut StageFigures) {
        self.bounds.note(&event);
        let Event { at, input, message } = event;
        if let Message::Packet(packet) = message {
            if self.queues[input].len() == self.longest_queue {
                let unmatched = self.queues[input].pop_front().map_or(0, |oldest| oldest.frames);
                figures.dropped.unmatched += figures.lose(at, unmatched);
            }
            if let Some(set) = self.add(input, packet) {
                figures.waits[input] += 1;
                out.push(Event::new(at, Message::Packet(set)));
            }
            figures.hold(at, self.queues.iter().map(VecDeque::len).sum());
        }
        out.push(Event::new(at, Message::Bound(self.bound())));
    }

    fn finish(&mut self, now: Time, _: Time, _: &mut Vec<Event>, figures: &mut StageFigures) {
        let left = self.queues.iter().flatten().map(|packet| packet.frames).sum();
        figures.dropped.unmatched += figures.lose(now, left);
    }
}

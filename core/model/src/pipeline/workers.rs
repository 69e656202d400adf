//! The step that processes frames in batches, within the limits on its queue and on the frames in flight.

use std::collections::{BTreeMap, VecDeque};

use super::figures::StageFigures;
use super::message::{Event, Message, Packet};
use super::stage::{Bounds, Stage};
use crate::{Delta, Time};

pub(super) struct Workers<'a> {
    stage: &'a Stage,
    now: Time,
    has_ended: bool,
    waiting: VecDeque<Packet>,
    /// The batches that are processed, each with when it is done. All take equally long, so they are in that order.
    running: VecDeque<(Time, Vec<Packet>)>,
    in_flight: usize,
    /// How many of the packets in flight have each time.
    times: BTreeMap<Time, usize>,
    bound_in: Time,
    bound_out: Time,
    out: Vec<Event>,
}

impl<'a> Workers<'a> {
    pub fn new(stage: &'a Stage) -> Self {
        Self {
            stage,
            now: Time::MIN,
            has_ended: false,
            waiting: VecDeque::new(),
            running: VecDeque::new(),
            in_flight: 0,
            times: BTreeMap::new(),
            bound_in: Time::MIN,
            bound_out: Time::MIN,
            out: Vec::new(),
        }
    }

    pub fn take(&mut self, event: Event, figures: &mut StageFigures) {
        self.advance(event.at, figures);
        match event.message {
            Message::Packet(packet) => self.admit(packet, figures),
            Message::Bound(bound) | Message::Promise(bound) => self.bound_in = bound.max(self.bound_in),
        }
        self.advance(event.at, figures);
        self.forward_bound();
    }

    /// Gives all of the stage's output.
    pub fn finish(mut self, now: Time, figures: &mut StageFigures) -> Vec<Event> {
        self.advance(now, figures);
        self.has_ended = true;
        self.start_batches();
        self.advance(Time::MAX, figures);
        self.out
    }

    fn admit(&mut self, packet: Packet, figures: &mut StageFigures) {
        figures.offered += 1;
        if self.stage.in_flight.is_some_and(|most| self.in_flight >= most) {
            figures.dropped.shed += figures.lose(self.now, packet.frames);
            return;
        }
        self.in_flight += 1;
        *self.times.entry(packet.time).or_default() += 1;
        self.waiting.push_back(packet);
        self.start_batches();
        if self.stage.queue.is_some_and(|most| self.waiting.len() > most)
            && let Some(oldest) = self.waiting.pop_front()
        {
            self.release(&oldest);
            figures.dropped.shed += figures.lose(self.now, oldest.frames);
        }
        figures.queue(self.now, self.waiting.len());
    }

    fn release(&mut self, packet: &Packet) {
        self.in_flight -= 1;
        if let Some(count) = self.times.get_mut(&packet.time) {
            *count -= 1;
            if *count == 0 {
                self.times.remove(&packet.time);
            }
        }
    }

    fn start_batches(&mut self) {
        let fewest = if self.has_ended { 1 } else { self.stage.batch };
        while self.running.len() < self.stage.workers && self.waiting.len() >= fewest {
            let batch = self.waiting.drain(..self.stage.batch.min(self.waiting.len())).collect();
            self.running.push_back((self.now + self.stage.takes, batch));
        }
    }

    /// Moves the clock, and gives out the batches that are done by then.
    fn advance(&mut self, now: Time, figures: &mut StageFigures) {
        while let Some((done, batch)) = self.running.pop_front_if(|(done, _)| *done <= now) {
            self.now = done;
            for mut packet in batch {
                self.release(&packet);
                figures.leave(done, &packet);
                packet.time += self.offset();
                let time = packet.time;
                self.out.push(Event::new(done, Message::Packet(packet)));
                if self.stage.bounds == Bounds::WithOutput {
                    self.give_bound(time);
                }
            }
            self.forward_bound();
            self.start_batches();
            figures.queue(done, self.waiting.len());
        }
        self.now = now.max(self.now);
    }

    fn offset(&self) -> Delta {
        if let Bounds::Offset(offset) = self.stage.bounds { offset } else { Delta::ZERO }
    }

    fn forward_bound(&mut self) {
        if self.stage.bounds != Bounds::WithOutput && self.bound_in > Time::MIN {
            let earliest = self.times.first_key_value().map_or(Time::MAX, |(&time, _)| time);
            self.give_bound(self.bound_in.min(earliest) + self.offset());
        }
    }

    fn give_bound(&mut self, bound: Time) {
        if bound > self.bound_out {
            self.bound_out = bound;
            self.out.push(Event::new(self.now, Message::Bound(bound)));
        }
    }
}

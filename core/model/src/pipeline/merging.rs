//! The join that passes each frame on by itself, under the least of the inputs' bounds.

use super::figures::StageFigures;
use super::message::{Event, Message};
use super::stage::{Input, Joiner};
use crate::Time;

pub(super) struct Merger {
    /// For each input, its bound, and whether its frames move that.
    inputs: Vec<(Time, bool)>,
}

impl Merger {
    pub fn new(inputs: &[Input]) -> Self {
        Self { inputs: inputs.iter().map(|input| (Time::MIN, matches!(input, Input::Stream(_)))).collect() }
    }

    pub fn bound_of(&self, input: usize) -> Time {
        self.inputs[input].0
    }

    pub fn bound(&self) -> Time {
        self.inputs.iter().map(|&(bound, _)| bound).min().unwrap_or(Time::MIN)
    }

    /// Moves the bound of the event's input.
    pub fn note(&mut self, event: &Event) {
        let (bound, is_moved_by_frames) = &mut self.inputs[event.input];
        match &event.message {
            Message::Packet(packet) if *is_moved_by_frames => *bound = packet.time.max(*bound),
            Message::Bound(time) | Message::Promise(time) => *bound = (*time).max(*bound),
            Message::Packet(_) => {}
        }
    }
}

impl Joiner for Merger {
    fn take(&mut self, event: Event, out: &mut Vec<Event>, figures: &mut StageFigures) {
        let (before, at, input) = (self.bound(), event.at, event.input);
        self.note(&event);
        if matches!(event.message, Message::Packet(_)) {
            out.push(event);
        }
        if self.bound() > before {
            figures.waits[input] += 1;
            out.push(Event::new(at, Message::Bound(self.bound())));
        }
    }

    fn finish(&mut self, _: Time, _: Time, _: &mut Vec<Event>, _: &mut StageFigures) {}
}

//! What travels along the edges of the graph.

use std::rc::Rc;

use crate::assemble::Windows;
use crate::tune::Arrivals;
use crate::{Delta, Time};

/// What a stage handles as one: a frame, a block of sound, a hyperframe or a match.
#[derive(Clone, Debug)]
pub(super) struct Packet {
    pub time: Time,
    pub frames: usize,
    pub bytes: usize,
    captured: Captured,
}

/// When a packet's frames were captured, which their latency counts from.
#[derive(Clone, Debug)]
enum Captured {
    At(Time),
    /// Each time, with its number of frames.
    Each(Rc<[(Time, usize)]>),
}

impl Packet {
    /// One that holds the frames of all `parts`.
    pub fn bundle(time: Time, parts: impl IntoIterator<Item = Self>) -> Self {
        let (mut frames, mut bytes, mut captured) = (0, 0_usize, Vec::new());
        for part in parts {
            frames += part.frames;
            bytes = bytes.saturating_add(part.bytes);
            part.each_capture(|time, count| captured.push((time, count)));
        }
        Self { time, frames, bytes, captured: Captured::Each(captured.into()) }
    }

    pub fn each_capture(&self, mut take: impl FnMut(Time, usize)) {
        match &self.captured {
            Captured::At(time) => take(*time, self.frames),
            Captured::Each(all) => all.iter().for_each(|&(time, count)| take(time, count)),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) enum Message {
    Packet(Packet),
    /// The input has come this far, but for the disorder that a watermark allows for.
    Bound(Time),
    /// Nothing earlier will come.
    Promise(Time),
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    /// On the arrival clock.
    pub at: Time,
    /// Its place among the inputs of the stage that takes it.
    pub input: usize,
    pub message: Message,
}

impl Event {
    pub fn new(at: Time, message: Message) -> Self {
        Self { at, input: 0, message }
    }
}

/// Adds what a stream sends. Blocks of sound are divided where windows begin, at each `step`.
pub(super) fn of_stream(arrivals: &Arrivals, step: Option<Delta>, input: usize, events: &mut Vec<Event>) {
    let windows = step.and_then(|step| Windows::equal(step, arrivals.stream().span().end).ok());
    for (delivery, at) in arrivals.arrived() {
        let mut add = |time: Time, frames: std::ops::Range<usize>| {
            let (frames, captured) = (frames.len(), Captured::At(time));
            let packet = Packet { time, frames, bytes: frames * arrivals.frame_bytes, captured };
            events.push(Event { at, input, message: Message::Packet(packet) });
        };
        match &windows {
            Some(windows) => arrivals.for_pieces(delivery, windows, add),
            None => add(arrivals.time_of(delivery), arrivals.frames_of(delivery)),
        }
    }
    events.extend(arrivals.heartbeats.iter().map(|&(bound, at)| Event { at, input, message: Message::Promise(bound) }));
}

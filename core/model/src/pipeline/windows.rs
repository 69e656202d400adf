//! The join that cuts and closes hyperframes.

use std::collections::VecDeque;

use super::figures::StageFigures;
use super::message::{Event, Message, Packet};
use super::stage::{Cutting, Input, Joiner, Watermark};
use crate::assemble::{Assembler, CloseRule, Fate, Frame, Mark, Output};
use crate::tune::Arrivals;
use crate::{Delta, Time};

/// An adaptive watermark follows the slowest of so many frames.
const ADAPTING_FRAMES: usize = 256;

/// One input's watermark, and what an adaptive one is worked out from.
struct InputWatermark {
    watermark: Delta,
    /// If it adapts, what its last frames needed.
    needs: Option<VecDeque<Delta>>,
    newest: Time,
}

pub(super) struct WindowCutter<'a> {
    cutting: &'a Cutting,
    /// One for all inputs, or if they are keyed one for each.
    assemblers: Vec<Assembler<usize>>,
    watermarks: Vec<InputWatermark>,
    /// By the number that an assembler carries. Of windows that slide, the first to close takes the packet.
    packets: Vec<Option<Packet>>,
    outputs: Vec<Output<usize>>,
}

impl<'a> WindowCutter<'a> {
    pub fn new(cutting: &'a Cutting, inputs: &[Input], streams: &[Arrivals]) -> Self {
        let (count, each) = if cutting.is_keyed { (inputs.len(), 1) } else { (1, inputs.len()) };
        let mut rules = cutting.rules;
        rules.count = rules.count.map(|(input, count)| (input % each, count));
        let assembler = Assembler::new(rules, cutting.closing, each, Time::ZERO).expect("the stage has been checked");
        let mut own = Self {
            cutting,
            assemblers: vec![assembler; count],
            watermarks: Vec::new(),
            packets: Vec::new(),
            outputs: Vec::new(),
        };
        for (place, input) in inputs.iter().enumerate() {
            let given = cutting.watermarks.iter().rfind(|(own, _)| *own == place).map(|&(_, watermark)| watermark);
            let watermark = if let Some(Watermark::Fixed(own)) = given { own } else { cutting.closing.watermark };
            let needs = (given == Some(Watermark::Adaptive)).then(VecDeque::new);
            own.watermarks.push(InputWatermark { watermark, needs, newest: Time::MIN });
            let (key, stream) = own.route(place);
            own.assemblers[key].set_watermark(stream, watermark);
            match input {
                Input::Stage(_) => own.assemblers[key].bound_by_promises(stream),
                Input::Stream(number) => {
                    if let Some(period) = streams[*number].stream().period_at(Time::ZERO) {
                        own.assemblers[key].declare_period(stream, period);
                    }
                }
            }
        }
        own
    }

    /// The assembler of an input, and the input's number there.
    fn route(&self, input: usize) -> (usize, usize) {
        if self.cutting.is_keyed { (input, 0) } else { (0, input) }
    }

    fn adapt(&mut self, input: usize, time: Time, at: Time) {
        let (key, stream) = self.route(input);
        let InputWatermark { watermark, needs: Some(needs), newest } = &mut self.watermarks[input] else { return };
        *newest = time.max(*newest);
        if needs.len() == ADAPTING_FRAMES {
            needs.pop_front();
        }
        needs.push_back(if self.cutting.closing.rule == CloseRule::Clock { at - time } else { *newest - time });
        *watermark = needs.iter().copied().fold(self.cutting.closing.watermark, Delta::max);
        self.assemblers[key].set_watermark(stream, *watermark);
    }

    fn push(&mut self, input: usize, packet: Packet, at: Time, figures: &mut StageFigures) {
        let (key, stream) = self.route(input);
        self.adapt(input, packet.time, at);
        if self.cutting.cut_on.contains(&input) {
            self.assemblers[key].mark(packet.time, Mark::Event, &mut self.outputs);
        }
        let frame = Frame::new(stream, packet.time, at, self.packets.len()).with_bytes(packet.bytes);
        let fate = self.assemblers[key].push(frame, &mut self.outputs);
        if fate != Fate::InTime {
            figures.late += packet.frames;
        }
        if fate == Fate::Dropped {
            figures.dropped.late += figures.lose(at, packet.frames);
        }
        self.packets.push((fate != Fate::Dropped).then_some(packet));
        figures.hold(at, self.assemblers.iter().map(|assembler| assembler.held().frames).sum());
    }

    /// Gives on what the assembler of `key` has put out by `now`.
    fn pass_on(&mut self, key: usize, now: Time, out: &mut Vec<Event>, figures: &mut StageFigures) {
        for output in self.outputs.drain(..) {
            let mut take = |frame: &Frame<usize>| self.packets[frame.payload].take();
            match output {
                Output::Closed(closed) => {
                    if let Some(stream) = closed.closure.held_by {
                        // One of the two is always zero, so their sum is the input's place.
                        figures.waits[key + stream] += 1;
                    }
                    let parts = closed.frames.iter().chain(&closed.carried).filter_map(take);
                    let hyperframe = Packet::bundle(closed.window.span.start, parts);
                    out.push(Event::new(closed.closure.at, Message::Packet(hyperframe)));
                }
                Output::Queued(frame) => out.extend(take(&frame).map(|late| Event::new(now, Message::Packet(late)))),
                Output::Evicted(frame) => {
                    figures.dropped.shed += figures.lose(now, take(&frame).map_or(0, |packet| packet.frames))
                }
            }
        }
    }

    fn tick(&mut self, now: Time, out: &mut Vec<Event>, figures: &mut StageFigures) {
        for key in 0..self.assemblers.len() {
            self.assemblers[key].tick(now, &mut self.outputs);
            self.pass_on(key, now, out, figures);
        }
        out.sort_by_key(|event| event.at);
        self.add_bound(out);
    }

    /// The bound moves when a window closes, and leaves with it.
    fn add_bound(&self, out: &mut Vec<Event>) {
        if let (Some(last), Some(bound)) = (out.last(), self.assemblers.iter().map(Assembler::bound).min()) {
            out.push(Event::new(last.at, Message::Bound(bound)));
        }
    }
}

impl Joiner for WindowCutter<'_> {
    fn take(&mut self, Event { at, input, message }: Event, out: &mut Vec<Event>, figures: &mut StageFigures) {
        self.tick(at, out, figures);
        let (key, stream) = self.route(input);
        match message {
            Message::Packet(packet) => self.push(input, packet, at, figures),
            Message::Bound(bound) => {
                self.assemblers[key].promise(stream, bound - self.watermarks[input].watermark, &mut self.outputs)
            }
            Message::Promise(bound) => self.assemblers[key].promise(stream, bound, &mut self.outputs),
        }
        self.pass_on(key, at, out, figures);
        self.add_bound(out);
    }

    fn finish(&mut self, now: Time, end: Time, out: &mut Vec<Event>, figures: &mut StageFigures) {
        self.tick(now, out, figures);
        for (key, assembler) in std::mem::take(&mut self.assemblers).into_iter().enumerate() {
            assembler.finish(end, &mut self.outputs);
            self.pass_on(key, now, out, figures);
        }
    }
}

//! The assembler: a state machine that takes frames, bounds and ticks, and gives hyperframes.

mod closing;
mod cutter;
mod output;
mod queue;

use std::ops::Range;

pub use closing::{CloseRule, Closing, LatePolicy, Overflow};
pub use output::{Closed, ClosedBy, Closure, Fate, Frame, Load, Output, Summary, Tally};

use self::cutter::Cutter;
use self::queue::Queue;
use super::rules::Cursor;
use super::windows::WindowBounds;
use super::{Cut, CutError, CutRules, Mark, Windows};
use crate::{Delta, Time};

/// Gathers frames that arrive late and out of order into hyperframes. It does no I/O and reads no clock.
///
/// Streams are numbered from 0, and a method panics if it is given a number that none has. Every method
/// that can close a window appends what leaves to `out`. Frames' times and arrivals are on one clock.
///
/// ```
/// use hyperframes_model::assemble::{Assembler, CloseRule, Closing, CutRules, Fate, Frame, Output};
/// use hyperframes_model::{Delta, Time};
///
/// let at = |millis| Time::ZERO + Delta::millis(millis);
/// let closing = Closing::by(CloseRule::Clock, Delta::millis(30));
/// let mut assembler = Assembler::new(CutRules::windows_of(Delta::millis(100)), closing, 1, at(0))?;
/// let mut out = Vec::new();
///
/// assembler.push(Frame::new(0, at(80), at(85), "second"), &mut out);
/// assembler.push(Frame::new(0, at(40), at(120), "first"), &mut out);
/// assert_eq!(assembler.push(Frame::new(0, at(90), at(140), "late"), &mut out), Fate::Carried);
/// let summary = assembler.finish(at(200), &mut out);
///
/// let [Output::Closed(first), Output::Closed(second)] = &out[..] else { panic!("two windows") };
/// assert_eq!(first.frames.iter().map(|frame| frame.payload).collect::<Vec<_>>(), ["first", "second"]);
/// assert_eq!((first.closure.at, second.carried[0].payload), (at(130), "late"));
/// assert_eq!(summary.streams[0].late(), 1);
/// # Ok::<(), hyperframes_model::assemble::CutError>(())
/// ```
///
/// # Guarantees
///
/// - Every frame is counted once, and leaves once: in a hyperframe, queued or evicted, unless it is dropped.
///   Sliding windows each get a clone, and a frame that misses some of them is late but still joins the rest.
/// - Hyperframes close in order, empty ones too, and never change afterwards.
/// - Neither the clock, a stream's bound nor [`bound`](Self::bound) ever goes back.
/// - If no frame or mark is late, any order of arrival gives the hyperframes of [`Windows::by_rules`].
/// - With equal windows and no limit on the buffer, a longer watermark never makes more frames late.
///
/// Since empty windows are given out too, a leap of the clock or of the bounds costs as many windows as it
/// passes. Keep wild timestamps out, or set [`CutRules::opens_with_frame`].
#[derive(Clone, Debug)]
pub struct Assembler<T> {
    closing: Closing,
    plan: Plan,
    /// The oldest open window: its number, where it can begin, and its place as far as that is known.
    index: usize,
    cursor: Cursor,
    open: Option<(WindowBounds, Cursor)>,
    /// Frames before this are late.
    closed_until: Time,
    now: Time,
    /// Until the clock reaches this, the oldest window closes only if it moves or the awaited stream lets it go.
    due: Time,
    awaited: usize,
    inputs: Vec<Input<T>>,
    carried: Vec<Frame<T>>,
    /// Copies of the late frames that wait in their queues for a further sliding window, and have left in none so far.
    /// If the input ends first, they are given out from here, in their order of arrival.
    unsent: Vec<Frame<T>>,
    newest: Time,
    held: Load,
    peak: Load,
}

#[derive(Clone, Debug)]
enum Plan {
    Rules(Box<Cutter>),
    /// Windows that are cut already, and the number of the first that is not to be closed.
    Given(Windows, usize),
}

#[derive(Clone, Debug)]
struct Input<T> {
    queue: Queue<T>,
    bound: Time,
    last_heard: Time,
    tally: Tally,
    watermark: Delta,
    /// Whether a frame moves the bound, and not only a promise.
    is_bounded_by_frames: bool,
}

impl<T> Input<T> {
    fn new(watermark: Delta, last_heard: Time) -> Self {
        let (queue, tally) = (Queue::new(), Tally::default());
        Self { queue, bound: Time::MIN, last_heard, tally, watermark, is_bounded_by_frames: true }
    }
}

impl<T: Clone> Assembler<T> {
    /// An assembler for that many `streams`. Its first window and its clock begin at `origin`.
    ///
    /// # Errors
    /// As [`CutRules::check`] and [`Closing::check`].
    pub fn new(rules: CutRules, closing: Closing, streams: usize, origin: Time) -> Result<Self, CutError> {
        rules.check(streams)?;
        closing.check(rules.window)?;
        Ok(Self::planned(Plan::Rules(Box::new(Cutter::new(rules, streams))), 0, closing, streams, origin))
    }

    /// One that closes some of the given windows, for a replay.
    pub(crate) fn following(windows: &Windows, some: Range<usize>, closing: Closing, streams: usize) -> Self {
        let origin = windows.place(some.start).map_or(Time::ZERO, |place| place.start);
        Self::planned(Plan::Given(windows.clone(), some.end), some.start, closing, streams, origin)
    }

    fn planned(plan: Plan, index: usize, closing: Closing, streams: usize, origin: Time) -> Self {
        let mut assembler = Self {
            closing,
            plan,
            index,
            cursor: Cursor::at(origin),
            open: None,
            closed_until: origin,
            now: origin,
            due: Time::MIN,
            awaited: 0,
            inputs: vec![Input::new(closing.watermark, origin); streams],
            carried: Vec::new(),
            unsent: Vec::new(),
            newest: Time::MIN,
            held: Load::default(),
            peak: Load::default(),
        };
        assembler.find_open();
        assembler
    }

    /// Takes one more stream, with the longest watermark of the others, and gives its number.
    pub fn add_stream(&mut self) -> usize {
        self.inputs.push(Input::new(self.closing.watermark, self.now));
        if let Plan::Rules(cutter) = &mut self.plan {
            cutter.add_stream();
        }
        self.due = Time::MIN;
        self.inputs.len() - 1
    }

    /// Gives one stream a watermark of its own from now on. Closing by the clock, windows wait for the longest.
    pub fn set_watermark(&mut self, stream: usize, watermark: Delta) {
        self.inputs[stream].watermark = watermark.max(Delta::ZERO);
        self.closing.watermark = self.inputs.iter().map(|input| input.watermark).max().unwrap_or_default();
        self.due = Time::MIN;
    }

    /// For a stream that sends its bounds, and whose frames may run ahead of them.
    pub(crate) fn bound_by_promises(&mut self, stream: usize) {
        self.inputs[stream].is_bounded_by_frames = false;
    }

    /// Puts a stream under [`CutRules::gap`], which needs to know when its next frame is due.
    pub fn declare_period(&mut self, stream: usize, period: Delta) {
        if let Plan::Rules(cutter) = &mut self.plan {
            cutter.declare_period(stream, period);
        }
    }

    /// Moves the clock to `now`, and closes what is due by then.
    #[inline]
    pub fn tick(&mut self, now: Time, out: &mut Vec<Output<T>>) {
        let now = now.max(self.now);
        if now >= self.due {
            self.close_due(now, out);
        }
        self.now = now;
    }

    /// Moves the clock to the frame's arrival, and takes the frame.
    #[inline]
    pub fn push(&mut self, frame: Frame<T>, out: &mut Vec<Output<T>>) -> Fate {
        self.tick(frame.arrival, out);
        let (stream, time) = (frame.stream, frame.time);
        self.newest = self.newest.max(time);
        let fate = self.admit(frame, out);
        if let Plan::Rules(cutter) = &mut self.plan
            && cutter.note_frame(stream, time, fate != Fate::InTime)
        {
            self.awaited = stream;
            self.find_open();
        }
        let input = &self.inputs[stream];
        let bound = if input.is_bounded_by_frames { time - input.watermark } else { Time::MIN };
        self.promise(stream, bound, out);
        if self.closing.buffer_time.is_some() || self.closing.buffer_bytes.is_some() {
            self.keep_limits(out);
        }
        self.peak = self.peak.highest(self.held);
        fate
    }

    /// Takes a stream's word that no frame earlier than `bound` will come, as from a heartbeat.
    #[inline]
    pub fn promise(&mut self, stream: usize, bound: Time, out: &mut Vec<Output<T>>) {
        let input = &mut self.inputs[stream];
        input.bound = input.bound.max(bound);
        input.last_heard = self.now;
        let lets_go = stream == self.awaited && self.open.is_some_and(|(place, _)| input.bound >= place.end);
        if lets_go && self.closing.rule == CloseRule::Bounds || self.now >= self.due {
            self.close_due(self.now, out);
        }
    }

    /// Says that a stream will send nothing more. After the last, call [`finish`](Self::finish).
    pub fn end_stream(&mut self, stream: usize, out: &mut Vec<Output<T>>) {
        self.promise(stream, Time::MAX, out);
    }

    /// Notes an event or a place to snap to; give it before the frame that it belongs to. A late mark, and any
    /// mark among sliding windows, does nothing.
    pub fn mark(&mut self, time: Time, mark: Mark, out: &mut Vec<Output<T>>) {
        if let Plan::Rules(cutter) = &mut self.plan {
            cutter.note_mark(time, mark);
            self.find_open();
            self.close_due(self.now, out);
        }
    }

    /// No hyperframe still to come begins before this. A later stage can take it as its input's promise.
    pub fn bound(&self) -> Time {
        self.cursor.start
    }

    /// What waits in open windows.
    pub fn held(&self) -> Load {
        self.held
    }

    /// Ends the input: closes every window up to `end`, or past the newest frame if that is later.
    pub fn finish(mut self, end: Time, out: &mut Vec<Output<T>>) -> Summary {
        let end = end.max(self.newest + Delta::NANOSECOND);
        while let Some((place, _)) = self.open.filter(|_| self.closed_until < end) {
            self.close(Closure { at: self.now, by: ClosedBy::End, held_by: None }, end, out);
            if place.end >= end {
                break;
            }
        }
        // No window is left to carry these.
        for frame in self.carried.drain(..).chain(self.unsent.drain(..)) {
            let tally = &mut self.inputs[frame.stream].tally;
            tally.carried -= 1;
            tally.queued += 1;
            out.push(Output::Queued(frame));
        }
        let streams = self.inputs.iter().map(|input| input.tally).collect();
        Summary { hyperframes: self.index, streams, peak: self.peak }
    }

    /// The number of the oldest open window.
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    fn find_open(&mut self) {
        self.due = Time::MIN;
        self.open = match &self.plan {
            Plan::Rules(cutter) => cutter.place(self.cursor),
            Plan::Given(windows, stop) => windows.place(self.index).filter(|_| self.index < *stop).map(|place| {
                let next = windows.place(self.index + 1).map_or(place.end, |next| next.start.min(place.end));
                (place, Cursor::at(next))
            }),
        };
    }

    #[inline]
    fn admit(&mut self, frame: Frame<T>, out: &mut Vec<Output<T>>) -> Fate {
        let awaits_frame = matches!(&self.plan, Plan::Given(windows, _) if windows.open_with_frame());
        let is_open = self.open.is_some() && !(awaits_frame && self.held.frames == 0);
        let Input { queue, tally, .. } = &mut self.inputs[frame.stream];
        let has_own_place = frame.time >= self.cursor.start;
        let (fate, count) = match self.closing.late {
            _ if frame.time >= self.closed_until => (Fate::InTime, &mut tally.in_time),
            _ if has_own_place => (Fate::Carried, &mut tally.carried),
            LatePolicy::Next if is_open => (Fate::Carried, &mut tally.carried),
            LatePolicy::Next | LatePolicy::Queue => (Fate::Queued, &mut tally.queued),
            LatePolicy::Drop => (Fate::Dropped, &mut tally.dropped),
        };
        *count += 1;
        match fate {
            Fate::Queued => out.push(Output::Queued(frame)),
            Fate::Dropped => {}
            Fate::InTime | Fate::Carried => {
                self.held = Load { frames: self.held.frames + 1, bytes: self.held.bytes.saturating_add(frame.bytes) };
                if has_own_place && fate == Fate::Carried {
                    self.unsent.push(frame.clone());
                }
                if has_own_place { queue.insert(frame) } else { self.carried.push(frame) }
            }
        }
        fate
    }

    /// Nothing has changed between the clock's last reading and `now`, so each window closes just when it was due.
    fn close_due(&mut self, now: Time, out: &mut Vec<Output<T>>) {
        loop {
            let closure = self.next_closure();
            self.due = closure.map_or(Time::MAX, |closure| closure.at);
            let Some(closure) = closure.filter(|closure| closure.at <= now) else { return };
            self.now = closure.at;
            self.close(closure, Time::MAX, out);
        }
    }

    /// How the oldest window will close if nothing more comes.
    fn next_closure(&mut self) -> Option<Closure> {
        let end = self.open.map(|(place, _)| place.end).filter(|&end| end < Time::MAX)?;
        let deadline = (end + self.closing.watermark).max(self.now);
        if self.closing.rule == CloseRule::Clock {
            return Some(Closure { at: deadline, by: ClosedBy::Clock, held_by: None });
        }
        let behind = self.inputs.iter().enumerate().filter(|(_, input)| input.bound < end);
        if let Some((stream, input)) = behind.max_by_key(|(_, input)| input.last_heard) {
            self.awaited = stream;
            let at = (input.last_heard + self.closing.idle?).max(deadline);
            return Some(Closure { at, by: ClosedBy::Idle, held_by: Some(stream) });
        }
        // With every stream ended, windows would close without end.
        let is_running = self.inputs.iter().any(|input| input.bound < Time::MAX);
        is_running.then_some(Closure { at: self.now, by: ClosedBy::Bounds, held_by: Some(self.awaited) })
    }

    fn close(&mut self, mut closure: Closure, timeline_end: Time, out: &mut Vec<Output<T>>) {
        let Some((place, next)) = self.open else { return };
        let last = if place.end == Time::MAX { place.end } else { place.end - Delta::NANOSECOND };
        let mut frames = Vec::with_capacity(self.inputs.iter().map(|input| input.queue.count_through(last)).sum());
        for input in &mut self.inputs {
            input.queue.take_through(last, &mut frames);
        }
        for frame in frames.iter().rev() {
            if frame.time >= next.start {
                self.inputs[frame.stream].queue.put_back(frame.clone());
            } else {
                self.held.remove(frame);
            }
        }
        self.unsent.retain(|frame| frame.time > last);
        let carried = std::mem::take(&mut self.carried);
        for frame in &carried {
            self.held.remove(frame);
        }
        closure.held_by = closure.held_by.or_else(|| Some(frames.iter().max_by_key(|frame| frame.arrival)?.stream));
        out.push(Output::Closed(Closed { window: place.window(self.index, timeline_end), closure, frames, carried }));

        self.index += 1;
        self.cursor = next;
        self.closed_until = place.end;
        if let Plan::Rules(cutter) = &mut self.plan {
            cutter.move_on(next, || self.inputs.iter().filter_map(|input| Some(input.queue.oldest()?.time)).min());
        }
        self.find_open();
    }

    fn keep_limits(&mut self, out: &mut Vec<Output<T>>) {
        let Closing { buffer_time, buffer_bytes, overflow, .. } = self.closing;
        loop {
            let begun = self.open.map(|(place, _)| place).filter(|place| place.start <= self.newest);
            let is_too_long = begun.zip(buffer_time).is_some_and(|(place, limit)| self.newest - place.start > limit);
            let is_too_large = self.held.frames > 0 && buffer_bytes.is_some_and(|limit| self.held.bytes > limit);
            match begun {
                Some(place) if is_too_long || is_too_large && overflow == Overflow::Close => {
                    if place.end == Time::MAX && matches!(self.plan, Plan::Rules(_)) {
                        let end = self.newest + Delta::NANOSECOND;
                        self.open = Some((WindowBounds { end, cut: Cut::Max, ..place }, Cursor::at(end)));
                    }
                    self.close(Closure { at: self.now, by: ClosedBy::Full, held_by: None }, Time::MAX, out);
                }
                _ if is_too_large => self.evict(out),
                _ => return self.tick(self.now, out),
            }
        }
    }

    fn evict(&mut self, out: &mut Vec<Output<T>>) {
        let oldest = self.inputs.iter().filter_map(|input| input.queue.oldest());
        let largest = oldest.max_by_key(|frame| (frame.bytes, std::cmp::Reverse(frame.time)));
        let (stream, bytes) = largest.map_or((0, 0), |frame| (frame.stream, frame.bytes));
        let late = self.carried.pop_if(|frame| frame.bytes >= bytes);
        if let Some(frame) = late.or_else(|| self.inputs[stream].queue.take_oldest()) {
            let is_same =
                |own: &Frame<T>| (own.stream, own.time, own.arrival) == (frame.stream, frame.time, frame.arrival);
            if let Some(place) = self.unsent.iter().position(is_same) {
                self.unsent.remove(place);
            }
            self.held.remove(&frame);
            self.inputs[frame.stream].tally.evicted += 1;
            out.push(Output::Evicted(frame));
        }
    }
}

//! Feeds traffic to the assembler, and keeps what became of it.

use std::ops::Range;

use super::ledger::Ledger;
use super::traffic::Message;
use super::{Latencies, Traffic};
use crate::assemble::{
    Assembler, Closed, Closing, Closure, Counts, CutError, Fate, Frame, Hyperframe, Load, Output, Status, Timeline,
    Window, Windows,
};
use crate::{Delta, Span, Time};

/// Each window's closure is kept.
const MAX_REPLAYED: usize = 10_000_000;
/// The buffer is sampled at this many places.
const BUFFER_SAMPLES: usize = 240;
/// Messages between questions whether to go on.
const PATIENCE: usize = 1 << 16;

/// What became of one stream's frames.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StreamFigures {
    /// All of them, lost ones too.
    pub frames: usize,
    /// Those that came after their hyperframe had closed.
    pub late: usize,
    /// Those that the simulated network lost.
    pub lost: usize,
    /// Those that came in time, and found no room in the buffer.
    pub evicted: usize,
    /// How many hyperframes it held open; see [`Closure::held_by`].
    pub held_open: usize,
    /// From each frame's time to the closing of its first hyperframe, for those that came in time.
    pub latencies: Latencies,
}

impl StreamFigures {
    /// The part of its frames that came late, from 0 to 1.
    pub fn late_share(&self) -> f64 {
        self.late as f64 / self.frames.max(1) as f64
    }
}

/// A frame, or a block of sound, that came too late.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LateFrame {
    /// When it was captured.
    pub time: Time,
    /// When it was received.
    pub arrival: Time,
    /// The number of its stream.
    pub stream: usize,
}

#[derive(Clone, Debug, Default)]
struct Ledgers {
    late: Ledger,
    carried: Ledger,
    lost: Ledger,
    evicted: Ledger,
    /// The frames that were late, lost or evicted, each with the windows that lack them; in order, once finished.
    absent: Vec<(Range<usize>, Range<usize>)>,
    /// The late frames that were carried, each after the window that got them.
    adopted: Vec<(usize, Range<usize>)>,
}

/// What a live assembler would have made of some traffic.
#[derive(Clone, Debug)]
pub struct Replay {
    first_window: usize,
    closures: Vec<Closure>,
    figures: Vec<StreamFigures>,
    ledgers: Vec<Ledgers>,
    late_frames: Vec<LateFrame>,
    buffer: Vec<(Time, Load)>,
    peak: Load,
}

/// How many frames a piece of a delivery holds, and whether it was late.
#[derive(Clone, Copy)]
struct Piece {
    first: usize,
    frames: usize,
    is_late: bool,
}

struct Run<'a> {
    traffic: &'a Traffic,
    windows: &'a Windows,
    assembler: Assembler<Piece>,
    out: Vec<Output<Piece>>,
    /// The end of the last window to have closed.
    closed_until: Time,
    sample_every: Delta,
    replay: Replay,
}

impl Replay {
    /// Replays the windows that overlap `span`, asking now and then whether to go on; `None` if not.
    ///
    /// As live, nothing says that a stream has ended: closing by bounds, it holds every window open until it counts as
    /// idle. A replay of a part starts with an empty buffer, and knows nothing of earlier frames.
    ///
    /// # Errors
    /// As [`Closing::check`], or if there are over ten million windows.
    pub fn run(
        traffic: &Traffic,
        windows: &Windows,
        closing: Closing,
        span: Span,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Self>, CutError> {
        closing.check(None)?;
        let stop = (windows.index_at(span.end - Delta::NANOSECOND) + 1).min(windows.len());
        let some = windows.ended_by(span.start).min(stop)..stop;
        if some.len() > MAX_REPLAYED {
            return Err(CutError::TooManyListed(MAX_REPLAYED));
        }
        let ends = windows.get(some.start).zip(windows.get(stop.saturating_sub(1)));
        let span = ends.map_or(Span::default(), |(first, last)| first.span.hull(last.span));
        let mut run = Run::new(traffic, windows, some.clone(), closing, span);
        let last_arrival = span.end + traffic.longest_delay();
        for (number, (arrival, stream, message)) in traffic.from(span.start + traffic.least_delay).enumerate() {
            if number % PATIENCE == 0 && !should_continue() {
                return Ok(None);
            }
            if arrival > last_arrival && run.assembler.index() == stop {
                break;
            }
            run.take(arrival, stream, message, span);
        }
        Ok(Some(run.finish(span)))
    }

    /// How many hyperframes were replayed.
    pub fn hyperframes(&self) -> usize {
        self.closures.len()
    }

    /// When and why the window of that number closed; `None` if it was not replayed.
    pub fn closure(&self, window: usize) -> Option<Closure> {
        self.closures.get(window.checked_sub(self.first_window)?).copied()
    }

    /// The number of the oldest window that is still open when the arrival clock reads `now`.
    pub fn oldest_open(&self, now: Time) -> usize {
        self.first_window + self.closures.partition_point(|closure| closure.at <= now)
    }

    /// One entry for each stream.
    pub fn figures(&self) -> &[StreamFigures] {
        &self.figures
    }

    /// Those captured in `span`, in order of time.
    pub fn late_frames(&self, span: Span) -> &[LateFrame] {
        let rest = &self.late_frames[self.late_frames.partition_point(|frame| frame.time < span.start)..];
        &rest[..rest.partition_point(|frame| frame.time < span.end)]
    }

    /// The most that was held in each short stretch of the arrival clock. A block of sound counts as one frame.
    pub fn buffer(&self) -> &[(Time, Load)] {
        &self.buffer
    }

    /// The most that was ever held.
    pub fn peak(&self) -> Load {
        self.peak
    }

    /// The hyperframe in `window`. Frames that the network lost count as missing.
    pub fn hyperframe(&self, timeline: &Timeline, window: Window) -> Hyperframe {
        Hyperframe::new(window, self.counts(timeline, window, window).collect())
    }

    /// Each stream's share of the windows from `first` to `last`. The cost does not grow with their number.
    pub fn counts(&self, timeline: &Timeline, first: Window, last: Window) -> impl Iterator<Item = Counts> {
        let windows = first.index..last.index + 1;
        timeline.counts(first.span.hull(last.span)).zip(&self.ledgers).map(move |(mut counts, ledgers)| {
            let [late, carried, lost, evicted] =
                [&ledgers.late, &ledgers.carried, &ledgers.lost, &ledgers.evicted].map(|each| each.within(&windows));
            counts.late = late;
            counts.carried = carried;
            counts.evicted = evicted;
            counts.missing += lost;
            counts.actual = counts.actual.saturating_sub(late + lost + evicted);
            if late + lost + evicted > 0 {
                counts.status = Status::Anomalous;
            }
            counts
        })
    }

    /// Of a stream's `frames` that are stamped in the window of that number, the runs that it held when it closed.
    pub fn present(&self, stream: usize, window: usize, frames: Range<usize>) -> Vec<Range<usize>> {
        let absent = &self.ledgers[stream].absent;
        let own = absent[absent.partition_point(|(own, _)| own.end <= frames.start)..]
            .iter()
            .take_while(|(own, _)| own.start < frames.end);
        let (mut runs, mut from) = (Vec::new(), frames.start);
        for lacking in
            own.filter(|(_, windows)| windows.contains(&window)).map(|(own, _)| own).chain([&(frames.end..frames.end)])
        {
            runs.extend(Some(from..lacking.start).filter(|run| !run.is_empty()));
            from = from.max(lacking.end);
        }
        runs
    }

    /// The runs of a stream's late frames that were carried into the window of that number.
    pub fn carried(&self, stream: usize, window: usize) -> impl Iterator<Item = Range<usize>> {
        let adopted = &self.ledgers[stream].adopted;
        let later = &adopted[adopted.partition_point(|(own, _)| *own < window)..];
        later.iter().take_while(move |(own, _)| *own == window).map(|(_, frames)| frames.clone())
    }

    /// How many of the replayed hyperframes are anomalous.
    pub fn anomalous(&self, timeline: &Timeline, windows: &Windows) -> usize {
        let (mut count, mut runs) = (0, Vec::new());
        runs.push(self.first_window..self.first_window + self.closures.len());
        while let Some(run) = runs.pop() {
            let ends = run.clone().next_back().and_then(|last| windows.get(run.start).zip(windows.get(last)));
            let is_anomalous =
                |(first, last)| self.counts(timeline, first, last).any(|each| each.status == Status::Anomalous);
            match (ends.is_some_and(is_anomalous), run.start.midpoint(run.end)) {
                (false, _) => {}
                (true, _) if run.len() == 1 => count += 1,
                (true, middle) => runs.extend([run.start..middle, middle..run.end]),
            }
        }
        count
    }
}

impl<'a> Run<'a> {
    fn new(traffic: &'a Traffic, windows: &'a Windows, some: Range<usize>, closing: Closing, span: Span) -> Self {
        let streams = traffic.streams().len();
        let mut replay = Replay {
            first_window: some.start,
            closures: Vec::with_capacity(some.len()),
            figures: vec![StreamFigures::default(); streams],
            ledgers: vec![Ledgers::default(); streams],
            late_frames: Vec::new(),
            buffer: Vec::new(),
            peak: Load::default(),
        };
        let assembler = Assembler::following(windows, some, closing, streams);
        let out = Vec::new();
        for (stream, arrivals) in traffic.streams().iter().enumerate() {
            let (figures, ledgers) = (&mut replay.figures[stream], &mut replay.ledgers[stream]);
            figures.frames = arrivals.stream().frames_in(span).len();
            for delivery in arrivals.deliveries_in(span).filter(|&delivery| arrivals.arrival_of(delivery).is_none()) {
                arrivals.for_pieces(delivery, windows, |time, frames| {
                    figures.lost += if span.contains(time) { frames.len() } else { 0 };
                    ledgers.lost.add(windows.holding(time), frames.len());
                    ledgers.absent.push((frames, windows.holding(time)));
                });
            }
        }
        let sample_every = span.length().scaled(1, BUFFER_SAMPLES);
        Self { traffic, windows, assembler, out, closed_until: span.start, sample_every, replay }
    }

    #[inline]
    fn take(&mut self, arrival: Time, stream: usize, message: Message, span: Span) {
        self.assembler.tick(arrival, &mut self.out);
        match message {
            Message::Promise(bound) => self.assembler.promise(stream, bound, &mut self.out),
            Message::Delivery(delivery) => {
                self.traffic.streams()[stream].for_pieces(delivery, self.windows, |time, frames| {
                    if time >= span.start {
                        self.push(LateFrame { time, arrival, stream }, frames);
                    }
                });
            }
        }
        self.take_output();
        let held = self.assembler.held();
        match self.replay.buffer.last_mut() {
            Some((since, most)) if arrival - *since <= self.sample_every => *most = most.highest(held),
            _ => self.replay.buffer.push((arrival, held)),
        }
    }

    #[inline]
    fn push(&mut self, frame: LateFrame, numbers: Range<usize>) {
        self.take_output();
        let (LateFrame { time, arrival, stream }, open) = (frame, self.assembler.index());
        let frames = numbers.len();
        let piece = Piece { first: numbers.start, frames, is_late: time < self.closed_until };
        let bytes = self.traffic.streams()[stream].frame_bytes * frames;
        let fate = self.assembler.push(Frame::new(stream, time, arrival, piece).with_bytes(bytes), &mut self.out);
        if fate != Fate::InTime {
            let own = self.windows.holding(time);
            self.replay.ledgers[stream].late.add(own.start..own.end.min(open), frames);
            self.replay.ledgers[stream].absent.push((numbers, own.start..own.end.min(open)));
            self.replay.figures[stream].late += frames;
            self.replay.late_frames.push(frame);
        }
    }

    #[inline]
    fn take_output(&mut self) {
        if !self.out.is_empty() {
            self.closed_until = self.replay.take_output(&mut self.out, self.traffic, self.windows, self.closed_until);
        }
    }

    /// The input ends with its last arrival, but not before the recording does.
    fn finish(mut self, span: Span) -> Replay {
        self.assembler.tick(span.end, &mut self.out);
        let mut replay = self.replay;
        replay.peak = self.assembler.finish(span.end, &mut self.out).peak;
        replay.take_output(&mut self.out, self.traffic, self.windows, self.closed_until);
        for Ledgers { late, carried, lost, evicted, absent, .. } in &mut replay.ledgers {
            absent.sort_by_key(|(frames, _)| frames.start);
            [late, carried, lost, evicted].into_iter().for_each(Ledger::total);
        }
        replay.late_frames.sort_by_key(|frame| frame.time);
        replay
    }
}

impl Replay {
    /// Gives the end of the last window to have closed.
    fn take_output(
        &mut self,
        out: &mut Vec<Output<Piece>>,
        traffic: &Traffic,
        windows: &Windows,
        mut closed_until: Time,
    ) -> Time {
        for output in out.drain(..) {
            match output {
                Output::Closed(closed) => {
                    self.take_closed(&closed, traffic, closed_until);
                    closed_until = windows.whole_end(closed.window.index);
                }
                Output::Evicted(Frame { stream, time, payload, .. }) => {
                    let own = windows.holding(time);
                    let open = self.first_window + self.closures.len();
                    self.ledgers[stream].evicted.add(own.start.max(open)..own.end, payload.frames);
                    self.ledgers[stream]
                        .absent
                        .push((payload.first..payload.first + payload.frames, own.start.max(open)..own.end));
                    self.figures[stream].evicted += if payload.is_late { 0 } else { payload.frames };
                }
                Output::Queued(_) => {}
            }
        }
        closed_until
    }

    fn take_closed(&mut self, closed: &Closed<Piece>, traffic: &Traffic, closed_until: Time) {
        let Closed { window, closure, frames, carried } = closed;
        self.closures.push(*closure);
        if let Some(stream) = closure.held_by {
            self.figures[stream].held_open += 1;
        }
        for frame in carried {
            let (ledgers, Piece { first, frames, .. }) = (&mut self.ledgers[frame.stream], frame.payload);
            ledgers.carried.add(window.index..window.index + 1, frames);
            ledgers.adopted.push((window.index, first..first + frames));
        }
        for frame in frames.iter().filter(|frame| frame.time >= closed_until) {
            let (latencies, latency) = (&mut self.figures[frame.stream].latencies, closure.at - frame.time);
            if frame.payload.frames == 1 {
                latencies.add(latency, 1);
                continue;
            }
            // A block's samples wait less and less; a millisecond of them are taken as one.
            let period = traffic.streams()[frame.stream].stream().period_at(frame.time).unwrap_or_default();
            let step = Delta::millis(1).whole_steps(period).max(1);
            for first in (0..frame.payload.frames).step_by(step) {
                latencies.add(latency - period * first, step.min(frame.payload.frames - first));
            }
        }
    }
}

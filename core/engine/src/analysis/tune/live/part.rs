//! Streams that are cut together: their assembler, and the windows that have closed but are not yet counted.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::assemble::{Assembler, Closed, Closing, Cut, CutRules, Frame, Mark, Output, Status, Timeline};
use hyperframes_model::{Delta, Role, Span, Stream, Time};

use super::LiveHyperframe;
use crate::analysis::tune::TuneError;
use crate::recording::{Recording, StreamRef};
use crate::schema::settings::Settings;

/// A window that lacks a frame waits at least this long to learn whether that is late or lost. A whole one does not wait.
const SHORTEST_GRACE: Delta = Delta::millis(500);
const LONGEST_GRACE: Delta = Delta::seconds(5);
/// A frame further ahead of all before it has a wild stamp. Each window up to it would be given out.
const LONGEST_LEAP: Delta = Delta::seconds(3600);

/// A frame, or a run of samples, on its way to the assembler.
pub(super) struct Delivery {
    pub arrival: Time,
    pub stream: usize,
    pub time: Time,
    pub frames: usize,
    pub bytes: usize,
    pub mark: Option<Mark>,
    /// What a heartbeat promises with it.
    pub promise: Option<Time>,
}

pub(super) struct Part {
    pub source: Option<String>,
    /// Each frame carries how many it stands for.
    assembler: Assembler<usize>,
    /// How many streams the assembler has.
    inputs: usize,
    has_watermark: bool,
    ids: Arc<[String]>,
    streams: Vec<Stream>,
    frame_bytes: Vec<usize>,
    waiting: Vec<Delivery>,
    newest: Time,
    grace: Delta,
    closed: VecDeque<Closed<usize>>,
    evicted: Vec<Frame<usize>>,
}

impl Part {
    /// The first `inputs` streams that are added are those that `rules` number.
    pub fn new(rules: CutRules, settings: &Settings, inputs: usize, source: Option<String>) -> Result<Self, TuneError> {
        let closing = if settings.watermark.is_some() { settings.closing() } else { Closing::default() };
        Ok(Self {
            source,
            assembler: Assembler::new(rules, closing, inputs, Time::ZERO)?,
            inputs,
            has_watermark: settings.watermark.is_some(),
            ids: Arc::default(),
            streams: Vec::new(),
            frame_bytes: Vec::new(),
            waiting: Vec::new(),
            newest: Time::MIN,
            grace: SHORTEST_GRACE,
            closed: VecDeque::new(),
            evicted: Vec::new(),
        })
    }

    /// Gives the stream's number.
    pub fn add(&mut self, each: StreamRef<'_>) -> usize {
        if self.streams.len() == self.inputs {
            self.inputs = self.assembler.add_stream() + 1;
        }
        self.ids = self.ids.iter().cloned().chain([each.stream.id().to_owned()]).collect();
        self.streams.push(each.stream.clone());
        self.frame_bytes.push(each.content.frame_bytes());
        self.streams.len() - 1
    }

    pub fn frame_bytes(&self, stream: usize) -> usize {
        self.frame_bytes[stream]
    }

    pub fn bound(&self) -> Time {
        self.assembler.bound()
    }

    pub fn is_plausible(&self, time: Time) -> bool {
        self.newest == Time::MIN || time - self.newest < LONGEST_LEAP
    }

    pub fn update(&mut self, number: usize, stream: Stream) {
        if let Some(period) = stream
            .period_at(Time::MAX)
            .filter(|_| self.streams[number].timing().pieces().is_empty() || self.bound() == Time::ZERO)
        {
            self.assembler.declare_period(number, period);
        }
        self.streams[number] = stream;
    }

    pub fn offer(&mut self, delivery: Delivery) {
        self.newest = self.newest.max(delivery.time);
        self.grace = self.grace.max((delivery.arrival - delivery.time) * 2).min(LONGEST_GRACE);
        self.waiting.push(delivery);
    }

    /// Gives the assembler all that arrived before `horizon`, in the order of a replay.
    fn feed(&mut self, horizon: Time, out: &mut Vec<Output<usize>>) {
        self.waiting.sort_by_key(|own| (own.arrival, own.stream, own.time));
        let due = self.waiting.partition_point(|own| own.arrival < horizon);
        for Delivery { arrival, stream, time, frames, bytes, mark, promise } in self.waiting.drain(..due) {
            self.assembler.tick(arrival, out);
            if let Some(mark) = mark {
                self.assembler.mark(time, mark, out);
            }
            self.assembler.push(Frame::new(stream, time, arrival, frames).with_bytes(bytes), out);
            if let Some(promise) = promise {
                self.assembler.promise(stream, promise, out);
            }
        }
    }

    fn keep(&mut self, outputs: Vec<Output<usize>>) {
        for output in outputs {
            match output {
                Output::Closed(closed) => self.closed.push_back(closed),
                Output::Evicted(frame) => self.evicted.push(frame),
                _ => {}
            }
        }
    }

    pub fn advance(&mut self, horizon: Time, recording: &Recording) -> Vec<LiveHyperframe> {
        let mut out = Vec::new();
        // A stream whose last value holds, or that is gone, keeps no window open.
        for (number, id) in self.ids.iter().enumerate() {
            if recording.streams().find(|each| each.stream.id() == id).is_none_or(|each| each.role() == Role::Latched) {
                self.assembler.promise(number, horizon + self.grace, &mut out);
            }
        }
        self.feed(horizon, &mut out);
        self.assembler.tick(horizon.min(self.newest + LONGEST_LEAP) - Delta::NANOSECOND, &mut out);
        self.keep(out);

        let timeline = Timeline::new(self.streams.clone());
        let mut counted = Vec::new();
        while let Some(closed) = self.closed.front() {
            let span = closed.window.span;
            let is_whole = |stream: &Stream| {
                // A loss among the newest frames is not yet known as a gap, so they are counted too.
                let reaches_end = |period: Delta| {
                    let due = (span.end - span.start.max(stream.span().start)).whole_steps(period);
                    stream.span().end + period.scaled(1, 2) > span.end && stream.frames_in(span).len() >= due
                };
                let has_stopped = stream.span().end + self.grace < span.start;
                stream.missing_in(span) == 0 && (stream.period_at(span.end).is_none_or(reaches_end) || has_stopped)
            };
            // While all is silent, nothing tells a gap from the end.
            if span.end >= timeline.end()
                || horizon < closed.closure.at + self.grace && !self.streams.iter().all(is_whole)
            {
                break;
            }
            counted.extend(self.closed.pop_front().map(|closed| self.count(&closed, &timeline, true)));
        }
        counted
    }

    pub fn finish(mut self) -> Vec<LiveHyperframe> {
        let timeline = Timeline::new(self.streams.clone());
        let (end, mut out) = (timeline.end().min(self.newest + LONGEST_LEAP), Vec::new());
        self.feed(Time::MAX, &mut out);
        self.assembler.tick(end, &mut out);
        self.assembler.clone().finish(end, &mut out);
        self.keep(out);
        let mut counted = Vec::new();
        while let Some(mut closed) = self.closed.pop_front() {
            let is_last = closed.window.span.end >= end;
            if is_last {
                (closed.window.span.end, closed.window.cut) = (end, Cut::End);
            }
            counted.push(self.count(&closed, &timeline, false));
            if is_last {
                break;
            }
        }
        counted
    }

    /// While it `goes_on`, the frames that a stopped stream owes are missing.
    fn count(&mut self, closed: &Closed<usize>, timeline: &Timeline, goes_on: bool) -> LiveHyperframe {
        let span = closed.window.span;
        let mut hyperframe = timeline.hyperframe(closed.window);
        let mut held = Vec::new();
        self.evicted.retain(|frame| frame.time >= span.start);
        for (number, (counts, stream)) in hyperframe.streams.iter_mut().zip(&self.streams).enumerate() {
            let mut runs = vec![counts.frames.clone()];
            if self.has_watermark {
                let (own, is_own) = (closed.frames_of(number), |frame: &&Frame<usize>| frame.stream == number);
                let total =
                    |frames: &mut dyn Iterator<Item = &Frame<usize>>| frames.map(|frame| frame.payload).sum::<usize>();
                counts.actual = total(&mut own.iter());
                counts.carried = total(&mut closed.carried.iter().filter(is_own));
                counts.evicted =
                    total(&mut self.evicted.iter().filter(is_own).filter(|frame| span.contains(frame.time)));
                counts.late = counts.frames.len().saturating_sub(counts.actual + counts.evicted);
                if counts.late + counts.evicted + counts.carried > 0 {
                    runs = runs_of(stream, own.iter().chain(closed.carried.iter().filter(is_own)));
                }
            }
            if let Some(period) = stream.period_at(span.end).filter(|_| goes_on) {
                let due = |time: Time| (time - stream.span().end + period.scaled(1, 2)).whole_steps(period);
                let owed = due(span.end) - due(span.start);
                counts.missing += owed;
                counts.expected = counts.expected.map(|expected| expected + owed);
            }
            if counts.missing + counts.late + counts.evicted > 0 {
                counts.status = Status::Anomalous;
            }
            hyperframe.status = hyperframe.status.max(counts.status);
            runs.retain(|run| !run.is_empty());
            held.push(runs);
        }
        let closure = self.has_watermark.then_some(closed.closure);
        LiveHyperframe { streams: Arc::clone(&self.ids), source: self.source.clone(), hyperframe, closure, held }
    }
}

/// The numbers of `frames` in their stream, as runs.
fn runs_of<'a>(stream: &Stream, frames: impl Iterator<Item = &'a Frame<usize>>) -> Vec<Range<usize>> {
    let mut frames: Vec<_> =
        frames.map(|frame| (stream.frames_in(Span::instant(frame.time)).start, frame.payload)).collect();
    frames.sort_unstable();
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (first, count) in frames {
        match runs.last_mut().filter(|run| first <= run.end) {
            Some(run) => run.end += count,
            None => runs.push(first..first + count),
        }
    }
    runs
}

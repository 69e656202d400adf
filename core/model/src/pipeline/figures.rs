//! What a replay tells of each stage.

use super::message::Packet;
use super::stage::Stage;
use crate::tune::{Batching, Latencies};
use crate::{Delta, Time};

/// The timeline is summed up in at most this many intervals, of whole seconds.
const MAX_INTERVALS: usize = 4000;
/// With a smaller share of its workers' time in use, a stage has room to spare.
const BUSY: f64 = 0.8;

/// The frames that did not leave a stage, by their cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Dropped {
    /// Sampling passed them over.
    pub skipped: usize,
    /// A limit on the queue, the buffer or the frames in flight left no room.
    pub shed: usize,
    /// Their window had closed.
    pub late: usize,
    /// No match took them.
    pub unmatched: usize,
}

impl Dropped {
    /// All of them.
    pub fn total(self) -> usize {
        self.skipped + self.shed + self.late + self.unmatched
    }
}

/// What a stage did in one stretch of the arrival clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Interval {
    /// The frames that came.
    pub frames_in: usize,
    /// Those that left.
    pub frames_out: usize,
    /// Those that were dropped, but not by sampling.
    pub lost: usize,
    /// The most that waited.
    pub queue: usize,
    /// The longest latency of those that left.
    pub latency: Option<Delta>,
}

/// What became of a stage's frames.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StageFigures {
    /// The frames that came.
    pub frames_in: usize,
    /// Those that left, alone or in a hyperframe or a match.
    pub frames_out: usize,
    /// The others.
    pub dropped: Dropped,
    /// Those that came after their window had closed, whatever became of them.
    pub late: usize,
    /// How many frames, hyperframes or matches were given to its workers, and how many of those left.
    pub offered: usize,
    /// See `offered`.
    pub outputs: usize,
    /// The most that waited at once, for a window to close, a match or a worker.
    pub peak_queue: usize,
    /// From each frame's time until it left.
    pub latencies: Latencies,
    /// How often each input was waited for.
    pub waits: Vec<usize>,
    /// The length of the timeline.
    length: Delta,
    step: Delta,
    intervals: Vec<Interval>,
    /// What waits now to be joined, and what for a worker.
    held: usize,
    queued: usize,
}

impl StageFigures {
    pub(super) fn new(inputs: usize, end: Time) -> Self {
        let length = end.since_zero();
        let step = Delta::SECOND * (length.whole_steps(Delta::SECOND) / MAX_INTERVALS + 1);
        let intervals = vec![Interval::default(); length.whole_steps(step) + 1];
        Self { waits: vec![0; inputs], length, step, intervals, ..Self::default() }
    }

    fn interval_mut(&mut self, at: Time) -> &mut Interval {
        let last = self.intervals.len() - 1;
        &mut self.intervals[at.since_zero().whole_steps(self.step).min(last)]
    }

    pub(super) fn enter(&mut self, at: Time, packet: &Packet) {
        self.frames_in += packet.frames;
        self.interval_mut(at).frames_in += packet.frames;
    }

    pub(super) fn leave(&mut self, at: Time, packet: &Packet) {
        self.frames_out += packet.frames;
        self.outputs += 1;
        let mut longest = None;
        packet.each_capture(|time, frames| {
            let latency = (at - time).max(Delta::ZERO);
            self.latencies.add(latency, frames);
            longest = longest.max(Some(latency));
        });
        let interval = self.interval_mut(at);
        interval.frames_out += packet.frames;
        interval.latency = interval.latency.max(longest);
    }

    /// Gives `frames` back, for the caller to add to their cause.
    pub(super) fn lose(&mut self, at: Time, frames: usize) -> usize {
        self.interval_mut(at).lost += frames;
        frames
    }

    /// Notes how many wait to be joined.
    pub(super) fn hold(&mut self, at: Time, held: usize) {
        self.held = held;
        self.queue(at, self.queued);
    }

    /// Notes how many wait for a worker.
    pub(super) fn queue(&mut self, at: Time, queued: usize) {
        self.queued = queued;
        let waiting = self.held + queued;
        self.peak_queue = self.peak_queue.max(waiting);
        let interval = self.interval_mut(at);
        interval.queue = interval.queue.max(waiting);
    }

    /// The place of the input that was waited for most often.
    pub fn held_by(&self) -> Option<usize> {
        (0..self.waits.len()).rev().max_by_key(|&input| self.waits[input]).filter(|&input| self.waits[input] > 0)
    }

    /// The interval that `time` is in, and its length. At the end of the timeline it is the last whole one.
    pub fn around(&self, time: Time) -> (Interval, Delta) {
        let number = time.since_zero().whole_steps(self.step).min(self.intervals.len().saturating_sub(2));
        (self.intervals.get(number).copied().unwrap_or_default(), self.step.min(self.length))
    }

    /// The load on the workers of its `stage`, as the cost calculator takes it.
    pub fn batching(&self, stage: &Stage) -> Batching {
        let rate_hz = self.offered as f64 / self.length.as_seconds_f64().max(f64::MIN_POSITIVE);
        Batching { rate_hz, batch_size: stage.batch, batch_time: Some(stage.takes), ..Batching::default() }
    }

    /// The share of its workers' time that it would take to process all that they are offered. Over 1, they fall behind.
    pub fn load(&self, stage: &Stage) -> f64 {
        let workers = stage.in_flight.map_or(stage.workers, |most| stage.workers.min(most / stage.batch));
        self.batching(stage).rate_hz * stage.takes.as_seconds_f64() / (stage.batch * workers) as f64
    }
}

/// The number of the stage with the highest [load](StageFigures::load), unless all have room to spare.
pub fn bottleneck(stages: &[Stage], figures: &[StageFigures]) -> Option<usize> {
    let loads = stages.iter().zip(figures).map(|(stage, own)| own.load(stage)).enumerate();
    loads.filter(|&(_, load)| load >= BUSY).max_by(|a, b| a.1.total_cmp(&b.1)).map(|(stage, _)| stage)
}

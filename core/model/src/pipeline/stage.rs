//! A stage's settings, and the way of its frames through its steps.

use super::PipelineError;
use super::figures::StageFigures;
use super::matching::Matcher;
use super::merging::Merger;
use super::message::{Event, Message, Packet};
use super::windows::WindowCutter;
use super::workers::Workers;
use crate::assemble::{Closing, CutRules};
use crate::tune::Arrivals;
use crate::{Delta, Time};

/// Where a stage gets frames from, by its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A stream of the recording.
    Stream(usize),
    /// Another stage.
    Stage(usize),
}

/// How a stage tells later ones how far it has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bounds {
    /// It passes its inputs' bound on, as soon as it holds no earlier frame.
    #[default]
    Forward,
    /// Its bound moves only with a frame, so later stages wait while it gives none.
    WithOutput,
    /// It passes the bound on, and adds this to it and to the time of each output, as a predictor does.
    Offset(Delta),
}

/// How long the frames of one input are waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Watermark {
    /// Always this long.
    Fixed(Delta),
    /// As long as the slowest of its last 256 frames needed, and at least for the stage's own watermark.
    Adaptive,
}

/// How a stage cuts and closes hyperframes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cutting {
    /// A count names its input by its place.
    pub rules: CutRules,
    /// When they close.
    pub closing: Closing,
    /// The inputs that have a watermark of their own, by their places.
    pub watermarks: Vec<(usize, Watermark)>,
    /// The places of the inputs at each of whose frames it cuts.
    pub cut_on: Vec<usize>,
    /// Whether each input has windows of its own, which no other holds open.
    pub is_keyed: bool,
}

impl Cutting {
    /// With one watermark and one series of windows for all inputs.
    pub fn new(rules: CutRules, closing: Closing) -> Self {
        Self { rules, closing, watermarks: Vec::new(), cut_on: Vec::new(), is_keyed: false }
    }
}

/// What a stage makes of its inputs' frames before it processes them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Join {
    /// Each goes on by itself.
    #[default]
    Merge,
    /// They go on as hyperframes.
    Windows(Cutting),
    /// They go on in sets of one from each input, as ROS's `ApproximateTimeSynchronizer` gives them.
    Match {
        /// The times of a set differ by less than this.
        slop: Delta,
        /// How many frames of each input wait for a match.
        queue: usize,
    },
}

/// One node of a [`Pipeline`](super::Pipeline). Its counts and limits take a hyperframe, a match or a block of sound as one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// Its name in errors.
    pub name: String,
    /// At least one.
    pub inputs: Vec<Input>,
    /// Of each input, it passes the first frame of each so many.
    pub keep_every: usize,
    /// What it makes of them.
    pub join: Join,
    /// How long a worker takes over a batch.
    pub takes: Delta,
    /// A worker waits for so many frames, or for the end of input.
    pub batch: usize,
    /// How many batches are processed at once.
    pub workers: usize,
    /// A frame that comes while so many wait or are processed is dropped.
    pub in_flight: Option<usize>,
    /// When more wait for a worker, the oldest is dropped.
    pub queue: Option<usize>,
    /// What later stages learn of its progress.
    pub bounds: Bounds,
    /// Whether it gives one more output when its input has ended.
    pub gives_summary: bool,
}

/// The step that joins a stage's inputs.
pub(super) trait Joiner {
    /// Events come in the order of the arrival clock, and leave in it.
    fn take(&mut self, event: Event, out: &mut Vec<Event>, figures: &mut StageFigures);
    /// The input ends at `now`, and the timeline at `end`.
    fn finish(&mut self, now: Time, end: Time, out: &mut Vec<Event>, figures: &mut StageFigures);
}

impl Stage {
    /// One that passes every frame on at once.
    pub fn new(name: impl Into<String>, inputs: Vec<Input>) -> Self {
        Self {
            name: name.into(),
            inputs,
            keep_every: 1,
            join: Join::Merge,
            takes: Delta::ZERO,
            batch: 1,
            workers: 1,
            in_flight: None,
            queue: None,
            bounds: Bounds::Forward,
            gives_summary: false,
        }
    }

    pub(super) fn check(&self, stages: usize) -> Result<(), PipelineError> {
        let is_unknown = |input: &Input| matches!(input, Input::Stage(number) if *number >= stages);
        let cause = match &self.join {
            _ if self.inputs.is_empty() => "it has no input",
            _ if self.inputs.iter().any(is_unknown) => "one of its inputs is no stage",
            _ if self.keep_every == 0 => "keep_every must be at least 1",
            _ if self.workers == 0 => "it has no worker",
            _ if self.batch == 0 => "a batch must hold at least one frame",
            _ if self.takes < Delta::ZERO => "it takes a negative time",
            _ if self.in_flight.is_some_and(|most| most < self.batch) => "in_flight lets no batch fill",
            _ if self.queue.is_some_and(|most| most < self.batch - 1) => "its queue is too short for a batch to fill",
            Join::Match { .. } if self.inputs.len() < 2 => "a match needs at least two inputs",
            Join::Match { queue: 0, .. } => "the queue of its match holds no frame",
            Join::Match { slop, .. } if *slop <= Delta::ZERO => "no times differ by less than its slop",
            Join::Windows(cutting) => {
                let checked = cutting.rules.check(self.inputs.len()).and(cutting.closing.check(cutting.rules.window));
                return checked.map_err(|error| PipelineError::Cut(self.name.clone(), error));
            }
            _ => return Ok(()),
        };
        Err(PipelineError::NeverRuns(self.name.clone(), cause))
    }

    /// The distance between the starts of its windows.
    pub(super) fn step(&self) -> Option<Delta> {
        if let Join::Windows(cutting) = &self.join { cutting.rules.slide.or(cutting.rules.window) } else { None }
    }

    /// Takes all of its input, and gives all of its output.
    pub(super) fn run(&self, events: Vec<Event>, streams: &[Arrivals], end: Time) -> (Vec<Event>, StageFigures) {
        let now = events.last().map_or(end, |last| last.at.max(end));
        let mut figures = StageFigures::new(self.inputs.len(), end);
        let mut joiner: Box<dyn Joiner> = match &self.join {
            Join::Merge => Box::new(Merger::new(&self.inputs)),
            Join::Windows(cutting) => Box::new(WindowCutter::new(cutting, &self.inputs, streams)),
            Join::Match { slop, queue } => Box::new(Matcher::new(&self.inputs, *slop, *queue)),
        };
        let mut workers = Workers::new(self);
        let (mut joined, mut seen) = (Vec::new(), vec![0_usize; self.inputs.len()]);
        for mut event in events {
            if let Message::Packet(packet) = &event.message {
                figures.enter(event.at, packet);
                seen[event.input] += 1;
                if !(seen[event.input] - 1).is_multiple_of(self.keep_every) {
                    figures.dropped.skipped += packet.frames;
                    // A stage sends its bounds itself, and its frames may run ahead of them.
                    let Input::Stream(_) = self.inputs[event.input] else { continue };
                    event.message = Message::Bound(packet.time);
                }
            }
            joiner.take(event, &mut joined, &mut figures);
            joined.drain(..).for_each(|event| workers.take(event, &mut figures));
        }
        joiner.finish(now, end, &mut joined, &mut figures);
        if self.gives_summary {
            joined.push(Event::new(now, Message::Packet(Packet::bundle(end - Delta::NANOSECOND, []))));
        }
        joined.drain(..).for_each(|event| workers.take(event, &mut figures));
        (workers.finish(now, &mut figures), figures)
    }
}

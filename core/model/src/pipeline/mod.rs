//! A graph of stages, replayed over a recording's arrivals.
//!
//! A frame passes three steps in a [`Stage`]: it is sampled, it is joined with the frames of the other inputs, and
//! workers process it. Each step is a state machine that takes frames and bounds by the arrival clock, and gives both on.
//!
//! ```
//! use hyperframes_model::inspect::{self, Hints};
//! use hyperframes_model::pipeline::{Input, Pipeline, Stage};
//! use hyperframes_model::tune::Arrivals;
//! use hyperframes_model::{Delta, Stream, StreamKind, Time};
//!
//! let times: Vec<Time> = (0..100).map(|frame| Time::ZERO + Delta::millis(10 * frame)).collect();
//! let camera = Stream::new("cam", StreamKind::Video, inspect::stamped(times.clone(), &Hints::default()));
//!
//! let mut infer = Stage::new("infer", vec![Input::Stream(0)]);
//! infer.takes = Delta::millis(35);
//! infer.in_flight = Some(1);
//! let figures = Pipeline::new(vec![infer])?.replay(&[Arrivals::stamped(&camera, &times)], &|| true);
//! assert_eq!(figures.map(|figures| (figures[0].frames_out, figures[0].dropped.shed)), Some((25, 75)));
//! # Ok::<(), hyperframes_model::pipeline::PipelineError>(())
//! ```
//!
//! # Guarantees
//!
//! - Each frame that enters a stage leaves it once, or is counted as dropped.
//! - The bound that a stage gives never goes back.
//! - A stage with nothing but windows closes them when the [`Assembler`](crate::assemble::Assembler) does.

mod figures;
mod matching;
mod merging;
mod message;
mod stage;
mod windows;
mod workers;

pub use figures::{Dropped, Interval, StageFigures, bottleneck};
pub use stage::{Bounds, Cutting, Input, Join, Stage, Watermark};

use self::message::Event;
use crate::Time;
use crate::assemble::CutError;
use crate::tune::Arrivals;

/// Why stages make no pipeline. Each names the stage.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PipelineError {
    /// The stages, each of which takes its frames from the next.
    #[error("the stages go round in a cycle: {}", .0.join(" takes from "))]
    Cycle(Vec<String>),
    /// The stage's settings leave it nothing to do.
    #[error("the stage \"{0}\" can never run: {1}")]
    NeverRuns(String, &'static str),
    /// The stage's windows cannot be cut.
    #[error("the stage \"{0}\": {1}")]
    Cut(String, CutError),
}

/// Stages that can all run.
#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    stages: Vec<Stage>,
    /// Their numbers, each after those of its inputs.
    order: Vec<usize>,
}

impl Pipeline {
    /// The stages may be in any order.
    ///
    /// # Errors
    /// If they have a cycle, or one can never run.
    pub fn new(stages: Vec<Stage>) -> Result<Self, PipelineError> {
        stages.iter().try_for_each(|stage| stage.check(stages.len()))?;
        let mut pipeline = Self { stages, order: Vec::new() };
        (0..pipeline.stages.len()).try_for_each(|stage| pipeline.sort(stage, &mut Vec::new()))?;
        Ok(pipeline)
    }

    /// Puts `stage` in order after its inputs. The stages of `path` wait for it.
    fn sort(&mut self, stage: usize, path: &mut Vec<usize>) -> Result<(), PipelineError> {
        if let Some(first) = path.iter().position(|&waiting| waiting == stage) {
            let names = path[first..].iter().chain([&stage]).map(|&own| format!("\"{}\"", self.stages[own].name));
            return Err(PipelineError::Cycle(names.collect()));
        }
        if !self.order.contains(&stage) {
            path.push(stage);
            for input in self.stages[stage].inputs.clone() {
                if let Input::Stage(earlier) = input {
                    self.sort(earlier, path)?;
                }
            }
            path.pop();
            self.order.push(stage);
        }
        Ok(())
    }

    /// As they were given.
    pub fn stages(&self) -> &[Stage] {
        &self.stages
    }

    /// For each stage, how many stages lie on the longest way to it.
    pub fn depths(&self) -> Vec<usize> {
        let mut depths = vec![0; self.stages.len()];
        for &stage in &self.order {
            let after = |input: &Input| if let Input::Stage(earlier) = input { depths[*earlier] + 1 } else { 0 };
            depths[stage] = self.stages[stage].inputs.iter().map(after).max().unwrap_or(0);
        }
        depths
    }

    /// The figures of each stage, asking between stages whether to go on; `None` if not.
    ///
    /// # Panics
    /// If a stage names a stream that is not among `streams`.
    pub fn replay(&self, streams: &[Arrivals], should_continue: &dyn Fn() -> bool) -> Option<Vec<StageFigures>> {
        let end = streams.iter().map(|own| own.stream().span().end).max().unwrap_or(Time::ZERO);
        let mut outputs: Vec<Vec<Event>> = vec![Vec::new(); self.stages.len()];
        let mut figures = vec![StageFigures::default(); self.stages.len()];
        for &number in &self.order {
            if !should_continue() {
                return None;
            }
            let stage = &self.stages[number];
            let mut events = Vec::new();
            for (place, input) in stage.inputs.iter().enumerate() {
                match *input {
                    Input::Stream(stream) => message::of_stream(&streams[stream], stage.step(), place, &mut events),
                    Input::Stage(earlier) => {
                        events.extend(outputs[earlier].iter().map(|event| Event { input: place, ..event.clone() }))
                    }
                }
            }
            events.sort_by_key(|event| event.at);
            let (output, own) = stage.run(events, streams, end);
            figures[number] = own;
            if self.stages.iter().any(|later| later.inputs.contains(&Input::Stage(number))) {
                outputs[number] = output;
            }
        }
        Some(figures)
    }
}

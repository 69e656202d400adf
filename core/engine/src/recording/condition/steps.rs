//! When the frames of a stream hold: each until the next, but not through a gap.

use std::sync::Arc;

use hyperframes_model::{Delta, Role, StreamKind, Time};

use super::Signal;
use crate::recording::StreamRef;

/// The times that all signals of one stream share.
pub(super) struct Steps {
    times: Arc<Vec<Time>>,
    /// The steps that begin a gap or follow the last frame, in order.
    unknown: Vec<usize>,
}

impl StreamRef<'_> {
    /// Whether its last value stays true until another comes, however long that takes.
    pub(crate) fn holds_for_ever(&self) -> bool {
        matches!(self.role(), Role::Latched | Role::OnDemand) || self.stream.kind() == StreamKind::Event
    }

    /// The time of one frame in every `stride`. Of frames with one stamp, each is a nanosecond later than the last.
    pub(in crate::recording) fn distinct_times(&self, stride: usize) -> impl Iterator<Item = Time> {
        (0..self.stream.timing().len()).step_by(stride).scan(Time::MIN, |last, frame| {
            *last = self.stream.time_of(frame).max(*last + Delta::NANOSECOND);
            Some(*last)
        })
    }
}

impl Steps {
    /// Makes a step for one frame in every `stride`.
    pub fn of(each: StreamRef<'_>, stride: usize) -> Self {
        let timing = each.stream.timing();
        let mut gaps = timing.gaps().iter().map(|gap| each.stream.timeline_from_source(gap.span.start)).peekable();
        let mut times = Vec::with_capacity(timing.len() / stride + timing.gaps().len() + 2);
        let mut unknown = Vec::new();
        let after = |times: &[Time], time: Time| times.last().map_or(time, |&last| time.max(last + Delta::NANOSECOND));
        for time in each.distinct_times(stride) {
            while let Some(start) = gaps.next_if(|&start| start < time) {
                if after(&times, start) < time {
                    unknown.push(times.len());
                    times.push(after(&times, start));
                }
            }
            times.push(time);
        }
        if !each.holds_for_ever() {
            unknown.push(times.len());
            times.push(after(&times, gaps.next().unwrap_or(each.stream.span().end)));
        }
        Self { times: Arc::new(times), unknown }
    }

    /// `frames` has a value for each frame that has a step. Those that it lacks are unknown.
    pub fn signal(&self, mut frames: impl Iterator<Item = f64>) -> Signal {
        let mut values = Vec::with_capacity(self.times.len());
        for &end in self.unknown.iter().chain([&self.times.len()]) {
            values.extend(frames.by_ref().take(end - values.len()));
            values.resize(self.times.len().min(end + 1), f64::NAN);
        }
        Signal { times: Arc::clone(&self.times), values, is_mixed: false }
    }
}

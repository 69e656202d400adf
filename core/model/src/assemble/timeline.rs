//! What each hyperframe holds, and what it should have held.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Window;
use crate::{Delta, Span, Stream, Time};

/// Streams may start and stop this far apart without making a hyperframe partial.
const RAGGED_EDGE: Delta = Delta::millis(50);

/// How complete a hyperframe is, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Every stream has what it should.
    Ok,
    /// A periodic stream has not begun or has ended.
    Partial,
    /// A stream has a missing, duplicate or late frame.
    Anomalous,
}

impl Status {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Partial => "partial",
            Self::Anomalous => "anomalous",
        }
    }
}

/// One stream's share of a hyperframe.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The numbers of the frames stamped in it.
    pub frames: Range<usize>,
    /// Frames stamped in it, less duplicates, plus missing ones; `None` for an irregular stream.
    pub expected: Option<usize>,
    /// Its frames that came in time.
    pub actual: usize,
    /// Frames that were due in it and never came.
    pub missing: usize,
    /// Its frames that repeat the time of the one before.
    pub duplicates: usize,
    /// Its frames that came after it had closed.
    pub late: usize,
    /// Late frames of earlier hyperframes that were placed here.
    pub carried: usize,
    /// Its frames that came in time, and were evicted from a full buffer.
    pub evicted: usize,
    /// Whether one of its frames is a keyframe.
    pub has_keyframe: bool,
    /// The status that this stream alone would give it.
    pub status: Status,
}

/// A window of the timeline with every stream's frames.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hyperframe {
    /// Where it is.
    pub window: Window,
    /// The worst status of its streams.
    pub status: Status,
    /// One entry for each stream of the timeline, in that order.
    pub streams: Vec<Counts>,
}

impl Hyperframe {
    pub(crate) fn new(window: Window, streams: Vec<Counts>) -> Self {
        let status = streams.iter().map(|counts| counts.status).max().unwrap_or(Status::Ok);
        Self { window, status, streams }
    }
}

/// Streams on one clock.
#[derive(Clone, Debug, Default)]
pub struct Timeline {
    streams: Vec<Stream>,
    end: Time,
    /// For each stream, the stretch outside which it counts as absent.
    presence: Vec<Span>,
}

impl Timeline {
    /// The timeline from zero to the end of the last of `streams`.
    pub fn new(streams: Vec<Stream>) -> Self {
        let end = streams.iter().map(|stream| stream.span().end).max().unwrap_or_default();
        let presence = |stream: &Stream| {
            let own = stream.span();
            let matters =
                |absence: Delta, edge| stream.period_at(edge).is_some_and(|period| absence > period.max(RAGGED_EDGE));
            Span::new(
                if matters(own.start.since_zero(), own.start) { own.start } else { Time::MIN },
                if matters(end - own.end, own.end) { own.end } else { Time::MAX },
            )
        };
        Self { presence: streams.iter().map(presence).collect(), streams, end }
    }

    /// Its streams.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// Where its last stream ends.
    pub fn end(&self) -> Time {
        self.end
    }

    /// From zero to its end.
    pub fn span(&self) -> Span {
        Span::new(Time::ZERO, self.end)
    }

    /// The hyperframe in `window`, as a review sees it: nothing is late.
    pub fn hyperframe(&self, window: Window) -> Hyperframe {
        Hyperframe::new(window, self.counts(window.span).collect())
    }

    /// Each stream's share of any span. The cost does not grow with the span's length.
    pub fn counts(&self, span: Span) -> impl Iterator<Item = Counts> {
        self.streams.iter().zip(&self.presence).map(move |(stream, presence)| {
            let frames = stream.frames_in(span);
            let (missing, duplicates) = (stream.missing_in(span), stream.duplicates_among(&frames).len());
            let status = if missing > 0 || duplicates > 0 {
                Status::Anomalous
            } else if span.start < presence.start || span.end > presence.end {
                Status::Partial
            } else {
                Status::Ok
            };
            let is_counted = !stream.timing().pieces().is_empty() || stream.timing().missing() > 0;
            Counts {
                expected: is_counted.then(|| (frames.len() - duplicates).saturating_add(missing)),
                actual: frames.len(),
                missing,
                duplicates,
                late: 0,
                carried: 0,
                evicted: 0,
                has_keyframe: !stream.keyframes_among(&frames).is_empty(),
                status,
                frames,
            }
        })
    }
}

//! A stream on the timeline.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::place::ClockMap;
use crate::{Delta, Gap, Span, Time, Timing};

/// What a stream's frames are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StreamKind {
    /// Pictures.
    Video,
    /// Samples of sound, all channels together.
    Audio,
    /// Rows of numbers.
    Sensor,
    /// Rows of text.
    Event,
}

impl StreamKind {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Video => "video",
            Self::Audio => "audio",
            Self::Sensor => "sensor",
            Self::Event => "event",
        }
    }

    /// A number of frames as people call them: `1 frame`, `4,800 samples`, `45 rows`.
    pub fn counted(self, count: usize) -> String {
        let noun = match self {
            Self::Video => "frame",
            Self::Audio => "sample",
            Self::Sensor => "row",
            Self::Event => "event",
        };
        let digits = count.to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        format!("{} {noun}{}", groups.join(","), if count == 1 { "" } else { "s" })
    }
}

/// A series of frames, mapped from its source's clock to the timeline. All its methods speak timeline time.
#[derive(Clone, Debug)]
pub struct Stream {
    id: String,
    kind: StreamKind,
    timing: Arc<Timing>,
    map: ClockMap,
}

impl Stream {
    /// A stream whose source's clock is the timeline.
    pub fn new(id: impl Into<String>, kind: StreamKind, timing: impl Into<Arc<Timing>>) -> Self {
        Self { id: id.into(), kind, timing: timing.into(), map: ClockMap::default() }
    }

    /// The same stream, with `offset` added to its source's times to give the timeline's.
    #[must_use]
    pub fn with_offset(self, offset: Delta) -> Self {
        self.with_map(ClockMap::new(Time::ZERO, Time::ZERO + offset, 0))
    }

    /// The same stream, put on the timeline by `map`.
    #[must_use]
    pub fn with_map(self, map: ClockMap) -> Self {
        Self { map, ..self }
    }

    /// The same frames, taken for another kind.
    #[must_use]
    pub fn with_kind(self, kind: StreamKind) -> Self {
        Self { kind, ..self }
    }

    /// Its name in reports and flags.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// What its frames are.
    pub fn kind(&self) -> StreamKind {
        self.kind
    }

    /// Its frames on the source's own clock.
    pub fn timing(&self) -> &Timing {
        &self.timing
    }

    /// Maps a time on the source's clock to the timeline.
    #[inline]
    pub fn timeline_from_source(&self, time: Time) -> Time {
        self.map.timeline_from_source(time)
    }

    /// Maps a time on the timeline to the source's clock.
    pub fn source_from_timeline(&self, time: Time) -> Time {
        self.map.source_from_timeline(time)
    }

    /// Maps a span on the source's clock to the timeline.
    pub fn place(&self, span: Span) -> Span {
        Span::new(self.timeline_from_source(span.start), self.timeline_from_source(span.end))
    }

    /// From its first frame to its end.
    pub fn span(&self) -> Span {
        self.place(self.timing.span())
    }

    /// The time of a frame. Numbers past the last give the last frame's time.
    #[inline]
    pub fn time_of(&self, frame: usize) -> Time {
        self.timeline_from_source(self.timing.time_of(frame))
    }

    /// How many frames are stamped before `time`.
    pub fn count_before(&self, time: Time) -> usize {
        self.timing.count_before(self.source_from_timeline(time))
    }

    /// The last frame at or before `time`.
    pub fn frame_at(&self, time: Time) -> Option<usize> {
        self.count_before(time + Delta::NANOSECOND).checked_sub(1)
    }

    /// The frames stamped in `span`.
    pub fn frames_in(&self, span: Span) -> Range<usize> {
        self.count_before(span.start)..self.count_before(span.end.max(span.start))
    }

    /// How many missing frames were due in `span`.
    pub fn missing_in(&self, span: Span) -> usize {
        let before = |time| self.timing.missing_before(self.source_from_timeline(time));
        before(span.end).saturating_sub(before(span.start))
    }

    /// The numbers of the duplicates among some frames.
    pub fn duplicates_among(&self, frames: &Range<usize>) -> &[usize] {
        among(self.timing.duplicates(), frames)
    }

    /// The numbers of the keyframes among some frames.
    pub fn keyframes_among(&self, frames: &Range<usize>) -> &[usize] {
        among(self.timing.keyframes(), frames)
    }

    /// When the last keyframe before `time` is shown.
    pub fn keyframe_before(&self, time: Time) -> Option<Time> {
        Some(self.time_of(self.timing.keyframe_of(self.count_before(time).checked_sub(1)?)?))
    }

    /// When the first keyframe at or after `time` is shown.
    pub fn keyframe_from(&self, time: Time) -> Option<Time> {
        Some(self.time_of(*self.keyframes_among(&(self.count_before(time)..usize::MAX)).first()?))
    }

    /// The first gap that ends after `time`.
    pub fn gap_from(&self, time: Time) -> Option<Gap> {
        let gaps = self.timing.gaps();
        let time = self.source_from_timeline(time);
        let gap = gaps.get(gaps.partition_point(|gap| gap.span.end <= time))?;
        Some(Gap { span: self.place(gap.span), count: gap.count })
    }

    /// The gap that `time` is in.
    pub fn gap_at(&self, time: Time) -> Option<Gap> {
        self.gap_from(time).filter(|gap| gap.span.contains(time))
    }

    /// The period that holds at `time`; `None` if the stream is irregular.
    pub fn period_at(&self, time: Time) -> Option<Delta> {
        self.timing.period_at(self.source_from_timeline(time))
    }
}

fn among<'a>(sorted: &'a [usize], frames: &Range<usize>) -> &'a [usize] {
    let rest = &sorted[sorted.partition_point(|&frame| frame < frames.start)..];
    &rest[..rest.partition_point(|&frame| frame < frames.end)]
}

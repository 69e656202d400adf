//! Where hyperframes begin and end.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Delta, Span, Time};

/// The most hyperframes that a timeline is cut into: a day in windows of a millisecond fits.
pub const MOST_WINDOWS: usize = 100_000_000;
/// Unequal windows are stored one by one, so they have a lower limit.
pub(super) const MAX_LISTED: usize = 5_000_000;

/// Why a hyperframe ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cut {
    /// Its window is full.
    Window,
    /// It holds its count of frames.
    Count,
    /// An event forces a cut.
    Event,
    /// The boundary has moved to a keyframe.
    Keyframe,
    /// A clock has jumped, or a stream resumes after a long gap.
    Jump,
    /// The user has set a marker.
    Marker,
    /// A new shot begins.
    Scene,
    /// A long scene is split in a silence, or the boundary has moved to one.
    Silence,
    /// A long scene is split in a pause in motion.
    Still,
    /// A long scene is split at the maximum length, or a window without an end at the limit of the buffer.
    Max,
    /// The timeline ends.
    End,
}

impl Cut {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Window => "window",
            Self::Count => "count",
            Self::Event => "event",
            Self::Keyframe => "keyframe",
            Self::Jump => "jump",
            Self::Marker => "marker",
            Self::Scene => "scene",
            Self::Silence => "silence",
            Self::Still => "still",
            Self::Max => "max",
            Self::End => "end",
        }
    }
}

/// Settings that cannot cut a timeline.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CutError {
    /// The named length is zero or negative.
    #[error("the {0} must be longer than zero")]
    NotPositive(&'static str),
    /// The settings make more hyperframes than the limit.
    #[error("steps of {step} would cut {length} into more than {limit} hyperframes; choose longer ones")]
    TooMany {
        /// The distance between hyperframes.
        step: Delta,
        /// The length of the timeline.
        length: Delta,
        /// The most that are allowed.
        limit: usize,
    },
    /// The settings make more hyperframes than can be kept one by one.
    #[error("these settings make more than {0} hyperframes; choose longer ones")]
    TooManyListed(usize),
    /// A rule names a stream by a number that none has.
    #[error("there is no stream number {0}")]
    UnknownStream(usize),
    /// Two settings contradict each other.
    #[error("{0}")]
    Contradiction(&'static str),
}

/// The place of one hyperframe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Window {
    /// Its number, from zero.
    pub index: usize,
    /// Its stretch of the timeline.
    pub span: Span,
    /// Why it ends.
    pub cut: Cut,
}

/// A window as the rules give it, before the end of the timeline cuts it short.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct WindowBounds {
    pub start: Time,
    pub end: Time,
    pub cut: Cut,
}

impl WindowBounds {
    pub fn window(self, index: usize, timeline_end: Time) -> Window {
        let (end, cut) = if self.end >= timeline_end { (timeline_end, Cut::End) } else { (self.end, self.cut) };
        Window { index, span: Span::new(self.start, end), cut }
    }
}

/// The places of all hyperframes of a timeline, in order. A clone is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Windows {
    layout: Layout,
    len: usize,
    end: Time,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Layout {
    /// Computed on demand, so that their number costs nothing.
    Equal {
        length: Delta,
        step: Delta,
    },
    Listed {
        places: Arc<Vec<WindowBounds>>,
        open_with_frame: bool,
    },
}

/// No windows at all.
impl Default for Windows {
    fn default() -> Self {
        Self::listed(Vec::new(), Time::ZERO, false)
    }
}

impl Windows {
    /// Windows of one `length` from zero to `end`. Only the last may be shorter.
    ///
    /// # Errors
    /// If `length` is not positive, or there would be more than [`MOST_WINDOWS`].
    pub fn equal(length: Delta, end: Time) -> Result<Self, CutError> {
        Self::sliding(length, length, end)
    }

    /// The last is the first to reach `end`.
    pub(super) fn sliding(length: Delta, step: Delta, end: Time) -> Result<Self, CutError> {
        check_step("window", step, end, MOST_WINDOWS)?;
        let mut windows = Self { layout: Layout::Equal { length, step }, len: 0, end };
        windows.len = if end > Time::ZERO { windows.ended_by(end - Delta::NANOSECOND) + 1 } else { 0 };
        Ok(windows)
    }

    pub(super) fn listed(places: Vec<WindowBounds>, end: Time, open_with_frame: bool) -> Self {
        Self { len: places.len(), layout: Layout::Listed { places: Arc::new(places), open_with_frame }, end }
    }

    /// The distance from the end of one to the end of the next, if that is always the same.
    pub fn period(&self) -> Option<Delta> {
        if let Layout::Equal { step, .. } = self.layout { Some(step) } else { None }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the timeline is empty.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of the last window that begins by `time`, or else 0.
    pub fn index_at(&self, time: Time) -> usize {
        let index = match &self.layout {
            Layout::Equal { step, .. } => time.since_zero().whole_steps(*step),
            Layout::Listed { places, .. } => places.partition_point(|place| place.start <= time).saturating_sub(1),
        };
        index.min(self.len.saturating_sub(1))
    }

    /// The numbers of the windows that hold `time`: one, unless they slide or leave holes.
    pub fn holding(&self, time: Time) -> Range<usize> {
        let last = self.index_at(time);
        let is_inside = self.get(last).is_some_and(|window| window.span.contains(time));
        if is_inside { self.ended_by(time)..last + 1 } else { last..last }
    }

    /// How many windows, taken whole, end at or before `time`.
    pub(crate) fn ended_by(&self, time: Time) -> usize {
        match &self.layout {
            Layout::Equal { length, step } => (time.since_zero() - *length + *step).whole_steps(*step),
            Layout::Listed { places, .. } => places.partition_point(|place| place.end <= time),
        }
    }

    /// Where a window would end if the timeline went on; [`Time::MAX`] if nothing would end it.
    pub(crate) fn whole_end(&self, index: usize) -> Time {
        self.place(index).map_or(Time::MAX, |place| place.end)
    }

    pub(super) fn place(&self, index: usize) -> Option<WindowBounds> {
        match &self.layout {
            Layout::Equal { length, step } => (index < self.len).then(|| {
                let start = Time::ZERO + *step * index;
                WindowBounds { start, end: start + *length, cut: Cut::Window }
            }),
            Layout::Listed { places, .. } => places.get(index).copied(),
        }
    }

    pub(super) fn open_with_frame(&self) -> bool {
        matches!(self.layout, Layout::Listed { open_with_frame: true, .. })
    }

    /// The window of that number.
    pub fn get(&self, index: usize) -> Option<Window> {
        Some(self.place(index)?.window(index, self.end))
    }

    /// The last window that begins by `time`, or else the first.
    pub fn at(&self, time: Time) -> Option<Window> {
        self.get(self.index_at(time))
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl Iterator<Item = Window> {
        (0..).map_while(|index| self.get(index))
    }
}

pub(crate) fn check_step(name: &'static str, step: Delta, end: Time, limit: usize) -> Result<(), CutError> {
    if step <= Delta::ZERO {
        return Err(CutError::NotPositive(name));
    }
    if end.since_zero().whole_steps(step) > limit {
        return Err(CutError::TooMany { step, length: end.since_zero(), limit });
    }
    Ok(())
}

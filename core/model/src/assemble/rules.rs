//! The rules that cut at sample level, and the one generator of boundaries that review and live share.

use super::windows::WindowBounds;
use super::{Cut, CutError};
use crate::{Delta, Time};

/// More would only multiply the output.
const MAX_OVERLAP: usize = 1000;

/// Where sample-level hyperframes end. Whichever rule comes first cuts, and all then count from that cut.
///
/// The default has no rule but the [`Mark`]s.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CutRules {
    /// The longest that a hyperframe lasts, before snapping.
    pub window: Option<Delta>,
    /// The step between windows that overlap. It goes with no rule but `window`.
    pub slide: Option<Delta>,
    /// A stream, and the most frames of it in a hyperframe. Frames with one time stay together.
    pub count: Option<(usize, usize)>,
    /// Cuts where a periodic stream resumes after a gap longer than this.
    pub gap: Option<Delta>,
    /// Moves each boundary forward to the next [`Mark::Keyframe`] or [`Mark::Pause`]. Boundaries that meet merge.
    pub snaps: bool,
    /// Each hyperframe begins with a frame, so none is empty and they need not touch.
    pub opens_with_frame: bool,
}

/// Something at an instant that the cut rules heed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Mark {
    /// Forces a cut.
    Event,
    /// A clock has jumped, which forces a cut.
    Jump,
    /// A place to snap to.
    Keyframe,
    /// A pause in speech, a place to snap to.
    Pause,
}

impl Mark {
    pub(super) fn cut(self) -> Cut {
        match self {
            Self::Event => Cut::Event,
            Self::Jump => Cut::Jump,
            Self::Keyframe => Cut::Keyframe,
            Self::Pause => Cut::Silence,
        }
    }

    pub(super) fn forces_cut(self) -> bool {
        matches!(self, Self::Event | Self::Jump)
    }
}

/// What the generator asks about the frames: of a whole index, or of those that have come so far.
pub(super) trait Landmarks {
    /// The time of the counted stream's frame that is `skipped` places after its first at or after `from`.
    fn counted(&self, from: Time, skipped: usize) -> Option<Time>;
    fn forced_from(&self, from: Time) -> Option<(Time, Mark)>;
    fn snap_from(&self, from: Time) -> Option<(Time, Mark)>;
    /// The earliest frame of any stream.
    fn frame_from(&self, from: Time) -> Option<Time>;
}

/// Where the next hyperframe can begin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub start: Time,
    /// The last boundary before it was snapped. The rules count from here, so that snapping adds up to no drift.
    pub unsnapped: Time,
}

impl Cursor {
    pub fn at(start: Time) -> Self {
        Self { start, unsnapped: start }
    }
}

impl CutRules {
    /// Equal windows, and no other rule.
    pub fn windows_of(length: Delta) -> Self {
        Self { window: Some(length), ..Self::default() }
    }

    /// Whether the rules can cut that many streams.
    ///
    /// # Errors
    /// If a length or the count is not positive, the counted stream is not among them, or two rules contradict.
    pub fn check(&self, streams: usize) -> Result<(), CutError> {
        for (name, length) in [("window", self.window), ("slide", self.slide)] {
            if length.is_some_and(|length| length <= Delta::ZERO) {
                return Err(CutError::NotPositive(name));
            }
        }
        if let Some((stream, _)) = self.count.filter(|&(stream, _)| stream >= streams) {
            return Err(CutError::UnknownStream(stream));
        }
        let contradiction = match (self.window, self.slide) {
            _ if self.count.is_some_and(|(_, count)| count == 0) => "the count must be at least 1",
            _ if self.gap.is_some_and(|gap| gap < Delta::ZERO) => "the gap to split at must not be negative",
            (_, None) => return Ok(()),
            (_, Some(_)) if self.count.is_some() => "a slide needs equal windows, so it cannot go with a count",
            (None, Some(_)) => "a slide needs a window",
            _ if self.snaps => "a slide needs equal windows, so it cannot go with snapping",
            _ if self.gap.is_some() => "a slide needs equal windows, so it cannot go with a split at gaps",
            _ if self.opens_with_frame => "a slide needs equal windows, so it cannot go with per-source batches",
            (Some(window), Some(slide)) if slide > window => {
                "a slide longer than the window would leave frames in no hyperframe"
            }
            (Some(window), Some(slide)) if window.whole_steps(slide) > MAX_OVERLAP => {
                "the window must not be over 1,000 times the slide"
            }
            _ => return Ok(()),
        };
        Err(CutError::Contradiction(contradiction))
    }

    /// The hyperframe at `cursor`, and the cursor after it. It ends at [`Time::MAX`] while nothing ends it.
    pub(super) fn place(&self, mut cursor: Cursor, landmarks: &impl Landmarks) -> Option<(WindowBounds, Cursor)> {
        if cursor.start == Time::MAX {
            return None;
        }
        if self.opens_with_frame {
            cursor = Cursor::at(landmarks.frame_from(cursor.start)?);
        }
        let Cursor { start, mut unsnapped } = cursor;
        if let (Some(window), Some(slide)) = (self.window, self.slide) {
            return Some((WindowBounds { start, end: start + window, cut: Cut::Window }, Cursor::at(start + slide)));
        }
        let boundary = loop {
            match self.boundary_after(unsnapped, landmarks) {
                Some((at, _)) if at <= start && at < Time::MAX => unsnapped = at,
                boundary => break boundary,
            }
        };
        let snapped = match boundary {
            Some((at, _)) if self.snaps => landmarks.snap_from(at).map(|(at, mark)| (at, mark.cut())),
            boundary => boundary,
        };
        let (end, cut) = snapped.unwrap_or((Time::MAX, Cut::End));
        Some((WindowBounds { start, end, cut }, Cursor { start: end, unsnapped: boundary.map_or(end, |(at, _)| at) }))
    }

    /// The window wins a tie, as it alone is sure to be known in time.
    fn boundary_after(&self, last: Time, landmarks: &impl Landmarks) -> Option<(Time, Cut)> {
        let later = last + Delta::NANOSECOND;
        let one_too_many = self.count.and_then(|(_, count)| {
            let time = landmarks.counted(last, count)?;
            if time > last { Some(time) } else { landmarks.counted(later, 0) }
        });
        let candidates = [
            self.window.map(|window| (last + window, Cut::Window)),
            landmarks.forced_from(later).map(|(at, mark)| (at, mark.cut())),
            one_too_many.map(|at| (at, Cut::Count)),
        ];
        candidates.into_iter().flatten().min_by_key(|&(at, _)| at)
    }
}

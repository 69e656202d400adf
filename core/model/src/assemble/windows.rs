//! Where hyperframes begin and end.

use serde::{Deserialize, Serialize};

use crate::{Delta, Span, Time};

/// The most hyperframes that a timeline is cut into: a day in windows of a millisecond fits.
pub const MOST_WINDOWS: usize = 100_000_000;

/// Why a hyperframe ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cut {
    /// Its window is full.
    Window,
    /// A new shot begins.
    Scene,
    /// A long scene is split in a silence.
    Silence,
    /// A long scene is split in a pause in motion.
    Still,
    /// A long scene is split at the maximum length.
    Max,
    /// The timeline ends.
    End,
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

/// The places of all hyperframes of a timeline, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Windows {
    layout: Layout,
    end: Time,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Layout {
    /// Computed on demand, so that their number costs nothing.
    Equal { length: Delta },
    /// The rising boundaries inside the timeline.
    Listed(Vec<(Time, Cut)>),
}

/// No windows at all.
impl Default for Windows {
    fn default() -> Self {
        Self::listed(Vec::new(), Time::ZERO)
    }
}

impl Windows {
    /// Windows of one `length` from zero to `end`. Only the last may be shorter.
    ///
    /// # Errors
    /// If `length` is not positive, or there would be more than [`MOST_WINDOWS`].
    pub fn equal(length: Delta, end: Time) -> Result<Self, CutError> {
        check_step("window", length, end, MOST_WINDOWS)?;
        Ok(Self { layout: Layout::Equal { length }, end })
    }

    pub(super) fn listed(boundaries: Vec<(Time, Cut)>, end: Time) -> Self {
        Self { layout: Layout::Listed(boundaries), end }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        if self.end > Time::ZERO { self.index_at(self.end) + 1 } else { 0 }
    }

    /// Whether the timeline is empty.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of the window that holds `time`, or of the nearest one.
    pub fn index_at(&self, time: Time) -> usize {
        let time = time.min(self.end - Delta::NANOSECOND);
        match &self.layout {
            Layout::Equal { length } => time.since_zero().whole_steps(*length),
            Layout::Listed(boundaries) => boundaries.partition_point(|&(boundary, _)| boundary <= time),
        }
    }

    /// The window of that number.
    pub fn get(&self, index: usize) -> Option<Window> {
        let (start, (end, cut)) = match &self.layout {
            Layout::Equal { length } => {
                let start = Time::ZERO + *length * index;
                (start, (start + *length, Cut::Window))
            }
            Layout::Listed(boundaries) => {
                let start = if index == 0 { Time::ZERO } else { boundaries.get(index - 1)?.0 };
                (start, boundaries.get(index).copied().unwrap_or((self.end, Cut::End)))
            }
        };
        let (end, cut) = if end >= self.end { (self.end, Cut::End) } else { (end, cut) };
        (start < end).then_some(Window { index, span: Span::new(start, end), cut })
    }

    /// The window that holds `time`, or the nearest one.
    pub fn at(&self, time: Time) -> Option<Window> {
        self.get(self.index_at(time))
    }

    /// All of them, in order.
    pub fn iter(&self) -> impl Iterator<Item = Window> {
        (0..).map_while(|index| self.get(index))
    }
}

pub(super) fn check_step(name: &'static str, step: Delta, end: Time, limit: usize) -> Result<(), CutError> {
    if step <= Delta::ZERO {
        return Err(CutError::NotPositive(name));
    }
    if end.since_zero().whole_steps(step) > limit {
        return Err(CutError::TooMany { step, length: end.since_zero(), limit });
    }
    Ok(())
}

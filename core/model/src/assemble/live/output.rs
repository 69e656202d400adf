//! What the assembler gives out.

use serde::{Deserialize, Serialize};

use crate::Time;
use crate::assemble::Window;

/// A frame in the assembler's care.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame<T> {
    /// The number of its stream.
    pub stream: usize,
    /// When it was captured.
    pub time: Time,
    /// When it was received.
    pub arrival: Time,
    /// What it counts for against the buffer's limit.
    pub bytes: usize,
    /// The caller's own.
    pub payload: T,
}

impl<T> Frame<T> {
    /// A frame of no bytes.
    pub fn new(stream: usize, time: Time, arrival: Time, payload: T) -> Self {
        Self { stream, time, arrival, bytes: 0, payload }
    }

    /// The same frame, with its size.
    #[must_use]
    pub fn with_bytes(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }
}

/// Why a hyperframe closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ClosedBy {
    /// The arrival clock reached its end plus the watermark.
    Clock,
    /// Every stream's bound reached its end.
    Bounds,
    /// The streams that held it back were silent for the idle timeout.
    Idle,
    /// The buffer was at its limit.
    Full,
    /// The input ended.
    End,
}

impl ClosedBy {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clock => "clock",
            Self::Bounds => "bounds",
            Self::Idle => "idle",
            Self::Full => "full",
            Self::End => "end",
        }
    }
}

/// When and why a hyperframe closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closure {
    /// On the arrival clock: the moment at which it was due, however seldom the clock is ticked.
    pub at: Time,
    /// Why.
    pub by: ClosedBy,
    /// The stream that was waited for longest. Where no bound was waited for, that of the last frame to come in time.
    pub held_by: Option<usize>,
}

/// A hyperframe that is complete.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closed<T> {
    /// Where it is, and why it was cut there.
    pub window: Window,
    /// When and why it closed.
    pub closure: Closure,
    /// Its own frames: by stream, then by time, then by arrival.
    pub frames: Vec<Frame<T>>,
    /// Late frames of earlier hyperframes, by arrival.
    pub carried: Vec<Frame<T>>,
}

impl<T> Closed<T> {
    /// One stream's own frames, in order of time.
    pub fn frames_of(&self, stream: usize) -> &[Frame<T>] {
        let rest = &self.frames[self.frames.partition_point(|frame| frame.stream < stream)..];
        &rest[..rest.partition_point(|frame| frame.stream == stream)]
    }
}

/// Something that leaves the assembler.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output<T> {
    /// A hyperframe.
    Closed(Closed<T>),
    /// A late frame.
    Queued(Frame<T>),
    /// A frame for which the buffer had no room.
    Evicted(Frame<T>),
}

/// What became of a frame as it arrived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// It waits in its window.
    InTime,
    /// It is late, and waits in a later window.
    Carried,
    /// It is late, and was given out.
    Queued,
    /// It is late, and is gone.
    Dropped,
}

/// An amount of frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Load {
    /// Their number.
    pub frames: usize,
    /// Their size.
    pub bytes: usize,
}

impl Load {
    /// The larger number and the larger size.
    #[must_use]
    pub fn highest(self, other: Self) -> Self {
        Self { frames: self.frames.max(other.frames), bytes: self.bytes.max(other.bytes) }
    }

    pub(super) fn remove<T>(&mut self, frame: &Frame<T>) {
        self.frames -= 1;
        self.bytes = self.bytes.saturating_sub(frame.bytes);
    }
}

/// One stream's frames by their [`Fate`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tally {
    /// Those that came in time.
    pub in_time: usize,
    /// Late ones that were carried.
    pub carried: usize,
    /// Late ones that were queued.
    pub queued: usize,
    /// Late ones that were dropped.
    pub dropped: usize,
    /// Of those in time or carried, the ones that were then evicted.
    pub evicted: usize,
}

impl Tally {
    /// All late frames.
    pub fn late(&self) -> usize {
        self.carried + self.queued + self.dropped
    }
}

/// What a whole run came to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// How many hyperframes closed.
    pub hyperframes: usize,
    /// One entry for each stream.
    pub streams: Vec<Tally>,
    /// The most frames, and the most bytes, that were held at once.
    pub peak: Load,
}

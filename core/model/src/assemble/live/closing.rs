//! When a window is taken as complete, and what becomes of frames that come after.

use crate::Delta;
use crate::assemble::CutError;

/// What closes a window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloseRule {
    /// The arrival clock reaches its end plus the watermark.
    #[default]
    Clock,
    /// Every stream's bound reaches its end. A bound is the stream's newest time less the watermark, or a later promise.
    Bounds,
}

/// What becomes of a frame whose window has closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum LatePolicy {
    /// It is carried into the earliest open window, or queued if none is open.
    #[default]
    Next,
    /// It is given out at once, by itself.
    Queue,
    /// It is only counted.
    Drop,
}

/// How a buffer over its limit in bytes is emptied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overflow {
    /// The oldest window closes early. If it has not even begun, frames are evicted.
    #[default]
    Close,
    /// Of each stream's oldest frame, the largest is evicted.
    Evict,
}

/// The settings for closing. The default closes by the clock, at once, with no limit on the buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Closing {
    /// How long frames are waited for.
    pub watermark: Delta,
    /// What closes a window.
    pub rule: CloseRule,
    /// Under [`CloseRule::Bounds`], a stream that has been silent this long holds nothing back.
    pub idle: Option<Delta>,
    /// What becomes of late frames.
    pub late: LatePolicy,
    /// The oldest window closes early once the newest frame is more than this after its start.
    pub buffer_time: Option<Delta>,
    /// The most bytes that are held.
    pub buffer_bytes: Option<usize>,
    /// What happens past `buffer_bytes`.
    pub overflow: Overflow,
}

impl Closing {
    /// Closes by `rule` after `watermark`.
    pub fn by(rule: CloseRule, watermark: Delta) -> Self {
        Self { watermark, rule, ..Self::default() }
    }

    /// Whether these settings can close windows of that length.
    ///
    /// # Errors
    /// If a length is out of range, or the buffer is shorter than a window.
    pub fn check(&self, window: Option<Delta>) -> Result<(), CutError> {
        for (name, length) in [("idle timeout", self.idle), ("buffer time", self.buffer_time)] {
            if length.is_some_and(|length| length <= Delta::ZERO) {
                return Err(CutError::NotPositive(name));
            }
        }
        if self.watermark < Delta::ZERO {
            return Err(CutError::Contradiction("the watermark must not be negative"));
        }
        if self.buffer_time.zip(window).is_some_and(|(buffer, window)| buffer < window) {
            return Err(CutError::Contradiction("the buffer time must not be shorter than the window"));
        }
        Ok(())
    }
}

//! Long work that shows its progress and can be cancelled.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Takes the fraction that is done, and says whether to go on. It is how a [`Job`] reaches the innermost loops.
pub type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// The work stopped because its [`Job`] was cancelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

/// The work panicked.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("it met a fault in Hyperframes")]
pub struct Panicked;

/// A handle that a worker shares with whoever waits for it. It is the only way to cancel anything.
#[derive(Clone, Debug, Default)]
pub struct Job {
    is_cancelled: Arc<AtomicBool>,
    fraction: Arc<AtomicU64>,
    /// For a part of some work: where the part begins in the whole, and its share of that.
    part: Option<(f64, f64)>,
}

impl Job {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    pub fn unless_cancelled(&self) -> Result<(), Cancelled> {
        if self.is_cancelled() { Err(Cancelled) } else { Ok(()) }
    }

    /// How much is done, from 0 to 1.
    pub fn fraction(&self) -> f64 {
        f64::from_bits(self.fraction.load(Ordering::Relaxed))
    }

    /// A handle whose progress counts within `share` of this one's, from `start`, and never goes back.
    #[must_use]
    pub fn part(&self, start: f64, share: f64) -> Self {
        let (outer_start, outer_share) = self.part.unwrap_or((0.0, 1.0));
        Self { part: Some((outer_start + outer_share * start, outer_share * share)), ..self.clone() }
    }

    /// Records the fraction that is done, and says whether to go on.
    pub fn report_progress(&self, fraction: f64) -> bool {
        let done = fraction.clamp(0.0, 1.0);
        let done = self.part.map_or(done, |(start, share)| self.fraction().max(start + share * done));
        self.fraction.store(done.to_bits(), Ordering::Relaxed);
        !self.is_cancelled()
    }
}

/// Runs `work` so that a panic fails it alone, and not the thread that others wait for.
pub fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panicked> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| Panicked)
}

//! Long work that shows its progress and can be cancelled.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Once};

/// A handle shared by a worker and whoever waits for it.
#[derive(Clone, Debug, Default)]
pub struct Job {
    is_cancelled: Arc<AtomicBool>,
    share_done: Arc<AtomicU64>,
    /// For a part of some work: where it begins in the whole, and its share of that.
    part: Option<(f64, f64)>,
}

impl Job {
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    /// From 0 to 1.
    pub fn share_done(&self) -> f64 {
        f64::from_bits(self.share_done.load(Ordering::Relaxed))
    }

    /// A handle whose progress counts within `share` of this one's, from `start`, and never goes back.
    #[must_use]
    pub fn part(&self, start: f64, share: f64) -> Self {
        let (own_start, own_share) = self.part.unwrap_or((0.0, 1.0));
        Self { part: Some((own_start + own_share * start, own_share * share)), ..self.clone() }
    }

    /// Records progress, and says whether to go on.
    pub(crate) fn advance(&self, share_done: f64) -> bool {
        let done = share_done.clamp(0.0, 1.0);
        let done = self.part.map_or(done, |(start, share)| self.share_done().max(start + share * done));
        self.share_done.store(done.to_bits(), Ordering::Relaxed);
        !self.is_cancelled()
    }
}

/// Starts a named thread that nobody joins.
///
/// # Panics
/// If the system can start no more threads.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().name(name.to_owned()).spawn(work).expect("the system can start a thread");
}

/// Lets playback and drawing go first, for this thread and the decoder threads that it starts.
pub(crate) fn yield_to_playback() {
    // Elsewhere the call would slow the whole process.
    #[cfg(target_os = "linux")]
    rustix::process::nice(15).ok();
}

/// So that a panic fails one piece of work, and not the thread that others wait for.
pub(crate) fn catch_fault<T>(work: impl FnOnce() -> T) -> Result<T, &'static str> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|_| "it met a fault in Hyperframes")
}

/// Runs another crate's parser. If it panics on a damaged file, gives `None` and prints nothing.
pub(crate) fn catch_quietly<T>(parse: impl FnOnce() -> T) -> Option<T> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_QUIET.get() {
                report(info);
            }
        }));
    });
    IS_QUIET.set(true);
    let result = catch_fault(parse);
    IS_QUIET.set(false);
    result.ok()
}

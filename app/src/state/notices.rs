//! What the window tells the user.

use std::time::{Duration, Instant};

const HINT_TIME: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Notices {
    pub problems: Vec<String>,
    /// What was written, until it is dismissed.
    pub reports: Vec<String>,
    /// A short message, and when it disappears.
    pub hint: Option<(String, Instant)>,
}

impl Notices {
    pub fn problem(&mut self, problem: impl std::fmt::Display) {
        tracing::warn!("{problem}");
        self.problems.push(problem.to_string());
    }

    pub(super) fn hint(&mut self, text: impl Into<String>, now: Instant) {
        self.hint = Some((text.into(), now + HINT_TIME));
    }

    /// Drops a hint whose time is over. Gives how long another still stays.
    pub(super) fn expire(&mut self, now: Instant) -> Option<Duration> {
        self.hint.take_if(|(_, end)| *end <= now);
        self.hint.as_ref().map(|(_, end)| *end - now)
    }

    /// Says whether there was anything to dismiss.
    pub(super) fn dismiss(&mut self) -> bool {
        let had_some = !self.problems.is_empty() || !self.reports.is_empty();
        self.problems.clear();
        self.reports.clear();
        had_some
    }
}

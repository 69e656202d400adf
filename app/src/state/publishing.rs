//! A replay into Redis, and the figures that its strip plots.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_engine::output::publish::{self, Figures};
use parking_lot::Mutex;

use super::Session;
use super::tasks::{Kind, Outcome};
use crate::player::Direction;

/// About a minute of figures.
const MAX_FIGURES: usize = 600;
/// A full stream is looked at far more often than is worth plotting.
const MIN_INTERVAL: Duration = Duration::from_millis(150);

/// The latest replay, which stays on show after it has ended.
#[derive(Clone)]
pub struct Publishing {
    pub backlog_limit: usize,
    pub history: Arc<Mutex<VecDeque<Figures>>>,
}

impl Publishing {
    fn record(&self, figures: &Figures) {
        let mut history = self.history.lock();
        if history.len() > 1 && figures.elapsed.saturating_sub(history[history.len() - 2].elapsed) < MIN_INTERVAL {
            history.pop_back();
        } else if history.len() == MAX_FIGURES {
            history.pop_front();
        }
        history.push_back(*figures);
    }
}

impl Session {
    /// Publishes from the playhead, which plays along.
    pub(super) fn publish(&mut self, options: publish::Options, now: Instant) {
        let Some(assembled) = self.assembled().filter(|_| !self.tasks.is_running(Kind::Publishing)) else {
            return self.notices.hint("The hyperframes are not ready", now);
        };
        let options = publish::Options { from: self.playhead(), again: true, ..options };
        if options.speed.is_some() {
            self.playback.player.play(Direction::Forward, now);
        }
        let recordings = [(self.recording().name().to_owned(), assembled)];
        let publishing = Publishing { backlog_limit: options.backlog_limit, history: Arc::default() };
        self.outputs.publishing = Some(publishing.clone());
        self.tasks.start(Kind::Publishing, move |job| {
            match publish::publish(&recordings, &options, job, &mut |figures| publishing.record(figures)) {
                Ok(_) => Outcome::succeeded([]),
                Err(error) => Outcome::of_error(error, job),
            }
        });
    }
}

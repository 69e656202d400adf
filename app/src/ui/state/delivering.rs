//! Hyperframes for machines: a training set, and a replay into Redis.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::Job;
use hyperframes_engine::dataset::{self, DatasetError, Description, Format, Target};
use hyperframes_engine::line::Assembled;
use hyperframes_engine::publish::{self, Figures, PublishError};
use hyperframes_engine::review;
use hyperframes_model::{Delta, Span};
use parking_lot::Mutex;

use super::Session;
use super::errand::{Kind, Outcome};
use crate::player::Direction;
use crate::wording;

const PUBLISHING: &str = "Publishing";
/// A minute's.
const KEPT_FIGURES: usize = 600;

#[derive(Clone, Debug, PartialEq)]
pub struct SetOrder {
    pub description: Description,
    pub format: Format,
    pub folder: PathBuf,
    pub overwrites: bool,
}

/// The latest replay, which stays on show after it has ended.
pub struct Publishing {
    pub backlog_limit: usize,
    pub history: Arc<Mutex<VecDeque<Figures>>>,
    job: Job,
}

impl Session {
    /// The hyperframes by the user's settings; `None` while they are being worked out, or cannot be.
    pub fn assembled(&self) -> Option<Assembled> {
        let is_analysed = !self.cutting.settings.needs_analysis() || self.document.is_analysed();
        let trial = self.cutting.chosen_trial(self.recording()).filter(|_| !self.is_empty() && is_analysed)?;
        Some(Assembled {
            recording: Arc::clone(self.document.recording()),
            review: self.reviewing.review.clone(),
            trial,
            signal_faults: Arc::default(),
        })
    }

    /// The same with the faults inside the signals, or why those are not yet known.
    pub fn assembled_for_training(&self) -> Result<Assembled, &'static str> {
        let assembled = self.assembled().ok_or("The hyperframes are not ready")?;
        if !self.document.is_analysed() {
            return Err("The signals are not yet analysed, so black or frozen pictures would be trained on");
        }
        let faults = self.document.findings().iter().filter(|each| each.finding.kind.is_in_signal());
        Ok(Assembled { signal_faults: faults.cloned().collect(), ..assembled })
    }

    /// The runs of clean hyperframes that are at least so long, or why they are not yet known.
    pub fn clean_stretches(&self, shortest: Delta) -> Result<Vec<Span>, &'static str> {
        if !self.document.is_analysed() {
            return Err("The signals are not yet analysed, so black or frozen pictures would pass for clean");
        }
        let trial = self.cutting.chosen_trial(self.recording()).ok_or("The hyperframes are not ready")?;
        let whole = self.recording().timeline().span();
        Ok(review::clean_stretches(&trial, self.document.findings(), &self.reviewing.clips, whole, shortest))
    }

    pub fn is_publishing(&self) -> bool {
        self.errands.iter().any(|errand| errand.kind == Kind::Long(PUBLISHING))
    }

    pub(super) fn write_set(&mut self, SetOrder { description, format, folder, overwrites }: SetOrder, now: Instant) {
        let assembled = match self.assembled_for_training() {
            Ok(assembled) => assembled,
            Err(reason) => return self.hint(reason, now),
        };
        self.start_errand(Kind::Long("Exporting"), move |job| {
            let target = Target { folder: &folder, format, shard_bytes: dataset::USUAL_SHARD_BYTES, overwrites };
            match dataset::write(description, &mut |_| Ok(assembled.clone()), &target, job) {
                Ok(written) => Outcome::Told {
                    done: vec![format!("Wrote {}: {}", folder.display(), wording::rows(&written))],
                    failed: Vec::new(),
                },
                Err(DatasetError::Cancelled) => Outcome::Cancelled,
                Err(error) => Outcome::failed(error),
            }
        });
    }

    /// From the playhead, which plays along.
    pub(super) fn publish(&mut self, options: publish::Options, now: Instant) {
        let Some(assembled) = self.assembled().filter(|_| !self.is_publishing()) else {
            return self.hint("The hyperframes are not ready", now);
        };
        let options = publish::Options { from: self.playhead(), again: true, ..options };
        let (history, recordings) =
            (Arc::new(Mutex::new(VecDeque::<Figures>::new())), [(self.recording().name().to_owned(), assembled)]);
        let (own, backlog_limit, plays) = (Arc::clone(&history), options.backlog_limit, options.speed.is_some());
        self.start_errand(Kind::Long(PUBLISHING), move |job| {
            let mut watch = |figures: &Figures| {
                let mut history = own.lock();
                // A full stream is looked at far more often than is worth plotting.
                if history.len() > 1
                    && figures.elapsed.saturating_sub(history[history.len() - 2].elapsed).as_millis() < 150
                {
                    history.pop_back();
                } else if history.len() == KEPT_FIGURES {
                    history.pop_front();
                }
                history.push_back(*figures);
            };
            match publish::publish(&recordings, &options, job, &mut watch) {
                Ok(_) | Err(PublishError::Cancelled) => Outcome::Told { done: Vec::new(), failed: Vec::new() },
                Err(error) => Outcome::failed(error),
            }
        });
        self.publishing =
            self.errands.last().map(|errand| Publishing { backlog_limit, history, job: errand.job.clone() });
        if plays {
            self.player.play(Direction::Forward, now);
        }
    }

    /// Stops it, or if it has ended closes its strip.
    pub(super) fn stop_publishing(&mut self) {
        if self.is_publishing() {
            self.publishing.as_ref().inspect(|publishing| publishing.job.cancel());
            self.player.pause();
        } else {
            self.publishing = None;
        }
    }
}

//! Work that the window hands to a thread: a file dialog, an export, a list to read.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::Duration;

use hyperframes_engine::document::Wake;
use hyperframes_engine::sync::Proposal;
use hyperframes_engine::{Job, Recording};

use super::Action;

/// How long a closing window waits for cancelled work to clear up after itself.
const LAST_WAIT: Duration = Duration::from_secs(5);

pub(super) enum Outcome {
    Done(Action),
    Synced(Arc<Recording>, Proposal),
    /// Lines to be read: what was done, and what could not be.
    Told {
        done: Vec<String>,
        failed: Vec<String>,
    },
    Cancelled,
}

impl Outcome {
    pub fn failed(problem: impl std::fmt::Display) -> Self {
        Self::Told { done: Vec::new(), failed: vec![problem.to_string()] }
    }

    pub fn written(path: &std::path::Path) -> Self {
        Self::Told { done: vec![format!("Wrote {}", path.display())], failed: Vec::new() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    FileDialog,
    Brief,
    /// It shows its progress under this word, and can be cancelled.
    Long(&'static str),
}

pub struct Errand {
    pub kind: Kind,
    pub job: Job,
    outcome: Receiver<Outcome>,
}

impl Errand {
    pub(super) fn start(kind: Kind, work: impl FnOnce(&Job) -> Outcome + Send + 'static, wake: Wake) -> Self {
        let ((sender, outcome), job) = (sync_channel(1), Job::default());
        let own = job.clone();
        hyperframes_engine::spawn("errand", move || {
            sender.send(work(&own)).ok();
            wake();
        });
        Self { kind, job, outcome }
    }

    pub(super) fn outcome(&self) -> Option<Outcome> {
        match self.outcome.try_recv() {
            Ok(outcome) => Some(outcome),
            Err(TryRecvError::Disconnected) => {
                Some(Outcome::failed("The work stopped because of a fault in Hyperframes"))
            }
            Err(TryRecvError::Empty) => None,
        }
    }

    pub(super) fn stop(self) {
        self.job.cancel();
        if self.kind != Kind::FileDialog {
            self.outcome.recv_timeout(LAST_WAIT).ok();
        }
    }
}

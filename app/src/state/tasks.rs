//! Work that the window hands to a thread: a file dialog, an export, a list to read.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::time::Duration;

use hyperframes_engine::analysis::sync::Proposal;
use hyperframes_engine::document::{Progress, Wake};
use hyperframes_engine::recording::Recording;
use hyperframes_engine::{Job, threads};

use super::Action;

/// How long a closing window waits for cancelled work to clear up after itself.
const LAST_WAIT: Duration = Duration::from_secs(5);

pub(super) enum Outcome {
    Done(Action),
    Synced(Arc<Recording>, Proposal),
    /// With the action that shifts them, and what was found.
    StreamsSynced(Arc<Recording>, Action, Vec<String>),
    /// Lines to be read: what was done, and what could not be.
    Messages {
        done: Vec<String>,
        failed: Vec<String>,
    },
    Cancelled,
}

impl Outcome {
    pub fn failed(problem: impl std::fmt::Display) -> Self {
        Self::Messages { done: Vec::new(), failed: vec![problem.to_string()] }
    }

    /// An error that a cancel has caused is no failure.
    pub fn of_error(error: impl std::fmt::Display, job: &Job) -> Self {
        if job.is_cancelled() { Self::Cancelled } else { Self::failed(error) }
    }

    pub fn succeeded(lines: impl IntoIterator<Item = String>) -> Self {
        Self::Messages { done: lines.into_iter().collect(), failed: Vec::new() }
    }

    pub fn written(path: &Path) -> Self {
        Self::succeeded([format!("Wrote {}", path.display())])
    }

    /// Says that `path` was written, or why it was not.
    pub fn of_write(path: &Path, result: std::io::Result<()>) -> Self {
        match result {
            Ok(()) => Self::written(path),
            Err(error) => Self::failed(format!("{}: {error}", path.display())),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    FileDialog,
    Brief,
    Syncing,
    Publishing,
    /// Any other output, which shows its progress under this word.
    Output(&'static str),
}

impl Kind {
    /// `None` if it shows no progress, and cannot be cancelled.
    fn label(self) -> Option<&'static str> {
        match self {
            Self::FileDialog | Self::Brief => None,
            Self::Syncing => Some("Syncing"),
            Self::Publishing => Some("Publishing"),
            Self::Output(label) => Some(label),
        }
    }
}

struct BackgroundTask {
    kind: Kind,
    job: Job,
    outcome: Receiver<Outcome>,
}

pub struct Tasks {
    wake: Wake,
    running: Vec<BackgroundTask>,
}

impl Tasks {
    pub(super) fn new(wake: Wake) -> Self {
        Self { wake, running: Vec::new() }
    }

    /// Only one file dialog is open at a time.
    pub(super) fn start(&mut self, kind: Kind, work: impl FnOnce(&Job) -> Outcome + Send + 'static) {
        if kind == Kind::FileDialog && self.is_running(kind) {
            return;
        }
        let (sender, outcome) = sync_channel(1);
        let (job, wake) = (Job::default(), Arc::clone(&self.wake));
        self.running.push(BackgroundTask { kind, job: job.clone(), outcome });
        threads::spawn("task", move || {
            sender.send(work(&job)).ok();
            wake();
        });
    }

    pub fn is_running(&self, kind: Kind) -> bool {
        self.running.iter().any(|task| task.kind == kind)
    }

    #[cfg(test)]
    pub fn is_idle(&self) -> bool {
        self.running.is_empty()
    }

    /// The label of the output that is under way, such as `Exporting`.
    pub fn writing(&self) -> Option<&'static str> {
        self.running.iter().filter(|task| task.kind != Kind::Syncing).find_map(|task| task.kind.label())
    }

    pub(super) fn progress(&self) -> Option<Progress> {
        let of_task = |task: &BackgroundTask| {
            Some(Progress { label: task.kind.label()?.to_owned(), fraction: task.job.fraction() })
        };
        self.running.iter().find_map(of_task)
    }

    /// Cancels the first task of that kind, or without one the task whose progress is shown. Says whether there was one.
    pub(super) fn cancel(&self, kind: Option<Kind>) -> bool {
        let is_meant = |task: &&BackgroundTask| kind.map_or(task.kind.label().is_some(), |kind| task.kind == kind);
        let Some(task) = self.running.iter().find(is_meant) else { return false };
        task.job.cancel();
        true
    }

    /// The outcomes of the tasks that have ended.
    pub(super) fn poll(&mut self) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        self.running.retain(|task| {
            match task.outcome.try_recv() {
                Err(TryRecvError::Empty) => return true,
                Err(TryRecvError::Disconnected) => {
                    outcomes.push(Outcome::failed("The work stopped because of a fault in Hyperframes"))
                }
                Ok(outcome) => outcomes.push(outcome),
            }
            false
        });
        outcomes
    }

    /// Cancels all, and lets each clear up after itself.
    pub(super) fn stop(&mut self) {
        for task in self.running.drain(..).filter(|task| task.kind != Kind::FileDialog) {
            task.job.cancel();
            task.outcome.recv_timeout(LAST_WAIT).ok();
        }
    }
}

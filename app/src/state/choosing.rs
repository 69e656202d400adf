//! Which streams count, what their silence means, and where each lies against its file.

use std::sync::Arc;

use hyperframes_engine::analysis::sync;
use hyperframes_engine::formats::StreamChoices;
use hyperframes_model::{Delta, Role};

use super::tasks::{Kind, Outcome};
use super::{Action, Session};
use crate::wording;

/// Streams are named by their ids, or by patterns.
#[derive(Clone, Debug, PartialEq)]
pub enum Choosing {
    LeaveOut(String),
    Only(String),
    /// Brings back all that is left out by name.
    All,
    /// `None` leaves it to be inferred.
    Role(String, Option<Role>),
    Shift(String, Delta),
    /// A stream of this name from an expression; `None` takes it away.
    Derive(String, Option<String>),
    /// Matches the other streams of its file with the stream at this index.
    SyncTo(usize),
    /// What that has found.
    Synced(StreamChoices),
}

impl Choosing {
    /// As a step of undo.
    pub(super) fn name(&self) -> Option<&'static str> {
        match self {
            Self::LeaveOut(_) | Self::Only(_) | Self::All => Some("choose streams"),
            Self::Role(..) => Some("set a role"),
            Self::Shift(..) | Self::Synced(_) => Some("shift streams"),
            Self::Derive(..) => Some("derive a stream"),
            Self::SyncTo(_) => None,
        }
    }
}

impl Session {
    pub(super) fn choose(&mut self, choosing: Choosing) {
        let request = self.recording().request();
        let mut streams = request.streams();
        let mut excluded = request.choices.excluded.clone();
        match choosing {
            Choosing::LeaveOut(id) => excluded.push(id),
            Choosing::Only(pattern) => streams.only = vec![pattern],
            Choosing::All => {
                streams.only.clear();
                excluded.clear();
            }
            Choosing::Role(id, role) => {
                streams.roles.retain(|(name, _)| *name != id);
                streams.roles.extend(role.map(|role| (id, role)));
            }
            Choosing::Shift(id, shift) => {
                streams.shifts.retain(|(name, _)| *name != id);
                streams.shifts.push((id, shift));
            }
            Choosing::Derive(name, expression) => {
                streams.derived.retain(|(own, _)| *own != name);
                streams.derived.extend(expression.map(|expression| (name, expression)));
            }
            Choosing::SyncTo(reference) => return self.sync_streams(reference),
            Choosing::Synced(found) => streams = found,
        }
        self.document.choose(streams, excluded);
    }

    fn sync_streams(&mut self, reference: usize) {
        let recording = Arc::clone(self.document.recording());
        self.tasks.start(Kind::Syncing, move |job| match sync::within_source(&recording, reference, job) {
            Ok(matches) => {
                let describe = |found: &sync::StreamMatch| {
                    let name = recording.stream(found.stream).short_name;
                    Some(format!("{name} belongs {}", wording::offset(found.later?.as_seconds_f64())))
                };
                let mut lines: Vec<String> = matches.iter().filter_map(describe).collect();
                lines.push(format!("{} of {} matched", lines.len(), wording::plural(matches.len(), "stream")));
                let action = Action::Choose(Choosing::Synced(sync::shifts_for(&recording, &matches)));
                Outcome::StreamsSynced(Arc::clone(&recording), action, lines)
            }
            Err(error) => Outcome::of_error(error, job),
        });
    }
}

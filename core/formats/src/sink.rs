//! What a reader fills.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_media::Stamp;
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, StreamKind};

use crate::SourceStream;
use crate::table::Table;

/// Takes a file's streams, and all that is to be said of the file.
///
/// Rows go into a [`crate::table::TableBuilder`] one by one, which pages them, so a reader need never hold them all.
pub struct Sink {
    /// What the streams' times count from.
    pub clock: Clock,
    pub streams: Vec<SourceStream>,
    /// Those about the whole file.
    pub findings: Vec<Finding>,
    /// The tracks that are neither picture nor sound, or cannot be read.
    pub unread: Vec<String>,
    /// What the file says of when it began.
    pub stamps: Vec<Stamp>,
    /// The table that import choices act on.
    pub table: Option<Arc<Table>>,
    /// For a media file, the container's own time for its start.
    pub container_start: Option<Delta>,
    /// The other files and folders that it is made from.
    pub also_read: Vec<PathBuf>,
}

impl Default for Sink {
    fn default() -> Self {
        Self {
            clock: Clock::Own,
            streams: Vec::new(),
            findings: Vec::new(),
            unread: Vec::new(),
            stamps: Vec::new(),
            table: None,
            container_start: None,
            also_read: Vec::new(),
        }
    }
}

impl Sink {
    /// Adds a finding about the whole file.
    pub fn note(&mut self, kind: FindingKind, message: impl Into<String>) {
        self.findings.push(Finding::new(kind, message));
    }
}

/// The note for a receiver's rows that have no position.
pub(crate) fn invalid_fixes(count: usize) -> Option<Finding> {
    let message = format!("{} without a valid fix; their positions are holes", StreamKind::Sensor.counted(count));
    (count > 0).then(|| Finding::new(FindingKind::EmptyCells, message).counting(count))
}

//! What a reader fills.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_media::Stamp;
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, StreamKind};

use crate::SourceStream;
use crate::table::Table;

/// The most streams that one file gives. A vehicle's buses have a few hundred ids.
pub(crate) const MAX_STREAMS: usize = 2000;

/// Takes a file's streams, and all that is to be said of the file.
///
/// Rows go into a [`crate::table::TableBuilder`] one by one, which pages them, so a reader need never hold them all.
#[derive(Clone)]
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
    /// How it was received, if it was recorded live.
    pub reception: Option<crate::live::Reception>,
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
            reception: None,
        }
    }
}

impl Sink {
    /// Adds a finding about the whole file.
    pub fn note(&mut self, kind: FindingKind, message: impl Into<String>) {
        self.findings.push(Finding::new(kind, message));
    }

    pub(crate) fn note_cut_off(&mut self) {
        self.note(FindingKind::Truncated, "it stops before its end; all up to there is read");
    }

    pub(crate) fn note_damage(&mut self, places: usize) {
        if places > 0 {
            let message = format!("it is damaged in {}; the rest is read", counted_places(places));
            self.findings.push(Finding::new(FindingKind::BadRow, message).counting(places));
        }
    }

    /// `wanted` is at least the number of streams that the file holds.
    pub(crate) fn note_stream_limit(&mut self, wanted: usize) {
        if wanted > MAX_STREAMS {
            self.note(
                FindingKind::Unread,
                format!("only its first {MAX_STREAMS} streams are read, which is the limit"),
            );
        }
    }
}

/// `one place` or `3 places`, for a message.
pub(crate) fn counted_places(count: usize) -> String {
    if count == 1 { "one place".to_owned() } else { format!("{count} places") }
}

/// The note for a receiver's rows that have no position.
pub(crate) fn invalid_fixes(count: usize) -> Option<Finding> {
    let message = format!("{} without a valid fix; their positions are holes", StreamKind::Sensor.counted(count));
    (count > 0).then(|| Finding::new(FindingKind::EmptyCells, message).counting(count))
}

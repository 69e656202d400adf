//! What a reader fills.

use std::path::PathBuf;
use std::sync::Arc;

use hyperframes_media::Stamp;
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, StreamKind};

use crate::SourceStream;
use crate::table::Table;

/// Of one file. A vehicle's buses have a few hundred ids.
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
        let places_text = if places == 1 { "one place".to_owned() } else { format!("{places} places") };
        let finding = Finding::new(FindingKind::BadRow, format!("it is damaged in {places_text}; the rest is read"));
        self.findings.extend((places > 0).then(|| finding.counting(places)));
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

/// The note for a receiver's rows that have no position.
pub(crate) fn invalid_fixes(count: usize) -> Option<Finding> {
    let message = format!("{} without a valid fix; their positions are holes", StreamKind::Sensor.counted(count));
    (count > 0).then(|| Finding::new(FindingKind::EmptyCells, message).counting(count))
}

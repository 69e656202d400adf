//! The one test of whether a file has changed on this machine.

use std::path::Path;
use std::time::SystemTime;

use serde::Serialize;

/// A file's size and dates. Unlike its date of modification, that of its last change of status cannot be set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct FileState {
    bytes: u64,
    modified: Option<SystemTime>,
    status_changed: Option<(i64, i64)>,
}

impl FileState {
    /// `None` if the file is not there.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        #[cfg(unix)]
        let status_changed = {
            use std::os::unix::fs::MetadataExt;
            Some((metadata.ctime(), metadata.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let status_changed = None;
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok(), status_changed })
    }
}

//! The folder that is exported into. A segment appears in it whole, by a rename, or not at all.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::time::Duration;

use hyperframes_formats::{Cancelled, Job};
use hyperframes_store::{atomic, try_lock_folder};
use tempfile::TempDir;

use super::{ExportError, earlier, index};

const DRAFT: &str = ".hyperframes-draft-";
/// Before the name of an export that is being replaced.
const REPLACED: &str = ".hyperframes-replaced-";

pub(crate) struct Folder<'a> {
    pub(super) path: &'a Path,
    _lock: Option<File>,
}

/// Removes what a killed export has left. If it had moved an earlier export aside and put nothing in its place, that
/// one is moved back.
fn clear_up(folder: &Path, entry: &fs::DirEntry) {
    let name = entry.file_name().to_string_lossy().into_owned();
    if let Some(original) = name.strip_prefix(REPLACED).map(|own| folder.join(own))
        && !original.exists()
    {
        fs::rename(entry.path(), original).ok();
    } else if name.starts_with(REPLACED) || name.starts_with(DRAFT) {
        fs::remove_dir_all(entry.path()).ok();
    }
}

impl<'a> Folder<'a> {
    /// Waits for any other export into it, and clears up after one that was killed.
    pub fn open(path: &'a Path, job: &Job) -> Result<Self, ExportError> {
        if path.exists() && !path.is_dir() {
            return Err(ExportError::Occupied { path: path.to_owned(), obstacle: super::Obstacle::NoFolder });
        }
        fs::create_dir_all(path).map_err(ExportError::io(path))?;
        let lock = loop {
            match try_lock_folder(path) {
                Err(TryLockError::WouldBlock) if job.is_cancelled() => return Err(Cancelled.into()),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
                // Where a folder cannot be locked, a draft may be another export's, and is left.
                other => break other.ok(),
            }
        };
        let entries = path.read_dir().map_err(ExportError::io(path))?;
        if lock.is_some() {
            for entry in entries.flatten() {
                clear_up(path, &entry);
            }
        }
        Ok(Self { path, _lock: lock })
    }

    /// Writes the index of all segments in it.
    pub fn close(self) -> Result<(), ExportError> {
        index::write(self.path).map_err(ExportError::io(self.path))
    }

    pub(super) fn draft(&self) -> Result<TempDir, ExportError> {
        let draft = tempfile::Builder::new().prefix(DRAFT).tempdir_in(self.path);
        draft.map_err(|error| ExportError::io(self.path)(error.kind().into()))
    }

    /// Replaces the export that is there.
    pub(super) fn publish(&self, draft: TempDir, name: &str) -> Result<(), ExportError> {
        let (target, replaced) = (self.path.join(name), self.path.join(format!("{REPLACED}{name}")));
        let swap = || -> io::Result<()> {
            for entry in walkdir::WalkDir::new(draft.path()) {
                let entry = entry?;
                if entry.file_type().is_file() {
                    File::options().write(true).open(entry.path())?.sync_all()?;
                }
            }
            earlier::keep_additions(&target, draft.path())?;
            if !target.exists() {
                return fs::rename(draft.path(), &target);
            }
            atomic::replace_folder(draft.path(), &target, &replaced)
        };
        swap().map_err(ExportError::io(&target))?;
        drop(draft.keep());
        Ok(())
    }
}

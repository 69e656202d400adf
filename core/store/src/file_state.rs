//! The one test of whether a file has changed on this machine.

use std::fs::Metadata;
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
        let status_changed = status_changed(path, &metadata);
        Some(Self { bytes: metadata.len(), modified: metadata.modified().ok(), status_changed })
    }
}

#[cfg(unix)]
#[expect(clippy::unnecessary_wraps, reason = "on Windows it can fail")]
fn status_changed(_: &Path, metadata: &Metadata) -> Option<(i64, i64)> {
    use std::os::unix::fs::MetadataExt;
    Some((metadata.ctime(), metadata.ctime_nsec()))
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library does not give this date")]
fn status_changed(path: &Path, _: &Metadata) -> Option<(i64, i64)> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    // The flag lets a folder be opened too.
    let mut options = std::fs::File::options();
    let file = options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let mut dates = FILE_BASIC_INFO::default();
    let size = size_of_val(&dates).try_into().ok()?;
    // SAFETY: the handle is open, and the buffer has the type and the size that this class of information asks for.
    let status =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut dates).cast(), size) };
    (status != 0).then_some((dates.ChangeTime, 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_shows_though_the_size_and_the_date_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.csv");
        let write = |text: &str| {
            std::fs::write(&path, text).unwrap();
            std::fs::File::options().append(true).open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            FileState::of(&path).unwrap()
        };
        let before = write("1");
        // The system's clock for files ticks coarsely.
        std::thread::sleep(std::time::Duration::from_millis(50));
        assert_ne!(write("2"), before);
        assert_eq!(FileState::of(&path), FileState::of(&path));
    }
}

//! One process at a time writes into a folder.

use std::fs::{File, TryLockError};
use std::path::Path;

/// The lock ends with the file that is given, or with the process, and leaves nothing in the folder.
#[cfg(not(windows))]
pub fn try_lock_folder(folder: &Path) -> Result<File, TryLockError> {
    let lock = File::open(folder).map_err(TryLockError::Error)?;
    lock.try_lock().map(|()| lock)
}

/// The lock ends with the file that is given, or with the process, and leaves nothing in the folder.
#[cfg(windows)]
pub fn try_lock_folder(folder: &Path) -> Result<File, TryLockError> {
    use std::os::windows::fs::OpenOptionsExt;
    const DELETE_ON_CLOSE: u32 = 0x0400_0000;
    const SHARING_VIOLATION: i32 = 32;
    // Windows cannot lock a folder, so a file in it is opened for this process alone.
    let mut options = File::options();
    options.write(true).create(true).truncate(false).share_mode(0).custom_flags(DELETE_ON_CLOSE);
    options.open(folder.join(".hyperframes-lock")).map_err(|error| match error.raw_os_error() {
        Some(SHARING_VIOLATION) => TryLockError::WouldBlock,
        _ => TryLockError::Error(error),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_lock_waits_for_the_first_and_nothing_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let first = try_lock_folder(folder.path()).unwrap();
        assert!(matches!(try_lock_folder(folder.path()), Err(TryLockError::WouldBlock)));
        drop(first);
        drop(try_lock_folder(folder.path()).unwrap());
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

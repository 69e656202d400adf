//! Results of analysis, kept in the user's cache folder. Any failure only costs the time to redo one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_128;

use crate::output::write_whole;
use crate::read::Fingerprint;

const MOST_BYTES: u64 = 2 << 30;

/// The place of one result.
pub(crate) struct Slot(PathBuf);

impl Slot {
    /// For the result of `method` on a track of `file`. The method's name carries its version.
    pub fn new(file: &Path, track: usize, method: &str) -> Option<Self> {
        let (content, modified) = (Fingerprint::of(file).ok()?, file.metadata().ok()?.modified().ok());
        let versions = hyperframes_media::library_versions();
        let identity = format!("{method} {track} {content:?} {modified:?} {versions:?}").into_bytes();
        Self::named("analysis", &identity)
    }

    pub fn named(folder: &str, identity: &[u8]) -> Option<Self> {
        Some(Self(usual_folder(folder)?.join(format!("{:032x}", XxHash3_128::oneshot(identity)))))
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        let bytes = fs::read(&self.0).ok()?;
        let (checksum, body) = bytes.split_first_chunk()?;
        if u128::from_le_bytes(*checksum) != XxHash3_128::oneshot(body) {
            return None;
        }
        // Eviction goes by last use.
        File::open(&self.0).and_then(|file| file.set_modified(SystemTime::now())).ok();
        postcard::from_bytes(body).ok()
    }

    pub fn store(&self, result: &impl Serialize) -> io::Result<()> {
        self.store_among_many(result)?;
        evict(&self.0.with_file_name(""), MOST_BYTES)
    }

    /// It leaves the folder to be trimmed once all are stored.
    pub fn store_among_many(&self, result: &impl Serialize) -> io::Result<()> {
        let folder = self.0.parent().ok_or(io::ErrorKind::NotFound)?;
        let body = postcard::to_stdvec(result).map_err(io::Error::other)?;
        fs::create_dir_all(folder)?;
        write_whole(&self.0, |out| {
            out.write_all(&XxHash3_128::oneshot(&body).to_le_bytes())?;
            out.write_all(&body)
        })
    }
}

fn usual_folder(name: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("hyperframes").join(name))
}

pub(crate) fn trim(folder: &str, most_bytes: u64) {
    usual_folder(folder).and_then(|folder| evict(&folder, most_bytes).ok());
}

/// Removes the entries used longest ago until the rest fit in `most_bytes`.
fn evict(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let describe = |entry: fs::DirEntry| {
        let metadata = entry.metadata().ok()?;
        Some((metadata.modified().ok()?, metadata.len(), entry.path()))
    };
    let mut entries: Vec<_> = fs::read_dir(folder)?.flatten().filter_map(describe).collect();
    entries.sort();
    let mut kept_bytes = 0;
    for (_, bytes, path) in entries.into_iter().rev() {
        kept_bytes += bytes;
        if kept_bytes > most_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_entry_is_not_loaded() {
        let folder = tempfile::tempdir().unwrap();
        let slot = Slot(folder.path().join("entry"));
        slot.store(&vec![1_u8, 2, 3]).unwrap();
        assert_eq!(slot.load(), Some(vec![1_u8, 2, 3]));

        let mut bytes = fs::read(&slot.0).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(&slot.0, bytes).unwrap();
        assert_eq!(slot.load::<Vec<u8>>(), None);
    }

    #[test]
    fn the_oldest_entries_go_first() {
        let folder = tempfile::tempdir().unwrap();
        for (name, seconds) in [("old", 1), ("new", 2)] {
            fs::write(folder.path().join(name), [0; 10]).unwrap();
            let used = SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(seconds);
            File::open(folder.path().join(name)).unwrap().set_modified(used).unwrap();
        }
        evict(folder.path(), 15).unwrap();
        assert_eq!(["old", "new"].map(|name| folder.path().join(name).exists()), [false, true]);
    }
}

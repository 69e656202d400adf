//! Results of long work, kept in the user's cache folder. Any failure only costs the time to redo one.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_128;

use crate::StreamRef;
use crate::output::write_whole;

/// For each folder.
pub(crate) const MOST_BYTES: u64 = 2 << 30;
/// Trimming lists the whole folder, so it makes room for this much at once.
const SLACK_BYTES: u64 = 64 << 20;

/// The place of one result.
pub(crate) struct Slot(PathBuf);

impl Slot {
    /// For the result of `method` on a stream.
    pub fn new(each: StreamRef<'_>, method: &str) -> Option<Self> {
        let (content, track) = (&each.source.fingerprint, each.number);
        let states: Vec<_> = each.source.read_from.iter().map(|state| state.stamp).collect();
        let frames = (each.stream.timing().span(), each.content.frame_bytes());
        let identity = format!("{method} {track} {frames:?} {content:?} {states:?} {:?}", program_state()).into_bytes();
        Self::named("analysis", &identity)
    }

    pub fn named(folder: &str, identity: &[u8]) -> Option<Self> {
        Some(Self(usual_folder(folder)?.join(format!("{:032x}", XxHash3_128::oneshot(identity)))))
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        self.pieces()?.take()
    }

    pub fn pieces(&self) -> Option<Pieces> {
        let file = File::open(&self.0).ok()?;
        // Eviction goes by last use.
        file.set_modified(SystemTime::now()).ok();
        Some(Pieces { file, bytes: Vec::new() })
    }

    pub fn store(&self, result: &impl Serialize) -> io::Result<()> {
        self.store_pieces(|out| put(out, result))
    }

    /// A large result is [`put`] in pieces, so that it never stands twice in memory.
    pub fn store_pieces(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        /// For each folder, what this process has stored since it trimmed that.
        static UNTRIMMED_BYTES: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());
        let folder = self.0.parent().ok_or(io::ErrorKind::NotFound)?;
        fs::create_dir_all(folder)?;
        write_whole(&self.0, write)?;
        let mut all = UNTRIMMED_BYTES.lock();
        let untrimmed = all.entry(folder.to_owned()).or_insert(SLACK_BYTES);
        *untrimmed += self.0.metadata()?.len();
        if *untrimmed > SLACK_BYTES {
            *untrimmed = 0;
            evict(folder, MOST_BYTES - SLACK_BYTES)?;
        }
        Ok(())
    }
}

/// Writes a piece after its length and its checksum.
pub(crate) fn put(out: &mut dyn Write, piece: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(piece).map_err(io::Error::other)?;
    out.write_all(&(body.len() as u64).to_le_bytes())?;
    out.write_all(&XxHash3_128::oneshot(&body).to_le_bytes())?;
    out.write_all(&body)
}

pub(crate) struct Pieces {
    file: File,
    bytes: Vec<u8>,
}

impl Pieces {
    /// `None` if the next is damaged or absent.
    pub fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (mut length, mut checksum) = ([0; 8], [0; 16]);
        self.file.read_exact(&mut length).and_then(|()| self.file.read_exact(&mut checksum)).ok()?;
        self.bytes.clear();
        (&self.file).take(u64::from_le_bytes(length)).read_to_end(&mut self.bytes).ok()?;
        (u128::from_le_bytes(checksum) == XxHash3_128::oneshot(&self.bytes)).then_some(())?;
        postcard::from_bytes(&self.bytes).ok()
    }
}

/// What tells that a file has changed. Unlike its date, the time of its last change of status cannot be set back.
pub(crate) fn file_state(path: &Path) -> Option<impl Debug + use<>> {
    let about = path.metadata().ok()?;
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        (about.ctime(), about.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = ();
    Some((about.len(), about.modified().ok(), changed))
}

/// For results that any change to the program may outdate.
pub(crate) fn program_state() -> impl Debug {
    (std::env::current_exe().ok().and_then(|path| file_state(&path)), hyperframes_media::library_versions())
}

pub(crate) fn usual_folder(name: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("hyperframes").join(name))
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

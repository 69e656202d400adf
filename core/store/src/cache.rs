//! Results of long work, kept in the user's cache folder. Any failure only costs the time to redo one.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_128;

use crate::FileState;
use crate::atomic::write_whole;

/// The limit for each kind of entry.
pub const MAX_BYTES: u64 = 2 << 30;
/// Trimming lists all entries of a kind, so it makes room for this much at once.
const SLACK_BYTES: u64 = 64 << 20;
/// The files of a folder entry are opened by their paths, so one that another window may still read is not evicted.
const FOLDER_GRACE: Duration = Duration::from_hours(72);
/// In a folder entry, the date of this file says when the entry was last used.
const LAST_USE: &str = ".last-use";

/// The place for one kind of entry; `None` if the user has no cache folder.
pub fn folder(kind: &str) -> Option<PathBuf> {
    Some(dirs::cache_dir()?.join("hyperframes").join(kind))
}

/// A 128-bit hash of any value. It is only comparable within one build of the program.
pub fn digest(value: &impl Hash) -> u128 {
    struct Digest(XxHash3_128);
    impl Hasher for Digest {
        fn write(&mut self, bytes: &[u8]) {
            self.0.write(bytes);
        }

        fn finish(&self) -> u64 {
            0
        }
    }
    let mut hasher = Digest(XxHash3_128::new());
    value.hash(&mut hasher);
    hasher.0.finish_128()
}

/// The place of one result, which is a file or a folder.
pub struct Entry(PathBuf);

impl Entry {
    /// For a result that depends on `key` and on the program itself.
    pub fn new(kind: &str, key: &impl Hash) -> Option<Self> {
        let program = std::env::current_exe().ok().and_then(|path| FileState::of(&path));
        Some(Self(folder(kind)?.join(format!("{:032x}", digest(&(program, key))))))
    }

    pub fn exists(&self) -> bool {
        self.0.exists()
    }

    pub fn load<T: DeserializeOwned>(&self) -> Option<T> {
        self.pieces()?.take()
    }

    pub fn pieces(&self) -> Option<Pieces> {
        let file = File::open(&self.0).ok()?;
        // Eviction goes by last use.
        set_modified(&self.0, SystemTime::now()).ok();
        Some(Pieces { file: BufReader::new(file), bytes: Vec::new() })
    }

    pub fn store(&self, result: &impl Serialize) {
        self.store_pieces(|out| put(out, result));
    }

    /// A large result is [`put`] in pieces, so that it never stands twice in memory.
    pub fn store_pieces(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        let stored = fs::create_dir_all(self.0.with_file_name("")).and_then(|()| write_whole(&self.0, write));
        if let Err(error) = stored.and_then(|()| self.make_room()) {
            tracing::warn!("{} cannot be cached: {error}", self.0.display());
        }
    }

    /// The entry as a folder, which `fill` makes if it is not there.
    pub fn folder<E: From<io::Error>>(self, fill: impl FnOnce(&Path) -> Result<(), E>) -> Result<PathBuf, E> {
        if !self.0.exists() {
            let parent = self.0.with_file_name("");
            fs::create_dir_all(&parent)?;
            let draft = tempfile::tempdir_in(parent)?;
            fill(draft.path())?;
            File::create(draft.path().join(LAST_USE))?;
            // Another process may have been quicker.
            fs::rename(draft.path(), &self.0).or_else(|error| if self.0.exists() { Ok(()) } else { Err(error) })?;
            self.make_room().ok();
        }
        File::create(self.0.join(LAST_USE)).and_then(|file| file.set_modified(SystemTime::now())).ok();
        Ok(self.0)
    }

    fn make_room(&self) -> io::Result<()> {
        /// For each kind, what this process has stored since it trimmed that.
        static UNTRIMMED_BYTES: Mutex<BTreeMap<PathBuf, u64>> = Mutex::new(BTreeMap::new());
        let folder = self.0.with_file_name("");
        let mut all = UNTRIMMED_BYTES.lock();
        let untrimmed = all.entry(folder.clone()).or_insert(SLACK_BYTES);
        *untrimmed += size_of_entry(&self.0);
        if *untrimmed > SLACK_BYTES {
            *untrimmed = 0;
            evict(&folder, MAX_BYTES - SLACK_BYTES)?;
        }
        Ok(())
    }
}

/// Writes a piece after its length and its checksum.
pub fn put(out: &mut dyn Write, piece: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(piece).map_err(io::Error::other)?;
    out.write_all(&(body.len() as u64).to_le_bytes())?;
    out.write_all(&XxHash3_128::oneshot(&body).to_le_bytes())?;
    out.write_all(&body)
}

/// Reads what [`put`] wrote.
pub struct Pieces {
    file: BufReader<File>,
    bytes: Vec<u8>,
}

impl Pieces {
    /// `None` if the next piece is damaged or absent.
    pub fn take<T: DeserializeOwned>(&mut self) -> Option<T> {
        let (mut length, mut checksum) = ([0; 8], [0; 16]);
        self.file.read_exact(&mut length).ok()?;
        self.file.read_exact(&mut checksum).ok()?;
        self.bytes.clear();
        self.file.by_ref().take(u64::from_le_bytes(length)).read_to_end(&mut self.bytes).ok()?;
        if u128::from_le_bytes(checksum) != XxHash3_128::oneshot(&self.bytes) {
            return None;
        }
        postcard::from_bytes(&self.bytes).ok()
    }
}

/// Windows changes a date only through a handle that may write.
fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::options().append(true).open(path)?.set_modified(time)
}

fn size_of_entry(path: &Path) -> u64 {
    let files = walkdir::WalkDir::new(path).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum()
}

/// Removes the entries that were used longest ago, until the rest fit in `max_bytes`.
fn evict(folder: &Path, max_bytes: u64) -> io::Result<()> {
    let last_use = |path: &Path| path.join(LAST_USE).metadata().or_else(|_| path.metadata())?.modified();
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = paths.filter_map(|path| Some((last_use(&path).ok()?, path))).collect();
    entries.sort();
    let mut kept_bytes = 0;
    for (used, path) in entries.into_iter().rev() {
        kept_bytes += size_of_entry(&path);
        if kept_bytes <= max_bytes {
            continue;
        }
        if !path.is_dir() {
            fs::remove_file(path)?;
        } else if used + FOLDER_GRACE < SystemTime::now() {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Column;

    #[test]
    fn a_column_comes_back_unless_its_entry_is_damaged() {
        let folder = tempfile::tempdir().unwrap();
        let entry = Entry(folder.path().join("entry"));
        let column: Column<i64> = (0..20_000).map(|row| row * row).collect();
        entry.store_pieces(|out| column.write_to(out));
        let load = || Some(Column::<i64>::read_from(&mut entry.pieces()?)?.iter().collect::<Vec<_>>());
        assert_eq!(load(), Some(column.iter().collect()));

        let mut bytes = fs::read(&entry.0).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(&entry.0, bytes).unwrap();
        assert_eq!(load(), None);
    }

    #[test]
    fn the_oldest_entries_go_first_but_no_folder_that_may_be_in_use() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["old folder", "folder"] {
            Entry(folder.path().join(name)).folder(|draft| fs::write(draft.join("file"), [0; 10])).unwrap();
        }
        let now = SystemTime::now();
        let ages = [("old folder/.last-use", 100), ("old", 2), ("folder/.last-use", 1), ("new", 0)];
        for (name, hours) in ages {
            fs::write(folder.path().join(name), [0; 10]).unwrap();
            set_modified(&folder.path().join(name), now - Duration::from_hours(hours)).unwrap();
        }
        evict(folder.path(), 15).unwrap();
        let kept = ["old folder", "old", "folder", "new"].map(|name| folder.path().join(name).exists());
        assert_eq!(kept, [false, false, true, true]);
    }
}

//! The folder that live input is written to, and all that its recorders share.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use hyperframes_formats::live::{self, Followed, Header, LogLines};
use hyperframes_formats::{InputFile, Job, io_message};
use hyperframes_model::{Delta, Time};
use hyperframes_store::cache;
use parking_lot::Mutex;
use tempfile::TempDir;

use super::WatchError;

/// Unless the user gives another limit, a spool takes this much, and at most half of what is free.
const USUAL_LIMIT: u64 = 20_000_000_000;
/// A recording stops while the disk still has this much.
const RESERVE: u64 = 50_000_000;
/// At the rate so far, a lack of room is warned of this long before.
const WARNING: Duration = Duration::from_mins(15);
/// A spool that has not been written to for so long was left by a watch that was killed.
const ABANDONED: Duration = Duration::from_hours(72);

pub struct Spool {
    pub folder: PathBuf,
    /// Set unless the user has named the folder. Dropping it deletes the folder.
    temporary: Option<TempDir>,
    /// The folders that were made for a kept recording, the innermost first.
    made_folders: Vec<PathBuf>,
    limit: u64,
    written: AtomicU64,
    began: (Instant, Time),
    /// Cancelled when the recorders are to stop.
    pub(super) job: Job,
    state: Mutex<State>,
}

struct State {
    names: BTreeSet<String>,
    new_files: Vec<Followed>,
    heard: Instant,
    /// Why nothing more can be written.
    failure: Option<String>,
}

fn remove_abandoned(spools: &Path) {
    let is_old = |entry: walkdir::DirEntry| {
        entry.metadata().ok().and_then(|own| own.modified().ok()?.elapsed().ok()).is_some_and(|age| age > ABANDONED)
    };
    for spool in spools.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
        if walkdir::WalkDir::new(&spool).into_iter().flatten().all(is_old) {
            std::fs::remove_dir_all(spool).ok();
        }
    }
}

fn make_empty(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    match folder.read_dir()?.next() {
        Some(_) => Err(io::Error::other("it is not empty; a recording needs a folder of its own")),
        None => Ok(()),
    }
}

impl Spool {
    /// In `kept`, or else in the cache, where it takes at most `limit`.
    pub(super) fn new(kept: Option<&Path>, limit: Option<u64>) -> Result<Self, WatchError> {
        let spools = cache::folder("spool").unwrap_or_else(std::env::temp_dir);
        let made_folders = kept
            .into_iter()
            .flat_map(Path::ancestors)
            .take_while(|above| !above.exists())
            .map(Path::to_owned)
            .collect();
        let temporary = if let Some(folder) = kept {
            make_empty(folder).map(|()| None)
        } else {
            if let Some(own) = cache::folder("spool") {
                remove_abandoned(&own);
            }
            std::fs::create_dir_all(&spools).and_then(|()| tempfile::tempdir_in(&spools)).map(Some)
        };
        let temporary = temporary.map_err(|error| WatchError::Folder(kept.unwrap_or(&spools).to_owned(), error))?;
        let folder = temporary.as_ref().map(TempDir::path).or(kept).unwrap_or(&spools).to_owned();
        let usual = || USUAL_LIMIT.min(fs4::available_space(&folder).unwrap_or(u64::MAX) / 2);
        let now = i64::try_from(jiff::Timestamp::now().as_nanosecond()).unwrap_or(0);
        let state = State { names: BTreeSet::new(), new_files: Vec::new(), heard: Instant::now(), failure: None };
        Ok(Self {
            limit: if kept.is_some() { u64::MAX } else { limit.unwrap_or_else(usual) },
            folder,
            temporary,
            made_folders,
            written: AtomicU64::new(0),
            began: (Instant::now(), Time::from_nanos(now)),
            job: Job::default(),
            state: Mutex::new(state),
        })
    }

    /// Removes the folders that were made for the recording, if nothing has been written to them.
    pub(super) fn remove_if_empty(&self) {
        for folder in &self.made_folders {
            std::fs::remove_dir(folder).ok();
        }
    }

    pub fn is_kept(&self) -> bool {
        self.temporary.is_none()
    }

    /// How many bytes of input it holds.
    pub fn written(&self) -> u64 {
        self.written.load(Ordering::Relaxed)
    }

    /// The time of day at a moment. It does not follow the system's clock if that is set meanwhile.
    pub(super) fn time_at(&self, moment: Instant) -> Time {
        let since = moment.saturating_duration_since(self.began.0);
        self.began.1 + Delta::nanos(i64::try_from(since.as_nanos()).unwrap_or(i64::MAX))
    }

    pub(super) fn now(&self) -> Time {
        self.time_at(Instant::now())
    }

    pub(super) fn note_heard(&self) {
        self.state.lock().heard = Instant::now();
    }

    pub(super) fn idle(&self) -> Duration {
        self.state.lock().heard.elapsed()
    }

    /// A path in the folder that no other file has: `wanted`, or that with a number after its name.
    pub(super) fn reserve(&self, wanted: &Path) -> PathBuf {
        let (stem, extension) =
            (wanted.file_stem().unwrap_or_default().display(), wanted.extension().unwrap_or_default());
        let others = (2..usize::MAX)
            .map(|count| wanted.with_file_name(format!("{stem}-{count}")).with_added_extension(extension));
        let mut state = self.state.lock();
        let mut all = [wanted.to_owned()].into_iter().chain(others);
        self.folder.join(all.find(|path| state.names.insert(path.to_string_lossy().to_lowercase())).unwrap_or_default())
    }

    /// Tells the watch of a file, whose log is that of `kept_as`.
    pub(super) fn announce(&self, file: InputFile, kept_as: &Path) {
        self.state.lock().new_files.push(Followed { file, log: live::log_beside(kept_as) });
    }

    pub(super) fn take_new_files(&self) -> Vec<Followed> {
        std::mem::take(&mut self.state.lock().new_files)
    }

    /// Stops all recorders.
    pub(super) fn fail(&self, cause: String) {
        self.state.lock().failure.get_or_insert(cause);
        self.job.cancel();
    }

    pub(super) fn failure(&self) -> Option<String> {
        self.state.lock().failure.clone()
    }

    /// A warning, if there will soon be no room. It stops the recorders when there is none.
    pub(super) fn check_room(&self) -> Option<String> {
        let on_disk = fs4::available_space(&self.folder).unwrap_or(u64::MAX).saturating_sub(RESERVE);
        let in_spool = self.limit.saturating_sub(self.written());
        let what = if in_spool < on_disk {
            format!("the spool of {} (--record keeps all)", ByteSize(self.limit).display().si())
        } else {
            format!("the disk of {}", self.folder.display())
        };
        let room = on_disk.min(in_spool);
        if room == 0 {
            self.fail(format!("{what} is full, so the watch has stopped"));
        }
        let left = self.began.0.elapsed().as_secs_f64() * room as f64 / self.written() as f64;
        (left < WARNING.as_secs_f64()).then(|| format!("{what} will be full in about {:.0} min", (left / 60.0).ceil()))
    }

    /// Links or copies its files into `folder`, once the watch has ended.
    pub fn keep(&self, folder: &Path) -> Result<(), WatchError> {
        let move_all = || {
            make_empty(folder)?;
            for entry in self.folder.read_dir()? {
                let (from, to) = entry.map(|entry| (entry.path(), folder.join(entry.file_name())))?;
                // The log of a file that lies elsewhere is of no use there.
                if from.is_file() && (!live::is_log(&from) || from.with_extension("").exists()) {
                    std::fs::hard_link(&from, &to).or_else(|_| std::fs::copy(&from, &to).map(drop))?;
                }
            }
            Ok(())
        };
        move_all().map_err(|error| WatchError::Folder(folder.to_owned(), error))
    }
}

/// A file of the spool with its log. Each write goes to the system at once, so that a kill loses nothing.
pub(super) struct SpoolFile<'a> {
    spool: &'a Spool,
    pub path: PathBuf,
    lines: LogLines,
    /// Each of these is opened when it is first written to, and again after [`Self::close`].
    log: Option<File>,
    data: Option<File>,
}

#[derive(Clone, Copy)]
enum Part {
    Log,
    Data,
}

impl<'a> SpoolFile<'a> {
    /// Makes its arrival log. The file itself is made by the first write.
    pub fn new(spool: &'a Spool, path: PathBuf, header: &Header) -> io::Result<Self> {
        let (lines, first) = LogLines::begin(header);
        let mut output = Self { spool, path, lines, log: None, data: None };
        output.append(Part::Log, first.as_bytes())?;
        Ok(output)
    }

    /// For a connection, which the watch then follows.
    pub fn announced(spool: &'a Spool, name: &str, header: &Header) -> io::Result<Self> {
        let mut output = Self::new(spool, spool.reserve(name.as_ref()), header)?;
        output.append(Part::Data, &[])?;
        spool.announce(InputFile::listed(&output.path, 1), &output.path);
        Ok(output)
    }

    fn append(&mut self, part: Part, bytes: &[u8]) -> io::Result<()> {
        let mut append = || {
            let open = match part {
                Part::Log => &mut self.log,
                Part::Data => &mut self.data,
            };
            if let Some(file) = open {
                return file.write_all(bytes);
            }
            let path = match part {
                Part::Log => live::log_beside(&self.path),
                Part::Data => self.path.clone(),
            };
            std::fs::create_dir_all(path.with_file_name(""))?;
            open.insert(File::options().create(true).append(true).open(path)?).write_all(bytes)
        };
        append().inspect_err(|error| self.spool.fail(format!("{}: {}", self.path.display(), io_message(error))))
    }

    /// Logs bytes that are kept elsewhere.
    pub fn note(&mut self, bytes: u64, lines: usize, arrival: Option<Time>) -> io::Result<()> {
        self.spool.note_heard();
        self.lines.note(bytes, lines, arrival).map_or(Ok(()), |line| self.append(Part::Log, line.as_bytes()))
    }

    /// The log goes first, so that no reader finds bytes without their arrival.
    pub fn write(&mut self, bytes: &[u8], arrival: Option<Time>) -> io::Result<()> {
        self.note(bytes.len() as u64, memchr::memchr_iter(b'\n', bytes).count(), arrival)?;
        if self.spool.written.fetch_add(bytes.len() as u64, Ordering::Relaxed) >= self.spool.limit {
            self.spool.check_room();
        }
        self.append(Part::Data, bytes)
    }

    /// Closes its files until more comes.
    pub fn close(&mut self) {
        self.log = None;
        self.data = None;
    }
}

//! Keeps unsaved work in a file of its own, which a later start finds if this one is killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::document::Wake;
use crate::document::worker_thread::WorkerHandle;
use crate::recording::Recording;
use crate::review::project::Project;
use crate::schema::project::{self as format, EXTENSION};
use crate::schema::stored::{self, StoredError, StoredPath};

/// Unsaved work that no running window holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Orphan {
    /// It opens as a project.
    pub path: PathBuf,
    pub name: String,
    /// How many segments and annotations it has.
    pub marks: usize,
}

impl Orphan {
    /// A window holds the lock beside its autosave for as long as it lives.
    fn at(path: PathBuf) -> Option<Self> {
        let is_held = File::open(path.with_extension("lock")).is_ok_and(|lock| lock.try_lock().is_err());
        let (file, _): (format::File, _) = stored::read(&path, format::VERSION).ok().filter(|_| !is_held)?;
        Some(Self { name: file.recovers?.name, marks: file.segments.len() + file.annotations.len(), path })
    }

    pub fn discard(path: &Path) {
        for file in [path, &path.with_extension("lock")] {
            fs::remove_file(file).ok();
        }
    }
}

/// `None` for work that is saved or given up.
type Work = Option<(Arc<Recording>, Project)>;

#[derive(Default)]
struct State {
    wanted: Option<Work>,
    orphans: Vec<Orphan>,
    problem: Option<String>,
}

struct Slot {
    path: PathBuf,
    lock: Option<File>,
}

impl Slot {
    fn keep(&mut self, work: Work) -> Result<(), String> {
        let Some((recording, project)) = work else {
            if self.lock.take().is_some() {
                Orphan::discard(&self.path);
            }
            return Ok(());
        };
        if self.lock.is_none() {
            let lock = || -> io::Result<File> {
                fs::create_dir_all(self.path.with_file_name(""))?;
                let lock = File::create(self.path.with_extension("lock"))?;
                lock.lock().map(|()| lock)
            };
            self.lock = Some(lock().map_err(|error| StoredError::io(&self.path, &error).to_string())?);
        }
        let original = project.saved.as_ref().map(|saved| (StoredPath::new(&saved.path), saved.hash.clone()));
        let recovers = format::Recovers { name: recording.name().to_owned(), project: original };
        project.write(&recording, &self.path, Some(recovers), true).map_err(|error| error.to_string())?;
        if let Some(older) = &project.recovered_from {
            Orphan::discard(older);
        }
        Ok(())
    }
}

pub struct Autosave {
    worker_thread: WorkerHandle<State>,
    slot: Arc<Mutex<Slot>>,
}

impl Autosave {
    /// `hyperframes/autosave` in the user's folder for the state of programs.
    pub fn usual_folder() -> Option<PathBuf> {
        Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("hyperframes").join("autosave"))
    }

    /// It first looks for orphans.
    pub fn new(folder: PathBuf, wake: Wake) -> Self {
        let name = format!("{}-{}.{EXTENSION}", jiff::Timestamp::now().as_microsecond(), std::process::id());
        let slot = Arc::new(Mutex::new(Slot { path: folder.join(name), lock: None }));
        let own = Arc::clone(&slot);
        let worker_thread = WorkerHandle::spawn("autosave", State::default(), move |context| {
            let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
            let orphans: Vec<_> = files.filter(|path| format::has_extension(path)).filter_map(Orphan::at).collect();
            context.with(|state| state.orphans = orphans);
            wake();
            let mut has_failed = false;
            while context.wait(|state| state.wanted.as_ref().map(drop)).is_some() {
                // Taken under the lock, so that it cannot overtake `finish`.
                let mut slot = own.lock();
                let problem =
                    context.with(|state| state.wanted.take()).flatten().and_then(|work| slot.keep(work).err());
                // Of several failures in a row, only the first is reported.
                let is_first_failure = problem.is_some() && !has_failed;
                has_failed = problem.is_some();
                if is_first_failure {
                    context.with(|state| state.problem = problem.map(|cause| format!("Autosave failed: {cause}")));
                    wake();
                }
            }
        });
        Self { worker_thread, slot }
    }

    pub fn keep(&self, work: Work) {
        self.worker_thread.with(|state| state.wanted = Some(work));
    }

    /// Waits for the last work to be written or removed.
    pub fn finish(&self) {
        let mut slot = self.slot.lock();
        if let Some(work) = self.worker_thread.with(|state| state.wanted.take()) {
            slot.keep(work).ok();
        }
    }

    pub fn take_events(&self) -> (Vec<Orphan>, Option<String>) {
        self.worker_thread.with(|state| (std::mem::take(&mut state.orphans), state.problem.take()))
    }
}

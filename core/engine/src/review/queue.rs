//! A folder of recordings under review, and the reviewer's rulings on them.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hyperframes_formats::InputFile;
use hyperframes_formats::text::guarded;
use hyperframes_store::atomic;

use crate::recording::outputs;
use crate::schema::project::EXTENSION;
use crate::schema::queue::{File, Ruling, VERSION};
use crate::schema::stored::{self, StoredError, StoredPath};

const FILE: &str = "hyperframes-queue.ron";
const LOCK: &str = ".hyperframes-queue.lock";
/// In the folder, it is the queue's profile unless another is chosen.
pub const PROFILE: &str = "profile.ron";
const MAX_RECORDINGS: usize = 100_000;

/// A folder, the loose files that share a stem, or an episode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub name: String,
    files: Vec<PathBuf>,
    /// Where its marks are kept. It need not exist.
    pub project: PathBuf,
}

impl Item {
    /// Its project if it has one, and its files, since some may have come later.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let project = Some(&self.project).filter(|project| project.is_file());
        project.into_iter().chain(&self.files).cloned().collect()
    }
}

#[derive(Clone, Debug)]
pub struct Queue {
    pub folder: PathBuf,
    /// By name.
    pub items: Vec<Item>,
    pub profile: Option<PathBuf>,
    pub rulings: BTreeMap<String, Ruling>,
}

fn read_file(folder: &Path) -> Result<File, StoredError> {
    let path = folder.join(FILE);
    if path.exists() { stored::read(&path, VERSION).map(|(file, _)| file) } else { Ok(File::default()) }
}

/// Whether it is a queue's profile or its file of rulings, which a pattern such as `day/*` names among the recordings.
pub fn is_own_file(path: &Path) -> bool {
    [PROFILE, FILE].iter().any(|name| path.ends_with(name)) && !crate::schema::project::is_one(path)
}

/// Bytes that are no text are spelled out, so that two names never become one.
fn name_of(name: &std::ffi::OsStr) -> String {
    name.to_str().map_or_else(|| name.as_encoded_bytes().escape_ascii().to_string(), str::to_owned)
}

impl Queue {
    pub fn open(folder: &Path) -> Result<Self, StoredError> {
        let failed = |error| StoredError::io(folder, &error);
        let folder = dunce::canonicalize(folder).map_err(failed)?;
        let mut items = BTreeMap::new();
        let entries = folder.read_dir().map_err(failed)?.flatten().map(|entry| entry.path()).take(10 * MAX_RECORDINGS);
        let episodes = hyperframes_formats::registry::episodes(&folder).map(|(_, episodes)| episodes);
        let is_dataset = episodes.is_some();
        for path in episodes.unwrap_or_else(|| entries.collect()) {
            let (is_folder, whole_name) = (path.is_dir(), path.file_name().unwrap_or_default());
            let is_recording = if is_folder {
                !path.join(crate::schema::TRAINING_SET_DESCRIPTION).exists() && !outputs::is_export_root(&path)
            } else {
                is_dataset || InputFile::new(&path, 1).may_be_recording()
            };
            if hyperframes_formats::is_litter(whole_name) || !is_recording {
                continue;
            }
            let stem = if is_folder { whole_name } else { path.file_stem().unwrap_or_default() };
            let project = if is_folder {
                path.join(stem).with_added_extension(EXTENSION)
            } else {
                path.with_extension(EXTENSION)
            };
            // A recording that is called `profile` must not take the queue's profile for its project.
            let is_taken = !is_folder && is_own_file(&project);
            let project = if is_taken { project.with_extension("project.ron") } else { project };
            items
                .entry(name_of(stem))
                .or_insert(Item { name: name_of(stem), files: Vec::new(), project })
                .files
                .push(path.clone());
        }
        if items.is_empty() || items.len() > MAX_RECORDINGS {
            return Err(StoredError::new(
                &folder,
                format!("it holds {} recordings; a queue has from 1 to {MAX_RECORDINGS}", items.len()),
            ));
        }
        let File { profile, rulings, .. } = read_file(&folder)?;
        let profile =
            profile.map(|path| folder.join(path.path())).or(Some(folder.join(PROFILE)).filter(|path| path.is_file()));
        let mut items: Vec<Item> = items.into_values().collect();
        for item in &mut items {
            item.files.sort();
        }
        Ok(Self { folder, items, profile, rulings })
    }

    /// The file is read again first, so that two reviewers can share a queue.
    fn change(&mut self, change: impl FnOnce(&mut File)) -> Result<(), StoredError> {
        let path = self.folder.join(FILE);
        let lock = std::fs::File::create(self.folder.join(LOCK)).map_err(|error| StoredError::io(&path, &error))?;
        // The wait is short, as each holder only rewrites a small file. If the file system has no locks, a single
        // reviewer can still work.
        lock.lock().ok();
        let mut file = File { version: VERSION, ..read_file(&self.folder)? };
        change(&mut file);
        atomic::write_durably(&path, |out| out.write_all(stored::to_text(&file).as_bytes()))
            .map_err(|error| StoredError::io(&path, &error))?;
        self.rulings = file.rulings;
        Ok(())
    }

    /// It is on the disk when this returns. `None` takes a ruling back.
    pub fn rule(&mut self, item: usize, ruling: Option<Ruling>) -> Result<(), StoredError> {
        let name = self.items[item].name.clone();
        let by =
            ["USER", "USERNAME", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok()).unwrap_or_default();
        let at = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
        let ruling = ruling.map(|ruling| Ruling { by, at, ..ruling });
        self.change(|file| {
            if let Some(ruling) = ruling {
                file.rulings.insert(name, ruling);
            } else {
                file.rulings.remove(&name);
            }
        })
    }

    pub fn set_profile(&mut self, profile: Option<&Path>) -> Result<(), StoredError> {
        self.profile =
            profile.map(|path| dunce::canonicalize(path).map_err(|error| StoredError::io(path, &error))).transpose()?;
        let relative = self
            .profile
            .as_ref()
            .map(|whole| StoredPath::new(&pathdiff::diff_paths(whole, &self.folder).unwrap_or_else(|| whole.clone())));
        self.change(|file| file.profile = relative)
    }

    /// The note of its ruling, unless that went the other way.
    pub fn note_for(&self, item: usize, accepted: bool) -> &str {
        self.ruling(item).filter(|ruling| ruling.accepted == accepted).map_or("", |ruling| &ruling.note)
    }

    /// As CSV. Each row is a recording, with the verdict of its check and the worst that this found.
    pub fn write_list(&self, out: &mut dyn Write, rows: &[(usize, &str, String)]) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        writer.write_record(["recording", "verdict", "worst", "decision", "note", "by", "at"])?;
        for (item, verdict, worst) in rows {
            let decision = self.ruling(*item).map_or(String::new(), |ruling| ruling.word().to_lowercase());
            let Ruling { note, by, at, .. } = &self.ruling(*item).cloned().unwrap_or_default();
            writer.write_record([&self.items[*item].name, *verdict, worst, &decision, note, by, at].map(guarded))?;
        }
        writer.flush()
    }

    pub fn decided(&self) -> usize {
        self.items.iter().filter(|item| self.rulings.contains_key(&item.name)).count()
    }

    pub fn ruling(&self, item: usize) -> Option<&Ruling> {
        self.rulings.get(&self.items[item].name)
    }
}

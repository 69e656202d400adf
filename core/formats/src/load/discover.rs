//! Lists the files that some inputs stand for.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use hyperframes_model::{Finding, FindingKind};
use walkdir::WalkDir;

use super::archive;
use crate::{FileKind, InputFile, Job, LoadError, SkippedFile, registry};

const MAX_DEPTH: usize = 32;
pub(crate) const MAX_FILES: usize = 1_000_000;
pub const MAX_SOURCES: usize = 2000;

pub fn check_input(input: &Path) -> Result<(), LoadError> {
    let cause = match input.metadata() {
        Ok(metadata) if metadata.is_file() || metadata.is_dir() => return Ok(()),
        // Reading a pipe or a device could wait for ever, and neither can seek.
        Ok(_) => "it is neither a file nor a folder".to_owned(),
        Err(_)
            if InputFile::new(input, 0).kind() == FileKind::Episode || input.ancestors().any(archive::is_archive) =>
        {
            return Ok(());
        }
        Err(error) => crate::io_message(&error),
    };
    Err(LoadError::Input { path: input.to_owned(), cause })
}

/// What a listing has found.
#[derive(Default)]
pub struct Discovered {
    /// Each once, in an order that does not depend on that of the inputs.
    pub files: Vec<InputFile>,
    /// The subfolders that cannot be listed, and the archives that are not opened.
    pub unlisted: Vec<SkippedFile>,
}

pub fn discover(inputs: &[PathBuf], job: &Job) -> Result<Discovered, LoadError> {
    let mut found = Discovered::default();
    for input in inputs {
        check_input(input)?;
        let listed = if input.is_dir() {
            found.add_folder(input, job)
        } else if archive::is_archive(input) {
            found.add_zip(input, 0, job)
        } else {
            found.files.push(InputFile::new(input, 0));
            Ok(())
        };
        job.unless_cancelled()?;
        listed.map_err(|cause| LoadError::Input { path: input.clone(), cause })?;
    }
    found.files.sort_by(|a, b| {
        (&a.identity, b.depth, b.is_named_by_user, &a.path).cmp(&(&b.identity, a.depth, a.is_named_by_user, &b.path))
    });
    found.files.dedup_by(|later, earlier| later.identity == earlier.identity);
    found.unlisted.sort_by(|a, b| a.file.identity.cmp(&b.file.identity));
    found.unlisted.dedup_by(|later, earlier| later.file.identity == earlier.file.identity);
    Ok(found)
}

fn found_at(path: &Path, depth: usize) -> InputFile {
    InputFile { is_named_by_user: false, ..InputFile::new(path, depth) }
}

impl Discovered {
    fn refuse(&mut self, path: &Path, depth: usize, cause: &str) {
        let finding = Finding::new(FindingKind::Unreadable, format!("its files cannot be listed: {cause}"));
        self.unlisted.push(SkippedFile::new(found_at(path, depth), finding));
    }

    fn add_folder(&mut self, folder: &Path, job: &Job) -> Result<(), String> {
        let first = self.files.len();
        for (path, depth) in self.walk(folder, job)? {
            if !archive::is_archive(&path) {
                self.files.push(found_at(&path, depth));
            } else if !archive::is_recording(&path) || archive::is_unpacked(&path) {
                self.unlisted.extend(SkippedFile::of_others(vec![found_at(&path, depth)]));
            } else if let Err(cause) = self.add_zip(&path, depth, job) {
                self.refuse(&path, depth, &cause);
            }
        }
        // A folder of nothing but pictures is meant for those.
        let own = &mut self.files[first..];
        if !own.iter().any(InputFile::may_be_source) {
            own.iter_mut().filter(|file| *file.path == *folder).for_each(|file| file.is_named_by_user = true);
        }
        Ok(())
    }

    fn add_zip(&mut self, zip: &Path, depth: usize, job: &Job) -> Result<(), String> {
        let folder = archive::unpacked(zip, &|| !job.is_cancelled()).map_err(|error| crate::io_message(&error))?;
        for (path, within) in self.walk(&folder, job)? {
            let path: PathBuf = zip.iter().chain(path.iter().skip(folder.iter().count())).collect();
            self.files.push(found_at(&path, depth + within));
        }
        Ok(())
    }

    /// Each file and its depth. A folder stands for its pictures, and for its samples if each is a file.
    fn walk(&mut self, folder: &Path, job: &Job) -> Result<Vec<(PathBuf, usize)>, String> {
        let is_visible = |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_litter(entry.file_name());
        let mut files = Vec::new();
        for entry in WalkDir::new(folder)
            .follow_links(true)
            .into_iter()
            .filter_entry(is_visible)
            .take_while(|_| !job.is_cancelled())
        {
            match entry {
                Ok(entry) if entry.depth() > MAX_DEPTH => {
                    return Err(format!("its folders are more than {MAX_DEPTH} deep"));
                }
                Ok(_) if files.len() >= MAX_FILES => return Err(format!("it has more than {MAX_FILES} files")),
                Ok(entry) if entry.file_type().is_file() => files.push((entry.path().to_owned(), entry.depth())),
                Ok(_) => {}
                Err(error) => match (error.path(), error.io_error()) {
                    // A broken link stays in the list, to be reported like any file that cannot be read.
                    (Some(path), Some(_)) if path.is_symlink() => files.push((path.to_owned(), error.depth())),
                    (Some(path), Some(cause)) if path == folder => return Err(crate::io_message(cause)),
                    (Some(path), Some(cause)) => self.refuse(path, error.depth(), &crate::io_message(cause)),
                    // A link to a folder above it adds no files.
                    _ => {}
                },
            }
        }
        for format in registry::all() {
            format.collapse_frames(&mut files);
        }
        Ok(files)
    }
}

/// Whether a file or folder is hidden, or is one that a system keeps for itself.
pub fn is_litter(name: &OsStr) -> bool {
    const SYSTEM_FOLDERS: &[&str] =
        &["lost+found", "System Volume Information", "$RECYCLE.BIN", "__MACOSX", "__pycache__", "@eaDir"];
    name.as_encoded_bytes().starts_with(b".") || SYSTEM_FOLDERS.iter().any(|known| name.eq_ignore_ascii_case(known))
}

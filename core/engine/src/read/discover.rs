//! Lists the files that some inputs stand for.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::{InputFile, archive, device};
use crate::{Job, OpenError};

const MOST_DEPTH: usize = 32;
pub(super) const MOST_FILES: usize = 1_000_000;
pub(crate) const MOST_SOURCES: usize = 2000;

pub(crate) fn check_input(input: &Path) -> Result<(), OpenError> {
    let cause = match input.metadata() {
        Ok(metadata) if metadata.is_file() || metadata.is_dir() => return Ok(()),
        // Reading a pipe or a device could wait for ever, and neither can seek.
        Ok(_) => "it is neither a file nor a folder".to_owned(),
        Err(_) if device::lerobot::is_episode(input) || input.ancestors().any(archive::is_archive) => return Ok(()),
        Err(error) => super::plain(&error),
    };
    Err(OpenError::Input(input.to_owned(), cause))
}

/// Each file once, in an order that does not depend on that of `inputs`.
pub(crate) fn discover(inputs: &[PathBuf], job: &Job) -> Result<Vec<InputFile>, OpenError> {
    let mut files = Vec::new();
    for input in inputs {
        check_input(input)?;
        if input.is_dir() || archive::is_archive(input) {
            let found = if input.is_dir() { folder(input, job) } else { zipped(input, 0, job) };
            files.extend(found.map_err(|cause| {
                if job.is_cancelled() { OpenError::Cancelled } else { OpenError::Input(input.clone(), cause) }
            })?);
        } else {
            files.push(InputFile::new(input, 0));
        }
    }
    if job.is_cancelled() {
        return Err(OpenError::Cancelled);
    }
    files.sort_by(|a, b| {
        (&a.identity, b.depth, b.is_named_by_user, &a.path).cmp(&(&b.identity, a.depth, a.is_named_by_user, &b.path))
    });
    files.dedup_by(|later, earlier| later.identity == earlier.identity);
    match (inputs.first(), files.iter().filter(|file| file.may_be_source()).count()) {
        (Some(input), count) if count > MOST_SOURCES => Err(OpenError::Input(
            input.clone(),
            format!("it has {count} media files and tables; the limit is {MOST_SOURCES}"),
        )),
        _ => Ok(files),
    }
}

fn folder(path: &Path, job: &Job) -> Result<Vec<InputFile>, String> {
    let mut files = Vec::new();
    for (path, depth) in walk(path, job)? {
        // Beside its unpacked self, it would double every stream.
        let is_unpacked =
            || path.with_extension("").is_dir() || device::phone::is_logger_folder(&path.with_file_name(""));
        if archive::is_from_logger(&path) && !is_unpacked() {
            files.extend(zipped(&path, depth, job).map_err(|cause| format!("{}: {cause}", path.display()))?);
        } else {
            files.push(InputFile { is_named_by_user: false, ..InputFile::new(&path, depth) });
        }
    }
    // A folder of nothing but pictures is meant for those.
    if !files.iter().any(InputFile::may_be_source) {
        files.iter_mut().filter(|file| *file.path == *path).for_each(|file| file.is_named_by_user = true);
    }
    Ok(files)
}

fn zipped(zip: &Path, depth: usize, job: &Job) -> Result<Vec<InputFile>, String> {
    let folder = archive::unpacked(zip, &|| !job.is_cancelled()).map_err(|error| super::plain(&error))?;
    let file = |(path, within): (PathBuf, usize)| {
        let path: PathBuf = zip.iter().chain(path.iter().skip(folder.iter().count())).collect();
        InputFile { is_named_by_user: false, ..InputFile::new(&path, depth + within) }
    };
    Ok(walk(&folder, job)?.into_iter().map(file).collect())
}

/// Each file and its depth. A folder stands for its pictures, and for its samples if each is a file.
fn walk(folder: &Path, job: &Job) -> Result<Vec<(PathBuf, usize)>, String> {
    let is_visible =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in
        WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_visible).take_while(|_| !job.is_cancelled())
    {
        match entry {
            Ok(entry) if entry.depth() > MOST_DEPTH => {
                return Err(format!("its folders are more than {MOST_DEPTH} deep"));
            }
            Ok(_) if files.len() >= MOST_FILES => return Err(format!("it has more than {MOST_FILES} files")),
            Ok(entry) if entry.file_type().is_file() => files.push((entry.path().to_owned(), entry.depth())),
            Ok(_) => {}
            Err(error) => match (error.path(), error.io_error()) {
                // A broken link stays in the list, to be reported like any file that cannot be read.
                (Some(path), Some(_)) if path.is_symlink() => files.push((path.to_owned(), error.depth())),
                (Some(path), Some(cause)) => return Err(format!("{}: {}", path.display(), super::plain(cause))),
                // A link to a folder above it adds no files.
                _ => {}
            },
        }
    }
    let mut pictures: BTreeMap<(PathBuf, usize), Vec<_>> = BTreeMap::new();
    files.retain(|(path, _)| !device::oxts::is_sample(path));
    for (path, depth) in files.extract_if(.., |(path, _)| device::pictures::is_picture(path)) {
        pictures.entry((path.parent().unwrap_or(folder).to_owned(), depth - 1)).or_default().push((path, depth));
    }
    for (folder, own) in pictures {
        files.extend(if own.len() >= device::pictures::FEWEST { vec![folder] } else { own });
    }
    Ok(files)
}

//! An export that is already in the place of a new one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hyperframes_formats::{Fingerprint, ImportOptions, read_back};
use hyperframes_model::StreamKind;

use super::describe::checksum;
use crate::schema::manifest::{self, Manifest};

/// The files that the export wrote and that are still as it wrote them, from its folder; and whether that is all of them.
/// A table or a clip counts as its own even if it was changed.
fn own_files(folder: &Path, manifest: &Manifest) -> (HashSet<PathBuf>, bool) {
    let mut own = HashSet::from([PathBuf::from(manifest::NAME)]);
    let mut is_whole = true;
    for source in &manifest.sources {
        let files: Vec<PathBuf> = source.files().chain(pictures_of(folder, source)).collect();
        is_whole &= source.checksum.is_some() && checksum(folder, &files).ok() == source.checksum;
        own.extend(files);
    }
    for other in &manifest.other_files {
        let is_unchanged = Fingerprint::of(&folder.join(other.file.path())).is_ok_and(|now| now == other.content);
        if is_unchanged {
            own.insert(other.file.path());
        }
        is_whole &= folder.join(other.file.path()).exists();
    }
    (own, is_whole)
}

/// Those that a source lists, if it is a list of pictures.
pub(super) fn pictures_of(folder: &Path, source: &manifest::Source) -> Vec<PathBuf> {
    let list = source.file.path();
    let is_list = source.streams.iter().any(|stream| stream.kind == StreamKind::Video)
        && list.extension().is_some_and(|extension| extension == "csv");
    let read = is_list.then(|| read_back(&folder.join(&list), &ImportOptions::nanoseconds_first()).ok()).flatten();
    let paths = read.iter().flat_map(|read| &read.streams).flat_map(|stream| stream.store.frame_files());
    paths.filter_map(|path| Some(list.with_extension("").join(path.file_name()?))).collect()
}

pub(super) fn is_whole(folder: &Path, manifest: &Manifest) -> bool {
    own_files(folder, manifest).1
}

/// Puts what was added to an earlier export, such as a reviewer's project, into the draft that replaces it.
pub(super) fn keep_additions(earlier: &Path, draft: &Path) -> io::Result<()> {
    let Ok(Some(manifest)) = manifest::read(&earlier.join(manifest::NAME)) else { return Ok(()) };
    let (own, _) = own_files(earlier, &manifest);
    for entry in walkdir::WalkDir::new(earlier).min_depth(1) {
        let entry = entry?;
        let name = entry.path().strip_prefix(earlier).map_err(io::Error::other)?;
        if entry.file_type().is_dir() || own.contains(name) {
            continue;
        }
        let mut copy = draft.join(name);
        while copy.symlink_metadata().is_ok() {
            copy.set_file_name(format!("earlier-{}", copy.file_name().unwrap_or_default().display()));
        }
        fs::create_dir_all(copy.with_file_name(""))?;
        fs::hard_link(entry.path(), &copy).or_else(|_| fs::copy(entry.path(), &copy).map(drop))?;
    }
    Ok(())
}

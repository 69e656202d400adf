//! Lists the files that some inputs stand for.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use crate::{Job, OpenError};

const MOST_DEPTH: usize = 32;
const MOST_FILES: usize = 1_000_000;
pub(crate) const MOST_SOURCES: usize = 2000;

/// In a folder, only files with these extensions are taken for video or sound.
pub const MEDIA_EXTENSIONS: &[&str] = &[
    "264", "265", "3g2", "3gp", "aac", "ac3", "aif", "aiff", "amr", "asf", "au", "avi", "bwf", "caf", "dv", "eac3",
    "flac", "flv", "h264", "h265", "hevc", "insv", "ivf", "m2t", "m2ts", "m2v", "m4a", "m4v", "mjpeg", "mjpg", "mka",
    "mkv", "mov", "mp2", "mp3", "mp4", "mpeg", "mpg", "mts", "mxf", "nut", "oga", "ogg", "ogv", "opus", "rf64", "ts",
    "vob", "w64", "wav", "webm", "wma", "wmv", "wv", "y4m",
];
/// Files with these extensions are tried as tables. The last four often hold other text.
pub const TABLE_EXTENSIONS: &[&str] = &["csv", "tsv", "jsonl", "ndjson", "parquet", "txt", "log", "dat", "tab"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Media,
    Table,
    /// It may be a table, and is no fault if it is not.
    Text,
    Other,
}

/// Names a source for as long as a recording is open.
pub type SourceKey = Arc<Path>;

/// A file of a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputFile {
    /// As the user wrote it, or below the folder that they wrote.
    pub path: Arc<Path>,
    /// From the root, through no link to a folder. It stays the same if a missing file is relinked.
    pub identity: SourceKey,
    /// How many parts of the path lie inside the folder that was opened.
    pub(crate) depth: usize,
    pub(crate) is_named_by_user: bool,
}

impl InputFile {
    pub(crate) fn new(path: &Path, depth: usize) -> Self {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let resolved = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        let identity = if depth > 1 { absolute.clone() } else { resolved().unwrap_or_else(|| absolute.clone()) };
        Self { path: path.into(), identity: identity.into(), depth: depth.max(1), is_named_by_user: depth == 0 }
    }

    /// One that a project or a manifest lists, whose path within the recording has `depth` parts.
    pub(crate) fn listed(path: &Path, depth: usize) -> Self {
        Self { is_named_by_user: true, ..Self::new(path, depth) }
    }

    /// The last parts of its path: those within the recording, and `more`.
    pub(crate) fn within_recording(&self, more: usize) -> PathBuf {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.to_path_buf());
        let names: Vec<_> = path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect();
        names[names.len().saturating_sub(self.depth + more)..].iter().collect()
    }

    /// Whether `name` is its path or the end of it, with or without the extension.
    pub fn is_named(&self, name: &str) -> bool {
        let ends_with = |path: &Path| path.ends_with(name) || path.with_extension("").ends_with(name);
        !name.is_empty() && (ends_with(&self.path) || ends_with(&self.identity))
    }

    pub(crate) fn is_surely_source(&self) -> bool {
        matches!(self.kind(), FileKind::Media | FileKind::Table)
    }

    pub(crate) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub(crate) fn may_be_source(&self) -> bool {
        self.kind() != FileKind::Other
    }

    pub(super) fn kind(&self) -> FileKind {
        match self.extension().as_str() {
            "txt" | "log" | "dat" | "tab" => FileKind::Text,
            other if TABLE_EXTENSIONS.contains(&other) => FileKind::Table,
            other if MEDIA_EXTENSIONS.contains(&other) => FileKind::Media,
            _ => FileKind::Other,
        }
    }
}

pub(crate) fn check_input(input: &Path) -> Result<(), OpenError> {
    let cause = match input.metadata() {
        Ok(metadata) if metadata.is_file() || metadata.is_dir() => return Ok(()),
        // Reading a pipe or a device could wait for ever, and neither can seek.
        Ok(_) => "it is neither a file nor a folder".to_owned(),
        Err(error) => super::plain(&error),
    };
    Err(OpenError::Input(input.to_owned(), cause))
}

/// Each file once, in an order that does not depend on that of `inputs`.
pub(crate) fn discover(inputs: &[PathBuf], job: &Job) -> Result<Vec<InputFile>, OpenError> {
    let mut files = Vec::new();
    for input in inputs {
        check_input(input)?;
        if input.is_dir() {
            files.extend(walk(input, job).map_err(|cause| OpenError::Input(input.clone(), cause))?);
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

fn walk(folder: &Path, job: &Job) -> Result<Vec<InputFile>, String> {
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
            Ok(entry) if entry.file_type().is_file() => files.push(InputFile::new(entry.path(), entry.depth())),
            Ok(_) => {}
            Err(error) => match (error.path(), error.io_error()) {
                // A broken link stays in the list, to be reported like any file that cannot be read.
                (Some(path), Some(_)) if path.is_symlink() => files.push(InputFile::new(path, error.depth())),
                (Some(path), Some(cause)) => return Err(format!("{}: {}", path.display(), super::plain(cause))),
                // A link to a folder above it adds no files.
                _ => {}
            },
        }
    }
    Ok(files)
}

//! What the writers of tables, joined clips, training sets and robot datasets have in common.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hyperframes_formats::Cancelled;
use hyperframes_store::atomic;
use tempfile::TempDir;

use crate::recording::{NameError, Recording};

#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// A sentence that names the file or the stream, and the cause.
    #[error("{0}")]
    Failed(String),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl WriteError {
    pub(crate) fn of(path: &Path, cause: impl Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }
}

/// Gives which of the `extensions` the file has, if it may be written.
pub(super) fn check_target<'a>(
    recording: &Recording,
    out: &Path,
    extensions: &[&'a str],
    overwrites: bool,
) -> Result<&'a str, WriteError> {
    let found =
        extensions.iter().find(|own| out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(own)));
    let found =
        found.ok_or_else(|| WriteError::of(out, format!("the name must end in .{}", extensions.join(" or ."))))?;
    if recording.holds(out) {
        Err(WriteError::of(out, "it is one of the inputs, which are never written to"))
    } else if out.exists() && !overwrites {
        Err(WriteError::of(out, "it is there already, and is kept; --overwrite replaces it"))
    } else {
        Ok(found)
    }
}

/// Gives the absolute path of a set's folder, and a hidden folder beside it to write into.
pub(super) fn draft_folder_beside(folder: &Path) -> io::Result<(PathBuf, TempDir)> {
    let folder = dunce::canonicalize(folder).or_else(|_| std::path::absolute(folder))?;
    let parent = folder.with_file_name("");
    fs::create_dir_all(&parent)?;
    let draft = tempfile::Builder::new().prefix(".hyperframes-set-").tempdir_in(parent)?;
    Ok((folder, draft))
}

/// Moves a finished draft to `folder`. Unless it `replaces` an earlier set, that fails if another run has filled the
/// folder meanwhile.
pub(super) fn publish_folder(draft: &Path, folder: &Path, replaces: bool) -> io::Result<()> {
    if replaces {
        atomic::replace_folder(draft, folder, &draft.with_added_extension("replaced"))
    } else {
        fs::rename(draft, folder)
    }
}

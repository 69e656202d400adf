//! What the writers of tables, joined clips and robot datasets have in common.

use std::fmt::Display;
use std::path::Path;

use hyperframes_formats::Cancelled;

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

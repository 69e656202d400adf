//! Paths that a file gives for other files.

use std::path::{Component, Path, PathBuf};

/// `name` below `folder`; `None` if it would lead outside.
pub(crate) fn within(folder: &Path, name: &str) -> Option<PathBuf> {
    let name = PathBuf::from(name.replace('\\', "/"));
    let parts = name.components().filter(|part| *part != Component::CurDir);
    parts.clone().all(|part| matches!(part, Component::Normal(_))).then(|| folder.components().chain(parts).collect())
}

/// Its folder, by a path that is never empty.
pub(crate) fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

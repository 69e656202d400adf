//! Files that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A hidden file beside `path`, which is removed unless it is persisted.
pub fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Opened like any other file, it gets the user's usual permissions.
    let draft = tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path));
    draft.map_err(|error| io::Error::from(error.kind()))
}

fn drafted(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let draft = draft_beside(path)?;
    let mut buffered = BufWriter::new(draft.as_file());
    write(&mut buffered)?;
    buffered.flush()?;
    drop(buffered);
    Ok(draft)
}

/// Writes beside `path`, and moves the result there once it is complete.
pub fn write_whole(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    drafted(path, write)?.persist(path)?;
    Ok(())
}

/// The same, for work that must also outlast a loss of power.
pub fn write_durably(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    write_durably_if(path, true, write)
}

/// The same, but a file that is there is replaced only if it `overwrites`.
pub fn write_durably_if(
    path: &Path,
    overwrites: bool,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let draft = drafted(path, write)?;
    draft.as_file().sync_all()?;
    persist(draft, path, overwrites)
}

/// Moves a finished draft to `path`. Unless it `overwrites`, that fails if another run has got there first.
pub fn persist(draft: NamedTempFile, path: &Path, overwrites: bool) -> io::Result<()> {
    let moved = if overwrites { draft.persist(path) } else { draft.persist_noclobber(path) };
    moved.map(drop).map_err(|error| match error.error.kind() {
        io::ErrorKind::AlreadyExists => io::Error::other("another run has written it meanwhile, and that is kept"),
        _ => error.error,
    })
}

/// Puts the folder `draft` in the place of `target` in one step, so that a kill leaves one of them there.
/// Where the file system cannot, `target` waits at `aside` meanwhile, and comes back if the move fails.
pub fn replace_folder(draft: &Path, target: &Path, aside: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::renameat_with(rustix::fs::CWD, draft, rustix::fs::CWD, target, rustix::fs::RenameFlags::EXCHANGE)
        .is_ok()
    {
        return std::fs::remove_dir_all(draft);
    }
    std::fs::rename(target, aside)?;
    std::fs::rename(draft, target).inspect_err(|_| drop(std::fs::rename(aside, target)))?;
    std::fs::remove_dir_all(aside)
}

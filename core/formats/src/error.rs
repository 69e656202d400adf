//! Why a file, or all inputs, cannot be read.

use std::io;
use std::path::PathBuf;

use hyperframes_media::MediaError;

use crate::Cancelled;
use crate::table::TableError;

/// Why one file gives no streams. The other files of its recording still open.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("{}", io_message(.0))]
    Io(#[from] io::Error),
    #[error(transparent)]
    Media(#[from] MediaError),
    #[error(transparent)]
    Table(#[from] TableError),
    /// The file is of the reader's format, and this is what is wrong with it.
    #[error("{0}")]
    Unfit(String),
    /// The file holds no stream, which is no fault in a folder.
    #[error("{0}")]
    NoData(String),
    /// The file may be recording data that no reader is for. This says what it is, and how to go on.
    #[error("{0}")]
    Unread(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Why no file is read at all.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error("{}: {cause}", path.display())]
    Input { path: PathBuf, cause: String },
    #[error("an option names \"{}\", but no input has that name", .0.display())]
    UnknownName(PathBuf),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// An I/O error as the end of a sentence that has named the file.
pub fn io_message(error: &io::Error) -> String {
    match error.raw_os_error() {
        None => error.to_string(),
        // Windows has several sentences for this.
        Some(_) if error.kind() == io::ErrorKind::NotFound => "no such file or directory".to_owned(),
        Some(code) => errno::Errno(code).to_string().trim_end_matches('.').to_lowercase(),
    }
}

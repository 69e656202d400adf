//! Why something cannot be exported.

use std::io;
use std::path::{Path, PathBuf};

use hyperframes_formats::cut::CutError;
use hyperframes_formats::{Cancelled, io_message};
use hyperframes_media::MediaError;
use hyperframes_model::{Span, Time};

const KEPT: &str = "and is kept; overwrite it (--overwrite) or choose another folder";

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error("{recording}: the span {}..{} {fault}", span.start, span.end)]
    Span { recording: String, span: Span, fault: SpanFault },
    #[error("{recording}: all that would be exported is rejected")]
    AllRejected { recording: String },
    #[error("{}: {obstacle}", path.display())]
    Occupied { path: PathBuf, obstacle: Obstacle },
    #[error("{}: {}", path.display(), io_message(cause))]
    Io { path: PathBuf, cause: io::Error },
    /// The path is that of the source.
    #[error("{}: {cause}", path.display())]
    Cut { path: PathBuf, cause: CutError },
    #[error("{}: {cause}", path.display())]
    Media { path: PathBuf, cause: MediaError },
    /// Every way to write a media file has failed, the first for this cause.
    #[error("{}: it cannot be exported in this mode: {cause}", path.display())]
    NoWay { path: PathBuf, cause: String },
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SpanFault {
    #[error("must end after its start")]
    Empty,
    #[error("is outside the recording, which ends at {end}")]
    Outside { end: Time },
    #[error("holds no frame of the chosen streams")]
    NoFrames,
}

/// What is in the place of an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    #[error("it is not a folder")]
    NoFolder,
    #[error("it is there already and is no export, so it is left alone")]
    NoExport,
    #[error("it holds a source, and sources are never written to")]
    Source,
    #[error("it is one of the inputs, which are never written to")]
    Input,
    #[error("a different export is there already, {KEPT}")]
    OtherExport,
    #[error("an export is there already that is not known to be whole, {KEPT}")]
    IncompleteExport,
    #[error("a different export is there already, as a source has changed, {KEPT}")]
    OutdatedExport,
}

impl ExportError {
    pub(super) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub(super) fn of_cut(path: &Path, cause: CutError) -> Self {
        match cause {
            CutError::Cancelled(cancelled) => cancelled.into(),
            cause => Self::Cut { path: path.to_owned(), cause },
        }
    }

    /// `Err` unless `span` has some length, and touches the timeline.
    pub fn check_span(recording: &crate::recording::Recording, span: Span) -> Result<(), Self> {
        let whole = recording.timeline().span();
        let fault = if span.end <= span.start {
            SpanFault::Empty
        } else if span.overlaps(whole) {
            return Ok(());
        } else {
            SpanFault::Outside { end: whole.end }
        };
        Err(Self::Span { recording: recording.name().to_owned(), span, fault })
    }
}

//! How a format writes some of its frames to a file of their own.

use std::any::Any;
use std::fmt::Debug;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_model::Delta;

use crate::{Cancelled, ImportOptions, Progress, Source, SourceStream, io_message};

/// Knows where a stream's frames are in their files, and copies them from there.
pub trait Cutter: Any + Debug + Send + Sync {
    /// Writes the frames to `cut.path`, reads that back, and compares it with the source.
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError>;

    /// The extension of a file for this stream alone. With `None`, a source's streams share a file of its name.
    fn extension(&self, _stream: &SourceStream) -> Option<&'static str> {
        None
    }

    /// The extension of the file that a source's streams share, if that is of another format than the source.
    fn shared_extension(&self) -> Option<&'static str> {
        None
    }

    /// Whether pictures and sound are copied in whole packets, so that a cut must reach back to a keyframe.
    fn copies_packets(&self) -> bool {
        false
    }

    /// How many of the frames before `first` are latched, and so still hold there.
    fn latched_before(&self, _stream: &SourceStream, _first: usize) -> usize {
        0
    }

    /// The files that are each one frame.
    fn frame_files(&self) -> &[PathBuf] {
        &[]
    }
}

/// Some frames of a stream.
pub struct Excerpt<'a> {
    pub stream: &'a SourceStream,
    pub frames: Range<usize>,
    /// How many of them are latched frames from before the span.
    pub latched: usize,
}

/// One file to be written.
pub struct Cut<'a> {
    pub source: &'a Source,
    /// At least one.
    pub excerpts: Vec<Excerpt<'a>>,
    pub path: &'a Path,
    /// If tables gain a column of clip times, that of each frame of the first excerpt.
    pub clip_time: Option<&'a dyn Fn(usize) -> Delta>,
    pub progress: Progress<'a>,
}

#[derive(Default)]
pub struct CutFile {
    /// If the file may begin before its frames of the span: one of the excerpts, and how far into the file that begins.
    pub lead_in: Option<(usize, hyperframes_model::Delta)>,
    /// What makes the file read as its source did.
    pub import: ImportOptions,
    /// The name of a sidecar that was written beside it.
    pub sidecar: Option<&'static str>,
}

#[derive(Debug, thiserror::Error)]
pub enum CutError {
    #[error("it cannot be exported: {}", io_message(.0))]
    Io(#[from] io::Error),
    #[error("it has changed or gone since it was opened; open the recording again")]
    SourceChanged,
    #[error("what was written differs from the source: {0}")]
    Differs(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

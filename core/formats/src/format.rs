//! What a file format must tell the rest of the program.

use std::path::{Path, PathBuf};

use hyperframes_model::Delta;

use crate::{FileKind, ImportOptions, InputFile, Progress, ReadError, Sink, SourceStream};

/// What a reader is given.
pub struct Input<'a> {
    /// The file is where it really is, even if it came in an archive.
    pub file: &'a InputFile,
    /// Where the files beside it are. A packed file is read from the cache, away from those.
    pub folder: &'a Path,
    pub options: &'a ImportOptions,
    pub progress: Progress<'a>,
    /// Whether a long parse is worth keeping in the cache.
    pub fills_cache: bool,
    /// The length of the recording's other sources, by which the unit of bare numbers is judged.
    pub other_length: Option<Delta>,
}

/// A file format. Most need only [`Self::name`], [`Self::extensions`] and [`Self::read`].
///
/// A stream is exported as a table of its values, unless its reader gives it a [`crate::cut::Cutter`].
pub trait Format: Sync {
    /// Its name in messages, and in any letter case for `--reader`.
    fn name(&self) -> &'static str;

    /// The extensions of its files, in lower case.
    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    /// Reads a file, with its `parts` if [`Self::reads_series`], into at least one stream.
    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError>;

    /// What reads on in a file as it grows. Without one, the file is read again from its start.
    fn follower(&self, _file: &InputFile) -> Option<Box<dyn crate::live::Follower>> {
        None
    }

    /// Whether a file is of this format, by its name and place, or by its first bytes where formats share an extension.
    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        self.extensions().contains(&&*file.extension()).then_some(FileKind::Known)
    }

    /// Whether a text file that would be read as a table is of this format, by its first lines.
    fn probe(&self, _path: &Path, _head: &[String]) -> bool {
        false
    }

    /// The first rows of a file that it has refused for want of import choices.
    fn preview(&self, path: &Path) -> Option<crate::table::Preview> {
        crate::table::preview(path).ok()
    }

    /// Changes what any format has read of a file, as a logger's metadata does for the files beside it.
    fn amend(&self, _input: &Input<'_>, _sink: &mut Sink, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        outcome
    }

    /// The names of the files beside its own that it may consult. A change to one outdates a cached verdict.
    fn sidecars(&self) -> &'static [&'static str] {
        &[]
    }

    /// The files that show a zip archive to be a recording, so that it is opened when it is found in a folder.
    fn archive_marks(&self) -> &'static [&'static str] {
        &[]
    }

    /// If its files go with a video of the same name, what a stream of theirs is called there.
    fn name_beside_video(&self, _stream: &SourceStream) -> Option<&'static str> {
        None
    }

    /// Whether the files of a split recording must be read together, and so are grouped before they are read.
    fn reads_series(&self) -> bool {
        false
    }

    /// For such a format, whether `later` goes on from `earlier`. `names_allow` says whether their numbers fit that.
    fn continues(&self, _earlier: &Path, _later: &Path, _names_allow: bool) -> bool {
        false
    }

    /// The files of a folder that are each one frame, in their order.
    fn frames_in(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Takes such files out of a folder's listing, and puts in what stands for them. Each path has its depth.
    fn collapse_frames(&self, _files: &mut Vec<(PathBuf, usize)>) {}

    /// The file that marks a folder as a dataset of many recordings, from that folder.
    fn dataset_mark(&self) -> Option<&'static str> {
        None
    }

    /// The paths that open a dataset's recordings; `None` if `folder` is no dataset.
    fn episodes(&self, _folder: &Path) -> Option<Vec<PathBuf>> {
        None
    }
}

//! A file of a recording: its names, and its kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wildmatch::WildMatch;

use super::{archive, device};

/// In a folder, only files with these extensions are taken for video or sound.
const MEDIA_EXTENSIONS: &[&str] = &[
    "264", "265", "360", "3g2", "3gp", "aac", "ac3", "aif", "aiff", "amr", "asf", "au", "avc", "avi", "bwf", "caf",
    "dv", "eac3", "flac", "flv", "h264", "h265", "hevc", "hvc", "insv", "ivf", "m2t", "m2ts", "m2v", "m4a", "m4v",
    "mjpeg", "mjpg", "mka", "mkv", "mov", "mp2", "mp3", "mp4", "mpeg", "mpg", "mts", "mxf", "nut", "obu", "oga", "ogg",
    "ogv", "opus", "rf64", "ts", "vob", "w64", "wav", "webm", "wma", "wmv", "wv", "y4m",
];
const TABLE_EXTENSIONS: &[&str] = &["csv", "tsv", "jsonl", "ndjson", "parquet"];
/// These are tried as tables too, but often hold other text.
const TEXT_EXTENSIONS: &[&str] = &["txt", "log", "dat", "tab"];

/// Those of all files that can be opened by name.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    MEDIA_EXTENSIONS
        .iter()
        .chain(TABLE_EXTENSIONS)
        .chain(TEXT_EXTENSIONS)
        .copied()
        .chain(device::extensions())
        .chain(["zip"])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileKind {
    Media,
    Device,
    /// A folder of image files.
    Pictures,
    /// Of a LeRobot dataset. Its path names no file.
    Episode,
    Table,
    /// It may be a table, and is no fault if it is not.
    Text,
    Other,
}

/// A pattern for [`InputFile::fits`], in which `*` stands for any text and `?` for any letter.
pub(crate) fn file_pattern(text: &str) -> WildMatch {
    WildMatch::new_case_insensitive(text.trim_end_matches('/'))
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
    /// The other files of its source: later chapters, frame times, telemetry.
    pub parts: Vec<Arc<Path>>,
    /// The source that a project or a manifest lists it under. Those decide what is joined.
    pub(crate) listed_under: Option<SourceKey>,
    /// Whether a table is read as it stands, whatever device wrote it. The marks of a version 1 project count on that.
    pub(crate) is_plain: bool,
}

impl InputFile {
    pub(crate) fn new(path: &Path, depth: usize) -> Self {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let resolved = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
        let identity = if depth > 1 { absolute.clone() } else { resolved().unwrap_or_else(|| absolute.clone()) };
        Self {
            path: path.into(),
            identity: identity.into(),
            depth: depth.max(1),
            is_named_by_user: depth == 0,
            parts: Vec::new(),
            listed_under: None,
            is_plain: false,
        }
    }

    /// One that a project or a manifest lists, whose path within the recording has `depth` parts.
    pub(crate) fn listed(path: &Path, depth: usize) -> Self {
        Self { is_named_by_user: true, ..Self::new(path, depth) }
    }

    pub fn name(&self) -> String {
        self.path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its own path, and its parts'.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<Path>> {
        [&self.path].into_iter().chain(&self.parts)
    }

    /// It and its parts as files of their own, which are to be joined again.
    pub(crate) fn listed_apart(&self) -> impl Iterator<Item = Self> {
        let own = Self { parts: Vec::new(), ..self.clone() };
        let files = [own].into_iter().chain(self.parts.iter().map(|part| Self::listed(part, self.depth)));
        files.map(|file| Self { listed_under: Some(Arc::clone(&self.identity)), ..file })
    }

    /// The last parts of its path: those within the recording, and `more`.
    pub(crate) fn within_recording(&self, more: usize) -> PathBuf {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.to_path_buf());
        let names: Vec<_> = path.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect();
        names[names.len().saturating_sub(self.depth + more)..].iter().collect()
    }

    /// Whether `name` is its path or the end of it, with or without the extension.
    pub fn is_named(&self, name: impl AsRef<Path>) -> bool {
        let name = name.as_ref();
        let ends_with = |path: &Path| path.ends_with(name) || path.with_extension("").ends_with(name);
        !name.as_os_str().is_empty() && (ends_with(&self.path) || ends_with(&self.identity))
    }

    /// Whether a pattern of `--exclude` fits it or a folder above it: the end of its path, with or without the extension.
    pub(crate) fn fits(&self, pattern: &WildMatch) -> bool {
        let fits = |path: &Path| {
            let names: Vec<_> = path.iter().map(|name| name.to_string_lossy()).collect();
            (0..names.len()).any(|first| pattern.matches(&names[first..].join("/")))
        };
        let inner = self.within_recording(0);
        // Otherwise `*run*` would fit every file below a folder of that name, also outside the recording.
        let is_whole_path = |path: &Path| path.components().eq(Path::new(&pattern.to_string()).components());
        inner.ancestors().any(fits)
            || fits(&inner.with_extension(""))
            || self.path.ancestors().take(self.depth).any(is_whole_path)
    }

    /// Whether it is a recording by itself, if it lies loose in a queue's folder.
    pub(crate) fn may_be_recording(&self) -> bool {
        self.is_surely_source() && super::own_output::kind_of(&self.path).is_none() || super::refusal::may_be_data(self)
    }

    pub(crate) fn is_surely_source(&self) -> bool {
        matches!(self.kind(), FileKind::Media | FileKind::Table)
            || device::extensions().any(|own| own == self.extension())
            || archive::is_from_logger(&self.path)
    }

    /// In lower case. That of a rotated log stands before its number.
    pub(crate) fn extension(&self) -> String {
        let of = |path: &Path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let (last, inner) = (of(&self.path), of(&self.path.with_extension("")));
        let is_rotated = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte));
        if is_rotated && [TABLE_EXTENSIONS, TEXT_EXTENSIONS, &["nmea"]].concat().contains(&&*inner) {
            inner
        } else {
            last
        }
    }

    pub(crate) fn is_media(&self) -> bool {
        self.kind() == FileKind::Media
    }

    pub(crate) fn may_be_source(&self) -> bool {
        !matches!(self.kind(), FileKind::Other | FileKind::Pictures)
    }

    pub(super) fn kind(&self) -> FileKind {
        match self.extension().as_str() {
            other if TEXT_EXTENSIONS.contains(&other) => FileKind::Text,
            other if TABLE_EXTENSIONS.contains(&other) => FileKind::Table,
            other if MEDIA_EXTENSIONS.contains(&other) => FileKind::Media,
            other if device::has_reader(other) => FileKind::Device,
            _ if !device::pictures::is_picture(&self.path)
                && archive::real_path(&self.path).is_ok_and(|path| path.is_dir()) =>
            {
                FileKind::Pictures
            }
            _ if device::lerobot::is_episode(&self.path) => FileKind::Episode,
            _ => FileKind::Other,
        }
    }
}

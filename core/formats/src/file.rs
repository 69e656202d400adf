//! A file of a recording: its names, and its kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use wildmatch::WildMatch;

use crate::{archive, extension_of, file_name, registry};

/// How a file is taken, as far as its name and place tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    /// Its extension names its format.
    Known,
    /// It should be a table, but its first lines may show a device's format.
    Table,
    /// It may be a table, and is no fault if it is not.
    Text,
    /// A folder whose files are each one frame.
    Folder,
    /// One recording of a dataset. Its path names no file.
    Episode,
    /// No format claims it.
    Other,
}

/// A pattern for [`InputFile::fits`], in which `*` stands for any text and `?` for any letter.
pub fn file_pattern(text: &str) -> WildMatch {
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
    pub depth: usize,
    pub is_named_by_user: bool,
    /// The other files of its source: later chapters, frame times, telemetry.
    pub parts: Vec<Arc<Path>>,
    /// The source that a project or a manifest lists it under. Those decide what is joined.
    pub listed_under: Option<SourceKey>,
}

impl InputFile {
    pub fn new(path: &Path, depth: usize) -> Self {
        let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let resolved = || Some(dunce::canonicalize(absolute.parent()?).ok()?.join(absolute.file_name()?));
        let identity = if depth > 1 { absolute.clone() } else { resolved().unwrap_or_else(|| absolute.clone()) };
        Self {
            path: path.into(),
            identity: identity.into(),
            depth: depth.max(1),
            is_named_by_user: depth == 0,
            parts: Vec::new(),
            listed_under: None,
        }
    }

    /// One that a project or a manifest lists, whose path within the recording has `depth` parts.
    pub fn listed(path: &Path, depth: usize) -> Self {
        Self { is_named_by_user: true, ..Self::new(path, depth) }
    }

    pub fn name(&self) -> String {
        file_name(&self.path)
    }

    /// Its own path, and its parts'.
    pub fn paths(&self) -> impl Iterator<Item = &Arc<Path>> {
        [&self.path].into_iter().chain(&self.parts)
    }

    /// It and its parts as files of their own, which are to be joined again.
    pub fn listed_apart(&self) -> impl Iterator<Item = Self> {
        let own = Self { parts: Vec::new(), ..self.clone() };
        let files = [own].into_iter().chain(self.parts.iter().map(|part| Self::listed(part, self.depth)));
        files.map(|file| Self { listed_under: Some(Arc::clone(&self.identity)), ..file })
    }

    /// The last parts of its path: those within the recording, and `more`.
    pub fn within_recording(&self, more: usize) -> PathBuf {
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
    pub fn fits(&self, pattern: &WildMatch) -> bool {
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
    pub fn may_be_recording(&self) -> bool {
        self.is_surely_source() && crate::own_output::kind_of(&self.path).is_none()
            || crate::load::skipped::may_be_data(self)
    }

    pub fn is_surely_source(&self) -> bool {
        matches!(self.kind(), FileKind::Known | FileKind::Table) || archive::is_recording(&self.path)
    }

    /// In lower case. That of a packed, rotated or unfinished log stands before its last.
    pub fn extension(&self) -> String {
        let (last, inner) = (extension_of(&self.path), extension_of(&self.path.with_extension("")));
        let is_rotated = !last.is_empty() && last.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte));
        let is_outer = is_rotated || last == "active" || crate::packed::EXTENSIONS.contains(&&*last);
        if is_outer && registry::is_log_extension(&inner) { inner } else { last }
    }

    pub fn is_media(&self) -> bool {
        registry::MEDIA.claim(self).is_some()
    }

    pub fn may_be_source(&self) -> bool {
        !matches!(self.kind(), FileKind::Other | FileKind::Folder)
    }

    pub fn kind(&self) -> FileKind {
        registry::claim(self).map_or(FileKind::Other, |(_, kind)| kind)
    }
}

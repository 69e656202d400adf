//! The files that gave no streams, and whether each is a fault of the recording.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hyperframes_media::MediaError;
use hyperframes_model::{Finding, FindingKind};

use crate::table::{self, TableError};
use crate::triage::{self, MIN_FRAMES, Nature};
use crate::{FileKind, InputFile, ReadError, archive, own_output, registry};

/// Of the files with one extension in one folder, this many are opened. The rest are taken to be like them.
const MAX_OPENED: usize = 200;
/// More files that are alike share a finding.
const MAX_LISTED: usize = 5;

/// A file that gave no streams, and why. Its `parts` are the others that the finding is about.
#[derive(Clone, Debug)]
pub struct SkippedFile {
    pub file: InputFile,
    pub finding: Finding,
    /// Its first rows, if it is a table that other import choices may make readable.
    pub preview: Option<Arc<table::Preview>>,
    pub holds: SkipReason,
}

/// What a file that gave no streams is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SkipReason {
    Unknown,
    /// A reader knew its format, so the reason is worth telling.
    Data,
    Project,
}

impl std::fmt::Display for SkippedFile {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.file.path.display(), self.finding.message)
    }
}

fn skipped(reason: &str) -> Finding {
    Finding::new(FindingKind::Skipped, format!("passed over, as {reason}"))
}

fn unread(what: &str) -> Finding {
    Finding::new(FindingKind::Unread, format!("not read, as {what}, or leave it out (--exclude)"))
}

fn nature_of(file: &InputFile) -> Nature {
    let path =
        if archive::is_archive(&file.path) { Ok(file.path.to_path_buf()) } else { archive::readable_path(&file.path) };
    let nature = path.and_then(|path| {
        // Beside its unpacked self, an archive holds nothing more.
        let is_unpacked = matches!(&*file.extension(), "gz" | "zst" | "bz2" | "xz") && path.with_extension("").exists();
        let is_known = is_unpacked || archive::is_unpacked(&path) || own_output::kind_of(&path).is_some();
        if is_known && !file.is_named_by_user {
            return Ok(Nature::NoRecording);
        }
        triage::nature_of(&path, &file.extension())
    });
    nature.unwrap_or_else(|error| Nature::Data {
        what: format!("it cannot be opened ({}); mend that", crate::io_message(&error)),
        is_known: false,
    })
}

pub(crate) fn may_be_data(file: &InputFile) -> bool {
    matches!(nature_of(file), Nature::Data { .. })
        || file.kind() == FileKind::Text && archive::readable_path(&file.path).is_ok_and(|path| table::has_times(&path))
}

/// Why a file is not read, if its format is known and has no reader.
pub(crate) fn unsupported(file: &InputFile) -> Option<ReadError> {
    match nature_of(file) {
        Nature::Data { what, is_known: true } => Some(ReadError::Unread(what)),
        _ => None,
    }
}

impl SkippedFile {
    pub fn new(file: InputFile, finding: Finding) -> Self {
        Self { file, finding, preview: None, holds: SkipReason::Unknown }
    }

    pub fn skipped(file: InputFile, reason: &str) -> Self {
        Self { holds: SkipReason::Data, ..Self::new(file, skipped(reason)) }
    }

    /// Whether it should have been readable.
    pub fn is_error(&self) -> bool {
        self.finding.kind == FindingKind::Unreadable
    }

    /// Whether it is or may be recording data, and was not merely passed over.
    pub fn is_fault(&self) -> bool {
        self.finding.kind != FindingKind::Skipped
    }

    /// For a file that its reader refused.
    pub(crate) fn of_error(file: InputFile, error: &ReadError) -> Self {
        let preview = match error {
            ReadError::Table(_) => {
                let format = registry::claim(&file).map_or(registry::TABLE, |(format, _)| format);
                archive::readable_path(&file.path).ok().and_then(|path| format.preview(&path))
            }
            // A rate may time its pictures.
            _ if file.kind() == FileKind::Folder => Some(table::Preview::default()),
            _ => None,
        };
        let holds = if matches!(error, ReadError::NoData(_)) { SkipReason::Data } else { SkipReason::Unknown };
        Self { finding: finding_of(&file, error), file, preview: preview.map(Arc::new), holds }
    }

    /// For the files of folders that no reader is for. Those of one kind in one folder may share a finding.
    pub(crate) fn of_others(files: Vec<InputFile>) -> Vec<Self> {
        let mut by_kind: BTreeMap<_, Vec<InputFile>> = BTreeMap::new();
        for file in files {
            by_kind.entry((file.path.parent().map(Path::to_owned), file.extension())).or_default().push(file);
        }
        let mut skipped_files = Vec::new();
        for files in by_kind.into_values() {
            let natures: Vec<Nature> = files.iter().take(MAX_OPENED).map(nature_of).collect();
            let worst = natures.iter().max().cloned().unwrap_or(Nature::NoRecording);
            let mut by_nature: BTreeMap<Nature, Vec<InputFile>> = BTreeMap::new();
            for (file, nature) in files.into_iter().zip(natures.into_iter().chain(std::iter::repeat(worst))) {
                by_nature.entry(nature).or_default().push(file);
            }
            skipped_files.extend(by_nature.into_iter().flat_map(|(nature, files)| Self::of_alike(&nature, files)));
        }
        skipped_files
    }

    fn of_alike(nature: &Nature, files: Vec<InputFile>) -> Vec<Self> {
        let mut finding = match nature {
            Nature::Data { what, .. } if files.len() <= MAX_LISTED => {
                return files.into_iter().map(|file| Self::new(file, unread(what))).collect();
            }
            Nature::Data { what, .. } => unread(what),
            Nature::Picture if files.len() >= MIN_FRAMES => {
                unread("pictures of its format are not; convert them to PNG")
            }
            _ => skipped("it is no recording data"),
        };
        if files.len() > 1 {
            finding.message = format!("{}; the same holds for {} more like it", finding.message, files.len() - 1);
        }
        let parts = files[1..].iter().map(|file| Arc::clone(&file.path)).collect();
        vec![Self::new(InputFile { parts, ..files[0].clone() }, finding.counting(files.len()))]
    }
}

fn finding_of(file: &InputFile, error: &ReadError) -> Finding {
    let unreadable = || Finding::new(FindingKind::Unreadable, error.to_string());
    let is_text = file.kind() == FileKind::Text;
    // These refusals say only that the file is something else than its name suggests.
    let may_be_other = match error {
        ReadError::NoData(reason) if !file.is_named_by_user => return skipped(reason),
        ReadError::Unread(what) => return unread(what),
        ReadError::Empty | ReadError::Table(TableError::LongLine(_)) => is_text,
        ReadError::Table(TableError::NoTime { is_long }) => is_text || !is_long,
        ReadError::Table(TableError::NoTable) => true,
        // TypeScript shares the extension of a transport stream.
        ReadError::Media(MediaError::NotMedia) => file.kind() == FileKind::Other || file.extension() == "ts",
        ReadError::Media(_) | ReadError::Table(_) | ReadError::Unfit(_) => false,
        _ => return unreadable(),
    };
    match nature_of(file) {
        Nature::Data { what, is_known: true } => unread(&what),
        _ if !may_be_other || file.is_named_by_user && file.kind() != FileKind::Other => unreadable(),
        Nature::Data { .. } if file.is_media() => unreadable(),
        Nature::Data { .. } if matches!(error, ReadError::Table(TableError::NoTime { .. })) => {
            unread(&error.to_string())
        }
        _ if file.is_named_by_user => unread("it is no video, sound or table of times; convert it to one of those"),
        Nature::Data { what, .. } => unread(&what),
        _ => skipped("it is no recording data"),
    }
}

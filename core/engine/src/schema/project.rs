//! The project file. These types change only with its version.
//!
//! Version 2 adds `parts` and `plain`. Version 3 adds `inputs`, `exclude`, `left_out`, `other_content`, `nth`,
//! `choice`, `pauses`, `tiers`, `annotations`, `workspace`, and the import choice `reader`, which replaces `plain`.

use std::path::Path;

use hyperframes_formats::{FileKind, Fingerprint, InputFile, ReaderName, registry, table};
use hyperframes_model::FindingKind;
use hyperframes_model::place::Basis;
use serde::{Deserialize, Serialize};

use crate::schema::annotation::{Tag, Tier};
use crate::schema::settings::Settings;
use crate::schema::stored::{Drift, Import, Length, StoredPath, is_default};
use crate::schema::values::Choice;
use crate::schema::workspace::Workspace;

pub(crate) const VERSION: u32 = 3;
pub const EXTENSION: &str = "ron";

/// Whether a path is named as a project is. Profiles and queues have the same extension.
pub fn has_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION)) && !path.is_dir()
}

/// Whether a file is a project of any version: only those list sources with their paths.
pub(crate) fn is_one(path: &Path) -> bool {
    #[derive(Deserialize)]
    struct Listing {
        sources: Vec<Listed>,
    }
    #[derive(Deserialize)]
    struct Listed {
        #[serde(rename = "path")]
        _path: StoredPath,
    }
    has_extension(path)
        && crate::schema::stored::read(path, u32::MAX).is_ok_and(|(file, _): (Listing, _)| !file.sources.is_empty())
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    pub version: u32,
    /// The folders that were opened, and the named files that gave no source. What they hold is read each time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<StoredPath>,
    /// Patterns of the files that are left out on purpose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    /// Single files that are left out on purpose.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<StoredPath>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub choice: Choice,
    pub sources: Vec<Source>,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub segments: Vec<Segment>,
    #[serde(default)]
    pub markers: Vec<Moment>,
    #[serde(default)]
    pub removed_boundaries: Vec<Moment>,
    #[serde(default)]
    pub accepted: Vec<Accepted>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tiers: Vec<Tier>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<Workspace>,
    /// Only in an autosave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovers: Option<Recovers>,
}

impl File {
    /// Brings a file of an earlier version up to this one. `folder` is the one that its paths count from.
    ///
    /// Version 1 knew only tables and media. Its marks count on that reading, so each source keeps its reader.
    pub fn migrate(&mut self, folder: &Path) {
        for source in self.sources.iter_mut().filter(|source| source.plain || self.version == 1) {
            let file = InputFile::new(&folder.join(source.path.path()), 0);
            let is_table = match file.kind() {
                FileKind::Table | FileKind::Text => true,
                _ => !file.is_media() && table::preview(&file.path).is_ok(),
            };
            source.import.0.reader = Some(ReaderName::of(if is_table { registry::TABLE } else { registry::MEDIA }));
        }
        self.version = VERSION;
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Source {
    /// From the project's folder. Marks name their source by this.
    pub path: StoredPath,
    /// The other files that are joined with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<StoredPath>,
    /// Only in version 2, where it marks the sources of a version 1 project. [`File::migrate`] makes a reader of it.
    #[serde(default, skip_serializing)]
    pub plain: bool,
    /// How many folders of the path lie within the recording, and so are part of its streams' ids.
    #[serde(default, skip_serializing_if = "is_default")]
    pub folders: u8,
    /// Where its first frame is on the timeline.
    pub start: Length,
    pub placed: Basis,
    #[serde(default, skip_serializing_if = "is_default")]
    pub drift_ppm: Drift,
    #[serde(default, skip_serializing_if = "is_default")]
    pub sound_shift: Length,
    /// Each pause: how long after the first frame of the file it begins, and how long it lasts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub pauses: Vec<(Length, Length)>,
    #[serde(default, skip_serializing_if = "Import::is_empty")]
    pub import: Import,
    /// Without it, a change to the file goes unnoticed.
    #[serde(default)]
    pub content: Fingerprint,
    /// Of the later files of a bag, or of pictures.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other_content: Fingerprint,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Keep,
    Reject,
}

/// Its times, like all marks', count from its source's first frame.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Segment {
    pub source: StoredPath,
    pub start: Length,
    pub end: Length,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
}

/// A point ends where it starts.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Annotation {
    pub source: StoredPath,
    pub start: Length,
    pub end: Length,
    pub tag: Tag,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Moment {
    pub source: StoredPath,
    pub at: Length,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Accepted {
    pub source: StoredPath,
    /// Among its source's streams, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stream: Option<usize>,
    pub kind: FindingKind,
    /// Among the findings that are alike in all else, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    pub nth: usize,
    #[serde(default, skip_serializing_if = "is_default")]
    pub at: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Recovers {
    pub name: String,
    /// The project that the work belongs in, and the hash of its text as it was last read or saved.
    #[serde(default)]
    pub project: Option<(StoredPath, String)>,
}

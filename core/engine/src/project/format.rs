//! The project file. These types change only with its version: 2 adds `parts` and `plain`, and 3 adds
//! `inputs`, `exclude`, `left_out`, `other_content` and `nth`.

use hyperframes_model::FindingKind;
use hyperframes_model::place::Basis;
use serde::{Deserialize, Serialize};

use crate::read::Fingerprint;
use crate::settings::Settings;
use crate::stored::{Drift, Import, Length, StoredPath, is_default};

pub(super) const VERSION: u32 = 3;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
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
    /// Only in an autosave.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovers: Option<Recovers>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Source {
    /// From the project's folder. Marks name their source by this.
    pub path: StoredPath,
    /// The other files that are joined with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<StoredPath>,
    /// Whether it is read as in version 1: a table as a table, and no file by a phone's metadata.
    #[serde(default, skip_serializing_if = "is_default")]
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
pub(super) enum Verdict {
    Keep,
    Reject,
}

/// Its times, like all marks', count from its source's first frame.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Segment {
    pub source: StoredPath,
    pub start: Length,
    pub end: Length,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub label: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Moment {
    pub source: StoredPath,
    pub at: Length,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Accepted {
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
pub(super) struct Recovers {
    pub name: String,
    /// The project that the work belongs in, and the hash of its text as it was last read or saved.
    #[serde(default)]
    pub project: Option<(StoredPath, String)>,
}

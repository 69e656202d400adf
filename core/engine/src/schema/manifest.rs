//! Version 1 of a segment's `manifest.json`.

use std::path::{Path, PathBuf};

use hyperframes_formats::Fingerprint;
use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, Role, StreamKind, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::annotation::Annotation;
use crate::schema::stored::{self, Drift, Import, StoredError, StoredPath};

pub(crate) const NAME: &str = "manifest.json";
/// The second serves where another program has the first.
pub(crate) const INDEX_NAMES: [&str; 2] = ["index.json", "hyperframes-index.json"];
pub(crate) const VERSION: u32 = 1;
/// Tells these files from other programs' of the same names.
pub(crate) const GENERATOR: &str = "hyperframes";

/// Its times are on the timeline of the recording that it was cut from.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Manifest {
    pub version: u32,
    pub generator: String,
    pub recording: String,
    pub label: String,
    pub note: String,
    pub verdict: String,
    pub mode: String,
    pub asked_start_ns: Time,
    pub asked_end_ns: Time,
    pub start_ns: Time,
    pub end_ns: Time,
    /// Whether its tables have the column `clip_time_s`.
    #[serde(default)]
    pub clip_time: bool,
    pub sources: Vec<Source>,
    /// Those that it has besides its sources.
    #[serde(default)]
    pub other_files: Vec<OtherFile>,
    pub left_out: Vec<Value>,
    /// The faults of timing. Those inside the signal need a deep check.
    pub findings: Vec<Value>,
    /// Those that touch its span, with all of their own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    pub settings: Value,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct OtherFile {
    pub file: StoredPath,
    pub content: Fingerprint,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Source {
    pub file: StoredPath,
    /// The file that gives its pictures their times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub times_file: Option<StoredPath>,
    pub content: Fingerprint,
    /// XXH3 of all bytes of its files.
    #[serde(default)]
    pub checksum: Option<String>,
    pub original_file: StoredPath,
    pub original_content: Fingerprint,
    /// A hash of the original's size and dates.
    #[serde(default)]
    pub original_state: Option<String>,
    /// Of its first frame.
    pub start_ns: Time,
    pub drift_ppm: Drift,
    pub placed: Basis,
    pub import: Import,
    pub streams: Vec<Stream>,
    pub notes: Vec<String>,
}

impl Source {
    /// From the segment's folder.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        [&self.file].into_iter().chain(&self.times_file).map(StoredPath::path)
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Stream {
    pub id: String,
    pub kind: StreamKind,
    pub frames: usize,
    /// The number that its first frame has in the source.
    pub first_seq: usize,
    pub start_ns: Time,
    pub end_ns: Time,
    pub missing: usize,
    pub copied: usize,
    pub encoded: usize,
    pub encoded_as: Option<String>,
    /// The role that the user gave it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<Role>,
    /// In a bag, how much later it belongs than its stamps say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i64>")]
    pub shift_ns: Option<Delta>,
}

/// Whether the JSON is one of this program's. One that is cut short still is, so that its damage is reported.
pub(crate) fn is_ours(text: &str) -> bool {
    text.split_once("\"generator\"").is_some_and(|(_, rest)| {
        rest.trim_start_matches([':', ' ', '\t', '\r', '\n']).starts_with(&format!("\"{GENERATOR}\""))
    })
}

/// `None` if it is another program's.
pub(crate) fn read(path: &Path) -> Result<Option<Manifest>, StoredError> {
    let Some(text) = stored::read_text(path).ok().filter(|text| is_ours(text)) else { return Ok(None) };
    stored::parse_json(&text, VERSION).map_err(|cause| StoredError::new(path, cause))
}

pub(crate) fn has_index(folder: &Path) -> bool {
    INDEX_NAMES.iter().any(|name| stored::read_text(&folder.join(name)).is_ok_and(|text| is_ours(&text)))
}

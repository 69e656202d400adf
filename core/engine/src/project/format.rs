//! Version 1 of the project file. These types change only with its version.

use std::collections::BTreeMap;

use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, FindingKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::read::{Fingerprint, ImportOptions};
use crate::settings::Settings;
use crate::stored::StoredPath;

pub(super) const VERSION: u32 = 1;

/// Seconds with every digit: `"12.5s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Length(pub Delta);

impl TryFrom<String> for Length {
    type Error = hyperframes_model::ParseTimeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let size = text.trim().strip_prefix('-');
        size.unwrap_or(&text).parse().map(|length| Self(if size.is_some() { Delta::ZERO - length } else { length }))
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        crate::review::list::seconds(length.0) + "s"
    }
}

/// Import choices by the names of their flags.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub(crate) struct Import(pub ImportOptions);

impl TryFrom<BTreeMap<String, String>> for Import {
    type Error = String;

    fn try_from(flags: BTreeMap<String, String>) -> Result<Self, String> {
        ImportOptions::from_flags(&flags).map(Self)
    }
}

impl From<Import> for BTreeMap<String, String> {
    fn from(import: Import) -> Self {
        import.0.flags().collect()
    }
}

impl Import {
    pub fn is_empty(&self) -> bool {
        self.0.flags().next().is_none()
    }
}

/// In parts per billion, and stored in parts per million.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Drift(pub i64);

impl TryFrom<f64> for Drift {
    type Error = String;

    fn try_from(ppm: f64) -> Result<Self, String> {
        crate::Place::ppb_from_ppm(ppm)
            .map(Self)
            .ok_or_else(|| format!("a drift of {ppm} ppm is over the limit of a tenth"))
    }
}

impl From<Drift> for f64 {
    fn from(drift: Drift) -> Self {
        drift.0 as Self / 1000.0
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    pub version: u32,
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

//! The spellings that projects, profiles, queues and manifests share. A change here changes all those formats.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hyperframes_formats::{ImportOptions, StreamChoices};
use hyperframes_model::place::ClockMap;
use hyperframes_model::{Delta, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Spells a length in seconds, exactly and without trailing zeros.
pub(crate) fn seconds(length: Delta) -> String {
    let (sign, nanos) = (if length < Delta::ZERO { "-" } else { "" }, length.as_nanos().unsigned_abs());
    format!("{sign}{}.{:09}", nanos / 1_000_000_000, nanos % 1_000_000_000)
        .trim_end_matches('0')
        .trim_end_matches('.')
        .to_owned()
}

/// Seconds with every digit: `"12.5s"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Length(pub Delta);

impl TryFrom<String> for Length {
    type Error = hyperframes_model::ParseTimeError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match text.trim().strip_prefix('-') {
            Some(magnitude) => Ok(Self(Delta::ZERO - magnitude.parse::<Delta>()?)),
            None => Ok(Self(text.parse()?)),
        }
    }
}

impl From<Length> for String {
    fn from(length: Length) -> Self {
        seconds(length.0) + "s"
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

/// What is said of streams by their names. In a list, the last entry that fits a stream holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Choice {
    #[serde(skip_serializing_if = "is_default")]
    only: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    roles: Vec<(String, Role)>,
    #[serde(skip_serializing_if = "is_default")]
    shifts: Vec<(String, Length)>,
    #[serde(skip_serializing_if = "is_default")]
    derived: Vec<(String, String)>,
}

impl From<StreamChoices> for Choice {
    fn from(StreamChoices { only, roles, shifts, derived }: StreamChoices) -> Self {
        Self { only, roles, derived, shifts: shifts.into_iter().map(|(name, shift)| (name, Length(shift))).collect() }
    }
}

impl From<Choice> for StreamChoices {
    fn from(Choice { only, roles, shifts, derived }: Choice) -> Self {
        Self { only, roles, derived, shifts: shifts.into_iter().map(|(name, shift)| (name, shift.0)).collect() }
    }
}

/// In parts per billion, and stored in parts per million.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "f64", into = "f64")]
pub(crate) struct Drift(pub i64);

impl TryFrom<f64> for Drift {
    type Error = String;

    fn try_from(ppm: f64) -> Result<Self, String> {
        ppb_from_ppm(ppm).map(Self).ok_or_else(|| format!("a drift of {ppm} ppm is over the limit of a tenth"))
    }
}

impl From<Drift> for f64 {
    fn from(drift: Drift) -> Self {
        drift.0 as Self / 1000.0
    }
}

/// `None` if no clock is that far off.
pub fn ppb_from_ppm(ppm: f64) -> Option<i64> {
    Some(Delta::from_nanos_f64(1000.0 * ppm).as_nanos())
        .filter(|ppb| ppm.is_finite() && ppb.abs() <= ClockMap::MOST_DRIFT_PPB)
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// A path with `/` between its parts; as bytes if it is not valid text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a path must be a text in quotes")]
pub(crate) enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl StoredPath {
    pub fn new(path: &Path) -> Self {
        let as_bytes = || Self::Bytes(path.as_os_str().as_encoded_bytes().to_vec());
        path.to_str().map_or_else(as_bytes, |text| Self::Text(text.replace(std::path::MAIN_SEPARATOR, "/")))
    }

    pub fn path(&self) -> PathBuf {
        match self {
            Self::Text(text) => text.into(),
            #[cfg(unix)]
            Self::Bytes(bytes) => <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into(),
            #[cfg(not(unix))]
            Self::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned().into(),
        }
    }
}

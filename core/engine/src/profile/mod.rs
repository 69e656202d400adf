//! A profile: what a good recording from one rig is. These types change only with its file's version:
//! 2 adds `exclude`, each stream's and source's own tolerances, and checks signals unless it says otherwise.

mod judge;
mod learn;
mod tolerate;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::place::Basis;
use hyperframes_model::{Delta, Finding, FindingKind};
pub use judge::BrokenRule;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::read::{ImportOptions, InputFile, Source};
use crate::settings::Settings;
use crate::stored::{Drift, Import, Length, is_default};
use crate::{Place, Places, StoredError, output, stored};

const VERSION: u32 = 2;

/// A number that is finite and not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
struct Amount(f64);

impl TryFrom<f64> for Amount {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        if value.is_finite() && value >= 0.0 {
            Ok(Self(value))
        } else {
            Err(format!("{value} must be a number from 0 up"))
        }
    }
}

impl From<Amount> for f64 {
    fn from(amount: Amount) -> Self {
        amount.0
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    version: u32,
    #[serde(default)]
    streams: Vec<Required>,
    #[serde(default)]
    sources: Vec<Known>,
    /// Patterns of the files that are left out on purpose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) exclude: Vec<String>,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    length: Lengths,
    #[serde(default)]
    tolerances: Tolerances,
    /// Whether faults inside the signal are looked for.
    #[serde(default)]
    deep: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Required {
    /// A pattern. Every stream that fits it must be as described.
    id: String,
    /// How many must fit; one if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    count: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    rate_hz: Option<Amount>,
    #[serde(default, skip_serializing_if = "is_default")]
    size: Option<(usize, usize)>,
    #[serde(default, skip_serializing_if = "is_default")]
    channel_count: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    channels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    longest_gap: Option<Length>,
    #[serde(default, skip_serializing_if = "is_default")]
    lost_percent: Option<Amount>,
    /// For a kind of finding, how much of the stream it may affect.
    #[serde(default, skip_serializing_if = "is_default")]
    allow_percent: BTreeMap<FindingKind, Amount>,
    #[serde(default, skip_serializing_if = "is_default")]
    ignore: Vec<FindingKind>,
}

/// What is known of the files that fit a pattern.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Known {
    file: String,
    #[serde(default, skip_serializing_if = "Import::is_empty")]
    import: Import,
    /// From where its own clock puts it.
    #[serde(default, skip_serializing_if = "is_default")]
    later: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    drift_ppm: Drift,
    #[serde(default, skip_serializing_if = "is_default")]
    sound_shift: Length,
    /// The kinds of finding about the whole file that do not fail it.
    #[serde(default, skip_serializing_if = "is_default")]
    ignore: Vec<FindingKind>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Lengths {
    at_least: Option<Length>,
    at_most: Option<Length>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tolerances {
    rate_percent: Amount,
    /// With neither of these two, no gap is allowed.
    longest_gap: Option<Length>,
    lost_percent: Option<Amount>,
    ignore: Vec<FindingKind>,
}

impl Default for Tolerances {
    fn default() -> Self {
        Self { rate_percent: Amount(2.0), longest_gap: None, lost_percent: None, ignore: Vec::new() }
    }
}

/// `*` stands for any text and `?` for any letter. The letter case does not matter.
fn fits(pattern: &str, name: &str) -> bool {
    WildMatch::new_case_insensitive(pattern).matches(name)
}

fn name_of(file: &InputFile) -> String {
    file.within_recording(0).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

impl Profile {
    pub fn read(path: &Path) -> Result<Self, StoredError> {
        Self::parse(&Self::read_text(path)?).map_err(|cause| StoredError::new(path, cause))
    }

    pub fn read_text(path: &Path) -> Result<String, StoredError> {
        stored::read_text(path)
    }

    /// A mistake is told with its line.
    pub fn parse(text: &str) -> Result<Self, String> {
        let profile: Self = stored::parse(text, VERSION)?;
        match profile.length {
            Lengths { at_least: Some(least), at_most: Some(most) } if most.0 < least.0 => Err(format!(
                "line {}: at_most is less than at_least",
                text.lines().position(|line| line.contains("at_most")).unwrap_or(0) + 1
            )),
            _ => Ok(profile),
        }
    }

    /// Whether signals are checked too.
    pub fn is_deep(&self) -> bool {
        self.deep.unwrap_or(self.version >= 2)
    }

    pub fn to_text(&self) -> String {
        stored::to_text(self)
    }

    /// The text goes as it is, with its comments.
    pub fn write(path: &Path, text: &str, overwrites: bool) -> Result<(), StoredError> {
        output::write_durably_if(path, overwrites, |out| out.write_all(text.as_bytes()))
            .map_err(|error| StoredError::io(path, &error))
    }

    fn known(&self, file: &InputFile) -> Option<&Known> {
        self.sources.iter().find(|known| fits(&known.file, &name_of(file)))
    }

    /// A pattern that fits no file may be mistyped.
    pub(crate) fn unused_sources(&self, sources: &[Arc<Source>]) -> Vec<Finding> {
        let unused = self.sources.iter().filter(|known| {
            sources.iter().flat_map(|source| source.file.listed_apart()).all(|file| !fits(&known.file, &name_of(&file)))
        });
        unused
            .map(|known| {
                Finding::new(
                    FindingKind::Skipped,
                    format!("No file is {}, so what the profile knows of it is not used", known.file),
                )
            })
            .collect()
    }

    pub(crate) fn import_for(&self, file: &InputFile) -> Option<ImportOptions> {
        self.known(file).map(|known| known.import.0.clone())
    }

    /// For the sources whose clocks it knows, and which `places` has where those clocks put them.
    pub(crate) fn corrected(&self, sources: &[Arc<Source>], places: &Places) -> Places {
        let correct = |source: &Arc<Source>| {
            let (known, place) = (self.known(&source.file)?, places.get(&source.file.identity)?);
            let is_off = (known.later.0, known.drift_ppm.0, known.sound_shift.0) != (Delta::ZERO, 0, Delta::ZERO);
            let moved = Place {
                start: place.start + known.later.0,
                drift_ppb: known.drift_ppm.0,
                sound_shift: known.sound_shift.0,
                basis: Basis::Profile,
            };
            (is_off && !place.basis.is_correction()).then(|| (Arc::clone(&source.file.identity), moved))
        };
        sources.iter().filter_map(correct).collect()
    }
}

//! A profile says what a good recording from one rig looks like. These types change only with the file's version.
//!
//! Version 2 adds `exclude`, `choice`, `skews`, `rules`, `tiers`, `workspace`, limits on delays, and tolerances for
//! single streams and sources. It also checks signals, unless it says otherwise.

use std::collections::BTreeMap;
use std::path::Path;

use hyperframes_model::FindingKind;
use hyperframes_store::atomic;
use serde::{Deserialize, Serialize};

use crate::schema::annotation::Tier;
use crate::schema::expression::Expression;
use crate::schema::settings::Settings;
use crate::schema::stored::{self, Drift, Import, Length, StoredError, is_default};
use crate::schema::values::Choice;
use crate::schema::workspace::Workspace;

pub(crate) const VERSION: u32 = 2;

/// A number that is finite and not negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "f64", into = "f64")]
pub struct Amount(pub f64);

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
    pub(crate) version: u32,
    #[serde(default)]
    pub streams: Vec<Required>,
    #[serde(default)]
    pub(crate) sources: Vec<Known>,
    /// Patterns of the files that are left out on purpose.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) exclude: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) choice: Choice,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) skews: Vec<SkewLimit>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) rules: Vec<Rule>,
    #[serde(default)]
    pub settings: Settings,
    #[serde(default)]
    pub length: Lengths,
    #[serde(default)]
    pub tolerances: Tolerances,
    /// Whether faults inside the signal are looked for.
    #[serde(default)]
    pub deep: Option<bool>,
    /// For recordings that have none of their own yet.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tiers: Vec<Tier>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub workspace: Option<Workspace>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Required {
    /// A pattern. Every stream that fits it must be as described.
    pub id: String,
    /// How many must fit; one if absent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub count: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rate_hz: Option<Amount>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: Option<(usize, usize)>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub channel_count: Option<usize>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub channels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub longest_gap: Option<Length>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub lost_percent: Option<Amount>,
    /// The longest that a frame may take to arrive, by its recorded arrival.
    #[serde(default, skip_serializing_if = "is_default")]
    pub longest_delay: Option<Length>,
    /// How many of its frames may be late for the profile's watermark.
    #[serde(default, skip_serializing_if = "is_default")]
    pub late_percent: Option<Amount>,
    /// For a kind of finding, how much of the stream it may affect.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_percent: BTreeMap<FindingKind, Amount>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ignore: Vec<FindingKind>,
}

/// How far the frames of the streams that fit `of` may be from the nearest of those that fit `to`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SkewLimit {
    pub(crate) of: String,
    pub(crate) to: String,
    pub(crate) at_most: Length,
}

/// A condition that a good recording never meets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    pub(crate) name: String,
    pub(crate) never: Expression,
}

/// What is known of the files that fit a pattern.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub(crate) file: String,
    #[serde(default, skip_serializing_if = "Import::is_empty")]
    pub(crate) import: Import,
    /// From where its own clock puts it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) later: Length,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) drift_ppm: Drift,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) sound_shift: Length,
    /// The kinds of finding about the whole file that do not fail it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) ignore: Vec<FindingKind>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Lengths {
    pub at_least: Option<Length>,
    pub at_most: Option<Length>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tolerances {
    pub rate_percent: Amount,
    /// With neither of these two, no gap is allowed.
    pub longest_gap: Option<Length>,
    pub lost_percent: Option<Amount>,
    pub ignore: Vec<FindingKind>,
}

impl Default for Tolerances {
    fn default() -> Self {
        Self { rate_percent: Amount(2.0), longest_gap: None, lost_percent: None, ignore: Vec::new() }
    }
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
        if let Lengths { at_least: Some(least), at_most: Some(most) } = profile.length
            && most.0 < least.0
        {
            return Err(stored::at_line_with(text, "at_most", "at_most is less than at_least"));
        }
        if profile.settings.watermark.is_none() && profile.streams.iter().any(|each| each.late_percent.is_some()) {
            let cause = "late_percent needs a watermark among the settings";
            return Err(stored::at_line_with(text, "late_percent", cause));
        }
        Ok(profile)
    }

    pub(crate) fn choices(&self) -> hyperframes_formats::StreamChoices {
        self.choice.clone().into()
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
        atomic::write_durably_if(path, overwrites, |out| out.write_all(text.as_bytes()))
            .map_err(|error| StoredError::io(path, &error))
    }
}

//! The file of a queue, which holds the reviewer's rulings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::schema::stored::StoredPath;

pub(crate) const VERSION: u32 = 2;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// The reviewer's login name.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub by: String,
    /// In RFC 3339.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub at: String,
}

impl Ruling {
    /// Who ruled and when, by the local clock; empty if that is not known.
    pub fn signature(&self) -> String {
        let local =
            |time: jiff::Timestamp| time.to_zoned(jiff::tz::TimeZone::system()).strftime("%F %H:%M").to_string();
        format!("{} {}", self.by, self.at.parse().map(local).unwrap_or_default()).trim().to_owned()
    }

    pub fn word(&self) -> &'static str {
        if self.accepted { "Accepted" } else { "Rejected" }
    }
}

/// Version 2 adds `by` and `at` to a ruling.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct File {
    pub version: u32,
    /// From the queue's folder.
    #[serde(default)]
    pub profile: Option<StoredPath>,
    /// By the name of the recording.
    #[serde(default)]
    pub rulings: BTreeMap<String, Ruling>,
}

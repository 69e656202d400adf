//! The file of a queue, which holds the reviewer's rulings.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::schema::stored::StoredPath;

pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ruling {
    pub accepted: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
}

impl Ruling {
    pub fn word(&self) -> &'static str {
        if self.accepted { "Accepted" } else { "Rejected" }
    }
}

/// Version 1 of the queue's file.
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

//! What checks have found, for people and for programs.

mod html;
mod summary;
mod thumbnails;

use std::collections::BTreeMap;

use hyperframes_formats::Job;
use serde::{Deserialize, Serialize};
pub use summary::{Format, Totals, Writer};

use crate::review::Snapshot;
use crate::schema::report::{Report, Verdict};

/// A report with pictures of its worst findings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checked {
    pub report: Report,
    /// PNG in Base64, by the index of the finding.
    pub thumbnails: BTreeMap<usize, String>,
}

impl From<Report> for Checked {
    fn from(report: Report) -> Self {
        Self { report, thumbnails: BTreeMap::new() }
    }
}

impl Checked {
    /// `report` is that of `snapshot`, and so many of its worst findings get a thumbnail.
    pub fn new(report: Report, snapshot: &Snapshot, thumbnails: usize, job: &Job) -> Self {
        Self { thumbnails: thumbnails::make(snapshot, &report, thumbnails, job), report }
    }
}

//! A recording with its review, as it is at one moment.

use std::sync::Arc;

use crate::analysis::signals::{self, Analysis};
use crate::recording::{Recording, TimelineFinding};
use crate::review::project::Project;

/// What the analysis of all streams has found.
#[derive(Clone, Debug)]
pub struct Signals {
    /// One for each stream.
    pub analyses: Vec<Arc<Analysis>>,
    /// The recording's own findings together with those of the analyses.
    pub findings: Arc<[TimelineFinding]>,
}

impl Signals {
    pub fn new(recording: &Recording, analyses: Vec<Arc<Analysis>>) -> Self {
        Self { findings: signals::findings(recording, &analyses).into(), analyses }
    }
}

/// All that a verdict, an export or a training set is made from. A clone is cheap, and later edits do not change it.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub recording: Arc<Recording>,
    pub project: Project,
    /// `None` unless every stream has been analysed to its end.
    pub signals: Option<Signals>,
}

impl Snapshot {
    /// Those inside the signals are among them if those have been analysed.
    pub fn findings(&self) -> &[TimelineFinding] {
        self.signals.as_ref().map_or(self.recording.findings(), |signals| &signals.findings)
    }
}

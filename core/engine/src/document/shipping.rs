//! What a queue's recordings give to an export, and why.

use std::path::Path;

use hyperframes_formats::Job;
use hyperframes_model::{Delta, Span};

use crate::analysis::survey::{Figures, Questions};
use crate::document::check::Options;
use crate::output::export::{self, Outcome, SegmentPlan};
use crate::output::{WriteError, lerobot};
use crate::recording::OpenError;
use crate::review::queue::Queue;
use crate::review::{Clip, Decision, Snapshot};
use crate::schema::queue::Ruling;

/// What one recording gives.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Shipment {
    pub recording: String,
    pub segments: Vec<Span>,
    /// Why it gives these, or nothing.
    pub reason: String,
    /// What differs from the marks, or cannot be carried.
    pub remarks: Vec<String>,
    /// Whether the `reason` is a failure.
    pub has_failed: bool,
}

impl Shipment {
    pub fn length(&self) -> Delta {
        self.segments.iter().fold(Delta::ZERO, |sum, span| sum + span.length())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ShipmentError {
    #[error(transparent)]
    Open(#[from] OpenError),
    #[error(transparent)]
    Export(#[from] export::ExportError),
}

/// A recording that is open, with its segments before the rejections are cut out.
type Kept = (Snapshot, Vec<Clip>);

/// A recording that is open, with what it gives.
struct Planned {
    snapshot: Snapshot,
    plans: Vec<SegmentPlan>,
}

const UNDECIDED: &str = "undecided, and no segment is kept";

/// The segments that a recording gives before its rejections are cut out, and why.
fn kept(ruling: Option<&Ruling>, snapshot: &Snapshot) -> (Vec<Clip>, &'static str) {
    let marked = snapshot.clips();
    let has = |decision: Decision| marked.iter().any(|clip| clip.decision == decision);
    let reason = match (has(Decision::Keep), has(Decision::Reject)) {
        (true, false) => "its kept segments",
        (true, true) => "its kept segments, less what is rejected",
        (false, _) if ruling.is_none() => return (Vec::new(), UNDECIDED),
        (false, false) => "accepted, so all of it",
        (false, true) => "accepted, so all but what is rejected",
    };
    (snapshot.kept_or_whole(ruling.map_or("", |ruling| ruling.note.as_str())), reason)
}

impl Snapshot {
    /// Its kept segments. If it has none, one segment of the whole recording, with this `note`.
    pub fn kept_or_whole(&self, note: &str) -> Vec<Clip> {
        let mut clips = self.clips();
        clips.retain(|clip| clip.decision == Decision::Keep);
        if clips.is_empty() {
            clips.push(Clip { span: self.recording.timeline().span(), note: note.to_owned(), ..Clip::default() });
        }
        clips
    }

    /// Adds an episode for each part of `clips` that is kept and not rejected. There may be none.
    pub fn add_episodes(&self, clips: &[Clip], writer: &mut lerobot::Writer, job: &Job) -> Result<(), WriteError> {
        let shipped = self.shipped(clips);
        if shipped.is_empty() { Ok(()) } else { writer.add(&self.recording, &shipped, job) }
    }
}

impl Queue {
    /// Whether any of its recordings has a ruling or a project.
    pub fn is_reviewed(&self) -> bool {
        self.decided() > 0 || self.items.iter().any(|item| item.project.is_file())
    }

    fn kept(&self, item: usize, check: &Options, job: &Job) -> Result<(Option<Kept>, &'static str), OpenError> {
        let ruling = self.ruling(item);
        match ruling {
            Some(Ruling { accepted: false, .. }) => return Ok((None, "rejected")),
            None if !self.items[item].project.is_file() => return Ok((None, UNDECIDED)),
            _ => {}
        }
        let snapshot = Snapshot::open(check.request(&self.items[item].inputs()), job)?;
        let (clips, reason) = kept(ruling, &snapshot);
        if !clips.is_empty() && snapshot.shipped(&clips).is_empty() {
            return Ok((None, "all that it would give is rejected"));
        }
        Ok((Some((snapshot, clips)), reason))
    }

    fn planned(
        &self,
        item: usize,
        check: &Options,
        options: &export::Options,
        job: &Job,
    ) -> Result<(Option<Planned>, &'static str), ShipmentError> {
        let (kept, reason) = self.kept(item, check, job)?;
        let Some((snapshot, clips)) = kept else { return Ok((None, reason)) };
        let plans = snapshot.plan_export(&clips, &snapshot.rejections(&[]), options)?;
        Ok((Some(Planned { snapshot, plans }), reason))
    }

    /// What [`Self::export_kept`] takes, as one dataset.
    pub fn export_lerobot(
        &self,
        check: &Options,
        mut writer: lerobot::Writer,
        job: &Job,
    ) -> Result<lerobot::Written, WriteError> {
        let mut undecided = 0;
        for (item, part) in self.parts(job) {
            let (kept, reason) =
                self.kept(item, check, &part.part(0.0, 0.0)).map_err(|error| WriteError::Failed(error.to_string()))?;
            undecided += usize::from(reason == UNDECIDED);
            if let Some((snapshot, clips)) = kept {
                snapshot.add_episodes(&clips, &mut writer, &part)?;
            }
        }
        job.unless_cancelled()?;
        let written = writer.finish().map_err(|error| match error {
            WriteError::Failed(cause) if undecided > 0 => WriteError::Failed(format!("{cause}; {undecided} undecided")),
            other => other,
        })?;
        Ok(lerobot::Written { undecided, ..written })
    }

    /// The figures of each recording, compared.
    pub fn survey(&self, check: &Options, questions: &Questions, job: &Job) -> Vec<Figures> {
        let recordings: Vec<_> = self.items.iter().map(|item| (item.inputs(), item.name.clone())).collect();
        check.survey(&recordings, questions, job)
    }

    /// Each recording's number, with its share of the `job`; none after a cancel.
    fn parts<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = (usize, Job)> {
        let count = self.items.len() as f64;
        let parts = (0..self.items.len()).map(move |item| (item, job.part(item as f64 / count, 1.0 / count)));
        parts.take_while(|_| !job.is_cancelled())
    }

    /// What [`Self::export_kept`] would write of each recording.
    pub fn shipments(&self, check: &Options, job: &Job) -> Vec<Shipment> {
        let shipment = |(item, job): (usize, Job)| {
            let recording = self.items[item].name.clone();
            match self.planned(item, check, &export::Options::default(), &job) {
                Ok((planned, reason)) => {
                    let plans = || planned.iter().flat_map(|planned| &planned.plans);
                    let remarks = plans().flat_map(|plan| plan.remarks.clone()).collect();
                    let segments = plans().map(|plan| plan.span).collect();
                    Shipment { recording, segments, reason: reason.to_owned(), remarks, has_failed: false }
                }
                Err(error) => {
                    Shipment { recording, reason: error.to_string(), has_failed: true, ..Shipment::default() }
                }
            }
        };
        self.parts(job).map(shipment).collect()
    }

    /// The kept segments of every recording that is not rejected, and the whole of an accepted one that has none.
    /// What is rejected is cut out of both.
    pub fn export_kept(
        &self,
        check: &Options,
        options: &export::Options,
        out: &Path,
        job: &Job,
        mut report: impl FnMut(&str, Result<Outcome, ShipmentError>),
    ) -> Result<(), export::ExportError> {
        let folder = export::Folder::open(out, job)?;
        for (item, part) in self.parts(job) {
            match self.planned(item, check, options, &part) {
                Ok((Some(Planned { snapshot, plans }), _)) => {
                    let each = |plan: &SegmentPlan, _, outcome| report(&plan.name, Ok(outcome));
                    export::segments(&snapshot, &plans, options.overwrites, &folder, &part, each);
                }
                Err(error) if !job.is_cancelled() => report(&self.items[item].name, Err(error)),
                _ => {}
            }
        }
        folder.close()
    }
}

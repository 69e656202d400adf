//! What a queue's recordings give to an export, and why.

use std::path::Path;

use hyperframes_model::{Delta, Span};

use super::{Queue, Ruling};
use crate::check::Options;
use crate::export::{self, Outcome, SegmentPlan, Subject};
use crate::project::Project;
use crate::review::{Clip, Decision, SpanSet};
use crate::{Job, Recording};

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

/// A recording that is open, with what it gives.
struct Planned {
    recording: Recording,
    project: Project,
    plans: Vec<SegmentPlan>,
}

/// The segments that a recording gives before its rejections are cut out, and why.
fn kept(ruling: Option<&Ruling>, marked: &[Clip], whole: Span) -> (Vec<Clip>, &'static str) {
    let kept: Vec<Clip> = marked.iter().filter(|clip| clip.decision == Decision::Keep).cloned().collect();
    let all = |ruling: &Ruling| vec![Clip { span: whole, note: ruling.note.clone(), ..Clip::default() }];
    match (ruling, kept.is_empty(), kept.len() < marked.len()) {
        (_, false, false) => (kept, "its kept segments"),
        (_, false, true) => (kept, "its kept segments, less what is rejected"),
        (Some(ruling), true, false) => (all(ruling), "accepted, so all of it"),
        (Some(ruling), true, true) => (all(ruling), "accepted, so all but what is rejected"),
        (None, true, _) => (kept, UNDECIDED),
    }
}

const UNDECIDED: &str = "undecided, and no segment is kept";

impl Queue {
    /// `Err` is why it cannot be planned.
    fn planned(
        &self,
        item: usize,
        check: &Options,
        options: &export::Options,
        job: &Job,
    ) -> Result<(Option<Planned>, &'static str), String> {
        let ruling = self.ruling(item);
        match ruling {
            Some(Ruling { accepted: false, .. }) => return Ok((None, "rejected")),
            None if !self.items[item].project.is_file() => return Ok((None, UNDECIDED)),
            _ => {}
        }
        let mut request = check.request(&self.items[item].inputs());
        let project = Project::take_from(&mut request).map_err(|error| error.to_string())?;
        let recording = Recording::open(request, job).map_err(|error| error.to_string())?;
        let marked = project.review.clips(&recording);
        let (rejected, (clips, reason)) =
            (SpanSet::of_rejections(&marked), kept(ruling, &marked, recording.timeline().span()));
        if !clips.is_empty() && clips.iter().all(|clip| rejected.cut_out_of(clip.span).is_empty()) {
            return Ok((None, "all that it would give is rejected"));
        }
        let plans = export::plan(&recording, &clips, &rejected, options).map_err(|error| error.to_string())?;
        Ok((Some(Planned { recording, project, plans }), reason))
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
                Err(reason) => Shipment { recording, reason, has_failed: true, ..Shipment::default() },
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
        mut report: impl FnMut(&str, Outcome),
    ) {
        let folder = match export::Folder::open(out, job) {
            Ok(folder) => folder,
            Err(_) if job.is_cancelled() => return,
            Err(error) => return report("", Outcome::Failed(error.to_string())),
        };
        for (item, part) in self.parts(job) {
            match self.planned(item, check, options, &part) {
                Ok((Some(Planned { ref recording, project, plans }), _)) => {
                    let (settings, review) = (&project.settings, &project.review);
                    let subject = Subject { recording, findings: recording.findings(), settings, review };
                    let each = |plan: &SegmentPlan, _, outcome| report(&plan.name, outcome);
                    export::segments(subject, &plans, options.overwrites, &folder, &part, each);
                }
                Err(cause) if !job.is_cancelled() => report(&self.items[item].name, Outcome::Failed(cause)),
                _ => {}
            }
        }
        if let Err(error) = folder.close() {
            report("The index", Outcome::Failed(error.to_string()));
        }
    }
}

//! Writes segments as folders that open again as aligned recordings.
//!
//! [`plan`] decides from the index alone. [`segments`] writes each segment out of sight, checks it, and then moves it into place.

mod describe;
mod earlier;
mod error;
mod folder;
mod index;
mod media;
mod names;
mod plan;
mod preview;
pub(crate) mod readme;
#[cfg(test)]
mod tests;
mod write;

use std::path::PathBuf;

pub use error::{ExportError, Obstacle, SpanFault};
use hyperframes_formats::{Job, Progress};
pub use hyperframes_media::write::Mode;
pub use plan::{Options, SegmentPlan, StreamPlan, plan};
pub use preview::preview;

pub(crate) use self::folder::Folder;
use crate::review::Snapshot;
use crate::schema::manifest;

/// What became of a segment.
#[derive(Debug)]
pub enum Outcome {
    /// With what its user should know, such as a fallback.
    Written(Vec<String>),
    /// The same export was there already, and is kept.
    Kept,
    Failed(ExportError),
}

/// Writes each of `plans`, and tells of it as it ends.
pub(crate) fn segments(
    snapshot: &Snapshot,
    plans: &[SegmentPlan],
    overwrites: bool,
    folder: &Folder<'_>,
    job: &Job,
    mut report: impl FnMut(&SegmentPlan, PathBuf, Outcome),
) {
    let total: f64 = plans.iter().map(SegmentPlan::weight).sum();
    let mut done = 0.0;
    for plan in plans {
        let target = folder.path.join(&plan.name);
        let report_progress = |share: f64| job.report_progress((done + share * plan.weight()) / total);
        match segment(snapshot, plan, overwrites, folder, &report_progress) {
            Ok(outcome) => report(plan, target, outcome),
            Err(ExportError::Cancelled(_)) => break,
            Err(error) => report(plan, target, Outcome::Failed(error)),
        }
        done += plan.weight();
    }
}

fn segment(
    snapshot: &Snapshot,
    plan: &SegmentPlan,
    overwrites: bool,
    folder: &Folder<'_>,
    report_progress: Progress<'_>,
) -> Result<Outcome, ExportError> {
    let target = folder.path.join(&plan.name);
    let refuse = |obstacle| Err(ExportError::Occupied { path: target.clone(), obstacle });
    let mut unverified = None;
    if target.symlink_metadata().is_ok() {
        match manifest::read(&target.join(manifest::NAME)).ok().flatten() {
            None => return refuse(Obstacle::NoExport),
            Some(_) if snapshot.recording.holds(&target) => {
                return refuse(Obstacle::Source);
            }
            Some(_) if overwrites => {}
            Some(own) if !own.is_export_of(snapshot, plan) => {
                return refuse(Obstacle::OtherExport);
            }
            Some(own) if !earlier::is_whole(&target, &own) => {
                return refuse(Obstacle::IncompleteExport);
            }
            Some(own) if own.has_untouched_sources(&snapshot.recording, plan) => return Ok(Outcome::Kept),
            // The sources were copied, touched or edited. Only writing it again tells which.
            Some(own) => unverified = Some(own),
        }
    }
    let draft = folder.draft()?;
    let (manifest, notes) = write::segment(snapshot, plan, draft.path(), report_progress)?;
    match unverified {
        Some(own) if own.has_files_of(&manifest) => Ok(Outcome::Kept),
        Some(_) => refuse(Obstacle::OutdatedExport),
        None => folder.publish(draft, &plan.name).map(|()| Outcome::Written(notes)),
    }
}

//! Writes segments as folders that open again as aligned recordings.
//!
//! [`plan`] decides from the index alone. [`run`] writes each segment out of sight, checks it, and then moves it into place.

mod device;
mod earlier;
mod folder;
pub(crate) mod manifest;
mod media;
mod names;
mod plan;
mod preview;
pub(crate) mod readme;
mod tables;
mod write;

use std::path::{Path, PathBuf};

pub use hyperframes_media::write::Mode;
pub use plan::{Options, SegmentPlan, StreamPlan, plan};
pub use preview::preview;

pub(crate) use self::folder::Folder;
use crate::review::Review;
use crate::settings::Settings;
use crate::{Job, Located, Recording};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// A sentence that names the file or the span, and the cause.
    #[error("{0}")]
    Failed(String),
    #[error("cancelled")]
    Cancelled,
}

impl ExportError {
    fn at(path: &Path, cause: impl std::fmt::Display) -> Self {
        Self::Failed(format!("{}: {cause}", path.display()))
    }

    fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |error| Self::at(path, crate::read::plain(&error))
    }
}

/// All that an export or a report tells of.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub recording: &'a Recording,
    pub findings: &'a [Located],
    pub settings: &'a Settings,
    pub review: &'a Review,
}

/// What became of a segment.
#[derive(Debug)]
pub enum Outcome {
    /// With what its user should know, such as a fallback.
    Written(Vec<String>),
    /// The same export was there already, and is kept.
    Kept,
    Failed(String),
}

/// Whether a folder holds several exported segments, and no other recording.
pub fn is_folder_of_segments(folder: &Path) -> bool {
    let is_segment =
        |path: &PathBuf| manifest::read(&path.join(manifest::NAME)).is_ok_and(|manifest| manifest.is_some());
    let is_recording = |path: &PathBuf| {
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            && (path.is_dir() || crate::read::InputFile::new(path, 1).is_surely_source())
    };
    let entries = || folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).filter(is_recording);
    entries().all(|path| is_segment(&path)) && entries().count() > 1
}

/// Whether segments were exported into a folder, which holds no recording's files itself.
pub(crate) fn is_export_root(folder: &Path) -> bool {
    let entries = || folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    manifest::has_index(folder)
        && entries().all(|path| !crate::read::InputFile::new(&path, 1).is_surely_source())
        && entries().filter(|path| path.is_dir()).all(|path| path.join(manifest::NAME).exists())
}

/// Exports into `out`, and tells of each segment as it ends. One that fails spoils no other.
pub fn run(
    subject: Subject<'_>,
    plans: &[SegmentPlan],
    options: &Options,
    out: &Path,
    job: &Job,
    report: impl FnMut(&SegmentPlan, PathBuf, Outcome),
) -> Result<(), ExportError> {
    let folder = Folder::open(out, job)?;
    segments(subject, plans, options.overwrites, &folder, job, report);
    folder.close()?;
    if job.is_cancelled() { Err(ExportError::Cancelled) } else { Ok(()) }
}

pub(crate) fn segments(
    subject: Subject<'_>,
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
        let advance = |share: f64| job.advance((done + share * plan.weight()) / total);
        match segment(subject, plan, overwrites, folder, &advance) {
            Ok(outcome) => report(plan, target, outcome),
            Err(ExportError::Failed(cause)) => report(plan, target, Outcome::Failed(cause)),
            Err(ExportError::Cancelled) => break,
        }
        done += plan.weight();
    }
}

fn segment(
    subject: Subject<'_>,
    plan: &SegmentPlan,
    overwrites: bool,
    folder: &Folder<'_>,
    advance: crate::read::Advance<'_>,
) -> Result<Outcome, ExportError> {
    let target = folder.path.join(&plan.name);
    let refuse = |cause: &str| Err(ExportError::at(&target, cause));
    let kept =
        |what: &str| refuse(&format!("{what}, and is kept; overwrite it (--overwrite) or choose another folder"));
    let mut doubted = None;
    if target.symlink_metadata().is_ok() {
        match manifest::read(&target.join(manifest::NAME)).ok().flatten() {
            None => return refuse("it is there already and is no export, so it is left alone"),
            Some(_) if subject.recording.holds(&target) => {
                return refuse("it holds a source, and sources are never written to");
            }
            Some(_) if overwrites => {}
            Some(own) if !own.is_export_of(subject.recording, plan) => {
                return kept("a different export is there already");
            }
            Some(own) if !earlier::is_whole(&target, &own) => {
                return kept("an export is there already that is not known to be whole");
            }
            Some(own) if own.has_untouched_sources(subject.recording, plan) => return Ok(Outcome::Kept),
            // The sources were copied, touched or edited. Only writing it again tells which.
            Some(own) => doubted = Some(own),
        }
    }
    let draft = folder.draft()?;
    let (manifest, notes) = write::segment(subject, plan, draft.path(), advance)?;
    match doubted {
        Some(own) if own.has_files_of(&manifest) => Ok(Outcome::Kept),
        Some(_) => kept("a different export is there already, as a source has changed"),
        None => folder.publish(draft, &plan.name).map(|()| Outcome::Written(notes)),
    }
}

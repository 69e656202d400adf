//! What the window writes besides its project. Each works on a snapshot, so that the review goes on meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::document::check::{self, Checker};
use hyperframes_engine::formats::Content;
use hyperframes_engine::output::dataset::{self, Description, Target};
use hyperframes_engine::output::export::{self, ExportError, Options, SegmentPlan};
use hyperframes_engine::output::line::Assembled;
use hyperframes_engine::output::report::{Checked, Format, Writer};
use hyperframes_engine::output::still;
use hyperframes_engine::recording::{Recording, StreamRef};
use hyperframes_engine::review::{Clip, Snapshot, list};
use hyperframes_engine::schema::annotation::Annotation;
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::queue::Ruling;
use hyperframes_engine::schema::report::Report;
use hyperframes_engine::{Job, atomic};
use hyperframes_model::{Span, Time};

use super::tasks::{Kind, Outcome, Tasks};
use super::{Action, Dialog, Publishing, QueueTableState};
use crate::wording;

#[derive(Clone, Debug, PartialEq)]
pub struct ExportOrder {
    pub clips: Vec<Clip>,
    pub options: Options,
    pub folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SetOrder {
    pub description: Description,
    pub format: dataset::Format,
    pub folder: PathBuf,
    pub overwrites: bool,
}

#[derive(Default)]
pub struct Outputs {
    /// The folder of the last export of this recording.
    pub export_folder: Option<PathBuf>,
    pub publishing: Option<Publishing>,
}

impl Outputs {
    pub(super) fn export(
        &mut self,
        ExportOrder { clips, options, folder }: ExportOrder,
        snapshot: Snapshot,
        tasks: &mut Tasks,
    ) {
        self.export_folder = Some(folder.clone());
        tasks.start(Kind::Output("Exporting"), move |job| {
            let snapshot = match snapshot.for_export(job) {
                Ok(snapshot) => snapshot,
                Err(error) => return Outcome::of_error(error, job),
            };
            let mut tally = Tally::default();
            let report = |plan: &SegmentPlan, _, outcome| tally.add(&plan.name, outcome);
            let plans = snapshot.plan_export(&clips, &snapshot.rejections(&[]), &options);
            let ended = plans.and_then(|plans| snapshot.export(&plans, &options, &folder, job, report));
            tally.outcome(ended, &folder, job)
        });
    }
}

impl SetOrder {
    pub(super) fn start(self, assembled: Assembled, tasks: &mut Tasks) {
        let Self { description, format, folder, overwrites } = self;
        tasks.start(Kind::Output("Exporting"), move |job| {
            let target = Target { folder: &folder, format, shard_bytes: dataset::USUAL_SHARD_BYTES, overwrites };
            match dataset::write(description, &mut |_| Ok(assembled.clone()), &target, job) {
                Ok(written) => Outcome::succeeded([format!("Wrote {}: {}", folder.display(), wording::rows(&written))]),
                Err(error) => Outcome::of_error(error, job),
            }
        });
    }
}

pub(super) fn write_text(text: String, path: PathBuf, tasks: &mut Tasks) {
    tasks.start(Kind::Brief, move |_| {
        Outcome::of_write(&path, atomic::write_whole(&path, |out| out.write_all(text.as_bytes())))
    });
}

pub(super) fn write_annotations(annotations: Vec<Annotation>, path: PathBuf, tasks: &mut Tasks) {
    tasks.start(Kind::Brief, move |_| {
        Outcome::of_write(&path, atomic::write_whole(&path, |out| list::write_annotations(out, &annotations)))
    });
}

pub(super) fn write_queue_list(queue_table: &QueueTableState, path: PathBuf, tasks: &mut Tasks) {
    let (queue, rows) = (queue_table.queue.clone(), queue_table.listed_verdicts());
    tasks.start(Kind::Brief, move |_| {
        Outcome::of_write(&path, atomic::write_whole(&path, |out| queue.write_list(out, &rows)))
    });
}

/// `None` if the camera has no picture at that time.
pub(super) fn write_picture(camera: StreamRef<'_>, time: Time, path: PathBuf, tasks: &mut Tasks) -> Option<()> {
    let Content::Video(track) = camera.content.clone() else { return None };
    let frame = camera.stream.frame_at(time)?;
    let file = Arc::clone(&camera.source.file.path);
    tasks.start(Kind::Brief, move |_| match still::still(&track, frame) {
        Ok(picture) => Outcome::of_write(&path, still::write_png(&path, &picture)),
        Err(error) => Outcome::failed(format!("{}: {error}", file.display())),
    });
    Some(())
}

pub(super) fn write_preview(
    recording: Arc<Recording>,
    span: Span,
    audible: Option<usize>,
    path: PathBuf,
    overwrites: bool,
    tasks: &mut Tasks,
) {
    tasks.start(Kind::Output("Encoding"), move |job| {
        match export::preview(&recording, span, audible, &path, overwrites, job) {
            Ok(()) => Outcome::written(&path),
            Err(error) => Outcome::of_error(error, job),
        }
    });
}

pub(super) fn plan_queue_export(queue_table: &QueueTableState, tasks: &mut Tasks) {
    let (queue, options) = (queue_table.queue.clone(), queue_table.options());
    tasks.start(Kind::Output("Planning"), move |job| {
        let shown = Action::ShowDialog(Some(Dialog::Shipments(queue.shipments(&options, job).into())));
        if job.is_cancelled() { Outcome::Cancelled } else { Outcome::Done(shown) }
    });
}

pub(super) fn export_queue(queue_table: &QueueTableState, folder: PathBuf, has_clip_time: bool, tasks: &mut Tasks) {
    let (queue, options) = (queue_table.queue.clone(), queue_table.options());
    tasks.start(Kind::Output("Exporting"), move |job| {
        let mut tally = Tally::default();
        let choices = Options { has_clip_time, ..Options::default() };
        let ended = queue.export_kept(&options, &choices, &folder, job, |name, outcome| match outcome {
            Ok(outcome) => tally.add(name, outcome),
            Err(error) => tally.fail(error),
        });
        tally.outcome(ended, &folder, job)
    });
}

pub(super) fn write_report(name: String, snapshot: Snapshot, ruling: Option<Ruling>, path: PathBuf, tasks: &mut Tasks) {
    tasks.start(Kind::Output("Reporting"), move |job| {
        let profile = snapshot.recording.request().profile.as_deref();
        let checked =
            Checked::new(Report::new(name.clone(), &snapshot, profile), &snapshot, Format::Page.thumbnails(), job);
        write_page(Format::Page, &path, &name, profile, job, |page| page.add(&checked, ruling.as_ref()))
    });
}

pub(super) fn write_queue_report(queue_table: &QueueTableState, path: PathBuf, tasks: &mut Tasks) {
    let (queue, worker) = (queue_table.queue.clone(), queue_table.worker.clone());
    let options = check::Options { thumbnails: Format::QueuePage.thumbnails(), ..queue_table.options() };
    tasks.start(Kind::Output("Reporting"), move |job| {
        let items = &queue.items;
        let checker = || {
            let mut checker = Checker::new(&options, worker.as_ref(), None);
            move |item: usize| checker.check(&items[item].inputs(), job)
        };
        let title = queue.folder.file_name().unwrap_or_default().to_string_lossy();
        write_page(Format::QueuePage, &path, &title, options.profile.as_deref(), job, |page| {
            check::in_order(items.len(), job, checker, |item, mut checked| {
                checked.report.recording.clone_from(&items[item].name);
                page.add(&checked, queue.ruling(item))
            })
        })
    });
}

fn write_page(
    format: Format,
    path: &Path,
    title: &str,
    profile: Option<&Profile>,
    job: &Job,
    fill: impl FnOnce(&mut Writer) -> std::io::Result<()>,
) -> Outcome {
    let profile = profile.map(Profile::to_text);
    match Writer::new(format, path).map(|mut page| (fill(&mut page), page)) {
        _ if job.is_cancelled() => Outcome::Cancelled,
        Ok((Ok(()), page)) => {
            page.finish(title, profile.as_deref()).map_or_else(Outcome::failed, |()| Outcome::written(path))
        }
        Ok((failure, _)) => Outcome::of_write(path, failure),
        Err(error) => Outcome::failed(error),
    }
}

/// What became of the segments of an export.
#[derive(Default)]
struct Tally {
    written: usize,
    kept: usize,
    notes: Vec<String>,
    failed: Vec<String>,
}

impl Tally {
    fn add(&mut self, name: &str, outcome: export::Outcome) {
        match outcome {
            export::Outcome::Written(notes) => {
                self.written += 1;
                self.notes.extend(notes.into_iter().map(|note| format!("{name}/{note}")));
            }
            export::Outcome::Kept => self.kept += 1,
            export::Outcome::Failed(cause) => self.fail(cause),
        }
    }

    fn fail(&mut self, cause: impl std::fmt::Display) {
        self.failed.push(format!("Not exported: {cause}"));
    }

    fn outcome(mut self, ended: Result<(), ExportError>, folder: &Path, job: &Job) -> Outcome {
        if let Some(error) = ended.err().filter(|_| !job.is_cancelled()) {
            self.fail(error);
        }
        let start = if job.is_cancelled() { "Cancelled, with " } else { "" };
        let rest = if self.kept > 0 { format!("; {} there already", self.kept) } else { String::new() };
        let summary = format!(
            "{start}{} exported and checked in {}{rest}",
            wording::plural(self.written, "segment"),
            folder.display()
        );
        let summary = (self.written + self.kept > 0 || self.failed.is_empty()).then_some(summary);
        Outcome::Messages { done: summary.into_iter().chain(self.notes).collect(), failed: self.failed }
    }
}

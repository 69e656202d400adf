//! What the window writes besides its project. Each works on a snapshot, so that the review goes on meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::check::{self, Checked, Format, Writer};
use hyperframes_engine::export::{self, ExportError, Options, SegmentPlan};
use hyperframes_engine::profile::Profile;
use hyperframes_engine::read::Content;
use hyperframes_engine::review::{Clip, SpanSet, list};
use hyperframes_engine::{Job, output, queue};
use hyperframes_model::{Span, StreamKind};

use super::errand::{Kind, Outcome};
use super::{Action, Dialog, Edit, Purpose, Session, picking};
use crate::wording;

#[derive(Clone, Debug, PartialEq)]
pub struct ExportOrder {
    pub clips: Vec<Clip>,
    pub options: Options,
    pub folder: PathBuf,
}

impl Session {
    /// The folder that has the recording's name, or else its project or its first file.
    fn home(&self) -> PathBuf {
        let recording = self.recording();
        let first = recording.sources().first().map(|source| source.file.identity.to_path_buf()).unwrap_or_default();
        let folder = first.ancestors().find(|above| above.ends_with(recording.name())).map(Path::to_owned);
        folder.or(self.saving.file.as_ref().map(|file| file.path.clone())).unwrap_or(first)
    }

    /// A project goes into its recording's folder, to move with it. All else goes beside, to be no part of it.
    pub fn suggestion(&self, purpose: &Purpose) -> PathBuf {
        let home = self.home();
        let name =
            if home.is_dir() { home.file_name() } else { home.file_stem() }.unwrap_or_default().display().to_string();
        let queue = self.roster.as_ref().map(|roster| roster.queue.folder.clone()).unwrap_or_default();
        let beside_queue =
            |ending: &str| queue.with_file_name(format!("{}{ending}", queue.file_name().unwrap_or_default().display()));
        // In a queue's folder, it would be one more recording.
        let beside = |ending: &str| match self.queue_item() {
            Some(_) if ending == "-export" => beside_queue(ending),
            Some(_) => beside_queue(&format!("-{name}{ending}")),
            None => home.with_file_name(format!("{name}{ending}")),
        };
        let seconds = |time: hyperframes_model::Time| format!("{:.3}", time.since_zero().as_seconds_f64());
        match purpose {
            Purpose::SaveProject if let Some(file) = &self.saving.file => file.path.clone(),
            Purpose::SaveProject if home.is_dir() => home.join(format!("{name}.ron")),
            Purpose::SaveProject => beside(".ron"),
            Purpose::WriteList | Purpose::ReadList => beside("-segments.csv"),
            Purpose::Picture => beside(&format!("-{}.png", seconds(self.playhead()))),
            Purpose::PreviewClip => {
                beside(&format!("-{}-{}.mp4", seconds(self.previewed().start), seconds(self.previewed().end)))
            }
            Purpose::Relink(old) => old.to_path_buf(),
            Purpose::Report => beside("-report.html"),
            Purpose::UseProfile | Purpose::SaveProfile(_) => {
                self.profile().map_or(home.with_file_name(queue::PROFILE), |(path, _)| path.clone())
            }
            Purpose::OpenQueue => self.preferences.queue.clone().unwrap_or_default(),
            Purpose::QueueReport => beside_queue("-report.html"),
            Purpose::QueueExport { .. } => beside_queue("-export"),
            Purpose::ExportFolder => self.export_folder.clone().unwrap_or_else(|| beside("-export")),
        }
    }

    /// From In to Out, or else the selected segment, or else what the lanes show.
    fn previewed(&self) -> Span {
        self.marked_span().or(self.reviewing.selection().map(|(_, clip)| clip.span)).unwrap_or(self.view.span())
    }

    pub(super) fn ask_for(&mut self, purpose: Purpose) {
        let can_be_done = match purpose {
            Purpose::OpenQueue | Purpose::UseProfile | Purpose::SaveProfile(_) => true,
            Purpose::QueueReport | Purpose::QueueExport { .. } => self.roster.is_some(),
            _ => !self.is_empty(),
        };
        if can_be_done {
            let suggestion = self.suggestion(&purpose);
            self.start_errand(Kind::FileDialog, move |_| picking::path(purpose, &suggestion));
        }
    }

    pub(super) fn use_path(&mut self, purpose: Purpose, path: &Path, may_replace: bool, now: Instant) {
        let (path, recording) = (purpose.completed(path), Arc::clone(self.document.recording()));
        let writes = purpose.extension().is_some();
        match purpose {
            _ if writes && recording.holds(&path) => {
                self.problems.push(format!("{}: it is a source, and those are never written to", path.display()))
            }
            Purpose::SaveProject => self.save_to(&path, may_replace, now),
            _ if writes && !may_replace && path.exists() => {
                let reason = format!("{}: there is already a file of that name", path.display());
                self.dialog = Some(Dialog::Replace { purpose, path, reason });
            }
            Purpose::WriteList => {
                let (clips, findings) = (self.reviewing.clips.clone(), Arc::clone(self.document.findings()));
                self.start_errand(Kind::Brief, move |_| {
                    let name_of = |stream| recording.stream(stream).stream.id();
                    told(&path, output::write_whole(&path, |out| list::write(out, &clips, &findings, name_of)))
                });
            }
            Purpose::ReadList => self.start_errand(Kind::Brief, move |_| {
                list::read(&path, recording.timeline().span())
                    .map_or_else(Outcome::failed, |clips| Outcome::Done(Edit::Add(clips).into()))
            }),
            Purpose::Picture => self.write_picture(path),
            Purpose::PreviewClip => {
                let (span, audible) = (self.previewed(), self.audible);
                self.start_errand(Kind::Long("Encoding"), move |job| {
                    match export::preview(&recording, span, audible, &path, may_replace, job) {
                        Ok(()) => Outcome::written(&path),
                        Err(ExportError::Cancelled) => Outcome::Cancelled,
                        Err(error) => Outcome::failed(error),
                    }
                });
            }
            Purpose::Relink(old) => self.document.relink(old, path),
            Purpose::Report if self.awaits_analysis() && self.recording().request().profile.is_some() => {
                self.problems.push("No report yet: the analysis of the signals has not finished".to_owned())
            }
            Purpose::Report => self.write_report(path),
            Purpose::OpenQueue => {
                self.open_queue(&path);
                self.preferences.queue = path.canonicalize().ok().filter(|path| path.to_str().is_some());
            }
            Purpose::QueueReport => self.write_queue_report(path, now),
            Purpose::QueueExport { has_clip_time } => self.export_queue(path, has_clip_time, now),
            Purpose::UseProfile => self.use_profile(Some(&path)),
            Purpose::SaveProfile(text) => match Profile::write(&path, &text, may_replace) {
                Ok(()) => self.use_profile(Some(&path)),
                Err(error) => self.problems.push(error.to_string()),
            },
            Purpose::ExportFolder => (self.export_folder, self.dialog) = (Some(path), Some(Dialog::Export)),
        }
    }

    /// Of the enlarged camera, or else the lead, or else the first.
    fn write_picture(&mut self, path: PathBuf) {
        let recording = self.recording();
        let mut cameras =
            self.enlarged.into_iter().chain([self.lead, 0]).filter_map(|index| recording.streams().nth(index));
        let shown = cameras.find(|each| each.stream.kind() == StreamKind::Video).and_then(|each| match each.content {
            Content::Video(track) => {
                Some((Arc::clone(track), each.stream.frame_at(self.playhead())?, Arc::clone(&each.source.file.path)))
            }
            _ => None,
        });
        let Some((track, frame, file)) = shown else {
            return self.problems.push(format!("There is no picture at {}", self.playhead()));
        };
        self.start_errand(Kind::Brief, move |_| match output::still(&track, frame) {
            Ok(picture) => told(&path, output::write_png(&path, &picture)),
            Err(error) => Outcome::failed(format!("{}: {error}", file.display())),
        });
    }

    pub(super) fn export(&mut self, ExportOrder { clips, options, folder }: ExportOrder) {
        let (recording, rejected) =
            (Arc::clone(self.document.recording()), SpanSet::of_rejections(&self.reviewing.clips));
        let (settings, review) = (self.cutting.settings.clone(), self.reviewing.review.clone());
        self.export_folder = Some(folder.clone());
        self.start_errand(Kind::Long("Exporting"), move |job| {
            let subject = export::Subject {
                recording: &recording,
                findings: recording.findings(),
                settings: &settings,
                review: &review,
            };
            let mut tally = Tally::default();
            let report = |plan: &SegmentPlan, _, outcome| tally.add(&plan.name, outcome);
            let ended = export::plan(&recording, &clips, &rejected, &options)
                .and_then(|plans| export::run(subject, &plans, &options, &folder, job, report));
            if let Err(ExportError::Failed(cause)) = ended {
                tally.add("", export::Outcome::Failed(cause));
            }
            tally.outcome(&folder, job)
        });
    }

    pub(super) fn plan_queue_export(&mut self, now: Instant) {
        self.save_queue_item(now);
        let Some((queue, options)) = self.roster.as_ref().map(|roster| (roster.queue.clone(), roster.options())) else {
            return;
        };
        self.start_errand(Kind::Long("Planning"), move |job| {
            let shown = Action::ShowDialog(Some(Dialog::Shipments(queue.shipments(&options, job).into())));
            if job.is_cancelled() { Outcome::Cancelled } else { Outcome::Done(shown) }
        });
    }

    fn export_queue(&mut self, folder: PathBuf, has_clip_time: bool, now: Instant) {
        self.save_queue_item(now);
        let Some((queue, options)) = self.roster.as_ref().map(|roster| (roster.queue.clone(), roster.options())) else {
            return;
        };
        self.start_errand(Kind::Long("Exporting"), move |job| {
            let mut tally = Tally::default();
            let choices = Options { has_clip_time, ..Options::default() };
            queue.export_kept(&options, &choices, &folder, job, |name, outcome| tally.add(name, outcome));
            tally.outcome(&folder, job)
        });
    }

    fn write_report(&mut self, path: PathBuf) {
        let (recording, findings) = (Arc::clone(self.document.recording()), Arc::clone(self.document.findings()));
        let (settings, review, name) = (self.cutting.settings.clone(), self.reviewing.review.clone(), self.name());
        let ruling = self.roster.as_ref().and_then(|roster| roster.queue.ruling(roster.open?)).cloned();
        let profile = recording.request().profile.clone();
        let deep = profile.as_ref().is_none_or(|profile| profile.is_deep()) && self.document.is_analysed();
        let options = check::Options {
            profile,
            deep: Some(deep),
            thumbnails: Format::Page.thumbnails(),
            ..check::Options::default()
        };
        self.start_errand(Kind::Long("Reporting"), move |job| {
            let findings = if deep { &findings } else { recording.findings() };
            let subject = export::Subject { recording: &recording, findings, settings: &settings, review: &review };
            write_page(Format::Page, &path, &name, &options, job, |page| {
                page.add(&Checked::new(name.clone(), subject, &options, job), ruling.as_ref())
            })
        });
    }

    fn write_queue_report(&mut self, path: PathBuf, now: Instant) {
        self.save_queue_item(now);
        let Some(roster) = &self.roster else { return };
        let queue = roster.queue.clone();
        let options = check::Options { thumbnails: Format::QueuePage.thumbnails(), ..roster.options() };
        self.start_errand(Kind::Long("Reporting"), move |job| {
            // One check's progress must not pass for that of all.
            let checker = || |item: usize| options.check(&queue.items[item].inputs(), &job.part(0.0, 0.0));
            let title = queue.folder.file_name().unwrap_or_default().to_string_lossy();
            write_page(Format::QueuePage, &path, &title, &options, job, |page| {
                check::in_order(queue.items.len(), job, checker, |item, mut checked| {
                    checked.report.recording.clone_from(&queue.items[item].name);
                    page.add(&checked, queue.ruling(item))
                })
            })
        });
    }
}

fn write_page(
    format: Format,
    path: &Path,
    title: &str,
    options: &check::Options,
    job: &Job,
    fill: impl FnOnce(&mut Writer) -> std::io::Result<()>,
) -> Outcome {
    let profile = options.profile.as_ref().map(|profile| profile.to_text());
    match Writer::new(format, path).map(|mut page| (fill(&mut page), page)) {
        _ if job.is_cancelled() => Outcome::Cancelled,
        Ok((Ok(()), page)) => {
            page.finish(title, profile.as_deref()).map_or_else(Outcome::failed, |()| Outcome::written(path))
        }
        Ok((failure, _)) => told(path, failure),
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
            export::Outcome::Failed(cause) => self.failed.push(format!("Not exported: {cause}")),
        }
    }

    fn outcome(self, folder: &Path, job: &Job) -> Outcome {
        let (start, rest) = (
            if job.is_cancelled() { "Cancelled, with " } else { "" },
            if self.kept > 0 { format!("; {} there already", self.kept) } else { String::new() },
        );
        let summary = format!(
            "{start}{} exported and checked in {}{rest}",
            wording::plural(self.written, "segment"),
            folder.display()
        );
        let summary = (self.written + self.kept > 0 || self.failed.is_empty()).then_some(summary);
        Outcome::Told { done: summary.into_iter().chain(self.notes).collect(), failed: self.failed }
    }
}

fn told(path: &Path, result: std::io::Result<()>) -> Outcome {
    result.map_or_else(|error| Outcome::failed(format!("{}: {error}", path.display())), |()| Outcome::written(path))
}

impl From<ExportOrder> for Action {
    fn from(order: ExportOrder) -> Self {
        Self::Export(Box::new(order))
    }
}

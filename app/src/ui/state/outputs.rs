//! What the window writes besides its project. Each works on a snapshot, so that the review goes on meanwhile.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::export::{self, ExportError, Options, SegmentPlan};
use hyperframes_engine::output;
use hyperframes_engine::read::Content;
use hyperframes_engine::review::{Clip, list};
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
        let beside = |ending: &str| home.with_file_name(format!("{name}{ending}"));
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
            Purpose::ExportFolder => self.export_folder.clone().unwrap_or_else(|| beside("-export")),
        }
    }

    /// From In to Out, or else the selected segment, or else what the lanes show.
    fn previewed(&self) -> Span {
        self.marked_span().or(self.reviewing.selection().map(|(_, clip)| clip.span)).unwrap_or(self.view.span())
    }

    pub(super) fn ask_for(&mut self, purpose: Purpose) {
        if !self.is_empty() {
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
                    match export::preview(&recording, span, audible, &path, job) {
                        Ok(()) => Outcome::written(&path),
                        Err(ExportError::Cancelled) => Outcome::Cancelled,
                        Err(error) => Outcome::failed(error),
                    }
                });
            }
            Purpose::Relink(old) => self.document.relink(old, path),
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
        let (recording, findings) = (Arc::clone(self.document.recording()), Arc::clone(self.document.findings()));
        let (settings, review) = (self.cutting.settings.clone(), self.reviewing.review.clone());
        self.export_folder = Some(folder.clone());
        self.start_errand(Kind::Long("Exporting"), move |job| {
            let subject =
                export::Subject { recording: &recording, findings: &findings, settings: &settings, review: &review };
            let (mut written, mut kept, mut notes, mut failed) = (0, 0, Vec::new(), Vec::new());
            let report = |plan: &SegmentPlan, _, outcome| match outcome {
                export::Outcome::Written(own) => {
                    written += 1;
                    notes.extend(own.into_iter().map(|note| format!("{}/{note}", plan.name)));
                }
                export::Outcome::Kept => kept += 1,
                export::Outcome::Failed(cause) => failed.push(format!("Not exported: {cause}")),
            };
            let ended = export::plan(&recording, &clips, &options)
                .and_then(|plans| export::run(subject, &plans, &options, &folder, job, report));
            let rest = if kept > 0 { format!("; {kept} there already") } else { String::new() };
            let summary =
                format!("{} exported and checked in {}{rest}", wording::plural(written, "segment"), folder.display());
            let summary = match ended {
                Err(ExportError::Cancelled) => Some(format!("Cancelled, with {summary}")),
                Err(error) => {
                    failed.push(format!("Not exported: {error}"));
                    None
                }
                Ok(()) => (written + kept > 0).then_some(summary),
            };
            Outcome::Told { done: summary.into_iter().chain(notes).collect(), failed }
        });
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

//! Where the window suggests that a file goes, and what it does with the path that is chosen.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::review::queue;
use hyperframes_engine::schema::pipeline::PipelineFile;
use hyperframes_engine::schema::profile::Profile;
use hyperframes_model::Span;

use super::tasks::Kind;
use super::{Dialog, Purpose, Session, file_dialog, outputs};

impl Session {
    /// The folder that has the recording's name, or else its project or its first file.
    fn home(&self) -> PathBuf {
        if self.has_unkept_spool() {
            return dirs::home_dir().unwrap_or_default().join("live");
        }
        let recording = self.recording();
        let first = recording.sources().first().map(|source| source.file.identity.to_path_buf()).unwrap_or_default();
        let folder = first.ancestors().find(|above| above.ends_with(recording.name())).map(Path::to_owned);
        folder.or(self.saving.file.as_ref().map(|file| file.path.clone())).unwrap_or(first)
    }

    /// A project goes into its recording's folder, so that it moves with it. Other files go beside that folder, so that
    /// they are not read as part of the recording.
    pub fn suggestion(&self, purpose: &Purpose) -> PathBuf {
        let home = self.home();
        let name =
            if home.is_dir() { home.file_name() } else { home.file_stem() }.unwrap_or_default().display().to_string();
        let queue = self.queue_table.as_ref().map(|queue_table| queue_table.queue.folder.clone()).unwrap_or_default();
        let beside_queue =
            |ending: &str| queue.with_file_name(format!("{}{ending}", queue.file_name().unwrap_or_default().display()));
        // A file in a queue's folder would be taken for one more recording, so it goes beside the queue.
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
            Purpose::WriteList(format) => beside(&format!("-segments.{}", format.extension())),
            Purpose::ReadList => beside("-segments.csv"),
            Purpose::Table(..) => purpose.completed(&beside("-table")),
            Purpose::JoinedClip => beside("-kept.mp4"),
            Purpose::Episodes { of_queue: true } => beside_queue("-lerobot"),
            Purpose::Episodes { of_queue: false } => beside("-lerobot"),
            Purpose::WriteAnnotations => beside("-annotations.csv"),
            Purpose::Beside { .. } | Purpose::KeepSpool(_) => home.clone(),
            Purpose::ReadPipeline | Purpose::WritePipeline => beside("-pipeline.ron"),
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
            Purpose::QueueList => beside_queue("-list.csv"),
            Purpose::QueueExport { .. } => beside_queue("-export"),
            Purpose::ExportFolder => self.outputs.export_folder.clone().unwrap_or_else(|| beside("-export")),
        }
    }

    /// From In to Out, or else the selected segment, or else what the lanes show.
    fn previewed(&self) -> Span {
        self.marked_span()
            .or(self.reviewing.selection().map(|(_, clip)| clip.span))
            .unwrap_or(self.playback.view.span())
    }

    pub(super) fn ask_for(&mut self, purpose: Purpose) {
        let can_be_done = match purpose {
            Purpose::OpenQueue | Purpose::UseProfile | Purpose::SaveProfile(_) => true,
            Purpose::QueueReport
            | Purpose::QueueList
            | Purpose::QueueExport { .. }
            | Purpose::Episodes { of_queue: true } => self.queue_table.is_some(),
            _ => !self.is_empty(),
        };
        if can_be_done {
            let suggestion = self.suggestion(&purpose);
            self.tasks.start(Kind::FileDialog, move |_| file_dialog::path(purpose, &suggestion));
        }
    }

    pub(super) fn use_path(&mut self, purpose: Purpose, path: &Path, may_replace: bool, now: Instant) {
        let path = purpose.completed(path);
        let recording = Arc::clone(self.document.recording());
        let writes = purpose.extension().is_some();
        match purpose {
            _ if writes && recording.holds(&path) => {
                self.notices.problem(format!("{}: it is a source, and those are never written to", path.display()))
            }
            Purpose::SaveProject => self.save_to(&path, may_replace, now),
            _ if writes && !may_replace && path.exists() => {
                let reason = format!("{}: there is already a file of that name", path.display());
                self.panes.dialog = Some(Dialog::Replace { purpose, path, reason });
            }
            Purpose::WriteList(format) => self.write_marks(format, path),
            Purpose::Table(options, _) => self.write_table(options, path, may_replace),
            Purpose::JoinedClip => self.write_joined(path, may_replace),
            Purpose::Episodes { of_queue } => self.write_episodes(of_queue, path, now),
            Purpose::WriteAnnotations => {
                outputs::write_annotations(self.reviewing.annotations.clone(), path, &mut self.tasks)
            }
            Purpose::Beside { .. } => self.lay_beside(path),
            Purpose::ReadList => self.read_marks(path),
            Purpose::Picture => {
                let camera = self.lead_camera().map(|each| recording.stream(each.index));
                if camera
                    .and_then(|camera| outputs::write_picture(camera, self.playhead(), path, &mut self.tasks))
                    .is_none()
                {
                    self.notices.problem(format!("There is no picture at {}", self.playhead()));
                }
            }
            Purpose::PreviewClip => {
                let span = self.previewed();
                let audible = self.playback.heard().first().map(|voice| voice.stream);
                outputs::write_preview(recording, span, audible, path, may_replace, &mut self.tasks);
            }
            Purpose::Relink(old) => self.document.relink(old, path),
            Purpose::Report if self.awaits_analysis() && recording.request().profile.is_some() => {
                self.notices.problem("No report yet: the analysis of the signals has not finished")
            }
            Purpose::Report => {
                let ruling = self
                    .queue_table
                    .as_ref()
                    .and_then(|queue_table| queue_table.queue.ruling(queue_table.open?))
                    .cloned();
                let snapshot = self.judged_snapshot(recording.request().profile.as_deref());
                outputs::write_report(self.name(), snapshot, ruling, path, &mut self.tasks);
            }
            Purpose::OpenQueue => {
                self.open_queue(&path);
                self.preferences.queue = dunce::canonicalize(path).ok().filter(|path| path.to_str().is_some());
            }
            Purpose::QueueReport | Purpose::QueueList | Purpose::QueueExport { .. } => {
                self.save_queue_item(now);
                match (&self.queue_table, purpose) {
                    (Some(queue_table), Purpose::QueueExport { has_clip_time }) => {
                        outputs::export_queue(queue_table, path, has_clip_time, &mut self.tasks)
                    }
                    (Some(queue_table), Purpose::QueueList) => {
                        outputs::write_queue_list(queue_table, path, &mut self.tasks)
                    }
                    (Some(queue_table), _) => outputs::write_queue_report(queue_table, path, &mut self.tasks),
                    (None, _) => {}
                }
            }
            Purpose::KeepSpool(next) => self.keep_spool(path, next),
            Purpose::ReadPipeline => match PipelineFile::read(&path) {
                Ok(pipeline) => self.arrange(super::Arrange::SetPipeline(Some(pipeline)), now),
                Err(error) => self.notices.problem(error),
            },
            Purpose::WritePipeline => {
                let text = self.arranging.workspace.pipeline.as_ref().map(PipelineFile::to_text);
                outputs::write_text(text.unwrap_or_default(), path, &mut self.tasks);
            }
            Purpose::UseProfile => self.use_profile(Some(&path), now),
            Purpose::SaveProfile(text) => match Profile::write(&path, &text, may_replace) {
                Ok(()) => self.use_profile(Some(&path), now),
                Err(error) => self.notices.problem(error),
            },
            Purpose::ExportFolder => {
                self.outputs.export_folder = Some(path);
                self.panes.dialog = Some(Dialog::Export);
            }
        }
    }
}

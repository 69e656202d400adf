//! The project's file, its autosave, and the guard that keeps unsaved work from being lost.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use egui::ViewportCommand;
use hyperframes_engine::Places;
use hyperframes_engine::project::{Autosave, Orphan, Project, SaveError, Saved};
use hyperframes_engine::read::ImportOptions;
use hyperframes_engine::review::Review;
use hyperframes_engine::settings::Settings;

use super::errand::Kind;
use super::reviewing::Reviewing;
use super::{Action, Dialog, Purpose, Queueing, Session, Tab};
use crate::ui::TITLE;

/// What must not be lost. Until there is a project's file, looking around and tuning are no work to keep.
#[derive(Default, PartialEq)]
struct Work {
    review: Review,
    places: Places,
    settings: Option<Settings>,
    left_out: Vec<Arc<Path>>,
    sources: Vec<Vec<(Arc<Path>, Option<ImportOptions>)>>,
}

#[derive(Default)]
pub struct Saving {
    pub file: Option<Saved>,
    pub is_unsaved: bool,
    /// Unsaved work that earlier windows left.
    pub orphans: Vec<Orphan>,
    /// A project that lies in the folder that was opened in its place.
    pub nearby: Option<std::path::PathBuf>,
    /// `None` for recovered work, which is in no project yet.
    saved_work: Option<Work>,
    recovered_from: Option<PathBuf>,
    autosave: Option<Autosave>,
    /// What the user was about to do, when asked to save.
    pub(super) after_save: Option<Action>,
    may_quit: bool,
    /// Whether the last attempt to save did not, so that the user must be able to leave without.
    has_failed: bool,
}

impl Saving {
    pub(super) fn new(autosave: Option<Autosave>) -> Self {
        Self { autosave, saved_work: Some(Work::default()), ..Self::default() }
    }
}

/// A dataset's episodes, and an export's segments, are recordings of their own.
pub(super) fn is_queue(inputs: &[std::path::PathBuf]) -> bool {
    matches!(inputs, [only] if hyperframes_engine::read::is_dataset(only) || hyperframes_engine::export::is_folder_of_segments(only))
}

impl Session {
    fn work(&self) -> Work {
        let (recording, has_file) = (self.recording(), self.saving.file.is_some());
        let mut places = recording.places().clone();
        places.retain(|_, place| has_file || place.basis.is_correction());
        let sources = recording.sources().iter().filter(|_| has_file);
        Work {
            review: self.reviewing.review.clone(),
            places,
            left_out: if has_file || self.queue_item().is_some() {
                recording.request().removed().to_vec()
            } else {
                Vec::new()
            },
            settings: has_file.then(|| self.cutting.settings.clone()),
            sources: sources
                .map(|source| {
                    source
                        .file
                        .paths()
                        .map(|path| (Arc::clone(path), source.table().map(|table| table.applied.clone())))
                        .collect()
                })
                .collect(),
        }
    }

    fn project(&self) -> Project {
        let (settings, review) = (self.cutting.settings.clone(), self.reviewing.review.clone());
        Project {
            settings,
            review,
            saved: self.saving.file.clone(),
            recovered_from: self.saving.recovered_from.clone(),
        }
    }

    /// For a recording that replaces the last. Nothing that was set for that one carries over.
    pub(super) fn adopt_project(&mut self, Project { settings, review, saved, recovered_from }: Project) {
        self.cutting.settings = settings;
        self.tab = if review.segments.is_empty() { Tab::Findings } else { Tab::Segments };
        self.reviewing = Reviewing::new(review, self.reviewing.revision);
        self.reviewing.lay_out(self.document.recording());
        self.saving.orphans.retain(|orphan| Some(&orphan.path) != recovered_from.as_ref());
        (self.saving.file, self.saving.recovered_from) = (saved, recovered_from);
        let nearby =
            self.recording().refusals().iter().find(|each| each.holds == hyperframes_engine::read::Holds::Project);
        self.saving.nearby = nearby
            .filter(|_| self.saving.file.is_none() && self.saving.recovered_from.is_none())
            .map(|each| each.file.path.to_path_buf());
        self.saving.saved_work = self.saving.recovered_from.is_none().then(|| self.work());
        self.note_as_recent();
    }

    /// After any change to what a project holds.
    pub(super) fn note_change(&mut self) {
        self.saving.is_unsaved = self.saving.saved_work.as_ref() != Some(&self.work());
        if let Some(autosave) = &self.saving.autosave {
            autosave.keep(self.saving.is_unsaved.then(|| (Arc::clone(self.document.recording()), self.project())));
        }
        let title = if self.is_empty() {
            TITLE.to_owned()
        } else {
            format!("{}{} - {TITLE}", self.name(), if self.saving.is_unsaved { "*" } else { "" })
        };
        self.ctx.send_viewport_cmd(ViewportCommand::Title(title));
    }

    pub(super) fn poll_autosave(&mut self) {
        let (orphans, problem) = self.saving.autosave.as_ref().map(Autosave::take_news).unwrap_or_default();
        self.saving.orphans.extend(orphans);
        self.problems.extend(problem);
    }

    /// That of its project, or else of its recording.
    pub fn name(&self) -> String {
        let stem = self.saving.file.as_ref().and_then(|file| file.path.file_stem());
        stem.map_or(self.recording().name().to_owned(), |stem| stem.to_string_lossy().into_owned())
    }

    pub(super) fn save(&mut self, now: Instant) {
        match self.saving.file.as_ref().map(|file| &file.path).or(self.queue_item().map(|item| &item.project)).cloned()
        {
            _ if self.is_empty() || self.is_changing_item() => {}
            Some(path) => self.save_to(&path, false, now),
            None => self.ask_for(Purpose::SaveProject),
        }
    }

    /// It writes on the window's thread, so that whatever the user does next finds the work saved.
    pub(super) fn save_to(&mut self, path: &Path, may_replace: bool, now: Instant) {
        let result = self.project().save(self.recording(), path, may_replace);
        self.saving.has_failed = result.is_err();
        match result {
            Ok(saved) => {
                self.saving.file = Some(saved);
                self.saving.saved_work = Some(self.work());
                self.note_change();
                self.note_as_recent();
                self.hint(format!("Saved {}", path.display()), now);
                if let Some(roster) = &mut self.roster {
                    roster.check(roster.open.into_iter().collect(), &self.wake);
                }
                self.saving.after_save.take().inspect(|action| self.apply(action.clone(), now));
            }
            Err(error @ (SaveError::Exists(_) | SaveError::ChangedElsewhere(_))) => {
                self.dialog = Some(Dialog::Replace {
                    purpose: Purpose::SaveProject,
                    path: path.to_owned(),
                    reason: error.to_string(),
                });
            }
            Err(SaveError::Failed(error)) => {
                self.saving.after_save = None;
                self.problems.push(format!("Not saved: {error}"));
            }
        }
    }

    /// The label of the output that is under way, such as `Exporting`.
    pub fn writing(&self) -> Option<&'static str> {
        self.errands.iter().find_map(|errand| match errand.kind {
            Kind::Long(label) if label != super::SYNCING => Some(label),
            _ => None,
        })
    }

    /// Opens, closes or quits, but asks first if work would be lost. In a queue, work is saved unasked.
    pub(super) fn leave_if_safe(&mut self, action: Action, now: Instant) {
        let is_unsaved = self.saving.is_unsaved && !self.is_changing_item();
        if is_unsaved && self.queue_item().is_some() && !self.saving.has_failed {
            self.apply(Action::SaveAnd(Box::new(action)), now);
        } else if is_unsaved || action == Action::Quit && self.writing().is_some() {
            self.dialog = Some(Dialog::Unsaved(Box::new(action)));
        } else {
            self.leave(action, now);
        }
    }

    pub(super) fn leave(&mut self, action: Action, now: Instant) {
        self.note_as_recent();
        (self.problems, self.reports, self.saving.nearby) = Default::default();
        self.saving.has_failed = false;
        match action {
            Action::Queue(Queueing::Open(item)) => self.open_item(item),
            Action::Open(inputs) if is_queue(&inputs) => self.open_queue(&inputs[0]),
            Action::Open(inputs) => {
                self.first_move = None;
                self.roster.iter_mut().for_each(|roster| (roster.open, roster.is_shown) = (None, false));
                self.document.open(self.check_options().request(&inputs));
            }
            Action::Close => {
                self.roster.iter_mut().for_each(|roster| (roster.open, roster.is_shown) = (None, true));
                self.close(now);
            }
            _ => {
                self.saving.may_quit = true;
                self.saving.autosave.as_ref().inspect(|autosave| autosave.keep(None));
                self.ctx.send_viewport_cmd(ViewportCommand::Close);
            }
        }
    }

    pub(super) fn close(&mut self, now: Instant) {
        let before = Arc::clone(self.document.recording());
        self.document.close();
        self.adopt_project(Project::default());
        self.adopt_recording(&before, now);
    }

    /// The window's own close button is one more way to quit.
    pub(super) fn guard_closing(&mut self, now: Instant) {
        let is_asked = self.ctx.input(|input| input.viewport().close_requested());
        if is_asked && !self.saving.may_quit && (self.saving.is_unsaved || self.writing().is_some()) {
            self.ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.ctx.send_viewport_cmd(ViewportCommand::Minimized(false));
            self.leave_if_safe(Action::Quit, now);
        }
    }

    /// The last thing that a window does.
    pub fn finish(&mut self) {
        self.note_as_recent();
        self.errands.drain(..).for_each(super::errand::Errand::stop);
        self.saving.autosave.as_ref().inspect(|autosave| autosave.finish());
    }

    fn note_as_recent(&mut self) {
        // A queue would crowd out all else.
        if self.queue_item().is_some() {
            return drop(self.preferences.save());
        }
        let project = self.saving.file.as_ref().map(|file| vec![file.path.clone()]);
        let place = project
            .as_ref()
            .filter(|_| self.view.span().length().as_nanos() > 0)
            .map(|_| (self.playhead(), self.view.span()));
        self.preferences.note_recent(&project.unwrap_or_else(|| self.recording().request().inputs.clone()), place);
        // A list of recent files is not worth a complaint.
        self.preferences.save().ok();
    }
}

//! The project's file, its autosave, and the guard that keeps unsaved work from being lost.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::document::{Autosave, Orphan};
use hyperframes_engine::formats::{ImportChoices, ImportOptions, SkipReason, StreamChoices, registry};
use hyperframes_engine::recording::{Alignments, outputs};
use hyperframes_engine::review::Review;
use hyperframes_engine::review::project::{Project, SaveError, Saved};
use hyperframes_engine::schema::settings::Settings;
use hyperframes_engine::schema::workspace::{Pane, Workspace};
use hyperframes_model::Delta;

use super::reviewing::Reviewing;
use super::{Action, Dialog, Effect, Notices, Purpose, Queueing, Session, Start};

/// What must not be lost. Until there is a project's file, looking around and tuning are no work to keep.
#[derive(Default, PartialEq)]
struct Work {
    review: Review,
    places: Alignments,
    shifts: Vec<(String, Delta)>,
    settings: Option<Settings>,
    workspace: Option<Workspace>,
    left_out: Vec<Arc<Path>>,
    /// The roles and derived streams, and the patterns of what is left out by name.
    streams: Option<(StreamChoices, Vec<String>)>,
    sources: Vec<Vec<(Arc<Path>, Option<ImportOptions>)>>,
}

#[derive(Default)]
pub struct Saving {
    pub file: Option<Saved>,
    pub is_unsaved: bool,
    /// Unsaved work that earlier windows left.
    pub orphans: Vec<Orphan>,
    /// A project that lies in the opened folder, and was not opened itself.
    pub nearby: Option<PathBuf>,
    /// `None` for recovered work, which is in no project yet.
    saved_work: Option<Work>,
    recovered_from: Option<PathBuf>,
    autosave: Option<Autosave>,
    /// What the user was about to do, when asked to save.
    pub(super) after_save: Option<Action>,
    may_quit: bool,
    /// Whether the last attempt to save failed. The user must then be able to leave without saving.
    has_failed: bool,
}

impl Saving {
    pub(super) fn new(autosave: Option<Autosave>) -> Self {
        Self { autosave, saved_work: Some(Work::default()), ..Self::default() }
    }

    pub(super) fn project(&self, settings: &Settings, review: &Review, workspace: &Workspace) -> Project {
        Project {
            settings: settings.clone(),
            review: review.clone(),
            workspace: Some(workspace.clone()),
            saved: self.file.clone(),
            recovered_from: self.recovered_from.clone(),
        }
    }

    pub(super) fn poll(&mut self, notices: &mut Notices) {
        let (orphans, problem) = self.autosave.as_ref().map(Autosave::take_events).unwrap_or_default();
        self.orphans.extend(orphans);
        if let Some(problem) = problem {
            notices.problem(problem);
        }
    }

    pub(super) fn discard_orphan(&mut self, path: &Path) {
        Orphan::discard(path);
        self.orphans.retain(|orphan| orphan.path != path);
    }
}

/// A dataset's episodes, and an export's segments, are recordings of their own.
pub(super) fn is_queue(inputs: &[PathBuf]) -> bool {
    matches!(inputs, [only] if registry::episodes(only).is_some() || outputs::is_folder_of_segments(only))
}

impl Session {
    fn work(&self) -> Work {
        let recording = self.recording();
        let has_file = self.saving.file.is_some();
        let mut places = recording.places().clone();
        places.retain(|_, place| has_file || place.basis.is_correction());
        let mut review = self.reviewing.review.clone();
        if self.own_profile().is_some_and(|profile| profile.tiers == review.tiers) {
            review.tiers.clear();
        }
        let sources = recording.sources().iter().filter(|_| has_file);
        let request = recording.request();
        let keeps_choices = has_file || self.queue_item().is_some();
        Work {
            review,
            places,
            shifts: request.streams().shifts,
            left_out: if keeps_choices { request.removed().to_vec() } else { Vec::new() },
            streams: keeps_choices.then(|| (request.streams(), request.choices.excluded.clone())),
            // Turning to another tab or layout is only looking.
            workspace: has_file.then(|| Workspace {
                layout: String::new(),
                front: Vec::new(),
                time: None,
                ..self.arranging.workspace.clone()
            }),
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

    /// For a recording that replaces the last. Nothing that was set for that one carries over.
    pub(super) fn adopt_project(
        &mut self,
        Project { settings, mut review, workspace, saved, recovered_from }: Project,
    ) {
        self.cutting.settings = settings;
        let profile = self.recording().request().profile.clone();
        self.adopt_workspace(workspace.or_else(|| profile.as_ref()?.workspace.clone()));
        if self.arranging.workspace.front.is_empty() && !review.segments.is_empty() {
            self.arranging.bring_forward(Pane::Segments);
        }
        if review.tiers.is_empty() {
            review.tiers = profile.map(|profile| profile.tiers.clone()).unwrap_or_default();
        }
        self.reviewing = Reviewing::new(review, self.reviewing.revision);
        self.reviewing.lay_out(self.document.recording());
        self.saving.orphans.retain(|orphan| Some(&orphan.path) != recovered_from.as_ref());
        self.saving.file = saved;
        self.saving.recovered_from = recovered_from;
        let nearby = self.recording().skipped_files().iter().find(|each| each.holds == SkipReason::Project);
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
            autosave
                .keep(self.saving.is_unsaved.then(|| (Arc::clone(self.document.recording()), self.snapshot().project)));
        }
        let title = (!self.is_empty()).then(|| self.name() + if self.saving.is_unsaved { "*" } else { "" });
        self.effects.push(Effect::SetTitle(title));
    }

    /// That of its project, or else of its recording.
    pub fn name(&self) -> String {
        let stem = self.saving.file.as_ref().and_then(|file| file.path.file_stem());
        stem.map_or(self.recording().name().to_owned(), |stem| stem.to_string_lossy().into_owned())
    }

    /// `next` is done once the project is saved.
    pub(super) fn save(&mut self, next: Option<Action>, now: Instant) {
        self.saving.after_save = next;
        if self.is_empty() || self.is_changing_item() {
            return;
        }
        let own = self.saving.file.as_ref().map(|file| &file.path);
        match own.or(self.queue_item().map(|item| &item.project)).cloned() {
            Some(path) => self.save_to(&path, false, now),
            None => self.ask_for(Purpose::SaveProject),
        }
    }

    /// It writes on the window's thread, so that whatever the user does next finds the work saved.
    pub(super) fn save_to(&mut self, path: &Path, may_replace: bool, now: Instant) {
        let result = self.snapshot().project.save(self.recording(), path, may_replace);
        self.saving.has_failed = result.is_err();
        match result {
            Ok(saved) => {
                self.saving.file = Some(saved);
                self.saving.saved_work = Some(self.work());
                self.note_change();
                self.note_as_recent();
                self.notices.hint(format!("Saved {}", path.display()), now);
                if let Some(queue_table) = &mut self.queue_table {
                    queue_table.check(queue_table.open.into_iter().collect(), &self.wake);
                }
                if let Some(next) = self.saving.after_save.take() {
                    self.apply(next, now);
                }
            }
            Err(error @ (SaveError::Exists(_) | SaveError::ChangedElsewhere(_))) => {
                self.panes.dialog = Some(Dialog::Replace {
                    purpose: Purpose::SaveProject,
                    path: path.to_owned(),
                    reason: error.to_string(),
                });
            }
            Err(SaveError::Failed(error)) => {
                self.saving.after_save = None;
                self.notices.problem(format!("Not saved: {error}"));
            }
        }
    }

    /// Opens, closes or quits, but asks first if that would end a recording or lose work.
    pub(super) fn leave_if_safe(&mut self, action: Action, now: Instant) {
        if self.is_recording() {
            self.panes.dialog = Some(Dialog::Recording(Box::new(action)));
        } else {
            self.leave_if_saved(action, now);
        }
    }

    /// In a queue, work is saved unasked.
    pub(super) fn leave_if_saved(&mut self, action: Action, now: Instant) {
        let is_unsaved = self.saving.is_unsaved && !self.is_changing_item();
        if is_unsaved && self.queue_item().is_some() && !self.saving.has_failed {
            self.save(Some(action), now);
        } else if self.has_unkept_spool() {
            self.panes.dialog = Some(Dialog::Unkept(Box::new(action)));
        } else if is_unsaved || action == Action::Quit && self.tasks.writing().is_some() {
            self.panes.dialog = Some(Dialog::Unsaved(Box::new(action)));
        } else {
            self.leave(action, now);
        }
    }

    pub(super) fn leave(&mut self, action: Action, now: Instant) {
        self.note_as_recent();
        self.notices.dismiss();
        self.saving.nearby = None;
        self.saving.has_failed = false;
        match action {
            Action::Queue(Queueing::Open(item)) => self.open_item(item),
            Action::Open(inputs) if is_queue(&inputs) => self.open_queue(&inputs[0]),
            Action::Open(inputs) => {
                // If the opening failed, a watch that has ended would still look as if it ran.
                if self.document.is_following() {
                    self.close(now);
                }
                self.beside = None;
                self.playback.start = Start::default();
                if let Some(queue_table) = &mut self.queue_table {
                    queue_table.leave_item(false);
                }
                self.document.open(self.check_options().request(&inputs));
            }
            Action::Watch(super::Watching::Start(options)) => self.start_watch(*options, ImportChoices::default(), now),
            Action::Close => {
                if let Some(queue_table) = &mut self.queue_table {
                    queue_table.leave_item(true);
                }
                self.close(now);
            }
            _ => {
                self.saving.may_quit = true;
                if let Some(autosave) = &self.saving.autosave {
                    autosave.keep(None);
                }
                self.effects.push(Effect::Quit);
            }
        }
    }

    pub(super) fn close(&mut self, now: Instant) {
        let before = Arc::clone(self.document.recording());
        self.document.close();
        self.beside = None;
        self.adopt_project(Project::default());
        self.adopt_recording(&before, now);
    }

    /// The window's own close button is one more way to quit. Says whether the window must stay open for now.
    pub fn holds_back_closing(&mut self, now: Instant) -> bool {
        let holds_back = !self.saving.may_quit
            && (self.saving.is_unsaved
                || self.tasks.writing().is_some()
                || self.has_unkept_spool()
                || self.is_recording());
        if holds_back {
            self.leave_if_safe(Action::Quit, now);
        }
        holds_back
    }

    /// The last thing that a window does.
    pub fn finish(&mut self) {
        self.note_as_recent();
        self.tasks.stop();
        self.document.close();
        if let Some(autosave) = &self.saving.autosave {
            autosave.finish();
        }
    }

    fn note_as_recent(&mut self) {
        // A queue would crowd out all else, and a spool does not last.
        if self.queue_item().is_some() || self.has_unkept_spool() {
            self.preferences.save().ok();
            return;
        }
        let project = self.saving.file.as_ref().map(|file| vec![file.path.clone()]);
        let place = project
            .as_ref()
            .filter(|_| self.playback.view.span().length().as_nanos() > 0)
            .map(|_| (self.playhead(), self.playback.view.span()));
        self.preferences.note_recent(&project.unwrap_or_else(|| self.recording().request().inputs.clone()), place);
        // A list of recent files is not worth a complaint.
        self.preferences.save().ok();
    }
}

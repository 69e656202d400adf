//! The profile by which recordings are judged, and its verdict on the open one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::document::check::{Options, WorkerCommand};
use hyperframes_engine::review::{Snapshot, queue};
use hyperframes_engine::schema::profile::Profile;
use hyperframes_engine::schema::report::Report;

use super::{Judgement, Purpose, Session, Tuning};

/// A profile with its file.
pub type ProfileFile = (PathBuf, Arc<Profile>);

#[derive(Default)]
pub struct Judging {
    /// The one that was chosen for recordings outside a queue.
    pub(super) chosen: Option<ProfileFile>,
    /// `None` while no recording is open.
    pub judgement: Option<Judgement>,
    /// How the processes that check a queue are started.
    pub(super) worker: Option<WorkerCommand>,
}

/// The window checks signals too, unless a profile says not to.
pub(super) fn options_of(file: Option<&ProfileFile>) -> Options {
    let profile = file.map(|(_, profile)| Arc::clone(profile));
    Options { deep: profile.is_none().then_some(true), profile, ..Options::default() }
}

impl Session {
    /// The queue's while its table or one of its recordings is on show, and else the chosen one.
    pub fn profile(&self) -> Option<&ProfileFile> {
        match self.queue_table.as_ref().filter(|queue_table| queue_table.is_in_use()) {
            Some(queue_table) => queue_table.profile.as_ref(),
            None => self.judging.chosen.as_ref(),
        }
    }

    /// The one that the open recording was opened with.
    pub(super) fn own_profile(&self) -> Option<&Profile> {
        self.recording().request().profile.as_deref()
    }

    pub(super) fn check_options(&self) -> Options {
        options_of(self.profile())
    }

    /// What `profile` judges: with the signals once all are analysed, unless it says not to.
    pub(super) fn judged_snapshot(&self, profile: Option<&Profile>) -> Snapshot {
        let mut snapshot = self.snapshot();
        snapshot.signals.take_if(|_| profile.is_some_and(|profile| !profile.is_deep()));
        snapshot
    }

    /// The report on the open recording, as `check` would give it.
    pub fn report(&self, profile: Option<&Profile>) -> Report {
        Report::new(self.name(), &self.judged_snapshot(profile), profile)
    }

    /// Whether the verdict is to take in the signals, and the analysis has not yet seen all of them.
    pub fn awaits_analysis(&self) -> bool {
        self.own_profile().is_none_or(Profile::is_deep) && !self.document.is_analysed()
    }

    /// In a queue it becomes the queue's. Otherwise it holds for the open recording, and for those opened next.
    pub(super) fn use_profile(&mut self, path: Option<&Path>, now: Instant) {
        let read = path.map(|path| Profile::read(path).map(|profile| (path.to_owned(), Arc::new(profile))));
        let file = match read.transpose() {
            Ok(file) => file,
            Err(error) => return self.notices.problem(error),
        };
        let profile = file.as_ref().map(|(_, profile)| Arc::clone(profile));
        if let Some(queue_table) = self.queue_table.as_mut().filter(|queue_table| queue_table.is_in_use()) {
            if queue_table.queue.profile.as_deref() != path {
                self.notices.problems.extend(queue_table.queue.set_profile(path).err().map(|error| error.to_string()));
            }
            queue_table.profile = file;
            queue_table.check_all(&self.wake);
            if queue_table.open.is_none() {
                return;
            }
        } else {
            self.judging.chosen = file;
        }
        if !self.is_empty() {
            let settings =
                profile.as_ref().filter(|_| self.saving.file.is_none()).map(|profile| profile.settings.clone());
            self.tune(Tuning::Cut(Box::new(settings.unwrap_or_else(|| self.cutting.settings.clone()))));
            if let Some(profile) = &profile {
                self.take_from_profile(profile, now);
            }
            self.document.set_profile(profile);
        }
    }

    /// A recording takes the profile's tiers unless it has some, and its workspace unless it has a project.
    fn take_from_profile(&mut self, profile: &Profile, now: Instant) {
        if self.reviewing.review.tiers.is_empty() {
            self.reviewing.review.tiers.clone_from(&profile.tiers);
        }
        if profile.workspace.is_some() && self.saving.file.is_none() {
            self.adopt_workspace(profile.workspace.clone());
            self.refresh_streams();
            self.refresh_layout();
        }
        self.refresh_marks(now);
    }

    /// Into the profile in use, or the queue's folder, or else a file that is asked for.
    pub(super) fn save_profile(&mut self, text: String, now: Instant) {
        let own = self.profile().map(|(path, _)| path.clone());
        let may_replace = own.is_some();
        let queue_table = self.queue_table.as_ref().filter(|queue_table| queue_table.is_in_use());
        let in_queue = queue_table.map(|queue_table| queue_table.queue.folder.join(queue::PROFILE));
        match own.or(in_queue) {
            Some(path) => self.use_path(Purpose::SaveProfile(text), &path, may_replace, now),
            None => self.ask_for(Purpose::SaveProfile(text)),
        }
    }
}

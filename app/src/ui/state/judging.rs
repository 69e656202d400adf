//! The profile by which recordings are judged, and its verdict on the open one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::check::{Options, Report, Verdict};
use hyperframes_engine::export::Subject;
use hyperframes_engine::profile::Profile;
use hyperframes_engine::queue;

use super::{Purpose, Session};

/// A profile with its file.
pub type ProfileFile = (PathBuf, Arc<Profile>);

/// The verdict on the open recording.
pub struct Judgement {
    pub verdict: Verdict,
    /// Why it fails, worst first.
    pub reasons: Vec<String>,
    /// What was checked.
    pub scope: &'static str,
}

#[derive(Default)]
pub struct Judging {
    /// The one that was chosen for recordings outside a queue.
    pub(super) chosen: Option<ProfileFile>,
    /// `None` while no recording is open.
    pub judgement: Option<Judgement>,
}

/// The window checks signals too, unless a profile says not to.
pub(super) fn options_of(file: Option<&ProfileFile>) -> Options {
    let profile = file.map(|(_, profile)| Arc::clone(profile));
    Options { deep: profile.is_none().then_some(true), profile, ..Options::default() }
}

impl Session {
    /// The queue's while its table or one of its recordings is on show, and else the chosen one.
    pub fn profile(&self) -> Option<&ProfileFile> {
        match self.roster.as_ref().filter(|roster| roster.is_in_use()) {
            Some(roster) => roster.profile.as_ref(),
            None => self.judging.chosen.as_ref(),
        }
    }

    /// The one that the open recording was opened with.
    fn own_profile(&self) -> Option<&Profile> {
        self.recording().request().profile.as_deref()
    }

    pub(super) fn check_options(&self) -> Options {
        options_of(self.profile())
    }

    /// Of the open recording, as `check` would give it. Signals count once the analysis has seen them all.
    pub fn report(&self, profile: Option<&Profile>) -> Report {
        let deep = profile.is_none_or(Profile::is_deep) && self.document.is_analysed();
        let subject = Subject {
            recording: self.recording(),
            findings: if deep { self.document.findings() } else { self.recording().findings() },
            settings: &self.cutting.settings,
            review: &self.reviewing.review,
        };
        Report::new(self.name(), subject, profile, deep)
    }

    /// Whether the verdict is to take in the signals, and the analysis has not yet seen all of them.
    pub fn awaits_analysis(&self) -> bool {
        self.own_profile().is_none_or(Profile::is_deep) && !self.document.is_analysed()
    }

    pub(super) fn judge(&mut self) {
        self.judging.judgement = (!self.is_empty()).then(|| {
            let report = self.report(self.own_profile());
            Judgement { verdict: report.verdict, reasons: report.reasons(), scope: report.scope() }
        });
    }

    /// In a queue it becomes the queue's. Otherwise it holds for the open recording, and for those opened next.
    pub(super) fn use_profile(&mut self, path: Option<&Path>) {
        let read = path.map(|path| Profile::read(path).map(|profile| (path.to_owned(), Arc::new(profile))));
        let file = match read.transpose() {
            Ok(file) => file,
            Err(error) => return self.problems.push(error.to_string()),
        };
        let profile = file.as_ref().map(|(_, profile)| Arc::clone(profile));
        if let Some(roster) = self.roster.as_mut().filter(|roster| roster.is_in_use()) {
            if roster.queue.profile.as_deref() != path {
                self.problems.extend(roster.queue.set_profile(path).err().map(|error| error.to_string()));
            }
            roster.profile = file;
            roster.check_all(&self.wake);
            if roster.open.is_none() {
                return;
            }
        } else {
            self.judging.chosen = file;
        }
        if !self.is_empty() {
            let settings =
                profile.as_ref().filter(|_| self.saving.file.is_none()).map(|profile| profile.settings.clone());
            self.change_settings(settings.unwrap_or_else(|| self.cutting.settings.clone()));
            self.document.set_profile(profile);
        }
    }

    /// Into the profile in use, or the queue's folder, or else a file that is asked for.
    pub(super) fn save_profile(&mut self, text: String, now: Instant) {
        let own = self.profile().map(|(path, _)| path.clone());
        match own.clone().or(self
            .roster
            .as_ref()
            .filter(|roster| roster.is_in_use())
            .map(|roster| roster.queue.folder.join(queue::PROFILE)))
        {
            Some(path) => self.use_path(Purpose::SaveProfile(text), &path, own.is_some(), now),
            None => self.ask_for(Purpose::SaveProfile(text)),
        }
    }
}

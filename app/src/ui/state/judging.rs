//! The profile by which recordings are judged, and its verdict on the open one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use hyperframes_engine::check::{Options, Report};
use hyperframes_engine::export::Subject;
use hyperframes_engine::profile::{BrokenRule, Profile};
use hyperframes_engine::queue;

use super::{Purpose, Session};

#[derive(Default)]
pub struct Judging {
    pub profile: Option<(PathBuf, Arc<Profile>)>,
    /// By the open recording; `None` while there is no verdict.
    pub broken_rules: Option<Vec<BrokenRule>>,
}

impl Session {
    pub(super) fn check_options(&self) -> Options {
        Options { profile: self.judging.profile.as_ref().map(|(_, profile)| Arc::clone(profile)), ..Options::default() }
    }

    /// Of the open recording, as `check` would give it.
    pub fn report(&self, profile: Option<&Profile>) -> Report {
        let findings = if profile.is_some_and(|profile| profile.deep) {
            self.document.findings()
        } else {
            self.recording().findings()
        };
        let subject = Subject {
            recording: self.recording(),
            findings,
            settings: &self.cutting.settings,
            review: &self.reviewing.review,
        };
        Report::new(self.name(), subject, profile)
    }

    /// Whether the profile looks inside the signal, and the analysis has not yet seen all of that.
    pub fn awaits_analysis(&self) -> bool {
        self.judging.profile.as_ref().is_some_and(|(_, profile)| profile.deep) && !self.document.is_analysed()
    }

    pub(super) fn judge(&mut self) {
        let profile = self.judging.profile.as_ref().filter(|_| !self.is_empty() && !self.awaits_analysis());
        self.judging.broken_rules = profile.map(|(_, profile)| self.report(Some(profile)).broken_rules);
    }

    /// It holds for the open recording, for the queue, and for whatever is opened next.
    pub(super) fn use_profile(&mut self, path: Option<&Path>) {
        let read = path.map(|path| Profile::read(path).map(|profile| (path.to_owned(), Arc::new(profile))));
        match read.transpose() {
            Ok(profile) => self.judging.profile = profile,
            Err(error) => return self.problems.push(error.to_string()),
        }
        let options = self.check_options();
        if let Some(roster) = &mut self.roster {
            if roster.queue.profile.as_deref() != path {
                self.problems.extend(roster.queue.set_profile(path).err().map(|error| error.to_string()));
            }
            roster.check_all(options.clone(), &self.wake);
        }
        if !self.is_empty() {
            let settings =
                options.profile.as_ref().filter(|_| self.saving.file.is_none()).map(|profile| profile.settings.clone());
            self.change_settings(settings.unwrap_or_else(|| self.cutting.settings.clone()));
            self.document.set_profile(options.profile);
        }
    }

    /// Into the profile in use, or the queue's folder, or else a file that is asked for.
    pub(super) fn save_profile(&mut self, text: String, now: Instant) {
        let own = self.judging.profile.as_ref().map(|(path, _)| path.clone());
        match own.clone().or(self.roster.as_ref().map(|roster| roster.queue.folder.join(queue::PROFILE))) {
            Some(path) => self.use_path(Purpose::SaveProfile(text), &path, own.is_some(), now),
            None => self.ask_for(Purpose::SaveProfile(text)),
        }
    }
}

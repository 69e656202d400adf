//! How the session takes in what background work has made, and keeps its parts in step with the recording.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_engine::analysis::sync;
use hyperframes_engine::document::DocumentEvents;
use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::project::Project;

use super::playback::index_after;
use super::presets;
use super::tasks::Outcome;
use super::{Dialog, Effect, Filter, FindingList, Selection, Session, Syncing, View};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

impl Session {
    /// Takes in the results of background work, and reads the clock.
    pub fn update(&mut self, now: Instant) {
        for outcome in self.tasks.poll() {
            self.finish_task(outcome, now);
        }
        if self.progress().is_some() {
            self.effects.push(Effect::RepaintAfter(PROGRESS_INTERVAL));
        }
        self.effects.extend(self.notices.expire(now).map(Effect::RepaintAfter));
        self.saving.poll(&mut self.notices);
        if let Some(queue_table) = &mut self.queue_table {
            queue_table.poll();
        }
        let before = Arc::clone(self.document.recording());
        let events = self.document.poll();
        self.take_events(events, &before, now);
        self.keep_up(now);
        self.cutting.poll();
        self.poll_beside();
        self.effects.extend(self.playback.player.end_scrub(now).map(Effect::RepaintAfter));
        if self.playback.tick(now) {
            self.effects.push(Effect::RepaintAfter(Duration::ZERO));
        }
    }

    fn take_events(&mut self, events: DocumentEvents, before: &Arc<Recording>, now: Instant) {
        for problem in events.problems {
            self.notices.problem(problem);
        }
        if events.has_new_recording {
            self.syncing = Syncing::default();
        }
        if let Some(project) = events.project {
            self.replace_recording(project, before, now);
        } else if events.has_failed_to_replace && self.queue_item().is_some() {
            // The earlier recording must not pass for the one that a ruling is about.
            self.close(now);
            self.on_item_opened(now);
        } else if events.has_new_recording {
            self.reviewing.carry_over(before, self.document.recording());
            let follows = self.following.is_at_newest();
            self.adopt_recording(before, now);
            if follows {
                self.follow_newest(now);
            }
        } else if events.has_grown {
            self.grow(now);
        } else if events.has_new_analysis {
            self.refresh_analysis();
            if self.document.is_analysed() {
                self.judge();
                self.on_item_analysed(now);
            }
        }
        if !self.document.is_opening() {
            self.reviewing.pending_change = None;
        }
    }

    fn replace_recording(&mut self, mut project: Project, before: &Recording, now: Instant) {
        let last_place = project.saved.as_ref().and_then(|file| self.preferences.place_in(&file.path));
        let last_place = last_place.filter(|_| self.playback.start.at.is_none());
        self.playback.view = View::default();
        self.outputs.export_folder = None;
        if let Some(tuned) = self.following.tuned.take().filter(|_| self.document.is_following()) {
            project.settings = tuned;
        }
        self.adopt_project(project);
        if self.document.is_following() {
            presets::LIVE.clone_into(&mut self.arranging.workspace.layout);
        }
        self.adopt_recording(before, now);
        if let Some((playhead, view)) = last_place {
            self.playback.player.seek(playhead, now);
            self.playback.view.show(view);
        }
        self.follow_newest(now);
        if self.queue_item().is_some() {
            self.on_item_opened(now);
        }
    }

    fn finish_task(&mut self, outcome: Outcome, now: Instant) {
        match outcome {
            Outcome::Done(action) => self.apply(action, now),
            Outcome::Synced(recording, proposal) if Arc::ptr_eq(&recording, self.document.recording()) => {
                self.panes.subject = self.syncing.take_proposal(&recording, proposal).map(Selection::Source);
            }
            Outcome::StreamsSynced(recording, action, lines) if Arc::ptr_eq(&recording, self.document.recording()) => {
                self.notices.reports.push(lines.join("; "));
                self.apply(action, now);
            }
            Outcome::Synced(..) | Outcome::StreamsSynced(..) => {
                self.notices.problem("The sources or their places changed during the sync. Sync again.")
            }
            Outcome::Messages { done, failed } => {
                self.notices.reports.extend(done);
                for problem in failed {
                    self.notices.problem(problem);
                }
            }
            Outcome::Cancelled => self.saving.after_save = None,
        }
    }

    /// After any change to the marks or the clocks.
    pub(super) fn refresh_marks(&mut self, now: Instant) {
        self.reviewing.lay_out(self.document.recording());
        self.cutting.refresh_landmarks(&self.document, &self.reviewing.review, self.playback.view.span());
        if self.playback.player.stretch().is_some() {
            self.playback.player.loop_within(self.reviewing.selection().map(|(_, clip)| clip.span), now);
        }
        self.note_change();
    }

    /// After any change to the analysis.
    pub(super) fn refresh_analysis(&mut self) {
        self.revision += 1;
        self.findings.set_all(self.document.findings(), self.document.recording().streams().len());
        self.cutting.refresh_landmarks(&self.document, &self.reviewing.review, self.playback.view.span());
    }

    /// Whatever pointed at a stream of `before` follows it into the new recording.
    pub(super) fn adopt_recording(&mut self, before: &Recording, now: Instant) {
        let recording = Arc::clone(self.document.recording());
        let is_related = self.playback.follow(before, &recording, now);
        let is_kept = |subject: &Selection| matches!(subject, Selection::Source(key) if sync::source_index(&recording, key).is_some());
        self.panes.subject = match self.panes.subject.take() {
            Some(Selection::Stream(index)) if is_related => {
                index_after(before, &recording, index).map(Selection::Stream)
            }
            subject => subject.filter(is_kept),
        };
        self.syncing.proposal = None;
        self.looking.follow(before, &recording);
        self.refresh_streams();

        let filter = if is_related { self.findings.filter() } else { Filter::default() };
        let stream = filter.stream.and_then(|index| index_after(before, &recording, index));
        self.findings = FindingList::default();
        self.findings.set_filter(Filter { stream, ..filter });
        self.cutting.forget();
        self.recording_revision += 1;
        self.refresh_analysis();
        self.judge();
        self.refresh_layout();
        self.cutting.recut(&self.document, self.playback.view.span());

        let is_known = |path: &Path| before.skipped_files().iter().any(|old| *old.file.path == *path);
        let mut mendable = recording.skipped_files().iter().filter(|each| each.is_error() && each.preview.is_some());
        if let Some(refusal) = mendable.find(|each| !is_known(&each.file.path)) {
            self.panes.dialog.get_or_insert(Dialog::Import(Arc::clone(&refusal.file.path)));
        }
        self.refresh_marks(now);
    }
}

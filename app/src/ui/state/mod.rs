//! All that the window knows, and how it takes in what background work has made.

mod action;
mod apply;
mod cutting;
mod delivering;
mod edit;
mod errand;
mod findings;
mod judging;
mod navigate;
mod outputs;
mod picking;
mod preferences;
mod queueing;
mod reviewing;
mod roster;
mod sample;
mod saving;
mod syncing;
mod view;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_engine::document::{Document, Progress, Wake};
use hyperframes_engine::project::Autosave;
use hyperframes_engine::read::{Content, SourceKey};
use hyperframes_engine::settings::Settings;
use hyperframes_engine::tune::Part;
use hyperframes_engine::{Located, Recording, check, sync};
use hyperframes_model::{StreamKind, Time};

pub use self::action::{Action, Text};
pub use self::cutting::{Cutting, Verdict};
pub use self::delivering::{Publishing, SetOrder};
pub use self::edit::{Edge, Edit};
use self::errand::{Errand, Kind, Outcome};
pub use self::findings::{Filter, FindingList};
pub use self::judging::Judgement;
use self::judging::Judging;
pub use self::navigate::{Landmark, Snap};
pub use self::outputs::ExportOrder;
pub use self::picking::{Pick, Purpose};
pub use self::preferences::{Layout, Overlays, Preferences, Theme};
pub use self::queueing::Queueing;
use self::reviewing::Reviewing;
pub use self::roster::{Column, Listing, Roster, Row, Showing};
use self::saving::Saving;
use self::syncing::Syncing;
pub use self::syncing::{Nudge, Placing};
pub use self::view::View;
use super::Launch;
use crate::player::{Direction, Player};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
const HINT_TIME: Duration = Duration::from_secs(4);
const SYNCING: &str = "Syncing";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tab {
    #[default]
    Findings,
    Segments,
    Sources,
}

/// What the details panel is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Finding(Located),
    Stream(usize),
    Source(SourceKey),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Keys,
    Commands,
    TypePath {
        is_fallback: bool,
    },
    Import(Arc<Path>),
    Rules,
    /// For want of a file dialog; with a suggestion.
    TypeTarget(Purpose, PathBuf),
    Replace {
        purpose: Purpose,
        path: PathBuf,
        reason: String,
    },
    /// Before this opens, closes or quits.
    Unsaved(Box<Action>),
    Labels,
    KeepClean,
    Export,
    /// What each recording of the queue would give to an export.
    Shipments(Arc<[hyperframes_engine::queue::Shipment]>),
    Publish,
    Profile,
    /// For the note with which the queue's current recording is accepted, or not.
    Ruling(bool),
}

pub struct Session {
    ctx: egui::Context,
    pub wake: Wake,
    pub document: Document,
    pub player: Player,
    pub cutting: Cutting,
    pub findings: FindingList,
    pub reviewing: Reviewing,
    pub saving: Saving,
    pub syncing: Syncing,
    pub judging: Judging,
    pub roster: Option<Roster>,
    pub publishing: Option<Publishing>,
    pub view: View,
    pub tab: Tab,
    pub preferences: Preferences,
    /// The stream whose frames and keyframes the keys step through.
    pub lead: usize,
    pub audible: Option<usize>,
    pub enlarged: Option<usize>,
    pub subject: Option<Subject>,
    pub dialog: Option<Dialog>,
    pub problems: Vec<String>,
    /// What was written, until it is dismissed.
    pub reports: Vec<String>,
    /// A passing word, and when it goes.
    pub hint: Option<(String, Instant)>,
    pub export_folder: Option<PathBuf>,
    /// Changes with the recording and its analyses, for panels that keep what they have drawn.
    pub revision: u64,
    /// Changes with the recording alone.
    pub recording_revision: u64,
    errands: Vec<Errand>,
    /// The playhead's first place and whether to play, until a recording is open.
    first_move: Option<(Option<Time>, bool)>,
}

impl Session {
    pub fn new(ctx: &egui::Context, launch: Launch, preferences: Preferences) -> Self {
        let waker = ctx.clone();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let document = Document::new(Arc::clone(&wake));
        let mut player = Player::default();
        player.set_gain(preferences.gain());
        let mut session = Self {
            ctx: ctx.clone(),
            cutting: Cutting::new(Arc::clone(&wake)),
            reviewing: Reviewing::default(),
            saving: Saving::new(launch.autosave.map(|folder| Autosave::new(folder, Arc::clone(&wake)))),
            syncing: Syncing::default(),
            judging: Judging::default(),
            roster: None,
            publishing: None,
            tab: Tab::default(),
            reports: Vec::new(),
            hint: None,
            export_folder: None,
            wake,
            document,
            player,
            findings: FindingList::default(),
            view: View::default(),
            preferences,
            lead: 0,
            audible: None,
            enlarged: None,
            subject: None,
            dialog: None,
            problems: Vec::new(),
            revision: 0,
            recording_revision: 0,
            errands: Vec::new(),
            first_move: Some((launch.at, launch.plays)),
        };
        launch.queue.inspect(|folder| session.open_queue(folder));
        launch.profile.inspect(|path| session.use_profile(Some(path)));
        if saving::is_queue(&launch.inputs) {
            session.open_queue(&launch.inputs[0]);
        } else if !launch.inputs.is_empty() {
            let options = check::Options { choices: launch.choices, ..session.check_options() };
            session.document.open(options.request(&launch.inputs));
        }
        session
    }

    /// Before anything is drawn.
    pub fn adopt_look(&mut self) {
        self.ctx.options_mut(|options| options.zoom_with_keyboard = false);
        // The panels need so many points, however large their text.
        let most = (self.ctx.content_rect().size() * self.ctx.zoom_factor() / egui::vec2(1000.0, 600.0)).min_elem();
        self.ctx.set_zoom_factor(self.preferences.scale().min(((10.0 * most + 0.01).floor() / 10.0).max(1.0)));
        self.ctx.set_theme(match self.preferences.theme {
            Theme::Dark => egui::ThemePreference::Dark,
            Theme::Light => egui::ThemePreference::Light,
            Theme::System => egui::ThemePreference::System,
        });
        self.revision += u64::from(super::look::theme::adopt(self.ctx.theme()));
    }

    pub fn recording(&self) -> &Recording {
        self.document.recording()
    }

    pub fn is_empty(&self) -> bool {
        self.recording().places().is_empty() && !self.recording().refusals().iter().any(|each| each.preview.is_some())
    }

    pub fn playhead(&self) -> Time {
        self.player.position()
    }

    pub fn selected_finding(&self) -> Option<&Located> {
        match &self.subject {
            Some(Subject::Finding(finding)) => Some(finding),
            _ => None,
        }
    }

    pub fn next_finding(&self, direction: Direction) -> Option<&Located> {
        self.findings.neighbour(self.playhead(), self.selected_finding(), direction)
    }

    /// The hyperframes on show: all, or under per-source batches those of the lead stream's source.
    pub fn part(&self) -> &Part {
        self.cutting.trial.part_of(self.lead)
    }

    /// The note with which a finding was accepted.
    pub fn acceptance(&self, finding: &Located) -> Option<&str> {
        self.reviewing.review.acceptance(self.recording(), finding)
    }

    /// Of the work that a cancel would stop.
    pub fn progress(&self) -> Option<Progress> {
        let of_errand = |errand: &Errand| match errand.kind {
            Kind::Long(label) => Some(Progress { label: label.to_owned(), share_done: errand.job.share_done() }),
            _ => None,
        };
        self.errands.iter().find_map(of_errand).or_else(|| self.document.progress())
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.roster.as_ref().is_some_and(|roster| roster.unchecked() > 0)
            || self.progress().is_some()
            || !self.errands.is_empty()
            || self.cutting.is_busy()
    }

    /// Takes in the results of background work, and reads the clock.
    pub fn update(&mut self, now: Instant) {
        let mut outcomes = Vec::new();
        self.errands.retain(|errand| errand.outcome().map(|outcome| outcomes.push(outcome)).is_none());
        for outcome in outcomes {
            self.finish_errand(outcome, now);
        }
        if self.progress().is_some() {
            self.ctx.request_repaint_after(PROGRESS_INTERVAL);
        }
        self.hint.take_if(|(_, end)| *end <= now);
        self.hint.as_ref().inspect(|(_, end)| self.ctx.request_repaint_after(*end - now));
        self.poll_autosave();
        self.guard_closing(now);
        self.roster.iter_mut().for_each(Roster::poll);

        let before = Arc::clone(self.document.recording());
        let news = self.document.poll();
        self.problems.extend(news.problems);
        if news.has_new_recording {
            self.syncing = Syncing::default();
        }
        if let Some(project) = news.project {
            let place = project.saved.as_ref().and_then(|file| self.preferences.place_in(&file.path));
            let is_told_where = self.first_move.is_some_and(|(at, _)| at.is_some());
            (self.view, self.export_folder) = (View::default(), None);
            self.adopt_project(project);
            self.adopt_recording(&before, now);
            if let Some((playhead, view)) = place.filter(|_| !is_told_where) {
                self.player.seek(playhead, now);
                self.view.show(view);
            }
            if self.queue_item().is_some() {
                self.land(now);
            }
        } else if news.has_failed_to_replace && self.queue_item().is_some() {
            // The recording before must not pass for the one that a ruling is about.
            self.close(now);
            self.land(now);
        } else if news.has_new_recording {
            self.reviewing.carry_over(&before, self.document.recording());
            self.adopt_recording(&before, now);
        } else if news.has_new_analysis {
            self.refresh();
            if self.document.is_analysed() {
                self.judge();
            }
        }
        if !self.document.is_opening() {
            self.reviewing.pending_change = None;
        }
        self.cutting.poll();
        if self.player.direction().is_some() {
            let was_in_view = self.view.span().contains(self.playhead());
            self.player.tick(now);
            if was_in_view {
                self.view.turn_page_to(self.playhead());
            }
            self.ctx.request_repaint();
        }
    }

    fn finish_errand(&mut self, outcome: Outcome, now: Instant) {
        match outcome {
            Outcome::Done(action) => self.apply(action, now),
            Outcome::Synced(recording, proposal) => self.take_proposal(&recording, proposal),
            Outcome::Told { done, failed } => {
                self.reports.extend(done);
                self.problems.extend(failed);
            }
            Outcome::Cancelled => self.saving.after_save = None,
        }
    }

    fn hint(&mut self, text: impl Into<String>, now: Instant) {
        self.hint = Some((text.into(), now + HINT_TIME));
    }

    fn refresh_marks(&mut self, now: Instant) {
        self.reviewing.lay_out(self.document.recording());
        self.cutting.refresh_landmarks(&self.document, &self.reviewing.review, self.view.span());
        if self.player.stretch().is_some() {
            self.player.loop_within(self.reviewing.selection().map(|(_, clip)| clip.span), now);
        }
        self.note_change();
    }

    fn refresh(&mut self) {
        self.revision += 1;
        self.findings.set_all(self.document.findings(), self.document.recording().streams().len());
        self.cutting.refresh_landmarks(&self.document, &self.reviewing.review, self.view.span());
    }

    fn change_settings(&mut self, settings: Settings) {
        self.cutting.settings = settings;
        self.cutting.refresh_landmarks(&self.document, &self.reviewing.review, self.view.span());
        self.cutting.recut(&self.document, self.view.span());
        self.note_change();
    }

    /// Whatever pointed at a stream follows it into the new recording, and the playhead stays on its footage.
    fn adopt_recording(&mut self, before: &Recording, now: Instant) {
        let recording = Arc::clone(self.document.recording());
        let successor = |index: usize| {
            let old = before.streams().nth(index)?;
            recording.streams().find(|each| each.content.is(old.content)).map(|each| each.index)
        };
        let kept = before.streams().find_map(|old| Some((old.stream, recording.stream(successor(old.index)?).stream)));
        let playhead = kept.map(|(old, new)| new.timeline_from_source(old.source_from_timeline(self.playhead())));
        let first_sound = recording.streams().find(|each| each.stream.kind() == StreamKind::Audio);
        self.lead = successor(self.lead).filter(|_| self.lead > 0).unwrap_or(0);
        self.enlarged = self.enlarged.and_then(successor);
        self.subject.take_if(
            |subject| !matches!(subject, Subject::Source(key) if sync::source_index(&recording, key).is_some()),
        );
        self.syncing.proposal = None;
        if kept.is_none() {
            self.player.pause();
            self.view = View::default();
        }
        self.hear(self.audible.and_then(successor).or(first_sound.map(|each| each.index)), now);
        self.player.set_bounds(recording.timeline().span(), now);
        self.view.set_bounds(recording.timeline().span());
        let filter = self.findings.filter();
        self.findings = FindingList::default();
        self.findings.set_filter(if kept.is_some() {
            Filter { stream: filter.stream.and_then(successor), ..filter }
        } else {
            Filter::default()
        });
        self.cutting.forget();
        self.recording_revision += 1;
        self.refresh();
        self.judge();
        self.cutting.recut(&self.document, self.view.span());

        let (at, plays) = self.first_move.take().unwrap_or_default();
        self.go_to(at.or(playhead).unwrap_or_default(), now);
        if plays {
            self.player.play(Direction::Forward, now);
        }
        let is_known = |path: &Path| before.refusals().iter().any(|old| *old.file.path == *path);
        let mendable = recording.refusals().iter().filter(|each| each.is_error() && each.preview.is_some());
        if let Some(refusal) = mendable.into_iter().find(|each| !is_known(&each.file.path)) {
            self.dialog.get_or_insert(Dialog::Import(Arc::clone(&refusal.file.path)));
        }
        self.refresh_marks(now);
    }

    fn hear(&mut self, stream: Option<usize>, now: Instant) {
        let sound = stream.map(|index| self.recording().stream(index)).and_then(|each| match each.content {
            Content::Audio(track) => Some((each.stream.clone(), Arc::clone(track))),
            _ => None,
        });
        self.audible = stream;
        self.player.set_sound(sound, now);
    }
}

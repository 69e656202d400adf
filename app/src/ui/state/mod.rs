//! All that the window knows, and the one place where it changes.

mod action;
mod cutting;
mod findings;
mod navigate;
mod opening;
mod preferences;
mod sample;
mod view;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::ViewportCommand;
use hyperframes_engine::document::{Document, Wake};
use hyperframes_engine::read::Content;
use hyperframes_engine::settings::{Level, Settings};
use hyperframes_engine::tune::Part;
use hyperframes_engine::{Located, Recording};
use hyperframes_model::{Span, StreamKind, Time};

pub use self::action::{Action, Pick};
pub use self::cutting::{Cutting, Verdict};
pub use self::findings::{Filter, FindingList};
pub use self::navigate::Landmark;
use self::opening::{Errand, Outcome};
pub use self::preferences::{Overlays, Preferences};
pub use self::view::View;
use super::{Launch, TITLE};
use crate::player::{Direction, Player};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// What the details panel is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    Finding(Located),
    Stream(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Keys,
    TypePath { is_fallback: bool },
    Import(Arc<Path>),
    Rules,
}

pub struct Session {
    ctx: egui::Context,
    pub wake: Wake,
    pub document: Document,
    pub player: Player,
    pub cutting: Cutting,
    pub findings: FindingList,
    pub view: View,
    pub preferences: Preferences,
    /// The stream whose frames and keyframes the keys step through.
    pub lead: usize,
    pub audible: Option<usize>,
    pub enlarged: Option<usize>,
    pub subject: Option<Subject>,
    pub dialog: Option<Dialog>,
    pub problems: Vec<String>,
    /// Changes with the recording and its analyses, for panels that keep what they have drawn.
    pub revision: u64,
    errand: Option<Errand>,
    /// The playhead's first place and whether to play, until a recording is open.
    first_move: Option<(Option<Time>, bool)>,
}

impl Session {
    pub fn new(ctx: &egui::Context, launch: Launch, preferences: Preferences) -> Self {
        let waker = ctx.clone();
        let wake: Wake = Arc::new(move || waker.request_repaint());
        let mut document = Document::new(Arc::clone(&wake));
        if !launch.inputs.is_empty() {
            document.open(launch.inputs, launch.choices);
        }
        let mut player = Player::default();
        player.set_gain(preferences.gain());
        Self {
            ctx: ctx.clone(),
            cutting: Cutting::new(Arc::clone(&wake)),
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
            errand: None,
            first_move: Some((launch.at, launch.plays)),
        }
    }

    pub fn recording(&self) -> &Recording {
        self.document.recording()
    }

    pub fn is_empty(&self) -> bool {
        self.recording().sources().is_empty() && !self.recording().refusals().iter().any(|each| each.preview.is_some())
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

    /// Takes in the results of background work, and reads the clock.
    pub fn update(&mut self, now: Instant) {
        match self.errand.as_ref().and_then(Errand::outcome) {
            Some(outcome) => self.finish_errand(outcome, now),
            None if self.document.progress().is_some() => self.ctx.request_repaint_after(PROGRESS_INTERVAL),
            None => {}
        }
        let before = Arc::clone(self.document.recording());
        let news = self.document.poll();
        self.problems.extend(news.problems);
        if news.has_new_recording {
            self.adopt_recording(&before, now);
        } else if news.has_new_analysis {
            self.refresh();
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
        self.errand = None;
        match outcome {
            Outcome::Done(action) => self.apply(action, now),
            Outcome::Failed(problem) => self.problems.push(problem),
            Outcome::Cancelled => {}
        }
    }

    fn refresh(&mut self) {
        self.revision += 1;
        self.findings.set_all(self.document.findings(), self.document.recording().streams().len());
        self.cutting.refresh_landmarks(&self.document, Vec::new(), self.view.span());
    }

    fn change_settings(&mut self, settings: Settings) {
        self.cutting.settings = settings;
        self.cutting.refresh_landmarks(&self.document, Vec::new(), self.view.span());
        self.cutting.recut(&self.document, self.view.span());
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
        (self.enlarged, self.subject) = (self.enlarged.and_then(successor), None);
        if kept.is_none() {
            self.player.pause();
            self.view = View::default();
        }
        self.hear(self.audible.and_then(successor).or(first_sound.map(|each| each.index)), now);
        self.player.set_bounds(recording.timeline().span(), now);
        self.view.set_bounds(recording.timeline().span());
        self.findings = FindingList::default();
        self.cutting.forget();
        self.refresh();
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
        let title = if self.is_empty() { TITLE.to_owned() } else { format!("{} - {TITLE}", recording.name()) };
        self.ctx.send_viewport_cmd(ViewportCommand::Title(title));
    }

    fn hear(&mut self, stream: Option<usize>, now: Instant) {
        let sound = stream.map(|index| self.recording().stream(index)).and_then(|each| match each.content {
            Content::Audio(track) => Some((each.stream.clone(), Arc::clone(track))),
            _ => None,
        });
        self.audible = stream;
        self.player.set_sound(sound, now);
    }

    fn go_to(&mut self, time: Time, now: Instant) {
        self.player.seek(time, now);
        self.view.reveal(self.playhead());
    }

    fn show_finding(&mut self, finding: Located, now: Instant) {
        if let Some(Span { start, .. }) = finding.finding.span {
            self.player.pause();
            self.go_to(start, now);
        }
        self.subject = Some(Subject::Finding(finding));
    }

    fn step(&mut self, landmark: Landmark, direction: Direction, now: Instant) {
        if landmark == Landmark::Finding {
            if let Some(finding) = self.next_finding(direction).cloned() {
                self.show_finding(finding, now);
            }
        } else if let Some(time) = navigate::neighbour(self, landmark, direction) {
            if landmark == Landmark::Frame {
                self.player.pause();
            }
            self.go_to(time, now);
        }
    }

    fn start_errand(&mut self, errand: impl FnOnce() -> Outcome + Send + 'static) {
        let wake = Arc::clone(&self.wake);
        self.errand.get_or_insert_with(|| Errand::start(errand, wake));
    }

    pub fn apply(&mut self, action: Action, now: Instant) {
        match action {
            Action::Pick(pick) => self.start_errand(move || opening::pick(pick)),
            Action::OpenSample => self.start_errand(sample::unpack),
            Action::Open(inputs) => {
                (self.problems, self.first_move) = (Vec::new(), None);
                self.document.open(inputs, hyperframes_engine::read::ImportChoices::default());
            }
            Action::Add(inputs) => self.document.add(inputs),
            Action::Remove(file) => self.document.remove(file),
            Action::Import(file, options) => {
                self.problems.clear();
                self.document.import(&file, options);
            }
            Action::Close => {
                let before = Arc::clone(self.document.recording());
                self.document.close();
                self.problems.clear();
                self.adopt_recording(&before, now);
            }
            Action::CancelWork => self.document.cancel(),
            Action::ResumeAnalysis => self.document.resume_analysis(),
            Action::Quit => self.ctx.send_viewport_cmd(ViewportCommand::Close),

            Action::TogglePlay if self.player.direction().is_none() => self.player.play(Direction::Forward, now),
            Action::TogglePlay | Action::Pause => self.player.pause(),
            Action::Shuttle(direction) => self.player.shuttle(direction, now),
            Action::SetSpeed(speed) => self.player.set_speed(speed, now),
            Action::ToggleLoop => self.player.set_looping(!self.player.is_looping(), now),
            Action::Hear(stream) => self.hear(Some(stream), now),
            Action::SetVolume(volume) => (self.preferences.volume, self.preferences.is_muted) = (volume, false),
            Action::ToggleMute => self.preferences.is_muted ^= true,

            Action::GoTo(time) => self.go_to(time, now),
            Action::Scrub(time) => self.player.seek(time, now),
            Action::Step(landmark, direction) => self.step(landmark, direction, now),
            Action::Zoom { factor, around } => self.view.zoom(factor, around.unwrap_or(self.playhead())),
            Action::Pan(distance) => self.view.pan(distance),
            Action::ZoomToFit => self.view.fit(),

            Action::Cut(settings) => self.change_settings(*settings),
            Action::ToggleLevel => {
                let level = if self.cutting.settings.level == Level::Sample { Level::Scene } else { Level::Sample };
                self.change_settings(Settings { level, ..self.cutting.settings.clone() });
            }
            Action::ToggleTuning => {
                self.cutting.is_tuning ^= true;
                self.cutting.recut(&self.document, self.view.span());
            }
            Action::Pin(is_pinned) => self.cutting.pin(is_pinned),
            Action::Copy(text) => self.ctx.copy_text(text),
            Action::SetOverlays(overlays) => self.preferences.overlays = overlays,
            Action::Filter(filter) => self.findings.set_filter(filter),
            Action::Lead(stream) => self.lead = stream,
            Action::Enlarge(stream) => self.enlarged = stream,
            Action::Inspect(Some(Subject::Finding(finding))) => self.show_finding(finding, now),
            Action::Inspect(subject) => self.subject = subject,
            Action::ShowDialog(dialog) => self.dialog = dialog,
            Action::Focus(field) => self.ctx.memory_mut(|memory| memory.request_focus(field)),
            Action::DismissProblems => self.problems.clear(),
            Action::Back if !self.problems.is_empty() => self.problems.clear(),
            Action::Back if self.subject.is_some() => self.subject = None,
            Action::Back => self.enlarged = None,
        }
        self.player.set_gain(self.preferences.gain());
    }
}

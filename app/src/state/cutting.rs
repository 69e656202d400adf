//! The settings that cut the timeline, and what they make of it.

use std::cell::OnceCell;
use std::sync::Arc;

use hyperframes_engine::analysis::tune::{self, Advice, Landmarks, StreamGroup, TuneError, Windowing};
use hyperframes_engine::document::{Document, TuneRequest, Tuned, Tuner, Wake};
use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::Review;
use hyperframes_engine::schema::settings::{Group, Level, Settings};
use hyperframes_model::assemble::{Status, Window, Windows};
use hyperframes_model::tune::{LateCurve, Percentiles};
use hyperframes_model::{Delta, Span};

/// What the Tune pane replays with until the user sets a watermark.
const FIRST_WATERMARK: Delta = Delta::millis(30);

/// The worst that can be said of some hyperframes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorstStatus {
    pub status: Status,
    pub has_lost_frames: bool,
}

impl WorstStatus {
    pub fn of(part: &StreamGroup, first: Window, last: Window) -> Self {
        let clean = Self { status: Status::Ok, has_lost_frames: false };
        part.counts(first, last).into_iter().fold(clean, |worst, counts| Self {
            status: worst.status.max(counts.status),
            has_lost_frames: worst.has_lost_frames || counts.missing > 0,
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Tuning {
    Cut(Box<Settings>),
    ToggleLevel,
    /// Keeps the current hyperframes as A, or lets them go.
    Pin(bool),
}

pub struct Cutting {
    pub settings: Settings,
    /// Whether the Tune pane is in sight.
    pub is_tuning: bool,
    pub landmarks: Arc<Landmarks>,
    pub scenes: Windows,
    /// While a replay runs, it is that of earlier settings.
    pub windowing: Arc<Windowing>,
    pub pinned: Option<Arc<Windowing>>,
    pub late_curves: Vec<LateCurve>,
    /// For each stream.
    pub delays: Vec<Option<Percentiles>>,
    /// With the settings that it was worked out from.
    pub advice: Option<(Settings, Advice)>,
    pub latency_by_window: Vec<(Delta, Percentiles)>,
    /// Why the settings cannot cut this recording.
    pub error: Option<String>,
    /// Changes whenever `windowing` or `pinned` may have changed.
    pub revision: u64,
    /// The hyperframes without the Tune pane's own watermark, once they are asked for.
    unreplayed: OnceCell<Option<Arc<Windowing>>>,
    tuner: Tuner,
}

impl Cutting {
    pub(super) fn new(wake: Wake) -> Self {
        Self {
            settings: Settings::default(),
            is_tuning: false,
            landmarks: Arc::default(),
            scenes: Windows::default(),
            windowing: Arc::new(Windowing::empty(Settings::default())),
            pinned: None,
            late_curves: Vec::new(),
            delays: Vec::new(),
            advice: None,
            latency_by_window: Vec::new(),
            error: None,
            revision: 0,
            unreplayed: OnceCell::new(),
            tuner: Tuner::new(wake),
        }
    }

    /// The settings, with a watermark while the Tune pane is in sight.
    pub fn in_force(&self) -> Settings {
        let watermark = self.settings.watermark.or(self.is_tuning.then_some(FIRST_WATERMARK));
        Settings { watermark, ..self.settings.clone() }
    }

    /// The hyperframes by the user's own settings, for all that is marked or written; `None` until they are ready.
    /// The watermark with which the Tune pane opens is only for looking.
    pub fn chosen_windowing(&self, recording: &Recording) -> Option<Arc<Windowing>> {
        if self.in_force() != self.settings {
            let cut = || tune::cut(recording, &self.landmarks, &self.settings).ok().map(Arc::new);
            return self.unreplayed.get_or_init(cut).clone();
        }
        (!self.is_busy() && self.error.is_none()).then(|| Arc::clone(&self.windowing))
    }

    /// `None` while it is being worked out.
    pub fn current_advice(&self) -> Option<&Advice> {
        let (subject, advice) = self.advice.as_ref()?;
        (Settings { watermark: self.settings.watermark, ..subject.clone() } == self.settings).then_some(advice)
    }

    pub fn is_busy(&self) -> bool {
        self.tuner.is_busy()
    }

    pub(super) fn apply(&mut self, action: Tuning, document: &Document, review: &Review, visible: Span) {
        match action {
            Tuning::Cut(settings) => self.settings = *settings,
            Tuning::ToggleLevel if self.settings.level == Level::Sample => self.settings.level = Level::Scene,
            Tuning::ToggleLevel => self.settings.level = Level::Sample,
            Tuning::Pin(is_pinned) => {
                self.pinned = is_pinned.then(|| Arc::clone(&self.windowing));
                self.revision += 1;
                return;
            }
        }
        self.refresh_landmarks(document, review, visible);
        self.recut(document, visible);
    }

    /// Drops all results that refer to the streams of an earlier recording.
    pub(super) fn forget(&mut self) {
        self.tuner.forget();
        self.pinned = None;
        self.advice = None;
        self.late_curves.clear();
        self.delays.clear();
        self.latency_by_window.clear();
        self.set_windowing(Ok(Windowing::empty(self.settings.clone()).into()));
    }

    /// Takes in a new analysis or new markers. It cuts again only if the settings depend on them.
    pub(super) fn refresh_landmarks(&mut self, document: &Document, review: &Review, visible: Span) {
        let recording = document.recording();
        let landmarks = review.landmarks(recording, document.analyses(), self.settings.sensitivity);
        let is_new = landmarks != *self.landmarks;
        if is_new {
            self.landmarks = Arc::new(landmarks);
        }
        self.scenes = self.landmarks.scenes(&self.settings, recording.timeline().end()).unwrap_or_default();
        if is_new && self.settings.needs_analysis() {
            self.recut(document, visible);
        }
    }

    pub(super) fn recut(&mut self, document: &Document, visible: Span) {
        self.unreplayed.take();
        let recording = document.recording();
        let settings = self.in_force();
        let lists_windows = settings.level == Level::Sample
            && settings
                .changed()
                .any(|setting| setting.group == Group::Sample && !["window", "slide"].contains(&setting.name));
        if recording.sources().is_empty() {
            self.forget();
        } else if settings.watermark.is_none() && !lists_windows {
            self.tuner.forget();
            self.set_windowing(tune::cut(recording, &self.landmarks, &settings).map(Arc::new));
        } else {
            let (recording, landmarks) = (Arc::clone(recording), Arc::clone(&self.landmarks));
            self.tuner.ask(TuneRequest { recording, landmarks, settings, visible, wants_advice: self.is_tuning });
        }
    }

    pub(super) fn poll(&mut self) {
        for answer in self.tuner.take_answers() {
            match answer {
                Tuned::Windowing(windowing) => self.set_windowing(windowing),
                Tuned::Advice(curves, advice, delays) => {
                    self.delays = delays;
                    self.late_curves = curves;
                    self.advice = Some((self.windowing.settings.clone(), advice));
                }
                Tuned::LatencyByWindow(points) => self.latency_by_window = points,
            }
        }
    }

    fn set_windowing(&mut self, windowing: Result<Arc<Windowing>, TuneError>) {
        self.error = windowing.as_ref().err().map(ToString::to_string);
        self.windowing = windowing.unwrap_or_else(|_| Windowing::empty(self.in_force()).into());
        self.revision += 1;
    }
}

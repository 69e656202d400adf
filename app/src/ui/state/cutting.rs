//! The settings that cut the timeline, and the windows that they give at both levels.

use hyperframes_engine::analyze::{self, Boundary, Sensitivity};
use hyperframes_engine::document::Document;
use hyperframes_model::Delta;
use hyperframes_model::assemble::{SceneLimits, Windows};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    #[default]
    Sample,
    Scene,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CutSettings {
    pub window: Delta,
    pub sensitivity: Sensitivity,
    pub scene_limits: SceneLimits,
}

impl Default for CutSettings {
    fn default() -> Self {
        Self { window: Delta::millis(100), sensitivity: Sensitivity::default(), scene_limits: SceneLimits::default() }
    }
}

#[derive(Default)]
pub struct Cutting {
    pub level: Level,
    pub settings: CutSettings,
    pub samples: Windows,
    pub scenes: Windows,
    /// Each with the index of its stream.
    pub boundaries: Vec<(usize, Boundary)>,
    /// Why the settings cannot cut this recording.
    pub error: Option<String>,
    /// Changes whenever the windows may have.
    pub revision: u64,
}

impl Cutting {
    /// Those of the chosen level.
    pub fn windows(&self) -> &Windows {
        match self.level {
            Level::Sample => &self.samples,
            Level::Scene => &self.scenes,
        }
    }

    pub(super) fn toggle_level(&mut self) {
        self.level = if self.level == Level::Sample { Level::Scene } else { Level::Sample };
        self.revision += 1;
    }

    pub(super) fn change(&mut self, settings: CutSettings, document: &Document) {
        self.settings = settings;
        self.refresh(document);
    }

    pub(super) fn refresh(&mut self, document: &Document) {
        let (recording, settings) = (document.recording(), self.settings);
        let end = recording.timeline().end();
        self.boundaries = analyze::boundaries(recording, document.analyses(), settings.sensitivity);
        let samples = Windows::equal(settings.window, end);
        let scenes = Windows::scenes(analyze::scene_marks(&self.boundaries), settings.scene_limits, end);
        self.error = samples.as_ref().err().or(scenes.as_ref().err()).map(ToString::to_string);
        (self.samples, self.scenes) = (samples.unwrap_or_default(), scenes.unwrap_or_default());
        self.revision += 1;
    }
}

//! All that a user can ask for, by key, menu or pointer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::read::ImportOptions;
use hyperframes_engine::settings::Settings;
use hyperframes_model::{Delta, Time};

use super::{Dialog, Filter, Landmark, Overlays, Subject};
use crate::player::Direction;

/// What the system's file dialog is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Files,
    Folder,
    MoreFiles,
    AnotherFolder,
}

/// Streams are named by their index on the timeline.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Pick(Pick),
    OpenSample,
    Open(Vec<PathBuf>),
    Add(Vec<PathBuf>),
    Remove(Arc<Path>),
    Import(Arc<Path>, ImportOptions),
    Close,
    CancelWork,
    ResumeAnalysis,
    Quit,

    TogglePlay,
    Pause,
    Shuttle(Direction),
    SetSpeed(f64),
    ToggleLoop,
    Hear(usize),
    SetVolume(f32),
    ToggleMute,

    /// Moves the playhead, and the view with it if need be.
    GoTo(Time),
    /// Moves the playhead alone.
    Scrub(Time),
    Step(Landmark, Direction),
    /// Without a time, around the playhead.
    Zoom {
        factor: f64,
        around: Option<Time>,
    },
    Pan(Delta),
    ZoomToFit,

    Cut(Box<Settings>),
    ToggleLevel,
    ToggleTuning,
    /// Keeps the current hyperframes as A, or lets them go.
    Pin(bool),
    /// To the clipboard.
    Copy(String),
    SetOverlays(Overlays),
    Filter(Filter),
    Lead(usize),
    Enlarge(Option<usize>),
    Inspect(Option<Subject>),
    ShowDialog(Option<Dialog>),
    Focus(egui::Id),
    DismissProblems,
    /// Closes whatever is most in the way.
    Back,
}

impl From<Settings> for Action {
    fn from(settings: Settings) -> Self {
        Self::Cut(Box::new(settings))
    }
}

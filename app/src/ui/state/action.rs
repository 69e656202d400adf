//! All that a user can ask for, by key, menu or pointer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::publish;
use hyperframes_engine::read::ImportOptions;
use hyperframes_engine::settings::Settings;
use hyperframes_model::{Delta, Time};

use super::{
    Dialog, Edge, Edit, ExportOrder, Filter, Landmark, Overlays, Pick, Placing, Purpose, Queueing, SetOrder, Snap,
    Subject, Tab, Theme,
};
use crate::player::Direction;

/// A field that a key moves the focus to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Text {
    Label,
    Note,
    FindingNote,
}

impl Text {
    pub fn field(self) -> &'static str {
        match self {
            Self::Label => "Label",
            Self::Note => "Note",
            Self::FindingNote => "Accept with this note",
        }
    }
}

/// Streams are named by their index on the timeline.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Pick(Pick),
    OpenSample,
    Open(Vec<PathBuf>),
    Add(Vec<PathBuf>),
    Remove(Arc<Path>),
    Separate(Arc<Path>),
    Join(Vec<Arc<Path>>),
    Import(Arc<Path>, ImportOptions),
    Close,
    CancelWork,
    ResumeAnalysis,
    Quit,
    /// Opens, closes or quits, though work is unsaved.
    Abandon(Box<Self>),
    SaveAnd(Box<Self>),
    Save,
    AskFor(Purpose),
    Use {
        purpose: Purpose,
        path: PathBuf,
        may_replace: bool,
    },
    Export(Box<ExportOrder>),
    WriteSet(Box<SetOrder>),
    Publish(Box<publish::Options>),
    StopPublishing,
    DiscardOrphan(PathBuf),

    /// In or Out.
    SetPoint(Edge),
    Edit(Edit),
    Placing(Placing),
    Queue(Queueing),
    SaveProfile(String),
    DropProfile,
    Undo,
    Redo,
    Select(Option<usize>),
    /// Selects a segment, and goes to its start.
    Visit(usize),
    LoopSegment,
    Write(Text),
    SetLabels(Vec<String>),
    SetSnap(Snap),
    ShowTab(Tab),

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
    SetTheme(Theme),
    /// By so many tenths; by none, back to the usual.
    Scale(i8),
    Filter(Filter),
    Lead(usize),
    Enlarge(Option<usize>),
    Inspect(Option<Subject>),
    ShowDialog(Option<Dialog>),
    Focus(egui::Id),
    DismissProblems,
    DismissReports,

    Back,
}

impl From<Settings> for Action {
    fn from(settings: Settings) -> Self {
        Self::Cut(Box::new(settings))
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl From<Placing> for Action {
    fn from(placing: Placing) -> Self {
        Self::Placing(placing)
    }
}

impl From<Queueing> for Action {
    fn from(queueing: Queueing) -> Self {
        Self::Queue(queueing)
    }
}

impl Action {
    /// Its name as a step of undo, if it changes which files are read, or how.
    pub(super) fn change_of_sources(&self) -> Option<&'static str> {
        match self {
            Self::Add(_) => Some("add files"),
            Self::Remove(_) => Some("leave out a file"),
            Self::Separate(_) => Some("separate files"),
            Self::Join(_) => Some("join files"),
            Self::Import(..) => Some("import a file"),
            Self::Use { purpose: Purpose::Relink(_), .. } => Some("relink a file"),
            _ => None,
        }
    }
}

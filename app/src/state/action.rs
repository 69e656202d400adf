//! All that a user can ask for, by key, menu or pointer.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::formats::ImportOptions;
use hyperframes_engine::output::publish;
use hyperframes_engine::recording::StreamId;
use hyperframes_engine::schema::annotation::Tag;
use hyperframes_engine::schema::settings::Settings;
use hyperframes_model::Delta;

use super::{
    Annotate, Arrange, Ask, Choosing, Dialog, Edge, Edit, ExportOrder, Filter, Landmark, Look, Pick, Placing,
    Preference, Purpose, Queueing, Selection, SetOrder, Transport, Tuning, Watching,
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
    Choose(Choosing),
    /// Shows a lane of how far the first stream is from the second, or no longer.
    ShowSkew(Option<[StreamId; 2]>),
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
    Watch(Watching),
    Ask(Ask),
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
    SelectAnnotation(usize),
    /// Asks for the label of a new annotation, which has the stream and the box of this tag.
    DraftAnnotation(Tag),
    Arrange(Arrange),
    Look(Look),
    /// Where the recording beside starts.
    MoveBeside(Delta),
    Step(Landmark, Direction),
    Playback(Transport),
    Tune(Tuning),
    Prefer(Preference),
    /// To the clipboard.
    Copy(String),
    Filter(Filter),
    Inspect(Option<Selection>),
    ShowDialog(Option<Dialog>),
    /// The field of this name.
    Focus(&'static str),
    DismissProblems,
    DismissReports,

    Back,
}

impl From<Settings> for Action {
    fn from(settings: Settings) -> Self {
        Self::Tune(Tuning::Cut(Box::new(settings)))
    }
}

impl From<Transport> for Action {
    fn from(action: Transport) -> Self {
        Self::Playback(action)
    }
}

impl From<Tuning> for Action {
    fn from(action: Tuning) -> Self {
        Self::Tune(action)
    }
}

impl From<Preference> for Action {
    fn from(action: Preference) -> Self {
        Self::Prefer(action)
    }
}

impl From<ExportOrder> for Action {
    fn from(order: ExportOrder) -> Self {
        Self::Export(Box::new(order))
    }
}

impl From<Edit> for Action {
    fn from(edit: Edit) -> Self {
        Self::Edit(edit)
    }
}

impl From<Arrange> for Action {
    fn from(action: Arrange) -> Self {
        Self::Arrange(action)
    }
}

impl From<Look> for Action {
    fn from(action: Look) -> Self {
        Self::Look(action)
    }
}

impl From<Annotate> for Action {
    fn from(action: Annotate) -> Self {
        Self::Edit(Edit::Annotate(action))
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
            Self::Choose(choosing) => choosing.name(),
            Self::Use { purpose: Purpose::Relink(_), .. } => Some("relink a file"),
            _ => None,
        }
    }
}

//! Which details and dialog are on show. None of that is ever part of a result.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::formats::SourceKey;
use hyperframes_engine::recording::{StreamId, TimelineFinding};
use hyperframes_engine::schema::annotation::Annotation;

use super::{Action, Purpose};

/// What the details panel is about.
#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    Finding(TimelineFinding),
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
    /// Asks for a typed path where the system has no file dialog. It starts from the suggested path.
    TypeTarget(Purpose, PathBuf),
    Replace {
        purpose: Purpose,
        path: PathBuf,
        reason: String,
    },
    /// Before this opens, closes or quits.
    Unsaved(Box<Action>),
    /// The same, if live input that is only in the spool would be lost.
    Unkept(Box<Action>),
    /// The same, while a watch records into a folder.
    Recording(Box<Action>),
    Watch,
    Labels,
    Tiers,
    /// For the label of this.
    Annotate(Annotation),
    SaveLayout,
    KeepClean,
    /// Whether the marks that a file lacks are to go.
    ReadMarks(Box<hyperframes_engine::review::handover::Changes>),
    Table,
    Survey,
    Export,
    /// What each recording of the queue would give to an export.
    Shipments(Arc<[hyperframes_engine::document::Shipment]>),
    Publish,
    Profile,
    /// For the note with which the queue's current recording is accepted, or not.
    Ruling(bool),
}

#[derive(Default)]
pub struct Panes {
    pub subject: Option<Selection>,
    pub dialog: Option<Dialog>,
    /// The streams whose skew has a lane.
    pub skew: Option<[StreamId; 2]>,
}

impl Panes {
    pub fn selected_finding(&self) -> Option<&TimelineFinding> {
        match &self.subject {
            Some(Selection::Finding(finding)) => Some(finding),
            _ => None,
        }
    }

    pub fn inspected_source(&self) -> Option<&SourceKey> {
        match &self.subject {
            Some(Selection::Source(key)) => Some(key),
            _ => None,
        }
    }
}

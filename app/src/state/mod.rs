//! All that the window knows. Nothing here draws, or knows egui.
//!
//! Each part owns its fields and its actions. The [`Session`] holds the parts, hands each action to its part, and does
//! what concerns several: opening, saving, and taking in the results of background work.

mod action;
mod annotating;
mod apply;
mod arranging;
mod asking;
mod catalogue;
mod choosing;
mod cutting;
mod edit;
mod file_dialog;
mod findings;
mod following;
mod footage;
mod handing_over;
mod looking;
mod navigate;
mod notices;
mod outputs;
mod panes;
mod paths;
mod playback;
mod preferences;
pub mod presets;
mod profile;
mod publishing;
mod queue;
mod queue_table;
mod reviewing;
pub mod sample;
mod saving;
mod syncing;
mod tasks;
#[cfg(test)]
mod tests;
pub mod tiles;
mod update;
mod verdict;
mod view;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use hyperframes_engine::analysis::tune::StreamGroup;
use hyperframes_engine::document::check::{self, WorkerCommand};
use hyperframes_engine::document::live::WatchOptions;
use hyperframes_engine::document::{Autosave, Document, Progress, Wake};
use hyperframes_engine::formats::ImportChoices;
use hyperframes_engine::output::line::Assembled;
use hyperframes_engine::recording::{Recording, TimelineFinding};
use hyperframes_engine::review::Snapshot;
use hyperframes_model::{Delta, Span, Time};

pub use self::action::{Action, Text};
pub use self::annotating::{Annotate, LabelName};
use self::arranging::Arranging;
pub use self::arranging::{Arrange, Dragged};
pub use self::asking::{Ask, Asking, QUESTION_FIELD};
pub use self::catalogue::{Channels, Offer};
pub use self::choosing::Choosing;
pub use self::cutting::{Cutting, Tuning, WorstStatus};
pub use self::edit::{Edge, Edit};
pub use self::file_dialog::{Pick, Purpose};
pub use self::findings::{Filter, FindingList};
use self::following::Following;
pub use self::following::Watching;
use self::footage::Beside;
pub use self::footage::{Footage, Take};
use self::looking::Looking;
pub use self::looking::{Look, Magnified};
use self::navigate::Viewpoint;
pub use self::navigate::{Landmark, Snap};
use self::notices::Notices;
use self::outputs::Outputs;
pub use self::outputs::{ExportOrder, SetOrder};
use self::panes::Panes;
pub use self::panes::{Dialog, Selection};
use self::playback::Playback;
pub use self::playback::{Solo, Start, Transport};
pub use self::preferences::{Overlays, Preference, Preferences, Theme};
use self::profile::Judging;
pub use self::publishing::Publishing;
pub use self::queue::Queueing;
pub use self::queue_table::{Column, Listing, QueueTableState, Row, Showing};
use self::reviewing::Reviewing;
use self::saving::Saving;
use self::syncing::Syncing;
pub use self::syncing::{Nudge, Placing};
pub use self::tasks::Kind as TaskKind;
use self::tasks::Tasks;
pub use self::verdict::Judgement;
pub use self::view::View;
use crate::player::Direction;

/// What the command line asks of the window.
#[derive(Default)]
pub struct Launch {
    pub inputs: Vec<PathBuf>,
    /// Live inputs, in place of those.
    pub follow: Option<WatchOptions>,
    pub choices: ImportChoices,
    pub start: Start,
    pub queue: Option<PathBuf>,
    pub profile: Option<PathBuf>,
    /// The folder for unsaved work.
    pub autosave: Option<PathBuf>,
    /// Without it, a queue is checked in the window's own process.
    pub worker: Option<WorkerCommand>,
}

/// What only the window's toolkit can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    /// With the name of what is open, if anything is.
    SetTitle(Option<String>),
    Quit,
    FullScreen(bool),
    /// To the clipboard.
    Copy(String),
    /// The field of this name gets the focus.
    Focus(&'static str),
    RepaintAfter(Duration),
}

pub struct Session {
    pub wake: Wake,
    pub document: Document,
    pub playback: Playback,
    pub cutting: Cutting,
    pub findings: FindingList,
    pub reviewing: Reviewing,
    pub saving: Saving,
    pub syncing: Syncing,
    pub judging: Judging,
    pub queue_table: Option<QueueTableState>,
    pub outputs: Outputs,
    pub tasks: Tasks,
    pub panes: Panes,
    pub arranging: Arranging,
    pub looking: Looking,
    pub beside: Option<Beside>,
    pub following: Following,
    pub asking: Asking,
    pub notices: Notices,
    pub preferences: Preferences,
    /// Changes with the recording and its analyses, for panels that keep what they have drawn.
    pub revision: u64,
    /// Changes with the recording alone.
    pub recording_revision: u64,
    /// The window carries these out after each update and each action.
    pub effects: Vec<Effect>,
}

impl Session {
    pub fn new(wake: Wake, launch: Launch, preferences: Preferences) -> Self {
        let mut session = Self {
            document: Document::new(Arc::clone(&wake)),
            playback: Playback { start: launch.start, ..Playback::default() },
            cutting: Cutting::new(Arc::clone(&wake)),
            findings: FindingList::default(),
            reviewing: Reviewing::default(),
            saving: Saving::new(launch.autosave.map(|folder| Autosave::new(folder, Arc::clone(&wake)))),
            syncing: Syncing::default(),
            judging: Judging { worker: launch.worker, ..Judging::default() },
            queue_table: None,
            outputs: Outputs::default(),
            tasks: Tasks::new(Arc::clone(&wake)),
            panes: Panes::default(),
            arranging: Arranging::default(),
            looking: Looking::default(),
            beside: None,
            following: Following::default(),
            asking: Asking::default(),
            notices: Notices::default(),
            preferences,
            revision: 0,
            recording_revision: 0,
            effects: Vec::new(),
            wake,
        };
        session.playback.player.set_gain(session.preferences.gain());
        if let Some(folder) = &launch.queue {
            session.open_queue(folder);
        }
        if let Some(path) = &launch.profile {
            session.use_profile(Some(path), std::time::Instant::now());
        }
        if let Some(options) = launch.follow {
            session.start_watch(options, launch.choices, std::time::Instant::now());
        } else if saving::is_queue(&launch.inputs) {
            session.open_queue(&launch.inputs[0]);
        } else if !launch.inputs.is_empty() {
            let options = check::Options { choices: launch.choices, ..session.check_options() };
            session.document.open(options.request(&launch.inputs));
        }
        session
    }

    pub fn recording(&self) -> &Recording {
        self.document.recording()
    }

    pub fn is_empty(&self) -> bool {
        self.recording().places().is_empty()
            && !self.recording().skipped_files().iter().any(|each| each.preview.is_some())
    }

    pub fn playhead(&self) -> Time {
        self.playback.player.position()
    }

    pub fn viewpoint(&self) -> Viewpoint<'_> {
        Viewpoint::new(&self.document, &self.playback, &self.cutting)
    }

    /// The hyperframes on show.
    pub fn part(&self) -> &StreamGroup {
        self.viewpoint().part()
    }

    pub fn next_finding(&self, direction: Direction) -> Option<&TimelineFinding> {
        self.findings.neighbour(self.playhead(), self.panes.selected_finding(), direction)
    }

    /// The note with which a finding was accepted.
    pub fn acceptance(&self, finding: &TimelineFinding) -> Option<&str> {
        self.reviewing.review.acceptance(self.recording(), finding)
    }

    pub fn marked_span(&self) -> Option<Span> {
        self.reviewing.marked_span(self.viewpoint())
    }

    /// Of the work that a cancel would stop.
    pub fn progress(&self) -> Option<Progress> {
        self.tasks.progress().or_else(|| self.document.progress())
    }

    /// What is open, as the engine takes it. The review goes on while a task works on this.
    pub fn snapshot(&self) -> Snapshot {
        self.document.snapshot(self.saving.project(
            &self.cutting.settings,
            &self.reviewing.review,
            &self.arranging.workspace,
        ))
    }

    /// The hyperframes by the user's settings; `None` while they are being worked out, or cannot be.
    pub fn assembled(&self) -> Option<Assembled> {
        let is_analysed = !self.cutting.settings.needs_analysis() || self.document.is_analysed();
        let windowing = self.cutting.chosen_windowing(self.recording()).filter(|_| !self.is_empty() && is_analysed)?;
        Some(self.snapshot().assembled(windowing))
    }

    /// The same once the faults inside the signals are known, or why they are not.
    pub fn assembled_for_training(&self) -> Result<Assembled, &'static str> {
        let assembled = self.assembled().ok_or("The hyperframes are not ready")?;
        if !self.document.is_analysed() {
            return Err("The signals are not yet analysed, so black or frozen pictures would be trained on");
        }
        Ok(assembled)
    }

    /// The runs of clean hyperframes that are at least so long, or why they are not yet known.
    pub fn clean_stretches(&self, shortest: Delta) -> Result<Vec<Span>, &'static str> {
        let windowing = self.cutting.chosen_windowing(self.recording()).ok_or("The hyperframes are not ready")?;
        let clean = self.snapshot().clean_stretches(&windowing, &[], shortest);
        clean.ok_or("The signals are not yet analysed, so black or frozen pictures would pass for clean")
    }

    #[cfg(test)]
    pub fn is_busy(&self) -> bool {
        self.queue_table.as_ref().is_some_and(|queue_table| queue_table.unchecked() > 0)
            || self.progress().is_some()
            || !self.tasks.is_idle()
            || self.cutting.is_busy()
            || self.beside.as_ref().is_some_and(|beside| beside.document.progress().is_some())
    }
}

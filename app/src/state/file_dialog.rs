//! Asking for files, by the system's dialog where it has one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_engine::formats;
use hyperframes_engine::output::table;
use hyperframes_engine::review::handover;
use hyperframes_engine::schema::project;

use super::tasks::Outcome;
use super::{Action, Dialog};

/// What to open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick {
    Files,
    Folder,
    MoreFiles,
    AnotherFolder,
}

/// What one path is wanted for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    SaveProject,
    WriteList(handover::Format),
    /// With whether it is Parquet, and not CSV.
    Table(table::Options, bool),
    JoinedClip,
    /// A LeRobot dataset.
    Episodes {
        of_queue: bool,
    },
    WriteAnnotations,
    /// A recording to lay beside the open one.
    Beside {
        is_folder: bool,
    },
    Picture,
    PreviewClip,
    ReadList,
    Relink(Arc<Path>),
    ExportFolder,
    Report,
    OpenQueue,
    QueueReport,
    QueueList,
    QueueExport {
        has_clip_time: bool,
    },
    UseProfile,
    /// With what the user was about to do.
    KeepSpool(Option<Box<Action>>),
    ReadPipeline,
    WritePipeline,
    /// With its text.
    SaveProfile(String),
}

impl Purpose {
    /// That of the file that is written, if one is.
    pub fn extension(&self) -> Option<&'static str> {
        match self {
            Self::SaveProject | Self::SaveProfile(_) | Self::WritePipeline => Some(project::EXTENSION),
            Self::Report | Self::QueueReport => Some("html"),
            Self::WriteList(format) => Some(format.extension()),
            Self::WriteAnnotations | Self::QueueList | Self::Table(_, false) => Some("csv"),
            Self::Table(_, true) => Some("parquet"),
            Self::Picture => Some("png"),
            Self::PreviewClip | Self::JoinedClip => Some("mp4"),
            Self::ReadList
            | Self::Beside { .. }
            | Self::Relink(_)
            | Self::ExportFolder
            | Self::OpenQueue
            | Self::QueueExport { .. }
            | Self::KeepSpool(_)
            | Self::Episodes { .. }
            | Self::ReadPipeline
            | Self::UseProfile => None,
        }
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::SaveProject => "Save the project",
            Self::WriteList(handover::Format::Csv) => "Write the segments as CSV",
            Self::WriteList(_) => "Write the segments and annotations",
            Self::Table(..) => "Write the table",
            Self::JoinedClip => "Save the kept segments as one clip",
            Self::Episodes { .. } => "Write a LeRobot dataset into an empty folder",
            Self::WriteAnnotations => "Write the annotations as CSV",
            Self::Beside { .. } => "Lay a recording beside this one",
            Self::Picture => "Save the picture",
            Self::PreviewClip => "Save a preview clip",
            Self::ReadList => "Read marks from CSV, OpenTimelineIO or ELAN",
            Self::Relink(_) => "Relink a source",
            Self::ExportFolder => "Export into",
            Self::Report => "Save a report",
            Self::OpenQueue => "Open a folder of recordings as a queue",
            Self::QueueReport => "Save a report of the queue",
            Self::QueueList => "Save the listed recordings as CSV",
            Self::QueueExport { .. } => "Export all that is kept into",
            Self::UseProfile => "Judge by a profile",
            Self::KeepSpool(_) => "Keep what has come in an empty folder",
            Self::ReadPipeline => "Open a pipeline",
            Self::WritePipeline => "Save the pipeline",
            Self::SaveProfile(_) => "Save the profile",
        }
    }

    /// A name that lacks the extension gets it, so that a mistyped name replaces no file of another kind.
    pub fn completed(&self, path: &Path) -> PathBuf {
        let lacks = |wanted: &&str| path.extension().is_none_or(|own| !own.eq_ignore_ascii_case(wanted));
        self.extension().filter(lacks).map_or(path.to_owned(), |wanted| path.with_added_extension(wanted))
    }
}

fn answer<T>(ask: impl FnOnce() -> Option<T>, fallback: Dialog, action: impl FnOnce(T) -> Action) -> Outcome {
    // With no portal and no zenity, rfd answers as if the user had cancelled, and only its log tells the difference.
    // The modules below this one also log an error where only the portal is missing.
    match crate::logging::watch_for_errors("rfd::backend::xdg_desktop_portal", ask) {
        (Some(picked), _) => Outcome::Done(action(picked)),
        (None, true) => Outcome::Done(Action::ShowDialog(Some(fallback))),
        (None, false) => Outcome::Cancelled,
    }
}

pub(super) fn inputs(pick: Pick) -> Outcome {
    // The filters become globs, which mind the letter case.
    let known = formats::registry::extensions().chain([project::EXTENSION]);
    let extensions: Vec<String> = known.flat_map(|each| [each.to_owned(), each.to_uppercase()]).collect();
    let dialog = rfd::FileDialog::new();
    let ask = || match pick {
        Pick::Files | Pick::MoreFiles => dialog
            .add_filter("Recordings and projects", &extensions)
            .add_filter("All files", &["*"])
            .pick_files()
            .filter(|paths| !paths.is_empty()),
        Pick::Folder | Pick::AnotherFolder => dialog.pick_folder().map(|folder| vec![folder]),
    };
    let action = if matches!(pick, Pick::Files | Pick::Folder) { Action::Open } else { Action::Add };
    answer(ask, Dialog::TypePath { is_fallback: true }, action)
}

pub(super) fn path(purpose: Purpose, suggestion: &Path) -> Outcome {
    // Zenity is started in this folder, so it must be there.
    let absolute = std::path::absolute(suggestion).unwrap_or_default();
    let folder = absolute.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
    let dialog = rfd::FileDialog::new().set_title(purpose.title()).set_directory(folder);
    let extension = purpose.extension();
    let wants_folder = matches!(
        purpose,
        Purpose::ExportFolder
            | Purpose::KeepSpool(_)
            | Purpose::Episodes { .. }
            | Purpose::OpenQueue
            | Purpose::QueueExport { .. }
            | Purpose::Beside { is_folder: true }
    );
    let ask = || match extension {
        Some(extension) => dialog
            .add_filter(extension, &[extension])
            .set_file_name(suggestion.file_name()?.to_string_lossy())
            .save_file(),
        None if wants_folder => dialog.pick_folder(),
        None => dialog.pick_file(),
    };
    let fallback = Dialog::TypeTarget(purpose.clone(), suggestion.to_owned());
    answer(ask, fallback, |path| Action::Use { purpose, path, may_replace: false })
}

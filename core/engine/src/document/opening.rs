//! What the thread does that opens a recording for the window.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{Content, Job};
use hyperframes_media::{Picture, Size};
use hyperframes_model::FindingKind;
use rayon::prelude::*;

use crate::recording::{OpenError, Recording, Request, TimelineFinding};
use crate::review::project::Project;

/// A smaller recording is open before a picture of it could be shown.
const SLOW_BYTES: u64 = 50 << 20;
const POSTER_BOUNDS: Size = Size { width: 960, height: 540 };

pub(super) enum Change {
    Replace,
    Amend,
    Relink(Arc<Path>, PathBuf),
}

pub(super) struct Outcome {
    pub opened: Option<(Recording, Option<Project>)>,
    pub problems: Vec<String>,
}

/// The first picture of a large recording, to be shown while it opens.
pub(super) fn poster(mut request: Request, job: &Job) -> Option<Picture> {
    Project::take_from(&mut request).ok()?;
    let files = request.resolve(job).ok()?.files;
    let bytes: u64 = files.iter().filter_map(|file| file.path.metadata().ok()).map(|metadata| metadata.len()).sum();
    let mut media = files.iter().filter(|file| bytes > SLOW_BYTES && file.is_media() && file.path.is_file()).take(4);
    media.find_map(|file| hyperframes_media::first_picture(&file.path, POSTER_BOUNDS))
}

/// Unlike a command, the window opens what it can even if an input is absent.
pub(super) fn open(mut request: Request, change: &Change, known: &Recording, job: &Job) -> Outcome {
    let (mut problems, mut project) = (Vec::new(), None);
    request.fills_cache = true;
    request.inputs.retain(|input| {
        hyperframes_formats::check_input(input).map_err(|error| problems.push(error.to_string())).is_ok()
    });
    let attempt = || -> Result<Recording, OpenError> {
        match change {
            Change::Replace => project = Some(Project::take_from(&mut request)?),
            Change::Relink(old, new) => request.relink(known.listed(), old, new),
            Change::Amend => {}
        }
        Recording::load(request, known, job)
    };
    let recording = match attempt() {
        Ok(recording) => recording,
        Err(error) => return Outcome { opened: None, problems: [problems, vec![error.to_string()]].concat() },
    };
    // The first drawing of a channel would otherwise build its summary on the window's thread.
    for each in recording.streams() {
        if let Content::Table(table) = each.content {
            table.channels.par_iter().for_each(|channel| _ = channel.whole_extent());
        }
    }
    // A table that only lacks an import choice is kept, so that the choice can be made.
    let can_be_mended = recording.skipped_files().iter().any(|refusal| refusal.is_fault() && refusal.preview.is_some());
    let has_nothing = if recording.sources().is_empty() {
        !can_be_mended && recording.listed().is_empty() && recording.request().removed.is_empty()
    } else {
        recording.streams().len() == 0
    };
    if has_nothing {
        problems.extend(recording.reasons_for_nothing());
        return Outcome { opened: None, problems };
    }
    let is_new = |refusal: &&hyperframes_formats::SkippedFile| {
        project.is_some()
            || !known.skipped_files().iter().any(|old| old.file == refusal.file && old.finding == refusal.finding)
    };
    problems.extend(
        recording.skipped_files().iter().filter(|refusal| refusal.is_error()).filter(is_new).map(ToString::to_string),
    );
    let is_changed = |each: &&TimelineFinding| {
        each.finding.kind == FindingKind::SourceChanged && (project.is_some() || !known.findings().contains(each))
    };
    problems.extend(recording.findings().iter().filter(is_changed).map(|each| each.finding.message.clone()));
    Outcome { opened: Some((recording, project)), problems }
}

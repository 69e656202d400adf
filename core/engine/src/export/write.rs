//! Writes one segment's files, and reads each back.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::manifest::{self, Manifest};
use super::media::MediaWriter;
use super::plan::{FilePlan, SegmentPlan};
use super::{ExportError, Subject, device, readme, tables};
use crate::Job;
use crate::read::{self, Advance, Content, ImportChoices, ImportOptions, InputFile, Loaded, Source, Store};

/// A stream as it was written.
pub(super) struct WrittenStream {
    pub index: usize,
    pub frames: Range<usize>,
    pub encoded: Option<(usize, &'static str)>,
    /// Pictures among `frames` that do not decode, and are holes now.
    pub damaged: Vec<usize>,
}

#[derive(Default)]
pub(super) struct WrittenFile {
    /// Within the segment's folder.
    pub name: PathBuf,
    pub streams: Vec<WrittenStream>,
    /// The file of its frames' times, if it has one.
    pub times: Option<PathBuf>,
    /// What makes it read as its source did.
    pub import: ImportOptions,
    pub notes: Vec<String>,
    /// The source's tracks of telemetry and subtitles that it has.
    pub side_tracks: Vec<String>,
    /// The `metadata.yaml` beside it, if it is a bag that has one.
    pub listing: Option<PathBuf>,
}

impl WrittenFile {
    /// One that holds just what was planned.
    pub fn as_planned(file: &FilePlan, import: ImportOptions, notes: Vec<String>) -> Self {
        let stream = |plan: &super::StreamPlan| WrittenStream {
            index: plan.index,
            frames: plan.frames.clone(),
            encoded: None,
            damaged: Vec::new(),
        };
        Self {
            name: file.name.clone(),
            streams: file.streams.iter().map(stream).collect(),
            import,
            notes,
            ..Self::default()
        }
    }
}

/// Reads a written file as its manifest will. `Err` says why it cannot be.
pub(super) fn read_back(path: &Path, import: &ImportOptions) -> Result<std::sync::Arc<Source>, String> {
    let mut choices = ImportChoices::default();
    choices.set_exactly(path, import.clone());
    let mut loaded = read::load(vec![InputFile::listed(path, 1)], &choices, &Loaded::default(), false, &Job::default())
        .map_err(|error| error.to_string())?;
    loaded
        .sources
        .pop()
        .ok_or_else(|| loaded.refusals.first().map(|refusal| refusal.finding.message.clone()).unwrap_or_default())
}

/// Gives its manifest, and the notes of all files.
pub(super) fn segment(
    subject: Subject<'_>,
    plan: &SegmentPlan,
    folder: &Path,
    advance: Advance<'_>,
) -> Result<(Manifest, Vec<String>), ExportError> {
    let (mut written, mut done) = (Vec::new(), 0.0);
    for file in &plan.files {
        let first = subject.recording.stream(file.streams[0].index);
        let advance = |share: f64| advance((done + share * file.weight()) / plan.weight());
        if !first.source.is_current() {
            return Err(ExportError::at(
                &first.source.file.path,
                "it has changed or gone since it was opened; open the recording again",
            ));
        }
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::Interrupted => ExportError::Cancelled,
            _ => ExportError::at(&first.source.file.path, format!("it cannot be exported: {}", read::plain(&error))),
        };
        fs::create_dir_all(folder.join(&file.name).with_file_name("")).map_err(failed)?;
        match (first.store(), first.content) {
            (Store::Messages(_), _) => {
                written.push(device::messages(subject.recording, file, folder, &advance).map_err(failed)?);
            }
            (Store::Pictures(paths), _) => {
                written.push(device::pictures(first, paths, plan, file, folder, &advance).map_err(failed)?);
            }
            (_, Content::Table(table)) => written.push(tables::write(first, table, plan, file, folder, &advance)?),
            _ => {
                for mut own in
                    (MediaWriter { source: &first.source.file, file, plan, folder, advance: &advance }).write()?
                {
                    device::frame_times(subject.recording, plan, &mut own, folder).map_err(failed)?;
                    written.push(own);
                }
            }
        }
        done += file.weight();
    }
    fs::write(folder.join(readme::NAME), readme::text(subject.recording, plan, &written))
        .map_err(ExportError::io(Path::new(readme::NAME)))?;
    let manifest = Manifest::new(subject, plan, folder, &written)
        .and_then(|manifest| manifest.write(&folder.join(manifest::NAME)).map(|()| manifest))
        .map_err(ExportError::io(Path::new(manifest::NAME)))?;
    let notes =
        written.iter().flat_map(|file| file.notes.iter().map(|note| format!("{}: {note}", file.name.display())));
    Ok((manifest, notes.collect()))
}

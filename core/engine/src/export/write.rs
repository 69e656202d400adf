//! Writes one segment's files, and reads each back.

use std::fs::{self, File};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_media::MediaError;
use hyperframes_media::write::Mode;
use hyperframes_model::{Delta, FindingKind, Span};

use super::manifest::{self, Manifest};
use super::plan::{FilePlan, SegmentPlan};
use super::{ExportError, Subject, device};
use crate::read::table::{self, Table, TableError};
use crate::read::{self, Advance, Content, ImportChoices, ImportOptions, InputFile, Loaded, Source, Store};
use crate::{Job, Recording, StreamRef};

/// A stream as it was written.
pub(super) struct WrittenStream {
    pub index: usize,
    pub frames: Range<usize>,
    pub encoded: Option<(usize, &'static str)>,
    /// Pictures among `frames` that do not decode, and are holes now.
    pub damaged: Vec<usize>,
}

pub(super) struct WrittenFile {
    /// Within the segment's folder.
    pub name: PathBuf,
    pub streams: Vec<WrittenStream>,
    /// The file of its frames' times, if it has one.
    pub times: Option<PathBuf>,
    /// What makes it read as its source did.
    pub import: ImportOptions,
    pub notes: Vec<String>,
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
        Self { name: file.name.clone(), streams: file.streams.iter().map(stream).collect(), times: None, import, notes }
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

/// Gives the notes of all files.
pub(super) fn segment(
    subject: Subject<'_>,
    plan: &SegmentPlan,
    mode: Mode,
    folder: &Path,
    advance: Advance<'_>,
) -> Result<Vec<String>, ExportError> {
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
        written.push(match (first.store(), first.content) {
            (Store::Messages(_), _) => {
                device::messages(subject.recording, plan, file, folder, &advance).map_err(failed)?
            }
            (Store::Pictures(paths), _) => device::pictures(first, paths, file, folder, &advance).map_err(failed)?,
            (_, Content::Table(table)) => write_table(subject.recording, first, table, file, folder, &advance)?,
            _ => {
                let mut written = write_media(&first.source.file, file, plan, folder, &advance)?;
                device::frame_times(subject.recording, plan, &mut written, folder).map_err(failed)?;
                written
            }
        });
        done += file.weight();
    }
    let manifest = Manifest::new(subject, plan, mode, folder, &written)
        .and_then(|manifest| manifest.write(&folder.join(manifest::NAME)));
    manifest.map_err(ExportError::io(Path::new(manifest::NAME)))?;
    Ok(written
        .iter()
        .flat_map(|file| file.notes.iter().map(|note| format!("{}: {note}", file.name.display())))
        .collect())
}

fn write_media(
    source: &InputFile,
    file: &FilePlan,
    plan: &SegmentPlan,
    folder: &Path,
    advance: Advance<'_>,
) -> Result<WrittenFile, ExportError> {
    let mut failures: Vec<MediaError> = Vec::new();
    for cut in &file.cuts {
        let mut name = if file.name.extension().is_some_and(|own| own.eq_ignore_ascii_case(cut.extension)) {
            file.name.clone()
        } else {
            file.name.with_extension(cut.extension)
        };
        while folder.join(&name).exists() || name != file.name && plan.files.iter().any(|other| other.name == name) {
            name = if name.file_stem() == file.name.file_stem() { &file.name } else { &name }
                .with_added_extension(cut.extension);
        }
        let tracks = match cut.write(&folder.join(&name), advance) {
            Ok(tracks) => tracks,
            Err(MediaError::Cancelled) => return Err(ExportError::Cancelled),
            Err(MediaError::Io(error)) => {
                return Err(ExportError::at(&source.path, format!("it cannot be exported: {}", read::plain(&error))));
            }
            Err(error) => {
                fs::remove_file(folder.join(&name)).ok();
                failures.push(error);
                continue;
            }
        };
        let streams: Vec<_> = (file.streams.iter().zip(&cut.tracks).zip(tracks))
            .map(|((plan, cut), track)| WrittenStream {
                index: plan.index,
                frames: track.frames,
                encoded: cut.encoded(),
                damaged: track.damaged,
            })
            .collect();
        let is_more_encoded = streams
            .iter()
            .zip(&file.streams)
            .any(|(written, plan)| written.encoded.map(|(count, _)| count) > plan.encoded.map(|(count, _)| count));
        let fallback = if is_more_encoded {
            "every picture was encoded, as the smart cut failed"
        } else {
            "it is in another container, as the first failed"
        };
        let mut notes: Vec<_> = failures.first().map(|cause| format!("{fallback} ({cause})")).into_iter().collect();
        let damaged: usize = streams.iter().map(|stream| stream.damaged.len()).sum();
        notes.extend((damaged > 0).then(|| format!("{damaged} of its pictures do not decode, and are left out")));
        return Ok(WrittenFile { name, streams, times: None, import: ImportOptions::default(), notes });
    }
    let cause = failures.first().map_or("no container can hold its tracks".to_owned(), ToString::to_string);
    Err(ExportError::at(&source.path, format!("it cannot be exported in this mode: {cause}")))
}

fn write_table(
    recording: &Recording,
    each: StreamRef<'_>,
    table: &Table,
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> Result<WrittenFile, ExportError> {
    let (source, rows, path) = (&each.source.file, file.streams[0].frames.clone(), folder.join(&file.name));
    let copied = File::create_new(&path).map_err(TableError::from).and_then(|mut out| match each.store() {
        Store::Rows(files) => {
            table::copy_rows(files, table, &rows, &mut out, &|| advance(0.5)).map(|()| table.resolved.clone())
        }
        _ => Ok(table::write_rows(table, each.stream.timing(), &rows, &mut out)?),
    });
    let import = copied.map_err(|error| match error {
        TableError::Cancelled => ExportError::Cancelled,
        error => ExportError::at(&source.path, format!("it cannot be exported: {error}")),
    })?;
    let mut notes = Vec::new();
    if let Err(difference) = compare_table(each, table, &rows, &path, &import) {
        // The rows on both sides of a reset are joined by their period, which a part of them may tell otherwise.
        let span = Span::new(each.stream.time_of(rows.start), each.stream.time_of(rows.end - 1) + Delta::NANOSECOND);
        let mut faults = crate::review::faults_in(recording.findings(), span);
        if !faults.any(|fault| fault.stream == Some(each.index) && fault.finding.kind == FindingKind::ClockJump) {
            return Err(ExportError::at(
                &source.path,
                format!("what was written differs from the source: {difference}"),
            ));
        }
        notes.push(format!("its rows are copied whole, but around its clock jump {difference}"));
    }
    Ok(WrittenFile::as_planned(file, import, notes))
}

/// Compares every time and number.
fn compare_table(
    each: StreamRef<'_>,
    table: &Table,
    rows: &Range<usize>,
    path: &Path,
    import: &ImportOptions,
) -> Result<(), String> {
    let source = read_back(path, import)?;
    let (timing, copy) = (&source.streams[0].timing, source.table().ok_or("it is no table")?);
    if timing.len() != rows.len() {
        return Err(format!("it reads back as {} of {} rows", timing.len(), rows.len()));
    }
    let own = each.stream.timing();
    let error = |row: usize| {
        (timing.time_of(row) - timing.time_of(0) - (own.time_of(rows.start + row) - own.time_of(rows.start))).abs()
    };
    if let Some(row) = (0..rows.len()).find(|&row| error(row) > Delta::nanos(1000)) {
        return Err(format!("row {} reads back {} off", rows.start + row, error(row)));
    }
    // Rows that share a time may come in another order, as a few are not known to be newest first.
    let digest = |values: &crate::read::table::Values, rows| {
        values.within(rows).filter(|value| !value.is_nan()).fold(0_u64, |sum, value| sum.wrapping_add(value.to_bits()))
    };
    for channel in &table.channels {
        let mut namesakes = copy.channels.iter().filter(|other| other.name == channel.name).peekable();
        if namesakes.peek().is_some()
            && !namesakes
                .any(|other| digest(&other.values, other.values.rows()) == digest(&channel.values, rows.clone()))
        {
            return Err(format!("{} reads back with other numbers", channel.name));
        }
    }
    Ok(())
}

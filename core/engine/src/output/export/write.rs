//! Writes one segment's files, and reads each back.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use hyperframes_formats::cut::{Cut, CutError, CutFile, Cutter, Excerpt};
use hyperframes_formats::table::TimeList;
use hyperframes_formats::{ImportOptions, Progress, Store};

use super::media::MediaWriter;
use super::plan::{FilePlan, SegmentPlan, StreamPlan};
use super::{ExportError, readme};
use crate::recording::Recording;
use crate::review::Snapshot;
use crate::schema::manifest::{self, Manifest};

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
    /// If it may begin before the span: one of its `streams`, and how far into it that begins.
    pub lead_in: Option<(usize, hyperframes_model::Delta)>,
}

/// Has a format cut a file of its own.
fn cut_natively(
    recording: &Recording,
    plan: &SegmentPlan,
    file: &FilePlan,
    folder: &Path,
    (cutter, progress): (&dyn Cutter, Progress<'_>),
) -> Result<WrittenFile, CutError> {
    let first = recording.stream(file.streams[0].index);
    let excerpt = |planned: &StreamPlan| Excerpt {
        stream: &first.source.streams[recording.stream(planned.index).number],
        frames: planned.frames.clone(),
        latched: planned.latched,
    };
    let clip_time = |frame: usize| first.stream.time_of(frame) - plan.span.start;
    let CutFile { import, sidecar, lead_in } = cutter.cut(&Cut {
        source: first.source,
        excerpts: file.streams.iter().map(excerpt).collect(),
        path: &folder.join(&file.name),
        clip_time: plan.has_clip_time.then_some(&clip_time),
        progress,
    })?;
    let stream = |planned: &StreamPlan| WrittenStream {
        index: planned.index,
        frames: planned.frames.clone(),
        encoded: None,
        damaged: Vec::new(),
    };
    Ok(WrittenFile {
        name: file.name.clone(),
        streams: file.streams.iter().map(stream).collect(),
        import,
        lead_in,
        listing: sidecar.map(|name| file.name.with_file_name(name)),
        ..WrittenFile::default()
    })
}

/// Writes a sidecar of frame times for a video that had one. Its container would round the times, and has no date.
fn add_frame_times(
    recording: &Recording,
    plan: &SegmentPlan,
    video: &mut WrittenFile,
    folder: &Path,
) -> io::Result<()> {
    let is_timed = |written: &&WrittenStream| matches!(recording.stream(written.index).store(), Store::TimedMedia);
    let Some(written) = video.streams.iter().find(is_timed) else { return Ok(()) };
    let stem = video.name.file_stem().unwrap_or_default().display();
    let names = ["timestamps", "frame_times", "times", "pts"]
        .map(|ending| video.name.with_file_name(format!("{stem}_{ending}.csv")));
    let is_free = |name: &PathBuf| plan.files.iter().all(|file| file.name != *name);
    let name = names.into_iter().find(is_free).ok_or(io::ErrorKind::AlreadyExists)?;

    let stream = recording.stream(written.index).stream;
    let clip_time = |frame: usize| stream.time_of(frame) - plan.span.start;
    let mut list = TimeList::create(&folder.join(&name), None, plan.has_clip_time.then_some(&clip_time))?;
    for frame in written.frames.clone().filter(|frame| written.damaged.binary_search(frame).is_err()) {
        list.add(stream.timing(), frame, None)?;
    }
    let skips_side_tracks = video.import.skips_side_tracks;
    video.import = list.finish()?;
    video.import.skips_side_tracks = skips_side_tracks;
    video.times = Some(name);
    Ok(())
}

/// Gives its manifest, and the notes of all files.
pub(super) fn segment(
    snapshot: &Snapshot,
    plan: &SegmentPlan,
    folder: &Path,
    report_progress: Progress<'_>,
) -> Result<(Manifest, Vec<String>), ExportError> {
    let (mut written, mut done) = (Vec::new(), 0.0);
    for file in &plan.files {
        let first = snapshot.recording.stream(file.streams[0].index);
        let report_progress = |share: f64| report_progress((done + share * file.weight()) / plan.weight());
        let failed = |cause: CutError| ExportError::of_cut(&first.source.file.path, cause);
        if !first.source.is_current() && !snapshot.recording.is_growing() {
            return Err(failed(CutError::SourceChanged));
        }
        fs::create_dir_all(folder.join(&file.name).with_file_name("")).map_err(|error| failed(error.into()))?;
        if let Some(cutter) = first.store().cutter() {
            written.push(
                cut_natively(&snapshot.recording, plan, file, folder, (cutter, &report_progress)).map_err(failed)?,
            );
        } else {
            let writer =
                MediaWriter { source: &first.source.file, file, plan, folder, report_progress: &report_progress };
            for mut clip in writer.write()? {
                add_frame_times(&snapshot.recording, plan, &mut clip, folder).map_err(|error| failed(error.into()))?;
                written.push(clip);
            }
        }
        done += file.weight();
    }
    fs::write(folder.join(readme::NAME), readme::text(&snapshot.recording, plan, &written))
        .map_err(ExportError::io(Path::new(readme::NAME)))?;
    let manifest = Manifest::new(snapshot, plan, folder, &written)
        .and_then(|manifest| manifest.write(&folder.join(manifest::NAME)).map(|()| manifest))
        .map_err(ExportError::io(Path::new(manifest::NAME)))?;
    let notes =
        written.iter().flat_map(|file| file.notes.iter().map(|note| format!("{}: {note}", file.name.display())));
    Ok((manifest, notes.collect()))
}

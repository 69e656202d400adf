//! Writes what is neither a media file nor a table: messages, image files, and the times beside a video.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use hyperframes_model::StreamKind;

use super::plan::{FilePlan, SegmentPlan, StreamPlan};
use super::write::{WrittenFile, read_back};
use crate::read::{Advance, Content, ImportOptions, Store, mcap};
use crate::{Recording, StreamRef};

const TIME_NAME: &str = "timestamp [ns]";

/// Reads it back, and compares each stream's number of frames.
fn check(path: &Path, file: &FilePlan, import: &ImportOptions) -> io::Result<()> {
    let source = read_back(path, import).map_err(io::Error::other)?;
    let sorted = |mut counts: Vec<usize>| {
        counts.sort_unstable();
        counts
    };
    let (found, wanted) =
        (source.streams.iter().map(|stream| stream.timing.len()), file.streams.iter().map(|plan| plan.frames.len()));
    if sorted(found.collect()) == sorted(wanted.collect()) {
        Ok(())
    } else {
        Err(io::Error::other("what was written has other frames than the source"))
    }
}

pub(super) fn messages(
    recording: &Recording,
    plan: &SegmentPlan,
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> io::Result<WrittenFile> {
    let (mut wanted, mut notes) = (Vec::new(), Vec::new());
    for StreamPlan { index, frames, .. } in &file.streams {
        let each = recording.stream(*index);
        let Store::Messages(messages) = each.store() else { continue };
        wanted.push((
            &**messages,
            match each.content {
                Content::Audio(track) => (track.packet_of(frames.start)..=track.packet_of(frames.end - 1)).collect(),
                Content::Video(track) => track.packets_of(frames),
                Content::Table(_) => frames.clone().collect(),
            },
        ));
        let early = each.stream.frames_in(plan.span).start - frames.start;
        let note = || format!("{} begins {early} pictures early, at its keyframe", each.short_name);
        notes.extend((early > 0 && each.stream.kind() == StreamKind::Video).then(note));
    }
    let path = folder.join(&file.name);
    mcap::write(&wanted, File::create_new(&path)?, &|share| advance(0.8 * share))?;
    check(&path, file, &ImportOptions::default())?;
    Ok(WrittenFile::as_planned(file, ImportOptions::default(), notes))
}

/// A list, and beside it a folder of its name with copies of the pictures.
pub(super) fn pictures(
    each: StreamRef<'_>,
    paths: &[PathBuf],
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> io::Result<WrittenFile> {
    let (list, frames) = (folder.join(&file.name), file.streams[0].frames.clone());
    let copies = list.with_extension("");
    fs::create_dir_all(&copies)?;
    let mut out = csv::Writer::from_writer(File::create_new(&list)?);
    out.write_record([TIME_NAME, "filename"])?;
    for frame in frames.clone() {
        let own = paths[frame].file_name().unwrap_or_default().to_string_lossy();
        let is_fit = own.starts_with(char::is_alphanumeric) && !copies.join(&*own).exists();
        let name = if is_fit { own.into_owned() } else { format!("{frame}_{own}") };
        io::copy(&mut File::open(&paths[frame])?, &mut File::create_new(copies.join(&name))?)?;
        // The dot keeps a folder's name from being taken for a formula.
        out.write_record([
            each.stream.timing().time_of(frame).as_nanos().to_string(),
            format!("./{}/{name}", copies.file_name().unwrap_or_default().display()),
        ])?;
        if !advance((frame - frames.start) as f64 / frames.len() as f64) {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
    out.flush()?;
    check(&list, file, &ImportOptions::nanoseconds_first())?;
    Ok(WrittenFile::as_planned(file, ImportOptions::nanoseconds_first(), Vec::new()))
}

/// Beside a video that had such a file. Its container would round the times, and has no date.
pub(super) fn frame_times(
    recording: &Recording,
    plan: &SegmentPlan,
    video: &mut WrittenFile,
    folder: &Path,
) -> io::Result<()> {
    let Some(written) =
        video.streams.iter().find(|each| matches!(recording.stream(each.index).store(), Store::TimedMedia))
    else {
        return Ok(());
    };
    let named = |ending: &str| {
        video.name.with_file_name(format!("{}_{ending}.csv", video.name.file_stem().unwrap_or_default().display()))
    };
    let is_free = |name: &PathBuf| plan.files.iter().all(|file| file.name != *name);
    let name = ["timestamps", "frame_times", "times", "pts"]
        .map(named)
        .into_iter()
        .find(is_free)
        .ok_or(io::ErrorKind::AlreadyExists)?;
    let (timing, mut out) = (
        recording.stream(written.index).stream.timing(),
        csv::Writer::from_writer(File::create_new(folder.join(&name))?),
    );
    out.write_record([TIME_NAME])?;
    for frame in written.frames.clone().filter(|frame| written.damaged.binary_search(frame).is_err()) {
        out.write_record([timing.time_of(frame).as_nanos().to_string()])?;
    }
    (video.times, video.import) = (Some(name), ImportOptions::nanoseconds_first());
    out.flush()
}

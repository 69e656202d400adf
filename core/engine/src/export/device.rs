//! Writes what is neither a media file nor a table: messages, image files, and the times beside a video.

use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_model::Time;

use super::plan::{FilePlan, SegmentPlan, StreamPlan};
use super::write::{WrittenFile, read_back};
use crate::read::table::{CLIP_TIME, spell_clip_time};
use crate::read::{Advance, Content, ImportOptions, SourceStream, Store, mcap};
use crate::{Recording, StreamRef};

const TIME_NAME: &str = "timestamp [ns]";

/// The numbers of the messages that hold some frames.
fn messages_of(content: &Content, frames: &Range<usize>) -> Vec<usize> {
    match content {
        _ if frames.is_empty() => Vec::new(),
        Content::Audio(track) => (track.packet_of(frames.start)..=track.packet_of(frames.end - 1)).collect(),
        Content::Video(track) => track.packets_of(frames),
        Content::Table(_) => frames.clone().collect(),
    }
}

pub(super) fn messages(
    recording: &Recording,
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> io::Result<WrittenFile> {
    let mut topics = Vec::new();
    for StreamPlan { index, frames, latched, .. } in &file.streams {
        let each = recording.stream(*index);
        let Store::Messages(messages) = each.store() else { continue };
        let [latched, numbers] = [frames.start..frames.start + latched, frames.start + latched..frames.end]
            .map(|frames| messages_of(each.content, &frames));
        topics.push(mcap::Excerpt { messages, numbers, latched });
    }
    let path = folder.join(&file.name);
    let listing = mcap::write(&topics, &path, &|share| advance(0.7 * share))?;
    let copy = read_back(&path, &ImportOptions::default()).map_err(io::Error::other)?;
    let copies = copy.streams.iter().filter_map(|stream| match &stream.store {
        Store::Messages(messages) => Some(&**messages),
        _ => None,
    });
    mcap::compare(&topics, &copies.collect::<Vec<_>>())?;

    let mut written = WrittenFile::as_planned(file, ImportOptions::default(), Vec::new());
    let name = file.name.with_file_name(mcap::LISTING);
    if let Some(text) = listing.filter(|_| !folder.join(&name).exists()) {
        fs::write(folder.join(&name), text)?;
        written.listing = Some(name);
    }
    Ok(written)
}

/// Writes a row of a list of times, with its clip time last if the segment has those. Without a `time`, it is the header.
fn write_row(out: &mut csv::Writer<File>, cells: &[&str], plan: &SegmentPlan, time: Option<Time>) -> io::Result<()> {
    let last = time.map_or(CLIP_TIME.to_owned(), |time| spell_clip_time(time - plan.span.start));
    Ok(out.write_record(cells.iter().copied().chain(plan.has_clip_time.then_some(&*last)))?)
}

/// Reads a list back, and compares each picture's time and bytes.
fn compare_pictures(each: StreamRef<'_>, paths: &[PathBuf], frames: Range<usize>, list: &Path) -> io::Result<()> {
    let copy = read_back(list, &ImportOptions::nanoseconds_first()).map_err(io::Error::other)?;
    let differs = |what: &str| Err(io::Error::other(format!("what was written has other {what} than the source")));
    let (timing, copies) = match &copy.streams[..] {
        [SourceStream { timing, store: Store::Pictures(copies), .. }] if copies.len() == frames.len() => {
            (timing, copies)
        }
        _ => return differs("frames"),
    };
    for (own, frame) in frames.enumerate() {
        if timing.time_of(own) != each.stream.timing().time_of(frame) {
            return differs("times");
        }
        if fs::read(&copies[own])? != fs::read(&paths[frame])? {
            return differs("pictures");
        }
    }
    Ok(())
}

/// A list, and beside it a folder of its name with copies of the pictures.
pub(super) fn pictures(
    each: StreamRef<'_>,
    paths: &[PathBuf],
    plan: &SegmentPlan,
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> io::Result<WrittenFile> {
    let (list, frames) = (folder.join(&file.name), file.streams[0].frames.clone());
    let copies = list.with_extension("");
    fs::create_dir_all(&copies)?;
    let mut out = csv::Writer::from_writer(File::create_new(&list)?);
    write_row(&mut out, &[TIME_NAME, "filename"], plan, None)?;
    for frame in frames.clone() {
        let own = paths[frame].file_name().unwrap_or_default().to_string_lossy();
        let is_fit = own.starts_with(char::is_alphanumeric) && !copies.join(&*own).exists();
        let name = if is_fit { own.into_owned() } else { format!("{frame}_{own}") };
        io::copy(&mut File::open(&paths[frame])?, &mut File::create_new(copies.join(&name))?)?;
        // The dot keeps a folder's name from being taken for a formula.
        let name = format!("./{}/{name}", copies.file_name().unwrap_or_default().display());
        let time = each.stream.timing().time_of(frame).as_nanos().to_string();
        write_row(&mut out, &[&time, &name], plan, Some(each.stream.time_of(frame)))?;
        if !advance((frame - frames.start) as f64 / frames.len() as f64) {
            return Err(io::ErrorKind::Interrupted.into());
        }
    }
    out.flush()?;
    compare_pictures(each, paths, frames, &list)?;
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
    let stream = recording.stream(written.index).stream;
    let mut out = csv::Writer::from_writer(File::create_new(folder.join(&name))?);
    write_row(&mut out, &[TIME_NAME], plan, None)?;
    for frame in written.frames.clone().filter(|frame| written.damaged.binary_search(frame).is_err()) {
        let time = stream.timing().time_of(frame).as_nanos().to_string();
        write_row(&mut out, &[&time], plan, Some(stream.time_of(frame)))?;
    }
    let skips_side_tracks = video.import.skips_side_tracks;
    (video.times, video.import) = (Some(name), ImportOptions::nanoseconds_first());
    video.import.skips_side_tracks = skips_side_tracks;
    out.flush()
}

//! Video and sound files, with their telemetry and subtitles.

mod camm;
mod follow;
mod gpmf;

use std::sync::Arc;

use hyperframes_media::SideKind;
use hyperframes_model::{Finding, FindingKind, Time};

use crate::table::Table;
use crate::{Content, Format, ImportOptions, Input, Rate, ReadError, Sink, SourceStream, Store, subtitles};

/// In a folder, only files with these extensions are taken for video or sound.
const EXTENSIONS: &[&str] = &[
    "264", "265", "360", "3g2", "3gp", "aac", "ac3", "aif", "aiff", "amr", "asf", "au", "avc", "avi", "bwf", "caf",
    "dv", "eac3", "flac", "flv", "h264", "h265", "hevc", "hvc", "insv", "ivf", "m2t", "m2ts", "m2v", "m4a", "m4v",
    "mjpeg", "mjpg", "mka", "mkv", "mov", "mp2", "mp3", "mp4", "mpeg", "mpg", "mts", "mxf", "nut", "obu", "oga", "ogg",
    "ogv", "opus", "rf64", "ts", "vob", "w64", "wav", "webm", "wma", "wmv", "wv", "y4m",
];
pub(crate) struct Media;

impl Format for Media {
    fn name(&self) -> &'static str {
        "media"
    }

    fn extensions(&self) -> &'static [&'static str] {
        EXTENSIONS
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }

    fn follower(&self, file: &crate::InputFile) -> Option<Box<dyn crate::live::Follower>> {
        Some(Box::new(follow::MediaFollower::start(&file.path).ok()?))
    }
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let mut index = hyperframes_media::index(&input.file.path, input.options.rate.map(Rate::hz), input.progress)?;
    if index.is_preview && !input.file.is_named_by_user {
        return Err(ReadError::NoData("it is a preview clip that Hyperframes wrote".to_owned()));
    }
    let side_tracks = std::mem::take(&mut index.side_tracks);
    take_tracks(index, input, sink);

    // Projects count from the first picture or sound, so nothing else may come before that.
    let start = sink.streams.iter().map(|stream| stream.timing.span().start).min().unwrap_or_default();
    take_linear_timecode(start, sink);
    for mut side in side_tracks.into_iter().filter(|_| !input.options.skips_side_tracks) {
        side.packets.retain(|(span, _)| span.end > start || span.start >= start);
        side.packets.iter_mut().for_each(|(span, _)| span.start = span.start.max(start));
        match side.kind {
            SideKind::Gpmf => gpmf::add(&side.packets, sink),
            SideKind::Camm => camm::add(&side.packets, sink),
            SideKind::Subtitles => sink.streams.extend(subtitles::of_track(&side.packets)),
        }
    }
    Ok(())
}

fn take_tracks(index: hyperframes_media::MediaIndex, input: &Input<'_>, sink: &mut Sink) {
    for (track, shifts) in index.tracks.into_iter().zip(index.shifts) {
        let corrections = shifts.into_iter().collect();
        sink.streams.push(SourceStream { corrections, ..SourceStream::of_track(track, Store::Media) });
    }
    sink.clock = index.clock;
    sink.unread = index.unread;
    sink.stamps = index.stamps;
    sink.container_start = Some(index.container_start);
    if input.options.skips_side_tracks {
        sink.table = Some(Arc::new(Table::applying(ImportOptions::with_side_tracks(false))));
    }
    if index.has_assumed_rate {
        sink.table = Some(Arc::new(Table::of_rate(input.options.rate)));
        if input.options.rate.is_none() {
            sink.note(
                FindingKind::Guess,
                "it is a raw stream that declares no rate, and is read at 25 Hz; --rate gives the true one",
            );
        }
    }
    for (track, finding) in index.findings {
        match track {
            Some(track) => sink.streams[track].findings.push(finding),
            None => sink.findings.push(finding),
        }
    }
}

/// A camera that is fed timecode as sound does not know of it, so its own timecode track means nothing.
fn take_linear_timecode(start: Time, sink: &mut Sink) {
    for stream in &mut sink.streams {
        let Content::Audio(track) = &stream.content else { continue };
        let Some((stamp, channel)) = hyperframes_media::linear_timecode(track, start) else { continue };
        let spelled = stamp.timecode.and_then(|rate| rate.spell(stamp.time)).unwrap_or_default();
        let message =
            format!("Channel {} is taken for linear timecode, by which the file begins at {spelled}", channel + 1);
        stream.findings.push(Finding::new(FindingKind::Guess, message));
        sink.stamps.retain(|other| other.timecode.is_none());
        sink.stamps.push(stamp);
        return;
    }
}

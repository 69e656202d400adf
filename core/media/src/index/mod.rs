//! One pass over a file's packets, which gives every track's frames and their times.

mod audio;
mod audio_track;
mod collect;
mod description;
mod ends;
mod fields;
mod growing;
mod keyframe_headers;
mod late_tracks;
mod other_tracks;
mod parser;
mod parts;
mod resets;
mod sample_count;
mod sample_table;
mod scan;
mod side;
pub(crate) mod stamps;
mod truncation;
mod video;
mod video_track;

use self::description::Description;
use std::fmt::Display;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

pub use audio_track::AudioTrack;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Rational, ffi};
pub use growing::{GrowingIndex, NewFrames, NewPicture, NewSound};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time, Timing};
pub(crate) use other_tracks::describe as describe_track;
pub use side::{SideKind, SideTrack};
pub use stamps::Stamp;
pub(crate) use video_track::SeekPoint;
pub use video_track::VideoTrack;

use self::collect::Collected;
use self::scan::{Ending, Scan, Scanned};
use crate::MediaError;
use crate::cursor::Packets;
use crate::entry::Entry;

pub(crate) const MAX_TRACKS: usize = 256;
/// Twice a 16K by 8K panorama.
pub(crate) const MAX_PIXELS: usize = 270_000_000;
const MAX_LISTED_CHANGES: usize = 10;
/// MPEG-TS counts 33 bits at 90 kHz.
const TRANSPORT_CLOCK_TURN: i64 = 1 << 33;

/// A picture or sound track.
#[derive(Clone, Debug)]
pub enum Track {
    Video(Arc<VideoTrack>),
    Audio(Arc<AudioTrack>),
}

impl Track {
    /// The media file that holds it, or the first of those.
    pub fn file(&self) -> Option<&Path> {
        self.packets().file()
    }

    /// Its number in its file.
    pub fn number(&self) -> usize {
        self.packets().number
    }

    pub(crate) fn packets(&self) -> &Arc<Packets> {
        match self {
            Self::Video(track) => &track.packets,
            Self::Audio(track) => &track.packets,
        }
    }

    /// Its frames on the file's clock.
    pub fn timing(&self) -> &Arc<Timing> {
        match self {
            Self::Video(track) => &track.timing,
            Self::Audio(track) => &track.timing,
        }
    }
}

/// What a media file holds.
#[derive(Debug)]
pub struct MediaIndex {
    /// Its readable tracks, in file order; at least one.
    pub tracks: Vec<Track>,
    /// It starts at zero with the earliest frame, unless the file has a broadcast WAV time reference.
    pub clock: Clock,
    /// What is wrong, each with its index in `tracks` unless it concerns the file.
    pub findings: Vec<(Option<usize>, Finding)>,
    /// For each track: from each of these times on, what was added so that it follows on after a reset of the clock.
    pub shifts: Vec<Vec<(Time, Delta)>>,
    /// The file's other tracks, each as `track 2 (data, fdsc)`.
    pub unread: Vec<String>,
    /// Whether it is a raw stream that declares no rate.
    pub has_assumed_rate: bool,
    /// Whether [`crate::write::Movie`] wrote it.
    pub is_preview: bool,
    pub stamps: Vec<Stamp>,
    pub side_tracks: Vec<SideTrack>,
    /// What was taken from the container's times. The segments of one recording count on in it.
    pub container_start: Delta,
}

/// Called with the share done. It cancels the work by returning false.
pub(crate) type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// A track with its packets' times, before those are put on the file's clock.
struct Timed {
    packets: Arc<Packets>,
    tick: Delta,
    /// When each packet is presented; `None` for one that shows nothing.
    shown: Vec<Option<Span>>,
    /// When each packet is decoded, which only steps back if the clock does.
    decoded: Vec<Time>,
}

pub(crate) fn time_from_ticks(ticks: i64, time_base: Rational) -> Time {
    Time::ZERO + Delta::from_ticks(ticks, time_base.numerator().into(), time_base.denominator().into())
}

/// Indexes a file. No picture is decoded, except where the packets cannot tell the frames' times or size.
/// `given_rate` times a raw stream that declares no rate.
pub fn index(path: &Path, given_rate: Option<f64>, progress: Progress<'_>) -> Result<MediaIndex, MediaError> {
    of_scanned(path, Scanned::of(path, progress)?, given_rate, progress)
}

fn of_scanned(
    path: &Path,
    mut scanned: Scanned,
    given_rate: Option<f64>,
    progress: Progress<'_>,
) -> Result<MediaIndex, MediaError> {
    let description = Description::of(&File::open(path)?, &scanned)?;
    let mut side_tracks = std::mem::take(&mut scanned.side_tracks);
    let Collected { found, failures } = collect::tracks(path, scanned, given_rate, progress)?;
    if found.is_empty() {
        return Err(failures.into_iter().next().map_or(MediaError::NoTracks, |failure| failure.error));
    }
    let mut accounted: Vec<usize> = found.iter().flat_map(|track| track.streams.clone()).collect();
    accounted.extend(side_tracks.iter().map(|side| side.number));
    let (scans, timed): (Vec<_>, Vec<_>) = found.into_iter().map(|track| (track.scan, track.timed)).unzip();
    let mut index =
        of_timed(scans.iter().collect(), timed, description.is_transport_stream, description.time_reference);
    if let Some(cause) = description.cut_off {
        index.findings.push((Some(0), truncation::finding(&cause, &index.tracks)));
    }
    index.findings.extend(description.stale_header.map(|finding| (None, finding)));
    index.findings.extend(failures.iter().map(|failure| (None, failure.finding())));
    side_tracks
        .iter_mut()
        .flat_map(|side| &mut side.packets)
        .for_each(|(span, _)| *span = *span + -index.container_start);

    for track in description.tracks.into_iter().filter(|track| !accounted.contains(&track.number)) {
        if failures.iter().all(|failure| failure.stream != track.number) {
            index.findings.extend(track.if_unread.map(|finding| (None, finding)));
        }
        index.unread.push(track.name);
    }
    Ok(MediaIndex { is_preview: description.is_preview, stamps: description.stamps, side_tracks, ..index })
}

/// Puts the tracks, of which there is at least one, on the file's clock. That begins at `reference`, or else at zero.
fn of_timed(
    scans: Vec<&Scan>,
    mut timed: Vec<Timed>,
    is_transport_stream: bool,
    reference: Option<Time>,
) -> MediaIndex {
    let has_assumed_rate = scans.iter().any(|scan| matches!(scan, Scan::Video(scan) if scan.has_assumed_rate()));
    let wrap = is_transport_stream.then(|| clock_wrap(&timed[0])).flatten();
    let resets::Unrolled { mut findings, mut shifts } = resets::unroll(&mut timed);
    let earliest = timed.iter().flat_map(|track| track.shown.iter().flatten()).map(|span| span.start).min();
    let shift = reference.unwrap_or_default() - earliest.unwrap_or_default();
    shifts.iter_mut().flatten().for_each(|(time, _)| *time += shift);
    findings.extend(wrap.map(|finding| (Some(0), finding)));
    for (_, finding) in &mut findings {
        *finding = finding.clone().mapped(|span| span + shift);
    }

    let mut tracks = Vec::new();
    for (scan, mut times) in scans.into_iter().zip(timed) {
        times.shown.iter_mut().flatten().for_each(|span| *span = *span + shift);
        let (track, own) = match scan {
            Scan::Video(scan) => scan.finish(times),
            Scan::Audio(scan) => scan.finish(times),
        };
        findings.extend(own.into_iter().map(|finding| (Some(tracks.len()), finding)));
        tracks.push(track);
    }
    MediaIndex {
        tracks,
        clock: if reference.is_some() { Clock::TimeOfDay } else { Clock::Own },
        findings,
        shifts,
        unread: Vec::new(),
        has_assumed_rate,
        is_preview: false,
        stamps: Vec::new(),
        side_tracks: Vec::new(),
        container_start: Delta::ZERO - shift,
    }
}

/// A note for each of `formats` after the first, which are given with the times from which they hold.
fn format_changes(subject: &str, formats: &[(Time, impl Display)]) -> Vec<Finding> {
    let note = |message: String, time: Time| Finding::new(FindingKind::FormatChange, message).at(Span::instant(time));
    match formats {
        [(_, first), (time, second), ..] if formats.len() > MAX_LISTED_CHANGES => {
            vec![note(format!("{subject} from {first} to {second}, and then again and again"), *time)]
        }
        _ => formats
            .windows(2)
            .map(|pair| note(format!("{subject} from {} to {}", pair[0].1, pair[1].1), pair[1].0))
            .collect(),
    }
}

fn is_raw_video(input: &Input) -> bool {
    // SAFETY: an open input has a format, which is static.
    let flags = unsafe { (*input.format().as_ptr()).flags };
    flags & ffi::AVFMT_NOTIMESTAMPS != 0 && flags & ffi::AVFMT_NO_BYTE_SEEK == 0
}

/// FFmpeg counts on through the turn, so it shows as ticks on both sides of a multiple of it.
fn clock_wrap(track: &Timed) -> Option<Finding> {
    let turn = |entry: Entry| Some(entry.pts()?.div_euclid(TRANSPORT_CLOCK_TURN));
    let entries = &track.packets.entries;
    let first = entries.iter().find_map(turn)?;
    let packet = entries.iter().position(|entry| turn(entry).is_some_and(|turn| turn > first))?;
    let finding =
        Finding::new(FindingKind::ClockWrap, "The transport stream's 26.5 hour clock wraps here; no time is lost");
    Some(finding.at(track.shown[packet]?))
}

//! One pass over a file's packets, which gives every track's frames and their times.

mod audio;
mod audio_track;
mod resets;
mod sample_table;
mod scan;
mod side;
mod stamps;
mod truncation;
mod video;
mod video_track;

use std::path::Path;
use std::sync::Arc;

pub use audio_track::AudioTrack;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Rational, ffi};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time, Timing};
pub use side::{SideKind, SideTrack};
pub use stamps::Stamp;
pub(crate) use video::shown_size;
pub(crate) use video_track::SeekPoint;
pub use video_track::VideoTrack;

use self::scan::{Ending, Scan, Scanned};
use crate::cursor::{Entry, Origin, Packets};
use crate::{MediaError, container};

pub(crate) const MOST_TRACKS: usize = 256;
/// Twice a 16K by 8K panorama.
pub(crate) const MOST_PIXELS: usize = 270_000_000;
/// MPEG-TS counts 33 bits at 90 kHz.
const TRANSPORT_CLOCK_TURN: i64 = 1 << 33;

/// A picture or sound track.
#[derive(Clone, Debug)]
pub enum Track {
    Video(Arc<VideoTrack>),
    Audio(Arc<AudioTrack>),
}

impl Track {
    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.packets().track
    }

    /// The media file that holds it, or the first of those.
    pub fn file(&self) -> Option<&Path> {
        self.packets().file()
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
    /// The file's other tracks, each as `track 2 (data, tmcd)`.
    pub unread: Vec<String>,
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

fn time_from_ticks(ticks: i64, time_base: Rational) -> Time {
    Time::ZERO + Delta::from_ticks(ticks, time_base.numerator().into(), time_base.denominator().into())
}

/// Indexes a file. No picture is decoded, except where the packets cannot tell the frames' times.
pub fn index(path: &Path, progress: Progress<'_>) -> Result<MediaIndex, MediaError> {
    let Scanned { input, scans, mut side_tracks, mut failures, ending } = Scanned::of(path, progress)?;
    let truncation = truncation::cause(path, &input, &ending)?;

    let (mut kept, mut timed) = (Vec::new(), Vec::new());
    for (track, (scan, entries)) in scans.into_iter().enumerate().filter_map(|(track, scan)| Some((track, scan?))) {
        let is_raw = is_raw_video(&input) && matches!(scan, Scan::Video(_));
        let seeks_by_byte = is_raw || matches!(input.format().name(), "mpegts" | "mpeg");
        let packets =
            Arc::new(Packets { origin: Origin::File { path: path.to_owned(), seeks_by_byte }, track, entries });
        let times = match &scan {
            Scan::Video(scan) => scan.times(packets, ending.cut_packet_of == Some(track), progress),
            Scan::Audio(scan) => Ok(scan.times(packets)),
        };
        match times {
            Ok(times) if times.shown.iter().any(Option::is_some) => {
                kept.push(scan);
                timed.push(times);
            }
            Ok(_) => failures.push((track, MediaError::NoFrames)),
            Err(MediaError::Cancelled) => return Err(MediaError::Cancelled),
            Err(error) => failures.push((track, error)),
        }
    }
    if kept.is_empty() {
        return Err(failures.into_iter().next().map_or(MediaError::NoTracks, |(_, error)| error));
    }

    let wrap = clock_wrap(&input, &timed[0]);
    let mut findings = resets::unroll(&mut timed);
    let reference = time_reference(&input);
    let earliest = timed.iter().flat_map(|track| track.shown.iter().flatten()).map(|span| span.start).min();
    let shift = reference.unwrap_or_default() - earliest.unwrap_or_default();
    findings.extend(wrap.map(|finding| (Some(0), finding)));
    for (_, finding) in &mut findings {
        finding.span = finding.span.map(|span| span + shift);
    }

    let mut tracks = Vec::new();
    for (scan, mut times) in kept.into_iter().zip(timed) {
        times.shown.iter_mut().flatten().for_each(|span| *span = *span + shift);
        let (track, finding) = match scan {
            Scan::Video(scan) => scan.finish(times),
            Scan::Audio(scan) => scan.finish(times),
        };
        findings.extend(finding.map(|finding| (Some(tracks.len()), finding)));
        tracks.push(track);
    }
    findings.extend(truncation.map(|cause| (Some(0), truncation::finding(&cause, &tracks))));
    findings.extend(failures.into_iter().map(|(track, error)| {
        // An empty track, as recorders declare for a microphone that was off, has lost nothing.
        let kind = if matches!(error, MediaError::NoFrames) { FindingKind::Skipped } else { FindingKind::Unreadable };
        (None, Finding::new(kind, format!("track {track} is left out: {error}")))
    }));
    side_tracks.iter_mut().flat_map(|side| &mut side.packets).for_each(|(span, _)| *span = *span + shift);
    let read: Vec<usize> = tracks.iter().map(Track::number).chain(side_tracks.iter().map(|side| side.number)).collect();
    let unread = input.streams().filter(|stream| !read.contains(&stream.index()));
    let unread = unread.map(|stream| describe(&stream)).collect();
    Ok(MediaIndex {
        tracks,
        clock: if reference.is_some() { Clock::TimeOfDay } else { Clock::Own },
        findings,
        unread,
        stamps: stamps::stamps(&input),
        side_tracks,
        container_start: Delta::ZERO - shift,
    })
}

fn describe(stream: &Stream<'_>) -> String {
    let tag = container::parameters(stream).codec_tag.to_le_bytes();
    let codec = if tag.iter().all(u8::is_ascii_graphic) {
        String::from_utf8_lossy(&tag)
    } else {
        stream.parameters().id().name().into()
    };
    format!("track {} ({}, {codec})", stream.index(), format!("{:?}", stream.parameters().medium()).to_lowercase())
}

fn is_raw_video(input: &Input) -> bool {
    // SAFETY: an open input has a format, which is static.
    let flags = unsafe { (*input.format().as_ptr()).flags };
    flags & ffi::AVFMT_NOTIMESTAMPS != 0 && flags & ffi::AVFMT_NO_BYTE_SEEK == 0
}

/// When a broadcast WAV begins, from midnight.
fn time_reference(input: &Input) -> Option<Time> {
    let samples: i64 = input.metadata().get("time_reference")?.parse().ok().filter(|&samples| samples > 0)?;
    let stream = input.stream(0).filter(|_| input.format().name() == "wav")?;
    Some(Time::ZERO + Delta::from_ticks(samples, 1, container::parameters(&stream).sample_rate.into()))
}

/// FFmpeg counts on through the turn, so it shows as ticks on both sides of a multiple of it.
fn clock_wrap(input: &Input, track: &Timed) -> Option<Finding> {
    let turn = |entry: &Entry| Some(entry.pts()?.div_euclid(TRANSPORT_CLOCK_TURN));
    let entries = Some(&track.packets.entries).filter(|_| input.format().name() == "mpegts")?;
    let first = entries.iter().find_map(turn)?;
    let packet = entries.iter().position(|entry| turn(entry).is_some_and(|turn| turn > first))?;
    let finding =
        Finding::new(FindingKind::ClockWrap, "The transport stream's 26.5 hour clock wraps here; no time is lost");
    Some(finding.at(track.shown[packet]?))
}

//! One pass over a file's packets, which gives every track's frames and their times.

mod audio;
mod resets;
mod stamps;
mod truncation;
mod video;

use std::path::Path;
use std::sync::Arc;

pub use audio::AudioTrack;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::{Disposition, Stream};
use ffmpeg_next::{Rational, codec, ffi, media};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time, Timing};
pub use stamps::Stamp;
pub(crate) use video::SeekPoint;
pub use video::VideoTrack;

use self::audio::AudioScan;
use self::video::VideoScan;
use crate::cursor::{Entry, Packets};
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
    /// The file's other tracks, each as `track 2 (data, gpmd)`.
    pub unread: Vec<String>,
    pub stamps: Vec<Stamp>,
}

/// Called with the share done. It cancels the work by returning false.
pub(crate) type Progress<'a> = &'a (dyn Fn(f64) -> bool + Sync);

enum Scan {
    Video(VideoScan),
    Audio(AudioScan),
}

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
    let mut input = container::open(path)?;
    if input.format().name().ends_with("_pipe") && !input.format().name().starts_with("jpeg") {
        return Err(MediaError::NotARecording);
    }
    let mut failures = Vec::new();
    let mut scans = begin_scans(&input, &mut failures)?;
    let ending = read_all(&mut input, &mut scans, progress)?;
    let truncation = truncation::cause(path, &input, &ending)?;

    let (mut kept, mut timed) = (Vec::new(), Vec::new());
    for (track, (scan, entries)) in scans.into_iter().enumerate().filter_map(|(track, scan)| Some((track, scan?))) {
        let is_raw = is_raw_video(&input) && matches!(scan, Scan::Video(_));
        let seeks_by_byte = is_raw || matches!(input.format().name(), "mpegts" | "mpeg");
        let packets = Arc::new(Packets { path: path.to_owned(), track, seeks_by_byte, entries });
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
    let unread = input.streams().filter(|stream| tracks.iter().all(|track| track.number() != stream.index()));
    let unread = unread.map(|stream| describe(&stream)).collect();
    Ok(MediaIndex {
        tracks,
        clock: if reference.is_some() { Clock::TimeOfDay } else { Clock::Own },
        findings,
        unread,
        stamps: stamps::stamps(&input),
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

type Scans = Vec<Option<(Scan, Vec<Entry>)>>;

fn begin_scans(input: &Input, failures: &mut Vec<(usize, MediaError)>) -> Result<Scans, MediaError> {
    if input.streams().len() > MOST_TRACKS {
        return Err(MediaError::TooManyTracks(input.streams().len()));
    }
    let begin = |stream: &Stream<'_>| {
        let (medium, id) = (stream.parameters().medium(), stream.parameters().id());
        let is_cover = stream.disposition().contains(Disposition::ATTACHED_PIC);
        match medium {
            media::Type::Video | media::Type::Audio if !is_cover && codec::decoder::find(id).is_none() => {
                Err(MediaError::NoDecoder(id.name()))
            }
            media::Type::Video if !is_cover => VideoScan::begin(stream).map(|scan| Some(Scan::Video(scan))),
            media::Type::Audio => AudioScan::begin(input, stream).map(|scan| Some(Scan::Audio(scan))),
            _ => Ok(None),
        }
    };
    let scans = input.streams().map(|stream| {
        let scan = begin(&stream).map_err(|error| failures.push((stream.index(), error))).ok()??;
        Some((scan, Vec::new()))
    });
    Ok(scans.collect())
}

/// How reading a file ended.
#[derive(Default)]
struct Ending {
    error: Option<ffmpeg_next::Error>,
    /// The track whose packet the end of the file cut short.
    cut_packet_of: Option<usize>,
    latest: Option<Time>,
}

fn read_all(input: &mut Input, scans: &mut Scans, progress: Progress<'_>) -> Result<Ending, MediaError> {
    let size = input.io_size().unwrap_or(1).max(1) as f64;
    let time_bases: Vec<Rational> = input.streams().map(|stream| stream.time_base()).collect();
    let mut ending = Ending::default();
    for count in 0_usize.. {
        let packet = match container::read_packet(input) {
            Ok(Some(packet)) => packet,
            Ok(None) => break,
            Err(error) => return Ok(Ending { error: Some(error), ..ending }),
        };
        if count % 256 == 0 && !progress(packet.position().max(0) as f64 / size) {
            return Err(MediaError::Cancelled);
        }
        if let Some((ticks, &time_base)) = packet.pts().or(packet.dts()).zip(time_bases.get(packet.stream())) {
            ending.latest =
                ending.latest.max(Some(time_from_ticks(ticks.saturating_add(packet.duration()), time_base)));
        }
        ending.cut_packet_of = packet.is_corrupt().then_some(packet.stream());
        if let Some(Some((scan, entries))) = scans.get_mut(packet.stream()) {
            entries.push(Entry::of(&packet));
            match scan {
                Scan::Video(scan) => scan.take(&packet),
                Scan::Audio(scan) => scan.take(&packet),
            }
        }
    }
    Ok(ending)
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

//! Decides from the index alone what is copied, what is encoded, and into which container.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::Id;
use hyperframes_model::{Delta, Time};

use crate::{AudioTrack, Track, VideoTrack};

/// Their packets are whole samples, channel by channel, so they can be cut anywhere.
const PLAIN_PCM: &[&str] = &[
    "pcm_u8",
    "pcm_s8",
    "pcm_alaw",
    "pcm_mulaw",
    "pcm_s16le",
    "pcm_s24le",
    "pcm_s32le",
    "pcm_f32le",
    "pcm_f64le",
    "pcm_s16be",
    "pcm_s24be",
    "pcm_s32be",
    "pcm_f32be",
    "pcm_f64be",
];
/// Containers that copied packets are put back into.
const COPIED_INTO: &[&str] =
    &["mp4", "m4v", "m4a", "mov", "mkv", "mka", "webm", "ts", "mp3", "opus", "ogg", "wav", "aiff", "aif"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Precisely the wanted frames.
    #[default]
    Exact,
    /// Nothing is encoded, so each track widens to what decodes by itself.
    Copy,
}

/// Some frames of a track; at least one.
#[derive(Clone, Debug)]
pub struct Wanted {
    pub track: Track,
    pub frames: Range<usize>,
    /// Moves it against the file's other tracks.
    pub shift: Delta,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub frames: Range<usize>,
    /// The packets that are copied; `None` if it is encoded.
    pub packets: Option<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    /// PCM, cut at the sample.
    Sliced,
    Packets(Range<usize>),
    /// Lossy codecs pad their ends, and so cannot hold an exact number of samples.
    Lossless(Id),
}

#[derive(Clone, Debug)]
pub(super) enum Work {
    Pictures(Arc<VideoTrack>, Vec<Piece>),
    Sound(Arc<AudioTrack>, Coding),
}

#[derive(Clone, Debug)]
pub struct TrackCut {
    pub track: Track,
    /// Those that are written: in a copy, maybe more than were wanted.
    pub frames: Range<usize>,
    pub(super) shift: Delta,
    pub(super) work: Work,
}

/// One way to write a file.
#[derive(Clone, Debug)]
pub struct Cut {
    pub extension: &'static str,
    pub tracks: Vec<TrackCut>,
}

impl TrackCut {
    pub(super) fn time_of(&self, frame: usize) -> Time {
        self.track.timing().time_of(frame) + self.shift
    }

    /// How many frames are encoded, and into what.
    pub fn encoded(&self) -> Option<(usize, &'static str)> {
        match &self.work {
            Work::Pictures(_, pieces) => {
                let count = pieces.iter().filter(|piece| piece.packets.is_none()).map(|piece| piece.frames.len()).sum();
                (count > 0).then_some((count, "h264"))
            }
            Work::Sound(_, Coding::Lossless(codec)) => Some((self.frames.len(), codec.name())),
            Work::Sound(..) => None,
        }
    }

    /// Encoded pictures are guessed at twice the source's size, and lossless sound at two bytes a sample.
    pub fn estimated_bytes(&self) -> usize {
        let all: usize = self.track.packets().entries.iter().map(|entry| entry.size as usize).sum();
        let as_in_source =
            |frames: usize| usize::try_from(all as u128 * frames as u128 / self.track.timing().len().max(1) as u128);
        match &self.work {
            Work::Sound(track, Coding::Lossless(_)) if track.codec != "flac" => {
                2 * track.channels() * self.frames.len()
            }
            Work::Sound(..) => as_in_source(self.frames.len()).unwrap_or(all),
            Work::Pictures(..) => {
                as_in_source(self.frames.len() + self.encoded().map_or(0, |(count, _)| count)).unwrap_or(all)
            }
        }
    }
}

/// The whole closed groups among `frames`, and the ends around them.
fn smart_pieces(track: &VideoTrack, frames: &Range<usize>) -> Vec<Piece> {
    let points = track.seek_points.iter().map(|point| (point.first_frame, point.packet));
    let points: Vec<_> = points
        .chain([(track.timing.len(), track.packets.entries.len())])
        .filter(|(frame, _)| (frames.start..=frames.end).contains(frame))
        .collect();
    let is_idr = |&&(frame, packet): &&(usize, usize)| {
        track.idr_packets.binary_search(&packet).is_ok() && track.frame_of(packet) == Some(frame)
    };
    let copied = points.iter().find(is_idr).and_then(|&(first_frame, first_packet)| {
        let is_closed = |&&(frame, packet): &&(usize, usize)| {
            frame > first_frame
                && packet - first_packet == frame - first_frame
                && (first_packet..packet)
                    .all(|each| track.frame_of(each).is_some_and(|own| (first_frame..frame).contains(&own)))
        };
        points
            .iter()
            .rfind(is_closed)
            .map(|&(frame, packet)| Piece { frames: first_frame..frame, packets: Some(first_packet..packet) })
    });
    let Some(copied) = copied else { return vec![Piece { frames: frames.clone(), packets: None }] };
    let [head, tail] = [frames.start..copied.frames.start, copied.frames.end..frames.end]
        .map(|frames| Piece { frames, packets: None });
    [head, copied, tail].into_iter().filter(|piece| !piece.frames.is_empty()).collect()
}

/// From the keyframe before `frames` to the one after. An open group's last pictures need that one too.
fn copied_piece(track: &VideoTrack, frames: &Range<usize>) -> Piece {
    let start = track.seek_points[track.seek_point_before(frames.start)];
    let after = track.seek_point_before(frames.end - 1) + 1;
    let end = track.seek_points.get(after).map_or(track.timing.len(), |point| point.first_frame);
    let reach = track.seek_points.get(after + 1).map_or(track.packets.entries.len(), |point| point.packet);
    let last = (start.packet..reach).rfind(|&packet| track.frame_of(packet).is_some_and(|frame| frame < end));
    let packets = start.packet..last.map_or(reach, |last| last + 1);
    let newest = packets.clone().filter_map(|packet| track.frame_of(packet)).max();
    Piece { frames: start.first_frame..newest.map_or(end, |newest| newest + 1), packets: Some(packets) }
}

fn track_cut(wanted: &Wanted, mode: Mode, extension: &str, is_smart: bool) -> TrackCut {
    let mut frames = wanted.frames.clone();
    let work = match &wanted.track {
        Track::Video(track) => {
            let pieces = match mode {
                Mode::Copy => vec![copied_piece(track, &frames)],
                Mode::Exact if is_smart => smart_pieces(track, &frames),
                Mode::Exact => vec![Piece { frames, packets: None }],
            };
            frames = pieces[0].frames.start..pieces[pieces.len() - 1].frames.end;
            Work::Pictures(Arc::clone(track), pieces)
        }
        Track::Audio(track) => {
            let coding = match extension {
                _ if PLAIN_PCM.contains(&track.codec) => Coding::Sliced,
                _ if mode == Mode::Copy => {
                    // A reader drops some samples as the codec's run-up, so those must be spare ones.
                    let run_up = if track.codec == "flac" { 0 } else { track.rate as usize / 20 };
                    let packets =
                        track.packet_of(frames.start.saturating_sub(run_up))..track.packet_of(frames.end - 1) + 1;
                    frames = track.samples_of(packets.start).0.start..track.samples_of(packets.end - 1).0.end;
                    Coding::Packets(packets)
                }
                "mp4" | "m4v" | "m4a" | "mov" if track.channels() <= 2 => Coding::Lossless(Id::ALAC),
                "mkv" | "mka" | "flac" if track.channels() <= 8 && !track.codec.starts_with("pcm_") => {
                    Coding::Lossless(Id::FLAC)
                }
                _ => Coding::Lossless(Id::PCM_S24LE),
            };
            Work::Sound(Arc::clone(track), coding)
        }
    };
    TrackCut { track: wanted.track.clone(), frames, shift: wanted.shift, work }
}

/// Whether the samples follow each other at their rate, as containers without timestamps need.
pub(super) fn is_even(track: &AudioTrack, samples: &Range<usize>) -> bool {
    let length = track.timing.time_of(samples.end - 1) - track.timing.time_of(samples.start);
    (length - Delta::SECOND.scaled(samples.len() - 1, track.rate as usize)).abs() < Delta::millis(1)
}

fn can_hold(extension: &str, tracks: &[TrackCut]) -> bool {
    let fits = |cut: &TrackCut| match &cut.work {
        Work::Pictures(..) => {
            matches!(extension, "mp4" | "m4v" | "mov" | "mkv")
                || cut.encoded().is_none() && matches!(extension, "webm" | "ts")
        }
        Work::Sound(track, coding) => {
            let (is_pcm, is_even) =
                (matches!(coding, Coding::Sliced | Coding::Lossless(Id::PCM_S24LE)), is_even(track, &cut.frames));
            match extension {
                "mkv" | "mka" => true,
                "mp4" | "m4v" | "m4a" => !is_pcm,
                "mov" => !is_pcm || is_even,
                "wav" | "aiff" | "aif" => {
                    is_pcm && is_even && tracks.len() == 1 && (extension == "wav") != track.codec.ends_with("be")
                }
                "flac" => *coding == Coding::Lossless(Id::FLAC) && is_even && tracks.len() == 1,
                _ => matches!(coding, Coding::Packets(_)) && (is_even || matches!(extension, "webm" | "ts")),
            }
        }
    };
    tracks.iter().all(fits)
}

/// The ways to write `wanted`, from a file with that `extension`. Each is the fallback of the one before.
pub fn plans(extension: &str, wanted: &[Wanted], mode: Mode) -> Vec<Cut> {
    let has_pictures = wanted.iter().any(|each| matches!(each.track, Track::Video(_)));
    let usual: &[&str] = match (has_pictures, mode) {
        (true, Mode::Exact) => &["mp4", "mov", "mkv"],
        (true, Mode::Copy) => &["mp4", "mkv", "mov"],
        (false, Mode::Exact)
            if wanted
                .iter()
                .any(|each| matches!(&each.track, Track::Audio(track) if track.codec.starts_with("pcm_"))) =>
        {
            &["wav", "mka"]
        }
        (false, Mode::Exact) => &["flac", "mka"],
        (false, Mode::Copy) => &["wav", "mka", "mov"],
    };
    let own = COPIED_INTO.iter().find(|own| own.eq_ignore_ascii_case(extension));
    let extensions = own.into_iter().chain(usual.iter().filter(|&each| Some(each) != own));
    let mut cuts = Vec::new();
    for &extension in extensions {
        let [smart, whole] = [true, false]
            .map(|is_smart| wanted.iter().map(|each| track_cut(each, mode, extension, is_smart)).collect::<Vec<_>>());
        let differ = smart.iter().zip(&whole).any(|(smart, whole)| smart.encoded() != whole.encoded());
        if can_hold(extension, &whole) {
            cuts.extend(
                [Some(smart), differ.then_some(whole)].into_iter().flatten().map(|tracks| Cut { extension, tracks }),
            );
        }
    }
    cuts
}

//! Decides from the index alone what is copied, what is encoded, and into which container.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::Id;
use hyperframes_model::{Delta, Time};

use super::pieces::{self, Piece};
use super::{containers, picture_encoder};
use crate::sound_format::Precision;
use crate::{AudioTrack, Track, VideoTrack, container};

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
/// Gradual refresh makes a picture whole within a group or two.
const MAX_RUN_UP_GROUPS: usize = 2;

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
pub(super) enum AudioMethod {
    /// PCM, cut at the sample.
    Sliced,
    Packets(Range<usize>),
    /// Lossy codecs pad their ends, and so cannot hold an exact number of samples.
    Lossless(Id, Precision),
}

#[derive(Clone, Debug)]
pub(super) enum Work {
    /// With the codec that the file has.
    Pictures(Arc<VideoTrack>, Vec<Piece>, Id),
    Sound(Arc<AudioTrack>, AudioMethod),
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
    /// Whether the source's telemetry and subtitles go along.
    pub has_side_tracks: bool,
}

impl TrackCut {
    pub(super) fn time_of(&self, frame: usize) -> Time {
        self.track.timing().time_of(frame) + self.shift
    }

    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.track.packets().number
    }

    /// The frames whose packets are in the file: also those of a run-up, which players do not show.
    pub fn stored_frames(&self) -> Range<usize> {
        let Work::Pictures(track, pieces, _) = &self.work else { return self.frames.clone() };
        let first = pieces[0].packets.iter().flatten().find_map(|&packet| track.frame_of(packet));
        first.unwrap_or(self.frames.start).min(self.frames.start)..self.frames.end
    }

    /// How many frames are encoded, and into what.
    pub fn encoded(&self) -> Option<(usize, &'static str)> {
        match &self.work {
            Work::Pictures(_, pieces, codec) => {
                let count = pieces.iter().filter(|piece| piece.packets.is_none()).map(|piece| piece.frames.len()).sum();
                (count > 0).then_some((count, codec.name()))
            }
            Work::Sound(_, AudioMethod::Lossless(codec, _)) => Some((self.frames.len(), codec.name())),
            Work::Sound(..) => None,
        }
    }

    /// Encoded pictures are guessed at twice the source's size, and lossless sound at two bytes a sample.
    pub fn estimated_bytes(&self) -> usize {
        let all: usize = self.track.packets().entries.iter().map(|entry| entry.size as usize).sum();
        let as_in_source =
            |frames: usize| usize::try_from(all as u128 * frames as u128 / self.track.timing().len().max(1) as u128);
        match &self.work {
            Work::Sound(track, AudioMethod::Lossless(..)) if track.codec != "flac" => {
                2 * track.channels() * self.frames.len()
            }
            Work::Sound(..) => as_in_source(self.frames.len()).unwrap_or(all),
            Work::Pictures(..) => {
                as_in_source(self.frames.len() + self.encoded().map_or(0, |(count, _)| count)).unwrap_or(all)
            }
        }
    }
}

/// The codec for a video that cannot be written in its own. H.264 plays anywhere, but FFV1 holds anything.
fn substitute(track: &VideoTrack) -> Id {
    let own = track.contents();
    let is_ordinary = own.bits <= 10 && !own.has_alpha && !own.is_rgb && !own.is_measured();
    if is_ordinary && !container::is_only_lossless(track.codec_id()) { Id::H264 } else { Id::FFV1 }
}

/// The ways to write a video's frames, each the fallback of the one before.
fn picture_works(track: &Arc<VideoTrack>, frames: &Range<usize>, mode: Mode) -> Vec<Work> {
    let own = track.codec_id();
    let mut ways = Vec::new();
    if mode == Mode::Copy {
        ways.extend((0..=MAX_RUN_UP_GROUPS).map(|run_up| (vec![pieces::widened(track, frames, run_up)], own)));
    } else {
        let exact = pieces::exact(track, frames);
        let whole = vec![Piece::encoded(frames.clone())];
        if picture_encoder::find(own, track.contents()).is_some() {
            ways.extend([(exact, own), (whole.clone(), own)]);
        } else if exact.iter().all(|piece| piece.packets.is_some()) {
            ways.push((exact, own));
        }
        ways.push((whole, substitute(track)));
    }
    ways.dedup();
    ways.into_iter().map(|(pieces, codec)| Work::Pictures(Arc::clone(track), pieces, codec)).collect()
}

/// Which of the ways to write each kind of track is taken.
#[derive(Clone, Copy)]
struct CutMethod {
    extension: &'static str,
    /// How many of a video's ways have failed.
    fallback: usize,
    /// Whether lossy sound is stored as floats, which it needs if it passes full scale.
    has_headroom: bool,
}

fn track_cut(wanted: &Wanted, works: &[Work], mode: Mode, way: CutMethod) -> TrackCut {
    let mut frames = wanted.frames.clone();
    let work = match &wanted.track {
        Track::Video(_) => works[way.fallback.min(works.len() - 1)].clone(),
        Track::Audio(track) if PLAIN_PCM.contains(&track.codec) => Work::Sound(Arc::clone(track), AudioMethod::Sliced),
        Track::Audio(track) if mode == Mode::Copy => {
            // A reader drops some samples as the codec's run-up, so those must be spare ones.
            let run_up = if track.codec == "flac" { 0 } else { track.rate as usize / 20 };
            let packets = track.packet_of(frames.start.saturating_sub(run_up))..track.packet_of(frames.end - 1) + 1;
            frames = track.samples_of(packets.start).0.start..track.samples_of(packets.end - 1).0.end;
            Work::Sound(Arc::clone(track), AudioMethod::Packets(packets))
        }
        Track::Audio(track) => {
            let is_loud = track.precision == Precision::Lossy && way.has_headroom;
            let precision = if is_loud { Precision::Float } else { track.precision };
            let codec = containers::lossless_codec(way.extension, track, &frames, precision);
            Work::Sound(Arc::clone(track), AudioMethod::Lossless(codec, precision))
        }
    };
    if let Work::Pictures(_, pieces, _) = &work {
        frames = pieces[0].frames.start..pieces[pieces.len() - 1].frames.end;
    }
    TrackCut { track: wanted.track.clone(), frames, shift: wanted.shift, work }
}

/// The containers to try, from a file with that `extension`.
fn extensions(extension: &str, wanted: &[Wanted], mode: Mode) -> Vec<&'static str> {
    let has_pictures = wanted.iter().any(|each| matches!(each.track, Track::Video(_)));
    let has_pcm = wanted.iter().any(|each| matches!(&each.track, Track::Audio(own) if own.codec.starts_with("pcm_")));
    let usual: &[&str] = match (has_pictures, mode) {
        (true, Mode::Exact) => &["mp4", "mov", "mkv"],
        (true, Mode::Copy) => &["mp4", "mkv", "mov", "ts"],
        (false, Mode::Exact) if has_pcm => &["wav", "mka"],
        (false, Mode::Exact) => &["flac", "wav", "mka"],
        (false, Mode::Copy) => &["wav", "mka", "mov", "ts"],
    };
    let own = containers::WRITTEN.iter().find(|own| own.eq_ignore_ascii_case(extension));
    own.into_iter().chain(usual.iter().filter(|&each| Some(each) != own)).copied().collect()
}

/// The ways to write `wanted`, from a file with that `extension`. Each is the fallback of the one before.
pub fn plans(extension: &str, wanted: &[Wanted], mode: Mode, has_side_tracks: bool) -> Vec<Cut> {
    let works = |each: &Wanted| match &each.track {
        Track::Video(track) => picture_works(track, &each.frames, mode),
        Track::Audio(_) => Vec::new(),
    };
    let works: Vec<Vec<Work>> = wanted.iter().map(works).collect();
    let is_lossy = |each: &Wanted| matches!(&each.track, Track::Audio(track) if track.precision == Precision::Lossy);
    let headrooms = if mode == Mode::Exact && wanted.iter().any(is_lossy) { &[false, true][..] } else { &[false] };
    let extensions = extensions(extension, wanted, mode);
    let mut cuts = Vec::new();
    for fallback in 0..works.iter().map(Vec::len).max().unwrap_or(0).max(1) {
        for &has_headroom in headrooms {
            for &extension in &extensions {
                let way = CutMethod { extension, fallback, has_headroom };
                let tracks: Vec<_> =
                    wanted.iter().zip(&works).map(|(each, own)| track_cut(each, own, mode, way)).collect();
                if containers::can_hold(extension, &tracks) {
                    cuts.push(Cut { extension, tracks, has_side_tracks });
                }
            }
        }
    }
    cuts
}

//! What each container can hold without loss.

use std::ops::Range;

use ffmpeg_next::codec::Id;
use ffmpeg_next::ffi;
use hyperframes_model::Delta;

use super::plan::{AudioMethod, TrackCut, Work};
use crate::AudioTrack;
use crate::orientation::Orientation;
use crate::sound_format::Precision;

/// The containers that a source's own extension may choose.
pub(super) const WRITTEN: &[&str] =
    &["mp4", "m4v", "m4a", "mov", "mkv", "mka", "webm", "ts", "avi", "mp3", "opus", "ogg", "wav", "aiff", "aif"];
/// Mono, stereo, 3.0, 4.0, and 5.0, 5.1, 6.1 and 7.1 as Apple has them.
const ALAC_LAYOUTS: &[u64] = &[0x4, 0x3, 0x7, 0x107, 0x37, 0x3f, 0x13f, 0xff];
const FLAC_CHANNELS: usize = 8;

/// FFmpeg's name for its muxer.
pub(super) fn format_name(extension: &str) -> &str {
    match extension {
        "m4v" | "m4a" => "mp4",
        "mkv" | "mka" => "matroska",
        "ts" => "mpegts",
        "aif" => "aiff",
        other => other,
    }
}

/// Whether FFmpeg does not know that the container cannot hold the codec.
pub(super) fn may_hold(extension: &str, codec: Id) -> bool {
    let name = std::ffi::CString::new(format_name(extension)).unwrap_or_default();
    // SAFETY: the name is a C string, and the format is null or static. FFmpeg allows either.
    unsafe {
        let format = ffi::av_guess_format(name.as_ptr(), std::ptr::null(), std::ptr::null());
        ffi::avformat_query_codec(format, codec.into(), -1) != 0
    }
}

fn changes_rate(track: &AudioTrack, samples: &Range<usize>) -> bool {
    let span = track.timing.span_of(samples.clone());
    track.timing.pieces().iter().any(|piece| span.start < piece.start && piece.start < span.end)
}

/// Whether the samples follow each other at one rate, as containers without timestamps need.
pub(super) fn is_even(track: &AudioTrack, samples: &Range<usize>) -> bool {
    let length = track.timing.time_of(samples.end - 1) - track.timing.time_of(samples.start);
    let due = Delta::SECOND.scaled(samples.len() - 1, track.rate_of(samples.start) as usize);
    (length - due).abs() < Delta::millis(1) && !changes_rate(track, samples)
}

/// The codec in which a container best holds these samples, with their bits, their range and their speakers.
pub(super) fn lossless_codec(extension: &str, track: &AudioTrack, samples: &Range<usize>, precision: Precision) -> Id {
    let (is_plain, has_one_rate) = (precision <= Precision::Bits24, !changes_rate(track, samples));
    let has_speakers = track.channels() > 2 && track.layout.mask != 0;
    match format_name(extension) {
        "mp4" | "mov" if is_plain && has_one_rate && ALAC_LAYOUTS.contains(&track.layout.mask) => Id::ALAC,
        "matroska" | "flac" if is_plain && track.channels() <= FLAC_CHANNELS => Id::FLAC,
        // Matroska states no speakers and one rate, where WavPack has them in each block.
        "matroska" if (has_speakers || !has_one_rate) && precision != Precision::Double => Id::WAVPACK,
        _ => match precision {
            Precision::Bits16 => Id::PCM_S16LE,
            Precision::Lossy | Precision::Bits24 => Id::PCM_S24LE,
            Precision::Bits32 => Id::PCM_S32LE,
            Precision::Float => Id::PCM_F32LE,
            Precision::Double => Id::PCM_F64LE,
        },
    }
}

pub(super) fn can_hold(extension: &str, tracks: &[TrackCut]) -> bool {
    let format = format_name(extension);
    let fits = |cut: &TrackCut| match &cut.work {
        Work::Pictures(track, _, codec) => {
            let is_turned = track.geometry().orientation != Orientation::default();
            let holds = match extension {
                "mp4" | "m4v" | "mov" => true,
                "mkv" | "webm" => cfg!(side_data_in_parameters) || !is_turned,
                "ts" => cut.encoded().is_none() && !is_turned,
                // It has no times but the order of packets.
                "avi" => track.seek_points.len() == track.timing.len(),
                _ => false,
            };
            holds && may_hold(extension, *codec)
        }
        Work::Sound(track, coding) => {
            let is_pcm = match coding {
                AudioMethod::Sliced => true,
                AudioMethod::Packets(_) => false,
                AudioMethod::Lossless(codec, _) => codec.name().starts_with("pcm_"),
            };
            let is_even = is_even(track, &cut.frames);
            match format {
                "matroska" => true,
                "mp4" => !is_pcm,
                "mov" => !is_pcm || is_even,
                "avi" => is_pcm && is_even,
                "wav" | "aiff" => {
                    is_pcm && is_even && tracks.len() == 1 && (format == "wav") != track.codec.ends_with("be")
                }
                "flac" => matches!(coding, AudioMethod::Lossless(Id::FLAC, _)) && is_even && tracks.len() == 1,
                _ => matches!(coding, AudioMethod::Packets(_)) && (is_even || matches!(extension, "webm" | "ts")),
            }
        }
    };
    tracks.iter().all(fits)
}

//! Reads a written file back, and compares it with its source: every time, and the frames at its ends and joins.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::{Delta, Time};

use super::plan::{Coding, Piece, Work, is_even};
use super::{Cut, TrackCut, Written};
use crate::index::Progress;
use crate::{AudioTrack, Converter, MediaError, Size, SoundDecoder, Track, VideoDecoder, VideoTrack};

/// Matroska rounds times to the millisecond: a frame's, and the one that it is measured from.
const TIME_TOLERANCE: Delta = Delta::nanos(1_100_000);
/// A short hole or a slight drift at the very end of a sound is too little for a reader to go by.
const UNEVEN_TOLERANCE: Delta = Delta::millis(31);
/// Frames after a join that are compared: past the reordering of the pictures that follow it.
const AFTER_JOIN: usize = 6;
const COMPARED_SIZE: Size = Size { width: 96, height: 54 };
/// The mean difference of an encoded picture, in levels of 255.
const ENCODING_LOSS: usize = 4;
const COMPARED_SAMPLES: usize = 2048;

fn ensure(holds: bool, difference: impl FnOnce() -> String) -> Result<(), MediaError> {
    if holds { Ok(()) } else { Err(MediaError::Differs(difference())) }
}

pub(super) fn check(
    cut: &Cut,
    path: &Path,
    damaged: Vec<Vec<usize>>,
    progress: Progress<'_>,
) -> Result<Vec<Written>, MediaError> {
    let read = crate::index(path, None, progress)?.tracks;
    ensure(read.len() == cut.tracks.len(), || format!("it has {} of {} tracks", read.len(), cut.tracks.len()))?;
    let (mut written, mut offset) = (Vec::new(), None);
    for ((cut, read), damaged) in cut.tracks.iter().zip(&read).zip(damaged) {
        let (count, wanted) = (read.timing().len(), cut.frames.len() - damaged.len());
        // A reader drops a copied sound's run-up, and may show the packets before a copied picture.
        let is_packets = matches!(cut.work, Work::Sound(_, Coding::Packets(_)));
        let slack = match &cut.work {
            Work::Sound(track, _) if is_packets => track.rate as usize / 10,
            _ => 0,
        };
        ensure(count.abs_diff(wanted) <= slack, || {
            format!("track {} has {count} of {wanted} frames", cut.track.packets().number)
        })?;
        let frames = if is_packets { cut.frames.end.saturating_sub(count)..cut.frames.end } else { cut.frames.clone() };
        let mut is_on_time = |own: usize, source: usize, tolerance: Delta| {
            let distance = read.timing().time_of(own) - Time::ZERO - cut.time_of(source).since_zero();
            let error = (distance - *offset.get_or_insert(distance)).abs();
            ensure(error <= tolerance, || {
                format!("frame {source} of track {} is off by {error}", cut.track.packets().number)
            })
        };
        match (&cut.work, read) {
            (Work::Pictures(source, pieces), Track::Video(read)) => {
                let kept: Vec<usize> = frames.clone().filter(|frame| damaged.binary_search(frame).is_err()).collect();
                kept.iter().enumerate().try_for_each(|(own, &frame)| is_on_time(own, frame, TIME_TOLERANCE))?;
                check_pictures(source, read, pieces, &kept)?;
            }
            (Work::Sound(source, _), Track::Audio(read)) => {
                let tolerance = if is_packets { UNEVEN_TOLERANCE } else { TIME_TOLERANCE };
                is_on_time(0, frames.start, tolerance)?;
                is_on_time(
                    count - 1,
                    frames.end - 1,
                    if is_even(source, &frames) { tolerance } else { UNEVEN_TOLERANCE },
                )?;
                check_sound(cut, source, read, &frames, is_packets)?;
            }
            _ => return Err(MediaError::Differs("its tracks are in another order".to_owned())),
        }
        written.push(Written { frames, damaged });
    }
    Ok(written)
}

/// `kept` is the source's number of each frame of `read`.
fn check_pictures(
    source: &Arc<VideoTrack>,
    read: &Arc<VideoTrack>,
    pieces: &[Piece],
    kept: &[usize],
) -> Result<(), MediaError> {
    let joins = pieces.iter().skip(1).map(|piece| kept.partition_point(|&frame| frame < piece.frames.start));
    let near_joins = joins.flat_map(|join| join.saturating_sub(1)..(join + AFTER_JOIN).min(kept.len()));
    let probes: BTreeSet<usize> = near_joins.chain([0, kept.len() - 1]).collect();
    let decode = |track: &Arc<VideoTrack>, number: &(dyn Fn(usize) -> usize + Sync)| {
        let (mut decoder, mut converter) = (VideoDecoder::open(track)?, Converter::default());
        let picture = |&probe: &usize| match decoder.frame(number(probe)) {
            Ok(decoded) => {
                converter.picture(&decoded, COMPARED_SIZE).map(|picture| Some((picture.rgba, decoded.is_damaged())))
            }
            Err(MediaError::Undecodable(_)) => Ok(None),
            Err(error) => Err(error),
        };
        probes.iter().map(picture).collect::<Result<Vec<_>, MediaError>>()
    };
    let (wanted, found) = (decode(source, &|probe| kept[probe])?, decode(read, &|probe| probe)?);
    for ((&probe, wanted), found) in probes.iter().zip(wanted).zip(found) {
        // What a decoder makes of damage depends on where it began.
        let Some((wanted, false)) = wanted else { continue };
        let frame = kept[probe];
        let (found, _) = found.ok_or_else(|| MediaError::Differs(format!("frame {frame} does not decode")))?;
        // Brightness counts in full, and colour less: at an odd size it is stored anew, half a pixel aside.
        let apart = |(a, b): (&[u8], &[u8])| {
            let [red, green, blue] = [0, 1, 2].map(|channel| isize::from(a[channel]) - isize::from(b[channel]));
            ((3 * red + 6 * green + blue).unsigned_abs() * 3 / 10)
                .max([red, green, blue].map(isize::unsigned_abs).iter().sum::<usize>() / 3)
        };
        let difference: usize = wanted.chunks(4).zip(found.chunks(4)).map(apart).sum();
        let is_copied = pieces.iter().any(|piece| piece.packets.is_some() && piece.frames.contains(&frame));
        // Tags that only the source's container had can change the colours a little, but no picture.
        let allowed = if is_copied { wanted.len() / 2 } else { ENCODING_LOSS * wanted.len() };
        ensure(difference <= allowed, || format!("frame {frame} looks different"))?;
    }
    Ok(())
}

fn check_sound(
    cut: &TrackCut,
    source: &Arc<AudioTrack>,
    read: &Arc<AudioTrack>,
    samples: &Range<usize>,
    is_packets: bool,
) -> Result<(), MediaError> {
    let number = cut.track.packets().number;
    ensure((read.rate, read.channels()) == (source.rate, source.channels()), || {
        format!("track {number} has another rate or other channels")
    })?;
    let length = COMPARED_SAMPLES.min(samples.len());
    let (mut original, mut copy) = (SoundDecoder::open(source)?, SoundDecoder::open(read)?);
    // Copied packets begin without their run-up.
    for start in
        [0, samples.len() - length].into_iter().filter(|&start| !is_packets || start > source.rate as usize / 4)
    {
        let (mut wanted, mut found) = (Vec::new(), Vec::new());
        original.read(samples.start + start..samples.start + start + length, &mut wanted)?;
        copy.read(start..start + length, &mut found)?;
        let energy = |values: &mut dyn Iterator<Item = f32>| values.map(|value| value * value).sum::<f32>();
        let error = energy(&mut wanted.iter().zip(&found).map(|(a, b)| a.clamp(-1.0, 1.0) - b.clamp(-1.0, 1.0)));
        // Lossy codecs fill some bands with noise, which differs with where decoding began.
        let is_lossy = !source.codec.starts_with("pcm_") && !matches!(source.codec, "flac" | "alac");
        let allowed =
            1e-12 * wanted.len() as f32 + if is_lossy { energy(&mut wanted.iter().copied()) * 2.5 } else { 0.0 };
        ensure(error <= allowed, || format!("track {number} sounds different at sample {}", samples.start + start))?;
    }
    Ok(())
}

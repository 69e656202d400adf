//! Compares a sound with its source: copied packets by their bytes, and else every sample.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::Delta;

use super::{Offset, TIME_TOLERANCE, ensure};
use crate::cursor::Cursor;
use crate::index::Progress;
use crate::sound_format::Precision;
use crate::write::TrackCut;
use crate::write::containers::is_even;
use crate::write::plan::AudioMethod;
use crate::{AudioTrack, MediaError, SoundDecoder};

/// A short hole or a slight drift at the very end of a sound is too little for a reader to go by.
const UNEVEN_TOLERANCE: Delta = Delta::millis(31);
const BLOCK_SAMPLES: usize = 4096;
/// The last of 24 bits, to which a lossy codec's output is rounded.
const LOSSY_ROUNDING: f64 = 1.0 / 8_388_608.0;

/// Gives the source's numbers of the samples that `read` holds.
pub(super) fn check(
    cut: &TrackCut,
    source: &Arc<AudioTrack>,
    coding: &AudioMethod,
    read: &Arc<AudioTrack>,
    offset: &mut Offset,
    progress: Progress<'_>,
) -> Result<Range<usize>, MediaError> {
    let number = cut.number();
    let count = read.timing.len();
    let wanted = cut.frames.len();
    // A reader drops a copied sound's run-up.
    let is_packets = matches!(coding, AudioMethod::Packets(_));
    let slack = if is_packets { source.rate as usize / 10 } else { 0 };
    ensure(count > 0 && count.abs_diff(wanted) <= slack, || format!("track {number} has {count} of {wanted} samples"))?;
    let samples = cut.frames.end.saturating_sub(count)..cut.frames.end;

    let is_exact = !is_packets && is_even(source, &samples);
    for own in (0..samples.len()).step_by(BLOCK_SAMPLES).chain([samples.len() - 1]) {
        let tolerance = if is_exact || own == 0 && !is_packets { TIME_TOLERANCE } else { UNEVEN_TOLERANCE };
        offset.check(cut, samples.start + own, read.timing.time_of(own), tolerance)?;
    }
    let has_rate = |own: usize| read.rate_of(own) == source.rate_of(samples.start + own);
    ensure(has_rate(0) && has_rate(samples.len() - 1), || format!("track {number} has another rate"))?;

    if let AudioMethod::Packets(packets) = coding {
        compare_packets(source, packets, read)?;
    } else {
        // Where the source names no speakers, a container may.
        let has_speakers = source.layout.mask == 0 || *coding == AudioMethod::Sliced || read.layout == source.layout;
        ensure(read.channels() == source.channels() && has_speakers, || format!("track {number} has other channels"))?;
        let allowed = if matches!(coding, AudioMethod::Lossless(_, Precision::Lossy)) { LOSSY_ROUNDING } else { 0.0 };
        compare_samples(source, &samples, read, allowed, progress)?;
    }
    Ok(samples)
}

fn compare_packets(source: &AudioTrack, packets: &Range<usize>, read: &AudioTrack) -> Result<(), MediaError> {
    let (mut original, mut copy) = (Cursor::open(&source.packets)?, Cursor::open(&read.packets)?);
    original.seek(packets.start)?;
    for number in packets.clone() {
        let (_, wanted) = original.read()?.ok_or(MediaError::Changed)?;
        let found = copy.read()?;
        // Some containers put a header before each packet of AAC.
        let both = wanted.data().zip(found.as_ref().and_then(|(_, found)| found.data()));
        let is_same = both.is_some_and(|(wanted, found)| wanted.ends_with(found) || found.ends_with(wanted));
        ensure(is_same, || format!("packet {number} of track {} has other bytes", source.number()))?;
    }
    Ok(())
}

fn compare_samples(
    source: &Arc<AudioTrack>,
    samples: &Range<usize>,
    read: &Arc<AudioTrack>,
    allowed: f64,
    progress: Progress<'_>,
) -> Result<(), MediaError> {
    let (mut original, mut copy) = (SoundDecoder::<f64>::open(source)?, SoundDecoder::<f64>::open(read)?);
    for start in (0..samples.len()).step_by(BLOCK_SAMPLES) {
        let end = samples.len().min(start + BLOCK_SAMPLES);
        let mut wanted = Vec::new();
        let mut found = Vec::new();
        original.read(samples.start + start..samples.start + end, &mut wanted)?;
        copy.read(start..end, &mut found)?;
        if let Some(value) = wanted.iter().zip(&found).position(|(a, b)| (a - b).abs() > allowed) {
            let sample = samples.start + start + value / source.channels();
            return Err(MediaError::Differs(format!("track {} sounds different at sample {sample}", source.number())));
        }
        if !progress(0.0) {
            return Err(MediaError::Cancelled);
        }
    }
    Ok(())
}

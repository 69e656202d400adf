//! A sound track, reduced for matching: 8,000 values a second, its loudness, and its sudden onsets.

use std::sync::Arc;

use hyperframes_media::{AudioTrack, MediaError, SoundDecoder};
use hyperframes_model::Time;

use super::onset_match::Onsets;
use super::signal::{Signal, count, narrow};

pub(super) const RATE_HZ: f64 = 8000.0;
/// Ten milliseconds.
const BLOCK: usize = 80;
/// Two milliseconds.
const PEAK_BLOCK: usize = 16;
/// The last bit of 16, or less.
const SILENCE: f32 = 2e-5;

pub(super) struct AudioFeatures {
    /// The time of the first value.
    pub start: f64,
    /// With low notes and changes of level taken out. Holes are zeros.
    pub values: Vec<i8>,
    pub loudness: Signal,
    pub onsets: Onsets,
}

#[derive(Default)]
struct AudioExtractor {
    /// The values after those that are finished.
    pending: Vec<f32>,
    values: Vec<i8>,
    loudness: Vec<f32>,
    peaks: Vec<f32>,
    previous: f32,
    level: f32,
}

impl AudioExtractor {
    /// Shares each sample between the two values around it, so that its time is kept exactly.
    fn take(&mut self, position: f64, step: f64, samples: impl ExactSizeIterator<Item = f32>) {
        self.finish_before(count(position));
        let first = position - self.values.len() as f64;
        self.pending.resize(self.pending.len().max(count(first + step * samples.len() as f64) + 2), 0.0);
        for (index, sample) in samples.enumerate() {
            let place = (first + step * index as f64).max(0.0);
            let cell = count(place);
            let weighed = sample * narrow(step);
            let later = weighed * narrow(place - cell as f64);
            self.pending[cell] += weighed - later;
            self.pending[cell + 1] += later;
        }
    }

    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
    fn finish_before(&mut self, end: usize) {
        while self.values.len() + BLOCK <= end {
            self.pending.resize(self.pending.len().max(BLOCK), 0.0);
            let mut block = [0.0; BLOCK];
            for (slot, value) in block.iter_mut().zip(self.pending.drain(..BLOCK)) {
                *slot = value - 0.95 * std::mem::replace(&mut self.previous, value);
            }
            let size = (block.iter().map(|value| value * value).sum::<f32>() / BLOCK as f32).sqrt();
            self.level = size.max(0.8 * self.level).max(SILENCE);
            self.loudness.push(if size > SILENCE / 10.0 { size.ln() } else { f32::NAN });
            self.peaks.extend(
                block.chunks(PEAK_BLOCK).map(|part| part.iter().fold(0.0_f32, |most, value| most.max(value.abs()))),
            );
            self.values.extend(block.map(|value| (value * 24.0 / self.level) as i8));
        }
    }
}

/// Times count from `zero` on the track's clock. `report_progress` cancels by returning false.
pub(super) fn extract(
    name: &str,
    track: &Arc<AudioTrack>,
    zero: Time,
    report_progress: &dyn Fn(f64) -> bool,
) -> Result<AudioFeatures, MediaError> {
    let mut decoder = SoundDecoder::<f32>::open(track)?;
    let mut extractor = AudioExtractor::default();
    let timing = &track.timing;
    let position_of = |time: Time| (time - timing.span().start).as_seconds_f64() * RATE_HZ;
    // Equal weights would cancel a channel that is wired the other way round.
    let weights: Vec<f32> = (1..=track.channels()).map(|number| 1.0 / number as f32).collect();
    while let Some(block) = decoder.next_block()? {
        let mono = block
            .values
            .chunks(track.channels())
            .map(|sample| sample.iter().zip(&weights).map(|(value, weight)| value * weight).sum::<f32>());
        extractor.take(
            position_of(timing.time_of(block.samples.start)),
            RATE_HZ / f64::from(track.rate_of(block.samples.start)),
            mono,
        );
        if !report_progress(block.samples.end as f64 / timing.len() as f64) {
            return Err(MediaError::Cancelled);
        }
    }
    extractor.finish_before(count(position_of(timing.span().end)));
    let start = (timing.span().start - zero).as_seconds_f64();
    let middle = |block: usize, size: usize| start + (block as f64 + 0.5) * size as f64 / RATE_HZ;
    let times = (0..extractor.loudness.len()).map(|block| middle(block, BLOCK)).collect();
    let onsets = Onsets::of(name, &extractor.peaks, |block| middle(block, PEAK_BLOCK), PEAK_BLOCK as f64 / RATE_HZ);
    Ok(AudioFeatures {
        start,
        values: extractor.values,
        loudness: Signal::new(name, times, vec![extractor.loudness], true),
        onsets,
    })
}

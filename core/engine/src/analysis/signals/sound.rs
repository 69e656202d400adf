//! The pass over a sound: its waveform, its loudness and its pauses.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_media::{AudioTrack, MediaError, SoundDecoder};
use hyperframes_model::{Delta, StreamKind, Timing};
use serde::{Deserialize, Serialize};

use super::boundaries::score_from_evidence;
use super::peaks::Pyramid;
use super::sound_faults::{FaultDetector, Faults};
use super::{Analysis, Boundary, BoundaryKind, Measurements, Report, decode_errors, percentile, runs};
use crate::recording::condition::{Measure, Measured};

/// The waveform's finest step. Closer views read the samples themselves.
pub const BLOCK_SAMPLES: usize = 256;
/// Loudness is measured over about 40 ms, which spans the lowest notes.
const BLOCKS_PER_LEVEL: usize = 8;
/// A pause is 24 dB under the loud passages.
const PAUSE_BELOW_LOUD: f32 = 1.0 / 16.0;
/// The loudness that is given for digital silence.
const SILENCE_DB: f32 = -120.0;
const SHORTEST_PAUSE: Delta = Delta::millis(300);

/// Further channels share the last waveform, as each takes 3 MB an hour.
const MAX_WAVEFORMS: usize = 16;

/// The least and greatest value of any stretch of sound, for each channel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Waveform(Vec<Pyramid<i16>>);

impl Waveform {
    /// How many waveforms a sound with so many channels has.
    pub fn count(channels: usize) -> usize {
        channels.min(MAX_WAVEFORMS)
    }

    /// Of the blocks that hold `samples`, with full scale at ±1; `None` where the pass has not been.
    pub fn extent(&self, channel: usize, samples: Range<usize>) -> Option<[f32; 2]> {
        let blocks = samples.start / BLOCK_SAMPLES..samples.end.div_ceil(BLOCK_SAMPLES);
        Some(self.0.get(channel)?.extent(blocks)?.map(|value| f32::from(value) / f32::from(i16::MAX)))
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Sound {
    samples_done: usize,
    waveform: Waveform,
    /// Root mean squares.
    levels: Vec<f32>,
    damaged: Vec<Range<usize>>,
    faults: Faults,
}

impl Measurements for Sound {
    const METHOD: &'static str = "sound by channel";

    fn frames_done(&self) -> usize {
        self.samples_done
    }

    fn judge(&self, timing: &Timing) -> Analysis {
        let mut findings = decode_errors(self.damaged.iter().cloned(), timing, StreamKind::Audio);
        findings.extend(self.faults.findings(timing, &self.damaged));
        let waveform = Some(self.waveform.clone());
        let values = self.levels.iter().map(|level| (20.0 * level.log10()).max(SILENCE_DB)).collect();
        Analysis {
            measures: vec![Measured { measure: Measure::Loudness, stride: BLOCK_SAMPLES * BLOCKS_PER_LEVEL, values }],
            frames_done: self.samples_done,
            thumbnails: Vec::new(),
            waveform,
            candidates: self.pauses(timing),
            findings,
        }
    }
}

impl Sound {
    fn pauses(&self, timing: &Timing) -> Vec<Boundary> {
        let quiet = PAUSE_BELOW_LOUD * percentile(self.levels.iter().copied(), 90);
        let inside = runs(self.levels.len(), |index| self.levels[index] <= quiet)
            .filter(|run| run.start > 0 && run.end < self.levels.len());
        let spans = inside.map(|run| {
            timing.span_of(run.start * BLOCK_SAMPLES * BLOCKS_PER_LEVEL..run.end * BLOCK_SAMPLES * BLOCKS_PER_LEVEL)
        });
        let boundary = |span: hyperframes_model::Span| {
            let evidence = span.length().whole_steps(SHORTEST_PAUSE.scaled(1, 100)) as f32 / 100.0;
            Boundary {
                kind: BoundaryKind::Silence,
                at: span.middle(),
                frame: None,
                score: score_from_evidence(evidence),
            }
        };
        spans.filter(|span| span.length() >= SHORTEST_PAUSE).map(boundary).collect()
    }

    /// Takes the samples of one level, or the shorter rest at the end.
    #[expect(clippy::cast_possible_truncation, reason = "the cast saturates")]
    fn take(&mut self, values: &[f32], channels: usize) {
        self.levels.push((values.iter().map(|value| value * value).sum::<f32>() / values.len() as f32).sqrt());
        self.waveform.0.resize_with(Waveform::count(channels), Pyramid::default);
        for block in values.chunks(BLOCK_SAMPLES * channels) {
            let mut extents = [[f32::MAX, f32::MIN]; MAX_WAVEFORMS];
            for sample in block.chunks(channels) {
                for (channel, &value) in sample.iter().enumerate() {
                    let [low, high] = &mut extents[channel.min(MAX_WAVEFORMS - 1)];
                    *low = low.min(value);
                    *high = high.max(value);
                }
            }
            for (pyramid, extent) in self.waveform.0.iter_mut().zip(extents) {
                pyramid.push(extent.map(|value| (value * f32::from(i16::MAX)) as i16));
            }
        }
        self.samples_done += values.len() / channels;
    }
}

pub(super) fn measure(track: &Arc<AudioTrack>, report: Report<'_, Sound>) -> Result<Sound, MediaError> {
    let mut decoder = SoundDecoder::open(track)?;
    let (mut sound, mut detector) = (Sound::default(), FaultDetector::new(track));
    let level_values = BLOCK_SAMPLES * BLOCKS_PER_LEVEL * track.channels();
    let mut pending = Vec::new();
    while let Some(block) = decoder.next_block()? {
        if block.is_damaged {
            match sound.damaged.last_mut().filter(|last| last.end == block.samples.start) {
                Some(last) => last.end = block.samples.end,
                None => sound.damaged.push(block.samples.clone()),
            }
        }
        detector.take(&block, &mut sound.faults);
        pending.extend(block.values);
        let whole = pending.len() - pending.len() % level_values;
        for level in pending[..whole].chunks(level_values) {
            sound.take(level, track.channels());
        }
        pending.drain(..whole);
        if !report(&sound) {
            return Err(MediaError::Cancelled);
        }
    }
    if !pending.is_empty() {
        sound.take(&pending, track.channels());
    }
    detector.finish(sound.samples_done, &mut sound.faults);
    Ok(sound)
}

//! Dropouts, clipping and dead channels, found sample by sample.

use std::ops::Range;

use hyperframes_media::{AudioTrack, SoundBlock};
use hyperframes_model::{Finding, FindingKind, StreamKind, Timing};
use serde::{Deserialize, Serialize};

use super::unless_recurring;

/// Under the smallest step of 16-bit sound. No microphone is this quiet, and lossy codecs stay under it.
const DIGITAL_SILENCE: f32 = 2e-5;
/// Sound above -50 dB that stops within a few milliseconds was interrupted; quieter sound faded out.
const AUDIBLE: f32 = 0.003;
const FULL_SCALE: f32 = 0.999;
/// One or two samples may touch full scale at a true peak.
const CLIPPED_RUN: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Faults {
    dropouts: Vec<Range<usize>>,
    /// Stretches with clipping, and how many of their samples are clipped.
    clipping: Vec<(Range<usize>, usize)>,
    /// The channels, counted from 1, that never leave one level, and how many channels there are.
    dead: (Vec<usize>, usize),
}

impl Faults {
    /// The silence that stands in for `damaged` samples has been reported as what it is.
    pub fn findings(&self, timing: &Timing, damaged: &[Range<usize>]) -> Vec<Finding> {
        let is_intact = |samples: &&Range<usize>| {
            damaged
                .get(damaged.partition_point(|each| each.end <= samples.start))
                .is_none_or(|next| next.start >= samples.end)
        };
        let dropouts = self.dropouts.iter().filter(is_intact).map(|samples| {
            let span = timing.span_of(samples.clone());
            Finding::new(FindingKind::Dropout, format!("{} of digital silence", span.length()))
                .at(span)
                .counting(samples.len())
        });
        let clipping = self.clipping.iter().map(|(samples, count)| {
            let span = timing.span_of(samples.clone());
            let message = format!("Clipping for {} ({})", span.length(), StreamKind::Audio.counted(*count));
            Finding::new(FindingKind::Clipping, message).at(span).counting(*count)
        });
        let mut found = unless_recurring(dropouts.collect(), |places| format!("Digital silence in {places} places"));
        found.extend(unless_recurring(clipping.collect(), |places| format!("Clipping in {places} places")));
        let message = match &self.dead {
            (dead, _) if dead.is_empty() => return found,
            (dead, channels) if dead.len() == *channels => "No signal: it is silent from start to end".to_owned(),
            (dead, channels) => {
                format!(
                    "No signal in channel {} of {channels}",
                    hyperframes_formats::listed(dead.iter().map(ToString::to_string))
                )
            }
        };
        found.push(Finding::new(FindingKind::Dead, message).at(timing.span()).counting(timing.len()));
        found
    }
}

/// Finds the faults of a sound block by block, and holds what carries from one block to the next.
pub(super) struct FaultDetector {
    rate: usize,
    /// A lossy codec smears an edge over its block, so sound is heard further from the silence.
    edge_samples: usize,
    last_audible: Option<usize>,
    silent_since: Option<usize>,
    /// A silence that began abruptly, and waits to see whether it ends so too.
    interruption: Option<Range<usize>>,
    /// For each channel, how many samples in a row have been at full scale.
    at_full_scale: Vec<usize>,
    /// For each channel, its least and greatest value.
    extents: Vec<[f32; 2]>,
    /// A mix for many speakers may well leave some silent.
    is_surround: bool,
}

impl FaultDetector {
    pub fn new(track: &AudioTrack) -> Self {
        let is_lossless = track.codec.starts_with("pcm_") || matches!(track.codec, "flac" | "alac" | "wavpack");
        let rate = track.rate as usize;
        Self {
            rate,
            edge_samples: if is_lossless { rate / 500 + 1 } else { 2048 },
            last_audible: None,
            silent_since: None,
            interruption: None,
            at_full_scale: vec![0; track.channels()],
            extents: vec![[f32::MAX, f32::MIN]; track.channels()],
            is_surround: track.channels() > 2 && track.layout.mask != 0,
        }
    }

    pub fn take(&mut self, block: &SoundBlock, faults: &mut Faults) {
        let channels = self.extents.len();
        for (channel, extent) in
            self.extents.iter_mut().enumerate().filter(|(_, [low, high])| high - low <= DIGITAL_SILENCE)
        {
            let values = block.values.iter().skip(channel).step_by(channels);
            *extent = values.fold(*extent, |[low, high], &value| [low.min(value), high.max(value)]);
        }
        for (sample, values) in block.samples.clone().zip(block.values.chunks(self.at_full_scale.len())) {
            let (mut peak, mut clipped_run) = (0.0_f32, 0);
            for (value, run) in values.iter().zip(&mut self.at_full_scale) {
                peak = peak.max(value.abs());
                *run = if value.abs() >= FULL_SCALE { *run + 1 } else { 0 };
                clipped_run = clipped_run.max(*run);
            }
            if clipped_run >= CLIPPED_RUN {
                let first = sample + 1 - CLIPPED_RUN;
                match faults.clipping.last_mut().filter(|(last, _)| first < last.end + self.rate / 2) {
                    Some((last, count)) => {
                        *count += sample + 1 - first.max(last.end);
                        last.end = sample + 1;
                    }
                    None => faults.clipping.push((first..sample + 1, CLIPPED_RUN)),
                }
            }
            if peak < DIGITAL_SILENCE {
                self.silent_since.get_or_insert(sample);
                continue;
            }
            self.end_silence(sample);
            if peak > AUDIBLE {
                self.last_audible = Some(sample);
                if let Some(silence) = self.interruption.take()
                    && sample - silence.end <= self.edge_samples
                {
                    faults.dropouts.push(silence);
                }
            }
        }
    }

    fn end_silence(&mut self, sample: usize) {
        let Some(start) = self.silent_since.take() else { return };
        let began_abruptly = self.last_audible.is_some_and(|audible| start - audible <= self.edge_samples);
        if began_abruptly && sample - start > self.rate / 200 {
            self.interruption = Some(start..sample);
        }
    }

    /// Sound that is cut off and stays silent for over a second is a dropout too. Less is a writer's padding.
    pub fn finish(mut self, samples: usize, faults: &mut Faults) {
        self.end_silence(samples);
        let is_dead = |&channel: &usize| self.extents[channel - 1][1] - self.extents[channel - 1][0] <= DIGITAL_SILENCE;
        let dead: Vec<usize> = (1..=self.extents.len()).filter(is_dead).collect();
        if samples >= self.rate && (!self.is_surround || dead.len() == self.extents.len()) {
            faults.dead = (dead, self.extents.len());
        }
        faults.dropouts.extend(self.interruption.filter(|silence| silence.end == samples && silence.len() > self.rate));
    }
}

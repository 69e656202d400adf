//! A row's sound. Each sample has its place by its time, so that a hole stays one.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_media::{AudioTrack, MediaError, SoundDecoder};
use hyperframes_model::{Span, Stream};

use crate::analysis::resample::Taps;

/// Samples that follow each other without a hole.
pub(super) struct Stretch {
    pub samples: Range<usize>,
    /// Their places in the row.
    pub slots: Range<usize>,
    /// When resampling: where the first slot lies among the samples, and how far apart slots are.
    resampled: Option<(f64, f64)>,
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the casts to an index saturate")]
pub(super) fn stretches(
    stream: &Stream,
    track: &AudioTrack,
    rate: Option<u32>,
    runs: &[Range<usize>],
    window: Span,
) -> Vec<Stretch> {
    let rate = rate.unwrap_or(track.rate);
    let unbroken = stream.timing().sample_runs();
    let mut stretches: Vec<Stretch> = Vec::new();
    for run in runs {
        let later = &unbroken[unbroken.partition_point(|each| each.samples().end <= run.start)..];
        for samples in later
            .iter()
            .map(|each| each.samples().start.max(run.start)..each.samples().end.min(run.end))
            .take_while(|samples| !samples.is_empty())
        {
            let span = stream.place(stream.timing().span_of(samples.clone()));
            let [from, to] = [span.start, span.end.min(window.end)]
                .map(|time| (time - window.start).as_seconds_f64() * f64::from(rate));
            let free = stretches.last().map_or(0, |last| last.slots.end);
            let slack = 1e-3;
            let stretch = if rate == track.rate_of(samples.start) {
                // Less than a sample after the stretch before is no hole.
                let first = if from < free as f64 + 1.0 { free } else { (from + slack) as usize };
                Stretch { slots: first..first + samples.len(), samples, resampled: None }
            } else {
                let step = samples.len() as f64 / (span.length().as_seconds_f64() * f64::from(rate));
                let first = ((from - 1.0 / step + slack).ceil() as usize).max(free);
                Stretch {
                    slots: first..((to - slack).ceil() as usize).max(first),
                    samples,
                    resampled: Some(((first as f64 - from) * step, step)),
                }
            };
            stretches.push(stretch);
        }
    }
    stretches
}

/// Reads on through a track, and keeps what sliding windows will ask for again.
pub(super) struct Reader {
    decoder: SoundDecoder,
    channels: usize,
    first: usize,
    held: Vec<f32>,
}

impl Reader {
    pub fn open(track: &Arc<AudioTrack>) -> Result<Self, MediaError> {
        Ok(Self { decoder: SoundDecoder::open(track)?, channels: track.channels(), first: 0, held: Vec::new() })
    }

    /// No later call may begin before `samples`.
    pub fn hold(&mut self, samples: Range<usize>) -> Result<(), MediaError> {
        self.held.drain(..((samples.start - self.first) * self.channels).min(self.held.len()));
        self.first = samples.start;
        let next = self.first + self.held.len() / self.channels;
        if next < samples.end { self.decoder.read(next..samples.end, &mut self.held) } else { Ok(()) }
    }

    /// The value of a slot that is `slot` after the stretch's first. The filter sees nothing beyond the stretch.
    pub fn value(&self, stretch: &Stretch, slot: usize, channel: usize) -> f32 {
        let sample = |number: usize| self.held[(stretch.samples.start - self.first + number) * self.channels + channel];
        let Some((first, step)) = stretch.resampled else { return sample(slot) };
        let [value] =
            Taps::around(first + step * slot as f64, step, 0..stretch.samples.len()).apply(|tap| [sample(tap)]);
        value
    }
}

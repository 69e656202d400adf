//! Turns a track into stereo at any rate.
//!
//! Every output sample looks up its own time on the timeline, so a gap is silence of its true length,
//! and nothing can slide.

use std::f32::consts::FRAC_1_SQRT_2;
use std::ops::Range;
use std::sync::Arc;

use hyperframes_media::{AudioTrack, ChannelLayout, SoundDecoder};
use hyperframes_model::{Stream, Time};

use super::resample::Taps;

pub type Stereo = [f32; 2];

const READ_AHEAD: usize = 4096;
/// Sound that is stretched steps back a little all the time, which must not need a seek.
const KEPT_BEHIND: usize = 16_384;

/// Appends the values of some samples, channel by channel within each.
type ReadSamples = Box<dyn FnMut(Range<usize>, &mut Vec<f32>)>;

pub struct Mixer {
    stream: Stream,
    read: ReadSamples,
    /// How much of each channel goes left and right.
    weights: Vec<Stereo>,
    held: Vec<Stereo>,
    first_held: usize,
}

impl Mixer {
    /// Sound that cannot be decoded is silent; the analysis reports it.
    pub fn of_track(stream: Stream, track: Arc<AudioTrack>) -> Self {
        let (layout, mut decoder) = (track.layout, None);
        let read = move |samples, values: &mut Vec<f32>| {
            decoder = decoder.take().or_else(|| SoundDecoder::open(&track).ok());
            if decoder.as_mut().is_some_and(|decoder| decoder.read(samples, values).is_err()) {
                decoder = None;
            }
        };
        Self::new(stream, layout, Box::new(read))
    }

    /// The same with one channel alone, on both sides.
    #[must_use]
    pub fn solo(mut self, channel: usize) -> Self {
        for (index, weight) in self.weights.iter_mut().enumerate() {
            *weight = [f32::from(u8::from(index == channel)); 2];
        }
        self
    }

    fn new(stream: Stream, layout: ChannelLayout, read: ReadSamples) -> Self {
        Self { stream, read, weights: downmix(layout), held: Vec::new(), first_held: 0 }
    }

    /// Adds to `out` the sound at `times`, of which there are `rate_hz` in a second of the timeline.
    pub fn render(&mut self, times: impl Iterator<Item = Option<Time>>, rate_hz: f64, out: &mut [Stereo]) {
        let own_rate = self.stream.timing().rate_hz().unwrap_or(rate_hz);
        let step = own_rate / rate_hz;
        for (time, slot) in times.zip(out) {
            let value = time.and_then(|time| self.value_at(time, step)).unwrap_or_default();
            *slot = [0, 1].map(|side| slot[side] + value[side]);
        }
    }

    fn value_at(&mut self, time: Time, step: f64) -> Option<Stereo> {
        let time = self.stream.source_from_timeline(time);
        let runs = self.stream.timing().sample_runs();
        let run =
            runs.get(runs.partition_point(|run| run.span().end <= time)).filter(|run| run.span().start <= time)?;
        let taps = Taps::around(run.position_at(time), step, run.samples());
        self.hold(taps.samples.clone());
        Some(taps.apply(|sample| self.held[sample - self.first_held]))
    }

    fn hold(&mut self, wanted: Range<usize>) {
        let held = self.first_held..self.first_held + self.held.len();
        if wanted.start >= held.start && wanted.end <= held.end {
            return;
        }
        let goes_on = (held.start..=held.end + READ_AHEAD).contains(&wanted.start);
        let first = if goes_on { wanted.start.saturating_sub(KEPT_BEHIND).max(held.start) } else { wanted.start };
        let forgotten = if goes_on { first - held.start } else { held.len() };
        self.held.drain(..forgotten);
        self.first_held = first;
        let mut values = Vec::new();
        let lacking = self.first_held + self.held.len()..wanted.end + READ_AHEAD;
        (self.read)(lacking.clone(), &mut values);
        values.resize(lacking.len() * self.weights.len(), 0.0);
        self.held.extend(values.chunks(self.weights.len()).map(|sample| {
            [0, 1].map(|side| sample.iter().zip(&self.weights).map(|(value, weight)| value * weight[side]).sum::<f32>())
        }));
    }
}

/// The share of a speaker on the left and on the right, by its bit in a WAV file's channel mask.
fn pan(speaker: u32) -> Stereo {
    match speaker {
        // The front pair, and the pair beside the centre.
        0 | 6 => [1.0, 0.0],
        1 | 7 => [0.0, 1.0],
        // Those at the back, at the side and above; a stereo downmix, wide, and direct surround.
        4 | 9 | 12 | 15 | 29 | 31 | 33 => [FRAC_1_SQRT_2, 0.0],
        5 | 10 | 14 | 17 | 30 | 32 | 34 => [0.0, FRAC_1_SQRT_2],
        _ => [FRAC_1_SQRT_2; 2],
    }
}

/// Channels that name no speakers are dealt out left and right.
fn downmix(layout: ChannelLayout) -> Vec<Stereo> {
    let weights: Vec<Stereo> = match layout {
        ChannelLayout { count: 1, .. } => vec![[1.0; 2]],
        ChannelLayout { mask: 0, count } => [pan(0), pan(1)].into_iter().cycle().take(count).collect(),
        _ => layout.speakers().map(pan).collect(),
    };
    let sum = |side: usize| weights.iter().map(|weight| weight[side]).sum::<f32>();
    let loudest = sum(0).max(sum(1));
    weights.iter().map(|weight| weight.map(|share| share / loudest)).collect()
}

#[cfg(test)]
mod tests {
    use hyperframes_model::place::ClockMap;
    use hyperframes_model::{Delta, StreamKind, inspect};

    use super::*;
    use std::f32::consts::PI;

    /// Two seconds of a tone at 16 kHz, played at 48 kHz. The packets from 0.5 to 0.7 s are lost.
    fn played(tone_hz: f32, speed: f64, drift_ppb: i64) -> Vec<f32> {
        let kept = (0..20).filter(|packet| !(5..7).contains(packet));
        let packet =
            |number: i64| inspect::SoundPacket { time: Time::ZERO + Delta::millis(100 * number), samples: 1600 };
        let packets: Vec<_> = kept.map(packet).collect();
        let timing = inspect::sampled(&packets, 16_000, Delta::NANOSECOND).0;
        let tone = move |sample: usize| (sample as f32 % 16_000.0 * tone_hz / 16_000.0 * 2.0 * PI).sin();
        let read = Box::new(move |samples: Range<usize>, values: &mut Vec<f32>| values.extend(samples.map(tone)));
        let times =
            (0..).map(|number| Some(Time::ZERO + Delta::from_seconds_f64(f64::from(number) * speed / 48_000.0)));
        let mut out = vec![[0.0; 2]; 48_000];
        let stream =
            Stream::new("mic", StreamKind::Audio, timing).with_map(ClockMap::new(Time::ZERO, Time::ZERO, drift_ppb));
        Mixer::new(stream, ChannelLayout::numbered(1), read).render(times, 48_000.0 / speed, &mut out);
        out.into_iter().map(|[left, _]| left).collect()
    }

    #[test]
    fn a_tone_keeps_its_pitch_and_a_gap_its_length() {
        let out = played(100.0, 1.0, 0);
        for sample in (100..23_900).chain(33_700..48_000) {
            let wanted = (sample as f32 * 100.0 / 48_000.0 * 2.0 * PI).sin();
            assert!((out[sample] - wanted).abs() < 0.01, "sample {sample} is {}, not {wanted}", out[sample]);
        }
        assert!(out[24_000..33_600].iter().all(|&value| value == 0.0));
    }

    #[test]
    fn a_drifting_clock_plays_without_a_click() {
        let out = played(1000.0, 1.0, 500_000);
        let error = |sample: usize| (out[sample] - (sample as f32 / 48.0 / 1.0005 * 2.0 * PI).sin()).abs();
        assert!((100..23_900).all(|sample| error(sample) < 0.01));
    }

    #[test]
    fn fast_playback_does_not_fold_high_notes_down() {
        assert!(played(7600.0, 4.0, 0)[100..5000].iter().all(|value| value.abs() < 0.05));
    }
}

//! Plays sound faster or slower at its own pitch, by waveform-similarity overlap-add (WSOLA).
//!
//! Each hop is taken from near its own place on the timeline, so the sound never drifts from the pictures.

use hyperframes_model::{Delta, Time};

use super::mixer::Stereo;

/// The samples that one step gives.
const HOP: usize = 1024;
/// How far a hop may be moved to continue the waveform. That is 10 ms at 48 kHz, the period of a deep voice.
const REACH: usize = 480;
/// Waveforms are compared at one sample in this many.
const STRIDE: usize = 4;

#[derive(Default)]
pub struct Stretcher {
    /// How the last hop would go on.
    continuation: Vec<Stereo>,
}

impl Stretcher {
    /// The next hop, for the sound at `time`. `render` fills its buffer with the sound from a time on, at its own speed.
    pub fn hop(&mut self, time: Time, rate_hz: f64, render: impl FnOnce(Time, &mut [Stereo])) -> Vec<Stereo> {
        let mut region = vec![[0.0; 2]; 2 * (REACH + HOP)];
        render(time - Delta::from_seconds_f64(REACH as f64 / rate_hz), &mut region);
        let likeness = |offset: usize| {
            let pairs = region[offset..].iter().zip(&self.continuation).step_by(STRIDE);
            let (product, energy) = pairs.fold((0.0, 1e-9), |(product, energy), (own, wanted)| {
                let [own, wanted] = [own, wanted].map(|[left, right]| left + right);
                (product + own * wanted, energy + own * own)
            });
            // Where nothing is alike, as in silence, the hop stays in its place.
            product / f32::sqrt(energy) - 1e-7 * offset.abs_diff(REACH) as f32
        };
        let scores = (0..=2 * REACH).map(|offset| (offset, likeness(offset)));
        let offset = scores.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(REACH, |(offset, _)| offset);
        let mut hop = region[offset..offset + HOP].to_vec();
        for (index, (sample, fading)) in hop.iter_mut().zip(&self.continuation).enumerate() {
            let share = index as f32 / HOP as f32;
            *sample = [0, 1].map(|side| share * sample[side] + (1.0 - share) * fading[side]);
        }
        self.continuation = region[offset + HOP..offset + 2 * HOP].to_vec();
        hop
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_keeps_its_pitch_and_loudness_at_any_speed() {
        let tone = |start: Time, out: &mut [Stereo]| {
            for (index, sample) in out.iter_mut().enumerate() {
                let seconds = start.as_nanos() as f32 / 1e9 + index as f32 / 48_000.0;
                *sample = [(440.0 * std::f32::consts::TAU * seconds).sin(); 2];
            }
        };
        for speed in [0.25, 0.5, 1.5, 4.0] {
            let mut stretcher = Stretcher::default();
            let place = |hop: usize| Time::ZERO + Delta::from_seconds_f64(speed * (hop * HOP) as f64 / 48_000.0);
            let out: Vec<Stereo> =
                (0..47).flat_map(|hop| stretcher.hop(place(hop), 48_000.0, tone)).take(48_000).collect();
            let cycles = out.windows(2).filter(|pair| pair[0][0] < 0.0 && pair[1][0] >= 0.0).count();
            assert!((438..=442).contains(&cycles), "{cycles} Hz at {speed}×");
            assert!(out.chunks(200).all(|part| part.iter().any(|sample| sample[0] > 0.95)), "it wavers at {speed}×");
        }
    }
}

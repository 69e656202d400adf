//! Mixes the sounds that are heard, at their own pitch whatever the speed.

use std::collections::VecDeque;
use std::f64::consts::PI;
use std::sync::Arc;

use hyperframes_engine::AudioTrack;
use hyperframes_engine::analysis::mixer::{Mixer, Stereo};
use hyperframes_engine::analysis::stretch::Stretcher;
use hyperframes_model::{Delta, Stream};

use super::params::PlaybackParams;

/// A sound, or one of its channels on both sides.
#[derive(Clone)]
pub struct Voice {
    pub stream: Stream,
    pub track: Arc<AudioTrack>,
    pub channel: Option<usize>,
}

pub struct Voices {
    mixers: Vec<Mixer>,
    stretcher: Stretcher,
    /// Stretched samples that are still to be given out.
    ready: VecDeque<Stereo>,
}

/// The alarm, which is what is heard without a voice.
fn beep(params: PlaybackParams, first: u64, rate_hz: f64, out: &mut [Stereo]) {
    const PITCH_HZ: f64 = 880.0;
    const BEEPS_PER_SECOND: f64 = 5.0;
    for (sample, slot) in (first..).zip(out) {
        let seconds = sample as f64 / rate_hz;
        let level = params.position(seconds).map_or(0.0, |_| (PI * BEEPS_PER_SECOND * seconds).sin().powi(2));
        #[expect(clippy::cast_possible_truncation, reason = "it is a sample")]
        slot.fill((0.4 * level * (2.0 * PI * PITCH_HZ * seconds).sin()) as f32);
    }
}

impl Voices {
    pub fn new(voices: Vec<Voice>) -> Self {
        let mixer = |Voice { stream, track, channel }| {
            let mixer = Mixer::of_track(stream, track);
            match channel {
                Some(channel) => mixer.solo(channel),
                None => mixer,
            }
        };
        Self {
            mixers: voices.into_iter().map(mixer).collect(),
            stretcher: Stretcher::default(),
            ready: VecDeque::new(),
        }
    }

    /// Fills `out`, which is silent, with a run's samples from the `first` on. Each call goes on from the last.
    pub fn render(&mut self, params: PlaybackParams, first: u64, rate_hz: f64, out: &mut [Stereo]) {
        if self.mixers.is_empty() {
            return beep(params, first, rate_hz, out);
        }
        let position = |sample: u64| params.position(sample as f64 / rate_hz);
        if params.speed.total_cmp(&1.0).is_eq() {
            for mixer in &mut self.mixers {
                mixer.render((first..).map(position), rate_hz, out);
            }
            return;
        }
        if first == 0 {
            self.stretcher = Stretcher::default();
            self.ready.clear();
        }
        for (sample, slot) in (first..).zip(out) {
            if let Some(time) = position(sample).filter(|_| self.ready.is_empty()) {
                self.ready.extend(self.stretcher.hop(time, rate_hz, |start, region| {
                    let times = (0_u32..).map(|step| Some(start + Delta::from_seconds_f64(f64::from(step) / rate_hz)));
                    for mixer in &mut self.mixers {
                        mixer.render(times.clone(), rate_hz, region);
                    }
                }));
            }
            *slot = self.ready.pop_front().unwrap_or_default();
        }
    }
}

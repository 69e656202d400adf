//! What the microphone hears: the clap, the engine, and a tune from the radio.

use std::f64::consts::TAU;

use crate::drive::{self, CLAP_S, LENGTH_S};

const NOTE_S: f64 = 0.4;
/// Semitones above A3.
const TUNE: [f64; 8] = [0.0, 7.0, 12.0, 16.0, 14.0, 9.0, 7.0, 4.0];

/// Mono, as little-endian 16-bit values.
pub fn samples(rate: u32) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut engine_phase = 0.0;
    let times = (0..).map(|sample| f64::from(sample) / f64::from(rate)).take_while(|&time_s| time_s < LENGTH_S);
    let value = |time_s: f64| {
        let speed = drive::speed(time_s);
        engine_phase += TAU * (42.0 + 4.0 * speed) / f64::from(rate);
        let engine = (0.01 + 0.005 * speed) * (f64::sin(engine_phase) + 0.4 * f64::sin(2.0 * engine_phase));
        let clap =
            if time_s < CLAP_S { 0.0 } else { 0.85 * (2.0 * rng.f64() - 1.0) * (-45.0 * (time_s - CLAP_S)).exp() };
        #[expect(clippy::cast_possible_truncation, reason = "the sum stays under full scale")]
        let value = ((engine + clap + radio(time_s - 3.6)) * 32_767.0) as i16;
        value.to_le_bytes()
    };
    times.flat_map(value).collect()
}

fn radio(time_s: f64) -> f64 {
    let note = |(index, semitones): (u32, &f64)| {
        let age_s = (time_s - f64::from(index) * NOTE_S) % (NOTE_S * (TUNE.len() + 2) as f64);
        let loudness = (age_s / 0.01).clamp(0.0, 1.0) * (-4.5 * age_s.max(0.0)).exp();
        0.3 * loudness * (TAU * 220.0 * (semitones / 12.0).exp2() * age_s).sin()
    };
    (0..).zip(&TUNE).map(note).sum()
}

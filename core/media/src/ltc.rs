//! Linear timecode (SMPTE 12M) on a channel of sound, as a sync box feeds it to a camera or a recorder.

use std::sync::Arc;

use ffmpeg_next::Rational;
use hyperframes_model::{Delta, Time};

use crate::{AudioTrack, SoundDecoder, Stamp, TimecodeRate};

/// How much of a track's start is searched. Every file with sound pays for it.
const SEARCHED: Delta = Delta::millis(1500);
const MAX_VALUES: usize = 1 << 22;
/// The last 16 of a frame's 80 bits, with the first of them lowest.
const SYNC_WORD: u128 = 0xBFFC;
/// From 24 to 30 frames a second, half a bit takes 208 to 260 µs, and a whole one twice that.
const HALF_BIT_S: std::ops::Range<f64> = 110e-6..338e-6;
const WHOLE_BIT_S: std::ops::Range<f64> = 338e-6..700e-6;
const MIN_FRAMES: usize = 8;
const RATES: [Rational; 5] =
    [Rational(24_000, 1001), Rational(24, 1), Rational(25, 1), Rational(30_000, 1001), Rational(30, 1)];

/// The places at which the signal changes sides, in samples. It must get well beyond the middle to count.
fn edges(values: &[f32]) -> Vec<f64> {
    let mean = values.iter().sum::<f32>() / values.len() as f32;
    let margin = 0.4 * values.iter().map(|value| (value - mean).abs()).sum::<f32>() / values.len() as f32;
    let (mut edges, mut side) = (Vec::new(), 1.0);
    for (index, pair) in values.windows(2).enumerate() {
        let [before, after] = [pair[0], pair[1]].map(|value| side * (value - mean) - margin);
        if after > 0.0 {
            edges.push(index as f64 + f64::from(before / (before - after)).clamp(0.0, 1.0));
            side = -side;
        }
    }
    edges
}

/// Each frame's timecode, and the second at which it ends.
fn frames(edges: &[f64], rate_hz: f64) -> Vec<(String, f64)> {
    let (mut frames, mut bits, mut count, mut has_half) = (Vec::new(), 0_u128, 0, false);
    for pair in edges.windows(2) {
        // Each bit begins with an edge, and a one has another in its middle.
        let length = (pair[1] - pair[0]) / rate_hz;
        let is_half = HALF_BIT_S.contains(&length);
        let is_second_half = has_half;
        has_half = is_half && !has_half;
        if has_half {
            continue;
        }
        let is_sound = is_half || WHOLE_BIT_S.contains(&length) && !is_second_half;
        (bits, count) = (bits >> 1 | u128::from(is_half) << 79, if is_sound { count + 1 } else { 0 });
        if count >= 80 && bits >> 64 == SYNC_WORD {
            let number = |first: u32, mask: u128| (bits >> first & 15) + 10 * (bits >> (first + 8) & mask);
            let mark = if bits >> 10 & 1 == 1 { ';' } else { ':' };
            let text = format!("{}:{}:{}{mark}{}", number(48, 3), number(32, 7), number(16, 7), number(0, 3));
            frames.push((text, pair[1] / rate_hz));
        }
    }
    frames
}

/// The timecode at the first of `values`, if enough frames agree on it.
fn start_of(values: &[f32], rate_hz: f64) -> Option<(Time, TimecodeRate)> {
    let frames = frames(&edges(values), rate_hz);
    let is_next = |a: &(String, f64), b: &(String, f64)| b.1 - a.1 < 0.05;
    let run = frames.chunk_by(is_next).max_by_key(|run| run.len()).filter(|run| run.len() >= MIN_FRAMES)?;
    let measured_hz = (run.len() - 1) as f64 / (run[run.len() - 1].1 - run[0].1);
    let error = |rate: &Rational| (f64::from(*rate) - measured_hz).abs();
    let rate = TimecodeRate::of(&run[0].0, RATES.into_iter().min_by(|a, b| error(a).total_cmp(&error(b)))?);
    let start = |(text, end): &(String, f64)| Some(rate.parse(text)? + rate.period() - Delta::from_seconds_f64(*end));
    let mut starts: Vec<Time> = run.iter().filter_map(start).collect();
    starts.sort_unstable();
    let middle = *starts.get(starts.len() / 2)?;
    let agreeing = starts.iter().filter(|&&start| (start - middle).abs() < Delta::millis(5)).count();
    (agreeing >= MIN_FRAMES).then_some((middle, rate))
}

/// The timecode at `time` on the track's own clock, and the number of the channel that carries it.
pub fn linear_timecode(track: &Arc<AudioTrack>, time: Time) -> Option<(Stamp, usize)> {
    let (first, channels) = (track.timing.span().start, track.channels());
    let run = track.timing.sample_runs().first()?;
    let samples = track.timing.count_before(first + SEARCHED).min(run.samples().end).min(MAX_VALUES / channels.max(1));
    let rate_hz = run.samples().len() as f64 / run.span().length().as_seconds_f64();
    let mut values: Vec<f32> = Vec::new();
    SoundDecoder::open(track).ok()?.read(0..samples, &mut values).ok()?;
    (0..channels).find_map(|channel| {
        let own: Vec<f32> = values.iter().skip(channel).step_by(channels).copied().collect();
        let (start, rate) = start_of(&own, rate_hz)?;
        let time = start + (time - first);
        Some((
            Stamp { name: "timecode", time, has_date: false, precision: rate.period(), timecode: Some(rate) },
            channel,
        ))
    })
}

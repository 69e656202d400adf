//! Holes and drift in sound: where the samples counted fall behind the timestamps.

use crate::statistics::{median, nearest_count, quantile};
use crate::timing::Frames;
use crate::{Delta, Gap, RatePiece, SampleRun, Span, Time, Timing};

/// Packets judged on each side of a step.
const SIDE_PACKETS: usize = 16;
const SMALLEST_GAP: Delta = Delta::millis(2);
/// Samples may part this far from their timestamps before they are tied to them again.
const DRIFT_ALLOWANCE: Delta = Delta::millis(10);
/// How often drifting samples are tied to their timestamps.
const KNOT_SECONDS: usize = 5;

/// A packet of sound, without encoder priming or padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SoundPacket {
    /// The timestamp of its first sample.
    pub time: Time,
    /// How many samples the codec makes of it.
    pub samples: usize,
}

/// How far timestamps have run ahead of the samples, gaps aside.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Drift {
    /// The furthest that they part; negative if there are too many samples.
    pub amount: Delta,
    /// The same, in parts per million of the time until then.
    pub ppm: f64,
}

/// The timing of sound with `rate` samples a second, stamped by a clock with a resolution of `tick`.
pub fn sampled(packets: &[SoundPacket], rate: u32, tick: Delta) -> (Timing, Option<Drift>) {
    let rate = rate.max(1) as usize;
    let start = packets.first().map_or(Time::ZERO, |packet| packet.time);
    let mut first_samples = vec![0];
    // Nanoseconds by which each packet's timestamp is later than the samples before it account for.
    let mut deficits = Vec::with_capacity(packets.len());
    for (index, packet) in packets.iter().enumerate() {
        deficits.push((packet.time - start - Delta::SECOND.scaled(first_samples[index], rate)).as_nanos_f64());
        first_samples.push(first_samples[index] + packet.samples);
    }
    let (holes, noise_ns) = take_out_holes(&mut deficits, tick);

    let settled = |index: usize| {
        let around = index.saturating_sub(SIDE_PACKETS / 2)..(index + SIDE_PACKETS / 2).min(deficits.len());
        median(deficits[around].iter().copied()) - median(deficits.iter().take(SIDE_PACKETS / 2).copied())
    };
    let knot_of = |index: usize| first_samples[index] / (KNOT_SECONDS * rate);
    let mut knots: Vec<usize> = (1..packets.len()).filter(|&index| knot_of(index) > knot_of(index - 1)).collect();
    knots.push(packets.len());
    let furthest = knots.iter().map(|&knot| (knot, settled(knot))).max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()));
    let drift =
        furthest.filter(|(_, ns)| ns.abs() > DRIFT_ALLOWANCE.as_nanos_f64() + 2.0 * noise_ns).map(|(knot, ns)| Drift {
            amount: Delta::from_nanos_f64(ns),
            ppm: ns / 1e3 / (first_samples[knot] as f64 / rate as f64),
        });

    let mut ends: Vec<usize> = holes.iter().map(|&(index, _)| index).chain([packets.len()]).collect();
    if drift.is_some() {
        // A knot beside a hole would squeeze the rounding of both into a few packets.
        knots.retain(|knot| {
            ends.get(ends.partition_point(|end| end + SIDE_PACKETS < *knot))
                .is_none_or(|end| *end > knot + SIDE_PACKETS)
        });
        ends.extend(knots);
        ends.sort_unstable();
    }
    let (mut runs, mut gaps) = (Vec::new(), Vec::new());
    let (mut time, mut first, mut followed) = (start, 0, Delta::ZERO);
    let mut holes = holes.into_iter().peekable();
    for end in ends {
        let samples = first..first_samples[end];
        let mut run = SampleRun { start: time, samples: samples.clone(), length: Delta::SECOND, per: rate };
        if drift.is_some() {
            let nominal = run.span().length();
            let stretched = (nominal + Delta::from_nanos_f64(settled(end)) - followed).max(nominal.scaled(1, 2));
            followed += stretched - nominal;
            run.length = stretched.max(Delta::NANOSECOND);
            run.per = samples.len();
        }
        if !samples.is_empty() {
            time = run.span().end;
            first = samples.end;
            runs.push(run);
        }
        if let Some((_, hole_ns)) = holes.next_if(|&(index, _)| index == end) {
            let count = nearest_count(hole_ns * rate as f64 / 1e9).max(1);
            let span = Span::new(time, time + Delta::SECOND.scaled(count, rate));
            gaps.push(Gap { span, count });
            time = span.end;
        }
    }
    let pieces = vec![RatePiece { start, period_ns: 1e9 / rate as f64 }];
    (Timing::new(Frames::Sampled(runs), pieces, gaps, Vec::new()), drift)
}

/// The same for sound whose rate changes. Each of `stretches` is a rate with its packets; at least one.
pub fn sampled_at_rates(stretches: &[(u32, Vec<SoundPacket>)], tick: Delta) -> (Timing, Option<Drift>) {
    let (mut runs, mut pieces, mut gaps) = (Vec::<SampleRun>::new(), Vec::new(), Vec::new());
    let mut first_drift = None;
    for (rate, packets) in stretches {
        let (timing, drift) = sampled(packets, *rate, tick);
        first_drift = first_drift.or(drift);
        let start = timing.span().start;
        let (due, samples_before) = runs.last().map_or((start, 0), |last| (last.span().end, last.samples.end));
        // An encoder that starts anew leaves up to a packet or two unaccounted for.
        let slack = Delta::SECOND.scaled(2 * packets.first().map_or(0, |packet| packet.samples), *rate as usize);
        let shift = if start - due > slack.max(SMALLEST_GAP) {
            let count = nearest_count((start - due).as_seconds_f64() * f64::from(*rate));
            gaps.push(Gap { span: Span::new(due, start), count });
            Delta::ZERO
        } else {
            (due - start).max(Delta::ZERO)
        };
        for run in timing.sample_runs() {
            let samples = samples_before + run.samples.start..samples_before + run.samples.end;
            runs.push(SampleRun { start: run.start + shift, samples, ..*run });
        }
        pieces.extend(timing.pieces().iter().map(|piece| RatePiece { start: piece.start + shift, ..*piece }));
        gaps.extend(timing.gaps().iter().map(|gap| Gap { span: gap.span + shift, ..*gap }));
    }
    (Timing::new(Frames::Sampled(runs), pieces, gaps, Vec::new()), first_drift)
}

/// Removes each sudden, lasting step from `deficits`. Gives the packets after the steps with their
/// sizes, and the size of the timestamps' own jitter.
fn take_out_holes(deficits: &mut [f64], tick: Delta) -> (Vec<(usize, f64)>, f64) {
    // Holes only ever step up, so the steps down show the jitter alone.
    let noise_ns = quantile(deficits.windows(2).map(|pair| (pair[0] - pair[1]).max(0.0)), 0.95);
    let least_ns = SMALLEST_GAP.max(tick * 2).as_nanos_f64().max(1.5 * noise_ns);
    let lowest = |values: &[f64]| values.iter().copied().fold(f64::MAX, f64::min);
    let mut holes = Vec::new();
    let mut removed_ns = 0.0;
    for index in 1..deficits.len() {
        if deficits[index] - removed_ns - deficits[index - 1] > least_ns {
            let before = &deficits[index.saturating_sub(SIDE_PACKETS)..index];
            let after = &deficits[index..(index + SIDE_PACKETS).min(deficits.len())];
            let floor = lowest(after) - removed_ns;
            // With little to judge by, only a hole as long as a packet or two is certain.
            let least_ns = if before.len().min(after.len()) < 2 { least_ns.max(3e7) } else { least_ns };
            if floor - median(before.iter().copied()) > least_ns {
                let hole_ns = floor - lowest(before).max(median(before.iter().copied()) - least_ns);
                holes.push((index, hole_ns));
                removed_ns += hole_ns;
            }
        }
        deficits[index] -= removed_ns;
    }
    (holes, noise_ns)
}

//! Matches two sounds. Loudness, or else single excerpts, suggest offsets; then the waveforms must bear one out.

use std::f32::consts::PI;

use rayon::prelude::*;

use super::audio_features::{AudioFeatures, RATE_HZ};
use super::correlate::{Curve, Fft, Spectrum, highest, refined_peak};
use super::line::{self, Line, MAX_DRIFT, Probe};
use super::pair_match::{self, Attempt, Evidence, MatchError, Method, PairMatch};
use super::signal::count;

const LOUDNESS_STEP_S: f64 = 0.01;
const SHORTEST_OVERLAP_S: f64 = 2.0;
const SUGGESTIONS: usize = 6;
/// The check of one suggestion covers the offsets that are nearer to it than this.
const SUGGESTIONS_APART_S: f64 = 0.3;
const MAX_PROBES: usize = 48;
/// Drift blurs a longer excerpt.
const LONGEST_EXCERPT_S: f64 = 2.0;
/// How far a probe's peak must stand above its noise.
const CLEAR: f32 = 6.5;
const MIN_AGREEING: usize = 4;
/// For devices that stay put, and for those that move by some metres.
const TOLERANCES_S: [f64; 2] = [0.0005, 0.01];
const MAX_CHANCE: f64 = 1e-5;
const SEARCHED_EXCERPTS: usize = 24;

fn span(audio: &AudioFeatures) -> [f64; 2] {
    [audio.start, audio.start + audio.values.len() as f64 / RATE_HZ]
}

/// From the value numbered `first`, which may lie outside. Its ends fade, or they would match each other.
fn excerpt(audio: &AudioFeatures, first: f64, len: usize) -> impl Iterator<Item = f32> {
    let fade = move |index: usize| (PI / 2.0 * (index.min(len - 1 - index) as f32 / 200.0).min(1.0)).sin();
    let values = std::iter::repeat_n(&0, count(-first)).chain(audio.values.iter().skip(count(first)));
    values.take(len).enumerate().map(move |(index, &value)| fade(index) * f32::from(value))
}

/// Evens out the notes, so that neither hum nor bass sets the result and an echo stays a peak of its own.
fn whitened(mut spectrum: Spectrum, power: f32) -> Spectrum {
    for bin in &mut spectrum {
        *bin *= (bin.norm_sqr() + 1.0).powf(-power / 2.0);
    }
    spectrum
}

/// What the waveforms say of a suggested offset.
struct OffsetCheck {
    line: Line,
    error: f64,
    probes: Vec<Probe>,
    /// The mean clearness of all stretches with sound, counting those that agree.
    score: f64,
    strength: f64,
    /// Whether most stretches match at more than one offset.
    is_periodic: bool,
}

impl OffsetCheck {
    fn agreeing(&self) -> Vec<Probe> {
        self.probes.iter().copied().filter(|probe| probe.agrees).collect()
    }

    fn lies_apart_from(&self, others: &[Probe]) -> bool {
        let ends = |probes: &[Probe]| probes.first().zip(probes.last()).map(|(first, last)| [first.at, last.at]);
        ends(&self.agreeing())
            .zip(ends(others))
            .is_some_and(|(own, other)| own[1] < other[0] + LONGEST_EXCERPT_S || other[1] < own[0] + LONGEST_EXCERPT_S)
    }

    /// The probes that disagree with its line, if enough of them agree on another.
    fn small_step(&self) -> Option<Vec<Probe>> {
        let mut rest: Vec<Probe> = self.probes.iter().copied().filter(|probe| !probe.agrees).collect();
        line::agree(&mut rest, TOLERANCES_S[0]);
        rest.retain(|probe| probe.agrees);
        (rest.len() >= MIN_AGREEING && self.lies_apart_from(&rest)).then_some(rest)
    }
}

fn verify(a: &AudioFeatures, b: &AudioFeatures, within: [[f64; 2]; 2], offset: f64) -> Option<OffsetCheck> {
    let (start, end) = (within[1][0].max(within[0][0] - offset), within[1][1].min(within[0][1] - offset));
    let pieces = count((end - start) / 0.5).min(count(end - start).max(8)).min(MAX_PROBES);
    if pieces < MIN_AGREEING {
        return None;
    }
    let spacing = (end - start) / pieces as f64;
    let len = count(spacing.min(LONGEST_EXCERPT_S) * RATE_HZ);
    let reach = count((0.3 + MAX_DRIFT * (end - start)) * RATE_HZ);
    let fft = Fft::new(len + 2 * reach);
    let probe = |piece: usize| {
        let first_b = ((start + spacing * (piece as f64 + 0.5) - b.start) * RATE_HZ - len as f64 / 2.0).round();
        let first_a = (first_b + (b.start + offset - a.start) * RATE_HZ).round() - reach as f64;
        let [own, other] = [(a, first_a, len + 2 * reach), (b, first_b, len)]
            .map(|(audio, first, len)| whitened(fft.spectrum(excerpt(audio, first, len)), 0.8));
        let sizes: Vec<f32> = fft.cross(&own, &other)[..=2 * reach].iter().map(|value| value.abs()).collect();
        let noise = Some((sizes.iter().map(|size| size * size).sum::<f32>() / sizes.len() as f32).sqrt())
            .filter(|&noise| noise > 0.0)?;
        let peak = highest(&sizes, 0..sizes.len())?;
        let rival = highest(&sizes, (0..sizes.len()).filter(|lag| lag.abs_diff(peak) > count(0.05 * RATE_HZ)))?;
        let at = b.start + (first_b + len as f64 / 2.0) / RATE_HZ;
        let offset = a.start - b.start + (first_a + refined_peak(&sizes, peak) - first_b) / RATE_HZ;
        Some((Probe::new(at, offset), sizes[peak] / noise, sizes[rival] < 0.8 * sizes[peak]))
    };
    let all: Vec<_> = (0..pieces).into_par_iter().filter_map(probe).collect();
    let (clear, repeating): (Vec<_>, Vec<_>) =
        all.iter().filter(|(_, clearness, _)| *clearness >= CLEAR).partition(|(.., is_alone)| *is_alone);
    let mut probes: Vec<Probe> = clear.iter().map(|(probe, ..): &&(Probe, f32, bool)| *probe).collect();
    let [still, moving] = TOLERANCES_S.map(|tolerance| line::agree(&mut probes, tolerance));
    let tolerance = if 2 * still < moving { TOLERANCES_S[1] } else { TOLERANCES_S[0] };
    let agreeing = line::agree(&mut probes, tolerance);
    let chance = line::chance(probes.len(), agreeing.saturating_sub(1), tolerance * RATE_HZ / reach as f64)
        * probes.len() as f64;
    let score = clear
        .iter()
        .zip(&probes)
        .filter(|(_, probe)| probe.agrees)
        .map(|((_, clearness, _), _)| f64::from(*clearness))
        .sum::<f64>()
        / all.len().max(1) as f64;
    let strength = (agreeing as f64 / MIN_AGREEING as f64).min(chance.max(1e-300).ln() / MAX_CHANCE.ln());
    let (line, error) = line::fit(&probes, 2e-5);
    Some(OffsetCheck {
        line,
        error,
        probes,
        score,
        strength,
        is_periodic: repeating.len() >= MIN_AGREEING.max(agreeing),
    })
}

/// Looks for excerpts of the shorter sound in all of the longer, for sound whose loudness says too little.
fn search(a: &AudioFeatures, b: &AudioFeatures, should_continue: &(dyn Fn() -> bool + Sync)) -> Vec<f64> {
    if a.values.len() < b.values.len() {
        return search(b, a, should_continue).into_iter().map(|offset| -offset).collect();
    }
    let len = count(LONGEST_EXCERPT_S * RATE_HZ).min(b.values.len() / 2);
    let fft = Fft::new(8 * len);
    let short = Fft::new(len);
    let excerpts = (b.values.len() / len.max(1)).min(SEARCHED_EXCERPTS);
    let pattern = |index: usize| {
        let first = index * (b.values.len() - len) / (excerpts - 1).max(1);
        let even = short.values(whitened(short.spectrum(excerpt(b, first as f64, len)), 1.0).into_iter());
        (first, fft.spectrum(even.into_iter().take(len)))
    };
    let patterns: Vec<_> = (0..excerpts).map(pattern).collect();
    let stride = fft.len() - len;
    let in_block = |first_a: usize| {
        let block = whitened(fft.spectrum(excerpt(a, first_a as f64, fft.len())), 0.5);
        let best = |(first_b, pattern): &(usize, Spectrum)| {
            let values = &fft.cross(&block, pattern)[..stride];
            let (lag, size) = values
                .iter()
                .enumerate()
                .fold((0, 0.0), |best, (lag, value)| if value.abs() > best.1 { (lag, value.abs()) } else { best });
            (size, a.start - b.start + ((first_a + lag) as f64 - *first_b as f64) / RATE_HZ)
        };
        patterns.iter().map(best).collect::<Vec<_>>()
    };
    let blocks: Vec<Vec<_>> = (0..a.values.len().div_ceil(stride))
        .into_par_iter()
        .filter(|_| should_continue())
        .map(|block| in_block(block * stride))
        .collect();
    let mut found: Vec<(f32, f64)> = blocks.into_iter().flatten().collect();
    found.sort_by(|x, y| y.0.total_cmp(&x.0));
    distinct(found.into_iter().map(|(_, offset)| offset))
}

/// The first few of `offsets`, less those that lie near an earlier one.
fn distinct(offsets: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut kept: Vec<f64> = Vec::new();
    for offset in offsets {
        if kept.iter().all(|other| (offset - other).abs() > SUGGESTIONS_APART_S) {
            kept.push(offset);
        }
        if kept.len() == SUGGESTIONS {
            break;
        }
    }
    kept
}

pub(super) fn compare(
    sounds: [&AudioFeatures; 2],
    within: [[f64; 2]; 2],
    should_continue: &(dyn Fn() -> bool + Sync),
) -> Attempt {
    let [a, b] = sounds;
    let within =
        [0, 1].map(|side| [within[side][0].max(span(sounds[side])[0]), within[side][1].min(span(sounds[side])[1])]);
    let shortest = (within[0][1] - within[0][0]).min(within[1][1] - within[1][0]);
    if shortest < SHORTEST_OVERLAP_S {
        return Err(MatchError::TooShort);
    }
    if let Some(silent) = sounds.iter().find(|audio| audio.values.iter().all(|&value| value == 0)) {
        return Err(MatchError::Silent(silent.loudness.name.clone()));
    }
    let grids = a.loudness.grid(LOUDNESS_STEP_S, within[0]).zip(b.loudness.grid(LOUDNESS_STEP_S, within[1]));
    let curve = grids.as_ref().map(|(a, b)| Curve::of(a, b, true));
    let peak = curve
        .as_ref()
        .map(|curve| pair_match::thinned(&curve.scores(100.0), |lag| curve.offset_of(lag)))
        .unwrap_or_default();
    let mut ranked = peak.clone();
    ranked.sort_by(|x, y| y[1].total_cmp(&x[1]));

    let judge =
        |offsets: Vec<f64>| offsets.into_iter().filter_map(|offset| verify(a, b, within, offset)).collect::<Vec<_>>();
    let mut checks = judge(distinct(ranked.into_iter().map(|[offset, _]| offset)));
    if checks.iter().all(|check| check.strength < 1.0) {
        checks.extend(judge(search(a, b, should_continue)));
    }
    let is_periodic = checks.iter().any(|check| check.is_periodic);
    checks.retain(|check| check.strength >= 1.0 && !check.is_periodic);
    checks.sort_by(|x, y| y.score.total_cmp(&x.score));
    let best = checks.first().ok_or(if is_periodic { MatchError::Repetitive } else { MatchError::Unrelated })?;
    let is_elsewhere = |other: &&OffsetCheck| {
        other.agreeing().iter().any(|probe| (probe.offset - best.line.offset_at(probe.at)).abs() > 0.1)
    };
    // Another offset for the same stretch is a repeat. For another stretch, it is a pause in one of the recordings.
    let (steps, rivals): (Vec<_>, Vec<_>) =
        checks.iter().filter(is_elsewhere).partition(|other| best.lies_apart_from(&other.agreeing()));
    let steps: Vec<_> = steps.into_iter().map(OffsetCheck::agreeing).chain(best.small_step()).collect();
    let pieces = super::pieces::of_sounds(a, b, (best.line, &best.agreeing()), &steps);
    let lead = rivals.first().map_or(f64::MAX, |rival| best.score / rival.score / 1.25);
    if lead < 1.0 {
        return Err(MatchError::Repetitive);
    }
    let overlay = grids.map(|(a, b)| pair_match::overlay(&a, &b, best.line, &best.probes)).unwrap_or_default();
    Ok(PairMatch {
        method: Method::Sound,
        signals: sounds.map(|audio| audio.loudness.name.clone()),
        line: best.line,
        precision: best.error.max(1.0 / RATE_HZ),
        strength: best.strength.min(lead),
        evidence: Evidence { overlay, peak, probes: best.probes.clone(), steps, pieces, ..Evidence::default() },
    })
}

//! Matches two signals by their shapes: for motion, sensors and pictures.

use super::correlate::{Curve, highest, products, refined_peak, strength};
use super::line::{self, Line, MAX_DRIFT, Probe};
use super::pair_match::{self, Attempt, Evidence, MatchError, Method, PairMatch};
use super::signal::{Grid, Signal, count};

const FINEST_STEP_S: f64 = 0.001;
const MAX_CELLS_IN_GRID: f64 = 1e6;
/// The limit for the grids of all pairs together.
const MAX_CELLS_IN_ALL: f64 = 6e6;
/// Where the quickest changes are only noise, slower ones may still match.
const COARSER: [f64; 4] = [1.0, 3.0, 9.0, 27.0];
const MIN_OVERLAP: f32 = 100.0;
/// Offsets within this many cells of the best belong to its peak.
const PEAK_REACH: usize = 14;
/// The best offset must score this many times any other, and more where that is easily luck; see [`needed_lead`].
const PROMINENCE: f64 = 1.35;
/// And this many times the ripples of its own peak, or it could be off by half a swing.
const SHARPNESS: f64 = 1.1;
/// The likeness must be spread out: one coincidence gives a support of 1, and n that agree the root of n.
const SUPPORT: f64 = 2.5;
const SUPPORT_CELLS: usize = 6;
const PROBE_CELLS: usize = 120;
const MAX_PROBES: usize = 40;

/// Among few offsets, or in one of many trials, some offset leads by luck. The numbers are fitted to unrelated real
/// recordings, as `docs/sync.md` tells.
fn needed_lead(offsets: usize, trials: usize) -> f64 {
    let independent = (offsets as f64 / 8.0).max(2.0);
    (1.0 + (10.5 + 1.2 * (trials as f64).ln()) / (3.0 * independent.ln())).max(PROMINENCE)
}

/// Only the part `within` each signal is compared. It is one of that many `pairs`, of which the best is taken.
pub(super) fn compare(method: Method, signals: [&Signal; 2], within: [[f64; 2]; 2], pairs: usize) -> Attempt {
    let [a, b] = signals;
    if a.times.len().min(b.times.len()) < 30 {
        return Err(MatchError::TooShort);
    }
    let longest = signals.map(|signal| signal.span()[1] - signal.span()[0]).into_iter().fold(0.0, f64::max);
    let finest = (a.period.max(b.period) / 2.0)
        .max(FINEST_STEP_S)
        .max(longest / MAX_CELLS_IN_GRID.min(MAX_CELLS_IN_ALL / pairs as f64));
    let mut reason = MatchError::TooShort;
    let mut best: Option<PairMatch> = None;
    for step in COARSER.map(|factor| factor * finest) {
        let grid = |side: usize| {
            let ([start, end], [from, to]) = (signals[side].span(), within[side]);
            let is_long = end.min(to) - start.max(from) > f64::from(MIN_OVERLAP) * step;
            signals[side].grid(step, within[side]).filter(|_| is_long).ok_or_else(|| {
                if is_long { MatchError::Motionless(signals[side].name.clone()) } else { MatchError::TooShort }
            })
        };
        match grid(0).and_then(|own| at_step(method, signals, &own, &grid(1)?, 3 * pairs)) {
            // A coarser match is less exact, but adds to the trust in a finer one.
            Ok(pair_match) => match &mut best {
                Some(finer) => {
                    let middle = pair_match.middle();
                    if (finer.line.offset_at(middle) - pair_match.line.offset_at(middle)).abs() < step {
                        finer.strength = finer.strength.max(pair_match.strength);
                    }
                }
                None => best = Some(pair_match),
            },
            Err(own) => reason = reason.max(own),
        }
    }
    best.ok_or(reason)
}

fn at_step(method: Method, signals: [&Signal; 2], a: &Grid, b: &Grid, trials: usize) -> Attempt {
    let has_sign = signals.iter().all(|signal| signal.has_sign);
    let curve = Curve::of(a, b, has_sign);
    let scores = curve.scores(MIN_OVERLAP);
    let peak = highest(&scores, 0..scores.len()).filter(|&peak| scores[peak] > 0.0).ok_or(MatchError::TooShort)?;
    let offset = curve.offset_of(refined_peak(&curve.likeness, peak));
    let smear = count(MAX_DRIFT * f64::from(curve.overlap[peak]));
    let is_ripple = |lag: usize| {
        (smear + 1..=smear + PEAK_REACH).contains(&lag.abs_diff(peak))
            && scores.get(lag.wrapping_sub(1)..=lag + 1).is_some_and(|near| near[0] <= near[1] && near[1] >= near[2])
    };
    let rival = highest(&scores, (0..scores.len()).filter(|lag| lag.abs_diff(peak) > smear + PEAK_REACH));
    let rival = rival.filter(|&rival| scores[rival] > 0.0).ok_or(MatchError::TooShort)?;
    let ripple = highest(&scores, (0..scores.len()).filter(|&lag| is_ripple(lag))).unwrap_or(rival);
    let [prominence, sharpness] = [rival, ripple].map(|other| f64::from(scores[peak] / scores[other].max(1e-3)));
    let [own_support, rival_support] = [peak, rival].map(|lag| support(a, b, lag));
    // A loop that only fits twice scores less at its shorter overlap, but is just as alike there.
    let is_as_alike =
        strength(curve.likeness[rival]) > 0.85 * strength(curve.likeness[peak]) && curve.likeness[rival] > 0.7;
    let is_repeated = is_as_alike && rival_support > SUPPORT;
    let offsets = curve.overlap.iter().filter(|&&cells| cells >= MIN_OVERLAP).count();
    let strength = (prominence / needed_lead(offsets, trials)).min(own_support / SUPPORT);
    if is_repeated || strength < 1.0 || sharpness < SHARPNESS {
        return Err(if is_repeated { MatchError::Repetitive } else { MatchError::Unrelated });
    }

    let mut probes = probes(a, b, offset, (smear + 3) as f64 * a.step, has_sign);
    let agreeing = line::agree(&mut probes, a.step.max(signals[0].period.max(signals[1].period) / 2.0));
    // Neighbouring stretches err alike, so their scatter alone would make a drift of it.
    let (fitted, error) = line::fit(&probes, a.step / 4.0);
    let line = if fitted.drift.is_some() { fitted } else { Line { offset, drift: None } };
    let precision = if agreeing >= 4 { error.max(a.step / 2.0) } else { a.step };
    let evidence = Evidence {
        overlay: pair_match::overlay(a, b, line, &probes),
        peak: pair_match::thinned(&scores, |lag| curve.offset_of(lag)),
        probes,
        ..Evidence::default()
    };
    Ok(PairMatch { method, signals: signals.map(|signal| signal.name.clone()), line, precision, strength, evidence })
}

/// The sum of the blocks' products over the root of their squares, which no single loud event can raise.
fn support(a: &Grid, b: &Grid, lag: usize) -> f64 {
    let [from_a, from_b] = [(lag + 1).saturating_sub(b.len()), b.len().saturating_sub(lag + 1)];
    let mut sums = vec![0.0; a.channels.len() * b.channels.len()];
    let mut squares = 0.0;
    for block in (0..(a.len() - from_a).min(b.len() - from_b)).step_by(SUPPORT_CELLS) {
        for (sum, product) in sums.iter_mut().zip(products(a, b, [from_a + block, from_b + block], SUPPORT_CELLS)) {
            *sum += f64::from(product);
            squares += f64::from(product).powi(2);
        }
    }
    (sums.iter().map(|sum| sum * sum).sum::<f64>() / squares.max(1e-30)).sqrt()
}

/// The best offset within `reach` of `offset`, in each of some stretches of the overlap.
fn probes(a: &Grid, b: &Grid, offset: f64, reach: f64, has_sign: bool) -> Vec<Probe> {
    let (start, end) =
        (b.start.max(a.start - offset), b.time_of(b.len() as f64).min(a.time_of(a.len() as f64) - offset));
    let pieces = (count((end - start) / a.step) / PROBE_CELLS).clamp(1, MAX_PROBES);
    let length = (end - start) / pieces as f64;
    let probe = |piece: usize| {
        let [from, to] = [piece, piece + 1].map(|edge| start + edge as f64 * length);
        let curve = Curve::of(&a.part([from + offset - reach, to + offset + reach]), &b.part([from, to]), has_sign);
        let [first, last] = [offset - reach, offset + reach].map(|edge| curve.lag_of(edge).min(curve.likeness.len()));
        let peak = highest(&curve.likeness, first..last)?;
        // Chance alone reaches about this far.
        let is_clear =
            curve.likeness[peak] * curve.overlap[peak].max(0.0).sqrt() > 5.0 && peak > first && peak + 1 < last;
        is_clear.then(|| Probe::new(from.midpoint(to), curve.offset_of(refined_peak(&curve.likeness, peak))))
    };
    (0..pieces).filter_map(probe).collect()
}

//! Matches sudden events, such as claps and knocks, by the pattern of their times.

use super::line::{self, Probe};
use super::pair_match::{Attempt, Evidence, MatchError, Method, PairMatch};
use super::signal::count;

/// The loudest are kept.
const MAX_ONSETS: usize = 150;
/// An onset is this many times the usual level, and that of the moments before it.
const OVER_USUAL: f32 = 6.0;
const OVER_BEFORE: f32 = 3.0;
const QUIET_BEFORE_S: f64 = 0.08;
const RISE_S: f64 = 0.02;
/// Each drift that is tried makes a coincidence likelier.
const MAX_DRIFT: f64 = 200e-6;
const MIN_MATCHES: usize = 3;
const MAX_CHANCE: f64 = 2e-3;

pub(super) struct Onsets {
    pub name: String,
    /// In order.
    pub times: Vec<f64>,
    /// Of the levels that they were found in.
    pub period: f64,
}

impl Onsets {
    pub fn of(name: &str, levels: &[f32], time_of: impl Fn(usize) -> f64, period: f64) -> Self {
        let mut sorted: Vec<f32> =
            levels.iter().step_by(1 + levels.len() / 100_000).copied().filter(|level| level.is_finite()).collect();
        sorted.sort_by(f32::total_cmp);
        let usual = sorted.get(sorted.len() / 2).copied().unwrap_or_default();
        let [quiet, rise] = [QUIET_BEFORE_S, RISE_S].map(|seconds| count(seconds / period).max(2));
        let most = |levels: &[f32]| {
            levels.iter().fold(0.0_f32, |most, &level| if level.is_nan() { f32::INFINITY } else { most.max(level) })
        };
        let (mut found, mut next) = (Vec::new(), quiet + 1);
        while next < levels.len() {
            let at = next;
            next += 1;
            let is_candidate = levels[at] > OVER_USUAL * usual && levels[at] > levels[at - 1];
            if is_candidate && levels[at] > OVER_BEFORE * most(&levels[at - quiet - 1..at - 1]) {
                let peak = most(&levels[at..levels.len().min(at + rise)]);
                let first = (at - 1..levels.len().min(at + rise)).find(|&each| levels[each] >= 0.25 * peak);
                found.extend(first.map(|first| (peak, time_of(first))));
                next = at + quiet;
            }
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut times: Vec<f64> = found.into_iter().take(MAX_ONSETS).map(|(_, time)| time).collect();
        times.sort_by(f64::total_cmp);
        Self { name: name.to_owned(), times, period }
    }

    /// How many there are in a second, around `time`. Knocks come in bursts, which make coincidences likelier.
    pub fn rate_near(&self, time: f64) -> f64 {
        const REACH_S: f64 = 2.0;
        self.times.iter().filter(|&&each| (each - time).abs() < REACH_S).count().max(1) as f64 / (2.0 * REACH_S)
    }
}

/// For each offset from the lowest, the pairs from there to `width` above it.
fn votes(pairs: &[Probe], width: f64) -> impl Iterator<Item = &[Probe]> {
    (0..pairs.len()).map(move |first| {
        &pairs[first..first + pairs[first..].partition_point(|pair| pair.offset <= pairs[first].offset + width)]
    })
}

pub(super) fn compare(onsets: [&Onsets; 2], within: [[f64; 2]; 2]) -> Attempt {
    let [a, b] = [0, 1].map(|side| {
        onsets[side]
            .times
            .iter()
            .copied()
            .filter(|time| (within[side][0]..=within[side][1]).contains(time))
            .collect::<Vec<_>>()
    });
    if a.len().min(b.len()) < MIN_MATCHES {
        return Err(MatchError::FewKnocks);
    }
    let period = onsets[0].period.max(onsets[1].period);
    let width = 1.5 * period + 0.005;
    let length = (a[a.len() - 1] - a[0]).min(b[b.len() - 1] - b[0]);
    let slopes = count(MAX_DRIFT * length / width).min(40);
    let tilted = |slope: f64| {
        let mut pairs: Vec<Probe> = a
            .iter()
            .flat_map(|own| b.iter().map(move |&other| Probe::new(other, own - other - slope * other)))
            .collect();
        pairs.sort_by(|x, y| x.offset.total_cmp(&y.offset));
        (votes(&pairs, width).map(<[Probe]>::len).max().unwrap_or(0), slope, pairs)
    };
    let tried = (0..=2 * slopes).map(|index| tilted((index as f64 - slopes as f64) * width / length));
    let (_, slope, pairs) = tried.max_by_key(|(most, ..)| *most).ok_or(MatchError::Unrelated)?;
    let best = votes(&pairs, width).max_by_key(|pairs| pairs.len()).ok_or(MatchError::Unrelated)?;
    let rival = votes(&pairs, width)
        .filter(|other| (other[0].offset - best[0].offset).abs() > 3.0 * width)
        .map(<[Probe]>::len)
        .max()
        .unwrap_or(0);

    let mut probes: Vec<_> =
        best.iter().map(|pair| Probe { offset: pair.offset + slope * pair.at, agrees: true, ..*pair }).collect();
    probes.sort_by(|x, y| x.at.total_cmp(&y.at));
    let rate =
        probes.iter().map(|probe| onsets[0].rate_near(probe.at + probe.offset)).sum::<f64>() / probes.len() as f64;
    let tries =
        b.iter().filter(|&&time| (a[0] - width..=a[a.len() - 1] + width).contains(&(time + probes[0].offset))).count();
    let chance = line::chance(tries - 1, probes.len() - 1, rate * width) * (pairs.len() * (2 * slopes + 1)) as f64;
    let sureness = chance.ln() / MAX_CHANCE.ln();
    let lead = probes.len() as f64 / (1.5 * rival as f64 + 0.5);
    if probes.len() < MIN_MATCHES || sureness.min(lead) < 1.0 {
        return Err(if sureness >= 1.0 && rival >= MIN_MATCHES {
            MatchError::Repetitive
        } else {
            MatchError::Unrelated
        });
    }
    let (line, error) = line::fit(&probes, period / 4.0);
    let spikes = |times: &[f64], height: f64, map: &dyn Fn(f64) -> f64| {
        times.iter().flat_map(|&time| [0.0, height, 0.0].map(|y| [map(time), y])).collect()
    };
    let overlay = [spikes(&a, 1.0, &|time| time), spikes(&b, -1.0, &|time| line.map(time))];
    let counts: Vec<f32> = votes(&pairs, width).map(|pairs| pairs.len() as f32).collect();
    let peak = super::pair_match::thinned(&counts, |index| pairs[count(index)].offset);
    let signals = onsets.map(|each| format!("knocks in {}", each.name));
    let evidence = Evidence { overlay, peak, probes, ..Evidence::default() };
    Ok(PairMatch {
        method: Method::Knocks,
        signals,
        line,
        precision: error.max(period / 2.0),
        strength: sureness.min(lead),
        evidence,
    })
}

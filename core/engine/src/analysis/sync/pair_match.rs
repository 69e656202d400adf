//! The result of comparing two sources: a match with its evidence, or the reason why there is none.

use super::line::{Line, Probe};
use super::pieces::Piece;
use super::signal::{Grid, count, narrow};

const PLOTTED_POINTS: usize = 900;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Sound,
    /// A camera's motion against a sensor's.
    Motion,
    Sensor,
    Video,
    Knocks,
}

impl Method {
    /// The name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Sound => "audio",
            Self::Motion => "motion",
            Self::Sensor => "sensor",
            Self::Video => "video",
            Self::Knocks => "knocks",
        }
    }
}

/// Points for plots, in seconds.
#[derive(Clone, Debug, Default)]
pub struct Evidence {
    /// The two signals at the offset that was found, on the first one's clock.
    pub overlay: [Vec<[f64; 2]>; 2],
    /// The score of each offset.
    pub peak: Vec<[f64; 2]>,
    /// On the second one's clock.
    pub probes: Vec<Probe>,
    /// Runs of probes that lie on another line, as after a pause in one of the two.
    pub steps: Vec<Vec<Probe>>,
    /// Those of the second source, if one line does not hold for all of it.
    pub pieces: Vec<Piece>,
    /// For each of the two, what is to be said of the stretches between its clock jumps.
    pub notes: [Vec<String>; 2],
}

#[derive(Clone, Debug)]
pub struct PairMatch {
    pub method: Method,
    /// What was compared, of the first source and of the second.
    pub signals: [String; 2],
    /// From the second source's clock to the first's.
    pub line: Line,
    /// In seconds.
    pub precision: f64,
    /// In multiples of what is just enough.
    pub(super) strength: f64,
    pub evidence: Evidence,
}

impl PairMatch {
    /// 0.5 for a match that is just good enough, and towards 1 for better ones. It is no probability.
    pub fn confidence(&self) -> f64 {
        1.0 - 0.5 / self.strength.powi(3)
    }

    /// The second source's pieces; at least one.
    pub(super) fn pieces(&self) -> Vec<Piece> {
        if self.evidence.pieces.is_empty() {
            vec![Piece { from: 0.0, line: self.line }]
        } else {
            self.evidence.pieces.clone()
        }
    }

    /// A moment of the second source at which the two were compared.
    pub(super) fn middle(&self) -> f64 {
        self.evidence.probes.get(self.evidence.probes.len() / 2).map_or(0.0, |probe| probe.at)
    }
}

/// Of several reasons, the last in this order says most.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum MatchError {
    #[error("they hold no signals that can be compared")]
    NoMethod,
    #[error("they are too short to compare")]
    TooShort,
    #[error("they have fewer than three knocks or claps to go by")]
    FewKnocks,
    #[error("{0} is motionless")]
    Motionless(String),
    #[error("{0} is silent")]
    Silent(String),
    #[error("no offset stands out, so they seem unrelated; choose what to match by, or place it by hand")]
    Unrelated,
    #[error("the material repeats, so several offsets fit equally well")]
    Repetitive,
    #[error("{0}")]
    Unreadable(String),
    #[error("cancelled")]
    Cancelled,
}

pub(super) type Attempt = Result<PairMatch, MatchError>;

/// The strongest link, or else the most telling reason.
pub(super) fn best_of(attempts: impl IntoIterator<Item = Attempt>) -> Attempt {
    let best = attempts.into_iter().reduce(|best, next| match (best, next) {
        (Ok(best), Ok(next)) => Ok(if next.strength > best.strength { next } else { best }),
        (Err(best), Err(next)) => Err(best.max(next)),
        (Ok(pair_match), _) | (_, Ok(pair_match)) => Ok(pair_match),
    });
    best.unwrap_or(Err(MatchError::NoMethod))
}

/// Few enough for a plot, keeping every peak.
pub(super) fn thinned(values: &[f32], place_of: impl Fn(f64) -> f64) -> Vec<[f64; 2]> {
    let step = values.len().div_ceil(PLOTTED_POINTS).max(1);
    let peak = |first: usize| super::correlate::highest(values, first..(first + step).min(values.len()));
    (0..values.len()).step_by(step).filter_map(peak).map(|at| [place_of(at as f64), values[at].into()]).collect()
}

/// The channels that are most alike, over the stretch in which they are, at one size and one sign.
pub(super) fn overlay(a: &Grid, b: &Grid, line: Line, probes: &[Probe]) -> [Vec<[f64; 2]>; 2] {
    let reach = narrow(a.step) * PLOTTED_POINTS as f32 / 3.0;
    let around = |probe: &Probe| {
        let b = b.part([-reach, reach].map(|edge| probe.at + f64::from(edge)));
        let a = a.part([0, b.len()].map(|cell| line.map(b.time_of(cell as f64)) + a.step / 2.0));
        let skipped = count((a.start - line.map(b.start)) / a.step + 0.5).min(b.len());
        let products: Vec<f32> = super::correlate::products(&a, &b, [0, skipped], a.len()).collect();
        let (pair, product) = products.into_iter().enumerate().max_by(|x, y| x.1.abs().total_cmp(&y.1.abs()))?;
        Some((product, pair, a, b))
    };
    let best =
        probes.iter().filter(|probe| probe.agrees).filter_map(around).max_by(|x, y| x.0.abs().total_cmp(&y.0.abs()));
    let Some((product, pair, a, b)) = best else { return Default::default() };
    let points = |grid: &Grid, channel: usize, sign: f32, line: Line| {
        let values = &grid.channels[channel];
        let size = (values.iter().map(|value| value * value).sum::<f32>() / values.len() as f32).sqrt().max(1e-9);
        values
            .iter()
            .enumerate()
            .map(|(cell, value)| [line.map(grid.time_of(cell as f64)), (sign * value / size).into()])
            .collect()
    };
    [
        points(&a, pair / b.channels.len(), 1.0, Line::default()),
        points(&b, pair % b.channels.len(), product.signum(), line),
    ]
}

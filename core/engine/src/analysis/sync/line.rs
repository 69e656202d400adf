//! Fits offset and drift: the line through time on which most measured offsets agree.

/// Steeper lines are not tried. It takes in 1000/1001, between 30 and 29.97 fps.
pub(super) const MAX_DRIFT: f64 = 1100e-6;
/// Over less, a device that moves cannot be told from a clock that drifts.
const SHORTEST_FOR_DRIFT_S: f64 = 30.0;
const MIN_FOR_DRIFT: usize = 6;

/// The offset in one stretch. Both are in seconds.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub at: f64,
    pub offset: f64,
    pub agrees: bool,
}

impl Probe {
    pub(super) fn new(at: f64, offset: f64) -> Self {
        Self { at, offset, agrees: false }
    }
}

/// A moment `t` of one source is `offset + t * (1 + drift)` of the other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Line {
    pub offset: f64,
    /// `None` where the overlap is too short to show it.
    pub drift: Option<f64>,
}

impl Line {
    pub fn offset_at(self, time: f64) -> f64 {
        self.offset + time * self.drift.unwrap_or(0.0)
    }

    pub(super) fn map(self, time: f64) -> f64 {
        time + self.offset_at(time)
    }

    #[must_use]
    pub fn inverse(self) -> Self {
        let rate = 1.0 + self.drift.unwrap_or(0.0);
        Self { offset: -self.offset / rate, drift: self.drift.map(|_| 1.0 / rate - 1.0) }
    }

    /// This after `first`. A drift that is unknown counts as none.
    pub(super) fn after(self, first: Self) -> Self {
        let drift = (1.0 + self.drift.unwrap_or(0.0)) * (1.0 + first.drift.unwrap_or(0.0)) - 1.0;
        Self { offset: self.map(first.offset), drift: self.drift.or(first.drift).map(|_| drift) }
    }
}

/// Marks the most probes that lie within `tolerance` of one line, and counts them.
pub(super) fn agree(probes: &mut [Probe], tolerance: f64) -> usize {
    let through = |a: &Probe, b: &Probe| {
        let drift = if a.at < b.at { (b.offset - a.offset) / (b.at - a.at) } else { 0.0 };
        (drift.abs() <= MAX_DRIFT).then_some(Line { offset: a.offset - drift * a.at, drift: Some(drift) })
    };
    let distance = |line: Line, probe: &Probe| (probe.offset - line.offset_at(probe.at)).abs() / tolerance;
    let cost = |line: &Line| probes.iter().map(|probe| distance(*line, probe).min(1.0).powi(2)).sum::<f64>();
    let lines =
        probes.iter().enumerate().flat_map(|(index, a)| probes[index..].iter().filter_map(move |b| through(a, b)));
    let best = lines.map(|line| (cost(&line), line)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default().1;
    for probe in &mut *probes {
        probe.agrees = distance(best, probe) <= 1.0;
    }
    probes.iter().filter(|probe| probe.agrees).count()
}

/// The line through those that agree, and its likely error. None is taken to be surer than `least_error`.
pub(super) fn fit(probes: &[Probe], least_error: f64) -> (Line, f64) {
    let points: Vec<_> = probes.iter().filter(|probe| probe.agrees).collect();
    let count = points.len().max(1) as f64;
    let sum = |of: &dyn Fn(&Probe) -> f64| points.iter().map(|probe| of(probe)).sum::<f64>();
    let (middle, mean) = (sum(&|probe| probe.at) / count, sum(&|probe| probe.offset) / count);
    let spread = sum(&|probe| (probe.at - middle).powi(2));
    let slope = sum(&|probe| (probe.at - middle) * (probe.offset - mean)) / spread;
    let scatter = |slope: f64| {
        (sum(&|probe| (probe.offset - mean - slope * (probe.at - middle)).powi(2)) / (count - 2.0).max(1.0))
            .sqrt()
            .max(least_error)
    };
    let slope_error = scatter(slope) / spread.sqrt();
    let length = points.first().zip(points.last()).map_or(0.0, |(first, last)| last.at - first.at);
    let is_shown = points.len() >= MIN_FOR_DRIFT
        && slope.abs() <= 1.1 * MAX_DRIFT
        && length >= SHORTEST_FOR_DRIFT_S
        && (slope_error < 1e-6 || slope.abs() > 5.0 * slope_error);
    let drift = is_shown.then_some(slope);
    // A slope that is there, but cannot be trusted for a drift, is an error at both ends.
    let unfollowed = if !is_shown && slope.abs() > 5.0 * slope_error { slope.abs() * length / 2.0 } else { 0.0 };
    (
        Line { offset: mean - drift.unwrap_or(0.0) * middle, drift },
        (3.0 * scatter(drift.unwrap_or(0.0)) / count.sqrt()).max(unfollowed),
    )
}

/// How likely at least `hits` of `tries` are, each with that `probability`; an upper bound.
pub(super) fn chance(tries: usize, hits: usize, probability: f64) -> f64 {
    let logarithm: f64 =
        (0..hits).map(|hit| (probability * tries.saturating_sub(hit).max(1) as f64 / (hit + 1) as f64).ln()).sum();
    logarithm.exp().clamp(1e-300, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strays_are_left_out_and_a_short_overlap_shows_no_drift() {
        for (spacing, wanted_ppm) in [(10.0, Some(80.0)), (1.0, None)] {
            let offset = |index: u8| {
                if index.is_multiple_of(3) { f64::from(index) } else { 2.5 + 80e-6 * spacing * f64::from(index) }
            };
            let mut probes: Vec<_> =
                (0..18).map(|index| Probe::new(spacing * f64::from(index), offset(index))).collect();
            assert_eq!(agree(&mut probes, 1e-3), 12);
            let (line, _) = fit(&probes, 1e-5);
            assert!((line.offset - 2.5).abs() < 1e-3);
            assert!(line.drift.map(|drift| (drift * 1e6).round()) == wanted_ppm);
            assert!((line.inverse().after(line).map(3600.0) - 3600.0).abs() < 1e-9);
        }
    }
}

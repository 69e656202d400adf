//! Whether two streams are in step: how far each frame of one is from the nearest frame of the other.

use hyperframes_model::{Delta, Stream, StreamKind};

/// The median and the drift are taken from at most so many frames.
const SAMPLED_FRAMES: usize = 100_000;

/// Later is positive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Skew {
    /// How many frames were compared.
    pub frames: usize,
    pub median: Delta,
    pub worst: Delta,
    /// How fast the skew grows; `None` unless both streams keep a schedule.
    pub drift_ppm: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SkewError {
    #[error("{0} is sound, which has a sample at every moment; sync measures its offset")]
    Sound(String),
    #[error("{0} and {1} have no time in common")]
    Apart(String, String),
}

/// The skew of one frame; `None` if its partner is lost, or the other stream has not begun or has ended.
pub fn of_frame(of: &Stream, to: &Stream, frame: usize) -> Option<Delta> {
    let time = of.time_of(frame);
    let next = to.count_before(time);
    let around = next.saturating_sub(1)..(next + 1).min(to.timing().len());
    let skew = around.map(|other| time - to.time_of(other)).min_by_key(|skew| skew.abs())?;
    let is_between = (1..to.timing().len()).contains(&next)
        && to.missing_in(hyperframes_model::Span::new(to.time_of(next - 1), to.time_of(next))) == 0;
    let is_near = skew.abs() * 2 <= to.period_at(time).unwrap_or_default();
    (is_between || is_near).then_some(skew)
}

/// The slope of the skews, which begin anew each time that they pass half a period.
fn drift_ppm(points: &[(f64, f64)], period_s: f64) -> Option<f64> {
    let mut level = points.first()?.1;
    let unwrapped: Vec<(f64, f64)> = points
        .iter()
        .map(|&(time, skew)| {
            let skew = skew + period_s * ((level - skew) / period_s).round();
            level += (skew - level) / 4.0;
            (time, skew)
        })
        .collect();
    let count = unwrapped.len() as f64;
    let middle = unwrapped.iter().map(|point| point.0).sum::<f64>() / count;
    let spread: f64 = unwrapped.iter().map(|point| (point.0 - middle).powi(2)).sum();
    let rise: f64 = unwrapped.iter().map(|point| (point.0 - middle) * point.1).sum();
    (spread > 0.0).then(|| 1e6 * rise / spread)
}

impl Skew {
    /// It compares at most `max_frames`, spread evenly.
    pub fn measure(of: &Stream, to: &Stream, max_frames: usize) -> Result<Self, SkewError> {
        if let Some(sound) = [of, to].into_iter().find(|stream| stream.kind() == StreamKind::Audio) {
            return Err(SkewError::Sound(sound.id().to_owned()));
        }
        let len = of.timing().len();
        let step = len.div_ceil(max_frames).max(1);
        let sampling = (len / step).div_ceil(SAMPLED_FRAMES).max(1);
        let (mut frames, mut worst, mut sample) = (0, Delta::ZERO, Vec::new());
        for (frame, skew) in (0..len).step_by(step).filter_map(|frame| Some((frame, of_frame(of, to, frame)?))) {
            if frames % sampling == 0 {
                sample.push((of.time_of(frame), skew));
            }
            frames += 1;
            worst = if skew.abs() > worst.abs() { skew } else { worst };
        }
        let points: Vec<_> =
            sample.iter().map(|(time, skew)| (time.since_zero().as_seconds_f64(), skew.as_seconds_f64())).collect();
        sample.sort_by_key(|&(_, skew)| skew);
        let &(_, median) =
            sample.get(sample.len() / 2).ok_or_else(|| SkewError::Apart(of.id().to_owned(), to.id().to_owned()))?;
        // Between unrelated rates the skew only goes round, and shows no drift.
        let are_related = |&(own, other): &(f64, f64)| {
            let ratio = own.max(other) / own.min(other);
            (ratio / ratio.round() - 1.0).abs() < 0.01
        };
        let rates = of.timing().rate_hz().zip(to.timing().rate_hz()).filter(are_related);
        Ok(Self {
            frames,
            median,
            worst,
            drift_ppm: rates.and_then(|(own, other)| drift_ppm(&points, 1.0 / own.max(other))),
        })
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_model::Time;
    use hyperframes_model::inspect::{self, Hints};

    use super::*;

    fn camera(period_ns: i64, frames: impl Iterator<Item = i64>) -> Stream {
        let times = frames.map(|frame| Time::from_nanos(frame * period_ns)).collect();
        Stream::new("camera", StreamKind::Video, inspect::stamped(times, &Hints::default()))
    }

    #[test]
    fn a_lost_partner_is_no_skew() {
        let skew =
            Skew::measure(&camera(40_000_000, 0..500), &camera(40_000_000, (0..200).chain(230..400)), usize::MAX)
                .unwrap();
        assert_eq!((skew.frames, skew.worst), (370, Delta::ZERO));
    }

    #[test]
    fn a_drift_is_followed_past_half_a_period() {
        let skew = Skew::measure(&camera(40_040_000, 0..3000), &camera(40_000_000, 0..3100), usize::MAX).unwrap();
        assert_eq!(skew.drift_ppm.map(f64::round), Some(999.0));
    }
}

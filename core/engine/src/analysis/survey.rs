//! Sets recordings side by side: in which a condition holds, and which are unlike the others.

use hyperframes_formats::Job;
use hyperframes_model::{Delta, Role, Span, StreamKind};
use serde::Serialize;

use super::fill::Fill;
use super::percentile::percentile;
use super::{question, vectors};
use crate::recording::condition::Meaning;
use crate::recording::{Recording, StreamRef};
use crate::schema::expression::{Expression, Term};

/// With fewer recordings, nothing is usual.
pub const MIN_COMPARED: usize = 5;
/// So many robust standard deviations from the median are unlike the rest (Iglewicz and Hoaglin).
const OUTLYING: f64 = 3.5;
const IDLE_STEP: Delta = Delta::millis(200);
/// A step is idle if it moves less than this share of the brisk steps of all recordings.
const IDLE_SHARE: f64 = 0.05;
const FINEST_STEP: Delta = Delta::millis(5);
const LONGEST_LAG: Delta = Delta::SECOND;
/// A weaker correlation tells no lag.
const MIN_CORRELATION: f64 = 0.3;
/// Of a longer recording, so many steps are taken evenly, or for the lag from its start.
const MAX_STEPS: usize = 20_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Questions {
    pub condition: Option<Expression>,
    /// The channel or the vector whose idling and jerk count. By default `observation.state`, or the most telling.
    pub motion: Option<Expression>,
    /// A channel or a vector, and one that follows it. By default `action` and `observation.state`.
    pub lag: Option<[Expression; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Trait {
    Length,
    Idle,
    Jerk,
    Lag,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    pub recording: String,
    /// Why it has no figures.
    pub error: Option<String>,
    pub length_ns: Option<i64>,
    /// In how many spans the condition holds, and for how long in all.
    pub hits: Option<usize>,
    pub holds_ns: Option<i64>,
    pub idle_share: Option<f64>,
    /// The root mean square of the third derivative, in the channels' unit and seconds.
    pub jerk: Option<f64>,
    pub lag_ns: Option<i64>,
    pub outliers: Vec<Trait>,
    /// How far it moves in each step.
    #[serde(skip)]
    moves: Vec<f64>,
    /// The resolution of the lag.
    #[serde(skip)]
    step: Delta,
}

/// Some channels of one stream.
struct Vector<'a> {
    each: StreamRef<'a>,
    channels: Vec<usize>,
}

impl<'a> Vector<'a> {
    fn named(recording: &'a Recording, name: &Expression) -> Result<Self, String> {
        let Term::Name(parts) = &name.root.term else {
            return Err(format!("{} is no name; --derive gives it one", name.text()));
        };
        match recording.meaning(parts).map_err(|cause| format!("{}: {cause}", name.text()))? {
            (each, Meaning::Channels(_, channels)) => Ok(Self { each, channels }),
            _ => Err(format!("{} is no channel of numbers", name.text())),
        }
    }

    fn usual(recording: &'a Recording, name: &str) -> Option<Self> {
        Self::named(recording, &name.parse().ok()?).ok()
    }

    fn most_telling(recording: &'a Recording) -> Option<Self> {
        let sensors = recording
            .streams()
            .filter(|each| each.stream.kind() == StreamKind::Sensor && each.role() == Role::Periodic);
        let each = sensors.min_by_key(|each| std::cmp::Reverse(each.stream.timing().len()))?;
        let table = each.content.table()?;
        Some(Self { each, channels: vectors::most_telling(table, &vectors::of(table)) })
    }

    fn period(&self) -> Delta {
        self.each.stream.period_at(self.each.stream.span().start).unwrap_or(IDLE_STEP)
    }

    /// For each channel, its values at so many steps from `start`; NaN where unknown.
    fn sampled(&self, start: hyperframes_model::Time, step: Delta, count: usize, fill: Fill) -> Vec<Vec<f64>> {
        let picks: Vec<_> = (0..count).map(|number| fill.pick(self.each, start + step * number, None)).collect();
        let channels = self.channels.iter().filter_map(|&channel| self.each.content.table()?.channels.get(channel));
        channels
            .map(|channel| picks.iter().map(|pick| pick.map_or(f64::NAN, |pick| pick.value(channel))).collect())
            .collect()
    }

    /// The length of the difference of that `order`, at evenly spread places that are known.
    fn differences(&self, step: Delta, order: usize) -> Vec<f64> {
        let span = self.each.stream.span();
        let places = span.length().whole_steps(step).saturating_sub(order);
        let length = |place: usize| {
            let channels = self.sampled(span.start + step * place, step, order + 1, Fill::Nearest);
            channels.into_iter().map(|own| (0..order).fold(own, |own, _| changes(&own))[0].powi(2)).sum::<f64>().sqrt()
        };
        (0..places).step_by(places.div_ceil(MAX_STEPS).max(1)).map(length).filter(|own| own.is_finite()).collect()
    }
}

fn changes(values: &[f64]) -> Vec<f64> {
    values.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// How much later the changes of `follower` best repeat those of `leader`. The leader's ends are left out, so that each
/// shift compares as much.
fn lag(leader: &Vector<'_>, follower: &Vector<'_>, step: Delta) -> Option<Delta> {
    let span = leader.each.stream.span();
    let count = span.length().whole_steps(step).min(MAX_STEPS);
    let reach = LONGEST_LAG.whole_steps(step).min(count / 4);
    let moves = |own: &Vector<'_>, start, count| -> Vec<Vec<f64>> {
        let known =
            |values: Vec<f64>| changes(&values).into_iter().map(|own| if own.is_nan() { 0.0 } else { own }).collect();
        own.sampled(start, step, count, Fill::Linear).into_iter().map(known).collect()
    };
    let first = moves(leader, span.start + step * reach, count - 2 * reach);
    let second = moves(follower, span.start, count);
    let correlation = |shift: usize| {
        let pairs = first.iter().zip(&second).flat_map(|(a, b)| a.iter().zip(b.iter().skip(shift)));
        let [both, a, b] = pairs.fold([0.0; 3], |sums, (a, b)| [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b]);
        (both / (a * b).sqrt(), shift)
    };
    let strong = (0..=2 * reach).map(correlation).filter(|(own, _)| *own > MIN_CORRELATION);
    strong.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, shift)| step * shift - step * reach)
}

impl Figures {
    pub fn failed(recording: String, cause: &impl std::fmt::Display) -> Self {
        Self { recording, error: Some(cause.to_string()), ..Self::default() }
    }

    /// Its idle share and its outliers wait for [`compare`].
    pub fn of(name: String, recording: &Recording, questions: &Questions, job: &Job) -> Self {
        match Self::measure(recording, questions, job) {
            Ok(own) => Self { recording: name, ..own },
            Err(cause) => Self::failed(name, &cause),
        }
    }

    fn measure(recording: &Recording, questions: &Questions, job: &Job) -> Result<Self, String> {
        let mut own = Self { length_ns: Some(recording.timeline().span().length().as_nanos()), ..Self::default() };
        if let Some(condition) = &questions.condition {
            let spans = question::spans_where(recording, condition, job)
                .map_err(|mistake| mistake.told_in(condition.text()))?;
            own.hits = Some(spans.len());
            own.holds_ns = Some(spans.into_iter().map(Span::length).map(Delta::as_nanos).sum());
        }
        let named = |name| Vector::named(recording, name);
        let state = || Vector::usual(recording, "observation.state");
        if let Some(motion) =
            questions.motion.as_ref().map(named).transpose()?.or_else(state).or_else(|| Vector::most_telling(recording))
        {
            let period = motion.period();
            let thirds = motion.differences(period, 3);
            let mean_square = thirds.iter().map(|own| own * own).sum::<f64>() / thirds.len() as f64;
            own.jerk = Some(mean_square.sqrt() / period.as_seconds_f64().powi(3)).filter(|jerk| jerk.is_finite());
            own.moves = motion.differences(IDLE_STEP.max(period), 1);
        }
        let pair = match &questions.lag {
            Some([leader, follower]) => Some((named(leader)?, named(follower)?)),
            None => {
                Vector::usual(recording, "action").zip(state()).filter(|(a, b)| a.channels.len() == b.channels.len())
            }
        };
        if let Some((leader, follower)) = pair {
            if leader.channels.len() != follower.channels.len() {
                return Err(format!(
                    "a lag pairs channels, and these have {} and {}",
                    leader.channels.len(),
                    follower.channels.len()
                ));
            }
            own.step = leader.period().min(follower.period()).max(FINEST_STEP);
            own.lag_ns = lag(&leader, &follower, own.step).map(Delta::as_nanos);
        }
        Ok(own)
    }

    /// On a scale on which a difference means the same everywhere, with the least spread that is taken for usual.
    fn scaled(&self, of: Trait) -> Option<(f64, f64)> {
        match of {
            Trait::Length => Some(((self.length_ns?.max(1) as f64).ln(), 0.05)),
            Trait::Idle => Some((self.idle_share?, 0.04)),
            Trait::Jerk => Some((self.jerk?.max(1e-12).ln(), 0.15)),
            Trait::Lag => Some((self.lag_ns? as f64, self.step.as_nanos_f64() / 2.0)),
        }
    }
}

/// Gives each its idle share, by the motion of all, and marks what is unlike the rest.
pub fn compare(all: &mut [Figures]) {
    let still = IDLE_SHARE * percentile(all.iter().flat_map(|own| &own.moves).copied(), 90);
    for own in all.iter_mut().filter(|own| !own.moves.is_empty()) {
        own.idle_share =
            Some(own.moves.iter().filter(|&&length| length <= still).count() as f64 / own.moves.len() as f64);
    }
    for of in [Trait::Length, Trait::Idle, Trait::Jerk, Trait::Lag] {
        let values: Vec<f64> = all.iter().filter_map(|own| Some(own.scaled(of)?.0)).collect();
        if values.len() < MIN_COMPARED {
            continue;
        }
        let median = percentile(values.iter().copied(), 50);
        // The factor makes the median absolute deviation of a normal distribution its standard deviation.
        let spread = 1.4826 * percentile(values.iter().map(|value| (value - median).abs()), 50);
        for own in &mut *all {
            if own.scaled(of).is_some_and(|(value, least)| (value - median).abs() > OUTLYING * spread.max(least)) {
                own.outliers.push(of);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::testing::open;

    #[test]
    fn each_oddity_marks_its_own_recording() {
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        let questions = Questions {
            condition: "command > 1.5".parse().ok(),
            motion: "joint".parse().ok(),
            lag: Some(["command", "joint"].map(|name| name.parse().unwrap())),
        };
        let figures = |number: usize| {
            let mut text = "time_s,command,joint\n".to_owned();
            let path = |time: f64| (2.1 * time).sin() * if number == 4 { 2.0 } else { 1.0 };
            for time in (0..if number == 0 { 2500 } else { 500 + 10 * number }).map(|row| row as f64 / 50.0) {
                let (moved, lag) =
                    (if number == 1 { time.min(5.0) } else { time }, if number == 2 { 0.4 } else { 0.1 });
                let joint = path(moved - lag) + rng.f64() * if number == 3 { 0.05 } else { 0.005 };
                writeln!(text, "{time},{},{joint}", path(moved)).unwrap();
            }
            std::fs::write(folder.path().join("arm.csv"), text).unwrap();
            Figures::of(String::new(), &open(folder.path()).recording, &questions, &Job::default())
        };
        let mut all: Vec<_> = (0..9).map(figures).collect();
        compare(&mut all);
        let marked: Vec<_> = all.iter().map(|own| own.outliers.clone()).collect();
        assert_eq!(marked[..4], [[Trait::Length], [Trait::Idle], [Trait::Lag], [Trait::Jerk]]);
        assert!(marked[4..].iter().all(Vec::is_empty), "{marked:?}");
        assert_eq!((all[2].lag_ns, all[8].lag_ns), (Some(400_000_000), Some(100_000_000)));
        assert_eq!((all[4].hits, all[5].hits), (Some(4), Some(0)));
    }
}

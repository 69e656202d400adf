//! A value over the timeline, in steps.

use std::sync::Arc;

use hyperframes_model::{Delta, Span, Time};
use rayon::prelude::*;

/// Each value holds from its time until the next. NaN is unknown, as is all before the first time. A condition has the
/// values 0 and 1.
#[derive(Clone, Debug, Default)]
pub struct Signal {
    /// They rise strictly. The signals of one stream share them.
    pub(super) times: Arc<Vec<Time>>,
    pub(super) values: Vec<f64>,
    /// Whether its steps come from several streams.
    pub(super) is_mixed: bool,
}

fn finite(value: f64) -> f64 {
    if value.is_finite() { value } else { f64::NAN }
}

impl Signal {
    pub(super) fn constant(value: f64) -> Self {
        Self { times: Arc::new(vec![Time::MIN]), values: vec![value], is_mixed: false }
    }

    fn as_constant(&self) -> Option<f64> {
        (*self.times == [Time::MIN]).then(|| self.values[0])
    }

    pub(super) fn map(mut self, change: impl Fn(f64) -> f64 + Sync) -> Self {
        self.values.par_iter_mut().with_min_len(1 << 16).for_each(|value| *value = finite(change(*value)));
        self
    }

    /// It steps wherever either does.
    pub(super) fn combine(mut self, other: Self, join: impl Fn(f64, f64) -> f64 + Sync) -> Self {
        if let Some(right) = other.as_constant() {
            return self.map(|left| join(left, right));
        } else if let Some(left) = self.as_constant() {
            return other.map(|right| join(left, right));
        } else if Arc::ptr_eq(&self.times, &other.times) {
            let pairs = self.values.par_iter_mut().zip(&other.values).with_min_len(1 << 16);
            pairs.for_each(|(left, &right)| *left = finite(join(*left, right)));
            return self;
        }
        let most = self.times.len() + other.times.len();
        let (mut times, mut values) = (Vec::with_capacity(most), Vec::with_capacity(most));
        let (sides, mut next, mut held) = ([&self, &other], [0, 0], [f64::NAN; 2]);
        while let Some(&time) = (0..2).filter_map(|side| sides[side].times.get(next[side])).min() {
            for side in 0..2 {
                if sides[side].times.get(next[side]) == Some(&time) {
                    held[side] = sides[side].values[next[side]];
                    next[side] += 1;
                }
            }
            times.push(time);
            values.push(finite(join(held[0], held[1])));
        }
        Self { is_mixed: self.is_mixed || other.is_mixed || self.times != other.times, times: Arc::new(times), values }
    }

    /// The change in a second, from the step before. It is unknown after a gap.
    pub(super) fn rate(mut self) -> Self {
        let (mut before, mut rate) = ((Time::MIN, f64::NAN), f64::NAN);
        for (&time, value) in self.times.iter().zip(&mut self.values) {
            // Frames with one stamp lie a nanosecond apart, which is no time for a change.
            if value.is_nan() || before.1.is_nan() || time - before.0 > Delta::NANOSECOND {
                rate = finite((*value - before.1) / (time - before.0).as_seconds_f64());
            }
            before = (time, *value);
            *value = rate;
        }
        self
    }

    /// The mean of the steps in the last `length`. It is unknown until that has passed since anything unknown.
    pub(super) fn mean(self, length: Delta) -> Self {
        if self.as_constant().is_some() {
            return self;
        }
        let (mut known_from, mut first, mut summed_at, mut sum) = (0, 0, 0, 0.0);
        let mean = |(step, (&time, &value)): (usize, (&Time, &f64))| {
            if value.is_nan() {
                known_from = step + 1;
                first = step + 1;
                sum = 0.0;
                return value;
            }
            sum += value;
            while first < step && time - self.times[first] >= length {
                sum -= self.values[first];
                first += 1;
            }
            // A huge value that has left would otherwise stay in the sum's rounding for ever.
            if first > summed_at {
                sum = self.values[first..=step].iter().sum();
                summed_at = step;
            }
            if time - self.times[known_from] >= length { sum / (step + 1 - first) as f64 } else { f64::NAN }
        };
        let values = self.times.iter().zip(&self.values).enumerate().map(mean).collect();
        Self { values, ..self }
    }

    /// The condition, where it holds for at least `length` without a break.
    pub(super) fn lasting(mut self, length: Delta) -> Self {
        let mut first = 0;
        for run in self.values.chunk_by_mut(|a, b| a.to_bits() == b.to_bits()) {
            let end = self.times.get(first + run.len());
            if run[0] > 0.0 && end.is_some_and(|&end| end - self.times[first] < length) {
                run.fill(0.0);
            }
            first += run.len();
        }
        self
    }

    /// The condition, only for the instant of each of its steps.
    pub(super) fn instants(self) -> Self {
        let (mut times, mut values) = (Vec::new(), Vec::new());
        for (step, (&time, &value)) in self.times.iter().zip(&self.values).enumerate() {
            times.push(time);
            values.push(value);
            if value > 0.0 && self.times.get(step + 1) != Some(&(time + Delta::NANOSECOND)) {
                times.push(time + Delta::NANOSECOND);
                values.push(0.0);
            }
        }
        Self { times: Arc::new(times), values, is_mixed: true }
    }

    /// The same, unknown from the start of time until its first step.
    pub(super) fn since_ever(self) -> Self {
        if self.as_constant().is_some() {
            return self;
        }
        let times = Arc::new([&[Time::MIN], &self.times[..]].concat());
        Self { times, values: [&[f64::NAN], &self.values[..]].concat(), is_mixed: true }
    }

    /// The spans within `whole` in which the condition holds.
    pub(super) fn spans(&self, whole: Span) -> Vec<Span> {
        let (mut spans, mut first) = (Vec::new(), 0);
        for run in self.values.chunk_by(|a, b| (*a > 0.0) == (*b > 0.0)) {
            let end = self.times.get(first + run.len()).map_or(whole.end, |&end| end.min(whole.end));
            let start = self.times[first].max(whole.start);
            if run[0] > 0.0 && start < end {
                spans.push(Span::new(start, end));
            }
            first += run.len();
        }
        spans
    }

    /// NaN if it is unknown.
    pub fn at(&self, time: Time) -> f64 {
        let step = self.times.partition_point(|&own| own <= time).checked_sub(1);
        step.map_or(f64::NAN, |step| self.values[step])
    }

    /// Its values at some times, which are in order.
    pub(crate) fn sampled(&self, times: impl Iterator<Item = Time>) -> impl Iterator<Item = f64> {
        let mut next = 0;
        times.map(move |time| {
            next += self.times[next..].iter().take_while(|&&own| own <= time).count();
            next.checked_sub(1).map_or(f64::NAN, |step| self.values[step])
        })
    }

    /// The least and the greatest value that it has in `span`; `None` if none is known.
    pub fn extent(&self, span: Span) -> Option<[f64; 2]> {
        let first = self.times.partition_point(|&own| own <= span.start).saturating_sub(1);
        let known = self.values[first..self.times.partition_point(|&own| own < span.end).max(first)].iter();
        let widen = |[least, most]: [f64; 2], &value: &f64| [least.min(value), most.max(value)];
        Some(known.fold([f64::NAN; 2], widen)).filter(|[least, _]| !least.is_nan())
    }
}

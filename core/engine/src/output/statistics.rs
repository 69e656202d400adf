//! What a model needs to normalise a channel, gathered in one pass and in bounded memory.

use serde::{Deserialize, Serialize};

/// Quantiles are exact up to so many values, and then taken from an even sample of at least half as many.
const MAX_SAMPLE: usize = 1 << 16;

/// Of the values that are known. Without any, all is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statistics {
    pub count: usize,
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    /// Of the values themselves, and not of a population that they sample.
    pub std: f64,
}

/// Welford's method, which keeps its digits where the mean dwarfs the spread.
#[derive(Clone, Debug, Default)]
pub(crate) struct Moments {
    so_far: Statistics,
    squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        let own = &mut self.so_far;
        if value.is_finite() {
            own.min = if own.count == 0 { value } else { own.min.min(value) };
            own.max = if own.count == 0 { value } else { own.max.max(value) };
            own.count += 1;
            let step = value - own.mean;
            own.mean += step / own.count as f64;
            self.squares += step * (value - own.mean);
        }
    }

    pub fn statistics(&self) -> Statistics {
        Statistics { std: (self.squares / self.so_far.count.max(1) as f64).sqrt().min(f64::MAX), ..self.so_far }
    }
}

/// The moments, and quantiles besides.
#[derive(Clone, Debug, Default)]
pub(crate) struct Distribution {
    pub moments: Moments,
    sample: Vec<f64>,
    /// The sample takes one value in two to this power.
    halvings: u32,
}

impl Distribution {
    pub fn add(&mut self, value: f64) {
        if self.moments.so_far.count.trailing_zeros() >= self.halvings {
            self.sample.push(value);
        }
        if self.sample.len() == MAX_SAMPLE {
            self.sample = self.sample.iter().copied().step_by(2).collect();
            self.halvings += 1;
        }
        self.moments.add(value);
    }

    pub fn percentiles<const COUNT: usize>(&self, percents: [usize; COUNT]) -> [f64; COUNT] {
        let mut sorted = self.sample.clone();
        sorted.sort_by(f64::total_cmp);
        percents.map(|percent| {
            let place = sorted.len().saturating_sub(1) * percent;
            let [below, above] =
                [place / 100, place.div_ceil(100)].map(|place| sorted.get(place).copied().unwrap_or(0.0));
            below + (above - below) * (place % 100) as f64 / 100.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_mean_and_a_long_run_lose_nothing() {
        let mut all = Distribution::default();
        (0..1_000_000).for_each(|value| all.add(1e12 + f64::from(value)));
        let (own, [low, middle]) = (all.moments.statistics(), all.percentiles([1, 50]));
        assert!((own.std - 288_675.13).abs() < 0.1 && (own.mean - 1e12 - 499_999.5).abs() < 0.01, "{own:?}");
        assert!(
            (low - 1e12 - 10_000.0).abs() < 32.0 && (middle - own.mean).abs() < 32.0 && all.sample.len() < MAX_SAMPLE
        );
    }
}

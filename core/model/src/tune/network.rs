//! A model of the way from a source to the assembler.

use fastrand::Rng;

use crate::{Delta, Time};

/// What delays and loses frames. The presets are plausible orders of magnitude, not measurements.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Network {
    /// The least delay.
    pub delay: Delta,
    /// The median of a further, log-logistic delay. One frame in 1,000 waits ten times as long.
    pub jitter: Delta,
    /// Frames leave together at this interval; zero for no bursts.
    pub burst: Delta,
    /// The mean length of a stall, in which nothing leaves; zero for none.
    pub stall: Delta,
    /// The mean time between stalls.
    pub between_stalls: Delta,
    /// The share of frames that never arrive, from 0 to 1.
    pub loss: f64,
}

impl Network {
    /// Between processes on one machine.
    pub const LOCAL: Self = Self { delay: Delta::nanos(100_000), jitter: Delta::nanos(100_000), ..Self::WIRED };
    /// Ethernet.
    pub const WIRED: Self = Self {
        delay: Delta::millis(2),
        jitter: Delta::millis(1),
        burst: Delta::ZERO,
        stall: Delta::ZERO,
        between_stalls: Delta::seconds(20),
        loss: 0.0,
    };
    /// A shared wireless network.
    pub const WIFI: Self = Self {
        delay: Delta::millis(4),
        jitter: Delta::millis(6),
        burst: Delta::millis(8),
        stall: Delta::millis(120),
        loss: 0.001,
        ..Self::WIRED
    };
    /// A mobile network.
    pub const CELLULAR: Self = Self {
        delay: Delta::millis(35),
        jitter: Delta::millis(15),
        burst: Delta::millis(20),
        stall: Delta::millis(500),
        loss: 0.005,
        ..Self::WIRED
    };

    /// Gives the arrival of each frame that is sent, in order of time; `None` if it is lost.
    pub(super) fn channel(self, seed: u64) -> impl FnMut(Time) -> Option<Time> {
        let mut rng = Rng::with_seed(seed);
        let mut stalls = rng.fork();
        let mut exponential =
            move |mean: Delta| Delta::from_nanos_f64(-mean.as_nanos_f64() * (1.0 - stalls.f64()).ln());
        let (mut stall_start, mut stall_end) = (Time::ZERO, Time::ZERO);
        move |mut sent| {
            if self.burst > Delta::ZERO {
                sent = Time::ZERO + self.burst * (sent.since_zero().whole_steps(self.burst) + 1);
            }
            if self.stall > Delta::ZERO && stall_end <= sent {
                // The process has no memory, so a long quiet needs no stalls drawn for it.
                let quiet = self.between_stalls.max(Delta::millis(1));
                stall_end = stall_end.max(sent - (quiet + self.stall) * 20);
                while stall_end <= sent && stall_end < Time::MAX {
                    stall_start = stall_end + exponential(quiet);
                    stall_end = stall_start + exponential(self.stall);
                }
            }
            let left = if (stall_start..stall_end).contains(&sent) { stall_end } else { sent };
            let (rank, luck) = (rng.f64(), rng.f64());
            let jitter = times_cube_root(self.jitter, rank / (1.0 - rank));
            (luck >= self.loss).then(|| left + self.delay + jitter)
        }
    }
}

/// To the nearest nanosecond. The library's root is slow, so it only settles the close calls.
fn times_cube_root(length: Delta, value: f64) -> Delta {
    // A third of the exponent comes within 6%, and two steps of Halley's method within a tenth of `DOUBT`.
    const DOUBT: f64 = 1e-10;
    let step = |root: f64| root * (root.powi(3) + 2.0 * value) / (2.0 * root.powi(3) + value);
    let nanos = length.as_nanos_f64() * step(step(f64::from_bits(value.to_bits() / 3 + (682 << 52))));
    let nearest = Delta::from_nanos_f64(nanos);
    let is_clear = (nanos - nearest.as_nanos_f64()).abs() + DOUBT * nanos.abs() < 0.5;
    if is_clear { nearest } else { Delta::from_nanos_f64(length.as_nanos_f64() * value.cbrt()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_root_gives_the_same_nanosecond_as_the_plain_one() {
        let mut rng = Rng::with_seed(1);
        let ends = [0.0, f64::EPSILON / 2.0, 0.5, 1.0 - f64::EPSILON / 2.0];
        for round in 0..1_000_000 {
            let (rank, longest) = (if round < 4000 { ends[round % 4] } else { rng.f64() }, 1 << rng.u8(..63));
            let length = Delta::nanos(rng.i64(0..=longest));
            let value = rank / (1.0 - rank);
            assert_eq!(times_cube_root(length, value), Delta::from_nanos_f64(length.as_nanos_f64() * value.cbrt()));
        }
    }
}

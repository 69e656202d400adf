//! The quantities in a table: its vectors, and its other channels.

use std::sync::Arc;

use hyperframes_formats::table::{Channel, Table};
use hyperframes_model::{Time, Timing};

use super::onset_match::Onsets;
use super::signal::{Signal, narrow};

/// Every pair of two tables' quantities is tried, so a wide table gives only its first; others can be chosen.
const MAX_VECTORS: usize = 4;
const MAX_SINGLES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Rotation,
    Acceleration,
    Unknown,
}

pub(super) struct Quantity {
    pub kind: Kind,
    /// Their names.
    pub channels: String,
    pub signal: Signal,
    /// Of a vector.
    pub magnitude: Option<Signal>,
}

impl Quantity {
    /// The times at which it jolts.
    pub fn onsets(&self) -> Onsets {
        let change = self.signal.differences();
        let size = |row: usize| change.channels.iter().map(|values| values[row].powi(2)).sum::<f32>().sqrt();
        let levels: Vec<f32> = (0..change.times.len()).map(size).collect();
        Onsets::of(&self.signal.name, &levels, |row| change.times[row], change.period)
    }
}

/// Whether the names differ in one letter only, which counts through the axes.
fn are_axes(channels: &[Channel]) -> bool {
    let [a, b, c] = [0, 1, 2].map(|axis| channels[axis].name.to_lowercase().into_bytes());
    let differing: Vec<_> =
        a.iter().zip(&b).zip(&c).map(|((&a, &b), &c)| [a, b, c]).filter(|[a, b, c]| a != b || b != c).collect();
    let is_series = |&[a, b, c]: &[u8; 3]| {
        [*b"xyz", *b"zyx"].contains(&[a, b, c]) || a.is_ascii_digit() && b == a + 1 && c == b + 1
    };
    a.len() == b.len() && b.len() == c.len() && matches!(&differing[..], [only] if is_series(only))
}

fn kind_of(table: &str, channel: &str) -> Kind {
    let of = |name: &str| {
        let name = name.to_lowercase();
        let has = |words: &[&str], shorts: &[&str]| {
            words.iter().any(|word| name.contains(word)) || shorts.contains(&name.as_str())
        };
        if has(&["gyr", "angular_vel", "rad_s", "rad/s", "deg/s", "dps"], &["gx", "gy", "gz", "wx", "wy", "wz"]) {
            Some(Kind::Rotation)
        } else {
            has(&["acce", "accl", "acc_", "accx", "m_s2", "m/s^2", "m/s2"], &["ax", "ay", "az", "acc"])
                .then_some(Kind::Acceleration)
        }
    };
    of(channel).or(of(table)).unwrap_or(Kind::Unknown)
}

/// With `chosen` channels, only those, as one quantity. Times count from `zero` on the table's clock.
pub(super) fn quantities(id: &str, table: &Table, timing: &Timing, zero: Time, chosen: &[usize]) -> Vec<Quantity> {
    let mut vectors = Vec::new();
    let mut singles = Vec::new();
    let mut rest = &table.channels[..];
    while !rest.is_empty() {
        let (group, width) = if rest.len() >= 3 && are_axes(rest) { (&mut vectors, 3) } else { (&mut singles, 1) };
        group.push(rest.split_off(..width).unwrap_or_default().iter().collect::<Vec<_>>());
    }
    // With no vector among them, neighbours may still be one under other names.
    if vectors.is_empty() && matches!(singles.len(), 3 | 6 | 9) {
        vectors = table.channels.chunks(3).map(|chunk| chunk.iter().collect()).collect();
    }
    vectors.sort_by_key(|channels| kind_of(id, &channels[0].name) == Kind::Unknown);
    singles.retain(|channels| {
        channels[0].whole_extent().is_some_and(|[least, most]| least < most) || table.channels.len() == 1
    });
    let mut groups: Vec<_> =
        vectors.into_iter().take(MAX_VECTORS).chain(singles.into_iter().take(MAX_SINGLES)).collect();
    if !chosen.is_empty() {
        groups = vec![chosen.iter().map(|&index| &table.channels[index]).collect()];
    }
    let seconds = |row: usize| (timing.time_of(row) - zero).as_seconds_f64();
    let all_times: Arc<[f64]> = (0..timing.len()).map(seconds).collect();
    let quantity = |channels: Vec<&Channel>| {
        let plain: Vec<Vec<f64>> = channels.iter().map(|channel| channel.values.iter().collect()).collect();
        let rows: Vec<usize> =
            (0..timing.len()).filter(|&row| plain.iter().all(|values| values[row].is_finite())).collect();
        let times = if rows.len() == timing.len() {
            Arc::clone(&all_times)
        } else {
            rows.iter().map(|&row| all_times[row]).collect()
        };
        // The first value is taken off in full precision, since a latitude's changes are lost in single.
        let centred = |value: &dyn Fn(usize) -> f64| {
            rows.iter().map(|&row| narrow(value(row) - value(rows[0]))).collect::<Vec<_>>()
        };
        let names = channels.iter().map(|channel| channel.name.as_str()).collect::<Vec<_>>().join(", ");
        let values = plain.iter().map(|values| centred(&|row| values[row])).collect();
        let signal = Signal::new(format!("{names} of {id}"), Arc::clone(&times), values, false);
        let size = |row: usize| plain.iter().map(|values| values[row].powi(2)).sum::<f64>().sqrt();
        let magnitude = (channels.len() > 1)
            .then(|| Signal::new(format!("the magnitude of {}", signal.name), times, vec![centred(&size)], true));
        Quantity { kind: kind_of(id, &channels[0].name), channels: names, signal, magnitude }
    };
    groups.into_iter().map(quantity).collect()
}

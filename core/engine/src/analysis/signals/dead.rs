//! Sensors that give no signal at all. Only some quantities are never still, so a parked robot's speed is not dead.

use hyperframes_formats::table::{Channel, Table, words};
use hyperframes_model::{Finding, FindingKind, Timing};

const MIN_ROWS: usize = 100;
const ACCELERATIONS: &[&str] = &[
    "ax",
    "ay",
    "az",
    "acc",
    "accx",
    "accy",
    "accz",
    "accel",
    "accelx",
    "accely",
    "accelz",
    "acceleration",
    "accelerometer",
];
/// With the accelerations, the quantities that always have noise.
const NOISY: &[&str] = &[
    "gx",
    "gy",
    "gz",
    "gyr",
    "gyro",
    "gyrox",
    "gyroy",
    "gyroz",
    "gyroscope",
    "mx",
    "my",
    "mz",
    "mag",
    "magnetometer",
    "eeg",
    "ecg",
    "emg",
    "ppg",
    "exg",
];
/// With these, a name means a pedal, or something about the sensor and no reading of it.
const OTHERS: &[&str] = &[
    "position",
    "pedal",
    "covariance",
    "accuracy",
    "status",
    "range",
    "bias",
    "offset",
    "valid",
    "cal",
    "scale",
    "flag",
    "clipping",
    "id",
    "count",
    "enabled",
    "quality",
    "setpoint",
    "target",
    "command",
    "cmd",
    "desired",
    "h",
    "v",
    "gps",
];

fn is_named(channel: &Channel, quantities: &[&str]) -> bool {
    let words = words(&channel.name);
    let has = |list: &[&str]| {
        words.iter().any(|word| list.contains(&word.trim_end_matches(|letter: char| letter.is_ascii_digit())))
    };
    has(quantities) && !has(OTHERS)
}

/// Whether it measures a quantity that has noise even at rest.
pub(super) fn is_never_still(channel: &Channel) -> bool {
    is_named(channel, ACCELERATIONS) || is_named(channel, NOISY)
}

/// A channel without any value is a column that the logger does not fill, which its reader has told of.
#[expect(clippy::float_cmp, reason = "a dead channel repeats one value exactly")]
fn is_constant(channel: &Channel) -> Option<bool> {
    let mut values = channel.values.iter().filter(|value| !value.is_nan());
    let first = values.next()?;
    Some(values.all(|value| value == first))
}

/// Loggers write zeros for a sensor that a device does not have, such as a magnetometer. So a sensor is dead only if all
/// of its noisy channels are, or one axis of an accelerometer beside two that live.
pub(super) fn findings(table: &Table, timing: &Timing) -> Vec<Finding> {
    let judged = |is_wanted: &dyn Fn(&Channel) -> bool| -> Vec<(&str, bool)> {
        let channels = table.channels.iter().filter(|channel| is_wanted(channel));
        channels.filter_map(|channel| Some((channel.name.as_str(), is_constant(channel)?))).collect()
    };
    if timing.len() < MIN_ROWS {
        return Vec::new();
    }
    let noisy = judged(&is_never_still);
    let axes = judged(&|channel| is_named(channel, ACCELERATIONS));
    let dead_axes: Vec<_> = axes.iter().filter(|(_, is_dead)| *is_dead).collect();
    // An odometry message has room for an acceleration that it may not know, beside channels that do change.
    let is_all_dead = !noisy.is_empty()
        && noisy.iter().all(|(_, is_dead)| *is_dead)
        && (noisy.len() * 2 >= table.channels.len() || judged(&|_| true).iter().all(|(_, is_dead)| *is_dead));
    let message = match dead_axes[..] {
        _ if is_all_dead => format!(
            "No signal: {} never change",
            hyperframes_formats::listed(noisy.iter().map(|(name, _)| (*name).to_owned()))
        ),
        [(name, _)] if axes.len() == 3 => format!("No signal: {name} never changes, while the other axes do"),
        _ => return Vec::new(),
    };
    vec![Finding::new(FindingKind::Dead, message).at(timing.span()).counting(timing.len())]
}

//! Groups a table's channels into vectors, with their units, and chooses those that say most about it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use hyperframes_formats::table::{Channel, Table, words};
use hyperframes_formats::text::pattern;
use regex_lite::Regex;

/// So many rows tell whether a channel moves, or holds a state.
const PROBES: usize = 48;
const MAX_SEARCHED_ROWS: usize = 200_000;
const CHANNELS_AT_FIRST: usize = 3;
/// Of a longer vector, a lane shows only this many channels at first.
const MAX_SHOWN_PARTS: usize = 8;
const MAX_STATES: usize = 8;
/// The units that ROS prescribes for the fields of its standard messages (REP 103).
const MESSAGE_UNITS: &[(&str, &str)] = &[
    ("linear_acceleration", "m/s²"),
    ("angular_velocity", "rad/s"),
    ("magnetic_field", "T"),
    ("pose.position", "m"),
    ("translation", "m"),
    ("twist.linear", "m/s"),
    ("twist.angular", "rad/s"),
    ("wrench.force", "N"),
    ("wrench.torque", "N·m"),
    ("latitude", "°"),
    ("longitude", "°"),
    ("altitude", "m"),
    ("fluid_pressure", "Pa"),
];
/// The quantities that say most about how a thing moves come first.
const TELLING: [&[&str]; 4] = [
    &["acceleration", "accel", "acc", "accl", "accelerometer", "a"],
    &["speed", "velocity", "linear", "vel", "v"],
    &["gyro", "gyr", "gyroscope", "angular", "g"],
    &["position", "translation", "pos", "altitude"],
];
const STATE_WORDS: &[&str] =
    &["mode", "state", "status", "flag", "flags", "gear", "enabled", "valid", "fix", "armed", "level"];

/// Each has the text before an axis, the axis, and the text after it.
static AXES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [r"^(\S+)\.(\w+)()$", r"^(.*?)[ _-]?([xyzwXYZW]|\d+)()$", r"^(|.*[ _])([xyzXYZ])([ _-].*)$"].map(pattern)
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.+?)[ _]*[(\[]([^()\[\]]*[^()\[\]\d][^()\[\]]*)[)\]]$"));

/// Channels that share a scale, or one channel alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vector {
    pub name: String,
    /// Empty if the file does not say.
    pub unit: String,
    /// Each channel's index in its table, and its name within the vector.
    pub parts: Vec<(usize, String)>,
}

fn name_and_unit<'a>(name: &'a str, table: &Table) -> (&'a str, String) {
    let stated = UNIT.captures(name).and_then(|found| Some((found.get(1)?.as_str(), found[2].replace("^2", "²"))));
    let is_twist = table.preview.format.contains("/Twist ");
    let whole = if is_twist { format!("twist.{name}") } else { name.to_owned() };
    let is_standard = ["sensor_msgs", "geometry_msgs", "nav_msgs", "tf2_msgs"]
        .iter()
        .any(|package| table.preview.format.starts_with(package));
    let prescribed =
        MESSAGE_UNITS.iter().find(|(field, _)| is_standard && whole.contains(field) && !whole.contains("covariance"));
    stated.unwrap_or((name, prescribed.map_or("", |(_, unit)| unit).to_owned()))
}

/// A channel's name, taken apart.
struct ChannelName {
    /// The channel's index in its table.
    index: usize,
    /// The name without its unit.
    whole: String,
    unit: String,
    /// What is left of `whole` without its axis or index; `None` if it has neither.
    stem: Option<String>,
    axis: String,
}

impl ChannelName {
    fn of(table: &Table, index: usize) -> Self {
        let (name, unit) = name_and_unit(&table.channels[index].name, table);
        let found = AXES.iter().find_map(|axes| axes.captures(name));
        let stem =
            found.as_ref().map(|found| format!("{}{}", &found[1], &found[3]).trim_matches([' ', '_', '-']).to_owned());
        let axis = found.map_or(name.to_owned(), |found| found[2].to_owned());
        Self { index, whole: name.to_owned(), unit, stem, axis }
    }
}

/// Neighbouring channels whose names differ only by an axis or an index, and whose unit is the same, are one vector.
pub fn of(table: &Table) -> Vec<Vector> {
    let names: Vec<_> = (0..table.channels.len()).map(|index| ChannelName::of(table, index)).collect();
    names.chunk_by(|a, b| a.stem.is_some() && a.stem == b.stem && a.unit == b.unit).map(vector_of).collect()
}

fn vector_of(group: &[ChannelName]) -> Vector {
    let first = &group[0];
    let unit = first.unit.clone();
    let Some(stem) = first.stem.as_ref().filter(|_| group.len() > 1) else {
        return Vector { name: first.whole.clone(), unit, parts: vec![(first.index, first.whole.clone())] };
    };
    // A stem of one letter says less than the names themselves.
    if stem.len() < 2 {
        let name = format!("{} … {}", first.whole, group[group.len() - 1].whole);
        return Vector { name, unit, parts: group.iter().map(|each| (each.index, each.whole.clone())).collect() };
    }
    Vector { name: stem.clone(), unit, parts: group.iter().map(|each| (each.index, each.axis.clone())).collect() }
}

fn probes(channel: &Channel) -> impl Iterator<Item = f64> + Clone {
    // Uneven steps, so that no cycle in the values falls between them.
    let rows =
        (0..PROBES).map(|probe| channel.values.len() * (PROBES * probe + probe * probe % PROBES) / PROBES.pow(2));
    rows.filter_map(|row| channel.values.get(row)).filter(|value| !value.is_nan())
}

/// A short channel is searched for a lone shock too.
fn varies(channel: &Channel) -> bool {
    let is_short = channel.values.len() <= MAX_SEARCHED_ROWS;
    probes(channel).map(f64::to_bits).collect::<BTreeSet<_>>().len() > 1
        || is_short && channel.whole_extent().is_some_and(|[least, most]| least < most)
}

/// Whether it holds a mode or a flag, of which a curve would make a slope.
pub fn is_state(channel: &Channel) -> bool {
    let named = words(&channel.name);
    let is_named = named.last().is_some_and(|word| STATE_WORDS.contains(&word.as_str()))
        || named.first().is_some_and(|word| word == "is");
    let values: BTreeSet<u64> = probes(channel).map(f64::to_bits).collect();
    let is_flag = values == [0.0_f64, 1.0].map(f64::to_bits).into();
    is_flag || is_named && values.len() <= MAX_STATES && probes(channel).all(|value| value.fract() == 0.0)
}

/// The channels that a lane shows at first: its most telling vector, or a few single channels. Never a covariance.
pub fn most_telling(table: &Table, vectors: &[Vector]) -> Vec<usize> {
    let rank = |vector: &Vector| {
        let own = words(vector.name.split(" … ").next().unwrap_or_default());
        let is_short =
            |word: &str| vector.parts.len() > 1 && own.len() == 1 && own[0].len() == 2 && own[0].starts_with(word);
        let is_about =
            |telling: &&[&str]| telling.iter().any(|word| own.iter().any(|own| own == word) || is_short(word));
        let is_turning = own.iter().any(|word| word == "angular");
        TELLING.iter().position(is_about).map_or(TELLING.len(), |rank| if is_turning { 2 } else { rank })
    };
    let moves = |vector: &&Vector| vector.parts.iter().any(|&(index, _)| varies(&table.channels[index]));
    let mut candidates: Vec<&Vector> =
        vectors.iter().filter(|vector| !vector.name.to_lowercase().contains("covarian")).collect();
    // Other stamps, and the bytes that signals were decoded from, come last.
    let is_raw = |vector: &Vector| {
        vector.name == "byte" || vector.name.starts_with("timestamp") || vector.name.starts_with("time_")
    };
    candidates.sort_by_cached_key(|vector| (is_raw(vector), rank(vector)));
    let moving: Vec<&Vector> = candidates.iter().copied().take(64).filter(moves).take(CHANNELS_AT_FIRST).collect();
    let chosen = if moving.is_empty() { &candidates[..candidates.len().min(1)] } else { &moving[..] };
    let is_vector = chosen.first().is_some_and(|first| first.parts.len() > 1);
    let count = if is_vector { 1 } else { CHANNELS_AT_FIRST };
    let shown = chosen.iter().filter(|vector| (vector.parts.len() > 1) == is_vector).take(count);
    let mut channels: Vec<usize> =
        shown.flat_map(|vector| vector.parts.iter().take(MAX_SHOWN_PARTS).map(|&(index, _)| index)).collect();
    channels.sort_unstable();
    channels
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;

    #[test]
    fn a_lane_begins_with_the_acceleration_and_never_a_covariance() {
        let folder = tempfile::tempdir().unwrap();
        let mut text =
            "time_s,covariance.0,covariance.1,gyro_x,gyro_y,Accel X (m/s^2),Accel Y (m/s^2),index,drive_mode\n"
                .to_owned();
        for row in 0..100 {
            writeln!(text, "{row},{0},{0},{0},{0},{0},{0},{0},{1}", f64::from(row % 7) / 4.0, row / 40).unwrap();
        }
        std::fs::write(folder.path().join("imu.csv"), text).unwrap();
        let snapshot = crate::testing::open(folder.path());
        let table = snapshot.recording.stream(0).content.table().unwrap();
        let vectors = of(table);
        let names: Vec<_> =
            vectors.iter().map(|each| format!("{} {} {}", each.name, each.parts.len(), each.unit)).collect();
        assert_eq!(names, ["covariance 2 ", "gyro 2 ", "Accel 2 m/s²", "index 1 ", "drive_mode 1 "]);
        assert_eq!(most_telling(table, &vectors), [4, 5]);
        assert_eq!(table.channels.iter().position(is_state), Some(7));
    }
}

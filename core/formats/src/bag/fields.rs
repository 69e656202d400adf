//! A whole message, to be looked at: its fields as a tree, its points, and its level in a log.

use super::arrays::{self, Array};
use super::value::Value;

/// Of a longer array, only the start is listed.
const LISTED_ITEMS: usize = 2000;
const LISTED_BYTES: usize = 16;
const LONGEST_TEXT: usize = 20_000;

/// A value with its name, or a group of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub value: String,
    pub children: Vec<Self>,
}

/// How much an entry of a log matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Debug,
    #[default]
    Info,
    Warning,
    Error,
}

impl Level {
    /// ROS 2 counts its levels in tens, ROS 1 in powers of two, and Foxglove from 1.
    pub(super) fn of(message: &Value<'_>, schema: &str) -> Self {
        match (message.get("level").whole::<u8>(), schema.starts_with("foxglove")) {
            (Some(1 | 10), _) => Self::Debug,
            (Some(3), true) | (Some(4 | 30), false) => Self::Warning,
            (Some(4 | 5), true) | (Some(8 | 16 | 40 | 50), false) => Self::Error,
            _ => Self::Info,
        }
    }
}

/// A number that was stored in single precision is spelled with the digits of that.
#[expect(clippy::cast_possible_truncation, clippy::float_cmp, reason = "the test is whether it would be rounded")]
fn spell(number: f64) -> String {
    if f64::from(number as f32) == number { format!("{:?}", number as f32) } else { format!("{number:?}") }
}

impl Field {
    fn of_array(name: &str, array: &Array<'_>) -> Self {
        let (length, columns) = (array.shape.length, array.shape.columns.len().max(1));
        let item = |item: usize| {
            let numbers: Vec<String> = (0..columns).filter_map(|column| array.at(item, column)).map(spell).collect();
            Self { name: item.to_string(), value: numbers.join(", "), children: Vec::new() }
        };
        let listed = if length > LISTED_ITEMS { format!(", the first {LISTED_ITEMS} listed") } else { String::new() };
        let value = format!("{length} items{listed} {}", array.shape.columns.join(", "));
        Self {
            name: name.to_owned(),
            value: value.trim_end().to_owned(),
            children: (0..length.min(LISTED_ITEMS)).map(item).collect(),
        }
    }

    fn of(name: &str, value: &Value<'_>) -> Self {
        let (value, children) = match value {
            Value::Whole(whole) => (whole.to_string(), Vec::new()),
            Value::Number(number) => (spell(*number), Vec::new()),
            Value::Text(text) => (text.chars().take(LONGEST_TEXT).collect(), Vec::new()),
            Value::Bytes(bytes) => {
                let start: Vec<String> = bytes.iter().take(LISTED_BYTES).map(|byte| format!("{byte:02x}")).collect();
                (format!("{} bytes: {}", bytes.len(), start.join(" ")), Vec::new())
            }
            Value::List(items) => {
                let children = (0..).zip(items).map(|(index, item)| Self::of(&index.to_string(), item));
                (format!("{} items", items.len()), children.collect())
            }
            Value::LongList(array) => return Self::of_array(name, array),
            Value::Fields(fields) => {
                (String::new(), fields.iter().map(|(name, value)| Self::of(name, value)).collect())
            }
            Value::Absent => ("absent".to_owned(), Vec::new()),
        };
        Self { name: name.to_owned(), value, children }
    }

    /// The packed points of a cloud are listed too.
    pub(super) fn of_message(message: &Value<'_>) -> Vec<Self> {
        let mut root = Self::of("value", message);
        root.children.extend(arrays::cloud(message).map(|points| Self::of_array("points", &points)));
        if root.children.is_empty() { vec![root] } else { root.children }
    }
}

/// At most `max_points` of the points of a scan or a cloud, as x, y and z in metres.
pub(super) fn points(message: &Value<'_>, max_points: usize) -> Vec<[f64; 3]> {
    let number = |names: &[&str]| {
        names.iter().find_map(|name| match *message.get(name) {
            Value::Number(number) => Some(number),
            Value::Whole(whole) => Some(whole as f64),
            _ => None,
        })
    };
    let items = |array: &Array<'_>| (0..array.shape.length).step_by(array.shape.length.div_ceil(max_points).max(1));
    let of_scan = |ranges: &Array<'_>| {
        let first = number(&["angle_min", "start_angle"])?;
        let spread = || Some((number(&["end_angle"])? - first) / (ranges.shape.length.max(2) - 1) as f64);
        let step = number(&["angle_increment"]).or_else(spread)?;
        let valid = number(&["range_min"]).unwrap_or(0.0)..=number(&["range_max"]).unwrap_or(f64::MAX);
        let point = |item: usize| {
            let range = ranges.at(item, 0).filter(|range| valid.contains(range))?;
            let (sine, cosine) = (first + step * item as f64).sin_cos();
            Some([range * cosine, range * sine, 0.0])
        };
        Some(items(ranges).filter_map(point).collect())
    };
    let of_cloud = |cloud: &Array<'_>| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| cloud.shape.columns.iter().position(|column| column == axis));
        let point =
            |item| Some([cloud.at(item, x?)?, cloud.at(item, y?)?, z.and_then(|z| cloud.at(item, z)).unwrap_or(0.0)]);
        items(cloud).filter_map(point).filter(|point| point.iter().all(|value| value.is_finite())).collect()
    };
    let scan = arrays::named(message, "ranges", of_scan).flatten();
    scan.or_else(|| arrays::named(message, "points", of_cloud)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::super::value::Decoder;
    use super::*;

    #[test]
    fn a_scan_is_listed_and_turned_into_points_without_its_invalid_ranges() {
        let text = br#"{"frame":"laser","angle_min":0,"angle_increment":1.5707963,"range_max":9,"ranges":[2,3,99]}"#;
        let message = Decoder::Json.decode(text).unwrap();
        let rounded: Vec<_> =
            points(&message, 100).iter().map(|point| format!("{:.0} {:.0}", point[0], point[1])).collect();
        assert_eq!(rounded, ["2 0", "0 3"]);
        let fields = Field::of_message(&message);
        assert_eq!([&fields[0].value, &fields[4].value, &fields[4].children[2].value], ["laser", "3 items", "99"]);
    }
}

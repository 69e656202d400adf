//! The long lists of numbers in a message: a scan's ranges, or a cloud's points.

use std::borrow::Cow;

use super::value::Value;
use crate::bytes::Scalar;

/// A longer list is a map, which no row of a training set has room for.
const MAX_VALUES: usize = 1 << 22;

/// The size and type of an array. For a topic, it has room for that of every message.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArrayShape {
    pub length: usize,
    /// The names of each item's numbers; none if an item is one number.
    pub columns: Vec<String>,
    /// Whether single precision would change a value.
    pub needs_double: bool,
}

impl ArrayShape {
    pub fn widen(&mut self, other: &Self) {
        self.length = self.length.max(other.length);
        self.needs_double |= other.needs_double;
        let more: Vec<_> = other.columns.iter().filter(|column| !self.columns.contains(column)).cloned().collect();
        self.columns.extend(more);
    }
}

#[derive(Clone, Debug, PartialEq)]
enum Items<'a> {
    Numbers(Vec<f64>),
    /// Items of `step` bytes, in rows of so many items and bytes. Each column has an offset in its item.
    Packed {
        bytes: Cow<'a, [u8]>,
        step: usize,
        row: (usize, usize),
        columns: Vec<(usize, Scalar)>,
        is_big: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array<'a> {
    pub shape: ArrayShape,
    items: Items<'a>,
}

impl<'a> Array<'a> {
    pub(super) fn packed(bytes: &'a [u8], scalar: Scalar, is_big: bool) -> Self {
        let (step, columns) = (scalar.bytes(), vec![(0, scalar)]);
        Self {
            shape: ArrayShape { length: bytes.len() / step, columns: Vec::new(), needs_double: !scalar.fits_single() },
            items: Items::Packed { bytes: bytes.into(), step, row: (1, step), columns, is_big },
        }
    }

    /// Of numbers, or of messages, whose numbers become columns. It is `None` if any item is.
    pub(super) fn of_items<'b>(items: impl Iterator<Item = Option<Value<'b>>>) -> Option<Self> {
        let mut shape = ArrayShape::default();
        let mut numbers = Vec::new();
        for item in items {
            let (item, start) = (item?, numbers.len());
            if shape.length == 0 {
                name_numbers(&item, "", &mut shape.columns);
                shape.columns.retain(|name| !name.is_empty());
            }
            push_numbers(&item, &mut numbers);
            numbers.resize(start + shape.columns.len().max(1), f64::NAN);
            shape.length += 1;
        }
        #[expect(
            clippy::cast_possible_truncation,
            clippy::float_cmp,
            reason = "the test is whether it would be rounded"
        )]
        let is_rounded = |value: &f64| !value.is_nan() && f64::from(*value as f32) != *value;
        shape.needs_double = numbers.iter().any(is_rounded);
        if numbers.iter().all(|value| value.is_nan()) {
            shape.length = 0;
        }
        Some(Self { shape, items: Items::Numbers(numbers) })
    }

    /// The number in a column of an item.
    pub fn at(&self, item: usize, column: usize) -> Option<f64> {
        match &self.items {
            _ if item >= self.shape.length => None,
            Items::Numbers(numbers) => numbers.get(item * self.shape.columns.len().max(1) + column).copied(),
            Items::Packed { bytes, step, row: (width, row_bytes), columns, is_big } => {
                let (offset, scalar) = columns.get(column)?;
                scalar.read(bytes.get(item / width * row_bytes + item % width * step + offset..)?, *is_big)
            }
        }
    }
}

/// The name of a field or an item of `parent`, which is empty for the message itself.
fn nested_name(parent: &str, part: &str) -> String {
    if parent.is_empty() { part.to_owned() } else { format!("{parent}.{part}") }
}

fn name_numbers(value: &Value<'_>, name: &str, names: &mut Vec<String>) {
    match value {
        Value::Whole(_) | Value::Number(_) | Value::Absent => names.push(name.to_owned()),
        Value::Fields(fields) => {
            for (own, value) in fields {
                name_numbers(value, &nested_name(name, own), names);
            }
        }
        Value::List(items) => {
            (0..).zip(items).for_each(|(own, item)| name_numbers(item, &nested_name(name, &own.to_string()), names))
        }
        _ => {}
    }
}

fn push_numbers(value: &Value<'_>, numbers: &mut Vec<f64>) {
    match value {
        Value::Whole(whole) => numbers.push(*whole as f64),
        Value::Number(number) => numbers.push(*number),
        Value::Absent => numbers.push(f64::NAN),
        Value::Fields(fields) => fields.iter().for_each(|(_, value)| push_numbers(value, numbers)),
        Value::List(items) => items.iter().for_each(|item| push_numbers(item, numbers)),
        _ => {}
    }
}

/// The points of ROS's `PointCloud2`, or of Foxglove's `PointCloud`.
pub(super) fn cloud<'a>(message: &'a Value<'_>) -> Option<Array<'a>> {
    use Scalar::{Float, Signed, Unsigned};
    let whole = |name| message.get(name).whole::<usize>().filter(|&whole| whole > 0);
    let (Value::List(fields), step) = (message.get("fields"), whole("point_step").or(whole("point_stride"))?) else {
        return None;
    };
    let (mut shape, mut columns) = (ArrayShape::default(), Vec::new());
    for field in fields {
        // Both number their types from 1, but ROS has the signed one of each pair first.
        let own = field.get("type").whole::<usize>().map(|kind| if kind <= 6 { ((kind + 1) ^ 1) - 1 } else { kind });
        let kind = field.get("datatype").whole::<usize>().or(own)?.checked_sub(1)?;
        let scalar =
            *[Signed(1), Unsigned(1), Signed(2), Unsigned(2), Signed(4), Unsigned(4), Float(4), Float(8)].get(kind)?;
        let (name, offset) =
            (field.get("name").text()?, field.get("offset").whole::<usize>().filter(|&own| own < step)?);
        let count = field.get("count").whole::<usize>().unwrap_or(1).clamp(1, step.min(1024));
        for number in 0..count {
            shape.columns.push(if count == 1 { name.to_owned() } else { format!("{name}.{number}") });
            columns.push((offset + number * scalar.bytes(), scalar));
        }
        shape.needs_double |= !scalar.fits_single();
    }
    let bytes = message.get("data").bytes()?;
    let is_padded =
        |&(width, row_bytes): &(usize, usize)| width.saturating_mul(step) < row_bytes && row_bytes <= bytes.len();
    let row = whole("width").zip(whole("row_step")).filter(is_padded).unwrap_or((1, step));
    shape.length = bytes.len() / row.1 * row.0;
    Some(Array { shape, items: Items::Packed { bytes, step, row, columns, is_big: whole("is_bigendian").is_some() } })
}

/// Gives `take` each of a message's arrays, with its name.
pub(super) fn each(message: &Value<'_>, take: &mut dyn FnMut(&str, &Array<'_>)) {
    fn walk(value: &Value<'_>, name: &str, take: &mut dyn FnMut(&str, &Array<'_>)) {
        match value {
            Value::LongList(array) => take(if name.is_empty() { "value" } else { name }, array),
            Value::Fields(fields) => {
                let nested = fields
                    .iter()
                    .filter(|(_, value)| matches!(value, Value::Fields(_) | Value::LongList(_) | Value::List(_)));
                nested.for_each(|(own, value)| walk(value, &nested_name(name, own), take));
            }
            Value::List(items) if matches!(items.first(), Some(Value::Fields(_) | Value::LongList(_))) => {
                (0..).zip(items).for_each(|(own, item)| walk(item, &nested_name(name, &own.to_string()), take));
            }
            _ => {}
        }
    }
    let mut take_fitting = |name: &str, array: &Array<'_>| {
        if (1..=MAX_VALUES).contains(&array.shape.length.saturating_mul(array.shape.columns.len().max(1))) {
            take(name, array);
        }
    };
    match cloud(message) {
        Some(points) => take_fitting("points", &points),
        None => walk(message, "", &mut take_fitting),
    }
}

/// The array of that name. In a message where it is short, it is an ordinary list.
pub(super) fn named<T>(message: &Value<'_>, name: &str, mut take: impl FnMut(&Array<'_>) -> T) -> Option<T> {
    let mut found = None;
    each(message, &mut |own, array| found = found.take().or_else(|| (own == name).then(|| take(array))));
    found.or_else(|| match name.split('.').fold(message, |value, part| value.get(part)) {
        Value::List(items) => Array::of_items(items.iter().cloned().map(Some)).map(|array| take(&array)),
        _ => None,
    })
}

//! Spells the values of Arrow arrays as the cells of a table. Lists and groups become columns such as `state.0`
//! and `accel.x`.

use std::fmt::Write;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    ArrowTemporalType, Date32Type, Date64Type, Decimal128Type, Decimal256Type, Float32Type, Float64Type,
    Time32MillisecondType, Time32SecondType, Time64MicrosecondType, Time64NanosecondType,
};
use arrow_array::{Array, ArrayRef, PrimitiveArray, downcast_primitive_array};
use arrow_schema::{DataType, TimeUnit};

/// How the values of a field are spread over columns.
pub(super) enum Shape {
    Value,
    /// Bytes and maps are neither numbers nor text.
    Unshown,
    Group(Vec<(String, Shape)>),
    /// Its length is that of the longest list that it has been widened for.
    List(usize, Box<Shape>),
}

fn items(array: &dyn Array, row: usize) -> Option<ArrayRef> {
    match array.data_type() {
        _ if array.is_null(row) => None,
        DataType::List(_) => Some(array.as_list::<i32>().value(row)),
        DataType::LargeList(_) => Some(array.as_list::<i64>().value(row)),
        DataType::FixedSizeList(..) => Some(array.as_fixed_size_list().value(row)),
        _ => None,
    }
}

impl Shape {
    pub fn of(kind: &DataType) -> Self {
        match kind {
            DataType::Struct(fields) => {
                Self::Group(fields.iter().map(|field| (field.name().clone(), Self::of(field.data_type()))).collect())
            }
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                match Self::of(item.data_type()) {
                    Self::Unshown => Self::Unshown,
                    shape => Self::List(0, Box::new(shape)),
                }
            }
            DataType::Dictionary(_, values) => Self::of(values),
            DataType::Interval(_) => Self::Unshown,
            DataType::Boolean | DataType::Null | DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View => {
                Self::Value
            }
            other if other.is_primitive() => Self::Value,
            _ => Self::Unshown,
        }
    }

    pub fn has_lists(&self) -> bool {
        match self {
            Self::Group(members) => members.iter().any(|(_, shape)| shape.has_lists()),
            other => matches!(other, Self::List(..)),
        }
    }

    /// Makes room for every list in `array`.
    pub fn widen(&mut self, array: &dyn Array) {
        match self {
            Self::Group(members) => {
                members.iter_mut().zip(array.as_struct().columns()).for_each(|((_, shape), array)| shape.widen(array))
            }
            Self::List(length, shape) => {
                for list in (0..array.len()).filter_map(|row| items(array, row)) {
                    *length = list.len().max(*length);
                    shape.widen(&list);
                }
            }
            Self::Value | Self::Unshown => {}
        }
    }

    /// The number of its columns.
    pub fn width(&self) -> usize {
        match self {
            Self::Value => 1,
            Self::Unshown => 0,
            Self::Group(members) => members.iter().map(|(_, shape)| shape.width()).fold(0, usize::saturating_add),
            Self::List(length, shape) => length.saturating_mul(shape.width()),
        }
    }

    /// Adds the names of its columns to `names`, and those of what is not shown to `unshown`.
    pub fn name(&self, own: &str, names: &mut Vec<String>, unshown: &mut Vec<String>) {
        match self {
            Self::Value => names.push(own.to_owned()),
            Self::Unshown => unshown.push(own.to_owned()),
            Self::Group(members) => {
                for (member, shape) in members {
                    shape.name(&format!("{own}.{member}"), names, unshown);
                }
            }
            Self::List(length, shape) => {
                (0..*length).for_each(|item| shape.name(&format!("{own}.{item}"), names, unshown))
            }
        }
    }

    /// Spells a row into `cells`, which are empty and as many as its columns.
    pub fn fill(&self, array: &dyn Array, row: usize, mut cells: &mut [String]) {
        match self {
            _ if array.is_null(row) || cells.is_empty() => {}
            Self::Group(members) => {
                for ((_, shape), array) in members.iter().zip(array.as_struct().columns()) {
                    shape.fill(array, row, cells.split_off_mut(..shape.width()).unwrap_or_default());
                }
            }
            Self::List(_, shape) => {
                let Some(list) = items(array, row) else { return };
                for (item, cells) in (0..list.len()).zip(cells.chunks_mut(shape.width())) {
                    shape.fill(&list, item, cells);
                }
            }
            Self::Value | Self::Unshown => _ = spell(array, row, &mut cells[0]),
        }
    }
}

fn spell_time<T: ArrowTemporalType>(array: &PrimitiveArray<T>, row: usize, text: &mut String) -> std::fmt::Result
where
    i64: From<T::Native>,
{
    match (array.value_as_time(row), array.value_as_date(row)) {
        (_, Some(date)) => write!(text, "{date}"),
        (Some(time), _) => write!(text, "{time}"),
        _ => Ok(()),
    }
}

/// Floats take their shortest spelling, so that a 32-bit 0.1 is a tenth. Timestamps and durations are their counts.
fn spell(array: &dyn Array, row: usize, text: &mut String) -> std::fmt::Result {
    match array.data_type() {
        _ if array.is_null(row) => Ok(()),
        DataType::Boolean => write!(text, "{}", array.as_boolean().value(row)),
        DataType::Utf8 => text.write_str(array.as_string::<i32>().value(row)),
        DataType::LargeUtf8 => text.write_str(array.as_string::<i64>().value(row)),
        DataType::Utf8View => text.write_str(array.as_string_view().value(row)),
        DataType::Float32 => write!(text, "{:?}", array.as_primitive::<Float32Type>().value(row)),
        DataType::Float64 => write!(text, "{:?}", array.as_primitive::<Float64Type>().value(row)),
        DataType::Decimal128(..) => text.write_str(&array.as_primitive::<Decimal128Type>().value_as_string(row)),
        DataType::Decimal256(..) => text.write_str(&array.as_primitive::<Decimal256Type>().value_as_string(row)),
        DataType::Date32 => spell_time(array.as_primitive::<Date32Type>(), row, text),
        DataType::Date64 => spell_time(array.as_primitive::<Date64Type>(), row, text),
        DataType::Time32(TimeUnit::Second) => spell_time(array.as_primitive::<Time32SecondType>(), row, text),
        DataType::Time32(_) => spell_time(array.as_primitive::<Time32MillisecondType>(), row, text),
        DataType::Time64(TimeUnit::Microsecond) => spell_time(array.as_primitive::<Time64MicrosecondType>(), row, text),
        DataType::Time64(_) => spell_time(array.as_primitive::<Time64NanosecondType>(), row, text),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let mut key = String::new();
            spell(dictionary.keys(), row, &mut key)?;
            key.parse().map_or(Ok(()), |key| spell(dictionary.values(), key, text))
        }
        other => {
            downcast_primitive_array!(array => write!(text, "{:?}", array.value(row))?, _ => {});
            match other {
                DataType::Decimal32(_, scale) | DataType::Decimal64(_, scale) => write!(text, "e{}", -scale),
                _ => Ok(()),
            }
        }
    }
}

//! Parquet files. Lists and groups become columns such as `state.0` and `accel.x`.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::fs::File;
use std::path::Path;

use parquet::basic::{ConvertedType, LogicalType, TimeUnit as StoredUnit, Type};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::{Field, Row};
use parquet::schema::types::ColumnDescriptor;

use super::rows::Rows;
use super::schema::Schema;
use super::{Advance, MOST_COLUMNS, PREVIEW_ROWS, Preview, TableError};
use crate::job::catch_quietly;
use crate::read::TimeUnit;

/// For each top-level field, the column of each value that it has in the first rows.
pub(super) struct Leaves(Vec<HashMap<String, usize>>);

impl From<ParquetError> for TableError {
    fn from(error: ParquetError) -> Self {
        Self::Unclear(format!("it is not a whole Parquet file ({error})"))
    }
}

/// The Parquet reader panics on some damaged files.
pub(in crate::read) fn catch_damage<T>(read: impl FnOnce() -> Result<T, TableError>) -> Result<T, TableError> {
    let damaged = || Err(ParquetError::General("its pages are damaged".to_owned()).into());
    catch_quietly(read).unwrap_or_else(damaged)
}

/// Calls `leaf` with each plain value in `field`, and with its name, which grows from `name`.
fn flatten(field: &Field, name: &mut String, leaf: &mut impl FnMut(&str, &Field)) {
    let mut descend = |part: &dyn std::fmt::Display, field| {
        let length = name.len();
        write!(name, ".{part}").ok();
        flatten(field, name, leaf);
        name.truncate(length);
    };
    match field {
        Field::Group(row) => row.get_column_iter().for_each(|(part, field)| descend(part, field)),
        Field::ListInternal(list) => {
            list.elements().iter().enumerate().for_each(|(index, field)| descend(&index, field))
        }
        _ => leaf(name, field),
    }
}

/// Floats take their shortest spelling, so that a 32-bit 0.1 is a tenth.
fn spell(field: &Field, text: &mut String) -> std::fmt::Result {
    match field {
        Field::Null | Field::Bytes(_) | Field::MapInternal(_) => Ok(()),
        Field::Str(value) => text.write_str(value),
        Field::Float(value) => write!(text, "{value:?}"),
        Field::Double(value) => write!(text, "{value:?}"),
        Field::TimestampMillis(value) | Field::TimestampMicros(value) | Field::TimeMicros(value) => {
            write!(text, "{value}")
        }
        Field::TimeMillis(value) => write!(text, "{value}"),
        other => write!(text, "{other}"),
    }
}

/// The names of the values that a top-level field has in `rows`.
fn names_in(rows: &[Row], field: usize) -> Vec<String> {
    let (mut names, mut known) = (Vec::new(), HashSet::new());
    for (name, field) in rows.iter().filter_map(|row| row.get_column_iter().nth(field)) {
        flatten(field, &mut name.clone(), &mut |name, _| {
            if names.len() <= MOST_COLUMNS && !known.contains(name) {
                known.insert(name.to_owned());
                names.push(name.to_owned());
            }
        });
    }
    // A group that is null in some row passes for a value there.
    let groups: HashSet<&str> =
        known.iter().flat_map(|name| name.match_indices('.').map(|(at, _)| &name[..at])).collect();
    names.retain(|name| !groups.contains(&**name));
    names
}

impl Leaves {
    /// Says whether all of the row's values found a column.
    fn fill(&self, row: &Row, cells: &mut [String]) -> bool {
        cells.iter_mut().for_each(String::clear);
        let (mut fits, mut name) = (true, String::new());
        for ((own, field), columns) in row.get_column_iter().zip(&self.0) {
            name.clone_from(own);
            flatten(field, &mut name, &mut |name, value| {
                fits &=
                    columns.get(name).map_or(*value == Field::Null, |&column| spell(value, &mut cells[column]).is_ok())
            });
        }
        fits
    }
}

/// The unit of a timestamp column, and whether it is in UTC.
fn timestamp_type(column: &ColumnDescriptor) -> Option<(TimeUnit, bool)> {
    match (column.logical_type_ref(), column.converted_type()) {
        (Some(LogicalType::Timestamp(stamp)), _) => {
            let unit = match stamp.unit {
                StoredUnit::MILLIS => TimeUnit::Milliseconds,
                StoredUnit::MICROS => TimeUnit::Microseconds,
                StoredUnit::NANOS => TimeUnit::Nanoseconds,
            };
            Some((unit, stamp.is_adjusted_to_u_t_c))
        }
        (_, ConvertedType::TIMESTAMP_MICROS) => Some((TimeUnit::Microseconds, true)),
        (_, ConvertedType::TIMESTAMP_MILLIS) => Some((TimeUnit::Milliseconds, true)),
        _ => (column.physical_type() == Type::INT96).then_some((TimeUnit::Milliseconds, true)),
    }
}

pub(super) fn preview(path: &Path) -> Result<(Leaves, Preview), TableError> {
    catch_damage(|| {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let stored = reader.metadata().file_metadata().schema_descr();
        if stored.num_columns() > MOST_COLUMNS {
            return Err(TableError::TooManyColumns(stored.num_columns()));
        }
        let head: Vec<Row> = reader.get_row_iter(None)?.map_while(Result::ok).take(PREVIEW_ROWS).collect();
        let mut preview = Preview { format: "Parquet".to_owned(), ..Preview::default() };
        let mut leaves = Leaves(Vec::new());
        for field in 0..stored.root_schema().get_fields().len() {
            let names = names_in(&head, field);
            leaves.0.push(names.iter().cloned().zip(preview.names.len()..).collect());
            preview.names.extend(names);
        }
        if preview.names.len() > MOST_COLUMNS {
            return Err(TableError::TooManyColumns(preview.names.len()));
        }
        for column in stored.columns() {
            let index = preview.names.iter().position(|name| *name == column.path().string());
            preview
                .typed_times
                .extend(index.zip(timestamp_type(column)).map(|(index, (unit, is_utc))| (index, unit, is_utc)));
        }
        for row in &head {
            let mut cells = vec![String::new(); preview.names.len()];
            leaves.fill(row, &mut cells);
            preview.rows.push(cells);
        }
        Ok((leaves, preview))
    })
}

pub(super) fn read(path: &Path, leaves: &Leaves, schema: &Schema, advance: Advance<'_>) -> Result<Rows, TableError> {
    let mut rows = Rows::new(schema);
    let outcome = catch_damage(|| {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let total = reader.metadata().file_metadata().num_rows().max(1) as f64;
        let mut cells = vec![String::new(); schema.width];
        for row in reader.get_row_iter(None)? {
            let fits = leaves.fill(&row?, &mut cells);
            rows.begin_line(0, false);
            if fits {
                rows.push(schema, &cells.iter().map(String::as_bytes).collect::<Vec<_>>());
            } else {
                rows.reject(|| "it has a longer list than the first rows".to_owned());
            }
            if rows.lines_read.is_multiple_of(4096) && !advance(rows.lines_read as f64 / total) {
                return Err(TableError::Cancelled);
            }
        }
        Ok(())
    });
    match outcome {
        Err(TableError::Unclear(_)) if !rows.times.is_empty() => rows.cut_off_at = Some(rows.lines_read + 1),
        other => other?,
    }
    Ok(rows)
}

//! Parquet files. Their columns come from the schema, and the units of their times from the types.

use std::fs::File;
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Field, TimeUnit as ArrowUnit};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::basic::Type;
use parquet::errors::ParquetError;

use super::parquet_cells::Shape;
use super::rows::Rows;
use super::schema::Schema;
use super::{MAX_COLUMNS, PREVIEW_ROWS, Preview, Progress, TableError};
use crate::TimeUnit;
use crate::job::catch_panic;

/// A file's description, and the shape of each of its top-level fields.
pub(super) struct Leaves {
    metadata: ArrowReaderMetadata,
    shapes: Vec<Shape>,
}

impl From<ParquetError> for TableError {
    fn from(error: ParquetError) -> Self {
        Self::Unclear(format!("it is not a whole Parquet file ({error})"))
    }
}

/// The Parquet reader panics on some damaged files.
pub(crate) fn catch_damage<T>(read: impl FnOnce() -> Result<T, TableError>) -> Result<T, TableError> {
    let damaged = || Err(ParquetError::General("its pages are damaged".to_owned()).into());
    catch_panic(read).unwrap_or_else(|_| damaged())
}

/// Gives `take` the batches of a row group, for as long as it returns true.
fn each_batch(
    path: &Path,
    metadata: &ArrowReaderMetadata,
    (group, fields): (usize, ProjectionMask),
    mut take: impl FnMut(&RecordBatch) -> bool,
) -> Result<(), TableError> {
    catch_damage(|| {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(File::open(path)?, metadata.clone());
        let batches: ParquetRecordBatchReader = builder.with_row_groups(vec![group]).with_projection(fields).build()?;
        for batch in batches {
            if !take(&batch.map_err(ParquetError::from)?) {
                break;
            }
        }
        Ok(())
    })
}

impl Leaves {
    fn groups(&self) -> std::ops::Range<usize> {
        0..self.metadata.metadata().num_row_groups()
    }

    /// Makes room for the longest list of each field: in the whole file, or without `progress` in its first rows.
    fn widen(&mut self, path: &Path, progress: Option<Progress<'_>>) {
        let fields: Vec<usize> = (0..self.shapes.len()).filter(|&field| self.shapes[field].has_lists()).collect();
        let mask = ProjectionMask::roots(self.metadata.parquet_schema(), fields.iter().copied());
        let mut should_continue = !fields.is_empty();
        for group in self.groups() {
            let widen = |batch: &RecordBatch| {
                fields.iter().zip(batch.columns()).for_each(|(&field, array)| self.shapes[field].widen(array));
                should_continue = progress.is_some_and(|progress| progress(0.0));
                should_continue
            };
            // Damage is reported when the rows are read.
            if fields.is_empty()
                || each_batch(path, &self.metadata, (group, mask.clone()), widen).is_ok() && !should_continue
            {
                break;
            }
        }
    }

    fn fill(&self, batch: &RecordBatch, row: usize, mut cells: &mut [String]) {
        cells.iter_mut().for_each(String::clear);
        for (shape, array) in self.shapes.iter().zip(batch.columns()) {
            shape.fill(array, row, cells.split_off_mut(..shape.width()).unwrap_or_default());
        }
    }

    /// Adds each timestamp and duration in a field to `typed`: its name, its unit, and whether it is in UTC.
    fn typed_times(&self, field: &Field, name: &str, typed: &mut Vec<(String, TimeUnit, bool)>) {
        let (unit, is_utc) = match field.data_type() {
            DataType::Timestamp(unit, zone) => {
                let mut columns = self.metadata.parquet_schema().columns().iter();
                // INT96 has no zone, and its writers mean UTC.
                let is_int96 =
                    columns.any(|column| column.physical_type() == Type::INT96 && column.path().string() == name);
                (unit, zone.is_some() || is_int96)
            }
            DataType::Duration(unit) => (unit, true),
            DataType::Struct(members) => {
                return members
                    .iter()
                    .for_each(|member| self.typed_times(member, &format!("{name}.{}", member.name()), typed));
            }
            _ => return,
        };
        let unit = match unit {
            ArrowUnit::Second => TimeUnit::Seconds,
            ArrowUnit::Millisecond => TimeUnit::Milliseconds,
            ArrowUnit::Microsecond => TimeUnit::Microseconds,
            ArrowUnit::Nanosecond => TimeUnit::Nanoseconds,
        };
        typed.push((name.to_owned(), unit, is_utc));
    }
}

pub(super) fn preview(path: &Path, progress: Option<Progress<'_>>) -> Result<(Leaves, Preview), TableError> {
    let metadata = catch_damage(|| Ok(ArrowReaderMetadata::load(&File::open(path)?, ArrowReaderOptions::new())?))?;
    let fields = metadata.schema().fields().clone();
    let mut leaves = Leaves { shapes: fields.iter().map(|field| Shape::of(field.data_type())).collect(), metadata };
    leaves.widen(path, progress);
    let width = leaves.shapes.iter().map(Shape::width).fold(0, usize::saturating_add);
    if width > MAX_COLUMNS {
        return Err(TableError::TooManyColumns(width));
    }
    let mut preview = Preview { format: "Parquet".to_owned(), ..Preview::default() };
    let mut typed = Vec::new();
    for (field, shape) in fields.iter().zip(&leaves.shapes) {
        shape.name(field.name(), &mut preview.names, &mut preview.unshown);
        leaves.typed_times(field, field.name(), &mut typed);
    }
    for (name, unit, is_utc) in typed {
        let column = preview.names.iter().position(|own| *own == name);
        preview.typed_times.extend(column.map(|column| (column, unit, is_utc)));
    }
    let mut damage = None;
    for group in leaves.groups() {
        let take = |batch: &RecordBatch| {
            for row in 0..batch.num_rows().min(PREVIEW_ROWS - preview.rows.len()) {
                let mut cells = vec![String::new(); width];
                leaves.fill(batch, row, &mut cells);
                preview.rows.push(cells);
            }
            preview.rows.len() < PREVIEW_ROWS
        };
        damage = damage.or(each_batch(path, &leaves.metadata, (group, ProjectionMask::all()), take).err());
        if preview.rows.len() == PREVIEW_ROWS {
            break;
        }
    }
    match damage {
        Some(error) if preview.rows.is_empty() => Err(error),
        _ if width == 0 => Err(TableError::NoTable),
        _ => Ok((leaves, preview)),
    }
}

/// A damaged page costs the rest of its row group, and the other groups are read.
pub(super) fn read(path: &Path, leaves: &Leaves, schema: &Schema, progress: Progress<'_>) -> Result<Rows, TableError> {
    /// A damaged count of rows must not fill the memory with their numbers.
    const MAX_LISTED_ROWS: usize = 1 << 20;
    let mut rows = Rows::new(schema);
    let mut cells = vec![String::new(); schema.width];
    let total = leaves.metadata.metadata().file_metadata().num_rows().max(1) as f64;
    for group in leaves.groups() {
        let declared = usize::try_from(leaves.metadata.metadata().row_group(group).num_rows()).unwrap_or(0);
        let end = rows.lines_read.saturating_add(declared);
        let outcome = each_batch(path, &leaves.metadata, (group, ProjectionMask::all()), |batch| {
            for row in 0..batch.num_rows() {
                leaves.fill(batch, row, &mut cells);
                rows.begin_line(0, false);
                rows.push(schema, &cells.iter().map(String::as_bytes).collect::<Vec<_>>());
            }
            progress(rows.lines_read as f64 / total)
        });
        if !progress(rows.lines_read as f64 / total) {
            return Err(TableError::Cancelled(crate::Cancelled));
        }
        match outcome {
            Err(TableError::Unclear(cause)) => {
                for line in (rows.lines_read + 1..=end.max(rows.lines_read + 1)).take(MAX_LISTED_ROWS) {
                    rows.rejected.add(line, || cause.clone());
                }
                rows.lines_read = end.max(rows.lines_read);
            }
            other => other?,
        }
    }
    Ok(rows)
}

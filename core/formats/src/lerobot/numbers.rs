//! One episode's rows, from a Parquet file that may hold many.

use std::fs::File;
use std::path::Path;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use hyperframes_model::{Delta, Time};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowPredicateFn, ParquetRecordBatchReaderBuilder, RowFilter};
use parquet::errors::ParquetError;

use crate::ReadError;
use crate::table::{MAX_CHANNELS, TableError, catch_damage};

/// For each row, its numbers.
type Column = Vec<Vec<f64>>;

/// Appends the numbers in one cell. A 32-bit float is taken by its shortest spelling, so that 0.1 is a tenth.
fn flatten(array: &dyn Array, row: usize, values: &mut Vec<f64>) {
    let inner = match array.data_type() {
        _ if values.len() > MAX_CHANNELS => return,
        DataType::List(_) => array.as_list::<i32>().value(row),
        DataType::LargeList(_) => array.as_list::<i64>().value(row),
        DataType::FixedSizeList(..) => array.as_fixed_size_list().value(row),
        kind => {
            return values.push(match kind {
                _ if array.is_null(row) => f64::NAN,
                DataType::Boolean => array.as_boolean().value(row).into(),
                DataType::Float16 => array.as_primitive::<Float16Type>().value(row).into(),
                DataType::Float32 => {
                    array.as_primitive::<Float32Type>().value(row).to_string().parse().unwrap_or(f64::NAN)
                }
                DataType::Float64 => array.as_primitive::<Float64Type>().value(row),
                DataType::Int8 => array.as_primitive::<Int8Type>().value(row).into(),
                DataType::Int16 => array.as_primitive::<Int16Type>().value(row).into(),
                DataType::Int32 => array.as_primitive::<Int32Type>().value(row).into(),
                DataType::Int64 => array.as_primitive::<Int64Type>().value(row) as f64,
                DataType::UInt8 => array.as_primitive::<UInt8Type>().value(row).into(),
                DataType::UInt16 => array.as_primitive::<UInt16Type>().value(row).into(),
                DataType::UInt32 => array.as_primitive::<UInt32Type>().value(row).into(),
                DataType::UInt64 => array.as_primitive::<UInt64Type>().value(row) as f64,
                _ => f64::NAN,
            });
        }
    };
    (0..inner.len()).for_each(|row| flatten(&inner, row, values));
}

fn cell(batch: &RecordBatch, name: &str, row: usize) -> Vec<f64> {
    let mut values = Vec::new();
    if let Some(array) = batch.column_by_name(name) {
        flatten(array, row, &mut values);
    }
    values
}

/// The rows' times, and a column for each of `names`.
pub(super) fn read(path: &Path, episode: usize, names: &[&str]) -> Result<(Vec<Time>, Vec<Column>), ReadError> {
    let mut times = Vec::new();
    let mut columns = vec![Column::new(); names.len()];
    catch_damage(|| {
        let builder = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
        let roots = |names: &[&str]| {
            ProjectionMask::roots(
                builder.parquet_schema(),
                names.iter().filter_map(|name| builder.schema().index_of(name).ok()),
            )
        };
        if let Some(absent) =
            ["timestamp", "episode_index"].iter().find(|name| builder.schema().index_of(name).is_err())
        {
            return Err(TableError::Unclear(format!("it has no column {absent}")));
        }
        let is_its = move |batch: RecordBatch| {
            Ok((0..batch.num_rows()).map(|row| Some(cell(&batch, "episode_index", row) == [episode as f64])).collect())
        };
        let filter = RowFilter::new(vec![Box::new(ArrowPredicateFn::new(roots(&["episode_index"]), is_its))]);
        let wanted = roots(&[names, &["timestamp"]].concat());
        for batch in builder.with_projection(wanted).with_row_filter(filter).build()? {
            let batch = batch.map_err(ParquetError::from)?;
            for row in 0..batch.num_rows() {
                let Some(&seconds) = cell(&batch, "timestamp", row).first().filter(|seconds| seconds.is_finite())
                else {
                    continue;
                };
                times.push(Time::ZERO + Delta::from_seconds_f64(seconds));
                columns.iter_mut().zip(names).for_each(|(column, name)| column.push(cell(&batch, name, row)));
            }
        }
        Ok(())
    })?;
    Ok((times, columns))
}

//! Copies some rows of a Parquet file, column by column, so that every type and nesting stays as it is.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{Field, Schema};
use hyperframes_model::Delta;
use parquet::arrow::{ARROW_SCHEMA_META_KEY, encode_arrow_schema, parquet_to_arrow_schema};
use parquet::basic::{Compression, Repetition, Type as Physical};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{DataType, DoubleType};
use parquet::errors::ParquetError;
use parquet::file::metadata::{FileMetaData, KeyValue};
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::{Type, TypePtr};

use super::parquet::catch_damage;
use super::{CLIP_TIME, TableError};

const BATCH_ROWS: usize = 8192;

fn copy_runs<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    writer: &mut SerializedColumnWriter<'_>,
    runs: &[Range<usize>],
) -> Result<(), ParquetError> {
    let (writer, mut next) = (writer.typed::<T>(), 0);
    let [has_definitions, has_repetitions] =
        [writer.get_descriptor().max_def_level(), writer.get_descriptor().max_rep_level()].map(|level| level > 0);
    for run in runs {
        next += reader.skip_records(run.start - next)?;
        while next < run.end {
            let (mut definitions, mut repetitions, mut values) = (Vec::new(), Vec::new(), Vec::new());
            let (rows, ..) = reader.read_records(
                (run.end - next).min(BATCH_ROWS),
                Some(&mut definitions),
                Some(&mut repetitions),
                &mut values,
            )?;
            if rows == 0 {
                return Err(ParquetError::EOF("a column ends early".to_owned()));
            }
            writer.write_batch(
                &values,
                has_definitions.then_some(&definitions[..]),
                has_repetitions.then_some(&repetitions[..]),
            )?;
            next += rows;
        }
    }
    Ok(())
}

/// A file's schema and metadata with a last column of clip times, in place of any that it has.
fn with_clip_time(about: &FileMetaData) -> Result<(TypePtr, Option<Vec<KeyValue>>), ParquetError> {
    let mut fields = about.schema().get_fields().to_vec();
    fields.pop_if(|last| last.name() == CLIP_TIME);
    let column = Type::primitive_type_builder(CLIP_TIME, Physical::DOUBLE).with_repetition(Repetition::REQUIRED);
    fields.push(Arc::new(column.build()?));
    let mut metadata = about.key_value_metadata().cloned();
    // Arrow keeps its own types there, and its readers want as many of those as there are columns.
    for entry in metadata.iter_mut().flatten().filter(|entry| entry.key == ARROW_SCHEMA_META_KEY) {
        let own = parquet_to_arrow_schema(about.schema_descr(), about.key_value_metadata())?;
        let mut all = own.fields()[..fields.len() - 1].to_vec();
        all.push(Arc::new(Field::new(CLIP_TIME, arrow_schema::DataType::Float64, false)));
        entry.value = Some(encode_arrow_schema(&Schema::new_with_metadata(all, own.metadata().clone())));
    }
    Ok((Arc::new(Type::group_type_builder(about.schema().name()).with_fields(fields).build()?), metadata))
}

/// `wanted` is rising, and counts from 1. `clip_time` is given those numbers.
pub(super) fn copy(
    path: &Path,
    mut wanted: &[usize],
    clip_time: Option<&dyn Fn(usize) -> Option<Delta>>,
    out: &mut File,
    should_continue: &dyn Fn() -> bool,
) -> Result<(), TableError> {
    catch_damage(|| {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let about = reader.metadata().file_metadata();
        let (schema, metadata) = match clip_time {
            Some(_) => with_clip_time(about)?,
            None => (about.schema_descr().root_schema_ptr(), about.key_value_metadata().cloned()),
        };
        let properties =
            WriterProperties::builder().set_compression(Compression::SNAPPY).set_key_value_metadata(metadata);
        let mut writer = SerializedFileWriter::new(out, schema, Arc::new(properties.build()))?;
        let copied_columns = writer.schema_descr().num_columns() - usize::from(clip_time.is_some());
        let mut first = 1;
        for (number, group) in reader.metadata().row_groups().iter().enumerate() {
            let end = first + usize::try_from(group.num_rows()).unwrap_or(0);
            let inside = wanted.split_off(..wanted.partition_point(|&row| row < end)).unwrap_or_default();
            let runs: Vec<_> =
                inside.chunk_by(|a, b| a + 1 == *b).map(|run| run[0] - first..run[0] - first + run.len()).collect();
            first = end;
            if runs.is_empty() {
                continue;
            }
            let from = reader.get_row_group(number)?;
            let mut to = writer.next_row_group()?;
            for column in 0..copied_columns {
                let Some(mut out) = to.next_column()? else { break };
                match from.get_column_reader(column)? {
                    ColumnReader::BoolColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::Int32ColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::Int64ColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::Int96ColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::FloatColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::DoubleColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::ByteArrayColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                    ColumnReader::FixedLenByteArrayColumnReader(typed) => copy_runs(typed, &mut out, &runs),
                }?;
                out.close()?;
                if !should_continue() {
                    return Err(TableError::Cancelled(crate::Cancelled));
                }
            }
            if let Some((clip_time, mut out)) = clip_time.zip(to.next_column()?) {
                let seconds = |&row: &usize| clip_time(row).map_or(f64::NAN, Delta::as_seconds_f64);
                out.typed::<DoubleType>().write_batch(&inside.iter().map(seconds).collect::<Vec<_>>(), None, None)?;
                out.close()?;
            }
            to.close()?;
        }
        writer.close()?;
        Ok(())
    })
}

//! Copies some rows of a Parquet file, column by column, so that every type and nesting stays as it is.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};

use super::TableError;
use super::parquet::catch_damage;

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

/// `wanted` is rising, and counts from 1.
pub(super) fn copy(
    path: &Path,
    mut wanted: &[usize],
    out: &mut File,
    goes_on: &dyn Fn() -> bool,
) -> Result<(), TableError> {
    catch_damage(|| {
        let reader = SerializedFileReader::new(File::open(path)?)?;
        let about = reader.metadata().file_metadata();
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_key_value_metadata(about.key_value_metadata().cloned());
        let mut writer =
            SerializedFileWriter::new(out, about.schema_descr().root_schema_ptr(), Arc::new(properties.build()))?;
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
            let (from, mut to) = (reader.get_row_group(number)?, writer.next_row_group()?);
            for column in 0.. {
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
                if !goes_on() {
                    return Err(TableError::Cancelled);
                }
            }
            to.close()?;
        }
        writer.close()?;
        Ok(())
    })
}

//! One flat table of all channels, with a row for each frame of one stream.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{ArrowError, DataType};
use hyperframes_formats::table::Table;
use hyperframes_formats::text::guarded;
use hyperframes_formats::{Cancelled, Job};
use hyperframes_model::{Delta, StreamKind, Time};
use hyperframes_store::atomic;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use super::dataset::channel_names;
use super::{WriteError, check_target};
use crate::analysis::fill::{Fill, Pick};
use crate::recording::{Recording, StreamRef, TimeSpelling};
use crate::schema::annotation::Annotation;

/// So many cells are in memory at once.
const BATCH_CELLS: usize = 1 << 20;
const GROUP_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// The stream whose frames are the rows.
    pub at: String,
    pub fill: Fill,
    pub tolerance: Option<Delta>,
    pub overwrites: bool,
    /// Each of their tiers gets a column.
    pub annotations: Vec<Annotation>,
}

/// A stream's channels, or its text. A hole is null.
fn columns_of(each: StreamRef<'_>, table: &Table, picks: &[Option<Pick>]) -> Vec<(String, ArrayRef)> {
    if !table.labels.is_empty() {
        let texts: StringArray = picks.iter().map(|pick| pick.map(|pick| table.labels.at(pick.frame))).collect();
        return vec![("text".to_owned(), Arc::new(texts))];
    }
    let values = |channel| {
        let cells = picks.iter().map(|pick| pick.map(|pick| pick.value(channel)).filter(|value| !value.is_nan()));
        Arc::new(cells.collect::<Float64Array>()) as ArrayRef
    };
    channel_names(each.content).into_iter().zip(table.channels.iter().map(values)).collect()
}

/// For each tier, the labels of the spans that hold a row. A point goes to the last row at or before it.
fn tier_columns(at: StreamRef<'_>, frames: &Range<usize>, annotations: &[Annotation]) -> Vec<(String, ArrayRef)> {
    let mut tiers: BTreeMap<&str, Vec<Vec<&str>>> = BTreeMap::new();
    for annotation in annotations {
        let labels = tiers.entry(&annotation.tag.tier).or_insert_with(|| vec![Vec::new(); frames.len()]);
        let rows = if annotation.is_point() {
            let row = at.stream.frame_at(annotation.start_ns).unwrap_or(0);
            row..row + 1
        } else {
            at.stream.frames_in(annotation.span())
        };
        for row in rows.start.max(frames.start)..rows.end.min(frames.end) {
            labels[row - frames.start].push(&annotation.tag.label);
        }
    }
    let column = |(tier, labels): (&str, Vec<Vec<&str>>)| {
        let cells: StringArray = labels.iter().map(|own| (!own.is_empty()).then(|| own.join("; "))).collect();
        (format!("tier.{tier}"), Arc::new(cells) as ArrayRef)
    };
    tiers.into_iter().map(column).collect()
}

fn nanoseconds(times: impl Iterator<Item = Time>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(times.map(Time::as_nanos)))
}

/// All columns may hold nulls.
pub(super) fn batch(columns: Vec<(String, ArrayRef)>) -> Result<RecordBatch, ArrowError> {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, values)| (name, values, true)))
}

/// One stream as it is: `time_ns`, and its channels or its text. A video has only its times.
pub fn of_stream(each: StreamRef<'_>) -> Result<RecordBatch, ArrowError> {
    let frames = 0..each.stream.timing().len();
    let mut columns = vec![("time_ns".to_owned(), nanoseconds(frames.clone().map(|frame| each.stream.time_of(frame))))];
    if let Some(table) = each.content.table() {
        columns.extend(columns_of(each, table, &frames.map(Pick::of).map(Some).collect::<Vec<_>>()));
    }
    batch(columns)
}

/// The rows of some `frames` of the stream `at`.
pub fn rows(
    recording: &Recording,
    at: StreamRef<'_>,
    frames: Range<usize>,
    options: &Options,
) -> Result<RecordBatch, ArrowError> {
    let times: Vec<Time> = frames.clone().map(|frame| at.stream.time_of(frame)).collect();
    let mut columns = vec![("time_ns".to_owned(), nanoseconds(times.iter().copied()))];
    let clock = TimeSpelling::new(recording, at.index);
    if clock.utc(Time::ZERO).is_some() {
        columns.push(("utc_ns".to_owned(), nanoseconds(times.iter().filter_map(|&time| clock.utc(time)))));
    }
    for (each, table) in recording.streams().filter_map(|each| Some((each, each.content.table()?))) {
        // Of its own frames with one stamp, each has its own row.
        let pick = |(frame, &time)| {
            if each.index == at.index {
                Some(Pick::of(frame))
            } else {
                options.fill.pick(each, time, options.tolerance)
            }
        };
        let picks: Vec<_> = frames.clone().zip(&times).map(pick).collect();
        let named = |(name, values)| (format!("{}.{name}", each.stream.id()), values);
        columns.extend(columns_of(each, table, &picks).into_iter().map(named));
    }
    columns.extend(tier_columns(at, &frames, &options.annotations));
    batch(columns)
}

fn cell(column: &dyn Array, row: usize) -> String {
    match column.data_type() {
        _ if column.is_null(row) => String::new(),
        DataType::Int64 => column.as_primitive::<Int64Type>().value(row).to_string(),
        DataType::Float64 => format!("{:?}", column.as_primitive::<Float64Type>().value(row)),
        _ => guarded(column.as_string::<i32>().value(row)),
    }
}

pub(super) type Failure = Box<dyn std::error::Error>;

fn write_csv(
    file: &File,
    header: &RecordBatch,
    batches: impl Iterator<Item = Result<RecordBatch, Failure>>,
) -> Result<(), Failure> {
    let mut writer = csv::Writer::from_writer(BufWriter::new(file));
    writer.write_record(header.schema().fields().iter().map(|field| guarded(field.name())))?;
    for batch in batches {
        let batch = batch?;
        for row in 0..batch.num_rows() {
            writer.write_record(batch.columns().iter().map(|column| cell(column, row)))?;
        }
    }
    Ok(writer.flush()?)
}

fn write_parquet(
    file: &File,
    header: &RecordBatch,
    batches: impl Iterator<Item = Result<RecordBatch, Failure>>,
) -> Result<(), Failure> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    let mut writer = ArrowWriter::try_new(file, header.schema(), Some(properties))?;
    for batch in batches {
        writer.write(&batch?)?;
        if writer.in_progress_size() > GROUP_BYTES {
            writer.flush()?;
        }
    }
    Ok(writer.close().map(drop)?)
}

/// The stream whose frames can be rows.
pub fn stream_at<'a>(recording: &'a Recording, name: &str) -> Result<StreamRef<'a>, WriteError> {
    let at = recording.stream_named(name, None)?;
    if at.stream.kind() == StreamKind::Audio {
        return Err(WriteError::Failed(format!("{name} is sound, whose samples are no rows of a table")));
    }
    Ok(at)
}

/// As CSV or Parquet, by the extension of `out`. Gives the number of rows.
pub fn write(recording: &Recording, options: &Options, out: &Path, job: &Job) -> Result<usize, WriteError> {
    let extension = check_target(recording, out, &["csv", "parquet"], options.overwrites)?;
    let at = stream_at(recording, &options.at)?;
    let count = at.stream.timing().len();
    let write = || -> Result<(), Failure> {
        let header = rows(recording, at, 0..0, options)?;
        let step = BATCH_CELLS.div_ceil(header.num_columns());
        let batches = (0..count).step_by(step).map(|first| {
            if !job.report_progress(first as f64 / count as f64) {
                return Err(Failure::from(Cancelled));
            }
            Ok(rows(recording, at, first..count.min(first + step), options)?)
        });
        let draft = atomic::draft_beside(out)?;
        if extension == "csv" {
            write_csv(draft.as_file(), &header, batches)?;
        } else {
            write_parquet(draft.as_file(), &header, batches)?;
        }
        Ok(atomic::persist(draft, out, options.overwrites)?)
    };
    write().map(|()| count).map_err(|cause| WriteError::of(out, cause))
}

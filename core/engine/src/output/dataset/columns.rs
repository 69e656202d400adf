//! Fills rows into columns, a few megabytes at a time.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, FixedSizeListArray, Float32Array, Float64Array, Int32Array, Int64Array,
    RecordBatch, StringArray, UInt8Array, UInt16Array,
};
use arrow_schema::{DataType, Field, Schema};
use hyperframes_formats::{Cancelled, Content, Job};
use hyperframes_media::MediaError;
use hyperframes_model::StreamKind;

use super::DatasetError;
use super::feed::Feed;
use super::layout::{Description, Tally};
use super::rows::Rows;
use super::shape::Shape;
use crate::output::line::Assembled;
use crate::output::statistics::{Moments, Statistics};
use crate::recording::StreamRef;

pub(super) const FIXED: [&str; 6] = ["index", "start_ns", "end_ns", "status", "recording", "label"];
const BATCH_BYTES: usize = 2 << 20;

/// A sound's are numbered from 1. Of two columns with one name, the second has its number after it.
pub(crate) fn channel_names(content: &Content) -> Vec<String> {
    let mut seen = HashSet::new();
    let unique = |(number, name): (usize, &String)| {
        if seen.insert(name.clone()) { name.clone() } else { format!("{name} ({number})") }
    };
    match content {
        Content::Video(_) => Vec::new(),
        Content::Audio(track) => (1..=track.channels()).map(|number| number.to_string()).collect(),
        Content::Table(table) => (1..).zip(table.channels.iter().map(|channel| &channel.name)).map(unique).collect(),
    }
}

fn width(shape: &Shape) -> usize {
    shape.shape[0] * if shape.dtype == "png" { 1 } else { shape.frame_values() }
}

fn element(kind: DataType) -> Arc<Field> {
    Arc::new(Field::new("element", kind, false))
}

pub(super) fn schema(description: &Description) -> Result<Schema, DatasetError> {
    let kinds =
        [DataType::Int64, DataType::Int64, DataType::Int64].into_iter().chain(std::iter::repeat(DataType::Utf8));
    let plain = FIXED.into_iter().chain(description.options.context.keys().map(String::as_str));
    let mut fields: Vec<Field> = plain.zip(kinds).map(|(name, kind)| Field::new(name, kind, false)).collect();
    fields.extend(description.tiers().iter().map(|tier| Field::new(format!("tier.{tier}"), DataType::Utf8, false)));
    for shape in &description.streams {
        let list = |ending: &str, kind, length: usize| {
            Field::new(
                format!("{}{ending}", shape.name),
                DataType::FixedSizeList(element(kind), i32::try_from(length).unwrap_or(i32::MAX)),
                false,
            )
        };
        fields.push(list("", Values::new(shape).take().data_type().clone(), width(shape)));
        if shape.kind != StreamKind::Audio {
            fields.push(list(".time_ns", DataType::Int64, shape.shape[0]));
        }
        fields.push(list(".mask", DataType::Boolean, shape.shape[0]));
    }
    let mut names = HashSet::new();
    match fields.iter().find(|field| !names.insert(field.name().clone())) {
        Some(twice) => Err(DatasetError::Failed(format!("two columns would be named {}", twice.name()))),
        None => Ok(Schema::new(fields)),
    }
}

pub(super) enum Values {
    Bytes(Vec<u8>),
    Shorts(Vec<u16>),
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
    Categories(Vec<i32>),
    Files(Vec<Vec<u8>>),
}

impl Values {
    fn new(shape: &Shape) -> Self {
        match &*shape.dtype {
            "uint8" => Self::Bytes(Vec::new()),
            "png" => Self::Files(Vec::new()),
            "uint16" => Self::Shorts(Vec::new()),
            "float32" => Self::Singles(Vec::new()),
            "float64" => Self::Doubles(Vec::new()),
            _ => Self::Categories(Vec::new()),
        }
    }

    /// Adds measurements.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the type was chosen to hold them")]
    pub fn extend(&mut self, numbers: impl Iterator<Item = f64>) {
        match self {
            Self::Shorts(values) => values.extend(numbers.map(|number| number as u16)),
            Self::Singles(values) => values.extend(numbers.map(|number| number as f32)),
            Self::Doubles(values) => values.extend(numbers),
            Self::Bytes(_) | Self::Categories(_) | Self::Files(_) => {}
        }
    }

    fn pad(&mut self, length: usize) {
        match self {
            Self::Bytes(values) => values.resize(length, 0),
            Self::Shorts(values) => values.resize(length, 0),
            Self::Singles(values) => values.resize(length, 0.0),
            Self::Doubles(values) => values.resize(length, 0.0),
            Self::Categories(values) => values.resize(length, 0),
            Self::Files(files) => files.resize(length, Vec::new()),
        }
    }

    fn take(&mut self) -> ArrayRef {
        match self {
            Self::Bytes(values) => Arc::new(UInt8Array::from(std::mem::take(values))),
            Self::Shorts(values) => Arc::new(UInt16Array::from(std::mem::take(values))),
            Self::Singles(values) => Arc::new(Float32Array::from(std::mem::take(values))),
            Self::Doubles(values) => Arc::new(Float64Array::from(std::mem::take(values))),
            Self::Files(files) => Arc::new(BinaryArray::from_iter_values(std::mem::take(files))),
            Self::Categories(values) => Arc::new(Int32Array::from(std::mem::take(values))),
        }
    }
}

pub(super) struct Column<'a> {
    pub shape: &'a Shape,
    pub ids: HashMap<&'a str, i32>,
    pub values: Values,
    pub times: Vec<i64>,
    pub mask: Vec<bool>,
    /// Of each channel, if it is a sensor's.
    moments: Vec<Moments>,
}

impl Column<'_> {
    fn gather_moments(&mut self) {
        let (Values::Doubles(values), false) = (&self.values, self.moments.is_empty()) else { return };
        for (frame, _) in values.chunks(self.moments.len()).zip(&self.mask).filter(|(_, is_there)| **is_there) {
            self.moments.iter_mut().zip(frame).for_each(|(moments, &value)| moments.add(value));
        }
    }
}

pub(super) struct Batch<'a> {
    description: &'a Description,
    most_rows: usize,
    numbers: [Vec<i64>; 3],
    texts: [Vec<String>; 3],
    tiers: BTreeMap<&'a str, Vec<String>>,
    columns: Vec<Column<'a>>,
}

impl<'a> Batch<'a> {
    pub fn new(description: &'a Description, shard_bytes: usize) -> Self {
        let column = |shape: &'a Shape| {
            let ids = shape.vocabulary.iter().map(String::as_str).zip(1..).collect();
            let channels =
                if shape.kind == StreamKind::Sensor && shape.array.is_none() { shape.channels.len() } else { 0 };
            Column {
                shape,
                ids,
                values: Values::new(shape),
                times: Vec::new(),
                mask: Vec::new(),
                moments: vec![Moments::default(); channels],
            }
        };
        let most_rows = (BATCH_BYTES.min(shard_bytes / 8) / description.row_bytes()).max(1);
        Self {
            description,
            most_rows,
            numbers: Default::default(),
            texts: Default::default(),
            tiers: description.tiers().into_iter().map(|tier| (tier, Vec::new())).collect(),
            columns: description.streams.iter().map(column).collect(),
        }
    }

    /// With the rows of the description's recording of that `number`. `send` empties it when it is full.
    pub fn fill(
        &mut self,
        assembled: &Assembled,
        number: usize,
        job: &Job,
        send: &dyn Fn(&mut Self) -> Result<(), DatasetError>,
    ) -> Result<BTreeMap<String, Tally>, DatasetError> {
        let (options, origin) = (&self.description.options, &self.description.recordings[number]);
        if !origin.is(assembled) {
            return Err(DatasetError::Failed(format!("{}: it has changed since the set was planned", origin.name)));
        }
        let rows = Rows::new(assembled, options, &self.description.streams);
        let end = assembled.recording.timeline().end().since_zero();
        let failed = |each: StreamRef<'_>, error: MediaError| {
            DatasetError::Failed(format!("{}: {error}", each.source.file.path.display()))
        };
        let feed = |shape: &Shape| {
            let stream = rows.streams.iter().find(|(name, _)| name == shape.stream());
            stream
                .map(|&(_, each)| Feed::open(each, shape, &rows, options).map_err(|error| failed(each, error)))
                .transpose()
        };
        let mut feeds: Vec<Option<Feed<'_>>> = self.description.streams.iter().map(feed).collect::<Result<_, _>>()?;
        rows.for_each(|row| {
            let span = row.window.span;
            let numbers =
                [i64::try_from(row.window.index).unwrap_or(i64::MAX), span.start.as_nanos(), span.end.as_nanos()];
            for (column, value) in self.numbers.iter_mut().zip(numbers) {
                column.push(value);
            }
            for (column, text) in self.texts.iter_mut().zip([row.status.name(), &origin.name, &row.label]) {
                column.push(text.to_owned());
            }
            for (tier, column) in &mut self.tiers {
                let own = origin.annotations.iter().filter(|each| each.touches(span) && each.tag.tier == *tier);
                let labels: BTreeSet<&str> = own.map(|each| each.tag.label.as_str()).collect();
                column.push(Vec::from_iter(labels).join("; "));
            }
            let count = self.numbers[0].len();
            for (column, feed) in self.columns.iter_mut().zip(&mut feeds) {
                if let Some(feed) = feed {
                    feed.fill(row, column, options).map_err(|error| failed(feed.each, error))?;
                }
                column.values.pad(count * width(column.shape));
                column.mask.resize(count * column.shape.shape[0], false);
                column.times.resize(if column.shape.kind == StreamKind::Audio { 0 } else { column.mask.len() }, 0);
            }
            if !job.report_progress(span.end.since_zero().as_nanos_f64() / end.as_nanos_f64()) {
                return Err(DatasetError::Cancelled(Cancelled));
            }
            if count >= self.most_rows { send(self) } else { Ok(()) }
        })?;
        Ok(self
            .description
            .streams
            .iter()
            .zip(feeds)
            .filter_map(|(shape, feed)| Some((shape.name.clone(), feed?.tally)))
            .collect())
    }

    /// Of all that has been taken.
    pub fn statistics(&self) -> BTreeMap<String, Vec<Statistics>> {
        let sensors = self.columns.iter().filter(|column| !column.moments.is_empty());
        sensors
            .map(|column| (column.shape.name.clone(), column.moments.iter().map(Moments::statistics).collect()))
            .collect()
    }

    pub fn take(&mut self) -> Result<RecordBatch, DatasetError> {
        let count = self.numbers[0].len();
        let schema = schema(self.description)?;
        let mut flat: Vec<ArrayRef> = Vec::new();
        flat.extend(
            self.numbers.iter_mut().map(|values| Arc::new(Int64Array::from(std::mem::take(values))) as ArrayRef),
        );
        flat.extend(self.texts.iter_mut().map(|texts| Arc::new(StringArray::from(std::mem::take(texts))) as ArrayRef));
        flat.extend(
            self.description
                .options
                .context
                .values()
                .map(|text| Arc::new(StringArray::from(vec![text.as_str(); count])) as ArrayRef),
        );
        flat.extend(
            self.tiers.values_mut().map(|labels| Arc::new(StringArray::from(std::mem::take(labels))) as ArrayRef),
        );
        for column in &mut self.columns {
            column.gather_moments();
            flat.push(column.values.take());
            if column.shape.kind != StreamKind::Audio {
                flat.push(Arc::new(Int64Array::from(std::mem::take(&mut column.times))) as ArrayRef);
            }
            flat.push(Arc::new(BooleanArray::from(std::mem::take(&mut column.mask))));
        }
        let nested = |(values, field): (ArrayRef, &Arc<Field>)| match field.data_type() {
            DataType::FixedSizeList(element, length) => {
                FixedSizeListArray::try_new(Arc::clone(element), *length, values, None)
                    .map(|list| Arc::new(list) as ArrayRef)
            }
            _ => Ok(values),
        };
        let arrays = flat.into_iter().zip(schema.fields()).map(nested).collect::<Result<_, _>>();
        arrays
            .and_then(|arrays| RecordBatch::try_new(Arc::new(schema), arrays))
            .map_err(|error| DatasetError::Failed(error.to_string()))
    }
}

//! Version 1 of a set's description: its shapes, settings and sources, worked out from the indexes alone.

use crate::schema::annotation::Annotation;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hyperframes_formats::bag::{ArrayShape, Messages};
use hyperframes_formats::{Content, Fingerprint};
use hyperframes_model::{StreamKind, Time};
use serde::{Deserialize, Serialize};

use super::rows::{Rows, Windows, column_of, means};
use super::{DatasetError, Open, Options, sound};
use crate::output::line::Assembled;
use crate::output::statistics::Statistics;
use crate::recording::StreamRef;
use crate::schema::TRAINING_SET_DESCRIPTION;
use crate::schema::stored::{self, StoredError};

const VERSION: u32 = 1;
const MAX_ROW_BYTES: usize = 256 << 20;

/// One stream's columns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shape {
    pub name: String,
    pub kind: StreamKind,
    /// The number of frames in a row, and then the shape of a frame.
    pub shape: Vec<usize>,
    pub dtype: String,
    pub unit: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub channels: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_rate: Option<u32>,
    /// An event's id is its place here, from 1.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub vocabulary: Vec<String>,
    /// The name of the scan or the cloud in its stream's messages, if it is one. The column's name ends with that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub array: Option<String>,
}

/// What became of the frames that are stamped in rows. With sliding windows, a frame counts once for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// All that the stream has.
    pub frames: usize,
    pub in_no_row: usize,
    /// Late, lost on the simulated network, or evicted.
    pub not_in_time: usize,
    pub not_sampled: usize,
    pub over_the_cap: usize,
    pub undecodable: usize,
    /// For resampled sound, the source's samples that were used.
    pub written: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Source {
    file: String,
    content: Fingerprint,
    start_ns: Time,
    drift_ppm: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// As in the column `recording`.
    pub name: String,
    /// As flags.
    pub settings: Vec<String>,
    sources: Vec<Source>,
    pub windows: Windows,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub annotations: Vec<Annotation>,
    /// By column. It is counted while the set is written, so the shards' own metadata lacks it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub frames: BTreeMap<String, Tally>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Description {
    version: u32,
    pub options: Options,
    pub streams: Vec<Shape>,
    pub recordings: Vec<Origin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<String>,
    /// For each sensor's column, those of each of its channels. They are gathered while the set is written, unless an
    /// earlier set has given them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub statistics: BTreeMap<String, Vec<Statistics>>,
}

impl Shape {
    pub(super) fn frame_values(&self) -> usize {
        self.shape[1..].iter().fold(1, |all, &each| all.saturating_mul(each))
    }

    /// With its mask and its times.
    pub fn row_bytes(&self) -> usize {
        let value = match &*self.dtype {
            "uint8" | "png" => 1,
            "uint16" => 2,
            "float64" => 8,
            _ => 4,
        };
        let beside = if self.kind == StreamKind::Audio { 1 } else { 9 };
        self.shape[0].saturating_mul(self.frame_values().saturating_mul(value).saturating_add(beside))
    }

    /// The column of its stream.
    pub fn stream(&self) -> &str {
        let own = self.array.as_ref().and_then(|array| self.name.strip_suffix(array)?.strip_suffix('.'));
        own.unwrap_or(&self.name)
    }

    /// The columns of the scans and clouds in the stream that this is of.
    fn arrays(&self, each: StreamRef<'_>) -> Vec<Self> {
        let (Some(messages), StreamKind::Sensor) = (each.store().native::<Messages>(), self.kind) else {
            return Vec::new();
        };
        let column = |(name, array): (&String, &ArrayShape)| Self {
            name: format!("{}.{name}", self.name),
            shape: [self.shape[0], array.length]
                .into_iter()
                .chain(Some(array.columns.len()).filter(|&count| count > 0))
                .collect(),
            dtype: if array.needs_double { "float64" } else { "float32" }.to_owned(),
            channels: array.columns.clone(),
            array: Some(name.clone()),
            ..self.clone()
        };
        messages.arrays.iter().map(column).collect()
    }

    /// Of one recording, with room for no frame yet.
    fn of(stream: &(String, StreamRef<'_>), options: &Options) -> Result<Self, String> {
        let (name, each) = stream;
        let own = |frame: &[usize], dtype: &str, unit: &str| Self {
            name: name.clone(),
            kind: each.stream.kind(),
            shape: [&[1], frame].concat(),
            dtype: dtype.to_owned(),
            unit: unit.to_owned(),
            channels: Vec::new(),
            sample_rate: None,
            vocabulary: Vec::new(),
            array: None,
        };
        let all = super::columns::channel_names(each.content);
        let wanted = options
            .channels
            .iter()
            .filter(|(own, _)| means(own, stream) && !all.is_empty())
            .flat_map(|(_, names)| names);
        let find = |wanted: &String| {
            let found = all
                .iter()
                .find(|own| *own == wanted)
                .or_else(|| all.iter().find(|own| own.eq_ignore_ascii_case(wanted)));
            found.cloned().ok_or_else(|| format!("{name} has no channel \"{wanted}\"; it has {}", all.join(", ")))
        };
        let channels =
            Some(wanted.map(find).collect::<Result<Vec<_>, _>>()?).filter(|chosen| !chosen.is_empty()).unwrap_or(all);
        // Readers take no list that is always empty, so a table of nothing but times gets a channel of NaN.
        let channels = if channels.is_empty() { vec!["none".to_owned()] } else { channels };
        let count = [channels.len()];
        Ok(match each.content {
            Content::Video(track) => {
                let size = options.size_of(track.size);
                match super::pictures::measured_as(*each) {
                    Some((dtype, unit)) => own(&[size.height, size.width, 1], dtype, unit),
                    None => {
                        own(&[size.height, size.width, 3], if options.png { "png" } else { "uint8" }, "RGB, 0 to 255")
                    }
                }
            }
            Content::Audio(track) => Self {
                channels,
                sample_rate: Some(options.audio_rate.unwrap_or(track.rate)),
                ..own(&count, "float32", "full scale")
            },
            Content::Table(table) if table.labels.is_empty() => {
                Self { channels, ..own(&count, "float64", "as in the source") }
            }
            Content::Table(table) => Self {
                vocabulary: table.labels.iter().collect::<BTreeSet<_>>().into_iter().collect(),
                ..own(&[], "int32", "category")
            },
        })
    }

    /// Makes room for what `other` needs.
    fn widen(&mut self, other: Self) -> Result<(), String> {
        let difference = match self.kind {
            kind if kind != other.kind => "is another kind of stream; --stream can leave it out",
            StreamKind::Video if (&self.dtype, &self.unit) != (&other.dtype, &other.unit) => {
                "has values of another type; --stream can leave it out"
            }
            _ if self.shape.len() != other.shape.len() => "has items of another kind; --channels can leave it out",
            StreamKind::Video if self.shape[1..] != other.shape[1..] => "has another size; give --size",
            _ if self.sample_rate != other.sample_rate => "has another rate; give --audio-rate",
            StreamKind::Audio if self.channels != other.channels => "has other channels; give --channels",
            _ => "",
        };
        if !difference.is_empty() {
            return Err(format!("{} {difference}", self.name));
        }
        self.shape[0] = self.shape[0].max(other.shape[0]);
        extend(&mut self.channels, other.channels);
        extend(&mut self.vocabulary, other.vocabulary);
        if self.array.is_some() {
            self.shape[1] = self.shape[1].max(other.shape[1]);
            self.dtype = other.dtype.max(std::mem::take(&mut self.dtype));
        }
        if let Some(last) =
            self.shape.last_mut().filter(|_| self.kind == StreamKind::Sensor && !self.channels.is_empty())
        {
            *last = self.channels.len();
        }
        Ok(())
    }
}

fn extend(known: &mut Vec<String>, more: Vec<String>) {
    let old: BTreeSet<String> = known.iter().cloned().collect();
    known.extend(more.into_iter().filter(|each| !old.contains(each)));
}

fn shapes(rows: &Rows<'_>, options: &Options) -> Result<(Vec<Shape>, Windows), DatasetError> {
    let mut shapes: Vec<Shape> = rows
        .streams
        .iter()
        .map(|stream| Shape::of(stream, options))
        .collect::<Result<_, _>>()
        .map_err(DatasetError::Failed)?;
    let windows = rows.for_each(|row| {
        for ((_, each), shape) in rows.streams.iter().zip(&mut shapes) {
            let runs = row.present(each.index);
            let needed = match each.content {
                Content::Video(_) => options.sampling.choose(each.stream, &runs, row.window.span.start).len(),
                Content::Audio(track) => {
                    sound::stretches(each.stream, track, shape.sample_rate, &runs, row.window.span)
                        .last()
                        .map_or(0, |last| last.slots.end)
                }
                Content::Table(_) => runs.iter().map(ExactSizeIterator::len).sum(),
            };
            shape.shape[0] = shape.shape[0].max(needed);
        }
        Ok(())
    })?;
    for (stream, shape) in rows.streams.iter().zip(&mut shapes) {
        let caps = options
            .max_frames
            .iter()
            .filter(|(name, _)| name.as_ref().map_or(shape.kind != StreamKind::Audio, |name| means(name, stream)));
        shape.shape[0] =
            shape.shape[0].min(caps.max_by_key(|(name, _)| name.is_some()).map_or(usize::MAX, |&(_, cap)| cap));
    }
    // Whoever names a stream's channels wants no others.
    let is_whole = |stream: &(String, StreamRef<'_>)| !options.channels.iter().any(|(name, _)| means(name, stream));
    let whole = rows.streams.iter().zip(&shapes).filter(|(stream, _)| is_whole(stream));
    let arrays: Vec<Shape> = whole.flat_map(|((_, each), shape)| shape.arrays(*each)).collect();
    shapes.extend(arrays);
    Ok((shapes, windows))
}

impl Origin {
    fn new(name: String, Assembled { recording, windowing, review, .. }: &Assembled, windows: Windows) -> Self {
        let source = |source: &std::sync::Arc<hyperframes_formats::Source>| {
            let place = recording.place_of(source);
            let file = source.file.within_recording(0).to_string_lossy().into_owned();
            Source { file, content: source.fingerprint.clone(), start_ns: place.start, drift_ppm: place.drift_ppm() }
        };
        Self {
            name,
            settings: windowing.settings.flags(),
            sources: recording.sources().iter().map(source).collect(),
            windows,
            annotations: review.annotations_on_timeline(recording),
            frames: BTreeMap::new(),
        }
    }

    /// Whether the recording is still what was planned for.
    pub(super) fn is(&self, assembled: &Assembled) -> bool {
        Self::new(self.name.clone(), assembled, self.windows) == *self
    }
}

/// The columns begin as `earlier` ones, which keep their order, their ids and at least their lengths.
pub fn plan(
    names: &[String],
    open: Open<'_>,
    options: &Options,
    earlier: Vec<Shape>,
) -> Result<Description, DatasetError> {
    let mut description = Description {
        version: VERSION,
        options: options.clone(),
        streams: earlier,
        recordings: Vec::new(),
        shards: Vec::new(),
        statistics: BTreeMap::new(),
    };
    let named = options
        .channels
        .iter()
        .map(|(name, _)| name)
        .chain(&options.hold)
        .chain(options.max_frames.iter().filter_map(|(name, _)| name.as_ref()));
    let mut unused: Vec<&String> = options
        .streams
        .iter()
        .chain(named)
        .filter(|name| description.streams.iter().all(|shape| shape.name != **name))
        .collect();
    // The columns of a recording of one file wait, each with its other name: a later recording may have that file too.
    let mut waiting: Vec<(&String, Vec<(Shape, String)>)> = Vec::new();
    for (index, name) in names.iter().enumerate() {
        let assembled = open(index)?;
        let rows = Rows::new(&assembled, options, &description.streams);
        unused.retain(|name| !rows.streams.iter().any(|stream| means(name, stream)));
        let mut media = rows.streams.iter().filter(|(_, each)| each.content.table().is_none());
        if let Some((stream, _)) = media.find(|stream| options.hold.iter().any(|held| means(held, stream))) {
            return Err(DatasetError::Failed(format!("{name}: only a sensor or events can be held, and not {stream}")));
        }
        let (shapes, windows) =
            shapes(&rows, options).map_err(|error| DatasetError::Failed(format!("{name}: {error}")))?;
        if rows.is_alone {
            let with_file = |shape: Shape| {
                let own = rows.streams.iter().find(|(column, _)| column == shape.stream());
                let column = own.map(|(_, each)| column_of(*each, false)).unwrap_or_default();
                let other = column + &shape.name[shape.stream().len()..];
                (shape, other)
            };
            waiting.push((name, shapes.into_iter().map(with_file).collect()));
        } else {
            description.make_room(name, shapes)?;
        }
        description.recordings.push(Origin::new(name.clone(), &assembled, windows));
    }
    let known: BTreeSet<String> = description.streams.iter().map(|shape| shape.name.clone()).collect();
    for (name, shapes) in waiting {
        let has_file = shapes.iter().any(|(_, other)| known.contains(other));
        let named = |(shape, other): (Shape, String)| if has_file { Shape { name: other, ..shape } } else { shape };
        description.make_room(name, shapes.into_iter().map(named).collect())?;
    }
    let problem = match unused.first() {
        Some(name) => format!("\"{name}\" is none of the chosen streams"),
        None if description.row_bytes() > MAX_ROW_BYTES => format!(
            "a row would take {} MB, and the limit is {}; use a smaller --size, --fps, --max-frames or --window",
            description.row_bytes() >> 20,
            MAX_ROW_BYTES >> 20
        ),
        None => return super::columns::schema(&description).map(|_| description),
    };
    Err(DatasetError::Failed(format!("{}: {problem}", names.first().map_or("", String::as_str))))
}

impl Description {
    /// For the columns of the recording of that `name`.
    fn make_room(&mut self, name: &str, shapes: Vec<Shape>) -> Result<(), DatasetError> {
        for shape in shapes {
            match self.streams.iter_mut().find(|known| known.name == shape.name) {
                Some(known) => known.widen(shape).map_err(|cause| DatasetError::Failed(format!("{name}: {cause}")))?,
                None => self.streams.push(shape),
            }
        }
        Ok(())
    }

    /// Of an earlier set: its folder, or the description itself.
    pub fn read(path: &Path) -> Result<Self, StoredError> {
        let path = &if path.is_dir() { path.join(TRAINING_SET_DESCRIPTION) } else { path.to_owned() };
        let read: Self = stored::parse_json(&stored::read_text(path)?, VERSION).map_err(|cause| {
            StoredError::new(path, format!("it describes no training set that can be read: {cause}"))
        })?;
        let is_sound = |shape: &Shape| match (shape.kind, &shape.shape[..]) {
            (StreamKind::Sensor, &[_, _, ref columns @ ..]) if shape.array.is_some() => {
                !shape.shape.contains(&0) && columns.iter().sum::<usize>() == shape.channels.len()
            }
            (StreamKind::Video, &[_, _, _, 1 | 3]) | (StreamKind::Event, &[_]) => !shape.shape.contains(&0),
            (StreamKind::Audio | StreamKind::Sensor, &[frames, channels]) => {
                frames > 0 && channels == shape.channels.len()
            }
            _ => false,
        };
        match read.streams.iter().find(|shape| !is_sound(shape)) {
            Some(shape) => Err(StoredError::new(path, format!("the shape of {} does not fit its kind", shape.name))),
            None => Ok(read),
        }
    }

    /// Gives events the ids that they have in `earlier`, and new ones the ids after those.
    pub fn reuse_vocabulary(&mut self, earlier: &Self) {
        for shape in self.streams.iter_mut().filter(|shape| shape.kind == StreamKind::Event) {
            let known =
                earlier.streams.iter().find(|other| other.name == shape.name).map(|other| other.vocabulary.clone());
            let own = std::mem::replace(&mut shape.vocabulary, known.unwrap_or_default());
            extend(&mut shape.vocabulary, own);
        }
    }

    /// The tiers that have an annotation in any of its recordings. Each has a column.
    pub(super) fn tiers(&self) -> BTreeSet<&str> {
        self.recordings.iter().flat_map(|origin| &origin.annotations).map(|each| each.tag.tier.as_str()).collect()
    }

    pub fn row_bytes(&self) -> usize {
        self.streams.iter().fold(64, |all, shape| all.saturating_add(shape.row_bytes()))
    }

    pub fn windows(&self) -> Windows {
        let sum = |of: fn(Windows) -> usize| self.recordings.iter().map(|each| of(each.windows)).sum();
        Windows {
            rows: sum(|own| own.rows),
            cut_short: sum(|own| own.cut_short),
            outside_segments: sum(|own| own.outside_segments),
            not_ok: sum(|own| own.not_ok),
        }
    }
}

//! Version 1 of a set's description: its shapes, settings and sources, worked out from the indexes alone.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hyperframes_formats::{Content, Fingerprint};
use hyperframes_model::{StreamKind, Time};
use serde::{Deserialize, Serialize};

use super::rows::{Rows, Windows, column_of, refers_to};
use super::shape::{Shape, extend};
use super::{DatasetError, Open, Options, sound};
use crate::output::line::Assembled;
use crate::output::statistics::Statistics;
use crate::recording::StreamRef;
use crate::schema::TRAINING_SET_DESCRIPTION;
use crate::schema::annotation::Annotation;
use crate::schema::stored::{self, StoredError};

const VERSION: u32 = 1;
const MAX_ROW_BYTES: usize = 256 << 20;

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
            .filter(|(name, _)| name.as_ref().map_or(shape.kind != StreamKind::Audio, |name| refers_to(name, stream)));
        shape.shape[0] =
            shape.shape[0].min(caps.max_by_key(|(name, _)| name.is_some()).map_or(usize::MAX, |&(_, cap)| cap));
    }
    // Whoever names a stream's channels wants no others.
    let is_whole = |stream: &(String, StreamRef<'_>)| !options.channels.iter().any(|(name, _)| refers_to(name, stream));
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
        unused.retain(|name| !rows.streams.iter().any(|stream| refers_to(name, stream)));
        let mut media = rows.streams.iter().filter(|(_, each)| each.content.table().is_none());
        if let Some((stream, _)) = media.find(|stream| options.hold.iter().any(|held| refers_to(held, stream))) {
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
        let is_valid = |shape: &Shape| match (shape.kind, &shape.shape[..]) {
            (StreamKind::Sensor, &[_, _, ref columns @ ..]) if shape.array.is_some() => {
                !shape.shape.contains(&0) && columns.iter().sum::<usize>() == shape.channels.len()
            }
            (StreamKind::Video, &[_, _, _, 1 | 3]) | (StreamKind::Event, &[_]) => !shape.shape.contains(&0),
            (StreamKind::Audio | StreamKind::Sensor, &[frames, channels]) => {
                frames > 0 && channels == shape.channels.len()
            }
            _ => false,
        };
        match read.streams.iter().find(|shape| !is_valid(shape)) {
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

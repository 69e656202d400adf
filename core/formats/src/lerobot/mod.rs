//! An episode of a LeRobot dataset, version 2 or 3. Its path is `DATASET/episode_000007`, which is no file.

mod layout;
mod numbers;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_media::Track;
use hyperframes_model::{Delta, Finding, FindingKind, Time};
use serde_json::Value;

use self::layout::{Dataset, Episode};
use crate::table::{Schedule, TableBuilder};
use crate::{FileKind, Format, Input, InputFile, Progress, ReadError, Sink, SourceStream, Store, folder_of, listed};

/// Every dataset has these, and they measure nothing.
const BOOKKEEPING: &[&str] = &["timestamp", "frame_index", "episode_index", "index", "task_index"];

fn number_of(path: &Path) -> Option<usize> {
    path.file_name()?.to_str()?.strip_prefix("episode_")?.parse().ok()
}

pub(crate) struct LeRobot;

impl Format for LeRobot {
    fn name(&self) -> &'static str {
        "LeRobot"
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let path = &*file.path;
        (number_of(path).is_some() && !path.exists() && layout::is_dataset(folder_of(path)))
            .then_some(FileKind::Episode)
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }

    fn dataset_mark(&self) -> Option<&'static str> {
        Some(layout::INFO)
    }

    fn episodes(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        let dataset = layout::is_dataset(folder).then(|| Dataset::open(folder).ok())??;
        let episodes = dataset.episodes(None).ok().filter(|episodes| !episodes.is_empty())?;
        Some(episodes.iter().map(|episode| folder.join(format!("episode_{:06}", episode.number))).collect())
    }
}

fn are_distinct(names: &[String]) -> bool {
    names.iter().collect::<std::collections::HashSet<_>>().len() == names.len()
}

/// As a list, or as lists under one or more keys.
fn names(names: &Value) -> Vec<String> {
    match names {
        Value::String(name) => vec![name.clone()],
        Value::Array(all) => all.iter().flat_map(self::names).collect(),
        Value::Object(groups) => {
            let bare: Vec<String> = groups.values().flat_map(self::names).collect();
            let keyed = |(key, names): (&String, &Value)| {
                self::names(names).into_iter().map(|name| format!("{key}.{name}")).collect::<Vec<_>>()
            };
            if are_distinct(&bare) { bare } else { groups.iter().flat_map(keyed).collect() }
        }
        _ => Vec::new(),
    }
}

/// `part` is the episode's stretch of a file that it shares.
fn video(
    path: &Path,
    part: Option<Range<Delta>>,
    period: Delta,
    progress: Progress<'_>,
) -> Result<SourceStream, ReadError> {
    let tracks = hyperframes_media::index(path, None, progress)?.tracks;
    let Some(Track::Video(whole)) = tracks.into_iter().find(|track| matches!(track, Track::Video(_))) else {
        return Err(ReadError::Unfit("it has no picture".to_owned()));
    };
    let Some(part) = part else { return Ok(SourceStream::of_track(Track::Video(whole), Store::Media)) };
    // The stretch is given in floats, which may lie a little to either side of a frame.
    let [first, end] =
        [part.start, part.end].map(|edge| whole.timing.count_before(Time::ZERO + edge - period.scaled(1, 2)));
    let zero = Some(whole.timing.time_of(first).since_zero())
        .filter(|&own| own - part.start < period.scaled(1, 2))
        .unwrap_or(part.start);
    let times: Vec<Time> = (first..end).map(|frame| whole.timing.time_of(frame) - zero).collect();
    if times.is_empty() {
        return Err(ReadError::Unfit(format!("it has no picture from {} on", part.start)));
    }
    Ok(SourceStream::of_track(Track::Video(Arc::new(whole.retimed(first, &times))), Store::Media))
}

/// An event for each row at which a task begins. Where the rows do not number their tasks, all are at the first.
fn tasks(
    dataset: &Dataset,
    episode: &Episode,
    times: &[Time],
    numbers: &[Vec<f64>],
) -> Result<Option<SourceStream>, ReadError> {
    let mut starts: Vec<_> =
        times.iter().zip(numbers).filter_map(|(&time, cell)| Some((time, cell.first()?.to_string()))).collect();
    starts.dedup_by(|later, earlier| later.1 == earlier.1);
    let mut events = TableBuilder::default();
    if starts.len() > 1 || episode.tasks.len() != 1 && !starts.is_empty() {
        let texts = dataset.tasks()?;
        for (time, number) in starts {
            events.begin_row(time, 0);
            events.label(texts.get(&number).cloned().unwrap_or_else(|| format!("task {number}")));
        }
    } else {
        for text in &episode.tasks {
            events.begin_row(times.first().copied().unwrap_or_default(), 0);
            events.label(text.clone());
        }
    }
    Ok(events.finish("LeRobot", Schedule::Irregular).map(|stream| stream.named("task")))
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let dataset = Dataset::open(folder_of(&input.file.path))?;
    let number = number_of(&input.file.path);
    let episode = dataset
        .episodes(number)?
        .pop()
        .ok_or_else(|| ReadError::Unfit("its dataset has no episode of that number".to_owned()))?;
    let of_type = |is_wanted: fn(&str) -> bool| {
        dataset.features().filter(move |(name, feature)| {
            is_wanted(feature["dtype"].as_str().unwrap_or_default()) && !BOOKKEEPING.contains(&name.as_str())
        })
    };
    let is_numeric: fn(&str) -> bool =
        |kind| ["float", "int", "uint", "bool"].iter().any(|start| kind.starts_with(start));
    let (data, wanted) =
        (dataset.data_path(&episode)?, of_type(is_numeric).map(|(name, _)| name.as_str()).collect::<Vec<_>>());
    let in_file = |path: &Path, error: ReadError| {
        format!("{}: {error}", path.strip_prefix(folder_of(&input.file.path)).unwrap_or(path).display())
    };
    let (times, mut columns) = numbers::read(&data, episode.number, &[&wanted[..], &["task_index"]].concat())
        .map_err(|error| ReadError::Unfit(in_file(&data, error)))?;
    let task_numbers = columns.pop().unwrap_or_default();
    sink.also_read = vec![data, dataset.info_path()];
    for (key, _) in of_type(|kind| kind == "video") {
        let (path, part) = dataset.video_path(&episode, key)?;
        match video(&path, part, dataset.period(), input.progress) {
            Ok(mut stream) => {
                let pictures = stream.timing.len();
                let rows = times.len();
                let finding = Finding::new(
                    FindingKind::CountMismatch,
                    format!("It has {pictures} pictures, but the episode has {rows} rows"),
                );
                if pictures != rows {
                    stream.findings.push(finding.counting(pictures.abs_diff(rows)));
                }
                sink.streams.push(stream.named(key));
            }
            Err(error) => sink.note(FindingKind::Unreadable, in_file(&path, error)),
        }
        sink.also_read.push(path);
    }
    for ((key, feature), column) in of_type(is_numeric).zip(columns) {
        let mut rows = TableBuilder::default();
        let names = Some(names(&feature["names"])).filter(|names| are_distinct(names)).unwrap_or_default();
        for (&time, values) in times.iter().zip(&column) {
            rows.begin_row(time, 0);
            for (index, &value) in values.iter().enumerate() {
                let numbered = if values.len() == 1 { key.clone() } else { index.to_string() };
                rows.set(names.get(index).filter(|_| names.len() == values.len()).unwrap_or(&numbered), value);
            }
        }
        sink.streams.extend(rows.finish("LeRobot", Schedule::Measured).map(|stream| stream.named(key)));
    }
    sink.streams.extend(tasks(&dataset, &episode, &times, &task_numbers)?);
    if let Some(length) = episode.length.filter(|&length| length != times.len()) {
        sink.note(FindingKind::CountMismatch, format!("it has {} rows, but the dataset lists {length}", times.len()));
    }
    let texts = listed(of_type(|kind| kind == "string").map(|(name, _)| name.clone()));
    if !texts.is_empty() {
        sink.note(FindingKind::Skipped, format!("not shown: {texts}"));
    }
    let cameras = listed(of_type(|kind| kind == "image").map(|(name, _)| name.clone()));
    if !cameras.is_empty() {
        let message =
            format!("the pictures of {cameras} are stored in Parquet, and are not read; encode them as video");
        sink.note(FindingKind::Unread, message);
    }
    if sink.streams.is_empty() { Err(ReadError::Unfit("it has no rows and no pictures".to_owned())) } else { Ok(()) }
}

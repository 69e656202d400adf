//! The exports of Sensor Logger and phyphox, whose metadata say where their files belong in time.

use std::path::{Path, PathBuf};

use hyperframes_model::place::Clock;
use hyperframes_model::{Corrections, Delta, FindingKind, Time};

use crate::table::{self, TableError};
use crate::{Format, Input, InputFile, ReadError, Sink, SourceStream, Store, TimeUnit, folder_of, join, registry};

const SENSOR_LOGGER: &str = "Metadata.csv";
const PHYPHOX: &str = "meta/time.csv";

pub(crate) struct PhoneLogger;

impl Format for PhoneLogger {
    fn name(&self) -> &'static str {
        "phone"
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        registry::TABLE.read(input, sink)
    }

    fn amend(&self, input: &Input<'_>, sink: &mut Sink, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        if is_metadata(&input.file.path) && !input.file.is_named_by_user {
            return Err(ReadError::NoData("it describes the other files".to_owned()));
        }
        match outcome {
            // Both apps leave a file for a sensor that gave nothing, and for annotations that nobody made.
            Err(ReadError::Empty | ReadError::Table(TableError::NoRows))
                if is_logger_folder(folder_of(&input.file.path)) =>
            {
                Err(ReadError::NoData("nothing was logged in it".to_owned()))
            }
            outcome => outcome.map(|()| place(input.file, sink)),
        }
    }

    fn sidecars(&self) -> &'static [&'static str] {
        &[SENSOR_LOGGER, PHYPHOX]
    }

    fn archive_marks(&self) -> &'static [&'static str] {
        self.sidecars()
    }
}

/// The cells of a small table, if its header has a column of that name.
fn cells(path: &Path, column: &str) -> Option<Vec<Vec<String>>> {
    let lines = path.is_file().then(|| table::head(path).ok())??;
    let header = lines.first().filter(|header| header.to_lowercase().contains(column))?;
    let separator = [b'\t', b';'].into_iter().find(|&byte| header.contains(char::from(byte))).unwrap_or(b',');
    let text = lines.join("\n");
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    Some(reader.records().flatten().map(|row| row.iter().map(|cell| cell.trim().to_lowercase()).collect()).collect())
}

fn sensor_logger(folder: &Path) -> Option<Vec<Vec<String>>> {
    cells(&folder.join(SENSOR_LOGGER), "device name")
}

fn phyphox(folder: &Path) -> Option<Vec<Vec<String>>> {
    cells(&folder.join(PHYPHOX), "experiment time")
}

fn is_logger_folder(folder: &Path) -> bool {
    sensor_logger(folder).is_some() || phyphox(folder).is_some()
}

fn is_metadata(path: &Path) -> bool {
    let folder = folder_of(path);
    (path.ends_with(SENSOR_LOGGER) && sensor_logger(folder).is_some())
        || (folder.ends_with("meta") && phyphox(folder_of(folder)).is_some())
}

/// Puts a logger's file that has a clock of its own on the phone's.
fn place(file: &InputFile, sink: &mut Sink) {
    let folder = folder_of(&file.path);
    let is_in_seconds = sink.table.as_ref().is_some_and(|table| table.resolved.time_unit == Some(TimeUnit::Seconds));
    let metadata = match (sink.clock, sink.container_start) {
        (Clock::Own, Some(_)) => place_media(file, sink),
        (Clock::Own, None) if is_in_seconds => {
            phyphox(folder).and_then(|events| place_experiment(&events, sink)).map(|()| folder.join(PHYPHOX))
        }
        _ => None,
    };
    if let Some(metadata) = metadata {
        sink.clock = Clock::Utc;
        sink.also_read.push(metadata);
    }
}

fn place_media(file: &InputFile, sink: &mut Sink) -> Option<PathBuf> {
    let millis = |text: &str| {
        Delta::from_decimal(text.as_bytes(), Delta::millis(1)).filter(|&since| crate::is_wall_time(Time::ZERO + since))
    };
    let folder = folder_of(&file.path);
    let stem = file.path.file_stem()?.to_str()?;
    let root = if folder.ends_with("Camera") {
        folder_of(folder)
    } else {
        Some(folder).filter(|_| stem.starts_with("Microphone"))?
    };
    let metadata = sensor_logger(root)?;
    let start = millis(stem).or_else(|| {
        let column = metadata[0].iter().position(|name| name == "recording epoch time")?;
        let start = millis(metadata.get(1)?.get(column)?)?;
        sink.note(
            FindingKind::Guess,
            "it is placed at the start of the recording, as the app gives no time for its first sample",
        );
        Some(start)
    })?;
    sink.streams = sink.streams.iter().map(|stream| join::moved(stream, start)).collect();
    Some(root.join(SENSOR_LOGGER))
}

/// Experiment time stands still in a pause, so each start has an offset of its own.
fn place_experiment(events: &[Vec<String>], sink: &mut Sink) -> Option<()> {
    let seconds = |row: &[String], column: usize| Delta::from_decimal(row.get(column)?.as_bytes(), Delta::SECOND);
    let start = |row: &Vec<String>| {
        seconds(row, 1)
            .zip(seconds(row, 2))
            .filter(|_| row[0] == "start")
            .map(|(own, wall)| (Time::ZERO + own, wall - own))
    };
    let starts: Vec<(Time, Delta)> = events.iter().filter_map(start).collect();
    let &(_, first) = starts.first()?;
    let offset = |time: Time| starts[starts.partition_point(|(start, _)| *start <= time).max(1) - 1].1;
    for stream in &mut sink.streams {
        let (placed, corrections) = if starts.len() == 1 {
            (join::moved(stream, first), Corrections::constant(first))
        } else {
            let times = stream.times().map(|time| time + offset(time)).collect();
            let corrections = starts.iter().map(|&(start, offset)| (start + offset, offset)).collect();
            (stream.retimed(times, Store::Memory).with_findings_of(stream, offset), corrections)
        };
        *stream =
            SourceStream { key: stream.key.clone(), corrections: stream.corrections.then(&corrections), ..placed };
    }
    if starts.len() > 1 {
        let pauses = if starts.len() == 2 { "once".to_owned() } else { format!("{} times", starts.len() - 1) };
        sink.note(FindingKind::Guess, format!("the experiment was paused {pauses}, and each pause is a gap"));
    }
    Some(())
}

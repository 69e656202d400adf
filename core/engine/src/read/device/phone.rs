//! The exports of Sensor Logger and phyphox, whose metadata say where their files belong in time.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Time};

use super::folder_of;
use crate::read::table::{self, TableError};
use crate::read::{InputFile, ReadError, Reading, SourceStream, Store, TimeUnit, join};

pub(in crate::read) const SENSOR_LOGGER: &str = "Metadata.csv";
pub(in crate::read) const PHYPHOX: &str = "meta/time.csv";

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

pub(in crate::read) fn is_logger_folder(folder: &Path) -> bool {
    sensor_logger(folder).is_some() || phyphox(folder).is_some()
}

pub(super) fn refuse_metadata(file: &InputFile) -> Result<(), ReadError> {
    let folder = folder_of(&file.path);
    let is_metadata = file.path.ends_with(SENSOR_LOGGER) && sensor_logger(folder).is_some()
        || folder.ends_with("meta") && phyphox(folder_of(folder)).is_some();
    if is_metadata && !file.is_named_by_user {
        Err(ReadError::NoData("it describes the other files".to_owned()))
    } else {
        Ok(())
    }
}

/// Both apps leave a file for a sensor that gave nothing, and for annotations that nobody made.
pub(in crate::read) fn excuse(file: &InputFile, error: ReadError) -> ReadError {
    match error {
        ReadError::Empty | ReadError::Table(TableError::NoRows) if is_logger_folder(folder_of(&file.path)) => {
            ReadError::NoData("nothing was logged in it".to_owned())
        }
        other => other,
    }
}

/// Puts a logger's file that has a clock of its own on the phone's.
pub(in crate::read) fn place(file: &InputFile, mut reading: Reading) -> Reading {
    let folder = folder_of(&file.path);
    let metadata = match (reading.clock, reading.container_start) {
        _ if file.is_plain => None,
        (Clock::Own, Some(_)) => place_media(file, &mut reading),
        (Clock::Own, None)
            if reading.table.as_ref().is_some_and(|table| table.resolved.time_unit == Some(TimeUnit::Seconds)) =>
        {
            phyphox(folder).and_then(|events| place_experiment(&events, &mut reading)).map(|()| folder.join(PHYPHOX))
        }
        _ => None,
    };
    reading.clock = if metadata.is_some() { Clock::Utc } else { reading.clock };
    reading.also_read.extend(metadata);
    reading
}

fn place_media(file: &InputFile, reading: &mut Reading) -> Option<PathBuf> {
    let millis = |text: &str| {
        Delta::from_decimal(text.as_bytes(), Delta::millis(1))
            .filter(|&since| crate::read::is_wall_time(Time::ZERO + since))
    };
    let (folder, stem) = (folder_of(&file.path), file.path.file_stem()?.to_str()?);
    let root = if folder.ends_with("Camera") {
        folder_of(folder)
    } else {
        Some(folder).filter(|_| stem.starts_with("Microphone"))?
    };
    let metadata = sensor_logger(root)?;
    let start = millis(stem).or_else(|| {
        let column = metadata[0].iter().position(|name| name == "recording epoch time")?;
        let start = millis(metadata.get(1)?.get(column)?)?;
        reading.note(
            FindingKind::Guess,
            "it is placed at the start of the recording, as the app gives no time for its first sample",
        );
        Some(start)
    })?;
    reading.streams = reading.streams.iter().map(|stream| join::moved(stream, start)).collect();
    Some(root.join(SENSOR_LOGGER))
}

/// Experiment time stands still in a pause, so each start has an offset of its own.
fn place_experiment(events: &[Vec<String>], reading: &mut Reading) -> Option<()> {
    let seconds = |row: &[String], column: usize| Delta::from_decimal(row.get(column)?.as_bytes(), Delta::SECOND);
    let start = |row: &Vec<String>| {
        seconds(row, 1)
            .zip(seconds(row, 2))
            .filter(|_| row[0] == "start")
            .map(|(own, wall)| (Time::ZERO + own, wall - own))
    };
    let starts: Vec<(Time, Delta)> = events.iter().filter_map(start).collect();
    let (&(_, first), stream) = (starts.first()?, &reading.streams[0]);
    let mut placed = join::moved(stream, first);
    if starts.len() > 1 {
        let offset = |time: Time| {
            starts[..starts.partition_point(|(start, _)| *start <= time).max(1)]
                .last()
                .map_or(first, |(_, offset)| *offset)
        };
        let times = stream.times().map(|time| time + offset(time)).collect();
        let timing = if stream.timing.rate_hz().is_some() {
            inspect::stamped(times, &Hints::default())
        } else {
            inspect::irregular(times)
        };
        placed =
            SourceStream::new(stream.content.clone(), Arc::new(timing), Store::Memory).with_findings_of(stream, offset);
        let pauses = if starts.len() == 2 { "once".to_owned() } else { format!("{} times", starts.len() - 1) };
        reading.note(FindingKind::Guess, format!("the experiment was paused {pauses}, and each pause is a gap"));
    }
    reading.streams = vec![placed];
    Some(())
}

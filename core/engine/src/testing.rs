//! Small recordings for the engine's tests.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use hyperframes_formats::{ImportChoices, Job};
use hyperframes_model::{Delta, Span, Time};

use crate::recording::Request;
use crate::review::{Clip, Decision, Snapshot};

const EPOCH_MS: i64 = 1_766_000_000_000;

/// Writes a 100 Hz log with the rows of these numbers.
pub fn write_log(path: &Path, rows: impl IntoIterator<Item = i64>) {
    let mut text = "time_ms,x\n".to_owned();
    for row in rows {
        writeln!(text, "{},{}", EPOCH_MS + 10 * row, row * row % 97).unwrap();
    }
    std::fs::write(path, text).unwrap();
}

/// A folder with ten seconds of `imu.csv`, which lacks the five rows from 4 s.
pub fn folder_with_gap() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_log(&folder.path().join("imu.csv"), (0..400).chain(405..1000));
    folder
}

pub fn open(input: impl Into<PathBuf>) -> Snapshot {
    Snapshot::open(Request::new(vec![input.into()], ImportChoices::default()), &Job::default()).unwrap()
}

pub fn at(millis: i64) -> Time {
    Time::ZERO + Delta::millis(millis)
}

pub fn span(start_ms: i64, end_ms: i64) -> Span {
    Span::new(at(start_ms), at(end_ms))
}

pub fn clip(start_ms: i64, end_ms: i64, decision: Decision) -> Clip {
    Clip { span: span(start_ms, end_ms), decision, ..Clip::default() }
}

/// Adds segments that are tied to the first source.
pub fn mark(snapshot: &mut Snapshot, clips: Vec<Clip>) -> usize {
    let recording = &snapshot.recording;
    snapshot.project.review.add_segments(recording, &recording.sources()[0].file.identity, clips)
}

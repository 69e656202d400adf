//! The formats of devices and loggers, one module each.

mod dji;
mod gcsv;
pub(super) mod gpmf;
mod gpx;
pub(super) mod lerobot;
mod nmea;
pub(super) mod oxts;
pub(super) mod phone;
mod picture_lists;
pub(crate) mod pictures;
pub(super) mod subtitles;

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use hyperframes_model::{Delta, Finding, FindingKind, StreamKind, Time};
use regex_lite::Regex;

use super::{Input, ReadError, Reader, Reading, instant, mcap, own_output, table};

const READERS: &[(&[&str], Reader)] = &[
    (&["mcap"], mcap::read),
    (&["gpx"], gpx::read),
    (&["nmea", "nma"], nmea::read),
    (&["gcsv"], gcsv::read),
    (subtitles::EXTENSIONS, subtitles::read),
];

static DATE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ tT.]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:[-_.,]?(\d{3,9}))?")
});

pub(super) fn extensions() -> impl Iterator<Item = &'static str> {
    READERS.iter().flat_map(|(extensions, _)| extensions.iter().copied())
}

pub(super) fn has_reader(extension: &str) -> bool {
    extensions().any(|own| own == extension)
}

pub(super) fn read(input: &Input<'_>) -> Result<Reading, ReadError> {
    let extension = input.file.extension();
    let reader = READERS.iter().find(|(own, _)| own.contains(&&*extension));
    reader.ok_or(ReadError::Table(table::TableError::NoTable))?.1(input)
}

/// The files of a folder that are each one frame, in order: its pictures, or KITTI's samples.
pub(super) fn frame_files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files: Vec<_> = entries.filter(|path| pictures::is_picture(path) || oxts::is_sample(path)).collect();
    own_output::remove_stills(&mut files, PathBuf::as_path);
    files.sort();
    files
}

/// A table, or a device's format that goes by a table's extension. See [`table::read`] for `other_length`.
pub(super) fn table(input: &Input<'_>, other_length: Option<Delta>) -> Result<Reading, ReadError> {
    if input.file.is_plain {
        return Ok(table::read(input, other_length)?);
    }
    phone::refuse_metadata(input.file)?;
    let head = table::head(&input.file.path).unwrap_or_default();
    if nmea::is_nmea(&head) {
        return nmea::read(input);
    }
    if gcsv::is_gcsv(&head) {
        return gcsv::read(input);
    }
    let reading = table::read(input, other_length)?;
    if oxts::is_list(&input.file.path) { oxts::read(input, reading) } else { picture_lists::of_list(input, reading) }
}

#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
pub(in crate::read) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The note for a receiver's rows that have no position.
pub(in crate::read) fn invalid_fixes(count: usize) -> Option<Finding> {
    let message = format!("{} without a valid fix; their positions are holes", StreamKind::Sensor.counted(count));
    (count > 0).then(|| Finding::new(FindingKind::EmptyCells, message).counting(count))
}

fn as_utc(time: jiff::civil::DateTime) -> Option<Time> {
    instant(jiff::tz::Offset::UTC.to_timestamp(time).ok()?)
}

/// As in `20250131_142500`, taken as UTC. `with_fraction` takes the digits that follow for parts of a second.
fn date_and_time(name: &str, with_fraction: bool) -> Option<Time> {
    let found = DATE.captures(name)?;
    let fraction = found.get(7).filter(|_| with_fraction).map_or("0", |digits| digits.as_str());
    as_utc(
        format!("{}-{}-{}T{}:{}:{}.{fraction}", &found[1], &found[2], &found[3], &found[4], &found[5], &found[6])
            .parse()
            .ok()?,
    )
}

/// To the second, as a dashcam's counter may follow.
pub(super) fn date_in_name(name: &str) -> Option<Time> {
    date_and_time(name, false)
}

/// `name` below `folder`; `None` if it would lead outside.
fn within(folder: &Path, name: &str) -> Option<PathBuf> {
    let name = PathBuf::from(name.replace('\\', "/"));
    let parts = name.components().filter(|part| *part != Component::CurDir);
    parts.clone().all(|part| matches!(part, Component::Normal(_))).then(|| folder.components().chain(parts).collect())
}

/// Its folder, by a path that is never empty.
fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

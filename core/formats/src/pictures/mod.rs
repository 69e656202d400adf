//! Image files as a video: timed by their names or by a rate, unless a list gives their times.

mod cut;
pub(crate) mod lists;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use hyperframes_media::{CodecParams, FetchPacket, PacketSource, Track, VideoTrack};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Time};
use regex_lite::{Captures, Regex};

use crate::file_bytes::first_bytes;
use crate::table::Table;
use crate::{
    FileKind, Format, Input, InputFile, ReadError, Sink, SourceStream, Store, TimeUnit, extension_of, own_output,
    pattern, stem, triage,
};

/// Fewer in a folder are photos, unless a list names them.
const MIN_PICTURES: usize = 3;
const EXTENSIONS: &[&str] = &["png", "jpg", "jpeg", "bmp", "tif", "tiff", "webp", "pgm", "ppm"];
const LONGEST_INTERVAL: Delta = Delta::seconds(10);
const MAX_FILE_BYTES: u64 = 1 << 30;

/// If the names fall into more groups than this, they differ in something other than the camera.
const MAX_CAMERAS: usize = 12;

pub(crate) type Timed = Vec<(Time, PathBuf)>;

static COUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"([A-Za-z]?)(\d+)"));
/// Seconds and nanoseconds, as ROS has them.
static PAIR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d{10})[-_](\d{9})"));
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d+(?:\.\d+)?"));

pub(crate) struct Pictures;

impl Format for Pictures {
    fn name(&self) -> &'static str {
        "pictures"
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let is_folder = !is_picture(&file.path) && crate::real_path(&file.path).is_ok_and(|path| path.is_dir());
        is_folder.then_some(FileKind::Folder)
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }

    fn amend(&self, input: &Input<'_>, sink: &mut Sink, outcome: Result<(), ReadError>) -> Result<(), ReadError> {
        outcome.and_then(|()| lists::of_list(input, sink))
    }

    fn frames_in(&self, folder: &Path) -> Vec<PathBuf> {
        in_folder(folder).unwrap_or_default()
    }

    /// A folder stands for its pictures, unless it has so few that they are photos.
    fn collapse_frames(&self, files: &mut Vec<(PathBuf, usize)>) {
        let mut by_folder: BTreeMap<(PathBuf, usize), Vec<_>> = BTreeMap::new();
        for (path, depth) in files.extract_if(.., |(path, _)| is_picture(path)) {
            by_folder.entry((path.parent().unwrap_or(&path).to_owned(), depth - 1)).or_default().push((path, depth));
        }
        for (folder, mut pictures) in by_folder {
            own_output::remove_stills(&mut pictures, |(path, _)| path);
            files.extend(if pictures.len() >= MIN_PICTURES { vec![folder] } else { pictures });
        }
    }
}

pub(crate) fn is_picture(path: &Path) -> bool {
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|own| extension.eq_ignore_ascii_case(own)))
}

/// The longest number in its name, at best one that is not part of a word.
pub(crate) fn number_of(path: &Path) -> Option<usize> {
    COUNT.captures_iter(&stem(path)).max_by_key(|found| (found[2].len(), found[1].is_empty()))?[2].parse().ok()
}

/// The words of its name, with the digit that ends one such as `cam0` beside another number.
fn camera_of(path: &Path) -> String {
    let stem = stem(path);
    let has_others = COUNT.find_iter(&stem).count() > 1;
    let words = COUNT.replace_all(&stem, |found: &Captures<'_>| {
        if has_others && !found[1].is_empty() && found[2].len() == 1 {
            found[0].to_owned()
        } else {
            found[1].to_owned()
        }
    });
    words.trim_matches(|letter: char| !letter.is_alphanumeric()).to_owned()
}

/// One for each camera that the names tell of, and each format.
fn videos(pictures: Timed) -> Result<Vec<SourceStream>, ReadError> {
    let mut cameras: BTreeMap<String, Timed> = BTreeMap::new();
    let is_mixed = pictures.iter().any(|(_, path)| extension_of(path) != extension_of(&pictures[0].1));
    for picture in &pictures {
        let name = if is_mixed {
            format!("{} {}", camera_of(&picture.1), extension_of(&picture.1))
        } else {
            camera_of(&picture.1)
        };
        cameras.entry(name.trim().to_owned()).or_default().push(picture.clone());
    }
    if !(2..=MAX_CAMERAS).contains(&cameras.len()) {
        return Ok(vec![video(pictures)?]);
    }
    cameras
        .into_iter()
        .map(|(name, own)| Ok(SourceStream { name: Some(name).filter(|name| !name.is_empty()), ..video(own)? }))
        .collect()
}

/// In the order of their numbers.
pub(crate) fn in_folder(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_visible = |path: &PathBuf| is_picture(path) && !stem(path).starts_with('.');
    let mut paths: Vec<PathBuf> = folder.read_dir()?.flatten().map(|entry| entry.path()).filter(is_visible).collect();
    own_output::remove_stills(&mut paths, PathBuf::as_path);
    paths.sort_by_cached_key(|path| (number_of(path), path.clone()));
    Ok(paths)
}

/// A file for each frame.
#[derive(Debug)]
struct Files(Vec<PathBuf>);

fn start_of(path: &Path, max_bytes: u64) -> Option<Vec<u8>> {
    if path.is_file() { first_bytes(path, max_bytes).ok() } else { None }
}

impl PacketSource for Files {
    fn open(self: Arc<Self>) -> FetchPacket {
        Box::new(move |number| start_of(self.0.get(number)?, MAX_FILE_BYTES))
    }
}

pub(crate) fn video(mut pictures: Timed) -> Result<SourceStream, ReadError> {
    pictures.sort();
    let coding = pictures.iter().take(100).find_map(|(_, path)| CodecParams::of_image(&start_of(path, 16)?));
    let coding = coding.ok_or_else(|| ReadError::Unfit("its pictures are no images, or are damaged".to_owned()))?;
    let size = |path: &Path| path.metadata().map_or(0, |metadata| u32::try_from(metadata.len()).unwrap_or(u32::MAX));
    let frames: Vec<_> = pictures.iter().map(|(time, path)| (*time, size(path), true)).collect();
    let files = Arc::new(Files(pictures.into_iter().map(|(_, path)| path).collect()));
    let track = VideoTrack::supplied(Arc::<Files>::clone(&files), coding, &frames, None)?;
    Ok(SourceStream::of_track(Track::Video(Arc::new(track)), Store::Native(files)))
}

/// A date, a Unix time in any unit, or a count so long that it is the nanoseconds since a boot.
fn time_in_name(name: &str, unit: Option<TimeUnit>) -> Option<(Time, Clock)> {
    let name = &*PAIR.replace(name, "$1.$2");
    let number = NUMBER.find_iter(name).map(|found| found.as_str()).max_by_key(|number| number.len())?;
    let digits = number.find('.').unwrap_or(number.len());
    let read = |unit: TimeUnit| Delta::from_decimal(number.as_bytes(), unit.length()).map(|since| Time::ZERO + since);

    let units = unit.map_or(TimeUnit::ALL[..4].to_vec(), |unit| vec![unit]);
    let as_date = crate::date_and_time(name, true)
        .filter(|_| unit.is_none() && !(name.starts_with(number) && [16, 19].contains(&digits)));
    let as_unix =
        || units.into_iter().filter_map(read).find(|&time| crate::is_wall_time(time)).map(|time| (time, Clock::Utc));
    let as_count = || {
        read(unit.or((digits >= 11 && !number.starts_with('0')).then_some(TimeUnit::Nanoseconds))?)
            .map(|time| (time, Clock::Own))
    };
    as_date.map(|time| (time, Clock::LocalDate)).or_else(as_unix).or_else(as_count)
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let all = in_folder(&input.file.path)?;
    let timed: Vec<_> = all
        .iter()
        .filter_map(|path| Some((time_in_name(&stem(path), input.options.time_unit)?, path.clone())))
        .collect();
    if let Some(&((_, clock), _)) = timed.first().filter(|_| timed.len() * 2 > all.len()) {
        let pictures: Vec<_> =
            timed.into_iter().filter(|((_, own), _)| *own == clock).map(|((time, _), path)| (time, path)).collect();
        sink.clock = clock;
        sink.streams = videos(pictures)?;
        if sink.streams.iter().any(|stream| stream.times().zip(stream.times().skip(1)).any(|(a, b)| a == b)) {
            sink.note(
                FindingKind::Guess,
                "the names give some pictures one time, so those are in the order of their names",
            );
        }
        if clock == Clock::Own && input.options.time_unit.is_none() {
            sink.note(FindingKind::Guess, "the numbers in its pictures' names are read as nanoseconds");
        }
    } else if let Some(rate) = input.options.rate {
        let first = all.iter().find_map(|path| number_of(path));
        let at = |path: &PathBuf| {
            Some((Time::ZERO + Delta::from_seconds_f64((number_of(path)? - first?) as f64 / rate.hz()), path.clone()))
        };
        sink.table = Some(Arc::new(Table::of_options(input.options)));
        sink.streams = videos(all.iter().filter_map(at).collect())?;
    } else {
        let cause = format!(
            "its {} pictures have no times, in their names or in a list; a rate (--rate) would time them by their numbers",
            all.len()
        );
        let may_be_frames = all.len() >= triage::MIN_FRAMES && !triage::is_named_as_settings(&input.file.path);
        let is_fault = may_be_frames && !input.file.is_named_by_user;
        return Err(if is_fault { ReadError::Unread(cause) } else { ReadError::NoData(cause) });
    }
    // Snapshots that lie about would stretch the timeline over days.
    let is_sequence = |stream: &SourceStream| {
        stream.timing.span().length().scaled(1, stream.timing.len()) < LONGEST_INTERVAL
            || stream.timing.rate_hz().is_some() && stream.timing.len() >= 10
    };
    if !input.file.is_named_by_user && !sink.streams.iter().any(is_sequence) {
        return Err(ReadError::NoData(format!(
            "its {} pictures look like single photos; the folder opens if it is named",
            all.len()
        )));
    }
    if input.options.time_unit.is_some() {
        sink.table = Some(Arc::new(Table::of_options(input.options)));
    }
    if let left_out @ 1.. = all.len() - sink.streams.iter().map(|stream| stream.timing.len()).sum::<usize>() {
        sink.note(
            if left_out >= triage::MIN_FRAMES { FindingKind::Unread } else { FindingKind::Skipped },
            format!("{left_out} of its pictures are not named like the others, and are left out"),
        );
    }
    Ok(())
}

//! Robot episodes in HDF5, as ALOHA and robomimic write them: a stream for each array of numbers or pictures.

mod arrays;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hdf5_reader::{Hdf5File, OpenOptions};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Gap, Time};

use self::arrays::{Array, Content, Contents};
use crate::bytes::Scalar;
use crate::file_bytes::MAX_PIECE_BYTES;
use crate::table::{self, Preview, Schedule, Table, TableBuilder, TableError, is_time_name};
use crate::{Cancelled, Format, Input, MAX_STREAMS, ReadError, Sink, TimeUnit, listed, pictures, triage};

/// Of all arrays together. One that was never written takes no room in its file.
const MAX_UNPACKED_BYTES: u64 = 64 << 30;
const MAX_ROWS: usize = 50_000_000;

pub(crate) struct Hdf5;

#[expect(clippy::needless_pass_by_value, reason = "it is given to map_err")]
fn unfit(error: hdf5_reader::error::Error) -> ReadError {
    ReadError::Unfit(format!("it cannot be read as HDF5 ({error})"))
}

fn is_times(array: &Array) -> bool {
    matches!(array.content, Content::Numbers(_, 1)) && array.name.rsplit('/').next().is_some_and(is_time_name)
}

/// The name or a Unix time shows the unit. Other floats are seconds, if their steps are fractions.
fn times_of(array: &Array, unit: Option<TimeUnit>) -> Result<Vec<Time>, ReadError> {
    let Content::Numbers(scalar, _) = array.content else { return Ok(Vec::new()) };
    let bytes = array.dataset.read_native_bytes().map_err(unfit)?;
    let time = |bytes: &[u8], unit: Delta| {
        let text = match scalar {
            Scalar::Float(_) => scalar.read(bytes, false)?.to_string(),
            _ => scalar.whole(bytes, false)?.to_string(),
        };
        Some(Time::ZERO + Delta::from_decimal(text.as_bytes(), unit)?)
    };
    let of_unix = || TimeUnit::ALL[..4].iter().find(|own| time(&bytes, own.length()).is_some_and(crate::is_wall_time));
    let of_name = || table::words(&array.name).last().and_then(|word| TimeUnit::from_word(word));
    let [first, second] = [0, 1].map(|row| scalar.read(&bytes[row * scalar.bytes()..], false).unwrap_or(f64::NAN));
    let is_in_seconds = matches!(scalar, Scalar::Float(_)) && second - first < 1.0;
    let unit = unit.or_else(of_name).or_else(|| of_unix().copied()).or(is_in_seconds.then_some(TimeUnit::Seconds));
    let times = unit.and_then(|unit| bytes.chunks_exact(scalar.bytes()).map(|own| time(own, unit.length())).collect());
    let cause = || format!("{} holds no times of a known unit; give that (--time-unit) or a rate (--rate)", array.name);
    Ok(times.ok_or_else(|| TableError::Unclear(cause()))?)
}

/// Writes each picture to a file in the cache, from where they are shown and exported as any pictures are.
fn unpack_pictures(input: &Input<'_>, array: &Array) -> Result<Option<Vec<PathBuf>>, ReadError> {
    let (extension, head) = match array.content {
        Content::Pixels([height, width, 1]) => ("pgm", format!("P5 {width} {height} 255\n")),
        Content::Pixels([height, width, _]) => ("ppm", format!("P6 {width} {height} 255\n")),
        _ => match array.row(0).map_err(unfit)?[..] {
            [0xFF, 0xD8, ..] => ("jpg", String::new()),
            [0x89, b'P', ..] => ("png", String::new()),
            _ => return Ok(None),
        },
    };
    let path_in = |folder: &Path, row: usize| folder.join(format!("{}-{row:06}.{extension}", array.dataset.address()));
    let folder = table::converted_part(&input.file.path, array.dataset.address(), |folder| {
        for row in 0..array.rows {
            let mut bytes = array.row(row).map_err(unfit)?;
            bytes.truncate(bytes.iter().rposition(|&byte| byte != 0 || !head.is_empty()).map_or(0, |last| last + 1));
            fs::write(path_in(folder, row), [head.as_bytes(), &bytes].concat())?;
            if !(input.progress)(0.0) {
                return Err(Cancelled.into());
            }
        }
        Ok(())
    })?;
    Ok(Some((0..array.rows).map(|row| path_in(&folder, row)).collect()))
}

#[derive(Default)]
struct Streams {
    sensors: BTreeMap<String, TableBuilder>,
    cameras: BTreeMap<String, pictures::Timed>,
    unread: BTreeSet<String>,
    /// One period after the last frame so far.
    end: Option<Time>,
}

impl Streams {
    fn add(&mut self, input: &Input<'_>, array: &Array, times: &[Time]) -> Result<(), ReadError> {
        if let Content::Numbers(scalar, width) = array.content {
            let last = array.name.rsplit('/').next().unwrap_or_default();
            let names: Vec<_> =
                (0..width).map(|at| if width == 1 { last.to_owned() } else { format!("{last}.{at}") }).collect();
            let (rows, bytes) =
                (self.sensors.entry(array.name.clone()).or_default(), array.dataset.read_native_bytes());
            for (&time, row) in times.iter().zip(bytes.map_err(unfit)?.chunks_exact(width * scalar.bytes())) {
                rows.begin_row(time, rows.times().len() + 1);
                for (name, value) in names.iter().zip(row.chunks_exact(scalar.bytes())) {
                    rows.set(name, scalar.read(value, false).unwrap_or(f64::NAN));
                }
            }
        } else if array.content != Content::Other
            && let Some(paths) = unpack_pictures(input, array)?
        {
            self.cameras.entry(array.name.clone()).or_default().extend(times.iter().copied().zip(paths));
        } else {
            self.unread.insert(array.name.clone());
        }
        Ok(())
    }

    /// Gives its start. An episode whose times begin anew follows the one before.
    fn add_episode(&mut self, input: &Input<'_>, arrays: &[Array], rate_hz: Option<f64>) -> Result<Time, ReadError> {
        let mut lists = Vec::new();
        for list in arrays.iter().filter(|array| is_times(array) && input.options.rate.is_none()) {
            lists.push((&list.name, times_of(list, input.options.time_unit)?));
        }
        let first = lists.iter().filter_map(|(_, times)| times.first().copied()).min().unwrap_or_default();
        let shift = self.end.map_or(Delta::ZERO, |end| (end - first).max(Delta::ZERO));
        for array in arrays.iter().filter(|array| !is_times(array) || input.options.rate.is_some()) {
            let shared = |name: &str| name.bytes().zip(array.name.bytes()).take_while(|(a, b)| a == b).count();
            let own = lists.iter().filter(|(_, times)| times.len() == array.rows).max_by_key(|(name, _)| shared(name));
            let times: Vec<Time> = match (own, rate_hz.filter(|_| lists.is_empty())) {
                (Some((_, times)), _) => times.iter().map(|&time| time + shift).collect(),
                (None, Some(rate_hz)) => {
                    (0..array.rows).map(|row| first + shift + Delta::from_seconds_f64(row as f64 / rate_hz)).collect()
                }
                (None, None) if lists.is_empty() => return Err(TableError::NoTime { is_long: true }.into()),
                (None, None) => {
                    if array.rows >= triage::MIN_RECORDS {
                        self.unread.insert(array.name.clone());
                    }
                    continue;
                }
            };
            let last = times[array.rows - 1];
            self.end = self.end.max(Some(last + (last - times[0]).scaled(1, array.rows - 1)));
            self.add(input, array, &times)?;
        }
        Ok(first + shift)
    }
}

fn contents_of(path: &Path) -> Result<Contents, ReadError> {
    let file = Hdf5File::open_with_options(path, OpenOptions::default().with_max_read_bytes(MAX_PIECE_BYTES));
    let mut contents = Contents::default();
    file.and_then(|file| contents.add(&file.root_group()?, None, "", 0)).map_err(unfit)?;
    // A short array beside long ones is a calibration.
    for arrays in contents.episodes.values_mut() {
        let longest = arrays.iter().map(|array| array.rows).max().unwrap_or(0);
        arrays.retain(|array| array.rows >= triage::MIN_RECORDS || 2 * array.rows > longest);
    }
    let arrays = || contents.episodes.values().flatten();
    let sizes = arrays().map(|array| array.dataset.shape().iter().fold(1_u64, |all, &size| all.saturating_mul(size)));
    let names: BTreeSet<&String> = arrays().map(|array| &array.name).collect();
    if sizes.fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES || arrays().any(|array| array.rows > MAX_ROWS) {
        return Err(ReadError::Unfit(format!("its arrays are over the limits of 64 GB and {MAX_ROWS} rows")));
    }
    if names.len() > MAX_STREAMS {
        return Err(ReadError::Unfit(format!("it has more than {MAX_STREAMS} arrays, which is the limit")));
    }
    Ok(contents)
}

impl Format for Hdf5 {
    fn name(&self) -> &'static str {
        "HDF5"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["hdf5", "h5"]
    }

    /// It has no rows to show, but a rate may time it.
    fn preview(&self, _: &Path) -> Option<Preview> {
        Some(Preview::default())
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        if !input.file.is_named_by_user && triage::is_named_as_settings(&input.file.path) {
            return Err(ReadError::NoData("it is named as settings or a calibration".to_owned()));
        }
        let Contents { mut episodes, rate_hz, .. } = contents_of(&input.file.path)?;
        let rate_hz = input.options.rate.map(crate::Rate::hz).or(rate_hz);
        let (mut streams, mut starts) = (Streams::default(), TableBuilder::default());
        // Nothing says where the arrays outside the episodes belong among those.
        if episodes.len() > 1 {
            let outside = episodes.remove(&None).into_iter().flatten();
            let is_data = |array: &Array| array.content != Content::Other && array.rows >= triage::MIN_RECORDS;
            streams.unread.extend(outside.filter(is_data).map(|array| array.name));
        }
        for (episode, arrays) in &episodes {
            let start = streams.add_episode(input, arrays, rate_hz)?;
            if let Some((path, number)) = episode {
                starts.push_event(start, format!("episode {path}{number}"));
            }
        }
        let mut all = Vec::new();
        for (name, pictures) in streams.cameras {
            all.push(pictures::video(pictures)?.named(name));
        }
        for (name, rows) in streams.sensors {
            all.extend(rows.repaired().finish("HDF5", Schedule::Measured).map(|stream| stream.named(name)));
        }
        let is_between_episodes =
            |gap: &Gap| starts.times().iter().any(|start| gap.span.start < start && start <= gap.span.end);
        sink.streams.extend(all.iter().map(|stream| stream.keeping_gaps(|gap| !is_between_episodes(gap))));
        if episodes.len() > 1 {
            sink.streams.extend(starts.finish("HDF5", Schedule::Irregular).map(|stream| stream.named("episodes")));
            sink.note(FindingKind::Guess, format!("its {} episodes are laid one after the other", episodes.len()));
        }
        if !streams.unread.is_empty() {
            let names = listed(streams.unread.into_iter());
            sink.note(
                FindingKind::Unread,
                format!("arrays without times, outside its episodes or of another kind are not read: {names}"),
            );
        }
        sink.clock = streams.end.map_or(Clock::Own, crate::clock_of);
        sink.table = Some(Arc::new(Table::of_options(input.options)));
        Ok(())
    }
}

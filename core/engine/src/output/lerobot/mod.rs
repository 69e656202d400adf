//! Segments as the episodes of one LeRobot dataset, version 3.0.
//!
//! The format has no way to say that a value is missing, so a segment that lacks one is refused.

mod features;
mod files;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_array::{ArrayRef, Float32Array, Float64Array};
use hyperframes_formats::{Cancelled, Job};
use hyperframes_media::write::{Movie, MovieParams, MoviePurpose};
use hyperframes_model::{Delta, FindingKind, Span, StreamKind, Time};
use tempfile::TempDir;

use self::features::{Feature, INDICES, Kind};
use self::files::{Distributions, Episode, Meta};
use super::film::{self, Film};
use super::statistics::Distribution;
use super::{WriteError, draft_folder_beside, publish_folder};
use crate::recording::{Recording, StreamRef};
use crate::review::Clip;

/// So many pixels of each picture go into its camera's statistics.
const SAMPLED_PIXELS: usize = 500;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    /// By default that of the first camera, or else of the first sensor that has one.
    pub fps: Option<u16>,
    /// Keys, each with the stream that gets it.
    pub features: Vec<(String, String)>,
    /// Whether an earlier dataset in the folder is replaced.
    pub overwrites: bool,
}

/// What a dataset holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Written {
    pub episodes: usize,
    pub rows: usize,
    pub fps: u16,
    /// The streams that are no part of it.
    pub left_out: Vec<String>,
    /// How many recordings of a queue gave nothing, as nobody has decided on them.
    pub undecided: usize,
}

/// The folder appears at [`Self::finish`], or not at all.
pub struct Writer {
    out: PathBuf,
    draft: TempDir,
    options: Options,
    robot: Option<String>,
    features: Vec<Feature>,
    episodes: Vec<Episode>,
    tasks: Vec<String>,
    distributions: Distributions,
    written: Written,
}

/// The rows of one episode, as they are taken from a recording.
struct Rows<'a> {
    span: Span,
    times: Vec<Time>,
    /// Of this episode alone.
    distributions: Distributions,
    job: &'a Job,
}

fn lacking(each: StreamRef<'_>, time: Time, what: &str) -> WriteError {
    let advice =
        "an episode cannot have holes, so keep spans without them (--clean), or leave the stream out (--exclude)";
    WriteError::of(&each.source.file.path, format!("{} has no {what} at {time}; {advice}", each.stream.id()))
}

/// A recording's own events of that name, as a dataset's episode has them.
fn task_at(recording: &Recording, time: Time) -> Option<String> {
    let each = recording.streams().find(|each| each.short_name == "task" && each.stream.kind() == StreamKind::Event)?;
    // Stamps in single precision may lie just after their row's time.
    each.content.table()?.labels.get(each.stream.frame_at(time + Delta::millis(1)).unwrap_or(0))
}

#[expect(clippy::cast_possible_truncation, reason = "the format's usual type is single precision")]
fn floats(values: Vec<f64>, is_double: bool) -> ArrayRef {
    if is_double {
        Arc::new(Float64Array::from(values))
    } else {
        Arc::new(Float32Array::from_iter_values(values.into_iter().map(|value| value as f32)))
    }
}

impl Writer {
    pub fn create(out: &Path, options: Options) -> Result<Self, WriteError> {
        let failed = |error| WriteError::of(out, hyperframes_formats::io_message(&error));
        if out.exists() && out.read_dir().map_err(failed)?.next().is_some() {
            let is_own = |entry: fs::DirEntry| ["meta", "data", "videos"].iter().any(|own| entry.file_name() == *own);
            if !out.join("meta/info.json").is_file() || !out.read_dir().map_err(failed)?.flatten().all(is_own) {
                return Err(WriteError::of(out, "it holds other files than a dataset, so it is left alone"));
            } else if !options.overwrites {
                return Err(WriteError::of(out, "a dataset is there already, and is kept; --overwrite replaces it"));
            }
        }
        let (absolute, draft) = draft_folder_beside(out).map_err(failed)?;
        Ok(Self {
            out: absolute,
            draft,
            options,
            robot: None,
            features: Vec::new(),
            episodes: Vec::new(),
            tasks: Vec::new(),
            distributions: Distributions::new(),
            written: Written::default(),
        })
    }

    /// An episode for each clip. Its task is its label, or else the recording's own task, or else the recording's name.
    pub fn add(&mut self, recording: &Recording, clips: &[Clip], job: &Job) -> Result<(), WriteError> {
        if recording.holds(&self.out) {
            return Err(WriteError::of(&self.out, "it holds one of the inputs, which are never written to"));
        }
        let unread = recording.findings().iter().find(|each| each.finding.kind == FindingKind::Unreadable);
        if let Some(unread) = unread.filter(|_| recording.choices().streams.only.is_empty()) {
            let advice = "mend it, or name the streams that the episodes should have (--stream)";
            return Err(WriteError::Failed(format!("{}; {advice}", unread.finding.message)));
        }
        let (features, streams): (Vec<_>, Vec<_>) =
            features::of(recording, &self.options.features)?.into_iter().unzip();
        let periodic =
            streams.iter().filter_map(|each| Some((*each, each.stream.period_at(each.stream.span().start)?)));
        let lead = periodic.min_by_key(|(each, _)| each.index);
        if self.features.is_empty() {
            let own = lead
                .and_then(|(_, period)| u16::try_from((Delta::SECOND + period.scaled(1, 2)).whole_steps(period)).ok());
            let fps = self.options.fps.or(own).filter(|&fps| fps > 0);
            self.written.fps =
                fps.ok_or_else(|| WriteError::Failed(format!("{} has no rate; give --fps", recording.name())))?;
            self.features.clone_from(&features);
            self.robot = files::robot_of(streams[0].source);
        }
        let unshared = |own: &[Feature], other: &[Feature]| {
            own.iter().find(|own| !other.iter().any(|other| own.takes(other))).cloned()
        };
        if let Some(Feature { key, .. }) = unshared(&self.features, &features).or(unshared(&features, &self.features)) {
            let cause = format!(
                "{key} is not as in the first recording; every episode needs the same streams, sizes and channels"
            );
            return Err(WriteError::Failed(format!("{}: {cause}", recording.name())));
        }
        let is_left_out =
            |each: &StreamRef<'_>| each.short_name != "task" && streams.iter().all(|own| own.index != each.index);
        self.written.left_out.extend(recording.streams().filter(is_left_out).map(|each| each.short_name.to_owned()));
        for (place, clip) in clips.iter().enumerate() {
            let job = &job.part(place as f64 / clips.len() as f64, 1.0 / clips.len() as f64);
            let times = film::times(lead.map_or(streams[0], |(each, _)| each), clip.span, (self.written.fps.into(), 1))
                .collect();
            self.add_episode(
                recording,
                &streams,
                &clip.label,
                Rows { span: clip.span, times, distributions: Distributions::new(), job },
            )?;
        }
        Ok(())
    }

    /// Counts `values`, which go through so many `channels` in turn.
    fn count(&mut self, rows: &mut Rows<'_>, key: &str, channels: usize, values: &[f64]) {
        for all in [&mut self.distributions, &mut rows.distributions] {
            let own = all.entry(key.to_owned()).or_insert_with(|| vec![Distribution::default(); channels]);
            values.iter().enumerate().for_each(|(place, &value)| own[place % channels].add(value));
        }
    }

    fn add_camera(&mut self, rows: &mut Rows<'_>, key: &str, each: StreamRef<'_>) -> Result<(), WriteError> {
        let frames = rows
            .times
            .iter()
            .map(|&time| film::frame_within(each, time, rows.span).ok_or_else(|| lacking(each, time, "picture")));
        let frames = frames.collect::<Result<Vec<_>, _>>()?;
        let mut film = Film::open(each)?;
        let path = self.draft.path().join(files::path_of(&format!("videos/{key}"), self.episodes.len(), "mp4"));
        fs::create_dir_all(path.with_file_name("")).map_err(|error| WriteError::of(&self.out, error))?;
        let params = MovieParams {
            size: film.size,
            rate: (self.written.fps, 1),
            has_sound: false,
            purpose: MoviePurpose::Camera,
        };
        let mut movie = Movie::create(&path, params).map_err(|error| WriteError::of(&self.out, error))?;
        for (row, &frame) in frames.iter().enumerate() {
            if !rows.job.report_progress(row as f64 / frames.len() as f64) {
                return Err(Cancelled.into());
            }
            let picture = film.picture(frame)?;
            let pixels = picture.rgba.as_chunks::<4>().0;
            // Each picture begins at another pixel, so that no column is favoured.
            let step = pixels.len().div_ceil(SAMPLED_PIXELS) | 1;
            let colours = pixels.iter().skip(row % step).step_by(step).flat_map(|pixel| &pixel[..3]);
            self.count(rows, key, 3, &colours.map(|&level| f64::from(level) / 255.0).collect::<Vec<_>>());
            movie.add(picture, &[]).map_err(|error| WriteError::of(&self.out, error))?;
        }
        movie.finish().map_err(|error| WriteError::of(&self.out, error))
    }

    /// Row by row, the value of each channel.
    fn numbers(rows: &Rows<'_>, each: StreamRef<'_>) -> Result<Vec<f64>, WriteError> {
        let mut values = Vec::new();
        for &time in &rows.times {
            let frame = film::frame_within(each, time, rows.span).ok_or_else(|| lacking(each, time, "frame"))?;
            for channel in each.content.table().into_iter().flat_map(|table| &table.channels) {
                let value = Some(channel.values.at(frame)).filter(|value| value.is_finite());
                values.push(value.ok_or_else(|| lacking(each, time, &format!("value of {}", channel.name)))?);
            }
        }
        Ok(values)
    }

    fn add_episode(
        &mut self,
        recording: &Recording,
        streams: &[StreamRef<'_>],
        label: &str,
        mut rows: Rows<'_>,
    ) -> Result<(), WriteError> {
        let (number, first_row, length) = (self.episodes.len(), self.written.rows, rows.times.len());
        let mut columns = Vec::new();
        for (Feature { key, kind }, &each) in self.features.clone().into_iter().zip(streams) {
            let Kind::Numbers { names, is_double } = kind else {
                self.add_camera(&mut rows, &key, each)?;
                continue;
            };
            let values = Self::numbers(&rows, each)?;
            self.count(&mut rows, &key, names.len(), &values);
            let values = floats(values, is_double);
            columns.push((key, if names.len() == 1 { values } else { files::lists(values, names.len()) }));
        }

        let (mut tasks, mut task_numbers) = (Vec::new(), Vec::new());
        for &time in &rows.times {
            let own = Some(label.to_owned()).filter(|label| !label.is_empty()).or_else(|| task_at(recording, time));
            let task = own.unwrap_or_else(|| recording.name().to_owned());
            for known in [&mut tasks, &mut self.tasks].into_iter().filter(|known| !known.contains(&task)) {
                known.push(task.clone());
            }
            task_numbers.extend(self.tasks.iter().position(|known| *known == task));
        }
        let stamps: Vec<f64> = (0..length).map(|row| row as f64 / f64::from(self.written.fps)).collect();
        self.count(&mut rows, "timestamp", 1, &stamps);
        columns.push(("timestamp".to_owned(), floats(stamps, false)));
        let indices =
            [(0..length).collect(), vec![number; length], (first_row..first_row + length).collect(), task_numbers];
        for (key, values) in INDICES.into_iter().zip(indices) {
            self.count(&mut rows, key, 1, &values.iter().map(|&value| value as f64).collect::<Vec<_>>());
            columns.push((key.to_owned(), files::integers(values.into_iter())));
        }
        let path = self.draft.path().join(files::path_of("data", number, "parquet"));
        files::write_table(&path, columns, None).map_err(|error| WriteError::of(&self.out, error))?;
        let statistics =
            rows.distributions.into_iter().map(|(key, channels)| (key, files::figures(&channels))).collect();
        self.episodes.push(Episode { first_row, length, tasks, statistics });
        self.written.rows += length;
        Ok(())
    }

    pub fn finish(self) -> Result<Written, WriteError> {
        let Self { out, draft, options, robot, features, episodes, tasks, distributions, mut written } = self;
        if episodes.is_empty() {
            return Err(WriteError::of(&out, "nothing is kept, so there would be no episode"));
        }
        let meta = Meta {
            fps: written.fps,
            robot,
            features: &features,
            episodes: &episodes,
            tasks: &tasks,
            distributions: &distributions,
        };
        meta.write(draft.path()).map_err(|error| WriteError::of(&out, error))?;
        let replaces = options.overwrites && out.join("meta/info.json").exists();
        publish_folder(draft.path(), &out, replaces)
            .map_err(|error| WriteError::of(&out, hyperframes_formats::io_message(&error)))?;
        written.left_out.sort();
        written.left_out.dedup();
        Ok(Written { episodes: episodes.len(), ..written })
    }
}

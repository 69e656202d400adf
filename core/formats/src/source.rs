//! What has been read: a source, and its streams.

use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_media::{AudioTrack, Stamp, Track, VideoTrack};
use hyperframes_model::place::Clock;
use hyperframes_model::{Corrections, Delta, Finding, FindingKind, Gap, Role, Span, StreamKind, Time, Timing, inspect};
use hyperframes_store::{Column, FileState, cache};

use crate::cut::Cutter;
use crate::table::{self, Schedule, Table};
use crate::{Fingerprint, ImportOptions, InputFile, registry};

/// What a stream's frames hold, or where to find it.
#[derive(Clone, Debug)]
pub enum Content {
    Video(Arc<VideoTrack>),
    Audio(Arc<AudioTrack>),
    Table(Arc<Table>),
}

impl Content {
    pub fn kind(&self) -> StreamKind {
        match self {
            Self::Video(_) => StreamKind::Video,
            Self::Audio(_) => StreamKind::Audio,
            Self::Table(table) if table.labels.is_empty() => StreamKind::Sensor,
            Self::Table(_) => StreamKind::Event,
        }
    }

    pub fn table(&self) -> Option<&Table> {
        if let Self::Table(table) = self { Some(table) } else { None }
    }

    pub fn track(&self) -> Option<Track> {
        match self {
            Self::Video(track) => Some(Track::Video(Arc::clone(track))),
            Self::Audio(track) => Some(Track::Audio(Arc::clone(track))),
            Self::Table(_) => None,
        }
    }

    /// What a frame takes in a buffer: a picture as it is coded, a sample as 16 bits, a number as 64.
    pub fn frame_bytes(&self) -> usize {
        match self {
            Self::Video(track) => track.frame_bytes(),
            Self::Audio(track) => 2 * track.channels(),
            Self::Table(table) => 8 * (1 + table.channels.len()),
        }
    }

    /// Whether both are the very same, as when a recording is opened again with one more file.
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Video(a), Self::Video(b)) => Arc::ptr_eq(a, b),
            (Self::Audio(a), Self::Audio(b)) => Arc::ptr_eq(a, b),
            (Self::Table(a), Self::Table(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// Where a stream's frames are kept, which decides how they are exported.
#[derive(Clone, Debug)]
pub enum Store {
    Media,
    /// A media file, with its frames' times in a table beside it.
    TimedMedia,
    /// Its values were worked out from its file, and stand in no rows of it.
    Memory,
    /// Its format knows where they are, and cuts them itself.
    Native(Arc<dyn Cutter>),
}

impl Store {
    /// `None` for a media file, which `hyperframes-media` cuts.
    pub fn cutter(&self) -> Option<&dyn Cutter> {
        match self {
            Self::Media | Self::TimedMedia => None,
            Self::Memory => Some(&table::ValueCutter),
            Self::Native(cutter) => Some(&**cutter),
        }
    }

    /// Its format's own description of the frames, if that is a `T`.
    pub fn native<T: Cutter>(&self) -> Option<&T> {
        (self.cutter()? as &dyn Any).downcast_ref()
    }

    pub fn frame_files(&self) -> &[PathBuf] {
        self.cutter().map_or(&[], Cutter::frame_files)
    }
}

/// One series of frames of a source, on that source's clock.
#[derive(Clone, Debug)]
pub struct SourceStream {
    /// The end of its id. Without one, its kind serves.
    pub name: Option<String>,
    /// What tells it from the other publishers of its table or topic.
    pub key: Option<String>,
    /// Its role, if more than its timing tells it.
    pub known_role: Option<Role>,
    pub content: Content,
    pub timing: Arc<Timing>,
    /// When each frame was received, if the source says. Sound has one for each of its `sound_blocks`.
    pub arrivals: Option<Column<Time>>,
    /// The number of the first sample of each block in which a sound was received.
    pub sound_blocks: Column<usize>,
    pub store: Store,
    /// All that was done to the times in its file.
    pub corrections: Corrections,
    /// On the source's clock.
    pub findings: Vec<Finding>,
}

impl SourceStream {
    /// With the findings that its timing gives.
    pub(crate) fn new(content: Content, timing: Arc<Timing>, store: Store) -> Self {
        let findings = inspect::findings(&timing, content.kind());
        Self {
            name: None,
            key: None,
            known_role: None,
            content,
            timing,
            arrivals: None,
            sound_blocks: Column::default(),
            store,
            corrections: Corrections::default(),
            findings,
        }
    }

    pub(crate) fn of_track(track: Track, store: Store) -> Self {
        let timing = Arc::clone(track.timing());
        match track {
            Track::Video(video) => Self::new(Content::Video(video), timing, store),
            Track::Audio(audio) => Self::new(Content::Audio(audio), timing, store),
        }
    }

    pub(crate) fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Those that are not made anew from its times.
    pub(crate) fn other_findings(&self) -> impl Iterator<Item = Finding> {
        let is_of_timing = |finding: &Finding| {
            matches!(finding.kind, FindingKind::Gap | FindingKind::Duplicate | FindingKind::RateChange)
        };
        self.findings.iter().filter(move |finding| !is_of_timing(finding)).cloned()
    }

    /// The same stream with the findings of another, moved by `offset`, that are not made anew from its times.
    pub(crate) fn with_findings_of(mut self, other: &Self, offset: impl Fn(Time) -> Delta) -> Self {
        self.findings.extend(other.other_findings().map(|finding| finding.mapped(|span| span + offset(span.start))));
        self
    }

    /// The same frames with another verdict on their times.
    pub(crate) fn with_timing(&self, timing: Timing) -> Self {
        let findings = self.other_findings().chain(inspect::findings(&timing, self.content.kind())).collect();
        Self { timing: Arc::new(timing), findings, ..self.clone() }
    }

    /// A sensor with the same frames and one channel, which has one of `values` for each. Its faults are told of this one.
    pub fn derived(&self, name: &str, values: impl Iterator<Item = f64>) -> Option<Self> {
        let mut rows = crate::table::TableBuilder::with_channels([name.to_owned()].into_iter()).resting();
        self.times().zip(values).for_each(|(time, value)| rows.push_row(time, [value].into_iter()));
        let content = rows.finish("derived", crate::table::Schedule::Irregular)?.content;
        let (name, known_role) = (Some(name.to_owned()), Some(self.role()));
        Some(Self { name, key: None, known_role, content, store: Store::Memory, findings: Vec::new(), ..self.clone() })
    }

    pub(crate) fn keeping_gaps(&self, is_loss: impl Fn(&Gap) -> bool) -> Self {
        self.with_timing(Timing::clone(&self.timing).keeping_gaps(is_loss))
    }

    /// The same rows at other `times`, which are sorted.
    pub(crate) fn retimed(&self, times: Column<Time>, store: Store) -> Self {
        let schedule = if self.timing.rate_hz().is_some() { Schedule::Measured } else { Schedule::Irregular };
        Self::new(self.content.clone(), Arc::new(schedule.timing(times, None)), store)
    }

    pub(crate) fn times(&self) -> impl Iterator<Item = Time> {
        (0..self.timing.len()).map(|frame| self.timing.time_of(frame))
    }
}

/// A file or folder as it was when it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub path: PathBuf,
    /// A hash of its size and dates, or for a folder of those of its frames.
    pub stamp: u128,
    pub is_folder: bool,
}

impl State {
    pub(crate) fn of(path: &Path) -> Self {
        let mut files = if path.is_dir() { registry::frames_in(path) } else { vec![path.to_owned()] };
        files.sort();
        let states: Vec<_> = files.iter().map(|file| (file.file_name(), FileState::of(file))).collect();
        Self { path: path.to_owned(), stamp: cache::digest(&states), is_folder: path.is_dir() }
    }
}

/// The streams of one file, or of several that belong together, on their own clock.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: InputFile,
    /// The name of the format that read it.
    pub format: &'static str,
    pub clock: Clock,
    pub streams: Vec<SourceStream>,
    /// About the whole file.
    pub findings: Vec<Finding>,
    /// Tracks that are neither picture nor sound, or cannot be read.
    pub unread: Vec<String>,
    pub stamps: Vec<Stamp>,
    /// How it was received, if it was recorded live.
    pub reception: Option<crate::live::Reception>,
    pub fingerprint: Fingerprint,
    /// Of what `fingerprint` leaves out: the later files of a bag, and pictures.
    pub other_content: Fingerprint,
    /// Of a split recording: each later file, and how long after the first it begins.
    pub later_starts: Vec<(crate::SourceKey, Delta)>,
    pub(crate) table: Option<Arc<Table>>,
    pub(crate) container_start: Option<Delta>,
    /// Whether it is a table without times that was read at the rate of a video beside it.
    pub(crate) follows_video: bool,
    /// While these stay the same, it need not be read again.
    pub(crate) options: ImportOptions,
    pub read_from: Vec<State>,
}

impl Source {
    /// What a reader has made of a file. It has no fingerprint yet, and no files that it is known by.
    pub(crate) fn new(file: &InputFile, format: &'static str, options: &ImportOptions, sink: crate::Sink) -> Self {
        let crate::Sink { clock, mut streams, findings, unread, stamps, table, container_start, reception, .. } = sink;
        let stem = crate::stem(&crate::without_packing(&file.path));
        for stream in &mut streams {
            stream.known_role = stream.known_role.or_else(|| crate::role::infer(stream, &stem));
        }
        Self {
            file: file.clone(),
            format,
            clock,
            streams,
            findings,
            unread,
            stamps,
            reception,
            fingerprint: Fingerprint::default(),
            other_content: Fingerprint::default(),
            later_starts: Vec::new(),
            table,
            container_start,
            follows_video: false,
            options: options.clone(),
            read_from: Vec::new(),
        }
    }

    /// From its earliest frame to the end of its last stream.
    pub fn span(&self) -> Span {
        self.streams.iter().map(|stream| stream.timing.span()).reduce(Span::hull).unwrap_or_default()
    }

    /// Whether its files are still as they were read.
    pub fn is_current(&self) -> bool {
        // A source that was read while it grew has no states, as its files never held still.
        !self.read_from.is_empty() && self.read_from.iter().all(|state| State::of(&state.path) == *state)
    }

    /// The table that its import choices act on: its own rows, or the times of its pictures.
    pub fn table(&self) -> Option<&Table> {
        self.table.as_deref()
    }

    /// The import options that had an effect on it.
    pub fn applied_options(&self) -> ImportOptions {
        let of_table = self.table().map(|table| table.applied.clone()).unwrap_or_default();
        ImportOptions { reader: self.options.reader, ..of_table }
    }

    /// Whether other files are named like the parts of one recording with this one.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.file != other.file && crate::join::may_belong_together(self, other)
    }
}

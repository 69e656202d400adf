//! What has been read: a source, and its streams.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_media::{AudioTrack, Stamp, Track, VideoTrack};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, StreamKind, Time, Timing, inspect};

use super::table::{RowFile, Table};
use super::{Fingerprint, ImportOptions, InputFile, mcap};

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

    pub(crate) fn track(&self) -> Option<Track> {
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
pub(crate) enum Store {
    Media,
    /// A media file, with its frames' times in a table beside it.
    TimedMedia,
    Rows(Vec<RowFile>),
    /// They were worked out from their file, and stand in no rows of it.
    Memory,
    /// A file for each frame.
    Pictures(Arc<[PathBuf]>),
    Messages(Arc<mcap::Messages>),
}

#[derive(Clone, Debug)]
pub(crate) struct SourceStream {
    /// The end of its id. Without one, its kind serves.
    pub name: Option<String>,
    pub content: Content,
    pub timing: Arc<Timing>,
    /// When each frame was received, if the source says.
    pub arrivals: Option<Arc<[Time]>>,
    pub store: Store,
    /// From each of these times on, what was added to the times in its file, as after a reset of the clock.
    pub shifts: Vec<(Time, Delta)>,
    /// On the source's clock.
    pub findings: Vec<Finding>,
}

impl SourceStream {
    /// With the findings that its timing gives.
    pub(super) fn new(content: Content, timing: Arc<Timing>, store: Store) -> Self {
        let findings = inspect::findings(&timing, content.kind());
        Self { name: None, content, timing, arrivals: None, store, shifts: Vec::new(), findings }
    }

    pub(super) fn of_track(track: Track, store: Store) -> Self {
        let timing = Arc::clone(track.timing());
        match track {
            Track::Video(video) => Self::new(Content::Video(video), timing, store),
            Track::Audio(audio) => Self::new(Content::Audio(audio), timing, store),
        }
    }

    pub(super) fn named(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Those that are not made anew from its times.
    pub(super) fn other_findings(&self) -> impl Iterator<Item = Finding> {
        let is_of_timing = |finding: &Finding| {
            matches!(finding.kind, FindingKind::Gap | FindingKind::Duplicate | FindingKind::RateChange)
        };
        self.findings.iter().filter(move |finding| !is_of_timing(finding)).cloned()
    }

    /// The same stream with the findings of another, moved by `offset`, that are not made anew from its times.
    pub(super) fn with_findings_of(mut self, other: &Self, offset: impl Fn(Time) -> Delta) -> Self {
        self.findings.extend(other.other_findings().map(|finding| finding.mapped(|span| span + offset(span.start))));
        self
    }

    /// What a time on the source's clock is in its file.
    pub fn time_in_file(&self, time: Time) -> Time {
        time - self.shifts.iter().rfind(|(from, _)| *from <= time).map_or(Delta::ZERO, |(_, shift)| *shift)
    }

    pub(super) fn times(&self) -> impl Iterator<Item = Time> {
        (0..self.timing.len()).map(|frame| self.timing.time_of(frame))
    }
}

/// A file or folder as it was when it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    pub path: PathBuf,
    /// A hash of its size and dates, or for a folder of those of its frames.
    pub stamp: u128,
}

impl State {
    pub(super) fn of(path: &Path) -> Self {
        let files = if path.is_dir() { super::device::frame_files(path) } else { vec![path.to_owned()] };
        let states: Vec<_> = files.iter().map(|file| (file.file_name(), crate::cache::file_state(file))).collect();
        Self { path: path.to_owned(), stamp: twox_hash::XxHash3_128::oneshot(format!("{states:?}").as_bytes()) }
    }
}

/// The streams of one file, or of several that belong together, on their own clock.
#[derive(Clone, Debug)]
pub struct Source {
    pub file: InputFile,
    pub clock: Clock,
    pub(crate) streams: Vec<SourceStream>,
    /// About the whole file.
    pub(crate) findings: Vec<Finding>,
    /// Tracks that are neither picture nor sound, or cannot be read.
    pub(crate) unread: Vec<String>,
    pub(crate) stamps: Vec<Stamp>,
    pub(crate) fingerprint: Fingerprint,
    /// Of what `fingerprint` leaves out: the later files of a bag, and pictures.
    pub(crate) other_content: Fingerprint,
    /// Of a split recording: each later file, and how long after the first it begins.
    pub(crate) later_starts: Vec<(super::SourceKey, Delta)>,
    pub(super) table: Option<Arc<Table>>,
    pub(super) container_start: Option<Delta>,
    /// While these stay the same, it need not be read again.
    pub(super) options: ImportOptions,
    pub(crate) read_from: Vec<State>,
}

impl Source {
    /// From its earliest frame to the end of its last stream.
    pub fn span(&self) -> Span {
        self.streams.iter().map(|stream| stream.timing.span()).reduce(Span::hull).unwrap_or_default()
    }

    /// Whether its files are still as they were read.
    pub(crate) fn is_current(&self) -> bool {
        self.read_from.iter().all(|state| State::of(&state.path) == *state)
    }

    /// The table that its import choices act on: its own rows, or the times of its pictures.
    pub fn table(&self) -> Option<&Table> {
        self.table.as_deref()
    }

    /// Whether other files are named like the parts of one recording with this one.
    pub fn is_named_like(&self, other: &Self) -> bool {
        self.file != other.file && super::join::may_belong_together(self, other)
    }
}

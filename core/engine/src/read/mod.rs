//! Turns files into sources: streams on their own clocks. One module reads each kind of file.

mod choices;
mod discover;
mod fingerprint;
mod media;
pub mod table;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

pub use choices::{DateOrder, ImportChoices, ImportOptions, Rate, TimeUnit};
pub use discover::{InputFile, MEDIA_EXTENSIONS, SourceKey, TABLE_EXTENSIONS};
pub(crate) use discover::{MOST_SOURCES, check_input, discover};
pub(crate) use fingerprint::Fingerprint;
use hyperframes_media::{AudioTrack, MediaError, Stamp, VideoTrack};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, StreamKind, Timing};
use parking_lot::Mutex;
use rayon::prelude::*;

use self::discover::FileKind;
use self::table::{Table, TableError};
use crate::{Job, OpenError};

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

    /// What a frame takes in a buffer: a picture as it is coded, a sample as 16 bits, a number as 64.
    pub fn frame_bytes(&self) -> usize {
        match self {
            Self::Video(track) => track.frame_bytes(),
            Self::Audio(track) => 2 * track.channels,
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

#[derive(Debug)]
pub(crate) struct SourceStream {
    pub content: Content,
    pub timing: Arc<Timing>,
    /// On the source's clock.
    pub findings: Vec<Finding>,
}

/// One file's streams, on its own clock.
#[derive(Debug)]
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
    /// While these stay the same, the file need not be read again.
    read_as: (ImportOptions, u64, Option<SystemTime>),
}

impl Source {
    /// From its earliest frame to the end of its last stream.
    pub fn span(&self) -> Span {
        self.streams.iter().map(|stream| stream.timing.span()).reduce(Span::hull).unwrap_or_default()
    }

    /// Whether the file is still as it was read.
    pub(crate) fn is_current(&self) -> bool {
        self.file.path.metadata().is_ok_and(|now| (now.len(), now.modified().ok()) == (self.read_as.1, self.read_as.2))
    }

    /// Its rows, if it is a table.
    pub fn table(&self) -> Option<&Table> {
        match &self.streams.first()?.content {
            Content::Table(table) => Some(table),
            _ => None,
        }
    }
}

/// A file that gave no streams, and why.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub file: InputFile,
    pub finding: Finding,
    /// Its first rows, if it is a table that other import choices may make readable.
    pub preview: Option<Arc<table::Preview>>,
}

impl Refusal {
    /// Whether it should have been readable, and was not merely passed over.
    pub fn is_error(&self) -> bool {
        self.finding.kind == FindingKind::Unreadable
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.file.path.display(), self.finding.message)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Loaded {
    pub sources: Vec<Arc<Source>>,
    pub refusals: Vec<Refusal>,
}

/// What a reader makes of a file.
struct Reading {
    clock: Clock,
    streams: Vec<SourceStream>,
    findings: Vec<Finding>,
    unread: Vec<String>,
    stamps: Vec<Stamp>,
}

#[derive(Debug, thiserror::Error)]
enum ReadError {
    #[error("the file is empty")]
    Empty,
    #[error("{}", plain(.0))]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Media(#[from] MediaError),
    #[error(transparent)]
    Table(#[from] TableError),
}

/// A system error without its number.
pub(crate) fn plain(error: &std::io::Error) -> String {
    match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    }
}

/// Reads `files` on all cores. Sources in `known` that have not changed are kept.
pub(crate) fn load(
    files: Vec<InputFile>,
    choices: &ImportChoices,
    known: &Loaded,
    job: &Job,
) -> Result<Loaded, OpenError> {
    let (files, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.is_named_by_user || file.kind() != FileKind::Other);
    let tables = files.iter().filter(|file| file.kind() != FileKind::Media).count();
    let progress = Progress::new(&files, job);
    let read = |index: usize, other_length: Option<Delta>| {
        let (file, advance) = (&files[index], |share| progress.advance(index, share));
        let options = choices.for_file(file, tables == 1);
        let result = read_source(file, options, known, other_length, &advance);
        advance(1.0);
        result
    };
    let mut results: Vec<_> = (0..files.len()).into_par_iter().map(|index| read(index, None)).collect();

    // A bare number's unit is judged by the length of the sources whose units are known.
    let is_unsure = |source: &Source| source.table().is_some_and(Table::has_guessed_unit);
    let other_length =
        results.iter().flatten().filter(|source| !is_unsure(source)).map(|source| source.span().length()).max();
    results.par_iter_mut().enumerate().for_each(|(index, result)| {
        if result
            .as_ref()
            .is_ok_and(|source| source.table().is_some_and(|table| table.prefers_another_unit(other_length)))
        {
            *result = read(index, other_length);
        }
    });
    if job.is_cancelled() {
        return Err(OpenError::Cancelled);
    }

    let mut loaded = Loaded::default();
    for (file, result) in files.into_iter().zip(results) {
        match result {
            Ok(source) => loaded.sources.push(source),
            Err(error) => loaded.refusals.push(refusal(file, &error)),
        }
    }
    loaded.refusals.extend(passed_over(others));
    Ok(loaded)
}

fn read_source(
    file: &InputFile,
    options: ImportOptions,
    known: &Loaded,
    other_length: Option<Delta>,
    advance: &(dyn Fn(f64) -> bool + Sync),
) -> Result<Arc<Source>, ReadError> {
    let metadata = file.path.metadata()?;
    let read_as = (options, metadata.len(), metadata.modified().ok());
    let is_current = |source: &&Arc<Source>| source.file == *file && source.read_as == read_as;
    if let Some(source) = known.sources.iter().find(is_current).filter(|_| other_length.is_none()) {
        return Ok(Arc::clone(source));
    }
    if !metadata.is_file() {
        return Err(std::io::Error::other("it is not a file").into());
    }
    if metadata.len() == 0 {
        return Err(ReadError::Empty);
    }
    let as_table = || table::read(file, &read_as.0, other_length, advance);
    let fingerprint = Fingerprint::of(&file.path)?;
    let Reading { clock, streams, findings, unread, stamps } = match file.kind() {
        FileKind::Media => media::read(&file.path, advance)?,
        FileKind::Table | FileKind::Text => as_table()?,
        FileKind::Other => match as_table() {
            Err(TableError::NoTable) => media::read(&file.path, advance)?,
            table => table?,
        },
    };
    Ok(Arc::new(Source { file: file.clone(), clock, streams, findings, unread, stamps, fingerprint, read_as }))
}

fn refusal(file: InputFile, error: &ReadError) -> Refusal {
    let is_text = file.kind() == FileKind::Text;
    let is_other_data = match error {
        ReadError::Empty | ReadError::Table(TableError::LongLine(_)) => is_text,
        ReadError::Table(TableError::NoTable) => true,
        ReadError::Table(TableError::NoTime { is_long }) => is_text || !is_long,
        _ => false,
    };
    let finding = if is_other_data && !file.is_named_by_user {
        Finding::new(FindingKind::Skipped, "passed over, as it is no table of times")
    } else {
        Finding::new(FindingKind::Unreadable, error.to_string())
    };
    let preview = matches!(error, ReadError::Table(_)).then(|| table::preview(&file).ok()).flatten().map(Arc::new);
    Refusal { file, finding, preview }
}

/// One note for each kind of file in each folder, so that a folder of pictures makes no long list.
fn passed_over(files: Vec<InputFile>) -> impl Iterator<Item = Refusal> {
    let mut alike = BTreeMap::new();
    for file in files {
        let key = (file.path.parent().map(ToOwned::to_owned), file.extension());
        alike.entry(key).or_insert((file, 0_usize)).1 += 1;
    }
    alike.into_values().map(|(file, count)| {
        let message = match count {
            1 => "passed over, as it is no recording data".to_owned(),
            _ => format!("passed over with {} more like it, as they are no recording data", count - 1),
        };
        Refusal { file, finding: Finding::new(FindingKind::Skipped, message), preview: None }
    })
}

/// The share of all bytes that has been read.
struct Progress<'a> {
    job: &'a Job,
    weights: Vec<f64>,
    /// For each file, and in all.
    shares: Mutex<(Vec<f64>, f64)>,
}

impl<'a> Progress<'a> {
    fn new(files: &[InputFile], job: &'a Job) -> Self {
        let sizes: Vec<f64> =
            files.iter().map(|file| file.path.metadata().map_or(0, |metadata| metadata.len()) as f64).collect();
        let total = sizes.iter().sum::<f64>().max(1.0);
        Self {
            job,
            weights: sizes.iter().map(|size| size / total).collect(),
            shares: Mutex::new((vec![0.0; files.len()], 0.0)),
        }
    }

    fn advance(&self, file: usize, share: f64) -> bool {
        let (shares, total) = &mut *self.shares.lock();
        *total += self.weights[file] * (share - std::mem::replace(&mut shares[file], share));
        self.job.advance(*total)
    }
}

//! Turns files into sources: streams on their own clocks. One module reads each kind of file.

mod archive;
mod bytes;
mod choices;
pub(crate) mod device;
mod discover;
mod file;
mod fingerprint;
mod join;
mod load;
pub(crate) mod mcap;
mod media;
mod source;
pub mod table;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use archive::real_path;
pub use choices::{DateOrder, ImportChoices, ImportOptions, Rate, TimeUnit};
pub use device::lerobot::{episodes, is_dataset};
pub(crate) use discover::{MOST_SOURCES, check_input, discover};
pub use file::{InputFile, SourceKey, extensions};
pub(crate) use fingerprint::Fingerprint;
use hyperframes_media::{MediaError, Stamp};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Time};
pub(crate) use load::{Loaded, load};
pub use source::{Content, Source};
pub(crate) use source::{SourceStream, Store};

use self::table::{Table, TableError};

/// A file that gave no streams, and why.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub file: InputFile,
    pub finding: Finding,
    /// Its first rows, if it is a table that other import choices may make readable.
    pub preview: Option<Arc<table::Preview>>,
    pub holds: Holds,
}

/// What a file that gave no streams is known to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holds {
    Unknown,
    /// A reader knew its format, so the reason is worth telling.
    Data,
    Project,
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

/// Takes the share done, and cancels by returning false.
pub(crate) type Advance<'a> = &'a (dyn Fn(f64) -> bool + Sync);

/// What a reader is given. The file is where it really is, even if it came in an archive.
struct Input<'a> {
    file: &'a InputFile,
    options: &'a ImportOptions,
    advance: Advance<'a>,
    fills_cache: bool,
}

type Reader = fn(&Input<'_>) -> Result<Reading, ReadError>;

/// What a reader makes of a file.
struct Reading {
    clock: Clock,
    /// At least one.
    streams: Vec<SourceStream>,
    findings: Vec<Finding>,
    unread: Vec<String>,
    stamps: Vec<Stamp>,
    /// The table that import choices act on.
    table: Option<Arc<Table>>,
    /// Of a media file: the container's own time for the start.
    container_start: Option<Delta>,
    /// Other files and folders that it is made from.
    also_read: Vec<PathBuf>,
}

impl Reading {
    fn new(clock: Clock, streams: Vec<SourceStream>) -> Self {
        let (findings, unread, stamps, also_read) = Default::default();
        Self { clock, streams, findings, unread, stamps, table: None, container_start: None, also_read }
    }

    fn note(&mut self, kind: FindingKind, message: impl Into<String>) {
        self.findings.push(Finding::new(kind, message));
    }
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
    /// Why it cannot be read.
    #[error("{0}")]
    Unfit(String),
    /// Why it gives no stream, which is no fault in a folder.
    #[error("{0}")]
    NoData(String),
}

/// Whether a time that counts from 1970 is one that a set clock would tell: from 2000 to 2100.
fn is_wall_time(time: Time) -> bool {
    (946_684_800..4_102_444_800).contains(&(time.as_nanos() / 1_000_000_000))
}

/// A system error without its number.
pub(crate) fn plain(error: &std::io::Error) -> String {
    match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    }
}

/// The first few.
fn listed(names: impl Iterator<Item = String>) -> String {
    let names: Vec<String> = names.collect();
    match names.len().checked_sub(4) {
        Some(more @ 2..) => format!("{} and {more} more", names[..4].join(", ")),
        _ => names.join(", "),
    }
}

fn instant(stamp: jiff::Timestamp) -> Option<Time> {
    stamp.as_nanosecond().try_into().ok().map(Time::from_nanos)
}

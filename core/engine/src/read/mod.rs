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
mod own_output;
mod refusal;
mod signature;
mod source;
pub mod table;
mod triage;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use archive::real_path;
pub use choices::{DateOrder, ImportChoices, ImportOptions, Rate, TimeUnit};
pub use device::lerobot::{episodes, is_dataset};
pub(crate) use discover::{Discovered, MOST_SOURCES, check_input, discover, is_litter};
pub(crate) use file::file_pattern;
pub use file::{InputFile, SourceKey, extensions};
pub(crate) use fingerprint::Fingerprint;
use hyperframes_media::{MediaError, Stamp};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Time};
pub(crate) use load::{Loaded, load};
pub(crate) use own_output::PNG_SOFTWARE;
pub use refusal::{Holds, Refusal};
pub use source::{Content, Source};
pub(crate) use source::{SourceStream, Store};

use self::table::{Table, TableError};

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
    /// What it is, and how to go on, if it may be recording data that no reader is for.
    #[error("{0}")]
    Unread(String),
}

/// Whether a time that counts from 1970 is one that a set clock would tell: from 2000 to 2100.
fn is_wall_time(time: Time) -> bool {
    (946_684_800..4_102_444_800).contains(&(time.as_nanos() / 1_000_000_000))
}

/// The files beside `file` that its reader may consult, whether they are there or not.
pub(crate) fn consulted_beside(file: &std::path::Path) -> [PathBuf; 3] {
    [mcap::LISTING, device::phone::SENSOR_LOGGER, device::phone::PHYPHOX].map(|name| file.with_file_name(name))
}

/// A system error without its number.
pub(crate) fn plain(error: &std::io::Error) -> String {
    match error.kind() {
        std::io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_lowercase(),
    }
}

/// The first few.
pub(crate) fn listed(names: impl Iterator<Item = String>) -> String {
    let names: Vec<String> = names.collect();
    match names.len().checked_sub(4) {
        Some(more @ 2..) => format!("{} and {more} more", names[..4].join(", ")),
        _ => names.join(", "),
    }
}

fn instant(stamp: jiff::Timestamp) -> Option<Time> {
    stamp.as_nanosecond().try_into().ok().map(Time::from_nanos)
}

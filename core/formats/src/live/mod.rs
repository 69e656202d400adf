//! Files that are read while they grow, and the logs that say when their bytes arrived.
//!
//! A format's [`Follower`] reads a young stream whole, as any file is read. Once its rate is sure, only the new
//! frames are read, and are spliced into a [`GrowingStream`].

mod following;
mod growth;
mod log;
mod reception;

pub use following::{Followed, Following};
pub(crate) use growth::{Batch, GrowingStream, Splice, is_sure};
pub use log::{ArrivalLog, Header, LogLines, is_log, log_beside};
pub use reception::Reception;
pub(crate) use reception::read_stamped;

use crate::{Input, ReadError, Sink};

/// One look at a file that grows.
pub struct Look<'a> {
    /// Its arrivals, and those of each of its parts.
    pub logs: &'a [ArrivalLog],
    /// How many bytes of each are to be read.
    pub sizes: &'a [u64],
    /// Whether the new pictures and sound will be decoded. If not, only their times need be known.
    pub needs_content: bool,
    /// Whether nothing more is expected.
    pub is_last: bool,
}

pub trait Follower: Send {
    /// All that the file holds by now; `None` if that is no more than at the last look.
    fn read_on(&mut self, input: &Input<'_>, look: &Look<'_>) -> Result<Option<Sink>, ReadError>;

    /// Whether it has given up, so that the file must be read whole from now on.
    fn has_stopped(&self) -> bool {
        false
    }
}

/// How many of a growing file's `size` bytes its writer will not change any more. The first `known` are such.
pub fn settled_bytes(file: &mut std::fs::File, known: u64, size: u64) -> std::io::Result<u64> {
    Ok(crate::bag::end_of_whole_records(file, known, size)?.unwrap_or(size))
}

//! Reads the packets of an MP4 track straight from the file, at the positions that its sample table gives.
//!
//! A demuxer holds the sample tables of all tracks, which is over 100 MB for ten hours. The window has many
//! decoders open, and this way none of them needs a demuxer.

use std::fs::File;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use ffmpeg_next::Packet;
use ffmpeg_next::codec::{Parameters, decoder};
use ffmpeg_next::packet::Flags;

use crate::entry::Entry;
use crate::{MediaError, container, riff};

/// What a decoder would otherwise ask of the demuxer.
pub(crate) struct DirectAccess {
    parameters: Mutex<Parameters>,
    /// The file's size and date when it was indexed.
    indexed: (u64, SystemTime),
}

impl std::fmt::Debug for DirectAccess {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("DirectAccess").finish_non_exhaustive()
    }
}

fn size_and_date(file: &File) -> Option<(u64, SystemTime)> {
    let metadata = file.metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

impl DirectAccess {
    pub fn new(file: &File, parameters: &Parameters) -> Option<Self> {
        Some(Self { parameters: Mutex::new(parameters.clone()), indexed: size_and_date(file)? })
    }

    /// Gives `None` if the file has changed since it was indexed, as its packets may have moved.
    pub fn open(&self, path: &Path) -> Option<File> {
        File::open(path).ok().filter(|file| size_and_date(file) == Some(self.indexed))
    }

    pub fn decoder(&self) -> Result<decoder::Opened, MediaError> {
        container::decoder(self.parameters.lock().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

/// The packet has its data and its key flag, and no timestamps.
pub(crate) fn read_packet(file: &File, entry: &Entry) -> Option<Packet> {
    let mut packet = Packet::new(entry.size as usize);
    riff::read_at(file, entry.position.try_into().ok()?, packet.data_mut()?)?;
    packet.set_flags(if entry.is_key { Flags::KEY } else { Flags::empty() });
    Some(packet)
}

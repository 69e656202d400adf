//! The three kinds of file that hold a bag, behind one way to scan them and to fetch a message again.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use hyperframes_model::Span;
use mcap::records::MessageHeader;

use super::records::{self, MessageLocation, Record};
use super::{Bag, ros1, sqlite};
use crate::file_bytes::{FileBytes, MAX_PIECE_BYTES};
use crate::{Progress, ReadError, archive};

/// Takes a record, with its place in the file and its offset in the block there.
pub(super) type Take<'a> = &'a mut dyn FnMut(Record<'_>, u64, u32) -> Result<(), ReadError>;

#[derive(Default)]
pub(super) struct Damage {
    /// What is wrong with each chunk that gave nothing.
    pub chunks: Vec<String>,
    pub is_cut: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Mcap,
    Ros1,
    Sqlite,
}

impl Container {
    pub fn of(path: &Path) -> Self {
        match archive::head(path, 16) {
            head if head.starts_with(ros1::MAGIC) => Self::Ros1,
            head if head.starts_with(sqlite::MAGIC) => Self::Sqlite,
            _ => Self::Mcap,
        }
    }

    pub fn scan(self, path: &Path, take: Take<'_>, progress: Progress<'_>) -> Result<Damage, ReadError> {
        match self {
            Self::Mcap => records::scan(path, take, progress),
            Self::Ros1 => ros1::scan(path, take, progress),
            Self::Sqlite => sqlite::scan(path, take, progress),
        }
    }
}

/// From a file's first log time to its last, without reading its messages.
pub(super) fn log_span(path: &Path) -> Option<Span> {
    let path = &archive::readable_path(path).ok()?;
    match Container::of(path) {
        Container::Mcap => records::log_span(path),
        Container::Ros1 => ros1::log_span(path),
        Container::Sqlite => sqlite::log_span(path),
    }
}

/// rosbag2 may compress each message. One in CDR never begins as zstd does.
pub(super) fn unpacked<'a>(bag: &Bag, data: &'a [u8]) -> Cow<'a, [u8]> {
    let unpack = || {
        let mut plain = Vec::new();
        zstd::Decoder::with_buffer(data).ok()?.take(MAX_PIECE_BYTES as u64).read_to_end(&mut plain).ok()?;
        Some(plain)
    };
    let is_packed = data.starts_with(&zstd::zstd_safe::MAGICNUMBER.to_le_bytes()) && bag.profile == "ros2";
    is_packed.then(unpack).flatten().map_or(data.into(), Cow::Owned)
}

enum Open {
    Mcap(records::Reader, records::Block),
    Ros1(FileBytes<'static>, ros1::Block),
    Sqlite(rusqlite::Connection, Vec<u8>),
}

impl Open {
    fn new(path: &Path) -> Option<Self> {
        Some(match Container::of(path) {
            Container::Mcap => Self::Mcap(records::Reader::open(path).ok()?, records::Block::default()),
            Container::Ros1 => Self::Ros1(FileBytes::open(path, &|_| true).ok()?, ros1::Block::default()),
            Container::Sqlite => Self::Sqlite(sqlite::open(path).ok()?, Vec::new()),
        })
    }

    fn message(&mut self, place: MessageLocation) -> Option<(MessageHeader, &[u8])> {
        match self {
            Self::Mcap(reader, block) => {
                if block.position != place.record {
                    reader.seek(place.record).ok()?;
                    *block = reader.next_block().ok()??;
                }
                match block.records(place.offset).next()? {
                    (offset, Record::Message(header, data)) if offset == place.offset => Some((header, data)),
                    _ => None,
                }
            }
            Self::Ros1(file, block) => {
                if block.position != place.record {
                    file.position = place.record;
                    *block = ros1::Block::read(file).ok()??;
                }
                block.message(place.offset)
            }
            Self::Sqlite(bag, data) => Some((sqlite::fetch(bag, place.record, data)?, data)),
        }
    }
}

/// Fetches messages by their places. It is quickest in their order.
#[derive(Default)]
pub(super) struct Fetcher {
    open: Option<(u32, Open)>,
    unpacked: Vec<u8>,
}

impl Fetcher {
    pub fn message(&mut self, bag: &Bag, place: MessageLocation) -> Option<(MessageHeader, &[u8])> {
        if self.open.as_ref().is_none_or(|(file, _)| *file != place.file) {
            self.open = Some((place.file, Open::new(bag.files.get(place.file as usize)?)?));
        }
        let (header, data) = self.open.as_mut()?.1.message(place)?;
        if let Cow::Owned(plain) = unpacked(bag, data) {
            self.unpacked = plain;
            return Some((header, &self.unpacked));
        }
        Some((header, data))
    }
}

//! The records of a data group, which may lie in many blocks, packed or not.

use std::collections::VecDeque;
use std::io::Read;

use super::blocks::{self, Blocks, HEAD_BYTES};
use crate::bytes::Bytes;
use crate::file_bytes::{FileBytes, MAX_PIECE_BYTES};
use crate::{Input, ReadError};

const STEP_BYTES: usize = 1 << 18;

/// The places of the blocks that `link` stands for, in order.
pub(super) fn places(blocks: &mut Blocks<'_>, link: u64) -> Result<VecDeque<u64>, ReadError> {
    let Some(block) = blocks.get(link)? else { return Ok(VecDeque::new()) };
    let list = match &block.kind {
        b"HL" => block.link(0),
        b"DL" => link,
        b"DT" | b"SD" | b"DZ" => return Ok([link].into()),
        _ => return Err(ReadError::Unread("it is MDF 4.2, stored by columns; save it as MDF 4.1".to_owned())),
    };
    let lists = blocks.list(list, *b"DL")?;
    Ok(lists.iter().flat_map(|list| &list.links[1.min(list.links.len())..]).copied().filter(|&own| own != 0).collect())
}

/// The body of a `DZ` block.
fn unpacked(body: &[u8]) -> Option<Vec<u8>> {
    let bytes = &mut Bytes(body);
    let ([_, _, method, _], columns, size, _) = (bytes.array()?, bytes.u32()? as usize, bytes.u64()?, bytes.u64()?);
    let (packed, mut data) = (bytes.0, Vec::new());
    let mut decoder: Box<dyn Read> = match method {
        0 | 1 => Box::new(flate2::read::ZlibDecoder::new(packed)),
        2 | 3 => Box::new(zstd::Decoder::with_buffer(packed).ok()?),
        4 | 5 => Box::new(lz4_flex::frame::FrameDecoder::new(packed)),
        _ => return None,
    };
    (&mut decoder).take(size.saturating_add(1).min(MAX_PIECE_BYTES as u64)).read_to_end(&mut data).ok()?;
    if data.len() as u64 != size {
        return None;
    }
    // An odd method has put the first bytes of all records together, then the second, and so on.
    let rows = data.len().checked_div(columns).filter(|_| method % 2 == 1).unwrap_or(0);
    let transposed = data[..rows * columns].to_vec();
    for (column, values) in transposed.chunks(rows.max(1)).enumerate() {
        data[column..].iter_mut().step_by(columns).zip(values).for_each(|(place, value)| *place = *value);
    }
    Some(data)
}

/// The bytes of some blocks, one after the other.
pub(super) struct Data<'a> {
    file: FileBytes<'a>,
    places: VecDeque<u64>,
    /// Whether the last block runs to the end of the file, as its logger never wrote its length.
    is_open: bool,
    left_in_block: u64,
    held: Vec<u8>,
    start: usize,
    /// Whether it ended before its blocks did.
    pub is_cut: bool,
}

impl<'a> Data<'a> {
    pub fn open(input: &Input<'a>, places: VecDeque<u64>, is_open: bool) -> Result<Self, ReadError> {
        let file = FileBytes::open(&input.file.path, input.progress)?;
        Ok(Self { file, places, is_open, left_in_block: 0, held: Vec::new(), start: 0, is_cut: false })
    }

    /// Says whether there is more.
    fn fill(&mut self) -> Result<bool, ReadError> {
        self.held.drain(..std::mem::take(&mut self.start));
        if self.left_in_block > 0 {
            let bytes = self.file.peek(usize::try_from(self.left_in_block).unwrap_or(usize::MAX).min(STEP_BYTES))?;
            let length = bytes.len();
            self.held.extend_from_slice(bytes);
            self.file.skip(length);
            self.left_in_block -= length as u64;
            self.is_cut |= length == 0;
            return Ok(!self.is_cut);
        }
        let Some(place) = self.places.pop_front().filter(|_| !self.is_cut) else { return Ok(false) };
        self.file.position = place;
        match self.file.take(HEAD_BYTES)?.and_then(blocks::head_of) {
            Some(([b'D', b'Z'], length, _)) => {
                let length = usize::try_from(length).unwrap_or(usize::MAX).saturating_sub(HEAD_BYTES);
                let data = self.file.take(length)?.and_then(unpacked);
                self.is_cut = data.is_none();
                self.held.extend(data.unwrap_or_default());
            }
            Some(_) if self.is_open && self.places.is_empty() => self.left_in_block = self.file.left(),
            Some((_, length, _)) => self.left_in_block = length.saturating_sub(HEAD_BYTES as u64),
            None => self.is_cut = true,
        }
        Ok(!self.is_cut)
    }

    /// `None` at the end.
    pub fn take(&mut self, length: usize) -> Result<Option<&[u8]>, ReadError> {
        while self.held.len() - self.start < length {
            if length > MAX_PIECE_BYTES || !self.fill()? {
                self.is_cut |= self.start < self.held.len();
                return Ok(None);
            }
        }
        self.start += length;
        Ok(Some(&self.held[self.start - length..self.start]))
    }

    /// What follows a length of 32 bits.
    pub fn counted(&mut self) -> Result<Option<&[u8]>, ReadError> {
        match self.take(4)?.and_then(|bytes| Bytes(bytes).u32()) {
            Some(length) => self.take(length as usize),
            None => Ok(None),
        }
    }
}

/// The id of each kind of record in a data group, with its size unless it begins with that.
pub(super) struct RecordKinds {
    pub id_bytes: usize,
    pub sizes: Vec<(u64, Option<usize>)>,
}

impl RecordKinds {
    /// The number of the next record's kind, and that record.
    pub fn next<'d>(&self, data: &'d mut Data<'_>) -> Result<Option<(usize, &'d [u8])>, ReadError> {
        let Some(id) = data.take(self.id_bytes)? else { return Ok(None) };
        let id = id.iter().rev().fold(0, |id, &byte| id << 8 | u64::from(byte));
        let kind = self.sizes.iter().position(|&(own, size)| (own == id || self.id_bytes == 0) && size != Some(0));
        let Some(kind) = kind else {
            // A logger fills the rest of its last sector.
            data.is_cut |= !data.is_open || id != 0;
            return Ok(None);
        };
        let record = match self.sizes[kind].1 {
            Some(size) => data.take(size)?,
            None => data.counted()?,
        };
        Ok(record.map(|record| (kind, record)))
    }
}

/// The values of varying length that a channel's records point to. They are read forwards, as those are.
pub(super) struct Values<'a> {
    pub data: Data<'a>,
    /// If they are records among others, the number of their kind.
    pub kind: Option<usize>,
    pub next_offset: u64,
    pub latest: Vec<u8>,
}

impl Values<'_> {
    pub fn at(&mut self, offset: u64, kinds: &RecordKinds) -> Result<Option<&[u8]>, ReadError> {
        while self.next_offset <= offset {
            let value = match self.kind {
                None => self.data.counted()?,
                Some(wanted) => match kinds.next(&mut self.data)? {
                    Some((kind, _)) if kind != wanted => continue,
                    record => record.map(|(_, value)| value),
                },
            };
            let Some(value) = value else { return Ok(None) };
            value.clone_into(&mut self.latest);
            self.next_offset += 4 + self.latest.len() as u64;
        }
        Ok((self.next_offset - offset == 4 + self.latest.len() as u64).then_some(&self.latest[..]))
    }
}

//! The linked blocks that describe an MDF file.

use std::collections::HashSet;

use crate::ReadError;
use crate::bytes::{Bytes, until_nul};
use crate::file_bytes::FileBytes;

pub(super) const HEAD_BYTES: usize = 24;
const MAX_BLOCK_BYTES: usize = 16 << 20;
/// Blocks may be shared, so a small file could describe any number of channels.
const MAX_BYTES_READ: usize = 1 << 30;

#[derive(Default)]
pub(super) struct Block {
    pub kind: [u8; 2],
    pub links: Vec<u64>,
    pub data: Vec<u8>,
}

impl Block {
    pub fn link(&self, number: usize) -> u64 {
        self.links.get(number).copied().unwrap_or(0)
    }

    /// Its data from a byte on.
    pub fn at(&self, offset: usize) -> Bytes<'_> {
        Bytes(self.data.get(offset..).unwrap_or_default())
    }
}

/// A block's kind, its length and the number of its links.
pub(super) fn head_of(bytes: &[u8]) -> Option<([u8; 2], u64, u64)> {
    let bytes = &mut Bytes(bytes.strip_prefix(b"##")?);
    let (kind, _) = (bytes.array()?, bytes.u32()?);
    Some((kind, bytes.u64()?, bytes.u64()?))
}

pub(super) struct Blocks<'a> {
    pub file: FileBytes<'a>,
    /// How many links lead to no block.
    pub broken: usize,
    bytes_read: usize,
}

impl<'a> Blocks<'a> {
    pub fn new(file: FileBytes<'a>) -> Self {
        Self { file, broken: 0, bytes_read: 0 }
    }

    /// A block of records comes without those.
    pub fn get(&mut self, link: u64) -> Result<Option<Block>, ReadError> {
        if link == 0 {
            return Ok(None);
        }
        self.file.position = link;
        let head = self.file.take(HEAD_BYTES)?.and_then(head_of);
        let block = match head {
            Some((kind, ..)) if [b"DT", b"SD", b"DZ", b"DV"].contains(&&kind) => {
                Some(Block { kind, ..Block::default() })
            }
            Some((kind, length, links)) if length <= MAX_BLOCK_BYTES as u64 && links <= length / 8 => {
                let length = usize::try_from(length).unwrap_or(0).saturating_sub(HEAD_BYTES);
                self.bytes_read += length + 1000;
                self.file.take(length)?.map(Bytes).map(|mut bytes| {
                    let links = (0..links).map_while(|_| bytes.u64()).collect();
                    Block { kind, links, data: bytes.0.to_vec() }
                })
            }
            _ => None,
        };
        if self.bytes_read > MAX_BYTES_READ {
            return Err(ReadError::Unfit("its description is over the limit of a million blocks".to_owned()));
        }
        self.broken += usize::from(block.is_none());
        Ok(block)
    }

    /// The blocks of a kind that each link to the next.
    pub fn list(&mut self, first: u64, kind: [u8; 2]) -> Result<Vec<Block>, ReadError> {
        let (mut all, mut seen, mut next) = (Vec::new(), HashSet::new(), first);
        while seen.insert(next)
            && let Some(block) = self.get(next)?.filter(|block| block.kind == kind)
        {
            next = block.link(0);
            all.push(block);
        }
        Ok(all)
    }

    /// That of a text block, or of the `TX` element of a block of XML.
    pub fn text(&mut self, link: u64) -> Result<String, ReadError> {
        let Some(block) = self.get(link)? else { return Ok(String::new()) };
        let whole = until_nul(&block.data);
        let element = || Some(whole.split_once("<TX>")?.1.split_once("</TX>")?.0);
        Ok(match &block.kind {
            b"MD" => quick_xml::escape::unescape(element().unwrap_or_default()).unwrap_or_default().trim().to_owned(),
            _ => whole.trim().to_owned(),
        })
    }
}

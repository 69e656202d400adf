//! The records of a ROS 1 bag, read from its start, so that it needs no index and may stop anywhere.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::path::Path;

use hyperframes_model::Span;
use mcap::records::{Channel, MessageHeader};

use super::container::{Damage, Take};
use super::records::{self, Record, Schema};
use crate::bytes::Bytes;
use crate::file_bytes::{FileBytes, MAX_PIECE_BYTES};
use crate::{Progress, ReadError};

pub(super) const MAGIC: &[u8] = b"#ROSBAG V2.0\n";
const MESSAGE: u8 = 2;
const CHUNK: u8 = 5;
const CHUNK_INFO: u8 = 6;
const CONNECTION: u8 = 7;
/// A header holds a few short fields.
const MAX_HEADER_BYTES: usize = 1 << 16;

/// Fields such as `op=2`, each after its length.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn get(self, name: &str) -> Option<Bytes<'a>> {
        let mut bytes = Bytes(self.0);
        std::iter::from_fn(|| bytes.counted())
            .find_map(|own| own.strip_prefix(name.as_bytes())?.strip_prefix(b"=").map(Bytes))
    }

    fn text(self, name: &str) -> Option<String> {
        self.get(name).map(|value| String::from_utf8_lossy(value.0).into_owned())
    }

    fn operation(self) -> Option<u8> {
        self.get("op")?.u8()
    }

    fn nanos(self, name: &str) -> Option<u64> {
        let mut value = self.get(name)?;
        Some(u64::from(value.u32()?) * 1_000_000_000 + u64::from(value.u32()?))
    }

    fn of_message(self, channel_id: u16) -> Option<MessageHeader> {
        let time = self.nanos("time").filter(|_| self.operation() == Some(MESSAGE))?;
        Some(MessageHeader { channel_id, sequence: 0, log_time: time, publish_time: time })
    }
}

/// The records of a chunk, or a lone one.
#[derive(Default)]
pub(super) struct Block {
    pub position: u64,
    data: Vec<u8>,
    damage: Option<String>,
    is_cut: bool,
}

impl Block {
    /// `None` if no record begins here.
    pub fn read(file: &mut FileBytes<'_>) -> Result<Option<Self>, ReadError> {
        let position = file.position;
        let header_bytes = Bytes(file.peek(4)?).u32().map_or(0, |length| (length as usize).min(MAX_HEADER_BYTES));
        let head = &mut Bytes(file.peek(8 + header_bytes)?);
        let Some((header, declared)) = head.counted().map(Fields).zip(head.u32().map(|own| own as usize)) else {
            return Ok(None);
        };
        let Some(operation) = header.operation() else { return Ok(None) };
        let compression = header.text("compression").filter(|_| operation == CHUNK);
        let size = header.get("size").and_then(|mut size| size.u32()).unwrap_or(0) as usize;
        // A writer that was stopped has not gone back to fill in the sizes of its last chunk.
        let is_open = operation == CHUNK && declared == 0 && size == 0;
        let length = if is_open { MAX_PIECE_BYTES } else { (8 + header_bytes + declared).min(MAX_PIECE_BYTES) };
        let record = file.peek(length)?;
        let (is_cut, body) = (record.len() < length, &record[8 + header_bytes..]);
        let (mut data, max_bytes) =
            (Vec::new(), if is_cut { MAX_PIECE_BYTES } else { size.min(MAX_PIECE_BYTES) } as u64);
        let outcome = match compression.as_deref() {
            None => (&mut { record }).read_to_end(&mut data),
            Some("none") => body.take(max_bytes).read_to_end(&mut data),
            Some("bz2") => bzip2::read::BzDecoder::new(body).take(max_bytes + 1).read_to_end(&mut data),
            Some("lz4") => lz4_flex::frame::FrameDecoder::new(body).take(max_bytes + 1).read_to_end(&mut data),
            Some(other) => Err(std::io::Error::other(format!("its compression, {other:.20}, is unknown"))),
        };
        let damage = match outcome {
            _ if is_cut || compression.is_none() => None,
            Err(error) => Some(error.to_string().to_lowercase()),
            Ok(length) => (length != size).then(|| "it is not of the size that it declares".to_owned()),
        };
        file.skip(length);
        Ok(Some(Self { position, data: if damage.is_some() { Vec::new() } else { data }, damage, is_cut }))
    }

    /// The records from `offset` on, each with its offset, its header and its data.
    fn records(&self, offset: u32) -> impl Iterator<Item = (u32, Fields<'_>, &[u8])> {
        let mut bytes = Bytes(self.data.get(offset as usize..).unwrap_or_default());
        std::iter::from_fn(move || {
            Some((u32::try_from(self.data.len() - bytes.0.len()).ok()?, Fields(bytes.counted()?), bytes.counted()?))
        })
    }

    pub fn message(&self, offset: u32) -> Option<(MessageHeader, &[u8])> {
        let (_, header, data) = self.records(offset).next()?;
        Some((header.of_message(0)?, data))
    }
}

/// Where the index begins, and its records.
type Index = (u64, Vec<Block>);

/// Opens it at its first chunk, and gives the blocks of its index, or `None` if it was never closed.
fn open<'a>(path: &Path, progress: Progress<'a>) -> Result<(FileBytes<'a>, Option<Index>), ReadError> {
    let mut file = FileBytes::open(path, progress)?;
    file.skip(MAGIC.len());
    let first = Block::read(&mut file)?.unwrap_or_default();
    let start = first.records(0).find_map(|(_, header, _)| header.get("index_pos")?.u64());
    let Some(start) = start.filter(|start| (file.position..=file.size).contains(start)) else {
        return Ok((file, None));
    };
    let (chunks, mut blocks) = (std::mem::replace(&mut file.position, start), Vec::new());
    while let Some(block) = Block::read(&mut file)? {
        blocks.push(block);
    }
    file.position = chunks;
    Ok((file, Some((start, blocks))))
}

fn chunk_infos(index: &[Block]) -> impl Iterator<Item = Fields<'_>> {
    let headers = index.iter().flat_map(|block| block.records(0)).map(|(_, header, _)| header);
    headers.filter(|header| header.operation() == Some(CHUNK_INFO))
}

pub(super) fn log_span(path: &Path) -> Option<Span> {
    let span = |info: Fields<'_>| {
        Some(Span::new(records::time(info.nanos("start_time")?), records::time(info.nanos("end_time")?)))
    };
    chunk_infos(&open(path, &|_| true).ok()?.1?.1).filter_map(span).reduce(Span::hull)
}

fn declare(id: u16, header: Fields<'_>, connection: Fields<'_>) -> Option<[Record<'static>; 2]> {
    let data = connection.get("message_definition")?.0.to_vec();
    let schema = Schema { name: connection.text("type")?, encoding: "ros1msg".to_owned(), data };
    let kept = ["md5sum", "callerid", "latching"]
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), connection.text(name)?)));
    let metadata: BTreeMap<_, _> = kept.collect();
    let channel =
        Channel { id, schema_id: id, topic: header.text("topic")?, message_encoding: "ros1".to_owned(), metadata };
    Some([Record::Schema(id, schema), Record::Channel(channel)])
}

/// Says whether the block's records fill it.
fn take_block(block: &Block, ids: &mut HashMap<u32, u16>, take: Take<'_>) -> Result<bool, ReadError> {
    let mut end = 0;
    for (offset, header, data) in block.records(0) {
        end = offset as usize + 8 + header.0.len() + data.len();
        let Some(connection) = header.get("conn").and_then(|mut id| id.u32()) else { continue };
        if let Some(message) = header.of_message(ids.get(&connection).copied().unwrap_or(0)) {
            take(Record::Message(message, data), block.position, offset)?;
        } else if header.operation() == Some(CONNECTION) && !ids.contains_key(&connection) {
            let id = u16::try_from(ids.len() + 1)
                .map_err(|_| ReadError::Unfit("it has over 65,535 connections".to_owned()))?;
            for record in declare(id, header, Fields(data)).into_iter().flatten() {
                ids.insert(connection, id);
                take(record, block.position, offset)?;
            }
        }
    }
    Ok(end == block.data.len())
}

pub(super) fn scan(path: &Path, take: Take<'_>, progress: Progress<'_>) -> Result<Damage, ReadError> {
    take(Record::Header("ros1".to_owned()), 0, 0)?;
    let (mut file, index) = open(path, progress)?;
    let mut damage = Damage { is_cut: index.is_none(), ..Damage::default() };
    let ((end, index), mut ids) = (index.unwrap_or((file.size, Vec::new())), HashMap::new());
    // The index repeats the connections that a lost chunk declared, and tells where to go on after one.
    for block in &index {
        take_block(block, &mut ids, take)?;
    }
    let mut chunks: BTreeSet<u64> = chunk_infos(&index).filter_map(|info| info.get("chunk_pos")?.u64()).collect();
    while file.position < end {
        chunks = chunks.split_off(&(file.position + 1));
        let block = Block::read(&mut file)?;
        let is_whole = block.as_ref().map(|block| take_block(block, &mut ids, take)).transpose()?;
        match block {
            Some(Block { damage: Some(cause), .. }) => damage.chunks.push(cause),
            Some(Block { is_cut, .. }) if is_whole == Some(true) || is_cut && damage.is_cut => {}
            None if damage.is_cut => break,
            _ => damage.chunks.push("it is damaged".to_owned()),
        }
        if let Some(&next) = chunks.first().filter(|&&next| is_whole.is_none() || file.position > next) {
            file.position = next;
        } else if is_whole.is_none() {
            break;
        }
    }
    Ok(damage)
}

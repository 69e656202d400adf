//! The records of an MCAP file, read from its start, so that it needs no summary and may stop anywhere.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use hyperframes_model::{Span, Time};
use hyperframes_store::Cell;
use mcap::records::{MessageHeader, op};
use twox_hash::XxHash3_128;

use super::container::{Damage, Take};
use super::read_ahead::ReadAhead;
use crate::bytes::Bytes;
use crate::{Cancelled, Progress, ReadError};

const MAX_RECORD_BYTES: u64 = 1 << 30;
/// Writers close a chunk at a few megabytes, or after one larger message.
const USUAL_CHUNK_BYTES: u64 = 32 << 20;
/// A record's operation and its length.
pub(super) const HEAD_BYTES: u64 = 9;

thread_local! {
    static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default();
}

/// Where a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct MessageLocation {
    pub file: u32,
    /// Of its chunk, or of itself outside of one. In SQLite, it is the id of its row.
    pub record: u64,
    /// Within the unpacked chunk.
    pub offset: u32,
}

impl MessageLocation {
    pub fn arrival_by(self, logs: &[crate::live::ArrivalLog]) -> Option<Time> {
        logs.get(self.file as usize)?.of_bytes(self.record + 1)
    }
}

/// The record is packed as one run of integers, and the file with the offset as another.
impl Cell for MessageLocation {
    /// Each run's header, and where the second begins.
    type Header = ([<i64 as Cell>::Header; 2], usize);

    fn encode(places: &[Self]) -> (Self::Header, Vec<u8>) {
        let run = |field: fn(&Self) -> i64| i64::encode(&places.iter().map(field).collect::<Vec<_>>());
        let (records, first) = run(|own| own.record.cast_signed());
        let (offsets, second) = run(|own| i64::from(own.file) << 32 | i64::from(own.offset));
        (([records, offsets], first.len()), [first, second].concat())
    }

    fn decode(([records, offsets], start): &Self::Header, bytes: &[u8], index: usize) -> Self {
        let both = i64::decode(offsets, &bytes[*start..], index);
        let [file, offset] = [both >> 32, both & 0xffff_ffff].map(|half| u32::try_from(half).unwrap_or(0));
        Self { file, record: i64::decode(records, bytes, index).cast_unsigned(), offset }
    }

    fn hole() -> Self {
        Self { file: u32::MAX, record: 0, offset: 0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Schema {
    pub name: String,
    pub encoding: String,
    pub data: Vec<u8>,
}

pub(super) enum Record<'a> {
    Header(String),
    Schema(u16, Schema),
    Channel(mcap::records::Channel),
    Message(MessageHeader, &'a [u8]),
    Metadata(String, BTreeMap<String, String>),
    /// The summary's word that a chunk is there.
    ChunkAt(u64),
}

/// A record that stands beside the messages.
pub(super) enum Extra {
    Metadata(mcap::records::Metadata),
    Attachment(mcap::Attachment<'static>),
}

impl Extra {
    fn parse(operation: u8, body: &[u8]) -> Option<Self> {
        let bytes = &mut Bytes(body);
        if operation == op::METADATA {
            return Some(Self::Metadata(mcap::records::Metadata { name: bytes.text()?, metadata: map(bytes)? }));
        }
        let (log_time, create_time, name, media_type) = (bytes.u64()?, bytes.u64()?, bytes.text()?, bytes.text()?);
        let size = bytes.u64()?.try_into().ok()?;
        let data = bytes.take(size)?.to_vec().into();
        Some(Self::Attachment(mcap::Attachment { log_time, create_time, name, media_type, data }))
    }

    /// Of its name and content.
    pub fn digest(&self) -> (String, u128) {
        match self {
            Self::Metadata(own) => (own.name.clone(), XxHash3_128::oneshot(format!("{:?}", own.metadata).as_bytes())),
            Self::Attachment(own) => (own.name.clone(), XxHash3_128::oneshot(&own.data)),
        }
    }
}

fn map(bytes: &mut Bytes<'_>) -> Option<BTreeMap<String, String>> {
    let mut pairs = Bytes(bytes.counted()?);
    Some(std::iter::from_fn(|| pairs.text().zip(pairs.text())).collect())
}

/// `None` for a kind that is not needed, and for a damaged one.
fn parse(operation: u8, body: &[u8]) -> Option<Record<'_>> {
    let bytes = &mut Bytes(body);
    Some(match operation {
        op::HEADER => Record::Header(bytes.text()?),
        op::SCHEMA => Record::Schema(
            bytes.u16()?,
            Schema { name: bytes.text()?, encoding: bytes.text()?, data: bytes.counted()?.to_vec() },
        ),
        op::CHANNEL => Record::Channel(mcap::records::Channel {
            id: bytes.u16()?,
            schema_id: bytes.u16()?,
            topic: bytes.text()?,
            message_encoding: bytes.text()?,
            metadata: map(bytes)?,
        }),
        op::MESSAGE => Record::Message(
            MessageHeader {
                channel_id: bytes.u16()?,
                sequence: bytes.u32()?,
                log_time: bytes.u64()?,
                publish_time: bytes.u64()?,
            },
            bytes.0,
        ),
        op::CHUNK_INDEX => Record::ChunkAt(Bytes(body.get(16..)?).u64()?),
        op::METADATA => Record::Metadata(bytes.text()?, map(bytes)?),
        _ => return None,
    })
}

/// The records of a chunk, or a lone one, with their heads.
#[derive(Default)]
pub(super) struct Block {
    pub position: u64,
    pub data: Vec<u8>,
    /// Why some or all of a chunk's records are not there.
    pub damage: Option<String>,
    pub is_chunk: bool,
}

impl Block {
    /// From `offset` on, each with its own.
    pub fn records(&self, offset: u32) -> impl Iterator<Item = (u32, Record<'_>)> {
        let mut bytes = Bytes(self.data.get(offset as usize..).unwrap_or_default());
        let next = move || {
            let offset = u32::try_from(self.data.len() - bytes.0.len()).ok()?;
            let ([operation], length) = (bytes.array()?, bytes.u64()?);
            Some(parse(operation, bytes.take(length.try_into().ok()?)?).map(|record| (offset, record)))
        };
        std::iter::from_fn(next).flatten()
    }

    /// Unpacks into `data`, whose memory is used again. A declared size is trusted with memory only if it is usual.
    fn unpack(position: u64, body: &[u8], is_cut: bool, mut data: Vec<u8>) -> Option<Self> {
        let bytes = &mut Bytes(body.get(16..)?);
        let (size, sum, compression, _) = (bytes.u64()?, bytes.u32()?, bytes.text()?, bytes.u64()?);
        // A writer that was stopped has not gone back to fill in the sizes.
        let most = if is_cut { MAX_RECORD_BYTES } else { size };
        let is_usual = most <= USUAL_CHUNK_BYTES;
        data.clear();
        if is_usual {
            data.reserve(most.try_into().ok()?);
        }
        let outcome = match &*compression {
            _ if most > MAX_RECORD_BYTES => Err(io::Error::other("it unpacks to over the limit of 1 GB")),
            "" => bytes.0.take(most).read_to_end(&mut data),
            "zstd" if is_usual => ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(bytes.0, &mut data)),
            "zstd" => zstd::Decoder::with_buffer(bytes.0).and_then(|decoder| decoder.take(most).read_to_end(&mut data)),
            "lz4" => lz4_flex::frame::FrameDecoder::new(bytes.0).take(most).read_to_end(&mut data),
            other => Err(io::Error::other(format!("its compression, {other:.20}, is unknown"))),
        };
        let damage = match outcome {
            _ if is_cut => None,
            Err(error) => Some(error.to_string().to_lowercase()),
            Ok(_) if data.len() as u64 != size => Some("it has another size than it declares".to_owned()),
            Ok(_) => (sum != 0 && sum != crc32fast::hash(&data)).then(|| "its checksum is wrong".to_owned()),
        };
        // Nothing tells which of its numbers are still right.
        Some(Self { position, data: if damage.is_some() { Vec::new() } else { data }, damage, is_chunk: true })
    }
}

pub(super) struct Reader {
    file: BufReader<File>,
    pub size: u64,
    pub position: u64,
    /// Whether the end of the data or the footer has been met.
    pub is_whole: bool,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let mut magic = [0; 8];
        if file.read_exact(&mut magic).is_err() || magic != mcap::MAGIC {
            return Err(io::Error::other("it is not an MCAP file"));
        }
        Ok(Self { size: file.get_ref().metadata()?.len(), file, position: 8, is_whole: false })
    }

    pub fn seek(&mut self, position: u64) -> io::Result<()> {
        self.position = self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }

    /// The next record's operation, as much of its body as is `wanted`, and whether the file ends inside it.
    fn next_record(&mut self, wanted: impl Fn(u8) -> u64) -> io::Result<Option<(u8, Vec<u8>, bool)>> {
        let mut head = [0; 9];
        let Some(left) = self.size.checked_sub(self.position + HEAD_BYTES) else { return Ok(None) };
        self.file.read_exact(&mut head)?;
        let [operation, length @ ..] = head;
        let declared = u64::from_le_bytes(length);
        self.is_whole |= matches!(operation, op::DATA_END | op::FOOTER);
        if matches!(operation, 0 | op::DATA_END | op::FOOTER) {
            return Ok(None);
        }
        let (length, mut body) = (declared.min(left), Vec::new());
        let taken = length.min(wanted(operation));
        body.reserve(usize::try_from(taken).unwrap_or(0));
        (&mut self.file).take(taken).read_to_end(&mut body)?;
        self.file.seek_relative((length - taken).cast_signed())?;
        self.position += HEAD_BYTES + length;
        Ok(Some((operation, body, declared > left)))
    }

    /// The chunk at `position` and where it ends, if it is whole and of a usual size.
    /// The buffers are used again, as fresh memory costs more than unpacking does.
    pub fn usual_chunk(&mut self, position: u64, packed: &mut Vec<u8>, spare: Vec<u8>) -> Option<(Block, u64)> {
        let mut head = [0; 9];
        self.seek(position).and_then(|()| self.file.read_exact(&mut head)).ok()?;
        let [op::CHUNK, length @ ..] = head else { return None };
        let length = Some(u64::from_le_bytes(length)).filter(|&length| length <= USUAL_CHUNK_BYTES)?;
        packed.resize(length.try_into().ok()?, 0);
        self.file.read_exact(packed).ok()?;
        Some((Block::unpack(position, packed, false, spare)?, position + HEAD_BYTES + length))
    }

    /// The next whole metadata record or attachment. Neither is ever inside a chunk.
    pub fn next_extra(&mut self) -> io::Result<Option<Extra>> {
        let is_extra = |operation| [op::METADATA, op::ATTACHMENT].contains(&operation);
        while let Some((operation, body, is_cut)) = self.next_record(|own| if is_extra(own) { u64::MAX } else { 0 })? {
            if let Some(extra) = (is_extra(operation) && !is_cut).then(|| Extra::parse(operation, &body)).flatten() {
                return Ok(Some(extra));
            }
        }
        Ok(None)
    }

    pub fn next_block(&mut self) -> io::Result<Option<Block>> {
        let position = self.position;
        let is_needed = |operation| {
            [op::HEADER, op::SCHEMA, op::CHANNEL, op::MESSAGE, op::METADATA, op::CHUNK, op::CHUNK_INDEX]
                .contains(&operation)
        };
        let Some((operation, body, is_cut)) =
            self.next_record(|operation| if is_needed(operation) { MAX_RECORD_BYTES } else { 0 })?
        else {
            return Ok(None);
        };
        let lost = |cause: &str| Block {
            position,
            data: Vec::new(),
            damage: (!is_cut).then(|| cause.to_owned()),
            is_chunk: !is_cut,
        };
        Ok(Some(match operation {
            _ if body.len() as u64 == MAX_RECORD_BYTES => lost("it is over the limit of 1 GB"),
            op::CHUNK => {
                Block::unpack(position, &body, is_cut, Vec::new()).unwrap_or_else(|| lost("its header is damaged"))
            }
            _ if is_cut => lost(""),
            _ => Block {
                position,
                data: [&[operation][..], &(body.len() as u64).to_le_bytes(), &body].concat(),
                damage: None,
                is_chunk: false,
            },
        }))
    }
}

/// The records between the data and the footer.
fn summary(path: &Path) -> Option<Vec<Block>> {
    let (mut reader, mut start) = (Reader::open(path).ok()?, [0; 8]);
    // The footer ends in this place, another, a checksum and the magic.
    reader.seek(reader.size.checked_sub(28)?).and_then(|()| reader.file.read_exact(&mut start)).ok()?;
    reader.seek(Some(u64::from_le_bytes(start)).filter(|start| (8..reader.size).contains(start))?).ok()?;
    Some(
        std::iter::from_fn(|| reader.next_block().ok().flatten())
            .filter(|block| block.records(0).next().is_some())
            .collect(),
    )
}

pub(super) fn time(nanos: u64) -> Time {
    Time::from_nanos(nanos.try_into().unwrap_or(i64::MAX))
}

/// From its first log time to its last, without unpacking anything.
pub(super) fn log_span(path: &Path) -> Option<Span> {
    let (mut reader, mut all) = (Reader::open(path).ok()?, None::<Span>);
    while let Some((operation, body, _)) = reader.next_record(|_| 16).ok()? {
        let at = |offset: usize| Bytes(body.get(offset..)?).u64().map(time);
        let own = match operation {
            op::CHUNK => at(0).zip(at(8)),
            op::MESSAGE => at(6).zip(at(6)),
            _ => None,
        };
        all = own
            .filter(|(_, last)| *last > Time::ZERO)
            .map(|(first, last)| Span::new(first, last))
            .into_iter()
            .chain(all)
            .reduce(Span::hull);
    }
    all
}

pub(super) fn scan(path: &Path, take: Take<'_>, progress: Progress<'_>) -> Result<Damage, ReadError> {
    let (mut reader, mut damage) = (Reader::open(path)?, Damage::default());
    // The summary repeats the channels that a lost chunk declared, and tells where to go on after one.
    let summary = summary(path).unwrap_or_default();
    let (mut chunks, mut schemas) = (BTreeSet::new(), BTreeSet::from([0]));
    // The channels that the summary repeats without their schemas, which the data section then brings.
    let mut repeated = BTreeMap::new();
    for (offset, record) in summary.iter().flat_map(|block| block.records(0)) {
        match record {
            Record::ChunkAt(position) => chunks.extend(Some(position).filter(|own| (8..reader.size).contains(own))),
            Record::Channel(channel) if !schemas.contains(&channel.schema_id) => {
                _ = repeated.insert(channel.id, channel)
            }
            // Those that can be declared now keep the summary's order, by which projects number the streams.
            Record::Channel(_) => take(record, 0, offset)?,
            Record::Schema(id, _) => {
                schemas.insert(id);
                take(record, 0, offset)?;
            }
            _ => {}
        }
    }
    let has_end = !chunks.is_empty();
    let mut ahead = ReadAhead::start(path, &chunks);
    loop {
        let is_listed = chunks.remove(&reader.position);
        let block = match is_listed.then(|| ahead.take(reader.position)).flatten() {
            Some((block, end)) => reader.seek(end).map(|()| Some(block))?,
            None => reader.next_block()?,
        };
        let is_lost = is_listed && block.as_ref().is_none_or(|block| !block.is_chunk);
        let cause = block.as_ref().and_then(|block| block.damage.clone());
        damage.chunks.extend(cause.or(is_lost.then(|| "its head is damaged".to_owned())));
        for block in block.iter().filter(|_| !is_lost) {
            for (offset, record) in block.records(0) {
                if let Record::Message(header, _) = &record
                    && let Some(channel) = repeated.remove(&header.channel_id)
                {
                    take(Record::Channel(channel), block.position, offset)?;
                }
                take(record, block.position, offset)?;
            }
        }
        if !progress(reader.position as f64 / reader.size as f64) {
            return Err(Cancelled.into());
        }
        let is_over = block.is_none();
        block.filter(|block| block.is_chunk).into_iter().for_each(|block| ahead.give_back(block));
        match chunks.first() {
            Some(&next) if is_over || reader.position > next => reader.seek(next)?,
            None if is_over => return Ok(Damage { is_cut: !reader.is_whole && !has_end, ..damage }),
            _ => {}
        }
    }
}

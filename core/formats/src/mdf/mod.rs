//! ASAM MDF 4: a stream for each channel group, and for each id of a logged CAN bus.

mod blocks;
mod channel;
mod data;

use std::collections::BTreeMap;

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Time};

use self::blocks::{Block, Blocks};
use self::channel::{Channel, Content};
use self::data::{Data, RecordKinds, Values};
use crate::bytes::Bytes;
use crate::can::{Databases, EXTENDED, Frame, Traffic};
use crate::file_bytes::FileBytes;
use crate::table::{Schedule, TableBuilder, with_unit};
use crate::{Format, Input, MAX_STREAMS, ReadError, Sink, SourceStream, listed};

const HEADER_AT: u64 = 64;
/// The standard's name for the frames of a CAN bus.
const CAN_FRAMES: &str = "CAN_DataFrame";

pub(crate) struct Mdf;

impl Format for Mdf {
    fn name(&self) -> &'static str {
        "MDF"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["mf4", "mdf"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        const LENGTH_IS_UNSET: u16 = 4;
        const LOCAL_TIME: u8 = 1;
        let mut blocks = Blocks::new(FileBytes::open(&input.file.path, input.progress)?);
        let id = blocks.file.peek(64)?;
        let is_finished = id.starts_with(b"MDF     ");
        if id.len() < 64 || !is_finished && !id.starts_with(b"UnFinMF ") {
            return Err(ReadError::Unfit("it is not an MDF file".to_owned()));
        }
        if id[8] != b'4' {
            return Err(ReadError::Unread("it is MDF 3; convert it to MDF 4, as `asammdf` does".to_owned()));
        }
        let is_open = Bytes(&id[60..]).u16().is_some_and(|flags| flags & LENGTH_IS_UNSET != 0);
        let header = blocks.get(HEADER_AT)?.unwrap_or_default();
        let start =
            header.at(0).array().map(i64::from_le_bytes).map(Time::from_nanos).filter(|&own| crate::is_wall_time(own));
        sink.clock = match (start, header.at(12).u8()) {
            (None, _) => Clock::Own,
            (_, Some(flags)) if flags & LOCAL_TIME != 0 => Clock::LocalDate,
            _ => Clock::Utc,
        };
        let databases = Databases::beside(input, sink);
        let mut scan = Scan {
            input,
            blocks,
            start: start.unwrap_or_default(),
            is_open,
            is_finished,
            traffic: Traffic::new(&databases),
            groups: Vec::new(),
            is_cut: false,
            bad_records: 0,
        };
        for data_group in scan.blocks.list(header.link(0), *b"DG")? {
            scan.read_data_group(&data_group)?;
        }
        scan.finish(sink);
        Ok(())
    }
}

/// The channels of a group that logs a bus.
struct BusChannels<'a> {
    is_error: bool,
    bus: Option<Channel>,
    id: Option<Channel>,
    is_extended: Option<Channel>,
    length: Option<Channel>,
    bytes: Option<Channel>,
    values: Option<Values<'a>>,
}

#[derive(Default)]
struct Group {
    name: String,
    time: Option<Channel>,
    numbers: Vec<Channel>,
    unshown: Vec<String>,
    rows: TableBuilder,
    records: u64,
}

struct Scan<'a> {
    input: &'a Input<'a>,
    blocks: Blocks<'a>,
    start: Time,
    is_open: bool,
    is_finished: bool,
    traffic: Traffic<'a>,
    groups: Vec<Group>,
    is_cut: bool,
    bad_records: usize,
}

impl<'a> Scan<'a> {
    fn open(&mut self, link: u64) -> Result<Data<'a>, ReadError> {
        Data::open(self.input, data::places(&mut self.blocks, link)?, self.is_open)
    }

    /// `None` unless the channels are those of CAN frames.
    fn bus_channels(
        &mut self,
        channels: &[Channel],
        data_group: &Block,
        kinds: &RecordKinds,
    ) -> Result<Option<BusChannels<'a>>, ReadError> {
        let structures = [CAN_FRAMES, "CAN_RemoteFrame", "CAN_ErrorFrame"];
        let has = |structure: &&str| channels.iter().any(|channel| channel.name.starts_with(&format!("{structure}.")));
        let Some(structure) = structures.into_iter().find(has) else { return Ok(None) };
        let member = |name: &str| channels.iter().find(|own| own.name == format!("{structure}.{name}")).cloned();
        let (bytes, mut values) = (member("DataBytes").filter(|_| structure == CAN_FRAMES), None);
        if let Some(Content::Elsewhere(link)) = bytes.as_ref().map(|bytes| bytes.content) {
            let group = self.blocks.get(link)?.filter(|block| block.kind == *b"CG");
            let kind = group.and_then(|group| kinds.sizes.iter().position(|(id, _)| Some(*id) == group.at(0).u64()));
            let data = self.open(if kind.is_some() { data_group.link(2) } else { link })?;
            values = Some(Values { data, kind, next_offset: 0, latest: Vec::new() });
        }
        Ok(Some(BusChannels {
            is_error: structure == "CAN_ErrorFrame",
            bus: member("BusChannel"),
            id: member("ID"),
            is_extended: member("IDE"),
            length: member("DataLength").or_else(|| member("DLC")),
            bytes,
            values,
        }))
    }

    fn read_data_group(&mut self, data_group: &Block) -> Result<(), ReadError> {
        const HAS_VARYING_LENGTH: u16 = 1;
        let blocks = self.blocks.list(data_group.link(1), *b"CG")?;
        let [data_bytes, flag_bytes] = [24, 28].map(|at| move |own: &Block| own.at(at).u32().unwrap_or(0) as usize);
        let size = |own: &Block| {
            let is_fixed = own.at(16).u16().unwrap_or(0) & HAS_VARYING_LENGTH == 0;
            (own.at(0).u64().unwrap_or(0), is_fixed.then(|| data_bytes(own) + flag_bytes(own)))
        };
        let id_bytes = data_group.at(0).u8().unwrap_or(0).min(8).into();
        let kinds = RecordKinds { id_bytes, sizes: blocks.iter().map(size).collect() };
        if self.groups.len() + blocks.len() > MAX_STREAMS {
            return Err(ReadError::Unfit(format!("it has more than {MAX_STREAMS} channel groups, which is the limit")));
        }
        let mut groups = Vec::new();
        for block in &blocks {
            let mut channels = Vec::new();
            Channel::read_all(&mut self.blocks, (block.link(1), 0), data_bytes(block), &mut channels)?;
            let bus = self.bus_channels(&channels, data_group, &kinds)?;
            let time = channels.extract_if(.., |channel| channel.is_time).next();
            let is_number = |channel: &Channel| matches!(channel.content, Content::Number | Content::Count);
            let (numbers, others): (Vec<_>, Vec<_>) =
                channels.into_iter().filter(|_| bus.is_none()).partition(is_number);
            let group = Group {
                name: self.blocks.text(block.link(2))?,
                rows: TableBuilder::with_channels(numbers.iter().map(|own| with_unit(&own.name, &own.unit))),
                unshown: others.into_iter().map(|channel| channel.name).collect(),
                time,
                numbers,
                records: 0,
            };
            groups.push((group, bus));
        }
        let mut data = self.open(data_group.link(2))?;
        while let Some((kind, record)) = kinds.next(&mut data)? {
            let (group, bus) = &mut groups[kind];
            let number = group.records;
            group.records += u64::from(kinds.sizes[kind].1.is_some());
            let Some(seconds) = group.time.as_ref().map(|time| time.value(record, number)) else { continue };
            let time = self.start + Delta::from_seconds_f64(seconds);
            match bus {
                _ if !seconds.is_finite() => self.bad_records += 1,
                Some(bus) => self.take_frame(bus, time, record, &kinds)?,
                None => group.rows.push_row(time, group.numbers.iter().map(|channel| channel.value(record, number))),
            }
        }
        let lacks = |((group, _), block): (&(Group, _), &Block)| {
            group.time.is_some() && block.at(8).u64() > Some(group.records)
        };
        self.is_cut |= data.is_cut || self.is_finished && groups.iter().zip(&blocks).any(lacks);
        self.groups.extend(groups.into_iter().map(|(group, _)| group));
        Ok(())
    }

    fn take_frame(
        &mut self,
        own: &mut BusChannels<'_>,
        time: Time,
        record: &[u8],
        kinds: &RecordKinds,
    ) -> Result<(), ReadError> {
        let raw = |channel: &Option<Channel>| channel.as_ref().and_then(|channel| channel.bits.raw(record));
        let bus = &own.bus.as_ref().map_or(1.0, |bus| bus.value(record, 0)).to_string();
        if own.is_error {
            self.traffic.take_error(time, bus);
            return Ok(());
        }
        let id = raw(&own.id).and_then(|id| u32::try_from(id).ok()).unwrap_or(0);
        let id = (id & (EXTENDED | 0x1FFF_FFFF)) | if raw(&own.is_extended) == Some(1) { EXTENDED } else { 0 };
        let whole = match (&mut own.values, &own.bytes) {
            (Some(values), _) => values.at(raw(&own.bytes).unwrap_or(u64::MAX), kinds)?,
            (None, Some(bytes)) => {
                record.get(bytes.bits.first_byte..).and_then(|rest| rest.get(..bytes.bits.count / 8))
            }
            (None, None) => None,
        };
        let length = raw(&own.length).and_then(|length| usize::try_from(length).ok()).unwrap_or(usize::MAX);
        if whole.is_none() && own.bytes.is_some() {
            self.bad_records += 1;
        } else {
            self.traffic.take(Frame { time, bus, id, data: whole.map(|whole| &whole[..length.min(whole.len())]) });
        }
        Ok(())
    }

    fn finish(self, sink: &mut Sink) {
        self.traffic.finish(Some(CAN_FRAMES), sink);
        let mut namesakes: BTreeMap<String, usize> = BTreeMap::new();
        self.groups.iter().for_each(|group| *namesakes.entry(group.name.clone()).or_default() += 1);
        let (mut unshown, mut untimed) = (Vec::new(), Vec::new());
        for (number, group) in self.groups.into_iter().enumerate().filter(|(_, group)| group.records > 0) {
            let name = if group.name.is_empty() { "group".to_owned() } else { group.name.replace([':', '/'], " ") };
            let key = (group.name.is_empty() || namesakes[&group.name] > 1).then(|| number.to_string());
            if group.time.is_none() {
                untimed.push(name.clone());
            }
            unshown.extend(group.unshown);
            let stream = group.rows.repaired().finish("MDF", Schedule::Measured);
            sink.streams.extend(stream.map(|stream| SourceStream { key, ..stream.named(name) }));
        }
        for (names, kind, what) in [
            (untimed, FindingKind::Unread, "groups that go by no time are not read"),
            (unshown, FindingKind::Skipped, "texts, bytes, long arrays and formulas are not shown"),
        ] {
            if !names.is_empty() {
                sink.note(kind, format!("{what}: {}", listed(names.into_iter())));
            }
        }
        sink.note_damage(self.bad_records + self.blocks.broken);
        if self.is_cut {
            sink.note_cut_off();
        }
    }
}

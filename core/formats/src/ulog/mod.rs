//! PX4's ULog: a stream for each topic and instance, its messages as events, and its dropouts as gaps.

mod definitions;

use std::collections::{BTreeMap, HashMap};

use hyperframes_model::{Delta, FindingKind, Span, Time};

use self::definitions::Definitions;
use crate::autopilot::{self, Log, Loss, from_micros};
use crate::bytes::{Bytes, until_nul};
use crate::file_bytes::FileBytes;
use crate::layout::{Field, Layout, Record};
use crate::table::TableBuilder;
use crate::{Format, Input, ReadError, Sink, listed};

const MAGIC: &[u8] = b"ULog\x01\x12\x35";
const HEADER_BYTES: usize = 16;
const LEVELS: [&str; 8] = ["fatal", "fatal", "fatal", "error", "warning", "info", "info", "debug"];
const SENSORS: &[&str] = &[
    "sensor_accel",
    "sensor_baro",
    "sensor_combined",
    "sensor_gps",
    "sensor_gyro",
    "sensor_mag",
    "vehicle_air_data",
    "vehicle_gps_position",
    "vehicle_imu",
    "vehicle_magnetometer",
];

pub(crate) struct Ulog;

impl Format for Ulog {
    fn name(&self) -> &'static str {
        "ULog"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["ulg"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let mut scan = Scan::of(input, true)?;
        // A log that was made by replaying another has that one's stamps.
        if scan.stale > scan.fresh {
            scan = Scan::of(input, false)?;
        }
        scan.finish(sink);
        Ok(())
    }
}

struct Topic {
    name: String,
    instance: u8,
    layout: Layout,
    least_bytes: usize,
    timestamp: Option<Field>,
    utc: Option<Field>,
    /// How many of its stamps were used.
    fresh: usize,
    rows: TableBuilder,
}

#[derive(Default)]
struct Scan {
    definitions: Definitions,
    topics: Vec<Topic>,
    by_id: HashMap<u16, usize>,
    undefined: Vec<String>,
    messages: TableBuilder,
    parameters: TableBuilder,
    dropouts: Vec<Loss>,
    /// Where data was appended after a crash, which may be inside a message.
    appended: Vec<u64>,
    /// A stamp before this is that of a value which was old when the log began, or was never set.
    oldest: Time,
    latest: Time,
    stale: usize,
    fresh: usize,
    to_utc: Option<Delta>,
    damaged_places: usize,
    partial_end: Option<u64>,
}

impl Scan {
    fn of(input: &Input<'_>, trusts_start: bool) -> Result<Self, ReadError> {
        let mut file = FileBytes::open(&input.file.path, input.progress)?;
        let header = file.take(HEADER_BYTES)?.filter(|header| header.starts_with(MAGIC));
        let start = header.and_then(|header| Bytes(&header[8..]).u64());
        let start = from_micros(start.ok_or_else(|| ReadError::Unfit("it is not a ULog".to_owned()))? as f64);
        let oldest = if trusts_start { start - Delta::SECOND } else { Time::MIN };
        let mut scan = Self { oldest, latest: start, ..Self::default() };
        let mut is_lost = false;
        while file.left() > 0 {
            let (position, head) = (file.position, file.peek(3)?);
            let size = Bytes(head).u16().map_or(usize::MAX - 3, usize::from);
            let end = position.saturating_add(3 + size as u64);
            if let Some(&next) = scan.appended.iter().find(|&&next| position < next && next < end.min(file.size)) {
                file.position = next;
                continue;
            }
            let message = file.peek(3 + size.min(u16::MAX.into()))?;
            let is_whole = message.len() == 3 + size;
            if is_whole && scan.take(message[2], &message[3..], is_lost)? {
                file.position = end;
                is_lost = false;
                // What looked like the end was a damaged length.
                if scan.partial_end.take().is_some() {
                    scan.damaged_places += 1;
                }
            } else {
                if is_whole {
                    scan.damaged_places += usize::from(!is_lost);
                } else if !is_lost {
                    scan.partial_end = Some(file.size);
                }
                file.position = position + 1;
                is_lost = true;
            }
        }
        Ok(scan)
    }

    /// Says whether the message is sound. After damage, only data of a known topic and size is trusted.
    fn take(&mut self, kind: u8, body: &[u8], is_lost: bool) -> Result<bool, ReadError> {
        let bytes = &mut Bytes(body);
        let taken = match kind {
            b'D' => self.take_data(bytes, is_lost),
            _ if is_lost => None,
            b'B' if self.fresh == 0 => return self.take_flags(bytes).map(|()| true),
            b'F' => until_nul(body).split_once(':').map(|(name, fields)| {
                self.definitions.0.insert(name.to_owned(), fields.to_owned());
            }),
            b'A' => self.subscribe(bytes),
            b'L' | b'C' => self.take_text(bytes, kind == b'C'),
            b'P' if self.fresh > 0 => self.take_parameter(bytes),
            b'O' => bytes.u16().filter(|_| body.len() == 2).map(|millis| {
                self.dropouts.push((Span::new(self.latest, self.latest + Delta::millis(millis.max(1).into())), None));
            }),
            other => other.is_ascii_uppercase().then_some(()),
        };
        Ok(taken.is_some())
    }

    fn take_flags(&mut self, bytes: &mut Bytes<'_>) -> Result<(), ReadError> {
        const DATA_APPENDED: u64 = 1;
        if bytes.u64().and_then(|_| bytes.u64()).is_some_and(|needed| needed & !DATA_APPENDED != 0) {
            return Err(ReadError::Unfit("it needs a feature of a later version of ULog".to_owned()));
        }
        self.appended = std::iter::from_fn(|| bytes.u64()).take(3).collect();
        Ok(())
    }

    fn subscribe(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        let (instance, id, name) = (bytes.u8()?, bytes.u16()?, until_nul(bytes.0));
        let known = self.topics.iter().position(|topic| (&topic.name, topic.instance) == (&name, instance));
        if known.is_none() {
            let layout = self.definitions.layout(&name).filter(|_| self.topics.len() < crate::MAX_STREAMS);
            let Some((mut layout, least_bytes)) = layout else {
                self.undefined.push(format!("{name:.60}"));
                self.by_id.insert(id, usize::MAX);
                return Some(());
            };
            let (timestamp, utc) = (layout.remove("timestamp"), layout.field("time_utc_usec").cloned());
            self.topics.push(Topic {
                name,
                instance,
                rows: layout.table(),
                layout,
                least_bytes,
                timestamp,
                utc,
                fresh: 0,
            });
        }
        self.by_id.insert(id, known.unwrap_or(self.topics.len() - 1));
        Some(())
    }

    fn take_data(&mut self, bytes: &mut Bytes<'_>, is_lost: bool) -> Option<()> {
        let Some(topic) = self.topics.get_mut(*self.by_id.get(&bytes.u16()?)?) else {
            return (!is_lost).then_some(());
        };
        let record = Some(bytes.0).filter(|record| (topic.least_bytes..=topic.layout.size).contains(&record.len()))?;
        let stamp = topic.timestamp.as_ref().map(|field| from_micros(record.number(field)));
        if is_lost && stamp.is_none_or(|stamp| (stamp - self.latest).abs() > Delta::DAY) {
            return None;
        }
        // A mission keeps the stamp of the flight in which it was stored. Only a running topic tells of a pause.
        let may_leap = topic.fresh >= 10 || self.oldest == Time::MIN;
        match stamp.filter(|&stamp| stamp > self.oldest && (may_leap || stamp - self.latest < Delta::seconds(60))) {
            Some(stamp) => {
                self.latest = stamp;
                self.fresh += 1;
                topic.fresh += 1;
            }
            None => self.stale += 1,
        }
        let utc = topic.utc.as_ref().filter(|_| self.to_utc.is_none()).map(|field| from_micros(record.number(field)));
        self.to_utc = self.to_utc.or(utc.filter(|&utc| crate::is_wall_time(utc)).map(|utc| utc - self.latest));
        topic.layout.add_row(&mut topic.rows, self.latest, record);
        Some(())
    }

    fn take_text(&mut self, bytes: &mut Bytes<'_>, is_tagged: bool) -> Option<()> {
        let level = LEVELS.get(usize::from(bytes.u8()?.checked_sub(b'0')?))?;
        bytes.take(if is_tagged { 2 } else { 0 })?;
        let time = from_micros(bytes.u64()? as f64).max(self.oldest + Delta::SECOND);
        self.messages.push_event(time, format!("{level}: {}", until_nul(bytes.0).trim()));
        Some(())
    }

    fn take_parameter(&mut self, bytes: &mut Bytes<'_>) -> Option<()> {
        let length = bytes.u8()?;
        let key = until_nul(bytes.take(length.into())?);
        let (kind, name) = key.split_once(' ')?;
        let mut layout = Layout::default();
        layout.push_numbers(name, definitions::scalar(kind)?, 1);
        self.parameters.push_event(self.latest, format!("{name} = {}", bytes.0.text(&layout.fields[0])));
        Some(())
    }

    fn finish(self, sink: &mut Sink) {
        let with_rows = self.topics.into_iter().filter(|topic| !topic.rows.times().is_empty());
        let mut topics: BTreeMap<_, _> =
            with_rows.map(|topic| ((topic.name, Some(topic.instance.to_string())), topic.rows)).collect();
        topics.insert(("messages".to_owned(), None), self.messages);
        topics.insert(("parameters".to_owned(), None), self.parameters);
        let cause = "the logger dropped";
        Log {
            format: "ULog",
            is_sensor: &|name, _| SENSORS.contains(&name),
            topics,
            losses: self.dropouts,
            cause,
            to_utc: self.to_utc,
        }
        .finish(sink);
        sink.note_damage(self.damaged_places);
        if let Some(size) = self.partial_end {
            autopilot::note_partial_end(size, sink);
        }
        if self.stale > 0 {
            let message = "messages that were stamped long before or after their neighbours are placed among those";
            sink.note(FindingKind::Guess, message);
        }
        if !self.undefined.is_empty() {
            let names = listed(self.undefined.into_iter());
            sink.note(FindingKind::Unread, format!("topics without a whole definition are not read: {names}"));
        }
    }
}

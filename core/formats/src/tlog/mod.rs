//! A ground station's telemetry log: MAVLink packets, each after the time at which it came.

mod dialect;

use std::collections::{BTreeMap, HashMap};

use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, FindingKind, Span, Time};

use self::dialect::{MESSAGES, Message};
use crate::autopilot::{Log, Loss};
use crate::bytes::Bytes;
use crate::file_bytes::FileBytes;
use crate::layout::Record;
use crate::table::TableBuilder;
use crate::{Format, Input, MAX_STREAMS, ReadError, Sink, listed};

/// A time, a packet of the greatest length with its signature, and the start of the next.
const MAX_RECORD_BYTES: usize = 8 + 280 + 9;
const HEARTBEAT: u32 = 0;
/// What a heartbeat names as its autopilot if it comes from a ground station or a radio.
const NO_AUTOPILOT: u8 = 8;

pub(crate) struct Tlog;

impl Format for Tlog {
    fn name(&self) -> &'static str {
        "tlog"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["tlog"]
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        let (mut file, mut scan) = (FileBytes::open(&input.file.path, input.progress)?, Scan::default());
        let (mut damaged_places, mut is_lost, mut is_cut) = (0, false, false);
        while file.left() > 0 {
            let bytes = file.peek(MAX_RECORD_BYTES)?;
            match Packet::parse(bytes) {
                Some(packet) if packet.is_sound(bytes, is_lost) => {
                    let length = packet.length;
                    scan.take(&packet);
                    file.skip(length);
                    damaged_places += usize::from(std::mem::take(&mut is_cut));
                    is_lost = false;
                }
                packet => {
                    let is_at_end = packet.is_none() && bytes.len() < MAX_RECORD_BYTES;
                    is_cut |= !is_lost && is_at_end;
                    damaged_places += usize::from(!is_lost && !is_at_end);
                    is_lost = true;
                    file.skip(1);
                }
            }
        }
        scan.finish(sink);
        sink.note_damage(damaged_places);
        if is_cut {
            sink.note_cut_off();
        }
        Ok(())
    }
}

/// A system, and one of its components.
type Sender = [u8; 2];

struct Packet<'a> {
    time: Time,
    sequence: u8,
    sender: Sender,
    id: u32,
    payload: &'a [u8],
    /// `None` if its message is not known.
    has_right_sum: Option<bool>,
    /// Of its whole record.
    length: usize,
}

impl<'a> Packet<'a> {
    fn parse(record: &'a [u8]) -> Option<Self> {
        const SIGNATURE_BYTES: usize = 13;
        let bytes = &mut Bytes(record);
        let micros = i64::from_be_bytes(bytes.array()?);
        let (version, size) = (bytes.u8()?, bytes.u8()?);
        let (is_signed, [sequence, system, component], id) = match version {
            0xFE => (false, bytes.array()?, bytes.u8()?.into()),
            0xFD => {
                let ([needed, _], head, [a, b, c]) = (bytes.array()?, bytes.array()?, bytes.array()?);
                (needed & 1 == 1, head, u32::from_le_bytes([a, b, c, 0]))
            }
            _ => return None,
        };
        let payload = bytes.take(size.into())?;
        let (summed, sum) = (&record[9..record.len() - bytes.0.len()], bytes.u16()?);
        bytes.take(if is_signed { SIGNATURE_BYTES } else { 0 })?;
        Some(Self {
            time: Time::from_nanos(micros.checked_mul(1000).filter(|nanos| *nanos >= 0)?),
            sequence,
            sender: [system, component],
            id,
            payload,
            has_right_sum: MESSAGES.get(&id).map(|message| dialect::checksum(summed, message.seed) == sum),
            length: record.len() - bytes.0.len(),
        })
    }

    /// Without a sum that can be checked, the next packet must begin where this one ends.
    fn is_sound(&self, record: &[u8], is_lost: bool) -> bool {
        let is_followed = || record.get(self.length + 8).is_none_or(|version| matches!(version, 0xFD | 0xFE));
        self.has_right_sum.unwrap_or_else(|| !is_lost && is_followed())
    }
}

#[derive(Default)]
struct Link {
    is_vehicle: bool,
    last: Option<(u8, Time)>,
    packets: usize,
    losses: Vec<Loss>,
}

#[derive(Default)]
struct Scan {
    /// By the message's id, its sender and its instance.
    topics: BTreeMap<(u32, Sender, String), TableBuilder>,
    links: HashMap<Sender, Link>,
    streams: usize,
}

impl Scan {
    fn take(&mut self, packet: &Packet<'_>) {
        // Version 2 leaves out the zeros at the end.
        let mut record = [0; 255];
        record[..packet.payload.len()].copy_from_slice(packet.payload);
        let link = self.links.entry(packet.sender).or_default();
        link.is_vehicle |= packet.id == HEARTBEAT && record[5] != NO_AUTOPILOT;
        link.packets += 1;
        if let Some((last, since)) = link.last.replace((packet.sequence, packet.time)) {
            // A greater step is a packet that came twice or late, or a restart.
            let skipped = packet.sequence.wrapping_sub(last).wrapping_sub(1);
            let span = Span::new(since, packet.time.max(since + Delta::NANOSECOND));
            if (1..128).contains(&skipped) {
                link.losses.push((span, Some(skipped.into())));
            }
        }
        let message = MESSAGES.get(&packet.id);
        let instance = message.and_then(|own| own.instance.as_ref()).map(|field| record.text(field));
        let key = (packet.id, packet.sender, instance.unwrap_or_default());
        let is_known = self.topics.contains_key(&key);
        self.streams += usize::from(!is_known);
        if is_known || self.streams <= MAX_STREAMS {
            let rows =
                self.topics.entry(key).or_insert_with(|| message.map(|own| own.layout.table()).unwrap_or_default());
            match message {
                Some(Message { layout, .. }) => layout.add_row(rows, packet.time, &record[..]),
                None => rows.push_row(packet.time, std::iter::empty()),
            }
        }
    }

    fn finish(self, sink: &mut Sink) {
        let name = |id: u32| MESSAGES.get(&id).map_or_else(|| format!("message_{id}"), |own| own.name.to_owned());
        let mut senders: BTreeMap<u32, Vec<Sender>> = BTreeMap::new();
        for (id, sender, _) in self.topics.keys() {
            senders.entry(*id).or_default().push(*sender);
        }
        let topic = |((id, sender @ [system, component], instance), rows): ((u32, Sender, String), _)| {
            let is_shared = senders[&id].iter().any(|other| *other != sender);
            let parts = [if is_shared { format!("{system}.{component}") } else { String::new() }, instance];
            ((name(id), Some(parts.join(".").trim_matches('.').to_owned())), rows)
        };
        let topics = self.topics.into_iter().map(topic).collect();
        let vehicles = self.links.iter().filter(|(_, link)| link.is_vehicle);
        let vehicles: Vec<String> = vehicles.map(|([system, component], _)| format!("{system}.{component}")).collect();
        // All else is sent only once a ground station asks for it.
        let is_sensor = &|name: &str, key: Option<&str>| {
            name == "HEARTBEAT" && key.is_none_or(|key| vehicles.iter().any(|own| own == key))
        };
        // A router that forwards only some of a sender's packets skips numbers all the time.
        let counted = self.links.into_values().filter(|link| link.is_vehicle && link.losses.len() * 2 < link.packets);
        let losses = counted.flat_map(|link| link.losses).collect();
        Log { format: "MAVLink", is_sensor, topics, losses, cause: "the link lost", to_utc: None }.finish(sink);
        sink.note_stream_limit(self.streams);
        if sink.streams.iter().any(|stream| crate::is_wall_time(stream.timing.span().start)) {
            sink.clock = Clock::Utc;
        }
        let unknown = listed(senders.keys().filter(|id| !MESSAGES.contains_key(id)).map(u32::to_string));
        if !unknown.is_empty() {
            sink.note(
                FindingKind::Skipped,
                format!("only the times are shown of another dialect's messages: {unknown}"),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{MAX_STREAMS, testing};

    #[test]
    fn the_first_streams_are_read_to_their_end_when_there_are_too_many() {
        let numbers = (0..=u32::try_from(MAX_STREAMS).unwrap()).chain([0]);
        let mut bytes: Vec<u8> = Vec::new();
        for (row, number) in (1_i64..).zip(numbers) {
            // No dialect has these ids, so the checksum is not tested.
            let [low, middle, high, _] = (number + 1_000_000).to_le_bytes();
            bytes.extend((row * 1000).to_be_bytes());
            bytes.extend([0xFD, 0, 0, 0, 0, 1, 1, low, middle, high, 0, 0]);
        }
        let source = testing::read("flight.tlog", bytes).unwrap();
        assert_eq!((source.streams.len(), source.streams[0].timing.len()), (MAX_STREAMS, 2));
    }
}

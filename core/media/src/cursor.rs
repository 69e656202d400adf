//! Reads a track's packets by their number in the index, whatever the demuxer makes of a seek.

use crate::entry::Entry;
use hyperframes_store::Column;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::packet::{Flags, Mut, side_data};
use ffmpeg_next::{Packet, codec, ffi};

use crate::direct::{self, DirectAccess};
use crate::{CodecParams, FetchPacket, MediaError, PacketSource, container};

/// How many packets after a seek may fail to match the index before the seek counts as lost.
const MAX_STRANGERS: usize = 200;

/// Where a track's packets are.
#[derive(Debug)]
pub(crate) enum Origin {
    File {
        path: PathBuf,
        /// The bytes that are opened in place of the whole file, for a track that FFmpeg does not find at its start.
        excerpt: Option<Range<u64>>,
        /// In MPEG-TS and raw streams, times repeat or are absent, and a seek by time lands anywhere.
        seeks_by_byte: bool,
        /// A track has this if its sample table tells all of its packets.
        direct: Option<Arc<DirectAccess>>,
    },
    /// Tracks of one coding, each with the number that its first packet has in the whole.
    Joined(Vec<(usize, Arc<Packets>)>),
    Supplied(Arc<dyn PacketSource>, CodecParams),
}

/// A track's packets in file order.
#[derive(Debug)]
pub(crate) struct Packets {
    pub origin: Origin,
    /// The track's number in the container that is opened, and in its whole file.
    pub track: usize,
    pub number: usize,
    pub entries: Column<Entry>,
    /// The palettes and codec headers that packets bring, in order.
    pub updates: Vec<Update>,
}

/// Side data that holds from its packet on, so that a decoder must be given it again after a seek.
#[derive(Clone, Debug)]
pub(crate) struct Update {
    pub packet: usize,
    pub kind: side_data::Type,
    pub data: Vec<u8>,
}

impl Update {
    pub const KINDS: [side_data::Type; 2] = [side_data::Type::Palette, side_data::Type::NewExtraData];

    /// Adds it to `packet`, unless that brings a newer one.
    fn attach(&self, packet: &mut Packet) {
        if packet.side_data().any(|side| side.kind() == self.kind) {
            return;
        }
        // SAFETY: the packet is alive, and FFmpeg gives null or room for that many bytes.
        unsafe {
            let room = ffi::av_packet_new_side_data(packet.as_mut_ptr(), self.kind.into(), self.data.len());
            if !room.is_null() {
                room.copy_from_nonoverlapping(self.data.as_ptr(), self.data.len());
            }
        }
    }
}

impl Packets {
    pub fn supplied(supply: Arc<dyn PacketSource>, coding: CodecParams, entries: Column<Entry>) -> Arc<Self> {
        Arc::new(Self { origin: Origin::Supplied(supply, coding), track: 0, number: 0, entries, updates: Vec::new() })
    }

    pub fn joined<'a>(parts: impl Iterator<Item = &'a Arc<Self>>) -> Arc<Self> {
        let (mut entries, mut numbered, mut updates) = (Column::default(), Vec::new(), Vec::new());
        for part in parts {
            let renumbered = |update: &Update| Update { packet: entries.len() + update.packet, ..update.clone() };
            updates.extend(part.updates.iter().map(renumbered));
            numbered.push((entries.len(), Arc::clone(part)));
            entries.append(part.entries.clone());
        }
        match &numbered[..] {
            [(_, only)] => Arc::clone(only),
            _ => Arc::new(Self {
                track: numbered[0].1.track,
                number: numbered[0].1.number,
                origin: Origin::Joined(numbered),
                entries,
                updates,
            }),
        }
    }

    /// The media file that holds them, or the first of those.
    pub fn file(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File { path, .. } => Some(path),
            Origin::Joined(parts) => parts[0].1.file(),
            Origin::Supplied(..) => None,
        }
    }

    /// The packets of each file, with the number that its first one has in the whole.
    pub fn parts(&self) -> Vec<(usize, &Self)> {
        match &self.origin {
            Origin::Joined(parts) => parts.iter().map(|(first, part)| (*first, &**part)).collect(),
            _ => vec![(0, self)],
        }
    }

    /// Opens the container that describes the track, whose number in it is `self.track`.
    pub fn container(&self) -> Result<Input, MediaError> {
        match &self.origin {
            Origin::File { path, excerpt, .. } => container::open_excerpt(path, excerpt.clone()),
            Origin::Joined(parts) => parts[0].1.container(),
            Origin::Supplied(..) => Err(MediaError::NoTracks),
        }
    }

    /// The palette or codec header that holds at a packet, if a packet has brought one.
    pub fn update_at(&self, packet: usize, kind: side_data::Type) -> Option<&Update> {
        self.updates.iter().rfind(|update| update.kind == kind && update.packet <= packet)
    }

    /// Makes packet `number` fit to be the first that a decoder gets.
    pub fn attach_updates(&self, number: usize, packet: &mut Packet) {
        for update in Update::KINDS.into_iter().filter_map(|kind| self.update_at(number, kind)) {
            update.attach(packet);
        }
    }

    /// About where a packet ends in its file.
    pub fn end_of(&self, packet: usize) -> u64 {
        (0..=packet).rev().take(MAX_STRANGERS).find_map(|own| self.entries.at(own).end()).unwrap_or(0)
    }

    /// Whether these are the packets of `earlier`, and perhaps more that have been written since.
    pub fn go_on_from(&self, earlier: &Self) -> bool {
        let last = earlier.entries.len().saturating_sub(1);
        let is_alike = std::mem::discriminant(&self.origin) == std::mem::discriminant(&earlier.origin);
        is_alike
            && (self.file(), self.track) == (earlier.file(), earlier.track)
            && [0, last].into_iter().all(|packet| self.entries.get(packet) == earlier.entries.get(packet))
    }

    fn seeks_by_byte(&self) -> bool {
        matches!(self.origin, Origin::File { seeks_by_byte: true, .. })
    }

    fn is_same(&self, indexed: &Entry, read: &Entry) -> bool {
        let same_place = indexed.position == read.position;
        indexed.size == read.size
            && if self.seeks_by_byte() || read.pts().is_none() {
                same_place && read.position >= 0
            } else {
                indexed.pts == read.pts && (same_place || indexed.position.min(read.position) < 0)
            }
    }
}

enum Feed {
    File(Input),
    Direct(File, Arc<DirectAccess>),
    /// In the part that was read last.
    Joined(Box<Cursor>),
    Supplied(FetchPacket, CodecParams),
}

pub(crate) struct Cursor {
    packets: Arc<Packets>,
    feed: Feed,
    next: usize,
    /// Packet `next`, if a seek has read it already.
    held: Option<Packet>,
    is_for_decoding: bool,
}

impl Cursor {
    /// Gives packets as the demuxer does, with their timestamps and side data, so that they can be remuxed.
    pub fn open(packets: &Arc<Packets>) -> Result<Self, MediaError> {
        Self::new(packets, false)
    }

    /// Gives packets that may lack their timestamps.
    pub fn for_decoding(packets: &Arc<Packets>) -> Result<Self, MediaError> {
        Self::new(packets, true)
    }

    fn new(packets: &Arc<Packets>, is_for_decoding: bool) -> Result<Self, MediaError> {
        let feed = match &packets.origin {
            Origin::File { path, direct: Some(direct), .. } if is_for_decoding && packets.updates.is_empty() => {
                match direct.open(path) {
                    Some(file) => Feed::Direct(file, Arc::clone(direct)),
                    None => Feed::File(packets.container()?),
                }
            }
            Origin::File { .. } => Feed::File(packets.container()?),
            Origin::Joined(parts) => Feed::Joined(Box::new(Self::new(&parts[0].1, is_for_decoding)?)),
            Origin::Supplied(supply, coding) => Feed::Supplied(Arc::clone(supply).open(), *coding),
        };
        Ok(Self { feed, packets: Arc::clone(packets), next: 0, held: None, is_for_decoding })
    }

    pub fn decoder(&self) -> Result<codec::decoder::Opened, MediaError> {
        match &self.feed {
            Feed::File(input) => {
                container::track_decoder(&input.stream(self.packets.track).ok_or(MediaError::Changed)?)
            }
            Feed::Direct(_, direct) => direct.decoder(),
            Feed::Joined(part) => part.decoder(),
            Feed::Supplied(_, coding) => container::decoder(coding.parameters()),
        }
    }

    /// Reads on in `packets`, which [go on from](Packets::go_on_from) its own.
    pub fn grow(&mut self, packets: &Arc<Packets>) {
        self.packets = Arc::clone(packets);
        match (&mut self.feed, &packets.origin) {
            (Feed::Supplied(fetch, _), Origin::Supplied(supply, _)) => *fetch = Arc::clone(supply).open(),
            (Feed::Joined(cursor), Origin::Joined(parts)) => {
                if let Some((_, part)) = parts.iter().find(|(_, part)| part.go_on_from(&cursor.packets)) {
                    cursor.grow(part);
                }
            }
            _ => {}
        }
    }

    pub fn packets(&self) -> &Packets {
        &self.packets
    }

    /// The number of the packet that [`Self::read`] gives next.
    pub fn position(&self) -> usize {
        self.next
    }

    /// The next packet and its number; `None` after the last indexed one.
    pub fn read(&mut self) -> Result<Option<(usize, Packet)>, MediaError> {
        if self.next >= self.packets.entries.len() {
            return Ok(None);
        }
        let packet = match (self.held.take(), &mut self.feed, &self.packets.origin) {
            (Some(held), ..) => Some(held),
            (None, Feed::Joined(cursor), Origin::Joined(parts)) => {
                let (first, part) = &parts[parts.partition_point(|(first, _)| *first <= self.next) - 1];
                if !Arc::ptr_eq(part, &cursor.packets) {
                    **cursor = Self::new(part, self.is_for_decoding)?;
                }
                cursor.seek(self.next - first)?;
                cursor.read()?.map(|(_, packet)| packet)
            }
            (None, Feed::Direct(file, _), _) => direct::read_packet(file, &self.packets.entries.at(self.next)),
            // What cannot be fetched is a damaged frame, and the others go on.
            (None, Feed::Supplied(fetch, _), _) => {
                let data = (self.packets.entries.at(self.next).size > 0).then(|| fetch(self.next)).flatten();
                let mut packet = data.map_or_else(Packet::empty, |data| Packet::copy(&data));
                // Without the flag, a PNG is added to the picture before it.
                packet.set_flags(if self.packets.entries.at(self.next).is_key { Flags::KEY } else { Flags::empty() });
                Some(packet)
            }
            _ => self.read_own(),
        };
        let packet = packet.ok_or(MediaError::Changed)?;
        self.next += 1;
        Ok(Some((self.next - 1, packet)))
    }

    /// Undoes the last [`Self::read`].
    pub fn put_back(&mut self, packet: Packet) {
        self.next -= 1;
        self.held = Some(packet);
    }

    /// Makes `wanted` the next packet.
    pub fn seek(&mut self, wanted: usize) -> Result<(), MediaError> {
        if !matches!(self.feed, Feed::File(_)) {
            self.next = wanted;
            self.held = None;
        } else if !(self.next..self.next + 8).contains(&wanted) {
            // Demuxers overshoot, so aim ever earlier. A new start is slow, but always right.
            let landed = [0, 1, 32, 256, 4096]
                .into_iter()
                .filter(|&back| back < wanted)
                .any(|back| self.land(wanted - back, wanted))
                || self.land(0, wanted);
            if !landed {
                *self = Self::new(&self.packets, self.is_for_decoding)?;
            }
        }
        while self.next < wanted && self.read()?.is_some() {}
        Ok(())
    }

    /// Seeks towards packet `aim`, and says whether that ended on a known packet no later than `limit`.
    fn land(&mut self, aim: usize, limit: usize) -> bool {
        let packets = Arc::clone(&self.packets);
        let mut earlier = (0..=aim).rev().map(|number| packets.entries.at(number));
        let (target, flags) = if packets.seeks_by_byte() {
            (earlier.find(|entry| entry.position >= 0).map(|entry| entry.position), ffi::AVSEEK_FLAG_BYTE)
        } else {
            (earlier.find_map(|entry| entry.pts().or(entry.dts())), ffi::AVSEEK_FLAG_BACKWARD)
        };
        let Feed::File(input) = &mut self.feed else { return false };
        if target.and_then(|target| container::seek(input, packets.track, target, flags)).is_none() {
            return false;
        }
        for _ in 0..MAX_STRANGERS {
            let Some(packet) = self.read_own() else { break };
            let read = Entry::of(&packet);
            let last = limit.min(packets.entries.len().saturating_sub(1));
            if let Some(number) = (0..=last).rfind(|&number| packets.is_same(&packets.entries.at(number), &read)) {
                self.next = number;
                self.held = Some(packet);
                return true;
            }
            if (0..read.position).contains(&packets.entries.at(last).position) {
                break;
            }
        }
        false
    }

    /// Errors end the track here as they did in the index, which has reported them.
    fn read_own(&mut self) -> Option<Packet> {
        let Feed::File(input) = &mut self.feed else { return None };
        std::iter::from_fn(|| container::read_packet(input).ok().flatten())
            .find(|packet| packet.stream() == self.packets.track)
    }
}

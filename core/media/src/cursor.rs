//! Reads a track's packets by their number in the index, whatever the demuxer makes of a seek.

use std::path::PathBuf;
use std::sync::Arc;

use ffmpeg_next::format::context::Input;
use ffmpeg_next::{Packet, ffi};

use crate::{MediaError, container};

/// How many packets after a seek may fail to match the index before the seek counts as lost.
const MOST_STRANGERS: usize = 200;

/// What identifies a packet and finds it again. Absent timestamps are `AV_NOPTS_VALUE`, absent positions negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub pts: i64,
    pub dts: i64,
    pub position: i64,
    pub size: u32,
    pub is_key: bool,
}

impl Entry {
    pub fn of(packet: &Packet) -> Self {
        Self {
            pts: packet.pts().unwrap_or(ffi::AV_NOPTS_VALUE),
            dts: packet.dts().unwrap_or(ffi::AV_NOPTS_VALUE),
            position: packet.position() as i64,
            size: u32::try_from(packet.size()).unwrap_or(u32::MAX),
            is_key: packet.is_key(),
        }
    }

    pub fn pts(&self) -> Option<i64> {
        (self.pts != ffi::AV_NOPTS_VALUE).then_some(self.pts)
    }

    pub fn dts(&self) -> Option<i64> {
        (self.dts != ffi::AV_NOPTS_VALUE).then_some(self.dts)
    }
}

/// A track's packets in file order.
#[derive(Debug)]
pub(crate) struct Packets {
    pub path: PathBuf,
    pub track: usize,
    /// In MPEG-TS and raw streams, times repeat or are absent, and a seek by time lands anywhere.
    pub seeks_by_byte: bool,
    pub entries: Vec<Entry>,
}

impl Packets {
    fn is_same(&self, indexed: &Entry, read: &Entry) -> bool {
        let same_place = indexed.position == read.position;
        indexed.size == read.size
            && if self.seeks_by_byte || read.pts().is_none() {
                same_place && read.position >= 0
            } else {
                indexed.pts == read.pts && (same_place || indexed.position.min(read.position) < 0)
            }
    }
}

pub(crate) struct Cursor {
    packets: Arc<Packets>,
    input: Input,
    next: usize,
    /// Packet `next`, if a seek has read it already.
    held: Option<Packet>,
}

impl Cursor {
    pub fn open(packets: &Arc<Packets>) -> Result<Self, MediaError> {
        Ok(Self { input: container::open(&packets.path)?, packets: Arc::clone(packets), next: 0, held: None })
    }

    pub fn input(&self) -> &Input {
        &self.input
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
        let packet = self.held.take().or_else(|| self.read_own()).ok_or(MediaError::Changed)?;
        self.next += 1;
        Ok(Some((self.next - 1, packet)))
    }

    /// Undoes the last [`Self::read`].
    pub fn put_back(&mut self, packet: Packet) {
        (self.next, self.held) = (self.next - 1, Some(packet));
    }

    /// Makes `wanted` the next packet.
    pub fn seek(&mut self, wanted: usize) -> Result<(), MediaError> {
        if !(self.next..self.next + 8).contains(&wanted) {
            // Demuxers overshoot, so aim ever earlier. A new start is slow, but always right.
            let landed = [0, 1, 32, 256, 4096]
                .into_iter()
                .filter(|&back| back < wanted)
                .any(|back| self.land(wanted - back, wanted))
                || self.land(0, wanted);
            if !landed {
                *self = Self::open(&self.packets)?;
            }
        }
        while self.next < wanted && self.read()?.is_some() {}
        Ok(())
    }

    /// Seeks towards packet `aim`, and says whether that ended on a known packet no later than `limit`.
    fn land(&mut self, aim: usize, limit: usize) -> bool {
        let packets = Arc::clone(&self.packets);
        let mut earlier = packets.entries.iter().take(aim + 1).rev();
        let (target, flags) = if packets.seeks_by_byte {
            (earlier.find(|entry| entry.position >= 0).map(|entry| entry.position), ffi::AVSEEK_FLAG_BYTE)
        } else {
            (earlier.find_map(|entry| entry.pts().or(entry.dts())), ffi::AVSEEK_FLAG_BACKWARD)
        };
        let (Some(target), Ok(track)) = (target, i32::try_from(packets.track)) else { return false };
        // SAFETY: the context is open, and FFmpeg checks the track number.
        if unsafe { ffi::av_seek_frame(self.input.as_mut_ptr(), track, target, flags) } < 0 {
            return false;
        }
        for _ in 0..MOST_STRANGERS {
            let Some(packet) = self.read_own() else { break };
            let read = Entry::of(&packet);
            let candidates = &packets.entries[..packets.entries.len().min(limit + 1)];
            if let Some(number) = candidates.iter().rposition(|indexed| packets.is_same(indexed, &read)) {
                (self.next, self.held) = (number, Some(packet));
                return true;
            }
            if candidates.last().is_some_and(|last| last.position >= 0 && read.position > last.position) {
                break;
            }
        }
        false
    }

    /// Errors end the track here as they did in the index, which has reported them.
    fn read_own(&mut self) -> Option<Packet> {
        std::iter::from_fn(|| container::read_packet(&mut self.input).ok().flatten())
            .find(|packet| packet.stream() == self.packets.track)
    }
}

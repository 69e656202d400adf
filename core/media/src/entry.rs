//! A packet's line in a track's index. The lines are kept in the store, since ten hours have millions.

use ffmpeg_next::{Packet, ffi};
use hyperframes_store::Cell;

/// What identifies a packet and finds it again. Absent timestamps are `AV_NOPTS_VALUE`, absent positions negative.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

    pub fn supplied(time: hyperframes_model::Time, size: u32, is_key: bool) -> Self {
        Self { pts: time.as_nanos(), dts: time.as_nanos(), position: -1, size, is_key }
    }

    /// About where it ends in its file; `None` if it shares the place of an earlier packet.
    pub fn end(&self) -> Option<u64> {
        Some(u64::try_from(self.position).ok()? + u64::from(self.size))
    }

    pub fn pts(&self) -> Option<i64> {
        (self.pts != ffi::AV_NOPTS_VALUE).then_some(self.pts)
    }

    pub fn dts(&self) -> Option<i64> {
        (self.dts != ffi::AV_NOPTS_VALUE).then_some(self.dts)
    }
}

/// Each field is packed as a run of integers of its own.
impl Cell for Entry {
    /// Each field's header, and where its bytes begin.
    type Header = [(<i64 as Cell>::Header, usize); 5];

    fn encode(entries: &[Self]) -> (Self::Header, Vec<u8>) {
        let fields: [fn(&Self) -> i64; 5] =
            [|own| own.pts, |own| own.dts, |own| own.position, |own| own.size.into(), |own| own.is_key.into()];
        let mut bytes = Vec::new();
        let header = fields.map(|field| {
            let (header, packed) = i64::encode(&entries.iter().map(field).collect::<Vec<_>>());
            let start = bytes.len();
            bytes.extend(packed);
            (header, start)
        });
        (header, bytes)
    }

    #[inline]
    fn decode(header: &Self::Header, bytes: &[u8], index: usize) -> Self {
        let field = |number: usize| i64::decode(&header[number].0, &bytes[header[number].1..], index);
        let size = u32::try_from(field(3)).unwrap_or(0);
        Self { pts: field(0), dts: field(1), position: field(2), size, is_key: field(4) != 0 }
    }

    fn hole() -> Self {
        Self { pts: ffi::AV_NOPTS_VALUE, dts: ffi::AV_NOPTS_VALUE, position: -1, size: 0, is_key: false }
    }
}

#[cfg(test)]
mod tests {
    use hyperframes_store::Column;

    use super::*;

    #[test]
    fn entries_come_back_from_the_store_with_or_without_times() {
        let entry = |number: i64| Entry {
            pts: if number % 7 == 0 { ffi::AV_NOPTS_VALUE } else { 512 * (number ^ 1) },
            dts: 512 * number - 1024,
            position: number * number - 1,
            size: if number == 5 { u32::MAX } else { 900 },
            is_key: number % 60 == 0,
        };
        let stored: Column<Entry> = (0..20_000).map(entry).collect();
        assert_eq!(stored.iter().zip(0..).find(|&(own, number)| own != entry(number)), None);
    }
}

//! The text of events: where each row begins, and then all rows' bytes.

use super::{Cell, pack, unpack, width_for};

impl Cell for String {
    /// The width of an offset, and where the text begins.
    type Header = (usize, usize);

    fn encode(values: &[Self]) -> (Self::Header, Vec<u8>) {
        let mut offsets = vec![0];
        for text in values {
            offsets.push(offsets[offsets.len() - 1] + text.len() as u64);
        }
        let width = width_for(offsets[values.len()]);
        let mut bytes = pack(offsets.into_iter(), width);
        let text_start = bytes.len();
        for text in values {
            bytes.extend_from_slice(text.as_bytes());
        }
        ((width, text_start), bytes)
    }

    fn decode(&(width, text_start): &Self::Header, bytes: &[u8], index: usize) -> Self {
        let offset = |index| text_start + usize::try_from(unpack(bytes, width, index)).unwrap_or_default();
        Self::from_utf8_lossy(&bytes[offset(index)..offset(index + 1)]).into_owned()
    }

    fn hole() -> Self {
        Self::new()
    }
}

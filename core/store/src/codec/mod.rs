//! How the rows of a chunk are packed. Nothing is lost, and any row can be read without the others.

mod decimal;
mod integer;
mod text;

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// What a column can hold.
pub trait Cell: Clone + Debug + Send + Sync {
    /// What stays in memory of a chunk, and says how its bytes are read.
    type Header: Copy + Debug + Send + Sync + Serialize + DeserializeOwned;

    fn encode(values: &[Self]) -> (Self::Header, Vec<u8>);

    fn decode(header: &Self::Header, bytes: &[u8], index: usize) -> Self;

    /// The value that stands for a row which has none.
    fn hole() -> Self;
}

/// The bytes that codes up to `highest` need.
fn width_for(highest: u64) -> usize {
    (u64::BITS - highest.leading_zeros()).div_ceil(8) as usize
}

/// Packs codes of `width` bytes, with padding, so that eight bytes can be taken at any code.
#[inline]
fn pack(codes: impl ExactSizeIterator<Item = u64>, width: usize) -> Vec<u8> {
    let mut bytes = vec![0; codes.len() * width + 8];
    if width > 0 {
        for (index, code) in codes.enumerate() {
            bytes[index * width..][..8].copy_from_slice(&code.to_le_bytes());
        }
    }
    bytes
}

#[inline]
fn unpack(bytes: &[u8], width: usize, index: usize) -> u64 {
    const MASKS: [u64; 9] =
        [0, 0xff, 0xffff, 0xff_ffff, 0xffff_ffff, 0xff_ffff_ffff, 0xffff_ffff_ffff, 0xff_ffff_ffff_ffff, u64::MAX];
    bytes[index * width..].first_chunk().map_or(0, |eight| u64::from_le_bytes(*eight) & MASKS[width])
}

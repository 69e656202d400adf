//! Numbers that begin and end inside bytes, as the signals of vehicles do.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Coding {
    Unsigned,
    Signed,
    Float,
}

/// Where a number is in its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    pub first_byte: usize,
    /// How many bits of its least significant byte are below it.
    pub shift: usize,
    pub count: usize,
    pub is_big: bool,
    pub coding: Coding,
}

impl Bits {
    /// `None` if the record ends before, or if it has over 64 bits.
    pub fn raw(self, record: &[u8]) -> Option<u64> {
        if !(1..=64).contains(&self.count) || self.shift > 7 {
            return None;
        }
        let bytes = record.get(self.first_byte..)?.get(..(self.shift + self.count).div_ceil(8))?.iter();
        let shift_in = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
        let all = if self.is_big { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) };
        (all >> self.shift & ((1 << self.count) - 1)).try_into().ok()
    }

    pub fn read(self, record: &[u8]) -> Option<f64> {
        let raw = self.raw(record)?;
        Some(match (self.coding, self.count) {
            (Coding::Unsigned, _) => raw as f64,
            (Coding::Signed, count) => ((raw << (64 - count)).cast_signed() >> (64 - count)) as f64,
            (Coding::Float, 16) => half::f16::from_bits(raw.try_into().ok()?).into(),
            (Coding::Float, 32) => f32::from_bits(raw.try_into().ok()?).into(),
            (Coding::Float, _) => f64::from_bits(raw),
        })
    }
}

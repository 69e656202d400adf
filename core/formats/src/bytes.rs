//! Takes values from the front of some bytes. A length is checked against what is left before it is used.

#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N)?.first_chunk().copied()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Option<u64> {
        self.array().map(u64::from_le_bytes)
    }

    pub fn f64(&mut self) -> Option<f64> {
        self.array().map(f64::from_le_bytes)
    }

    /// What follows a 32-bit length.
    pub fn counted(&mut self) -> Option<&'a [u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn text(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(self.counted()?).into_owned())
    }
}

/// A text in a field that is filled up with zeros.
pub(crate) fn until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]).into_owned()
}

/// How a number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// Of so many bytes.
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Scalar {
    /// From a letter and a number of bytes, such as `u2` or `f8`.
    pub fn of_code(code: &str) -> Option<Self> {
        match code.as_bytes() {
            [b'i', size @ (b'1' | b'2' | b'4' | b'8')] => Some(Self::Signed((size - b'0').into())),
            [b'u', size @ (b'1' | b'2' | b'4' | b'8')] => Some(Self::Unsigned((size - b'0').into())),
            [b'f', size @ (b'2' | b'4' | b'8')] => Some(Self::Float((size - b'0').into())),
            _ => None,
        }
    }

    pub fn bytes(self) -> usize {
        let (Self::Signed(bytes) | Self::Unsigned(bytes) | Self::Float(bytes)) = self;
        bytes
    }

    pub fn fits_single(self) -> bool {
        self == Self::Float(4) || self.bytes() <= 2
    }

    #[inline]
    fn bits(self, bytes: &[u8], is_big: bool) -> Option<u64> {
        let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        Some(match *bytes.get(..self.bytes())? {
            ref bytes if is_big => bytes.iter().fold(0, shift_in),
            [a, b] => u16::from_le_bytes([a, b]).into(),
            [a, b, c] => u32::from_le_bytes([a, b, c, 0]).into(),
            [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
            ref bytes => bytes.iter().rev().fold(0, shift_in),
        })
    }

    /// For a whole number, which may have more digits than a float keeps.
    #[inline]
    pub fn whole(self, bytes: &[u8], is_big: bool) -> Option<i64> {
        let unused = if let Self::Signed(size) = self { 64 - 8 * size } else { 0 };
        Some((self.bits(bytes, is_big)? << unused).cast_signed() >> unused)
    }

    #[inline]
    pub fn read(self, bytes: &[u8], is_big: bool) -> Option<f64> {
        Some(match self {
            Self::Signed(_) => self.whole(bytes, is_big)? as f64,
            Self::Unsigned(_) => self.bits(bytes, is_big)? as f64,
            Self::Float(2) => half::f16::from_bits(self.bits(bytes, is_big)?.try_into().ok()?).into(),
            Self::Float(4) => f32::from_bits(self.bits(bytes, is_big)?.try_into().ok()?).into(),
            Self::Float(_) => f64::from_bits(self.bits(bytes, is_big)?),
        })
    }
}

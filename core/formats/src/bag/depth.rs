//! Depth images, raw or as ROS's `compressedDepth` packs them.

use std::borrow::Cow;

use crate::bytes::Bytes;

/// No depth camera has more pixels, and a damaged header must not ask for more memory.
const MAX_PIXELS: usize = 1 << 26;

/// A depth image's values, row by row. Zero and NaN are no depth.
#[derive(Clone, Debug, PartialEq)]
pub enum Depth {
    Millimetres(Vec<u16>),
    Metres(Vec<f32>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepthUnit {
    Millimetres,
    Metres,
}

impl Depth {
    /// A pixel's depth in its unit, or `None` where there is none.
    pub fn spell(&self, pixel: usize) -> Option<String> {
        match self {
            Self::Millimetres(values) => {
                values.get(pixel).filter(|&&value| value > 0).map(|value| format!("{value} mm"))
            }
            Self::Metres(values) => {
                values.get(pixel).filter(|&&value| value > 0.0).map(|value| format!("{value:.3} m"))
            }
        }
    }

    /// From black at the camera to white at ten metres, with most of the greys near by. No depth is black.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the cast saturates")]
    pub fn greys(&self) -> Vec<u8> {
        let grey = |metres: f32| (255.0 * (metres / 10.0).sqrt()) as u8;
        match self {
            Self::Millimetres(values) => values.iter().map(|&value| grey(f32::from(value) / 1000.0)).collect(),
            Self::Metres(values) => values.iter().copied().map(grey).collect(),
        }
    }
}

#[derive(Clone, Copy)]
enum Packing {
    Raw { is_big_endian: bool },
    Png,
    Rvl,
}

/// A depth image that is not yet decoded.
pub(super) struct Packed<'a> {
    pub size: [usize; 2],
    pub is_float: bool,
    packing: Packing,
    /// A float image is packed as whole numbers, and `scale / (number - offset)` is its depth.
    inverse: [f32; 2],
    data: Cow<'a, [u8]>,
    header_bytes: usize,
}

impl<'a> Packed<'a> {
    pub fn raw(size: [usize; 2], is_float: bool, is_big_endian: bool, data: Cow<'a, [u8]>) -> Self {
        Self { size, is_float, packing: Packing::Raw { is_big_endian }, inverse: [0.0; 2], data, header_bytes: 0 }
    }

    /// `format` is in lower case, such as `32fc1; compresseddepth png`.
    pub fn compressed(format: &str, data: Cow<'a, [u8]>) -> Option<Self> {
        let (mut bytes, mut inverse) = (Bytes(&data), [0.0; 2]);
        if format.contains("compresseddepth") {
            bytes.u32()?;
            inverse = [f32::from_bits(bytes.u32()?), f32::from_bits(bytes.u32()?)];
        }
        let (packing, size) = if format.contains("rvl") {
            (Packing::Rvl, [bytes.u32()?, bytes.u32()?])
        } else {
            // The header of a PNG has its size, and then its bits and 0 for grey.
            let mut header = Bytes(bytes.0.strip_prefix(b"\x89PNG")?.get(12..)?);
            let size = [header.array()?, header.array()?].map(u32::from_be_bytes);
            (header.array()? == [16, 0]).then_some((Packing::Png, size))?
        };
        let size = size.map(|side| side as usize);
        let header_bytes = data.len() - bytes.0.len();
        size[0].checked_mul(size[1]).filter(|&pixels| pixels <= MAX_PIXELS)?;
        Some(Self { size, is_float: format.starts_with("32f"), packing, inverse, data, header_bytes })
    }

    pub fn bytes(&self) -> usize {
        self.data.len()
    }

    pub fn decode(&self) -> Option<Depth> {
        let (data, pixels) = (&self.data[self.header_bytes..], self.size[0] * self.size[1]);
        let numbers = match self.packing {
            Packing::Raw { is_big_endian } if self.is_float => {
                let read = if is_big_endian { f32::from_be_bytes } else { f32::from_le_bytes };
                return Some(Depth::Metres(data.as_chunks().0.get(..pixels)?.iter().copied().map(read).collect()));
            }
            Packing::Raw { is_big_endian } => {
                let read = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                data.as_chunks().0.get(..pixels)?.iter().copied().map(read).collect()
            }
            Packing::Png => {
                let mut bytes = vec![0; 2 * pixels];
                png::Decoder::new(std::io::Cursor::new(data)).read_info().ok()?.next_frame(&mut bytes).ok()?;
                bytes.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect()
            }
            Packing::Rvl => rvl(data, pixels)?,
        };
        let [scale, offset] = self.inverse;
        let metres = |number: u16| if number == 0 { f32::NAN } else { scale / (f32::from(number) - offset) };
        Some(if self.is_float {
            Depth::Metres(numbers.into_iter().map(metres).collect())
        } else {
            Depth::Millimetres(numbers)
        })
    }
}

/// Wilson's run-length and variable-length code: counts of zeros and of others in turn, and then the others as
/// differences. A number is three bits to a nibble, lowest first, and a 32-bit word gives its highest nibble first.
fn rvl(data: &[u8], pixels: usize) -> Option<Vec<u16>> {
    let words = data.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let mut nibbles = words.flat_map(|word| (0..8).rev().map(move |place| word >> (4 * place) & 0xf));
    let mut number = || {
        let mut value = 0;
        for shift in (0..32).step_by(3) {
            let nibble = nibbles.next()?;
            value |= (nibble & 7) << shift;
            if nibble & 8 == 0 {
                return Some(value as usize);
            }
        }
        None
    };
    let (mut values, mut previous) = (Vec::new(), 0_u16);
    while values.len() < pixels {
        values.resize((values.len() + number()?).min(pixels), 0);
        for _ in 0..number()?.min(pixels - values.len()) {
            let zigzag = number()?;
            let size = u16::try_from(zigzag.div_ceil(2)).ok()?;
            previous = if zigzag % 2 == 0 { previous.wrapping_add(size) } else { previous.wrapping_sub(size) };
            values.push(previous);
        }
    }
    Some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rvl_gives_runs_of_zeros_and_differences() {
        // One zero, two others, +9 as 18 in two nibbles, and -1; then one zero and no others.
        let word = 0x12a2_1100_u32.to_le_bytes();
        assert_eq!(rvl(&word, 4), Some(vec![0, 9, 8, 0]));
        assert_eq!(rvl(&word, 5), None);
    }
}

//! What the headers of a video's keyframes tell without decoding: that the size may change, or the picture is turned.

use ffmpeg_next::Packet;
use ffmpeg_next::codec::{Id, Parameters};

use super::parser::Parser;
use crate::h264::Framing;

/// The type of the SEI message that turns a picture (ITU-T H.264 and H.265, annex D).
const DISPLAY_ORIENTATION: usize = 47;

/// Whether a packet of H.264 or H.265 says how its picture is to be turned.
pub(super) fn declares_orientation(codec: Id, extradata: &[u8], packet: &[u8]) -> bool {
    let (framing, header_bytes, is_sei): (_, _, fn(u8) -> bool) = match codec {
        Id::H264 => (Framing::of(extradata), 1, |header| header & 0x1f == 6),
        Id::HEVC => (Framing::of_hevc(extradata), 2, |header| header >> 1 & 0x3f == 39),
        _ => return false,
    };
    let units = framing.units(packet).into_iter().filter(|unit| unit.len() > header_bytes && is_sei(unit[0]));
    units.flat_map(|unit| sei_types(&unit[header_bytes..])).any(|kind| kind == DISPLAY_ORIENTATION)
}

fn sei_types(escaped: &[u8]) -> Vec<usize> {
    let is_escape = |at: usize| escaped[..=at].ends_with(&[0, 0, 3]);
    let mut bytes = (0..escaped.len()).filter(|&at| !is_escape(at)).map(|at| usize::from(escaped[at]));
    // A type and a size are each the sum of their bytes, of which all but the last are 255.
    let number = |bytes: &mut dyn Iterator<Item = usize>| {
        let mut sum = 0;
        loop {
            let byte = bytes.next()?;
            sum += byte;
            if byte < 255 {
                return Some(sum);
            }
        }
    };
    let mut types = Vec::new();
    while let Some((kind, size)) = number(&mut bytes).zip(number(&mut bytes)) {
        types.push(kind);
        bytes.by_ref().take(size).for_each(drop);
    }
    types
}

/// Notices the keyframes that declare another size than the one before.
pub(super) struct SizeWatch {
    parser: Parser,
    is_vp9: bool,
    last: Option<[i32; 2]>,
}

impl SizeWatch {
    /// `None` if the codec's headers cannot be read.
    pub fn new(parameters: Parameters) -> Option<Self> {
        Some(Self { is_vp9: parameters.id() == Id::VP9, parser: Parser::new(parameters)?, last: None })
    }

    pub fn sees_change(&mut self, keyframe: &Packet) -> bool {
        let Some(size) = self.declared_size(keyframe) else { return false };
        self.last.replace(size).is_some_and(|last| last != size)
    }

    fn declared_size(&mut self, keyframe: &Packet) -> Option<[i32; 2]> {
        if self.is_vp9 {
            // FFmpeg's parser does not read the size. It lies within these bytes, among others that seldom change.
            let data = keyframe.data()?;
            return Some([i32::from_be_bytes(*data.get(4..)?.first_chunk()?), i32::from(data.get(8)? >> 4)]);
        }
        let parsed = self.parser.parse(keyframe)?;
        (parsed.width > 0).then_some([parsed.width, parsed.height])
    }
}

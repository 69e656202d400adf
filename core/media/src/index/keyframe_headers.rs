//! What the headers of a video's keyframes tell without decoding: that the size may change, or the picture is turned.

use ffmpeg_next::codec::{Context, Id, Parameters};
use ffmpeg_next::{Packet, ffi};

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
    parser: *mut ffi::AVCodecParserContext,
    context: Context,
    last: Option<[i32; 2]>,
}

// SAFETY: it owns its parser, which no thread is bound to.
unsafe impl Send for SizeWatch {}

impl SizeWatch {
    /// `None` if the codec's headers cannot be read.
    pub fn new(parameters: Parameters) -> Option<Self> {
        let id = ffi::AVCodecID::from(parameters.id());
        let context = Context::from_parameters(parameters).ok()?;
        // SAFETY: the call gives null, or a parser that `drop` closes.
        let parser = unsafe { ffi::av_parser_init(id as _).as_mut()? };
        parser.flags |= ffi::PARSER_FLAG_COMPLETE_FRAMES;
        Some(Self { parser, context, last: None })
    }

    pub fn sees_change(&mut self, keyframe: &Packet) -> bool {
        let Some(size) = keyframe.data().and_then(|data| self.declared_size(data)) else { return false };
        self.last.replace(size).is_some_and(|last| last != size)
    }

    fn declared_size(&mut self, data: &[u8]) -> Option<[i32; 2]> {
        if self.context.id() == Id::VP9 {
            // FFmpeg's parser does not read the size. It lies within these bytes, among others that seldom change.
            return Some([i32::from_be_bytes(*data.get(4..)?.first_chunk()?), i32::from(data.get(8)? >> 4)]);
        }
        let mut out = std::ptr::null_mut();
        let mut out_size = 0;
        let none = ffi::AV_NOPTS_VALUE;
        let size = i32::try_from(data.len()).ok()?;
        // SAFETY: the parser and the context are alive, and a packet's data has the padding that parsers need.
        let parser = unsafe {
            let context = self.context.as_mut_ptr();
            ffi::av_parser_parse2(
                self.parser,
                context,
                &raw mut out,
                &raw mut out_size,
                data.as_ptr(),
                size,
                none,
                none,
                0,
            );
            &*self.parser
        };
        (parser.width > 0).then_some([parser.width, parser.height])
    }
}

impl Drop for SizeWatch {
    fn drop(&mut self) {
        // SAFETY: the parser is this value's own.
        unsafe { ffi::av_parser_close(self.parser) };
    }
}

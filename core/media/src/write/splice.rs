//! Lets packets of different encoders follow each other in one track: each keyframe brings its own headers.

use ffmpeg_next::codec::Id;

use crate::h264::{self, Framing};
use crate::hevc;

/// How MPEG-1 and MPEG-2 begin a sequence header, and MPEG-4 a video object layer.
const SEQUENCE_HEADER: [u8; 4] = [0, 0, 1, 0xb3];
const OBJECT_LAYER: [u8; 4] = [0, 0, 1, 0x20];

/// Whether the codec's headers may stand among its packets. Otherwise all pieces must have the same extradata.
pub(super) fn has_headers_in_band(codec: Id) -> bool {
    matches!(codec, Id::H264 | Id::HEVC | Id::MPEG1VIDEO | Id::MPEG2VIDEO | Id::MPEG4 | Id::VP8 | Id::VP9 | Id::AV1)
}

/// How the packets that go with some extradata are made to stand alone.
pub(super) struct Splice {
    codec: Id,
    framing: Framing,
    /// The extradata as a spliced track has it. For H.264 and H.265 that is with start codes, which the muxers convert.
    pub headers: Vec<u8>,
}

impl Splice {
    pub fn new(codec: Id, extradata: &[u8]) -> Self {
        let (framing, headers) = match codec {
            Id::H264 => (Framing::of(extradata), h264::headers(extradata)),
            Id::HEVC => (Framing::of_hevc(extradata), hevc::headers(extradata)),
            _ => (Framing::StartCodes, extradata.to_vec()),
        };
        Self { codec, framing, headers }
    }

    /// `None` if the packet stays as it is. `is_entry` says that it is the first behind another piece.
    pub fn apply(&self, packet: &[u8], is_key: bool, is_entry: bool) -> Option<Vec<u8>> {
        let headers = if is_key { &self.headers[..] } else { &[] };
        let unless_it_has =
            |code: &[u8]| (is_key && memchr::memmem::find(packet, code).is_none()).then(|| [headers, packet].concat());
        match self.codec {
            Id::H264 => Some(self.framing.joined(headers, packet)),
            Id::HEVC => Some(hevc::joined(self.framing, headers, packet, is_entry)),
            Id::MPEG1VIDEO | Id::MPEG2VIDEO => unless_it_has(&SEQUENCE_HEADER),
            Id::MPEG4 => unless_it_has(&OBJECT_LAYER),
            _ => None,
        }
    }
}

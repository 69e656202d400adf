//! All contact with FFmpeg's libraries: indexing, exact seeking, decoding and writing.
//!
//! [`index`] reads a file's packets once. Its tracks then open decoders, each of which belongs to one thread.
#![expect(unsafe_code, reason = "ffmpeg-next leaves some fields and calls unwrapped")]

mod container;
mod convert;
mod cursor;
mod direct;
mod entry;
mod error;
mod excerpt;
mod geometry;
mod h264;
mod hevc;
mod index;
mod log;
mod ltc;
pub mod network;
mod orientation;
mod packet_source;
mod pixels;
mod riff;
mod sound_decoder;
mod sound_format;
mod timecode;
mod tone;
mod video_decoder;
pub mod write;

pub use convert::{Converter, Picture, Size};
pub use error::MediaError;
pub use index::{
    AudioTrack, GrowingIndex, MediaIndex, NewFrames, NewPicture, NewSound, SideKind, SideTrack, Stamp, Track,
    VideoTrack, index,
};
pub use ltc::linear_timecode;
pub use packet_source::{CodecParams, FetchPacket, PacketSource};
pub use sound_decoder::{Level, SoundBlock, SoundDecoder};
pub use sound_format::ChannelLayout;
pub use timecode::TimecodeRate;
pub use video_decoder::{Decoded, VideoDecoder, first_picture};

/// Changes whenever the linked libraries might read a file differently.
pub fn library_versions() -> [u32; 2] {
    [ffmpeg_next::format::version(), ffmpeg_next::codec::version()]
}

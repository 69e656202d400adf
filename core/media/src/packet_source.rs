//! Pictures and sound that come from elsewhere than a media file: a folder, or a robot's messages.

use std::sync::Arc;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::ffi;
use ffmpeg_next::format::Pixel;

use crate::h264::Framing;
use crate::index::MAX_PIXELS;

const MAX_CHANNELS: usize = 64;

/// Gives a packet by its number; `None` if it cannot be had.
pub type FetchPacket = Box<dyn FnMut(usize) -> Option<Vec<u8>> + Send>;

pub trait PacketSource: std::fmt::Debug + Send + Sync {
    /// For one decoder.
    fn open(self: Arc<Self>) -> FetchPacket;
}

/// How supplied packets are coded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodecParams {
    id: Id,
    /// Of bare pixels: their format, and how many there are across and down.
    pixels: Option<(Pixel, i32, i32)>,
    sound: Option<(u32, usize)>,
}

impl CodecParams {
    const fn of(id: Id) -> Self {
        Self { id, pixels: None, sound: None }
    }

    /// Of an image file, by its first bytes.
    pub fn of_image(data: &[u8]) -> Option<Self> {
        Some(Self::of(match data {
            [0xff, 0xd8, ..] => Id::MJPEG,
            [0x89, b'P', b'N', b'G', ..] => Id::PNG,
            [b'B', b'M', ..] => Id::BMP,
            [b'I', b'I', 42, 0, ..] | [b'M', b'M', 0, 42, ..] => Id::TIFF,
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Id::WEBP,
            [b'P', b'2' | b'5', ..] => Id::PGM,
            [b'P', b'3' | b'6', ..] => Id::PPM,
            _ => return None,
        }))
    }

    /// Of one frame of video to a packet, with start codes in H.264 and H.265.
    pub fn of_video(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('.', "");
        // An encoder's name, such as `libx264` or `hevc_nvenc`, has its codec's in it.
        let known = [("264", Id::H264), ("265", Id::HEVC), ("hevc", Id::HEVC), ("vp9", Id::VP9), ("av1", Id::AV1)];
        let known = known.into_iter().chain([("vp8", Id::VP8), ("libvpx", Id::VP8)]);
        known.into_iter().find(|(known, _)| name.contains(known)).map(|(_, id)| Self::of(id))
    }

    /// Of rows of pixels without padding. The format has FFmpeg's name.
    pub fn of_pixels(format: &str, width: usize, height: usize) -> Option<Self> {
        width.checked_mul(height).filter(|pixels| (1..=MAX_PIXELS).contains(pixels))?;
        let pixels = (format.parse().ok()?, width.try_into().ok()?, height.try_into().ok()?);
        Some(Self { pixels: Some(pixels), ..Self::of(Id::RAWVIDEO) })
    }

    /// Of 16-bit little-endian samples, channel by channel.
    pub fn of_samples(rate: u32, channels: usize) -> Option<Self> {
        let is_sane = (1..=10_000_000).contains(&rate) && (1..=MAX_CHANNELS).contains(&channels);
        is_sane.then_some(Self { sound: Some((rate, channels)), ..Self::of(Id::PCM_S16LE) })
    }

    /// Its rate and channels, if it is sound.
    pub fn sound(self) -> Option<(u32, usize)> {
        self.sound
    }

    pub(crate) fn name(self) -> &'static str {
        self.id.name()
    }

    /// Whether every packet decodes by itself.
    pub fn is_all_keys(self) -> bool {
        !matches!(self.id, Id::H264 | Id::HEVC | Id::VP9 | Id::AV1)
    }

    /// Whether decoding can begin at this packet.
    pub fn is_key(self, packet: &[u8]) -> bool {
        match self.id {
            Id::H264 => Framing::StartCodes.is_idr(packet),
            // ITU-T H.265, table 7-1: the random access points.
            Id::HEVC => memchr::memmem::find_iter(packet, &[0, 0, 1])
                .any(|at| packet.get(at + 3).is_some_and(|header| (16..=21).contains(&(header >> 1 & 0x3f)))),
            Id::VP8 => packet.first().is_some_and(|header| header & 1 == 0),
            // After the marker and the profile, which has a third bit if it is 3: shown again, and not a key.
            Id::VP9 => {
                packet.first().is_some_and(|&header| header & if header & 0x30 == 0x30 { 0x06 } else { 0x0c } == 0)
            }
            // A sequence header comes first, or after the two bytes of a temporal delimiter.
            Id::AV1 => {
                packet.strip_prefix(&[0x12, 0]).unwrap_or(packet).first().is_some_and(|header| header >> 3 & 0xf == 1)
            }
            _ => true,
        }
    }

    pub(crate) fn parameters(self) -> Parameters {
        let mut parameters = Parameters::new();
        // SAFETY: the parameters are alive and new, and the layout owns no memory.
        unsafe {
            let own = &mut *parameters.as_mut_ptr();
            own.codec_id = self.id.into();
            own.codec_type = self.id.medium().into();
            if let Some((format, width, height)) = self.pixels {
                own.format = ffi::AVPixelFormat::from(format) as i32;
                own.width = width;
                own.height = height;
            }
            if let Some((rate, channels)) = self.sound {
                own.sample_rate = rate.cast_signed();
                ffi::av_channel_layout_default(&raw mut own.ch_layout, channels.try_into().unwrap_or(1));
            }
        }
        parameters
    }
}

//! Encodes pictures as they are shown into H.264 in 4:2:0.

use ffmpeg_next::codec::{Id, encoder};
use ffmpeg_next::color::{Range, Space};
use ffmpeg_next::format::Pixel;
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{Rational, frame};

use super::picture_encoder::{EncoderParams, PictureEncoder, Quality};
use crate::{MediaError, Picture, Size};

pub(super) struct RgbaEncoder {
    scaler: scaling::Context,
    pictures: PictureEncoder,
}

impl RgbaEncoder {
    /// Both sides of `size` must be even.
    pub fn open(size: Size, rate: Rational, quality: Quality) -> Result<Self, MediaError> {
        let [width, height] = [size.width, size.height].map(|side| u32::try_from(side).unwrap_or(0));
        let flags = Flags::BILINEAR | Flags::ACCURATE_RND;
        let scaler = scaling::Context::get(Pixel::RGBA, width, height, Pixel::YUV420P, width, height, flags)?;
        // What swscale makes of RGB.
        let mut example = frame::Video::new(Pixel::YUV420P, width, height);
        example.set_color_space(Space::SMPTE170M);
        example.set_color_range(Range::MPEG);
        let params = EncoderParams { codec: Id::H264, quality, rate, joins_reordered: false };
        Ok(Self { scaler, pictures: PictureEncoder::open(&example, params)? })
    }

    pub fn encoder(&mut self) -> &mut encoder::video::Encoder {
        &mut self.pictures.encoder
    }

    /// Its packet is stamped with `number`.
    pub fn send(&mut self, picture: &Picture, number: usize) -> Result<(), MediaError> {
        let mut rgba = frame::Video::new(Pixel::RGBA, self.scaler.input().width, self.scaler.input().height);
        let mut yuv = frame::Video::empty();
        let stride = rgba.stride(0);
        for (slot, row) in rgba.data_mut(0).chunks_mut(stride).zip(picture.rgba.chunks(4 * picture.size.width)) {
            slot[..row.len()].copy_from_slice(row);
        }
        self.scaler.run(&rgba, &mut yuv)?;
        self.pictures.send(yuv, number)
    }
}

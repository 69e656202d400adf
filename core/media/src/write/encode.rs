//! The encoders: H.264 for pictures, and any for sound.

use ffmpeg_next::codec::{self, Id, Parameters, encoder};
use ffmpeg_next::color::{Range, Space};
use ffmpeg_next::format::{Pixel, Sample};
use ffmpeg_next::software::scaling::{self, Flags};
use ffmpeg_next::{Dictionary, Error, Packet, Rational, ffi, frame, picture};

use crate::MediaError;

/// The next packet that is ready.
pub(super) fn receive(encoder: &mut encoder::Encoder) -> Result<Option<Packet>, MediaError> {
    let mut packet = Packet::empty();
    match encoder.receive_packet(&mut packet) {
        Ok(()) => Ok(Some(packet)),
        Err(Error::Eof | Error::Other { errno: ffi::EAGAIN }) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

/// H.264 without B-frames, so that packets come in the order of their pictures.
pub(super) struct PictureEncoder {
    pub encoder: encoder::video::Encoder,
    scaler: Option<scaling::Context>,
}

/// The picture's own format where H.264 has it, else one that loses no colour.
fn stored_format(first: &frame::Video, mut offered: impl Iterator<Item = Pixel>) -> Pixel {
    let Some(layout) = first.format().descriptor() else { return Pixel::YUV444P };
    let fields = 1 + u32::from(first.is_interlaced());
    let is_divisible = first.width().is_multiple_of(1 << layout.log2_chroma_w())
        && first.height().is_multiple_of(fields << layout.log2_chroma_h());
    // SAFETY: descriptors are static.
    let depth = unsafe { (*layout.as_ptr()).comp[0].depth };
    match first.format() {
        own if is_divisible && offered.any(|format| format == own) => own,
        _ if depth > 8 => Pixel::YUV444P10LE,
        _ if layout.name().starts_with("yuvj") => Pixel::YUVJ444P,
        _ => Pixel::YUV444P,
    }
}

impl PictureEncoder {
    /// For pictures like `first`, stamped by their numbers. `quality` is x264's CRF.
    pub fn open(first: &frame::Video, rate: Rational, quality: &str) -> Result<Self, MediaError> {
        let codec = encoder::find_by_name("libx264").ok_or(MediaError::NoEncoder("h264"))?;
        let format = stored_format(first, codec.video()?.formats().into_iter().flatten());
        let mut setup = codec::Context::new_with_codec(codec).encoder().video()?;
        setup.set_width(first.width());
        setup.set_height(first.height());
        setup.set_format(format);
        setup.set_aspect_ratio(first.aspect_ratio());
        setup.set_time_base(rate.invert());
        setup.set_frame_rate(Some(rate));
        setup.set_max_b_frames(0);
        setup.set_flags(if first.is_interlaced() {
            codec::Flags::GLOBAL_HEADER | codec::Flags::INTERLACED_DCT
        } else {
            codec::Flags::GLOBAL_HEADER
        });
        // swscale makes limited BT.601 of RGB.
        // SAFETY: descriptors are static.
        let flags = first.format().descriptor().map_or(0, |layout| unsafe { (*layout.as_ptr()).flags });
        let is_rgb = flags & (ffi::AV_PIX_FMT_FLAG_RGB | ffi::AV_PIX_FMT_FLAG_PAL) as u64 != 0;
        setup.set_colorspace(if is_rgb { Space::SMPTE170M } else { first.color_space() });
        setup.set_color_range(match first.color_range() {
            _ if is_rgb => Range::MPEG,
            Range::Unspecified if crate::convert::is_full_range(first) => Range::JPEG,
            range => range,
        });
        setup.set_color_primaries(first.color_primaries());
        setup.set_color_transfer_characteristic(first.color_transfer_characteristic());
        // Parameter sets under an id of their own stand beside those of copied pictures, and replace none.
        let options =
            [("preset", "veryfast"), ("crf", quality), ("threads", "auto"), ("x264-params", "sps-id=31:keyint=60")];
        Ok(Self { encoder: setup.open_as_with(codec, options.into_iter().collect::<Dictionary>())?, scaler: None })
    }

    fn scaler_for(&self, picture: &frame::Video) -> Result<scaling::Context, MediaError> {
        let (format, width, height) = (self.encoder.format(), self.encoder.width(), self.encoder.height());
        let mut scaler = scaling::Context::get(
            picture.format(),
            picture.width(),
            picture.height(),
            format,
            width,
            height,
            Flags::BICUBIC,
        )?;
        // Left to itself, swscale takes grey for full range, and makes it limited.
        let is_full_range = [crate::convert::is_full_range(picture), self.encoder.color_range() == Range::JPEG];
        crate::convert::set_colours(&mut scaler, ffi::SWS_CS_DEFAULT, is_full_range);
        Ok(scaler)
    }

    /// A picture of another size than the first is scaled to that.
    pub fn send(&mut self, mut picture: frame::Video, number: usize) -> Result<(), MediaError> {
        let wanted = (self.encoder.format(), self.encoder.width(), self.encoder.height());
        let own = (picture.format(), picture.width(), picture.height());
        if own != wanted {
            let fits =
                |scaler: &scaling::Context| (scaler.input().format, scaler.input().width, scaler.input().height) == own;
            let scaler = self.scaler.take().filter(fits).map_or_else(|| self.scaler_for(&picture), Ok)?;
            let mut scaled = frame::Video::empty();
            self.scaler.insert(scaler).run(&picture, &mut scaled)?;
            // SAFETY: both are alive. This keeps the order of fields, among else.
            unsafe { ffi::av_frame_copy_props(scaled.as_mut_ptr(), picture.as_ptr()) };
            picture = scaled;
        }
        picture.set_kind(picture::Type::None);
        picture.set_pts(i64::try_from(number).ok());
        Ok(self.encoder.send_frame(&picture)?)
    }
}

pub(super) struct SoundEncoder(pub encoder::audio::Encoder);

impl SoundEncoder {
    /// Its time base is a sample. `layout` is taken if it names that many channels.
    pub fn open(
        id: Id,
        format: Sample,
        rate: u32,
        channels: usize,
        layout: Option<&ffi::AVChannelLayout>,
    ) -> Result<Self, MediaError> {
        let codec = encoder::find(id).ok_or(MediaError::NoEncoder(id.name()))?;
        let mut setup = codec::Context::new_with_codec(codec).encoder().audio()?;
        let (rate, channels) = (rate.cast_signed(), i32::try_from(channels).unwrap_or(0));
        setup.set_rate(rate);
        setup.set_format(format);
        setup.set_time_base((1, rate));
        setup.set_flags(codec::Flags::GLOBAL_HEADER);
        setup.set_bit_rate(if id == Id::AAC { 160_000 } else { 0 });
        // SAFETY: the context is alive and not yet open. A native layout owns no memory.
        unsafe {
            let context = &mut *setup.as_mut_ptr();
            match layout.filter(|own| {
                channels > 2 && own.nb_channels == channels && own.order == ffi::AVChannelOrder::AV_CHANNEL_ORDER_NATIVE
            }) {
                Some(own) => context.ch_layout = *own,
                None => ffi::av_channel_layout_default(&raw mut context.ch_layout, channels),
            }
            context.bits_per_raw_sample = if matches!(format, Sample::I32(_)) { 24 } else { 0 };
        }
        Ok(Self(setup.open_as(codec)?))
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.0)
    }

    /// The samples that it takes at a time. Only the last block may be shorter.
    pub fn block(&self) -> usize {
        Some(self.0.frame_size() as usize).filter(|&size| size > 0).unwrap_or(2048)
    }

    /// `values` is channel by channel within each sample, with full scale at ±1.
    #[expect(clippy::cast_possible_truncation, reason = "the casts saturate, as clipping must")]
    pub fn send(&mut self, values: &[f32], pts: i64) -> Result<(), MediaError> {
        let (format, mut frame) = (self.0.format(), frame::Audio::empty());
        // SAFETY: both are alive, and the encoder's layout owns no memory.
        let channels = unsafe {
            let (context, raw) = (&*self.0.as_ptr(), &mut *frame.as_mut_ptr());
            let channels = usize::try_from(context.ch_layout.nb_channels).unwrap_or(1);
            (raw.ch_layout, raw.format, raw.sample_rate) =
                (context.ch_layout, context.sample_fmt as i32, context.sample_rate);
            raw.nb_samples = i32::try_from(values.len() / channels).unwrap_or(0);
            match ffi::av_frame_get_buffer(raw, 0) {
                0 => channels,
                code => return Err(Error::from(code).into()),
            }
        };
        let (planes, width) = (if format.is_planar() { channels } else { 1 }, format.bytes());
        for plane in 0..planes {
            for (slot, &value) in frame.data_mut(plane).chunks_mut(width).zip(values.iter().skip(plane).step_by(planes))
            {
                match format {
                    Sample::I16(_) => slot.copy_from_slice(&((value * 32_768.0).round() as i16).to_ne_bytes()),
                    Sample::I32(_) => {
                        slot.copy_from_slice(&(((value * 8_388_608.0).round() * 256.0) as i32).to_ne_bytes())
                    }
                    _ => slot.copy_from_slice(&value.to_ne_bytes()),
                }
            }
        }
        frame.set_pts(Some(pts));
        Ok(self.0.send_frame(&frame)?)
    }
}

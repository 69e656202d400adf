//! Encodes sound in any codec.

use ffmpeg_next::codec::{self, Id, Parameters, encoder};
use ffmpeg_next::format::Sample;
use ffmpeg_next::format::sample::Type::{Packed, Planar};
use ffmpeg_next::{Error, ffi, frame};

use crate::MediaError;
use crate::sound_format::{Precision, SoundFormat};

pub(super) struct SoundEncoder {
    pub encoder: encoder::audio::Encoder,
    precision: Precision,
}

impl SoundEncoder {
    /// Its time base is a sample.
    pub fn open(id: Id, precision: Precision, SoundFormat { rate, layout }: SoundFormat) -> Result<Self, MediaError> {
        let codec = encoder::find(id).ok_or(MediaError::NoEncoder(id.name()))?;
        let mut setup = codec::Context::new_with_codec(codec).encoder().audio()?;
        let packing = if matches!(id, Id::AAC | Id::ALAC | Id::WAVPACK) { Planar } else { Packed };
        let (format, bits) = match precision {
            Precision::Bits16 => (Sample::I16(packing), 16),
            Precision::Lossy | Precision::Bits24 => (Sample::I32(packing), 24),
            Precision::Bits32 => (Sample::I32(packing), 32),
            Precision::Float => (Sample::F32(packing), 0),
            Precision::Double => (Sample::F64(packing), 0),
        };
        setup.set_rate(rate.cast_signed());
        setup.set_format(format);
        setup.set_time_base((1, rate.cast_signed()));
        setup.set_flags(codec::Flags::GLOBAL_HEADER);
        setup.set_bit_rate(if id == Id::AAC { 160_000 } else { 0 });
        // SAFETY: the context is alive and not yet open. These layouts own no memory.
        unsafe {
            let context = &mut *setup.as_mut_ptr();
            if ffi::av_channel_layout_from_mask(&raw mut context.ch_layout, layout.mask) < 0 {
                context.ch_layout.order = ffi::AVChannelOrder::AV_CHANNEL_ORDER_UNSPEC;
                context.ch_layout.nb_channels = i32::try_from(layout.count).unwrap_or(0);
            }
            context.bits_per_raw_sample = bits;
        }
        Ok(Self { encoder: setup.open_as(codec)?, precision })
    }

    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.encoder)
    }

    /// The samples that it takes at a time. Only the last block may be shorter.
    pub fn block(&self) -> usize {
        Some(self.encoder.frame_size() as usize).filter(|&size| size > 0).unwrap_or(2048)
    }

    /// `values` is channel by channel within each sample, with full scale at ±1.
    #[expect(clippy::cast_possible_truncation, reason = "the precision was chosen to hold the values")]
    pub fn send(&mut self, values: &[f64], pts: i64) -> Result<(), MediaError> {
        let format = self.encoder.format();
        let mut frame = frame::Audio::empty();
        // SAFETY: both are alive, and the encoder's layout owns no memory.
        let channels = unsafe {
            let context = &*self.encoder.as_ptr();
            let raw = &mut *frame.as_mut_ptr();
            let channels = usize::try_from(context.ch_layout.nb_channels).unwrap_or(1);
            raw.ch_layout = context.ch_layout;
            raw.format = context.sample_fmt as i32;
            raw.sample_rate = context.sample_rate;
            raw.nb_samples = i32::try_from(values.len() / channels).unwrap_or(0);
            match ffi::av_frame_get_buffer(raw, 0) {
                0 => channels,
                code => return Err(Error::from(code).into()),
            }
        };
        let planes = if format.is_planar() { channels } else { 1 };
        let width = format.bytes();
        for plane in 0..planes {
            // SAFETY: each plane has the first one's size. `data` would list only eight of them.
            let bytes = unsafe {
                let raw = &*frame.as_mut_ptr();
                std::slice::from_raw_parts_mut(*raw.extended_data.add(plane), raw.linesize[0].unsigned_abs() as usize)
            };
            for (slot, &value) in bytes.chunks_exact_mut(width).zip(values.iter().skip(plane).step_by(planes)) {
                match self.precision {
                    Precision::Bits16 => slot.copy_from_slice(&((value * 32_768.0).round() as i16).to_ne_bytes()),
                    Precision::Lossy | Precision::Bits24 => {
                        slot.copy_from_slice(&(((value * 8_388_608.0).round() * 256.0) as i32 & !0xff).to_ne_bytes());
                    }
                    Precision::Bits32 => slot.copy_from_slice(&((value * 2_147_483_648.0) as i32).to_ne_bytes()),
                    Precision::Float => slot.copy_from_slice(&(value as f32).to_ne_bytes()),
                    Precision::Double => slot.copy_from_slice(&value.to_ne_bytes()),
                }
            }
        }
        frame.set_pts(Some(pts));
        Ok(self.encoder.send_frame(&frame)?)
    }
}

//! A sound's rate and channels, which may change from one packet to the next.

use ffmpeg_next::{ffi, frame};

use crate::container;

/// The front left and right speakers, and the centre, in FFmpeg's masks.
const FRONT_PAIR: u64 = 0b011;
const CENTRE: u64 = 0b100;

/// How many channels there are, and which speaker each is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChannelLayout {
    pub count: usize,
    /// A bit for each speaker, as in a WAV file's channel mask. It is zero if the channels are only numbered.
    pub mask: u64,
}

impl ChannelLayout {
    pub fn numbered(count: usize) -> Self {
        let mask = match count {
            1 => CENTRE,
            2 => FRONT_PAIR,
            _ => 0,
        };
        Self { count, mask }
    }

    pub(crate) fn of(layout: &ffi::AVChannelLayout) -> Self {
        let count = usize::try_from(layout.nb_channels).unwrap_or(0);
        if layout.order != ffi::AVChannelOrder::AV_CHANNEL_ORDER_NATIVE {
            return Self::numbered(count);
        }
        // SAFETY: a layout in native order holds a mask.
        let mask = unsafe { layout.u.mask };
        if mask.count_ones() as usize == count { Self { count, mask } } else { Self::numbered(count) }
    }

    /// The bit of each channel's speaker, in order.
    pub fn speakers(self) -> impl Iterator<Item = u32> {
        (0..u64::BITS).filter(move |bit| self.mask >> bit & 1 == 1)
    }

    /// A layout with a place for every channel of both.
    #[must_use]
    pub(crate) fn union(self, other: Self) -> Self {
        let (narrow, wide) = if self.count <= other.count { (self, other) } else { (other, self) };
        if narrow.count == 1 {
            wide
        } else if narrow.mask == 0 || wide.mask == 0 {
            Self::numbered(wide.count)
        } else {
            let mask = wide.mask | narrow.mask;
            Self { count: mask.count_ones() as usize, mask }
        }
    }

    /// For each of these channels, the channel of `narrower` that belongs in it.
    pub(crate) fn sources_in(self, narrower: Self) -> Vec<Option<usize>> {
        if narrower.count == 1 && self.mask == FRONT_PAIR {
            return vec![Some(0); 2];
        }
        if narrower.count == self.count || narrower.mask == 0 || narrower.mask & !self.mask != 0 {
            return (0..self.count).map(|channel| (channel < narrower.count).then_some(channel)).collect();
        }
        self.speakers().map(|speaker| narrower.speakers().position(|other| other == speaker)).collect()
    }
}

/// What it takes to store a sound's samples as they are decoded, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Precision {
    Bits16,
    /// A lossy codec's floats, which 24 bits hold well enough unless they pass full scale.
    Lossy,
    Bits24,
    Bits32,
    Float,
    Double,
}

impl Precision {
    pub fn of(parameters: &ffi::AVCodecParameters) -> Self {
        use ffi::AVSampleFormat::{
            AV_SAMPLE_FMT_FLT, AV_SAMPLE_FMT_FLTP, AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P, AV_SAMPLE_FMT_S32,
            AV_SAMPLE_FMT_S32P, AV_SAMPLE_FMT_U8, AV_SAMPLE_FMT_U8P,
        };
        let is_among = |formats: &[ffi::AVSampleFormat]| formats.iter().any(|&own| own as i32 == parameters.format);
        let may_be_lossless = container::properties(parameters.codec_id.into()) & ffi::AV_CODEC_PROP_LOSSLESS != 0;
        if is_among(&[AV_SAMPLE_FMT_U8, AV_SAMPLE_FMT_U8P, AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P]) {
            Self::Bits16
        } else if is_among(&[AV_SAMPLE_FMT_S32, AV_SAMPLE_FMT_S32P]) {
            if (1..=24).contains(&parameters.bits_per_raw_sample) { Self::Bits24 } else { Self::Bits32 }
        } else if !may_be_lossless {
            Self::Lossy
        } else if is_among(&[AV_SAMPLE_FMT_FLT, AV_SAMPLE_FMT_FLTP]) {
            Self::Float
        } else {
            Self::Double
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SoundFormat {
    pub rate: u32,
    pub layout: ChannelLayout,
}

impl SoundFormat {
    pub fn of(frame: &frame::Audio) -> Self {
        // SAFETY: the frame is alive.
        let layout = ChannelLayout::of(unsafe { &(*frame.as_ptr()).ch_layout });
        Self { rate: frame.rate(), layout }
    }
}

impl std::fmt::Display for SoundFormat {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let channels = self.layout.count;
        write!(out, "{channels} channel{} at {} Hz", if channels == 1 { "" } else { "s" }, self.rate)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channels_keep_their_speakers_in_a_wider_layout() {
        let (mono, stereo) = (ChannelLayout::numbered(1), ChannelLayout::numbered(2));
        let surround = ChannelLayout { count: 6, mask: 0x60f };
        assert_eq!(stereo.union(surround), surround);
        assert_eq!(surround.sources_in(stereo), [Some(0), Some(1), None, None, None, None]);
        assert_eq!(surround.sources_in(mono), [None, None, Some(0), None, None, None]);
        assert_eq!(mono.union(stereo).sources_in(mono), [Some(0), Some(0)]);
    }
}

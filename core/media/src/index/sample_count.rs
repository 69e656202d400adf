//! How many samples a packet of sound holds, and in what format.
//!
//! A packet's declared duration cannot tell: MP4 stretches it over a hole, and Matroska rounds it.

use std::collections::HashMap;

use ffmpeg_next::codec::{Id, Parameters, decoder};
use ffmpeg_next::{Packet, ffi};

use crate::sound_format::SoundFormat;
use crate::{MediaError, container, sound_decoder};

/// A packet's samples, and their format if it tells that.
type Contents = (usize, Option<SoundFormat>);

pub(super) enum SampleCounter {
    /// FFmpeg knows from the parameters and the packet's size.
    Declared(Parameters),
    /// Each packet's header tells. The first with each kind of header is decoded, to learn what it tells.
    ByHeader {
        parameters: Parameters,
        known: HashMap<[u8; 3], Contents>,
        last_samples: usize,
    },
    Opus,
    /// Blocks vary in length, and only the decoder knows.
    Decoding(decoder::Opened),
}

impl SampleCounter {
    pub fn new(mut parameters: Parameters, container_name: &str) -> Result<Self, MediaError> {
        let codec = parameters.id();
        // AVI and WAV pack several compressed blocks into a packet, or split one.
        let has_whole_blocks = !matches!(container_name, "avi" | "wav");
        let block_samples = declared_samples(&mut parameters, 4096);
        // SAFETY: the parameters are alive.
        let has_global_header = unsafe { (*parameters.as_ptr()).extradata_size } > 0;
        Ok(match codec {
            Id::OPUS => Self::Opus,
            _ if block_samples > 0 && codec.name().starts_with("pcm_") => Self::Declared(parameters),
            Id::AAC if block_samples > 0 && has_whole_blocks && has_global_header => Self::Declared(parameters),
            Id::AAC | Id::MP2 | Id::MP3 | Id::AC3 if has_whole_blocks => {
                Self::ByHeader { parameters, known: HashMap::new(), last_samples: block_samples }
            }
            _ => Self::Decoding(container::decoder(parameters)?),
        })
    }

    pub fn count(&mut self, packet: &Packet) -> Contents {
        let data = packet.data().unwrap_or_default();
        match self {
            Self::Declared(parameters) => (declared_samples(parameters, data.len()), None),
            Self::ByHeader { parameters, known, last_samples } => {
                let contents = format_bits(parameters.id(), data).and_then(|bits| {
                    if let Some(&contents) = known.get(&bits) {
                        return Some(contents);
                    }
                    let contents = decode(&mut container::decoder(parameters.clone()).ok()?, packet);
                    (contents.0 > 0).then(|| *known.entry(bits).or_insert(contents))
                });
                // A damaged packet takes as long as the one before.
                let contents = contents.unwrap_or((*last_samples, None));
                *last_samples = contents.0;
                contents
            }
            Self::Opus => (opus_samples(data), None),
            Self::Decoding(decoder) => decode(decoder, packet),
        }
    }

    /// The samples in a packet of that size, if they can be told without its data.
    pub fn count_by_size(&mut self, bytes: usize) -> Option<usize> {
        if let Self::Declared(parameters) = self { Some(declared_samples(parameters, bytes)) } else { None }
    }
}

fn decode(decoder: &mut decoder::Opened, packet: &Packet) -> Contents {
    let (mut samples, mut format) = (0, None);
    sound_decoder::decode(decoder, packet, |frame| {
        samples += frame.samples();
        format = Some(SoundFormat::of(frame));
    });
    // MPEG audio's decoder gives the first frame at a new rate the rate of the one before.
    // SAFETY: the decoder is open.
    let rate = unsafe { (*decoder.as_ptr()).sample_rate }.unsigned_abs();
    (samples, format.map(|format| SoundFormat { rate, ..format }))
}

/// The bits of a frame's header that give its rate, its channels and its length.
fn format_bits(codec: Id, packet: &[u8]) -> Option<[u8; 3]> {
    match (codec, packet) {
        // ADTS: the profile, rate and channels, and the number of blocks.
        (Id::AAC, [0xff, 0xf0..=0xff, first, second, _, _, blocks, ..]) => {
            Some([first & 0xfd, second & 0xc0, blocks & 3])
        }
        // MPEG audio: the version and layer, the rate, and whether it is mono.
        (Id::MP2 | Id::MP3, [0xff, layer @ 0xe0..=0xff, rate, mode, ..]) => {
            Some([layer & 0x1e, rate & 0x0c, u8::from(mode >> 6 == 3)])
        }
        // AC-3: the rate, the version, and the byte with the channel mode.
        (Id::AC3, [0x0b, 0x77, _, _, rate, version, channels, ..]) => Some([rate >> 6, version >> 3, *channels]),
        _ => None,
    }
}

fn declared_samples(parameters: &mut Parameters, bytes: usize) -> usize {
    // SAFETY: the parameters are alive, and are only read.
    let samples =
        unsafe { ffi::av_get_audio_frame_duration2(parameters.as_mut_ptr(), i32::try_from(bytes).unwrap_or(0)) };
    usize::try_from(samples).unwrap_or(0)
}

/// At 48 kHz, from the table of contents in RFC 6716, section 3.1.
fn opus_samples(packet: &[u8]) -> usize {
    let Some(&contents) = packet.first() else { return 0 };
    let per_frame = match usize::from(contents >> 3) {
        silk @ 0..12 => [480, 960, 1920, 2880][silk % 4],
        hybrid @ 12..16 => 480 << (hybrid % 2),
        celt => 120 << (celt % 4),
    };
    per_frame
        * match contents & 3 {
            0 => 1,
            1 | 2 => 2,
            _ => packet.get(1).map_or(0, |&count| usize::from(count & 0x3f)),
        }
}

//! Decodes some frames of a video, and encodes them anew.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational};

use super::muxer::receive;
use super::picture_encoder::{EncoderParams, PictureEncoder, Quality};
use super::splice::has_headers_in_band;
use crate::pixels::Contents;
use crate::{Decoded, MediaError, VideoDecoder, VideoTrack, container};

/// So many damaged frames in a row are taken for a track that cannot be decoded.
const MAX_UNDECODABLE: usize = 300;
/// MPEG-4 counts time in 16 bits.
const MAX_RATE_TERM: i32 = 65_535;

pub(super) struct Encoding {
    decoder: VideoDecoder,
    params: EncoderParams,
    encoder: PictureEncoder,
    /// Those not yet given to the encoder.
    frames: Range<usize>,
    /// The next of them that decodes.
    ahead: Option<Decoded>,
    is_drained: bool,
}

/// The first frame among `frames` that decodes.
fn first_decodable(decoder: &mut VideoDecoder, frames: Range<usize>) -> Result<Decoded, MediaError> {
    let start = frames.start;
    let mut attempts = frames.map(|frame| decoder.frame(frame)).take(MAX_UNDECODABLE);
    let attempt = attempts.find(|result| !matches!(result, Err(MediaError::Undecodable(_))));
    attempt.unwrap_or(Err(MediaError::Undecodable(start)))
}

/// The declared rate if the frames keep to it, since a measured one has the container's rounding in it.
fn nominal_rate(track: &VideoTrack, source: &Stream<'_>) -> Rational {
    let measured = track.timing.rate_hz().unwrap_or(30.0).clamp(0.01, 1000.0);
    let is_kept = |rate: &Rational| (f64::from(*rate) / measured - 1.0).abs() < 0.01;
    let rate = [source.rate(), source.avg_frame_rate()].into_iter().find(is_kept).unwrap_or(Rational::from(measured));
    rate.reduce_with_limit(MAX_RATE_TERM).unwrap_or_else(|nearest| nearest)
}

/// Whether a track was encoded without loss, or holds values that must not change.
fn needs_lossless(track: &VideoTrack, decoder: &VideoDecoder, first: &Decoded) -> bool {
    let pixels = first.frame.width() as usize * first.frame.height() as usize;
    // FFmpeg does not tell of these. x265 lists its options in the header, and lossy video is far below a bit a pixel.
    let seems_lossless = matches!(track.codec_id(), Id::HEVC | Id::AV1)
        && (memchr::memmem::find(track.header(), b" lossless").is_some() || 8 * track.frame_bytes() > pixels);
    seems_lossless || decoder.is_lossless() || Contents::of(first.frame.format()).is_measured()
}

impl Encoding {
    pub fn open(
        track: &Arc<VideoTrack>,
        frames: Range<usize>,
        codec: Id,
        source: &Stream<'_>,
    ) -> Result<Self, MediaError> {
        let mut decoder = VideoDecoder::open(track)?;
        let first = first_decodable(&mut decoder, frames.clone())?;
        let params = EncoderParams {
            codec,
            quality: if needs_lossless(track, &decoder, &first) { Quality::Lossless } else { Quality::Faithful },
            rate: nominal_rate(track, source),
            joins_reordered: container::parameters(source).video_delay > 0,
        };
        let encoder = PictureEncoder::open(&first.frame, params)?;
        Ok(Self { decoder, params, encoder, frames, ahead: Some(first), is_drained: false })
    }

    /// Those of the encoder that gave the last packet. They change with the size of the pictures.
    pub fn parameters(&self) -> Parameters {
        Parameters::from(&self.encoder.encoder)
    }

    /// The next packet, with the number of its frame. Frames that do not decode are added to `damaged`.
    pub fn next(&mut self, damaged: &mut Vec<usize>) -> Result<Option<(usize, Packet)>, MediaError> {
        loop {
            if let Some(packet) = receive(&mut self.encoder.encoder)? {
                return Ok(packet.pts().and_then(|pts| usize::try_from(pts).ok()).map(|number| (number, packet)));
            }
            match self.ahead.take().filter(|decoded| decoded.number < self.frames.end) {
                None if self.is_drained => {
                    damaged.extend(std::mem::take(&mut self.frames));
                    return Ok(None);
                }
                Some(_) if self.is_drained && !has_headers_in_band(self.params.codec) => {
                    return Err(MediaError::Unfit(format!("{} cannot change its size", self.params.codec.name())));
                }
                Some(decoded) if self.is_drained => {
                    self.encoder = PictureEncoder::open(&decoded.frame, self.params)?;
                    self.ahead = Some(decoded);
                    self.is_drained = false;
                }
                Some(Decoded { number, frame, .. }) if self.encoder.takes(&frame) => {
                    damaged.extend(self.frames.start..number);
                    self.frames.start = number + 1;
                    self.encoder.send(frame, number)?;
                    self.ahead = if self.frames.is_empty() { None } else { self.decoder.next_frame()? };
                }
                other => {
                    self.encoder.encoder.send_eof()?;
                    self.ahead = other;
                    self.is_drained = true;
                }
            }
        }
    }
}

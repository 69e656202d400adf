//! A video's packets: copied, encoded, or copied between two encoded ends.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::{Delta, Time};

use super::encode::{PictureEncoder, receive};
use super::muxer::{Muxer, Producer, ticks};
use super::plan::Piece;
use crate::cursor::Cursor;
use crate::h264::{self, Framing};
use crate::{Decoded, MediaError, VideoDecoder, VideoTrack, container};

/// Hardly to be told from the source.
const QUALITY: &str = "16";
/// A time base is made at least this fine, so that a track can begin between two of its own ticks.
const LEAST_TICKS_PER_SECOND: i32 = 10_000;

struct Encoding {
    decoder: VideoDecoder,
    encoder: PictureEncoder,
    /// Those not yet given to the encoder.
    frames: Range<usize>,
    /// The next of them that decodes.
    ahead: Option<Decoded>,
    is_drained: bool,
}

/// The first frame among `frames` that decodes.
pub(super) fn first_decodable(decoder: &mut VideoDecoder, frames: Range<usize>) -> Result<Decoded, MediaError> {
    let start = frames.start;
    let attempt = frames
        .map(|frame| decoder.frame(frame))
        .take(300)
        .find(|result| !matches!(result, Err(MediaError::Undecodable(_))));
    attempt.unwrap_or(Err(MediaError::Undecodable(start)))
}

impl Encoding {
    fn open(track: &Arc<VideoTrack>, frames: Range<usize>) -> Result<Self, MediaError> {
        let mut decoder = VideoDecoder::open(track)?;
        let first = first_decodable(&mut decoder, frames.clone())?;
        let rate = Rational::from(track.timing.rate_hz().unwrap_or(30.0).clamp(0.01, 1000.0));
        Ok(Self {
            decoder,
            encoder: PictureEncoder::open(&first.frame, rate, QUALITY)?,
            frames,
            ahead: Some(first),
            is_drained: false,
        })
    }

    /// Its packets are stamped with the numbers of their frames.
    fn next(&mut self, damaged: &mut Vec<usize>) -> Result<Option<Packet>, MediaError> {
        loop {
            let packet = receive(&mut self.encoder.encoder)?;
            if packet.is_some() || self.is_drained {
                return Ok(packet);
            }
            if let Some(Decoded { number, frame, .. }) =
                self.ahead.take().filter(|decoded| decoded.number < self.frames.end)
            {
                damaged.extend(self.frames.start..number);
                self.frames.start = number + 1;
                self.encoder.send(frame, number)?;
                self.ahead = if self.frames.is_empty() { None } else { self.decoder.next_frame()? };
            } else {
                damaged.extend(self.frames.clone());
                self.encoder.encoder.send_eof()?;
                self.is_drained = true;
            }
        }
    }
}

enum Feed {
    Copied(Cursor, usize),
    Encoded(Box<Encoding>),
}

struct Running {
    feed: Feed,
    /// In a stream with encoded pictures: how this piece's packets are framed, and its parameter sets.
    joining: Option<(Framing, Vec<u8>)>,
    /// The place in the order of decoding of its first packet, and that packet's or frame's number.
    first: (usize, usize),
}

pub(super) struct Pictures {
    pieces: VecDeque<Running>,
    /// When each packet is shown and decoded, in the order of decoding.
    stamps: Vec<(i64, i64)>,
    period: i64,
    damaged: Vec<usize>,
    /// For a copy of H.264 from its middle: the track's first packet, until the copy's first is written.
    opening: Option<(Framing, Packet)>,
}

/// Decoding times are the showing times in order, as many places earlier as pictures are ever reordered.
fn with_decoding_times(shown: &[i64], period: i64) -> Vec<(i64, i64)> {
    let mut order: Vec<usize> = (0..shown.len()).collect();
    order.sort_by_key(|&packet| shown[packet]);
    // Muxers refuse equal times, so a duplicate moves on by a tick.
    let rising: Vec<i64> = order
        .iter()
        .scan(i64::MIN, |last, &packet| {
            *last = shown[packet].max(last.saturating_add(1));
            Some(*last)
        })
        .collect();
    let delay = order.iter().enumerate().map(|(rank, &packet)| packet.saturating_sub(rank)).max().unwrap_or(0);
    let early =
        (1..=delay).rev().map(|back| rising[0].saturating_sub(period.saturating_mul(i64::try_from(back).unwrap_or(0))));
    let mut stamps: Vec<(i64, i64)> =
        early.chain(rising.iter().copied()).take(shown.len()).map(|decoded| (0, decoded)).collect();
    for (&packet, &time) in order.iter().zip(&rising) {
        stamps[packet].0 = time;
    }
    stamps
}

/// When a packet is shown. One that shows nothing keeps its distance from the piece's first frame.
fn showing_times(track: &VideoTrack, piece: &Piece, time_base: Rational) -> Vec<Time> {
    let Some(packets) = piece.packets.clone() else {
        return piece.frames.clone().map(|frame| track.timing.time_of(frame)).collect();
    };
    let pts = |packet: usize| track.packets.entries[packet].pts();
    let anchor = packets.clone().find(|&packet| track.frame_of(packet) == Some(piece.frames.start)).and_then(pts);
    let hidden = |packet| {
        let distance = pts(packet).zip(anchor).map_or(-1, |(own, anchor)| own.saturating_sub(anchor));
        track.timing.time_of(piece.frames.start) + Delta::from_ticks(distance, time_base.0.into(), time_base.1.into())
    };
    packets
        .map(|packet| track.frame_of(packet).map_or_else(|| hidden(packet), |frame| track.timing.time_of(frame)))
        .collect()
}

impl Pictures {
    /// Adds its track to `muxer`. The file begins at `zero` on the source's clock.
    pub fn open(
        track: &Arc<VideoTrack>,
        pieces: &[Piece],
        source: &Stream<'_>,
        zero: Time,
        muxer: &mut Muxer,
    ) -> Result<Self, MediaError> {
        let is_joined = pieces.iter().any(|piece| piece.packets.is_none());
        let mut parameters = source.parameters().clone();
        let (mut running, mut times, mut opening) = (VecDeque::new(), Vec::new(), None);
        for piece in pieces {
            let joining = |extradata: &[u8]| is_joined.then(|| (Framing::of(extradata), h264::headers(extradata)));
            running.push_back(if let Some(packets) = &piece.packets {
                let mut cursor = Cursor::open(&track.packets)?;
                let extradata = container::extradata(container::parameters(source));
                if !is_joined && packets.start > 0 && parameters.id() == Id::H264 {
                    opening = cursor.read()?.map(|(_, first)| (Framing::of(extradata), first));
                }
                cursor.seek(packets.start)?;
                let joining = joining(extradata);
                Running { feed: Feed::Copied(cursor, packets.end), joining, first: (times.len(), packets.start) }
            } else {
                let encoding = Encoding::open(track, piece.frames.clone())?;
                let own = Parameters::from(&encoding.encoder.encoder);
                // SAFETY: the parameters are alive.
                let own = unsafe { &*own.as_ptr() };
                if times.is_empty() {
                    describe_encoded(&mut parameters, own, pieces.len() == 1);
                }
                Running {
                    joining: joining(container::extradata(own)),
                    feed: Feed::Encoded(Box::new(encoding)),
                    first: (times.len(), piece.frames.start),
                }
            });
            times.extend(showing_times(track, piece, source.time_base()));
        }
        if is_joined {
            let mut sets: Vec<&[u8]> = Vec::new();
            for (_, own) in running.iter().filter_map(|piece| piece.joining.as_ref()) {
                sets.extend(Some(&own[..]).filter(|own| !sets.contains(own)));
            }
            set_extradata(&mut parameters, &sets.concat())?;
        }
        let own_scale = source.time_base().1.clamp(1, 10_000_000);
        let scale = own_scale * (1 + (LEAST_TICKS_PER_SECOND - 1) / own_scale);
        muxer.add_track(parameters, scale, Some(source))?;

        let first = track.timing.time_of(pieces[0].frames.start);
        let shown: Vec<i64> =
            times.into_iter().map(|time| ticks(first - zero, scale) + ticks(time - first, scale)).collect();
        let period = ticks(track.timing.period_at(first).unwrap_or(Delta::millis(40)), scale).max(1);
        Ok(Self { pieces: running, stamps: with_decoding_times(&shown, period), period, damaged: Vec::new(), opening })
    }
}

/// Changes the source's parameters, so that all that they say of rotation and HDR stays.
fn describe_encoded(parameters: &mut Parameters, encoded: &ffi::AVCodecParameters, is_whole: bool) {
    // SAFETY: the parameters are alive, and only plain numbers change.
    let own = unsafe { &mut *parameters.as_mut_ptr() };
    (own.width, own.height) = (encoded.width, encoded.height);
    if is_whole {
        (own.codec_id, own.codec_tag, own.format) = (Id::H264.into(), 0, encoded.format);
        (own.profile, own.level, own.video_delay, own.field_order) =
            (encoded.profile, encoded.level, 0, encoded.field_order);
        (own.bits_per_coded_sample, own.bits_per_raw_sample) = (0, encoded.bits_per_raw_sample);
        (own.color_space, own.color_range) = (encoded.color_space, encoded.color_range);
    }
}

/// Given start codes there, the muxers expect them in the packets too, and convert both.
fn set_extradata(parameters: &mut Parameters, data: &[u8]) -> Result<(), MediaError> {
    let no_memory = || MediaError::from(ffmpeg_next::Error::Other { errno: ffi::ENOMEM });
    let size = i32::try_from(data.len()).map_err(|_| no_memory())?;
    // SAFETY: the parameters own their extradata, which FFmpeg's allocator must make, with padding.
    unsafe {
        let copy = ffi::av_mallocz(data.len() + ffi::AV_INPUT_BUFFER_PADDING_SIZE as usize).cast::<u8>();
        if copy.is_null() {
            return Err(no_memory());
        }
        copy.copy_from_nonoverlapping(data.as_ptr(), data.len());
        let own = &mut *parameters.as_mut_ptr();
        ffi::av_free(own.extradata.cast());
        (own.extradata, own.extradata_size) = (copy, size);
    }
    Ok(())
}

impl Producer for Pictures {
    fn next(&mut self) -> Result<Option<Packet>, MediaError> {
        while let Some(Running { feed, joining, first }) = self.pieces.front_mut() {
            let numbered = match feed {
                Feed::Copied(cursor, end) if cursor.position() < *end => cursor.read()?,
                Feed::Copied(..) => None,
                Feed::Encoded(encoding) => encoding
                    .next(&mut self.damaged)?
                    .and_then(|packet| Some((usize::try_from(packet.pts()?).ok()?, packet))),
            };
            let Some((number, mut packet)) = numbered else {
                self.pieces.pop_front();
                continue;
            };
            let data = packet.data().unwrap_or_default();
            let changed = match joining {
                // Each keyframe brings its parameter sets, so that decoding can begin at any.
                Some((framing, headers)) => Some(framing.joined(if packet.is_key() { headers } else { &[] }, data)),
                None => self.opening.take().and_then(|(framing, first)| framing.with_version(first.data()?, data)),
            };
            if let Some(data) = changed {
                let flags = packet.flags();
                packet = Packet::copy(&data);
                packet.set_flags(flags);
            }
            let (shown, decoded) = self.stamps[first.0 + number - first.1];
            packet.set_pts(Some(shown));
            packet.set_dts(Some(decoded));
            packet.set_duration(self.period);
            return Ok(Some(packet));
        }
        Ok(None)
    }

    fn damaged(&self) -> &[usize] {
        &self.damaged
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_times_rise_and_never_pass_the_showing_times() {
        let stamps = with_decoding_times(&[0, 10, 10, 20, 60, 40, 30, 50, 200], 10);
        assert_eq!(stamps.iter().map(|stamp| stamp.0).collect::<Vec<_>>(), [0, 10, 11, 20, 60, 40, 30, 50, 200]);
        assert_eq!(stamps.iter().map(|stamp| stamp.1).collect::<Vec<_>>(), [-20, -10, 0, 10, 11, 20, 30, 40, 50]);
    }
}

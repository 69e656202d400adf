//! A video's packets: copied, encoded, or copied between encoded ends.

use std::collections::VecDeque;
use std::sync::Arc;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::packet::side_data::Type::NewExtraData;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::{Delta, Time};

use super::encoding::Encoding;
use super::muxer::{Muxer, Producer, ticks};
use super::pieces::Piece;
use super::splice::{Splice, has_headers_in_band};
use crate::cursor::Cursor;
use crate::h264::Framing;
use crate::orientation::Orientation;
use crate::{MediaError, VideoTrack, container};

/// A time base is made at least this fine, so that a track can begin between two of its own ticks.
const MIN_TICKS_PER_SECOND: i32 = 10_000;

enum Feed {
    Copied {
        /// The numbers of the packets that are still to come.
        packets: VecDeque<usize>,
        /// How many packets the piece has in all.
        count: usize,
        first_shown: usize,
    },
    Encoded {
        encoding: Box<Encoding>,
        first_frame: usize,
    },
}

pub(super) struct Pictures {
    track: Arc<VideoTrack>,
    codec: Id,
    cursor: Cursor,
    /// Each with the place of its first packet in the order of decoding.
    feeds: VecDeque<(usize, Feed)>,
    /// Whether its packets have more than one header, so that each keyframe must bring its own.
    is_spliced: bool,
    /// When each packet is shown and decoded, in the order of decoding.
    stamps: Vec<(i64, i64)>,
    period: i64,
    damaged: Vec<usize>,
    /// The first packet of an H.264 track, in which x264 names its version.
    opening: Option<Packet>,
}

/// Decoding times are the presentation times in order, as many places earlier as pictures are ever reordered.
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

/// When each of a piece's packets is shown. One that shows nothing keeps its distance from the piece's first frame,
/// and a run-up moves before `zero`, where players hide it.
fn presentation_times(track: &VideoTrack, piece: &Piece, time_base: Rational, zero: Time) -> Vec<Time> {
    let Some(packets) = &piece.packets else {
        return piece.frames.clone().map(|frame| track.timing.time_of(frame)).collect();
    };
    let pts = |packet: usize| track.packets.entries.at(packet).pts();
    let start = track.timing.time_of(piece.frames.start);
    let anchor =
        packets.iter().copied().find(|&packet| track.frame_of(packet) == Some(piece.frames.start)).and_then(pts);
    let hidden = |packet| {
        let distance = pts(packet).zip(anchor).map_or(-1, |(own, anchor)| own.saturating_sub(anchor));
        start + Delta::from_ticks(distance, time_base.0.into(), time_base.1.into())
    };
    let times = packets
        .iter()
        .map(|&packet| track.frame_of(packet).map_or_else(|| hidden(packet), |own| track.timing.time_of(own)));
    times.map(|time| if time < start { zero + (time - start) } else { time }).collect()
}

/// The codec's header that holds at a packet of the source.
fn header_at(track: &VideoTrack, packet: usize) -> &[u8] {
    track.packets.update_at(packet, NewExtraData).map_or(track.header(), |update| &update.data)
}

fn extradata(parameters: &Parameters) -> Vec<u8> {
    // SAFETY: the parameters are alive.
    container::extradata(unsafe { &*parameters.as_ptr() }).to_vec()
}

/// A packet with other data, and the flags of `packet`.
fn refilled(packet: &Packet, data: &[u8]) -> Packet {
    let mut new = Packet::copy(data);
    new.set_flags(packet.flags());
    new
}

impl Pictures {
    /// Adds its track to `muxer`. The file begins at `zero` on the source's clock.
    pub fn open(
        track: &Arc<VideoTrack>,
        pieces: &[Piece],
        codec: Id,
        source: &Stream<'_>,
        zero: Time,
        muxer: &mut Muxer,
    ) -> Result<Self, MediaError> {
        let mut parameters = source.parameters().clone();
        let mut feeds = VecDeque::new();
        let mut times = Vec::new();
        let mut headers = Vec::new();
        for piece in pieces {
            let feed = if let Some(packets) = &piece.packets {
                headers.push(header_at(track, packets[0]).to_vec());
                Feed::Copied {
                    packets: packets.iter().copied().collect(),
                    count: packets.len(),
                    first_shown: piece.frames.start,
                }
            } else {
                let encoding = Encoding::open(track, piece.frames.clone(), codec, source)?;
                if times.is_empty() {
                    describe_encoded(&mut parameters, &encoding.parameters(), pieces.len() == 1);
                }
                headers.push(extradata(&encoding.parameters()));
                Feed::Encoded { encoding: Box::new(encoding), first_frame: piece.frames.start }
            };
            feeds.push_back((times.len(), feed));
            times.extend(presentation_times(track, piece, source.time_base(), zero));
        }
        let has_new_headers = track.packets.updates.iter().any(|update| update.kind == NewExtraData);
        let is_spliced = has_new_headers || pieces.len() > 1 || pieces[0].packets.is_none();
        if is_spliced {
            describe_spliced(&mut parameters, &headers)?;
        }
        let own_scale = source.time_base().1.clamp(1, 10_000_000);
        let scale = own_scale * (1 + (MIN_TICKS_PER_SECOND - 1) / own_scale);
        muxer.add_track(parameters, scale, Some(source))?;
        // A rotation that only the bitstream's first picture declares would be lost, so the container gets it.
        if track.geometry().orientation != Orientation::of(source) {
            muxer.set_orientation(track.geometry().orientation)?;
        }

        let first = track.timing.time_of(pieces[0].frames.start);
        let shown: Vec<i64> =
            times.into_iter().map(|time| ticks(first - zero, scale) + ticks(time - first, scale)).collect();
        let period = ticks(track.timing.period_at(first).unwrap_or(Delta::millis(40)), scale).max(1);
        let mut cursor = Cursor::open(&track.packets)?;
        let stamps = with_decoding_times(&shown, period);
        let opening = if track.codec_id() == Id::H264 { cursor.read()?.map(|(_, packet)| packet) } else { None };
        let track = Arc::clone(track);
        Ok(Self { track, codec, cursor, feeds, is_spliced, stamps, period, damaged: Vec::new(), opening })
    }

    /// The next packet of the first piece that is left, with its place in that piece.
    fn next_of_piece(&mut self) -> Result<Option<(usize, Packet)>, MediaError> {
        let (place, mut packet, header) = match self.feeds.front_mut() {
            Some((_, Feed::Copied { packets, count, first_shown })) => {
                let place = *count - packets.len();
                let Some(number) = packets.pop_front() else { return Ok(None) };
                self.cursor.seek(number)?;
                let (_, mut packet) = self.cursor.read()?.ok_or(MediaError::Changed)?;
                let header = header_at(&self.track, number);
                if place == 0 && number > 0 {
                    self.track.packets.attach_updates(number, &mut packet);
                    let opening = self.opening.as_ref().and_then(Packet::data).zip(packet.data());
                    if let Some(data) = opening.and_then(|(first, own)| Framing::of(header).with_version(first, own)) {
                        packet = refilled(&packet, &data);
                    }
                }
                // A demuxer begins at the last keyframe before what is shown, and would pass over the run-up.
                if place > 0 && self.track.frame_of(number).is_some_and(|frame| frame <= *first_shown) {
                    packet.set_flags(packet.flags() - ffmpeg_next::packet::Flags::KEY);
                }
                (place, packet, header.to_vec())
            }
            Some((_, Feed::Encoded { encoding, first_frame })) => {
                let Some((number, packet)) = encoding.next(&mut self.damaged)? else { return Ok(None) };
                (number - *first_frame, packet, extradata(&encoding.parameters()))
            }
            None => return Ok(None),
        };
        if self.is_spliced {
            let splice = Splice::new(self.codec, &header);
            if let Some(data) = splice.apply(packet.data().unwrap_or_default(), packet.is_key(), place == 0) {
                packet = refilled(&packet, &data);
            }
        }
        Ok(Some((place, packet)))
    }
}

/// Changes the source's parameters, so that all that they say of rotation and HDR stays.
fn describe_encoded(parameters: &mut Parameters, encoded: &Parameters, is_whole: bool) {
    // SAFETY: both are alive, and only plain numbers change.
    let (own, encoded) = unsafe { (&mut *parameters.as_mut_ptr(), &*encoded.as_ptr()) };
    own.width = encoded.width;
    own.height = encoded.height;
    if is_whole {
        own.codec_id = encoded.codec_id;
        own.codec_tag = encoded.codec_tag;
        own.format = encoded.format;
        own.profile = encoded.profile;
        own.level = encoded.level;
        own.video_delay = encoded.video_delay;
        own.bits_per_coded_sample = encoded.bits_per_coded_sample;
        own.bits_per_raw_sample = encoded.bits_per_raw_sample;
        own.color_space = encoded.color_space;
        own.color_range = encoded.color_range;
    }
}

/// `headers` has the extradata of each piece.
fn describe_spliced(parameters: &mut Parameters, headers: &[Vec<u8>]) -> Result<(), MediaError> {
    let codec = parameters.id();
    if !has_headers_in_band(codec) && headers.iter().any(|header| *header != headers[0]) {
        return Err(MediaError::Unfit(format!("the {} encoder does not match the source's", codec.name())));
    }
    let mut all: Vec<Vec<u8>> = Vec::new();
    for own in headers.iter().map(|header| Splice::new(codec, header).headers) {
        // H.264's encoded pieces have parameter sets under an id of their own, so all can be listed.
        if !own.is_empty() && !all.contains(&own) && (all.is_empty() || codec == Id::H264) {
            all.push(own);
        }
    }
    if codec == Id::HEVC {
        // `hvc1` promises that no parameter sets but the extradata's are used.
        let tag = if headers.len() == 1 { b"hvc1" } else { b"hev1" };
        // SAFETY: the parameters are alive.
        unsafe { (*parameters.as_mut_ptr()).codec_tag = u32::from_le_bytes(*tag) };
    }
    set_extradata(parameters, &all.concat())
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
        own.extradata = copy;
        own.extradata_size = size;
    }
    Ok(())
}

impl Producer for Pictures {
    fn next(&mut self) -> Result<Option<Packet>, MediaError> {
        while let Some(&(first_place, _)) = self.feeds.front() {
            let Some((place, mut packet)) = self.next_of_piece()? else {
                self.feeds.pop_front();
                continue;
            };
            let (shown, decoded) = self.stamps[first_place + place];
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
    fn decoding_times_rise_and_never_pass_the_presentation_times() {
        let stamps = with_decoding_times(&[0, 10, 10, 20, 60, 40, 30, 50, 200], 10);
        assert_eq!(stamps.iter().map(|stamp| stamp.0).collect::<Vec<_>>(), [0, 10, 11, 20, 60, 40, 30, 50, 200]);
        assert_eq!(stamps.iter().map(|stamp| stamp.1).collect::<Vec<_>>(), [-20, -10, 0, 10, 11, 20, 30, 40, 50]);
    }
}

//! A sound's packets: sliced at the sample, copied whole, or encoded without loss. Holes stay holes.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::Sample;
use ffmpeg_next::format::sample::Type::{Packed, Planar};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, ffi, packet};
use hyperframes_model::Time;

use super::encode::{SoundEncoder, receive};
use super::muxer::{Muxer, Producer, ticks};
use super::plan::Coding;
use crate::cursor::Cursor;
use crate::{AudioTrack, MediaError, SoundDecoder, container};

struct Encoding {
    decoder: SoundDecoder,
    encoder: SoundEncoder,
    setup: (Id, Sample, Parameters),
    /// The sample at which a hole or the end stops this encoder, whose last block alone may be short.
    stop: usize,
    is_drained: bool,
    is_first: bool,
}

enum Feed {
    Sliced(Cursor),
    Copied(Cursor, usize),
    Encoded(Box<Encoding>),
}

pub(super) struct Sound {
    track: Arc<AudioTrack>,
    /// Those still to be given.
    samples: Range<usize>,
    zero: Time,
    feed: Feed,
    last_pts: i64,
}

fn open_encoder(
    track: &AudioTrack,
    (id, format, source): &(Id, Sample, Parameters),
) -> Result<SoundEncoder, MediaError> {
    // SAFETY: the parameters are alive.
    SoundEncoder::open(*id, *format, track.rate, track.channels(), Some(unsafe { &(*source.as_ptr()).ch_layout }))
}

/// The first sample after the next hole, or else the end.
fn next_stop(track: &AudioTrack, samples: &Range<usize>) -> usize {
    let (gaps, time) = (track.timing.gaps(), track.timing.time_of(samples.start));
    let gap = gaps.get(gaps.partition_point(|gap| gap.span.end <= time));
    gap.map_or(samples.end, |gap| track.timing.count_before(gap.span.end).clamp(samples.start + 1, samples.end))
}

impl Sound {
    /// Adds its track to `muxer`. The file begins at `zero` on the source's clock.
    pub fn open(
        track: &Arc<AudioTrack>,
        samples: Range<usize>,
        coding: &Coding,
        source: &Stream<'_>,
        zero: Time,
        muxer: &mut Muxer,
    ) -> Result<Self, MediaError> {
        let cursor_at =
            |packet| Cursor::open(&track.packets).and_then(|mut cursor| cursor.seek(packet).map(|()| cursor));
        let mut parameters = source.parameters().clone();
        let feed = match coding {
            Coding::Sliced => Feed::Sliced(cursor_at(track.packet_of(samples.start))?),
            Coding::Packets(packets) => Feed::Copied(cursor_at(packets.start)?, packets.end),
            &Coding::Lossless(id) => {
                use ffi::AVSampleFormat::{AV_SAMPLE_FMT_S16, AV_SAMPLE_FMT_S16P};
                let is_short = [AV_SAMPLE_FMT_S16 as i32, AV_SAMPLE_FMT_S16P as i32]
                    .contains(&container::parameters(source).format);
                let packing = if id == Id::ALAC { Planar } else { Packed };
                let format = if is_short && id != Id::PCM_S24LE { Sample::I16(packing) } else { Sample::I32(packing) };
                let setup = (id, format, parameters);
                let (encoder, stop) = (open_encoder(track, &setup)?, next_stop(track, &samples));
                parameters = encoder.parameters();
                Feed::Encoded(Box::new(Encoding {
                    decoder: SoundDecoder::open(track)?,
                    encoder,
                    setup,
                    stop,
                    is_drained: false,
                    is_first: true,
                }))
            }
        };
        muxer.add_track(parameters, track.rate.cast_signed(), Some(source))?;
        Ok(Self { track: Arc::clone(track), samples, zero, feed, last_pts: i64::MIN })
    }

    fn produce(&mut self) -> Result<Option<Packet>, MediaError> {
        let Self { track, samples, zero, feed, .. } = self;
        let pts = |sample: usize| ticks(track.timing.time_of(sample) - *zero, track.rate.cast_signed());
        let count = |samples: usize| i64::try_from(samples).unwrap_or(0);
        let stamped = |mut packet: Packet, pts: i64, length: usize| {
            packet.set_pts(Some(pts));
            packet.set_duration(count(length));
            packet.set_flags(packet::Flags::KEY);
            Ok(Some(packet))
        };
        loop {
            match feed {
                Feed::Sliced(cursor) if samples.start < samples.end => {
                    let (number, packet) = cursor.read()?.ok_or(MediaError::Changed)?;
                    let (own, skipped) = track.samples_of(number);
                    let taken = samples.start..own.end.min(samples.end);
                    if !taken.is_empty() {
                        samples.start = taken.end;
                        let width = track.channels() * bytes_of_pcm(track.codec);
                        let bytes = packet.data().and_then(|data| {
                            data.get((skipped + taken.start - own.start) * width..)?.get(..taken.len() * width)
                        });
                        return stamped(Packet::copy(bytes.ok_or(MediaError::Changed)?), pts(taken.start), taken.len());
                    }
                }
                Feed::Copied(cursor, end) if cursor.position() < *end => {
                    let (number, packet) = cursor.read()?.ok_or(MediaError::Changed)?;
                    let (own, skipped) = track.samples_of(number);
                    return stamped(packet, pts(own.start) - count(skipped), skipped + own.len());
                }
                Feed::Sliced(_) | Feed::Copied(..) => return Ok(None),
                Feed::Encoded(encoding) => match receive(&mut encoding.encoder.0)? {
                    // FLAC's final header speaks of one encoder's samples.
                    Some(packet) if packet.size() == 0 && !(encoding.is_first && encoding.stop == samples.end) => {}
                    Some(packet) => return Ok(Some(packet)),
                    None if encoding.is_drained && samples.start == samples.end => return Ok(None),
                    None if encoding.is_drained => {
                        (encoding.encoder, encoding.stop) =
                            (open_encoder(track, &encoding.setup)?, next_stop(track, samples));
                        (encoding.is_drained, encoding.is_first) = (false, false);
                    }
                    None if samples.start == encoding.stop => {
                        encoding.encoder.0.send_eof()?;
                        encoding.is_drained = true;
                    }
                    None => {
                        let (block, mut values) =
                            (samples.start..encoding.stop.min(samples.start + encoding.encoder.block()), Vec::new());
                        encoding.decoder.read(block.clone(), &mut values)?;
                        encoding.encoder.send(&values, pts(block.start))?;
                        samples.start = block.end;
                    }
                },
            }
        }
    }
}

/// From the bits in the codec's name; A-law and µ-law have none, and take a byte.
fn bytes_of_pcm(codec: &str) -> usize {
    codec.trim_matches(|letter: char| !letter.is_ascii_digit()).parse().map_or(1, |bits: usize| bits / 8)
}

impl Producer for Sound {
    fn next(&mut self) -> Result<Option<Packet>, MediaError> {
        let Some(mut packet) = self.produce()? else { return Ok(None) };
        self.last_pts = packet.pts().unwrap_or(i64::MIN).max(self.last_pts + 1);
        packet.set_pts(Some(self.last_pts));
        packet.set_dts(Some(self.last_pts));
        Ok(Some(packet))
    }
}

//! A sound's packets: sliced at the sample, copied whole, or encoded without loss. Holes stay holes.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, packet};
use hyperframes_model::Time;

use super::muxer::{Muxer, Producer, receive, ticks};
use super::plan::AudioMethod;
use super::sound_encoder::SoundEncoder;
use crate::cursor::Cursor;
use crate::index::Progress;
use crate::sound_format::{Precision, SoundFormat};
use crate::{AudioTrack, MediaError, SoundDecoder};

struct Encoding {
    decoder: SoundDecoder<f64>,
    encoder: SoundEncoder,
    setup: (Id, Precision),
    /// The sample at which a hole, another rate or the end stops this encoder, whose last block alone may be short.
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
    ticks_per_second: i32,
    feed: Feed,
    last_pts: i64,
}

/// For the samples from `first` on.
fn open_encoder(
    track: &AudioTrack,
    (id, precision): (Id, Precision),
    first: usize,
) -> Result<SoundEncoder, MediaError> {
    SoundEncoder::open(id, precision, SoundFormat { rate: track.rate_of(first), layout: track.layout })
}

/// The first sample after the next hole or at the next rate, or else the end.
fn next_stop(track: &AudioTrack, samples: &Range<usize>) -> usize {
    let (gaps, time) = (track.timing.gaps(), track.timing.time_of(samples.start));
    let hole_end = gaps.get(gaps.partition_point(|gap| gap.span.end <= time)).map(|gap| gap.span.end);
    let change = track.timing.pieces().iter().map(|piece| piece.start).find(|&start| start > time);
    let stop = hole_end.into_iter().chain(change).min();
    stop.map_or(samples.end, |stop| track.timing.count_before(stop).clamp(samples.start + 1, samples.end))
}

/// Fails if the samples pass full scale and `coding` would clip them. That is soon found, and spares writing the rest.
pub(super) fn ensure_range(
    track: &Arc<AudioTrack>,
    samples: &Range<usize>,
    coding: &AudioMethod,
    progress: Progress<'_>,
) -> Result<(), MediaError> {
    if !matches!(coding, AudioMethod::Lossless(_, Precision::Lossy)) {
        return Ok(());
    }
    let (mut decoder, second) = (SoundDecoder::<f32>::open(track)?, track.rate as usize);
    for start in samples.clone().step_by(second) {
        let mut values = Vec::new();
        decoder.read(start..samples.end.min(start + second), &mut values)?;
        if values.iter().any(|value| value.abs() > 1.0) {
            return Err(MediaError::Unfit("its sound passes full scale, which only floats can hold".to_owned()));
        }
        if !progress(0.0) {
            return Err(MediaError::Cancelled);
        }
    }
    Ok(())
}

impl Sound {
    /// Adds its track to `muxer`. The file begins at `zero` on the source's clock.
    pub fn open(
        track: &Arc<AudioTrack>,
        samples: Range<usize>,
        coding: &AudioMethod,
        source: &Stream<'_>,
        zero: Time,
        muxer: &mut Muxer,
    ) -> Result<Self, MediaError> {
        let cursor_at =
            |packet| Cursor::open(&track.packets).and_then(|mut cursor| cursor.seek(packet).map(|()| cursor));
        let mut parameters = source.parameters().clone();
        let feed = match coding {
            AudioMethod::Sliced => Feed::Sliced(cursor_at(track.packet_of(samples.start))?),
            AudioMethod::Packets(packets) => Feed::Copied(cursor_at(packets.start)?, packets.end),
            &AudioMethod::Lossless(id, precision) => {
                let setup = (id, precision);
                let encoder = open_encoder(track, setup, samples.start)?;
                let stop = next_stop(track, &samples);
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
        let ticks_per_second = track.rate_of(samples.start).cast_signed();
        muxer.add_track(parameters, ticks_per_second, Some(source))?;
        Ok(Self { track: Arc::clone(track), samples, zero, ticks_per_second, feed, last_pts: i64::MIN })
    }

    fn produce(&mut self) -> Result<Option<Packet>, MediaError> {
        let Self { track, samples, zero, ticks_per_second, feed, .. } = self;
        let pts = |sample: usize| ticks(track.timing.time_of(sample) - *zero, *ticks_per_second);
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
                Feed::Encoded(encoding) => match receive(&mut encoding.encoder.encoder)? {
                    // FLAC's final header speaks of one encoder's samples.
                    Some(packet) if packet.size() == 0 && !(encoding.is_first && encoding.stop == samples.end) => {}
                    Some(mut packet) => {
                        let rate = i64::from(encoding.encoder.encoder.rate());
                        packet.set_duration(packet.duration() * i64::from(*ticks_per_second) / rate);
                        return Ok(Some(packet));
                    }
                    None if encoding.is_drained && samples.start == samples.end => return Ok(None),
                    None if encoding.is_drained => {
                        encoding.encoder = open_encoder(track, encoding.setup, samples.start)?;
                        encoding.stop = next_stop(track, samples);
                        encoding.is_drained = false;
                        encoding.is_first = false;
                    }
                    None if samples.start == encoding.stop => {
                        encoding.encoder.encoder.send_eof()?;
                        encoding.is_drained = true;
                    }
                    None => {
                        let block = samples.start..encoding.stop.min(samples.start + encoding.encoder.block());
                        let mut values = Vec::new();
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

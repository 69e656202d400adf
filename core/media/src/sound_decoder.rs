//! Decodes a sound's samples by number.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::decoder;
use ffmpeg_next::format::Sample;
use ffmpeg_next::{Packet, frame};

use crate::cursor::Cursor;
use crate::sound_format::SoundFormat;
use crate::{AudioTrack, ChannelLayout, MediaError};

/// Codecs overlap their blocks and borrow bits from earlier ones, so the first packets after a seek decode wrongly.
const RUN_UP_PACKETS: usize = 16;

/// A number that holds a sample, with full scale at ±1. Single precision is beyond hearing, and double loses nothing.
pub trait Level: Copy + Default {
    fn from_f64(value: f64) -> Self;
}

impl Level for f32 {
    #[expect(clippy::cast_possible_truncation, reason = "that is what is asked for")]
    fn from_f64(value: f64) -> Self {
        value as Self
    }
}

impl Level for f64 {
    fn from_f64(value: f64) -> Self {
        value
    }
}

/// The samples of one packet.
#[derive(Default)]
pub struct SoundBlock<L = f32> {
    /// The numbers of its samples.
    pub samples: Range<usize>,
    /// Channel by channel within each sample, with full scale at ±1.
    pub values: Vec<L>,
    /// Whether the packet failed to decode, and silence stands in for it.
    pub is_damaged: bool,
}

/// Seeks and decodes to the sample.
pub struct SoundDecoder<L = f32> {
    track: Arc<AudioTrack>,
    cursor: Cursor,
    decoder: decoder::Opened,
    /// The block that the last read ended in.
    held: SoundBlock<L>,
}

impl<L: Level> SoundDecoder<L> {
    /// A decoder whose next block is the first.
    pub fn open(track: &Arc<AudioTrack>) -> Result<Self, MediaError> {
        let cursor = Cursor::for_decoding(&track.packets)?;
        let decoder = cursor.decoder()?;
        Ok(Self { track: Arc::clone(track), cursor, decoder, held: SoundBlock::default() })
    }

    /// The next packet's samples; `None` after the last.
    pub fn next_block(&mut self) -> Result<Option<SoundBlock<L>>, MediaError> {
        let channels = self.track.channels();
        while let Some((number, packet)) = self.cursor.read()? {
            let mut values = Vec::new();
            let is_damaged = !decode(&mut self.decoder, &packet, |frame| append(frame, self.track.layout, &mut values));
            let (samples, skipped) = self.track.samples_of(number);
            if !samples.is_empty() {
                values.drain(..values.len().min(skipped * channels));
                values.resize(samples.len() * channels, L::default());
                return Ok(Some(SoundBlock { samples, values, is_damaged }));
            }
        }
        Ok(None)
    }

    /// Appends exactly those samples to `values`; silence past the end.
    pub fn read(&mut self, wanted: Range<usize>, values: &mut Vec<L>) -> Result<(), MediaError> {
        let channels = self.track.channels();
        let end = values.len() + wanted.len() * channels;
        let run_up = self.track.packet_of(wanted.start).saturating_sub(RUN_UP_PACKETS);
        if wanted.start < self.held.samples.start || run_up > self.cursor.position() {
            self.held = SoundBlock::default();
            self.decoder.flush();
            self.cursor.seek(run_up)?;
        }
        loop {
            let held = &self.held;
            let (from, to) = (wanted.start.max(held.samples.start), wanted.end.min(held.samples.end));
            if from < to {
                values.extend_from_slice(
                    &held.values[(from - held.samples.start) * channels..(to - held.samples.start) * channels],
                );
            }
            if held.samples.end >= wanted.end {
                break;
            }
            let Some(block) = self.next_block()? else { break };
            self.held = block;
        }
        values.resize(end, L::default());
        Ok(())
    }
}

/// Gives `each` the frames of one packet, and says whether it decoded without an error.
pub(crate) fn decode(decoder: &mut decoder::Opened, packet: &Packet, mut each: impl FnMut(&frame::Audio)) -> bool {
    // An empty packet would mean the end of the stream.
    let mut is_sound = packet.size() == 0 || decoder.send_packet(packet).is_ok();
    let mut frame = frame::Audio::empty();
    while decoder.receive_frame(&mut frame).is_ok() {
        is_sound &= !frame.has_decode_errors();
        each(&frame);
    }
    is_sound
}

fn append<L: Level>(frame: &frame::Audio, layout: ChannelLayout, values: &mut Vec<L>) {
    match frame.format() {
        Sample::U8(_) => interleave(frame, layout, values, |[byte]| (f64::from(byte) - 128.0) / 128.0),
        Sample::I16(_) => interleave(frame, layout, values, |bytes| f64::from(i16::from_ne_bytes(bytes)) / 32_768.0),
        Sample::I32(_) => {
            interleave(frame, layout, values, |bytes| f64::from(i32::from_ne_bytes(bytes)) / 2_f64.powi(31))
        }
        Sample::I64(_) => interleave(frame, layout, values, |bytes| i64::from_ne_bytes(bytes) as f64 / 2_f64.powi(63)),
        Sample::F32(_) => interleave(frame, layout, values, |bytes| f32::from_ne_bytes(bytes).into()),
        Sample::F64(_) => interleave(frame, layout, values, f64::from_ne_bytes),
        Sample::None => {}
    }
}

/// A broadcast may change its channels midway, so each goes to its speaker's place in the track's `layout`.
fn interleave<L: Level, const BYTES: usize>(
    frame: &frame::Audio,
    layout: ChannelLayout,
    values: &mut Vec<L>,
    value: impl Fn([u8; BYTES]) -> f64,
) {
    let own = SoundFormat::of(frame).layout;
    let start = values.len();
    let present = own.count;
    let channels = layout.count;
    values.resize(start + frame.samples() * channels, L::default());
    for (place, channel) in layout.sources_in(own).into_iter().enumerate() {
        let Some(channel) = channel else { continue };
        let (plane, first, step) = if frame.is_planar() { (channel, 0, 1) } else { (0, channel, present) };
        let source = frame.data(plane).as_chunks().0.iter().skip(first).step_by(step);
        for (slot, &bytes) in values[start..].iter_mut().skip(place).step_by(channels).zip(source) {
            *slot = L::from_f64(Some(value(bytes)).filter(|value| value.is_finite()).unwrap_or(0.0));
        }
    }
}

//! How many samples each packet of a sound holds, without its priming and padding.
//!
//! A packet's declared duration cannot tell: MP4 stretches it over a hole, and Matroska rounds it.

use std::sync::Arc;

use ffmpeg_next::codec::packet::side_data::Type;
use ffmpeg_next::codec::{Id, Parameters, decoder};
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::audio_track::{AudioTrack, Block};
use super::{Timed, Track, time_from_ticks};
use crate::cursor::Packets;
use crate::{MediaError, container, sound_decoder};

enum Counter {
    /// FFmpeg knows from the parameters and the packet's size.
    Declared(Parameters),
    Opus,
    /// Blocks vary in length, and only the decoder knows.
    Decoding(decoder::Opened),
}

impl Counter {
    fn count(&mut self, packet: &Packet) -> usize {
        match self {
            Self::Declared(parameters) => declared_samples(parameters, packet.size()),
            Self::Opus => opus_samples(packet.data().unwrap_or_default()),
            Self::Decoding(decoder) => {
                let mut samples = 0;
                sound_decoder::decode(decoder, packet, |frame| samples += frame.samples());
                samples
            }
        }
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

pub(super) struct AudioScan {
    codec: Id,
    time_base: Rational,
    rate: u32,
    channels: usize,
    counter: Counter,
    header: Vec<u8>,
    /// Priming that is still to be left out.
    to_skip: usize,
    /// For each packet, the samples left out at its start and those kept.
    samples: Vec<(usize, usize)>,
}

impl AudioScan {
    pub fn begin(input: &Input, stream: &Stream<'_>) -> Result<Self, MediaError> {
        let (declared, codec) = (container::parameters(stream), stream.parameters().id());
        let rate = u32::try_from(declared.sample_rate).unwrap_or(0);
        let channels = usize::try_from(declared.ch_layout.nb_channels).unwrap_or(0);
        if rate == 0 || channels == 0 {
            return Err(MediaError::NoFrames);
        }
        let mut parameters = stream.parameters().clone();
        let has_fixed_blocks =
            codec.name().starts_with("pcm_") || matches!(codec, Id::AAC | Id::MP2 | Id::MP3 | Id::AC3);
        // AVI and WAV pack several compressed blocks into a packet, or split one.
        let has_own_packets = codec.name().starts_with("pcm_") || !matches!(input.format().name(), "avi" | "wav");
        let counter = if codec == Id::OPUS {
            Counter::Opus
        } else if has_fixed_blocks && has_own_packets && declared_samples(&mut parameters, 4096) > 0 {
            Counter::Declared(parameters)
        } else {
            Counter::Decoding(container::decoder(stream.parameters())?)
        };
        let to_skip = usize::try_from(declared.initial_padding).unwrap_or(0);
        Ok(Self {
            codec,
            time_base: stream.time_base(),
            rate,
            channels,
            counter,
            header: container::extradata(declared).to_vec(),
            to_skip,
            samples: Vec::new(),
        })
    }

    pub fn take(&mut self, packet: &Packet) {
        let mut padding = 0;
        if let Some(side) = packet.side_data().find(|side| side.kind() == Type::SkipSamples)
            && let [start, end, ..] = side.data().as_chunks().0
        {
            self.to_skip = Some(u32::from_le_bytes(*start) as usize).filter(|&skip| skip > 0).unwrap_or(self.to_skip);
            padding = u32::from_le_bytes(*end) as usize;
        }
        let is_edited_out = container::is_edited_out(packet);
        let total = self.counter.count(packet);
        self.add(total, is_edited_out, padding);
    }

    /// Whether a packet's size tells its samples.
    pub fn needs_no_data(&self) -> bool {
        matches!(self.counter, Counter::Declared(_)) && self.codec == Id::AAC
    }

    pub fn take_unread(&mut self, bytes: usize) {
        if let Counter::Declared(parameters) = &mut self.counter {
            let total = declared_samples(parameters, bytes);
            self.add(total, false, 0);
        }
    }

    fn add(&mut self, total: usize, is_edited_out: bool, padding: usize) {
        let skipped = if is_edited_out { total } else { total.min(self.to_skip) };
        self.to_skip = self.to_skip.saturating_sub(skipped);
        self.samples.push((skipped, (total - skipped).saturating_sub(padding)));
    }

    pub fn times(&self, packets: Arc<Packets>) -> Timed {
        let length = |samples| Delta::SECOND.scaled(samples, self.rate as usize);
        let (mut shown, mut decoded) = (Vec::new(), Vec::new());
        // Packets without a time count on from the last that had one.
        let (mut anchor, mut since_anchor) = (Time::ZERO, 0);
        for (entry, &(skipped, kept)) in packets.entries.iter().zip(&self.samples) {
            if let Some(ticks) = entry.pts().or(entry.dts()) {
                (anchor, since_anchor) = (time_from_ticks(ticks, self.time_base), 0);
            }
            let start = anchor + length(since_anchor + skipped);
            // Priming and its timestamp are rounded apart, and may fail to cancel by a nanosecond.
            let start = if skipped > 0 && start.since_zero().abs() <= Delta::NANOSECOND { Time::ZERO } else { start };
            since_anchor += skipped + kept;
            shown.push((kept > 0).then(|| Span::new(start, start + length(kept))));
            decoded.push(start);
        }
        Timed { tick: time_from_ticks(1, self.time_base).since_zero(), packets, shown, decoded }
    }

    pub fn finish(self, Timed { packets, shown, tick, .. }: Timed) -> (Track, Option<Finding>) {
        let block =
            |(span, &(skipped, kept)): (&Option<Span>, _)| Block { start: span.map(|span| span.start), skipped, kept };
        let blocks = shown.iter().zip(&self.samples).map(block);
        let (mut track, drift) = AudioTrack::new((self.rate, self.channels, self.codec.name()), packets, blocks, tick);
        track.header = self.header;
        let finding = drift.map(|drift| {
            let way = if drift.amount > Delta::ZERO { "fall behind" } else { "run ahead of" };
            let message = format!(
                "The samples {way} their timestamps by {} ({:.0} ppm); the timestamps are followed",
                drift.amount.abs(),
                drift.ppm.abs()
            );
            Finding::new(FindingKind::Drift, message).at(track.timing.span())
        });
        (Track::Audio(Arc::new(track)), finding)
    }
}

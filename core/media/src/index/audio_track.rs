//! A sound's samples: when each is heard, and which packet holds it.

use hyperframes_store::Column;
use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::inspect::{self, Drift, SoundPacket};
use hyperframes_model::{Delta, Time, Timing};

use crate::cursor::Packets;
use crate::entry::Entry;
use crate::sound_format::Precision;
use crate::{ChannelLayout, CodecParams, MediaError, PacketSource};

/// An indexed sound track.
#[derive(Debug)]
pub struct AudioTrack {
    pub timing: Arc<Timing>,
    /// Samples a second, at its start.
    pub rate: u32,
    /// It has a place for every channel that the track ever has.
    pub layout: ChannelLayout,
    pub codec: &'static str,
    pub(crate) precision: Precision,
    pub(crate) packets: Arc<Packets>,
    /// The number of each packet's first sample, and then the number of samples.
    first_samples: Column<usize>,
    /// The packets that begin with priming, and how many samples of it.
    priming: Vec<(usize, usize)>,
    tick: Delta,
    /// The codec's own, such as the code books of Vorbis.
    pub(super) header: Vec<u8>,
}

/// The samples of one packet.
pub(super) struct Block {
    /// `None` if none of them is heard.
    pub start: Option<Time>,
    pub skipped: usize,
    pub kept: usize,
    pub rate: u32,
}

impl AudioTrack {
    pub(super) fn new(
        layout: ChannelLayout,
        codec: &'static str,
        precision: Precision,
        packets: Arc<Packets>,
        blocks: impl Iterator<Item = Block>,
        tick: Delta,
    ) -> (Self, Option<Drift>) {
        let mut stretches: Vec<(u32, Vec<SoundPacket>)> = Vec::new();
        let (mut first_samples, mut priming) = (Column::from_iter([0]), Vec::new());
        let mut heard_samples = 0;
        for (packet, Block { start, skipped, kept, rate }) in blocks.enumerate() {
            if let Some(time) = start {
                let heard = SoundPacket { time, samples: kept };
                match stretches.last_mut() {
                    Some((last_rate, packets)) if *last_rate == rate => packets.push(heard),
                    _ => stretches.push((rate, vec![heard])),
                }
            }
            heard_samples += start.map_or(0, |_| kept);
            first_samples.push(heard_samples);
            if skipped > 0 {
                priming.push((packet, skipped));
            }
        }
        let rate = stretches.first().map_or(1, |(rate, _)| *rate);
        let (timing, drift) = inspect::sampled_at_rates(&stretches, tick);
        let timing = Arc::new(timing);
        (
            Self { timing, rate, layout, codec, precision, packets, first_samples, priming, tick, header: Vec::new() },
            drift,
        )
    }

    pub fn channels(&self) -> usize {
        self.layout.count
    }

    /// The rate of the stretch that a sample is in.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "the period came from such a rate")]
    pub fn rate_of(&self, sample: usize) -> u32 {
        let (pieces, time) = (self.timing.pieces(), self.timing.time_of(sample));
        let piece = pieces.get(pieces.partition_point(|piece| piece.start <= time).saturating_sub(1));
        piece.map_or(self.rate, |piece| (1e9 / piece.period_ns).round() as u32)
    }

    /// Sound that is no track of a file: for each block its time and its size in bytes.
    pub fn supplied(
        supply: Arc<dyn PacketSource>,
        coding: CodecParams,
        blocks: &[(Time, u32)],
    ) -> Result<Self, MediaError> {
        let (rate, channels) = coding.sound().ok_or(MediaError::NoFrames)?;
        let samples = |size: u32| size as usize / (2 * channels);
        if blocks.iter().all(|block| samples(block.1) == 0) {
            return Err(MediaError::NoFrames);
        }
        let entry = |&(time, size): &(Time, u32)| Entry::supplied(time, size, true);
        let packets = Packets::supplied(supply, coding, blocks.iter().map(entry).collect());
        let block = |&(time, size): &(Time, u32)| Block {
            start: (samples(size) > 0).then_some(time),
            skipped: 0,
            kept: samples(size),
            rate,
        };
        let layout = ChannelLayout::numbered(channels);
        Ok(Self::new(layout, coding.name(), Precision::Bits16, packets, blocks.iter().map(block), Delta::NANOSECOND).0)
    }

    /// Whether one decoder can go from this track on to `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        // FLAC's header has a checksum of its samples, and its frames describe themselves.
        let has_same_header = self.header == other.header || self.codec == "flac";
        (self.rate, self.layout, self.codec) == (other.rate, other.layout, other.codec) && has_same_header
    }

    /// Tracks that are alike, each moved by its offset; at least one.
    pub fn joined(parts: &[(&Self, Delta)]) -> Self {
        let blocks = parts.iter().flat_map(|&(part, offset)| {
            (0..part.packets.entries.len()).map(move |packet| {
                let (samples, skipped) = part.samples_of(packet);
                let start = (!samples.is_empty()).then(|| part.timing.time_of(samples.start) + offset);
                Block { start, skipped, kept: samples.len(), rate: part.rate_of(samples.start) }
            })
        });
        let first = parts[0].0;
        let packets = Packets::joined(parts.iter().map(|(part, _)| &part.packets));
        let precision = parts.iter().map(|(part, _)| part.precision).fold(first.precision, Precision::max);
        Self {
            header: first.header.clone(),
            ..Self::new(first.layout, first.codec, precision, packets, blocks, first.tick).0
        }
    }

    /// The same track with each packet later by what `shift_at` gives for its middle. The shifts must not fall.
    #[must_use]
    pub fn moved(&self, shift_at: impl Fn(Time) -> Delta) -> Self {
        let blocks = (0..self.packets.entries.len()).map(|packet| {
            let (samples, skipped) = self.samples_of(packet);
            let shift = shift_at(self.timing.time_of(samples.start.midpoint(samples.end)));
            let start = (!samples.is_empty()).then(|| self.timing.time_of(samples.start) + shift);
            Block { start, skipped, kept: samples.len(), rate: self.rate_of(samples.start) }
        });
        let (track, _) =
            Self::new(self.layout, self.codec, self.precision, Arc::clone(&self.packets), blocks, self.tick);
        Self { header: self.header.clone(), ..track }
    }

    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.packets.number
    }

    /// The numbers of a packet's samples, and how many that it decodes to come before them.
    pub fn samples_of(&self, packet: usize) -> (Range<usize>, usize) {
        let priming =
            self.priming.binary_search_by_key(&packet, |&(packet, _)| packet).map_or(0, |found| self.priming[found].1);
        (self.first_samples.at(packet)..self.first_samples.at(packet + 1), priming)
    }

    /// For each packet that is heard, the number of its first sample and about where it ends in its file.
    pub fn packet_ends(&self) -> impl Iterator<Item = (usize, u64)> {
        let heard = (0..self.packets.entries.len()).map(|packet| (packet, self.samples_of(packet).0));
        heard
            .filter(|(_, samples)| !samples.is_empty())
            .map(|(packet, samples)| (samples.start, self.packets.end_of(packet)))
    }

    /// The number of the packet that holds a sample.
    pub fn packet_of(&self, sample: usize) -> usize {
        self.first_samples.partition_point(|&first| first <= sample) - 1
    }
}

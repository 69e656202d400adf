//! A sound's samples: when each is heard, and which packet holds it.

use std::ops::Range;
use std::sync::Arc;

use hyperframes_model::inspect::{self, Drift, SoundPacket};
use hyperframes_model::{Delta, Time, Timing};

use crate::cursor::{Entry, Origin, Packets};
use crate::{Coding, MediaError, Supply};

/// An indexed sound track.
#[derive(Debug)]
pub struct AudioTrack {
    pub timing: Arc<Timing>,
    /// Samples a second.
    pub rate: u32,
    pub channels: usize,
    pub codec: &'static str,
    pub(crate) packets: Arc<Packets>,
    /// The number of each packet's first sample, and then the number of samples.
    first_samples: Vec<usize>,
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
}

impl AudioTrack {
    pub(super) fn new(
        (rate, channels, codec): (u32, usize, &'static str),
        packets: Arc<Packets>,
        blocks: impl Iterator<Item = Block>,
        tick: Delta,
    ) -> (Self, Option<Drift>) {
        let (mut heard, mut first_samples, mut priming) = (Vec::new(), vec![0], Vec::new());
        for (packet, Block { start, skipped, kept }) in blocks.enumerate() {
            heard.extend(start.map(|time| SoundPacket { time, samples: kept }));
            first_samples.push(first_samples[packet] + start.map_or(0, |_| kept));
            priming.extend((skipped > 0).then_some((packet, skipped)));
        }
        let (timing, drift) = inspect::sampled(&heard, rate, tick);
        (
            Self {
                timing: Arc::new(timing),
                rate,
                channels,
                codec,
                packets,
                first_samples,
                priming,
                tick,
                header: Vec::new(),
            },
            drift,
        )
    }

    /// Sound that is no track of a file: for each block its time and its size in bytes.
    pub fn supplied(supply: Arc<dyn Supply>, coding: Coding, blocks: &[(Time, u32)]) -> Result<Self, MediaError> {
        let (rate, channels) = coding.sound().ok_or(MediaError::NoFrames)?;
        let samples = |size: u32| size as usize / (2 * channels);
        if blocks.iter().all(|block| samples(block.1) == 0) {
            return Err(MediaError::NoFrames);
        }
        let entry = |&(time, size): &(Time, u32)| Entry::supplied(time, size, true);
        let packets =
            Packets { origin: Origin::Supplied(supply, coding), track: 0, entries: blocks.iter().map(entry).collect() };
        let block = |&(time, size): &(Time, u32)| Block {
            start: (samples(size) > 0).then_some(time),
            skipped: 0,
            kept: samples(size),
        };
        Ok(Self::new((rate, channels, coding.name()), Arc::new(packets), blocks.iter().map(block), Delta::NANOSECOND).0)
    }

    /// Whether one decoder can go from this track on to `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.rate, self.channels, self.codec) == (other.rate, other.channels, other.codec)
// FLAC's has a checksum of its samples, and its frames describe themselves.
&& (self.header == other.header || self.codec == "flac")
    }

    /// Tracks that are alike, each moved by its offset; at least one.
    pub fn joined(parts: &[(&Self, Delta)]) -> Self {
        let blocks = parts.iter().flat_map(|&(part, offset)| {
            (0..part.packets.entries.len()).map(move |packet| {
                let (samples, skipped) = part.samples_of(packet);
                let start = (!samples.is_empty()).then(|| part.timing.time_of(samples.start) + offset);
                Block { start, skipped, kept: samples.len() }
            })
        });
        let (first, packets) = (parts[0].0, Packets::joined(parts.iter().map(|(part, _)| &part.packets)));
        Self {
            header: first.header.clone(),
            ..Self::new((first.rate, first.channels, first.codec), packets, blocks, first.tick).0
        }
    }

    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.packets.track
    }

    /// The numbers of a packet's samples, and how many that it decodes to come before them.
    pub fn samples_of(&self, packet: usize) -> (Range<usize>, usize) {
        let priming =
            self.priming.binary_search_by_key(&packet, |&(packet, _)| packet).map_or(0, |found| self.priming[found].1);
        (self.first_samples[packet]..self.first_samples[packet + 1], priming)
    }

    /// The number of the packet that holds a sample.
    pub fn packet_of(&self, sample: usize) -> usize {
        self.first_samples.partition_point(|&first| first <= sample) - 1
    }
}

//! When each packet of a sound is heard, without its priming and padding.

use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::codec::packet::side_data::Type;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational};
use hyperframes_model::inspect::SoundPacket;
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::audio_track::{AudioTrack, Block};
use super::sample_count::SampleCounter;
use super::{Timed, Track, format_changes, time_from_ticks};
use crate::cursor::Packets;
use crate::entry::Entry;
use crate::sound_format::{ChannelLayout, Precision, SoundFormat};
use crate::{MediaError, container};

/// These have no timestamps. FFmpeg counts its own at the rate that the file begins with.
const RAW_CONTAINERS: &[&str] = &["aac", "ac3", "eac3", "flac", "loas", "mp3"];
/// No video's reordering delays its sound longer.
const LONGEST_LEAD: Delta = Delta::millis(250);

pub(super) struct AudioScan {
    codec: Id,
    precision: Precision,
    time_base: Rational,
    is_raw: bool,
    is_mp4: bool,
    counter: SampleCounter,
    header: Vec<u8>,
    /// Priming that is still to be left out.
    to_skip: usize,
    /// For each packet, the samples left out at its start and those kept.
    samples: Vec<(usize, usize)>,
    /// The format of the first packet and of each that changes it, with the packet's number.
    formats: Vec<(usize, SoundFormat)>,
}

impl AudioScan {
    pub fn begin(input: &Input, stream: &Stream<'_>) -> Result<Self, MediaError> {
        let declared = container::parameters(stream);
        let format = SoundFormat {
            rate: u32::try_from(declared.sample_rate).unwrap_or(0),
            layout: ChannelLayout::of(&declared.ch_layout),
        };
        if format.rate == 0 || format.layout.count == 0 {
            return Err(MediaError::NoFrames);
        }
        Ok(Self {
            codec: stream.parameters().id(),
            precision: Precision::of(declared),
            time_base: stream.time_base(),
            is_raw: RAW_CONTAINERS.contains(&input.format().name()),
            is_mp4: input.format().name().starts_with("mov,"),
            counter: SampleCounter::new(stream.parameters().clone(), input.format().name())?,
            header: container::extradata(declared).to_vec(),
            to_skip: usize::try_from(declared.initial_padding).unwrap_or(0),
            samples: Vec::new(),
            formats: vec![(0, format)],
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
        let (total, format) = self.counter.count(packet);
        if let Some(format) = format.filter(|format| format.rate > 0) {
            self.set_format(self.samples.len(), format);
        }
        self.add(total, container::is_edited_out(packet), padding);
    }

    fn set_format(&mut self, packet: usize, format: SoundFormat) {
        // The container may describe a later part of the track than its first packet.
        self.formats.pop_if(|(first, _)| *first == packet);
        if self.formats.last().is_none_or(|(_, last)| *last != format) {
            self.formats.push((packet, format));
        }
    }

    fn format_of(&self, packet: usize) -> SoundFormat {
        self.formats[self.formats.partition_point(|(first, _)| *first <= packet) - 1].1
    }

    /// Whether a packet's size tells its samples.
    pub fn needs_no_data(&self) -> bool {
        matches!(self.counter, SampleCounter::Declared(_)) && self.codec == Id::AAC
    }

    pub fn take_unread(&mut self, bytes: usize) {
        if let Some(total) = self.counter.count_by_size(bytes) {
            self.add(total, false, 0);
        }
    }

    fn add(&mut self, total: usize, is_edited_out: bool, padding: usize) {
        let skipped = if is_edited_out { total } else { total.min(self.to_skip) };
        self.to_skip = self.to_skip.saturating_sub(skipped);
        self.samples.push((skipped, (total - skipped).saturating_sub(padding)));
    }

    pub fn append(&mut self, later: Self, overlap: usize) {
        for (packet, format) in later.formats {
            self.set_format(self.samples.len() + packet.saturating_sub(overlap), format);
        }
        self.samples.extend(&later.samples[overlap..]);
        self.counter = later.counter;
    }

    /// A packet by its own timestamp; `None` if it has none, or is not heard whole.
    pub fn sound_of(&self, packet: usize, entry: &Entry) -> Option<SoundPacket> {
        let (0, samples @ 1..) = self.samples[packet] else { return None };
        (self.formats.len() == 1)
            .then_some(SoundPacket { time: time_from_ticks(entry.pts()?, self.time_base), samples })
    }

    pub fn times(&self, packets: Arc<Packets>) -> Timed {
        let changes_rate = self.formats.iter().any(|(_, format)| format.rate != self.formats[0].1.rate);
        let (mut shown, mut decoded) = (Vec::with_capacity(self.samples.len()), Vec::with_capacity(self.samples.len()));
        // Packets without a time count on from the last that had one.
        let (mut anchor, mut since_anchor, mut rate) = (Time::ZERO, 0, self.formats[0].1.rate);
        for (packet, (entry, &(skipped, kept))) in packets.entries.iter().zip(&self.samples).enumerate() {
            if self.format_of(packet).rate != rate {
                anchor += Delta::SECOND.scaled(std::mem::take(&mut since_anchor), rate as usize);
                rate = self.format_of(packet).rate;
            }
            // A packet without a position shares one of the container's, so FFmpeg has worked out its time.
            let is_miscounted = changes_rate && packet > 0 && (self.is_raw || entry.position < 0);
            if let Some(ticks) = entry.pts().or(entry.dts()).filter(|_| !is_miscounted) {
                anchor = time_from_ticks(ticks, self.time_base);
                since_anchor = 0;
            }
            let length = |samples| Delta::SECOND.scaled(samples, rate as usize);
            let start = anchor + length(since_anchor + skipped);
            // Priming and its timestamp are rounded apart, and may fail to cancel by a nanosecond.
            let start = if skipped > 0 && start.since_zero().abs() <= Delta::NANOSECOND { Time::ZERO } else { start };
            since_anchor += skipped + kept;
            shown.push((kept > 0).then(|| Span::new(start, start + length(kept))));
            decoded.push(start);
        }
        // An MP4 without an edit list begins each track at zero, so its writer stretches the first packet of a later one.
        if let [Some(first), Some(second), ..] = &mut shown[..]
            && self.is_mp4
            && (first.length().scaled(1, 2)..LONGEST_LEAD).contains(&(second.start - first.end))
        {
            *first = Span::new(second.start - first.length(), second.start);
            decoded[0] = first.start;
        }
        Timed { tick: time_from_ticks(1, self.time_base).since_zero(), packets, shown, decoded }
    }

    pub fn finish(&self, Timed { packets, shown, tick, .. }: Timed) -> (Track, Vec<Finding>) {
        let blocks = shown.iter().zip(&self.samples).enumerate().map(|(packet, (span, &(skipped, kept)))| Block {
            start: span.map(|span| span.start),
            skipped,
            kept,
            rate: self.format_of(packet).rate,
        });
        let layout = self.formats.iter().fold(self.formats[0].1.layout, |all, (_, format)| all.union(format.layout));
        let (mut track, drift) = AudioTrack::new(layout, self.codec.name(), self.precision, packets, blocks, tick);
        track.header.clone_from(&self.header);

        let heard_from = |packet: usize| track.timing.time_of(track.samples_of(packet).0.start);
        let formats: Vec<_> = self.formats.iter().map(|(packet, format)| (heard_from(*packet), format)).collect();
        let mut findings = format_changes("The sound changes", &formats);
        if let Some(drift) = drift {
            let way = if drift.amount > Delta::ZERO { "fall behind" } else { "run ahead of" };
            let message = format!(
                "The samples {way} their timestamps by {} ({:.0} ppm); the timestamps are followed",
                drift.amount.abs(),
                drift.ppm.abs()
            );
            findings.push(Finding::new(FindingKind::Drift, message).at(track.timing.span()));
        }
        (Track::Audio(Arc::new(track)), findings)
    }
}

//! A video's frames: when each is shown, and where decoding can begin.

use std::sync::Arc;

use ffmpeg_next::codec::Id;
use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::{Delta, Time, Timing};

use crate::cursor::Packets;
use crate::entry::Entry;
use crate::geometry::Geometry;
use crate::pixels::Contents;
use crate::video_decoder::PacketDecoder;
use crate::{CodecParams, MediaError, PacketSource, Size};

const NO_FRAME: u32 = u32::MAX;

/// A packet at which decoding can begin.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SeekPoint {
    pub packet: usize,
    /// The first frame that comes out whole from there.
    pub first_frame: usize,
}

/// An indexed picture track.
#[derive(Debug)]
pub struct VideoTrack {
    pub timing: Arc<Timing>,
    /// As displayed: upright, with square pixels.
    pub size: Size,
    pub codec: &'static str,
    pub(crate) packets: Arc<Packets>,
    /// Rising in both packet and frame, and never empty.
    pub(crate) seek_points: Vec<SeekPoint>,
    /// Whether every packet has a timestamp.
    pub(crate) has_own_times: bool,
    frame_of_packet: Vec<u32>,
    /// In H.264, the packets from which it can be copied behind other pictures.
    pub(crate) idr_packets: Vec<usize>,
    format: VideoFormat,
    /// The resolution of its times, if a container gave them.
    tick: Option<Delta>,
}

/// What stays the same when a track's frames are given other times.
#[derive(Clone, Debug)]
pub(super) struct VideoFormat {
    pub size: Size,
    pub codec: Id,
    pub contents: Contents,
    pub geometry: Geometry,
    /// The codec's own, such as parameter sets.
    pub header: Vec<u8>,
    pub period: Option<Delta>,
    /// Whether a frame may be two packets, one for each field.
    pub may_split_fields: bool,
}

impl VideoTrack {
    /// `shown` has a time for each packet that is a frame, and at least one is.
    pub(super) fn new(
        format: VideoFormat,
        packets: Arc<Packets>,
        shown: &[Option<Time>],
        tick: Option<Delta>,
        idr_packets: Vec<usize>,
        sequence: Option<&[i64]>,
    ) -> Self {
        let mut frames: Vec<(Time, usize)> =
            shown.iter().enumerate().filter_map(|(packet, time)| Some(((*time)?, packet))).collect();
        // They are nearly in order, which the stable sort makes use of.
        frames.sort();
        let mut frame_of_packet = vec![NO_FRAME; shown.len()];
        for (&(_, packet), frame) in frames.iter().zip(0..) {
            frame_of_packet[packet] = frame;
        }
        let is_key: Vec<bool> = packets.entries.iter().map(|entry| entry.is_key).collect();
        let keyframes: Vec<usize> = (0..frames.len()).filter(|&frame| is_key[frames[frame].1]).collect();

        // The first frames may hang on a keyframe that an edit list hides.
        let first_packet = frames.iter().map(|&(_, packet)| packet).min().unwrap_or(0);
        let mut keys_before = (0..=first_packet).rev().filter(|&packet| is_key[packet]);
        let first_pts = packets.entries.at(frames[0].1).pts;
        let start = keys_before.find(|&packet| packets.entries.at(packet).pts <= first_pts).unwrap_or(0);
        let mut seek_points = vec![SeekPoint { packet: start, first_frame: 0 }];
        for &frame in &keyframes {
            if seek_points.last().is_some_and(|last| last.packet < frames[frame].1 && last.first_frame < frame) {
                seek_points.push(SeekPoint { packet: frames[frame].1, first_frame: frame });
            }
        }

        let mut hints = Hints::default();
        hints.tick = tick;
        hints.period = format.period;
        hints.sequence = sequence;
        let timing =
            inspect::stamped(frames.into_iter().map(|(time, _)| time).collect(), &hints).with_keyframes(keyframes);
        let has_own_times = packets.entries.iter().all(|entry| entry.pts().is_some());
        Self {
            timing: Arc::new(timing),
            size: format.size,
            codec: format.codec.name(),
            has_own_times,
            packets,
            seek_points,
            frame_of_packet,
            idr_packets,
            format,
            tick,
        }
    }

    /// Pictures that are no track of a file: for each its time, its size in bytes and whether it is a keyframe.
    /// `sequence` is their publisher's count of them, in order of time.
    pub fn supplied(
        supply: Arc<dyn PacketSource>,
        coding: CodecParams,
        frames: &[(Time, u32, bool)],
        sequence: Option<&[i64]>,
    ) -> Result<Self, MediaError> {
        let entry = |&(time, size, is_key): &(Time, u32, bool)| Entry::supplied(time, size, is_key);
        let mut entries: Vec<Entry> = frames.iter().map(entry).collect();
        // Before the first keyframe, VP9 would make pictures of whatever it had decoded last.
        entries.iter_mut().take_while(|entry| !entry.is_key).for_each(|entry| entry.size = 0);
        let packets = Packets::supplied(supply, coding, entries.into_iter().collect());
        let mut decoder = PacketDecoder::open(&packets)?;
        let first =
            decoder.picture_at(frames.iter().position(|frame| frame.2).unwrap_or(0))?.ok_or(MediaError::NoFrames)?;
        let size = Size { width: first.width() as usize, height: first.height() as usize };
        let format = VideoFormat {
            size,
            codec: coding.parameters().id(),
            contents: Contents::of(first.format()),
            geometry: Geometry::as_stored(),
            header: Vec::new(),
            period: None,
            may_split_fields: false,
        };
        let shown: Vec<_> = frames.iter().map(|frame| Some(frame.0)).collect();
        Ok(Self::new(format, packets, &shown, None, Vec::new(), sequence))
    }

    fn shown(&self, time_of: impl Fn(usize) -> Option<Time>) -> impl Iterator<Item = Option<Time>> {
        (0..self.packets.entries.len()).map(move |packet| time_of(self.frame_of(packet)?))
    }

    /// The frames from `first` on, one for each of `times`, which rise; at least one.
    #[must_use]
    pub fn retimed(&self, first: usize, times: &[Time]) -> Self {
        let shown: Vec<_> = self.shown(|frame| times.get(frame.checked_sub(first)?).copied()).collect();
        Self::new(self.format.clone(), Arc::clone(&self.packets), &shown, None, self.idr_packets.clone(), None)
    }

    /// Whether one decoder can go from this track on to `other`.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.size, self.codec, self.format.geometry, &self.format.header)
            == (other.size, other.codec, other.format.geometry, &other.format.header)
    }

    /// Whether it is `earlier`, with any frames that have been recorded since.
    pub fn goes_on_from(&self, earlier: &Self) -> bool {
        self.packets.go_on_from(&earlier.packets) && self.frame_of_packet.starts_with(&earlier.frame_of_packet)
    }

    /// For each frame, about where its packet ends in its file.
    pub fn frame_ends(&self) -> Vec<u64> {
        let mut ends = vec![0; self.timing.len()];
        for packet in 0..self.frame_of_packet.len() {
            if let Some(frame) = self.frame_of(packet) {
                ends[frame] = self.packets.end_of(packet);
            }
        }
        ends
    }

    /// Tracks that are alike, each moved by its offset; at least one.
    pub fn joined(parts: &[(&Self, Delta)]) -> Self {
        let (mut shown, mut idr_packets) = (Vec::new(), Vec::new());
        for &(part, offset) in parts {
            idr_packets.extend(part.idr_packets.iter().map(|packet| packet + shown.len()));
            shown.extend(part.shown(|frame| Some(part.timing.time_of(frame) + offset)));
        }
        let first = parts[0].0;
        let packets = Packets::joined(parts.iter().map(|(part, _)| &part.packets));
        Self::new(first.format.clone(), packets, &shown, first.tick, idr_packets, None)
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.format.geometry
    }

    pub(crate) fn codec_id(&self) -> Id {
        self.format.codec
    }

    pub(crate) fn may_split_fields(&self) -> bool {
        self.format.may_split_fields
    }

    pub(crate) fn contents(&self) -> Contents {
        self.format.contents
    }

    /// How many bits its values have, if they are measurements such as depth: grey, and over 8 bits.
    pub fn measured_bits(&self) -> Option<i32> {
        self.format.contents.is_measured().then_some(self.format.contents.bits)
    }

    pub(crate) fn header(&self) -> &[u8] {
        &self.format.header
    }

    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.packets.number
    }

    /// The mean size of a frame in the file.
    pub fn frame_bytes(&self) -> usize {
        self.packets.entries.iter().map(|entry| entry.size as usize).sum::<usize>() / self.timing.len().max(1)
    }

    pub(crate) fn frame_of(&self, packet: usize) -> Option<usize> {
        self.frame_of_packet.get(packet).filter(|&&frame| frame != NO_FRAME).map(|&frame| frame as usize)
    }

    /// The numbers of the packets that hold some frames.
    pub fn packets_of(&self, frames: &std::ops::Range<usize>) -> Vec<usize> {
        (0..self.frame_of_packet.len())
            .filter(|&packet| self.frame_of(packet).is_some_and(|frame| frames.contains(&frame)))
            .collect()
    }

    pub(crate) fn seek_point_before(&self, frame: usize) -> usize {
        self.seek_points.partition_point(|point| point.first_frame <= frame).saturating_sub(1)
    }
}

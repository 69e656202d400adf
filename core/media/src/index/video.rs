//! Which of a video's packets are frames, and in what order they are shown.

use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::packet::Ref;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time, Timing};

use super::{MOST_PIXELS, Progress, Timed, Track, time_from_ticks};
use crate::cursor::{Entry, Packets};
use crate::h264::Framing;
use crate::orientation::Orientation;
use crate::tone::HdrCurve;
use crate::video_decoder::PacketDecoder;
use crate::{MediaError, Size, container};

/// Enough pictures to pass the deepest reordering that codecs allow.
const PROBED_PICTURES: usize = 18;
/// FFmpeg's own assumption for a stream that declares no rate.
const FALLBACK_PERIOD: Delta = Delta::millis(40);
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
    pub(crate) orientation: Orientation,
    /// Rising in both packet and frame, and never empty.
    pub(crate) seek_points: Vec<SeekPoint>,
    /// Whether every packet has a timestamp.
    pub(crate) has_own_times: bool,
    frame_of_packet: Vec<u32>,
    /// In H.264, the packets from which it can be copied behind other pictures.
    pub(crate) idr_packets: Vec<usize>,
}

impl VideoTrack {
    /// The track's number in its file.
    pub fn number(&self) -> usize {
        self.packets.track
    }

    /// The mean size of a frame in the file.
    pub fn frame_bytes(&self) -> usize {
        self.packets.entries.iter().map(|entry| entry.size as usize).sum::<usize>() / self.timing.len().max(1)
    }

    pub(crate) fn frame_of(&self, packet: usize) -> Option<usize> {
        self.frame_of_packet.get(packet).filter(|&&frame| frame != NO_FRAME).map(|&frame| frame as usize)
    }

    pub(crate) fn seek_point_before(&self, frame: usize) -> usize {
        self.seek_points.partition_point(|point| point.first_frame <= frame).saturating_sub(1)
    }
}

pub(super) struct VideoScan {
    codec: Id,
    time_base: Rational,
    declared_period: Option<Delta>,
    size: Size,
    orientation: Orientation,
    is_hdr: bool,
    reorders: bool,
    may_split_fields: bool,
    /// For each packet, its duration; `None` if it is not meant to be shown.
    durations: Vec<Option<Delta>>,
    framing: Option<Framing>,
    idr_packets: Vec<usize>,
}

impl VideoScan {
    pub fn begin(stream: &Stream<'_>) -> Result<Self, MediaError> {
        use ffi::AVFieldOrder::{AV_FIELD_PROGRESSIVE, AV_FIELD_UNKNOWN};
        let declared = container::parameters(stream);
        let [width, height] = [declared.width, declared.height].map(|side| usize::try_from(side).unwrap_or(0));
        if width * height == 0 {
            return Err(MediaError::NoFrames);
        }
        // SAFETY: the stream is open. The container's ratio overrules the codec's.
        let ratios = [unsafe { (*stream.as_ptr()).sample_aspect_ratio }, declared.sample_aspect_ratio];
        let terms = ratios.map(|ratio| [ratio.num, ratio.den].map(|term| usize::try_from(term).unwrap_or(0)));
        let is_sane = |&[wide, tall]: &[usize; 2]| wide > 0 && wide <= 16 * tall && tall <= 16 * wide;
        let [wide, tall] = terms.into_iter().find(is_sane).unwrap_or([1, 1]);
        let width = ((width * wide + tall / 2) / tall).max(1);
        if width * height > MOST_PIXELS {
            return Err(MediaError::PictureTooLarge(width, height));
        }
        let rate = [stream.avg_frame_rate(), stream.rate()]
            .into_iter()
            .find(|rate| rate.numerator() > 0 && rate.denominator() > 0);
        let (codec, orientation) = (stream.parameters().id(), Orientation::of(stream));
        Ok(Self {
            codec,
            time_base: stream.time_base(),
            declared_period: rate.map(|rate| time_from_ticks(1, rate.invert()).since_zero()),
            size: orientation.turn(Size { width, height }),
            orientation,
            is_hdr: HdrCurve::of(declared.color_trc.into()).is_some(),
            reorders: declared.video_delay > 0,
            may_split_fields: codec == Id::H264
                && !matches!(declared.field_order, AV_FIELD_PROGRESSIVE | AV_FIELD_UNKNOWN),
            durations: Vec::new(),
            framing: (codec == Id::H264).then(|| Framing::of(container::extradata(declared))),
            idr_packets: Vec::new(),
        })
    }

    pub fn take(&mut self, packet: &Packet) {
        // SAFETY: the packet is alive. ffmpeg-next does not name the flag that edit lists set.
        let is_edited_out = unsafe { (*packet.as_ptr()).flags } & ffi::AV_PKT_FLAG_DISCARD != 0;
        let is_hidden = match packet.data().and_then(<[u8]>::first) {
            // VP8 stores reference pictures that are never shown as packets of their own.
            Some(header) => self.codec == Id::VP8 && header & 0x10 == 0,
            None => true,
        };
        let duration = Some(time_from_ticks(packet.duration(), self.time_base).since_zero())
            .filter(|&length| length > Delta::ZERO);
        let duration = duration.or(self.declared_period).unwrap_or(FALLBACK_PERIOD);
        if packet.is_key() && self.framing.zip(packet.data()).is_some_and(|(framing, data)| framing.is_idr(data)) {
            self.idr_packets.push(self.durations.len());
        }
        self.durations.push((!is_edited_out && !is_hidden).then_some(duration));
    }

    pub fn times(&self, packets: Arc<Packets>, last_is_cut: bool, progress: Progress<'_>) -> Result<Timed, MediaError> {
        let entries = &packets.entries;
        let first_key = entries.iter().position(|entry| entry.is_key);
        let whole = first_key.unwrap_or(0)..entries.len() - usize::from(last_is_cut);
        let mut order: Vec<usize> = whole.filter(|&packet| self.durations[packet].is_some()).collect();
        let has_times = order.iter().all(|&packet| entries[packet].pts().is_some());

        let needs_decoding = first_key.is_none()
            || if has_times {
                !self.trust_times(&packets, &mut order)?
            } else {
                self.reorders || self.may_split_fields
            };
        if needs_decoding {
            let mut is_candidate = vec![false; entries.len()];
            for &packet in &order {
                is_candidate[packet] = true;
            }
            order = shown_order(&packets, first_key.unwrap_or(0), usize::MAX, progress)?;
            order.retain(|&packet| is_candidate.get_mut(packet).is_some_and(std::mem::take));
        }

        let decoded = self.decoding_times(entries);
        let pts = |packet: usize| entries[packet].pts().map(|ticks| time_from_ticks(ticks, self.time_base));
        let mut times: Vec<Time> = if order.iter().filter(|&&packet| pts(packet).is_some()).count() * 2 > order.len() {
            let mut due = order.first().map_or(Time::ZERO, |&packet| decoded[packet]);
            let time = |&packet: &usize| {
                let time = pts(packet).unwrap_or(due);
                due = time + self.durations[packet].unwrap_or_default();
                time
            };
            order.iter().map(time).collect()
        } else {
            order.iter().map(|&packet| decoded[packet]).collect()
        };
        if needs_decoding {
            // The stamps are the right ones, but on the wrong pictures.
            times.sort_unstable();
        }
        let mut shown = vec![None; entries.len()];
        for (packet, time) in order.into_iter().zip(times) {
            shown[packet] = self.durations[packet].map(|duration| Span::new(time, time + duration));
        }
        Ok(Timed { tick: time_from_ticks(1, self.time_base).since_zero(), packets, shown, decoded })
    }

    /// Decodes the first pictures if the timestamps look odd, and says whether these tell what is shown.
    /// Takes out of `order` the leading pictures that refer to a group before the file's start.
    fn trust_times(&self, packets: &Arc<Packets>, order: &mut Vec<usize>) -> Result<bool, MediaError> {
        let pts = |packet: usize| packets.entries[packet].pts;
        let Some(first_key) = packets.entries.iter().position(|entry| entry.is_key) else { return Ok(false) };
        let is_leading = |packet: usize| packet <= first_key + PROBED_PICTURES && pts(packet) < pts(first_key);
        let in_decoding_order = self.reorders && order.is_sorted_by_key(|&packet| pts(packet));
        if !(in_decoding_order
            || self.may_split_fields
            || order.iter().take(PROBED_PICTURES).any(|&packet| is_leading(packet)))
        {
            return Ok(true);
        }
        let probed = shown_order(packets, first_key, PROBED_PICTURES, &|_| true)?;
        order.retain(|&packet| !is_leading(packet) || probed.contains(&packet));
        let last = probed.iter().map(|&packet| pts(packet)).max().unwrap_or(i64::MIN);
        let due = order.iter().take(4 * PROBED_PICTURES).filter(|&&packet| pts(packet) <= last).count();
        Ok(probed.is_sorted_by_key(|&packet| pts(packet)) && due * 2 < probed.len() * 3)
    }

    /// A stream with no timestamps at all counts on by its packets' durations.
    fn decoding_times(&self, entries: &[Entry]) -> Vec<Time> {
        let first = entries.iter().find_map(Entry::dts).or_else(|| entries.iter().find_map(Entry::pts));
        let mut due = time_from_ticks(first.unwrap_or(0), self.time_base);
        // Matroska leaves the first packets without one, and they must not pass those that follow.
        let mut is_known = first.is_none();
        let time = |(entry, duration): (&Entry, &Option<Delta>)| {
            let time = entry.dts().map_or(due, |ticks| time_from_ticks(ticks, self.time_base));
            is_known |= entry.dts().is_some();
            due = time + duration.filter(|_| is_known).unwrap_or_default();
            time
        };
        entries.iter().zip(&self.durations).map(time).collect()
    }

    pub fn finish(self, Timed { packets, shown, tick, .. }: Timed) -> (Track, Option<Finding>) {
        let mut frames: Vec<(Time, usize)> =
            shown.iter().enumerate().filter_map(|(packet, span)| Some(((*span)?.start, packet))).collect();
        frames.sort_unstable();
        let mut frame_of_packet = vec![NO_FRAME; shown.len()];
        for (&(_, packet), frame) in frames.iter().zip(0..) {
            frame_of_packet[packet] = frame;
        }
        let keyframes: Vec<usize> =
            (0..frames.len()).filter(|&frame| packets.entries[frames[frame].1].is_key).collect();

        // The first frames may hang on a keyframe that an edit list hides.
        let first_packet = frames.iter().map(|&(_, packet)| packet).min().unwrap_or(0);
        let mut keys_before = (0..=first_packet).rev().filter(|&packet| packets.entries[packet].is_key);
        let first_pts = packets.entries[frames[0].1].pts;
        let start = keys_before.find(|&packet| packets.entries[packet].pts <= first_pts).unwrap_or(0);
        let mut seek_points = vec![SeekPoint { packet: start, first_frame: 0 }];
        for &frame in &keyframes {
            if seek_points.last().is_some_and(|last| last.packet < frames[frame].1 && last.first_frame < frame) {
                seek_points.push(SeekPoint { packet: frames[frame].1, first_frame: frame });
            }
        }

        let mut hints = Hints::default();
        (hints.tick, hints.period) = (Some(tick), self.declared_period);
        let timing =
            inspect::stamped(frames.into_iter().map(|(time, _)| time).collect(), &hints).with_keyframes(keyframes);
        let track = VideoTrack {
            timing: Arc::new(timing),
            size: self.size,
            codec: self.codec.name(),
            has_own_times: packets.entries.iter().all(|entry| entry.pts().is_some()),
            packets,
            orientation: self.orientation,
            seek_points,
            frame_of_packet,
            idr_packets: self.idr_packets,
        };
        let hdr = || {
            Finding::new(
                FindingKind::ApproximateColour,
                "HDR is converted for an ordinary screen, so its colours are approximate",
            )
        };
        (Track::Video(Arc::new(track)), self.is_hdr.then(hdr))
    }
}

/// The packets that give the first `limit` pictures from `start`, in the order that they are shown.
fn shown_order(
    packets: &Arc<Packets>,
    start: usize,
    limit: usize,
    progress: Progress<'_>,
) -> Result<Vec<usize>, MediaError> {
    let mut decoder = PacketDecoder::open(packets)?;
    decoder.restart_at(start)?;
    let mut order = Vec::new();
    while order.len() < limit
        && let Some((packet, _)) = decoder.next(|_| false)?
    {
        if !progress(packet as f64 / packets.entries.len() as f64) {
            return Err(MediaError::Cancelled);
        }
        order.extend(Some(packet).filter(|&packet| packet < packets.entries.len()));
    }
    Ok(order)
}

//! Which of a video's packets are frames, and in what order they are shown.

use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::video_track::{Look, VideoTrack};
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
    header: Vec<u8>,
    idr_packets: Vec<usize>,
}

/// Upright, with square pixels.
pub(crate) fn shown_size(stream: &Stream<'_>) -> Result<Size, MediaError> {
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
    Ok(Orientation::of(stream).turn(Size { width, height }))
}

impl VideoScan {
    pub fn begin(stream: &Stream<'_>) -> Result<Self, MediaError> {
        use ffi::AVFieldOrder::{AV_FIELD_PROGRESSIVE, AV_FIELD_UNKNOWN};
        let declared = container::parameters(stream);
        let rate = [stream.avg_frame_rate(), stream.rate()]
            .into_iter()
            .find(|rate| rate.numerator() > 0 && rate.denominator() > 0);
        let (codec, orientation) = (stream.parameters().id(), Orientation::of(stream));
        Ok(Self {
            codec,
            time_base: stream.time_base(),
            declared_period: rate.map(|rate| time_from_ticks(1, rate.invert()).since_zero()),
            size: shown_size(stream)?,
            orientation,
            is_hdr: HdrCurve::of(declared.color_trc.into()).is_some(),
            reorders: declared.video_delay > 0,
            may_split_fields: codec == Id::H264
                && !matches!(declared.field_order, AV_FIELD_PROGRESSIVE | AV_FIELD_UNKNOWN),
            durations: Vec::new(),
            framing: (codec == Id::H264).then(|| Framing::of(container::extradata(declared))),
            header: container::extradata(declared).to_vec(),
            idr_packets: Vec::new(),
        })
    }

    pub fn take(&mut self, packet: &Packet) {
        let is_edited_out = container::is_edited_out(packet);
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

    /// Whether a sample table tells all. VP8 and VP9 hide pictures in their data.
    pub fn needs_no_data(&self) -> bool {
        matches!(self.codec, Id::HEVC | Id::AV1 | Id::PRORES | Id::MJPEG)
            || matches!(self.framing, Some(Framing::Lengths(_)))
    }

    /// `None` if only its data can tell what it is.
    pub fn take_unread(&mut self, file: &std::fs::File, entry: &Entry, ticks: i64) -> Option<()> {
        if let Some(framing) = self.framing.filter(|_| entry.is_key) {
            let read = |offset: usize, buffer: &mut [u8]| {
                super::sample_table::read_at(file, entry.position.unsigned_abs() + offset as u64, buffer)
            };
            framing.begins_with_idr(entry.size as usize, read).then(|| self.idr_packets.push(self.durations.len()))?;
        }
        self.durations.push(Some(time_from_ticks(ticks, self.time_base).since_zero()));
        Some(())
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
        let shown: Vec<_> = shown.iter().map(|span| span.map(|span| span.start)).collect();
        let look = Look {
            size: self.size,
            codec: self.codec.name(),
            orientation: self.orientation,
            header: self.header,
            period: self.declared_period,
        };
        let track = VideoTrack::new(look, packets, &shown, Some(tick), self.idr_packets);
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

//! Which of a video's packets are frames, and in what order they are shown.

use hyperframes_store::Column;
use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::packet::side_data;
use ffmpeg_next::{Packet, Rational, ffi};
use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::fields::FieldWatch;
use super::keyframe_headers::{SizeWatch, declares_orientation};
use super::video_track::{VideoFormat, VideoTrack};
use super::{Progress, Timed, Track, format_changes, time_from_ticks};
use crate::cursor::{Packets, Update};
use crate::entry::Entry;
use crate::geometry::Geometry;
use crate::h264::Framing;
use crate::orientation::Orientation;
use crate::pixels::{self, Contents};
use crate::tone::HdrCurve;
use crate::video_decoder::PacketDecoder;
use crate::{MediaError, Size, container};

/// Enough pictures to pass the deepest reordering that codecs allow.
const PROBED_PICTURES: usize = 18;
/// FFmpeg's own assumption for a stream that declares no rate.
const FALLBACK_RATE: i32 = 25;
/// Each possible change of size costs a decoded picture, so only this many are looked at.
const MAX_SIZE_PROBES: usize = 30;
/// A longer step back is a reset of the clock.
const LONGEST_REORDERING: Delta = Delta::SECOND;

/// Where the times of a track's pictures come from.
#[derive(Clone, Copy, PartialEq)]
enum Stamping {
    Container,
    /// AVI stores only the order of decoding. FFmpeg makes up showing times for some of its packets.
    DecodingOrder,
    /// A raw stream has no times, and FFmpeg counts them at the rate in its bitstream, or else at 25 Hz.
    Raw,
    /// A raw stream that declares no rate, with that which it is read at.
    Assumed(Rational),
}

pub(super) struct VideoScan {
    codec: Id,
    contents: Contents,
    time_base: Rational,
    stamping: Stamping,
    declared_period: Option<Delta>,
    size: Size,
    geometry: Geometry,
    is_hdr: bool,
    reorders: bool,
    /// If the track is interlaced H.264.
    fields: Option<FieldWatch>,
    /// For each packet, its duration in ticks, or zero if it has none; `None` if it is not meant to be shown.
    durations: Vec<Option<i64>>,
    framing: Option<Framing>,
    header: Vec<u8>,
    idr_packets: Vec<usize>,
    first_key: Option<usize>,
    is_turned_in_bitstream: bool,
    size_watch: Option<SizeWatch>,
    /// The keyframes at which the size may change.
    resizes: Vec<usize>,
    updates: Vec<Update>,
}

impl VideoScan {
    pub fn begin(input: &Input, stream: &Stream<'_>) -> Result<Self, MediaError> {
        use ffi::AVFieldOrder::{AV_FIELD_PROGRESSIVE, AV_FIELD_UNKNOWN};
        let declared = container::parameters(stream);
        let rate = [stream.avg_frame_rate(), stream.rate()]
            .into_iter()
            .find(|rate| rate.numerator() > 0 && rate.denominator() > 0);
        let codec = stream.parameters().id();
        let geometry = Geometry::of(stream);
        let stamping = match input.format().name() {
            "avi" => Stamping::DecodingOrder,
            // FFmpeg 5.1 does not flag these as being without timestamps.
            "h264" | "hevc" | "mjpeg" | "jpeg_pipe" | "mpjpeg" | "obu" | "av1" => Stamping::Raw,
            _ if super::is_raw_video(input) => Stamping::Raw,
            _ => Stamping::Container,
        };
        let may_split_fields =
            codec == Id::H264 && !matches!(declared.field_order, AV_FIELD_PROGRESSIVE | AV_FIELD_UNKNOWN);
        Ok(Self {
            codec,
            contents: Contents::of(pixels::declared_format(declared)),
            time_base: stream.time_base(),
            stamping,
            declared_period: rate.map(|rate| time_from_ticks(1, rate.invert()).since_zero()),
            size: geometry.declared_size(stream)?,
            geometry,
            is_hdr: HdrCurve::of(declared.color_trc.into()).is_some(),
            reorders: declared.video_delay > 0,
            fields: may_split_fields.then(|| FieldWatch::new(stream.parameters())).flatten(),
            durations: Vec::new(),
            framing: (codec == Id::H264).then(|| Framing::of(container::extradata(declared))),
            header: container::extradata(declared).to_vec(),
            idr_packets: Vec::new(),
            first_key: None,
            is_turned_in_bitstream: false,
            size_watch: SizeWatch::new(stream.parameters()),
            resizes: Vec::new(),
            updates: Vec::new(),
        })
    }

    pub fn take(&mut self, packet: &Packet) {
        let is_edited_out = container::is_edited_out(packet);
        let is_hidden = match packet.data().and_then(<[u8]>::first) {
            // VP8 stores reference pictures that are never shown as packets of their own.
            Some(header) => self.codec == Id::VP8 && header & 0x10 == 0,
            None => true,
        };
        let number = self.durations.len();
        self.durations.push((!is_edited_out && !is_hidden).then_some(packet.duration().max(0)));
        if let Some(fields) = &mut self.fields {
            fields.take(number, packet);
        }
        let mut may_resize = false;
        for side in packet.side_data().filter(|side| Update::KINDS.contains(&side.kind())) {
            may_resize |= side.kind() == side_data::Type::NewExtraData;
            self.updates.push(Update { packet: number, kind: side.kind(), data: side.data().to_vec() });
        }
        let Some(data) = packet.data().filter(|_| packet.is_key()) else { return };
        if self.framing.is_some_and(|framing| framing.is_idr(data)) {
            self.idr_packets.push(number);
        }
        if self.first_key.is_none() {
            self.first_key = Some(number);
            self.is_turned_in_bitstream = declares_orientation(self.codec, &self.header, data);
        }
        may_resize |= self.size_watch.as_mut().is_some_and(|watch| watch.sees_change(packet));
        if may_resize {
            self.resizes.push(number);
        }
    }

    /// Whether the packets so far have changed the size, the palette or the codec's header.
    pub fn has_changes(&self) -> bool {
        !self.resizes.is_empty() || !self.updates.is_empty()
    }

    /// The updates for the track's [`Packets`]. A seek back before the first new header needs the original one again.
    pub fn updates(&self) -> Vec<Update> {
        let kind = side_data::Type::NewExtraData;
        let mut updates = self.updates.clone();
        if updates.iter().any(|update| update.kind == kind) {
            updates.insert(0, Update { packet: 0, kind, data: self.header.clone() });
        }
        updates
    }

    /// When a packet is shown by its own timestamp; `None` if it is not shown, or its time must be worked out.
    pub fn stamp_of(&self, packet: usize, entry: &Entry) -> Option<Time> {
        self.durations[packet].filter(|_| self.stamping == Stamping::Container)?;
        Some(time_from_ticks(entry.pts()?, self.time_base))
    }

    pub fn append(&mut self, later: Self, overlap: usize) {
        let before = self.durations.len();
        let renumbered = |packet: &usize| Some(before + packet.checked_sub(overlap)?);
        self.idr_packets.extend(later.idr_packets.iter().filter_map(renumbered));
        self.resizes.extend(later.first_key.iter().chain(&later.resizes).filter_map(renumbered));
        let update = |update: Update| Some(Update { packet: renumbered(&update.packet)?, ..update });
        self.updates.extend(later.updates.into_iter().filter_map(update));
        self.durations.extend(&later.durations[overlap..]);
        if let Some((fields, later)) = self.fields.as_mut().zip(later.fields) {
            fields.append(later, renumbered);
        }
        self.size_watch = later.size_watch;
    }

    /// Decodes the first picture if only that tells the track's rate, size or orientation.
    /// `given_rate` times a raw stream that declares no rate.
    pub fn probe(&mut self, packets: &Arc<Packets>, given_rate: Option<f64>) -> Result<(), MediaError> {
        if self.stamping != Stamping::Raw && !self.is_turned_in_bitstream && self.resizes.is_empty() {
            return Ok(());
        }
        let mut decoder = PacketDecoder::open(packets)?;
        let Some(first) = decoder.picture_at(self.first_key.unwrap_or(0))? else { return Ok(()) };
        self.geometry.orientation = Orientation::of_frame(&first).unwrap_or(self.geometry.orientation);
        self.size = self.geometry.size_of(&first);
        if self.stamping == Stamping::Raw && decoder.declared_rate().is_none() {
            let rate = given_rate.map_or(Rational(FALLBACK_RATE, 1), Rational::from);
            self.stamping = Stamping::Assumed(rate);
            self.declared_period = Some(time_from_ticks(1, rate.invert()).since_zero());
        }
        Ok(())
    }

    /// Whether nothing in the file gives the track's rate.
    pub fn has_assumed_rate(&self) -> bool {
        matches!(self.stamping, Stamping::Assumed(_))
    }

    /// `None` if the packet is not meant to be shown.
    fn duration(&self, packet: usize) -> Option<Delta> {
        let own = Some(self.durations[packet]?).filter(|&ticks| ticks > 0 && !self.has_assumed_rate());
        let own = own.map(|ticks| time_from_ticks(ticks, self.time_base).since_zero());
        Some(own.or(self.declared_period).unwrap_or(Delta::from_ticks(1, 1, FALLBACK_RATE.into())))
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
                crate::riff::read_at(file, entry.position.unsigned_abs() + offset as u64, buffer)
            };
            framing.begins_with_idr(entry.size as usize, read).then(|| self.idr_packets.push(self.durations.len()))?;
        }
        self.durations.push(Some(ticks));
        Some(())
    }

    pub fn times(&self, packets: Arc<Packets>, last_is_cut: bool, progress: Progress<'_>) -> Result<Timed, MediaError> {
        let entries = &packets.entries;
        let first_key = entries.iter().position(|entry| entry.is_key);
        let whole = first_key.unwrap_or(0)..entries.len() - usize::from(last_is_cut);
        let is_second_field = |packet| self.fields.as_ref().is_some_and(|fields| fields.is_second_field(packet));
        let mut order: Vec<usize> =
            whole.filter(|&packet| self.durations[packet].is_some() && !is_second_field(packet)).collect();
        let stamps: Vec<i64> = entries.iter().map(|entry| entry.pts).collect();
        let ticks_of = |packet: usize| Some(stamps[packet]).filter(|&ticks| ticks != ffi::AV_NOPTS_VALUE);
        let has_times = order.iter().all(|&packet| ticks_of(packet).is_some());

        let needs_decoding = first_key.is_none()
            || if has_times {
                !self.trust_times(&packets, &mut order)?
            } else {
                self.reorders || self.fields.is_some()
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
        let pts = |packet: usize| ticks_of(packet).map(|ticks| time_from_ticks(ticks, self.time_base));
        let uses_pts = match self.stamping {
            Stamping::DecodingOrder => has_times,
            _ => order.iter().filter(|&&packet| ticks_of(packet).is_some()).count() * 2 > order.len(),
        };
        let mut times: Vec<Time> = if let Stamping::Assumed(rate) = self.stamping {
            (0..).take(order.len()).map(|frame| time_from_ticks(frame, rate.invert())).collect()
        } else if uses_pts {
            let mut due = order.first().map_or(Time::ZERO, |&packet| decoded[packet]);
            let time = |&packet: &usize| {
                let time = pts(packet).unwrap_or(due);
                due = time + self.duration(packet).unwrap_or_default();
                time
            };
            order.iter().map(time).collect()
        } else {
            order.iter().map(|&packet| decoded[packet]).collect()
        };
        if needs_decoding {
            // The stamps are the right ones, but on the wrong pictures. Those from after a reset of the clock stay after it.
            times.chunk_by_mut(|a, b| *a - *b < LONGEST_REORDERING).for_each(<[Time]>::sort_unstable);
        }
        let mut shown = vec![None; entries.len()];
        for (packet, time) in order.into_iter().zip(times) {
            let rest =
                if is_second_field(packet + 1) { self.duration(packet + 1).unwrap_or_default() } else { Delta::ZERO };
            shown[packet] = self.duration(packet).map(|duration| Span::new(time, time + duration + rest));
        }
        let tick =
            if self.has_assumed_rate() { Delta::NANOSECOND } else { time_from_ticks(1, self.time_base).since_zero() };
        Ok(Timed { packets, tick, shown, decoded })
    }

    /// Decodes the first pictures if the timestamps look odd, and says whether these tell what is shown.
    /// Takes out of `order` the leading pictures that refer to a group before the file's start.
    fn trust_times(&self, packets: &Arc<Packets>, order: &mut Vec<usize>) -> Result<bool, MediaError> {
        let pts = |packet: usize| packets.entries.at(packet).pts;
        let Some(first_key) = packets.entries.iter().position(|entry| entry.is_key) else { return Ok(false) };
        let is_leading = |packet: usize| packet <= first_key + PROBED_PICTURES && pts(packet) < pts(first_key);
        let in_decoding_order = self.reorders && order.is_sorted_by_key(|&packet| pts(packet));
        if !(in_decoding_order
            || self.fields.is_some()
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
    fn decoding_times(&self, entries: &Column<Entry>) -> Vec<Time> {
        let first =
            entries.iter().find_map(|entry| entry.dts()).or_else(|| entries.iter().find_map(|entry| entry.pts()));
        // Ticks are summed before they are rounded to nanoseconds, so that frame 120 at 30 Hz is at 4 s exactly.
        let mut due_ticks = first.unwrap_or(0);
        let mut due_beyond = Delta::ZERO;
        // Matroska leaves the first packets without a time, and they must not pass those that follow.
        let mut is_known = first.is_none();
        let mut times = Vec::with_capacity(entries.len());
        for (packet, entry) in entries.iter().enumerate() {
            if let Some(ticks) = entry.dts() {
                due_ticks = ticks;
                due_beyond = Delta::ZERO;
                is_known = true;
            }
            times.push(time_from_ticks(due_ticks, self.time_base) + due_beyond);
            match self.durations[packet].filter(|_| is_known) {
                Some(0) => due_beyond += self.duration(packet).unwrap_or_default(),
                Some(ticks) => due_ticks = due_ticks.saturating_add(ticks),
                None => {}
            }
        }
        times
    }

    /// The first size and each other that the pictures take on, with the time from which it holds.
    fn sizes(&self, packets: &Arc<Packets>, shown: &[Option<Time>]) -> Vec<(Time, Size)> {
        let mut sizes = vec![(Time::ZERO, self.size)];
        let Some(Ok(mut decoder)) = self.resizes.first().map(|_| PacketDecoder::open(packets)) else { return sizes };
        for &packet in self.resizes.iter().take(MAX_SIZE_PROBES) {
            if let (Some(time), Ok(Some(picture))) = (shown[packet], decoder.picture_at(packet)) {
                sizes.push((time, self.geometry.size_of(&picture)));
            }
        }
        sizes.dedup_by_key(|(_, size)| *size);
        sizes
    }

    pub fn finish(&self, Timed { packets, shown, tick, .. }: Timed) -> (Track, Vec<Finding>) {
        let shown: Vec<_> = shown.iter().map(|span| span.map(|span| span.start)).collect();
        let mut findings = format_changes("The pictures change", &self.sizes(&packets, &shown));
        if self.is_hdr {
            let message = "HDR is converted for an ordinary screen, so its colours are approximate";
            findings.push(Finding::new(FindingKind::ApproximateColour, message));
        }
        let format = VideoFormat {
            size: self.size,
            codec: self.codec,
            contents: self.contents,
            geometry: self.geometry,
            header: self.header.clone(),
            period: self.declared_period,
            may_split_fields: self.fields.is_some(),
        };
        let track = VideoTrack::new(format, packets, &shown, Some(tick), self.idr_packets.clone(), None);
        (Track::Video(Arc::new(track)), findings)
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

//! Carries the packets of telemetry and subtitle tracks that go with a cut.

use std::collections::VecDeque;
use std::path::Path;

use ffmpeg_next::codec::{Id, Parameters};
use ffmpeg_next::format::stream::Stream;
use ffmpeg_next::{Packet, ffi, media};
use hyperframes_model::{Delta, Span, Time};

use super::muxer::{Muxer, Producer, ticks};
use super::{Cut, TrackCut, containers};
use crate::cursor::Packets;
use crate::index::{SideKind, time_from_ticks};
use crate::{MediaError, Track, container};

/// How far a packet may lie in its file from the pictures that it goes with.
const MARGIN: Delta = Delta::seconds(30);
const TICKS_PER_SECOND: i32 = 90_000;

/// One track's packets, each with its span from the start of the cut.
pub(super) struct SideCut {
    number: usize,
    parameters: Parameters,
    packets: VecDeque<(Span, Packet)>,
}

fn is_telemetry(stream: &Stream<'_>) -> bool {
    SideKind::of(stream) == Some(SideKind::Gpmf)
}

fn is_carried(stream: &Stream<'_>, extension: &str) -> bool {
    let codec = stream.parameters().id();
    let holds = match containers::format_name(extension) {
        "mp4" | "mov" => codec == Id::MOV_TEXT,
        "matroska" | "webm" => containers::may_hold(extension, codec),
        _ => false,
    };
    is_telemetry(stream) || stream.parameters().medium() == media::Type::Subtitle && holds
}

/// The first of some packets that is in the cut and has a timestamp: that, and when it is shown.
fn anchor(cut: &TrackCut, mut packets: std::ops::Range<usize>) -> Option<(i64, Time)> {
    packets.find_map(|packet| {
        let frame = match &cut.track {
            Track::Video(track) => track.frame_of(packet).filter(|frame| cut.frames.contains(frame))?,
            Track::Audio(track) => {
                let (samples, skipped) = track.samples_of(packet);
                (skipped == 0 && samples.end > cut.frames.start && samples.start < cut.frames.end)
                    .then_some(samples.start)?
            }
        };
        Some((cut.track.packets().entries.at(packet).pts()?, cut.time_of(frame)))
    })
}

/// The tracks that the cut's container can hold. Telemetry must be among them.
pub(super) fn collect(cut: &Cut) -> Result<Vec<SideCut>, MediaError> {
    let (lead, mut sides) = (&cut.tracks[0], Vec::new());
    for (first, part) in lead.track.packets().parts() {
        if let Some(anchor) = anchor(lead, first..first + part.entries.len()) {
            collect_from(part, anchor, cut, &mut sides)?;
        }
    }
    Ok(sides)
}

fn collect_from(
    part: &Packets,
    (pts, time): (i64, Time),
    cut: &Cut,
    sides: &mut Vec<SideCut>,
) -> Result<(), MediaError> {
    let mut input = part.container()?;
    let carried: Vec<usize> =
        input.streams().filter(|stream| is_carried(stream, cut.extension)).map(|stream| stream.index()).collect();
    if carried.is_empty() {
        return Ok(());
    }
    let is_quicktime = matches!(containers::format_name(cut.extension), "mp4" | "mov");
    if !is_quicktime && input.streams().any(|stream| is_telemetry(&stream)) {
        return Err(MediaError::Unfit(format!("{} cannot hold its telemetry", cut.extension)));
    }
    let lead_base = input.stream(part.track).ok_or(MediaError::Changed)?.time_base();
    let offset = time - time_from_ticks(pts, lead_base);
    let whole = Span::new(cut.zero(), cut.end());
    let margin = ticks(MARGIN, lead_base.1) / i64::from(lead_base.0.max(1));
    if part.entries.get(0).is_some_and(|first| first.pts < pts - margin) {
        container::seek(&mut input, part.track, pts - margin, ffi::AVSEEK_FLAG_BACKWARD);
    }
    while let Ok(Some(packet)) = container::read_packet(&mut input) {
        let (Some(stream), Some(start)) = (input.stream(packet.stream()), packet.pts()) else { continue };
        let [start, end] = [start, start.saturating_add(packet.duration().max(1))]
            .map(|ticks| time_from_ticks(ticks, stream.time_base()) + offset);
        if start > whole.end + MARGIN {
            break;
        }
        if !carried.contains(&stream.index()) || !Span::new(start, end).overlaps(whole) {
            continue;
        }
        // A packet's span times the samples in it, but a cue only says how long it is shown.
        let [start, end] =
            if is_telemetry(&stream) { [start, end] } else { [start.max(whole.start), end.min(whole.end)] };
        let side = sides.iter().position(|side| side.number == stream.index()).unwrap_or_else(|| {
            let (number, parameters) = (stream.index(), stream.parameters().clone());
            sides.push(SideCut { number, parameters, packets: VecDeque::new() });
            sides.len() - 1
        });
        sides[side].packets.push_back((Span::new(start, end) + (Time::ZERO - whole.start), packet));
    }
    Ok(())
}

impl SideCut {
    pub fn add_to(&self, muxer: &mut Muxer, source: &ffmpeg_next::format::context::Input) -> Result<(), MediaError> {
        muxer.add_track(self.parameters.clone(), TICKS_PER_SECOND, source.stream(self.number).as_ref())
    }

    /// As in `track 3 (data, gpmd)`.
    pub fn describe(&self, source: &ffmpeg_next::format::context::Input) -> Option<String> {
        source.stream(self.number).map(|stream| crate::index::describe_track(&stream))
    }
}

impl Producer for SideCut {
    fn next(&mut self) -> Result<Option<Packet>, MediaError> {
        Ok(self.packets.pop_front().map(|(span, mut packet)| {
            let [start, end] = [span.start, span.end].map(|time| ticks(time.since_zero(), TICKS_PER_SECOND));
            packet.set_pts(Some(start));
            packet.set_dts(Some(start));
            packet.set_duration(end - start);
            packet
        }))
    }
}

/// Reads the source and the written file anew, and compares the side tracks' packets by their bytes.
pub(super) fn check(cut: &Cut, path: &Path) -> Result<(), MediaError> {
    let mut sides = collect(cut)?;
    if sides.is_empty() {
        return Ok(());
    }
    let mut input = container::open(path)?;
    while let Ok(Some(packet)) = container::read_packet(&mut input) {
        // The muxer puts empty cues between the others.
        if let Some(side) = packet.stream().checked_sub(cut.tracks.len()).and_then(|side| sides.get_mut(side)) {
            side.packets.pop_front_if(|(_, wanted)| wanted.data() == packet.data());
        }
    }
    match sides.iter().find(|side| !side.packets.is_empty()) {
        Some(side) => Err(MediaError::Differs(format!("track {} lacks packets", side.number))),
        None => Ok(()),
    }
}

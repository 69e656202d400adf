//! Which of a video's packets can be copied, and which pictures are left to be encoded.

use std::ops::Range;

use ffmpeg_next::codec::Id;

use crate::VideoTrack;
use crate::index::SeekPoint;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Piece {
    pub frames: Range<usize>,
    /// The packets that are copied, rising; `None` if it is encoded. Those of earlier frames are only a run-up.
    pub packets: Option<Vec<usize>>,
}

impl Piece {
    pub fn encoded(frames: Range<usize>) -> Self {
        Self { frames, packets: None }
    }
}

/// Whether a packet that is no frame is needed by those around it: a hidden picture of VP8, or a second field.
fn is_part_of_others(track: &VideoTrack, packet: usize) -> bool {
    let has_split_fields = 2 * track.packets.entries.len() > 3 * track.timing.len();
    match track.codec_id() {
        Id::VP8 => true,
        Id::H264 => has_split_fields && packet.checked_sub(1).and_then(|before| track.frame_of(before)).is_some(),
        _ => false,
    }
}

/// Whether a packet after `start` is shown before it. Such a leading picture refers to the group before.
fn is_leading(track: &VideoTrack, start: SeekPoint, packet: usize) -> bool {
    let pts = |packet: usize| track.packets.entries.at(packet).pts();
    match track.frame_of(packet) {
        Some(frame) => frame < start.first_frame,
        None => pts(packet).zip(pts(start.packet)).is_some_and(|(own, key)| own < key),
    }
}

/// The longest run of packets from `start` that shows frames before `end`, with none left out among them.
fn longest_run(track: &VideoTrack, start: SeekPoint, end: usize) -> Option<Piece> {
    let entries = &track.packets.entries;
    // Their packets carry later pictures unseen, which must not leave with the clip.
    let needs_whole_groups = matches!(track.codec_id(), Id::VP8 | Id::VP9 | Id::AV1);
    let mut packets = Vec::new();
    let mut count = 0;
    let mut reach = start.first_frame;
    let mut best = None;
    for packet in (start.packet..entries.len()).filter(|&packet| !is_leading(track, start, packet)) {
        match track.frame_of(packet) {
            Some(frame) if frame < end => {
                count += 1;
                reach = reach.max(frame + 1);
            }
            None if entries.at(packet).size == 0 => continue,
            None if is_part_of_others(track, packet) => {}
            _ => break,
        }
        packets.push(packet);
        let ends_group = entries.get(packet + 1).is_none_or(|next| next.is_key);
        if start.first_frame + count == reach && (ends_group || !needs_whole_groups) {
            best = Some((packets.len(), reach));
        }
    }
    let (length, reach) = best?;
    packets.truncate(length);
    Some(Piece { frames: start.first_frame..reach, packets: Some(packets) })
}

/// Exactly `frames`: all that can be copied, and the rest around it.
pub(super) fn exact(track: &VideoTrack, frames: &Range<usize>) -> Vec<Piece> {
    let (mut pieces, mut next) = (Vec::new(), frames.start);
    for &point in track.seek_points.iter().take_while(|point| point.first_frame < frames.end) {
        // H.264 takes on other parameter sets only at an IDR picture.
        let can_enter = point.first_frame == frames.start
            || track.codec_id() != Id::H264
            || track.idr_packets.binary_search(&point.packet).is_ok();
        let is_shown = track.frame_of(point.packet) == Some(point.first_frame);
        if point.first_frame >= next
            && can_enter
            && is_shown
            && let Some(copied) = longest_run(track, point, frames.end)
        {
            pieces.push(Piece::encoded(next..copied.frames.start));
            next = copied.frames.end;
            pieces.push(copied);
        }
    }
    pieces.push(Piece::encoded(next..frames.end));
    pieces.retain(|piece| !piece.frames.is_empty());
    pieces
}

/// From the keyframe before `frames` to the one after. An open group's last pictures need that one too.
/// With gradual refresh, a keyframe is whole only after a `run_up` of so many groups.
pub(super) fn widened(track: &VideoTrack, frames: &Range<usize>, run_up: usize) -> Piece {
    let before = track.seek_point_before(frames.start);
    let (start, entry) = (track.seek_points[before], track.seek_points[before.saturating_sub(run_up)]);
    let after = track.seek_point_before(frames.end - 1) + 1;
    let end = track.seek_points.get(after).map_or(track.timing.len(), |point| point.first_frame);
    let reach = track.seek_points.get(after + 1).map_or(track.packets.entries.len(), |point| point.packet);
    let last = (start.packet..reach).rfind(|&packet| track.frame_of(packet).is_some_and(|frame| frame < end));
    let last = last.map_or(reach - 1, |last| {
        last + usize::from(last + 1 < reach && track.frame_of(last + 1).is_none() && is_part_of_others(track, last + 1))
    });
    let packets: Vec<usize> = (entry.packet..=last).filter(|&packet| !is_leading(track, entry, packet)).collect();
    let newest = packets.iter().filter_map(|&packet| track.frame_of(packet)).max();
    Piece { frames: start.first_frame..newest.map_or(end, |newest| newest + 1), packets: Some(packets) }
}

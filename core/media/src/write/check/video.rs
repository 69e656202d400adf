//! Compares copied packets by their bytes, and plays what was encoded straight through its joins.

use std::ops::Range;
use std::sync::Arc;

use ffmpeg_next::codec::Id;
use ffmpeg_next::packet::side_data::Type::NewExtraData;
use ffmpeg_next::{Packet, frame};

use super::{ensure, planes};
use crate::convert::is_full_range;
use crate::cursor::Cursor;
use crate::h264::Framing;
use crate::index::Progress;
use crate::pixels::{Contents, Reformatter};
use crate::video_decoder::PacketDecoder;
use crate::write::pieces::Piece;
use crate::{Decoded, MediaError, VideoDecoder, VideoTrack, container, hevc};

/// The mean difference that an encoded picture may have, as a share of the range.
const ENCODING_LOSS: f64 = 4.0 / 255.0;
/// The standards before H.264 let decoders round as they like, and FFmpeg rounds by the name of the last encoder.
const ROUNDING: f64 = 0.5 / 255.0;
/// How an AV1 packet may begin, which containers leave out.
const TEMPORAL_DELIMITER: [u8; 2] = [0x12, 0];

/// A track, and what was written of it.
pub(super) struct Pair<'a> {
    pub source: &'a Arc<VideoTrack>,
    pub read: &'a Arc<VideoTrack>,
    pub pieces: &'a [Piece],
    /// The source's number of each frame of `read`.
    pub kept: &'a [usize],
}

/// The parts of a packet that code its picture, without the framing and the headers that a container may change.
fn coded<'a>(track: &VideoTrack, number: usize, packet: &'a Packet) -> Vec<&'a [u8]> {
    let header = track.packets.update_at(number, NewExtraData).map_or(track.header(), |update| &update.data);
    let data = packet.data().unwrap_or_default();
    let from = |code: &[u8]| memchr::memmem::find(data, code).map_or(data, |start| &data[start..]);
    let mut parts = match track.codec_id() {
        Id::H264 => Framing::of(header).slices(data),
        Id::HEVC => hevc::slices(Framing::of_hevc(header), data),
        Id::MPEG1VIDEO | Id::MPEG2VIDEO => vec![from(&[0, 0, 1, 0])],
        Id::MPEG4 => vec![from(&[0, 0, 1, 0xb6])],
        Id::AV1 => return vec![data.strip_prefix(&TEMPORAL_DELIMITER).unwrap_or(data)],
        // Matroska leaves out the size and the mark before each frame.
        Id::PRORES => return vec![data.get(8..).unwrap_or(data)],
        _ => return vec![data],
    };
    // Zeros at the end are stuffing.
    for part in &mut parts {
        *part = &part[..part.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    }
    parts
}

impl Pair<'_> {
    pub fn check(&self, progress: Progress<'_>) -> Result<(), MediaError> {
        let is_upright = self.read.geometry().orientation == self.source.geometry().orientation;
        ensure(is_upright, || "its pictures are turned another way".to_owned())?;
        for piece in self.pieces {
            if let Some(packets) = &piece.packets {
                self.compare_packets(piece, packets, progress)?;
            }
        }
        self.stretches().into_iter().try_for_each(|frames| self.play(frames, progress))
    }

    /// The number in `read` of a frame of the source, or of the next that is there.
    fn own(&self, frame: usize) -> usize {
        self.kept.partition_point(|&kept| kept < frame)
    }

    fn compare_packets(&self, piece: &Piece, packets: &[usize], progress: Progress<'_>) -> Result<(), MediaError> {
        let is_shown =
            |packet: &usize| self.source.frame_of(*packet).is_some_and(|frame| piece.frames.contains(&frame));
        let packets = &packets[packets.iter().position(is_shown).unwrap_or(0)..];
        let first = self.source.frame_of(packets[0]).map(|frame| self.own(frame));
        let start = (0..self.read.packets.entries.len()).find(|&packet| self.read.frame_of(packet) == first);
        let (mut original, mut copy) = (Cursor::open(&self.source.packets)?, Cursor::open(&self.read.packets)?);
        copy.seek(start.unwrap_or(0))?;
        for &number in packets {
            original.seek(number)?;
            let (_, wanted) = original.read()?.ok_or(MediaError::Changed)?;
            let is_same = copy
                .read()?
                .is_some_and(|(own, found)| coded(self.read, own, &found) == coded(self.source, number, &wanted));
            ensure(is_same, || format!("packet {number} has other bytes"))?;
            if !progress(0.0) {
                return Err(MediaError::Cancelled);
            }
        }
        Ok(())
    }

    /// The frames of `read` to be played: the first group, and each join and encoded piece with the groups around it.
    fn stretches(&self) -> Vec<Range<usize>> {
        let points = &self.read.seek_points;
        let group_start = |frame: usize| points[self.read.seek_point_before(frame)].first_frame;
        let group_end = |frame: usize| {
            points.get(self.read.seek_point_before(frame) + 1).map_or(self.kept.len(), |next| next.first_frame)
        };
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for piece in self.pieces {
            let start = self.own(piece.frames.start);
            let end = if piece.packets.is_some() { start } else { self.own(piece.frames.end) };
            let frames = group_start(start.saturating_sub(1))..group_end(end);
            match stretches.last_mut() {
                Some(last) if frames.start <= last.end => last.end = frames.end,
                _ => stretches.push(frames),
            }
        }
        stretches
    }

    /// Decodes `frames` as a player does, without a seek among them, and expects each in its turn.
    fn play(&self, frames: Range<usize>, progress: Progress<'_>) -> Result<(), MediaError> {
        let mut player = PacketDecoder::open(&self.read.packets)?;
        let mut original = VideoDecoder::open(self.source)?;
        if frames.start > 0 {
            // With gradual refresh, only the group after the one that decoding begins with is whole.
            let point = self.read.seek_point_before(frames.start);
            let is_clean = self.read.codec_id() != Id::H264
                || self.read.idr_packets.binary_search(&self.read.seek_points[point].packet).is_ok();
            player.restart_at(self.read.seek_points[point.saturating_sub(usize::from(!is_clean))].packet)?;
        }
        let (mut shown, mut reformatter) = (None::<(usize, frame::Video)>, Reformatter::default());
        for own in frames {
            while shown.as_ref().is_none_or(|(number, _)| *number < own) {
                let Some((packet, picture)) = player.next(|_| false)? else { break };
                shown = self.read.frame_of(packet).map(|number| (number, picture));
            }
            let frame = self.kept[own];
            let found = shown.take_if(|(number, _)| *number == own);
            let wanted = match original.frame(frame) {
                Ok(wanted) if !wanted.is_damaged() => wanted,
                // What a decoder makes of damage depends on where it began.
                Ok(_) | Err(MediaError::Undecodable(_)) => continue,
                Err(error) => return Err(error),
            };
            let (_, found) = found.ok_or_else(|| MediaError::Differs(format!("frame {frame} does not play")))?;
            let is_copied = self.pieces.iter().any(|piece| piece.packets.is_some() && piece.frames.contains(&frame));
            let is_lossless = original.is_lossless()
                || container::is_only_lossless(self.source.codec_id())
                || Contents::of(wanted.frame.format()).is_measured();
            let allowed = match (is_lossless, is_copied) {
                (true, _) => None,
                (false, true) => Some(ROUNDING),
                (false, false) => Some(ENCODING_LOSS),
            };
            if let Some(fault) = self.fault_of(wanted, &found, allowed, &mut reformatter)? {
                return Err(MediaError::Differs(format!("frame {frame} {fault}")));
            }
            if !progress(0.0) {
                return Err(MediaError::Cancelled);
            }
        }
        Ok(())
    }

    /// `allowed` is the mean difference that may be; `None` if every value must be the same.
    fn fault_of(
        &self,
        wanted: Decoded,
        found: &frame::Video,
        allowed: Option<f64>,
        reformatter: &mut Reformatter,
    ) -> Result<Option<&'static str>, MediaError> {
        let (own, other) = (Contents::of(wanted.frame.format()), Contents::of(found.format()));
        let sides = |picture: &frame::Video| (picture.width(), picture.height());
        // A container may round the shape of a pixel.
        let shown = self.read.geometry().size_of(found);
        let is_same_shape = shown.width.abs_diff(wanted.size.width) + shown.height.abs_diff(wanted.size.height) <= 1;
        let faults = [
            (sides(&wanted.frame) != sides(found) || !is_same_shape, "has another size"),
            (other.bits < own.bits, "has fewer bits"),
            (own.has_alpha && !other.has_alpha, "has lost its alpha"),
            (!own.is_rgb && is_full_range(&wanted.frame) != is_full_range(found), "has another range"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|(holds, _)| *holds) {
            return Ok(Some(fault));
        }
        let difference = planes::difference(&reformatter.run(wanted.frame, found.format())?, found);
        Ok((difference > allowed).then_some("looks different"))
    }
}

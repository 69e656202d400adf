//! The tracks of an MPEG transport or program stream that begin after FFmpeg's probe, or move to another PID.
//!
//! FFmpeg learns a track's format only at the start of a file. So each run of such a track is opened as an
//! excerpt that begins with the run, and the runs are then joined.

use std::ops::Range;

use ffmpeg_next::codec::Id;
use ffmpeg_next::media;

use super::MAX_TRACKS;
use super::scan::Scanned;
use crate::entry::Entry;

/// Tracks that play side by side take turns far more often than after this many packets.
const MIN_MEAN_RUN: usize = 10;
/// An excerpt goes on this far after its last packet begins, as other tracks' bytes lie within that packet.
const PACKET_REACH: u64 = 16 << 20;

/// Packets of one PID that follow each other in a track.
pub(super) struct Run {
    /// The number and the id of its stream in the whole file.
    pub stream: usize,
    pub id: i32,
    pub bytes: Range<u64>,
    /// Its first packet, as the whole file gives it.
    pub first: Entry,
}

/// The streams that are one track, and all their packets that have a position, in the order of the file.
struct Group {
    codec: Id,
    streams: Vec<usize>,
    packets: Vec<(usize, Entry)>,
}

impl Group {
    /// Takes in a stream if the two never play at once.
    fn take_over(&mut self, other: &Self) -> bool {
        if self.codec != other.codec {
            return false;
        }
        let mut packets = [&self.packets[..], &other.packets].concat();
        packets.sort_by_key(|(_, entry)| entry.position);
        let runs = packets.chunk_by(|a, b| a.0 == b.0).filter(|run| other.streams.contains(&run[0].0)).count();
        let take_turns = runs <= MAX_TRACKS && runs * MIN_MEAN_RUN <= other.packets.len().min(self.packets.len());
        if take_turns {
            self.packets = packets;
            self.streams.extend(&other.streams);
        }
        take_turns
    }

    fn runs(&self, scanned: &Scanned, file_size: u64) -> Vec<Run> {
        let all: Vec<_> = self.packets.chunk_by(|a, b| a.0 == b.0).collect();
        let position = |(_, entry): &(usize, Entry)| entry.position.unsigned_abs();
        let mut runs = Vec::new();
        for (index, packets) in all.iter().enumerate() {
            let start @ &(stream, first) = packets.iter().find(|(_, entry)| entry.is_key).unwrap_or(&packets[0]);
            let comeback = all[index + 1..].iter().find(|later| later[0].0 == stream);
            let end = comeback.map_or(file_size, |later| position(&later[0]));
            let end = end.min(position(&packets[packets.len() - 1]) + PACKET_REACH);
            let id = scanned.input.stream(stream).map_or(0, |stream| stream.id());
            runs.push(Run { stream, id, bytes: position(start)..end, first });
        }
        runs
    }
}

/// For each track that the scan of the whole file cannot give, its runs.
pub(super) fn find(scanned: &Scanned, file_size: u64) -> Vec<Vec<Run>> {
    let codec_of = |stream: usize| {
        let parameters = scanned.input.stream(stream)?.parameters();
        matches!(parameters.medium(), media::Type::Video | media::Type::Audio).then(|| parameters.id())
    };
    let codecs: Vec<Option<Id>> = (0..scanned.input.streams().len().min(MAX_TRACKS)).map(codec_of).collect();
    let mut groups: Vec<Group> = Vec::new();
    for (stream, &codec) in codecs.iter().enumerate() {
        let Some(codec) = codec.filter(|_| matches!(scanned.input.format().name(), "mpegts" | "mpeg")) else {
            continue;
        };
        let has_sibling = codecs.iter().filter(|&&other| other == Some(codec)).count() > 1;
        let of_scan = scanned.scans.get(stream).and_then(Option::as_ref).map(|(_, entries)| entries);
        let Some(entries) = scanned.strays.get(&stream).or(of_scan.filter(|_| has_sibling)) else { continue };
        let packets = entries.iter().filter(|entry| entry.position >= 0).map(|entry| (stream, entry)).collect();
        let own = Group { codec, streams: vec![stream], packets };
        if !own.packets.is_empty() && !groups.iter_mut().any(|group| group.take_over(&own)) {
            groups.push(own);
        }
    }
    groups.retain(|group| group.streams.len() > 1 || scanned.strays.contains_key(&group.streams[0]));
    groups.iter().map(|group| group.runs(scanned, file_size)).collect()
}

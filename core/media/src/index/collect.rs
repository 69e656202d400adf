//! Makes timed tracks of a file's scans, and of the runs of its late tracks.

use hyperframes_store::Column;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::{Delta, Finding, FindingKind};

use super::late_tracks::{self, Run};
use super::scan::{Scan, Scanned};
use super::{Progress, Timed, is_raw_video};
use crate::MediaError;
use crate::cursor::{Origin, Packets};
use crate::direct::DirectAccess;
use crate::entry::Entry;

/// A track that has at least one frame.
pub(super) struct Found {
    /// The numbers of its streams in the file: several if it moves to another PID.
    pub streams: Vec<usize>,
    pub scan: Scan,
    pub timed: Timed,
}

/// A picture or sound track that gave no frames.
pub(super) struct Failure {
    pub stream: usize,
    pub error: MediaError,
    has_packets: bool,
}

impl Failure {
    pub fn finding(&self) -> Finding {
        // An empty track, as recorders declare for a microphone that was off, has lost nothing.
        let is_empty = matches!(self.error, MediaError::NoFrames) && !self.has_packets;
        let kind = if is_empty { FindingKind::Skipped } else { FindingKind::Unreadable };
        Finding::new(kind, format!("track {} is left out: {}", self.stream, self.error))
    }
}

pub(super) struct Collected {
    /// In the order of the file's streams.
    pub found: Vec<Found>,
    pub failures: Vec<Failure>,
}

struct Collector<'a> {
    path: &'a Path,
    given_rate: Option<f64>,
    progress: Progress<'a>,
}

/// Where a scan's packets are.
struct TrackLocation {
    track: usize,
    number: usize,
    excerpt: Option<Range<u64>>,
    seeks_by_byte: bool,
    last_is_cut: bool,
    direct: Option<Arc<DirectAccess>>,
}

impl Collector<'_> {
    fn time(&self, scan: &mut Scan, entries: Column<Entry>, place: TrackLocation) -> Result<Timed, MediaError> {
        let TrackLocation { track, number, excerpt, seeks_by_byte, last_is_cut, direct } = place;
        let origin = Origin::File { path: self.path.to_owned(), excerpt, seeks_by_byte, direct };
        let timed = match scan {
            Scan::Video(scan) => {
                let packets = Arc::new(Packets { origin, track, number, entries, updates: scan.updates() });
                scan.probe(&packets, self.given_rate)?;
                scan.times(packets, last_is_cut, self.progress)?
            }
            Scan::Audio(scan) => scan.times(Arc::new(Packets { origin, track, number, entries, updates: Vec::new() })),
        };
        if timed.shown.iter().any(Option::is_some) { Ok(timed) } else { Err(MediaError::NoFrames) }
    }

    fn run(&self, run: &Run) -> Result<Found, MediaError> {
        let (track, mut scan, entries) = Scanned::of_excerpt(self.path, run.bytes.clone(), run.id, self.progress)?;
        // Only the whole file tells how often the 33-bit clock has wrapped before the excerpt.
        let ticks = run.first.pts().zip(entries.at(0).pts()).map_or(0, |(whole, own)| whole - own);
        let turns = (ticks + super::TRANSPORT_CLOCK_TURN / 2).div_euclid(super::TRANSPORT_CLOCK_TURN);
        let shift = Delta::from_ticks(turns * super::TRANSPORT_CLOCK_TURN, 1, 90_000);
        let place = TrackLocation {
            track,
            number: run.stream,
            excerpt: Some(run.bytes.clone()),
            seeks_by_byte: true,
            last_is_cut: false,
            direct: None,
        };
        let mut timed = self.time(&mut scan, entries, place)?;
        timed.shown.iter_mut().flatten().for_each(|span| *span = *span + shift);
        timed.decoded.iter_mut().for_each(|time| *time += shift);
        Ok(Found { streams: vec![run.stream], scan, timed })
    }
}

/// Times the packets that a file which grows has so far.
pub(super) fn time_so_far(
    path: &Path,
    (track, scan, entries): (usize, &mut Scan, &Column<Entry>),
    seeks_by_byte: bool,
    given_rate: Option<f64>,
) -> Result<Timed, MediaError> {
    let place = TrackLocation { track, number: track, excerpt: None, seeks_by_byte, last_is_cut: false, direct: None };
    Collector { path, given_rate, progress: &|_| true }.time(scan, entries.clone(), place)
}

/// The runs of one track, end to end.
fn joined(runs: Vec<Found>) -> Option<Found> {
    let packets: Vec<_> = runs.iter().map(|run| Arc::clone(&run.timed.packets)).collect();
    let mut runs = runs.into_iter();
    let mut whole = runs.next()?;
    whole.timed.packets = Packets::joined(packets.iter());
    for Found { streams, scan, timed } in runs {
        whole.scan.append(scan, 0)?;
        whole.streams.extend(streams);
        whole.timed.shown.extend(timed.shown);
        whole.timed.decoded.extend(timed.decoded);
    }
    Some(whole)
}

pub(super) fn tracks(
    path: &Path,
    mut scanned: Scanned,
    given_rate: Option<f64>,
    progress: Progress<'_>,
) -> Result<Collected, MediaError> {
    let collector = Collector { path, given_rate, progress };
    let late = late_tracks::find(&scanned, path.metadata()?.len());
    let is_raw = is_raw_video(&scanned.input);
    let is_mpeg = matches!(scanned.input.format().name(), "mpegts" | "mpeg");
    // The demuxer's own tables are over 100 MB for ten hours, and timing the tracks takes as much.
    drop(scanned.input);
    let is_late = |stream: usize| late.iter().flatten().any(|run| run.stream == stream);
    let (mut found, mut failures) = (Vec::new(), Vec::new());
    for (stream, error) in scanned.failures.drain(..).filter(|(stream, _)| !is_late(*stream)) {
        failures.push(Failure { stream, error, has_packets: scanned.strays.contains_key(&stream) });
    }
    for (stream, scan) in scanned.scans.drain(..).enumerate().filter(|(stream, _)| !is_late(*stream)) {
        let Some((mut scan, entries)) = scan else { continue };
        let place = TrackLocation {
            track: stream,
            number: stream,
            excerpt: None,
            seeks_by_byte: is_mpeg || is_raw && matches!(scan, Scan::Video(_)),
            last_is_cut: scanned.ending.cut_packet_of == Some(stream),
            direct: scanned.direct.remove(&stream).map(Arc::new),
        };
        let has_packets = !entries.is_empty();
        match collector.time(&mut scan, entries, place) {
            Ok(timed) => found.push(Found { streams: vec![stream], scan, timed }),
            Err(error) => failures.push(Failure { stream, error, has_packets }),
        }
    }
    for runs in &late {
        let mut read = Vec::new();
        for run in runs {
            match collector.run(run) {
                Ok(part) => read.push(part),
                Err(error) => failures.push(Failure { stream: run.stream, error, has_packets: true }),
            }
        }
        found.extend(joined(read));
    }
    if failures.iter().any(|failure| matches!(failure.error, MediaError::Cancelled)) {
        return Err(MediaError::Cancelled);
    }
    found.sort_by_key(|track| track.streams[0]);
    Ok(Collected { found, failures })
}

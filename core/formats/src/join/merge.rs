//! Puts the streams of several files end to end.

use std::sync::Arc;

use hyperframes_media::{AudioTrack, Track, VideoTrack};
use hyperframes_model::{Delta, Finding, StreamKind, Time};
use hyperframes_store::Column;

use crate::table::{RowFiles, Schedule, Table};
use crate::{Content, Source, SourceStream, Store};

/// Each file's sound ends within a block of its picture. Where no clock tells otherwise, it goes straight on.
const SEAM: Delta = Delta::millis(60);

/// Whether both have the same tracks, or the same columns. Telemetry may be missing from either.
pub(super) fn are_alike(a: &Source, b: &Source) -> bool {
    fn main(source: &Source) -> Vec<&SourceStream> {
        source.streams.iter().filter(|stream| stream.name.is_none()).collect()
    }
    let is_like = |(a, b): (&&SourceStream, &&SourceStream)| match (&a.content, &b.content) {
        _ if !a.store.frame_files().is_empty() || !b.store.frame_files().is_empty() => false,
        (Content::Video(a), Content::Video(b)) => a.is_like(b),
        (Content::Audio(a), Content::Audio(b)) => a.is_like(b),
        (Content::Table(one), Content::Table(other)) => {
            one.preview.names == other.preview.names && a.content.kind() == b.content.kind()
        }
        _ => false,
    };
    let (a, b) = (main(a), main(b));
    !a.is_empty() && a.len() == b.len() && a.iter().zip(&b).all(is_like)
}

/// A stream's name, key and kind, and how many before it have the same.
fn key(source: &Source, number: usize) -> ([Option<&String>; 2], StreamKind, usize) {
    let of = |stream: &'_ SourceStream| (stream.name.clone(), stream.key.clone(), stream.content.kind());
    let stream = &source.streams[number];
    (
        [stream.name.as_ref(), stream.key.as_ref()],
        stream.content.kind(),
        source.streams[..number].iter().filter(|earlier| of(earlier) == of(stream)).count(),
    )
}

/// Takes in what a source says of `part`, which is a file of it now.
pub(super) fn adopt(source: &mut Source, part: &Source) {
    source.file.parts.extend(part.file.paths().cloned());
    source.read_from.extend(part.read_from.iter().cloned());
    source.fingerprint = source.fingerprint.with(&part.fingerprint);
    if !part.other_content.hash.is_empty() {
        source.other_content = source.other_content.with(&part.other_content);
    }
    let is_new = |finding: &&Finding| !source.findings.contains(finding);
    let findings: Vec<_> = part.findings.iter().filter(is_new).map(|finding| in_file(finding.clone(), part)).collect();
    source.findings.extend(findings);
}

pub(super) fn in_file(mut finding: Finding, part: &Source) -> Finding {
    finding.message = format!("{} ({})", finding.message, part.file.name());
    finding
}

/// Each part has the offset that takes it to the clock of the first.
pub(super) fn sources(parts: &[(&Source, Delta)], closes_seams: bool) -> Source {
    let mut joined = parts[0].0.clone();
    let mut keys = Vec::new();
    for (index, &(part, offset)) in parts.iter().enumerate() {
        for number in 0..part.streams.len() {
            let own = key(part, number);
            if !keys.contains(&own) {
                keys.push(own);
            }
        }
        if index > 0 {
            adopt(&mut joined, part);
            joined
                .later_starts
                .push((Arc::clone(&part.file.identity), part.span().start + offset - parts[0].0.span().start));
        }
    }
    let stream = |wanted| {
        let mut own: Vec<(SourceStream, Delta)> = Vec::new();
        for &(part, mut offset) in parts {
            let Some(number) = (0..part.streams.len()).find(|&number| key(part, number) == wanted) else { continue };
            let mut stream = part.streams[number].clone();
            if let Some((last, last_offset)) = own.last().filter(|_| closes_seams && wanted.1 == StreamKind::Audio) {
                let seamless = last.timing.span().end + *last_offset - stream.timing.span().start;
                offset = if (seamless - offset).abs() < SEAM { seamless } else { offset };
            }
            stream.findings = stream.findings.into_iter().map(|finding| in_file(finding, part)).collect();
            own.push((stream, offset));
        }
        streams(&own.iter().map(|(stream, offset)| (stream, *offset)).collect::<Vec<_>>())
    };
    joined.streams = keys.into_iter().map(stream).collect();
    if let (Some(_), Content::Table(table)) = (&joined.table, &joined.streams[0].content) {
        joined.table = Some(Arc::clone(table));
    }
    joined
}

pub(crate) fn moved(stream: &SourceStream, offset: Delta) -> SourceStream {
    streams(&[(stream, offset)])
}

/// `parts` are of one kind, and follow each other once they are moved.
fn streams(parts: &[(&SourceStream, Delta)]) -> SourceStream {
    let first = parts[0].0;
    let (mut videos, mut sounds, mut tables) = (Vec::new(), Vec::new(), Vec::new());
    for &(part, offset) in parts {
        match &part.content {
            Content::Video(track) => videos.push((&**track, offset)),
            Content::Audio(track) => sounds.push((&**track, offset)),
            Content::Table(table) => tables.push((&**table, part.timing.len())),
        }
    }
    let mut joined = match &first.content {
        Content::Video(_) => {
            SourceStream::of_track(Track::Video(Arc::new(VideoTrack::joined(&videos))), first.store.clone())
        }
        Content::Audio(_) => {
            SourceStream::of_track(Track::Audio(Arc::new(AudioTrack::joined(&sounds))), first.store.clone())
        }
        Content::Table(table) => {
            // Rows stay in their order, even where telemetry outlasts its chapter.
            let times = parts.iter().flat_map(|&(part, offset)| part.times().map(move |time| time + offset));
            let times = times.scan(Time::MIN, |latest, time| {
                *latest = time.max(*latest);
                Some(*latest)
            });
            let table = if parts.len() == 1 { Arc::clone(table) } else { Arc::new(Table::joined(&tables)) };
            let schedule = match table.resolved.rate {
                Some(rate) => Schedule::Declared(rate.hz()),
                None if parts.iter().any(|(part, _)| part.timing.rate_hz().is_some()) => Schedule::Measured,
                None if table.sequence.is_some() && table.labels.is_empty() => Schedule::Measured,
                None => Schedule::Irregular,
            };
            let timing = table.timing(times.collect(), schedule);
            let store = RowFiles::joined(parts).map_or(Store::Memory, |files| Store::Native(Arc::new(files)));
            SourceStream::new(Content::Table(table), Arc::new(timing), store)
        }
    };
    joined.name.clone_from(&first.name);
    joined.key.clone_from(&first.key);
    joined.known_role = first.known_role;
    // Positions count on through the files, and so does their clock; only corrections within a file are taken back.
    let corrections = parts.iter().flat_map(|&(part, offset)| {
        let start = part.timing.span().start;
        let later = part.corrections.pieces().iter().copied().filter(move |&(from, _)| from > start);
        let pieces = [(start, part.corrections.shift_at(start))].into_iter().chain(later);
        pieces.map(move |(from, shift)| (from + offset, shift))
    });
    joined.corrections = corrections.collect();
    if parts.iter().all(|(part, _)| part.arrivals.is_some()) {
        let arrivals = parts
            .iter()
            .flat_map(|&(part, offset)| part.arrivals.iter().flat_map(Column::iter).map(move |time| time + offset));
        joined.arrivals = Some(arrivals.collect());
        let mut samples_before = 0;
        for (part, _) in parts {
            joined.sound_blocks.extend(part.sound_blocks.iter().map(|first| samples_before + first));
            samples_before += part.timing.len();
        }
    }
    parts.iter().fold(joined, |joined, &(part, offset)| joined.with_findings_of(part, |_| offset))
}

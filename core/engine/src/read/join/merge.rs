//! Puts the streams of several files end to end.

use std::sync::Arc;

use hyperframes_media::{AudioTrack, Track, VideoTrack};
use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::{Delta, Finding, StreamKind, Time};

use crate::read::table::{RowFile, Table};
use crate::read::{Content, Rate, Source, SourceStream, Store};

/// Each file's sound ends within a block of its picture. Where no clock tells otherwise, it goes straight on.
const SEAM: Delta = Delta::millis(60);

/// Whether both have the same tracks, or the same columns. Telemetry may be missing from either.
pub(super) fn are_alike(a: &Source, b: &Source) -> bool {
    fn main(source: &Source) -> Vec<&SourceStream> {
        source.streams.iter().filter(|stream| stream.name.is_none()).collect()
    }
    let is_like = |(a, b): (&&SourceStream, &&SourceStream)| match (&a.content, &b.content) {
        _ if matches!(a.store, Store::Pictures(_)) || matches!(b.store, Store::Pictures(_)) => false,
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

/// A stream's name and kind, and how many before it have the same.
fn key(source: &Source, number: usize) -> (Option<&String>, StreamKind, usize) {
    let of = |stream: &'_ SourceStream| (stream.name.clone(), stream.content.kind());
    let stream = &source.streams[number];
    (
        stream.name.as_ref(),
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
        keys.extend(
            (0..part.streams.len())
                .map(|number| key(part, number))
                .filter(|key| !keys.contains(key))
                .collect::<Vec<_>>(),
        );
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

pub(in crate::read) fn moved(stream: &SourceStream, offset: Delta) -> SourceStream {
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
            let mut hints = Hints::default();
            let table = if parts.len() == 1 { Arc::clone(table) } else { Arc::new(Table::joined(&tables)) };
            (hints.rate_hz, hints.sequence) = (table.resolved.rate.map(Rate::hz), table.sequence.as_deref());
            let is_periodic = parts.iter().any(|(part, _)| part.timing.rate_hz().is_some());
            let times: Vec<Time> = times.collect();
            let leader = table.leader_of_merged(&times).filter(|_| !is_periodic && hints.rate_hz.is_none());
            let timing = match (leader, hints.sequence) {
                (Some(leader), _) => inspect::merged(times, &inspect::stamped(leader, &Hints::default())),
                (None, Some(sequence)) if !table.labels.is_empty() => inspect::numbered(times, sequence),
                (None, sequence) if is_periodic || sequence.is_some() => inspect::stamped(times, &hints),
                (None, _) => inspect::irregular(times),
            };
            SourceStream::new(
                Content::Table(table),
                Arc::new(timing),
                row_files(parts).map_or(Store::Memory, Store::Rows),
            )
        }
    };
    joined.name.clone_from(&first.name);
    for &(part, offset) in parts {
        let own = [(part.timing.span().start, Delta::ZERO)].into_iter().chain(part.shifts.iter().copied());
        // Positions count on through the files, and so does their clock; only resets within a file are taken back.
        joined.shifts.extend(own.map(|(from, shift)| (from + offset, shift)));
    }
    let arrivals = |&(part, offset): &(&SourceStream, Delta)| {
        Some(part.arrivals.as_ref()?.iter().map(|&time| time + offset).collect::<Vec<_>>())
    };
    joined.arrivals = parts.iter().map(arrivals).collect::<Option<Vec<_>>>().map(|all| all.concat().into());
    parts.iter().fold(joined, |joined, &(part, offset)| joined.with_findings_of(part, |_| offset))
}

/// `None` unless the rows read the same when they are copied into one file.
fn row_files(parts: &[(&SourceStream, Delta)]) -> Option<Vec<RowFile>> {
    let spelling = |&(part, offset): &(&SourceStream, Delta)| {
        part.content.table().map(|table| (table.preview.format.clone(), table.resolved.clone(), offset))
    };
    let (mut files, mut first_row) = (Vec::new(), 0);
    for part in parts {
        let Store::Rows(own) = &part.0.store else { return None };
        (spelling(part) == spelling(&parts[0]) && (parts.len() == 1 || own[0].lines_above.is_some())).then_some(())?;
        for mut file in own.iter().cloned() {
            file.first_row += first_row;
            files.push(file);
        }
        first_row += part.0.timing.len();
    }
    Some(files)
}

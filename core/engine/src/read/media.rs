//! Video and sound files, with their telemetry and subtitles.

use std::sync::Arc;

use hyperframes_media::SideKind;
use hyperframes_model::FindingKind;

use super::device::{gpmf, subtitles};
use super::table::Table;
use super::{ImportOptions, Input, Rate, ReadError, Reading, SourceStream, Store};

pub(super) fn read(input: &Input<'_>) -> Result<Reading, ReadError> {
    let index = hyperframes_media::index(&input.file.path, input.options.rate.map(Rate::hz), input.advance)?;
    if index.is_preview && !input.file.is_named_by_user {
        return Err(ReadError::NoData("it is a preview clip that Hyperframes wrote".to_owned()));
    }
    let stream = |(track, shifts)| SourceStream { shifts, ..SourceStream::of_track(track, Store::Media) };
    let streams = index.tracks.into_iter().zip(index.shifts).map(stream).collect();
    let (unread, stamps, container_start) = (index.unread, index.stamps, Some(index.container_start));
    let mut reading = Reading { unread, stamps, container_start, ..Reading::new(index.clock, streams) };
    if input.options.skips_side_tracks {
        reading.table = Some(Arc::new(Table::applying(ImportOptions::with_side_tracks(false))));
    }
    if index.has_assumed_rate {
        reading.table = Some(Arc::new(Table::of_rate(input.options.rate)));
        if input.options.rate.is_none() {
            reading.note(
                FindingKind::Guess,
                "it is a raw stream that declares no rate, and is read at 25 Hz; --rate gives the true one",
            );
        }
    }
    for (track, finding) in index.findings {
        match track {
            Some(track) => reading.streams[track].findings.push(finding),
            None => reading.findings.push(finding),
        }
    }
    // Projects count from the first picture or sound, so nothing else may come before that.
    let start = reading.streams.iter().map(|stream| stream.timing.span().start).min().unwrap_or_default();
    for mut side in index.side_tracks.into_iter().filter(|_| !input.options.skips_side_tracks) {
        side.packets.retain(|(span, _)| span.end > start || span.start >= start);
        side.packets.iter_mut().for_each(|(span, _)| span.start = span.start.max(start));
        match side.kind {
            SideKind::Gpmf => gpmf::add(&side.packets, &mut reading),
            SideKind::Subtitles => reading.streams.extend(subtitles::of_track(&side.packets)),
        }
    }
    Ok(reading)
}

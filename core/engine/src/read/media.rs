//! Video and sound files, with their telemetry and subtitles.

use hyperframes_media::SideKind;

use super::device::{gpmf, subtitles};
use super::{Input, ReadError, Reading, SourceStream, Store};

pub(super) fn read(input: &Input<'_>) -> Result<Reading, ReadError> {
    let index = hyperframes_media::index(&input.file.path, input.advance)?;
    let streams = index.tracks.into_iter().map(|track| SourceStream::of_track(track, Store::Media)).collect();
    let (unread, stamps, container_start) = (index.unread, index.stamps, Some(index.container_start));
    let mut reading = Reading { unread, stamps, container_start, ..Reading::new(index.clock, streams) };
    for (track, finding) in index.findings {
        match track {
            Some(track) => reading.streams[track].findings.push(finding),
            None => reading.findings.push(finding),
        }
    }
    // Projects count from the first picture or sound, so nothing else may come before that.
    let start = reading.streams.iter().map(|stream| stream.timing.span().start).min().unwrap_or_default();
    for mut side in index.side_tracks {
        side.packets.retain(|(span, _)| span.end > start || span.start >= start);
        side.packets.iter_mut().for_each(|(span, _)| span.start = span.start.max(start));
        match side.kind {
            SideKind::Gpmf => gpmf::add(&side.packets, &mut reading),
            SideKind::Subtitles => reading.streams.extend(subtitles::of_track(&side.packets)),
        }
    }
    Ok(reading)
}

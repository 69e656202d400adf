//! Video and sound files.

use std::path::Path;
use std::sync::Arc;

use hyperframes_media::{MediaError, Track};
use hyperframes_model::inspect;

use super::{Content, Reading, SourceStream};

pub(super) fn read(path: &Path, advance: &(dyn Fn(f64) -> bool + Sync)) -> Result<Reading, MediaError> {
    let index = hyperframes_media::index(path, advance)?;
    let stream = |track: Track| {
        let timing = Arc::clone(track.timing());
        let content = match track {
            Track::Video(video) => Content::Video(video),
            Track::Audio(audio) => Content::Audio(audio),
        };
        SourceStream { findings: inspect::findings(&timing, content.kind()), content, timing }
    };
    let mut reading = Reading {
        clock: index.clock,
        streams: index.tracks.into_iter().map(stream).collect(),
        findings: Vec::new(),
        unread: index.unread,
        stamps: index.stamps,
    };
    for (track, finding) in index.findings {
        match track {
            Some(track) => reading.streams[track].findings.push(finding),
            None => reading.findings.push(finding),
        }
    }
    Ok(reading)
}

//! What a file's demuxer tells besides its packets. It is gathered early, so that the demuxer can be closed.

use std::fs::File;

use ffmpeg_next::format::context::Input;
use hyperframes_model::{Delta, Finding, Time};

use super::scan::Scanned;
use super::{Stamp, other_tracks, stamps, truncation};
use crate::container;

pub(super) struct Description {
    pub is_transport_stream: bool,
    pub is_preview: bool,
    pub time_reference: Option<Time>,
    /// The evidence that the file is cut short.
    pub cut_off: Option<String>,
    pub stale_header: Option<Finding>,
    pub stamps: Vec<Stamp>,
    /// All but the timecodes, which are read as tags.
    pub tracks: Vec<DescribedTrack>,
}

pub(super) struct DescribedTrack {
    pub number: usize,
    pub name: String,
    pub if_unread: Option<Finding>,
}

impl Description {
    pub fn of(file: &File, scanned: &Scanned) -> std::io::Result<Self> {
        let Scanned { input, ending, strays, .. } = scanned;
        let tracks = input.streams().filter(|stream| !other_tracks::is_timecode(stream)).map(|stream| DescribedTrack {
            number: stream.index(),
            name: other_tracks::describe(&stream),
            if_unread: other_tracks::finding(&stream, strays.contains_key(&stream.index())),
        });
        Ok(Self {
            is_transport_stream: input.format().name() == "mpegts",
            is_preview: input.metadata().get("comment") == Some(crate::write::PREVIEW_COMMENT),
            time_reference: time_reference(input),
            cut_off: truncation::cause(file, input, ending)?,
            stale_header: truncation::stale_header(file, input, ending)?,
            stamps: stamps::stamps(input),
            tracks: tracks.collect(),
        })
    }
}

/// When a broadcast WAV begins, from midnight.
pub(super) fn time_reference(input: &Input) -> Option<Time> {
    let samples: i64 = input.metadata().get("time_reference")?.parse().ok().filter(|&samples| samples > 0)?;
    let stream = input.stream(0).filter(|_| input.format().name() == "wav")?;
    Some(Time::ZERO + Delta::from_ticks(samples, 1, container::parameters(&stream).sample_rate.into()))
}

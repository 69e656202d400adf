//! A small picture of the moment of each finding.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use hyperframes_formats::{Content, Job};
use hyperframes_media::{Converter, Size, VideoDecoder};
use hyperframes_model::{Severity, StreamKind};

use super::Report;
use crate::output::still;
use crate::review::Snapshot;

const BOUNDS: Size = Size { width: 144, height: 96 };

/// The indices of the `most` worst findings, in the report's order.
pub(super) fn worst(report: &Report, most: usize) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..report.findings.len()).collect();
    indices.sort_by_key(|&index| {
        (
            std::cmp::Reverse(report.findings[index].severity > Severity::Info),
            std::cmp::Reverse(report.findings[index].badness()),
        )
    });
    indices.truncate(most);
    indices.sort_unstable();
    indices
}

/// From the finding's own stream if that is a video, and else from the first video.
pub(super) fn make(snapshot: &Snapshot, report: &Report, most: usize, job: &Job) -> BTreeMap<usize, String> {
    let mut decoders = BTreeMap::new();
    let mut converter = Converter::default();
    let thumbnail = |index: usize| {
        let (located, recording) = (&snapshot.findings()[index], &*snapshot.recording);
        let mut streams = located.stream.map(|own| recording.stream(own)).into_iter().chain(recording.streams());
        let each = streams.find(|each| each.stream.kind() == StreamKind::Video)?;
        let Content::Video(track) = each.content else { return None };
        let frame = each.stream.frame_at(located.finding.span?.start).unwrap_or(0);
        let decoded =
            decoders.entry(each.index).or_insert_with(|| VideoDecoder::open(track).ok()).as_mut()?.frame(frame).ok()?;
        let mut png = Vec::new();
        still::encode_png(&mut png, &converter.picture(&decoded, track.size.shrunk_to_fit(BOUNDS)).ok()?).ok()?;
        Some((index, BASE64_STANDARD.encode(png)))
    };
    worst(report, most).into_iter().take_while(|_| !job.is_cancelled()).filter_map(thumbnail).collect()
}

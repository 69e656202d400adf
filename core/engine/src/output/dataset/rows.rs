//! Which windows of a recording become rows, and which of its streams columns.

use std::ops::Range;

use hyperframes_formats::Job;
use hyperframes_model::assemble::{Cut, Status, Window};
use hyperframes_model::{Span, StreamKind};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::shape::Shape;
use super::{DatasetError, Options};
use crate::analysis::signals;
use crate::analysis::tune::StreamGroup;
use crate::output::line::Assembled;
use crate::recording::{Recording, StreamRef, TimelineFinding};
use crate::review::{Clip, Decision, SpanSet};
use crate::schema::settings::Level;

/// What became of a recording's windows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Windows {
    pub rows: usize,
    pub cut_short: usize,
    pub outside_segments: usize,
    pub not_ok: usize,
}

pub(super) struct Row<'a> {
    part: &'a StreamGroup,
    pub window: Window,
    /// The worst among the chosen streams.
    pub status: Status,
    pub label: String,
}

impl Row<'_> {
    /// The runs of a stream's frames that it holds.
    pub fn present(&self, stream: usize) -> Vec<Range<usize>> {
        self.part
            .streams
            .iter()
            .position(|&own| own == stream)
            .map_or(Vec::new(), |own| self.part.present(own, self.window))
    }

    /// How many are stamped in it.
    pub fn stamped(&self, each: StreamRef<'_>) -> usize {
        if self.part.streams.contains(&each.index) { each.stream.frames_in(self.window.span).len() } else { 0 }
    }
}

pub(super) struct Rows<'a> {
    assembled: &'a Assembled,
    options: &'a Options,
    /// Each with the name of its column.
    pub streams: Vec<(String, StreamRef<'a>)>,
    /// Whether the columns leave out the name of the recording's one file.
    pub is_alone: bool,
    clips: Vec<Clip>,
    faulty: SpanSet,
}

/// A stream's column, with or without its file's name.
pub(super) fn column_of(each: StreamRef<'_>, is_alone: bool) -> String {
    let id = each.stream.id();
    let own = each.source.streams[each.number].name.as_deref().filter(|own| !own.is_empty());
    let name = match (own.and_then(|own| id.rfind(&format!("/{own}"))), each.stream.kind()) {
        _ if !is_alone => id,
        (Some(slash), _) => &id[slash + 1..],
        (None, StreamKind::Video | StreamKind::Audio) => id.rsplit('/').next().unwrap_or(id),
        (None, kind) => each.source.streams[each.number].key.as_deref().unwrap_or(kind.name()),
    };
    if super::columns::FIXED.contains(&name) { format!("{name}_stream") } else { name.to_owned() }
}

/// The chosen streams, each with its column.
fn chosen<'a>(recording: &'a Recording, options: &Options, is_alone: bool) -> Vec<(String, StreamRef<'a>)> {
    let is_chosen = |each: &StreamRef<'_>| {
        let bare = (column_of(*each, options.each && recording.sources().len() == 1), *each);
        options.streams.is_empty() || options.streams.iter().any(|name| refers_to(name, &bare))
    };
    recording.streams().filter(is_chosen).map(|each| (column_of(each, is_alone), each)).collect()
}

/// Decodes the chosen streams to find the faults inside their signals, unless windows are kept whatever they hold.
pub fn signal_faults(recording: &Recording, options: &Options, job: &Job) -> Vec<TimelineFinding> {
    let streams = if options.keep_anomalous { Vec::new() } else { chosen(recording, options, false) };
    let analyse = |(_, each): &(String, StreamRef<'_>)| {
        let findings = signals::run(*each, job, None).unwrap_or_default().findings;
        findings.into_iter().map(|finding| recording.locate(each.index, finding)).collect::<Vec<_>>()
    };
    streams.par_iter().flat_map(analyse).collect()
}

impl<'a> Rows<'a> {
    /// A recording of one file keeps that in its columns' names if `known` columns show that other recordings do.
    pub fn new(assembled: &'a Assembled, options: &'a Options, known: &[Shape]) -> Self {
        let recording = &*assembled.recording;
        let is_known = |each: StreamRef<'_>| known.iter().any(|shape| shape.name == column_of(each, false));
        let is_alone = options.each && recording.sources().len() == 1 && !recording.streams().any(is_known);
        let streams = chosen(recording, options, is_alone);
        let is_of_chosen = |fault: &&TimelineFinding| streams.iter().any(|(_, each)| Some(each.index) == fault.stream);
        let faulty = SpanSet::of_faults(assembled.signal_faults.iter().filter(is_of_chosen));
        Self { assembled, options, streams, is_alone, clips: assembled.review.clips(recording), faulty }
    }

    /// The labels of the kept segments that hold all of `span`; `None` if a rejected one touches it, or if some
    /// are kept and none of those holds it.
    fn label(&self, span: Span) -> Option<String> {
        let touching = self.clips[..self.clips.partition_point(|clip| clip.span.start < span.end)]
            .iter()
            .filter(|clip| clip.span.overlaps(span));
        let mut labels: Vec<_> =
            touching.clone().filter(|clip| clip.span.hull(span) == clip.span).map(|clip| clip.label.as_str()).collect();
        let is_kept = touching.clone().all(|clip| clip.decision == Decision::Keep)
            && (!labels.is_empty() || self.clips.iter().all(|clip| clip.decision == Decision::Reject));
        labels.retain(|label| !label.is_empty());
        labels.dedup();
        is_kept.then(|| labels.join("; "))
    }

    fn has_its_count(&self, part: &StreamGroup, window: Window) -> bool {
        let (Some(count), recording) = (&self.assembled.windowing.settings.count, &self.assembled.recording) else {
            return false;
        };
        let named =
            count.stream.as_deref().and_then(|name| recording.stream_named(name, None).ok()).map(|each| each.index);
        let counted = part.streams.iter().find(|&&stream| named.is_none_or(|named| named == stream));
        counted.is_some_and(|&stream| recording.stream(stream).stream.frames_in(window.span).len() >= count.value)
    }

    /// Stops at the first error.
    pub fn for_each(
        &self,
        mut take: impl FnMut(&Row<'_>) -> Result<(), DatasetError>,
    ) -> Result<Windows, DatasetError> {
        let settings = &self.assembled.windowing.settings;
        let mut counts = Windows::default();
        for (part, hyperframe) in self.assembled.windowing.hyperframes() {
            let is_chosen = |(stream, _): &(&usize, _)| self.streams.iter().any(|(_, each)| each.index == **stream);
            let status =
                part.streams.iter().zip(&hyperframe.streams).filter(is_chosen).map(|(_, counts)| counts.status).max();
            let (Some(status), window) = (status, hyperframe.window) else { continue };
            let is_short = settings.level == Level::Sample
                && window.cut == Cut::End
                && settings.window.is_none_or(|length| window.span.length() < length)
                && !self.has_its_count(part, window);
            match self.label(window.span) {
                _ if is_short => counts.cut_short += 1,
                None => counts.outside_segments += 1,
                Some(_)
                    if (status != Status::Ok || self.faulty.overlaps(window.span)) && !self.options.keep_anomalous =>
                {
                    counts.not_ok += 1
                }
                Some(label) => {
                    counts.rows += 1;
                    take(&Row { part, window, status, label })?;
                }
            }
        }
        Ok(counts)
    }
}

/// Whether `name` is a stream's column, id or file.
pub(super) fn refers_to(name: &str, (column, each): &(String, StreamRef<'_>)) -> bool {
    name == column || each.is_named(name)
}

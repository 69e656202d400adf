//! Where a step of the playhead lands, and where a dragged edge snaps.

use hyperframes_engine::analysis::tune::StreamGroup;
use hyperframes_engine::document::Document;
use hyperframes_engine::formats::SourceKey;
use hyperframes_engine::recording::Recording;
use hyperframes_engine::review::Anchor;
use hyperframes_model::assemble::Windows;
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};
use serde::{Deserialize, Serialize};

use super::{Cutting, Edge, Playback};
use crate::player::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmark {
    Frame,
    Hyperframe,
    Keyframe,
    Scene,
    Finding,
    Segment,
}

/// What the edges of a dragged segment snap to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Snap {
    #[default]
    Frames,
    Keyframes,
    Windows,
    Scenes,
    Gaps,
}

/// Where the reviewer is: all that an edit or a step needs to know of the other parts.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    pub(super) recording: &'a Recording,
    pub(super) playhead: Time,
    lead: usize,
    pub(super) cutting: &'a Cutting,
}

impl<'a> Viewpoint<'a> {
    pub(super) fn new(document: &'a Document, playback: &Playback, cutting: &'a Cutting) -> Self {
        Self { recording: document.recording(), playhead: playback.player.position(), lead: playback.lead, cutting }
    }

    /// The hyperframes on show: all, or under per-source batches those of the lead stream's source.
    pub(super) fn part(self) -> &'a StreamGroup {
        self.cutting.windowing.part_of(self.lead)
    }

    /// The nearest landmark strictly before or after the playhead. Findings and segments go by their lists.
    pub(super) fn neighbour(self, landmark: Landmark, direction: Direction) -> Option<Time> {
        let lead = self.recording.timeline().streams().get(self.lead)?;
        match landmark {
            Landmark::Frame => frame(lead, self.playhead, direction),
            Landmark::Keyframe => match direction {
                Direction::Forward => self.camera()?.keyframe_from(self.playhead + Delta::NANOSECOND),
                Direction::Backward => self.camera()?.keyframe_before(self.playhead),
            },
            Landmark::Hyperframe => window(&self.part().windows, self.playhead, direction),
            Landmark::Scene => window(&self.cutting.scenes, self.playhead, direction),
            Landmark::Finding | Landmark::Segment => None,
        }
    }

    /// The lead stream if it is a camera, and else the first camera.
    fn camera(self) -> Option<&'a Stream> {
        let streams = self.recording.timeline().streams();
        streams.get(self.lead).into_iter().chain(streams).find(|stream| stream.kind() == StreamKind::Video)
    }

    /// The source that new marks are tied to: the lead camera's, or else the first stream's.
    pub(super) fn footage(self) -> &'a SourceKey {
        let is_camera = self.recording.stream(self.lead).stream.kind() == StreamKind::Video;
        &self.recording.stream(if is_camera { self.lead } else { 0 }).source.file.identity
    }

    pub(super) fn anchor(self, time: Time) -> Anchor {
        Anchor::new(self.recording, self.footage(), time)
    }

    /// The edge that puts the picture on show inside a segment that begins or ends here.
    pub(super) fn edge(self, edge: Edge) -> Time {
        let shown = self.camera().and_then(|camera| frame_span(camera, self.playhead));
        shown.map_or(self.playhead, |span| if edge == Edge::Start { span.start } else { span.end })
    }
}

/// How long the frame at `time` lasts; `None` in a gap, and outside the stream.
pub(super) fn frame_span(stream: &Stream, time: Time) -> Option<Span> {
    let frame = stream.frame_at(time).filter(|_| stream.span().contains(time) && stream.gap_at(time).is_none())?;
    let next = if frame + 1 < stream.timing().len() { stream.time_of(frame + 1) } else { stream.span().end };
    Some(Span::new(stream.time_of(frame), stream.gap_from(time).map_or(next, |gap| gap.span.start.min(next))))
}

impl Snap {
    /// Scenes and gaps are few, so they draw an edge only from within `reach`. Otherwise it goes to a frame.
    pub fn nearest(self, at: Viewpoint<'_>, time: Time, reach: Delta) -> Time {
        let timeline = at.recording.timeline();
        let edges = |span: Option<Span>| span.into_iter().flat_map(|span| [span.start, span.end]).collect::<Vec<_>>();
        let mut candidates = match self {
            Self::Frames => {
                let frame = at.camera().or(timeline.streams().get(at.lead)).and_then(|stream| frame_span(stream, time));
                edges(frame.or(Some(Span::new(time, time))))
            }
            Self::Keyframes => edges(at.camera().map(|video| {
                let after = time + Delta::NANOSECOND;
                Span::new(
                    video.keyframe_before(after).unwrap_or(video.span().start),
                    video.keyframe_from(after).unwrap_or(video.span().end),
                )
            })),
            Self::Windows => edges(at.part().windows.at(time).map(|window| window.span)),
            Self::Scenes => edges(at.cutting.scenes.at(time).map(|scene| scene.span)),
            Self::Gaps => {
                let near =
                    timeline.streams().iter().flat_map(|stream| [stream.gap_from(time - reach), stream.gap_from(time)]);
                near.flat_map(|gap| edges(gap.map(|gap| gap.span))).collect()
            }
        };
        candidates.retain(|&each| !matches!(self, Self::Scenes | Self::Gaps) || (each - time).abs() <= reach);
        let nearest = candidates.into_iter().min_by_key(|&each| (each - time).abs());
        nearest.unwrap_or_else(|| Self::Frames.nearest(at, time, reach)).min(timeline.end()).max(Time::ZERO)
    }
}

/// A step back changes the picture, unless the playhead is in a gap or past the end, where it finds the last frame.
fn frame(stream: &Stream, from: Time, direction: Direction) -> Option<Time> {
    let frame = match direction {
        Direction::Forward => Some(stream.count_before(from + Delta::NANOSECOND)),
        Direction::Backward if stream.gap_at(from).is_some() || from >= stream.span().end => stream.frame_at(from),
        Direction::Backward => stream.count_before(stream.time_of(stream.frame_at(from)?)).checked_sub(1),
    };
    frame.filter(|&frame| frame < stream.timing().len()).map(|frame| stream.time_of(frame))
}

fn window(windows: &Windows, from: Time, direction: Direction) -> Option<Time> {
    let window = match direction {
        Direction::Forward => windows.get(windows.index_at(from) + 1),
        Direction::Backward => windows.at(from - Delta::NANOSECOND),
    };
    window.map(|window| window.span.start)
}

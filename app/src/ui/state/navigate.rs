//! Where a step of the playhead lands, and where a dragged edge snaps.

use hyperframes_model::assemble::Windows;
use hyperframes_model::{Delta, Span, Stream, StreamKind, Time};
use serde::{Deserialize, Serialize};

use super::Session;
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

/// The nearest landmark strictly before or after the playhead. Findings and segments go by their lists.
pub(super) fn neighbour(session: &Session, landmark: Landmark, direction: Direction) -> Option<Time> {
    let (streams, from) = (session.recording().timeline().streams(), session.playhead());
    let lead = streams.get(session.lead)?;
    match landmark {
        Landmark::Frame => frame(lead, from, direction),
        Landmark::Keyframe => match direction {
            Direction::Forward => camera(session)?.keyframe_from(from + Delta::NANOSECOND),
            Direction::Backward => camera(session)?.keyframe_before(from),
        },
        Landmark::Hyperframe => window(&session.part().windows, from, direction),
        Landmark::Scene => window(&session.cutting.scenes, from, direction),
        Landmark::Finding | Landmark::Segment => None,
    }
}

/// The lead stream if it is a camera, and else the first camera.
fn camera(session: &Session) -> Option<&Stream> {
    let streams = session.recording().timeline().streams();
    streams.get(session.lead).into_iter().chain(streams).find(|stream| stream.kind() == StreamKind::Video)
}

/// How long the frame at `time` lasts; `None` in a gap, and outside the stream.
fn frame_span(stream: &Stream, time: Time) -> Option<Span> {
    let frame = stream.frame_at(time).filter(|_| stream.span().contains(time) && stream.gap_at(time).is_none())?;
    let next = if frame + 1 < stream.timing().len() { stream.time_of(frame + 1) } else { stream.span().end };
    Some(Span::new(stream.time_of(frame), stream.gap_from(time).map_or(next, |gap| gap.span.start.min(next))))
}

pub(super) fn shown_frame(session: &Session) -> Option<Span> {
    frame_span(camera(session)?, session.playhead())
}

impl Snap {
    /// Scenes and gaps are few, so they draw an edge only from within `reach`. Otherwise it goes to a frame.
    pub fn nearest(self, session: &Session, time: Time, reach: Delta) -> Time {
        let timeline = session.recording().timeline();
        let edges = |span: Option<Span>| span.into_iter().flat_map(|span| [span.start, span.end]).collect::<Vec<_>>();
        let mut candidates = match self {
            Self::Frames => {
                let frame = camera(session)
                    .or(timeline.streams().get(session.lead))
                    .and_then(|stream| frame_span(stream, time));
                edges(frame.or(Some(Span::new(time, time))))
            }
            Self::Keyframes => edges(camera(session).map(|video| {
                let after = time + Delta::NANOSECOND;
                Span::new(
                    video.keyframe_before(after).unwrap_or(video.span().start),
                    video.keyframe_from(after).unwrap_or(video.span().end),
                )
            })),
            Self::Windows => edges(session.part().windows.at(time).map(|window| window.span)),
            Self::Scenes => edges(session.cutting.scenes.at(time).map(|scene| scene.span)),
            Self::Gaps => {
                let near =
                    timeline.streams().iter().flat_map(|stream| [stream.gap_from(time - reach), stream.gap_from(time)]);
                near.flat_map(|gap| edges(gap.map(|gap| gap.span))).collect()
            }
        };
        candidates.retain(|&each| !matches!(self, Self::Scenes | Self::Gaps) || (each - time).abs() <= reach);
        let nearest = candidates.into_iter().min_by_key(|&each| (each - time).abs());
        nearest.unwrap_or_else(|| Self::Frames.nearest(session, time, reach)).min(timeline.end()).max(Time::ZERO)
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

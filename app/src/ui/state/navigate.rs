//! Where a step of the playhead lands.

use hyperframes_model::assemble::Windows;
use hyperframes_model::{Delta, Stream, StreamKind, Time};

use super::Session;
use crate::player::Direction;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmark {
    Frame,
    Hyperframe,
    Keyframe,
    Scene,
    Finding,
}

/// The nearest landmark strictly before or after the playhead. Findings are stepped through by their list.
pub(super) fn neighbour(session: &Session, landmark: Landmark, direction: Direction) -> Option<Time> {
    let (streams, from) = (session.recording().timeline().streams(), session.playhead());
    let lead = streams.get(session.lead)?;
    match landmark {
        Landmark::Frame => frame(lead, from, direction),
        Landmark::Keyframe => {
            let video = [lead].into_iter().chain(streams).find(|stream| stream.kind() == StreamKind::Video)?;
            let keyframes = video.timing().keyframes();
            let before = |time| keyframes.partition_point(|&frame| video.time_of(frame) < time);
            let index = match direction {
                Direction::Forward => before(from + Delta::NANOSECOND),
                Direction::Backward => before(from).checked_sub(1)?,
            };
            Some(video.time_of(*keyframes.get(index)?))
        }
        Landmark::Hyperframe => window(&session.part().windows, from, direction),
        Landmark::Scene => window(&session.cutting.scenes, from, direction),
        Landmark::Finding => None,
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

//! What is kept of a stream while the consumers are behind. What is rare and cannot be had again goes last.

use std::ops::Range;

use hyperframes_formats::table::Table;
use hyperframes_model::{Delta, StreamKind};

use crate::recording::StreamRef;

/// An irregular stream with fewer frames in a second tells of things that happen, such as a button being pressed.
const RARE_HZ: f64 = 10.0;
/// In a stream of states, at most one row in so many differs from the one before.
const ROWS_PER_CHANGE: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Spared {
    All,
    /// The rows of a state, such as a mode or a stop flag, at which it changes.
    Changes,
    Keyframes,
    /// Where nearly every picture is a keyframe: the first of each second.
    OnePerSecond,
    Nothing,
}

fn is_change(table: &Table, row: usize) -> bool {
    row == 0 || table.channels.iter().any(|own| own.values.at(row).to_bits() != own.values.at(row - 1).to_bits())
}

impl Spared {
    pub fn of(each: StreamRef<'_>, priority: &[String]) -> Self {
        let (timing, frames) = (each.stream.timing(), each.stream.timing().len());
        let is_rare =
            timing.rate_hz().is_none() && frames as f64 <= RARE_HZ * timing.span().length().as_seconds_f64().max(1.0);
        let is_state = |table: &Table| {
            !table.channels.is_empty()
                && (1..frames).filter(|&row| is_change(table, row)).nth(frames / ROWS_PER_CHANGE).is_none()
        };
        match each.stream.kind() {
            _ if priority.iter().any(|name| each.is_named(name)) => Self::All,
            StreamKind::Event => Self::All,
            StreamKind::Video if 2 * timing.keyframes().len() > frames => Self::OnePerSecond,
            StreamKind::Video => Self::Keyframes,
            StreamKind::Sensor if is_rare => Self::All,
            _ if each.content.table().is_some_and(is_state) => Self::Changes,
            _ => Self::Nothing,
        }
    }

    /// Those of the frames in `runs` that are kept.
    pub fn among(self, each: StreamRef<'_>, runs: &[Range<usize>]) -> Vec<Range<usize>> {
        let keyframes = || runs.iter().flat_map(|run| each.stream.keyframes_among(run)).copied();
        let second_of = |frame: usize| each.stream.time_of(frame).since_zero().whole_steps(Delta::SECOND);
        let is_first_key = |&frame: &usize| {
            let before = frame.checked_sub(1).and_then(|before| each.stream.timing().keyframe_of(before));
            before.is_none_or(|before| second_of(before) < second_of(frame))
        };
        let frames: Vec<usize> = match (self, each.content.table()) {
            (Self::All, _) => return runs.to_vec(),
            (Self::Changes, Some(table)) => {
                runs.iter().cloned().flatten().filter(|&row| is_change(table, row)).collect()
            }
            (Self::Keyframes, _) => keyframes().collect(),
            (Self::OnePerSecond, _) => keyframes().filter(is_first_key).collect(),
            _ => Vec::new(),
        };
        frames.into_iter().map(|frame| frame..frame + 1).collect()
    }
}

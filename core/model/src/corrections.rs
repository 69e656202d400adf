//! The way from the times in a file to a clock that only runs forward, and back.

use crate::{Delta, Time};

/// A piecewise map between a stream's times as its file has them and its *source times*.
///
/// Each piece is a stretch of frames to which one shift was added: after a reset or a wrap of the clock, at midnight,
/// after a pause, or to meet another clock. The file's times may repeat, so pieces are found by source time.
///
/// ```
/// use hyperframes_model::{Corrections, Delta, Time};
///
/// // After a minute, a logger's clock began again at zero.
/// let at = |seconds| Time::ZERO + Delta::seconds(seconds);
/// let corrections = Corrections::from_iter([(at(60), Delta::seconds(60))]);
/// assert_eq!([10, 70].map(|seconds| corrections.file_from_source(at(seconds))), [at(10), at(10)]);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Corrections {
    /// The source time at which each piece begins, in order, and its shift.
    pieces: Vec<(Time, Delta)>,
}

/// Each piece is given by the source time at which it begins, and by what was added to the file's times from there on.
impl FromIterator<(Time, Delta)> for Corrections {
    fn from_iter<I: IntoIterator<Item = (Time, Delta)>>(pieces: I) -> Self {
        let mut pieces: Vec<_> = pieces.into_iter().collect();
        pieces.sort_by_key(|&(start, _)| start);
        Self { pieces }
    }
}

impl Corrections {
    /// One shift for all frames.
    pub fn constant(shift: Delta) -> Self {
        Self { pieces: vec![(Time::MIN, shift)] }
    }

    /// For a clock that stood still. Each pause is given by the file's time at which it began, and by its length.
    pub fn of_pauses(pauses: impl IntoIterator<Item = (Time, Delta)>) -> Self {
        let mut shift = Delta::ZERO;
        let piece = |(at, length): (Time, Delta)| {
            shift += length;
            (at + shift, shift)
        };
        pauses.into_iter().map(piece).collect()
    }

    /// The reverse of [`Self::of_pauses`].
    pub fn pauses(&self) -> impl Iterator<Item = (Time, Delta)> {
        let earlier = [Delta::ZERO].into_iter().chain(self.pieces.iter().map(|&(_, shift)| shift));
        self.pieces.iter().zip(earlier).map(|(&(start, shift), earlier)| (start - shift, shift - earlier))
    }

    /// What was added to the file's time to give the source time `time`.
    pub fn shift_at(&self, time: Time) -> Delta {
        let begun = self.pieces.partition_point(|&(start, _)| start <= time);
        self.pieces[..begun].last().map_or(Delta::ZERO, |&(_, shift)| shift)
    }

    /// The time that the file has for the frame at the source time `time`.
    pub fn file_from_source(&self, time: Time) -> Time {
        time - self.shift_at(time)
    }

    /// The source time of the frame that the file has at `time`. It holds only if the file's times never fall.
    pub fn source_from_file(&self, time: Time) -> Time {
        let begun = self.pieces.partition_point(|&(start, shift)| start - shift <= time);
        time + self.pieces[..begun].last().map_or(Delta::ZERO, |&(_, shift)| shift)
    }

    /// Where each piece begins, and its shift.
    pub fn pieces(&self) -> &[(Time, Delta)] {
        &self.pieces
    }

    /// These corrections, and then `later` ones that were made to their result.
    #[must_use]
    pub fn then(&self, later: &Self) -> Self {
        let mut starts: Vec<Time> = later.pieces.iter().map(|&(start, _)| start).collect();
        let stretches = [(Time::MIN, Delta::ZERO)].into_iter().chain(later.pieces.iter().copied());
        for ((start, shift), end) in stretches.zip(starts.clone().into_iter().chain([Time::MAX])) {
            let moved = self.pieces.iter().map(|&(own, _)| own + shift);
            starts.extend(moved.filter(|own| (start..end).contains(own)));
        }
        starts
            .into_iter()
            .map(|start| (start, later.shift_at(start) + self.shift_at(later.file_from_source(start))))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_corrections_in_turn_give_the_file_time_back() {
        let of = |pieces: &[(i64, i64)]| -> Corrections {
            pieces.iter().map(|&(start, shift)| (Time::from_nanos(start), Delta::nanos(shift))).collect()
        };
        let (first, second) = (of(&[(10, 10), (50, 45)]), of(&[(30, 25), (70, -3)]));
        for time in (0..100).map(Time::from_nanos) {
            let in_turn = first.file_from_source(second.file_from_source(time));
            assert_eq!(first.then(&second).file_from_source(time), in_turn, "at {time:?}");
        }
    }
}

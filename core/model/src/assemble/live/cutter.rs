//! The cut rules applied to the frames and marks that have come so far.

use std::collections::{BTreeSet, VecDeque};

use crate::assemble::rules::{Cursor, Landmarks};
use crate::assemble::windows::WindowBounds;
use crate::assemble::{CutRules, Mark};
use crate::{Delta, Time};

#[derive(Clone, Debug)]
pub(super) struct Cutter {
    pub rules: CutRules,
    counted: VecDeque<Time>,
    forced: BTreeSet<(Time, Mark)>,
    snaps: BTreeSet<(Time, Mark)>,
    /// For each stream under the gap rule: the longest interval that makes no cut, and its recent times.
    periodic: Vec<Option<(Delta, BTreeSet<Time>)>>,
    /// Where a stream resumes after a gap, unless frames yet fill it.
    resumptions: BTreeSet<(Time, usize)>,
    /// The earliest waiting frame.
    earliest: Option<Time>,
}

impl Cutter {
    pub fn new(rules: CutRules, streams: usize) -> Self {
        Self {
            rules,
            counted: VecDeque::new(),
            forced: BTreeSet::new(),
            snaps: BTreeSet::new(),
            periodic: vec![None; streams],
            resumptions: BTreeSet::new(),
            earliest: None,
        }
    }

    pub fn add_stream(&mut self) {
        self.periodic.push(None);
    }

    pub fn declare_period(&mut self, stream: usize, period: Delta) {
        self.periodic[stream] = self.rules.gap.map(|gap| (period + gap, BTreeSet::new()));
    }

    pub fn place(&self, cursor: Cursor) -> Option<(WindowBounds, Cursor)> {
        self.rules.place(cursor, self)
    }

    pub fn note_mark(&mut self, time: Time, mark: Mark) {
        let marks = if mark.forces_cut() { &mut self.forced } else { &mut self.snaps };
        marks.insert((time, mark));
    }

    /// Says whether the frame may have moved a boundary.
    #[inline]
    pub fn note_frame(&mut self, stream: usize, time: Time, is_late: bool) -> bool {
        let mut matters = false;
        if let Some((longest, times)) = &mut self.periodic[stream]
            && times.insert(time)
        {
            let before = times.range(..time).next_back();
            if before.is_some_and(|&before| time - before > *longest) {
                matters |= self.resumptions.insert((time, stream));
            }
            match times.range(time..).nth(1) {
                Some(&next) if next - time > *longest => matters |= self.resumptions.insert((next, stream)),
                Some(&next) => matters |= self.resumptions.remove(&(next, stream)),
                None => {}
            }
        }
        if is_late {
            return matters;
        }
        if self.rules.count.is_some_and(|(counted, _)| counted == stream) {
            self.counted.insert(self.counted.partition_point(|&each| each <= time), time);
            matters = true;
        }
        if self.rules.opens_with_frame && self.earliest.is_none_or(|earliest| time < earliest) {
            self.earliest = Some(time);
            matters = true;
        }
        matters
    }

    /// Forgets what lies before `cursor`.
    pub fn move_on(&mut self, cursor: Cursor, earliest: impl FnOnce() -> Option<Time>) {
        let from = cursor.unsnapped;
        self.counted.drain(..self.counted.partition_point(|&time| time < from));
        forget_while(&mut self.forced, |&(time, _)| time < from);
        forget_while(&mut self.snaps, |&(time, _)| time < from);
        forget_while(&mut self.resumptions, |&(time, _)| time < from);
        for (_, times) in self.periodic.iter_mut().flatten() {
            // A gap is measured from the last frame before it, however old.
            if let Some(&last) = times.range(..from).next_back() {
                forget_while(times, |&time| time < last);
            }
        }
        self.earliest = self.rules.opens_with_frame.then(earliest).flatten();
    }
}

fn forget_while<T: Ord>(set: &mut BTreeSet<T>, is_old: impl Fn(&T) -> bool) {
    while set.first().is_some_and(&is_old) {
        set.pop_first();
    }
}

impl Landmarks for Cutter {
    fn counted(&self, from: Time, skipped: usize) -> Option<Time> {
        self.counted.get(self.counted.partition_point(|&time| time < from).checked_add(skipped)?).copied()
    }

    fn forced_from(&self, from: Time) -> Option<(Time, Mark)> {
        let resumption = self.resumptions.range((from, 0)..).next().map(|&(time, _)| (time, Mark::Jump));
        self.forced.range((from, Mark::Event)..).next().copied().into_iter().chain(resumption).min()
    }

    fn snap_from(&self, from: Time) -> Option<(Time, Mark)> {
        self.snaps.range((from, Mark::Event)..).next().copied()
    }

    fn frame_from(&self, _: Time) -> Option<Time> {
        self.earliest
    }
}

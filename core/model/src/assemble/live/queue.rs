//! One stream's waiting frames, in order of time whatever the order of arrival.

use std::collections::{BTreeMap, VecDeque};

use super::Frame;
use crate::Time;

/// A frame further out of order than this goes aside, so that no order of arrival costs quadratic time.
const NEAR: usize = 48;

#[derive(Clone, Debug)]
pub(super) struct Queue<T> {
    sorted: VecDeque<Frame<T>>,
    /// By time and then by arrival.
    stragglers: BTreeMap<(Time, u64), Frame<T>>,
    /// How many stragglers there have been, which numbers them in their order of arrival.
    straggled: u64,
}

impl<T> Queue<T> {
    pub fn new() -> Self {
        Self { sorted: VecDeque::new(), stragglers: BTreeMap::new(), straggled: 0 }
    }

    #[inline]
    pub fn insert(&mut self, frame: Frame<T>) {
        let (time, mut place) = (frame.time, self.sorted.len());
        if place >= NEAR && self.sorted[place - NEAR].time > time {
            self.straggled += 1;
            self.stragglers.insert((time, self.straggled), frame);
            return;
        }
        self.sorted.push_back(frame);
        while place > 0 && self.sorted[place - 1].time > time {
            self.sorted.swap(place - 1, place);
            place -= 1;
        }
    }

    pub fn oldest(&self) -> Option<&Frame<T>> {
        self.sorted.front().into_iter().chain(self.stragglers.values().next()).min_by_key(|frame| frame.time)
    }

    pub fn take_oldest(&mut self) -> Option<Frame<T>> {
        let time = self.oldest()?.time;
        self.sorted.pop_front_if(|frame| frame.time == time).or_else(|| Some(self.stragglers.pop_first()?.1))
    }

    /// How many frames lie up to and at `last`, not counting the stragglers.
    pub fn count_through(&self, last: Time) -> usize {
        self.sorted.partition_point(|frame| frame.time <= last)
    }

    /// Moves the frames up to and at `last` to the end of `taken`.
    pub fn take_through(&mut self, last: Time, taken: &mut Vec<Frame<T>>) {
        let (first, count) = (taken.len(), self.count_through(last));
        taken.extend(self.sorted.drain(..count));
        while let Some(straggler) = self.stragglers.first_entry().filter(|entry| entry.key().0 <= last) {
            taken.push(straggler.remove());
        }
        if taken.len() > first + count {
            taken[first..].sort_by_key(|frame| frame.time);
        }
    }

    /// For a frame that was taken, and is no later than any that is held.
    pub fn put_back(&mut self, frame: Frame<T>) {
        self.sorted.push_front(frame);
    }
}

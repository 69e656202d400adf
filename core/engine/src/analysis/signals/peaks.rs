//! The least and greatest sample of any range of a waveform, in time that does not grow with the range.

use std::ops::Range;

use serde::{Deserialize, Serialize};

const FAN_OUT: usize = 8;

/// The least and the greatest of some values. Without values the least is above the greatest.
type Extent<T> = [T; 2];

fn join<T: PartialOrd + Copy>(a: Extent<T>, b: Extent<T>) -> Extent<T> {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

/// Extents of blocks, and of ever larger groups of blocks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pyramid<T> {
    levels: Vec<Vec<Extent<T>>>,
}

impl<T: PartialOrd + Copy> Pyramid<T> {
    pub fn push(&mut self, mut block: Extent<T>) {
        for level in 0.. {
            if level == self.levels.len() {
                self.levels.push(Vec::new());
            }
            let blocks = &mut self.levels[level];
            blocks.push(block);
            if !blocks.len().is_multiple_of(FAN_OUT) {
                return;
            }
            block = blocks[blocks.len() - FAN_OUT..].iter().copied().fold(block, join);
        }
    }

    /// Of those of `blocks` that have been pushed.
    pub fn extent(&self, blocks: Range<usize>) -> Option<Extent<T>> {
        let (mut start, mut end) = (blocks.start, blocks.end.min(self.levels.first()?.len()));
        let mut found = None;
        for level in &self.levels {
            if start >= end {
                break;
            }
            let inner_start = start.next_multiple_of(FAN_OUT).min(end);
            let inner_end = (end - end % FAN_OUT).max(inner_start);
            found = level[start..inner_start].iter().chain(&level[inner_end..end]).copied().chain(found).reduce(join);
            start = inner_start / FAN_OUT;
            end = inner_end / FAN_OUT;
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_range_matches_a_plain_scan() {
        let mut rng = fastrand::Rng::with_seed(1);
        let values: Vec<Extent<i32>> = (0..700).map(|_| [rng.i32(..); 2]).collect();
        let mut pyramid = Pyramid::default();
        for &value in &values {
            pyramid.push(value);
        }
        for _ in 0..3000 {
            let start = rng.usize(..700);
            let end = rng.usize(start..=700);
            assert_eq!(pyramid.extent(start..end), values[start..end].iter().copied().reduce(join));
        }
    }
}

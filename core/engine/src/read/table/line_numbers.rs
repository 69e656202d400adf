//! Where each row is in its file, from 1. Rows mostly follow one another, so only the breaks are kept.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(in crate::read) struct LineNumbers {
    /// The first row of each unbroken run, and its line.
    runs: Vec<(usize, usize)>,
    rows: usize,
}

impl LineNumbers {
    pub fn len(&self) -> usize {
        self.rows
    }

    pub fn of(&self, row: usize) -> usize {
        let (first, line) = self.runs[self.runs.partition_point(|&(first, _)| first <= row) - 1];
        line + (row - first)
    }

    pub fn all(&self) -> impl Iterator<Item = usize> {
        let ends = self.runs.iter().skip(1).map(|&(first, _)| first).chain([self.rows]);
        self.runs.iter().zip(ends).flat_map(|(&(first, line), end)| line..line + (end - first))
    }

    #[inline]
    pub fn push(&mut self, line: usize) {
        if self.runs.last().is_none_or(|&(first, own)| own + (self.rows - first) != line) {
            self.runs.push((self.rows, line));
        }
        self.rows += 1;
    }

    pub fn append(&mut self, later: &Self, lines_before: usize) {
        self.runs.extend(later.runs.iter().map(|(first, line)| (self.rows + first, lines_before + line)));
        self.rows += later.rows;
    }
}

impl FromIterator<usize> for LineNumbers {
    fn from_iter<I: IntoIterator<Item = usize>>(lines: I) -> Self {
        let mut numbers = Self::default();
        lines.into_iter().for_each(|line| numbers.push(line));
        numbers
    }
}

//! Counts of frames by window, for the few windows that have any.

use std::ops::Range;

/// Frames that each count in a run of windows: in one, unless windows slide.
#[derive(Clone, Debug, Default)]
pub(super) struct Ledger {
    /// The first window of a run and its frames; once totalled, all frames of runs that begin by then.
    firsts: Vec<(usize, usize)>,
    /// The same for the last windows.
    lasts: Vec<(usize, usize)>,
}

impl Ledger {
    pub fn add(&mut self, windows: Range<usize>, frames: usize) {
        if windows.is_empty() {
            return;
        }
        for (entries, window) in [(&mut self.firsts, windows.start), (&mut self.lasts, windows.end - 1)] {
            match entries.last_mut().filter(|(known, _)| *known == window) {
                Some((_, count)) => *count += frames,
                None => entries.push((window, frames)),
            }
        }
    }

    /// Ends the adding.
    pub fn total(&mut self) {
        for entries in [&mut self.firsts, &mut self.lasts] {
            entries.sort_unstable();
            let mut total = 0;
            for (_, frames) in entries {
                total += *frames;
                *frames = total;
            }
        }
    }

    /// The frames that count in any of `windows`.
    pub fn within(&self, windows: &Range<usize>) -> usize {
        let before = |entries: &[(usize, usize)], window| {
            entries[..entries.partition_point(|&(own, _)| own < window)].last().map_or(0, |&(_, total)| total)
        };
        before(&self.firsts, windows.end) - before(&self.lasts, windows.start)
    }
}

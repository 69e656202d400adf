//! Finds a stream's gaps while its frames come, in memory that does not grow with their number.

use std::ops::Range;
use std::sync::Arc;

use super::rate::{self, MIN_STRETCH};
use super::schedule::{self, Earlier, Judgement};
use super::{Hints, cadence, sequence};
use crate::timing::Frames;
use crate::{Delta, Gap, RatePiece, SortedTimes, Time, Timing};

/// The frames that are judged together.
const BLOCK_FRAMES: usize = 1 << 17;
/// A clock that ticks once a period slips by a tick at a slow beat, which only a longer block tells from a loss.
const COARSE_BLOCK_FRAMES: usize = 1 << 21;
/// The frames on each side of a block that are looked at with it.
const MARGIN_FRAMES: usize = 1 << 13;

/// Takes a stream's times in order, in batches of any size, and finds its rate, gaps and duplicates.
///
/// Frames are judged in blocks of 131,072, or of 2,097,152 if the clock ticks only once a period. A block's gaps are
/// *final* once half a block more has come. Until then they are *provisional*: later frames may show that an interval
/// was jitter, or that the rate has changed. The result does not depend on how the times were split into batches.
///
/// ```
/// use hyperframes_model::inspect::{Hints, Inspector};
/// use hyperframes_model::{Delta, Time};
///
/// let times: Vec<Time> = (0..100).filter(|&row| row != 50).map(|row| Time::ZERO + Delta::millis(10 * row)).collect();
/// let mut inspector = Inspector::new(&Hints::default());
/// inspector.push(&times[..40], &[]);
/// assert_eq!(inspector.provisional_gaps().len(), 0);
/// inspector.push(&times[40..], &[]);
/// assert_eq!((inspector.provisional_gaps().len(), inspector.final_gaps().len()), (1, 0));
/// assert_eq!(inspector.finish(times).missing(), 1);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Inspector {
    hints: Hints<'static>,
    is_irregular: bool,
    /// The frames that are not yet judged, after the margin of those that are.
    times: Vec<Time>,
    counts: Vec<i64>,
    /// How many frames came before `times`, and how many of `times` are the margin.
    dropped: usize,
    margin: usize,
    /// Known once a block is due.
    block_frames: Option<usize>,
    earlier: Option<Earlier>,
    /// Each with the number of frames that its period is the mean of.
    pieces: Vec<(RatePiece, usize)>,
    gaps: Vec<Gap>,
    duplicates: Vec<usize>,
}

impl Inspector {
    /// For a stream that may keep a schedule. A counter is given to [`Self::push`], and not in `hints`.
    pub fn new(hints: &Hints<'_>) -> Self {
        let hints = Hints {
            tick: hints.tick,
            period: hints.period,
            rate_hz: hints.rate_hz,
            sequence: None,
            shared_stamps: hints.shared_stamps,
        };
        Self { hints, ..Self::default() }
    }

    /// For a stream that keeps no schedule, so that only a skip of its counter is a gap.
    pub fn irregular() -> Self {
        Self { is_irregular: true, ..Self::default() }
    }

    /// Adds frames that are sorted, and no earlier than those before them.
    /// `counts` is the source's own counter: one for each frame of every batch, or none at all.
    pub fn push(&mut self, times: &[Time], counts: &[i64]) {
        for (batch, times) in times.chunks(MARGIN_FRAMES).enumerate() {
            self.times.extend_from_slice(times);
            self.counts.extend(counts.iter().skip(batch * MARGIN_FRAMES).take(times.len()));
            if let Some(block) = self.due_block() {
                self.finalize(self.margin + block);
            }
        }
    }

    /// The gaps that no later frame can change, in order.
    pub fn final_gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The gaps after those, as they would be if the stream ended here. It judges all frames that are not yet final.
    pub fn provisional_gaps(&self) -> Vec<Gap> {
        self.judge(self.times.len()).gaps
    }

    /// Ends the stream. `times` are all that were pushed, wherever they are kept.
    pub fn finish(self, times: impl SortedTimes + 'static) -> Timing {
        self.finish_with(Frames::Stamped(Arc::new(times)))
    }

    pub(super) fn finish_with(mut self, frames: Frames) -> Timing {
        self.finalize(self.times.len());
        let pieces: Vec<RatePiece> = self.pieces.into_iter().map(|(piece, _)| piece).collect();
        let duplicates = if pieces.is_empty() { Vec::new() } else { self.duplicates };
        Timing::new(frames, pieces, self.gaps, duplicates)
    }

    /// The length of the next block, if enough frames have come to judge it.
    fn due_block(&mut self) -> Option<usize> {
        let waiting = self.times.len() - self.margin;
        if self.block_frames.is_none() && waiting >= BLOCK_FRAMES {
            let is_coarse = !self.is_irregular && cadence::is_coarse(&self.times[..BLOCK_FRAMES], self.hints.tick);
            self.block_frames = Some(if is_coarse { COARSE_BLOCK_FRAMES } else { BLOCK_FRAMES });
        }
        self.block_frames.filter(|block| waiting >= block + block / 2)
    }

    /// What holds for the frames from the margin up to `end`.
    fn judge(&self, end: usize) -> Judgement {
        let seen = (end + MARGIN_FRAMES).min(self.times.len());
        let times = &self.times[..seen];
        let mut found =
            if self.is_irregular { Judgement::default() } else { schedule::judge(times, &self.hints, self.earlier) };
        if self.counts.len() == self.times.len() {
            if found.shares_stamps {
                sequence::without_delays(&mut found.gaps, times, &self.counts[..seen]);
            }
            found.gaps = sequence::with_skips(found.gaps, times, &self.counts[..seen]);
        }
        let span = self.span_of(self.margin..end);
        found.gaps.retain(|gap| span.contains(&gap.span.end));
        found.duplicates.retain(|frame| (self.margin..end).contains(frame));
        found
    }

    /// The times that belong to some of the waiting frames, and to no earlier or later block.
    fn span_of(&self, frames: Range<usize>) -> Range<Time> {
        let after = |frame: usize| self.times[frame - 1] + Delta::NANOSECOND;
        let start = if frames.start == 0 { Time::MIN } else { after(frames.start) };
        start..if frames.end == self.times.len() { Time::MAX } else { after(frames.end) }
    }

    /// Makes the frames up to `end` final.
    fn finalize(&mut self, end: usize) {
        let found = self.judge(end);
        self.gaps.extend(found.gaps);
        self.duplicates.extend(found.duplicates.iter().map(|frame| self.dropped + frame));
        for (index, &piece) in found.pieces.iter().enumerate() {
            let frame_at = |time: Time| self.times.partition_point(|&own| own < time).clamp(self.margin, end);
            let frames = frame_at(piece.start)..found.pieces.get(index + 1).map_or(end, |next| frame_at(next.start));
            if self.earlier.is_none() && (index == 0 || !frames.is_empty()) {
                self.pieces.push((piece, frames.len()));
            } else if frames.len() >= MIN_STRETCH || (frames.end == end && !frames.is_empty()) {
                self.continue_with(RatePiece { start: self.times[frames.start], ..piece }, frames.len());
            }
        }
        let period_ns = self.pieces.last().map(|(piece, _)| piece.period_ns);
        let is_coarse = self.block_frames == Some(COARSE_BLOCK_FRAMES);
        self.earlier = Some(Earlier { period_ns, is_coarse, shares_stamps: found.shares_stamps });

        let dropped = end.saturating_sub(MARGIN_FRAMES);
        self.times.drain(..dropped);
        self.counts.drain(..dropped.min(self.counts.len()));
        self.dropped += dropped;
        self.margin = end - dropped;
    }

    /// Adds so many `frames` of a later block. At about the same rate, they lengthen the last piece.
    fn continue_with(&mut self, piece: RatePiece, frames: usize) {
        match self.pieces.last_mut() {
            Some((last, count)) if !rate::differ(last.period_ns, piece.period_ns) => {
                *count += frames;
                last.period_ns += (piece.period_ns - last.period_ns) * frames as f64 / *count as f64;
            }
            _ => self.pieces.push((piece, frames)),
        }
    }
}

//! When a stream's frames are, on its source's clock, and which are missing.

use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use crate::statistics::nearest_count;
use crate::{Delta, Span, Time};

/// Frames that were due and never came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// From where the first missing frame was due to the next frame present.
    pub span: Span,
    /// How many are missing. They are spread evenly over the span.
    pub count: usize,
}

impl Gap {
    fn missing_before(&self, time: Time) -> usize {
        if time <= self.span.start {
            return 0;
        }
        // The span's ends are rounded, so a frame due exactly at `time` may work out a nanosecond early.
        let elapsed = time - self.span.start - Delta::NANOSECOND;
        frames_before(elapsed, self.span.length(), self.count).clamp(1, self.count)
    }
}

/// Of frames spaced `length / count` from zero, how many come before `elapsed`, with times rounded.
fn frames_before(elapsed: Delta, length: Delta, count: usize) -> usize {
    let twice_elapsed = u128::try_from(2 * i128::from(elapsed.as_nanos()) - 1).unwrap_or(0);
    let twice_length = 2 * u128::from(length.as_nanos().unsigned_abs().max(1));
    usize::try_from(twice_elapsed.saturating_mul(count as u128).div_ceil(twice_length)).unwrap_or(usize::MAX)
}

/// A stretch of a periodic stream with one rate. It lasts until the next begins.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RatePiece {
    /// The time of its first frame.
    pub start: Time,
    /// The mean interval between gaps, in nanoseconds.
    pub period_ns: f64,
}

/// Evenly spaced audio samples with no hole among them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SampleRun {
    pub(crate) start: Time,
    pub(crate) samples: Range<usize>,
    /// `per` samples last `length`.
    pub(crate) length: Delta,
    pub(crate) per: usize,
}

impl SampleRun {
    /// The numbers of its samples.
    pub fn samples(&self) -> Range<usize> {
        self.samples.clone()
    }

    /// From its first sample to one period after its last.
    pub fn span(&self) -> Span {
        Span::new(self.start, self.time_of(self.samples.end))
    }

    /// The sample number at `time`, with its fraction.
    pub fn position_at(&self, time: Time) -> f64 {
        self.samples.start as f64 + (time - self.start).as_nanos_f64() * self.per as f64 / self.length.as_nanos_f64()
    }

    fn time_of(&self, sample: usize) -> Time {
        self.start + self.length.scaled(sample - self.samples.start, self.per)
    }
}

/// The times of a stream's frames in order, wherever they are kept. A long log need not hold them in memory.
pub trait SortedTimes: Debug + Send + Sync {
    /// How many there are.
    fn count(&self) -> usize;

    /// The time of a frame; `None` past the last.
    fn time_of(&self, frame: usize) -> Option<Time>;

    /// Appends them all, which a packed list can do sooner than one by one.
    fn append_to(&self, all: &mut Vec<Time>) {
        all.extend((0..self.count()).map_while(|frame| self.time_of(frame)));
    }

    /// How many are before `time`.
    fn count_before(&self, time: Time) -> usize;
}

impl SortedTimes for Vec<Time> {
    fn count(&self) -> usize {
        self.len()
    }

    fn time_of(&self, frame: usize) -> Option<Time> {
        self.get(frame).copied()
    }

    fn count_before(&self, time: Time) -> usize {
        self.partition_point(|&own| own < time)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Frames {
    /// Times in memory, which are read without a call.
    Listed(Vec<Time>),
    Stamped(Arc<dyn SortedTimes>),
    Sampled(Vec<SampleRun>),
}

/// The frames of one stream in presentation order, numbered from zero. Made by [`crate::inspect`].
#[derive(Clone, Debug)]
pub struct Timing {
    frames: Frames,
    pieces: Vec<RatePiece>,
    gaps: Vec<Gap>,
    /// For each gap, how many frames all earlier gaps lack; then the total.
    missing_earlier: Vec<usize>,
    duplicates: Vec<usize>,
    keyframes: Vec<usize>,
}

impl Timing {
    pub(crate) fn new(frames: Frames, pieces: Vec<RatePiece>, gaps: Vec<Gap>, duplicates: Vec<usize>) -> Self {
        let totals = gaps.iter().scan(0_usize, |total, gap| {
            *total = total.saturating_add(gap.count);
            Some(*total)
        });
        let missing_earlier = std::iter::once(0).chain(totals).collect();
        Self { frames, pieces, gaps, missing_earlier, duplicates, keyframes: Vec::new() }
    }

    /// The same frames, with those of the given rising numbers marked as keyframes.
    #[must_use]
    pub fn with_keyframes(self, keyframes: Vec<usize>) -> Self {
        Self { keyframes, ..self }
    }

    /// The same frames, with those gaps of `leader` in which they have no frame either. See [`crate::inspect::merged`].
    #[must_use]
    pub fn with_gaps_of(self, leader: &Self) -> Self {
        let is_empty = |gap: &&Gap| self.count_before(gap.span.start) == self.count_before(gap.span.end);
        let gaps = leader.gaps.iter().filter(is_empty).copied().collect();
        Self::new(self.frames, self.pieces, gaps, self.duplicates)
    }

    /// The same frames, with only the gaps that are losses. A logger may leave out frames on purpose.
    #[must_use]
    pub fn keeping_gaps(mut self, is_loss: impl Fn(&Gap) -> bool) -> Self {
        self.gaps.retain(is_loss);
        Self::new(self.frames, self.pieces, self.gaps, self.duplicates).with_keyframes(self.keyframes)
    }

    /// The same frames with no rate, no gaps and no duplicates, for a stream whose silence means nothing.
    #[must_use]
    pub fn unscheduled(&self) -> Self {
        Self::new(self.frames.clone(), Vec::new(), Vec::new(), Vec::new()).with_keyframes(self.keyframes.clone())
    }

    /// How many frames there are, duplicates included.
    pub fn len(&self) -> usize {
        match &self.frames {
            Frames::Listed(times) => times.len(),
            Frames::Stamped(times) => times.count(),
            Frames::Sampled(runs) => runs.last().map_or(0, |run| run.samples.end),
        }
    }

    /// Whether there are no frames.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The time of a frame. Numbers past the last give the last frame's time.
    #[inline]
    pub fn time_of(&self, frame: usize) -> Time {
        match &self.frames {
            Frames::Listed(times) if frame < times.len() => times[frame],
            Frames::Stamped(times) if let Some(time) = times.time_of(frame) => time,
            _ => self.search_time_of(frame),
        }
    }

    pub(crate) fn times(&self) -> Vec<Time> {
        let mut all = Vec::with_capacity(self.len());
        match &self.frames {
            Frames::Stamped(times) => times.append_to(&mut all),
            _ => all.extend((0..self.len()).map(|frame| self.time_of(frame))),
        }
        all
    }

    fn search_time_of(&self, frame: usize) -> Time {
        let frame = frame.min(self.len().saturating_sub(1));
        let time = match &self.frames {
            Frames::Listed(times) => times.time_of(frame),
            Frames::Stamped(times) => times.time_of(frame),
            Frames::Sampled(runs) => {
                runs.get(runs.partition_point(|run| run.samples.end <= frame)).map(|run| run.time_of(frame))
            }
        };
        time.unwrap_or_default()
    }

    /// How many frames are stamped before `time`.
    pub fn count_before(&self, time: Time) -> usize {
        match &self.frames {
            Frames::Listed(times) => times.count_before(time),
            Frames::Stamped(times) => times.count_before(time),
            Frames::Sampled(runs) => runs[..runs.partition_point(|run| run.start < time)].last().map_or(0, |run| {
                run.samples.start + frames_before(time - run.start, run.length, run.per).min(run.samples.len())
            }),
        }
    }

    /// How many missing frames were due before `time`.
    pub fn missing_before(&self, time: Time) -> usize {
        let passed = self.gaps.partition_point(|gap| gap.span.end <= time);
        self.missing_earlier[passed].saturating_add(self.gaps.get(passed).map_or(0, |gap| gap.missing_before(time)))
    }

    /// How many frames are missing in all.
    pub fn missing(&self) -> usize {
        self.missing_earlier[self.gaps.len()]
    }

    /// The missing frames' share of all that were due, from 0 to 1. A duplicate does not count as due.
    pub fn lost_share(&self) -> f64 {
        let due = (self.len() - self.duplicates().len()).saturating_add(self.missing());
        self.missing() as f64 / due.max(1) as f64
    }

    /// From the first frame to one period after the last; one nanosecond after, if irregular.
    pub fn span(&self) -> Span {
        let end = match &self.frames {
            Frames::Sampled(runs) => runs.last().map_or(Time::ZERO, |run| run.span().end),
            Frames::Listed(_) | Frames::Stamped(_) => self.span_of(self.len()..self.len()).end,
        };
        Span::new(self.time_of(0), end)
    }

    /// From the first of some frames to one period after the last of them.
    pub fn span_of(&self, frames: Range<usize>) -> Span {
        let last = self.time_of(frames.end.saturating_sub(1));
        Span::new(self.time_of(frames.start), last + self.period_at(last).unwrap_or(Delta::NANOSECOND))
    }

    /// The period that holds at `time`; `None` if the stream is irregular.
    pub fn period_at(&self, time: Time) -> Option<Delta> {
        let piece = self.pieces.partition_point(|piece| piece.start <= time).saturating_sub(1);
        self.pieces.get(piece).map(|piece| Delta::from_nanos_f64(piece.period_ns).max(Delta::NANOSECOND))
    }

    /// The rate between gaps, of the piece with the most frames; `None` if the stream is irregular.
    pub fn rate_hz(&self) -> Option<f64> {
        let frames_in = |&index: &usize| {
            let end = self.pieces.get(index + 1).map_or(Time::MAX, |next| next.start);
            self.count_before(end) - self.count_before(self.pieces[index].start)
        };
        let rate = 1e9 / self.pieces[(0..self.pieces.len()).rev().max_by_key(frames_in)?].period_ns;
        // Division leaves dust on rates that are whole by declaration.
        let whole = nearest_count(rate) as f64;
        Some(if (rate - whole).abs() < rate * 1e-9 { whole } else { rate })
    }

    /// The stretches of one rate each; none if the stream is irregular.
    pub fn pieces(&self) -> &[RatePiece] {
        &self.pieces
    }

    /// The gaps, in order.
    pub fn gaps(&self) -> &[Gap] {
        &self.gaps
    }

    /// The numbers of the frames that repeat the time of the one before.
    pub fn duplicates(&self) -> &[usize] {
        &self.duplicates
    }

    /// The numbers of the keyframes.
    pub fn keyframes(&self) -> &[usize] {
        &self.keyframes
    }

    /// The last keyframe at or before `frame`.
    pub fn keyframe_of(&self, frame: usize) -> Option<usize> {
        self.keyframes[..self.keyframes.partition_point(|&key| key <= frame)].last().copied()
    }

    /// The runs of a sound; none for other streams.
    pub fn sample_runs(&self) -> &[SampleRun] {
        match &self.frames {
            Frames::Sampled(runs) => runs,
            Frames::Listed(_) | Frames::Stamped(_) => &[],
        }
    }
}

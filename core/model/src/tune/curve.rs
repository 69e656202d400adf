//! How many frames are late at each watermark.

use super::Arrivals;
use crate::assemble::Windows;
use crate::{Delta, Time};

const STEP: Delta = Delta::millis(1);

/// One stream's late frames against the watermark.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LateCurve {
    /// All its frames.
    pub frames: usize,
    /// Rising watermarks from zero, each with the frames that are late at it.
    pub points: Vec<(Delta, usize)>,
}

impl LateCurve {
    /// For closing by the clock with no limit on the buffer, which needs no replay. There is a point at every
    /// whole millisecond at which the count falls.
    pub fn by_clock(arrivals: &Arrivals, windows: &Windows) -> Self {
        let mut needs: Vec<(usize, usize)> = Vec::new();
        let mut end = Time::MIN;
        for (delivery, arrival) in arrivals.arrived() {
            arrivals.for_pieces(delivery, windows, |time, frames| {
                if time >= end {
                    end = windows.whole_end(windows.ended_by(time));
                }
                if arrival >= end {
                    needs.push(((arrival - end).whole_steps(STEP) + 1, frames.len()));
                }
            });
        }
        needs.sort_unstable_by_key(|&(steps, _)| steps);
        let mut late: usize = needs.iter().map(|&(_, frames)| frames).sum();
        let mut points = vec![(Delta::ZERO, late)];
        for equal in needs.chunk_by(|a, b| a.0 == b.0) {
            late -= equal.iter().map(|&(_, frames)| frames).sum::<usize>();
            points.push((STEP * equal[0].0, late));
        }
        Self { frames: arrivals.stream().timing().len(), points }
    }

    /// The smallest of its watermarks at which at most that `share` of the frames is late.
    pub fn watermark_for(&self, share: f64) -> Option<Delta> {
        self.points.iter().find(|&&(_, late)| Self::meets(late, self.frames, share)).map(|&(watermark, _)| watermark)
    }

    /// Whether `late` of `frames` is at most that `share`, as it was meant before it became a float.
    pub fn meets(late: usize, frames: usize, share: f64) -> bool {
        late as f64 <= share * frames as f64 * (1.0 + 1e-12)
    }
}

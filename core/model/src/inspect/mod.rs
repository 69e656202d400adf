//! Finds what a stream's timestamps say: its rate, its gaps and its clock's faults.
//!
//! Times in file order first go through [`untangle`]. Once sorted, [`stamped`] makes their
//! [`Timing`]; sound goes through [`sampled`] instead. [`findings`] puts the result into sentences.

mod cadence;
mod clock;
mod coverage;
mod describe;
mod gaps;
mod intervals;
mod rate;
mod sequence;
mod sound;

pub use clock::{Jump, Untangled, untangle};
pub use coverage::coverage;
pub use describe::{findings, gathered, jump_findings};
pub use intervals::IntervalSummary;
pub use sound::{Drift, SoundPacket, sampled, sampled_at_rates};

use crate::timing::Frames;
use crate::{Delta, Gap, RatePiece, Time, Timing};

/// What is known about a stream besides its times.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hints<'a> {
    /// The resolution of the clock. Without it, the times' greatest common step is taken.
    pub tick: Option<Delta>,
    /// The declared period, for a stream too short to measure.
    pub period: Option<Delta>,
    /// The rate that the user vouches for. The stream is then periodic, and is held to this rate.
    pub rate_hz: Option<f64>,
    /// The source's own counter, one value per frame.
    pub sequence: Option<&'a [i64]>,
}

/// The timing of frames that each have their own time. `times` is sorted if it is not yet.
pub fn stamped(mut times: Vec<Time>, hints: &Hints<'_>) -> Timing {
    times.sort_unstable();
    let duplicates = cadence::duplicates(&times, hints.tick);
    let distinct;
    let scheduled: &[Time] = if duplicates.is_empty() {
        &times
    } else {
        distinct = times.chunk_by(|a, b| a == b).map(|same| same[0]).collect::<Vec<_>>();
        &distinct
    };

    let declared_ns = hints.rate_hz.map(|rate| (1e9 / rate).max(1.0));
    let schedule = match (scheduled, declared_ns) {
        ([], _) => None,
        ([start] | [start, _], _) => {
            let period_ns = declared_ns.or(hints.period.map(Delta::as_nanos_f64));
            period_ns.map(|period_ns| (vec![RatePiece { start: *start, period_ns }], Vec::new()))
        }
        (_, Some(period_ns)) => {
            let cadence = cadence::measure(scheduled, hints.tick).unwrap_or(cadence::STEADY);
            Some(gaps::find(scheduled, cadence, &[rate::Stretch::declared(scheduled, period_ns)]))
        }
        _ => cadence::measure(scheduled, hints.tick).and_then(|cadence| {
            let stretches = rate::stretches(scheduled, cadence)?;
            Some(gaps::find(scheduled, cadence, &stretches))
        }),
    };
    let (pieces, mut gaps) = schedule.unwrap_or_default();
    if let Some(sequence) = hints.sequence {
        gaps = sequence::with_skips(gaps, &times, sequence);
    }
    let duplicates = if pieces.is_empty() { Vec::new() } else { duplicates };
    Timing::new(Frames::Stamped(times), pieces, gaps, duplicates)
}

/// The timing of frames that keep no schedule, such as events. `times` is sorted if it is not yet.
pub fn irregular(mut times: Vec<Time>) -> Timing {
    times.sort_unstable();
    Timing::new(Frames::Stamped(times), Vec::new(), Vec::new(), Vec::new())
}

/// The timing of frames that keep no schedule but are numbered. Each skip in `sequence` is a gap.
/// `times` is sorted, and `sequence` is in the same order.
pub fn numbered(times: Vec<Time>, sequence: &[i64]) -> Timing {
    let gaps = sequence::with_skips(Vec::new(), &times, sequence);
    Timing::new(Frames::Stamped(times), Vec::new(), gaps, Vec::new())
}

/// The timing of several sensors' rows in one list, which keeps no schedule as a whole. Its gaps
/// are those of the `leader`, one of the sensors, in which no other has a row either.
pub fn merged(mut times: Vec<Time>, leader: &Timing) -> Timing {
    times.sort_unstable();
    let is_empty = |gap: &&Gap| {
        times.get(times.partition_point(|&time| time < gap.span.start)).is_none_or(|&next| next >= gap.span.end)
    };
    let gaps = leader.gaps().iter().filter(is_empty).copied().collect();
    Timing::new(Frames::Stamped(times), Vec::new(), gaps, Vec::new())
}

/// Nanoseconds from frame `index` to the frame `lag` later.
#[inline]
fn distance(times: &[Time], index: usize, lag: usize) -> f64 {
    (times[index + lag] - times[index]).as_nanos_f64()
}

/// The interval after frame `index`, in nanoseconds.
#[inline]
fn interval(times: &[Time], index: usize) -> f64 {
    distance(times, index, 1)
}

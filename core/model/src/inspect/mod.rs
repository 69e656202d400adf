//! Finds what a stream's timestamps say: its rate, its gaps and its clock's faults.
//!
//! Times in file order first go through [`untangle`]. Once sorted, [`stamped`] makes their
//! [`Timing`]; sound goes through [`sampled`] instead. An [`Inspector`] does the same for times that come
//! in batches. [`findings`] puts the result into sentences.

mod cadence;
mod clock;
mod coverage;
mod describe;
mod gaps;
mod growth;
mod inspector;
mod intervals;
mod lattice;
mod rate;
mod schedule;
mod sequence;
mod sound;
mod stops;

pub use clock::{Jump, Untangled, is_tangled, untangle};
pub use coverage::coverage;
pub use describe::{findings, gathered, jump_findings};
pub use growth::{grown, sound_grown};
pub use inspector::Inspector;
pub use intervals::IntervalSummary;
pub use sound::{Drift, SoundPacket, sampled, sampled_at_rates};

use crate::timing::Frames;
use crate::{Delta, Time, Timing};

/// Why several frames have one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SharedStamps {
    /// They are copies of one frame.
    Copies,
    /// They describe one instant, as the rows for each satellite do. The instants keep the schedule.
    OneInstant,
}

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
    /// Why frames share a stamp, if their content tells. Otherwise the times alone decide.
    pub shared_stamps: Option<SharedStamps>,
}

/// The timing of frames that each have their own time. `times` is sorted if it is not yet.
pub fn stamped(mut times: Vec<Time>, hints: &Hints<'_>) -> Timing {
    times.sort_unstable();
    whole(Inspector::new(hints), times, hints.sequence.unwrap_or_default())
}

fn whole(mut inspector: Inspector, times: Vec<Time>, counts: &[i64]) -> Timing {
    inspector.push(&times, if counts.len() == times.len() { counts } else { &[] });
    inspector.finish_with(Frames::Listed(times))
}

/// The timing of frames that keep no schedule, such as events. `times` is sorted if it is not yet.
pub fn irregular(mut times: Vec<Time>) -> Timing {
    times.sort_unstable();
    Timing::new(Frames::Listed(times), Vec::new(), Vec::new(), Vec::new())
}

/// The timing of frames that keep no schedule but are numbered. Each skip in `sequence` is a gap.
/// `times` is sorted, and `sequence` is in the same order.
pub fn numbered(times: Vec<Time>, sequence: &[i64]) -> Timing {
    whole(Inspector::irregular(), times, sequence)
}

/// The timing of several sensors' rows in one list, which keeps no schedule as a whole. Its gaps
/// are those of the `leader`, one of the sensors, in which no other has a row either.
pub fn merged(times: Vec<Time>, leader: &Timing) -> Timing {
    irregular(times).with_gaps_of(leader)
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

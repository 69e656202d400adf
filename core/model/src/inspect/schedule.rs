//! Judges some frames as a whole: whether they keep a schedule, and where they leave it.

use super::{Hints, SharedStamps, cadence, gaps, lattice, rate, stops};
use crate::{Delta, Gap, RatePiece, Time};

#[derive(Default)]
pub(super) struct Judgement {
    /// None if the frames are irregular.
    pub pieces: Vec<RatePiece>,
    pub gaps: Vec<Gap>,
    pub duplicates: Vec<usize>,
    /// Whether frames routinely share a stamp, which is then no fault.
    pub shares_stamps: bool,
}

/// What the frames before these have shown.
#[derive(Clone, Copy, Debug)]
pub(super) struct Earlier {
    pub period_ns: Option<f64>,
    pub is_coarse: bool,
    pub shares_stamps: bool,
}

/// `times` is sorted.
pub(super) fn judge(times: &[Time], hints: &Hints<'_>, earlier: Option<Earlier>) -> Judgement {
    let mut duplicates: Vec<usize> = (1..times.len()).filter(|&frame| times[frame] == times[frame - 1]).collect();
    // A stream that begins to repeat its stamps midway is being written twice.
    let may_share = earlier.is_none_or(|earlier| earlier.shares_stamps || earlier.is_coarse);
    let shares_stamps = hints.shared_stamps.is_none()
        && may_share
        && cadence::are_routine(&duplicates, times, hints.tick)
        && !cadence::are_doubled(&duplicates, times);
    let is_misstamped = shares_stamps && cadence::are_misstamped(&duplicates, times, hints.tick);
    let scheduled: &[Time] = if is_misstamped {
        &cadence::restamped(&duplicates, times, hints.tick)
    } else if duplicates.is_empty() || shares_stamps {
        times
    } else {
        &times.chunk_by(|a, b| a == b).map(|same| same[0]).collect::<Vec<_>>()
    };

    let held_to = |period_ns: f64| {
        let cadence = cadence::measure(scheduled, hints.tick).unwrap_or(cadence::STEADY);
        gaps::find(scheduled, cadence, &[rate::Stretch::declared(scheduled, period_ns)])
    };
    let measured = || {
        let cadence = cadence::measure(scheduled, hints.tick)?;
        Some(gaps::find(scheduled, cadence, &rate::stretches(scheduled, cadence)?))
    };
    let declared_ns = hints.rate_hz.map(|rate| (1e9 / rate).max(1.0));
    let schedule = match (scheduled, declared_ns) {
        ([], _) => None,
        ([start] | [start, _], _) => {
            let period_ns = declared_ns.or(hints.period.map(Delta::as_nanos_f64));
            period_ns.map(|period_ns| (vec![RatePiece { start: *start, period_ns }], Vec::new()))
        }
        (_, Some(period_ns)) => Some(held_to(period_ns)),
        // A stream that has kept a schedule is still held to it when it loses too much to show one.
        (_, None) => lattice::find(scheduled).or_else(measured).or_else(|| earlier?.period_ns.map(held_to)),
    };
    let (pieces, gaps) = schedule.unwrap_or_else(|| (Vec::new(), stops::find(scheduled)));
    let is_by_nature = shares_stamps && !is_misstamped;
    if is_by_nature || hints.shared_stamps == Some(SharedStamps::OneInstant) {
        duplicates.clear();
    }
    Judgement { pieces, gaps, duplicates, shares_stamps }
}

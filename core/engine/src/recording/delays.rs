//! Finds the streams that are stamped by another clock than their neighbours, by how long their frames take to arrive.

use hyperframes_formats::table::Table;
use hyperframes_model::{Delta, Finding, FindingKind, Role};

use super::{Recording, StreamRef};

const MIN_FRAMES: usize = 10;
const SAMPLED_FRAMES: usize = 200;
/// Heavy processing delays a frame by less.
const LONGEST_DELAY: Delta = Delta::millis(1500);
/// No frame arrives before its time, but the clocks of two machines differ by a little.
const LONGEST_LEAD: Delta = Delta::millis(200);
/// Neighbours whose delays are longer than this are no measure.
const LONGEST_USUAL_DELAY: Delta = Delta::millis(500);

/// Whether a frame can arrive this long after its time, if both are read from one clock.
fn is_plausible(delay: Delta) -> bool {
    (-LONGEST_LEAD..=LONGEST_DELAY).contains(&delay)
}

/// The median of arrival less time, if most frames are near it.
fn steady_delay(each: StreamRef<'_>) -> Option<Delta> {
    let timing = each.stream.timing();
    let arrivals = each.arrivals().filter(|_| timing.len() >= MIN_FRAMES && each.role() != Role::Latched)?;
    let frames = (0..timing.len()).step_by(timing.len().div_ceil(SAMPLED_FRAMES));
    let mut delays: Vec<Delta> = frames.map(|frame| arrivals.at(frame) - timing.time_of(frame) - each.shift).collect();
    delays.sort_unstable();
    let [low, median, high] = [1, 5, 9].map(|tenths| delays[delays.len() * tenths / 10]);
    ((high - low) * 2 <= median.abs().max(LONGEST_USUAL_DELAY)).then_some(median)
}

impl Recording {
    /// Each stream whose stamps are off, by its index, with how much later it belongs.
    pub(super) fn clock_offsets(&self) -> Vec<(usize, Delta)> {
        let delays: Vec<_> = self.streams().filter_map(|each| Some((each, steady_delay(each)?))).collect();
        let offset = |&(each, own): &(StreamRef<'_>, Delta)| {
            if is_plausible(own) {
                return None;
            }
            let neighbours =
                delays.iter().filter(|(other, _)| other.index != each.index && std::ptr::eq(other.source, each.source));
            let mut others: Vec<Delta> = neighbours.map(|&(_, delay)| delay).collect();
            others.sort_by_key(|delay| delay.abs());
            let usual =
                others.get(others.len().checked_sub(1)? / 2).filter(|usual| usual.abs() <= LONGEST_USUAL_DELAY)?;
            let offset = own - *usual;
            (!is_plausible(offset)).then_some((each.index, offset))
        };
        delays.iter().filter_map(offset).collect()
    }
}

/// The finding for a stream that belongs `offset` later. Its span is on the source's clock.
pub(super) fn finding(each: StreamRef<'_>, offset: Delta) -> Finding {
    let size = Delta::millis(offset.abs().as_nanos() / 1_000_000);
    if offset < Delta::ZERO && each.content.table().is_some_and(Table::holds_transforms) {
        return Finding::new(FindingKind::DatedAhead, format!("Its transforms are dated about {size} ahead"));
    }
    let way = if offset < Delta::ZERO { "ahead of" } else { "behind" };
    let message = format!("By its arrivals, its clock is about {size} {way} its neighbours'; --shift moves it");
    Finding::new(FindingKind::ClockOffset, message).at(each.stream.timing().span())
}

//! Finds the gaps in a table's rows, which are given to the inspector a batch at a time.

use hyperframes_model::inspect::{Hints, Inspector, SharedStamps};
use hyperframes_model::{Time, Timing};
use hyperframes_store::Column;

use super::Table;

const BATCH_ROWS: usize = 8192;

/// When a table's rows are due.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// As their times show.
    Measured,
    /// At so many hertz.
    Declared(f64),
    /// At no set time, so only a counter tells of a loss.
    Irregular,
}

impl Schedule {
    /// `times` is sorted, and `counts` has the source's own number for each.
    pub(crate) fn timing(self, times: Column<Time>, counts: Option<&Column<i64>>) -> Timing {
        self.timing_with(times, counts, None)
    }

    fn timing_with(
        self,
        mut times: Column<Time>,
        counts: Option<&Column<i64>>,
        shared: Option<SharedStamps>,
    ) -> Timing {
        let mut hints = Hints::default();
        hints.shared_stamps = shared;
        if let Self::Declared(rate_hz) = self {
            hints.rate_hz = Some(rate_hz);
        }
        let mut inspector = if self == Self::Irregular { Inspector::irregular() } else { Inspector::new(&hints) };
        times.seal();
        let (mut some_times, mut some_counts) = (Vec::new(), Vec::new());
        for start in (0..times.len()).step_by(BATCH_ROWS) {
            some_times.clear();
            some_counts.clear();
            times.within(start..start + BATCH_ROWS).for_each(|time| some_times.push(time));
            some_counts.extend(counts.iter().flat_map(|counts| counts.within(start..start + BATCH_ROWS)));
            inspector.push(&some_times, &some_counts);
        }
        inspector.finish(times)
    }
}

impl Table {
    /// The timing of its rows at `times`. Where they are those of several sensors, the gaps are those of the fullest.
    pub(crate) fn timing(&self, times: Column<Time>, schedule: Schedule) -> Timing {
        if let Some(fullest) = self.fullest_of_merged(&times).filter(|_| !matches!(schedule, Schedule::Declared(_))) {
            return Schedule::Irregular.timing(times, None).with_gaps_of(&Schedule::Measured.timing(fullest, None));
        }
        let shared = super::shared_stamps::judge(&times, &self.channels);
        schedule.timing_with(times, self.sequence.as_ref(), shared)
    }

    /// Where each sensor fills its own columns in rows of its own, as plotting tools export them: the times of the fullest.
    fn fullest_of_merged(&self, times: &Column<Time>) -> Option<Column<Time>> {
        let columns = || self.channels.iter().map(|channel| &channel.values);
        let fullest = columns().rev().min_by_key(|values| values.holes()).filter(|fullest| fullest.holes() > 0)?;
        let is_of_others =
            |&(row, value): &(usize, f64)| value.is_nan() && columns().any(|values| !values.at(row).is_nan());
        if fullest.iter().enumerate().filter(is_of_others).count() * 5 <= times.len() {
            return None;
        }
        Some(times.iter().zip(fullest.iter()).filter(|(_, value)| !value.is_nan()).map(|(time, _)| time).collect())
    }
}

//! Steps of a table's clock that their size alone does not show. Each is known by other evidence.

use hyperframes_model::{Corrections, Delta, Time};
use jiff::civil::Weekday;
use jiff::tz::TimeZone;

use super::date::HOUR;
use super::rows::Rows;
use super::time_column::TimeColumn;

/// A smaller step back is only rows that overtook each other.
const SMALLEST_STEP_BACK: Delta = Delta::millis(50);
/// A clock that steps back more often is several writers' blocks in turn.
const MAX_STEPS_BACK: usize = 3;
/// So many rows on each side keep their order and their pace.
const SIDE_ROWS: usize = 20;
/// A stream with more long intervals than this is irregular, so the later ones are not examined.
const MAX_CANDIDATES: usize = 1000;
/// A logger that only counts what it writes may be paused overnight, but hardly for longer.
const LONGEST_PAUSE: Delta = Delta::seconds(7 * 86_400);

/// What a table has, besides its times, that may show a step.
#[derive(Default)]
pub(super) struct Witnesses {
    /// The indices of the channels that are named as times.
    pub clocks: Vec<usize>,
    /// Whether the times are local dates of an unknown zone.
    pub is_local: bool,
}

/// The usual interval among some rows; `None` unless they are in order and advance.
fn pace(times: &[Time]) -> Option<Delta> {
    let intervals = times.len().checked_sub(1).filter(|&intervals| intervals >= 3 && times.is_sorted())?;
    Some((times[intervals] - times[0]).scaled(1, intervals)).filter(|&pace| pace > Delta::ZERO)
}

/// The interval before `row`, if the rows on both sides keep one pace.
fn common_pace(rows: &Rows, row: usize) -> Option<Delta> {
    let [before, after] = [row.saturating_sub(SIDE_ROWS)..row, row..row + SIDE_ROWS]
        .map(|side| pace(&rows.times.within(side).collect::<Vec<_>>()));
    let (before, after) = (before?, after?);
    (before < after * 2 && after < before * 2).then_some(before)
}

/// Whether the rows from `row` on go over times that earlier rows have filled, with values of their own.
fn is_step_back(rows: &Rows, row: usize, pace: Delta) -> bool {
    let (newest, time) = (rows.times.at(row - 1), rows.times.at(row));
    let periods = (newest - time).whole_steps(pace);
    let earlier: Vec<Time> = rows.times.within(row.saturating_sub(2 * periods + 2)..row).collect();
    let overlapped = row - earlier.iter().filter(|&&own| own >= time).count();
    let later: Vec<Time> = rows.times.within(row..row + periods + SIDE_ROWS).collect();
    let goes_on =
        later.windows(2).all(|pair| (Delta::ZERO..(newest - time).scaled(1, 2)).contains(&(pair[1] - pair[0])));
    let is_copy = rows.times.at(overlapped) == time
        && rows.channels.iter().all(|values| values.at(overlapped).to_bits() == values.at(row).to_bits());
    rows.arrivals.is_empty() && periods >= 10 && (row - overlapped) * 2 >= periods && goes_on && !is_copy
}

/// Clocks are put forward by an hour in the small hours of a Sunday in spring, in either hemisphere.
fn is_summer_time(before: Time, step: Delta, pace: Delta) -> bool {
    let Ok(timestamp) = jiff::Timestamp::from_nanosecond((before + pace).as_nanos().into()) else { return false };
    let local = TimeZone::UTC.to_datetime(timestamp);
    (step - pace - HOUR).abs() <= pace.scaled(1, 2).max(Delta::SECOND)
        && local.weekday() == Weekday::Sunday
        && matches!(local.month(), 3 | 4 | 9 | 10)
        && local.hour() <= 3
}

fn is_step_forward(rows: &Rows, row: usize, pace: Delta, witnesses: &Witnesses) -> bool {
    let step = rows.times.at(row) - rows.times.at(row - 1);
    let first = row.saturating_sub(SIDE_ROWS);
    let counts_on = || {
        rows.sequence
            .at(row)
            .zip(rows.sequence.at(row - 1))
            .is_some_and(|(count, before)| count.checked_sub(before) == Some(1))
    };
    let arrives_at_once = || {
        let delay = |row: usize| Some(rows.arrivals.at(row)? - rows.times.at(row));
        let last = (row + SIDE_ROWS).min(rows.times.len()) - 1;
        [(row - 1, row), (first, last)].into_iter().all(|(before, after)| {
            delay(before).zip(delay(after)).is_some_and(|(before, after)| before - after > step.scaled(3, 4))
        })
    };
    let ticks_on = |&channel: &usize| {
        let values = &rows.channels[channel];
        let usual = (values.at(row - 1) - values.at(first)) / (row - 1 - first) as f64;
        let own = values.at(row) - values.at(row - 1);
        own > 0.0 && own < 3.0 * usual
    };
    step > pace * 10
        && (step > LONGEST_PAUSE && counts_on()
            || arrives_at_once()
            || step > Delta::seconds(60) && witnesses.clocks.iter().any(ticks_on))
        || witnesses.is_local && is_summer_time(rows.times.at(row - 1), step, pace)
}

/// Moves what follows each step to follow on. Gives the moved time of each first row with its step, and the shifts.
pub(super) fn close_up(rows: &mut Rows, witnesses: &Witnesses) -> (Vec<(Time, Delta)>, Corrections) {
    let has_witness =
        witnesses.is_local || !witnesses.clocks.is_empty() || !rows.sequence.is_empty() || !rows.arrivals.is_empty();
    let first: Vec<Time> = rows.times.within(0..SIDE_ROWS).collect();
    let long = if has_witness {
        pace(&first).map_or(Delta::SECOND, |pace| (pace * 2).clamp(Delta::SECOND, HOUR))
    } else {
        Delta::nanos(i64::MAX)
    };
    let (mut back, mut forward) = (Vec::new(), Vec::new());
    let mut before = rows.times.at(0);
    for (row, time) in rows.times.iter().enumerate() {
        if before - time > SMALLEST_STEP_BACK && back.len() <= MAX_STEPS_BACK {
            back.push(row);
        } else if time - before >= long && forward.len() < MAX_CANDIDATES {
            forward.push(row);
        }
        before = time;
    }
    if back.len() > MAX_STEPS_BACK {
        back.clear();
    }
    let back = back
        .into_iter()
        .filter_map(|row| Some((row, common_pace(rows, row).filter(|&pace| is_step_back(rows, row, pace))?)));
    let forward = forward.into_iter().filter_map(|row| {
        Some((row, common_pace(rows, row).filter(|&pace| is_step_forward(rows, row, pace, witnesses))?))
    });
    let mut found: Vec<(usize, Delta)> = back.chain(forward).collect();
    found.sort_unstable();

    let (mut steps, mut shifts, mut shift) = (Vec::new(), Vec::new(), Delta::ZERO);
    for (row, pace) in found {
        let step = rows.times.at(row) - rows.times.at(row - 1);
        shift += pace - step;
        steps.push((rows.times.at(row) + shift, step - pace));
        shifts.push((row, shift));
    }
    if !shifts.is_empty() {
        let shift_at = |row: usize| {
            shifts[..shifts.partition_point(|&(first, _)| first <= row)].last().map_or(Delta::ZERO, |last| last.1)
        };
        rows.times = rows.times.iter().enumerate().map(|(row, time)| time + shift_at(row)).collect();
        // Arrivals that were stamped by the same clock have stepped with it.
        let usual = rows.arrivals.at(0).map_or(Delta::ZERO, |arrival| arrival - rows.times.at(0));
        let nearest = |(row, (arrival, time)): (usize, (Option<Time>, Time))| {
            [arrival?, arrival? + shift_at(row)].into_iter().min_by_key(|&arrival| (arrival - time - usual).abs())
        };
        rows.arrivals = rows.arrivals.iter().zip(rows.times.iter()).enumerate().map(nearest).collect();
    }
    let corrections = steps.iter().zip(&shifts).map(|(&(time, _), &(_, shift))| (time, shift)).collect();
    (steps, corrections)
}

/// Gives the rows of the hour that comes twice, when summer time ends, the second of their two meanings.
pub(super) fn unfold(rows: &mut Rows, column: &TimeColumn) {
    if !column.has_summer_time() || rows.times.at(0) > rows.times.at(rows.times.len() - 1) + HOUR {
        return;
    }
    let mut recent = [Time::MIN; 2];
    let unfolded = |mut time: Time| {
        let [earlier, last] = recent;
        if time <= last
            && let Some(later) = column.second_reading(time)
        {
            let due = last + (last - earlier).min(HOUR);
            if (later - due).abs() < (time - due).abs() {
                time = later;
            }
        }
        recent = [last, time];
        time
    };
    rows.times = rows.times.iter().map(unfolded).collect();
}

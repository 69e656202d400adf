//! Repairs the times of a table's rows, and says what was wrong with them.

use hyperframes_model::{Corrections, Delta, Finding, FindingKind, Span, StreamKind, Time, inspect};
use hyperframes_store::Column;

use super::rows::{Faults, Rows};
use super::{Layout, TableError};

/// Times the rows by their rate. Skips in their counter stay holes.
pub(super) fn time_by_rate(rows: &mut Rows, rate_hz: f64) -> Option<Finding> {
    let mut counts: Column<Option<i64>> = Column::default();
    for (row, count) in rows.sequence.iter().enumerate() {
        // A lone count between two that agree is a misprint.
        let neighbours = row.checked_sub(1).and_then(|before| counts.at(before)).zip(rows.sequence.at(row + 1));
        let between = neighbours.filter(|&(before, after)| after.checked_sub(before) == Some(2));
        counts.push(between.map(|(before, _)| before + 1).or(count));
    }
    rows.sequence = counts;
    let highest = rows.sequence.iter().flatten().max().unwrap_or(0);
    let modulus = highest.unsigned_abs().saturating_add(1).checked_next_power_of_two().unwrap_or(1);
    let modulus = i64::try_from(modulus).unwrap_or(1);
    let mut periods = 0_i64;
    let time = |row: usize| {
        if row > 0 {
            let step = rows
                .sequence
                .at(row)
                .zip(rows.sequence.at(row - 1))
                .and_then(|(count, before)| count.checked_sub(before));
            // A counter that falls has either turned over or begun anew.
            let step = step.map(|step| if step < modulus / 4 - modulus { step + modulus } else { step });
            periods = periods.saturating_add(step.filter(|&step| step >= 0).unwrap_or(1));
        }
        Time::ZERO + Delta::from_seconds_f64(periods as f64 / rate_hz)
    };
    rows.times = (0..rows.times.len()).map(time).collect();

    // Such a line is an empty row to a spreadsheet, and a row of holes to pandas.
    let between = rows.lines.at(0)..rows.lines.at(rows.times.len() - 1);
    let line = rows.empty_lines.iter().find(|line| between.contains(line)).filter(|_| rows.sequence.is_empty())?;
    let message = format!("its empty rows, from line {line}, take no time; write NaN in any that should");
    Some(Finding::new(FindingKind::Guess, message))
}

/// Carries times of day over midnight, where their clock begins a new `turn`.
pub(super) fn unwrap_turns(rows: &mut Rows, turn: Delta) -> Corrections {
    let mut pieces = Vec::new();
    let mut carried = Delta::ZERO;
    let mut previous = Time::ZERO;
    let unwrapped = |time: Time| {
        if previous - time > turn.scaled(9, 10) {
            carried += turn;
            pieces.push((time + carried, carried));
        } else if carried > Delta::ZERO && time - previous > turn.scaled(99, 100) {
            // This row is a straggler from before the turn.
            carried = carried - turn;
        }
        previous = time;
        time + carried
    };
    rows.times = rows.times.iter().map(unwrapped).collect();
    pieces.into_iter().collect()
}

pub(super) fn check_advances(rows: &Rows, label: &str) -> Result<(), TableError> {
    let first = rows.times.at(0);
    if rows.times.len() > 10 && rows.times.iter().all(|time| time == first) {
        let remedy = "name another column (--time-column), or none and a rate (--rate)";
        return Err(TableError::Unclear(format!(
            "every row has the same time in {label}, as when a spreadsheet has rounded it; {remedy}"
        )));
    }
    Ok(())
}

pub(super) fn put_oldest_first(rows: &mut Rows) -> Option<Finding> {
    let first: Vec<Time> = rows.times.within(0..10_001).collect();
    let falling = first.windows(2).filter(|pair| pair[1] < pair[0]).count();
    let rising = first.windows(2).filter(|pair| pair[1] > pair[0]).count();
    if falling <= 2 || falling <= 9 * rising {
        return None;
    }
    rows.select(&(0..rows.times.len()).rev().collect());
    Some(Finding::new(FindingKind::Guess, "its rows are newest first, and are read from the end"))
}

/// The resets of a table's clock.
#[derive(Default)]
pub(super) struct Resets(Vec<Reset>);

struct Reset {
    /// The time of the first row after the reset, once that row is moved.
    time: Time,
    step: Delta,
    /// What is added to the times from there on.
    shift: Delta,
}

impl Resets {
    pub fn findings(&self) -> Vec<Finding> {
        inspect::jump_findings(&self.0.iter().map(|reset| (reset.time, reset.step)).collect::<Vec<_>>())
    }

    pub fn corrections(&self) -> Corrections {
        self.0.iter().map(|reset| (reset.time, reset.shift)).collect()
    }
}

/// Moves the rows of an excerpt as they were moved in the whole table.
pub(super) fn shift_as_known(rows: &mut Rows, layout: &Layout) -> Resets {
    let mut resets = Vec::new();
    if layout.shifts.is_empty() {
        return Resets(resets);
    }
    let mut before: Option<(Time, Delta)> = None;
    let shifted = |(time, line): (Time, usize)| {
        let shift = layout.shift_at(line);
        // A smaller change only makes up for the rounding of a rate, or for a counter's turn.
        if let Some((last, _)) = before.filter(|(_, last_shift)| (shift - *last_shift).abs() > Delta::millis(50)) {
            resets.push(Reset { time: time + shift, step: time - last, shift });
        }
        before = Some((time, shift));
        time + shift
    };
    rows.times = rows.times.iter().zip(rows.lines.iter()).map(shifted).collect();

    // Arrivals that were stamped by the same clock have jumped with it.
    let nearest = |((arrival, time), line): ((Option<Time>, Time), usize)| {
        [arrival?, arrival? + layout.shift_at(line)].into_iter().min_by_key(|&arrival| (arrival - time).abs())
    };
    rows.arrivals = rows.arrivals.iter().zip(rows.times.iter()).zip(rows.lines.iter()).map(nearest).collect();
    Resets(resets)
}

/// Takes out the rows whose times are outliers, and moves what follows each reset to follow on.
pub(super) fn repair_clock(rows: &mut Rows, outliers: &mut Faults) -> Resets {
    if !inspect::is_tangled(rows.times.iter()) {
        return Resets::default();
    }
    let mut times: Vec<Time> = rows.times.iter().collect();
    let found = inspect::untangle(&times, !rows.arrivals.is_empty());
    let mut resets = Vec::new();
    // From each of these rows on, what is added to the arrivals.
    let mut arrival_shifts = vec![(0, Delta::ZERO)];
    for (index, jump) in found.jumps.iter().enumerate() {
        let end = found.jumps.get(index + 1).map_or(times.len(), |next| next.row);
        for time in &mut times[jump.row..end] {
            *time += jump.shift;
        }
        // Arrivals that were stamped by the same clock have jumped with it.
        let earlier_shift = resets.last().map_or(Delta::ZERO, |reset: &Reset| reset.shift);
        let before = rows.arrivals.at(jump.row.saturating_sub(1)).map(|time| time + arrival_shifts[index].1);
        let have_jumped = before.zip(rows.arrivals.at(jump.row)).is_some_and(|(before, after)| {
            (after + jump.shift - before).abs() < (after + earlier_shift - before).abs()
        });
        arrival_shifts.push((jump.row, if have_jumped { jump.shift } else { Delta::ZERO }));
        resets.push(Reset { time: times[jump.row], step: jump.step, shift: jump.shift });
    }
    if !resets.is_empty() {
        rows.times = times.into_iter().collect();
        let shift_at = |row: usize| arrival_shifts[arrival_shifts.partition_point(|&(first, _)| first <= row) - 1].1;
        rows.arrivals = rows.arrivals.iter().enumerate().map(|(row, arrival)| Some(arrival? + shift_at(row))).collect();
    }
    if !found.wild.is_empty() {
        for &row in &found.wild {
            outliers.add(rows.lines.at(row), || "its time is far from its neighbours'".to_owned());
        }
        rows.select(&(0..rows.times.len()).filter(|row| found.wild.binary_search(row).is_err()).collect());
    }
    Resets(resets)
}

/// `rows` are still in the order of their lines, or in its reverse.
pub(super) fn unusable(rows: &Rows, outliers: &Faults) -> Vec<Finding> {
    /// How many bad lines a finding lists.
    const LISTED_LINES: usize = 5;
    let is_reversed = rows.lines.at(0) > rows.lines.at(rows.lines.len().saturating_sub(1));
    // A bad line is placed at the nearest good row, at best the one above it.
    let near = |line: usize| {
        let next = rows.lines.partition_point(|&other| if is_reversed { other > line } else { other < line });
        let around = next.saturating_sub(1)..(next + 1).min(rows.lines.len());
        let nearest = around.min_by_key(|&row| (rows.lines.at(row).abs_diff(line), rows.lines.at(row)));
        Span::instant(rows.times.at(nearest.unwrap_or(0)))
    };
    let kinds = [(&rows.rejected, "left out"), (outliers, "left out"), (&rows.damaged, "with an unreadable cell")];
    let bad_rows = kinds.into_iter().filter(|(faults, _)| !faults.lines.is_empty()).map(|(faults, fate)| {
        let count = faults.lines.len();
        let lines: Vec<String> = faults.lines.iter().take(LISTED_LINES).map(ToString::to_string).collect();
        let place = match count {
            1 => format!("on line {}: ", lines[0]),
            _ => format!(
                "on lines {}{}; on the first, ",
                lines.join(", "),
                if count > lines.len() { " and more" } else { "" }
            ),
        };
        let message = format!("{} {fate} {place}{}", StreamKind::Sensor.counted(count), faults.reason);
        Finding::new(FindingKind::BadRow, message).at_each(faults.lines.iter().map(|&line| near(line))).counting(count)
    });
    let cut_off = rows
        .cut_off_at
        .map(|line| Finding::new(FindingKind::Truncated, format!("The file is cut off in line {line}")).at(near(line)));
    bad_rows.chain(cut_off).collect()
}

/// `displaced` is that of [`Rows::displaced`].
pub(super) fn out_of_order(rows: &Rows, displaced: &[(Time, usize)]) -> Vec<Finding> {
    let finding = |(place, count): (std::ops::Range<usize>, usize)| {
        let message =
            format!("{} out of order, from line {}", StreamKind::Sensor.counted(count), rows.lines.at(place.start));
        let inside = displaced.iter().filter(|(_, row)| place.contains(row)).map(|&(time, _)| Span::instant(time));
        Finding::new(FindingKind::OutOfOrder, message).at_each(inside).counting(count)
    };
    let numbers: Vec<usize> = displaced.iter().map(|&(_, row)| row).collect();
    inspect::gathered(&numbers).into_iter().map(finding).collect()
}

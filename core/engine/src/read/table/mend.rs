//! Mends the times of a table's rows, and says what was wrong with them.

use std::cell::LazyCell;

use hyperframes_model::{Delta, Finding, FindingKind, Span, StreamKind, Time, inspect};

use super::rows::{Faults, Rows};
use super::{Layout, TableError};

/// Times the rows by their rate. Skips in their counter stay holes.
pub(super) fn count_off(rows: &mut Rows, rate_hz: f64) -> Option<Finding> {
    // A lone count between two that agree is a misprint.
    for row in 2..rows.sequence.len() {
        if let [Some(before), _, Some(after)] = rows.sequence[row - 2..=row]
            && after.checked_sub(before) == Some(2)
        {
            rows.sequence[row - 1] = Some(before + 1);
        }
    }
    let highest = rows.sequence.iter().flatten().copied().max().unwrap_or(0);
    let modulus =
        i64::try_from(highest.unsigned_abs().saturating_add(1).checked_next_power_of_two().unwrap_or(1)).unwrap_or(1);
    let mut count = 0_i64;
    for (row, time) in rows.times.iter_mut().enumerate().skip(1) {
        let step = rows.sequence.get(row - 1..=row).and_then(|pair| pair[1]?.checked_sub(pair[0]?));
        // A counter that falls has either turned over or begun anew.
        let step =
            step.map(|step| if step < modulus / 4 - modulus { step + modulus } else { step }).filter(|&step| step >= 0);
        count = count.saturating_add(step.unwrap_or(1));
        *time = Time::ZERO + Delta::from_seconds_f64(count as f64 / rate_hz);
    }
    // Such a line is an empty row to a spreadsheet, and a row of holes to pandas.
    let between = rows.lines.of(0)..rows.lines.of(rows.times.len() - 1);
    let line = rows.empty_lines.iter().find(|line| between.contains(line)).filter(|_| rows.sequence.is_empty())?;
    let message = format!("its empty rows, from line {line}, take no time; write NaN in any that should");
    Some(Finding::new(FindingKind::Guess, message))
}

/// Carries times of day over midnight.
pub(super) fn count_on_past_turns(times: &mut [Time], turn: Delta) {
    let (mut carried, mut previous) = (Delta::ZERO, Time::ZERO);
    for time in times {
        if previous - *time > turn.scaled(9, 10) {
            carried += turn;
        } else if carried > Delta::ZERO && *time - previous > turn.scaled(99, 100) {
            // It is a straggler from before the turn.
            carried = carried - turn;
        }
        previous = *time;
        *time += carried;
    }
}

pub(super) fn check_advances(rows: &Rows, label: &str) -> Result<(), TableError> {
    if rows.times.len() > 10 && rows.times.iter().all(|&time| time == rows.times[0]) {
        let remedy = "name another column (--time-column), or none and a rate (--rate)";
        return Err(TableError::Unclear(format!(
            "every row has the same time in {label}, as when a spreadsheet has rounded it; {remedy}"
        )));
    }
    Ok(())
}

pub(super) fn put_oldest_first(rows: &mut Rows) -> Option<Finding> {
    let steps = || rows.times.windows(2).take(10_000);
    let (falling, rising) =
        (steps().filter(|pair| pair[1] < pair[0]).count(), steps().filter(|pair| pair[1] > pair[0]).count());
    (falling > 2 && falling > 9 * rising).then(|| {
        rows.rearrange(&(0..rows.times.len()).rev().collect::<Vec<_>>());
        Finding::new(FindingKind::Guess, "its rows are newest first, and are read from the end")
    })
}

/// A reset of a table's clock.
pub(super) struct Reset {
    /// Of the first row after it, once that is moved.
    pub time: Time,
    pub step: Delta,
    /// What is added to the times from there on.
    pub shift: Delta,
}

pub(super) fn findings_of(resets: &[Reset]) -> Vec<Finding> {
    inspect::jump_findings(&resets.iter().map(|reset| (reset.time, reset.step)).collect::<Vec<_>>())
}

/// Moves the rows of an excerpt as they were moved in the whole table.
pub(super) fn shift_as_known(rows: &mut Rows, layout: &Layout) -> Vec<Reset> {
    let (mut resets, mut before) = (Vec::new(), None::<(Time, Delta)>);
    for (time, line) in rows.times.iter_mut().zip(rows.lines.all()) {
        let (own, shift) = (*time, layout.shift_at(line));
        *time += shift;
        // A smaller change only makes up for the rounding of a rate, or for a counter's turn.
        if let Some((last, _)) = before.filter(|(_, last)| (shift - *last).abs() > Delta::SECOND) {
            resets.push(Reset { time: *time, step: own - last, shift });
        }
        before = Some((own, shift));
    }
    // Arrivals that were stamped by the same clock have jumped with it.
    for ((arrival, time), line) in rows.arrivals.iter_mut().zip(&rows.times).zip(rows.lines.all()) {
        let nearest = |own: Time| [own, own + layout.shift_at(line)].into_iter().min_by_key(|&own| (own - *time).abs());
        *arrival = arrival.and_then(nearest);
    }
    resets
}

/// Takes out wild times, and moves what follows each reset to follow on.
pub(super) fn mend_clock(rows: &mut Rows, wild: &mut Faults) -> Vec<Reset> {
    let found = inspect::untangle(&rows.times, !rows.arrivals.is_empty());
    let mut jumps = Vec::new();
    for (index, jump) in found.jumps.iter().enumerate() {
        let piece = jump.row..found.jumps.get(index + 1).map_or(rows.times.len(), |next| next.row);
        rows.times[piece.clone()].iter_mut().for_each(|time| *time += jump.shift);
        jumps.push(Reset { time: rows.times[jump.row], step: jump.step, shift: jump.shift });
        // Arrivals that were stamped by the same clock have jumped with it.
        if let Some([Some(before), Some(after)]) = rows.arrivals.get(jump.row.saturating_sub(1)..=jump.row) {
            let earlier_shift = if index > 0 { found.jumps[index - 1].shift } else { Delta::ZERO };
            if (*after + jump.shift - *before).abs() < (*after + earlier_shift - *before).abs() {
                rows.arrivals[piece].iter_mut().flatten().for_each(|arrival| *arrival += jump.shift);
            }
        }
    }
    if !found.wild.is_empty() {
        for &row in &found.wild {
            wild.add(rows.lines.of(row), || "its time is far from its neighbours'".to_owned());
        }
        rows.rearrange(&(0..rows.times.len()).filter(|row| found.wild.binary_search(row).is_err()).collect::<Vec<_>>());
    }
    jumps
}

pub(super) fn unusable(rows: &Rows, wild: &Faults) -> Vec<Finding> {
    /// How many bad lines a finding lists.
    const LISTED_LINES: usize = 5;
    let by_line = LazyCell::new(|| {
        let mut by_line: Vec<(usize, Time)> = rows.lines.all().zip(rows.times.iter().copied()).collect();
        by_line.sort_unstable();
        by_line
    });
    // A bad line is placed at the nearest good row, at best the one above it.
    let near = |line: usize| {
        let below = by_line.partition_point(|&(own, _)| own < line);
        let around = by_line[below.saturating_sub(1)..].iter().take(2);
        Span::instant(around.min_by_key(|(own, _)| own.abs_diff(line)).map_or(Time::ZERO, |&(_, time)| time))
    };
    let kinds = [(&rows.rejected, "left out"), (wild, "left out"), (&rows.damaged, "with an unreadable cell")];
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

pub(super) fn out_of_order(rows: &Rows) -> Vec<Finding> {
    if rows.times.is_sorted() {
        return Vec::new();
    }
    let mut newest = Time::MIN;
    let is_displaced = |&row: &usize| {
        newest = newest.max(rows.times[row]);
        rows.times[row] < newest
    };
    let displaced: Vec<usize> = (0..rows.times.len()).filter(is_displaced).collect();
    let finding = |(place, count): (std::ops::Range<usize>, usize)| {
        let message =
            format!("{} out of order, from line {}", StreamKind::Sensor.counted(count), rows.lines.of(place.start));
        let inside = displaced.iter().filter(|row| place.contains(row)).map(|&row| Span::instant(rows.times[row]));
        Finding::new(FindingKind::OutOfOrder, message).at_each(inside).counting(count)
    };
    inspect::gathered(&displaced).into_iter().map(finding).collect()
}

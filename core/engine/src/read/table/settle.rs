//! Puts a table's rows in order of time, and says what was wrong with them.

use std::sync::Arc;

use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::place::Clock;
use hyperframes_model::{Delta, Finding, FindingKind, Span, StreamKind, Time};

use super::rows::{Faults, Rows};
use super::schema::Schema;
use super::time_column::Spelling;
use super::{Channel, Preview, Table, TableError};
use crate::read::{Content, ImportOptions, Reading, SourceStream};

pub(super) fn settle(
    mut rows: Rows,
    schema: Schema,
    preview: Preview,
    options: &ImportOptions,
) -> Result<Reading, TableError> {
    if rows.times.is_empty() {
        let first = rows.rejected.lines.first();
        return Err(first.map_or(TableError::NoRows, |line| {
            TableError::Unclear(format!("no row can be read; on line {line}, {}", rows.rejected.reason))
        }));
    }
    let kind = if schema.labels.is_empty() { StreamKind::Sensor } else { StreamKind::Event };
    let mut notes = guesses(&schema, &preview);
    let mut findings = Vec::new();
    let mut wild = Faults::default();
    match (&schema.time, schema.rate_hz) {
        (None, Some(rate_hz)) => count_off(&mut rows, rate_hz),
        (Some(time), _) => {
            if let Spelling::ClockFace { turn } = time.spelling {
                count_on_past_turns(&mut rows.times, turn);
            }
            if kind == StreamKind::Sensor {
                check_advances(&rows, &preview.label(time.column))?;
                notes.extend(put_oldest_first(&mut rows));
                findings.extend(mend_clock(&mut rows, &mut wild));
            }
        }
        (None, None) => {}
    }
    findings.extend(unusable(&rows, &wild));
    if kind == StreamKind::Sensor && schema.arrival.is_none() {
        findings.extend(out_of_order(&rows));
    }
    if !rows.times.is_sorted() {
        let mut order: Vec<usize> = (0..rows.times.len()).collect();
        order.sort_by_key(|&row| rows.times[row]);
        rows.rearrange(&order);
    }

    let sequence: Option<Vec<i64>> = rows.sequence.iter().copied().collect();
    let mut hints = Hints::default();
    (hints.sequence, hints.rate_hz) = (sequence.as_deref(), schema.rate_hz);
    let arrivals = schema.arrival.is_some().then(|| arrivals_of(&rows));
    let is_scheduled = kind == StreamKind::Sensor || schema.rate_hz.is_some();
    let timing = match leader_of_merged(&rows).filter(|_| schema.rate_hz.is_none()) {
        Some(leader) => inspect::merged(rows.times, &inspect::stamped(leader, &Hints::default())),
        None if is_scheduled => inspect::stamped(rows.times, &hints),
        None => inspect::irregular(rows.times),
    };
    findings.extend(inspect::findings(&timing, kind));

    let channels = schema
        .channels
        .iter()
        .zip(rows.channels)
        .map(|(channel, values)| Channel::new(preview.label(channel.column), values));
    let channels: Vec<Channel> = channels.collect();
    notes.extend(empty_cells(&channels));
    let clock = schema.time.as_ref().map_or(Clock::Own, |time| time.clock);
    let reading = describe(&schema, &preview, kind);
    let [applied, resolved] = schema.as_options(&preview, options);
    let table = Table {
        applied,
        resolved,
        lines: rows.lines,
        channels,
        labels: rows.labels,
        arrivals,
        preview: preview.shortened(),
        reading,
        unit_guess: schema.unit_guess,
    };
    let stream = SourceStream { content: Content::Table(Arc::new(table)), timing: Arc::new(timing), findings };
    Ok(Reading { clock, streams: vec![stream], findings: notes, unread: Vec::new(), stamps: Vec::new() })
}

/// Where each sensor fills its own columns in rows of its own, as plotting tools export them: the times of the fullest.
fn leader_of_merged(rows: &Rows) -> Option<Vec<Time>> {
    let filled = |values: &&Vec<f64>| values.iter().filter(|value| !value.is_nan()).count();
    // The usual table is settled by its first channel.
    if rows.channels.iter().any(|values| filled(&values) == values.len()) {
        return None;
    }
    let fullest = rows.channels.iter().max_by_key(filled)?;
    let is_of_others =
        |row: &usize| fullest[*row].is_nan() && rows.channels.iter().any(|values| !values[*row].is_nan());
    let is_merged = (0..fullest.len()).filter(is_of_others).count() * 5 > fullest.len();
    is_merged
        .then(|| rows.times.iter().zip(fullest).filter(|(_, value)| !value.is_nan()).map(|(time, _)| *time).collect())
}

/// Times the rows by their rate. Skips in their counter stay holes.
fn count_off(rows: &mut Rows, rate_hz: f64) {
    let highest = rows.sequence.iter().flatten().copied().max().unwrap_or(0);
    let modulus =
        i64::try_from(highest.unsigned_abs().saturating_add(1).checked_next_power_of_two().unwrap_or(1)).unwrap_or(1);
    let mut count = 0_i64;
    for (row, time) in rows.times.iter_mut().enumerate().skip(1) {
        let step = rows.sequence.get(row - 1..=row).and_then(|pair| pair[1]?.checked_sub(pair[0]?));
        // A counter that falls has either turned over or begun anew.
        let step =
            step.map(|step| if step < -modulus * 3 / 4 { step + modulus } else { step }).filter(|&step| step >= 0);
        count = count.saturating_add(step.unwrap_or(1));
        *time = Time::ZERO + Delta::from_seconds_f64(count as f64 / rate_hz);
    }
}

/// Carries times of day over midnight.
fn count_on_past_turns(times: &mut [Time], turn: Delta) {
    let (mut carried, mut previous) = (Delta::ZERO, Time::ZERO);
    for time in times {
        if previous - *time > turn.scaled(9, 10) {
            carried += turn;
        }
        previous = *time;
        *time += carried;
    }
}

fn check_advances(rows: &Rows, label: &str) -> Result<(), TableError> {
    if rows.times.len() > 10 && rows.times.iter().all(|&time| time == rows.times[0]) {
        let remedy = "name another column (--time-column), or none and a rate (--rate)";
        return Err(TableError::Unclear(format!(
            "every row has the same time in {label}, as when a spreadsheet has rounded it; {remedy}"
        )));
    }
    Ok(())
}

fn put_oldest_first(rows: &mut Rows) -> Option<Finding> {
    let steps = || rows.times.windows(2).take(10_000);
    let (falling, rising) =
        (steps().filter(|pair| pair[1] < pair[0]).count(), steps().filter(|pair| pair[1] > pair[0]).count());
    (falling > 2 && falling > 9 * rising).then(|| {
        rows.rearrange(&(0..rows.times.len()).rev().collect::<Vec<_>>());
        Finding::new(FindingKind::Guess, "its rows are newest first, and are read from the end")
    })
}

/// Takes out wild times, and moves what follows each reset to follow on.
fn mend_clock(rows: &mut Rows, wild: &mut Faults) -> Vec<Finding> {
    let found = inspect::untangle(&rows.times, !rows.arrivals.is_empty());
    let mut jumps = Vec::new();
    for (index, jump) in found.jumps.iter().enumerate() {
        let piece = jump.row..found.jumps.get(index + 1).map_or(rows.times.len(), |next| next.row);
        rows.times[piece.clone()].iter_mut().for_each(|time| *time += jump.shift);
        jumps.push((rows.times[jump.row], jump.step));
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
            wild.add(rows.lines[row] as usize, || "its time is far from its neighbours'".to_owned());
        }
        rows.rearrange(&(0..rows.times.len()).filter(|row| found.wild.binary_search(row).is_err()).collect::<Vec<_>>());
    }
    inspect::jump_findings(&jumps)
}

/// A row without a time of arrival is taken to have come with the last that has one.
fn arrivals_of(rows: &Rows) -> Vec<Time> {
    let delay_of = |(arrival, time): (&Option<Time>, &Time)| Some((*arrival)? - *time);
    let mut delay = rows.arrivals.iter().zip(&rows.times).find_map(delay_of).unwrap_or_default();
    let arrival = |row: (&Option<Time>, &Time)| {
        delay = delay_of(row).unwrap_or(delay);
        *row.1 + delay
    };
    rows.arrivals.iter().zip(&rows.times).map(arrival).collect()
}

fn unusable(rows: &Rows, wild: &Faults) -> Vec<Finding> {
    // A bad line is placed at the last good row above it.
    let near = |line: usize| {
        let nearest = rows.lines.iter().enumerate().min_by_key(|&(_, &own)| ((own as usize).abs_diff(line), own));
        let time = rows.times[nearest.map_or(0, |(row, _)| row)];
        Span::new(time, time + Delta::NANOSECOND)
    };
    let kinds = [(&rows.rejected, "left out"), (wild, "left out"), (&rows.damaged, "with an unreadable cell")];
    let bad_rows = kinds.into_iter().filter(|(faults, _)| faults.count > 0).map(|(faults, fate)| {
        let lines: Vec<String> = faults.lines.iter().map(ToString::to_string).collect();
        let place = match faults.count {
            1 => format!("on line {}: ", lines[0]),
            count => format!(
                "on lines {}{}; on the first, ",
                lines.join(", "),
                if count > lines.len() { " and more" } else { "" }
            ),
        };
        let message = format!("{} {fate} {place}{}", StreamKind::Sensor.counted(faults.count), faults.reason);
        Finding::new(FindingKind::BadRow, message)
            .at(near(faults.lines[0]).hull(near(faults.last_line)))
            .counting(faults.count)
    });
    let cut_off = rows
        .cut_off_at
        .map(|line| Finding::new(FindingKind::Truncated, format!("The file is cut off in line {line}")).at(near(line)));
    bad_rows.chain(cut_off).collect()
}

fn out_of_order(rows: &Rows) -> Vec<Finding> {
    let mut newest = Time::MIN;
    let is_displaced = |&row: &usize| {
        newest = newest.max(rows.times[row]);
        rows.times[row] < newest
    };
    let displaced: Vec<usize> = (0..rows.times.len()).filter(is_displaced).collect();
    let finding = |(place, count): (std::ops::Range<usize>, usize)| {
        let message =
            format!("{} out of order, from line {}", StreamKind::Sensor.counted(count), rows.lines[place.start]);
        let span = rows.times[place].iter().map(|&time| Span::new(time, time + Delta::NANOSECOND)).reduce(Span::hull);
        Finding::new(FindingKind::OutOfOrder, message).at(span.unwrap_or_default()).counting(count)
    };
    inspect::gathered(&displaced).into_iter().map(finding).collect()
}

fn listed(names: impl Iterator<Item = String>) -> String {
    let names: Vec<String> = names.collect();
    match names.len().checked_sub(4) {
        Some(more @ 2..) => format!("{} and {more} more", names[..4].join(", ")),
        _ => names.join(", "),
    }
}

fn empty_cells(channels: &[Channel]) -> Option<Finding> {
    let holes: Vec<usize> =
        channels.iter().map(|channel| channel.values.iter().filter(|value| value.is_nan()).count()).collect();
    let names =
        listed(channels.iter().zip(&holes).filter(|(_, holes)| **holes > 0).map(|(channel, _)| channel.name.clone()));
    let count = Some(holes.iter().sum()).filter(|&count: &usize| count > 0)?;
    let cells = if count == 1 { "1 cell has".to_owned() } else { format!("{count} cells have") };
    Some(Finding::new(FindingKind::EmptyCells, format!("{cells} no value, in {names}")).counting(count))
}

fn guesses(schema: &Schema, preview: &Preview) -> Vec<Finding> {
    let time = match (&schema.time, schema.rate_hz) {
        (Some(time), _) if schema.is_time_guessed => {
            Some(format!("{} is taken as the time, in {}", preview.label(time.column), time.describe()))
        }
        (Some(time), _) if time.is_inferred => {
            Some(format!("{} has no unit, and is read as {}", preview.label(time.column), time.describe()))
        }
        (None, Some(rate)) if schema.is_time_guessed => {
            Some(format!("its rows have no times, and are read at the {rate} Hz of its title"))
        }
        _ => None,
    };
    let unused = (!schema.unused.is_empty())
        .then(|| format!("not shown: {}", listed(schema.unused.iter().map(|&column| preview.label(column)))));
    let time = time.map(|message| Finding::new(FindingKind::Guess, message));
    time.into_iter().chain(unused.map(|message| Finding::new(FindingKind::Skipped, message))).collect()
}

fn describe(schema: &Schema, preview: &Preview, kind: StreamKind) -> Vec<(&'static str, String)> {
    let column =
        |time: &super::time_column::TimeColumn| format!("{}, as {}", preview.label(time.column), time.describe());
    let items = [
        ("Time", schema.time.as_ref().map(column)),
        ("Rate", schema.rate_hz.map(|rate| format!("{rate} Hz"))),
        ("Arrival", schema.arrival.as_ref().map(column)),
        ("Counter", schema.sequence.map(|column| preview.label(column))),
        (
            "Text",
            (kind == StreamKind::Event).then(|| listed(schema.labels.iter().map(|&column| preview.label(column)))),
        ),
    ];
    items.into_iter().filter_map(|(what, how)| Some((what, how?))).collect()
}

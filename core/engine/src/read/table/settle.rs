//! Makes a stream of a table's rows, and says how they were read.

use std::path::Path;
use std::sync::Arc;

use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::place::Clock;
use hyperframes_model::{Finding, FindingKind, StreamKind, Time};

use super::mend::{
    check_advances, count_off, count_on_past_turns, findings_of, mend_clock, out_of_order, put_oldest_first,
    shift_as_known, unusable,
};
use super::rows::{Faults, Rows};
use super::schema::{ChannelColumn, Schema};
use super::time_column::Spelling;
use super::{Channel, Layout, Preview, RowFile, Table, TableError, doubts};
use crate::read::{Content, ImportOptions, Reading, SourceStream, Store, listed};

pub(super) fn settle(
    mut rows: Rows,
    schema: Schema,
    preview: Preview,
    options: &ImportOptions,
    path: &Path,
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
    let mut jumps = Vec::new();
    match (&schema.time, schema.rate_hz) {
        (None, Some(rate_hz)) => notes.extend(count_off(&mut rows, rate_hz)),
        (Some(time), _) => {
            if let Spelling::ClockFace { turn } = time.spelling {
                count_on_past_turns(&mut rows.times, turn);
            }
            if kind == StreamKind::Sensor && options.layout.is_none() {
                check_advances(&rows, &preview.label(time.column))?;
                notes.extend(put_oldest_first(&mut rows));
                jumps = mend_clock(&mut rows, &mut wild);
            }
        }
        (None, None) => {}
    }
    if let Some(layout) = &options.layout {
        jumps = shift_as_known(&mut rows, layout);
        notes.extend(put_oldest_first(&mut rows));
    }
    findings.extend(findings_of(&jumps));
    findings.extend(unusable(&rows, &wild));
    if kind == StreamKind::Sensor && schema.arrival.is_none() {
        findings.extend(out_of_order(&rows));
    }
    rows.sort();

    let sequence: Option<Vec<i64>> = rows.sequence.iter().copied().collect();
    let mut hints = Hints::default();
    (hints.sequence, hints.rate_hz) = (sequence.as_deref(), schema.rate_hz);
    let arrivals = schema.arrival.is_some().then(|| arrivals_of(&rows).into());
    let is_scheduled = kind == StreamKind::Sensor || schema.rate_hz.is_some();
    let channel = |(own, values): (&ChannelColumn, _)| Channel::new(preview.label(own.column), values);
    let channels: Vec<Channel> = schema.channels.iter().zip(rows.channels).map(channel).collect();
    let leader = leader_of_merged(&channels, &rows.times).filter(|_| schema.rate_hz.is_none());
    let timing = match leader {
        Some(leader) => inspect::merged(rows.times, &inspect::stamped(leader, &Hints::default())),
        None if is_scheduled => inspect::stamped(rows.times, &hints),
        None => inspect::numbered(rows.times, hints.sequence.unwrap_or_default()),
    };

    findings.extend(inspect::findings(&timing, kind));
    notes.extend(empty_cells(&channels));
    notes.extend(doubts::of_file(path, &preview, if schema.labels.is_empty() { &[] } else { &rows.labels }));
    findings.extend(
        doubts::outages(&channels, &timing).filter(|_| schema.unused.is_empty() && rows.damaged.lines.is_empty()),
    );
    let clock = schema.time.as_ref().map_or(Clock::Own, |time| time.clock);
    let reading = describe(&schema, &preview, kind);
    let [applied, resolved] = schema.as_options(&preview, options);
    let pictures = if schema.pictures.is_some() { std::mem::take(&mut rows.labels) } else { Vec::new() };
    let table = Table {
        applied,
        resolved,
        layout: Layout::of(&schema, &preview),
        lines: rows.lines,
        sequence: sequence.filter(|counts| !counts.is_empty()),
        channels,
        labels: rows.labels,
        pictures,
        preview: preview.shortened(),
        reading,
        unit_guess: schema.unit_guess,
    };
    let (store, table) = (Store::Rows(vec![RowFile::new(path, &table)]), Arc::new(table));
    let (content, timing) = (Content::Table(Arc::clone(&table)), Arc::new(timing));
    let shifts = jumps.iter().map(|jump| (jump.time, jump.shift)).collect();
    let stream = SourceStream { name: None, content, timing, arrivals, store, shifts, findings };
    Ok(Reading { findings: notes, table: Some(table), ..Reading::new(clock, vec![stream]) })
}

/// Where each sensor fills its own columns in rows of its own, as plotting tools export them: the times of the fullest.
pub(super) fn leader_of_merged(channels: &[Channel], times: &[Time]) -> Option<Vec<Time>> {
    let columns = || channels.iter().map(|channel| &channel.values);
    let fullest = columns().rev().min_by_key(|values| values.holes()).filter(|fullest| fullest.holes() > 0)?;
    let is_of_others = |&(row, own): &(usize, f64)| own.is_nan() && columns().any(|values| !values.at(row).is_nan());
    let is_merged = fullest.all().enumerate().filter(is_of_others).count() * 5 > times.len();
    is_merged
        .then(|| times.iter().zip(fullest.all()).filter(|(_, value)| !value.is_nan()).map(|(time, _)| *time).collect())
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

fn empty_cells(channels: &[Channel]) -> Option<Finding> {
    let holes: Vec<usize> = channels.iter().map(|channel| channel.values.holes()).collect();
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
    let unused =
        schema.unused.iter().filter(|&&column| Some(column) != schema.pictures).map(|&column| preview.label(column));
    let unused = unused.chain(preview.unshown.iter().cloned());
    let unused = Some(listed(unused)).filter(|names| !names.is_empty()).map(|names| format!("not shown: {names}"));
    let guesses = time.into_iter().chain(preview.guess.clone());
    guesses
        .map(|message| Finding::new(FindingKind::Guess, message))
        .chain(unused.map(|message| Finding::new(FindingKind::Skipped, message)))
        .collect()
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

//! Makes a stream of a table's rows, and says how they were read.

use std::path::Path;
use std::sync::Arc;

use hyperframes_model::place::Clock;
use hyperframes_model::{Corrections, Finding, FindingKind, StreamKind, Time};
use hyperframes_store::Column;

use super::repair::{self, Resets};
use super::rows::{Faults, Rows};
use super::schema::{ChannelColumn, Schema};
use super::time_column::Spelling;
use super::{Channel, Layout, Preview, RowFiles, Schedule, Table, TableError, doubts};
use crate::{Content, ImportOptions, Sink, SourceStream, Store, listed};

/// Repairs and sorts the rows. Gives the findings about them and what was done to their times; notes go to `sink`.
fn put_in_order(
    rows: &mut Rows,
    schema: &Schema,
    preview: &Preview,
    layout: Option<&Layout>,
    sink: &mut Sink,
) -> Result<(Vec<Finding>, Corrections), TableError> {
    let is_sensor = schema.labels.is_empty();
    let mut outliers = Faults::default();
    let mut turns = Corrections::default();
    let mut resets = Resets::default();
    if let Some(time) = &schema.time {
        if let Spelling::ClockFace { turn } = time.spelling {
            turns = repair::unwrap_turns(rows, turn);
        }
        if is_sensor && layout.is_none() {
            repair::check_advances(rows, &preview.label(time.column))?;
            sink.findings.extend(repair::put_oldest_first(rows));
            resets = repair::repair_clock(rows, &mut outliers);
        }
    } else if let Some(rate_hz) = schema.rate_hz {
        sink.findings.extend(repair::time_by_rate(rows, rate_hz));
    }
    if let Some(layout) = layout {
        resets = repair::shift_as_known(rows, layout);
        sink.findings.extend(repair::put_oldest_first(rows));
    }

    let mut findings = resets.findings();
    findings.extend(repair::unusable(rows, &outliers));
    let displaced = rows.displaced();
    if is_sensor && schema.arrival.is_none() {
        findings.extend(repair::out_of_order(rows, &displaced));
    }
    rows.sort(displaced);
    Ok((findings, turns.then(&resets.corrections())))
}

pub(super) fn into_sink(
    mut rows: Rows,
    schema: Schema,
    preview: Preview,
    options: &ImportOptions,
    path: &Path,
    sink: &mut Sink,
) -> Result<(), TableError> {
    if rows.times.is_empty() {
        return Err(rows.rejected.lines.first().map_or(TableError::NoRows, |line| {
            TableError::Unclear(format!("no row can be read; on line {line}, {}", rows.rejected.reason))
        }));
    }
    let kind = if schema.labels.is_empty() { StreamKind::Sensor } else { StreamKind::Event };
    sink.clock = schema.time.as_ref().map_or(Clock::Own, |time| time.clock);
    sink.findings.extend(guesses(&schema, &preview));
    let (mut findings, corrections) = put_in_order(&mut rows, &schema, &preview, options.layout.as_deref(), sink)?;

    let arrivals = schema.arrival.is_some().then(|| arrivals_of(&rows));
    let channel = |(column, values): (&ChannelColumn, _)| Channel::new(preview.label(column.column), values);
    let channels: Vec<Channel> = schema.channels.iter().zip(rows.channels).map(channel).collect();
    let pictures = if schema.pictures.is_some() { std::mem::take(&mut rows.labels) } else { Column::default() };
    sink.findings.extend(empty_cells(&channels));
    sink.findings.extend(doubts::of_file(path, &preview, &rows.labels));
    let [applied, resolved] = schema.as_options(&preview, options);
    let table = Arc::new(Table {
        applied,
        resolved,
        layout: Layout::of(&schema, &preview),
        reading: describe(&schema, &preview, kind),
        lines: rows.lines,
        sequence: rows.sequence.iter().collect::<Option<Column<i64>>>().filter(|counts| !counts.is_empty()),
        channels,
        labels: rows.labels,
        pictures: pictures.iter().collect(),
        preview: preview.shortened(),
        unit_guess: schema.unit_guess,
    });

    let usual_schedule = if kind == StreamKind::Sensor { Schedule::Measured } else { Schedule::Irregular };
    let timing = table.timing(rows.times, schema.rate_hz.map_or(usual_schedule, Schedule::Declared));
    findings.extend(hyperframes_model::inspect::findings(&timing, kind));
    if schema.unused.is_empty() && rows.damaged.lines.is_empty() {
        findings.extend(doubts::outages(&table.channels, &timing));
    }
    sink.streams.push(SourceStream {
        name: None,
        content: Content::Table(Arc::clone(&table)),
        timing: Arc::new(timing),
        arrivals,
        store: Store::Native(Arc::new(RowFiles::new(path, &table))),
        corrections,
        findings,
    });
    sink.table = Some(table);
    Ok(())
}

/// A row without a time of arrival is taken to have the delay of the last row that has one.
fn arrivals_of(rows: &Rows) -> Column<Time> {
    let delay_of = |(arrival, time): (Option<Time>, Time)| Some(arrival? - time);
    let pairs = rows.arrivals.iter().zip(rows.times.iter());
    let mut delay = pairs.clone().find_map(delay_of).unwrap_or_default();
    let arrival = |(arrival, time)| {
        delay = delay_of((arrival, time)).unwrap_or(delay);
        time + delay
    };
    pairs.map(arrival).collect()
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

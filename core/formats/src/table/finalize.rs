//! Makes a stream of a table's rows, and says how they were read.

use std::sync::Arc;

use hyperframes_model::place::Clock;
use hyperframes_model::{Corrections, Delta, Finding, FindingKind, StreamKind, Time, Timing, inspect};
use hyperframes_store::Column;

use super::names::Name;
use super::repair::{self, Resets};
use super::rows::{Faults, Rows};
use super::schema::{ChannelColumn, Schema};
use super::steps::{self, Witnesses};
use super::{Channel, Layout, Preview, RowFiles, Schedule, Table, TableError, doubts};
use crate::{Content, Input, Sink, SourceStream, Store, listed};

/// Repairs and sorts the rows. Gives the findings about them and what was done to their times; notes go to `sink`.
fn put_in_order(
    rows: &mut Rows,
    schema: &Schema,
    preview: &Preview,
    layout: Option<&Layout>,
    sink: &mut Sink,
) -> Result<(Vec<Finding>, Corrections), TableError> {
    let is_sensor = schema.labels.is_empty();
    // One pass clears most logs, and spares them the three that look for resets, steps and disorder.
    let mut is_steady = false;
    let mut outliers = Faults::default();
    let mut turns = Corrections::default();
    let mut resets = Resets::default();
    let (mut steps, mut closed_up) = (Vec::new(), Corrections::default());
    if let Some(time) = &schema.time {
        steps::unfold(rows, time);
        if let Some(turn) = time.turn() {
            turns = repair::unwrap_turns(rows, turn);
        }
        if is_sensor && layout.is_none() {
            repair::check_advances(rows, &preview.label(time.column))?;
            sink.findings.extend(repair::put_oldest_first(rows));
            is_steady = rows.is_steady();
        }
        if is_sensor && layout.is_none() && !is_steady {
            resets = repair::repair_clock(rows, &mut outliers);
            let is_clock =
                |&index: &usize| Name::new(&preview.names[schema.channels[index].column]).time_rank().is_some();
            let clocks = (0..schema.channels.len()).filter(is_clock).collect();
            (steps, closed_up) = steps::close_up(rows, &Witnesses { clocks, is_local: time.clock == Clock::LocalDate });
        }
    } else if let Some(rate_hz) = schema.rate_hz {
        sink.findings.extend(repair::time_by_rate(rows, rate_hz));
    }
    if let Some(layout) = layout {
        resets = repair::shift_as_known(rows, layout);
        sink.findings.extend(repair::put_oldest_first(rows));
    }

    let moved = |span: hyperframes_model::Span| span + (closed_up.source_from_file(span.start) - span.start);
    let mut findings: Vec<Finding> = resets.findings().into_iter().map(|finding| finding.mapped(moved)).collect();
    findings.extend(inspect::jump_findings(&steps));
    findings.extend(repair::unusable(rows, &outliers));
    let displaced = if is_steady { Vec::new() } else { rows.displaced() };
    if is_sensor && schema.arrival.is_none() {
        findings.extend(repair::out_of_order(rows, &displaced));
    }
    rows.sort(displaced);
    Ok((findings, turns.then(&resets.corrections()).then(&closed_up)))
}

pub(super) fn into_sink(
    mut rows: Rows,
    mut schema: Schema,
    preview: Preview,
    key: Option<String>,
    input: &Input<'_>,
    sink: &mut Sink,
) -> Result<(), TableError> {
    let (options, path) = (input.options, &input.file.path);
    if rows.times.is_empty() {
        return Err(rows.rejected.lines.first().map_or(TableError::NoRows, |line| {
            TableError::Unclear(format!("no row can be read; on line {line}, {}", rows.rejected.reason))
        }));
    }
    let kind = if schema.labels.is_empty() { StreamKind::Sensor } else { StreamKind::Event };
    sink.clock = schema.time.as_ref().map_or(Clock::Own, |time| time.clock);
    sink.findings.extend(guesses(&schema, &preview));
    if let Some(line) = rows.take_signature() {
        sink.note(FindingKind::Skipped, format!("the signature from line {line} on is no data"));
    }
    let (mut findings, mut corrections) = put_in_order(&mut rows, &schema, &preview, options.layout.as_deref(), sink)?;
    // Times that count from zero count from the start that a title gives.
    let counts_from_zero =
        sink.clock == Clock::Own && schema.arrival.is_none() && rows.times.at(0).since_zero().abs() <= Delta::SECOND;
    if let Some((start, clock)) = schema.zero.or(schema.declared.start.filter(|_| counts_from_zero)) {
        let shift = start.since_zero();
        rows.times = rows.times.iter().map(|time| time + shift).collect();
        rows.arrivals = rows.arrivals.iter().map(|arrival| Some(arrival? + shift)).collect();
        findings = findings.into_iter().map(|finding| finding.mapped(|span| span + shift)).collect();
        corrections = corrections.then(&Corrections::constant(shift));
        sink.clock = clock;
    }
    let is_held =
        |rate_hz: &f64| kind == StreamKind::Sensor && schema.time.is_some() && falls_below(&rows.times, *rate_hz);
    schema.rate_hz = schema.rate_hz.or(schema.declared.rate_hz.filter(is_held));

    let arrivals = schema.arrival.is_some().then(|| arrivals_of(&rows));
    let channel = |(column, values): (&ChannelColumn, _)| Channel::new(preview.label(column.column), values);
    let channels: Vec<Channel> = schema.channels.iter().zip(rows.channels).map(channel).collect();
    let pictures = if schema.pictures.is_some() { std::mem::take(&mut rows.labels) } else { Column::default() };
    sink.findings.extend(empty_cells(&channels));
    sink.findings.extend(doubts::of_file(path, &preview, &rows.labels));
    let [applied, resolved] = schema.as_options(&preview, options);
    let table = Arc::new(Table {
        may_rest: false,
        applied,
        resolved,
        layout: Layout::of(&schema, &preview, key.clone()),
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
    findings.extend(inspect::findings(&timing, kind));
    sink.findings.extend(
        schema
            .declared
            .rows
            .filter(|_| key.is_none())
            .and_then(|declared| shortfall(declared, &timing, rows.rejected.lines.len())),
    );
    if schema.unused.is_empty() && rows.damaged.lines.is_empty() {
        findings.extend(doubts::outages(&table.channels, &timing));
    }
    sink.streams.push(SourceStream {
        name: None,
        key,
        known_role: None,
        content: Content::Table(Arc::clone(&table)),
        timing: Arc::new(timing),
        arrivals,
        sound_blocks: Column::default(),
        store: Store::Native(Arc::new(RowFiles::new(path, &table))),
        corrections,
        findings,
    });
    sink.table.get_or_insert(table);
    Ok(())
}

/// Whether the rows keep the rate that a title declares for a while, and a lower one elsewhere, which is then loss.
fn falls_below(times: &Column<Time>, rate_hz: f64) -> bool {
    let timing = Schedule::Measured.timing(times.clone(), None);
    let shares = || timing.pieces().iter().map(|piece| 1e9 / piece.period_ns / rate_hz);
    timing.pieces().len() > 1 && shares().all(|share| share < 1.05) && shares().any(|share| share > 0.95)
}

/// The finding for a table that has fewer rows than its title declares, though its gaps are counted too.
fn shortfall(declared: usize, timing: &Timing, rejected: usize) -> Option<Finding> {
    // Writers differ on whether the header, or the last row, counts.
    let lacking = declared.checked_sub(timing.len() + timing.missing() + rejected).filter(|&lacking| lacking > 1)?;
    let message = format!("its title declares {}, and it has {}", StreamKind::Sensor.counted(declared), timing.len());
    Some(Finding::new(FindingKind::Truncated, message).counting(lacking))
}

/// A row without a time of arrival is taken to have the delay of the last row that has one.
pub(super) fn arrivals_of(rows: &Rows) -> Column<Time> {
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
        ("Key", preview.key_column.map(|column| preview.label(column))),
        ("Counter", schema.sequence.map(|column| preview.label(column))),
        (
            "Text",
            (kind == StreamKind::Event).then(|| listed(schema.labels.iter().map(|&column| preview.label(column)))),
        ),
    ];
    items.into_iter().filter_map(|(what, how)| Some((what, how?))).collect()
}

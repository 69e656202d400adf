//! Reads a table that several publishers share, in one pass, as a stream for each.

use std::collections::BTreeMap;

use hyperframes_model::place::Clock;
use hyperframes_model::{Finding, FindingKind, StreamKind, Time};

use super::key_column::KeyColumn;
use super::rows::Rows;
use super::schema::Schema;
use super::{Preview, TableError, finalize};
use crate::{Input, Sink};

pub(super) const MAX_KEYS: usize = 500;
/// The schema of a kind of row is worked out from at least so many of them, if the file has them.
const MIN_SAMPLED_ROWS: usize = 20;
const MAX_SAMPLED_ROWS: usize = 500;

/// Says which schema reads a row, by the row's key.
#[derive(Clone, Debug)]
pub(super) struct Split {
    column: usize,
    /// The schema of each kind of row, with its header.
    kinds: BTreeMap<String, (Schema, Vec<String>)>,
    /// The schema of all keys, if their rows are alike.
    common: Option<Schema>,
}

/// The rows that have been read, grouped by their keys.
#[derive(Clone, Default)]
pub(super) struct ByKey {
    pub rows: BTreeMap<String, Rows>,
    /// For each key without a schema, how many rows it has, and the first of them.
    unknown: BTreeMap<String, (usize, Vec<Vec<String>>)>,
}

impl ByKey {
    fn has_too_many(&self) -> bool {
        self.rows.len() + self.unknown.len() > MAX_KEYS
    }

    /// `line` counts from 1, and `is_unfinished` says that the file ends in it.
    pub fn push(&mut self, split: &Split, cells: &[&[u8]], line: usize, is_unfinished: bool) {
        if self.has_too_many() || cells.iter().all(|cell| cell.is_empty()) {
            return;
        }
        let key = String::from_utf8_lossy(cells.get(split.column).copied().unwrap_or_default());
        let schema = match (split.kinds.get(&*key), &split.common) {
            (Some((_, header)), _) if header.iter().map(String::as_bytes).eq(cells.iter().copied()) => return,
            (Some((schema, _)), _) | (None, Some(schema)) => schema,
            (None, None) => {
                let (count, sample) = self.unknown.entry(key.into_owned()).or_default();
                *count += 1;
                if sample.len() < MAX_SAMPLED_ROWS {
                    sample.push(cells.iter().map(|cell| String::from_utf8_lossy(cell).into_owned()).collect());
                }
                return;
            }
        };
        let rows = match self.rows.get_mut(&*key) {
            Some(rows) => rows,
            None => self.rows.entry(key.into_owned()).or_insert_with(|| Rows::new(schema)),
        };
        rows.lines_read = line - 1;
        rows.begin_line(0, is_unfinished);
        rows.push(schema, cells);
    }

    /// Adds those of a block that begins after so many lines.
    pub fn append(&mut self, later: Self, lines_before: usize) {
        if self.has_too_many() {
            return;
        }
        for (key, more) in later.rows {
            let rows = self.rows.entry(key).or_default();
            rows.channels.resize(more.channels.len(), hyperframes_store::Column::default());
            rows.lines_read = lines_before;
            rows.append(more);
        }
        for (key, (more, rows)) in later.unknown {
            let (count, sample) = self.unknown.entry(key).or_default();
            *count += more;
            sample.extend(rows.into_iter().take(MAX_SAMPLED_ROWS - sample.len()));
        }
    }
}

type Parse<'a> = &'a dyn Fn(&Schema) -> Result<Rows, TableError>;

/// A kind of row: its first rows, and its schema or why it has none.
type Kind = (Preview, Result<Schema, TableError>);

fn kind(whole: &Preview, key: &str, rows: Vec<Vec<String>>, input: &Input<'_>) -> Kind {
    let preview = whole.of_key(key, rows);
    let schema = Schema::infer(&preview, input.options, true);
    (preview, schema)
}

/// A unit that is guessed from the intervals would differ between a fast kind and a slow one, which share a clock.
fn share_unit(kinds: &mut BTreeMap<String, Kind>) {
    let guesses =
        kinds.values().filter_map(|(preview, schema)| Some((preview, schema.as_ref().ok()?.unit_guess.as_ref()?)));
    let Some(unit) = guesses.max_by_key(|(preview, _)| preview.rows.len()).map(|(_, guess)| guess.taken) else {
        return;
    };
    for schema in kinds.values_mut().filter_map(|(_, schema)| schema.as_mut().ok()) {
        schema.take_unit(unit);
    }
}

/// Starts the kinds that count from power-on together with those that are dated, which would be decades away.
fn share_clock(kinds: &mut BTreeMap<String, Kind>, by_key: &ByKey) -> Option<Finding> {
    let start_of = |key: &str, schema: &Schema| {
        let rows = by_key.rows.get(key).filter(|rows| !rows.times.is_empty())?;
        Some((rows.times.at(0), schema.time.as_ref()?.clock))
    };
    let starts = || kinds.iter().filter_map(|(key, (_, schema))| start_of(key, schema.as_ref().ok()?));
    let is_dated = |&(_, clock): &(Time, Clock)| matches!(clock, Clock::Utc | Clock::LocalDate);
    let (date, clock) = starts().filter(is_dated).min_by_key(|&(start, _)| start)?;
    let own_start = starts().filter(|&(_, clock)| clock == Clock::Own).map(|(start, _)| start).min()?;
    let mut moved = Vec::new();
    for (key, (_, schema)) in kinds {
        if let Ok(schema) = schema
            && matches!(start_of(key, schema), Some((_, Clock::Own)))
        {
            schema.zero = Some((date - own_start.since_zero(), clock));
            moved.push(key.as_str());
        }
    }
    let message =
        format!("its rows of {:.80} have no date, and are taken to start with the dated ones", moved.join(", "));
    Some(Finding::new(FindingKind::Guess, message))
}

/// Parses the file, and again if it has kinds of row of which its start shows too few.
fn parse_kinds(
    whole: &Preview,
    column: usize,
    input: &Input<'_>,
    parse: Parse<'_>,
) -> Result<(Rows, BTreeMap<String, Kind>), TableError> {
    let mut samples: BTreeMap<&str, Vec<Vec<String>>> = BTreeMap::new();
    for row in &whole.rows {
        samples.entry(&row[column]).or_default().push(row.clone());
    }
    samples.retain(|_, rows| rows.len() >= MIN_SAMPLED_ROWS);
    let mut kinds: BTreeMap<String, Kind> =
        samples.into_iter().map(|(key, rows)| (key.to_owned(), kind(whole, key, rows, input))).collect();
    loop {
        share_unit(&mut kinds);
        let schemas = kinds.iter().filter_map(|(key, (preview, schema))| {
            Some((key.clone(), (schema.as_ref().ok()?.clone(), preview.names.clone())))
        });
        let rows = parse(&Schema::splitting(whole, Split { column, kinds: schemas.collect(), common: None }))?;
        let new: Vec<_> = rows.by_key.unknown.iter().filter(|(key, _)| !kinds.contains_key(*key)).collect();
        if new.is_empty() || rows.by_key.has_too_many() {
            return Ok((rows, kinds));
        }
        kinds.extend(new.into_iter().map(|(key, (_, sample))| (key.clone(), kind(whole, key, sample.clone(), input))));
    }
}

fn parse_alike(
    whole: &Preview,
    column: usize,
    input: &Input<'_>,
    parse: Parse<'_>,
) -> Result<(Rows, BTreeMap<String, Kind>), TableError> {
    let mut schema = Schema::infer(whole, input.options, true)?;
    let parse_by = |schema: &Schema| {
        parse(&Schema::splitting(whole, Split { column, kinds: BTreeMap::new(), common: Some(schema.clone()) }))
    };
    let mut rows = parse_by(&schema)?;
    let fullest = rows.by_key.rows.values().max_by_key(|rows| rows.times.len());
    if let Some((guess, fullest)) = schema.unit_guess.as_mut().zip(fullest) {
        guess.measure(&fullest.times);
        let best = guess.best(input.other_length);
        if best != guess.taken {
            schema.take_unit(best);
            rows = parse_by(&schema)?;
        }
    }
    let kinds =
        rows.by_key.rows.keys().map(|key| (key.clone(), (whole.clone().shortened(), Ok(schema.clone())))).collect();
    Ok((rows, kinds))
}

/// Says whether it has read the table. It has not if the column turns out to hold too many values to be a key.
pub(super) fn read(
    input: &Input<'_>,
    whole: &Preview,
    key: KeyColumn,
    parse: Parse<'_>,
    sink: &mut Sink,
) -> Result<bool, TableError> {
    let whole = &Preview { key_column: Some(key.column), ..whole.clone() };
    let parse_by_key = if key.has_kinds { parse_kinds } else { parse_alike };
    let (mut all, mut kinds) = parse_by_key(whole, key.column, input, parse)?;
    if all.by_key.has_too_many() {
        let cause = format!("{} has over {MAX_KEYS} values, which is the limit for a key", whole.label(key.column));
        return if key.is_chosen || whole.shapes.is_some() { Err(TableError::Unclear(cause)) } else { Ok(false) };
    }
    let mut by_key = std::mem::take(&mut all.by_key);
    if input.options.layout.is_none() {
        sink.findings.extend(share_clock(&mut kinds, &by_key));
    }
    let is_shared = by_key.rows.values().filter(|rows| !rows.times.is_empty()).count() > 1;
    let mut failure = None;
    for (name, (preview, schema)) in kinds {
        let (mut schema, mut rows) = match (schema, by_key.rows.remove(&name)) {
            (Ok(schema), Some(rows)) if !rows.times.is_empty() => (schema, rows),
            (Ok(_), rows) => {
                let rows = rows.unwrap_or_default();
                all.cut_off_at = all.cut_off_at.or(rows.cut_off_at);
                all.rejected.append(rows.rejected, 0);
                continue;
            }
            (Err(error), _) => {
                let count = by_key.unknown.get(&name).map_or(0, |(count, _)| *count);
                let kind = match count {
                    1 if name.eq_ignore_ascii_case("metadata") => FindingKind::Skipped,
                    ..3 => FindingKind::BadRow,
                    _ => FindingKind::Unread,
                };
                let message =
                    format!("{} of the kind \"{name:.40}\" left out: {error}", StreamKind::Sensor.counted(count));
                sink.findings.push(Finding::new(kind, message).counting(count));
                failure = Some(error);
                continue;
            }
        };
        // Each kind has the columns of all the others, and nothing in them.
        let mut is_filled = rows.channels.iter().map(|values| values.holes() < values.len());
        schema.channels.retain(|_| is_filled.next().unwrap_or(true));
        rows.channels.retain(|values| values.holes() < values.len());
        let name = if name.is_empty() { "none".to_owned() } else { name };
        finalize::into_sink(rows, schema, preview, is_shared.then_some(name), input, sink)?;
    }
    if sink.streams.is_empty() {
        return Err(failure.unwrap_or(TableError::NoRows));
    }
    // The lines that belong to no key.
    all.rejected.lines.sort_unstable();
    sink.findings.extend(super::repair::unusable(&all, &super::rows::Faults::default()).into_iter().map(|finding| {
        let unplaced = Finding::new(finding.kind, finding.message);
        finding.count.into_iter().fold(unplaced, Finding::counting)
    }));
    let mut seen = std::collections::HashSet::new();
    sink.findings.retain(|finding| seen.insert(finding.message.clone()));
    Ok(true)
}

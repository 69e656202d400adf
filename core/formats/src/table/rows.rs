//! Gathers a table's cells into columns, in file order, and keeps account of what could not be used.

use hyperframes_model::{Delta, Time};
use hyperframes_store::Column;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::keyed::ByKey;
use super::lines::MAX_LINE_BYTES;
use super::number::is_hole;
use super::schema::Schema;

/// Lines with one kind of fault.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Faults {
    pub lines: Vec<usize>,
    /// What is wrong with the very first.
    pub reason: String,
}

impl Faults {
    pub fn add(&mut self, line: usize, reason: impl FnOnce() -> String) {
        if self.lines.is_empty() {
            self.reason = reason();
        }
        self.lines.push(line);
    }

    pub fn append(&mut self, later: Self, lines_before: usize) {
        if self.lines.is_empty() {
            self.reason = later.reason;
        }
        self.lines.extend(later.lines.iter().map(|line| line + lines_before));
    }
}

/// The columns that the schema does not use stay empty. The cache takes the columns one by one, and the rest together.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Rows {
    #[serde(skip)]
    pub times: Column<Time>,
    #[serde(skip)]
    pub lines: Column<usize>,
    #[serde(skip)]
    pub arrivals: Column<Option<Time>>,
    #[serde(skip)]
    pub sequence: Column<Option<i64>>,
    #[serde(skip)]
    pub channels: Vec<Column<f64>>,
    /// The text of events, or the names of pictures.
    #[serde(skip)]
    pub labels: Column<String>,
    /// In a table that is split, all rows are here.
    #[serde(skip)]
    pub by_key: ByKey,
    /// Rows that were left out.
    pub rejected: Faults,
    /// Rows that were kept, with a hole for a cell that is no number.
    pub damaged: Faults,
    /// In a table timed by its rate, the lines of empty cells.
    pub empty_lines: Vec<usize>,
    /// The last line, if it stops in the middle.
    pub cut_off_at: Option<usize>,
    /// The line at which a signature begins, with which some instruments close their logs.
    pub signature_at: Option<usize>,
    pub long_line: Option<usize>,
    pub lines_read: usize,
    is_unfinished: bool,
}

fn quoted(cell: &[u8]) -> String {
    format!("\"{:.40}\"", String::from_utf8_lossy(cell).replace(char::is_control, "?"))
}

impl Rows {
    pub fn new(schema: &Schema) -> Self {
        Self { channels: vec![Column::default(); schema.channels.len()], ..Self::default() }
    }

    /// `is_unfinished` says that the file ends in this line, with no line break.
    pub fn begin_line(&mut self, bytes: usize, is_unfinished: bool) {
        self.lines_read += 1;
        self.is_unfinished = is_unfinished;
        self.long_line = self.long_line.or((bytes > MAX_LINE_BYTES).then_some(self.lines_read));
    }

    pub fn reject(&mut self, reason: impl FnOnce() -> String) {
        if self.is_unfinished {
            self.cut_off_at = Some(self.lines_read);
        } else {
            self.rejected.add(self.lines_read, reason);
        }
    }

    pub fn push(&mut self, schema: &Schema, cells: &[&[u8]]) {
        if let Some(split) = &schema.split {
            return self.by_key.push(split, cells, self.lines_read, self.is_unfinished);
        }
        if cells.first().is_some_and(|cell| cell.starts_with(b"-----BEGIN")) {
            self.signature_at = Some(self.lines_read);
        }
        let time = schema.time.as_ref().map_or(Some(Time::ZERO), |column| column.read(cells));
        if time.is_none() && cells.iter().all(|cell| is_hole(cell)) {
            return;
        }
        if schema.time.is_none() && cells.iter().all(|cell| cell.is_empty()) {
            if cells.len() >= schema.width {
                self.empty_lines.push(self.lines_read);
            }
            return;
        }
        let overflows = !schema.ends_in_text && cells.iter().skip(schema.width).any(|cell| !cell.is_empty());
        if cells.len() < schema.least_cells || overflows {
            let reason = || format!("it has {} of {} cells", cells.len(), schema.width);
            if schema.time.is_some() || self.is_unfinished || schema.notation.value(cells[0]).is_none() {
                return self.reject(reason);
            }
            // In a table timed by its rate, a broken row still takes its turn.
            self.damaged.add(self.lines_read, reason);
            return self.push(schema, &vec![&b"-"[..]; schema.width]);
        }
        let Some(time) = time else {
            let cell = schema.time.as_ref().and_then(|time| cells.get(time.column)).copied().unwrap_or_default();
            return self.reject(|| format!("{} is no time", quoted(cell)));
        };

        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        self.times.push(time);
        self.lines.push(self.lines_read);
        self.arrivals.extend(schema.arrival.as_ref().map(|column| column.read(cells)));
        self.sequence.extend(
            schema.sequence.map(|column| str::from_utf8(cell(column)).ok()?.trim_end_matches(".0").parse().ok()),
        );
        let mut bad_cell = None;
        for (channel, values) in schema.channels.iter().zip(&mut self.channels) {
            let cell = cell(channel.column);
            let value = channel.format.value(schema.notation, cell);
            if value.is_none() && channel.is_proven && !is_hole(cell) {
                bad_cell = bad_cell.or(Some(cell));
            }
            values.push(value.unwrap_or(f64::NAN));
        }
        if let Some(cell) = bad_cell {
            self.damaged.add(self.lines_read, || format!("{} is no number", quoted(cell)));
        }
        self.labels.extend(schema.pictures.map(|column| String::from_utf8_lossy(cell(column)).into_owned()));
        if !schema.labels.is_empty() {
            let parts = schema
                .labels
                .iter()
                .copied()
                .chain(schema.width..cells.len())
                .map(cell)
                .filter(|cell| !cell.is_empty());
            self.labels.push(parts.map(String::from_utf8_lossy).collect::<Vec<_>>().join(", "));
        }
    }

    /// Adds the rows of the next block of lines.
    pub fn append(&mut self, later: Self) {
        let before = self.lines_read;
        self.by_key.append(later.by_key, before);
        self.times.append(later.times);
        self.lines.append(later.lines.shifted(before));
        self.arrivals.append(later.arrivals);
        self.sequence.append(later.sequence);
        for (values, more) in self.channels.iter_mut().zip(later.channels) {
            values.append(more);
        }
        self.labels.append(later.labels);
        self.empty_lines.extend(later.empty_lines.iter().map(|line| line + before));
        self.rejected.append(later.rejected, before);
        self.damaged.append(later.damaged, before);
        self.cut_off_at = later.cut_off_at.map(|line| line + before).or(self.cut_off_at);
        self.signature_at = later.signature_at.map(|line| line + before).or(self.signature_at);
        self.lines_read += later.lines_read;
    }

    /// Takes a signature after the last row out of the faults, and gives its first line.
    pub fn take_signature(&mut self) -> Option<usize> {
        let first = self.signature_at.filter(|&line| line > self.lines.at(self.lines.len().saturating_sub(1)))?;
        self.rejected.lines.retain(|&line| line < first);
        self.cut_off_at = None;
        Some(first)
    }

    pub fn sealed(mut self) -> Self {
        self.times.seal();
        self.lines.seal();
        self.arrivals.seal();
        self.sequence.seal();
        self.channels.iter_mut().for_each(Column::seal);
        self.labels.seal();
        self.by_key.rows =
            std::mem::take(&mut self.by_key.rows).into_iter().map(|(key, rows)| (key, rows.sealed())).collect();
        self
    }

    /// Takes back the cells of a row that has no line.
    pub fn drop_unfinished(&mut self) {
        let rows = self.lines.len();
        self.times.resize(rows);
        self.arrivals.resize(rows.min(self.arrivals.len()));
        self.sequence.resize(rows.min(self.sequence.len()));
        for values in &mut self.channels {
            values.resize(rows);
        }
    }

    /// Whether the rows are in order, and each follows the one before within a second.
    pub fn is_steady(&self) -> bool {
        let step = |(before, is_steady): (Time, bool), time: Time| {
            (time, is_steady & (Delta::ZERO..Delta::SECOND).contains(&(time - before)))
        };
        self.times.iter().fold((self.times.at(0), true), step).1
    }

    /// The rows that are stamped before an earlier row, each with its time.
    pub fn displaced(&self) -> Vec<(Time, usize)> {
        let mut displaced = Vec::new();
        self.times.iter().enumerate().fold(Time::MIN, |newest, (row, time)| {
            if time < newest {
                displaced.push((time, row));
            }
            newest.max(time)
        });
        displaced
    }

    /// Sorts by time, and keeps the order of rows with one time. Only the `displaced` rows are held in memory.
    pub fn sort(&mut self, mut displaced: Vec<(Time, usize)>) {
        if displaced.is_empty() {
            return;
        }
        displaced.sort_unstable();
        let mut displaced = displaced.into_iter().peekable();
        let mut order = Column::default();
        let mut newest = Time::MIN;
        for (row, time) in self.times.iter().enumerate() {
            if time >= newest {
                newest = time;
                order
                    .extend(std::iter::from_fn(|| displaced.next_if(|&other| other < (time, row))).map(|(_, row)| row));
                order.push(row);
            }
        }
        self.select(&order);
    }

    /// Keeps the rows of these indices, in this order.
    pub fn select(&mut self, order: &Column<usize>) {
        self.times = self.times.select(order);
        self.lines = self.lines.select(order);
        self.arrivals = self.arrivals.select(order);
        self.sequence = self.sequence.select(order);
        self.labels = self.labels.select(order);
        self.channels.par_iter_mut().for_each(|values| *values = values.select(order));
    }
}

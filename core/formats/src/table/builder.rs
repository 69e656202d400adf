//! Makes a table of values that come one by one, each under a name.

use std::collections::HashMap;
use std::sync::Arc;

use hyperframes_model::{Corrections, Finding, FindingKind, Time};
use hyperframes_store::Column;

use super::rows::{Faults, Rows};
use super::{Channel, Preview, Schedule, Table, repair};
use crate::{Content, SourceStream, Store};

pub(crate) const MAX_CHANNELS: usize = 1000;
/// Values, for each one that is given. Ever new names would otherwise fill the memory with holes.
const MAX_CELLS_PER_VALUE: usize = 100;

/// Takes the rows of one stream from a reader, and pages them as they come.
#[derive(Clone, Default)]
pub struct TableBuilder {
    rows: Rows,
    names: Vec<String>,
    columns: HashMap<String, usize>,
    /// Rows tend to give their names in one order.
    expected: usize,
    values_given: usize,
    cells: usize,
    has_too_many: bool,
    may_rest: bool,
    findings: Vec<Finding>,
    corrections: Corrections,
}

impl TableBuilder {
    /// For rows that all have these channels. A name that is taken gets a number.
    pub fn with_channels(names: impl Iterator<Item = String>) -> Self {
        let mut own = Self::default();
        for name in names {
            own.has_too_many |= own.names.len() == super::MAX_COLUMNS;
            if !own.has_too_many {
                let number = own.names.len();
                let is_free = !name.is_empty() && !own.columns.contains_key(&name);
                let name = if is_free { name } else { format!("{name} #{}", number + 1).trim_start().to_owned() };
                own.columns.insert(name.clone(), number);
                own.names.push(name);
                own.rows.channels.push(Column::default());
            }
        }
        own
    }

    /// With a value for each of those channels.
    pub fn push_row(&mut self, time: Time, values: impl Iterator<Item = f64>) {
        self.push_columns(std::iter::once(time), values.map(std::iter::once));
    }

    /// Some rows, with each channel's values in them.
    pub fn push_columns(
        &mut self,
        times: impl Iterator<Item = Time>,
        columns: impl Iterator<Item = impl Iterator<Item = f64>>,
    ) {
        times.for_each(|time| self.begin_row(time, self.rows.times.len() + 1));
        for (column, values) in self.rows.channels.iter_mut().zip(columns) {
            values.for_each(|value| column.push(if value.is_finite() { value } else { f64::NAN }));
        }
        self.values_given = self.names.len() * self.rows.times.len();
    }

    pub fn push_event(&mut self, time: Time, text: String) {
        self.begin_row(time, self.rows.times.len() + 1);
        self.label(text);
    }

    pub fn times(&self) -> &Column<Time> {
        &self.rows.times
    }

    /// For a reader that knows the times only at the end: one for each row.
    pub fn set_times(&mut self, times: Column<Time>) {
        self.rows.times = times;
    }

    pub fn has_numbers(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn begin_row(&mut self, time: Time, line: usize) {
        self.rows.times.push(time);
        self.rows.lines.push(line);
        self.expected = 0;
    }

    /// In the newest row. NaN and the infinities are holes.
    pub fn set(&mut self, name: &str, value: f64) {
        let rows = self.rows.times.len();
        self.values_given += 1;
        let known = Some(self.expected).filter(|&column| self.names.get(column).is_some_and(|own| own == name));
        let column = match known.or_else(|| self.columns.get(name).copied()) {
            Some(column) => column,
            None if self.names.len() >= MAX_CHANNELS => {
                self.has_too_many = true;
                return;
            }
            None => {
                self.columns.insert(name.to_owned(), self.names.len());
                self.names.push(name.to_owned());
                self.rows.channels.push(Column::default());
                self.names.len() - 1
            }
        };
        if !self.makes_room(column, rows) {
            return;
        }
        let values = &mut self.rows.channels[column];
        values.resize(rows - 1);
        values.push(if value.is_finite() { value } else { f64::NAN });
        self.expected = column + 1;
    }

    /// Says whether a column may grow to so many rows.
    fn makes_room(&mut self, column: usize, rows: usize) -> bool {
        let cells = self.cells + rows - self.rows.channels[column].len();
        let fits = cells <= MAX_CELLS_PER_VALUE * (self.values_given + rows);
        if fits {
            self.cells = cells;
        } else {
            self.has_too_many = true;
        }
        fits
    }

    /// Of the newest row. It makes this a table of events.
    pub fn label(&mut self, text: String) {
        self.rows.labels.resize(self.rows.times.len() - 1);
        self.rows.labels.push(text);
    }

    pub fn reject(&mut self, line: usize, is_unfinished: bool, reason: &str) {
        if is_unfinished {
            self.rows.cut_off_at = Some(line);
        } else {
            self.rows.rejected.add(line, || reason.to_owned());
        }
    }

    /// A column that there is no room for is left empty.
    fn fill(&mut self) {
        let rows = self.rows.times.len();
        if !self.rows.labels.is_empty() {
            self.rows.labels.resize(rows);
            self.rows.channels.clear();
        }
        self.cells = self.rows.channels.iter().map(Column::len).sum();
        for column in 0..self.rows.channels.len() {
            if self.makes_room(column, rows) {
                self.rows.channels[column].resize(rows);
            } else {
                self.rows.channels[column] = Column::default();
            }
        }
    }

    /// See [`Table::may_rest`].
    #[must_use]
    pub fn resting(self) -> Self {
        Self { may_rest: true, ..self }
    }

    /// For the lines of a log: repairs resets and outliers as in any table, and reports bad lines.
    #[must_use]
    pub fn repaired(mut self) -> Self {
        self.fill();
        if self.rows.times.is_empty() {
            return self;
        }
        let mut outliers = Faults::default();
        if self.rows.labels.is_empty() {
            let resets = repair::repair_clock(&mut self.rows, &mut outliers);
            self.corrections = resets.corrections();
            self.findings = resets.findings();
            self.findings.extend(repair::out_of_order(&self.rows, &self.rows.displaced()));
        }
        self.findings.extend(repair::unusable(&self.rows, &outliers));
        self
    }

    /// `None` without rows. Rows of one time keep their order. `format` says what they were read from, for people.
    pub fn finish(self, format: &str, schedule: Schedule) -> Option<SourceStream> {
        self.finish_counted(format, schedule, None)
    }

    /// The same, with the source's own number for each row, in order of time.
    pub fn finish_counted(
        mut self,
        format: &str,
        schedule: Schedule,
        counts: Option<&Column<i64>>,
    ) -> Option<SourceStream> {
        self.rows.times.get(0)?;
        self.fill();
        self.rows.sort(self.rows.displaced());
        let Rows { times, channels, labels, .. } = self.rows.sealed();
        let schedule = if labels.is_empty() { schedule } else { Schedule::Irregular };
        let timing = schedule.timing(times, counts);
        let mut channels: Vec<_> = self
            .names
            .into_iter()
            .zip(channels)
            .filter(|(_, values)| !values.is_empty())
            .map(|(name, values)| Channel::new(name, values))
            .collect();
        // Lanes show the first few.
        channels.sort_by_key(|channel| channel.name.contains("covariance"));
        let table = Table {
            channels,
            labels,
            may_rest: self.may_rest,
            preview: Preview { format: format.to_owned(), ..Preview::default() },
            ..Table::default()
        };
        let mut stream = SourceStream::new(Content::Table(Arc::new(table)), Arc::new(timing), Store::Memory);
        stream.findings.extend(self.findings);
        stream.corrections = self.corrections;
        let too_many = || {
            Finding::new(
                FindingKind::Skipped,
                format!("Some of its fields are not shown: it has over {MAX_CHANNELS}, or ever new ones"),
            )
        };
        stream.findings.extend(self.has_too_many.then(too_many));
        Some(stream)
    }
}

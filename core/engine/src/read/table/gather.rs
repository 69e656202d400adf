//! Makes a table of values that come one by one, each under a name.

use std::collections::HashMap;
use std::sync::Arc;

use hyperframes_model::inspect::{self, Hints};
use hyperframes_model::{Finding, FindingKind, Time};

use super::rows::{Faults, Rows};
use super::{Channel, Preview, Table, Values, mend};
use crate::read::{Content, SourceStream, Store};

pub(in crate::read) const MOST_CHANNELS: usize = 1000;
/// Values, for each one that is given. Ever new names would otherwise fill the memory with holes.
const MOST_CELLS_PER_VALUE: usize = 100;

#[derive(Clone, Copy)]
pub(in crate::read) enum Schedule<'a> {
    /// As the times show, and a counter if there is one.
    Measured(Option<&'a [i64]>),
    Irregular,
}

#[derive(Default)]
pub(in crate::read) struct Gathered {
    rows: Rows,
    names: Vec<String>,
    columns: HashMap<String, usize>,
    /// Rows tend to give their names in one order.
    expected: usize,
    values_given: usize,
    cells: usize,
    has_too_many: bool,
    findings: Vec<Finding>,
}

impl Gathered {
    pub fn times(&self) -> &[Time] {
        &self.rows.times
    }

    pub fn times_mut(&mut self) -> &mut [Time] {
        &mut self.rows.times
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
            None if self.names.len() >= MOST_CHANNELS => return self.has_too_many = true,
            None => {
                self.columns.insert(name.to_owned(), self.names.len());
                self.names.push(name.to_owned());
                self.rows.channels.push(Values::default());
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
        let cells = self.cells + rows - self.rows.channels[column].rows().len();
        let fits = cells <= MOST_CELLS_PER_VALUE * (self.values_given + rows);
        (self.cells, self.has_too_many) = if fits { (cells, self.has_too_many) } else { (self.cells, true) };
        fits
    }

    /// Of the newest row. It makes this a table of events.
    pub fn label(&mut self, text: String) {
        self.rows.labels.resize(self.rows.times.len() - 1, String::new());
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
            self.rows.labels.resize(rows, String::new());
            self.rows.channels.clear();
        }
        self.cells = self.rows.channels.iter().map(|values| values.rows().len()).sum();
        for column in 0..self.rows.channels.len() {
            if self.makes_room(column, rows) {
                self.rows.channels[column].resize(rows);
            } else {
                self.rows.channels[column] = Values::default();
            }
        }
    }

    /// For the lines of a log: mends resets and wild times as in any table, and reports bad lines.
    pub fn mended(mut self) -> Self {
        self.fill();
        let mut wild = Faults::default();
        if !self.rows.times.is_empty() {
            if self.rows.labels.is_empty() {
                self.findings = mend::findings_of(&mend::mend_clock(&mut self.rows, &mut wild));
                self.findings.extend(mend::out_of_order(&self.rows));
            }
            self.findings.extend(mend::unusable(&self.rows, &wild));
        }
        self
    }

    /// `None` without rows. Rows of one time keep their order.
    pub fn finish(mut self, format: &str, schedule: Schedule<'_>) -> Option<SourceStream> {
        self.rows.times.first()?;
        self.fill();
        self.rows.sort();
        let Rows { times, channels, labels, .. } = self.rows;
        let timing = match schedule {
            Schedule::Measured(sequence) if labels.is_empty() => {
                let mut hints = Hints::default();
                hints.sequence = sequence;
                inspect::stamped(times, &hints)
            }
            Schedule::Measured(Some(sequence)) => inspect::numbered(times, sequence),
            _ => inspect::irregular(times),
        };
        let mut channels: Vec<_> = self
            .names
            .into_iter()
            .zip(channels)
            .filter(|(_, values)| !values.rows().is_empty())
            .map(|(name, values)| Channel::new(name, values))
            .collect();
        // Lanes show the first few.
        channels.sort_by_key(|channel| channel.name.contains("covariance"));
        let table = Table {
            channels,
            labels,
            preview: Preview { format: format.to_owned(), ..Preview::default() },
            ..Table::default()
        };
        let mut stream = SourceStream::new(Content::Table(Arc::new(table)), Arc::new(timing), Store::Memory);
        stream.findings.extend(self.findings);
        let too_many = || {
            Finding::new(
                FindingKind::Skipped,
                format!("Some of its fields are not shown: it has over {MOST_CHANNELS}, or ever new ones"),
            )
        };
        stream.findings.extend(self.has_too_many.then(too_many));
        Some(stream)
    }
}

//! Writes some rows of a table, and compares them with the source in order: every time, number and text.

use std::fs::File;
use std::path::Path;

use hyperframes_model::{Delta, FindingKind, StreamKind, Time};

use super::{RowFiles, Table, write};
use crate::cut::{Cut, CutError, CutFile, Cutter};
use crate::{ImportOptions, Source, SourceStream, read_back};

/// Rows that are timed by a rate are rounded anew.
const TIME_TOLERANCE: Delta = Delta::nanos(1000);
/// A counter that turns over, and midnight, may need a shift that no finding tells of.
const SPARE_SHIFTS: usize = 8;

/// Writes a table's values anew, where its rows stand in no file that they can be copied from.
#[derive(Debug)]
pub(crate) struct ValueCutter;

impl Cutter for ValueCutter {
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError> {
        let excerpt = WrittenRows::of(cut)?;
        let mut out = File::create_new(cut.path)?;
        let import =
            write::write_rows(excerpt.table, &excerpt.stream.timing, &cut.excerpts[0].frames, cut.clip_time, &mut out)?;
        excerpt.checked(cut.path, import)
    }

    fn extension(&self, stream: &SourceStream) -> Option<&'static str> {
        Some(if stream.content.kind() == StreamKind::Event { "jsonl" } else { "csv" })
    }
}

impl Cutter for RowFiles {
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError> {
        let mut excerpt = WrittenRows::of(cut)?;
        let (table, rows) = (excerpt.table, &cut.excerpts[0].frames);
        excerpt.order.sort_by_cached_key(|&row| (self.file_of(row), table.line_of(row)));
        let mut out = File::create_new(cut.path)?;
        let import = write::copy_rows(self, table, rows, cut.clip_time, &mut out, &|| (cut.progress)(0.5))?;
        excerpt.checked(cut.path, import)
    }
}

/// Some rows of a stream, in the order in which they were written.
struct WrittenRows<'a> {
    stream: &'a SourceStream,
    table: &'a Table,
    order: Vec<usize>,
}

/// A written file as it reads.
struct WrittenFile<'a> {
    table: &'a Table,
    /// Its rows in the order of their lines, each with its time.
    rows: Vec<(usize, Time)>,
}

impl<'a> WrittenFile<'a> {
    fn of(source: &'a Source) -> Result<Self, String> {
        let (timing, table) = (&source.streams[0].timing, source.table().ok_or("it is no table")?);
        let mut rows: Vec<_> = (0..timing.len()).map(|row| (row, timing.time_of(row))).collect();
        rows.sort_by_key(|&(row, _)| table.line_of(row));
        Ok(Self { table, rows })
    }
}

impl<'a> WrittenRows<'a> {
    fn of(cut: &Cut<'a>) -> Result<Self, CutError> {
        let stream = cut.excerpts[0].stream;
        let table = stream.content.table().ok_or_else(|| std::io::Error::other("it has no rows"))?;
        Ok(Self { stream, table, order: cut.excerpts[0].frames.clone().collect() })
    }

    fn checked(&self, path: &Path, mut import: ImportOptions) -> Result<CutFile, CutError> {
        self.check(path, &mut import).map_err(CutError::Differs)?;
        Ok(CutFile { import, ..CutFile::default() })
    }

    /// Where the source's clock was reset, it first adds to `import` the shifts that the reader of the source made.
    fn check(&self, path: &Path, import: &mut ImportOptions) -> Result<(), String> {
        let mut read = read_back(path, import)?;
        let shifts = self.shifts(&WrittenFile::of(&read)?)?;
        let resets = self.stream.findings.iter();
        let resets: usize = resets
            .filter(|finding| finding.kind == FindingKind::ClockJump)
            .map(|own| own.count.unwrap_or(1).max(1))
            .sum();
        if let Some(layout) = import.layout.as_mut().filter(|_| (1..=2 * resets + SPARE_SHIFTS).contains(&shifts.len()))
        {
            layout.shifts = shifts;
            read = read_back(path, import)?;
        }
        let copy = WrittenFile::of(&read)?;
        if let Some((line, error)) = self.shifts(&copy)?.first() {
            return Err(format!("line {line} reads back {} off", error.abs()));
        }
        self.compare_cells(&copy)
    }

    /// Each line from which the copy's times need another shift to keep the source's distances.
    fn shifts(&self, copy: &WrittenFile<'_>) -> Result<Vec<(usize, Delta)>, String> {
        if copy.rows.len() != self.order.len() {
            return Err(format!("it reads back as {} of {} rows", copy.rows.len(), self.order.len()));
        }
        let timing = &self.stream.timing;
        let offset = timing.time_of(self.order[0]) - copy.rows[0].1;
        let mut shifts: Vec<(usize, Delta)> = Vec::new();
        for (&own, &(row, time)) in self.order.iter().zip(&copy.rows) {
            let shift = timing.time_of(own) - time - offset;
            if (shift - shifts.last().map_or(Delta::ZERO, |last| last.1)).abs() > TIME_TOLERANCE {
                shifts.push((copy.table.line_of(row), shift));
            }
        }
        Ok(shifts)
    }

    fn compare_cells(&self, copy: &WrittenFile<'_>) -> Result<(), String> {
        let (own, other) = (self.table, copy.table);
        let pairs = || self.order.iter().copied().zip(copy.rows.iter().map(|&(row, _)| row));
        if own.channels.len() != other.channels.len() || own.labels.is_empty() != other.labels.is_empty() {
            return Err("it reads back with other columns".to_owned());
        }
        for (channel, found) in own.channels.iter().zip(&other.channels) {
            let is_same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
            // A name that a spreadsheet would run as a formula is written after an apostrophe.
            let has_name = found.name.trim_start_matches('\'') == channel.name.trim().trim_start_matches('\'');
            if !has_name || !pairs().all(|(row, copied)| is_same(channel.values.at(row), found.values.at(copied))) {
                return Err(format!("{} reads back with another name or other numbers", channel.name));
            }
        }
        match pairs().find(|&(row, copied)| own.labels.get(row) != other.labels.get(copied)) {
            Some((_, copied)) => Err(format!("line {} reads back with another text", other.line_of(copied))),
            None => Ok(()),
        }
    }
}

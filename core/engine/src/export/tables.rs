//! Writes some rows of a table, and compares them with the source in order: every time, number and text.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use hyperframes_model::{Delta, FindingKind, Time};

use super::ExportError;
use super::plan::{FilePlan, SegmentPlan};
use super::write::{WrittenFile, read_back};
use crate::StreamRef;
use crate::read::table::{self, Table, TableError};
use crate::read::{Advance, ImportOptions, Source, Store};

/// Rows that are timed by a rate are rounded anew.
const TIME_TOLERANCE: Delta = Delta::nanos(1000);
/// A counter that turns over, and midnight, may need a shift that no finding tells of.
const SPARE_SHIFTS: usize = 8;

pub(super) fn write(
    each: StreamRef<'_>,
    table: &Table,
    plan: &SegmentPlan,
    file: &FilePlan,
    folder: &Path,
    advance: Advance<'_>,
) -> Result<WrittenFile, ExportError> {
    let (rows, path) = (file.streams[0].frames.clone(), folder.join(&file.name));
    let clip_time = |row: usize| each.stream.time_of(row) - plan.span.start;
    let clip_time = plan.has_clip_time.then_some(&clip_time as &dyn Fn(usize) -> Delta);
    let written = File::create_new(&path).map_err(TableError::from).and_then(|mut out| match each.store() {
        Store::Rows(files) => table::copy_rows(files, table, &rows, clip_time, &mut out, &|| advance(0.5)),
        _ => Ok(table::write_rows(table, each.stream.timing(), &rows, clip_time, &mut out)?),
    });
    let mut import = written.map_err(|error| match error {
        TableError::Cancelled => ExportError::Cancelled,
        error => ExportError::at(&each.source.file.path, format!("it cannot be exported: {error}")),
    })?;
    let excerpt = Excerpt { each, table, order: file_order(each, table, rows) };
    excerpt.check(&path, &mut import).map_err(|difference| {
        ExportError::at(&each.source.file.path, format!("what was written differs from the source: {difference}"))
    })?;
    Ok(WrittenFile::as_planned(file, import, Vec::new()))
}

/// The numbers of some rows, in the order in which they stand in their files.
fn file_order(each: StreamRef<'_>, table: &Table, rows: Range<usize>) -> Vec<usize> {
    let mut order: Vec<usize> = rows.collect();
    if let Store::Rows(files) = each.store() {
        order.sort_by_key(|&row| (files.partition_point(|file| file.first_row <= row), table.line_of(row)));
    }
    order
}

/// Some rows of a stream, in the order in which they were written.
struct Excerpt<'a> {
    each: StreamRef<'a>,
    table: &'a Table,
    order: Vec<usize>,
}

/// A written file as it reads.
struct Copy<'a> {
    table: &'a Table,
    /// Its rows in the order of their lines, each with its time.
    rows: Vec<(usize, Time)>,
}

impl<'a> Copy<'a> {
    fn of(source: &'a Source) -> Result<Self, String> {
        let (timing, table) = (&source.streams[0].timing, source.table().ok_or("it is no table")?);
        let mut rows: Vec<_> = (0..timing.len()).map(|row| (row, timing.time_of(row))).collect();
        rows.sort_by_key(|&(row, _)| table.line_of(row));
        Ok(Self { table, rows })
    }
}

impl Excerpt<'_> {
    /// Where the source's clock was reset, it first adds to `import` the shifts that the reader of the source made.
    fn check(&self, path: &Path, import: &mut ImportOptions) -> Result<(), String> {
        let mut read = read_back(path, import)?;
        let shifts = self.shifts(&Copy::of(&read)?)?;
        let resets = self.each.source.streams[self.each.number].findings.iter();
        let resets: usize = resets
            .filter(|finding| finding.kind == FindingKind::ClockJump)
            .map(|own| own.count.unwrap_or(1).max(1))
            .sum();
        if let Some(layout) = import.layout.as_mut().filter(|_| (1..=2 * resets + SPARE_SHIFTS).contains(&shifts.len()))
        {
            layout.shifts = shifts;
            read = read_back(path, import)?;
        }
        let copy = Copy::of(&read)?;
        if let Some((line, error)) = self.shifts(&copy)?.first() {
            return Err(format!("line {line} reads back {} off", error.abs()));
        }
        self.compare_cells(&copy)
    }

    /// Each line from which the copy's times need another shift to keep the source's distances.
    fn shifts(&self, copy: &Copy<'_>) -> Result<Vec<(usize, Delta)>, String> {
        if copy.rows.len() != self.order.len() {
            return Err(format!("it reads back as {} of {} rows", copy.rows.len(), self.order.len()));
        }
        let timing = self.each.stream.timing();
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

    fn compare_cells(&self, copy: &Copy<'_>) -> Result<(), String> {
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

//! Writes some rows of a table to a file of their own.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use hyperframes_model::Timing;

use super::{Table, TableError, json_lines, lines, parquet_rows};
use crate::read::ImportOptions;
use crate::review::list::guarded;

const TIME_NAME: &str = "time_ns";

/// A file that holds a table's rows from `first_row` on, up to the next file's.
#[derive(Clone, Debug)]
pub(crate) struct RowFile {
    pub first_row: usize,
    path: PathBuf,
    /// The number of lines before the rows; `None` if it is not text.
    pub lines_above: Option<usize>,
}

impl RowFile {
    pub(super) fn new(path: &Path, table: &Table) -> Self {
        Self { first_row: 0, path: path.to_owned(), lines_above: table.preview.lines_above }
    }
}

/// Writes some rows as they stand in their files and in their order, under the titles and header of the first.
pub(crate) fn copy_rows(
    files: &[RowFile],
    table: &Table,
    rows: &Range<usize>,
    out: &mut File,
    goes_on: &dyn Fn() -> bool,
) -> Result<(), TableError> {
    for (index, file) in files.iter().enumerate() {
        let end = files.get(index + 1).map_or(rows.end, |next| next.first_row.min(rows.end));
        let mut lines: Vec<usize> = (file.first_row.max(rows.start)..end).map(|row| table.lines.of(row)).collect();
        if lines.is_empty() {
            continue;
        }
        lines.sort_unstable();
        let Some(above) = file.lines_above else { return parquet_rows::copy(&file.path, &lines, out, goes_on) };
        let is_later = file.first_row > rows.start;
        if is_later {
            let mut last = [0];
            out.seek(SeekFrom::End(-1)).and_then(|_| out.read_exact(&mut last))?;
            out.write_all(if matches!(last, [b'\n' | b'\r']) { b"" } else { b"\n" })?;
        }
        let has_quoted_breaks = table.preview.format != json_lines::FORMAT;
        lines::copy(&file.path, if is_later { 0 } else { above }, has_quoted_breaks, &lines, out, goes_on)?;
    }
    Ok(())
}

/// Writes numbers as CSV, and events as JSON Lines, where no text needs a guard. Gives the options that read them.
pub(crate) fn write_rows(
    table: &Table,
    timing: &Timing,
    rows: &Range<usize>,
    out: &mut File,
) -> std::io::Result<ImportOptions> {
    let time = |row| timing.time_of(row).as_nanos();
    if table.labels.is_empty() {
        let mut out = csv::Writer::from_writer(out);
        out.write_record(
            [TIME_NAME.to_owned()].into_iter().chain(table.channels.iter().map(|channel| guarded(&channel.name))),
        )?;
        for row in rows.clone() {
            let cell = |value: f64| if value.is_nan() { String::new() } else { format!("{value:?}") };
            out.write_record(
                [time(row).to_string()]
                    .into_iter()
                    .chain(table.channels.iter().map(|channel| cell(channel.values.at(row)))),
            )?;
        }
        out.flush()?;
    } else {
        let mut out = BufWriter::new(out);
        for row in rows.clone() {
            writeln!(out, "{}", serde_json::json!({TIME_NAME: time(row), "text": table.labels[row]}))?;
        }
        out.flush()?;
    }
    Ok(ImportOptions::nanoseconds_first())
}

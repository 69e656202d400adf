//! Writes some rows of a table to a file of their own.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::{Delta, Timing};

use super::clip_time::{self, Appender};
use super::layout::Delimiting;
use super::line_copy::TextFile;
use super::{CLIP_TIME, Layout, Table, TableError, json_lines, parquet_rows};
use crate::cut::CutError;
use crate::text::guarded;
use crate::{ImportOptions, SourceStream};

const TIME_NAME: &str = "time_ns";
const TEXT_NAME: &str = "text";

/// The files in which a table's rows stand.
#[derive(Debug)]
pub struct RowFiles(Vec<RowFile>);

/// A file that holds the rows from `first_row` on, up to the next file's.
#[derive(Clone, Debug)]
struct RowFile {
    first_row: usize,
    file: Arc<TextFile>,
    /// The number of lines before the rows; `None` if the file is not text.
    lines_above: Option<usize>,
    header_line: Option<usize>,
}

impl RowFiles {
    pub(super) fn new(path: &Path, table: &Table) -> Self {
        Self(vec![RowFile {
            first_row: 0,
            file: Arc::new(TextFile::new(path, table.preview.format != json_lines::FORMAT)),
            lines_above: table.preview.lines_above,
            header_line: table.preview.delimiting.as_ref().and_then(|delimiting| delimiting.header_line),
        }])
    }

    /// Those of `parts`, each with its offset in time; `None` unless their rows read the same when copied into one file.
    pub(crate) fn joined(parts: &[(&SourceStream, Delta)]) -> Option<Self> {
        let spelling = |&(part, offset): &(&SourceStream, Delta)| {
            part.content.table().map(|table| (table.preview.format.clone(), table.resolved.clone(), offset))
        };
        let mut files = Vec::new();
        let mut rows_before = 0;
        for part in parts {
            let Self(of_part) = part.0.store.native()?;
            if spelling(part) != spelling(&parts[0]) || (parts.len() > 1 && of_part[0].lines_above.is_none()) {
                return None;
            }
            files
                .extend(of_part.iter().map(|file| RowFile { first_row: rows_before + file.first_row, ..file.clone() }));
            rows_before += part.0.timing.len();
        }
        Some(Self(files))
    }

    /// The number of the file that holds a row.
    pub(super) fn file_of(&self, row: usize) -> usize {
        self.0.partition_point(|file| file.first_row <= row) - 1
    }
}

/// Gives a row's time from the start of its segment.
type ClipTime<'a> = Option<&'a dyn Fn(usize) -> Delta>;

/// Writes some rows as they stand in their files and in their order, under the titles and header of the first.
/// Gives the options that read them as the whole table was read.
pub(super) fn copy_rows(
    RowFiles(files): &RowFiles,
    table: &Table,
    rows: &Range<usize>,
    clip_time: ClipTime<'_>,
    out: &mut File,
    should_continue: &dyn Fn() -> bool,
) -> Result<ImportOptions, CutError> {
    let mut layout = table.layout.clone();
    let mut appender = table.layout.text.as_ref().filter(|_| clip_time.is_some()).map(Appender::new);
    layout.text = appender.as_ref().map(Appender::delimiting).or(layout.text);
    for (index, file) in files.iter().enumerate() {
        let end = files.get(index + 1).map_or(rows.end, |next| next.first_row.min(rows.end));
        let mut own: Vec<_> = (file.first_row.max(rows.start)..end).map(|row| (table.lines.at(row), row)).collect();
        own.sort_unstable();
        let lines: Vec<usize> = own.iter().map(|&(line, _)| line).collect();
        let time_on = |line: usize| Some(clip_time?(own[lines.binary_search(&line).ok()?].1));
        let is_later = file.first_row > rows.start;
        match file.lines_above {
            _ if lines.is_empty() => {}
            None => {
                match parquet_rows::copy(
                    file.file.path(),
                    &lines,
                    clip_time.map(|_| &time_on as _),
                    out,
                    should_continue,
                ) {
                    Err(TableError::Cancelled(cancelled)) => return Err(cancelled.into()),
                    outcome => outcome.map_err(io::Error::other)?,
                }
            }
            Some(above) => {
                if is_later {
                    end_line(out)?;
                } else if let Some(text) = &mut layout.text {
                    text.lines_above = above;
                    text.header_line = file.header_line;
                }
                let change = &mut |number: usize, line: &[u8]| match (&mut appender, time_on(number)) {
                    (Some(appender), Some(time)) => Some(appender.row(line, time)),
                    (Some(appender), None) => (file.header_line == Some(number)).then(|| appender.header(line)),
                    (None, time) => time.map(|time| clip_time::to_object(line, time)),
                };
                file.file.copy(if is_later { 0 } else { above }, &lines, change, out, should_continue)?;
            }
        }
    }
    let layout = Some(Box::new(Layout { bytes: out.metadata()?.len(), ..layout }));
    Ok(ImportOptions { layout, ..table.resolved.clone() })
}

/// A file's last line may lack its line break.
fn end_line(out: &mut File) -> io::Result<()> {
    let mut last = [0];
    out.seek(SeekFrom::End(-1)).and_then(|_| out.read_exact(&mut last))?;
    out.write_all(if matches!(last, [b'\n' | b'\r']) { b"" } else { b"\n" })
}

/// Writes numbers as CSV, and events as JSON Lines, where no text needs a guard. Gives the options that read them.
pub(super) fn write_rows(
    table: &Table,
    timing: &Timing,
    rows: &Range<usize>,
    clip_time: ClipTime<'_>,
    out: &mut File,
) -> io::Result<ImportOptions> {
    let (time, mut layout) = (|row| timing.time_of(row).as_nanos(), Layout::default());
    if table.labels.is_empty() {
        let mut out = csv::Writer::from_writer(&mut *out);
        layout.channels = table.channels.iter().map(|channel| guarded(channel.name.trim())).collect();
        let names = [TIME_NAME].into_iter().chain(layout.channels.iter().map(String::as_str));
        let names: Vec<String> = names.chain(clip_time.map(|_| CLIP_TIME)).map(str::to_owned).collect();
        out.write_record(&names)?;
        layout.text = Some(Delimiting::of_plain_csv(names));
        for row in rows.clone() {
            let cell = |value: f64| if value.is_nan() { String::new() } else { format!("{value:?}") };
            let cells = table.channels.iter().map(|channel| cell(channel.values.at(row)));
            let last = clip_time.map(|time| clip_time::spell(time(row)));
            out.write_record([time(row).to_string()].into_iter().chain(cells).chain(last))?;
        }
        out.flush()?;
    } else {
        let mut out = BufWriter::new(&mut *out);
        layout.labels = vec![TEXT_NAME.to_owned()];
        for row in rows.clone() {
            let line =
                serde_json::json!({TIME_NAME: time(row), TEXT_NAME: table.labels.at(row)}).to_string().into_bytes();
            out.write_all(&clip_time.map(|time| clip_time::to_object(&line, time(row))).unwrap_or(line))?;
            out.write_all(b"\n")?;
        }
        out.flush()?;
    }
    let layout = Some(Box::new(Layout { bytes: out.metadata()?.len(), ..layout }));
    Ok(ImportOptions { layout, ..ImportOptions::nanoseconds_first() })
}

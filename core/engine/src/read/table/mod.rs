//! Tables of times: delimited text, JSON Lines and Parquet.
//!
//! A format gives a [`Preview`] of its first rows as text, from which `schema` works out what each
//! column is. The format then feeds every row to `rows`, and `settle` turns those into a stream.

mod channel;
mod date;
mod delimited;
mod dialect;
mod json_lines;
mod lines;
mod names;
mod number;
mod parquet;
mod parquet_rows;
mod rows;
mod schema;
mod settle;
mod time_column;
mod unit;

pub use channel::Channel;
use hyperframes_model::{Delta, Time};

use self::number::Notation;
use self::rows::Rows;
use self::schema::Schema;
use super::{ImportOptions, InputFile, Reading, TimeUnit};

const MOST_COLUMNS: usize = 10_000;
/// The rows from which a table's layout is worked out.
const PREVIEW_ROWS: usize = 2000;
/// Of those, the rows that are kept to be shown.
const SHOWN_ROWS: usize = 12;

/// The rows of a table, in order of time.
#[derive(Debug)]
pub struct Table {
    /// The columns of numbers; none in a table of events.
    pub channels: Vec<Channel>,
    /// The text of each event; none in a sensor's table.
    pub labels: Vec<String>,
    /// When each row was received, if the table says.
    pub arrivals: Option<Vec<Time>>,
    /// Its first rows as they stand in the file.
    pub preview: Preview,
    /// How it was read, item by item: what, and as what.
    pub reading: Vec<(&'static str, String)>,
    unit_guess: Option<unit::Guess>,
    /// The import options that had an effect on it.
    pub applied: ImportOptions,
    /// The same with all that was worked out, so that a part of the table reads like the whole.
    pub(crate) resolved: ImportOptions,
    /// Where each row is in the file, from 1.
    lines: Vec<u32>,
}

impl Table {
    pub(super) fn has_guessed_unit(&self) -> bool {
        self.unit_guess.is_some()
    }

    pub(super) fn prefers_another_unit(&self, other_length: Option<Delta>) -> bool {
        self.unit_guess.as_ref().is_some_and(|guess| guess.best(other_length) != guess.taken)
    }
}

/// The start of a table, as text.
#[derive(Clone, Debug, Default)]
pub struct Preview {
    /// The columns' names; empty where the file gives none.
    pub names: Vec<String>,
    /// Each has one cell for each name.
    pub rows: Vec<Vec<String>>,
    /// The format and its spelling, for people.
    pub format: String,
    /// The lines above the header.
    titles: Vec<String>,
    /// The number of lines before the rows; `None` if it is not text.
    lines_above: Option<usize>,
    notation: Notation,
    /// Columns that the format types as timestamps, with their units and whether they are in UTC.
    typed_times: Vec<(usize, TimeUnit, bool)>,
}

impl Preview {
    /// A column's name, or its number if it has none.
    pub fn label(&self, column: usize) -> String {
        match self.names[column].as_str() {
            "" => format!("column {}", column + 1),
            name => name.to_owned(),
        }
    }

    /// The cells of a column that hold something.
    fn cells(&self, column: usize) -> impl Iterator<Item = &str> + Clone {
        self.rows.iter().map(move |row| row[column].as_str()).filter(|cell| !number::is_hole(cell.as_bytes()))
    }

    fn shortened(mut self) -> Self {
        self.rows.truncate(SHOWN_ROWS);
        self
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum TableError {
    #[error("{}", super::plain(.0))]
    Io(#[from] std::io::Error),
    #[error("it is not a table: no lines with times or numbers were found")]
    NoTable,
    #[error("it has a header but no rows")]
    NoRows,
    #[error("no column holds times; give the rows' rate (--rate) or name the column (--time-column)")]
    NoTime { is_long: bool },
    #[error("line {0} is longer than the limit of {limit} MB", limit = lines::MOST_LINE_BYTES >> 20)]
    LongLine(usize),
    #[error("it has {0} columns; the limit is {MOST_COLUMNS}")]
    TooManyColumns(usize),
    /// Anything else, as a sentence that names the cause and the remedy.
    #[error("{0}")]
    Unclear(String),
    #[error("cancelled")]
    Cancelled,
}

type Advance<'a> = &'a (dyn Fn(f64) -> bool + Sync);

enum Format {
    Delimited(dialect::Dialect),
    JsonLines(json_lines::Keys),
    Parquet(parquet::Leaves),
}

fn open(file: &InputFile) -> Result<(Format, Preview), TableError> {
    let (format, preview) = if file.extension() == "parquet" {
        parquet::preview(&file.path).map(|(leaves, preview)| (Format::Parquet(leaves), preview))?
    } else {
        let lines = lines::head(&file.path)?;
        if lines.iter().find(|line| !line.is_empty()).is_some_and(|line| line.starts_with('{')) {
            json_lines::preview(&file.path, &lines).map(|(keys, preview)| (Format::JsonLines(keys), preview))?
        } else {
            dialect::detect(&lines).map(|(dialect, preview)| (Format::Delimited(dialect), preview))?
        }
    };
    if preview.rows.is_empty() {
        return Err(TableError::NoRows);
    }
    Ok((format, preview))
}

pub(super) fn preview(file: &InputFile) -> Result<Preview, TableError> {
    Ok(open(file)?.1.shortened())
}

/// `other_length` is the length of the recording's other sources, by which a bare number's unit is judged.
pub(super) fn read(
    file: &InputFile,
    options: &ImportOptions,
    other_length: Option<Delta>,
    advance: Advance<'_>,
) -> Result<Reading, TableError> {
    let (format, preview) = open(file)?;
    let read_rows = |schema: &Schema| -> Result<Rows, TableError> {
        match &format {
            Format::Delimited(dialect) => delimited::read(&file.path, dialect, schema, advance),
            Format::JsonLines(keys) => json_lines::read(&file.path, keys, schema, advance),
            Format::Parquet(leaves) => parquet::read(&file.path, leaves, schema, advance),
        }
    };
    let mut schema = Schema::infer(&preview, options, file.is_named_by_user)?;
    let mut rows = read_rows(&schema)?;
    if let Some(guess) = &mut schema.unit_guess {
        guess.measure(&rows.times);
        let best = guess.best(other_length);
        if best != guess.taken {
            schema.take_unit(best);
            rows = read_rows(&schema)?;
        }
    }
    settle::settle(rows, schema, preview, options)
}

/// Writes some rows as they stand in the file and in its order, under its titles and header.
pub(crate) fn copy_rows(
    file: &InputFile,
    table: &Table,
    rows: std::ops::Range<usize>,
    out: &mut std::fs::File,
    goes_on: &dyn Fn() -> bool,
) -> Result<(), TableError> {
    let mut lines: Vec<usize> = table.lines[rows].iter().map(|&line| line as usize).collect();
    lines.sort_unstable();
    match table.preview.lines_above {
        Some(above) => lines::copy(&file.path, above, table.preview.format != json_lines::FORMAT, &lines, out, goes_on),
        None => parquet_rows::copy(&file.path, &lines, out, goes_on),
    }
}

//! Tables of times: delimited text, JSON Lines and Parquet.
//!
//! A format gives a [`Preview`] of its first rows as text, from which `schema` works out what each
//! column is. The format then feeds every row to `rows`, and `finalize` turns those into a stream.

mod builder;
mod cell_format;
mod channel;
mod clip_time;
mod converted;
mod cut;
mod date;
mod delimited;
mod dialect;
mod digit_times;
mod doubts;
mod fast_path;
mod finalize;
mod follow;
mod header;
mod json_lines;
mod key_column;
mod keyed;
mod layout;
mod line_copy;
mod lines;
mod names;
mod number;
mod parquet;
mod parquet_cells;
mod parquet_rows;
mod repair;
mod row_cache;
mod rows;
mod schedule;
mod schema;
mod shapes;
mod shared_stamps;
mod steps;
#[cfg(test)]
mod tests;
mod time_column;
mod time_list;
mod time_search;
mod titles;
mod unit;
mod write;

use std::collections::HashSet;
use std::path::Path;

pub(crate) use builder::MAX_CHANNELS;
pub use builder::TableBuilder;
pub use channel::Channel;
pub(crate) use channel::with_unit;
pub use clip_time::spell as spell_clip_time;
pub(crate) use converted::{converted, converted_part, read_converted};
pub(crate) use cut::ValueCutter;
pub(crate) use date::clock_time;
use hyperframes_model::Delta;
use hyperframes_store::Column;
pub(crate) use json_lines::Members;
pub use layout::{CLIP_TIME, Layout};
pub use lines::each_line;
pub(crate) use lines::head;
pub use names::{is_time_name, words};
pub use schedule::Schedule;
pub use time_list::TimeList;
pub use write::RowFiles;

use self::number::Notation;
pub(crate) use self::parquet::catch_damage;
use self::schema::Schema;
use crate::live::Follower;
use crate::live::{Batch, Splice};
use crate::registry;
use crate::{Cancelled, FileKind, Format, ImportOptions, Input, InputFile, Progress, ReadError, Sink, TimeUnit};

/// The last four are tried as tables too, but often hold other text.
const EXTENSIONS: &[&str] = &["csv", "tsv", "jsonl", "ndjson", "parquet", "txt", "log", "dat", "tab"];
pub(crate) const MAX_COLUMNS: usize = 10_000;
/// The rows from which a table's layout is worked out.
const PREVIEW_ROWS: usize = 2000;
/// Of those, the rows that are kept to be shown.
const SHOWN_ROWS: usize = 12;

pub(crate) struct Tables;

impl Format for Tables {
    fn name(&self) -> &'static str {
        "table"
    }

    fn extensions(&self) -> &'static [&'static str] {
        EXTENSIONS
    }

    fn claim(&self, file: &InputFile) -> Option<FileKind> {
        let extension = file.extension();
        let position = EXTENSIONS.iter().position(|known| *known == extension)?;
        Some(if position + 4 < EXTENSIONS.len() { FileKind::Table } else { FileKind::Text })
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, u64::MAX, sink)?;
        Ok(())
    }

    fn follower(&self, file: &InputFile) -> Option<Box<dyn Follower>> {
        let is_text = file.extension() != "parquet" && registry::probe(&file.path).name() == self.name();
        is_text.then(|| Box::new(follow::TableFollower::default()) as _)
    }
}

/// The rows of a table, in order of time.
#[derive(Debug, Default)]
pub struct Table {
    /// The columns of numbers; none in a table of events.
    pub channels: Vec<Channel>,
    /// The text of each event; none in a sensor's table.
    pub labels: Column<String>,
    /// Whether its values are a controller's or a device's own estimates, which may hold still while all is well.
    pub may_rest: bool,
    /// The image file that each row names, if the rows do.
    pub(crate) pictures: Vec<String>,
    /// Its first rows as they stand in the file.
    pub preview: Preview,
    /// How it was read, item by item: what, and as what.
    pub reading: Vec<(&'static str, String)>,
    /// Each row's count, if all have one.
    pub(crate) sequence: Option<Column<i64>>,
    unit_guess: Option<unit::Guess>,
    /// The import options that had an effect on it.
    pub applied: ImportOptions,
    /// The same with all that was worked out, so that a part of the table reads like the whole.
    pub resolved: ImportOptions,
    layout: Layout,
    /// Where each row is in its file, from 1.
    pub(crate) lines: Column<usize>,
}

impl Table {
    /// One without rows, for a source that has no table but is timed by import options.
    pub(crate) fn of_options(options: &ImportOptions) -> Self {
        Self::applying(ImportOptions { rate: options.rate, time_unit: options.time_unit, ..ImportOptions::default() })
    }

    pub(crate) fn applying(applied: ImportOptions) -> Self {
        Self { applied, ..Self::default() }
    }

    /// Where a row of a text or Parquet file is in it, from 1.
    pub fn line_of(&self, row: usize) -> usize {
        self.lines.at(row)
    }

    /// One without rows, for a raw video that a rate may time.
    pub(crate) fn of_rate(rate: Option<crate::Rate>) -> Self {
        Self::of_options(&ImportOptions { rate, ..ImportOptions::default() })
    }

    /// Whether its rows are coordinate transforms.
    pub fn holds_transforms(&self) -> bool {
        ["TFMessage", "tfMessage", "FrameTransform"].iter().any(|kind| self.preview.format.contains(kind))
    }

    /// Its channels of latitude and longitude, if it has both.
    pub fn position(&self) -> Option<[&Channel; 2]> {
        let named =
            |words: &[&str]| self.channels.iter().find(|channel| names::Name::new(&channel.name).is_angle(words));
        named(&["lat", "latitude", "纬度", "breitengrad"])
            .zip(named(&["lon", "lng", "long", "longitude", "经度", "längengrad"]))
            .map(Into::into)
    }

    /// The rows of `parts`, one after the other. A channel that a part lacks is a hole there.
    pub(crate) fn joined(parts: &[(&Self, usize)]) -> Self {
        let first = parts[0].0;
        let mut names: Vec<&String> = first.channels.iter().map(|channel| &channel.name).collect();
        let mut known: HashSet<&String> = names.iter().copied().collect();
        names.extend(
            parts
                .iter()
                .flat_map(|(part, _)| &part.channels)
                .map(|channel| &channel.name)
                .filter(|name| known.insert(name)),
        );
        let channel = |(index, name): (usize, &&String)| {
            let mut values = Column::default();
            for &(part, rows) in parts {
                let is_it = |channel: &&Channel| channel.name == **name;
                let own = part.channels.get(index).filter(is_it).or_else(|| part.channels.iter().find(is_it));
                let holes = || std::iter::repeat_n(f64::NAN, rows).collect();
                values.append(own.map_or_else(holes, |channel| channel.values.clone()));
            }
            Channel::new((*name).clone(), values)
        };
        Self {
            channels: names.iter().enumerate().map(channel).collect(),
            labels: end_to_end(parts.iter().map(|(part, _)| &part.labels)),
            lines: end_to_end(parts.iter().map(|(part, _)| &part.lines)),
            sequence: parts.iter().map(|(part, _)| part.sequence.as_ref()).collect::<Option<Vec<_>>>().map(end_to_end),
            may_rest: first.may_rest,
            preview: first.preview.clone(),
            reading: first.reading.clone(),
            applied: first.applied.clone(),
            resolved: first.resolved.clone(),
            layout: first.layout.clone(),
            ..Self::default()
        }
    }

    /// The same table with more rows, which `splice` puts in their places. A new channel has holes until then.
    pub(crate) fn grown(&self, splice: &Splice, batch: &Batch) -> Self {
        let values_of =
            |name: &str| batch.channels.iter().find(|(own, _)| own == name).map_or(&[][..], |(_, values)| values);
        let mut channels: Vec<_> =
            self.channels.iter().map(|channel| channel.grown(splice, values_of(&channel.name))).collect();
        for (name, values) in batch.channels.iter().filter(|_| self.labels.is_empty()) {
            if channels.len() < MAX_CHANNELS && channels.iter().all(|known| known.name != *name) {
                channels.push(Channel::new(name.clone(), Column::default()).grown(splice, values));
            }
        }
        Self {
            channels,
            labels: splice.unless_empty(&self.labels, &batch.labels),
            lines: splice.unless_empty(&self.lines, &batch.lines),
            sequence: self.sequence.as_ref().zip(batch.counts.as_ref()).map(|(known, more)| splice.apply(known, more)),
            may_rest: self.may_rest,
            preview: self.preview.clone(),
            reading: self.reading.clone(),
            applied: self.applied.clone(),
            resolved: self.resolved.clone(),
            layout: self.layout.clone(),
            ..Self::default()
        }
    }

    pub(crate) fn has_guessed_unit(&self) -> bool {
        self.unit_guess.is_some()
    }

    pub(crate) fn prefers_another_unit(&self, other_length: Option<Delta>) -> bool {
        self.unit_guess.as_ref().is_some_and(|guess| guess.best(other_length) != guess.taken)
    }
}

fn end_to_end<'a, T: hyperframes_store::Cell + 'a>(parts: impl IntoIterator<Item = &'a Column<T>>) -> Column<T> {
    let mut all = Column::default();
    for part in parts {
        all.append(part.clone());
    }
    all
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
    delimiting: Option<layout::Delimiting>,
    /// Columns that the format types as timestamps, with their units and whether they are in UTC.
    typed_times: Vec<(usize, TimeUnit, bool)>,
    /// The columns of a type that holds neither numbers nor text.
    unshown: Vec<String>,
    /// What was assumed of its spelling.
    guess: Option<String>,
    /// How many rows of another table stand above its header.
    passed_rows: Option<usize>,
    /// The column that tells its publishers apart, which is no channel.
    key_column: Option<usize>,
    /// If its rows have several shapes, the header of each that has one.
    shapes: Option<shapes::Headers>,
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
pub enum TableError {
    #[error("{}", crate::io_message(.0))]
    Io(#[from] std::io::Error),
    #[error("it is not a table: no lines with times or numbers were found")]
    NoTable,
    #[error("it has a header but no rows")]
    NoRows,
    #[error("no column holds times; give the rows' rate (--rate) or name the column (--time-column)")]
    NoTime { is_long: bool },
    #[error("line {0} is longer than the limit of {limit} MB", limit = lines::MAX_LINE_BYTES >> 20)]
    LongLine(usize),
    #[error("it has {0} columns; the limit is {MAX_COLUMNS}")]
    TooManyColumns(usize),
    #[error("nearly all cells of its {0} columns are empty; split it into a table for each sensor")]
    TooSparse(usize),
    /// Anything else, as a sentence that names the cause and the remedy.
    #[error("{0}")]
    Unclear(String),
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

enum Syntax {
    Delimited(dialect::Dialect),
    JsonLines(json_lines::Keys),
    Parquet(parquet::Leaves),
}

/// Without `report_progress`, only the start of the file is read.
fn open(
    file: &InputFile,
    bytes: u64,
    layout: Option<&Layout>,
    progress: Option<Progress<'_>>,
) -> Result<(Syntax, Preview), TableError> {
    let (format, preview) = if file.extension() == "parquet" {
        parquet::preview(&file.path, progress).map(|(leaves, preview)| (Syntax::Parquet(leaves), preview))?
    } else {
        let lines = lines::head_within(&file.path, bytes)?;
        if let Some(known) = layout.and_then(|layout| layout.text.as_ref()) {
            let (dialect, preview) = dialect::known(&lines, known);
            (Syntax::Delimited(dialect), preview)
        } else if json_lines::is_json_lines(&lines) {
            json_lines::preview(&file.path, &lines, layout.into_iter().flat_map(Layout::columns), progress)
                .map(|(keys, preview)| (Syntax::JsonLines(keys), preview))?
        } else {
            shapes::detect(&lines)
                .map_or_else(|| dialect::detect(&lines), Ok)
                .map(|(dialect, preview)| (Syntax::Delimited(dialect), preview))?
        }
    };
    if preview.rows.is_empty() {
        return Err(TableError::NoRows);
    }
    Ok((format, preview))
}

pub fn preview(path: &Path) -> Result<Preview, TableError> {
    Ok(open(&InputFile::new(path, 1), u64::MAX, None, None)?.1.shortened())
}

/// Whether a file that is found in a folder would be taken for a table of times.
pub(crate) fn has_times(path: &Path) -> bool {
    let opened = open(&InputFile::new(path, 1), u64::MAX, None, None);
    opened.is_ok_and(|(_, preview)| Schema::infer(&preview, &ImportOptions::default(), false).is_ok())
}

/// Reads the first `bytes` of a text. Gives what parses more of its lines, unless it is split by a key.
fn read(input: &Input<'_>, bytes: u64, sink: &mut Sink) -> Result<Option<(Syntax, Schema)>, TableError> {
    let &Input { file, options, progress, other_length, .. } = input;
    let layout = options.layout.clone().filter(|layout| layout.fits(&file.path));
    let options = &ImportOptions { layout, ..options.clone() };
    let (format, preview) = open(file, bytes, options.layout.as_deref(), Some(progress))?;
    let parse = |schema: &Schema| match &format {
        Syntax::Delimited(dialect) => delimited::read(&file.path, bytes, dialect, schema, progress),
        Syntax::JsonLines(keys) => {
            lines::parse_all(&file.path, bytes, 0, progress, |block| json_lines::parse(block, keys, schema))
        }
        Syntax::Parquet(leaves) => parquet::read(&file.path, leaves, schema, progress),
    };
    let is_meant = file.is_named_by_user || file.name().to_lowercase().contains("timestamps");
    if let Some(key) = key_column::find(&preview, options, is_meant)?
        && keyed::read(&Input { options, ..*input }, &preview, key, &parse, sink)?
    {
        return Ok(None);
    }
    let read_rows = |schema: &Schema| {
        if bytes == u64::MAX { row_cache::or_parsed(input, schema, || parse(schema)) } else { parse(schema) }
    };
    let mut schema = Schema::infer(&preview, options, is_meant)?;
    let mut rows = read_rows(&schema)?;
    if let Some(guess) = &mut schema.unit_guess {
        guess.measure(&rows.times);
        let best = guess.best(other_length);
        if best != guess.taken {
            schema.take_unit(best);
            rows = read_rows(&schema)?;
        }
    }
    let key = options.layout.as_ref().and_then(|layout| layout.key.clone());
    finalize::into_sink(rows, schema.clone(), preview, key, &Input { options, ..*input }, sink)?;
    Ok(Some((format, schema)))
}

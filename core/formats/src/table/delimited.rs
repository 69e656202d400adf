//! Splits lines of delimited text into cells.

use std::path::Path;

use super::date::ParsedDateTime;
use super::dialect::Dialect;
use super::fast_path::FastPath;
use super::lines::{self, MAX_QUOTED_LINES};
use super::rows::Rows;
use super::schema::Schema;
use super::{Progress, TableError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Separator {
    Byte(u8),
    /// Runs of blanks. With `joins_dates`, a date and the time after it are one cell.
    Spaces {
        joins_dates: bool,
    },
    /// There is one column.
    None,
}

impl Separator {
    /// Calls `take` with the cells of a line, without their quotes and the blanks around them.
    pub fn split<'a, T>(
        self,
        line: &'a [u8],
        cells: &mut Vec<&'a [u8]>,
        quoted: &mut Unquoter,
        take: impl FnOnce(&[&[u8]]) -> T,
    ) -> T {
        cells.clear();
        let has_quotes = memchr::memchr(b'"', line).is_some();
        match self {
            Self::Byte(separator) if has_quotes => return take(&quoted.cells(line, separator)),
            Self::None if has_quotes => return take(&quoted.cells(line, 0)),
            Self::Spaces { .. } if has_quotes => {
                return take(&quoted.cells(line, b' ').into_iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>());
            }
            Self::Byte(separator) => cells.extend(line.split(|&byte| byte == separator).map(<[u8]>::trim_ascii)),
            Self::None => cells.push(line.trim_ascii()),
            Self::Spaces { joins_dates } => split_at_blanks(line, joins_dates, cells),
        }
        take(cells)
    }

    pub fn split_text(self, line: &str, quoted: &mut Unquoter) -> Vec<String> {
        let owned =
            |cells: &[&[u8]]| cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
        self.split(line.as_bytes(), &mut Vec::new(), quoted, owned)
    }
}

fn split_at_blanks<'a>(line: &'a [u8], joins_dates: bool, cells: &mut Vec<&'a [u8]>) {
    let (mut start, mut previous_start) = (0, 0);
    for word in line.split(u8::is_ascii_whitespace) {
        let joined = &line[previous_start..start + word.len()];
        // A unit in brackets belongs to the name before it.
        let continues = matches!(word.first(), Some(b'(' | b'['))
            || joins_dates && word.contains(&b':') && ParsedDateTime::parse(joined).is_some();
        match cells.last_mut() {
            Some(last) if continues => *last = joined,
            _ if word.is_empty() => {}
            _ => {
                cells.push(word);
                previous_start = start;
            }
        }
        start += word.len() + 1;
    }
}

/// Reads lines that have quotes in them.
#[derive(Default)]
pub(super) struct Unquoter {
    reader: Option<(u8, csv_core::Reader)>,
    line: Vec<u8>,
    text: Vec<u8>,
    ends: Vec<usize>,
}

impl Unquoter {
    fn cells(&mut self, line: &[u8], separator: u8) -> Vec<&[u8]> {
        let (_, reader) = match self.reader.take() {
            Some(same) if same.0 == separator => self.reader.insert(same),
            _ => self.reader.insert((separator, csv_core::ReaderBuilder::new().delimiter(separator).build())),
        };
        // A quote only counts at the very start of a cell, but people put a blank after the separator.
        self.line.clear();
        for &byte in line {
            if byte == b'"' && separator != b' ' {
                let bare = self.line.iter().rposition(|&each| each != b' ').map_or(0, |last| last + 1);
                if bare == 0 || self.line[bare - 1] == separator {
                    self.line.truncate(bare);
                }
            }
            self.line.push(byte);
        }
        self.text.resize(line.len() + 1, 0);
        self.ends.resize(line.len() + 2, 0);
        reader.reset();
        let (_, _, written, mut count) = reader.read_record(&self.line, &mut self.text, &mut self.ends);
        count += reader.read_record(&[], &mut self.text[written..], &mut self.ends[count..]).3;
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(&self.ends[..count]).map(|(start, &end)| self.text[start..end].trim_ascii()).collect()
    }
}

/// The text of a comment line, after its marker.
pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    // A spreadsheet's `#N/A` or `#####` begins a row, not a comment.
    let is_cell = line.starts_with(b"#N/A") || line.starts_with(b"#VALUE") || line.starts_with(b"#REF");
    let enclosed = || line.trim_ascii_end().strip_prefix(b"/*")?.strip_suffix(b"*/");
    line.strip_prefix(b"#").or_else(|| line.strip_prefix(b"//")).or_else(enclosed).filter(|_| !is_cell)
}

/// How many of the `following` lines belong to a line that leaves a quote open.
pub(super) fn continuation<'a>(line: &[u8], following: impl Iterator<Item = &'a [u8]>) -> usize {
    let is_odd = |line: &[u8]| memchr::memchr_iter(b'"', line).count() % 2 == 1;
    // A mark for inches stands at the end of a word; an opening quote does not.
    let opens = || memchr::memchr_iter(b'"', line).any(|at| at == 0 || b",;\t| ".contains(&line[at - 1]));
    if !is_odd(line) || !opens() {
        return 0;
    }
    following.take(MAX_QUOTED_LINES).position(is_odd).map_or(0, |last| last + 1)
}

pub(super) fn fast_path(dialect: &Dialect, schema: &Schema) -> Option<FastPath> {
    if let Separator::Byte(separator) = dialect.separator { FastPath::new(schema, separator) } else { None }
}

pub(super) fn read(
    path: &Path,
    bytes: u64,
    dialect: &Dialect,
    schema: &Schema,
    progress: Progress<'_>,
) -> Result<Rows, TableError> {
    let fast_path = fast_path(dialect, schema);
    lines::parse_all(path, bytes, dialect.lines_above, progress, |block| {
        parse(block, dialect, schema, fast_path.as_ref())
    })
}

pub(super) fn parse(mut block: &[u8], dialect: &Dialect, schema: &Schema, fast_path: Option<&FastPath>) -> Rows {
    let mut rows = Rows::new(schema);
    let (mut cells, mut quoted) = (Vec::new(), Unquoter::default());
    loop {
        block = &block[fast_path.map_or(0, |fast_path| fast_path.take(block, &mut rows))..];
        let mut lines = lines::split(block);
        let Some(mut place) = lines.next() else { return rows };
        let more = continuation(&block[place.clone()], lines.clone().map(|line| &block[line]));
        place.end = lines.by_ref().take(more).last().map_or(place.end, |last| last.end);
        let (line, rest) = block.split_at(place.end);
        rows.begin_line(line.len(), rest.is_empty());
        // Joined logs repeat their header.
        if comment(line).is_none() && line != dialect.header.as_bytes() {
            dialect.separator.split(line, &mut cells, &mut quoted, |cells| rows.push(schema, cells));
        }
        rows.lines_read += more;
        block = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
    }
}

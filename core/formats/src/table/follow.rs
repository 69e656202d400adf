//! Follows a text table as it grows. It is read whole until its layout and its rate are sure, and then line by line.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use hyperframes_model::{Delta, Finding, FindingKind, Span, Time};

use super::rows::Rows;
use super::schema::Schema;
use super::{Syntax, delimited, finalize, json_lines, lines};
use crate::live::{self, Batch, Follower, GrowingStream, Look};
use crate::{Input, ReadError, Sink, text};

/// A longer step of the times may be a reset or a wild stamp, which only the whole table can tell.
const LONGEST_STEP: Delta = Delta::seconds(3600);
const LONGEST_STEP_BACK: Delta = Delta::SECOND;
/// The same for rows that bring their arrivals, and so are expected out of order.
const LONGEST_DISORDER: Delta = Delta::seconds(30);

/// What parses the lines after those that have been read.
struct Parser {
    syntax: Syntax,
    schema: Schema,
    lines_read: usize,
    stream: GrowingStream,
    /// All else that the whole table has given.
    sink: Sink,
}

#[derive(Default)]
pub(super) struct TableFollower {
    bytes_read: u64,
    parser: Option<Parser>,
}

fn bytes_of(path: &Path, from: u64, to: u64) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(from))?;
    file.take(to.saturating_sub(from)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Where the last whole line ends.
fn end_of_lines(path: &Path, known: u64, size: u64) -> std::io::Result<u64> {
    let from = size.saturating_sub(lines::MAX_LINE_BYTES as u64).max(known);
    let last = memchr::memrchr(b'\n', &bytes_of(path, from, size)?);
    Ok(last.map_or(known, |last| from + last as u64 + 1))
}

impl Parser {
    /// `None` if the rows are not simply more of the same.
    fn take(&mut self, block: &[u8], look: &Look<'_>) -> Option<()> {
        let rows: Rows = match &self.syntax {
            Syntax::Delimited(dialect) => {
                delimited::parse(block, dialect, &self.schema, delimited::fast_path(dialect, &self.schema).as_ref())
            }
            Syntax::JsonLines(keys) => json_lines::parse(block, keys, &self.schema),
            Syntax::Parquet(_) => return None,
        };
        let known = &self.stream.stream;
        let shift = known.corrections.pieces().last().map_or(Delta::ZERO, |&(_, shift)| shift);
        let times: Vec<Time> = rows.times.iter().map(|time| time + shift).collect();
        let back = if self.schema.arrival.is_some() { LONGEST_DISORDER } else { LONGEST_STEP_BACK };
        let mut newest = known.timing.time_of(usize::MAX);
        for &time in &times {
            if !Span::new(newest - back, newest + LONGEST_STEP).contains(time) {
                return None;
            }
            newest = newest.max(time);
        }

        let lines: Vec<usize> = rows.lines.iter().map(|line| self.lines_read + line).collect();
        let arrivals = match (&self.schema.arrival, &self.sink.reception) {
            (Some(_), _) => finalize::arrivals_of(&rows).iter().map(|arrival| arrival + shift).collect(),
            (None, Some(reception)) => {
                let walls = lines.iter().map(|&line| look.logs[0].of_line(line));
                walls.zip(&times).map(|(wall, &time)| reception.on_own_clock(wall, time)).collect()
            }
            (None, None) => Vec::new(),
        };
        let names = known.content.table()?.channels.iter().map(|channel| channel.name.clone());
        let mut findings = Vec::new();
        for faults in [&rows.rejected, &rows.damaged] {
            if let Some(line) = faults.lines.first() {
                let message = format!("Line {} cannot be read: {}", self.lines_read + line, faults.reason);
                findings.push(
                    Finding::new(FindingKind::BadRow, message).at(Span::instant(newest)).counting(faults.lines.len()),
                );
            }
        }
        self.lines_read += rows.lines_read;
        self.stream.add_rows(&Batch {
            channels: names.zip(rows.channels.iter().map(|values| values.iter().collect())).collect(),
            labels: rows.labels.iter().collect(),
            counts: rows.sequence.iter().collect(),
            times,
            arrivals,
            lines,
            findings,
        });
        Some(())
    }

    fn sink(&self) -> Sink {
        Sink { streams: vec![self.stream.stream.clone()], ..self.sink.clone() }
    }
}

impl Follower for TableFollower {
    fn read_on(&mut self, input: &Input<'_>, look: &Look<'_>) -> Result<Option<Sink>, ReadError> {
        let path = &input.file.path;
        let end = if look.is_last { look.sizes[0] } else { end_of_lines(path, self.bytes_read, look.sizes[0])? };
        let start = std::mem::replace(&mut self.bytes_read, end);
        if start == end {
            return Ok(None);
        }
        if let Some(parser) = &mut self.parser
            && parser.take(&bytes_of(path, start, end)?, look).is_some()
        {
            return Ok(Some(parser.sink()));
        }

        self.parser = None;
        let mut sink = Sink::default();
        let mut parsing = None;
        live::read_stamped(input, &mut sink, look.logs, |input, sink| {
            parsing = super::read(input, end, sink)?;
            Ok(())
        })?;
        if let (Some((syntax, schema)), [stream]) = (parsing, &sink.streams[..])
            && schema.time.is_some()
            && schema.pictures.is_none()
            && live::is_sure(stream, sink.reception.as_ref())
            && text::other_encoding(path)?.is_none()
        {
            let mut lines_read = 0;
            let mut blocks = lines::Blocks::new(text::open_start(path, end)?, lines::MAX_LINE_BYTES);
            while let Some(block) = blocks.next()? {
                lines_read += lines::split(&block).count();
            }
            let stream = GrowingStream::new(stream.clone());
            self.parser = Some(Parser { syntax, schema, lines_read, stream, sink: sink.clone() });
        }
        Ok(Some(sink))
    }
}

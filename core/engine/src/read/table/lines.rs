//! Reads a text file in blocks of whole lines, and parses the blocks on all cores.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::delimited::continuation;
use super::rows::Rows;
use super::{Advance, PREVIEW_ROWS, TableError};
use crate::text;

pub(super) const MOST_LINE_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 2 * MOST_LINE_BYTES;
/// Every row has a cell for every channel, however short its line is.
const MOST_CELLS_PER_BYTE: usize = 25;
/// A quoted cell may run over this many lines. A quote that stays open longer is a stray.
pub(super) const MOST_QUOTED_LINES: usize = 32;

/// The place of each line in `text`, without its LF, CRLF or CR.
pub(super) fn split(text: &[u8]) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = text.get(start..).filter(|rest| !rest.is_empty())?;
        let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        let line = start..start + length;
        start = line.end + if rest[length..].starts_with(b"\r\n") { 2 } else { 1 };
        Some(line)
    })
}

/// The first whole lines.
pub(in crate::read) fn head(path: &Path) -> Result<Vec<String>, TableError> {
    let mut text = Vec::new();
    text::open(path)?.take(BLOCK_BYTES as u64).read_to_end(&mut text)?;
    if text.iter().take(4096).filter(|&&byte| byte == 0).count() > 8 {
        return Err(TableError::NoTable);
    }
    let mut lines: Vec<_> = split(&text).take(PREVIEW_ROWS).collect();
    if let Some(long) = lines.iter().position(|line| line.len() > MOST_LINE_BYTES) {
        return Err(TableError::LongLine(long + 1));
    }
    lines.pop_if(|last| last.end == BLOCK_BYTES);
    Ok(lines.into_iter().map(|line| String::from_utf8_lossy(&text[line]).into_owned()).collect())
}

/// Gives `take` each line, trimmed, with its number from 1 and whether the file ends in it with no line break.
pub(in crate::read) fn each_line(
    path: &Path,
    advance: Advance<'_>,
    mut take: impl FnMut(usize, &str, bool),
) -> Result<(), TableError> {
    let size = path.metadata()?.len() as f64;
    let (mut blocks, mut number, mut bytes_read) = (Blocks { reader: text::open(path)?, carried: Vec::new() }, 0, 0);
    while let Some(block) = blocks.next()? {
        for line in split(&block) {
            number += 1;
            if line.len() > MOST_LINE_BYTES {
                return Err(TableError::LongLine(number));
            }
            take(number, String::from_utf8_lossy(&block[line.clone()]).trim(), line.end == block.len());
        }
        bytes_read += block.len();
        if !advance(bytes_read as f64 / size) {
            return Err(TableError::Cancelled);
        }
    }
    Ok(())
}

/// Parses all lines after the first `skipped`. `parse` numbers the lines of its block from 1.
pub(super) fn parse_all(
    path: &Path,
    skipped: usize,
    advance: Advance<'_>,
    parse: impl Fn(&[u8]) -> Rows + Sync,
) -> Result<Rows, TableError> {
    let size = path.metadata()?.len() as f64;
    let mut blocks = Blocks { reader: text::open(path)?, carried: Vec::new() };
    let mut all = parse(&[]);
    all.lines_read = skipped;
    // Fresh memory costs more to touch than to parse, so blocks are used again.
    let mut read = |mut spare: Vec<Vec<u8>>| {
        let next = || blocks.next_in(spare.pop().unwrap_or_default()).transpose();
        std::iter::from_fn(next).take(2 * rayon::current_num_threads()).collect::<Result<Vec<_>, _>>()
    };
    let (mut batch, mut spare, mut parsed, mut bytes_read) = (read(Vec::new())?, Vec::new(), Vec::new(), 0);
    if let Some(first) = batch.first_mut() {
        let start = split(first).nth(skipped).map_or(first.len(), |line| line.start);
        first.drain(..start);
    }
    while !(batch.is_empty() && parsed.is_empty()) {
        if batch.iter().any(|block| is_too_sparse(block, all.channels.len())) {
            return Err(TableError::TooSparse(all.channels.len()));
        }
        // One core reads the next blocks and files the last, while the others parse.
        let file_and_read = || {
            for rows in std::mem::take(&mut parsed) {
                if let Rows { long_line: Some(line), .. } = rows {
                    return Err(TableError::LongLine(all.lines_read + line));
                }
                all.append(rows);
            }
            Ok(read(spare)?)
        };
        let (next, fresh) = rayon::join(file_and_read, || {
            batch.par_iter().with_max_len(1).map(|block| parse(block).packed()).collect()
        });
        bytes_read += batch.iter().map(Vec::len).sum::<usize>();
        (spare, batch, parsed) = (batch, next?, fresh);
        if !advance(bytes_read as f64 / size) {
            return Err(TableError::Cancelled);
        }
    }
    Ok(all)
}

fn is_too_sparse(block: &[u8], channels: usize) -> bool {
    let cells = || split(block).filter(|line| !line.is_empty()).count() * channels;
    channels > MOST_CELLS_PER_BYTE && cells() > MOST_CELLS_PER_BYTE * BLOCK_BYTES
}

/// What a copy makes of a line, given with its number and without its line break; `None` if it stays as it is.
pub(super) type Change<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Option<Vec<u8>>;

/// Writes the first lines, and those with the `wanted` rising numbers, as UTF-8.
pub(super) fn copy(
    path: &Path,
    above: usize,
    has_quoted_breaks: bool,
    wanted: &[usize],
    change: Change<'_>,
    out: &mut File,
    goes_on: &dyn Fn() -> bool,
) -> Result<(), TableError> {
    let (mut out, mut start) = (BufWriter::new(out), Vec::new());
    File::open(path)?.take(3).read_to_end(&mut start)?;
    // Spreadsheets need the mark to know the encoding.
    let needs_mark = start == "\u{feff}".as_bytes() || text::other_encoding(path)?.is_some();
    if needs_mark && out.get_ref().metadata()?.len() == 0 {
        out.write_all("\u{feff}".as_bytes())?;
    }
    let mut blocks = Blocks { reader: text::open(path)?, carried: Vec::new() };
    let (mut wanted, mut number) = (wanted.iter().peekable(), 0);
    while wanted.peek().is_some() {
        let block =
            blocks.next()?.ok_or_else(|| TableError::Unclear("it has changed since it was opened".to_owned()))?;
        let mut lines = split(&block);
        while let Some(mut line) = lines.next() {
            number += 1;
            let is_row = wanted.next_if_eq(&&number).is_some();
            if !is_row && number > above {
                continue;
            }
            let following = lines.clone().map(|line| &block[line]);
            let more = if is_row && has_quoted_breaks { continuation(&block[line.clone()], following) } else { 0 };
            line.end = lines.by_ref().take(more).last().map_or(line.end, |last| last.end);
            let own = &block[line.clone()];
            out.write_all(change(number, own).as_deref().unwrap_or(own))?;
            out.write_all(&block[line.end..lines.clone().next().map_or(block.len(), |next| next.start)])?;
            number += more;
        }
        if !goes_on() {
            return Err(TableError::Cancelled);
        }
    }
    Ok(out.flush()?)
}

struct Blocks<R> {
    reader: R,
    carried: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    fn next(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        self.next_in(Vec::new())
    }

    fn next_in(&mut self, mut block: Vec<u8>) -> std::io::Result<Option<Vec<u8>>> {
        block.clear();
        block.append(&mut self.carried);
        block.reserve(BLOCK_BYTES + MOST_LINE_BYTES - block.len().min(MOST_LINE_BYTES));
        if self.reader.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut block)? == BLOCK_BYTES {
            self.carried = block.split_off(last_boundary(&block));
        }
        Ok(Some(block).filter(|block| !block.is_empty()))
    }
}

/// The start of the last line that is not inside quotes. A block with no line end stays whole, to be refused.
fn last_boundary(block: &[u8]) -> usize {
    let is_line_end = |&at: &usize| block[at] == b'\n' || block.get(at + 1).is_some_and(|&next| next != b'\n');
    let starts = memchr::memrchr2_iter(b'\n', b'\r', block).filter(is_line_end).map(|at| at + 1);
    let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    let total = quotes(block);
    let is_outside = |&start: &usize| (total - quotes(&block[start..])).is_multiple_of(2);
    starts.clone().take(MOST_QUOTED_LINES).find(is_outside).or(starts.clone().next()).unwrap_or(block.len())
}

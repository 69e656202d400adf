//! Reads a text file in blocks of whole lines, and parses the blocks on all cores.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::rows::Rows;
use super::{PREVIEW_ROWS, Progress, TableError};
use crate::text;

pub(super) const MAX_LINE_BYTES: usize = 1 << 20;
const BLOCK_BYTES: usize = 2 * MAX_LINE_BYTES;
/// Every row has a cell for every channel, however short its line is.
const MAX_CELLS_PER_BYTE: usize = 25;
/// A quoted cell may run over this many lines. A quote that stays open longer is a stray.
pub(super) const MAX_QUOTED_LINES: usize = 32;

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
pub(crate) fn head(path: &Path) -> Result<Vec<String>, TableError> {
    head_within(path, u64::MAX)
}

/// The same among the first `bytes` of a file.
pub(super) fn head_within(path: &Path, bytes: u64) -> Result<Vec<String>, TableError> {
    let mut text = Vec::new();
    text::open_start(path, bytes)?.take(BLOCK_BYTES as u64).read_to_end(&mut text)?;
    if text.iter().take(4096).filter(|&&byte| byte == 0).count() > 8 {
        return Err(TableError::NoTable);
    }
    let mut lines: Vec<_> = split(&text).take(PREVIEW_ROWS).collect();
    if let Some(long) = lines.iter().position(|line| line.len() > MAX_LINE_BYTES) {
        return Err(TableError::LongLine(long + 1));
    }
    lines.pop_if(|last| last.end == BLOCK_BYTES);
    Ok(lines.into_iter().map(|line| String::from_utf8_lossy(&text[line]).into_owned()).collect())
}

/// Gives `take` each line, trimmed, with its number from 1 and whether the file ends in it with no line break.
pub fn each_line(
    path: &Path,
    progress: Progress<'_>,
    mut take: impl FnMut(usize, &str, bool),
) -> Result<(), TableError> {
    let size = path.metadata()?.len() as f64;
    let mut blocks = Blocks::new(text::open(path)?, BLOCK_BYTES);
    let mut number = 0;
    let mut bytes_read = 0;
    while let Some(block) = blocks.next()? {
        for line in split(&block) {
            number += 1;
            if line.len() > MAX_LINE_BYTES {
                return Err(TableError::LongLine(number));
            }
            take(number, String::from_utf8_lossy(&block[line.clone()]).trim(), line.end == block.len());
        }
        bytes_read += block.len();
        if !progress(bytes_read as f64 / size) {
            return Err(TableError::Cancelled(crate::Cancelled));
        }
    }
    Ok(())
}

/// Parses the lines in the first `bytes`, after the first `skipped`. `parse` numbers the lines of its block from 1.
pub(super) fn parse_all(
    path: &Path,
    bytes: u64,
    skipped: usize,
    progress: Progress<'_>,
    parse: impl Fn(&[u8]) -> Rows + Sync,
) -> Result<Rows, TableError> {
    let size = path.metadata()?.len() as f64;
    let mut blocks = Blocks::new(text::open_start(path, bytes)?, BLOCK_BYTES);
    let mut all = parse(&[]);
    all.lines_read = skipped;
    // Fresh memory costs more to touch than to parse, so blocks are used again.
    let mut read = |mut spare: Vec<Vec<u8>>| {
        let next = || blocks.next_in(spare.pop().unwrap_or_default()).transpose();
        std::iter::from_fn(next).take(2 * rayon::current_num_threads()).collect::<Result<Vec<_>, _>>()
    };
    let mut batch = read(Vec::new())?;
    let mut spare = Vec::new();
    let mut parsed = Vec::new();
    let mut bytes_read = 0;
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
            batch.par_iter().with_max_len(1).map(|block| parse(block).sealed()).collect()
        });
        bytes_read += batch.iter().map(Vec::len).sum::<usize>();
        spare = batch;
        batch = next?;
        parsed = fresh;
        if !progress(bytes_read as f64 / size) {
            return Err(TableError::Cancelled(crate::Cancelled));
        }
    }
    Ok(all)
}

fn is_too_sparse(block: &[u8], channels: usize) -> bool {
    let cells = || split(block).filter(|line| !line.is_empty()).count() * channels;
    channels > MAX_CELLS_PER_BYTE && cells() > MAX_CELLS_PER_BYTE * BLOCK_BYTES
}

/// Gives text in blocks that end with a line.
pub(super) struct Blocks<R> {
    reader: R,
    usual_bytes: usize,
    /// The start of the next block.
    carried: Vec<u8>,
}

impl<R: Read> Blocks<R> {
    pub fn new(reader: R, usual_bytes: usize) -> Self {
        Self { reader, usual_bytes, carried: Vec::new() }
    }

    pub fn next(&mut self) -> std::io::Result<Option<Vec<u8>>> {
        self.next_in(Vec::new())
    }

    fn next_in(&mut self, mut block: Vec<u8>) -> std::io::Result<Option<Vec<u8>>> {
        block.clear();
        block.append(&mut self.carried);
        block.reserve((self.usual_bytes * 3 / 2).saturating_sub(block.len()));
        while self.reader.by_ref().take(self.usual_bytes as u64).read_to_end(&mut block)? == self.usual_bytes {
            let boundary = match last_unquoted_line(&block) {
                Some(start) => start,
                None if block.len() < BLOCK_BYTES => continue,
                // The quote is a stray. A block with no line end stays whole, to be refused.
                None => line_starts(&block).next().unwrap_or(block.len()),
            };
            self.carried = block.split_off(boundary);
            break;
        }
        Ok(Some(block).filter(|block| !block.is_empty()))
    }
}

/// From the last to the second. A CR at the very end may yet be followed by its LF.
fn line_starts(block: &[u8]) -> impl Iterator<Item = usize> {
    let is_line_end = |&at: &usize| block[at] == b'\n' || block.get(at + 1).is_some_and(|&next| next != b'\n');
    memchr::memrchr2_iter(b'\n', b'\r', block).filter(is_line_end).map(|at| at + 1)
}

/// The start of the last line that is not inside quotes.
fn last_unquoted_line(block: &[u8]) -> Option<usize> {
    let quotes = |text: &[u8]| memchr::memchr_iter(b'"', text).count();
    let total = quotes(block);
    line_starts(block).take(MAX_QUOTED_LINES).find(|&start| (total - quotes(&block[start..])).is_multiple_of(2))
}

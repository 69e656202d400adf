//! Copies some lines of a text file. It remembers where lines are, so that many cuts do not each read the whole file.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::delimited::continuation;
use super::lines::{Blocks, split};
use crate::cut::CutError;
use crate::file_bytes::first_bytes;
use crate::{Cancelled, text};

const BLOCK_BYTES: usize = 32 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a copy makes of a line, given with its number and without its line break; `None` if it stays as it is.
pub(super) type Change<'a> = &'a mut dyn FnMut(usize, &[u8]) -> Option<Vec<u8>>;

/// A place in the file between two lines.
#[derive(Clone, Copy, Debug)]
struct Checkpoint {
    lines_before: usize,
    offset: u64,
}

#[derive(Debug)]
pub(super) struct TextFile {
    path: PathBuf,
    has_quoted_breaks: bool,
    /// One for each block that a copy has passed, in order. A file that is not in UTF-8 has none.
    checkpoints: Mutex<Vec<Checkpoint>>,
}

impl TextFile {
    pub fn new(path: &Path, has_quoted_breaks: bool) -> Self {
        Self { path: path.to_owned(), has_quoted_breaks, checkpoints: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the first `above` lines, and those with the `wanted` rising numbers, as UTF-8.
    pub fn copy(
        &self,
        above: usize,
        wanted: &[usize],
        change: Change<'_>,
        out: &mut File,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<(), CutError> {
        let head = first_bytes(&self.path, 3)?;
        let is_utf8 =
            !matches!(head[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) && text::other_encoding(&self.path)?.is_none();
        // Spreadsheets need the mark to know the encoding.
        if (head == BYTE_ORDER_MARK || !is_utf8) && out.metadata()?.len() == 0 {
            out.write_all(BYTE_ORDER_MARK)?;
        }
        let mut checkpoints = self.checkpoints.lock();
        if is_utf8 && checkpoints.is_empty() {
            checkpoints.push(Checkpoint { lines_before: 0, offset: if head == BYTE_ORDER_MARK { 3 } else { 0 } });
        }
        let mut copier =
            Copier { file: self, checkpoints: &mut checkpoints, change, out: BufWriter::new(out), should_continue };
        copier.copy(&(1..=above).collect::<Vec<_>>(), false)?;
        copier.copy(wanted, self.has_quoted_breaks)?;
        Ok(copier.out.flush()?)
    }
}

struct Copier<'a> {
    file: &'a TextFile,
    checkpoints: &'a mut Vec<Checkpoint>,
    change: Change<'a>,
    out: BufWriter<&'a mut File>,
    should_continue: &'a dyn Fn() -> bool,
}

impl Copier<'_> {
    /// Opens the file at the last checkpoint before `line`.
    fn open_before(&self, line: usize) -> io::Result<(Box<dyn Read>, Checkpoint)> {
        let passed = self.checkpoints.partition_point(|checkpoint| checkpoint.lines_before < line);
        let Some(&checkpoint) = self.checkpoints[..passed].last() else {
            return Ok((Box::new(text::open(&self.file.path)?), Checkpoint { lines_before: 0, offset: 0 }));
        };
        let mut file = File::open(&self.file.path)?;
        file.seek(SeekFrom::Start(checkpoint.offset))?;
        Ok((Box::new(file), checkpoint))
    }

    /// With `joins_quoted`, a wanted line takes along the lines of a cell that it leaves open.
    fn copy(&mut self, wanted: &[usize], joins_quoted: bool) -> Result<(), CutError> {
        let Some(&first) = wanted.first() else { return Ok(()) };
        let (reader, Checkpoint { lines_before: mut number, mut offset }) = self.open_before(first)?;
        let mut blocks = Blocks::new(reader, BLOCK_BYTES);
        let mut wanted = wanted.iter().peekable();
        while wanted.peek().is_some() {
            let block = blocks.next()?.ok_or(CutError::SourceChanged)?;
            let mut lines = split(&block);
            while let Some(mut line) = lines.next() {
                number += 1;
                if wanted.next_if_eq(&&number).is_none() {
                    continue;
                }
                let following = lines.clone().map(|line| &block[line]);
                let more = if joins_quoted { continuation(&block[line.clone()], following) } else { 0 };
                line.end = lines.by_ref().take(more).last().map_or(line.end, |last| last.end);
                let text = &block[line.clone()];
                self.out.write_all((self.change)(number, text).as_deref().unwrap_or(text))?;
                self.out.write_all(&block[line.end..lines.clone().next().map_or(block.len(), |next| next.start)])?;
                number += more;
            }
            offset += block.len() as u64;
            if self.checkpoints.last().is_some_and(|last| last.offset < offset) {
                self.checkpoints.push(Checkpoint { lines_before: number, offset });
            }
            if !(self.should_continue)() {
                return Err(Cancelled.into());
            }
        }
        Ok(())
    }
}

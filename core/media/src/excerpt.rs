//! A range of a file's bytes that reads like a file of its own.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

pub(crate) struct Excerpt {
    file: File,
    bytes: Range<u64>,
    /// In the whole file.
    position: u64,
}

impl Excerpt {
    pub fn new(mut file: File, bytes: Range<u64>) -> io::Result<Self> {
        let position = file.seek(SeekFrom::Start(bytes.start))?;
        Ok(Self { file, bytes, position })
    }
}

impl Read for Excerpt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = (&self.file).take(self.bytes.end.saturating_sub(self.position)).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Excerpt {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => self.bytes.start.checked_add(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
            SeekFrom::End(offset) => self.bytes.end.checked_add_signed(offset),
        };
        let position = position.filter(|&position| position >= self.bytes.start).ok_or(io::ErrorKind::InvalidInput)?;
        self.position = self.file.seek(SeekFrom::Start(position))?;
        Ok(self.position - self.bytes.start)
    }
}

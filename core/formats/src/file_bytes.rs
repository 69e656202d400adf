//! Reads a binary file piece by piece. A length is checked against what is left before memory is reserved for it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::{Cancelled, Progress, ReadError};

/// No record or block is larger, packed or unpacked.
pub(crate) const MAX_PIECE_BYTES: usize = 1 << 30;
const BUFFER_BYTES: usize = 64 << 10;

/// The first `length` bytes of a file, or all of a shorter one.
pub(crate) fn first_bytes(path: &Path, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) struct FileBytes<'a> {
    file: File,
    progress: Progress<'a>,
    buffer: Vec<u8>,
    buffer_start: u64,
    pub size: u64,
    /// It may be set, also to a place past the end.
    pub position: u64,
}

impl<'a> FileBytes<'a> {
    pub fn open(path: &Path, progress: Progress<'a>) -> Result<Self, ReadError> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file, progress, buffer: Vec::new(), buffer_start: 0, position: 0 })
    }

    pub fn left(&self) -> u64 {
        self.size.saturating_sub(self.position)
    }

    pub fn skip(&mut self, length: usize) {
        self.position = self.position.saturating_add(length as u64);
    }

    /// The next bytes, which are fewer at the end of the file.
    pub fn peek(&mut self, length: usize) -> Result<&[u8], ReadError> {
        let length = length.min(usize::try_from(self.left()).unwrap_or(usize::MAX));
        let start = self.position.checked_sub(self.buffer_start).and_then(|start| usize::try_from(start).ok());
        match start.filter(|&start| start.saturating_add(length) <= self.buffer.len()) {
            Some(start) => Ok(&self.buffer[start..start + length]),
            None if length == 0 => Ok(&[]),
            None => self.refill(length),
        }
    }

    fn refill(&mut self, length: usize) -> Result<&[u8], ReadError> {
        if length > MAX_PIECE_BYTES {
            return Err(ReadError::Unfit("a record of it is over the limit of 1 GB".to_owned()));
        }
        if !(self.progress)(self.position as f64 / self.size as f64) {
            return Err(Cancelled.into());
        }
        self.buffer_start = self.file.seek(SeekFrom::Start(self.position))?;
        self.buffer.clear();
        self.buffer.reserve(length + BUFFER_BYTES);
        (&mut self.file).take((length + BUFFER_BYTES) as u64).read_to_end(&mut self.buffer)?;
        self.buffer.get(..length).ok_or_else(|| ReadError::Unfit("it shrank while it was read".to_owned()))
    }

    /// `None`, and nothing is taken, if the file ends before.
    pub fn take(&mut self, length: usize) -> Result<Option<&[u8]>, ReadError> {
        if length as u64 > self.left() {
            return Ok(None);
        }
        self.peek(length)?;
        let start = usize::try_from(self.position.saturating_sub(self.buffer_start)).unwrap_or(0);
        self.skip(length);
        Ok(Some(self.buffer.get(start..start + length).unwrap_or_default()))
    }

    /// Moves on to the next `mark`, or else to the end, and says whether there is one.
    pub fn find(&mut self, mark: &[u8]) -> Result<bool, ReadError> {
        const STEP: usize = 4096;
        while self.left() > 0 {
            let found = memchr::memmem::find(self.peek(STEP + mark.len())?, mark);
            self.skip(found.unwrap_or(STEP));
            if found.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

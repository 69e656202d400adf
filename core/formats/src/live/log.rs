//! The log beside a file that is recorded live, `NAME.arrivals`.
//!
//! Its first line is a [`Header`] in JSON. Each later one is a delivery: how many bytes and lines of the file came before
//! it, and its time in Unix nanoseconds. A `-` for the time means that it was there before anybody watched.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use hyperframes_model::{Delta, Time};
use hyperframes_store::Column;
use serde::{Deserialize, Serialize};

const EXTENSION: &str = "arrivals";
const VERSION: u32 = 1;
/// A camera sends a picture as many datagrams. Those that come this close together share a line.
const RESOLUTION: Delta = Delta::nanos(500_000);

pub fn log_beside(file: &Path) -> PathBuf {
    file.with_added_extension(EXTENSION)
}

pub fn is_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == EXTENSION)
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    version: u32,
    /// Whether the bytes came over the network, and not from a file that another program wrote.
    pub is_connection: bool,
    /// The name of the file in which the same connection began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub continues: Option<String>,
}

impl Header {
    pub fn new(is_connection: bool, continues: Option<String>) -> Self {
        Self { version: VERSION, is_connection, continues }
    }
}

/// Gives the lines of a log.
pub struct LogLines {
    bytes: u64,
    lines: usize,
    last: Time,
}

impl LogLines {
    /// With the log's first line.
    pub fn begin(header: &Header) -> (Self, String) {
        (Self { bytes: 0, lines: 0, last: Time::MIN }, serde_json::json!(header).to_string() + "\n")
    }

    /// The line for bytes with so many line ends; `None` if the line before stands for them too.
    pub fn note(&mut self, bytes: u64, lines: usize, arrival: Option<Time>) -> Option<String> {
        let before = format!("{} {}", self.bytes, self.lines);
        self.bytes += bytes;
        self.lines += lines;
        match arrival {
            Some(arrival) if arrival - self.last < RESOLUTION => None,
            Some(arrival) => {
                self.last = arrival;
                Some(format!("{before} {}\n", arrival.as_nanos()))
            }
            None => Some(format!("{before} -\n")),
        }
    }
}

/// A log as far as it has been read.
pub struct ArrivalLog {
    path: PathBuf,
    position: u64,
    pub header: Option<Header>,
    /// For each delivery: how many bytes and lines came before it, and when it came.
    bytes: Column<usize>,
    lines: Column<usize>,
    times: Column<Option<Time>>,
}

impl ArrivalLog {
    pub fn open(path: &Path) -> io::Result<Self> {
        let (header, bytes, lines, times) = Default::default();
        let mut log = Self { path: path.to_owned(), position: 0, header, bytes, lines, times };
        log.read_on()?;
        Ok(log)
    }

    /// The logs of the files of one source; none unless each has one.
    pub(crate) fn beside(files: &[PathBuf]) -> io::Result<Vec<Self>> {
        let paths: Vec<PathBuf> = files.iter().map(|file| log_beside(file)).collect();
        paths.iter().filter(|_| paths.iter().all(|path| path.is_file())).map(|path| Self::open(path)).collect()
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn read_on(&mut self) -> io::Result<()> {
        let (mut file, mut text) = (File::open(&self.path)?, String::new());
        file.seek(SeekFrom::Start(self.position))?;
        file.read_to_string(&mut text)?;
        text.truncate(text.rfind('\n').map_or(0, |last| last + 1));
        self.position += text.len() as u64;
        for line in text.lines() {
            self.take(line).ok_or_else(|| {
                let name = self.path.file_name().unwrap_or_default().display();
                io::Error::other(format!(
                    "{name} is damaged, or needs a newer Hyperframes; delete it to read the file alone"
                ))
            })?;
        }
        Ok(())
    }

    fn take(&mut self, line: &str) -> Option<()> {
        if self.header.is_none() {
            self.header = Some(serde_json::from_str(line).ok().filter(|header: &Header| header.version <= VERSION)?);
            return Some(());
        }
        let mut cells = line.split(' ');
        let (bytes, lines, time) = (cells.next()?.parse().ok()?, cells.next()?.parse().ok()?, cells.next()?);
        self.times.push(if time == "-" { None } else { Some(Time::from_nanos(time.parse().ok()?)) });
        self.bytes.push(bytes);
        self.lines.push(lines);
        Some(())
    }

    /// When the last of the `before` that lie before `count` came; `None` if they were there from the start.
    fn when(&self, before: &Column<usize>, count: usize) -> Option<Time> {
        self.times.at(before.partition_point(|&earlier| earlier < count).saturating_sub(1))
    }

    /// When the file had so many bytes.
    pub(crate) fn of_bytes(&self, bytes: u64) -> Option<Time> {
        self.when(&self.bytes, usize::try_from(bytes).ok()?)
    }

    /// When the line of that number, from 1, was whole.
    pub(crate) fn of_line(&self, line: usize) -> Option<Time> {
        self.when(&self.lines, line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_arrives_with_its_end() {
        let folder = tempfile::tempdir().unwrap();
        let path = log_beside(&folder.path().join("imu.csv"));
        let at = |millis| Some(Time::ZERO + Delta::millis(millis));
        let (mut writer, mut text) = LogLines::begin(&Header::new(false, None));
        for (bytes, lines, arrival) in [(10, 2, None), (3, 0, at(5)), (9, 1, at(9)), (20, 2, at(30))] {
            text.extend(writer.note(bytes, lines, arrival));
        }
        std::fs::write(&path, text).unwrap();
        let log = ArrivalLog::open(&path).unwrap();
        assert_eq!([2, 3, 4, 5].map(|line| log.of_line(line)), [None, at(9), at(30), at(30)]);
        assert_eq!([10, 11, 13, 14, 42].map(|bytes| log.of_bytes(bytes)), [None, at(5), at(5), at(9), at(30)]);
    }
}

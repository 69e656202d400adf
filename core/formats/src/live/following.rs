//! Reads on in all the files of a recording that grows.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyperframes_model::FindingKind;

use super::{ArrivalLog, Follower, Look};
use crate::job::catch_panic;
use crate::load::read_source;
use crate::{
    FileKind, ImportChoices, ImportOptions, Input, InputFile, Loaded, ReadError, SkippedFile, Source, bag, folder_of,
    join, registry,
};

/// After a look, a file rests for so many times as long as the look took. That bounds the cost of those that are read whole.
const REST_FACTOR: u32 = 4;
/// A file that has given no frames may still be getting its header, or its first keyframe.
const STARTING: Duration = Duration::from_secs(8);
/// A file that has been quiet this long is closed, if another has begun that may be its next part.
const CLOSING: Duration = Duration::from_millis(300);

/// A file to follow, and the log of its arrivals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Followed {
    pub file: InputFile,
    pub log: PathBuf,
}

struct GrowingFile {
    file: InputFile,
    logs: Vec<ArrivalLog>,
    options: ImportOptions,
    format: &'static str,
    /// Whether its format has been asked for a follower, which takes a head to know the file by.
    is_known: bool,
    follower: Option<Box<dyn Follower>>,
    is_followed: bool,
    outcome: Result<Arc<Source>, ReadError>,
    /// Of it and of its parts. They are taken before the logs are read, so that those cover them.
    sizes: Vec<u64>,
    bytes: u64,
    /// When it first had bytes, when it last grew, and when it was last read.
    began: Option<Instant>,
    grew: Instant,
    looked: Instant,
    rests_until: Instant,
    /// The size at which it was taken to be closed.
    closed_at: Option<u64>,
}

impl GrowingFile {
    fn new(file: InputFile, logs: Vec<ArrivalLog>, now: Instant) -> Self {
        Self {
            file,
            logs,
            options: ImportOptions::default(),
            format: registry::TABLE.name(),
            is_known: false,
            follower: None,
            is_followed: false,
            outcome: Err(ReadError::Empty),
            sizes: Vec::new(),
            bytes: 0,
            began: None,
            grew: now,
            looked: now,
            rests_until: now,
            closed_at: None,
        }
    }

    /// Says whether it has grown. A file that is shorter than it was, or that goes on after all, is read anew.
    fn measure(&mut self, options: ImportOptions, now: Instant) -> bool {
        self.sizes = self.file.paths().map(|path| path.metadata().map_or(0, |own| own.len())).collect();
        let bytes = self.sizes.iter().sum();
        let is_reopened = self.closed_at.take_if(|closed| *closed != bytes).is_some();
        let is_changed = options != self.options;
        if bytes < self.bytes || is_reopened || is_changed {
            self.is_known = false;
        }
        self.options = options;
        let has_grown = std::mem::replace(&mut self.bytes, bytes) != bytes;
        if has_grown {
            self.began.get_or_insert(now);
            self.grew = now;
        }
        has_grown || is_changed
    }

    fn read(&mut self, has_grown: bool, needs_content: bool, is_last: bool) -> Result<Option<Source>, ReadError> {
        self.logs.iter_mut().try_for_each(ArrivalLog::read_on)?;
        let (file, options) = (&self.file, &self.options);
        let input = Input {
            file,
            folder: folder_of(&file.path),
            options,
            progress: &|_| true,
            fills_cache: false,
            other_length: None,
        };
        // Until a text has given rows, its first lines may yet show another format.
        if !self.is_known || self.outcome.is_err() && has_grown && !file.is_media() {
            let chosen = options.reader.and_then(|reader| registry::named(reader.name()));
            let format = chosen.or(registry::claim(file).map(|(format, _)| format)).unwrap_or(registry::TABLE);
            self.format = format.name();
            self.follower = format.follower(file);
            self.is_known = true;
        }
        match self.follower.as_mut().filter(|follower| !follower.has_stopped()) {
            Some(follower) => {
                self.is_followed = true;
                let sink =
                    follower.read_on(&input, &Look { logs: &self.logs, sizes: &self.sizes, needs_content, is_last })?;
                Ok(sink
                    .filter(|sink| !sink.streams.is_empty())
                    .map(|sink| Source::new(file, self.format, options, sink)))
            }
            // A follower may have given up after the file last grew.
            None if has_grown || std::mem::replace(&mut self.is_followed, false) => {
                self.is_followed = false;
                let mut source = read_source(&input)?;
                let findings =
                    source.streams.iter_mut().map(|stream| &mut stream.findings).chain([&mut source.findings]);
                findings.for_each(|own| own.retain(|finding| finding.kind != FindingKind::Truncated));
                Ok(Some(source))
            }
            None => Ok(None),
        }
    }

    fn is_starting(&self, now: Instant) -> bool {
        self.outcome.is_err() && self.began.is_none_or(|began| now - began < STARTING)
    }
}

#[derive(Default)]
pub struct Following {
    files: Vec<GrowingFile>,
    /// The files that are joined with others, which takes their tracks.
    joined: HashSet<Arc<Path>>,
    /// Of the files that had no frames yet, how many there were at the last look.
    starting: usize,
}

impl Following {
    pub fn add(&mut self, Followed { file, log }: Followed) -> std::io::Result<()> {
        let log = ArrivalLog::open(&log)?;
        // A logger that rotates gives its file another name, and begins a new one under the old.
        self.files.retain(|own| own.file.path != file.path && own.logs[0].path() != log.path());
        let is_earlier = |own: &&mut GrowingFile| {
            let last = InputFile::new(own.file.parts.last().unwrap_or(&own.file.path), own.file.depth);
            join::may_go_on_in(&last, &file) && bag::is_closed(&last.path)
        };
        match self.files.iter_mut().find(is_earlier) {
            Some(series) => {
                series.file.parts.push(file.path);
                series.logs.push(log);
            }
            None => self.files.push(GrowingFile::new(file, vec![log], Instant::now())),
        }
        Ok(())
    }

    /// All that the files hold by now; `None` if nothing has changed. See [`Look`] for the rest.
    pub fn read_on(&mut self, choices: &ImportChoices, needs_content: bool, is_last: bool) -> Option<Loaded> {
        let tables =
            self.files.iter().filter(|own| matches!(own.file.kind(), FileKind::Table | FileKind::Text)).count();
        let mut has_news = false;
        for index in 0..self.files.len() {
            let now = Instant::now();
            let (own, others) = (&self.files[index], &self.files);
            let is_next = |other: &GrowingFile| {
                other.began.is_some_and(|began| began + CLOSING >= own.grew)
                    && join::may_go_on_in(&own.file, &other.file)
            };
            let closes = is_last || own.closed_at.is_none() && now - own.grew > CLOSING && others.iter().any(is_next);
            let own = &mut self.files[index];
            if now < own.rests_until && !is_last {
                continue;
            }
            let has_grown = own.measure(choices.for_file(&own.file, tables == 1), now);
            if own.bytes > 0 && own.closed_at.is_none() {
                let closes = closes && (is_last || !has_grown);
                let needs_content = needs_content || self.joined.contains(&own.file.path);
                let read = catch_panic(|| own.read(has_grown, needs_content, closes));
                if let Some(outcome) = read.unwrap_or_else(|fault| Err(ReadError::Unfit(fault.to_string()))).transpose()
                {
                    // A file that is read whole may be caught in the middle of a record.
                    if outcome.is_ok() || own.outcome.is_err() {
                        own.outcome = outcome.map(Arc::new);
                        has_news = true;
                    }
                }
                own.closed_at = closes.then_some(own.bytes);
            }
            own.looked = now;
            own.rests_until = now + now.elapsed() * (REST_FACTOR + 1);
        }

        let now = Instant::now();
        let starting = self.files.iter().filter(|own| own.is_starting(now)).count();
        if starting == self.starting && !has_news {
            return None;
        }
        self.starting = starting;
        let sources = self.files.iter().filter_map(|own| own.outcome.as_ref().ok().cloned()).collect();
        let failed = self.files.iter().filter(|own| !own.is_starting(now));
        let skipped =
            failed.filter_map(|own| Some(SkippedFile::of_error(own.file.clone(), own.outcome.as_ref().err()?)));
        let loaded = Loaded::of(sources, skipped.collect(), choices);
        let joined = loaded.sources.iter().filter(|source| !source.file.parts.is_empty() && !source.is_bag());
        self.joined = joined.flat_map(|source| source.file.paths().cloned()).collect();
        Some(loaded)
    }

    /// When a source's files were last read. One that rests between two whole readings is not silent.
    pub fn looked_at(&self, file: &InputFile) -> Instant {
        let own = self.files.iter().filter(|own| file.paths().any(|path| *path == own.file.path));
        own.map(|own| own.looked).max().unwrap_or_else(Instant::now)
    }

    /// All that was written before this moment has been read, but for what a demuxer holds back.
    pub fn read_until(&self) -> Instant {
        let now = Instant::now();
        let own = |file: &GrowingFile| file.began.filter(|_| file.is_starting(now)).unwrap_or(file.looked);
        self.files.iter().map(own).min().unwrap_or(now)
    }
}

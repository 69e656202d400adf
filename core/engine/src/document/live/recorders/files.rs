//! Stamps the growth of files that other programs write. For a recording that is kept, it copies them too.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use file_id::{FileId, get_file_id};
use hyperframes_formats::live::{self, Header};
use hyperframes_formats::{FileKind, InputFile, discover, io_message};

use crate::document::live::link::{Link, LinkState};
use crate::document::live::spool::{Spool, SpoolFile};

const POLL: Duration = Duration::from_millis(5);
const LISTING: Duration = Duration::from_millis(100);
/// A file that has been quiet for so long is only looked at when the folder is listed.
const QUIET: Duration = Duration::from_secs(3);
const BLOCK_BYTES: u64 = 4 << 20;

struct Tailed<'a> {
    file: InputFile,
    /// It stays the same when the file is renamed.
    identity: FileId,
    output: SpoolFile<'a>,
    /// How many bytes have been taken, and how many the file had when that was last asked.
    taken: u64,
    size: u64,
    is_text: bool,
    grew: Instant,
    /// Whether its path now names another file, or none.
    is_gone: bool,
}

impl<'a> Tailed<'a> {
    fn new(file: InputFile, identity: FileId, spool: &'a Spool, was_there: bool) -> io::Result<Self> {
        let mut output = SpoolFile::new(spool, spool.reserve(&file.within_recording(0)), &Header::new(false, None))?;
        if spool.is_kept() {
            output.write(&[], None)?;
        }
        let is_text = matches!(file.kind(), FileKind::Table | FileKind::Text)
            || file.kind() == FileKind::Other && file.is_named_by_user;
        let mut own = Self { file, identity, output, taken: 0, size: 0, is_text, grew: Instant::now(), is_gone: false };
        own.catch_up(spool, was_there, false)?;
        own.announce(spool);
        Ok(own)
    }

    fn announce(&self, spool: &Spool) {
        if self.file.may_be_source() || self.file.is_named_by_user {
            let copy = || InputFile {
                is_named_by_user: self.file.is_named_by_user,
                ..InputFile::new(&self.output.path, self.file.depth)
            };
            spool.announce(if spool.is_kept() { copy() } else { self.file.clone() }, &self.output.path);
        }
    }

    /// Takes what the file has gained. What `was_there` before the watch has no arrival.
    fn catch_up(&mut self, spool: &Spool, was_there: bool, is_last: bool) -> io::Result<()> {
        let is_same = get_file_id(&self.file.path).is_ok_and(|identity| identity == self.identity);
        let metadata = self.file.path.metadata().ok().filter(|own| is_same && own.len() >= self.size);
        self.is_gone = metadata.is_none();
        let Some(size) = metadata.map(|own| own.len()).filter(|&size| size > self.size || is_last) else {
            return Ok(());
        };
        let (mut file, arrival) = (File::open(&self.file.path)?, (!was_there).then(|| spool.now()));
        self.size = size;
        self.grew = Instant::now();
        let end = if spool.is_kept() && !is_last { live::settled_bytes(&mut file, self.taken, size)? } else { size };
        file.seek(SeekFrom::Start(self.taken))?;
        while self.taken < end {
            let mut block = Vec::new();
            if spool.is_kept() || self.is_text {
                (&file).take(BLOCK_BYTES.min(end - self.taken)).read_to_end(&mut block)?;
            }
            let bytes = if block.is_empty() { end - self.taken } else { block.len() as u64 };
            if spool.is_kept() {
                self.output.write(&block, arrival)?;
            } else {
                self.output.note(bytes, memchr::memchr_iter(b'\n', &block).count(), arrival)?;
            }
            self.taken += bytes;
        }
        Ok(())
    }

    /// A writer fills in its header when it closes a file, so a copy that only appended is mended.
    fn mend_copy(&self) -> io::Result<()> {
        let (original, mut copy) =
            (File::open(&self.file.path)?, File::options().read(true).write(true).open(&self.output.path)?);
        for start in (0..self.taken).step_by(1 << 22) {
            let (mut wanted, mut found) = (Vec::new(), Vec::new());
            (&original).take(BLOCK_BYTES.min(self.taken - start)).read_to_end(&mut wanted)?;
            (&copy).take(wanted.len() as u64).read_to_end(&mut found)?;
            if wanted != found {
                copy.seek(SeekFrom::Start(start))?;
                io::Write::write_all(&mut copy, &wanted)?;
            }
        }
        Ok(())
    }
}

struct Folder<'a> {
    spool: &'a Spool,
    files: Vec<Tailed<'a>>,
    /// Those that are no recording data, and are not copied either.
    passed_over: HashSet<PathBuf>,
}

impl Folder<'_> {
    /// Takes in the files that have appeared, or have been renamed.
    fn list(&mut self, path: &Path, were_there: bool) -> io::Result<()> {
        let known: HashSet<_> = self.files.iter().filter(|own| !own.is_gone).map(|own| own.file.path.clone()).collect();
        let found = discover(&[path.to_owned()], &hyperframes_formats::Job::default()).map_err(io::Error::other)?;
        for file in found.files.into_iter().filter(|file| !known.contains(&file.path) && !live::is_log(&file.path)) {
            let Some(metadata) = file.path.metadata().ok().filter(Metadata::is_file) else { continue };
            let Ok(identity) = get_file_id(&file.path) else { continue };
            let is_same = |own: &&mut Tailed<'_>| own.is_gone && own.identity == identity && own.size <= metadata.len();
            if let Some(renamed) = self.files.iter_mut().find(is_same) {
                renamed.file = file;
                renamed.is_gone = false;
                if !self.spool.is_kept() {
                    renamed.announce(self.spool);
                }
            } else if self.passed_over.contains(&*file.path) {
            } else if self.spool.is_kept() || file.may_be_source() || file.is_named_by_user {
                self.files.push(Tailed::new(file, identity, self.spool, were_there)?);
            } else if metadata.len() > 0 {
                self.passed_over.insert(file.path.to_path_buf());
            }
        }
        Ok(())
    }

    fn catch_up(&mut self, all: bool, is_last: bool) -> io::Result<()> {
        for own in self.files.iter_mut().filter(|own| !own.is_gone) {
            if own.grew.elapsed() < QUIET || all {
                own.catch_up(self.spool, false, is_last)?;
            }
            if own.grew.elapsed() >= QUIET || own.is_gone || all && own.grew.elapsed() >= LISTING {
                own.output.close();
            }
        }
        Ok(())
    }
}

pub(super) fn record(path: &Path, link: &Link) {
    let mut folder = Folder { spool: &link.spool, files: Vec::new(), passed_over: HashSet::new() };
    let mut were_there = true;
    link.keep_connected(|| {
        let mut listed_next = Instant::now();
        while !link.is_stopped() {
            let lists = Instant::now() >= listed_next;
            folder.catch_up(lists, false).map_err(|error| io_message(&error))?;
            if lists {
                let began = Instant::now();
                folder.list(path, std::mem::take(&mut were_there)).map_err(|error| io_message(&error))?;
                listed_next = Instant::now() + (began.elapsed() * 20).clamp(LISTING, QUIET);
                link.set(LinkState::Up);
            }
            std::thread::sleep(POLL);
        }
        Ok(())
    });
    // A folder that can no longer be listed must not cost the last bytes of its known files.
    folder.list(path, false).ok();
    if let Err(error) = folder.catch_up(true, true) {
        link.spool.fail(format!("{}: {}", path.display(), io_message(&error)));
    }
    for own in folder.files.iter().filter(|own| link.spool.is_kept() && !own.is_gone) {
        if let Err(error) = own.mend_copy() {
            link.spool.fail(format!("{}: {}", own.file.path.display(), io_message(&error)));
        }
    }
}

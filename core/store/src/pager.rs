//! Keeps the bytes of all chunks under one budget, by writing those that were not used lately to the cache folder.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;

/// The memory that the chunks of all columns take together, while the cache folder can be written to.
pub const BUDGET_BYTES: usize = 72 << 20;
/// One in so many of the budget's bytes are for pages that came back from the disk. If they displaced the others, one
/// pass over a column would move the whole budget to the reading thread's heap, and the writers' heaps would not shrink.
const RELOADED_SHARE: usize = 6;
/// A spill file's space is freed with its last page, so pages are spread over several files.
const SPILL_FILE_BYTES: u64 = 128 << 20;

static PAGER: LazyLock<Arc<Pager>> = LazyLock::new(|| Pager::new(BUDGET_BYTES, crate::cache::folder("pages")));

/// A file without a name, which the system removes even if the process is killed.
type SpillFile = Arc<Mutex<File>>;

struct Pager {
    written: Pool,
    reloaded: Pool,
    disk: Mutex<Disk>,
}

/// Pages in memory that share a part of the budget.
struct Pool {
    budget_bytes: usize,
    resident_bytes: AtomicUsize,
    queue: Mutex<Queue>,
}

#[derive(Default)]
struct Queue {
    /// The pages in memory, in the order in which they are considered for eviction.
    resident: VecDeque<Weak<Page>>,
    /// The length at which dropped pages are next taken out of `resident`.
    sweep_at: usize,
}

struct Disk {
    /// `None` if there is no cache folder, or once a write to it has failed.
    folder: Option<PathBuf>,
    /// The file that is being filled, and its length.
    open: Option<(Weak<Mutex<File>>, u64)>,
}

/// The bytes of one chunk, which are in memory, in a spill file, or both.
pub(crate) struct Page {
    pager: Arc<Pager>,
    len: usize,
    is_referenced: AtomicBool,
    copies: Mutex<Copies>,
}

struct Copies {
    in_memory: Option<Arc<[u8]>>,
    on_disk: Option<(SpillFile, u64)>,
}

impl Page {
    pub fn new(bytes: Vec<u8>) -> Arc<Self> {
        PAGER.add(bytes)
    }

    /// # Panics
    /// If the disk no longer gives back what was written to it.
    pub fn bytes(self: &Arc<Self>) -> Arc<[u8]> {
        self.is_referenced.store(true, Ordering::Relaxed);
        let mut copies = self.copies.lock();
        if let Some(bytes) = &copies.in_memory {
            return Arc::clone(bytes);
        }
        let (file, offset) = copies.on_disk.as_ref().expect("a page leaves memory only once it is on the disk");
        let bytes = read_at(file, *offset, self.len).expect("the cache folder gives back what was written to it");
        copies.in_memory = Some(Arc::clone(&bytes));
        drop(copies);
        self.pager.admit(self, &self.pager.reloaded);
        bytes
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let copies = self.copies.get_mut();
        if copies.in_memory.is_some() {
            let pool = if copies.on_disk.is_some() { &self.pager.reloaded } else { &self.pager.written };
            pool.resident_bytes.fetch_sub(self.len, Ordering::Relaxed);
        }
    }
}

fn read_at(file: &SpillFile, offset: u64, len: usize) -> io::Result<Arc<[u8]>> {
    let mut bytes = vec![0; len];
    let mut file = file.lock();
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes.into())
}

impl Pager {
    fn new(budget_bytes: usize, folder: Option<PathBuf>) -> Arc<Self> {
        let pool = |budget_bytes| Pool { budget_bytes, resident_bytes: AtomicUsize::new(0), queue: Mutex::default() };
        let reloaded_bytes = budget_bytes / RELOADED_SHARE;
        let disk = Mutex::new(Disk { folder, open: None });
        Arc::new(Self { written: pool(budget_bytes - reloaded_bytes), reloaded: pool(reloaded_bytes), disk })
    }

    fn add(self: &Arc<Self>, bytes: Vec<u8>) -> Arc<Page> {
        let page = Arc::new(Page {
            pager: Arc::clone(self),
            len: bytes.len(),
            is_referenced: AtomicBool::new(false),
            copies: Mutex::new(Copies { in_memory: Some(bytes.into()), on_disk: None }),
        });
        self.admit(&page, &self.written);
        page
    }

    /// Counts a page that has come into memory, and evicts others by the clock algorithm until all fit.
    fn admit(&self, page: &Arc<Page>, pool: &Pool) {
        pool.resident_bytes.fetch_add(page.len, Ordering::Relaxed);
        let mut queue = pool.queue.lock();
        queue.push(page);
        let mut second_chances = queue.resident.len();
        while pool.resident_bytes.load(Ordering::Relaxed) > pool.budget_bytes {
            let Some(oldest) = queue.resident.pop_front() else { return };
            let Some(oldest) = oldest.upgrade() else { continue };
            if oldest.is_referenced.swap(false, Ordering::Relaxed) && second_chances > 0 {
                second_chances -= 1;
                queue.push(&oldest);
            } else if self.evict(&oldest) {
                pool.resident_bytes.fetch_sub(oldest.len, Ordering::Relaxed);
            }
        }
    }

    /// Says whether the page has left memory, which it cannot without a copy on the disk.
    fn evict(&self, page: &Page) -> bool {
        let mut copies = page.copies.lock();
        if let (Some(bytes), None) = (&copies.in_memory, &copies.on_disk) {
            copies.on_disk = self.disk.lock().keep(bytes);
        }
        copies.on_disk.is_some() && copies.in_memory.take().is_some()
    }
}

impl Queue {
    fn push(&mut self, page: &Arc<Page>) {
        if self.resident.len() >= self.sweep_at {
            self.resident.retain(|page| page.strong_count() > 0);
            self.sweep_at = 2 * self.resident.len() + 1024;
        }
        self.resident.push_back(Arc::downgrade(page));
    }
}

impl Disk {
    fn keep(&mut self, bytes: &[u8]) -> Option<(SpillFile, u64)> {
        self.folder.as_ref()?;
        let place = self.spill(bytes).inspect_err(|error| {
            tracing::warn!("the cache folder cannot be written to, so all rows stay in memory: {error}");
            self.folder = None;
        });
        place.ok()
    }

    fn spill(&mut self, bytes: &[u8]) -> io::Result<(SpillFile, u64)> {
        let open = self.open.take().filter(|(_, length)| *length < SPILL_FILE_BYTES);
        let (file, offset) = if let Some(open) = open.and_then(|(file, length)| Some((file.upgrade()?, length))) {
            open
        } else {
            let folder = self.folder.as_ref().ok_or(io::ErrorKind::NotFound)?;
            fs::create_dir_all(folder)?;
            (Arc::new(Mutex::new(tempfile::tempfile_in(folder)?)), 0)
        };
        let mut locked = file.lock();
        locked.seek(SeekFrom::Start(offset))?;
        locked.write_all(bytes)?;
        drop(locked);
        self.open = Some((Arc::downgrade(&file), offset + bytes.len() as u64));
        Ok((file, offset))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds 200 pages of 100 bytes under a budget of 1200, reads them in any order, and gives each pool's bytes.
    fn resident_after_reading(folder: PathBuf) -> [usize; 2] {
        let pager = Pager::new(1200, Some(folder));
        let pages: Vec<_> = (0..200).map(|fill| pager.add(vec![fill; 100])).collect();
        let mut rng = fastrand::Rng::with_seed(1);
        for fill in std::iter::repeat_with(|| rng.u8(..200)).take(2000) {
            assert_eq!(*pages[usize::from(fill)].bytes(), [fill; 100]);
        }
        let resident_bytes = |pool: &Pool| pool.resident_bytes.load(Ordering::Relaxed);
        let resident = || [&pager.written, &pager.reloaded].map(resident_bytes);
        let while_held = resident();
        drop(pages);
        assert_eq!(resident(), [0, 0]);
        while_held
    }

    #[test]
    fn pages_come_back_from_the_disk_and_leave_no_file() {
        let folder = tempfile::tempdir().unwrap();
        assert_eq!(resident_after_reading(folder.path().to_owned()), [1000, 200]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }

    #[test]
    fn without_a_cache_folder_pages_stay_in_memory() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert_eq!(resident_after_reading(file.path().join("pages")), [20_000, 0]);
    }
}

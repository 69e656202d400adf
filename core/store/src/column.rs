//! A column of rows that grows at its end.

use std::cell::RefCell;
use std::fmt;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::{Arc, Weak};

use hyperframes_model::{SortedTimes, Time};
use serde_bytes::{ByteBuf, Bytes};

use crate::Cell;
use crate::cache::{self, Pieces};
use crate::pager::Page;

const CHUNK_ROWS: usize = 8192;
/// How many rows [`Column::select`] rearranges at once.
const SELECTED_ROWS: usize = 1 << 18;
const RECENT_CHUNKS: usize = 31;

#[derive(Clone)]
struct Chunk<T: Cell> {
    rows: Range<usize>,
    /// The first row's value, by which a search finds its chunk without reading a page.
    first: T,
    header: T::Header,
    page: Arc<Page>,
}

/// The chunk that a thread last read of a column. Rows are mostly read in order, so this spares the search and the lock.
struct Recent {
    chunk: usize,
    page: Weak<Page>,
    bytes: Arc<[u8]>,
}

thread_local! {
    static RECENT: RefCell<[Option<Recent>; RECENT_CHUNKS]> = const { RefCell::new([const { None }; RECENT_CHUNKS]) };
}

/// One value for each row. A clone shares its chunks, and is a snapshot that later rows do not change.
#[derive(Clone)]
pub struct Column<T: Cell> {
    chunks: Vec<Chunk<T>>,
    /// The rows after the last chunk. The newest row stays here until [`Self::seal`], so that it can be taken back.
    tail: Vec<T>,
}

impl<T: Cell> Default for Column<T> {
    fn default() -> Self {
        Self { chunks: Vec::new(), tail: Vec::new() }
    }
}

impl<T: Cell> fmt::Debug for Column<T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "Column of {} rows", self.len())
    }
}

impl<T: Cell> Column<T> {
    fn sealed_rows(&self) -> usize {
        self.chunks.last().map_or(0, |last| last.rows.end)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.sealed_rows() + self.tail.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn push(&mut self, value: T) {
        if self.tail.len() == CHUNK_ROWS {
            self.pack_tail();
        }
        self.tail.push(value);
    }

    /// Adds holes up to `rows`, or takes back the newest row.
    pub fn resize(&mut self, rows: usize) {
        self.tail.truncate(rows - self.sealed_rows());
        for _ in self.len()..rows {
            self.push(T::hole());
        }
    }

    /// Keeps the first `rows` alone. The chunk that they end in is unpacked, so that it fills up again.
    pub fn truncate(&mut self, rows: usize) {
        if rows < self.sealed_rows() {
            let kept = self.chunks.partition_point(|chunk| chunk.rows.end <= rows);
            self.tail = self.within(self.chunks[kept].rows.start..rows).collect();
            self.chunks.truncate(kept);
        }
        self.tail.truncate(rows - self.sealed_rows());
    }

    /// Packs the newest rows too, so that they count against the budget.
    pub fn seal(&mut self) {
        self.pack_tail();
        self.tail = Vec::new();
    }

    fn pack_tail(&mut self) {
        if !self.tail.is_empty() {
            let (header, bytes) = T::encode(&self.tail);
            self.add_chunk(self.tail.len(), header, bytes);
            self.tail.clear();
        }
    }

    fn add_chunk(&mut self, rows: usize, header: T::Header, bytes: Vec<u8>) {
        let rows = self.sealed_rows()..self.sealed_rows() + rows;
        self.chunks.push(Chunk { rows, first: T::decode(&header, &bytes, 0), header, page: Page::new(bytes) });
    }

    /// Adds the rows of `later`, whose chunks it takes over.
    pub fn append(&mut self, later: Self) {
        self.seal();
        let before = self.sealed_rows();
        for chunk in later.chunks {
            self.chunks.push(Chunk { rows: before + chunk.rows.start..before + chunk.rows.end, ..chunk });
        }
        self.tail = later.tail;
    }

    /// Gives `read` the chunk that holds `row`, which must be sealed, with its bytes.
    #[inline]
    fn with_chunk<R>(&self, row: usize, read: impl FnOnce(&Chunk<T>, &[u8]) -> R) -> R {
        RECENT.with_borrow_mut(|all| {
            let slot = &mut all[self.chunks.as_ptr().addr() / 16 % RECENT_CHUNKS];
            if let Some(recent) = slot
                && let Some(chunk) = self.chunks.get(recent.chunk)
                && chunk.rows.contains(&row)
                && Arc::as_ptr(&chunk.page) == recent.page.as_ptr()
            {
                return read(chunk, &recent.bytes);
            }
            let number = self.chunks.partition_point(|chunk| chunk.rows.end <= row);
            let chunk = &self.chunks[number];
            let recent = Recent { chunk: number, page: Arc::downgrade(&chunk.page), bytes: chunk.page.bytes() };
            read(chunk, &slot.insert(recent).bytes)
        })
    }

    #[inline]
    pub fn get(&self, row: usize) -> Option<T> {
        match row.checked_sub(self.sealed_rows()) {
            Some(in_tail) => self.tail.get(in_tail).cloned(),
            None => Some(self.with_chunk(row, |chunk, bytes| T::decode(&chunk.header, bytes, row - chunk.rows.start))),
        }
    }

    /// A row past the last is a hole.
    #[inline]
    pub fn at(&self, row: usize) -> T {
        self.get(row).unwrap_or_else(T::hole)
    }

    pub fn iter(&self) -> impl Iterator<Item = T> + Clone {
        self.within(0..self.len())
    }

    /// The values of those of `rows` that it has.
    pub fn within(&self, rows: Range<usize>) -> impl Iterator<Item = T> + Clone {
        let [start, end] =
            [rows.start, rows.end].map(|row| row.saturating_sub(self.sealed_rows()).min(self.tail.len()));
        Values {
            open: None,
            indices: 0..0,
            chunks: &self.chunks[self.chunks.partition_point(|chunk| chunk.rows.end <= rows.start)..],
            sealed: rows.start..rows.end.min(self.sealed_rows()),
            tail: self.tail[start..end.max(start)].iter(),
        }
    }

    /// The first row for which `is_before` is false, in a column in which all such rows come last.
    pub fn partition_point(&self, is_before: impl Fn(&T) -> bool) -> usize {
        if self.tail.first().is_some_and(&is_before) {
            return self.sealed_rows() + self.tail.partition_point(is_before);
        }
        let passed = self.chunks.partition_point(|chunk| is_before(&chunk.first));
        let Some(last) = self.chunks[..passed].last() else { return 0 };
        self.with_chunk(last.rows.start, |chunk, bytes| {
            let mut candidates = 1..chunk.rows.len();
            while !candidates.is_empty() {
                let middle = candidates.start.midpoint(candidates.end);
                if is_before(&T::decode(&chunk.header, bytes, middle)) {
                    candidates.start = middle + 1;
                } else {
                    candidates.end = middle;
                }
            }
            chunk.rows.start + candidates.start
        })
    }

    /// The given rows, in their order. An empty column stays empty.
    #[must_use]
    pub fn select(&self, order: &Column<usize>) -> Self {
        let mut selected = Self::default();
        for start in (0..order.len()).step_by(SELECTED_ROWS).filter(|_| !self.is_empty()) {
            // Rows are fetched in their own order, so that each page is read once for all of them.
            let mut wanted: Vec<(usize, usize)> = order.within(start..start + SELECTED_ROWS).zip(0..).collect();
            let min = wanted.iter().map(|&(row, _)| row).min().unwrap_or(0);
            let max = wanted.iter().map(|&(row, _)| row).max().unwrap_or(0);
            if max - min > 2 * SELECTED_ROWS {
                wanted.sort_unstable();
            }
            let mut values = vec![T::hole(); wanted.len()];
            for (row, position) in wanted {
                values[position] = self.at(row);
            }
            selected.extend(values);
        }
        selected.seal();
        selected
    }

    pub(crate) fn headers(&self) -> impl Iterator<Item = &T::Header> {
        self.chunks.iter().map(|chunk| &chunk.header)
    }

    pub(crate) fn tail(&self) -> &[T] {
        &self.tail
    }

    /// `change` is given each chunk's header and first value, which it must keep in step.
    pub(crate) fn with_headers(mut self, change: impl Fn(&mut T::Header, &mut T)) -> Self {
        self.seal();
        for chunk in &mut self.chunks {
            change(&mut chunk.header, &mut chunk.first);
        }
        self
    }

    /// Writes it into a cache entry chunk by chunk, so that it never stands whole in memory.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut sealed = self.clone();
        sealed.seal();
        cache::put(out, &sealed.chunks.len())?;
        for chunk in &sealed.chunks {
            cache::put(out, &(chunk.rows.len(), chunk.header, Bytes::new(&chunk.page.bytes())))?;
        }
        Ok(())
    }

    /// The reverse of [`Self::write_to`]; `None` if the entry is damaged.
    pub fn read_from(pieces: &mut Pieces) -> Option<Self> {
        let mut column = Self::default();
        for _ in 0..pieces.take::<usize>()? {
            let (rows, header, bytes): (usize, T::Header, ByteBuf) = pieces.take()?;
            column.add_chunk(rows, header, bytes.into_vec());
        }
        Some(column)
    }
}

/// Some of a column's values in order. Most passes over a long log use it, and nested adaptors were too slow for that.
#[derive(Clone)]
struct Values<'a, T: Cell> {
    /// The chunk that is being read, and what is left of it.
    open: Option<(T::Header, Arc<[u8]>)>,
    indices: Range<usize>,
    /// The chunks after it, and the rows that are wanted of those.
    chunks: &'a [Chunk<T>],
    sealed: Range<usize>,
    tail: std::slice::Iter<'a, T>,
}

impl<T: Cell> Values<'_, T> {
    #[cold]
    fn open_next(&mut self) {
        let chunk = &self.chunks[0];
        let end = self.sealed.end.min(chunk.rows.end);
        self.open = Some((chunk.header, chunk.page.bytes()));
        self.indices = self.sealed.start - chunk.rows.start..end - chunk.rows.start;
        self.sealed.start = end;
        self.chunks = &self.chunks[1..];
    }
}

impl<T: Cell> Iterator for Values<'_, T> {
    type Item = T;

    #[expect(clippy::inline_always, reason = "as a call, it doubles the time of a pass over a column")]
    #[inline(always)]
    fn next(&mut self) -> Option<T> {
        if self.indices.is_empty() {
            if self.sealed.is_empty() {
                return self.tail.next().cloned();
            }
            self.open_next();
        }
        let (header, bytes) = self.open.as_ref()?;
        Some(T::decode(header, bytes, self.indices.next()?))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let len = self.indices.len() + self.sealed.len() + self.tail.len();
        (len, Some(len))
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(mut self, mut folded: B, mut step: F) -> B {
        loop {
            if let Some((header, bytes)) = self.open.take() {
                for index in std::mem::take(&mut self.indices) {
                    folded = step(folded, T::decode(&header, &bytes, index));
                }
            }
            if self.sealed.is_empty() {
                return self.tail.cloned().fold(folded, step);
            }
            self.open_next();
        }
    }
}

impl<T: Cell> Extend<T> for Column<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl<T: Cell> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let mut column = Self::default();
        column.extend(values);
        column.seal();
        column
    }
}

impl SortedTimes for Column<Time> {
    fn count(&self) -> usize {
        self.len()
    }

    fn time_of(&self, frame: usize) -> Option<Time> {
        self.get(frame)
    }

    fn append_to(&self, all: &mut Vec<Time>) {
        self.iter().for_each(|time| all.push(time));
    }

    fn count_before(&self, time: Time) -> usize {
        self.partition_point(|&row| row < time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Rising numbers with repeats, in chunks of any size and a tail.
    fn column_and_plain(rng: &mut fastrand::Rng) -> (Column<i64>, Vec<i64>) {
        let (mut column, mut plain) = (Column::default(), vec![0]);
        column.push(0);
        for _ in 0..3 * CHUNK_ROWS {
            let value = plain[plain.len() - 1] + rng.i64(0..3);
            column.push(-1);
            column.resize(plain.len());
            match rng.usize(..9000) {
                0 => column.append([value].into_iter().collect()),
                _ => column.push(value),
            }
            plain.push(value);
        }
        (column, plain)
    }

    #[test]
    fn it_reads_and_searches_like_a_vector() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (column, plain) = column_and_plain(&mut rng);
        assert_eq!(column.iter().collect::<Vec<_>>(), plain);
        assert_eq!(column.get(plain.len()), None);
        for _ in 0..5000 {
            let start = rng.usize(..plain.len());
            let rows = start..rng.usize(start..=plain.len().min(start + 100));
            assert_eq!(column.at(start), plain[start]);
            assert_eq!(column.within(rows.clone()).sum::<i64>(), plain[rows.clone()].iter().sum::<i64>());
            assert_eq!(column.within(rows.clone()).collect::<Vec<_>>(), plain[rows]);
            let wanted = plain[start] + rng.i64(-1..=1);
            assert_eq!(column.partition_point(|&row| row < wanted), plain.partition_point(|&row| row < wanted));
        }
    }

    #[test]
    fn a_clone_does_not_see_later_rows() {
        let mut column: Column<String> = ["a", "", "制动"].map(String::from).into_iter().collect();
        let mut snapshot = column.clone();
        column.append(["b".to_owned()].into_iter().collect());
        snapshot.append(["c".to_owned()].into_iter().collect());
        assert_eq!([column.at(3), snapshot.at(3), snapshot.at(2), snapshot.at(1)], ["b", "c", "制动", ""]);
    }

    #[test]
    fn selected_and_shifted_rows_keep_their_values() {
        let mut order: Vec<usize> = (0..3 * SELECTED_ROWS).collect();
        let column = order.iter().copied().collect::<Column<usize>>().shifted(7);
        fastrand::Rng::with_seed(1).shuffle(&mut order);
        let selected = column.select(&order.iter().copied().collect());
        assert_eq!(selected.iter().zip(&order).position(|(value, row)| value != row + 7), None);
        assert_eq!(selected.len(), order.len());
    }
}

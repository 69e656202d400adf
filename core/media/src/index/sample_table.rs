//! An MP4's packets from its sample tables, so that its pictures and sound need not be read.
//!
//! Only the middle of a track comes from there. Both ends are read as in any file, and must agree with the table.

use hyperframes_store::Column;
use std::fs::File;
use std::ops::Range;

use ffmpeg_next::ffi;
use ffmpeg_next::format::context::Input;
use ffmpeg_next::format::stream::Stream;

use crate::entry::Entry;
use crate::riff::read_at;

/// At each end of a track, at least this many packets are read.
pub(super) const READ_PACKETS: usize = 100;
/// With fewer, reading them all is as quick.
const MIN_PACKETS: usize = 15 * READ_PACKETS;

/// The contents of each box of that name within a stretch of the file (ISO/IEC 14496-12, section 4.2).
fn boxes<'a>(file: &'a File, mut within: Range<u64>, name: &'a [u8; 4]) -> impl Iterator<Item = Range<u64>> + 'a {
    let next = move || {
        let mut head = [[0; 4]; 4];
        read_at(file, within.start, head[..2].as_flattened_mut()).filter(|()| within.start < within.end)?;
        let (head_bytes, size) = match u32::from_be_bytes(head[0]) {
            0 => (8, within.end - within.start),
            1 => (
                16,
                read_at(file, within.start, head.as_flattened_mut())
                    .and_then(|()| Some(u64::from_be_bytes(*head[2..].as_flattened().first_chunk()?)))?,
            ),
            size => (8, size.into()),
        };
        let contents = within.start + head_bytes
            ..within.start.checked_add(size).filter(|&end| size >= head_bytes && end <= within.end)?;
        within.start = contents.end;
        Some((head[1] == *name).then_some(contents))
    };
    std::iter::from_fn(next).take(1000).flatten()
}

/// For each of a track's `count` samples, how long after its decoding it is shown. FFmpeg keeps these to itself.
fn showing_delays(file: &File, track: usize, count: usize) -> Option<Vec<i64>> {
    let movie = boxes(file, 0..file.metadata().ok()?.len(), b"moov").next()?;
    let track =
        boxes(file, movie.clone(), b"trak").nth(track).filter(|_| boxes(file, movie, b"mvex").next().is_none())?;
    let tables =
        [b"mdia", b"minf", b"stbl"].into_iter().try_fold(track, |within, name| boxes(file, within, name).next())?;
    let Some(table) = boxes(file, tables, b"ctts").next() else { return Some(vec![0; count]) };
    let mut bytes = vec![0; usize::try_from(table.end - table.start).ok().filter(|&size| size <= 8 * count + 8)?];
    read_at(file, table.start, &mut bytes)?;
    let runs = bytes.as_chunks::<4>().0.as_chunks::<2>().0.iter().skip(1);
    let delays = runs.flat_map(|&[length, delay]| {
        std::iter::repeat_n(i32::from_be_bytes(delay).into(), u32::from_be_bytes(length) as usize)
    });
    Some(delays.take(count + 1).collect::<Vec<i64>>()).filter(|delays| delays.len() == count)
}

/// All packets of a track, given its first as it was read. `None` if the table may not tell them.
pub(super) fn entries(file: &File, stream: &Stream<'_>, first: &Entry) -> Option<Column<Entry>> {
    // SAFETY: the stream is open, and the call only reads it.
    let count = unsafe { ffi::avformat_index_get_entries_count(stream.as_ptr()) };
    // SAFETY: as above. It gives null for an index out of range.
    let row = |number| unsafe { ffi::avformat_index_get_entry(stream.as_ptr().cast_mut(), number).as_ref().copied() };
    let rows = || (0..count).filter_map(row);
    let count = usize::try_from(count).ok().filter(|&count| count >= MIN_PACKETS)?;
    let size = i64::try_from(file.metadata().ok()?.len()).ok()?;
    let is_plain = |row: ffi::AVIndexEntry| {
        row.flags() & ffi::AVINDEX_DISCARD_FRAME == 0
            && row.size() > 0
            && (0..=size - i64::from(row.size())).contains(&row.pos)
    };
    let is_middle_plain = rows().take(count - READ_PACKETS).skip(READ_PACKETS).all(is_plain);
    (is_middle_plain && rows().is_sorted_by(|a, b| a.timestamp < b.timestamp)).then_some(())?;
    let (delays, start) = (showing_delays(file, stream.index(), count)?, row(0)?.timestamp);
    let entry = |(row, delay): (ffi::AVIndexEntry, &i64)| {
        let since_first = row.timestamp.checked_sub(start)?;
        Some(Entry {
            pts: first.pts()?.checked_add(since_first)?.checked_add(delay - delays[0])?,
            dts: first.dts()?.checked_add(since_first)?,
            position: row.pos,
            size: row.size().try_into().ok()?,
            is_key: row.flags() & ffi::AVINDEX_KEYFRAME != 0,
        })
    };
    rows().zip(&delays).map(entry).collect()
}

/// Makes the demuxer pass over a track's packets without reading them, or give them again.
pub(super) fn set_skipped(input: &mut Input, track: usize, is_skipped: bool) {
    if let Some(mut stream) = input.stream_mut(track) {
        let discard = if is_skipped { ffi::AVDiscard::AVDISCARD_ALL } else { ffi::AVDiscard::AVDISCARD_DEFAULT };
        // SAFETY: the stream is open, and the field is the caller's to set.
        unsafe { (*stream.as_mut_ptr()).discard = discard };
    }
}

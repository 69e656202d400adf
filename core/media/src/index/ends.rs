//! What the structure of a file says of where it ends, in the containers for which FFmpeg does not tell.

use std::fs::File;

use crate::riff::{bytes_at, read_at};

/// The longest Ogg page.
const MAX_PAGE_BYTES: u64 = 65_307;
const MAX_CHUNKS: usize = 100_000;

/// The size that a Wave64, CAF or Ogg file would have if it were whole, by FFmpeg's name for its `format`.
pub(super) fn declared_size(file: &File, format: &str, size: u64) -> Option<u64> {
    match format {
        // A file that was written to a pipe has all ones there.
        "w64" => Some(u64::from_le_bytes(bytes_at(file, 16)?)).filter(|&own| own < 1 << 62),
        "caf" => {
            let end_of =
                |&chunk: &u64| Some(chunk + 12 + u64::try_from(i64::from_be_bytes(bytes_at(file, chunk + 4)?)).ok()?);
            let data = std::iter::successors(Some(8), end_of)
                .take(MAX_CHUNKS)
                .find(|&chunk| bytes_at(file, chunk) == Some(*b"data"));
            end_of(&data?)
        }
        "ogg" => {
            let start = size.saturating_sub(MAX_PAGE_BYTES);
            let mut tail = vec![0; usize::try_from(size - start).ok()?];
            read_at(file, start, &mut tail)?;
            let page = memchr::memmem::rfind(&tail, b"OggS\0")?;
            // Each page ends its header with the number of its segments, and their sizes.
            let count = usize::from(*tail.get(page + 26)?);
            let body: usize = tail[page + 27..].iter().take(count).copied().map(usize::from).sum();
            Some(start + (page + 27 + count + body) as u64)
        }
        _ => None,
    }
}

/// Where a second WAV, AVI or MP4 file begins, if two were put end to end.
pub(super) fn second_file(file: &File) -> Option<u64> {
    if &bytes_at(file, 0)? == b"RIFF" {
        let end = 8 + u64::from(u32::from_le_bytes(bytes_at(file, 4)?)).next_multiple_of(2);
        // A long AVI goes on in chunks of the kind `AVIX`.
        return (&bytes_at(file, end)? == b"RIFF" && bytes_at::<4>(file, end + 8)? == bytes_at(file, 8)?)
            .then_some(end);
    }
    let end_of = |&own: &u64| match u32::from_be_bytes(bytes_at(file, own)?) {
        1 => own.checked_add(Some(u64::from_be_bytes(bytes_at(file, own + 8)?)).filter(|&size| size >= 16)?),
        size => (size >= 8).then_some(own + u64::from(size)),
    };
    let boxes = std::iter::successors(Some(0), end_of)
        .take(MAX_CHUNKS)
        .map_while(|own| Some((own, bytes_at(file, own.checked_add(4)?)?)));
    // FFmpeg reads on through fragments.
    let mut starts = boxes.take_while(|(_, kind)| kind != b"moof").filter(|(_, kind)| kind == b"ftyp");
    starts.next().filter(|(first, _)| *first == 0).and(starts.next()).map(|(second, _)| second)
}

//! What the header of a WAV or AVI file says of its size.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

/// Fewer bytes than this behind the samples are padding.
const MIN_STRAY_BYTES: u64 = 128;
const MAX_CHUNKS: usize = 1000;

/// Reads `buffer` from `position`.
pub(crate) fn read_at(mut file: &File, position: u64, buffer: &mut [u8]) -> Option<()> {
    file.seek(SeekFrom::Start(position)).and_then(|_| file.read_exact(buffer)).ok()
}

pub(crate) fn bytes_at<const N: usize>(file: &File, position: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    read_at(file, position, &mut bytes).map(|()| bytes)
}

/// A program that writes to a pipe cannot go back to fill in a size, so it leaves zero or a number near a limit.
fn is_placeholder(size: u32) -> bool {
    size == 0 || (size >> 20) & 0x7ff == 0x7ff || size >> 8 == 0x80_0000
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DeclaredSize {
    /// Without the first eight bytes, although some writers count them in.
    Bytes(u64),
    /// The file was written to a pipe, so no length in its header means anything.
    Placeholder,
}

/// `None` if it is no RIFF file.
pub(crate) fn declared_size(file: &File) -> Option<DeclaredSize> {
    let size = match &bytes_at(file, 0)? {
        b"RIFF" => Some(u32::from_le_bytes(bytes_at(file, 4)?)).filter(|&size| !is_placeholder(size)).map(u64::from),
        b"RF64" => Some(u64::from_le_bytes(bytes_at(file, 20)?)).filter(|&size| size > 0),
        _ => return None,
    };
    Some(size.map_or(DeclaredSize::Placeholder, DeclaredSize::Bytes))
}

/// The size that a WAV file declares for its samples, if more samples follow those.
///
/// A recorder that updates its header now and then leaves such a file when it loses power.
pub(crate) fn stale_data_size(file: &File) -> Option<u64> {
    let is_rf64 = &bytes_at(file, 0)? == b"RF64";
    (&bytes_at(file, 8)? == b"WAVE").then_some(())?;
    let size_at = |chunk: u64| bytes_at(file, chunk + 4).map(|size| u64::from(u32::from_le_bytes(size)));
    let chunks = std::iter::successors(Some(12), |&chunk| Some(chunk + 8 + size_at(chunk)?.next_multiple_of(2)));
    let data = chunks.take(MAX_CHUNKS).find(|&chunk| bytes_at(file, chunk) == Some(*b"data"))?;
    let declared = if is_rf64 { u64::from_le_bytes(bytes_at(file, 28)?) } else { size_at(data)? };
    let end = (data + 8).checked_add(declared)?;
    let file_size = file.metadata().ok()?.len();
    let rest = file_size.checked_sub(end).filter(|&rest| rest >= MIN_STRAY_BYTES)?;

    let is_metadata = |chunk: u64| {
        let is_name =
            |name: [u8; 4]| name.iter().all(|&letter| letter.is_ascii_alphanumeric() || b" _".contains(&letter));
        let is_tag = matches!(bytes_at(file, chunk).as_ref(), Some(b"ID3" | b"TAG"));
        is_tag || bytes_at(file, chunk).is_some_and(is_name) && size_at(chunk).is_some_and(|size| size < rest)
    };
    // Some recorders fill the last sector with zeros.
    let mut tail = vec![0; usize::try_from(rest).ok()?.min(1 << 16)];
    read_at(file, end, &mut tail)?;
    let is_padding = rest < 1 << 16 && tail.iter().all(|&byte| byte == 0);
    (!is_metadata(end) && !is_metadata(end + 1) && !is_padding).then_some(declared)
}

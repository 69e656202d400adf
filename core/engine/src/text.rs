//! Turns the bytes of a text file into UTF-8.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The detector is too slow for the whole of a long log.
const DETECTED_BYTES: u64 = 128 << 10;

/// The file's encoding, unless that is UTF-8.
pub(crate) fn other_encoding(path: &Path) -> io::Result<Option<&'static Encoding>> {
    let mut head = Vec::new();
    File::open(path)?.take(DETECTED_BYTES).read_to_end(&mut head)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&head, false);
    Ok(Some(detector.guess(None, Utf8Detection::Allow)).filter(|&encoding| encoding != UTF_8))
}

/// A byte order mark goes before the detected encoding, and is left out.
pub(crate) fn open(path: &Path) -> io::Result<impl Read + Send + use<>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(other_encoding(path)?).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(builder.build(File::open(path)?))
}

/// The same as [`other_encoding`], unless a byte order mark leaves nothing to guess.
pub(crate) fn guessed_encoding(path: &Path) -> io::Result<Option<&'static Encoding>> {
    let mut mark = Vec::new();
    File::open(path)?.take(3).read_to_end(&mut mark)?;
    if Encoding::for_bom(&mark).is_some() { Ok(None) } else { other_encoding(path) }
}

//! Text that comes from files, and text that goes into cells and messages.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use regex_lite::Regex;

use crate::file_bytes::first_bytes;

/// The encoding is judged by so many bytes, as the detector is too slow for the whole of a long log.
const DETECTED_BYTES: u64 = 128 << 10;
/// A project with a hundred thousand segments takes a tenth of this.
const MAX_SMALL_BYTES: u64 = 256 << 20;

/// The file's encoding, unless that is UTF-8.
pub(crate) fn other_encoding(path: &Path) -> io::Result<Option<&'static Encoding>> {
    let head = first_bytes(path, DETECTED_BYTES)?;
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&head, false);
    Ok(Some(detector.guess(None, Utf8Detection::Allow)).filter(|&encoding| encoding != UTF_8))
}

/// A byte order mark goes before the detected encoding, and is left out.
pub(crate) fn open(path: &Path) -> io::Result<impl Read + Send + use<>> {
    open_start(path, u64::MAX)
}

/// The same for the first `bytes` of a file.
pub(crate) fn open_start(path: &Path, bytes: u64) -> io::Result<impl Read + Send + use<>> {
    let mut builder = DecodeReaderBytesBuilder::new();
    builder.encoding(other_encoding(path)?).bom_override(true).utf8_passthru(true).strip_bom(true);
    Ok(builder.build(File::open(path)?.take(bytes)))
}

/// The same as [`other_encoding`], unless a byte order mark leaves nothing to guess.
pub(crate) fn guessed_encoding(path: &Path) -> io::Result<Option<&'static Encoding>> {
    let mark = first_bytes(path, 3)?;
    if Encoding::for_bom(&mark).is_some() { Ok(None) } else { other_encoding(path) }
}

/// The text of a small file, such as a description or a project.
pub fn read_small(path: &Path) -> io::Result<String> {
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_SMALL_BYTES {
        return Err(io::Error::other(format!("it is not a file of at most {} MB", MAX_SMALL_BYTES >> 20)));
    }
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The first few names, for a message.
pub fn listed(names: impl Iterator<Item = String>) -> String {
    let names: Vec<String> = names.collect();
    match names.len().checked_sub(4) {
        Some(more @ 2..) => format!("{} and {more} more", names[..4].join(", ")),
        _ => names.join(", "),
    }
}

/// Compiles a constant regular expression.
///
/// # Panics
/// If it is not valid.
#[expect(clippy::expect_used, reason = "the patterns are constants, and the tests use each")]
pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Whether a spreadsheet would run the text, once any apostrophes before it are gone.
pub fn is_formula(text: &str) -> bool {
    text.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

/// The text as a cell that a spreadsheet shows and does not run.
pub fn guarded(text: &str) -> String {
    if is_formula(text) { format!("'{text}") } else { text.to_owned() }
}

/// A stream's name or key, as a part of a file's name on any system.
pub fn file_safe(name: &str) -> String {
    const MAX_LETTERS: usize = 40;
    let is_safe = |letter: char| letter.is_alphanumeric() || "._-".contains(letter);
    let safe: String =
        name.replace(|letter| !is_safe(letter), "-").trim_start_matches('.').chars().take(MAX_LETTERS).collect();
    let (stem, rest) = safe.split_at(safe.find('.').unwrap_or(safe.len()));
    if is_device_name(stem) { format!("{stem}_{rest}") } else { safe }
}

/// Windows takes a file of this name for a device, whatever its extension.
fn is_device_name(stem: &str) -> bool {
    let stem = stem.to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL"].contains(&&*stem)
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric))
}

/// A number that a person has typed, with a decimal point or a decimal comma. `Err` is a sentence for that person.
pub fn typed_number(text: &str) -> Result<f64, String> {
    static GROUPED: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[-+]?[1-9]\d{0,2},\d{3}$"));
    let plain = text.trim().replace('−', "-");
    let as_decimal = plain.replace(',', ".");
    if GROUPED.is_match(&plain) {
        return Err(format!("\"{plain}\" may mean {} or {as_decimal}", plain.replace(',', "")));
    }
    as_decimal.parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| format!("\"{plain}\" is no number"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_typed_comma_is_a_decimal_mark_unless_it_may_group_thousands() {
        assert_eq!(
            ["29,97", " 0,125", "−1,5", "1000,000"].map(super::typed_number),
            [29.97, 0.125, -1.5, 1000.0].map(Ok)
        );
        assert_eq!(super::typed_number("48,000").unwrap_err(), "\"48,000\" may mean 48000 or 48.000");
    }

    #[test]
    fn no_name_is_one_that_windows_forbids() {
        let names = ["aux", "Com1", "nul.raw", "com10", "auxiliary", "cam:0/<left>?"].map(super::file_safe);
        assert_eq!(names, ["aux_", "Com1_", "nul_.raw", "com10", "auxiliary", "cam-0--left--"]);
    }
}

//! A file that is packed with gzip or zstd stands for the one in it, which is unpacked into the cache folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::archive::{self, MAX_RATIO, MAX_UNPACKED_BYTES};
use crate::{Cancelled, Progress, ReadError, extension_of, registry, table};

pub(crate) const EXTENSIONS: &[&str] = &["gz", "zst", "zstd"];
/// A smaller file may unpack to this much, however well it is packed.
const ALWAYS_ALLOWED_BYTES: u64 = 1 << 30;

/// Whether it is a packed file of a format that is read.
pub(crate) fn is_packed(path: &Path) -> bool {
    EXTENSIONS.contains(&&*extension_of(path)) && registry::is_log_extension(&extension_of(&path.with_extension("")))
}

/// The path that it would have if it were unpacked in its place.
pub fn without_packing(path: &Path) -> PathBuf {
    if is_packed(path) { path.with_extension("") } else { path.to_owned() }
}

pub(crate) fn open(path: &Path) -> io::Result<Box<dyn Read>> {
    let file = File::open(path)?;
    Ok(match &*extension_of(path) {
        _ if !is_packed(path) => Box::new(file),
        "gz" => Box::new(flate2::read::MultiGzDecoder::new(file)),
        _ => Box::new(zstd::Decoder::new(file)?),
    })
}

fn unpack(path: &Path, target: &Path, progress: Progress<'_>) -> Result<(), ReadError> {
    const STEP_BYTES: u64 = 16 << 20;
    let max_bytes = path.metadata()?.len().saturating_mul(MAX_RATIO).clamp(ALWAYS_ALLOWED_BYTES, MAX_UNPACKED_BYTES);
    let (mut packed, mut out) = (open(path)?, File::create(target)?);
    while out.metadata()?.len() <= max_bytes {
        match io::copy(&mut (&mut packed).take(STEP_BYTES), &mut out) {
            Ok(0) => return Ok(()),
            Ok(_) if progress(0.0) => {}
            Ok(_) => return Err(Cancelled.into()),
            Err(error) if error.raw_os_error().is_some() => return Err(error.into()),
            Err(error) if out.metadata()?.len() == 0 => {
                return Err(ReadError::Unfit(format!("it cannot be unpacked ({error})")));
            }
            Err(_) => return Ok(fs::write(archive::damage_mark(target), "")?),
        }
    }
    Err(ReadError::Unfit(format!("it unpacks to more than its limit of {}", bytesize::ByteSize(max_bytes))))
}

/// Where its content can be read. That is `path` itself, unless it is packed.
pub(crate) fn unpacked(path: &Path, progress: Progress<'_>) -> Result<PathBuf, ReadError> {
    let Some(name) = path.file_stem().filter(|_| is_packed(path)) else { return Ok(path.to_owned()) };
    Ok(table::converted(path, |folder| unpack(path, &folder.join(name), progress))?.join(name))
}

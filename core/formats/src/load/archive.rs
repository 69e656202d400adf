//! A zip file stands for the folder in it. Its files have paths such as `run.zip/Gyroscope.csv`, and are
//! unpacked into the cache folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use hyperframes_model::{Finding, FindingKind};
use hyperframes_store::cache;
use parking_lot::Mutex;
use zip::ZipArchive;

use super::discover::MAX_FILES;
use crate::{Fingerprint, Format, State, packed, registry};

pub(super) const MAX_UNPACKED_BYTES: u64 = 64 << 30;
/// Deflate itself reaches about a thousand; only entries that overlap go beyond.
pub(super) const MAX_RATIO: u64 = 1100;
/// An empty file with this before its name lies beside each file that could not be unpacked whole.
const DAMAGE_MARK: &str = ".damaged ";

pub(crate) fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) && path.is_file()
}

fn open(path: &Path) -> io::Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?))
        .map_err(|error| io::Error::other(format!("it is no whole zip file ({error})")))
}

fn marks() -> impl Iterator<Item = &'static str> {
    registry::all().flat_map(Format::archive_marks).copied()
}

/// Whether some format knows it for a recording. Other archives open only if they are named.
pub(crate) fn is_recording(path: &Path) -> bool {
    let is_mark = |name: &str| marks().any(|mark| Path::new(name).ends_with(mark));
    is_archive(path) && open(path).is_ok_and(|zip| zip.file_names().flatten().any(|name| is_mark(&name)))
}

/// Whether it is a zip file that lies beside its own files, which it would double.
pub(crate) fn is_unpacked(path: &Path) -> bool {
    let is_beside_mark = || is_recording(path) && marks().any(|mark| path.with_file_name(mark).is_file());
    is_archive(path) && (path.with_extension("").is_dir() || is_beside_mark())
}

pub(super) fn damage_mark(file: &Path) -> PathBuf {
    file.with_file_name(format!("{DAMAGE_MARK}{}", file.file_name().unwrap_or_default().display()))
}

pub(crate) fn damage(path: &Path, real: &Path) -> Option<Finding> {
    (path != real && damage_mark(real).exists())
        .then(|| Finding::new(FindingKind::Truncated, "it does not unpack whole, and may be short or wrong"))
}

/// Gives the size of each file in it, unless they add up to more than `max_bytes` bytes or are too many.
pub(crate) fn check_size(path: &Path, max_bytes: u64) -> io::Result<Vec<u64>> {
    let mut zip = open(path)?;
    let sizes = (0..zip.len()).map(|index| Ok(zip.by_index_raw(index)?.size())).collect::<io::Result<Vec<u64>>>()?;
    let total = sizes.iter().fold(0_u64, |sum, &size| sum.saturating_add(size));
    let max_bytes = max_bytes.min(path.metadata()?.len().saturating_mul(MAX_RATIO));
    if total > max_bytes || sizes.len() > MAX_FILES {
        let [total, max_bytes] = [total, max_bytes].map(bytesize::ByteSize);
        return Err(io::Error::other(format!(
            "it unpacks to {} files and {total}; the limits are {MAX_FILES} and {max_bytes}",
            sizes.len()
        )));
    }
    Ok(sizes)
}

fn unpack(path: &Path, folder: &Path, should_continue: &dyn Fn() -> bool) -> io::Result<()> {
    let (sizes, mut zip) = (check_size(path, MAX_UNPACKED_BYTES)?, open(path)?);
    for (index, size) in sizes.into_iter().enumerate() {
        let entry =
            zip.by_index(index).map_err(|error| io::Error::other(format!("it cannot be unpacked ({error})")))?;
        let name = entry.enclosed_name().ok_or_else(|| io::Error::other("a name in it leads outside it"))?;
        if !should_continue() {
            return Err(io::ErrorKind::Interrupted.into());
        }
        if entry.is_file() && !name.starts_with("__MACOSX") {
            let target = folder.join(name);
            fs::create_dir_all(target.with_file_name(""))?;
            // The byte past the declared size makes it check the sum.
            match io::copy(&mut entry.take(size + 1), &mut File::create(&target)?) {
                Ok(copied) if copied == size => {}
                Err(error) if error.raw_os_error().is_some() => return Err(error),
                _ => fs::write(damage_mark(&target), "")?,
            }
        }
    }
    Ok(())
}

/// The folder that holds its files.
pub(crate) fn unpacked(path: &Path, should_continue: &dyn Fn() -> bool) -> io::Result<PathBuf> {
    /// The last answer is kept, since each of an archive's files asks several times.
    static LATEST: Mutex<Option<(State, PathBuf)>> = Mutex::new(None);
    let state = State::of(&std::path::absolute(path)?);
    if let Some((_, folder)) = LATEST.lock().as_ref().filter(|(known, folder)| *known == state && folder.exists()) {
        return Ok(folder.clone());
    }
    let entry = cache::Entry::new("unpacked", &(Fingerprint::of(path)?.hash, state.stamp));
    let entry = entry.ok_or_else(|| io::Error::other("there is no cache folder to unpack it into"))?;
    let folder = entry.folder(|draft| unpack(path, draft, should_continue))?;
    *LATEST.lock() = Some((state, folder.clone()));
    Ok(folder)
}

/// Where a file can be read: in its unpacked archive, or else where it is.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    match path.ancestors().find(|above| is_archive(above)) {
        Some(zip) => Ok(unpacked(zip, &|| true)?.iter().chain(path.iter().skip(zip.iter().count())).collect()),
        None => Ok(path.to_owned()),
    }
}

/// The same, and unpacked if the file itself is packed.
pub(crate) fn readable_path(path: &Path) -> io::Result<PathBuf> {
    packed::unpacked(&real_path(path)?, &|_| true).map_err(io::Error::other)
}

/// The start of a file's content, wherever it is. It is empty if the file cannot be read.
pub(crate) fn head(path: &Path, length: u64) -> Vec<u8> {
    let mut head = Vec::new();
    let real = real_path(path).ok().filter(|path| path.is_file());
    real.and_then(|path| packed::open(&path).and_then(|file| file.take(length).read_to_end(&mut head)).ok());
    head
}

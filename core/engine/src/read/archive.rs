//! A zip file stands for the folder in it. Its files have paths such as `run.zip/Gyroscope.csv`, and are
//! unpacked into the cache folder.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hyperframes_model::{Finding, FindingKind};
use parking_lot::Mutex;
use zip::ZipArchive;

use super::Fingerprint;
use super::discover::MOST_FILES;
use super::source::State;

const MOST_UNPACKED_BYTES: u64 = 64 << 30;
/// Deflate itself reaches about a thousand; only entries that overlap go beyond.
const MOST_RATIO: u64 = 1100;
/// Another window may still be reading a younger one.
const KEPT_FOR: Duration = Duration::from_hours(72);
/// Beside a file that could not be unpacked whole.
const DAMAGE_MARK: &str = ".damaged ";

pub(super) fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip")) && path.is_file()
}

fn open(path: &Path) -> io::Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path)?))
        .map_err(|error| io::Error::other(format!("it is no whole zip file ({error})")))
}

/// Whether it holds what Sensor Logger or phyphox export. Other archives open only if they are named.
pub(super) fn is_from_logger(path: &Path) -> bool {
    let is_telling = |name: &str| ["Metadata.csv", "meta/time.csv"].iter().any(|own| Path::new(name).ends_with(own));
    is_archive(path) && open(path).is_ok_and(|zip| zip.file_names().flatten().any(|name| is_telling(&name)))
}

/// Whether it is a zip file that lies beside its own files, which it would double.
pub(super) fn is_unpacked(path: &Path) -> bool {
    is_archive(path)
        && (path.with_extension("").is_dir()
            || is_from_logger(path) && super::device::phone::is_logger_folder(&path.with_file_name("")))
}

fn damage_mark(file: &Path) -> PathBuf {
    file.with_file_name(format!("{DAMAGE_MARK}{}", file.file_name().unwrap_or_default().display()))
}

pub(super) fn damage(path: &Path, real: &Path) -> Option<Finding> {
    (path != real && damage_mark(real).exists())
        .then(|| Finding::new(FindingKind::Truncated, "it is damaged in its zip file, and may be short or wrong"))
}

fn unpack(path: &Path, folder: &Path, goes_on: &dyn Fn() -> bool) -> io::Result<()> {
    let mut zip = open(path)?;
    let sizes = (0..zip.len()).map(|index| Ok(zip.by_index_raw(index)?.size())).collect::<io::Result<Vec<u64>>>()?;
    let (total, most) = (
        sizes.iter().fold(0_u64, |sum, &size| sum.saturating_add(size)),
        MOST_UNPACKED_BYTES.min(path.metadata()?.len().saturating_mul(MOST_RATIO)),
    );
    if total > most || sizes.len() > MOST_FILES {
        let [total, most] = [total, most].map(bytesize::ByteSize);
        return Err(io::Error::other(format!(
            "it unpacks to {} files and {total}; the limits are {MOST_FILES} and {most}",
            sizes.len()
        )));
    }
    for (index, size) in sizes.into_iter().enumerate() {
        let entry =
            zip.by_index(index).map_err(|error| io::Error::other(format!("it cannot be unpacked ({error})")))?;
        let name = entry.enclosed_name().ok_or_else(|| io::Error::other("a name in it leads outside it"))?;
        if !goes_on() {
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
pub(super) fn unpacked(path: &Path, goes_on: &dyn Fn() -> bool) -> io::Result<PathBuf> {
    /// Each of an archive's files asks, several times.
    static LATEST: Mutex<Option<(State, PathBuf)>> = Mutex::new(None);
    let state = State::of(&std::path::absolute(path)?);
    if let Some((_, folder)) = LATEST.lock().as_ref().filter(|(known, folder)| *known == state && folder.exists()) {
        return Ok(folder.clone());
    }
    let all = crate::cache::usual_folder("unpacked")
        .ok_or_else(|| io::Error::other("there is no cache folder to unpack it into"))?;
    let folder = all.join(format!("{}-{:032x}", Fingerprint::of(path)?.hash, state.stamp));
    // Its date says when it was last used. The folder's own must stay, as sources are compared by it.
    let used = folder.with_extension("used");
    if !folder.exists() {
        fs::create_dir_all(&all)?;
        let is_old = |path: &Path| {
            path.metadata()
                .and_then(|metadata| metadata.modified())
                .is_ok_and(|date| date + KEPT_FOR < SystemTime::now())
        };
        for old in fs::read_dir(&all)?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir() && is_old(path))
        {
            let used = old.with_extension("used");
            if !used.exists() || is_old(&used) {
                fs::remove_dir_all(old).and_then(|()| fs::remove_file(used)).ok();
            }
        }
        let draft = tempfile::tempdir_in(&all)?;
        unpack(path, draft.path(), goes_on)?;
        // Another reader may have been quicker.
        fs::rename(draft.path(), &folder).or_else(|error| if folder.exists() { Ok(()) } else { Err(error) })?;
    }
    File::create(used).and_then(|used| used.set_modified(SystemTime::now())).ok();
    *LATEST.lock() = Some((state, folder.clone()));
    Ok(folder)
}

/// Where a file can be read: in its unpacked archive, or else where it is.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    match path.ancestors().find(|above| is_archive(above)) {
        Some(zip) => Ok(unpacked(zip, &|| true)?.iter().chain(path.iter().skip(zip.iter().count())).collect()),
        None => Ok(path.to_owned()),
    }
}

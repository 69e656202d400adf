//! Tells a file from another, or from its former self, without reading all of it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_128;

/// Stored files hold fingerprints, so none of these may change.
const SAMPLED_BYTES: u64 = 64 << 10;
const SAMPLES: u64 = 8;
const FOLDER_BYTES: u64 = 64 << 20;
const MIN_FRAME_BYTES: u64 = 4 << 10;

/// It leaves out the file's dates, which a copy changes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fingerprint {
    pub bytes: u64,
    /// XXH3 of all of a small file, and of evenly spread parts of a large one, from its start to its end.
    pub hash: String,
}

impl Fingerprint {
    pub fn of(path: &Path) -> io::Result<Self> {
        if path.is_dir() {
            let names = crate::registry::frames_in(path);
            let describe = |path: &std::path::PathBuf| {
                [
                    path.file_name().unwrap_or_default().as_encoded_bytes(),
                    &path.metadata().map_or(0, |own| own.len()).to_le_bytes(),
                ]
                .concat()
            };
            return Ok(Self::of_sample(0, &names.iter().flat_map(describe).collect::<Vec<_>>()));
        }
        let (mut file, mut sampled) = (File::open(path)?, Vec::new());
        let bytes = file.metadata()?.len();
        for sample in 0..SAMPLES {
            let spread = bytes.saturating_sub(SAMPLED_BYTES) * sample / (SAMPLES - 1);
            file.seek(SeekFrom::Start(spread.max(sample * SAMPLED_BYTES)))?;
            (&file).take(SAMPLED_BYTES).read_to_end(&mut sampled)?;
        }
        Ok(Self::of_sample(bytes, &sampled))
    }

    /// Of the further files and folders that a source is read from; the default if there are none.
    pub fn of_all(paths: &[&Path]) -> Self {
        let of_one =
            |path: &&Path| if path.is_dir() { Self::of_frames(path) } else { Self::of(path).unwrap_or_default() };
        paths.iter().map(of_one).reduce(|all, next| all.with(&next)).unwrap_or_default()
    }

    /// Of the name, the size and the middle of each file that is a frame of a folder.
    fn of_frames(folder: &Path) -> Self {
        let mut files = crate::registry::frames_in(folder);
        files.sort();
        let share = (FOLDER_BYTES / files.len().max(1) as u64).max(MIN_FRAME_BYTES);
        let describe = |path: &PathBuf| -> io::Result<u128> {
            let mut file = File::open(path)?;
            let size = file.metadata()?.len();
            let mut sample = [path.file_name().unwrap_or_default().as_encoded_bytes(), &size.to_le_bytes()].concat();
            file.seek(SeekFrom::Start(size.saturating_sub(share) / 2))?;
            file.take(share).read_to_end(&mut sample)?;
            Ok(XxHash3_128::oneshot(&sample))
        };
        let hashes: Vec<[u8; 16]> = files.par_iter().map(|path| describe(path).unwrap_or(0).to_le_bytes()).collect();
        Self::of_sample(0, hashes.as_flattened())
    }

    fn of_sample(bytes: u64, sample: &[u8]) -> Self {
        Self { bytes, hash: format!("{:032x}", XxHash3_128::oneshot(sample)) }
    }

    /// Of a source that has both files.
    #[must_use]
    pub fn with(&self, later: &Self) -> Self {
        Self::of_sample(self.bytes + later.bytes, format!("{}{}", self.hash, later.hash).as_bytes())
    }
}

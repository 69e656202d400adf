//! Copies some pictures into a folder, beside a list of their times.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use super::Files;
use crate::cut::{Cut, CutError, CutFile, Cutter};
use crate::table::TimeList;
use crate::{Cancelled, ImportOptions, SourceStream};

impl Cutter for Files {
    fn cut(&self, cut: &Cut<'_>) -> Result<CutFile, CutError> {
        let excerpt = &cut.excerpts[0];
        let folder = cut.path.with_extension("");
        fs::create_dir_all(&folder)?;
        let mut list = TimeList::create(cut.path, Some("filename"), cut.clip_time)?;
        for frame in excerpt.frames.clone() {
            let name = self.0[frame].file_name().unwrap_or_default().to_string_lossy();
            let is_usable = name.starts_with(char::is_alphanumeric) && !folder.join(&*name).exists();
            let name = if is_usable { name.into_owned() } else { format!("{frame}_{name}") };
            io::copy(&mut File::open(&self.0[frame])?, &mut File::create_new(folder.join(&name))?)?;
            // The dot keeps a folder's name from being taken for a formula.
            let cell = format!("./{}/{name}", folder.file_name().unwrap_or_default().display());
            list.add(&excerpt.stream.timing, frame, Some(&cell))?;
            if !(cut.progress)((frame - excerpt.frames.start) as f64 / excerpt.frames.len() as f64) {
                return Err(Cancelled.into());
            }
        }
        let import = list.finish()?;
        self.compare(cut, &import)?;
        Ok(CutFile { import, ..CutFile::default() })
    }

    fn extension(&self, _: &SourceStream) -> Option<&'static str> {
        Some("csv")
    }

    fn frame_files(&self) -> &[PathBuf] {
        &self.0
    }
}

impl Files {
    /// Reads the list back, and compares each picture's time and bytes.
    fn compare(&self, cut: &Cut<'_>, import: &ImportOptions) -> Result<(), CutError> {
        let excerpt = &cut.excerpts[0];
        let differs = |what: &str| Err(CutError::Differs(format!("it has other {what}")));
        let copy = crate::read_back(cut.path, import).map_err(CutError::Differs)?;
        let (timing, copies) = (&copy.streams[0].timing, copy.streams[0].store.frame_files());
        if copy.streams.len() != 1 || copies.len() != excerpt.frames.len() {
            return differs("frames");
        }
        for (copied, frame) in excerpt.frames.clone().enumerate() {
            if timing.time_of(copied) != excerpt.stream.timing.time_of(frame) {
                return differs("times");
            }
            if fs::read(&copies[copied])? != fs::read(&self.0[frame])? {
                return differs("pictures");
            }
        }
        Ok(())
    }
}

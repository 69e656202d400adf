//! Writes the list that gives pictures their times.

use std::fs::File;
use std::io;
use std::path::Path;

use hyperframes_model::{Delta, Timing};

use super::{CLIP_TIME, clip_time};
use crate::ImportOptions;

pub struct TimeList<'a> {
    out: csv::Writer<File>,
    clip_time: Option<&'a dyn Fn(usize) -> Delta>,
}

impl<'a> TimeList<'a> {
    /// `column` names a column after the times. With `clip_time`, each frame's clip time comes last.
    pub fn create(
        path: &Path,
        column: Option<&str>,
        clip_time: Option<&'a dyn Fn(usize) -> Delta>,
    ) -> io::Result<Self> {
        let mut out = csv::Writer::from_writer(File::create_new(path)?);
        out.write_record(["timestamp [ns]"].into_iter().chain(column).chain(clip_time.map(|_| CLIP_TIME)))?;
        Ok(Self { out, clip_time })
    }

    pub fn add(&mut self, timing: &Timing, frame: usize, cell: Option<&str>) -> io::Result<()> {
        let time = timing.time_of(frame).as_nanos().to_string();
        let last = self.clip_time.map(|time_of| clip_time::spell(time_of(frame)));
        Ok(self.out.write_record([&*time].into_iter().chain(cell).chain(last.as_deref()))?)
    }

    /// Gives the options that read the list.
    pub fn finish(mut self) -> io::Result<ImportOptions> {
        self.out.flush()?;
        Ok(ImportOptions::nanoseconds_first())
    }
}

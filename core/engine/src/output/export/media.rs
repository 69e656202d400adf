//! Writes a media file in the first way that loses nothing.

use std::fs;
use std::path::{Path, PathBuf};

use hyperframes_formats::{Cancelled, ImportOptions, InputFile, Progress};
use hyperframes_media::MediaError;
use hyperframes_media::write::Cut;

use super::ExportError;
use super::plan::{FilePlan, SegmentPlan, StreamPlan};
use super::write::{WrittenFile, WrittenStream};

pub(super) struct MediaWriter<'a> {
    pub source: &'a InputFile,
    pub file: &'a FilePlan,
    pub plan: &'a SegmentPlan,
    pub folder: &'a Path,
    pub report_progress: Progress<'a>,
}

impl MediaWriter<'_> {
    /// One file, or if no container holds all its tracks, one for the pictures and one for the sound.
    pub fn write(&self) -> Result<Vec<WrittenFile>, ExportError> {
        let failed = |cause| ExportError::NoWay { path: self.source.path.to_path_buf(), cause };
        let cause = match self.first_that_works(&self.file.cuts)? {
            Ok(written) => return Ok(vec![written]),
            Err(cause) if self.file.cuts_apart.is_empty() => return Err(failed(cause)),
            Err(cause) => cause,
        };
        let write = |cuts: &Vec<Cut>| self.first_that_works(cuts)?.map_err(failed);
        let mut files = self.file.cuts_apart.iter().map(write).collect::<Result<Vec<_>, _>>()?;
        files[0].notes.push(format!("its sound is in a file of its own, as no container holds both ({cause})"));
        Ok(files)
    }

    /// The source's name with the container's extension, unless another file has that.
    fn name_for(&self, cut: &Cut) -> PathBuf {
        let own = &self.file.name;
        let is_same_kind = own.extension().is_some_and(|own| own.eq_ignore_ascii_case(cut.extension));
        let mut name = if is_same_kind { own.clone() } else { own.with_extension(cut.extension) };
        let is_planned = |name: &PathBuf| name != own && self.plan.files.iter().any(|other| other.name == *name);
        while self.folder.join(&name).exists() || is_planned(&name) {
            name = if name.file_stem() == own.file_stem() { own } else { &name }.with_added_extension(cut.extension);
        }
        name
    }

    /// The inner `Err` says why the first way failed, if all did.
    fn first_that_works(&self, cuts: &[Cut]) -> Result<Result<WrittenFile, String>, ExportError> {
        let mut first_failure = None;
        for cut in cuts {
            let name = self.name_for(cut);
            match cut.write(&self.folder.join(&name), self.report_progress) {
                Ok(written) => return Ok(Ok(self.describe(name, cut, written, first_failure))),
                Err(MediaError::Cancelled) => return Err(Cancelled.into()),
                Err(MediaError::Io(error)) => return Err(ExportError::of_cut(&self.source.path, error.into())),
                Err(error) => {
                    tracing::info!("{} is not written as planned: {error}", name.display());
                    fs::remove_file(self.folder.join(&name)).ok();
                    first_failure.get_or_insert(error.to_string());
                }
            }
        }
        Ok(Err(first_failure.unwrap_or_else(|| "no container can hold its tracks".to_owned())))
    }

    fn describe(
        &self,
        name: PathBuf,
        cut: &Cut,
        written: hyperframes_media::write::WrittenCut,
        failure: Option<String>,
    ) -> WrittenFile {
        let plan_of = |number: usize| -> &StreamPlan {
            self.file.streams.iter().find(|plan| plan.track == Some(number)).unwrap_or(&self.file.streams[0])
        };
        let (mut streams, mut is_more_encoded) = (Vec::new(), false);
        for (own, track) in cut.tracks.iter().zip(written.tracks) {
            let plan = plan_of(own.number());
            let encoded = own.encoded();
            is_more_encoded |= encoded.map(|(count, _)| count) > plan.encoded.map(|(count, _)| count);
            streams.push(WrittenStream { index: plan.index, frames: track.frames, encoded, damaged: track.damaged });
        }
        let fallback = if is_more_encoded { "every picture was encoded" } else { "it is written in another way" };
        let mut notes = Vec::from_iter(failure.map(|cause| format!("{fallback}, as the planned way failed ({cause})")));
        let damaged: usize = streams.iter().map(|stream| stream.damaged.len()).sum();
        if damaged > 0 {
            notes.push(format!("{damaged} of its pictures do not decode, and are left out"));
        }
        // Its side tracks reach beyond the span, so they are not read: the tables beside it have just the span's rows.
        let import = ImportOptions::with_side_tracks(written.side_tracks.is_empty());
        WrittenFile { name, streams, import, notes, side_tracks: written.side_tracks, ..WrittenFile::default() }
    }
}

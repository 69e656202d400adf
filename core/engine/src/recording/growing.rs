//! A recording as it stands at one moment, while its files still grow.

use std::sync::Arc;

use hyperframes_formats::{ImportChoices, InputFile, Job, Loaded};
use hyperframes_model::FindingKind;

use super::open::check_streams;
use super::{OpenError, Recording, Request, alignment};

impl Request {
    /// How `files` are read: by what is typed, and else by the profile.
    pub(crate) fn choices_for<'a>(&self, files: impl Iterator<Item = &'a InputFile>) -> ImportChoices {
        let mut choices = self.choices.clone();
        choices.streams = self.streams();
        if let Some(profile) = &self.profile {
            choices.streams = choices.streams.over(profile.choices());
            choices
                .stored
                .extend(files.filter_map(|file| Some((Arc::clone(&file.identity), profile.import_for(file)?))));
        }
        choices
    }
}

impl Recording {
    /// The recording of what has been read so far. A stream for which `is_running` holds has not ended, however far it lags.
    pub(crate) fn so_far(
        request: &Request,
        choices: ImportChoices,
        loaded: Loaded,
        known: &Self,
        is_running: impl Fn(&str) -> bool,
    ) -> Result<Self, OpenError> {
        check_streams(&loaded)?;
        let mut places = alignment::places(&loaded.sources, &request.places);
        if let Some(profile) = &request.profile {
            places.extend(profile.corrected(&loaded.sources, &places));
        }
        let name = request.name.clone().unwrap_or_default();
        let request = Request { is_growing: true, ..request.clone() };
        let mut recording = Self { name, request, loaded, choices, ..Self::default() }.placed(&places, known);
        let streams = recording.timeline.streams();
        recording.findings.retain(|each| {
            each.finding.kind != FindingKind::EndsEarly
                || !each.stream.is_some_and(|index| is_running(streams[index].id()))
        });
        Ok(recording)
    }

    /// Whether its files were still being written when it was made.
    pub fn is_growing(&self) -> bool {
        self.request.is_growing
    }

    /// The same timeline with its files read as any others are, for an output that copies from them.
    pub(crate) fn read_whole(&self, job: &Job) -> Result<Self, OpenError> {
        Self::load(Request { places: self.places.clone(), ..self.request.clone() }, &Self::default(), job)
    }
}

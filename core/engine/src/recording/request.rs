//! What is asked to be open, and the files that this comes to.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{
    Discovered, Fingerprint, ImportChoices, ImportOptions, InputFile, Job, SkippedFile, SourceKey, StreamChoices,
};

use super::outputs;
use crate::recording::{Alignments, OpenError};
use crate::schema::profile::Profile;

/// A source as a project or a manifest knows it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listed {
    pub file: InputFile,
    pub fingerprint: Fingerprint,
    /// Empty if it is not known.
    pub other_content: Fingerprint,
    pub options: ImportOptions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Files and folders.
    pub inputs: Vec<PathBuf>,
    pub choices: ImportChoices,
    /// Sources that are not here are placed by their clocks.
    pub places: Alignments,
    /// Its import choices and clock offsets hold where nothing else is said.
    pub profile: Option<Arc<Profile>>,
    /// Whether long tables are kept in the cache. That makes their first opening a little slower.
    pub(crate) fills_cache: bool,
    /// Whether the files are still being written, so that a change to them is no fault.
    pub(crate) is_growing: bool,
    /// The files that are left out on purpose.
    pub(crate) removed: Vec<Arc<Path>>,
    /// What its project was made from. Whatever these hold now is opened, besides the listed sources.
    pub(crate) stored_inputs: Vec<PathBuf>,
    /// Its project's file, which needs no note if it lies among the sources.
    pub(crate) project: Option<SourceKey>,
    pub(crate) listed: Vec<Listed>,
    /// The name of its project.
    pub(crate) name: Option<String>,
    /// What its project says of streams. Those of `choices` overrule it.
    pub(crate) stored_streams: StreamChoices,
}

/// A request, with its folders listed and its manifests read.
pub(crate) struct Resolved {
    pub files: Vec<InputFile>,
    pub listed: BTreeMap<SourceKey, Listed>,
    pub choices: ImportChoices,
    pub places: Alignments,
    pub passed_over: Vec<SkippedFile>,
    /// The files that are there, and are left out on purpose.
    pub left_out: Vec<InputFile>,
    /// The manifests that have placed its sources.
    pub manifests: Vec<InputFile>,
}

impl Request {
    pub fn new(inputs: Vec<PathBuf>, choices: ImportChoices) -> Self {
        Self { inputs, choices, ..Self::default() }
    }

    /// Looks for a listed file at `path` from now on. Others that are missing are looked for in the same place.
    pub(crate) fn relink(&mut self, listed: &BTreeMap<SourceKey, Listed>, old: &Path, path: &Path) {
        for mut each in listed.values().cloned() {
            let mut is_found = false;
            for own in [&mut each.file.path].into_iter().chain(&mut each.file.parts) {
                let moved = old
                    .parent()
                    .and_then(|folder| pathdiff::diff_paths(&*own, folder))
                    .map(|relative| path.with_file_name(relative));
                let found = if **own == *old {
                    Some(path.to_owned())
                } else {
                    moved.filter(|moved| !own.exists() && moved.exists())
                };
                if let Some(found) = found {
                    *own = Arc::from(found);
                    is_found = true;
                }
            }
            if is_found {
                self.listed.retain(|known| known.file.identity != each.file.identity);
                self.listed.push(each);
            }
        }
    }

    pub fn removed(&self) -> &[Arc<Path>] {
        &self.removed
    }

    /// What the user has said of streams, now or in the project.
    pub fn streams(&self) -> StreamChoices {
        self.choices.streams.over(self.stored_streams.clone())
    }

    /// Whether the request's own choices of streams have that name, and not only a project's or a profile's.
    pub(crate) fn is_typed(&self, name: &str) -> bool {
        let StreamChoices { only, roles, shifts, .. } = &self.choices.streams;
        only.iter()
            .chain(roles.iter().map(|(own, _)| own))
            .chain(shifts.iter().map(|(own, _)| own))
            .any(|own| own == name)
    }

    /// The patterns of the files and streams to leave out: those of the flags, the project and the profile.
    pub(crate) fn excluded(&self) -> impl Iterator<Item = &String> {
        self.choices.excluded.iter().chain(self.profile.iter().flat_map(|profile| &profile.exclude))
    }

    /// The files of the inputs. A project's folder may be gone, but a file that it names must be accounted for.
    fn discover(&self, job: &Job) -> Result<Discovered, OpenError> {
        let (present, gone): (Vec<_>, Vec<_>) =
            self.stored_inputs.iter().cloned().partition(|input| hyperframes_formats::check_input(input).is_ok());
        let mut found = hyperframes_formats::discover(&[&self.inputs[..], &present].concat(), job)?;
        let has_listed = |input: &Path| self.listed.iter().any(|each| each.file.identity.starts_with(input));
        found.files.extend(gone.iter().filter(|input| !has_listed(input)).map(|input| InputFile::new(input, 0)));
        found.files.retain(|file| Some(&file.identity) != self.project.as_ref());
        Ok(found)
    }

    pub(crate) fn resolve(&self, job: &Job) -> Result<Resolved, OpenError> {
        for input in &self.inputs {
            if let Some((format, episodes)) = hyperframes_formats::registry::episodes(input) {
                return Err(OpenError::Dataset(input.clone(), format.name(), episodes.len()));
            }
        }
        let Discovered { mut files, unlisted: mut passed_over } = self.discover(job)?;
        let outputs = outputs::extract(&mut files)?;
        passed_over.extend(outputs.passed_over);
        let mut places: Alignments =
            outputs.listed.iter().map(|(each, place)| (Arc::clone(&each.file.identity), place.clone())).collect();
        let listed = outputs.listed.into_iter().map(|(each, _)| each).chain(self.listed.clone());
        let mut listed: BTreeMap<_, _> = listed.map(|each| (Arc::clone(&each.file.identity), each)).collect();
        let removed: HashSet<&Path> = self.removed.iter().map(|path| &**path).collect();
        let is_removed = |file: &InputFile| removed.contains(&*file.path) || removed.contains(&*file.identity);
        listed.retain(|_, each| !is_removed(&each.file));
        let apart: Vec<_> =
            listed.values().flat_map(|each| each.file.listed_apart().map(move |file| (file, each))).collect();
        if !apart.is_empty() {
            let paths: HashSet<_> = apart.iter().flat_map(|(file, _)| [&file.path, &file.identity]).collect();
            // A project lists a file in a linked folder by where it really is.
            files.retain(|file| {
                let real = InputFile::new(&file.path, 0).identity;
                ![&file.identity, &file.path, &real].iter().any(|path| paths.contains(path))
            });
        }
        files.extend(apart.iter().map(|(file, _)| file.clone()));
        files.sort_by(|a, b| a.identity.cmp(&b.identity));
        files.dedup_by(|a, b| a.identity == b.identity);

        let patterns: Vec<_> = self.excluded().map(|pattern| hyperframes_formats::file_pattern(pattern)).collect();
        let is_left_out = |file: &InputFile| is_removed(file) || patterns.iter().any(|pattern| file.fits(pattern));
        let mut left_out: Vec<_> = files.extract_if(.., |file| is_left_out(file)).collect();
        left_out.extend(passed_over.extract_if(.., |each| is_left_out(&each.file)).map(|each| each.file));
        let count = files.iter().filter(|file| file.may_be_source()).count();
        if count > hyperframes_formats::MAX_SOURCES {
            let input = self.inputs.first().map_or(self.name.clone().unwrap_or_default().into(), PathBuf::clone);
            return Err(OpenError::TooManySources(input, count));
        }

        let mut choices = self.choices.clone();
        let of_profile = self.profile.as_ref().map(|profile| profile.choices()).unwrap_or_default();
        choices.streams = self.streams().over(outputs.streams.over(of_profile));
        choices.stored = apart.iter().map(|(file, each)| (Arc::clone(&file.identity), each.options.clone())).collect();
        for file in &files {
            // The options with which a file was listed go before the profile's.
            let known = listed.get(file.listed_under.as_ref().unwrap_or(&file.identity));
            if known.is_none_or(|each| each.options.flags().next().is_none())
                && let Some(options) = self.profile.as_ref().and_then(|profile| profile.import_for(file))
            {
                choices.stored.insert(Arc::clone(&file.identity), options);
            }
        }
        places.extend(self.places.clone());
        Ok(Resolved { files, listed, choices, places, passed_over, left_out, manifests: outputs.manifests })
    }
}

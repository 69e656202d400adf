//! What is asked to be open, and the files that this comes to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_model::{Finding, FindingKind};

use crate::export::manifest;
use crate::placing::Places;
use crate::profile::Profile;
use crate::read::{self, Fingerprint, ImportChoices, ImportOptions, InputFile, Refusal, SourceKey};
use crate::{Job, OpenError};

/// A source as a project or a manifest knows it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Listed {
    pub file: InputFile,
    pub fingerprint: Fingerprint,
    pub options: ImportOptions,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// Files and folders.
    pub inputs: Vec<PathBuf>,
    pub choices: ImportChoices,
    /// Sources that are not here are placed by their clocks.
    pub places: Places,
    /// Its import choices and clock offsets hold where nothing else is said.
    pub profile: Option<Arc<Profile>>,
    /// Whether long tables are kept in the cache. That makes their first opening a little slower.
    pub(crate) fills_cache: bool,
    pub(crate) removed: Vec<Arc<Path>>,
    pub(crate) listed: Vec<Listed>,
    /// That of its project.
    pub(crate) name: Option<String>,
}

/// A request, with its folders listed and its manifests read.
pub(crate) struct Resolved {
    pub files: Vec<InputFile>,
    pub listed: BTreeMap<SourceKey, Listed>,
    pub choices: ImportChoices,
    pub places: Places,
    pub passed_over: Vec<Refusal>,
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
                is_found |= found.is_some();
                *own = found.map_or(Arc::clone(own), Arc::from);
            }
            if is_found {
                self.listed.retain(|known| known.file.identity != each.file.identity);
                self.listed.push(each);
            }
        }
    }

    pub(crate) fn resolve(&self, job: &Job) -> Result<Resolved, OpenError> {
        let (mut files, mut listed, mut places) = (read::discover(&self.inputs, job)?, Vec::new(), Places::new());
        let mut exports = Vec::new();
        for file in files.iter().filter(|file| file.path.ends_with(manifest::NAME)) {
            exports.extend(manifest::listing(file)?.map(|listing| (file.clone(), listing)));
        }
        let folder = |manifest: &InputFile| manifest.path.with_file_name("");
        let folders: std::collections::HashSet<PathBuf> =
            exports.iter().map(|(manifest, _)| folder(manifest)).collect();
        let has_own_sources = files
            .iter()
            .any(|file| file.may_be_source() && !file.path.ancestors().any(|above| folders.contains(above)));
        let mut passed_over = Vec::new();
        for (input, episodes) in self.inputs.iter().filter_map(|input| Some((input, read::episodes(input)?))) {
            let message = format!(
                "it is a LeRobot dataset, whose {} episodes are recordings of their own: open it as a queue, or with --each",
                episodes.len()
            );
            passed_over.push(Refusal {
                file: InputFile::new(input, 1),
                finding: Finding::new(FindingKind::Skipped, message),
                preview: None,
                holds: read::Holds::Unknown,
            });
        }
        for (manifest, listing) in exports {
            // An export that was put into its recording's folder would double every stream.
            if has_own_sources && manifest.depth > 1 {
                files.retain(|file| !file.path.starts_with(folder(&manifest)));
                let finding = Finding::new(FindingKind::Skipped, "passed over, as it is an export");
                passed_over.push(Refusal {
                    file: InputFile::new(&folder(&manifest), 1),
                    finding,
                    preview: None,
                    holds: read::Holds::Unknown,
                });
                continue;
            }
            files.retain(|file| *file != manifest);
            for (each, place) in listing {
                places.insert(Arc::clone(&each.file.identity), place);
                listed.push(each);
            }
        }
        let mut listed: BTreeMap<_, _> =
            listed.into_iter().chain(self.listed.clone()).map(|each| (Arc::clone(&each.file.identity), each)).collect();
        listed.retain(|_, each| !self.removed.contains(&each.file.path));
        if listed.len() > read::MOST_SOURCES {
            return Err(OpenError::Choice(format!(
                "it lists {} sources; the limit is {}",
                listed.len(),
                read::MOST_SOURCES
            )));
        }
        let apart: Vec<_> = listed
            .values()
            .flat_map(|each| each.file.listed_apart().map(move |file| (file, each)))
            .filter(|(file, _)| !self.removed.contains(&file.path))
            .collect();
        let paths: std::collections::HashSet<_> =
            apart.iter().flat_map(|(file, _)| [&file.path, &file.identity]).collect();
        files.retain(|file| {
            !paths.contains(&file.identity) && !paths.contains(&file.path) && !self.removed.contains(&file.path)
        });
        files.extend(apart.iter().map(|(file, _)| file.clone()));
        files.sort_by(|a, b| a.identity.cmp(&b.identity));
        files.dedup_by(|a, b| a.identity == b.identity);

        let mut choices = self.choices.clone();
        choices.stored = apart.iter().map(|(file, each)| (Arc::clone(&file.identity), each.options.clone())).collect();
        for file in files.iter().filter(|file| {
            listed
                .get(file.listed_under.as_ref().unwrap_or(&file.identity))
                .is_none_or(|each| each.options.flags().next().is_none())
        }) {
            let options = self.profile.as_ref().and_then(|profile| profile.import_for(file));
            choices.stored.extend(options.map(|options| (Arc::clone(&file.identity), options)));
        }
        places.extend(self.places.clone());
        Ok(Resolved { files, listed, choices, places, passed_over })
    }
}

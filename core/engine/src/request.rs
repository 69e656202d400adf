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
            let moved = old
                .parent()
                .and_then(|folder| pathdiff::diff_paths(&each.file.path, folder))
                .map(|relative| path.with_file_name(relative));
            let found = if *each.file.path == *old {
                Some(path.to_owned())
            } else {
                moved.filter(|moved| !each.file.path.exists() && moved.is_file())
            };
            if let Some(found) = found {
                each.file.path = found.into();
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
        for (manifest, listing) in exports {
            // An export that was put into its recording's folder would double every stream.
            if has_own_sources && manifest.depth > 1 {
                files.retain(|file| !file.path.starts_with(folder(&manifest)));
                let finding = Finding::new(FindingKind::Skipped, "passed over, as it is an export");
                passed_over.push(Refusal { file: InputFile::new(&folder(&manifest), 1), finding, preview: None });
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
        let paths: std::collections::HashSet<_> = listed.values().map(|each| &each.file.path).collect();
        files.retain(|file| {
            !listed.contains_key(&file.identity) && !paths.contains(&file.path) && !self.removed.contains(&file.path)
        });
        files.extend(listed.values().map(|each| each.file.clone()));
        files.sort_by(|a, b| a.identity.cmp(&b.identity));

        let mut choices = self.choices.clone();
        choices.stored = listed.iter().map(|(key, each)| (Arc::clone(key), each.options.clone())).collect();
        for file in files
            .iter()
            .filter(|file| listed.get(&file.identity).is_none_or(|each| each.options.flags().next().is_none()))
        {
            let options = self.profile.as_ref().and_then(|profile| profile.import_for(file));
            choices.stored.extend(options.map(|options| (Arc::clone(&file.identity), options)));
        }
        places.extend(self.places.clone());
        Ok(Resolved { files, listed, choices, places, passed_over })
    }
}

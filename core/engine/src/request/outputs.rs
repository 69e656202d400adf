//! Exports and datasets among a recording's files. An export is opened by its manifest, unless it was put
//! into the folder of another recording, whose every stream it would double.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use hyperframes_model::{Finding, FindingKind};

use super::Listed;
use crate::export::manifest;
use crate::read::{InputFile, Refusal};
use crate::{OpenError, Place, dataset};

#[derive(Default)]
pub(super) struct Outputs {
    /// The sources of the exports that are opened.
    pub listed: Vec<(Listed, Place)>,
    pub manifests: Vec<InputFile>,
    pub passed_over: Vec<Refusal>,
}

fn folder_of(file: &InputFile) -> PathBuf {
    file.path.with_file_name("")
}

fn is_within(file: &InputFile, folders: &HashSet<PathBuf>) -> bool {
    file.path.ancestors().any(|above| folders.contains(above))
}

/// The folder that `marker` lies in, as a file of the recording.
fn as_folder(marker: &InputFile) -> InputFile {
    InputFile::new(&folder_of(marker), marker.depth - 1)
}

fn pass_over_training_sets(files: &mut Vec<InputFile>) -> Vec<Refusal> {
    let sets: Vec<InputFile> = files.extract_if(.., |file| file.path.ends_with(dataset::DESCRIPTION)).collect();
    let folders: HashSet<PathBuf> = sets.iter().map(folder_of).collect();
    files.retain(|file| {
        file.is_named_by_user || !folders.contains(&folder_of(file)) || !file.name().starts_with("part-")
    });
    sets.iter().map(|set| Refusal::skipped(as_folder(set), "it is a training set")).collect()
}

pub(super) fn why_no_recording(episodes: usize) -> String {
    format!(
        "it is a LeRobot dataset, whose {episodes} episodes are recordings of their own; open it as a queue, give \
         --each, or name one, as in episode_000000"
    )
}

/// Their episodes follow each other, and must not be laid out side by side.
fn pass_over_robot_datasets(files: &mut Vec<InputFile>) -> Vec<Refusal> {
    let descriptions = files.iter().filter(|file| file.depth > 2 && file.path.ends_with("meta/info.json"));
    let roots = descriptions.filter_map(|file| Some(InputFile::new(file.path.parent()?.parent()?, file.depth - 2)));
    let datasets: Vec<_> = roots.filter_map(|root| Some((crate::read::episodes(&root.path)?.len(), root))).collect();
    let folders = datasets.iter().map(|(_, root)| root.path.to_path_buf()).collect();
    files.retain(|file| file.is_named_by_user || !is_within(file, &folders));
    let refusal = |(episodes, root)| Refusal::new(root, Finding::new(FindingKind::Unread, why_no_recording(episodes)));
    datasets.into_iter().map(refusal).collect()
}

/// Takes the outputs' own files out of `files`.
pub(super) fn sort_out(files: &mut Vec<InputFile>) -> Result<Outputs, OpenError> {
    let mut outputs = Outputs { passed_over: pass_over_training_sets(files), ..Outputs::default() };
    outputs.passed_over.extend(pass_over_robot_datasets(files));
    let mut exports = Vec::new();
    for file in files.iter().filter(|file| file.path.ends_with(manifest::NAME)) {
        exports.extend(manifest::listing(file).transpose().map(|listing| (file.clone(), listing)));
    }
    let folders: HashSet<PathBuf> = exports.iter().map(|(manifest, _)| folder_of(manifest)).collect();
    let has_own_sources = files.iter().any(|file| file.may_be_source() && !is_within(file, &folders));
    let is_index = |path: &Path| manifest::INDEX_NAMES.iter().any(|name| path.ends_with(name));
    files.retain(|file| !is_index(&file.path) || !folders.iter().any(|folder| folder.parent() == file.path.parent()));

    let mut dropped = HashSet::new();
    for (manifest, listing) in exports {
        let refusal = match listing {
            _ if has_own_sources && manifest.depth > 1 => Refusal::skipped(as_folder(&manifest), "it is an export"),
            Ok(listing) => {
                outputs.listed.extend(listing);
                outputs.manifests.push(manifest);
                continue;
            }
            Err(error) if manifest.depth == 1 => return Err(error.into()),
            Err(error) => Refusal::new(manifest.clone(), Finding::new(FindingKind::Unreadable, error.cause)),
        };
        dropped.insert(folder_of(&manifest));
        outputs.passed_over.push(refusal);
    }
    let opened: HashSet<_> = outputs.manifests.iter().map(|manifest| &manifest.identity).collect();
    let others: HashSet<PathBuf> = outputs.manifests.iter().flat_map(manifest::other_files).collect();
    files
        .retain(|file| !is_within(file, &dropped) && !opened.contains(&file.identity) && !others.contains(&*file.path));
    Ok(outputs)
}

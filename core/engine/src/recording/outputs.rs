//! Exports and datasets among a recording's files. An export is opened by its manifest, unless it was put
//! into the folder of another recording, whose every stream it would double.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use hyperframes_formats::{Fingerprint, InputFile, SkipReason, SkippedFile, StreamChoices, registry};
use hyperframes_model::{Finding, FindingKind};

use super::Listed;
use crate::recording::{Alignment, OpenError};
use crate::schema::manifest;
use crate::schema::stored::{StoredError, StoredPath};

#[derive(Default)]
pub(super) struct Outputs {
    /// The sources of the exports that are opened.
    pub listed: Vec<(Listed, Alignment)>,
    pub manifests: Vec<InputFile>,
    /// The roles and shifts that their streams were given.
    pub streams: StreamChoices,
    pub passed_over: Vec<SkippedFile>,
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

fn pass_over_training_sets(files: &mut Vec<InputFile>) -> Vec<SkippedFile> {
    let sets: Vec<InputFile> =
        files.extract_if(.., |file| file.path.ends_with(crate::schema::TRAINING_SET_DESCRIPTION)).collect();
    let folders: HashSet<PathBuf> = sets.iter().map(folder_of).collect();
    files.retain(|file| {
        file.is_named_by_user || !folders.contains(&folder_of(file)) || !file.name().starts_with("part-")
    });
    sets.iter().map(|set| SkippedFile::skipped(as_folder(set), "it is a training set")).collect()
}

pub(super) fn why_no_recording(format: &str, episodes: usize) -> String {
    format!(
        "it is a {format} dataset, whose {episodes} episodes are recordings of their own; open it as a queue, give \
         --each, or name one, as in episode_000000"
    )
}

/// The episodes of a dataset follow each other, and must not be laid out side by side.
fn pass_over_robot_datasets(files: &mut Vec<InputFile>) -> Vec<SkippedFile> {
    let mut skipped_files = Vec::new();
    for mark in registry::all().filter_map(hyperframes_formats::Format::dataset_mark).map(Path::new) {
        let levels = mark.components().count();
        let marks = files.iter().filter(|file| file.depth > levels && file.path.ends_with(mark));
        let roots =
            marks.filter_map(|file| Some(InputFile::new(file.path.ancestors().nth(levels)?, file.depth - levels)));
        for root in roots {
            if let Some((format, episodes)) = registry::episodes(&root.path) {
                let reason = why_no_recording(format.name(), episodes.len());
                skipped_files.push(SkippedFile::new(root, Finding::new(FindingKind::Unread, reason)));
            }
        }
    }
    let folders = skipped_files.iter().map(|skipped| skipped.file.path.to_path_buf()).collect();
    files.retain(|file| file.is_named_by_user || !is_within(file, &folders));
    skipped_files
}

fn pass_over_projects(files: &mut Vec<InputFile>) -> Vec<SkippedFile> {
    let projects = files.extract_if(.., |file| !file.is_named_by_user && crate::schema::project::is_one(&file.path));
    let reason = "it is a project; open it by its name for the marks and places in it";
    projects.map(|file| SkippedFile { holds: SkipReason::Project, ..SkippedFile::skipped(file, reason) }).collect()
}

/// Takes the outputs' own files out of `files`.
pub(super) fn extract(files: &mut Vec<InputFile>) -> Result<Outputs, OpenError> {
    let mut outputs = Outputs { passed_over: pass_over_training_sets(files), ..Outputs::default() };
    outputs.passed_over.extend(pass_over_robot_datasets(files));
    outputs.passed_over.extend(pass_over_projects(files));
    let mut exports = Vec::new();
    for file in files.iter().filter(|file| file.path.ends_with(manifest::NAME)) {
        if let Some(listing) = listing(file).transpose() {
            exports.push((file.clone(), listing));
        }
    }
    let folders: HashSet<PathBuf> = exports.iter().map(|(manifest, _)| folder_of(manifest)).collect();
    let has_own_sources = files.iter().any(|file| file.may_be_source() && !is_within(file, &folders));
    let is_index = |path: &Path| manifest::INDEX_NAMES.iter().any(|name| path.ends_with(name));
    files.retain(|file| !is_index(&file.path) || !folders.iter().any(|folder| folder.parent() == file.path.parent()));

    let mut dropped = HashSet::new();
    for (manifest, listing) in exports {
        let skipped = match listing {
            _ if has_own_sources && manifest.depth > 1 => SkippedFile::skipped(as_folder(&manifest), "it is an export"),
            Ok(listing) => {
                outputs.listed.extend(listing);
                outputs.streams = stream_choices(&manifest).over(outputs.streams);
                outputs.manifests.push(manifest);
                continue;
            }
            Err(error) if manifest.depth == 1 => return Err(error.into()),
            Err(error) => SkippedFile::new(manifest.clone(), Finding::new(FindingKind::Unreadable, error.cause)),
        };
        dropped.insert(folder_of(&manifest));
        outputs.passed_over.push(skipped);
    }
    let opened: HashSet<_> = outputs.manifests.iter().map(|manifest| &manifest.identity).collect();
    let others: HashSet<PathBuf> = outputs.manifests.iter().flat_map(other_files).collect();
    files
        .retain(|file| !is_within(file, &dropped) && !opened.contains(&file.identity) && !others.contains(&*file.path));
    Ok(outputs)
}

fn stream_choices(file: &InputFile) -> StreamChoices {
    let sources = manifest::read(&file.path).ok().flatten().into_iter().flat_map(|manifest| manifest.sources);
    let folder = file.within_recording(0).with_file_name("");
    let mut choices = StreamChoices::default();
    for stream in sources.flat_map(|source| source.streams) {
        let id = folder.join(&stream.id).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        choices.roles.extend(stream.role.map(|role| (id.clone(), role)));
        choices.shifts.extend(stream.shift_ns.map(|shift| (id, shift)));
    }
    choices
}

/// The files that a manifest has written besides its sources.
fn other_files(file: &InputFile) -> Vec<PathBuf> {
    let others = manifest::read(&file.path).ok().flatten().into_iter().flat_map(|manifest| manifest.other_files);
    others.map(|other| file.path.with_file_name(other.file.path())).collect()
}

/// The sources that a manifest lists, and their places; `None` if it is another program's.
fn listing(file: &InputFile) -> Result<Option<Vec<(Listed, Alignment)>>, StoredError> {
    let listed = |source: manifest::Source| {
        let (name, times) = (source.file.path(), source.times_file.as_ref().map(StoredPath::path));
        if let Some(name) = [&name]
            .into_iter()
            .chain(&times)
            .find(|name| !name.components().all(|part| matches!(part, Component::Normal(_))))
        {
            return Err(StoredError::new(
                &file.path,
                format!("it lists {}, which is outside its folder", name.display()),
            ));
        }
        let mut own = InputFile::listed(&file.path.with_file_name(&name), file.depth - 1 + name.components().count());
        own.parts.extend(times.map(|times| file.path.with_file_name(times).into()));
        let place = Alignment { drift_ppb: source.drift_ppm.0, ..Alignment::at(source.start_ns, source.placed) };
        let fingerprint = source.content;
        let other_content = Fingerprint::default();
        Ok((Listed { file: own, fingerprint, other_content, options: source.import.0 }, place))
    };
    manifest::read(&hyperframes_formats::real_path(&file.path).map_err(|error| StoredError::io(&file.path, &error))?)?
        .map(|manifest| manifest.sources.into_iter().map(listed).collect())
        .transpose()
}

/// The paths in a folder; none if it cannot be listed.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether a folder holds several exported segments, and no other recording.
pub fn is_folder_of_segments(folder: &Path) -> bool {
    let is_segment =
        |path: &PathBuf| manifest::read(&path.join(manifest::NAME)).is_ok_and(|manifest| manifest.is_some());
    let is_recording = |path: &PathBuf| {
        !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            && (path.is_dir() || InputFile::new(path, 1).is_surely_source())
    };
    let recordings = || entries(folder).filter(is_recording);
    recordings().all(|path| is_segment(&path)) && recordings().count() > 1
}

/// Whether segments were exported into a folder, which holds no recording's files itself.
pub(crate) fn is_export_root(folder: &Path) -> bool {
    manifest::has_index(folder)
        && entries(folder).all(|path| !InputFile::new(&path, 1).is_surely_source())
        && entries(folder).filter(|path| path.is_dir()).all(|path| path.join(manifest::NAME).exists())
}

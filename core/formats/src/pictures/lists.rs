//! Pairs the times of a list with the files of a folder.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_model::{Finding, FindingKind, Time};

use super::{Timed, in_folder, number_of, stem, video};
use crate::table::{RowFiles, Table};
use crate::{Input, ReadError, Sink, SourceStream, Store, folder_of, within};

/// Lists of times alone, for the pictures beside them.
const LIST_NAMES: &[&str] = &["timestamps", "times"];

pub(crate) fn mismatch(what: &str, files: usize, rows: usize, paired: usize) -> Option<Finding> {
    let message = format!("Its list has {rows} times and its folder {files} {what}; {paired} are paired");
    (files != paired || rows != paired)
        .then(|| Finding::new(FindingKind::CountMismatch, message).counting(files.max(rows) - paired))
}

/// The files of a folder with the times of a list that does not name them. A blank line stands for a lost time.
pub(crate) fn paired(list: &SourceStream, table: &Table, files: &[PathBuf]) -> Timed {
    let numbers: Option<Vec<usize>> = files.iter().map(|path| number_of(path)).collect();
    let first_line =
        if table.preview.names.iter().all(String::is_empty) { 1 } else { table.lines.iter().min().unwrap_or(1) };
    let Some(numbers) = numbers
        .filter(|numbers| numbers.len() != list.timing.len() && numbers.first().is_some_and(|&first| first <= 1))
    else {
        return list.times().zip(files.iter().cloned()).collect();
    };
    // Numbers count from 1 only if they reach the last line that way.
    let last_line = table.lines.iter().max().unwrap_or(0);
    let base = usize::from(numbers[0] == 1 && numbers.last() == Some(&(last_line + 1 - first_line)));
    let file = |line: usize| Some(files[numbers.binary_search(&(line.checked_sub(first_line)? + base)).ok()?].clone());
    list.times().zip(table.lines.iter()).filter_map(|(time, line)| Some((time, file(line)?))).collect()
}

/// The pictures that a list names and that are there, and the folders that they lie in.
fn named(list: &SourceStream, table: &Table, path: &Path) -> Option<(Timed, BTreeSet<PathBuf>)> {
    let folder = folder_of(path);
    let has_some = |base: &PathBuf| {
        table
            .pictures
            .iter()
            .step_by(table.pictures.len() / 50 + 1)
            .any(|name| within(base, name).is_some_and(|path| path.is_file()))
    };
    let base = [folder.to_owned(), folder.join(stem(path)), folder.join("data"), folder.join("images")]
        .into_iter()
        .find(has_some)?;
    let found = |(time, name): (Time, &String)| Some((time, within(&base, name).filter(|path| path.is_file())?));
    let pictures: Vec<_> = list.times().zip(&table.pictures).filter_map(found).collect();
    let folders = pictures.iter().map(|(_, path)| folder_of(path).to_owned()).collect();
    Some((pictures, folders))
}

/// Makes a video of a table that lists pictures. Any other table stays as it is.
pub(super) fn of_list(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    let (path, list) = (&*input.file.path, sink.streams[0].clone());
    let is_list = |table: &Arc<Table>| table.labels.is_empty() && list.store.native::<RowFiles>().is_some();
    let Some(table) = sink.table.clone().filter(is_list) else { return Ok(()) };
    let mut videos = Vec::new();
    let mut add = |pictures: Timed, files: usize, name: Option<String>| {
        let distinct = pictures.iter().map(|(_, path)| path).collect::<HashSet<_>>().len();
        let finding = mismatch("pictures", files + pictures.len() - distinct, list.timing.len(), pictures.len());
        let mut stream = video(pictures)?;
        stream.findings.extend(list.other_findings().chain(finding));
        videos.push(SourceStream { name, ..stream });
        Ok::<_, ReadError>(())
    };
    if let Some((pictures, folders)) = named(&list, &table, path) {
        let files = folders.iter().filter_map(|folder| in_folder(folder).ok()).map(|paths| paths.len()).sum();
        add(pictures, files, None)?;
        sink.also_read.extend(folders);
    } else if !table.pictures.is_empty() {
        let is_outside = table.pictures.iter().any(|name| within(Path::new(""), name).is_none());
        let cause = if is_outside { "lie outside its folder, and are not read" } else { "are not beside it" };
        sink.note(FindingKind::CountMismatch, format!("the {} pictures that it lists {cause}", table.pictures.len()));
    } else if table.channels.is_empty() && LIST_NAMES.contains(&&*stem(path).to_lowercase()) {
        let below = folder_of(path).read_dir()?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
        let folders: BTreeSet<PathBuf> = below.chain([folder_of(path).to_owned()]).collect();
        let is_its =
            |files: &Vec<PathBuf>| files.len() * 2 >= list.timing.len() && files.len() <= 2 * list.timing.len();
        let found: Vec<_> =
            folders.into_iter().filter_map(|folder| Some((in_folder(&folder).ok().filter(is_its)?, folder))).collect();
        for (files, folder) in &found {
            add(paired(&list, &table, files), files.len(), (found.len() > 1).then(|| stem(folder)))?;
            sink.also_read.push(folder.clone());
        }
    }
    if !videos.is_empty() {
        if !table.channels.is_empty() {
            videos.push(SourceStream { store: Store::Memory, ..list.named("values") });
        }
        sink.streams = videos;
    }
    Ok(())
}

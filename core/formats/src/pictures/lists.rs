//! Pairs the times of a list with the files of a folder.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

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

/// The video of `pictures`. Their folders hold `files` that might be the list's.
fn video_of(list: &SourceStream, pictures: Timed, files: usize) -> Result<SourceStream, ReadError> {
    let distinct = pictures.iter().map(|(_, path)| path).collect::<HashSet<_>>().len();
    let finding = mismatch("pictures", files + pictures.len() - distinct, list.timing.len(), pictures.len());
    let mut stream = video(pictures)?;
    stream.findings.extend(list.other_findings().chain(finding));
    Ok(SourceStream { key: list.key.clone(), ..stream })
}

/// The videos that a list of times alone makes of the folders beside it.
fn of_times(list: &SourceStream, table: &Table, path: &Path, sink: &mut Sink) -> Result<Vec<SourceStream>, ReadError> {
    let below = folder_of(path).read_dir()?.flatten().map(|entry| entry.path()).filter(|path| path.is_dir());
    let folders: BTreeSet<PathBuf> = below.chain([folder_of(path).to_owned()]).collect();
    let is_its = |files: &Vec<PathBuf>| files.len() * 2 >= list.timing.len() && files.len() <= 2 * list.timing.len();
    let found: Vec<_> =
        folders.into_iter().filter_map(|folder| Some((in_folder(&folder).ok().filter(is_its)?, folder))).collect();
    let mut videos = Vec::new();
    for (files, folder) in &found {
        let name = (found.len() > 1).then(|| stem(folder));
        videos.push(SourceStream { name, ..video_of(list, paired(list, table, files), files.len())? });
        sink.also_read.push(folder.clone());
    }
    Ok(videos)
}

/// Makes a video of each key of a table that lists pictures. Any other table stays as it is.
pub(super) fn of_list(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    fn table_of(list: &SourceStream) -> Option<&Table> {
        list.content.table().filter(|table| table.labels.is_empty() && list.store.native::<RowFiles>().is_some())
    }
    let (path, lists) = (&*input.file.path, std::mem::take(&mut sink.streams));
    let all_named: Vec<_> = lists.iter().map(|list| named(list, table_of(list)?, path)).collect();
    // Several cameras may share a folder.
    let listed: HashSet<&PathBuf> =
        all_named.iter().flatten().flat_map(|(pictures, _)| pictures).map(|(_, path)| path).collect();
    for (list, named) in lists.iter().zip(&all_named) {
        let table = table_of(list);
        let mut videos = Vec::new();
        if let Some((pictures, folders)) = named {
            let own: HashSet<&PathBuf> = pictures.iter().map(|(_, path)| path).collect();
            let files = folders.iter().filter_map(|folder| in_folder(folder).ok()).flatten();
            let files = files.filter(|file| own.contains(file) || !listed.contains(file)).count();
            videos.push(video_of(list, pictures.clone(), files)?);
            sink.also_read.extend(folders.iter().cloned());
        } else if let Some(names) = table.map(|table| &table.pictures).filter(|names| !names.is_empty()) {
            let is_outside = names.iter().any(|name| within(Path::new(""), name).is_none());
            let cause = if is_outside { "lie outside its folder, and are not read" } else { "are not beside it" };
            sink.note(FindingKind::CountMismatch, format!("the {} pictures that it lists {cause}", names.len()));
        } else if let Some(table) = table.filter(|table| table.channels.is_empty() && lists.len() == 1)
            && LIST_NAMES.contains(&&*stem(path).to_lowercase())
        {
            videos = of_times(list, table, path, sink)?;
        }
        if videos.is_empty() {
            sink.streams.push(list.clone());
            continue;
        }
        sink.streams.extend(videos);
        if table.is_some_and(|table| !table.channels.is_empty()) {
            sink.streams.push(SourceStream { store: Store::Memory, ..list.clone().named("values") });
        }
    }
    Ok(())
}

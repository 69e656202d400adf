//! KITTI's GPS and inertial unit: `oxts/timestamps.txt`, and in `oxts/data` a file of 30 numbers for each line.

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::pictures::{self, lists};
use crate::table::{Schedule, TableBuilder};
use crate::{Format, Input, ReadError, Sink, folder_of, registry};

const NAMES: &str = "lat lon alt roll pitch yaw vn ve vf vl vu ax ay az af al au wx wy wz wf wl wu pos_accuracy vel_accuracy navstat numsats posmode velmode orimode";
const MAX_SAMPLE_BYTES: u64 = 4096;

pub(crate) struct Oxts;

impl Format for Oxts {
    fn name(&self) -> &'static str {
        "OXTS"
    }

    fn probe(&self, path: &Path, _: &[String]) -> bool {
        is_list(path)
    }

    fn read(&self, input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
        read(input, sink)
    }

    fn frames_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).filter(|path| is_sample(path)).collect()
    }

    /// The list of times stands for the samples.
    fn collapse_frames(&self, files: &mut Vec<(PathBuf, usize)>) {
        files.retain(|(path, _)| !is_sample(path));
    }
}

fn is_list(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "timestamps.txt")
        && folder_of(path).join("data").is_dir()
        && dunce::canonicalize(folder_of(path)).is_ok_and(|folder| folder.ends_with("oxts"))
}

fn is_sample(path: &Path) -> bool {
    let folder = folder_of(path);
    folder.ends_with("data") && path.extension().is_some_and(|extension| extension == "txt") && {
        let list = folder.with_file_name("timestamps.txt");
        list.is_file() && is_list(&list)
    }
}

fn read(input: &Input<'_>, sink: &mut Sink) -> Result<(), ReadError> {
    registry::TABLE.read(input, sink)?;
    let folder = folder_of(&input.file.path).join("data");
    let list = &sink.streams[0];
    let Some(table) = list.content.table() else { return Ok(()) };
    let is_numbered = |path: &PathBuf| path.is_file() && pictures::number_of(path).is_some();
    let mut files: Vec<PathBuf> = folder.read_dir()?.flatten().map(|entry| entry.path()).filter(is_numbered).collect();
    files.sort_by_cached_key(|path| pictures::number_of(path));
    let mut rows = TableBuilder::default();
    for (time, path) in lists::paired(list, table, &files) {
        let mut text = String::new();
        std::fs::File::open(path).and_then(|file| file.take(MAX_SAMPLE_BYTES).read_to_string(&mut text)).ok();
        let values: Vec<f64> = text.split_whitespace().map_while(|word| word.parse().ok()).collect();
        if values.len() == NAMES.split(' ').count() {
            rows.begin_row(time, 0);
            NAMES.split(' ').zip(values).for_each(|(name, value)| rows.set(name, value));
        }
    }
    let finding = lists::mismatch("samples", files.len(), list.timing.len(), rows.times().len());
    let stream = rows.finish("KITTI OXTS", Schedule::Measured);
    let mut stream = stream
        .ok_or_else(|| ReadError::Unfit("no file in its data folder has the 30 numbers of a sample".to_owned()))?;
    stream.findings.extend(list.other_findings().chain(finding));
    sink.streams = vec![stream];
    sink.also_read.push(folder);
    Ok(())
}

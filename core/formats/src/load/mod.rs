//! Reads all files of a recording, each with the reader for its kind.

pub(crate) mod archive;
pub(crate) mod discover;
pub(crate) mod own_output;
pub(crate) mod packed;
mod signature;
pub(crate) mod skipped;
pub(crate) mod triage;

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::Delta;
use parking_lot::Mutex;
use rayon::prelude::*;

use crate::job::catch_panic;
use crate::table::{Table, TableError};
use crate::{
    Cancelled, FileKind, Fingerprint, Format, ImportChoices, ImportOptions, Input, InputFile, Job, ReadError, Sink,
    SkippedFile, Source, State, folder_of, join, live, registry,
};

#[derive(Clone, Debug, Default)]
pub struct Loaded {
    pub sources: Vec<Arc<Source>>,
    pub skipped_files: Vec<SkippedFile>,
    /// The media files among the sources as they were before joining, so that a reload need not read them again.
    /// Tables are not kept, as they would take their memory twice.
    unjoined: Vec<Arc<Source>>,
}

impl Loaded {
    /// Of sources that have been read elsewhere. Those that belong together are joined.
    pub(crate) fn of(sources: Vec<Arc<Source>>, skipped_files: Vec<SkippedFile>, choices: &ImportChoices) -> Self {
        Self { sources: join::all(sources, choices, &[]), skipped_files, unjoined: Vec::new() }
    }
}

/// Reads `files` on all cores. Sources in `known` that have not changed are kept.
pub fn load(
    files: Vec<InputFile>,
    choices: &ImportChoices,
    known: &Loaded,
    fills_cache: bool,
    job: &Job,
) -> Result<Loaded, Cancelled> {
    let (files, others): (Vec<_>, Vec<_>) = files
        .into_iter()
        .partition(|file| file.is_named_by_user || file.kind() != FileKind::Other || choices.has_reader_for(file));
    let files = join::series_before_reading(files, choices);
    let tables =
        files.iter().filter(|file| matches!(file.kind(), FileKind::Table | FileKind::Text | FileKind::Other)).count();
    let overall = LoadProgress::new(&files, job);
    let read = |index: usize, other_length: Option<Delta>| {
        let (file, progress) = (&files[index], |fraction| overall.report(index, fraction));
        let options = choices.for_file(file, tables == 1);
        let is_same = |source: &&Arc<Source>| source.file == *file && source.options == options && source.is_current();
        let result = match known.sources.iter().chain(&known.unjoined).find(is_same).filter(|_| other_length.is_none())
        {
            Some(source) => Ok(Arc::clone(source)),
            None => catch_panic(|| {
                let folder = folder_of(&file.path);
                read_source(&Input { file, folder, options: &options, progress: &progress, fills_cache, other_length })
            })
            .unwrap_or_else(|fault| Err(ReadError::Unfit(fault.to_string())))
            .map(Arc::new),
        };
        progress(1.0);
        result
    };
    let mut results: Vec<_> = (0..files.len()).into_par_iter().map(|index| read(index, None)).collect();

    // A bare number's unit is judged by the length of the sources whose units are known.
    let is_unsure = |source: &Source| source.table().is_some_and(Table::has_guessed_unit);
    let other_length =
        results.iter().flatten().filter(|source| !is_unsure(source)).map(|source| source.span().length()).max();
    results.par_iter_mut().enumerate().for_each(|(index, result)| {
        if result
            .as_ref()
            .is_ok_and(|source| source.table().is_some_and(|table| table.prefers_another_unit(other_length)))
        {
            *result = read(index, other_length);
        }
    });
    for (index, file) in files.iter().enumerate() {
        if matches!(results[index], Err(ReadError::Table(TableError::NoTime { .. })))
            && let Some(source) = join::read_beside_video(file, results.iter().flatten(), choices, job)
        {
            results[index] = Ok(source);
        }
    }
    job.unless_cancelled()?;

    // A folder whose pictures have a list is part of that list's source.
    let taken: HashSet<_> =
        results.iter().flatten().flat_map(|source| &source.read_from[1..]).map(|state| state.path.clone()).collect();
    let is_taken = |file: &InputFile| archive::real_path(&file.path).is_ok_and(|path| taken.contains(&path));
    // Segment times count from a source's first file. If that is unreadable, its later files are dropped too, or every
    // segment would point at the wrong footage.
    let failed: HashSet<_> = files
        .iter()
        .zip(&results)
        .filter(|(_, result)| result.is_err())
        .map(|(file, _)| Arc::clone(&file.identity))
        .collect();
    let (mut sources, mut skipped_files) = (Vec::new(), Vec::new());
    for (file, result) in files.into_iter().zip(results) {
        match result {
            _ if !file.is_named_by_user && !taken.is_empty() && is_taken(&file) => {}
            Ok(_) if file.listed_under.as_ref().is_some_and(|first| failed.contains(first)) => {}
            Ok(source) => sources.push(source),
            Err(error) => {
                tracing::info!("{} gives no streams: {error}", file.path.display());
                skipped_files.push(SkippedFile::of_error(file, &error));
            }
        }
    }
    skipped_files.extend(SkippedFile::of_others(others.into_iter().filter(|file| !live::is_log(&file.path)).collect()));
    let unjoined = sources.iter().filter(|source| source.container_start.is_some()).cloned().collect();
    Ok(Loaded { sources: join::all(sources, choices, &known.sources), skipped_files, unjoined })
}

/// Reads one written file as its manifest will have it read. `Err` says why it cannot be.
pub fn read_back(path: &Path, options: &ImportOptions) -> Result<Arc<Source>, String> {
    let file = InputFile::listed(path, 1);
    let mut choices = ImportChoices::default();
    choices.set_exactly(path, options.clone());
    let options = &choices.for_file(&file, true);
    let folder = folder_of(path);
    let input = Input { file: &file, folder, options, progress: &|_| true, fills_cache: false, other_length: None };
    read_source(&input).map(Arc::new).map_err(|error| error.to_string())
}

/// `Err` if there is nothing to read, or if a reader would take the file for something that it is not.
fn check_readable(given: &InputFile, real: &InputFile, kind: FileKind, is_forced: bool) -> Result<(), ReadError> {
    if kind != FileKind::Episode {
        let metadata = real.path.metadata()?;
        if !metadata.is_file() && kind != FileKind::Folder {
            return Err(std::io::Error::other("it is not a file").into());
        }
        if metadata.is_file() && metadata.len() == 0 && real.parts.is_empty() {
            return Err(ReadError::Empty);
        }
    }
    if let Some(output) = own_output::kind_of(&real.path).filter(|_| !given.is_named_by_user) {
        return Err(ReadError::NoData(format!("it is {output} that Hyperframes wrote")));
    }
    match kind {
        FileKind::Other | FileKind::Text if !is_forced => skipped::unsupported(given).map_or(Ok(()), Err),
        _ => Ok(()),
    }
}

/// Reads a file by the format that is chosen for it, or else that claims it, or else that its content shows.
fn read_by_format(input: &Input<'_>, sink: &mut Sink) -> Result<&'static dyn Format, ReadError> {
    let mut read = |format: &'static dyn Format| format.read(input, sink).map(|()| format);
    if let Some(chosen) = input.options.reader.and_then(|reader| registry::named(reader.name())) {
        return read(chosen);
    }
    match registry::claim(input.file) {
        Some((_, FileKind::Table | FileKind::Text)) => read(registry::probe(&input.file.path)),
        Some((format, _)) => read(format),
        None => match read(registry::probe(&input.file.path)) {
            Err(ReadError::Table(TableError::NoTable)) => read(registry::MEDIA),
            outcome => outcome,
        },
    }
}

/// A reader that has found no rows may have said why.
fn check_streams(sink: &Sink) -> Result<(), ReadError> {
    if !sink.streams.is_empty() {
        return Ok(());
    }
    let worst = sink.findings.iter().max_by_key(|finding| finding.kind.severity());
    let cause = worst.map(|finding| format!(": {}", finding.message)).unwrap_or_default();
    Err(ReadError::Unfit(format!("it holds no whole record{cause}")))
}

/// The file of `given` may lie in an archive.
pub(crate) fn read_source(given: &Input<'_>) -> Result<Source, ReadError> {
    let file = given.file;
    let stored = file.paths().map(|path| archive::real_path(path)).collect::<std::io::Result<Vec<_>>>()?;
    if packed::is_packed(&stored[0]) && !file.is_named_by_user && packed::without_packing(&stored[0]).exists() {
        return Err(ReadError::NoData("it lies beside its unpacked self".to_owned()));
    }
    let readable = stored.iter().map(|path| Ok(packed::unpacked(path, given.progress)?.into()));
    let mut parts = readable.collect::<Result<Vec<Arc<Path>>, ReadError>>()?;
    let real = InputFile { path: parts.remove(0), parts, ..file.clone() };
    let input = Input { file: &real, folder: folder_of(&stored[0]), ..*given };
    let kind = real.kind();
    let is_forced = input.options.reader.is_some();
    let mut read_from: Vec<State> = stored.iter().map(|path| State::of(path)).collect();

    let mut sink = Sink::default();
    let mut format = registry::TABLE;
    let mut outcome = check_readable(file, &real, kind, is_forced);
    let logs = live::ArrivalLog::beside(&stored)?;
    let read = |input: &Input<'_>, sink: &mut Sink| read_by_format(input, sink).map(|reader| format = reader);
    outcome = outcome.and_then(|()| live::read_stamped(&input, &mut sink, &logs, read));
    outcome = outcome.and_then(|()| check_streams(&sink));
    for other in registry::all().filter(|other| !is_forced || other.name() == format.name()) {
        outcome = other.amend(&input, &mut sink, outcome);
    }
    outcome?;
    tracing::info!("{} is read as {}, with {} streams", file.path.display(), format.name(), sink.streams.len());
    sink.findings.extend(file.paths().zip(real.paths()).find_map(|(given, real)| archive::damage(given, real)));

    let also_read = std::mem::take(&mut sink.also_read);
    let fingerprint = Fingerprint::of(if kind == FileKind::Episode { &also_read[0] } else { &stored[0] })?;
    let all_files: Vec<&Path> = stored.iter().chain(&also_read).map(|path| &**path).collect();
    // A folder's own fingerprint has only the names and sizes of its pictures.
    let other_content = Fingerprint::of_all(&all_files[usize::from(kind != FileKind::Folder)..]);
    read_from.extend(also_read.iter().map(|path| State::of(path)));
    read_from.extend(logs.iter().map(|log| State::of(log.path())));
    Ok(Source { fingerprint, other_content, read_from, ..Source::new(file, format.name(), input.options, sink) })
}

/// Adds up the progress of all files, each weighted by its size.
struct LoadProgress<'a> {
    job: &'a Job,
    weights: Vec<f64>,
    /// For each file, and in all.
    shares: Mutex<(Vec<f64>, f64)>,
}

impl<'a> LoadProgress<'a> {
    fn new(files: &[InputFile], job: &'a Job) -> Self {
        let sizes: Vec<f64> =
            files.iter().map(|file| file.path.metadata().map_or(0, |metadata| metadata.len()) as f64).collect();
        let total = sizes.iter().sum::<f64>().max(1.0);
        Self {
            job,
            weights: sizes.iter().map(|size| size / total).collect(),
            shares: Mutex::new((vec![0.0; files.len()], 0.0)),
        }
    }

    fn report(&self, file: usize, share: f64) -> bool {
        let (shares, total) = &mut *self.shares.lock();
        *total += self.weights[file] * (share - std::mem::replace(&mut shares[file], share));
        self.job.report_progress(*total)
    }
}

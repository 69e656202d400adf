//! Reads all files of a recording, each with the reader for its kind.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use hyperframes_model::Delta;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::file::FileKind;
use super::source::State;
use super::table::{Table, TableError};
use super::{
    Advance, Fingerprint, ImportChoices, ImportOptions, Input, InputFile, ReadError, Reading, Refusal, Source, archive,
    device, join, media, own_output, refusal,
};
use crate::job::catch_fault;
use crate::{Job, OpenError};

#[derive(Clone, Debug, Default)]
pub(crate) struct Loaded {
    pub sources: Vec<Arc<Source>>,
    pub refusals: Vec<Refusal>,
    /// The media files among the sources as they were before joining. Tables would take their memory twice.
    unjoined: Vec<Arc<Source>>,
}

/// Reads `files` on all cores. Sources in `known` that have not changed are kept.
pub(crate) fn load(
    files: Vec<InputFile>,
    choices: &ImportChoices,
    known: &Loaded,
    fills_cache: bool,
    job: &Job,
) -> Result<Loaded, OpenError> {
    let (files, others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|file| file.is_named_by_user || file.kind() != FileKind::Other);
    let files = join::bags(files, choices);
    let tables =
        files.iter().filter(|file| matches!(file.kind(), FileKind::Table | FileKind::Text | FileKind::Other)).count();
    let progress = Progress::new(&files, job);
    let read = |index: usize, other_length: Option<Delta>| {
        let (file, advance) = (&files[index], |share| progress.advance(index, share));
        let options = choices.for_file(file, tables == 1);
        let is_same = |source: &&Arc<Source>| source.file == *file && source.options == options && source.is_current();
        let result = match known.sources.iter().chain(&known.unjoined).find(is_same).filter(|_| other_length.is_none())
        {
            Some(source) => Ok(Arc::clone(source)),
            None => catch_fault(|| read_source(file, options, other_length, fills_cache, &advance))
                .unwrap_or_else(|fault| Err(ReadError::Unfit(fault.to_owned())))
                .map(Arc::new),
        };
        advance(1.0);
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
    if job.is_cancelled() {
        return Err(OpenError::Cancelled);
    }

    // A folder whose pictures have a list is part of that list's source.
    let taken: HashSet<_> =
        results.iter().flatten().flat_map(|source| &source.read_from[1..]).map(|state| state.path.clone()).collect();
    let is_taken = |file: &InputFile| archive::real_path(&file.path).is_ok_and(|path| taken.contains(&path));
    // Marks count from a source's first file. Without that, its other files would slide under them.
    let headless: HashSet<_> = files
        .iter()
        .zip(&results)
        .filter(|(_, result)| result.is_err())
        .map(|(file, _)| Arc::clone(&file.identity))
        .collect();
    let (mut sources, mut refusals) = (Vec::new(), Vec::new());
    for (file, result) in files.into_iter().zip(results) {
        match result {
            _ if !file.is_named_by_user && !taken.is_empty() && is_taken(&file) => {}
            Ok(_) if file.listed_under.as_ref().is_some_and(|first| headless.contains(first)) => {}
            Ok(source) => sources.push(source),
            Err(error) => refusals.push(Refusal::of_error(file, &error)),
        }
    }
    refusals.extend(Refusal::of_others(others));
    let unjoined = sources.iter().filter(|source| source.container_start.is_some()).cloned().collect();
    Ok(Loaded { sources: join::all(sources, choices, &known.sources), refusals, unjoined })
}

fn read_source(
    file: &InputFile,
    options: ImportOptions,
    other_length: Option<Delta>,
    fills_cache: bool,
    advance: Advance<'_>,
) -> Result<Source, ReadError> {
    let parts = file.parts.iter().map(|part| Ok(archive::real_path(part)?.into())).collect::<std::io::Result<_>>()?;
    let real = InputFile { path: archive::real_path(&file.path)?.into(), parts, ..file.clone() };
    let (input, kind) = (Input { file: &real, options: &options, advance, fills_cache }, real.kind());
    let mut read_from: Vec<State> = real.paths().map(|path| State::of(path)).collect();
    if kind != FileKind::Episode {
        let metadata = real.path.metadata()?;
        if !metadata.is_file() && kind != FileKind::Pictures {
            return Err(std::io::Error::other("it is not a file").into());
        }
        if metadata.is_file() && metadata.len() == 0 && real.parts.is_empty() {
            return Err(device::phone::excuse(&real, ReadError::Empty));
        }
    }
    if let Some(output) = own_output::kind_of(&real.path).filter(|_| !file.is_named_by_user) {
        return Err(ReadError::NoData(format!("it is {output} that Hyperframes wrote")));
    }
    // FFmpeg and the table reader would each take some of these for something else.
    if let Some(error) = matches!(kind, FileKind::Other | FileKind::Text).then(|| refusal::unsupported(file)).flatten()
    {
        return Err(error);
    }
    let as_table = || device::table(&input, other_length);
    let reading = match kind {
        FileKind::Media => media::read(&input),
        FileKind::Table | FileKind::Text => as_table(),
        FileKind::Device => device::read(&input),
        FileKind::Pictures => device::pictures::read_folder(&input),
        FileKind::Episode => device::lerobot::read(&input),
        FileKind::Other => match as_table() {
            Err(ReadError::Table(TableError::NoTable)) => media::read(&input),
            table => table,
        },
    };
    let mut reading = device::phone::place(&real, reading.map_err(|error| device::phone::excuse(&real, error))?);
    reading.findings.extend(archive::damage(&file.path, &real.path));
    let Reading { clock, streams, findings, unread, stamps, table, container_start, also_read } = reading;
    let hashed = if kind == FileKind::Episode { &also_read[0] } else { &*real.path };
    let fingerprint = Fingerprint::of(hashed)?;
    let others: Vec<&Path> =
        read_from.iter().map(|state| &*state.path).chain(also_read.iter().map(|path| &**path)).collect();
    // A folder's own fingerprint has only the names and sizes of its pictures.
    let other_content = Fingerprint::of_all(&others[usize::from(kind != FileKind::Pictures)..]);
    read_from.extend(also_read.iter().map(|path| State::of(path)));
    let (file, later_starts) = (file.clone(), Vec::new());
    Ok(Source {
        file,
        clock,
        streams,
        findings,
        unread,
        stamps,
        fingerprint,
        other_content,
        later_starts,
        table,
        container_start,
        options,
        read_from,
    })
}

/// The share of all bytes that has been read.
struct Progress<'a> {
    job: &'a Job,
    weights: Vec<f64>,
    /// For each file, and in all.
    shares: Mutex<(Vec<f64>, f64)>,
}

impl<'a> Progress<'a> {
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

    fn advance(&self, file: usize, share: f64) -> bool {
        let (shares, total) = &mut *self.shares.lock();
        *total += self.weights[file] * (share - std::mem::replace(&mut shares[file], share));
        self.job.advance(*total)
    }
}

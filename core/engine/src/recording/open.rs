//! Opens the files of a request as a recording, or says why nothing can be opened.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hyperframes_formats::{InputFile, Job, LoadError, Loaded, Source};
use hyperframes_model::FindingKind;

use super::{NameError, Recording, Request, Resolved, alignment, outputs};

const MAX_STREAMS: usize = 2000;

/// Why nothing could be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error("{}: {}", .0.display(), outputs::why_no_recording(.1, *.2))]
    Dataset(PathBuf, &'static str, usize),
    #[error("{}: it has {} media files and tables; the limit is {}", .0.display(), .1, hyperframes_formats::MAX_SOURCES)]
    TooManySources(PathBuf, usize),
    /// With what each file lacks.
    #[error("{}", .0.join("\n"))]
    NothingReadable(Vec<String>),
    #[error("the recording has {0} streams; the limit is {MAX_STREAMS}")]
    TooManyStreams(usize),
    #[error(transparent)]
    Name(#[from] NameError),
    #[error(transparent)]
    Stored(#[from] crate::schema::stored::StoredError),
}

impl Recording {
    /// Opens files and folders as one recording. It fails if an input is absent or none can be read.
    pub fn open(request: Request, job: &Job) -> Result<Self, OpenError> {
        let recording = Self::load(request, &Self::default(), job)?;
        recording.choices.check_names(&recording.files().cloned().collect::<Vec<_>>())?;
        let recording = recording.unless_empty()?;
        let is_typed = |name: &String| recording.request.choices.streams.derived.iter().any(|(own, _)| own == name);
        if let Some((name, cause)) = recording.underived.iter().find(|(name, _)| is_typed(name)) {
            return Err(NameError(format!("{}: {name} cannot be derived, {cause}", recording.name)).into());
        }
        // A project or a profile may name a stream that has gone, which is a note.
        match recording.unknown_names.iter().find(|name| recording.request.is_typed(name)) {
            Some(name) => Err(recording.no_such_stream(name, None).into()),
            None => Ok(recording),
        }
    }

    pub(crate) fn unless_empty(self) -> Result<Self, OpenError> {
        if self.origins.is_empty() { Err(OpenError::NothingReadable(self.reasons_for_nothing())) } else { Ok(self) }
    }

    /// Sources of `known` that have not changed are not read again.
    pub(crate) fn load(request: Request, known: &Self, job: &Job) -> Result<Self, OpenError> {
        let joined = Self::load_as_asked(request, known, job)?;
        let missing = |recording: &Self| {
            recording.findings.iter().filter(|each| each.finding.kind == FindingKind::MissingStream).count()
        };
        let is_joined_by_guess = |source: &Arc<Source>| {
            !source.file.parts.is_empty()
                && source.file.listed_under.is_none()
                && joined.choices.is_joined(&source.file).is_none()
        };
        if missing(&joined) == 0 || !joined.sources().iter().any(is_joined_by_guess) {
            return Ok(joined);
        }
        // The profile may require the files as streams of their own.
        let mut request = joined.request.clone();
        request.choices.set_joined(None, false);
        let apart = Self::load_as_asked(request, &joined, job)?;
        Ok(if missing(&apart) < missing(&joined) { apart } else { joined })
    }

    fn load_as_asked(request: Request, known: &Self, job: &Job) -> Result<Self, OpenError> {
        let Resolved { files, listed, choices, mut places, passed_over, left_out, .. } = request.resolve(job)?;
        let paths: BTreeMap<_, _> =
            files.iter().map(|file| (Arc::clone(&file.identity), Arc::clone(&file.path))).collect();
        // A listed source that a pattern leaves out keeps its place, since marks may count from it.
        places.retain(|key, _| paths.contains_key(key) || listed.contains_key(key));
        let mut loaded = hyperframes_formats::load(files, &choices, &known.loaded, request.fills_cache, job)
            .map_err(LoadError::from)?;
        loaded.skipped_files.extend(passed_over);
        check_streams(&loaded)?;
        // A file that is part of another's source has no place of its own.
        let parts: BTreeSet<_> = loaded.sources.iter().flat_map(|source| &source.file.parts).collect();
        places.retain(|key, _| paths.get(key).is_none_or(|path| !parts.contains(path)));
        let name = request.name.clone().unwrap_or_else(|| name_of(&request.inputs));
        if let Some(profile) = &request.profile {
            places = alignment::places(&loaded.sources, &places);
            places.extend(profile.corrected(&loaded.sources, &places));
        }
        Ok(Self { name, request, loaded, listed, left_out: left_out.into(), choices, ..Self::default() }
            .placed(&places, known))
    }

    /// Why there are no sources: what each file lacks.
    pub(crate) fn reasons_for_nothing(&self) -> Vec<String> {
        if !self.unchosen.is_empty() {
            let unknown = self.unknown_names.first().map(|name| self.no_such_stream(name, None).0);
            return vec![unknown.unwrap_or_else(|| format!("{}: all of its streams are left out", self.name))];
        }
        let reasons: Vec<_> =
            self.skipped_files().iter().filter(|skipped| skipped.is_fault()).map(ToString::to_string).collect();
        let hint = self
            .skipped_files()
            .iter()
            .find(|each| each.holds == hyperframes_formats::SkipReason::Data)
            .map_or(String::new(), |each| format!(" ({each})"));
        let is_bare =
            |input: &PathBuf| format!("{}: it holds no video, sound or table of times{hint}", input.display());
        if !reasons.is_empty() {
            reasons
        } else if self.left_out.iter().any(InputFile::may_be_source) {
            vec![format!("{}: all of its sources are left out", self.name)]
        } else {
            self.request.inputs.iter().map(is_bare).collect()
        }
    }
}

pub(super) fn check_streams(loaded: &Loaded) -> Result<(), OpenError> {
    let streams = loaded.sources.iter().map(|source| source.streams.len()).sum();
    if streams > MAX_STREAMS { Err(OpenError::TooManyStreams(streams)) } else { Ok(()) }
}

fn name_of(inputs: &[PathBuf]) -> String {
    let name = |path: &Path| {
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
    };
    match inputs {
        [] => String::new(),
        [only] => name(only),
        [first, rest @ ..] => format!("{} and {} more", name(first), rest.len()),
    }
}

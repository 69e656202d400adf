//! The second layer: sources on one timeline, with all that is wrong with them.

mod alignment;
mod arguments;
mod choice;
pub mod condition;
mod delays;
mod derived;
mod faults;
mod findings;
mod growing;
mod incidents;
mod labels;
mod layout;
pub mod outputs;
mod request;
pub(crate) mod rig;
mod stream_names;
mod time_spelling;

use hyperframes_formats::bag::Messages;
use hyperframes_store::Column;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use hyperframes_model::assemble::Timeline;
use hyperframes_model::{Delta, FindingKind, Role, Span, Stream, StreamKind, Time};

pub(crate) use self::alignment::places;
pub use self::alignment::{Alignment, Alignments};
use self::choice::StreamName;
pub use self::faults::FaultIndex;
pub use self::findings::TimelineFinding;
pub use self::incidents::{Incident, incidents};
use self::layout::Origin;
pub use self::request::Request;
pub(crate) use self::request::{Listed, Resolved};
pub use self::time_spelling::TimeSpelling;
use hyperframes_formats::Job;
use hyperframes_formats::{
    Adjustment, Content, ImportChoices, InputFile, LoadError, Loaded, SkippedFile, Source, SourceKey, Store,
};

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

/// A name that means no stream, or several.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NameError(String);

/// Names a stream whatever else is loaded, so it outlasts a [`Recording`], where an index does not.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StreamId {
    source: SourceKey,
    /// The stream's place among its source's streams.
    number: usize,
}

/// A stream with what lies behind it.
#[derive(Clone, Copy)]
pub struct StreamRef<'a> {
    pub index: usize,
    pub stream: &'a Stream,
    pub content: &'a Content,
    pub source: &'a Source,
    /// Its id, or only the end of that where no other stream has the same, such as a topic.
    pub short_name: &'a str,
    /// Only what tells it from the other streams. It is for showing, and names no stream in a command.
    pub label: &'a str,
    /// How much later it lies than its source puts it.
    pub shift: Delta,
    /// The role that the user has given it.
    pub chosen_role: Option<Role>,
    /// Its place among its source's streams.
    pub(crate) number: usize,
}

impl<'a> StreamRef<'a> {
    pub fn id(&self) -> StreamId {
        StreamId { source: Arc::clone(&self.source.file.identity), number: self.number }
    }

    pub fn role(&self) -> Role {
        self.source.streams[self.number].role()
    }

    fn name(&self) -> StreamName<'a> {
        StreamName { id: self.stream.id(), source: self.source, stream: &self.source.streams[self.number] }
    }

    /// When each frame was received, if its source says. Sound has [`Self::sound_blocks`] instead.
    pub fn arrivals(&self) -> Option<&'a Column<Time>> {
        self.source.streams[self.number].arrivals.as_ref().filter(|_| self.sound_blocks().is_none())
    }

    /// Of a sound that was recorded live: the first sample of each block, and when each block was received.
    pub fn sound_blocks(&self) -> Option<(&'a Column<usize>, &'a Column<Time>)> {
        let own = &self.source.streams[self.number];
        Some((&own.sound_blocks, own.arrivals.as_ref()?)).filter(|(firsts, _)| !firsts.is_empty())
    }

    /// Whether its arrivals were stamped by a watch, and so are known to be on its source's clock.
    pub fn is_stamped(&self) -> bool {
        self.source.reception.as_ref().is_some_and(|reception| reception.is_stamped)
    }

    pub(crate) fn store(&self) -> &'a Store {
        &self.source.streams[self.number].store
    }

    /// Its messages, if it is a topic of a bag.
    pub fn messages(&self) -> Option<&'a Messages> {
        self.store().native()
    }

    /// Whether `pattern` fits its id, its topic or its file's name.
    pub(crate) fn is_named(&self, pattern: &str) -> bool {
        self.name().is_called(pattern) || self.name().is_in_file(pattern)
    }
}

/// Everything captured in one run. It never changes; adding a file or correcting a clock makes a new one.
#[derive(Debug, Default)]
pub struct Recording {
    name: String,
    request: Request,
    loaded: Loaded,
    /// For each source that is loaded, what was done to it, and the result.
    adjustments: Vec<Adjustment>,
    sources: Vec<Arc<Source>>,
    /// What a project or a manifest knew of the files.
    listed: BTreeMap<SourceKey, Listed>,
    left_out: Arc<[InputFile]>,
    choices: ImportChoices,
    /// Also of listed sources that cannot be read.
    places: Alignments,
    timeline: Timeline,
    origins: Vec<Origin>,
    /// The streams that are left out, each with its id.
    unchosen: Vec<(String, Origin)>,
    /// Among the choices of streams, the names that mean none, and the exclusions that mean some.
    unknown_names: Vec<String>,
    stream_exclusions: Vec<String>,
    /// The derived streams that could not be made, each with the cause.
    underived: Vec<(String, String)>,
    short_names: Vec<String>,
    labels: Vec<String>,
    findings: Vec<TimelineFinding>,
    fault_index: OnceLock<FaultIndex>,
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
        let is_open = |source: &Arc<Source>| {
            !source.file.parts.is_empty()
                && source.file.listed_under.is_none()
                && joined.choices.is_joined(&source.file).is_none()
        };
        if missing(&joined) == 0 || !joined.sources().iter().any(is_open) {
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

    /// The same sources in other places. Those that are not given are placed as when it was opened.
    #[must_use]
    pub fn with_places(&self, given: Alignments) -> Self {
        let mut places = self.places.clone();
        places.extend(given);
        let mut recording = self.unplaced();
        recording.request.places = places.clone();
        recording.placed(&places, self)
    }

    /// The same sources, with `streams` in place of all that the user has said of their streams.
    #[must_use]
    pub fn with_streams(&self, streams: hyperframes_formats::StreamChoices) -> Self {
        let mut recording = self.unplaced();
        recording.choices.streams = streams.over(recording.choices.streams);
        recording.request.choices.streams = streams;
        recording.placed(&self.places, self)
    }

    fn unplaced(&self) -> Self {
        Self {
            name: self.name.clone(),
            request: self.request.clone(),
            loaded: self.loaded.clone(),
            listed: self.listed.clone(),
            left_out: Arc::clone(&self.left_out),
            choices: self.choices.clone(),
            ..Self::default()
        }
    }

    /// Rebases an undo step's `places` from the recording `before` onto this one. Corrections are kept; an automatic
    /// place is worked out again if its source has changed.
    pub fn carried_places(&self, before: &Self, places: &Alignments) -> Alignments {
        if places == before.places() {
            return self.places.clone();
        }
        let is_same = |key: &SourceKey| {
            self.sources().iter().any(|source| {
                source.file.identity == *key
                    && before
                        .sources()
                        .iter()
                        .any(|old| (old.clock, old.span(), &old.file.identity) == (source.clock, source.span(), key))
            })
        };
        let mut given = places.clone();
        given.retain(|key, place| self.places.contains_key(key) && (place.basis.is_correction() || is_same(key)));
        alignment::places(self.sources(), &given)
    }

    /// Why there are no sources: what each file lacks.
    pub(crate) fn reasons_for_nothing(&self) -> Vec<String> {
        if !self.unchosen.is_empty() {
            let unknown = self.unknown_names.first().map(|name| self.no_such_stream(name, None).0);
            return vec![unknown.unwrap_or_else(|| format!("{}: all of its streams are left out", self.name))];
        }
        let reasons: Vec<_> =
            self.skipped_files().iter().filter(|refusal| refusal.is_fault()).map(ToString::to_string).collect();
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

    /// The name of its folder or first file.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// Its readable files, by path.
    pub fn sources(&self) -> &[Arc<Source>] {
        &self.sources
    }

    /// The streams that are left out on purpose, each by its id and with its source and content.
    pub fn unchosen(&self) -> impl Iterator<Item = (&str, &Source, &Content)> {
        self.unchosen.iter().map(|(id, origin)| {
            let source = &*self.sources[origin.source];
            (id.as_str(), source, &source.streams[origin.number].content)
        })
    }

    /// Where and why each source lies on the timeline.
    pub fn places(&self) -> &Alignments {
        &self.places
    }

    /// Of one of its own sources.
    pub fn place_of(&self, source: &Source) -> Alignment {
        self.places[&source.file.identity].clone()
    }

    pub fn request(&self) -> &Request {
        &self.request
    }

    /// The import options of the request, over those that were stored.
    pub fn choices(&self) -> &ImportChoices {
        &self.choices
    }

    pub(crate) fn listed(&self) -> &BTreeMap<SourceKey, Listed> {
        &self.listed
    }

    /// Whether a project or a manifest knows the file, so that it can be relinked.
    pub fn lists(&self, key: &SourceKey) -> bool {
        self.listed.contains_key(key)
    }

    /// Whether `path` is one of its files, or a folder above one. Those are never written to.
    pub fn holds(&self, path: &Path) -> bool {
        let read = self
            .sources()
            .iter()
            .flat_map(|source| source.read_from.iter().map(|state| &*state.path).chain([&*source.file.path]));
        let unread = self.skipped_files().iter().filter(|each| each.is_fault()).map(|each| &each.file);
        let files = read.chain(unread.chain(&*self.left_out).flat_map(InputFile::paths).map(|path| &**path));
        // A file in an archive is held by that.
        let real = |file: &Path| file.ancestors().find_map(|above| dunce::canonicalize(above).ok());
        let is_picture = |each: StreamRef<'_>, path: &Path| {
            let mut namesakes = each.store().frame_files().iter().filter(|file| file.file_name() == path.file_name());
            namesakes.any(|file| real(file).as_deref() == Some(path))
        };
        dunce::canonicalize(path).is_ok_and(|path| {
            files.filter_map(real).any(|own| own.starts_with(&path))
                || self.streams().any(|each| is_picture(each, &path))
        })
    }

    /// The file of each source, and then each skipped file.
    pub fn files(&self) -> impl Iterator<Item = &InputFile> + Clone {
        self.sources.iter().map(|source| &source.file).chain(self.skipped_files().iter().map(|each| &each.file))
    }

    /// The files that gave no streams.
    pub fn skipped_files(&self) -> &[SkippedFile] {
        &self.loaded.skipped_files
    }

    /// All that is known without decoding.
    pub fn findings(&self) -> &[TimelineFinding] {
        &self.findings
    }

    /// The warnings and errors among those that touch `span`.
    pub fn faults_in(&self, span: Span) -> impl Iterator<Item = &TimelineFinding> {
        let index = self.fault_index.get_or_init(|| FaultIndex::of(&self.findings));
        index.touching(span).into_iter().map(|finding| &self.findings[finding])
    }

    /// The stream at `index` of the timeline.
    pub fn stream(&self, index: usize) -> StreamRef<'_> {
        let Origin { source, number, chosen } = self.origins[index];
        let source = &self.sources[source];
        StreamRef {
            index,
            stream: &self.timeline.streams()[index],
            content: &source.streams[number].content,
            source,
            short_name: &self.short_names[index],
            label: &self.labels[index],
            shift: chosen.shift,
            chosen_role: chosen.role,
            number,
        }
    }

    /// `None` if that stream's source is not part of it.
    pub fn stream_with_id(&self, id: &StreamId) -> Option<StreamRef<'_>> {
        self.streams().find(|each| each.number == id.number && each.source.file.identity == id.source)
    }

    /// Its streams: videos, sounds, sensors and events, each by id.
    pub fn streams(&self) -> impl ExactSizeIterator<Item = StreamRef<'_>> + Clone {
        (0..self.origins.len()).map(|index| self.stream(index))
    }

    /// The streams that a pattern means: by id or topic, or else all of the files with that name.
    pub fn streams_named(&self, pattern: &str) -> Result<Vec<StreamRef<'_>>, NameError> {
        let names: Vec<_> = self.streams().map(|each| each.name()).collect();
        let meant: Vec<_> = choice::meant(pattern, &names).into_iter().map(|index| self.stream(index)).collect();
        if meant.is_empty() { Err(self.no_such_stream(pattern, None)) } else { Ok(meant) }
    }

    fn no_such_stream(&self, name: &str, kind: Option<StreamKind>) -> NameError {
        let all = self.streams().map(|each| (each.stream.id(), each.content));
        let all = all.chain(self.unchosen().map(|(id, _, content)| (id, content)));
        let ids: Vec<_> = all.filter(|(_, own)| kind.is_none_or(|kind| own.kind() == kind)).map(|(id, _)| id).collect();
        let known = if ids.is_empty() { "none".to_owned() } else { ids.join(", ") };
        let kind = kind.map_or("stream", StreamKind::name);
        let is_left_out = self.unchosen().any(|(id, ..)| id.ends_with(name));
        NameError(if is_left_out {
            format!("the {kind} \"{name}\" is left out")
        } else {
            format!("there is no {kind} \"{name}\"; {} has {known}", self.name)
        })
    }

    /// The stream with that id, or else the first of the file with that name.
    pub fn stream_named(&self, name: &str, kind: Option<StreamKind>) -> Result<StreamRef<'_>, NameError> {
        let fitting = self.streams().filter(|each| kind.is_none_or(|kind| each.stream.kind() == kind));
        let by_topic = || fitting.clone().find(|each| each.short_name == name.trim_start_matches('/'));
        if let Some(found) = fitting.clone().find(|each| each.stream.id() == name).or_else(by_topic) {
            return Ok(found);
        }
        let named: Vec<_> = fitting.filter(|each| each.is_named(name)).collect();
        let ids =
            |streams: Vec<StreamRef<'_>>| streams.iter().map(|each| each.stream.id()).collect::<Vec<_>>().join(", ");
        match named.first() {
            Some(first)
                if named.len() == 1
                    || named
                        .iter()
                        .all(|each| each.source.file == first.source.file && each.source.file.is_named(name)) =>
            {
                Ok(*first)
            }
            Some(_) => Err(NameError(format!("\"{name}\" may mean several streams: {}", ids(named)))),
            None => Err(self.no_such_stream(name, kind)),
        }
    }
}

fn check_streams(loaded: &Loaded) -> Result<(), OpenError> {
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

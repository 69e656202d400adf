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
mod lookup;
mod open;
pub mod outputs;
mod request;
pub(crate) mod rig;
mod stream_names;
mod time_spelling;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use hyperframes_formats::bag::Messages;
use hyperframes_formats::{
    Adjustment, Content, ImportChoices, InputFile, Loaded, SkippedFile, Source, SourceKey, Store,
};
use hyperframes_model::assemble::Timeline;
use hyperframes_model::{Delta, Role, Span, Stream, Time};
use hyperframes_store::Column;

pub(crate) use self::alignment::places;
pub use self::alignment::{Alignment, Alignments};
use self::choice::StreamName;
pub use self::faults::FaultIndex;
pub use self::findings::TimelineFinding;
pub use self::incidents::{Incident, incidents};
use self::layout::Origin;
pub use self::lookup::NameError;
pub use self::open::OpenError;
pub use self::request::Request;
pub(crate) use self::request::{Listed, Resolved};
pub use self::time_spelling::TimeSpelling;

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
    /// The same sources in other places. Those that are not given are placed as when it was opened.
    #[must_use]
    pub fn with_places(&self, given: Alignments) -> Self {
        let mut places = self.places.clone();
        places.extend(given);
        let mut recording = self.unplaced();
        recording.request.places = places.clone();
        recording.placed(&places, self)
    }

    /// The same sources, with `streams` as the request's choices of streams. They overrule the choices in force.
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
    pub(crate) fn carried_places(&self, before: &Self, places: &Alignments) -> Alignments {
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

    /// The streams of one of its own sources.
    pub(crate) fn streams_of<'a>(&'a self, source: &'a Source) -> impl Iterator<Item = StreamRef<'a>> {
        self.streams().filter(move |each| std::ptr::eq(each.source, source))
    }
}

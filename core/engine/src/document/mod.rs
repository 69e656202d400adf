//! The last layer, and the one that the window and the commands call.
//!
//! A command opens a [`Snapshot`] and waits for each of its calls. A window holds a [`Document`], whose
//! background jobs keep such snapshots up to date. None of its methods waits for a source. Workers call the wake
//! closure, and [`Document::poll`] then takes in what they have made.

mod autosave;
pub mod check;
mod covers;
mod facade;
mod following;
pub mod live;
mod opening;
mod passes;
mod pictures;
mod proxy;
mod query;
mod samples;
mod shipping;
mod tuner;
mod worker_thread;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::sync::{Arc, OnceLock};

pub use autosave::{Autosave, Orphan};
pub use covers::Covers;
use hyperframes_formats::{ImportOptions, Job, Source, StreamChoices};
use hyperframes_media::{Picture, VideoTrack};
use hyperframes_model::{Corrections, Time};
pub use pictures::{Motion, PictureFeed, Shown, Wanted};
pub use proxy::Proxy;
pub use query::Query;
pub use samples::{SampleFeed, Samples};
pub use shipping::{Shipment, ShipmentError};
pub use tuner::{TuneRequest, Tuned, Tuner};

use self::opening::{Change, Outcome};
use self::passes::Passes;
use crate::analysis::signals::{self, Analysis};
use crate::recording::{Alignment, Alignments, Recording, Request, TimelineFinding};
use crate::review::project::Project;
use crate::review::{Signals, Snapshot};
use crate::schema::profile::Profile;
use crate::threads::spawn;

/// Tells the owner that there is something to poll. It is called from any thread.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

struct Loading {
    job: Job,
    request: Request,
    replaces: bool,
    poster: Arc<OnceLock<Picture>>,
    result: Receiver<Outcome>,
}

/// What [`Document::poll`] took in.
#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "any of them may happen in one poll")]
pub struct DocumentEvents {
    pub has_new_recording: bool,
    /// If the new recording replaces the old, and is no mere change to it: its project, or an empty one.
    pub project: Option<Project>,
    /// Whether what was to replace the recording could not be opened.
    pub has_failed_to_replace: bool,
    pub has_new_analysis: bool,
    /// Whether the recording is a new one that has the streams of the last, with more frames.
    pub has_grown: bool,
    /// Inputs that could not be opened, each with its name and the cause.
    pub problems: Vec<String>,
}

/// Long work that is under way.
pub struct Progress {
    /// `Opening`, `Analysing front/video`.
    pub label: String,
    pub fraction: f64,
}

pub struct Document {
    wake: Wake,
    recording: Arc<Recording>,
    loading: Option<Loading>,
    passes: Passes,
    findings: Arc<[TimelineFinding]>,
    ahead: Option<Prefetch>,
    /// The watch that the recording comes from, also once it has ended.
    live: Option<following::Live>,
}

/// A recording that is opened and analysed before it is asked for.
struct Prefetch {
    inputs: Vec<PathBuf>,
    job: Job,
    recording: Arc<OnceLock<Arc<Recording>>>,
}

impl Document {
    pub fn new(wake: Wake) -> Self {
        Self {
            wake,
            recording: Arc::default(),
            loading: None,
            passes: Passes::default(),
            findings: Arc::default(),
            ahead: None,
            live: None,
        }
    }

    pub fn recording(&self) -> &Arc<Recording> {
        &self.recording
    }

    /// For each stream, what its pass has found so far.
    pub fn analyses(&self) -> &[Arc<Analysis>] {
        self.passes.analyses()
    }

    /// `None` unless the track is one of the recording's, and heavy.
    pub fn proxy(&self, track: &Arc<VideoTrack>) -> Option<&Arc<Proxy>> {
        self.passes.proxy(track)
    }

    /// The recording's findings, and those of the passes so far.
    pub fn findings(&self) -> &Arc<[TimelineFinding]> {
        &self.findings
    }

    /// The recording as it is now, with `project`. It has its signals once all of them are analysed.
    pub fn snapshot(&self, project: Project) -> Snapshot {
        let signals = || Signals { analyses: self.analyses().to_vec(), findings: Arc::clone(&self.findings) };
        Snapshot { recording: Arc::clone(&self.recording), project, signals: self.is_analysed().then(signals) }
    }

    /// Opens the inputs, of which one may be a project, in place of what is open. That stays if none can be opened.
    pub fn open(&mut self, request: Request) {
        if let Some(live) = &mut self.live {
            live.abandon();
        }
        self.load(request, Change::Replace);
    }

    /// Reads and analyses what is likely to be opened next, with the time that playback leaves.
    pub fn prepare(&mut self, request: Request) {
        if self.ahead.as_ref().is_some_and(|ahead| ahead.inputs == request.inputs) {
            return;
        }
        let job = Job::default();
        let recording = Arc::new(OnceLock::new());
        let ahead = Prefetch { inputs: request.inputs.clone(), job: job.clone(), recording: Arc::clone(&recording) };
        if let Some(outdated) = self.ahead.replace(ahead) {
            outdated.job.cancel();
        }
        spawn("prepare", move || {
            crate::threads::yield_to_playback();
            if let Ok(opened) = Snapshot::open(request, &job) {
                for each in recording.get_or_init(|| opened.recording).streams() {
                    signals::run(each, &job, None);
                }
            }
        });
    }

    /// Opens `inputs` beside what is open.
    pub fn add(&mut self, inputs: Vec<PathBuf>) {
        let mut request = self.latest_request();
        request.removed.retain(|file| !inputs.iter().any(|input| file.starts_with(input)));
        request.inputs.retain(|input| !inputs.contains(input));
        request.inputs.extend(inputs);
        self.load(request, Change::Amend);
    }

    fn source_at(&self, file: &Path) -> Option<&Arc<Source>> {
        self.recording.sources().iter().find(|source| *source.file.path == *file)
    }

    /// A file, and those that are joined with it.
    fn files_with(&self, file: &Path) -> Vec<Arc<Path>> {
        let own = self.recording.files().find(|own| *own.path == *file);
        own.map_or(vec![file.into()], |own| own.paths().cloned().collect())
    }

    /// Makes sources of their own of a source's files. Each stays where it is on the timeline.
    pub fn separate(&mut self, file: &Path) {
        let mut request = self.latest_request();
        self.files_with(file).iter().for_each(|file| request.choices.set_joined(Some(file), false));
        if let Some(source) = self.source_at(file) {
            let place = self.recording.place_of(source);
            request.places.extend(self.recording.places().clone());
            let start = |later| place.map().timeline_from_source(Time::ZERO + later);
            request.places.extend(source.later_starts.iter().map(|(key, later)| {
                (Arc::clone(key), Alignment { start: start(*later), pauses: Corrections::default(), ..place })
            }));
        }
        self.load(request, Change::Amend);
    }

    /// Joins the sources at `files`, even without evidence that they are one.
    pub fn join(&mut self, files: &[Arc<Path>]) {
        let mut request = self.latest_request();
        files
            .iter()
            .flat_map(|file| self.files_with(file))
            .for_each(|file| request.choices.set_joined(Some(&file), true));
        self.load(request, Change::Amend);
    }

    /// Leaves a source or a file out of the recording.
    pub fn remove(&mut self, file: &Path) {
        let mut request = self.latest_request();
        request.removed.extend(self.files_with(file));
        // Also remove the image folder that this list refers to, or discovery would load it as a new source.
        let folders =
            self.source_at(file).into_iter().flat_map(|source| &source.read_from).filter(|state| state.is_folder);
        request.removed.extend(folders.map(|state| Arc::from(&*state.path)));
        self.load(request, Change::Amend);
    }

    /// Reads a table again with other options.
    pub fn import(&mut self, file: &Path, options: &ImportOptions) {
        let mut request = self.latest_request();
        self.files_with(file).iter().for_each(|file| request.choices.set_exactly(file, options.clone()));
        // The new options may change the file's clock, so it is placed anew unless the user has corrected its place.
        let is_it = |key| {
            self.recording.sources().iter().any(|source| source.file.identity == key && *source.file.path == *file)
        };
        request.places.retain(|key, place| place.basis.is_correction() || !is_it(Arc::clone(key)));
        self.load(request, Change::Amend);
    }

    /// Replaces all that the user has said of streams, and the patterns of what is left out. No file is read again.
    pub fn choose(&mut self, streams: StreamChoices, excluded: Vec<String>) {
        let mut request = self.latest_request();
        request.choices.streams = StreamChoices::default();
        request.stored_streams = streams;
        request.choices.excluded = excluded;
        self.load(request, Change::Amend);
    }

    /// Reads the recording again, with the import choices and clock offsets of a profile.
    pub fn set_profile(&mut self, profile: Option<Arc<Profile>>) {
        self.load(Request { profile, ..self.latest_request() }, Change::Amend);
    }

    /// Reads a listed source that is missing from another place.
    pub fn relink(&mut self, old: Arc<Path>, new: PathBuf) {
        self.load(self.latest_request(), Change::Relink(old, new));
    }

    /// Moves sources at once; nothing is read. [`Self::recording`] is then a new one.
    pub fn place(&mut self, places: Alignments) {
        let has_other_pauses = places
            .iter()
            .any(|(key, new)| self.recording.places().get(key).is_some_and(|old| old.pauses != new.pauses));
        self.recording = Arc::new(self.recording.with_places(places));
        if let Some(live) = &self.live {
            live.amend(self.recording.request());
        }
        if has_other_pauses {
            self.passes.start(&self.recording, &self.wake);
        }
        self.refresh_findings();
    }

    /// Goes back at once to a recording that was open before.
    pub fn restore(&mut self, recording: Arc<Recording>) {
        if recording.is_growing() {
            return self.load(Request { is_growing: false, ..recording.request().clone() }, Change::Amend);
        }
        let profile = self.recording.request().profile.clone();
        self.recording = recording;
        self.passes.start(&self.recording, &self.wake);
        self.refresh_findings();
        if self.recording.request().profile != profile {
            self.set_profile(profile);
        }
    }

    pub fn close(&mut self) {
        self.cancel();
        if let Some(ahead) = self.ahead.take() {
            ahead.job.cancel();
        }
        *self = Self::new(Arc::clone(&self.wake));
    }

    fn refresh_findings(&mut self) {
        self.findings = signals::findings(&self.recording, self.analyses()).into();
    }

    fn latest_request(&self) -> Request {
        self.loading.as_ref().map_or(self.recording.request(), |loading| &loading.request).clone()
    }

    fn load(&mut self, request: Request, mut change: Change) {
        if self.live.as_ref().is_some_and(|live| live.amend(&request)) {
            return;
        }
        // What is added while a recording is opening joins that one.
        if self.loading.as_ref().map_or(self.recording.request() == &Request::default(), |loading| loading.replaces) {
            change = Change::Replace;
        }
        let replaces = matches!(change, Change::Replace);
        let ahead =
            self.ahead.take_if(|ahead| replaces && ahead.inputs == request.inputs).inspect(|ahead| ahead.job.cancel());
        let (sender, result) = sync_channel(1);
        let job = Job::default();
        let poster = Arc::new(OnceLock::new());
        let wants_poster = self.recording.sources().is_empty();
        if let Some(outdated) = self.loading.replace(Loading {
            job: job.clone(),
            request: request.clone(),
            replaces,
            poster: Arc::clone(&poster),
            result,
        }) {
            outdated.job.cancel();
        }
        let known = ahead.and_then(|ahead| ahead.recording.get().cloned()).unwrap_or(Arc::clone(&self.recording));
        let wake = Arc::clone(&self.wake);
        spawn("open", move || {
            if let Some(picture) = wants_poster.then(|| opening::poster(request.clone(), &job)).flatten() {
                poster.set(picture).ok();
                wake();
            }
            sender.send(opening::open(request, &change, &known, &job)).ok();
            wake();
        });
    }

    /// Stops the opening if there is one, and else the analysis.
    pub fn cancel(&mut self) {
        match self.loading.take() {
            Some(loading) => loading.job.cancel(),
            None => self.passes.cancel(),
        }
    }

    /// Whether a cancel has left some stream's analysis unfinished.
    pub fn is_analysis_stopped(&self) -> bool {
        self.passes.is_stopped()
    }

    pub fn is_analysed(&self) -> bool {
        let is_working = self.is_opening() || self.passes.progress().is_some();
        !is_working && !self.is_analysis_stopped() && !self.recording.is_growing()
    }

    pub fn resume_analysis(&mut self) {
        self.passes.start(&self.recording, &self.wake);
    }

    /// The first picture of what is opening.
    pub fn poster(&self) -> Option<&Picture> {
        self.loading.as_ref()?.poster.get()
    }

    pub fn is_opening(&self) -> bool {
        self.loading.is_some()
    }

    /// Whether what is opening will take the place of what is open.
    pub fn is_replacing(&self) -> bool {
        self.loading.as_ref().is_some_and(|loading| loading.replaces)
    }

    pub fn progress(&self) -> Option<Progress> {
        if let Some(loading) = &self.loading {
            return Some(Progress { label: "Opening".to_owned(), fraction: loading.job.fraction() });
        }
        let labelled = |work: &str, (stream, fraction): (usize, f64)| Progress {
            label: format!("{work} {}", self.recording.stream(stream).stream.id()),
            fraction,
        };
        match self.passes.progress() {
            Some(progress) => Some(labelled("Analysing", progress)),
            None => Some(labelled("Transcoding a proxy of", self.passes.proxy_progress()?)),
        }
    }

    pub fn poll(&mut self) -> DocumentEvents {
        let mut events = DocumentEvents::default();
        self.poll_live(&mut events);
        let outcome = match self.loading.as_ref().map(|loading| loading.result.try_recv()) {
            Some(Ok(outcome)) => Some(outcome),
            Some(Err(TryRecvError::Disconnected)) => Some(Outcome {
                opened: None,
                problems: vec!["Opening failed because of a fault in Hyperframes".to_owned()],
            }),
            Some(Err(TryRecvError::Empty)) | None => None,
        };
        if let Some(Outcome { opened, problems }) = outcome {
            events.has_failed_to_replace =
                self.loading.take().is_some_and(|loading| loading.replaces) && opened.is_none();
            events.problems.extend(problems);
            if let Some((recording, project)) = opened {
                self.recording = Arc::new(recording);
                self.live.take_if(|_| project.is_some());
                events.project = project;
                self.passes.start(&self.recording, &self.wake);
                events.has_new_recording = true;
            }
        }
        let findings_before: usize = self.analyses().iter().map(|analysis| analysis.findings.len()).sum();
        events.has_new_analysis = self.passes.poll();
        let has_deep_findings =
            findings_before > 0 || self.analyses().iter().any(|analysis| !analysis.findings.is_empty());
        if events.has_new_recording || events.has_grown || events.has_new_analysis && has_deep_findings {
            self.refresh_findings();
        }
        events
    }
}

//! The open recording, as a window holds it: snapshots that background jobs keep up to date.
//!
//! No method here reads a file or waits. Workers call the wake closure, and [`Document::poll`] then
//! takes in what they have made.

pub(crate) mod mailbox;
mod passes;
mod pictures;
mod samples;
mod tuner;

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, TryRecvError, sync_channel};
use std::sync::{Arc, OnceLock};

use hyperframes_model::FindingKind;

pub use pictures::{Motion, PictureFeed, Shown, Wanted};
pub use samples::{SampleFeed, Samples};
pub use tuner::{TuneRequest, Tuned, Tuner};

use self::passes::Passes;
use crate::analyze::{self, Analysis};
use crate::profile::Profile;
use crate::project::Project;
use crate::read::{self, Content, ImportOptions};
use crate::{Job, Located, OpenError, Places, Recording, Request, spawn};

/// Tells the owner that there is something to poll. It is called from any thread.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

enum Change {
    Replace,
    Amend,
    Relink(Arc<Path>, PathBuf),
}

struct Loading {
    job: Job,
    request: Request,
    replaces: bool,
    result: Receiver<Outcome>,
}

struct Outcome {
    opened: Option<(Recording, Option<Project>)>,
    problems: Vec<String>,
}

/// What [`Document::poll`] took in.
#[derive(Debug, Default)]
pub struct News {
    pub has_new_recording: bool,
    /// If the new recording replaces the old, and is no mere change to it: its project, or an empty one.
    pub project: Option<Project>,
    /// Whether what was to replace the recording could not be opened.
    pub has_failed_to_replace: bool,
    pub has_new_analysis: bool,
    /// Inputs that could not be opened, each with its name and the cause.
    pub problems: Vec<String>,
}

/// Long work that is under way.
pub struct Progress {
    /// `Opening`, `Analysing front/video`.
    pub label: String,
    pub share_done: f64,
}

pub struct Document {
    wake: Wake,
    recording: Arc<Recording>,
    loading: Option<Loading>,
    passes: Passes,
    findings: Arc<[Located]>,
    ahead: Option<Ahead>,
}

/// A recording that is opened and analysed before it is asked for.
struct Ahead {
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
        }
    }

    pub fn recording(&self) -> &Arc<Recording> {
        &self.recording
    }

    /// For each stream, what its pass has found so far.
    pub fn analyses(&self) -> &[Arc<Analysis>] {
        self.passes.analyses()
    }

    /// The recording's findings, and those of the passes so far.
    pub fn findings(&self) -> &Arc<[Located]> {
        &self.findings
    }

    /// The inputs and import flags with which a command opens the same sources.
    pub fn arguments(&self) -> Vec<String> {
        let (recording, Request { inputs, removed, listed, .. }) = (&self.recording, self.recording.request());
        let spell =
            |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).to_string_lossy().into_owned();
        let mut words: Vec<String> = if removed.is_empty() && listed.is_empty() {
            inputs.iter().map(|input| spell(input)).collect()
        } else {
            recording.sources().iter().map(|source| spell(&source.file.path)).collect()
        };
        for (source, table) in recording.sources().iter().filter_map(|source| Some((source, source.table()?))) {
            for (name, value) in table.applied.flags() {
                words.extend([format!("--{name}"), format!("{}={value}", spell(&source.file.path))]);
            }
        }
        words
    }

    /// Opens the inputs, of which one may be a project, in place of what is open. That stays if none can be opened.
    pub fn open(&mut self, request: Request) {
        self.load(request, Change::Replace);
    }

    /// Reads and analyses what is likely to be opened next, with the time that playback leaves.
    pub fn prepare(&mut self, mut request: Request) {
        if self.ahead.as_ref().is_some_and(|ahead| ahead.inputs == request.inputs) {
            return;
        }
        let (job, recording) = (Job::default(), Arc::new(OnceLock::new()));
        let ahead = Ahead { inputs: request.inputs.clone(), job: job.clone(), recording: Arc::clone(&recording) };
        self.ahead.replace(ahead).inspect(|outdated| outdated.job.cancel());
        spawn("prepare", move || {
            crate::job::yield_to_playback();
            if let Some(opened) =
                Project::take_from(&mut request).ok().and_then(|_| Recording::open(request, &job).ok())
            {
                recording
                    .get_or_init(|| Arc::new(opened))
                    .streams()
                    .for_each(|each| drop(analyze::run(each, &job, None)));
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

    /// Leaves a file out of the recording.
    pub fn remove(&mut self, file: Arc<Path>) {
        let mut request = self.latest_request();
        request.removed.push(file);
        self.load(request, Change::Amend);
    }

    /// Reads a table again with other options.
    pub fn import(&mut self, file: &Path, options: ImportOptions) {
        let mut request = self.latest_request();
        request.choices.set_exactly(file, options);
        // Its clock may now say otherwise, but a correction stands.
        let is_it = |key| {
            self.recording.sources().iter().any(|source| source.file.identity == key && *source.file.path == *file)
        };
        request.places.retain(|key, place| place.basis.is_correction() || !is_it(Arc::clone(key)));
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
    pub fn place(&mut self, places: Places) {
        self.recording = Arc::new(self.recording.with_places(places));
        self.findings = analyze::findings(&self.recording, self.analyses()).into();
    }

    pub fn close(&mut self) {
        self.cancel();
        self.ahead.take().inspect(|ahead| ahead.job.cancel());
        *self = Self::new(Arc::clone(&self.wake));
    }

    fn latest_request(&self) -> Request {
        self.loading.as_ref().map_or(self.recording.request(), |loading| &loading.request).clone()
    }

    fn load(&mut self, request: Request, mut change: Change) {
        // What is added while a recording is opening joins that one.
        if self.loading.as_ref().map_or(self.recording.request() == &Request::default(), |loading| loading.replaces) {
            change = Change::Replace;
        }
        let replaces = matches!(change, Change::Replace);
        let ahead =
            self.ahead.take_if(|ahead| replaces && ahead.inputs == request.inputs).inspect(|ahead| ahead.job.cancel());
        let (sender, result) = sync_channel(1);
        let job = Job::default();
        if let Some(outdated) =
            self.loading.replace(Loading { job: job.clone(), request: request.clone(), replaces, result })
        {
            outdated.job.cancel();
        }
        let (known, wake) = (
            ahead.and_then(|ahead| ahead.recording.get().cloned()).unwrap_or(Arc::clone(&self.recording)),
            Arc::clone(&self.wake),
        );
        spawn("open", move || {
            sender.send(open(request, &change, &known, &job)).ok();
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

    pub fn resume_analysis(&mut self) {
        self.passes.start(&self.recording, &self.wake);
    }

    pub fn is_opening(&self) -> bool {
        self.loading.is_some()
    }

    pub fn progress(&self) -> Option<Progress> {
        let opening = self
            .loading
            .as_ref()
            .map(|loading| Progress { label: "Opening".to_owned(), share_done: loading.job.share_done() });
        opening.or_else(|| {
            let (stream, share_done) = self.passes.progress()?;
            Some(Progress { label: format!("Analysing {}", self.recording.stream(stream).stream.id()), share_done })
        })
    }

    pub fn poll(&mut self) -> News {
        let mut news = News::default();
        let outcome = match self.loading.as_ref().map(|loading| loading.result.try_recv()) {
            Some(Ok(outcome)) => Some(outcome),
            Some(Err(TryRecvError::Disconnected)) => Some(Outcome {
                opened: None,
                problems: vec!["Opening failed because of a fault in Hyperframes".to_owned()],
            }),
            Some(Err(TryRecvError::Empty)) | None => None,
        };
        if let Some(Outcome { opened, problems }) = outcome {
            (news.has_failed_to_replace, news.problems) =
                (self.loading.take().is_some_and(|loading| loading.replaces) && opened.is_none(), problems);
            if let Some((recording, project)) = opened {
                (self.recording, news.project) = (Arc::new(recording), project);
                self.passes.start(&self.recording, &self.wake);
                news.has_new_recording = true;
            }
        }
        let findings_before: usize = self.analyses().iter().map(|analysis| analysis.findings.len()).sum();
        news.has_new_analysis = self.passes.poll();
        let has_deep_findings =
            findings_before > 0 || self.analyses().iter().any(|analysis| !analysis.findings.is_empty());
        if news.has_new_recording || news.has_new_analysis && has_deep_findings {
            self.findings = analyze::findings(&self.recording, self.analyses()).into();
        }
        news
    }
}

/// Unlike a command, the window opens what it can even if an input is absent.
fn open(mut request: Request, change: &Change, known: &Recording, job: &Job) -> Outcome {
    let (mut problems, mut project) = (Vec::new(), None);
    request.inputs.retain(|input| read::check_input(input).map_err(|error| problems.push(error.to_string())).is_ok());
    let attempt = || -> Result<Recording, OpenError> {
        match change {
            Change::Replace => project = Some(Project::take_from(&mut request)?),
            Change::Relink(old, new) => request.relink(known.listed(), old, new),
            Change::Amend => {}
        }
        Recording::load(request, known, job)
    };
    let recording = match attempt() {
        Ok(recording) => recording,
        Err(error) => return Outcome { opened: None, problems: [problems, vec![error.to_string()]].concat() },
    };
    // The first drawing of a channel would otherwise build its summary on the window's thread.
    for each in recording.streams() {
        if let Content::Table(table) = each.content {
            for channel in &table.channels {
                channel.extent(0..0);
            }
        }
    }
    // A table that only lacks an import choice is kept, so that the choice can be made.
    let can_be_mended = recording.refusals().iter().any(|refusal| refusal.is_error() && refusal.preview.is_some());
    if recording.sources().is_empty()
        && !can_be_mended
        && recording.listed().is_empty()
        && recording.request().removed.is_empty()
    {
        problems.extend(recording.reasons_for_nothing());
        return Outcome { opened: None, problems };
    }
    let is_new = |refusal: &&read::Refusal| {
        project.is_some()
            || !known.refusals().iter().any(|old| old.file == refusal.file && old.finding == refusal.finding)
    };
    problems.extend(
        recording.refusals().iter().filter(|refusal| refusal.is_error()).filter(is_new).map(ToString::to_string),
    );
    let is_changed = |each: &&Located| {
        each.finding.kind == FindingKind::SourceChanged && (project.is_some() || !known.findings().contains(each))
    };
    problems.extend(recording.findings().iter().filter(is_changed).map(|each| each.finding.message.clone()));
    Outcome { opened: Some((recording, project)), problems }
}
